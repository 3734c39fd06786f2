//! What several views have: tiles of figures, lists of advice, and the commands behind them.

use super::{Page, label, section};
use crate::analysis::advice::Advice;
use crate::analysis::overview::Cost;
use crate::base::text::{fixed, for_shell};
use crate::render::advice;
use crate::schema::Value;
use maud::{Markup, html};

pub(super) fn tile(name: &str, figure: &str) -> Markup {
    html! { div { dt { (name) } dd { (figure) } } }
}

pub(super) fn cost_tiles(cost: &Cost) -> Markup {
    let hours = |hours: Option<f64>| hours.map_or("unknown".to_owned(), advice::core_hours);
    html! {
        (tile("runs", &cost.runs.to_string()))
        (tile("core hours spent", &hours(cost.core_h)))
        (tile("core hours wasted", &hours(cost.wasted_core_h)))
        (tile("share wasted", &cost.wasted_pct().map_or("unknown".to_owned(), |percent| fixed(percent, 1) + "%")))
    }
}

/// The test that `column` has this value, in the query language.
pub(super) fn equals(column: &str, value: Value<'_>) -> String {
    match value {
        Value::Null => format!("{column} is null"),
        Value::Int(_) | Value::Float(_) | Value::Bool(_) => format!("{column} = {value}"),
        other => format!("{column} = '{}'", other.to_string().replace('\'', "''")),
    }
}

/// A word for the shell, in double quotes where that reads better.
fn quoted(text: &str) -> String {
    if text.contains(['"', '$', '`', '\\', '!']) { for_shell(text) } else { format!("\"{text}\"") }
}

impl Page<'_, '_> {
    /// The report's own condition and `test`.
    fn condition(&self, test: Option<&str>) -> Option<String> {
        let tests: Vec<_> = self.overview.condition.as_deref().into_iter().chain(test).collect();
        (!tests.is_empty()).then(|| tests.join(" and "))
    }

    pub(super) fn command(&self, words: &str, test: Option<&str>) -> Markup {
        let condition =
            self.condition(test).map(|condition| format!(" --where {}", quoted(&condition)));
        command_line(&format!("ovq {words}{}{}", condition.unwrap_or_default(), self.source))
    }

    pub(super) fn query(&self, query: &str, test: Option<&str>) -> Markup {
        let condition = self.condition(test).map(|condition| format!(" where {condition}"));
        command_line(&format!(
            "ovq {}{}",
            quoted(&(query.to_owned() + &condition.unwrap_or_default())),
            self.source
        ))
    }

    pub(super) fn advice<'f, 'a: 'f>(
        &self,
        all: impl Iterator<Item = &'f Advice<'a>>,
        most: usize,
        command: Markup,
    ) -> Markup {
        let all: Vec<_> = all.collect();
        let content = html! {
            ol.advice { @for found in all.iter().take(most) { li {
                b { (self.links.app(found.worst_run.app)) ": " (label(&advice::title(found.finding), 200)) "." }
                " " span.gain { (advice::gain(found)) }
                p { "Run " (self.links.run(found.worst_run.run_id)) ": " (label(&found.finding.advice, 500)) }
            } } }
            p { (advice::CAVEAT) (super::cap_remark(all.len().min(most), all.len(), "findings that would save most")) }
            (command)
        };
        section("What to mend first", "", (!all.is_empty()).then_some(content), advice::NOTHING)
    }
}

pub(super) fn command_line(line: &str) -> Markup {
    html! { code.command { (label(line, 2000)) } }
}
