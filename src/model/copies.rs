//! Copies of one run: which knows more, and how they become one.

use super::{Profile, Run, ThreadKey, cores, derived, labels, profile};
use crate::schema::sets;
use crate::schema::{Record, RunFacts, Thread, ThreadArrays, Timestamp};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::mem::take;

/// What a copy knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Knowledge {
    /// A bit for each of the run's columns that is not null.
    columns: u64,
    /// The members of `summary`.
    summary: u32,
    pub details: Details,
}

/// What a copy knows besides the columns of its run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub has_page: bool,
    /// A page has the wall time in hundredths, and global_metrics.csv in full.
    pub has_exact_wall_time: bool,
    pub has_useful: bool,
    pub has_categories: bool,
    pub has_functions: bool,
    /// Whether those are from the CSV files, which list all and correct the waiting.
    pub has_function_files: bool,
    pub has_loops: bool,
    pub has_loop_quality: bool,
    pub loop_listings: u32,
}

/// These say how a copy was filed or saved, and nothing of the run.
const NO_KNOWLEDGE: [&str; 2] = ["tags", "run_name"];
/// The `dialect` of a run without a page.
const PAGELESS: &str = "lprof";

/// The columns that a run with a page takes from `shared/`. A copy without a page has others too,
/// but a page and its index.html have the last word on those, even where they say nothing.
const OF_SHARED: [&str; 11] = [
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
];

fn has_exact_wall_time(facts: &RunFacts) -> bool {
    facts.wall_time_s.is_some_and(|wall| ((wall * 100.0).round() - wall * 100.0).abs() > 1e-6)
}

impl Knowledge {
    pub fn of(run: &Run) -> Self {
        let has = |part: fn(Thread<'_>) -> Option<f64>| {
            run.workers().any(|(.., thread)| part(thread).is_some() && thread.time_s() > 0.0)
        };
        let profile = &run.profile;
        let details = Details {
            has_page: true,
            has_exact_wall_time: false,
            has_useful: has(|thread| thread.useful_s()),
            has_categories: has(|thread| thread.io_s()),
            has_functions: profile.has_whole_functions(),
            has_function_files: profile.has_whole_functions()
                && profile.origin.as_deref() == Some("csv"),
            has_loops: !profile.loops.is_empty(),
            has_loop_quality: profile.has_loop_quality(),
            loop_listings: profile.loop_listings(),
        };
        Self::new(&run.facts, details)
    }

    pub fn new(facts: &RunFacts, details: Details) -> Self {
        const { assert!(RunFacts::COLUMNS.len() <= u64::BITS as usize) };
        let mut columns = 0;
        for (at, column) in RunFacts::COLUMNS.iter().enumerate() {
            let name = &column.spec.name;
            if !(column.get)(facts).is_null()
                && !NO_KNOWLEDGE.contains(name)
                && !derived::COLUMNS.contains(name)
            {
                columns |= 1 << at;
            }
        }
        let summary =
            facts.summary.as_ref().map_or(0, |summary| summary.matches("\":\"").count() as u32);
        Self {
            columns,
            summary,
            details: Details {
                has_page: facts.dialect != PAGELESS,
                has_exact_wall_time: has_exact_wall_time(facts),
                ..details
            },
        }
    }

    /// Whether this knows something that `other` does not.
    pub fn adds_to(mut self, other: Self) -> bool {
        if other.details.has_page && !self.details.has_page {
            let shared = RunFacts::COLUMNS
                .iter()
                .enumerate()
                .filter(|(_, column)| OF_SHARED.contains(&column.spec.name));
            self.columns &= shared.map(|(at, _)| 1 << at).sum::<u64>();
            self.summary = 0;
        }
        let flags = |own: Details| {
            [
                own.has_page,
                own.has_exact_wall_time,
                own.has_useful,
                own.has_categories,
                own.has_functions,
                own.has_function_files,
                own.has_loops,
                own.has_loop_quality,
            ]
        };
        flags(self.details)
            .into_iter()
            .zip(flags(other.details))
            .any(|(own, theirs)| own && !theirs)
            || self.columns & !other.columns != 0
            || self.summary > other.summary
            || self.details.loop_listings > other.details.loop_listings
    }

    /// The copy with the higher rank speaks for the run. Functions do not count, so that `threads`
    /// and `runs` come out the same with and without them.
    pub fn rank(self) -> ([bool; 2], u32) {
        ([self.details.has_page, self.details.has_useful], self.columns.count_ones())
    }
}

/// The epoch in a QaaS run directory, `…/oneview_run_<epoch>`.
pub(crate) fn directory_epoch(facts: &RunFacts) -> Option<Timestamp> {
    let mut folders = facts.run_directory.as_ref()?.rsplit('/');
    folders.find_map(|folder| Timestamp::of_epoch(folder.strip_prefix("oneview_run_")?))
}

