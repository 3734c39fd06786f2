//! Sorts runs into groups of those that are alike, and names them.

use crate::model::short_id;
use crate::base::text::shortened;
use crate::schema::{Type, Value};
use crate::table::{Row, Table, Tabulator};
use std::collections::BTreeMap;

const PROGRAM: &str = "<executable>";

/// The most runs or groups that a note lists.
pub(super) const MOST_LISTED: usize = 10;

/// For each column: whether it is null, its order as a number, and its text.
pub(super) type Key = Vec<(bool, u64, String)>;

/// A run's cell as it is matched. Of a command only the arguments count: one study writes the
/// program both as a placeholder and as a path.
pub(super) fn matched(run: Row<'_>, column: &str) -> Option<String> {
    match run.value(column) {
        Value::Null => None,
        Value::Text(command) if column == "run_command" => {
            let mut words: Vec<_> = command.split_whitespace().collect();
            let file_name = |path: &'_ str| path.rsplit('/').next().unwrap_or("").to_owned();
            let placeholder = words
                .iter()
                .position(|word| [PROGRAM, "<binary>"].iter().any(|name| word.ends_with(name)));
            let named = || {
                words.iter().position(|word| {
                    !word.ends_with('/') && file_name(word) == file_name(run.text("executable"))
                })
            };
            match placeholder
                .or_else(named)
                .or(words.first().filter(|word| !word.starts_with('-')).map(|_| 0))
            {
                Some(program) => words[program] = PROGRAM,
                None => words.insert(0, PROGRAM),
            }
            Some(words.join(" "))
        }
        other => Some(other.to_string()),
    }
}

pub(super) fn key(run: Row<'_>, columns: &[impl AsRef<str>]) -> Key {
    let part = |column: &str| {
        let text = matched(run, column);
        let number = text.as_ref().and_then(|text| text.parse().ok()).map_or(0, f64::to_bits);
        (text.is_none(), number, text.unwrap_or_default())
    };
    columns.iter().map(|column| part(column.as_ref())).collect()
}

pub(super) fn group<'a>(
    runs: impl IntoIterator<Item = Row<'a>>,
    columns: &[impl AsRef<str>],
) -> BTreeMap<Key, Vec<Row<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    runs.into_iter().for_each(|run| groups.entry(key(run, columns)).or_default().push(run));
    groups
}

/// `hosts n01, workers 16`, without the nulls.
pub(super) fn described(run: Row<'_>, columns: &[impl AsRef<str>]) -> String {
    let part = |column: &str| Some(format!("{column} {}", shortened(&matched(run, column)?, 60)));
    columns.iter().filter_map(|column| part(column.as_ref())).collect::<Vec<_>>().join(", ")
}

/// `714925a8, 45298dbd and 3 more`.
pub(super) fn ids(runs: &[Row<'_>]) -> String {
    let ids: Vec<_> =
        runs.iter().take(MOST_LISTED).map(|run| short_id(run.text("run_id"))).collect();
    match runs.len() - ids.len() {
        0 => ids.join(", "),
        more => format!("{} and {more} more", ids.join(", ")),
    }
}

/// Adds `columns` of `runs` to a table, from the run that stands for each of its items.
pub(super) fn with_keys<'a, 'r, T>(
    table: Tabulator<'a, T>,
    runs: &Table,
    columns: &[String],
    run_of: impl Fn(&'a T) -> Row<'r>,
) -> Tabulator<'a, T> {
    columns.iter().fold(table, |table, name| match runs.type_of(name) {
        Some(Type::Text) | None => table.column(name, |item| matched(run_of(item), name)),
        Some(ty) => table.values(name, ty, |item| run_of(item).value(name)),
    })
}
