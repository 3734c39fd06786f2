//! The metadata in which two sets of runs differ.

use super::likeness::machines::SEVERAL;
use super::run::Run;
use crate::base::error::Result;
use crate::base::text::shortened;
use crate::query::Chosen;
use crate::schema::sets::{self, SYSTEM_FACTS};
use crate::table::typed::{TypedRow, typed_row};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

typed_row! {
    /// What can differ between runs, in the order in which it is told.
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

/// The columns that are told as they are.
fn plain_columns() -> impl Iterator<Item = &'static str> {
    Circumstances::NAMES
        .iter()
        .copied()
        .take_while(|name| *name != "run_id")
}

type Values = BTreeSet<String>;

/// Fields by name, each with its values as in `gcc → icx`.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Differences(pub Vec<(String, String)>);

/// The differences within each of the `pairs`, whose sides are runs of these choices. Only their
/// runs' metadata is read.
pub(super) fn within(
    sides: [Chosen<'_>; 2],
    pairs: &[[&[Run<'_>]; 2]],
) -> Result<Vec<Differences>> {
    let table = |side: usize| {
        let ids: BTreeSet<_> = pairs
            .iter()
            .flat_map(|pair| pair[side])
            .map(|run| run.run_id)
            .collect();
        sides[side].rows_of::<Circumstances<'_>>("from runs", &Vec::from_iter(ids))
    };
    let tables = [table(0)?, table(1)?];
    let rows: [Vec<Circumstances<'_>>; 2] = [tables[0].read()?, tables[1].read()?];
    let by_id = rows
        .each_ref()
        .map(|rows| HashMap::from_iter(rows.iter().map(|own| (own.run_id, own))));
    let of_pair = |pair: &[&[Run<'_>]; 2]| {
        let of_side = |side: usize| {
            pair[side]
                .iter()
                .map(|&run| (run, by_id[side][run.run_id]))
                .collect()
        };
        Differences::between([0, 1].map(of_side))
    };
    Ok(pairs.par_iter().map(of_pair).collect())
}

impl Differences {
    fn between(sides: [Vec<(Run<'_>, &Circumstances<'_>)>; 2]) -> Self {
        let of_column = |(at, column): (usize, &str)| {
            let value = |(run, own): &(Run<'_>, &Circumstances<'_>)| match own.row.cell(at) {
                _ if column == "run_command" => run.command.clone(),
                cell => (!cell.is_null()).then(|| cell.to_string()),
            };
            let values = sides
                .each_ref()
                .map(|runs| runs.iter().filter_map(value).collect());
            (column.to_owned(), values)
        };
        let mut fields: Vec<(_, [Values; 2])> =
            plain_columns().enumerate().map(of_column).collect();
        // Pooled runs are on other hosts every time.
        if sides.iter().flatten().all(|(run, _)| run.hosts == SEVERAL) {
            fields.retain(|(name, _)| name != "hosts");
        }
        let mut members = BTreeMap::<String, [Values; 2]>::new();
        for (side, runs) in sides.iter().enumerate() {
            for (name, value) in runs.iter().flat_map(|(_, own)| members_of(own)) {
                members.entry(name).or_default()[side].insert(value);
            }
        }
        // A report that does not state a fact of its system does not differ in it.
        members.retain(|name, sides| {
            !name.starts_with("summary.") || sides.iter().all(|values| !values.is_empty())
        });
        fields.extend(members);
        let changed = fields.into_iter().filter(|(_, [a, b])| a != b);
        let step = |[a, b]: [Values; 2]| format!("{} → {}", own_part(&a, &b), own_part(&b, &a));
        Self(changed.map(|(name, values)| (name, step(values))).collect())
    }

    /// As `compiler: gcc → icx; tag.branch: main → fix`, with at most so many fields.
    pub fn text(&self, most: usize) -> Option<String> {
        let mut fields: Vec<_> = self
            .0
            .iter()
            .take(most)
            .map(|(name, values)| format!("{name}: {values}"))
            .collect();
        if self.0.len() > most {
            fields.push(format!(
                "and {} more, which --format csv has",
                self.0.len() - most
            ));
        }
        (!fields.is_empty()).then(|| fields.join("; "))
    }
}

/// A run's tags, its variables, and the facts of its system.
fn members_of(run: &Circumstances<'_>) -> impl Iterator<Item = (String, String)> + use<> {
    let [tags, params, mut summary] =
        [run.tags, run.params, run.summary].map(|set| sets::parse(set.unwrap_or("")));
    let tags = tags
        .into_iter()
        .map(|(key, value)| (format!("tag.{key}"), value));
    // MAQAO's own parameters and four variables have columns.
    let is_other = |key: &str| {
        !key.contains(' ') && !plain_columns().any(|column| column.eq_ignore_ascii_case(key))
    };
    let variables = params
        .into_iter()
        .filter(move |(key, own)| is_other(key) && !own.is_empty());
    let system = SYSTEM_FACTS.iter().filter_map(move |fact| {
        Some((format!("summary.{}", fact.name), summary.remove(fact.name)?))
    });
    tags.chain(variables).chain(system)
}

/// One side's values. Of a long one, such as a compiler's flags, only the words that the other
/// lacks.
fn own_part(own: &Values, other: &Values) -> String {
    let is_long = own.iter().chain(other).any(|value| value.len() > 40);
    let text = match (
        Vec::from_iter(own).as_slice(),
        Vec::from_iter(other).as_slice(),
    ) {
        ([own], [other]) if is_long && own.contains(' ') => own_words(own, other),
        (values, _) => values
            .iter()
            .map(|value| value.as_str())
            .collect::<Vec<_>>()
            .join(" or "),
    };
    if text.is_empty() {
        "none".to_owned()
    } else {
        shortened(&text, 80).into_owned()
    }
}

/// The words of `own` that `other` lacks.
pub(crate) fn own_words(own: &str, other: &str) -> String {
    let theirs: BTreeSet<_> = other.split_whitespace().collect();
    own.split_whitespace()
        .filter(|word| !theirs.contains(word))
        .collect::<Vec<_>>()
        .join(" ")
}
