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
    /// Whether it knows the time spent waiting, by categories or by functions.
    has_waiting: bool,
    cpus_used: u32,
    helpers: u32,
    pub details: Details,
}

/// What a copy knows besides the columns of its run. Each number grows with what it knows.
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

/// What a copy knows of one loop.
pub(crate) struct LoopDetails {
    pub threads: u32,
    pub is_analysed: bool,
    pub is_explained: bool,
    pub is_inspected: bool,
}

/// The copy with the higher rank speaks for the run. The first field weighs most. Functions do not
/// count, so that `threads` comes out the same with and without them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    has_page: bool,
    has_useful: bool,
    /// How many of its run's columns are not null.
    pub columns: usize,
}

/// The first two say how a copy was filed or saved, and nothing of the run. The members of
/// `summary` are counted one by one.
const UNCOUNTED: [&str; 3] = ["tags", "run_name", "summary"];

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

/// Whether the wall time has more digits than the hundredths of a page.
pub(super) fn has_exact_wall_time(facts: &RunFacts) -> bool {
    let hundredths = facts.wall_time_s.unwrap_or(0.0) * 100.0;
    (hundredths.round() - hundredths).abs() > 1e-6
}

pub(super) fn failed_checks(facts: &RunFacts) -> impl Iterator<Item = &str> {
    facts
        .failed_checks
        .iter()
        .flat_map(|names| names.split_terminator(','))
}

/// A bit for each of `flags`, from the lowest up.
fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    flags
        .enumerate()
        .map(|(place, is_set)| u64::from(is_set) << place)
        .sum()
}

/// Whether a worker that ran at all has this `part` of its time.
fn has_time(run: &Run, part: fn(Thread<'_>) -> Option<f64>) -> bool {
    run.workers()
        .any(|(.., thread)| part(thread).is_some() && thread.time_s() > 0.0)
}

impl Details {
    pub fn from_run(run: &Run) -> Self {
        let mut details = Self {
            has_useful: has_time(run, |thread| thread.useful_s()),
            has_categories: has_time(run, |thread| thread.io_s()),
            origin: run.profile.origin,
            function_listings: run.profile.function_listings(),
            ..Self::default()
        };
        if run.facts.dialect == PAGELESS {
            for (_, process, thread) in run.threads() {
                details.labels += u32::from(process.facts.mpi_rank.is_some());
                details.labels += u32::from(thread.thread_index().is_some());
            }
        }
        for row in &run.profile.loops {
            details.add_loop(&LoopDetails {
                threads: row.loop_threads.map_or(0, i32::unsigned_abs),
                is_analysed: row.vector_speedup.is_some(),
                is_explained: row.causes.is_some(),
                is_inspected: row.is_atomic.is_some() || row.divider_speedup.is_some(),
            });
        }
        details
    }

    pub fn add_loop(&mut self, known: &LoopDetails) {
        self.loops += 1;
        self.loop_listings = self.loop_listings.saturating_add(known.threads);
        self.analysed_loops += u32::from(known.is_analysed);
        self.explained_loops += u32::from(known.is_explained);
        self.inspected_loops += u32::from(known.is_inspected);
    }

    /// Which functions are worth more: those from better files, and else more of them.
    pub fn functions(self) -> (Option<Origin>, u32) {
        (self.origin, self.function_listings)
    }
}

impl Knowledge {
    pub fn from_run(run: &Run) -> Self {
        Self::new(&run.facts, Details::from_run(run))
    }

    pub fn new(facts: &RunFacts, details: Details) -> Self {
        const { assert!(RunFacts::COLUMNS.len() <= u64::BITS as usize) };
        let columns = RunFacts::COLUMNS.iter().map(|column| {
            let name = &column.spec.name;
            !(column.get)(facts).is_null()
                && !UNCOUNTED.contains(name)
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
            has_waiting: details.has_useful || summary.contains_key(sets::FUNCTION_WAIT),
            cpus_used: facts.cpus_used.map_or(0, i32::unsigned_abs),
            helpers: facts.threads.abs_diff(facts.workers),
            details,
        }
    }

    /// The numbers of which the larger always means more knowledge.
    fn counts(&self) -> [u32; 12] {
        let details = self.details;
        [
            self.has_page.into(),
            self.has_epoch.into(),
            self.has_exact_wall_time.into(),
            self.has_waiting.into(),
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
        let mut counts = self.counts().into_iter().zip(other.counts());
        let mut checks = self.failed_checks.iter();
        // Only a page with categories has seen both the labels and what the threads did.
        let knows_helpers = self.has_page && self.details.has_useful;
        self.has_more_columns(other)
            || counts.any(|(count, other_count)| count > other_count)
            || checks.any(|check| !other.failed_checks.contains(check))
            || self.details.functions() > other.details.functions()
            || !other.has_page && self.details.labels > other.details.labels
            || knows_helpers && self.helpers > other.helpers
    }

    fn has_more_columns(&self, other: &Self) -> bool {
        let new_columns = self.columns & !other.columns;
        if other.has_page && !self.has_page {
            let of_shared = bits(RunFacts::specs().map(|spec| OF_SHARED.contains(&spec.name)));
            return new_columns & of_shared != 0;
        }
        new_columns != 0 || self.summary & !other.summary != 0
    }

    pub fn rank(&self) -> Rank {
        Rank {
            has_page: self.has_page,
            has_useful: self.details.has_useful,
            columns: self.columns.count_ones() as usize,
        }
    }
}
