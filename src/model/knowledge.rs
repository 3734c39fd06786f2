//! What a copy of a run knows, in few bytes: enough to tell whether it adds to another.

use super::identity::{PAGELESS, stated_epoch};
use super::profile::Origin;
use super::{Run, cores, derived};
use crate::schema::{Record, RunFacts, Thread, sets};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Knowledge {
    /// A bit for each of the run's columns that is not null.
    columns: u64,
    /// A bit for each member of `summary`.
    summary: u64,
    failed_checks: Vec<String>,
    has_page: bool,
    has_epoch: bool,
    /// A page has the wall time in hundredths, and global_metrics.csv in full.
    has_exact_wall_time: bool,
    cpus_used: u32,
    pub details: Details,
}

/// What a copy knows besides the columns of its run. Each grows with what it knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub has_useful: bool,
    pub has_categories: bool,
    /// The ranks and thread numbers of a run without a page, whose file may be cut or missing.
    pub labels: u32,
    pub origin: Option<Origin>,
    /// The sum of `function_threads`.
    pub function_listings: u32,
    pub loops: u32,
    /// The sum of `loop_threads`.
    pub loop_listings: u32,
    pub analysed_loops: u32,
    pub explained_loops: u32,
    /// The loops whose own pages were read.
    pub inspected_loops: u32,
}

/// These say how a copy was filed or saved, and nothing of the run.
const NO_KNOWLEDGE: [&str; 2] = ["tags", "run_name"];

/// The columns that a run with a page takes from `shared/`. A copy without a page has others too,
/// but a page and its index.html have the last word on those, even where they say nothing.
pub(super) const OF_SHARED: [&str; 12] = [
    "run_date",
    "started_at",
    "wall_time_s",
    "cpu_model",
    "architecture",
    "microarchitecture",
    "maqao_version",
    "compiler_flags",
    "compiler",
    "cpus_used",
    "failed_checks",
    "sample_period_s",
];

pub(super) fn has_exact_wall_time(facts: &RunFacts) -> bool {
    facts
        .wall_time_s
        .is_some_and(|wall| ((wall * 100.0).round() - wall * 100.0).abs() > 1e-6)
}

pub(super) fn failed_checks(facts: &RunFacts) -> impl Iterator<Item = &str> {
    facts
        .failed_checks
        .iter()
        .flat_map(|names| names.split_terminator(','))
}

fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    flags
        .enumerate()
        .map(|(at, is_set)| u64::from(is_set) << at)
        .sum()
}

impl Details {
    pub fn of(run: &Run) -> Self {
        let has = |part: fn(Thread<'_>) -> Option<f64>| {
            run.workers()
                .any(|(.., thread)| part(thread).is_some() && thread.time_s() > 0.0)
        };
        let mut details = Self {
            has_useful: has(|thread| thread.useful_s()),
            has_categories: has(|thread| thread.io_s()),
            origin: run.profile.origin,
            function_listings: run.profile.function_listings(),
            ..Self::default()
        };
        for (_, process, thread) in run.threads().take_while(|_| run.facts.dialect == PAGELESS) {
            details
                .note_labels([process.facts.mpi_rank, thread.thread_index()].map(|n| n.is_some()));
        }
        for row in &run.profile.loops {
            let threads = row.loop_threads.map_or(0, i32::unsigned_abs);
            details.note_loop(threads, row.vector_speedup.is_some(), row.causes.is_some());
            details.inspected_loops +=
                u32::from(row.is_atomic.is_some() || row.divider_speedup.is_some());
        }
        details
    }

    /// Takes whether a thread has a rank, and a number.
    pub fn note_labels(&mut self, has: [bool; 2]) {
        self.labels += has.map(u32::from).iter().sum::<u32>();
    }

    pub fn note_loop(&mut self, threads: u32, is_analysed: bool, is_explained: bool) {
        self.loops += 1;
        self.loop_listings = self.loop_listings.saturating_add(threads);
        self.analysed_loops += u32::from(is_analysed);
        self.explained_loops += u32::from(is_explained);
    }

    /// Which functions are worth more: those from better files, and else more of them.
    pub fn functions(self) -> (Option<Origin>, u32) {
        (self.origin, self.function_listings)
    }
}

impl Knowledge {
    pub fn of(run: &Run) -> Self {
        Self::new(&run.facts, Details::of(run))
    }

    pub fn new(facts: &RunFacts, details: Details) -> Self {
        const { assert!(RunFacts::COLUMNS.len() <= u64::BITS as usize) };
        let columns = RunFacts::COLUMNS.iter().map(|column| {
            let name = &column.spec.name;
            !(column.get)(facts).is_null()
                && !NO_KNOWLEDGE.contains(name)
                && !derived::COLUMNS.contains(name)
        });
        let summary = cores::summary_of(facts);
        Self {
            columns: bits(columns),
            summary: bits(sets::summary_facts().map(|fact| summary.contains_key(fact.name))),
            failed_checks: failed_checks(facts).map(str::to_owned).collect(),
            has_page: facts.dialect != PAGELESS,
            has_epoch: stated_epoch(facts).is_some(),
            has_exact_wall_time: has_exact_wall_time(facts),
            cpus_used: facts.cpus_used.map_or(0, i32::unsigned_abs),
            details,
        }
    }

    fn counts(&self) -> [u32; 11] {
        let details = self.details;
        [
            self.has_page.into(),
            self.has_epoch.into(),
            self.has_exact_wall_time.into(),
            self.cpus_used,
            details.has_useful.into(),
            details.has_categories.into(),
            details.loops,
            details.loop_listings,
            details.analysed_loops,
            details.explained_loops,
            details.inspected_loops,
        ]
    }

    /// Whether this knows something that `other` does not.
    pub fn adds_to(&self, other: &Self) -> bool {
        let (mut columns, mut summary) = (self.columns, self.summary);
        if other.has_page && !self.has_page {
            columns &= bits(RunFacts::specs().map(|spec| OF_SHARED.contains(&spec.name)));
            summary = 0;
        }
        columns & !other.columns != 0
            || summary & !other.summary != 0
            || self
                .failed_checks
                .iter()
                .any(|check| !other.failed_checks.contains(check))
            || self
                .counts()
                .into_iter()
                .zip(other.counts())
                .any(|(own, theirs)| own > theirs)
            || self.details.functions() > other.details.functions()
            || !other.has_page && self.details.labels > other.details.labels
    }

    /// The copy with the higher rank speaks for the run. Functions do not count, so that `threads`
    /// comes out the same with and without them.
    pub fn rank(&self) -> ([bool; 2], u32) {
        (
            [self.has_page, self.details.has_useful],
            self.columns.count_ones(),
        )
    }
}
