//! The first view: the verdict, and then the apps side by side.

use crate::analysis::overview::APPS_QUERY;
use crate::base::error::{Result, counted};
use crate::base::text::fixed;
use crate::render::report::{
    Page, apps, cap_remark, core_hours, label, optional_section, pieces, scatter, tables,
};
use crate::render::trend::regressions;
use crate::table::names;
use maud::{Markup, html};

const MOST_FINDINGS: usize = 5;
const MOST_SERIES: usize = 5;
const MOST_APPS: usize = 1000;
/// Less than this is not what people call slower.
const SLOWER_PCT: f64 = 3.0;
const APP_COLUMNS: &str = "app runs core_h wasted_core_h wall_time_s balance useful_balance \
                           wait_pct parallel_efficiency worst_run";

/// `views` counts those of groups, apps and runs.
pub(in crate::render::report) fn whole(page: &Page<'_, '_>, views: [usize; 3]) -> Result<Markup> {
    let overview = page.overview;
    let period = overview.period.as_ref().map(|[first, last]| {
        if first == last {
            format!("on {first}")
        } else {
            format!("from {first} to {last}")
        }
    });
    let [advice, mended] = page.advice(
        (&overview.advice, &|_| true),
        MOST_FINDINGS,
        (" --top 5", None),
    );
    Ok(html! {
        article.view #top tabindex="-1" {
            h1 { "Where the core hours go" }
            p.lead {
                (counted(overview.runs.len(), "run")) " of " (counted(overview.apps.len(), "application")) ", "
                (period.unwrap_or("without dates".into()))
                @if let Some(condition) = &overview.condition { ", where " (label(condition, 300)) }
                ". A core hour is wasted if the core was idle, or waited in MPI or a threading runtime."
            }
            @if let Some(warning) = &overview.warning { p.warning { "Warning: " (label(warning, 300)) } }
            dl.tiles { (pieces::cost_tiles(&overview.cost)) }
            (core_hours::picture(page))
            .verdict {
                (advice)
                div { (slower(page)) (mended) (gaps(page)) }
            }
            @if let Some(groups) = &overview.groups { (super::group::list(page, groups)) }
            (applications(page))
            (apps::sections(page)?)
            (scatter::section(&overview.parallel, &page.links)?)
            (least_balanced(page))
            (left_out(page, views))
        }
    })
}

fn slower(page: &Page<'_, '_>) -> Markup {
    let found = &page.overview.histories;
    let mut slower = regressions(found);
    slower.retain(|(.., loss)| loss.percent > SLOWER_PCT);
    let judged = found
        .histories
        .iter()
        .filter(|history| !history.is_short())
        .count();
    let content = html! {
        ul { @for (sentence, history, _) in slower.iter().take(MOST_SERIES) {
            @let app = history.runs[0].app;
            li {
                (page.links.app(app)) (label(sentence.strip_prefix(app).unwrap_or(sentence), 300)) " s"
                @if let Some(newest) = history.runs.last() { ", newest run " (page.links.run(newest.run_id)) }
            }
        } }
        p { (slower.len()) " of " (judged) " series got slower." (cap_remark(slower.len().min(MOST_SERIES), slower.len(), "series that lost most")) }
        (page.command("trend --fail-slower 3", None))
    };
    let otherwise = match judged {
        0 => "No application ran alike often enough, with dates, to tell.".to_owned(),
        _ => format!("None, of the {judged} series long enough to judge."),
    };
    optional_section(
        "What got slower",
        "",
        (!slower.is_empty()).then_some(content),
        &otherwise,
    )
}

fn gaps(page: &Page<'_, '_>) -> Markup {
    let (gaps, all) = (
        &page.overview.advice.gaps.missing,
        page.overview.advice.gaps.runs,
    );
    let content = html! {
        ul { @for gap in gaps { li {
            b { (counted(gap.runs, "run")) " (" (fixed(100.0 * gap.runs as f64 / all as f64, 0)) "%)" } ": " (gap.what) ". "
            @if let Some(file) = gap.file { small { "Keep " (file) "." } }
        } } }
    };
    let otherwise = "Nothing: every run has all its files.";
    optional_section(
        "What could not be judged",
        "",
        (!gaps.is_empty()).then_some(content),
        otherwise,
    )
}

fn applications(page: &Page<'_, '_>) -> Markup {
    let summary = page
        .overview
        .summary
        .projected(&names(&Vec::from_iter(APP_COLUMNS.split(' '))));
    let shown = summary.len().min(MOST_APPS);
    let explanation = format!(
        "Core hours are sums, and the other figures medians. Balance is the mean thread's time over the longest, so 1 is perfect. {}{}",
        tables::MARKS,
        cap_remark(shown, summary.len(), "applications that waste most")
    );
    let content = html! { #apps { (tables::table(&summary, 0..shown, &page.links)) } (page.query(APPS_QUERY, None)) };
    optional_section("Applications", &explanation, Some(content), "")
}

fn least_balanced(page: &Page<'_, '_>) -> Markup {
    let runs = tables::of_runs(page.overview.runs, &page.overview.least_balanced, true);
    let content = (!runs.is_empty()).then(|| tables::whole(&runs, &page.links));
    let explanation = "By balance, or by useful balance where that is lower.";
    optional_section(
        "The least balanced runs",
        explanation,
        content,
        "No run has more than one worker.",
    )
}

fn left_out(page: &Page<'_, '_>, views: [usize; 3]) -> Markup {
    let overview = page.overview;
    let groups = overview.groups.as_ref().map_or(0, |all| all.groups.len());
    let all = [groups, overview.apps.len(), overview.runs.len()];
    let kinds = ["group", "application", "run"]
        .into_iter()
        .zip(views.into_iter().zip(all));
    let cut: Vec<_> = kinds
        .filter(|(_, (shown, all))| shown < all)
        .map(|(kind, (shown, all))| format!("{} of {}", all - shown, counted(all, kind)))
        .collect();
    html! {
        @if !cut.is_empty() { section {
            h2 { "Left out" }
            p {
                "To keep this file small, " (cut.join(" and ")) " have no view of their own. They count in every total. "
                "Views go to those with the largest findings and the most waste. For others, narrow the report with " code { "--where" } "."
            }
        } }
    }
}
