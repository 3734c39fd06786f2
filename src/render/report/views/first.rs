//! The first view: the core hours and the advice, and then the apps side by side.

use crate::analysis::overview::{APPS_QUERY, Overview, RUN_COLUMNS};
use crate::base::error::{Result, counted};
use crate::render::report::commands::Scope;
use crate::render::report::layout::cost_tiles;
use crate::render::report::{
    Page, apps, cap_remark, core_hours, empty_section, findings, label, scatter, section, slower,
    tables,
};
use crate::schema::Field;
use crate::table::names;
use maud::{Markup, html};

const MOST_FINDINGS: usize = 5;
const MOST_APPS: usize = 1000;
const MOST_RUNS: usize = 8;
const APP_COLUMNS: [&str; 10] = [
    "app",
    "runs",
    "core_h",
    "wasted_core_h",
    "wall_time_s",
    "balance",
    "useful_balance",
    "wait_pct",
    "parallel_efficiency",
    "worst_run",
];

/// The parts of the first view, from the top.
pub(in crate::render::report) struct First {
    pub verdict: Markup,
    pub comparisons: Markup,
    pub least_balanced: Markup,
}

pub(in crate::render::report) fn first(page: &Page<'_, '_>) -> Result<First> {
    let overview = page.overview;
    let scope = Scope {
        runs: &overview.runs,
        test: None,
    };
    let advice = findings::sections(page, &scope, None, Some(MOST_FINDINGS));
    let verdict = html! {
        h1 { "Where the core hours go" }
        (introduction(overview))
        (cost_tiles(&overview.cost))
        (core_hours::picture(page))
        .verdict {
            (advice.to_fix)
            div { (slower::section(page, &scope)?) (advice.fixed) }
        }
    };
    let comparisons = html! {
        @if !overview.groups.is_empty() { (super::group::list(page)) }
        (applications(page))
        (apps::sections(page)?)
        (scatter::section(page)?)
    };
    Ok(First {
        verdict,
        comparisons,
        least_balanced: least_balanced(overview),
    })
}

impl First {
    pub fn bytes(&self) -> usize {
        self.verdict.0.len() + self.comparisons.0.len() + self.least_balanced.0.len()
    }

    /// The whole view. `left_out` counts the groups, apps and runs that have no view.
    pub fn article(&self, left_out: &[String]) -> Markup {
        html! {
            article.view #top tabindex="-1" {
                (self.verdict) (self.comparisons) (self.least_balanced)
                @if !left_out.is_empty() { section {
                    h2 { "Left out" }
                    p {
                        "To keep this file small, " (left_out.join(" and "))
                        " have no view of their own. They still count in every total. "
                        "To see them, narrow the report with " code { "--where" } "."
                    }
                } }
            }
        }
    }
}

fn introduction(overview: &Overview<'_>) -> Markup {
    let period = match overview.period().map(|days| days.into_inner()) {
        None => "without dates".to_owned(),
        Some((first, last)) if first.0 == last.0 => format!("on {}", first.to_value()),
        Some((first, last)) => format!("from {} to {}", first.to_value(), last.to_value()),
    };
    html! {
        p.lead {
            (counted(overview.runs.len(), "run")) " of "
            (counted(overview.apps.len(), "application")) ", " (period)
            @if let Some(condition) = &overview.condition { ", where " (label(condition, 300)) }
            ". A core hour is wasted if the core was idle, or waited in MPI or a threading runtime."
        }
    }
}

fn applications(page: &Page<'_, '_>) -> Markup {
    let summary = page.overview.summary.projected(&names(&APP_COLUMNS));
    let explanation = format!(
        "Core hours are sums, and the other figures are medians. Balance is the mean thread's time \
         divided by the longest, so 1 is perfect. {}{}",
        tables::MARKS,
        cap_remark(
            MOST_APPS,
            summary.len(),
            "applications, those that waste most"
        )
    );
    let content = html! {
        #apps { (tables::rows(&summary, 0..summary.len().min(MOST_APPS))) }
        (page.query(APPS_QUERY, None))
    };
    section("Applications", &explanation, &content)
}

fn least_balanced(overview: &Overview<'_>) -> Markup {
    const TITLE: &str = "The least balanced runs";
    let runs = overview.least_balanced(MOST_RUNS);
    if runs.is_empty() {
        return empty_section(TITLE, "No run has more than one worker.");
    }
    let table = tables::runs(overview.table, &runs, &RUN_COLUMNS);
    let explanation = "They are sorted by balance, or by useful balance where that is lower.";
    section(TITLE, explanation, &tables::whole(&table))
}
