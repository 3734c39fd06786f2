//! The metadata in which two sets of runs differ.

use super::run::RunRow;
use crate::base::error::Result;
use crate::base::text::shortened;
use crate::query::Chosen;
use crate::schema::sets::{self, SYSTEM_FACTS};
use crate::table::typed::{TypedRow, typed_row};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

typed_row! {
    /// What can differ between runs, in the order in which it is shown.
    #[allow(dead_code)]
    struct Circumstances<'a> {
        from RunFacts {
            app: &'a str,
            executable: Option<&'a str>,
            variant: Option<&'a str>,
            compiler: Option<&'a str>,
            compiler_flags: Option<&'a str>,
            hosts: &'a str,
            cpu_model: Option<&'a str>,
            nodes: i32,
            processes: i32,
            workers: i32,
            cpus_used: Option<i32>,
            run_command: Option<&'a str>,
            mpi_command: Option<&'a str>,
            dataset: Option<&'a str>,
            omp_num_threads: Option<i32>,
            omp_places: Option<&'a str>,
            omp_proc_bind: Option<&'a str>,
            omp_wait_policy: Option<&'a str>,
            maqao_version: Option<&'a str>,
            run_id: &'a str,
            tags: Option<&'a str>,
            params: Option<&'a str>,
            summary: Option<&'a str>,
        }
    }
}

/// The columns that are compared as they are. They come first in [`Circumstances`].
fn plain_columns() -> impl Iterator<Item = &'static str> {
    Circumstances::NAMES
        .iter()
        .copied()
        .take_while(|name| *name != "run_id")
}

/// The values that a field has in the runs of one side.
type Values = BTreeSet<String>;

/// A field in which two sets of runs differ.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Difference {
    pub field: String,
    /// As in `gcc → icx`.
    pub change: String,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Differences(pub Vec<Difference>);

/// A run with its metadata.
struct Described<'a> {
    run: &'a RunRow<'a>,
    circumstances: &'a Circumstances<'a>,
}

/// The differences within each of the `pairs`, whose sides are runs of these choices. Only their
/// runs' metadata is read.
pub(super) fn within(
    sides: [Chosen<'_>; 2],
    pairs: &[[&[&RunRow<'_>]; 2]],
) -> Result<Vec<Differences>> {
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let mut tables = Vec::new();
    for (side, chosen) in sides.iter().enumerate() {
        let runs = pairs.iter().flat_map(|pair| pair[side]);
        let ids: BTreeSet<_> = runs.map(|run| run.run_id).collect();
        tables.push(chosen.rows_of::<Circumstances<'_>>("from runs", &Vec::from_iter(ids))?);
    }
    let rows: [Vec<Circumstances<'_>>; 2] = [tables[0].read()?, tables[1].read()?];
    let by_id = rows
        .each_ref()
        .map(|rows| HashMap::from_iter(rows.iter().map(|row| (row.run_id, row))));
    let differences = pairs.par_iter().map(|pair| {
        Differences::between([0, 1].map(|side| {
            let described = pair[side].iter().map(|&run| Described {
                run,
                circumstances: by_id[side][run.run_id],
            });
            described.collect()
        }))
    });
    Ok(differences.collect())
}

impl Described<'_> {
    /// Its cell in one of the [`plain_columns`].
    fn plain_value(&self, index: usize, column: &str) -> Option<String> {
        if column == "run_command" {
            return self.run.command.as_deref().map(str::to_owned);
        }
        let cell = self.circumstances.row.cell(index);
        (!cell.is_null()).then(|| cell.to_string())
    }

    /// Its tags, its variables and the facts of its system, each with its name.
    fn named_values(&self) -> Vec<(String, String)> {
        let parse = |set: Option<&str>| sets::parse(set.unwrap_or(""));
        let mut values = Vec::new();
        for (key, value) in parse(self.circumstances.tags) {
            values.push((format!("tag.{key}"), value));
        }
        for (key, value) in parse(self.circumstances.params) {
            // MAQAO's own parameters have spaces in their names. They and four variables have columns.
            let has_column =
                key.contains(' ') || plain_columns().any(|name| name.eq_ignore_ascii_case(&key));
            if !has_column && !value.is_empty() {
                values.push((key, value));
            }
        }
        let mut summary = parse(self.circumstances.summary);
        for fact in SYSTEM_FACTS.iter() {
            if let Some(value) = summary.remove(fact.name) {
                values.push((format!("summary.{}", fact.name), value));
            }
        }
        values
    }
}

impl Differences {
    fn between(sides: [Vec<Described<'_>>; 2]) -> Self {
        // Pooled runs are on other hosts every time.
        let are_pooled = sides.iter().flatten().all(|side| side.run.is_pooled);
        let mut fields: Vec<(String, [Values; 2])> = Vec::new();
        for (index, column) in plain_columns().enumerate() {
            if column == "hosts" && are_pooled {
                continue;
            }
            let values = sides.each_ref().map(|runs| {
                let values = runs.iter().filter_map(|run| run.plain_value(index, column));
                values.collect()
            });
            fields.push((column.to_owned(), values));
        }

        let mut named = BTreeMap::<String, [Values; 2]>::new();
        for (side, runs) in sides.iter().enumerate() {
            for (name, value) in runs.iter().flat_map(Described::named_values) {
                named.entry(name).or_default()[side].insert(value);
            }
        }
        // A report that does not state a fact of its system does not differ in it.
        named
            .retain(|name, [a, b]| !name.starts_with("summary.") || !a.is_empty() && !b.is_empty());
        fields.extend(named);

        let mut differences = Vec::new();
        for (field, [a, b]) in fields {
            if a != b {
                let change = format!(
                    "{} → {}",
                    distinguishing_part(&a, &b),
                    distinguishing_part(&b, &a)
                );
                differences.push(Difference { field, change });
            }
        }
        Self(differences)
    }

    /// A text such as `compiler: gcc → icx; tag.branch: main → fix`, with at most so many fields.
    pub fn text(&self, most: usize) -> Option<String> {
        let mut fields: Vec<_> = self
            .0
            .iter()
            .take(most)
            .map(|Difference { field, change }| format!("{field}: {change}"))
            .collect();
        if self.0.len() > most {
            let more = self.0.len() - most;
            fields.push(format!("and {more} more, which --format csv has"));
        }
        (!fields.is_empty()).then(|| fields.join("; "))
    }
}

/// One side's values. Of a long one, such as a compiler's flags, it is only the words that the other
/// side lacks.
fn distinguishing_part(values: &Values, others: &Values) -> String {
    const LONG: usize = 40;
    let text = match (&Vec::from_iter(values)[..], &Vec::from_iter(others)[..]) {
        ([value], [other]) if value.len().max(other.len()) > LONG && value.contains(' ') => {
            extra_words(value, other)
        }
        _ => itertools::join(values, " or "),
    };
    if text.is_empty() {
        "none".to_owned()
    } else {
        shortened(&text, 80).into_owned()
    }
}

/// The words of `text` that `other` lacks.
pub(crate) fn extra_words(text: &str, other: &str) -> String {
    let other_words: BTreeSet<_> = other.split_whitespace().collect();
    let words = text.split_whitespace();
    itertools::join(words.filter(|word| !other_words.contains(word)), " ")
}
