//! Which of many builds or settings wins, within series of runs that differ in nothing else.

use super::compare::{MATCH, differ_as_single_runs};
use super::groups::{self, Key};
use super::machines;
use super::metric::{Metric, MetricChoice};
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::query::{Chosen, Columns};
use crate::schema::Better;
use crate::stats::{Sample, outliers, shift};
use crate::table::{Row, Table};
use std::collections::BTreeMap;

/// Options of [`Selection::rank`](crate::Selection::rank).
#[derive(Clone, Default)]
pub struct RankOptions {
    keys: Option<Columns>,
    pub(crate) metric: MetricChoice,
    pub(crate) overall: bool,
}

impl RankOptions {
    /// Lets candidates meet in runs that agree in these comma-separated columns or tags, and not
    /// in `app, hosts, processes, workers, run_command, dataset`.
    pub fn match_on(self, columns: &str) -> Result<Self> {
        Ok(Self { keys: Some(Columns::parse(columns)?), ..self })
    }

    /// Ranks by this number and not by `wall_time_s`.
    pub fn metric(mut self, column: &str) -> Result<Self> {
        self.metric.set(column).map(|()| self)
    }

    /// As [`CompareOptions::better`](crate::CompareOptions::better).
    #[must_use]
    pub fn better(mut self, better: Better) -> Self {
        self.metric.better = Some(better);
        self
    }

    /// Whether the table has one row for each candidate, over all series.
    #[must_use]
    pub fn overall(self, overall: bool) -> Self {
        Self { overall, ..self }
    }

    fn keys(&self) -> Result<Columns> {
        self.keys.clone().map_or_else(|| Columns::parse(&format!("app, {MATCH}")), Ok)
    }
}

/// A candidate in one series.
pub(crate) struct Entry<'a> {
    pub run: Row<'a>,
    pub sample: Sample,
    /// 1 for the best, and more for the others.
    pub relative: Option<f64>,
    pub p_value: Option<f64>,
    /// `best`, `tied` or `behind`.
    pub verdict: &'static str,
}

/// A candidate over all series.
pub(crate) struct Standing<'a> {
    pub run: Row<'a>,
    pub series: usize,
    pub wins: usize,
    /// The geometric mean over the series that have every candidate.
    pub relative: Option<f64>,
}

/// Runs with the machines that they count as having run on.
pub(crate) struct Field {
    runs: Table,
    candidates: Vec<String>,
    keys: Vec<String>,
    /// `keys`, and those of the machine.
    series_keys: Vec<String>,
    metric: Metric,
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub candidates: &'a [String],
    pub keys: &'a [String],
    pub metric: &'a Metric,
    /// The series with several candidates, each with the best first.
    pub contests: Vec<Vec<Entry<'a>>>,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings. Fails if no series has two candidates.
pub(crate) fn rank<T>(
    chosen: Chosen<'_>,
    candidates: &Columns,
    options: &RankOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    let runs =
        chosen.some_runs(&[candidates, &options.keys()?, &options.metric.resolve()?.columns])?;
    let field = Field::of(&runs, candidates.names(), options)?;
    let found = Findings::of(&field);
    if found.contests.is_empty() {
        let error = Error::new(
            ErrorKind::NotFound,
            format!("no series of runs has two values of {}", field.candidates.join(", ")),
        );
        return Err(error.with_details(found.notes).with_hint(field.hint()));
    }
    Ok(present(found))
}

impl Field {
    /// `runs` must have the columns that `candidates` and `options` name.
    pub fn of(runs: &Table, candidates: Vec<String>, options: &RankOptions) -> Result<Self> {
        let mut keys = options.keys()?.names();
        keys.retain(|key| !candidates.contains(key));
        let is_about_machines =
            ["hosts", "cpu_model", "machine_kind", "microarchitecture", "architecture", "nodes"];
        let follows_machines = options.keys.is_none()
            && !candidates.iter().any(|name| is_about_machines.contains(&name.as_str()));
        if options.keys.is_none() && !follows_machines {
            keys.retain(|key| key != "hosts");
        }
        let mut field = Self {
            runs: runs.clone(),
            candidates,
            series_keys: keys.clone(),
            keys,
            metric: options.metric.resolve()?,
        };
        if follows_machines {
            field.series_keys = machines::with_keys(&field.keys);
            let mut in_order: Vec<_> = runs.rows().collect();
            in_order.sort_by_cached_key(|&run| groups::chronology(run));
            field.runs = machines::with_kinds(runs, &in_order, None);
            field.runs = machines::pooling(&field.runs, &field.runs_to_pool());
        }
        Ok(field)
    }

    fn has_contest(&self, runs: &[Row<'_>]) -> bool {
        let first = groups::key(runs[0], &self.candidates);
        runs.iter().any(|&run| groups::key(run, &self.candidates) != first)
    }

    /// The runs that meet no rival on their own hosts, but do on like ones.
    fn runs_to_pool(&self) -> Vec<Row<'_>> {
        let series = groups::group(self.runs.rows(), &self.series_keys).into_values();
        let lone = series.filter(|runs| !self.has_contest(runs)).flatten();
        let others: Vec<_> = self.series_keys.iter().filter(|key| *key != "hosts").collect();
        groups::group(lone, &others)
            .into_values()
            .filter(|runs| self.has_contest(runs))
            .flatten()
            .collect()
    }

