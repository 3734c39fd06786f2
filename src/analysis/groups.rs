//! Sorts runs into groups of those that are alike, and names them.

use crate::base::text::listed;
use crate::base::text::shortened;
use crate::model::short_id;
use crate::schema::{MICROS_A_DAY, Value};
use crate::stats::Sample;
use crate::table::Row;
use std::collections::BTreeMap;

const PROGRAM: &str = "<executable>";

/// The most runs or groups that a note lists.
pub(crate) const MOST_LISTED: usize = 10;

/// For each column: whether it is null, its order as a number, and its text.
pub(crate) type Key = Vec<(bool, u64, String)>;

/// A run's cell as it is matched. Of a command only the arguments count: one study writes the
/// program both as a placeholder and as a path.
pub(crate) fn matched(run: Row<'_>, column: &str) -> Option<String> {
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

pub(crate) fn key(run: Row<'_>, columns: &[impl AsRef<str>]) -> Key {
    let part = |column: &str| {
        let text = matched(run, column);
        let number = text.as_ref().and_then(|text| text.parse().ok()).map_or(0, f64::to_bits);
        (text.is_none(), number, text.unwrap_or_default())
    };
    columns.iter().map(|column| part(column.as_ref())).collect()
}

pub(crate) fn group<'a>(
    runs: impl IntoIterator<Item = Row<'a>>,
    columns: &[impl AsRef<str>],
) -> BTreeMap<Key, Vec<Row<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    runs.into_iter().for_each(|run| groups.entry(key(run, columns)).or_default().push(run));
    groups
}

/// `hosts n01, workers 16`, without the nulls.
pub(crate) fn described(run: Row<'_>, columns: &[impl AsRef<str>]) -> String {
    let part = |column: &str| Some(format!("{column} {}", shortened(&matched(run, column)?, 60)));
    columns.iter().filter_map(|column| part(column.as_ref())).collect::<Vec<_>>().join(", ")
}

/// `714925a8, 45298dbd and 3 more`.
pub(crate) fn ids(runs: &[Row<'_>]) -> String {
    listed(runs.iter().map(|run| short_id(run.text("run_id"))), MOST_LISTED)
}

/// What is known of `column` in `runs`.
pub(crate) fn sample(runs: &[Row<'_>], column: &str) -> Option<Sample> {
    Sample::of(runs.iter().filter_map(|run| run.number(column)).filter(|number| number.is_finite()))
}

pub(crate) fn median(runs: &[Row<'_>], column: &str) -> Option<f64> {
    sample(runs, column).map(|sample| sample.median())
}

/// When a run began, in microseconds: `started_at`, else the start of `run_date`.
pub(crate) fn moment(run: Row<'_>) -> Option<i64> {
    match (run.value("started_at"), run.value("run_date")) {
        (Value::Timestamp(micros), _) => Some(micros),
        (_, Value::Date(days)) => Some(i64::from(days) * MICROS_A_DAY),
        _ => None,
    }
}

/// Orders runs by time. The repeats of one experiment state one time, and have their numbers.
pub(crate) fn chronology(run: Row<'_>) -> (Option<i64>, i64) {
    let repeat = run.number("run_index").filter(|_| !run.value("started_at").is_null());
    (moment(run), repeat.map_or(0, |number| number as i64))
}

/// The runs that have the `metric`. The others are noted, and never given another figure.
pub(crate) fn measured<'a>(
    runs: impl Iterator<Item = Row<'a>>,
    metric: &str,
    of: &str,
    notes: &mut Vec<String>,
) -> Vec<Row<'a>> {
    let (with, without): (Vec<_>, Vec<_>) =
        runs.partition(|run| run.number(metric).is_some_and(f64::is_finite));
    if !without.is_empty() {
        notes.push(format!("left out{of} for having no {metric}: {}", ids(&without)));
    }
    with
}

/// The key that splits `runs` into the most groups: without it there would be the fewest.
pub(crate) fn splitting_key<'k>(runs: &[Row<'_>], keys: &'k [String]) -> Option<&'k str> {
    let groups_without = |left_out: &String| {
        let others: Vec<_> = keys.iter().filter(|key| *key != left_out).collect();
        let values = group(runs.iter().copied(), &[left_out]).len();
        (values > 1)
            .then(|| (group(runs.iter().copied(), &others).len(), std::cmp::Reverse(values)))
    };
    keys.iter()
        .filter_map(|key| Some((groups_without(key)?, key)))
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, key)| key.as_str())
}

/// The first of `lines`, and how many more there are.
pub(crate) fn folded(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MOST_LISTED {
        let untold = lines.len() - MOST_LISTED;
        lines.truncate(MOST_LISTED);
        lines.push(format!("and {untold} more of the kind"));
    }
    lines
}
