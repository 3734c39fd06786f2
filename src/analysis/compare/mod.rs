//! A against B, on matched runs only: pooling two hosts once turned a real 1.13 into a false 1.20.

mod pair;
mod tables;

use super::groups::{self, Key, MOST_LISTED};
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::query::{Columns, Selection};
use crate::table::{Row, Table};
use pair::{Metric, Pair};
use std::collections::{BTreeMap, BTreeSet};

const MATCH: &str = "hosts, processes, workers, run_command, dataset";
const METRIC: &str = "wall_time_s";

/// Options of [`Selection::compare`].
#[derive(Clone, Default)]
pub struct CompareOptions {
    keys: Option<Columns>,
    metric: Option<Columns>,
}

impl CompareOptions {
    /// Pairs runs on these comma-separated columns or tags, and not on `hosts, processes, workers,
    /// run_command, dataset`.
    pub fn match_on(self, columns: &str) -> Result<Self> {
        Ok(Self { keys: Some(Columns::parse(columns)?), ..self })
    }

    /// Compares this number and not `wall_time_s`. More is better of a `*balance` and of
    /// `busy_cpus`, and less of anything else.
    pub fn metric(self, column: &str) -> Result<Self> {
        let metric = Columns::parse_numbers(column)?;
        if metric.names().len() > 1 {
            return Err(Error::usage("runs are compared by one metric at a time"));
        }
        Ok(Self { metric: Some(metric), ..self })
    }
}

/// What [`Selection::compare`] found: at least one pair.
pub struct Comparison {
    table: Table,
    /// By how many percent B is worse, in each pair where it is.
    losses: Vec<f64>,
}

impl Comparison {
    /// A row for each pair. Its notes list the runs that were left out.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The number of pairs in which B is worse by more than `percent`, and not inconclusively.
    pub fn worse_by_more_than(&self, percent: f64) -> usize {
        // 11 s against 10 s is not more than 10% worse, however the division rounds.
        self.losses.iter().filter(|&&loss| loss > percent + 1e-9).count()
    }
}

impl Selection {
    /// Compares these runs, A, with those of `b`. Fails if none can be paired.
    pub fn compare(&self, b: &Selection, options: &CompareOptions) -> Result<Comparison> {
        let keys = options.keys.clone().map_or_else(|| Columns::parse(MATCH), Ok)?;
        let metric = options.metric.clone().map_or_else(|| Columns::parse(METRIC), Ok)?;
        let side = |name, runs: &Selection| {
            runs.some_runs(&[&keys, &metric]).map_err(|error| error.in_file(name))
        };
        let (a, b) = (side("side A", self)?, side("side B", b)?);
        let (keys, metric) = (keys.names(), Metric::new(metric.names().concat()));

        let mut notes = Vec::new();
        // Two single runs are what the user means to compare, however they differ.
        let matched_on = if a.len() == 1 && b.len() == 1 { &[] } else { &keys[..] };
        let mut of_a = measured("A", &a, &metric, matched_on, &mut notes);
        let mut of_b = measured("B", &b, &metric, matched_on, &mut notes);
        let shared: Vec<_> = of_a.keys().filter(|key| of_b.contains_key(*key)).cloned().collect();
        let pair = |key| Pair::new(of_a.remove(key)?, of_b.remove(key)?, &metric);
        let pairs: Vec<_> = shared.iter().filter_map(pair).collect();
        notes.extend(unmatched("A", &of_a, &keys).chain(unmatched("B", &of_b, &keys)));
        if pairs.is_empty() {
            let hint = match of_a.is_empty() || of_b.is_empty() {
                true => "ingest the reports with their index.html, or choose another --metric"
                    .to_owned(),
                false => {
                    format!("runs are paired on {}; --match names other columns", keys.join(", "))
                }
            };
            return Err(Error::new(
                ErrorKind::NotFound,
                "no run of A can be paired with a run of B",
            )
            .with_details(notes)
            .with_hint(hint));
        }
        notes.extend(cautions(&pairs, &keys));
        let mut table = tables::of(&pairs, &a, &keys, &metric);
        table.notes = notes;
        Ok(Comparison { table, losses: pairs.iter().filter_map(Pair::loss_pct).collect() })
    }
}

/// The runs that have the metric, grouped. The others are reported, never given another figure.
fn measured<'a>(
    side: &str,
    runs: &'a Table,
    metric: &Metric,
    keys: &[String],
    notes: &mut Vec<String>,
) -> BTreeMap<Key, Vec<Row<'a>>> {
    let (with, without): (Vec<_>, Vec<_>) =
        runs.rows().partition(|run| run.number(&metric.name).is_some());
    if !without.is_empty() {
        notes.push(format!(
            "left out of {side} for having no {}: {}",
            metric.name,
            groups::ids(&without)
        ));
    }
    groups::group(with, keys)
}

fn unmatched(
    side: &str,
    groups: &BTreeMap<Key, Vec<Row<'_>>>,
    keys: &[String],
) -> impl Iterator<Item = String> {
    let line = |runs: &Vec<Row<'_>>| {
        format!("unmatched in {side}: {} ({})", groups::ids(runs), groups::described(runs[0], keys))
    };
    let mut lines: Vec<_> = groups.values().take(MOST_LISTED).map(line).collect();
    let more: usize = groups.values().skip(MOST_LISTED).map(Vec::len).sum();
    lines.extend((more > 0).then(|| format!("unmatched in {side}: {}", counted(more, "more run"))));
    lines.into_iter()
}

/// What makes a pair less than a fair comparison.
fn cautions(pairs: &[Pair<'_>], keys: &[String]) -> Vec<String> {
    let mut cautions = Vec::new();
    for pair in pairs {
        let place = || groups::described(pair.a.runs[0], keys);
        for (name, side) in [("A", &pair.a), ("B", &pair.b)] {
            let apps: Vec<_> = side
                .runs
                .iter()
                .map(|run| run.text("app"))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
            if apps.len() > 1 {
                let apps = apps[..apps.len().min(MOST_LISTED)].join(", ");
                cautions.push(format!(
                    "{name} mixes apps ({apps}) in the pair with {}; add app to --match",
                    place()
                ));
            }
        }
        let of_a: BTreeSet<_> = pair.a.runs.iter().map(|run| run.text("run_id")).collect();
        let both: Vec<_> =
            pair.b.runs.iter().copied().filter(|run| of_a.contains(run.text("run_id"))).collect();
        cautions
            .extend((!both.is_empty()).then(|| {
                format!("on both sides, so compared with itself: {}", groups::ids(&both))
            }));
    }
    let untold = cautions.len().saturating_sub(MOST_LISTED);
    cautions.truncate(MOST_LISTED);
    cautions.extend((untold > 0).then(|| format!("and {untold} more of the kind")));
    cautions
}
