//! What the gate of `trend` says about all the runs.

use super::commands::Scope;
use super::findings::with_app_link;
use super::{Page, cap_remark, label, links, notes};
use crate::analysis::metric::exceeds;
use crate::analysis::trend::Findings;
use crate::base::error::Result;
use crate::render::trend::regressions;
use maud::{Markup, html};

const TITLE: &str = "What got slower";
const MOST_SERIES: usize = 5;
/// A smaller loss is not what people call slower.
const SLOWER_PCT: f64 = 3.0;

pub(super) fn section<'a>(page: &Page<'_, 'a>, scope: &Scope<'_, 'a>) -> Result<Markup> {
    page.overview
        .analyses
        .trend(scope.runs, |found| Ok(draw(page, scope, found)))
}

fn draw(page: &Page<'_, '_>, scope: &Scope<'_, '_>, found: &Findings<'_>) -> Markup {
    let judged = found.gated().filter(|history| !history.is_short()).count();
    if judged == 0 {
        let reason = "No series of matching runs is long enough to tell.";
        return notes::empty_result(TITLE, reason, &found.notes, None);
    }
    let mut slower = regressions(found);
    slower.retain(|(.., loss)| exceeds(loss.percent, SLOWER_PCT));
    let command = page.trend_command(&format!(" --fail-slower {SLOWER_PCT}"), scope);
    if slower.is_empty() && found.obstacles.is_empty() {
        let reason = format!("Nothing, in the {judged} series long enough to tell.");
        let command = page.trend_command("", scope);
        return notes::empty_result(TITLE, &reason, &found.notes, Some(&command));
    }
    let content = html! {
        ul.slower { @for (sentence, history, _) in slower.iter().take(MOST_SERIES) {
            @let newest = history.newest();
            li { (with_app_link(sentence, newest.app)) " s. The newest run is " (links::run(newest.run_id)) "." }
        } }
        p {
            (slower.len()) " of " (judged) " series got slower by more than " (SLOWER_PCT) "%."
            (cap_remark(MOST_SERIES, slower.len(), "series, those that lost most"))
        }
        (obstacles(found))
        (notes::paragraphs(&found.notes))
        (command)
    };
    super::section(TITLE, "", &content)
}

/// Why the gate cannot pass, such as newest runs that may have crashed.
fn obstacles(found: &Findings<'_>) -> Markup {
    let remark = cap_remark(MOST_SERIES, found.obstacles.len(), "warnings");
    html! {
        @for obstacle in found.obstacles.iter().take(MOST_SERIES) {
            p.warning { "Warning: " (label(&obstacle.reason, 1000)) "." }
        }
        @if !remark.is_empty() { p { (remark) } }
    }
}
