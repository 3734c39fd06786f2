//! The command below each part of the page, which gives the same result.

use super::{Page, label};
use crate::analysis::run::RunRow;
use crate::base::text::for_shell;
use crate::query::Column;
use crate::schema::Value;
use itertools::Itertools;
use maud::{Markup, html};

const COMMAND_WIDTH: usize = 2000;

/// What makes a command read the same runs as the report.
#[derive(Default)]
pub(crate) struct Source {
    /// The inputs, or the option that names the lake. Each word comes after a space.
    pub runs: String,
    /// Whether `advise` and `show` must be told not to read the function files.
    pub without_functions: bool,
}

/// The runs that a view is about, together with the test that makes a command choose them.
pub(super) struct Scope<'s, 'a> {
    pub runs: &'s [&'a RunRow<'a>],
    /// It is `None` for all the runs of the report.
    pub test: Option<String>,
}

/// The test that an `expression` has this value, in the query language.
pub(super) fn equals(expression: &str, value: Value<'_>) -> String {
    match value {
        Value::Null => format!("{expression} is null"),
        Value::Int(_) | Value::Float(_) | Value::Bool(_) => format!("{expression} = {value}"),
        text => format!("{expression} = '{}'", text.to_string().replace('\'', "''")),
    }
}

/// A column of an option as the user wrote it, fit to be compared with a value.
pub(super) fn operand(column: &Column) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
    if column.text.chars().all(is_name) {
        column.text.clone()
    } else {
        format!("({})", column.text)
    }
}

/// One word for the shell. Double quotes read better around a condition's single ones.
fn quoted(text: &str) -> String {
    if text.contains(['"', '$', '`', '\\', '!']) {
        for_shell(text)
    } else {
        format!("\"{text}\"")
    }
}

fn command_line(line: &str) -> Markup {
    html! { code.command { (label(line, COMMAND_WIDTH)) } }
}

impl Page<'_, '_> {
    /// Joins the report's own condition and `test`.
    fn condition(&self, test: Option<&str>) -> Option<String> {
        let tests = [self.overview.condition.as_deref(), test];
        let condition = tests.into_iter().flatten().join(" and ");
        (!condition.is_empty()).then_some(condition)
    }

    /// `words` are the command's name and flags.
    pub(super) fn command(&self, words: &str, scope: &Scope<'_, '_>) -> Markup {
        let mut line = format!("ovq {words}");
        if let Some(condition) = self.condition(scope.test.as_deref()) {
            line += &format!(" --where {}", quoted(&condition));
        }
        command_line(&(line + &self.source.runs))
    }

    /// `clauses` are a query without `where`.
    pub(super) fn query(&self, clauses: &str, test: Option<&str>) -> Markup {
        let query = match self.condition(test) {
            Some(condition) => format!("{clauses} where {condition}"),
            None => clauses.to_owned(),
        };
        command_line(&format!("ovq {}{}", quoted(&query), self.source.runs))
    }

    /// Each of the `flags` comes after a space.
    pub(super) fn advise_command(&self, flags: &str, scope: &Scope<'_, '_>) -> Markup {
        let words = format!(
            "advise{flags}{}{}",
            self.along_flag(),
            self.functions_flag()
        );
        self.command(&words, scope)
    }

    /// Each of the `flags` comes after a space.
    pub(super) fn trend_command(&self, flags: &str, scope: &Scope<'_, '_>) -> Markup {
        self.command(&format!("trend{flags}{}", self.along_flag()), scope)
    }

    pub(super) fn show_command(&self, run_id: &str) -> Markup {
        command_line(&format!(
            "ovq show {run_id}{}{}",
            self.functions_flag(),
            self.source.runs
        ))
    }

    fn along_flag(&self) -> String {
        let Some(along) = &self.overview.options.along else {
            return String::new();
        };
        format!(" --along {}", for_shell(&along.columns().0[0].text))
    }

    fn functions_flag(&self) -> &'static str {
        if self.source.without_functions {
            " --no-functions"
        } else {
            ""
        }
    }
}
