//! Sorts runs into groups of those that agree in some columns, and names them.

use super::run::RunRow;
use crate::base::error::counted;
use crate::base::text::{listed, shortened};
use crate::stats::Sample;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// The most runs or groups that a note names.
pub(crate) const MOST_LISTED: usize = 3;

/// A run's cells in some columns, each as a number's bits or as text.
pub(crate) type Key<'a> = Vec<(Option<u64>, Option<&'a str>)>;

pub(crate) fn key<'a>(run: &'a RunRow<'_>, columns: &[impl AsRef<str>]) -> Key<'a> {
    let cells = columns.iter().map(|column| run.value(column.as_ref()));
    cells.map(|cell| (cell.to_bits(), cell.as_str())).collect()
}

/// A run's cell as text.
pub(crate) fn text(run: &RunRow<'_>, column: &str) -> Option<String> {
    let cell = run.value(column);
    (!cell.is_null()).then(|| cell.to_string())
}

/// The items that agree in their `key`, in the order in which each key first appears.
pub(crate) fn gather<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut indices = HashMap::default();
    let mut groups = Vec::new();
    for item in items {
        let index = *indices.entry(key(&item)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(item);
    }
    groups
}

/// Sorts numbers by their size, other text by the alphabet, and nulls last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortKey {
    is_null: bool,
    number_bits: u64,
    text: Option<String>,
}

pub(crate) fn sort_key(run: &RunRow<'_>, columns: &[impl AsRef<str>]) -> Vec<SortKey> {
    let mut keys = Vec::with_capacity(columns.len());
    for column in columns {
        let text = text(run, column.as_ref());
        let number = text.as_ref().and_then(|text| text.parse().ok());
        keys.push(SortKey {
            is_null: text.is_none(),
            number_bits: number.map_or(0, f64::to_bits),
            text,
        });
    }
    keys
}

/// Puts groups of runs in the order of their `columns`.
pub(crate) fn sort(groups: &mut [Vec<&RunRow<'_>>], columns: &[impl AsRef<str>]) {
    groups.sort_by_cached_key(|runs| sort_key(runs[0], columns));
}

/// The runs that agree in `columns`, in the order of those.
pub(crate) fn group<'a>(
    runs: impl IntoIterator<Item = &'a RunRow<'a>>,
    columns: &[impl AsRef<str>],
) -> Vec<Vec<&'a RunRow<'a>>> {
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

/// A run's `columns` without the nulls, as in `hosts n01, workers 16`.
pub(crate) fn described(run: &RunRow<'_>, columns: &[impl AsRef<str>]) -> String {
    let part = |column: &str| Some(format!("{column} {}", shortened(&text(run, column)?, 60)));
    let parts = columns.iter().filter_map(|column| part(column.as_ref()));
    itertools::join(parts, ", ")
}

/// The first few ids, as in `714925a8, 45298dbd, 0c11fe27 and 3 more`.
pub(crate) fn ids(runs: &[&RunRow<'_>]) -> String {
    listed(runs.iter().map(|run| run.short_id()), MOST_LISTED)
}

/// A `figure` of those runs that have it.
pub(crate) fn sample(
    runs: &[&RunRow<'_>],
    figure: impl Fn(&RunRow<'_>) -> Option<f64>,
) -> Option<Sample> {
    Sample::new(runs.iter().filter_map(|run| figure(run)))
}

pub(crate) fn median(
    runs: &[&RunRow<'_>],
    figure: impl Fn(&RunRow<'_>) -> Option<f64>,
) -> Option<f64> {
    sample(runs, figure).map(|sample| sample.median())
}

/// The column that splits `runs` most: without it there would be the fewest groups.
pub(crate) fn splitting_key<'k>(runs: &[&RunRow<'_>], columns: &'k [String]) -> Option<&'k str> {
    let count_groups = |columns: &[String]| gather(runs, |run| key(run, columns)).len();
    let count_values = |column: &String| count_groups(std::slice::from_ref(column));
    columns
        .iter()
        .filter(|column| count_values(column) > 1)
        .min_by_key(|column| {
            let groups_without = count_groups(&without(columns, column));
            (groups_without, Reverse(count_values(column)))
        })
        .map(String::as_str)
}

/// A note such as `what: 3 runs`, unless the count is 0.
pub(crate) fn tally(what: &str, count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{what}: {}", counted(count, noun)))
}

/// A note such as `what: 714925a8, 45298dbd`, unless there are no runs.
pub(crate) fn roll(what: &str, runs: &[&RunRow<'_>]) -> Option<String> {
    (!runs.is_empty()).then(|| format!("{what}: {}", ids(runs)))
}

/// One note in place of many of a kind: the first, and how many more `items` it holds for.
pub(crate) fn first_with_count(
    notes: impl IntoIterator<Item = String>,
    items: [&str; 2],
) -> Option<String> {
    let mut notes = notes.into_iter();
    let first = notes.next()?;
    let [singular, plural] = items;
    Some(match notes.count() {
        0 => first,
        1 => format!("{first} (and likewise 1 more {singular})"),
        more => format!("{first} (and likewise {more} more {plural})"),
    })
}
