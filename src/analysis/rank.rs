//! Which of many builds or settings wins, within series of runs that differ in nothing else.

use super::compare::differ_as_single_runs;
use super::groups;
use super::likeness::suspects::{self, Expected};
use super::likeness::{self, machines};
use super::metric::{Metric, MetricChoice};
use super::run::{self, RunRow};
use crate::analysis::run::Run;
use crate::base::error::{Error, Result, counted};
use crate::query::{Chosen, Columns};
use crate::schema::Better;
use crate::stats::history::Series;
use crate::stats::{Sample, outliers, shift};
use crate::table::Table;
use rayon::prelude::*;

/// Options of [`Selection::rank`](crate::Selection::rank).
#[derive(Clone, Default)]
pub struct RankOptions {
    pub(crate) keys: Option<Columns>,
    pub(crate) metric: MetricChoice,
    pub(crate) overall: bool,
}

impl RankOptions {
    /// Lets candidates meet in runs that agree in these comma-separated columns or tags, and not
    /// in `app, hosts, processes, workers, run_command, dataset`.
    pub fn match_on(self, columns: &str) -> Result<Self> {
        Ok(Self {
            keys: Some(Columns::parse(columns)?),
            ..self
        })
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
        self.keys
            .clone()
            .map_or_else(|| Columns::parse(&format!("app, {}", likeness::KEYS)), Ok)
    }
}

/// A candidate in one series.
pub(crate) struct Entry<'a> {
    pub run: Run<'a>,
    pub sample: Sample,
    /// 1 for the best, and more for the others.
    pub relative: Option<f64>,
    pub p_value: Option<f64>,
    /// `best`, `tied`, `behind` or `suspect`.
    pub verdict: &'static str,
}

impl Entry<'_> {
    /// Whether it is tied only for want of runs.
    pub fn is_far_but_unproven(&self) -> bool {
        const FAR: f64 = 1.1;
        self.verdict == "tied" && self.relative >= Some(FAR)
    }
}

/// A candidate over all series.
pub(crate) struct Standing<'a> {
    pub run: Run<'a>,
    pub series: usize,
    pub wins: usize,
    /// The geometric mean over the series that have every candidate.
    pub relative: Option<f64>,
}

/// Runs with the machines that they count as having run on.
pub(crate) struct Field<'a> {
    table: &'a Table,
    runs: Vec<RunRow<'a>>,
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
    let table = run::table(
        chosen,
        &[
            candidates,
            &options.keys()?,
            &options.metric.resolve()?.columns,
        ],
    )?;
    let field = Field::of(
        &table,
        run::read(chosen, &table)?,
        candidates.names(),
        options,
    )?;
    let found = Findings::of(&field);
    if found.contests.is_empty() {
        let columns = field.candidates.join(", ");
        let error = Error::not_found(format!("no series of runs has two values of {columns}"));
        return Err(error.with_details(found.notes).with_hint(field.hint()));
    }
    Ok(present(found))
}

impl<'a> Field<'a> {
    /// `runs` must have the columns that `candidates` and `options` name.
    pub fn of(
        table: &'a Table,
        runs: Vec<RunRow<'a>>,
        candidates: Vec<String>,
        options: &RankOptions,
    ) -> Result<Self> {
        let mut keys = options.keys()?.names();
        keys.retain(|key| !candidates.contains(key));
        let is_about_machines = [
            "hosts",
            "cpu_model",
            "machine_kind",
            "microarchitecture",
            "architecture",
            "nodes",
        ];
        let follows_machines = options.keys.is_none()
            && !candidates
                .iter()
                .any(|name| is_about_machines.contains(&name.as_str()));
        if options.keys.is_none() && !follows_machines {
            keys.retain(|key| key != "hosts");
        }
        let (series_keys, metric) = (keys.clone(), options.metric.resolve()?);
        let mut field = Self {
            table,
            runs,
            candidates,
            series_keys,
            keys,
            metric,
        };
        if follows_machines {
            field.series_keys = machines::with_keys(&field.keys);
            let order = machines::by_time(&field.runs);
            machines::infer_kinds(&mut field.runs, &order, &[]);
            let pooled = field.runs_to_pool();
            machines::pool(&mut field.runs, &pooled);
        }
        Ok(field)
    }

