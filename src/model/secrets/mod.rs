//! Masks the secrets in every text of a run. docs/inputs.md states the rule.
//!
//! A value is a secret by its name (`names.rs`, `named.rs`) or by its form (`forms.rs`).

mod forms;
mod named;
mod names;

use crate::schema::{Record, RunFacts, Value, sets};
use names::{Secrecy, may_name_secret};
use std::borrow::Cow;

const MASK: &str = "***";

/// Nearly no text passes this test, which costs about a nanosecond for each byte.
fn may_have_secret(text: &str) -> bool {
    let may_name_user = ["-u", "-U", "--login"]
        .iter()
        .any(|option| text.contains(option));
    text.contains('@') || may_name_user || may_name_secret(text)
}

/// A command, or any other free text, as it may be stored.
fn in_text(text: &str) -> Cow<'_, str> {
    if !may_have_secret(text) {
        return text.into();
    }
    let mut secrets = named::find(text);
    secrets.extend(forms::find(text));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::new();
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            masked.push_str(&text[copied..secret.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(secret.end);
    }
    masked.push_str(&text[copied..]);
    masked.into()
}

/// The value of the variable or parameter `name`, as it may be stored.
pub(crate) fn in_variable<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if Secrecy::of_name(name).hides(value) {
        MASK.into()
    } else {
        in_text(value)
    }
}

/// The value of a tag, as it may be stored. Users call their own tags `key` or `pass`, and a
/// masked label could not be brought back. So in lower case, these words alone hide nothing.
pub(super) fn in_tag<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if matches!(name, "key" | "pass") {
        in_text(value)
    } else {
        in_variable(name, value)
    }
}

/// Masks each folder's name by itself, so that a secret does not take the rest of the path along.
fn in_path(path: &str) -> String {
    itertools::join(path.split('/').map(in_text), "/")
}

/// Masks the members of a JSON object.
fn in_members(object: &str, in_member: for<'a> fn(&str, &'a str) -> Cow<'a, str>) -> String {
    let members = sets::parse(object);
    let mut masked = sets::Members::new();
    for (name, value) in &members {
        masked.insert(in_text(name).into(), in_member(name, value).into());
    }
    if masked == members {
        return object.to_owned();
    }
    sets::to_cell(&masked).unwrap_or_default()
}

/// Masks every column of text, so that a new column needs no line here.
pub(super) fn mask(facts: &mut RunFacts) {
    for column in RunFacts::COLUMNS {
        let Value::Text(text) = (column.get)(facts) else {
            continue;
        };
        // JSON writes a line break or a tab as a letter, which can hide the start of a name.
        if !may_have_secret(text) && !text.contains('\\') {
            continue;
        }
        let masked = match column.spec.name {
            "tags" => in_members(text, in_tag),
            "params" | "summary" => in_members(text, in_variable),
            "source" => in_path(text),
            _ => in_text(text).into_owned(),
        };
        (column.set)(facts, Value::Text(&masked));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_in_a_path_ends_with_its_folder() {
        assert_eq!(in_path("token=abc/pass=2/a.txt"), "token=***/pass=2/a.txt");
    }

    #[test]
    fn masking_any_text_neither_panics_nor_splits_a_character() {
        let pieces = [
            "--token", "password", "key", "=", ":", " ", "\"", "'", "\\", "é", "@", "://", "/",
            ",", "{", "}", "-u", "Bearer", "a", "1", "&", ";",
        ];
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let text: String = (0..rng.usize(..12))
                .map(|_| pieces[rng.usize(..pieces.len())])
                .collect();
            let masked = in_text(&text);
            assert!(masked == text || masked.contains(MASK), "{text}");
        }
    }
}
