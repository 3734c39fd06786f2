//! The metadata in which two sets of runs differ.

use super::groups::matched;
use crate::base::text::shortened;

use crate::schema::sets::{self, SYSTEM_FACTS};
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

/// Fields by name, each with its values as in `gcc → icx`.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Differences(pub Vec<(String, String)>);

impl Differences {
    pub fn between(a: &[Row<'_>], b: &[Row<'_>]) -> Self {
        let of_column = |runs: &[Row<'_>], column| {
            runs.iter().filter_map(|&run| matched(run, column)).collect::<Values>()
        };
        let mut fields: Vec<_> = COLUMNS
            .iter()
            .map(|&column| (column.to_owned(), [of_column(a, column), of_column(b, column)]))
            .collect();
        let mut members = BTreeMap::<String, [Values; 2]>::new();
        for (side, runs) in [a, b].into_iter().enumerate() {
            for (name, value) in runs.iter().flat_map(|&run| members_of(run)) {
                members.entry(name).or_default()[side].insert(value);
            }
        }
        // A report that does not state a fact of its system does not differ in it.
        members.retain(|name, sides| {
            !name.starts_with("summary.") || sides.iter().all(|values| !values.is_empty())
        });
        fields.extend(members);
        let changed = fields.into_iter().filter(|(_, [a, b])| a != b);
        Self(
            changed
                .map(|(name, [a, b])| {
                    (name, format!("{} → {}", own_part(&a, &b), own_part(&b, &a)))
                })
                .collect(),
        )
    }

    /// As `compiler: gcc → icx; tag.branch: main → fix`, with at most so many fields.
    pub fn text(&self, most: usize) -> Option<String> {
        let mut fields: Vec<_> =
            self.0.iter().take(most).map(|(name, values)| format!("{name}: {values}")).collect();
        if self.0.len() > most {
            fields.push(format!("and {} more, which --format csv has", self.0.len() - most));
        }
        (!fields.is_empty()).then(|| fields.join("; "))
    }
}

/// A run's tags, its variables, and the facts of its system.
fn members_of(run: Row<'_>) -> impl Iterator<Item = (String, String)> {
    let tags =
        sets::parse(run.text("tags")).into_iter().map(|(key, value)| (format!("tag.{key}"), value));
    // MAQAO's own parameters and four variables have columns.
    let is_other = |key: &str| {
        !key.contains(' ') && !COLUMNS.iter().any(|column| column.eq_ignore_ascii_case(key))
    };
    let variables = sets::parse(run.text("params"))
        .into_iter()
        .filter(move |(key, value)| is_other(key) && !value.is_empty());
    let mut summary = sets::parse(run.text("summary"));
    let system = SYSTEM_FACTS.iter().filter_map(move |fact| {
        Some((format!("summary.{}", fact.name), summary.remove(fact.name)?))
    });
    tags.chain(variables).chain(system)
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
pub(crate) fn own_words(own: &str, other: &str) -> String {
    let theirs: BTreeSet<_> = other.split_whitespace().collect();
    own.split_whitespace().filter(|word| !theirs.contains(word)).collect::<Vec<_>>().join(" ")
}
