//! The view of one run: all that `ovq show` says, and its heat map.

use super::View;
use crate::analysis::portrait::Portrait;
use crate::base::error::Result;
use crate::model::short_id;
use crate::render::portrait::{breakdown, profile};
use crate::render::report::links::anchor;
use crate::render::report::{Page, heat, label, optional_section, pieces, tables};
use crate::render::{Screen, advice};
use crate::schema::Meaning;
use crate::table::Tabulator;
use maud::{Markup, html};

const NAME_WIDTH: usize = 80;

pub(in crate::render::report) fn run(page: &Page<'_, '_>, portrait: &Portrait) -> Result<View> {
    let (facts, links) = (&portrait.run.facts, &page.links);
    let lines = [
        portrait.fact_lines(),
        portrait.balance_lines(&Screen::default()),
    ]
    .concat();
    let hotspots = profile::table(portrait, NAME_WIDTH, 24)
        .map(|table| html! { .ordered { (tables::whole(&table, links)) } });
    let body = html! {
        dl.facts { @for (name, text) in &lines { dt { (name) } dd { (label(text, 400)) } } }
        @for sentence in portrait.reading() { p.reading { (label(&sentence, 800)) } }
        (pieces::command_line(&format!("ovq show {}{}{}", facts.run_id, page.reading(), page.source.runs)))
        (findings(portrait))
        .grid {
            div {
                (optional_section("Where the time goes", if facts.wall_time_s.is_some() { "" } else { "The time off the CPU is unknown, for want of a wall time." }, Some(account(portrait, page)), ""))
                @if facts.workers > 1 {
                    (optional_section("The slowest threads", "", Some(tables::whole(&portrait.slowest(facts.workers.min(5) as usize), links)), ""))
                }
            }
            @if facts.workers > 1 { (heat::section(portrait)) }
        }
        @if !portrait.culprits.is_empty() {
            (optional_section("Imbalance by function", "How much longer the busiest thread spent in each than the mean thread.",
                Some(tables::whole(&breakdown::culprits(portrait, NAME_WIDTH), links)), ""))
        }
        (optional_section("Profile", "", hotspots, "The run has no function or loop files."))
    };
    let title = format!("Run {} of {}", short_id(&facts.run_id), facts.app);
    Ok(View::new(
        anchor("run", &facts.run_id),
        &title,
        Some(links.app(&facts.app)),
        &body,
    ))
}

fn findings(portrait: &Portrait) -> Markup {
    let content = html! {
        ol.advice { @for finding in portrait.findings.iter().take(6) { li {
            b { (label(&profile::headline(finding), 240)) }
            p { (label(&finding.advice, 500)) }
        } } }
    };
    let otherwise = portrait
        .barely_analysed_pct
        .map_or(advice::NOTHING, |_| "MAQAO analysed too little to tell.");
    optional_section(
        "What to fix first",
        "",
        (!portrait.findings.is_empty()).then_some(content),
        otherwise,
    )
}

fn account(portrait: &Portrait, page: &Page<'_, '_>) -> Markup {
    let parts = breakdown::parts(portrait);
    let table = Tabulator::of(&parts)
        .column("part", |(name, _)| *name)
        .figure("time_s", Meaning::SECONDS, |(_, seconds)| *seconds)
        .figure("share_pct", Meaning::rounded(0), |(_, seconds)| {
            100.0 * portrait.breakdown.share(*seconds)
        })
        .finish();
    tables::whole(&table, &page.links)
}