    fn hint(&self) -> String {
        let measured = groups::measured(self.runs.rows(), &self.metric.name, "", &mut Vec::new());
        if measured.is_empty() || !self.has_contest(&measured) {
            return format!(
                "ovq \"count by {}\" shows the values that there are",
                self.candidates.join(", ")
            );
        }
        let without = |dropped: &String| {
            self.keys.iter().filter(|key| *key != dropped).cloned().collect::<Vec<_>>()
        };
        let gives_contest = |key: &&String| {
            groups::group(measured.iter().copied(), &without(key))
                .values()
                .any(|runs| self.has_contest(runs))
        };
        match self.keys.iter().find(gives_contest) {
            Some(key) if self.keys.len() > 1 => format!(
                "the candidates differ in {key} too; to drop that key, give --match {}",
                without(key).join(",")
            ),
            _ => format!("a series agrees in {}; --match names fewer keys", self.keys.join(", ")),
        }
    }
}

impl<'a> Findings<'a> {
    pub fn of(field: &'a Field) -> Self {
        let Field { runs, candidates, keys, metric, .. } = field;
        let mut notes = runs.notes().to_vec();
        notes.extend(metric.warning.clone());
        let measured = groups::measured(runs.rows(), &metric.name, "", &mut notes);
        let (met, lone): (Vec<_>, Vec<_>) = groups::group(measured, &field.series_keys)
            .into_values()
            .partition(|runs| field.has_contest(runs));
        if !lone.is_empty() && !met.is_empty() {
            notes.push(format!(
                "left out for meeting no other candidate: {}",
                groups::ids(&lone.concat())
            ));
        }
        let pooled: Vec<_> = met
            .iter()
            .flatten()
            .copied()
            .filter(|run| run.text("hosts") == machines::SEVERAL)
            .collect();
        notes.extend(machines::notes(&pooled, "one candidate"));
        let contests: Vec<_> =
            met.into_iter().map(|runs| contest(runs, candidates, metric)).collect();
        if let single @ 1.. = contests
            .iter()
            .flat_map(|entries| &entries[1..])
            .filter(|entry| entry.p_value.is_none())
            .count()
        {
            notes.push(format!(
                "no noise estimate for {}: one run against one is behind from 3% on",
                counted(single, "candidate")
            ));
        }
        Self { runs, candidates, keys, metric, contests, notes }
    }

    /// The best first.
    pub fn standings(&self) -> Vec<Standing<'a>> {
        let mut all = BTreeMap::<Key, Vec<_>>::new();
        for entries in &self.contests {
            for entry in entries {
                all.entry(groups::key(entry.run, self.candidates))
                    .or_default()
                    .push((entry, entries.len()));
            }
        }
        let standing = |entries: &Vec<(&Entry<'a>, usize)>| {
            let in_full_fields = entries.iter().filter(|(_, rivals)| *rivals == all.len());
            let logarithms: Option<Vec<_>> =
                in_full_fields.map(|(entry, _)| entry.relative.map(f64::ln)).collect();
            Standing {
                run: entries[0].0.run,
                series: entries.len(),
                wins: entries.iter().filter(|(entry, _)| entry.verdict == "best").count(),
                relative: logarithms
                    .and_then(|all| crate::stats::ratio(all.iter().sum(), all.len() as f64))
                    .map(f64::exp),
            }
        };
        let mut standings: Vec<_> = all.values().map(standing).collect();
        let relative = |standing: &Standing<'_>| standing.relative.unwrap_or(f64::INFINITY);
        standings.sort_by(|a, b| relative(a).total_cmp(&relative(b)).then(b.wins.cmp(&a.wins)));
        standings
    }
}

fn contest<'a>(runs: Vec<Row<'a>>, candidates: &[String], metric: &Metric) -> Vec<Entry<'a>> {
    let entry = |runs: Vec<Row<'a>>| {
        Some(Entry {
            run: runs[0],
            sample: groups::sample(&runs, &metric.name)?,
            relative: None,
            p_value: None,
            verdict: "best",
        })
    };
    let mut entries: Vec<_> =
        groups::group(runs, candidates).into_values().filter_map(entry).collect();
    let worse = if metric.better == Better::Lower { 1.0 } else { -1.0 };
    entries.sort_by(|a, b| (worse * a.sample.median()).total_cmp(&(worse * b.sample.median())));

    // Corrected for a dozen candidates, a test would be lost to one disturbed run of the best.
    let calm = outliers::left_out(entries.iter().map(|entry| &entry.sample), metric.resolution());
    let shifts: Vec<_> =
        calm[1..].iter().map(|own| shift::between(&calm[0], own, metric.resolution())).collect();
    let least: Vec<_> =
        shifts.iter().map(|shift| shift.map_or(1.0, |shift| shift.least_p_value)).collect();
    let best = entries[0].sample.median();
    for ((entry, shift), is_beyond_chance) in
        entries[1..].iter_mut().zip(shifts).zip(shift::beyond_chance(&least))
    {
        let own = entry.sample.median();
        let is_behind = match shift {
            _ if shift::is_one_tick(best, own, metric.resolution()) => false,
            Some(shift) => {
                is_beyond_chance && shift.p_value < shift::ALPHA && shift.rises == (own > best)
            }
            None => differ_as_single_runs(best, own),
        };
        (entry.p_value, entry.verdict) =
            (shift.map(|shift| shift.p_value), if is_behind { "behind" } else { "tied" });
        entry.relative = metric.gain(own, best).filter(|relative| *relative >= 1.0);
    }
    entries[0].relative = Some(1.0);
    entries
}