    fn has_contest(&self, runs: &[Run<'_>]) -> bool {
        let first = groups::key(runs[0], &self.candidates);
        runs.iter()
            .any(|&run| groups::key(run, &self.candidates) != first)
    }

    /// The runs that meet no rival on their own hosts, but do on like ones.
    fn runs_to_pool(&self) -> Vec<usize> {
        let series = groups::gather(&self.runs, |run| groups::key(run, &self.series_keys));
        let lone = series
            .into_iter()
            .filter(|runs| !self.has_contest(runs))
            .flatten();
        let on_any_host = groups::without(&self.series_keys, "hosts");
        let alike = groups::gather(lone, |run| groups::key(run, &on_any_host));
        machines::places(
            alike
                .into_iter()
                .filter(|runs| self.has_contest(runs))
                .flatten(),
        )
    }

    /// The runs at which the code changed: where a candidate's own runs show a step in time.
    fn changes_of_code<'r>(&self, runs: &[Run<'r>]) -> Vec<Run<'r>> {
        let dated = runs.iter().copied().filter(|run| run.moment().is_some());
        let mut changes = Vec::new();
        for mut own in groups::gather(dated, |run| groups::key(run, &self.candidates)) {
            own.sort_by_key(|run| run.chronology());
            let [own, _] = suspects::in_history(&own);
            let values: Vec<_> = own.iter().filter_map(|run| self.metric.of(run)).collect();
            let levels = Series::of(&values, self.metric.resolution()).levels;
            for [before, after] in levels.array_windows() {
                let (last, first) = (own[before.runs.end - 1], own[after.runs.start]);
                changes.extend(last.is_before(first).then_some(first));
            }
        }
        changes.sort_by_key(|run| run.chronology());
        changes
    }

    /// Of a series, the newest stretch between changes of the code in which candidates meet, and
    /// the other runs.
    fn newest_contest<'r>(&self, runs: Vec<Run<'r>>) -> (Vec<Run<'r>>, Vec<Run<'r>>) {
        let changes = self.changes_of_code(&runs);
        let stretch = |run: &Run<'_>| {
            changes.partition_point(|change| change.chronology().0 <= run.chronology().0)
        };
        let stretches = groups::gather(runs.iter().copied(), stretch);
        let contests = stretches.iter().filter(|runs| self.has_contest(runs));
        let newest = contests.map(|runs| stretch(&runs[0])).max();
        runs.into_iter()
            .partition(|run| newest.is_none_or(|newest| stretch(run) == newest))
    }

    fn hint(&self) -> String {
        let measured = self.metric.measured(&self.runs, "", &mut Vec::new());
        if measured.is_empty() || !self.has_contest(&measured) {
            let columns = self.candidates.join(", ");
            return format!("ovq \"count by {columns}\" shows the values that there are");
        }
        let without = |dropped: &String| groups::without(&self.keys, dropped);
        let gives_contest = |key: &&String| {
            let series = groups::group(measured.iter().copied(), &without(key));
            series.iter().any(|runs| self.has_contest(runs))
        };
        match self.keys.iter().find(gives_contest) {
            Some(key) if self.keys.len() > 1 => format!(
                "the candidates differ in {key} too; to drop that key, give --match {}",
                without(key).join(",")
            ),
            _ => format!(
                "a series agrees in {}; --match names fewer keys",
                self.keys.join(", ")
            ),
        }
    }
}

impl<'a> Findings<'a> {
    pub fn of(field: &'a Field<'a>) -> Self {
        let Field {
            table,
            runs,
            candidates,
            keys,
            metric,
            ..
        } = field;
        let mut notes = Vec::new();
        let measured = metric.measured(runs, "", &mut notes);
        let series = groups::group(measured, &field.series_keys);
        let (met, lone): (Vec<_>, Vec<_>) =
            series.into_iter().partition(|runs| field.has_contest(runs));
        if !met.is_empty() {
            notes.extend(groups::roll(
                "left out for meeting no other candidate",
                &lone.concat(),
            ));
        }
        notes.extend(machines::notes(
            met.iter().flatten().copied(),
            "one candidate",
        ));
        let (met, of_other_code): (Vec<_>, Vec<_>) = met
            .into_par_iter()
            .map(|runs| field.newest_contest(runs))
            .unzip();
        let reason = "left out for lying across a step in a candidate's own runs, where the code probably changed";
        notes.extend(groups::tally(reason, of_other_code.concat().len(), "run"));
        let (contests, all_suspects): (Vec<_>, Vec<_>) = met
            .into_par_iter()
            .map(|runs| contest(runs, candidates, metric))
            .unzip();
        notes.extend(suspects::note(&all_suspects.concat()));
        let count = |is_one: fn(&&Entry<'_>) -> bool| {
            let count = contests
                .iter()
                .flat_map(|all| &all[1..])
                .filter(is_one)
                .count();
            (count > 0).then(|| counted(count, "candidate"))
        };
        if let Some(far) = count(|entry| entry.is_far_but_unproven()) {
            notes.push(format!(
                "too few runs to tell of {far} tied, though 10% or more behind"
            ));
        }
        if let Some(single) = count(|entry| entry.p_value.is_none() && entry.verdict != "suspect") {
            notes.push(format!(
                "no noise estimate for {single}: one run against one is behind from 3% on"
            ));
        }
        Self {
            runs: table,
            candidates,
            keys,
            metric,
            contests,
            notes,
        }
    }

