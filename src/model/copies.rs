//! Copies of one run, and how they become one.

use super::identity::{Occasion, PAGELESS, stated_epoch};
use super::knowledge::{Details, Knowledge, OF_SHARED, failed_checks, has_exact_wall_time};
use super::labels::Given;
use super::{Profile, Run, RunId, SpooledRun, ThreadKey, cores, labels, profile};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::schema::{Record, RunFacts, ThreadArrays, ThreadFacts, sets};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::mem::take;

/// What is kept in memory of a copy of a run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub id: RunId,
    pub occasion: Occasion,
    pub knowledge: Knowledge,
    /// The labels that it came with, as against those that options gave it.
    pub labels: Given,
}

/// A copy of a run on its way to a lake or a query.
#[derive(Clone)]
pub(crate) struct RunCopy {
    pub run: SpooledRun,
    pub sighting: Sighting,
    /// How many of `tags` and `run_name` it has.
    pub names: usize,
}

impl RunCopy {
    pub fn new(id: RunId, mut run: Run, labels: Given, spool: &Spool) -> Result<Self> {
        run.facts.run_id = id.to_string();
        let spooled = SpooledRun::new(id, &mut run, spool)?;
        let facts = &run.facts;
        let (occasion, knowledge) = (Occasion::of(facts), Knowledge::of(&run));
        Ok(Self {
            names: [&facts.tags, &facts.run_name].into_iter().flatten().count(),
            sighting: Sighting {
                id,
                occasion,
                knowledge,
                labels,
            },
            run: spooled,
        })
    }

    /// The same under an id that is not among those `taken` by its twins, which it joins.
    pub fn among_twins(self, taken: &mut Vec<RunId>, spool: &Spool) -> Result<Self> {
        let id = *taken.push_mut(self.run.id.unless_taken(&self.sighting.occasion, taken));
        if id == self.run.id {
            return Ok(self);
        }
        Self::new(id, self.run.load()?, self.sighting.labels, spool)
    }
}

/// `stored` with what `copy` knows besides, and with its own id and labels.
pub(crate) fn enriched(stored: Run, copy: Run) -> Run {
    let filed = stored.facts.clone();
    let (of_stored, of_copy) = (Knowledge::of(&stored), Knowledge::of(&copy));
    if !of_copy.adds_to(&of_stored) {
        return stored;
    }
    let is_copy_richer = of_copy.rank() > of_stored.rank();
    let (mut run, other) = match is_copy_richer || !of_stored.adds_to(&of_copy) {
        true => (copy, stored),
        false => (stored, copy),
    };
    absorb(&mut run, other);
    labels::keep(&filed, &mut run.facts);
    run.facts.run_id = filed.run_id;
    if !is_copy_richer {
        let facts = &mut run.facts;
        (facts.source, facts.run_index, facts.dialect) =
            (filed.source, filed.run_index, filed.dialect);
        facts.run_name = filed.run_name;
    }
    run
}

