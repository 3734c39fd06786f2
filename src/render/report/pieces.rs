//! What several views have: tiles of figures, lists of advice, and the commands behind them.

use super::{Page, label, optional_section};
use crate::analysis::advice::{Advice, Findings, Fix};
use crate::analysis::overview::Cost;
use crate::analysis::run::Run;
use crate::base::text::{fixed, for_shell};
use crate::render::advice;
use crate::render::keys::group_name;
use crate::schema::Value;
use maud::{Markup, html};

pub(super) fn tile(name: &str, figure: &str) -> Markup {
    html! { div { dt { (name) } dd { (figure) } } }
}

pub(super) fn cost_tiles(cost: &Cost) -> Markup {
    let hours = |hours: Option<f64>| hours.map_or("unknown".to_owned(), advice::core_hours);
    let [has_wall_times, has_categories] = cost.is_exact;
    let bounded = |name: &str, is_exact| {
        if is_exact {
            name.to_owned()
        } else {
            format!("{name}, at least")
        }
    };
    html! {
        (tile("runs", &cost.runs.to_string()))
        (tile(&bounded("core hours spent", has_wall_times), &hours(cost.core_h)))
        (tile(&bounded("core hours wasted", has_wall_times && has_categories), &hours(cost.wasted_core_h)))
        (tile(&bounded("share wasted", has_wall_times && has_categories), &cost.wasted_pct().map_or("unknown".to_owned(), |percent| fixed(percent, 1) + "%")))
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
    if text.contains(['"', '$', '`', '\\', '!']) {
        for_shell(text)
    } else {
        format!("\"{text}\"")
    }
}

impl Page<'_, '_> {
    /// The report's own condition and `test`.
    fn condition(&self, test: Option<&str>) -> Option<String> {
        let tests: Vec<_> = self
            .overview
            .condition
            .as_deref()
            .into_iter()
            .chain(test)
            .collect();
        (!tests.is_empty()).then(|| tests.join(" and "))
    }

    pub(super) fn command(&self, words: &str, test: Option<&str>) -> Markup {
        let condition = self
            .condition(test)
            .map(|condition| format!(" --where {}", quoted(&condition)));
        command_line(&format!(
            "ovq {words}{}{}",
            condition.unwrap_or_default(),
            self.source.runs
        ))
    }

    pub(super) fn query(&self, query: &str, test: Option<&str>) -> Markup {
        let condition = self
            .condition(test)
            .map(|condition| format!(" where {condition}"));
        let query = quoted(&(query.to_owned() + &condition.unwrap_or_default()));
        command_line(&format!("ovq {query}{}", self.source.runs))
    }

    /// The flags of `advise` and `show` that give what the page has.
    pub(super) fn reading(&self) -> &'static str {
        if self.source.without_functions {
            " --no-functions"
        } else {
            ""
        }
    }

    /// The sections on what is left to mend and what went away, for the runs that are `wanted`.
    /// `flags` and `test` make `advise` give the same.
    pub(super) fn advice(
        &self,
        (found, wanted): (&Findings<'_>, &dyn Fn(Run<'_>) -> bool),
        most: usize,
        (flags, test): (&str, Option<&str>),
    ) -> [Markup; 2] {
        let command =
            |choice: &str| self.command(&format!("advise{choice}{flags}{}", self.reading()), test);
        // A sum over several apps goes by its group, and the sentence by the app of its run.
        let owner = |run: Run<'_>| {
            html! {
                @if found.keys == ["app"] { (self.links.app(run.app)) }
                @else { (label(&group_name(run, &found.keys), 120)) " (" (self.links.app(run.app)) ")" }
            }
        };
        let open: Vec<&Advice<'_>> = found
            .advice
            .iter()
            .filter(|own| wanted(own.worst_run))
            .collect();
        let to_mend = html! {
            ol.advice { @for own in open.iter().take(most) { li {
                b { (owner(own.worst_run)) ": " (label(&advice::title(&own.finding), 200)) "." }
                " " span.gain { (advice::gain(own)) }
                p { "Run " (self.links.run(own.worst_run.run_id)) ": " (label(&own.finding.advice, 500)) }
            } } }
            p { (advice::CAVEAT) (super::cap_remark(open.len().min(most), open.len(), "findings that would save most")) }
            @if test.is_none() { @for line in advice::gone_lines(found) { p { (label(&line, 500)) } } }
            (command(if self.overview.counts_all { " --all" } else { "" }))
        };
        let gone: Vec<&Fix<'_>> = found
            .fixes
            .iter()
            .filter(|fix| wanted(fix.after_run))
            .collect();
        let mended = html! {
            ul { @for fix in gone.iter().take(most) { li {
                b { (owner(fix.after_run)) ": " (label(&advice::title(&fix.finding), 200)) "." }
                " " (advice::fix_line(fix)) " See run " (self.links.run(fix.after_run.run_id)) "."
            } } }
            p { (advice::FIX_CAVEAT) (super::cap_remark(gone.len().min(most), gone.len(), "newest fixes")) }
            (command(" --mended"))
        };
        let nothing = advice::nothing(found);
        [
            optional_section(
                "What to fix first",
                "",
                (!open.is_empty()).then_some(to_mend),
                &nothing,
            ),
            html! { @if !gone.is_empty() { (optional_section("What was fixed", "", Some(mended), "")) } },
        ]
    }
}

pub(super) fn command_line(line: &str) -> Markup {
    html! { code.command { (label(line, 2000)) } }
}
