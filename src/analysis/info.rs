//! What a lake holds, at a glance.

use crate::base::error::Result;
use crate::lake::Source;
use crate::lake::part::corrupt;
use crate::schema::{LakeTable, Value, sets};
use crate::table::cells::{Cells, cells_in};
use arrow_array::RecordBatch;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many of a tag's values are given as examples.
const MOST_EXAMPLES: usize = 3;

/// What [`Lake::info`](crate::Lake::info) found. `Display` prints it as `ovq info` does.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// Where the lake is. This and the next two are `None` for reports that are in no lake.
    pub lake: Option<String>,
    /// The lake's format.
    pub format: Option<u64>,
    /// The size of the tables' files, without the trash.
    pub size_bytes: Option<u64>,
    /// The number of runs.
    pub runs: usize,
    /// The number of threads in those runs.
    pub threads: usize,
    /// The earliest `run_date`, as in `2026-03-01`.
    pub first_date: Option<String>,
    /// The latest `run_date`.
    pub last_date: Option<String>,
    /// The runs whose waiting time is known.
    pub runs_with_waiting: usize,
    /// The runs that have rows in `functions`.
    pub runs_with_functions: usize,
    /// The runs that have rows in `loops`.
    pub runs_with_loops: usize,
    /// Every app, those with most runs first.
    pub apps: Vec<AppInfo>,
    /// Every tag, those that most runs have first.
    pub tags: Vec<TagInfo>,
    /// What a reader should know, such as that the lake has lost runs.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// The runs of one app in an [`Info`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AppInfo {
    /// Its name.
    pub app: String,
    /// The number of its runs.
    pub runs: usize,
    /// The number of threads in those runs.
    pub threads: usize,
    /// Their earliest `run_date`.
    pub first_date: Option<String>,
    /// Their latest `run_date`.
    pub last_date: Option<String>,
}

/// One tag in an [`Info`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TagInfo {
    /// Its name, without `tag.`.
    pub tag: String,
    /// The number of runs that have it.
    pub runs: usize,
    /// The number of its different values.
    pub values: usize,
    /// Its most common values.
    pub examples: Vec<String>,
}

/// The sums over some runs.
#[derive(Clone, Copy, Default)]
struct Totals {
    runs: usize,
    threads: usize,
    runs_with_waiting: usize,
    /// Days since 1970.
    first_day: Option<i32>,
    last_day: Option<i32>,
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.threads += other.threads;
        self.runs_with_waiting += other.runs_with_waiting;
        self.first_day = self.first_day.into_iter().chain(other.first_day).min();
        self.last_day = self.last_day.max(other.last_day);
    }
}

fn date(day: Option<i32>) -> Option<String> {
    day.map(|day| Value::Date(day).to_string())
}

/// All but the lake's place, format and size. This reads five columns of `runs`, and one of
/// `functions` and `loops`.
pub(crate) fn info(source: &dyn Source) -> Result<Info> {
    let every_run = vec![true; source.run_count()];
    let columns = ["app", "threads", "run_date", "wait_pct", "tags"];
    let batches = source.run_columns(&columns, &every_run)?;
    let (apps, tags) = rayon::join(|| totals_by_app(&batches), || tags(&batches));
    let apps = apps?;
    let mut totals = Totals::default();
    for (_, of_app) in &apps {
        totals.add(*of_app);
    }
    let apps = apps.into_iter().map(|(app, totals)| AppInfo {
        app,
        runs: totals.runs,
        threads: totals.threads,
        first_date: date(totals.first_day),
        last_date: date(totals.last_day),
    });
    Ok(Info {
        runs: totals.runs,
        threads: totals.threads,
        first_date: date(totals.first_day),
        last_date: date(totals.last_day),
        runs_with_waiting: totals.runs_with_waiting,
        runs_with_functions: runs_with_rows(source, LakeTable::Functions)?,
        runs_with_loops: runs_with_rows(source, LakeTable::Loops)?,
        apps: apps.collect(),
        tags,
        notes: Vec::from_iter(source.warning()),
        ..Info::default()
    })
}