/// Gives `run` what `other` knows and it lacks. Its tags stay as they are.
pub(crate) fn absorb(run: &mut Run, mut other: Run) {
    let (own, theirs) = (Details::of(run), Details::of(&other));
    let has_better_labels = run.facts.dialect == PAGELESS && theirs.labels > own.labels;
    // Only the categorisation states its sampling period, and application.html rounds.
    let [has_exact, has_other_exact] =
        [&*run, &other].map(|copy| copy.facts.sample_period_s.is_some());
    other.facts.tags = None;
    if other.facts.dialect == PAGELESS && run.facts.dialect != PAGELESS {
        keep_only_shared(&mut other);
    }
    absorb_facts(&mut run.facts, &other.facts);

    // Two copies need not list their threads in the same order.
    let places: HashMap<ThreadKey<'_>, u32> = run.thread_keys().zip(0..).collect();
    let moved: Option<Vec<u32>> = other
        .thread_keys()
        .map(|key| places.get(&key).copied())
        .collect();
    let Some(moved) = moved else { return };
    let mut threads: Vec<_> = run.threads().map(|(.., thread)| thread.record()).collect();
    for ((.., thread), &place) in other.threads().zip(&moved) {
        let (ours, thread) = (&mut threads[place as usize], thread.record());
        // Function files show which of the waiting was work.
        let has_more_work =
            thread.useful_s > ours.useful_s.map(|useful| useful + 0.001 * ours.time_s);
        if has_other_exact && !has_exact || has_more_work && (has_other_exact || !has_exact) {
            take_categories(ours, &thread);
        }
        if has_better_labels {
            ours.is_helper = thread.is_helper;
        } else if theirs.has_useful && !own.has_useful || theirs.functions() > own.functions() {
            ours.is_helper |= thread.is_helper;
        }
        ours.fill_from(&thread);
    }
    run.thread_arrays = threads.into_iter().collect();
    if has_better_labels {
        take_ranks(run, &other);
    }
    run.count_shape();

    let (ours, profile) = (&mut run.profile, &mut other.profile);
    let has_better_functions = theirs.functions() > own.functions();
    if has_better_functions {
        for time in &mut profile.times {
            time.thread = moved[time.thread as usize];
        }
        profile.times.sort_by_key(|time| time.thread);
        (ours.origin, ours.functions) = (profile.origin, take(&mut profile.functions));
        (ours.times, ours.totals) = (take(&mut profile.times), take(&mut profile.totals));
    }
    // Loop files come with function files, and are finer than a page that lists as much.
    if (theirs.loop_listings, theirs.loops, has_better_functions)
        > (own.loop_listings, own.loops, false)
    {
        std::mem::swap(&mut ours.loops, &mut profile.loops);
    }
    absorb_loops(ours, profile);
    profile::price_loops(run);
}

fn take_categories(own: &mut ThreadFacts, other: &ThreadFacts) {
    let ThreadFacts {
        mpi_s,
        omp_s,
        useful_s,
        io_s,
        memory_s,
        math_s,
        system_s,
        ..
    } = *other;
    let mut taken = ThreadFacts {
        mpi_s,
        omp_s,
        useful_s,
        io_s,
        memory_s,
        math_s,
        system_s,
        ..*own
    };
    taken.fill_from(own);
    *own = taken;
}

fn take_ranks(run: &mut Run, other: &Run) {
    let rank_of = |(node, process): (&super::Node, &super::Process)| {
        (
            (node.facts.node.clone(), process.facts.pid),
            process.facts.mpi_rank,
        )
    };
    let ranks: HashMap<_, _> = other.processes().map(rank_of).collect();
    for node in &mut run.nodes {
        for process in &mut node.processes {
            let rank = ranks.get(&(node.facts.node.clone(), process.facts.pid));
            process.facts.mpi_rank = process.facts.mpi_rank.or(rank.copied().flatten());
        }
    }
}

/// Leaves a run without a page the columns [`OF_SHARED`], and its threads their categories.
fn keep_only_shared(run: &mut Run) {
    let mut summary = cores::summary_of(&run.facts);
    summary.retain(|key, _| key == "threads_per_core");
    let mut shared = RunFacts {
        summary: sets::to_cell(&summary),
        ..Default::default()
    };
    for column in RunFacts::COLUMNS
        .iter()
        .filter(|column| OF_SHARED.contains(&column.spec.name))
    {
        (column.set)(&mut shared, (column.get)(&run.facts));
    }
    run.facts = shared;
    let ThreadArrays {
        tid,
        mpi_s,
        omp_s,
        useful_s,
        io_s,
        memory_s,
        math_s,
        system_s,
        ..
    } = take(&mut run.thread_arrays);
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
    if stated_epoch(own).is_none() {
        own.started_at = stated_epoch(other).or(own.started_at);
    }
    own.cpus_used = own.cpus_used.max(other.cpus_used);
    if own.failed_checks.is_some() {
        let failed: BTreeSet<_> = failed_checks(own).chain(failed_checks(other)).collect();
        own.failed_checks = Some(Vec::from_iter(failed).join(","));
    }
    let mut summary = cores::summary_of(other);
    summary.extend(cores::summary_of(own));
    own.summary = sets::to_cell(&summary);
    own.fill_from(other);
}

/// Gives the loops of `own` what `other` knows of them, and adds those that only that has.
fn absorb_loops(own: &mut Profile, other: &mut Profile) {
    let places = profile::LoopPlaces::of(&own.loops);
    for row in take(&mut other.loops) {
        match places.find(&row) {
            Some(at) => own.loops[at].fill_from(&row),
            None => own.loops.push(row),
        }
    }
}
