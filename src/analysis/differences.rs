//! The metadata in which two sets of runs differ.

use super::groups::matched;
use crate::base::text::shortened;
use crate::query::parse_set;
use crate::table::Row;
use std::collections::{BTreeMap, BTreeSet};

const COLUMNS: [&str; 19] = [
    "app",
    "executable",
    "variant",
    "compiler",
    "compiler_flags",
    "hosts",
    "cpu_model",
    "nodes",
    "processes",
    "workers",
    "cpus_used",
    "run_command",
    "mpi_command",
    "dataset",
    "omp_num_threads",
    "omp_places",
    "omp_proc_bind",
    "omp_wait_policy",
    "maqao_version",
];

type Values = BTreeSet<String>;

/// As `compiler: gcc → icx; tag.branch: main → fix`.
pub(super) fn between(a: &[Row<'_>], b: &[Row<'_>]) -> Option<String> {
    let of_column = |runs: &[Row<'_>], column| {
        runs.iter().filter_map(|&run| matched(run, column)).collect::<Values>()
    };
    let mut fields: Vec<_> = COLUMNS
        .iter()
        .map(|&column| (column.to_owned(), [of_column(a, column), of_column(b, column)]))
        .collect();
    let mut members = BTreeMap::<String, [Values; 2]>::new();
    for (side, run) in [a, b]
        .into_iter()
        .enumerate()
        .flat_map(|(side, runs)| runs.iter().map(move |run| (side, run)))
    {
        let tags = parse_set(run.text("tags"))
            .into_iter()
            .map(|(key, value)| (format!("tag.{key}"), value));
        // MAQAO's own parameters and four variables have columns.
        let is_other =
            |key: &str| !key.contains(' ') && !COLUMNS.contains(&key.to_lowercase().as_str());
        let variables = parse_set(run.text("params"))
            .into_iter()
            .filter(|(key, value)| is_other(key) && !value.is_empty());
        for (name, value) in tags.chain(variables) {
            members.entry(name).or_default()[side].insert(value);
        }
    }
    fields.extend(members);
    let changed = fields.into_iter().filter(|(_, [a, b])| a != b);
    let changes: Vec<_> = changed
        .map(|(name, [a, b])| format!("{name}: {} → {}", own_part(&a, &b), own_part(&b, &a)))
        .collect();
    (!changes.is_empty()).then(|| changes.join("; "))
}

/// One side's values. Of a long one, such as a compiler's flags, only the words that the other
/// lacks.
fn own_part(own: &Values, other: &Values) -> String {
    let is_long = own.iter().chain(other).any(|value| value.len() > 40);
    let text = match (Vec::from_iter(own).as_slice(), Vec::from_iter(other).as_slice()) {
        ([own], [other]) if is_long && own.contains(' ') => own_words(own, other),
        (values, _) => values.iter().map(|value| value.as_str()).collect::<Vec<_>>().join(" or "),
    };
    if text.is_empty() { "none".to_owned() } else { shortened(&text, 80).into_owned() }
}

/// The words of `own` that `other` lacks.
pub(super) fn own_words(own: &str, other: &str) -> String {
    let theirs: BTreeSet<_> = other.split_whitespace().collect();
    own.split_whitespace().filter(|word| !theirs.contains(word)).collect::<Vec<_>>().join(" ")
}
