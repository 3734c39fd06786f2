//! Sorts runs into groups of those that agree in some columns, and names them.

use super::run::Run;
use crate::base::error::counted;
use crate::base::text::{listed, shortened};
use crate::stats::Sample;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// The most runs or groups that a note lists.
pub(crate) const MOST_LISTED: usize = 10;

/// A run's cells in some columns, each as a number's bits or as text.
pub(crate) type Key<'a> = Vec<(Option<u64>, Option<&'a str>)>;

pub(crate) fn key<'a>(run: Run<'a>, columns: &[impl AsRef<str>]) -> Key<'a> {
    let cells = columns.iter().map(|column| run.value(column.as_ref()));
    cells.map(|cell| (cell.to_bits(), cell.as_str())).collect()
}

/// A run's cell as text.
pub(crate) fn text(run: Run<'_>, column: &str) -> Option<String> {
    Some(run.value(column))
        .filter(|cell| !cell.is_null())
        .map(|cell| cell.to_string())
}

/// The items that agree in their `key`, in the order in which each key first appears.
pub(crate) fn gather<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::default(), Vec::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}

/// Puts groups of runs in the order of their `columns`: numbers by size, and nulls last.
pub(crate) fn sort(groups: &mut [Vec<Run<'_>>], columns: &[impl AsRef<str>]) {
    let order = |run, column: &str| {
        let text = text(run, column);
        let number = text
            .as_ref()
            .and_then(|text| text.parse().ok())
            .map_or(0, f64::to_bits);
        (text.is_none(), number, text)
    };
    groups.sort_by_cached_key(|runs| {
        Vec::from_iter(columns.iter().map(|column| order(runs[0], column.as_ref())))
    });
}

/// The runs that agree in `columns`, in the order of those.
pub(crate) fn group<'a>(
    runs: impl IntoIterator<Item = Run<'a>>,
    columns: &[impl AsRef<str>],
) -> Vec<Vec<Run<'a>>> {
    let mut groups = gather(runs, |run| key(run, columns));
    sort(&mut groups, columns);
    groups
}

pub(crate) fn without(columns: &[String], left_out: &str) -> Vec<String> {
    columns
        .iter()
        .filter(|column| *column != left_out)
        .cloned()
        .collect()
}

/// `hosts n01, workers 16`, without the nulls.
pub(crate) fn described(run: Run<'_>, columns: &[impl AsRef<str>]) -> String {
    let part = |column: &str| Some(format!("{column} {}", shortened(&text(run, column)?, 60)));
    columns
        .iter()
        .filter_map(|column| part(column.as_ref()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// `714925a8, 45298dbd and 3 more`.
pub(crate) fn ids(runs: &[Run<'_>]) -> String {
    listed(runs.iter().map(|run| run.short_id()), MOST_LISTED)
}

/// What is known of a `figure` of the runs.
pub(crate) fn sample(runs: &[Run<'_>], figure: impl Fn(Run<'_>) -> Option<f64>) -> Option<Sample> {
    Sample::of(runs.iter().filter_map(|run| figure(run)))
}

pub(crate) fn median(runs: &[Run<'_>], figure: impl Fn(Run<'_>) -> Option<f64>) -> Option<f64> {
    sample(runs, figure).map(|sample| sample.median())
}

/// The key that splits `runs` into the most groups: without it there would be the fewest.
pub(crate) fn splitting_key<'k>(runs: &[Run<'_>], keys: &'k [String]) -> Option<&'k str> {
    let count = |columns: &[String]| gather(runs, |run| key(run, columns)).len();
    let rank = |own: &'k String| {
        let values = count(std::slice::from_ref(own));
        (values > 1).then(|| ((count(&without(keys, own)), Reverse(values)), own.as_str()))
    };
    keys.iter()
        .filter_map(rank)
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, key)| key)
}

/// `what: 3 runs`; nothing of none.
pub(crate) fn tally(what: &str, count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{what}: {}", counted(count, noun)))
}

/// `what: 714925a8, 45298dbd`; nothing of none.
pub(crate) fn roll(what: &str, runs: &[Run<'_>]) -> Option<String> {
    (!runs.is_empty()).then(|| format!("{what}: {}", ids(runs)))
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
