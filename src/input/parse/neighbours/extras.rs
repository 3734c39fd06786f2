//! The rows of index.html that go into the column `summary`, under one name for all versions.

use super::{Summary, text};

use crate::schema::sets::{FIGURES, SYSTEM_FACTS};

/// The title of each of the figures has one of these, so other rows need not be read.
pub(super) const MARKS: [&str; 3] = ["Vectorised", "Perfect", "(%)"];

/// Takes the value of the row `title`, if that is one of the list.
pub(super) fn note(summary: &mut Summary, title: &str, value: &str) {
    if let Some(fact) = SYSTEM_FACTS
        .iter()
        .chain(&FIGURES)
        .find(|fact| fact.titles.contains(&title))
        && let Some(value) = text(value)
        && value != "Not Available"
    {
        summary.extras.insert(fact.name.to_owned(), value);
    }
}

/// Takes the value of `variable`, if that is one of the list. A figure gets the two decimals that
/// index.html would give it.
pub(super) fn note_variable(summary: &mut Summary, variable: &str, value: &str) {
    if let Some(fact) = SYSTEM_FACTS
        .iter()
        .find(|fact| fact.variable == variable && !variable.is_empty())
    {
        if let Some(value) = text(value) {
            summary.extras.insert(fact.name.to_owned(), value);
        }
    } else if let Some(fact) = FIGURES.iter().find(|fact| fact.variable == variable)
        && let Some(figure) = super::seconds(value)
    {
        summary
            .extras
            .insert(fact.name.to_owned(), format!("{figure:.2}"));
    }
}
