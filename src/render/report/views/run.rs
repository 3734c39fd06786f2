//! The view of one run: what `ovq show` says, and its heat map.

use super::View;
use crate::analysis::portrait::Portrait;
use crate::model::short_id;
use crate::render::portrait::{breakdown, profile};
use crate::render::report::{Page, cap_remark, empty_section, heat, label, links, section, tables};
use crate::render::{Screen, advice};
use crate::schema::Meaning;
use crate::table::Tabulator;
use maud::{Markup, html};

const NAME_WIDTH: usize = 80;
const SENTENCE_WIDTH: usize = 1000;
const PROFILE_ROWS: usize = 24;
const SLOWEST_THREADS: usize = 5;

pub(in crate::render::report) fn run(page: &Page<'_, '_>, portrait: &Portrait) -> View {
    let facts = &portrait.run.facts;
    let is_parallel = facts.workers > 1;
    let mut lines = portrait.fact_lines();
    lines.extend(portrait.balance_lines(&Screen::default()));
    let body = html! {
        dl.facts { @for (name, text) in &lines { dt { (name) } dd { (label(text, 400)) } } }
        @for sentence in portrait.reading() { p.reading { (label(&sentence, SENTENCE_WIDTH)) } }
        (findings(portrait))
        (page.show_command(&facts.run_id))
        .grid {
            div { (time_parts(portrait)) @if is_parallel { (slowest_threads(portrait)) } }
            @if is_parallel { (heat::section(portrait)) }
        }
        @if !portrait.culprits.is_empty() { (culprits(portrait)) }
        (hotspots(portrait))
    };
    let anchor = links::anchor("run", &facts.run_id);
    let title = format!("Run {} of {}", short_id(&facts.run_id), facts.app);
    View::new(anchor, &title, Some(links::app(&facts.app)), &body)
}

fn findings(portrait: &Portrait) -> Markup {
    const TITLE: &str = "What to fix first";
    if portrait.findings.is_empty() {
        let reason = match portrait.barely_analysed_pct {
            Some(_) => "MAQAO analysed too little to tell.",
            None => advice::NOTHING,
        };
        return empty_section(TITLE, reason);
    }
    let remark = cap_remark(profile::MOST_FINDINGS, portrait.findings.len(), "findings");
    let content = html! {
        ol.advice { @for finding in portrait.findings.iter().take(profile::MOST_FINDINGS) { li {
            b { (label(&profile::headline(finding), 400)) }
            p { (label(&finding.advice, SENTENCE_WIDTH)) }
        } } }
        @if !remark.is_empty() { p {
            (remark) " To list them all, give "
            code { "--where \"run_id = " (short_id(&portrait.run.facts.run_id)) "\"" }
            " to " code { "ovq advise" } "."
        } }
    };
    section(TITLE, "", &content)
}

fn time_parts(portrait: &Portrait) -> Markup {
    let parts = breakdown::parts(portrait);
    let table = Tabulator::new(&parts)
        .column("part", |(name, _)| *name)
        .figure("time_s", Meaning::SECONDS, |(_, seconds)| *seconds)
        .figure("share_pct", Meaning::rounded(0), |(_, seconds)| {
            100.0 * portrait.breakdown.share(*seconds)
        })
        .finish();
    let explanation = match portrait.run.facts.wall_time_s {
        Some(_) => "",
        None => "The run has no wall time, so its time off the CPU is unknown.",
    };
    section("Where the time goes", explanation, &tables::whole(&table))
}

fn slowest_threads(portrait: &Portrait) -> Markup {
    let count = SLOWEST_THREADS.min(portrait.run.facts.workers as usize);
    section(
        "The slowest threads",
        "",
        &tables::whole(&portrait.slowest(count)),
    )
}

fn culprits(portrait: &Portrait) -> Markup {
    let table = breakdown::culprits(portrait, NAME_WIDTH);
    let explanation = "The busiest thread spent this much longer in each than the mean thread.";
    section("Imbalance by function", explanation, &tables::whole(&table))
}

fn hotspots(portrait: &Portrait) -> Markup {
    const TITLE: &str = "Profile";
    let Some(table) = profile::table(portrait, NAME_WIDTH, PROFILE_ROWS) else {
        return empty_section(TITLE, "The run has no functions or loops.");
    };
    let explanation = "These functions and loops take the most time.";
    section(
        TITLE,
        explanation,
        &html! { .ordered { (tables::whole(&table)) } },
    )
}
