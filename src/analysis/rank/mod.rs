//! Which of many builds or settings wins, within series of runs that differ in nothing else.

mod contest;
mod field;

pub(crate) use contest::{Entry, SUSPECT};
pub(crate) use field::Field;

use super::criteria::{Criteria, criteria_setters};
use super::matching::{self, machines, suspects};
use super::metric::Metric;
use super::run::RunRow;
use super::{groups, run};
use crate::base::error::{Error, Result, counted};
use crate::query::{Chosen, Columns};
use crate::stats::geometric_mean;
use crate::table::Table;
use contest::{BEST, Contest};
use rayon::prelude::*;

/// Options of [`Selection::rank`](crate::Selection::rank).
#[derive(Clone, Default)]
pub struct RankOptions {
    pub(crate) criteria: Criteria,
    pub(crate) overall: bool,
}

impl RankOptions {
    criteria_setters! {
        /// Lets candidates meet in runs that agree in these comma-separated columns or tags, and
        /// not in `app, hosts, processes, workers, run_command, dataset`.
        match_on
    }

    /// Whether the table has one row for each candidate, over all series.
    #[must_use]
    pub fn overall(self, overall: bool) -> Self {
        Self { overall, ..self }
    }
}

/// A candidate over all series.
pub(crate) struct Standing<'a> {
    /// Any of its runs, for the values that name it.
    pub run: &'a RunRow<'a>,
    pub series: usize,
    pub wins: usize,
    /// The geometric mean over the series that have every candidate.
    pub relative: Option<f64>,
    /// Whether it is suspect in one of those series.
    pub is_suspect: bool,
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
    let table =
        run::table_without_directories(chosen, &[candidates, &options.criteria.columns()?])?;
    let field = Field::new(run::read(chosen, &table)?, candidates.names(), options)?;
    if field.runs.is_empty() {
        let metric = field.metric.wanted_name();
        let error = Error::not_found(format!("no run has the metric {metric} as a number"));
        return Err(error.with_hint("give another --metric; `ovq info` lists the tags"));
    }
    let found = Findings::new(&field);
    if found.contests.is_empty() {
        let columns = field.candidates.join(", ");
        let error = Error::not_found(format!("no series of runs has two values of {columns}"));
        return Err(error.with_details(found.notes).with_hint(field.hint()));
    }
    Ok(present(found))
}

impl<'a> Findings<'a> {
    pub fn new(field: &'a Field<'a>) -> Self {
        let metric = &field.metric;
        let (contested, lone): (Vec<_>, Vec<_>) = field
            .series()
            .into_iter()
            .partition(|runs| field.has_rivals(runs));
        let contested_runs = || contested.iter().flatten().copied();
        let mut notes = Vec::new();
        notes.extend(metric.stand_in_note(contested_runs()));
        notes.extend(metric.lacking_note(&Vec::from_iter(&field.unmeasured), ""));
        if !contested.is_empty() {
            let what = "left out because no other candidate has a matching run";
            notes.extend(groups::roll(what, &lone.concat()));
        }
        notes.extend(machines::notes(contested_runs(), "one candidate"));

        let run_count = contested_runs().count();
        let newest: Vec<_> = contested
            .into_par_iter()
            .map(|runs| field.newest_stretch(runs))
            .collect();
        let ignored = run_count - newest.iter().map(Vec::len).sum::<usize>();
        if ignored > 0 {
            notes.push(format!(
                "ignored {}. A candidate's time changed sharply between them and the others, so \
                 the code probably changed",
                counted(ignored, "run")
            ));
        }

        let judged: Vec<_> = newest
            .into_par_iter()
            .map(|runs| Contest::new(runs, &field.candidates, metric))
            .collect();
        let mut contests = Vec::new();
        let mut suspects = Vec::new();
        for contest in judged {
            contests.push(contest.entries);
            suspects.extend(contest.suspects);
        }
        notes.extend(suspects::note(&suspects));
        notes.extend(notes_on_few_runs(&contests));
        Self {
            runs: field.runs.table,
            candidates: &field.candidates,
            keys: &field.keys,
            metric,
            contests,
            notes,
        }
    }

    /// The columns that tell the series apart.
    pub fn distinguishing_keys(&self) -> Vec<String> {
        let winners: Vec<_> = self.contests.iter().map(|entries| entries[0].run).collect();
        matching::distinguishing_keys(&winners, self.keys.to_vec())
    }

    /// The best comes first, and suspects last.
    pub fn standings(&self) -> Vec<Standing<'a>> {
        let mut appearances = Vec::new();
        for entries in &self.contests {
            appearances.extend(entries.iter().map(|entry| (entry, entries.len())));
        }
        let candidates = groups::gather(appearances, |(entry, _)| {
            groups::key(entry.run, self.candidates)
        });

        let mut standings = Vec::new();
        for appearances in &candidates {
            let against_all: Vec<_> = appearances
                .iter()
                .filter(|(_, field_size)| *field_size == candidates.len())
                .map(|(entry, _)| entry)
                .collect();
            let relatives: Option<Vec<_>> =
                against_all.iter().map(|entry| entry.relative).collect();
            let wins = appearances
                .iter()
                .filter(|(entry, _)| entry.verdict == BEST);
            standings.push(Standing {
                run: appearances[0].0.run,
                series: appearances.len(),
                wins: wins.count(),
                relative: relatives.and_then(geometric_mean),
                is_suspect: against_all.iter().any(|entry| entry.verdict == SUSPECT),
            });
        }
        let relative = |standing: &Standing<'_>| standing.relative.unwrap_or(f64::INFINITY);
        standings.sort_by(|a, b| {
            a.is_suspect
                .cmp(&b.is_suspect)
                .then(relative(a).total_cmp(&relative(b)))
                .then(b.wins.cmp(&a.wins))
        });
        standings
    }
}

fn notes_on_few_runs(contests: &[Vec<Entry<'_>>]) -> Vec<String> {
    let losers = || contests.iter().flat_map(|entries| &entries[1..]);
    let unproven = losers().filter(|entry| entry.is_far_but_unproven()).count();
    let untested = losers()
        .filter(|entry| entry.p_value.is_none() && entry.verdict != SUSPECT)
        .count();
    let mut notes = Vec::new();
    if unproven > 0 {
        notes.push(format!(
            "too few runs to tell for {}, though the median is 10% or more behind",
            counted(unproven, "tied candidate")
        ));
    }
    if untested > 0 {
        notes.push(format!(
            "no noise estimate for {}: with one run on each side, a candidate counts as behind if it is \
             3% worse or more",
            counted(untested, "candidate")
        ));
    }
    notes
}