/// The run's Universal Timestamp, if that and not the directory gave `started_at`.
pub(crate) fn stated_epoch(facts: &RunFacts) -> Option<Timestamp> {
    facts.started_at.filter(|&start| Some(start) != directory_epoch(facts))
}

/// Runs with the same threads and times but different Universal Timestamps may be two runs, so
/// neither learns from the other.
pub(crate) fn are_in_conflict(a: Option<Timestamp>, b: Option<Timestamp>) -> bool {
    a.is_some() && b.is_some() && a != b
}

/// `stored` with what `copy` knows besides, and with its own labels.
pub(crate) fn enriched(stored: Run, copy: Run) -> Run {
    let labelled = stored.facts.clone();
    let is_copy_richer = Knowledge::of(&copy).rank() > Knowledge::of(&stored).rank();
    let (mut run, other) = if is_copy_richer { (copy, stored) } else { (stored, copy) };
    absorb(&mut run, other);
    labels::keep(&labelled, &mut run.facts);
    run
}

/// Gives `run` what `other` knows and it lacks. Its tags stay as they are.
pub(crate) fn absorb(run: &mut Run, mut other: Run) {
    other.facts.tags = None;
    if other.facts.dialect == PAGELESS && run.facts.dialect != PAGELESS {
        keep_only_shared(&mut other);
    }
    absorb_facts(&mut run.facts, &other.facts);

    // Two copies need not list their threads in the same order.
    let places: HashMap<ThreadKey<'_>, u32> = run.thread_keys().zip(0..).collect();
    let moved: Option<Vec<u32>> =
        other.thread_keys().map(|key| places.get(&key).copied()).collect();
    let Some(moved) = moved else { return };
    let mut threads: Vec<_> = run.threads().map(|(.., thread)| thread.record()).collect();
    for ((.., theirs), &place) in other.threads().zip(&moved) {
        let (own, theirs) = (&mut threads[place as usize], theirs.record());
        // Function files show which of the waiting was work.
        if theirs.useful_s > own.useful_s {
            (own.omp_s, own.useful_s) = (theirs.omp_s, theirs.useful_s);
        }
        own.fill_from(&theirs);
    }
    run.thread_arrays = threads.into_iter().collect();

    let (own, theirs) = (&mut run.profile, &mut other.profile);
    let worth = |profile: &Profile| {
        (
            profile.has_whole_functions(),
            profile.origin.as_deref() == Some("csv"),
            !profile.times.is_empty(),
        )
    };
    if worth(theirs) > worth(own) {
        for time in &mut theirs.times {
            time.thread = moved[time.thread as usize];
        }
        theirs.times.sort_by_key(|time| time.thread);
        (own.origin, own.functions, own.times) =
            (theirs.origin.take(), take(&mut theirs.functions), take(&mut theirs.times));
    }
    absorb_loops(own, theirs);
    profile::price_loops(run);
}

/// Leaves a run without a page the columns [`OF_SHARED`], and its threads their categories.
fn keep_only_shared(run: &mut Run) {
    let mut summary = cores::summary_of(&run.facts);
    summary.retain(|key, _| key == "threads_per_core");
    let mut shared = RunFacts { summary: sets::to_cell(&summary), ..Default::default() };
    for column in RunFacts::COLUMNS.iter().filter(|column| OF_SHARED.contains(&column.spec.name)) {
        (column.set)(&mut shared, (column.get)(&run.facts));
    }
    run.facts = shared;
    let ThreadArrays { tid, mpi_s, omp_s, useful_s, io_s, memory_s, math_s, system_s, .. } =
        take(&mut run.thread_arrays);
    run.thread_arrays = ThreadArrays {
        tid,
        mpi_s,
        omp_s,
        useful_s,
        io_s,
        memory_s,
        math_s,
        system_s,
        ..Default::default()
    };
}

fn absorb_facts(own: &mut RunFacts, other: &RunFacts) {
    if has_exact_wall_time(other) && !has_exact_wall_time(own) {
        own.wall_time_s = other.wall_time_s;
    }
    let mut summary = cores::summary_of(other);
    summary.extend(cores::summary_of(own));
    own.summary = sets::to_cell(&summary);
    own.fill_from(other);
}

/// The times of the copy with more of the loop files, and the quality of either.
fn absorb_loops(own: &mut Profile, other: &mut Profile) {
    let worth = |profile: &Profile| (profile.loop_listings(), profile.loops.len());
    if worth(other) > worth(own) {
        std::mem::swap(&mut own.loops, &mut other.loops);
    }
    let theirs: HashMap<_, _> =
        other.loops.iter().map(|row| ((row.module.clone(), row.loop_id), row)).collect();
    for row in &mut own.loops {
        if let Some(known) = theirs.get(&(row.module.clone(), row.loop_id)) {
            row.fill_from(known);
        }
    }
}
