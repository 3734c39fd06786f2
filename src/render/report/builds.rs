//! What `rank` says about the builds of one application.

use super::commands::Scope;
use super::{Page, cap_remark, label, notes, tables};
use crate::analysis::overview::BUILD_COLUMNS;
use crate::analysis::rank::Findings;
use crate::base::error::Result;
use crate::render::rank;
use maud::{Markup, html};

const TITLE: &str = "Builds ranked";
const MOST_SERIES: usize = 4;
const MOST_BUILDS: usize = 20;

pub(super) fn section<'a>(page: &Page<'_, 'a>, scope: &Scope<'_, 'a>) -> Result<Markup> {
    let command = page.command(&format!("rank {}", BUILD_COLUMNS.join(",")), scope);
    page.overview
        .analyses
        .rank_builds(scope.runs, |found| draw(found, &command))
}

fn draw(found: &Findings<'_>, command: &Markup) -> Markup {
    if found.contests.is_empty() {
        let reason = "No two builds ran the same problem on the same machine.";
        return notes::empty_result(TITLE, reason, &found.notes, None);
    }
    let result = rank::of_series(found);
    let table = result.for_people();
    let series = tables::captioned_rows(table);
    let content = html! {
        @for series in series.iter().take(MOST_SERIES) {
            @let rows = &series.rows;
            h3 { (label(series.caption, 200)) }
            (tables::rows(table, rows.start..rows.end.min(rows.start + MOST_BUILDS)))
            @if rows.len() > MOST_BUILDS { p { (cap_remark(MOST_BUILDS, rows.len(), "builds, the fastest ones")) } }
        }
        (notes::paragraphs(&found.notes))
        (command)
    };
    let explanation = format!(
        "Each table has runs that differ only in their build. {}{}",
        table.presentation.footnotes.join(" "),
        cap_remark(MOST_SERIES, series.len(), "series")
    );
    super::section(TITLE, &explanation, &content)
}