    /// The best first.
    pub fn standings(&self) -> Vec<Standing<'a>> {
        let entries = self
            .contests
            .iter()
            .flat_map(|all| all.iter().map(|own| (own, all.len())));
        let all = groups::gather(entries, |(entry, _)| {
            groups::key(entry.run, self.candidates)
        });
        let standing = |entries: &Vec<(&Entry<'a>, usize)>| {
            let in_full_fields = entries.iter().filter(|(_, rivals)| *rivals == all.len());
            let relatives: Option<Vec<_>> = in_full_fields.map(|(own, _)| own.relative).collect();
            Standing {
                run: entries[0].0.run,
                series: entries.len(),
                wins: entries
                    .iter()
                    .filter(|(entry, _)| entry.verdict == "best")
                    .count(),
                relative: relatives.and_then(crate::stats::geometric_mean),
            }
        };
        let mut standings: Vec<_> = all.iter().map(standing).collect();
        let relative = |standing: &Standing<'_>| standing.relative.unwrap_or(f64::INFINITY);
        standings.sort_by(|a, b| {
            relative(a)
                .total_cmp(&relative(b))
                .then(b.wins.cmp(&a.wins))
        });
        standings
    }
}

/// The best first, and the suspect last; and all runs that are suspect.
fn contest<'a>(
    runs: Vec<Run<'a>>,
    candidates: &[String],
    metric: &Metric,
) -> (Vec<Entry<'a>>, Vec<Run<'a>>) {
    let entry = |runs: &[Run<'a>], verdict| {
        let sample = groups::sample(runs, |run| metric.of(run))?;
        Some(Entry {
            run: runs[0],
            sample,
            relative: None,
            p_value: None,
            verdict,
        })
    };
    let all = groups::group(runs, candidates);
    let usual: Vec<_> = all
        .iter()
        .filter_map(|runs| Expected::from_runs(runs))
        .collect();
    let (mut entries, mut dead, mut all_suspects) = (Vec::new(), Vec::new(), Vec::new());
    for (at, runs) in all.into_iter().enumerate() {
        let of_rivals = Expected::from_all(usual[..at].iter().chain(&usual[at + 1..]).copied());
        let [sound, suspects] = suspects::sorted_out(runs, of_rivals);
        match entry(&sound, "best") {
            Some(entry) => entries.push(entry),
            None => dead.extend(entry(&suspects, "suspect")),
        }
        all_suspects.extend(suspects);
    }
    judge(&mut entries, metric);
    entries.extend(dead);
    (entries, all_suspects)
}

/// Sorts at least one entry, and sets each against the best.
fn judge(entries: &mut [Entry<'_>], metric: &Metric) {
    let worse = if metric.better == Better::Lower {
        1.0
    } else {
        -1.0
    };
    entries.sort_by(|a, b| (worse * a.sample.median()).total_cmp(&(worse * b.sample.median())));

    // Corrected for a dozen candidates, a test would be lost to one disturbed run of the best.
    let calm = outliers::left_out(
        entries.iter().map(|entry| &entry.sample),
        metric.resolution(),
    );
    let shifts: Vec<_> = calm[1..]
        .iter()
        .map(|own| shift::between(&calm[0], own, metric.resolution()))
        .collect();
    let least: Vec<_> = shifts
        .iter()
        .map(|shift| shift.map_or(1.0, |shift| shift.least_p_value))
        .collect();
    let best = entries[0].sample.median();
    for ((entry, shift), is_beyond_chance) in entries[1..]
        .iter_mut()
        .zip(shifts)
        .zip(shift::beyond_chance(&least))
    {
        let own = entry.sample.median();
        let is_behind = match shift {
            _ if shift::is_one_tick(best, own, metric.resolution()) => false,
            Some(shift) => {
                is_beyond_chance && shift.p_value < shift::ALPHA && shift.rises == (own > best)
            }
            None => differ_as_single_runs(best, own),
        };
        (entry.p_value, entry.verdict) = (
            shift.map(|shift| shift.p_value),
            if is_behind { "behind" } else { "tied" },
        );
        entry.relative = metric.gain(own, best).filter(|relative| *relative >= 1.0);
    }
    entries[0].relative = Some(1.0);
}