/// The apps with most runs come first.
fn totals_by_app(batches: &[RecordBatch]) -> Result<Vec<(String, Totals)>> {
    let mut by_app = BTreeMap::<String, Totals>::new();
    for batch in batches {
        let apps = cells_in(batch, "app").map_err(corrupt)?;
        let threads = cells_in(batch, "threads").map_err(corrupt)?;
        let dates = cells_in(batch, "run_date").map_err(corrupt)?;
        let waiting = cells_in(batch, "wait_pct").map_err(corrupt)?;
        let mut in_batch = HashMap::<&str, Totals>::default();
        for row in 0..batch.num_rows() {
            let day = match dates.get(row) {
                Value::Date(day) => Some(day),
                _ => None,
            };
            let app = apps.get(row).as_str().unwrap_or("");
            in_batch.entry(app).or_default().add(Totals {
                runs: 1,
                threads: threads.get(row).as_f64().unwrap_or(0.0) as usize,
                runs_with_waiting: usize::from(!waiting.get(row).is_null()),
                first_day: day,
                last_day: day,
            });
        }
        for (app, totals) in in_batch {
            by_app.entry(app.to_owned()).or_default().add(totals);
        }
    }
    let mut apps = Vec::from_iter(by_app);
    apps.sort_by_key(|(_, totals)| Reverse(totals.runs));
    Ok(apps)
}

/// For each tag, the number of runs with each of its values.
type ValueCounts = HashMap<String, HashMap<String, usize>>;

fn tags(batches: &[RecordBatch]) -> Vec<TagInfo> {
    let mut counts = ValueCounts::default();
    let counts_by_batch: Vec<_> = batches.par_iter().map(count_tag_values).collect();
    for (tag, values) in counts_by_batch.into_iter().flatten() {
        let known = counts.entry(tag).or_default();
        for (value, runs) in values {
            *known.entry(value).or_default() += runs;
        }
    }
    let mut tags: Vec<_> = counts
        .into_iter()
        .map(|(tag, values)| describe_tag(tag, &values))
        .collect();
    tags.sort_by(|a, b| b.runs.cmp(&a.runs).then_with(|| a.tag.cmp(&b.tag)));
    tags
}

fn count_tag_values(batch: &RecordBatch) -> ValueCounts {
    // Many runs have the same tags, which are then parsed only once.
    let objects = cells_in(batch, "tags").unwrap_or(Cells::Nulls);
    let mut runs_by_object = HashMap::<&str, usize>::default();
    for object in (0..batch.num_rows()).filter_map(|row| objects.get(row).as_str()) {
        *runs_by_object.entry(object).or_default() += 1;
    }
    let mut counts = ValueCounts::default();
    for (object, runs) in runs_by_object {
        for (tag, value) in sets::parse(object) {
            // Queries read an empty value as null.
            if !value.is_empty() {
                *counts.entry(tag).or_default().entry(value).or_default() += runs;
            }
        }
    }
    counts
}

fn describe_tag(tag: String, runs_by_value: &HashMap<String, usize>) -> TagInfo {
    let by_frequency = runs_by_value
        .iter()
        .map(|(value, runs)| (Reverse(runs), value));
    let most_common = by_frequency.k_smallest(MOST_EXAMPLES);
    TagInfo {
        tag,
        runs: runs_by_value.values().sum(),
        values: runs_by_value.len(),
        examples: most_common.map(|(_, value)| value.clone()).collect(),
    }
}

/// The number of runs that have a row in `functions` or `loops`.
fn runs_with_rows(source: &dyn Source, table: LakeTable) -> Result<usize> {
    if source.profiled_runs().is_empty() {
        return Ok(0);
    }
    let groups = source.row_groups(table, &vec![true; source.run_count()])?;
    groups
        .par_iter()
        .map(|group| {
            group
                .count_runs_with_rows()
                .map_err(|error| group.blame(error))
        })
        .sum()
}
