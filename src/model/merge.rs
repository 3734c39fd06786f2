//! Makes one run of two copies, as one reading of all their files would have given it. What follows
//! from the result is left to `derived.rs`.

use super::identity::{PAGELESS, local_time, stated_epoch};
use super::knowledge::{Details, Knowledge, OF_SHARED, failed_checks, has_exact_wall_time};
use super::profile::LoopPlaces;
use super::{Profile, Run, ThreadKey, cores, helpers, labels};
use crate::schema::{Record, RunFacts, ThreadFacts, sets};
use foldhash::HashMap;
use std::collections::BTreeSet;

/// Two copies' useful times differ by less than this share of a thread's time through rounding.
const ROUNDING_SHARE: f64 = 0.001;

/// `stored` with what `copy` knows besides, and with its own id and labels.
pub(crate) fn enriched(stored: Run, copy: Run) -> Run {
    let stored_knows = Knowledge::from_run(&stored);
    let copy_knows = Knowledge::from_run(&copy);
    if !copy_knows.adds_to(&stored_knows) {
        return stored;
    }
    let filed = stored.facts.clone();
    let is_copy_richer = copy_knows.rank() > stored_knows.rank();
    let mut run = if is_copy_richer || !stored_knows.adds_to(&copy_knows) {
        merged(copy, stored)
    } else {
        merged(stored, copy)
    };
    let facts = &mut run.facts;
    labels::keep(&filed, facts);
    facts.run_id = filed.run_id;
    if !is_copy_richer {
        facts.source = filed.source;
        facts.run_index = filed.run_index;
        facts.dialect = filed.dialect;
        facts.run_name = filed.run_name;
    }
    run
}

/// `run` with what `other` knows and it lacks. Its tags stay as they are.
pub(crate) fn merged(mut run: Run, other: Run) -> Run {
    let merge = Merge::new(&run, &other);
    merge_facts(&mut run, &other);
    // Two copies need not list their threads in the same order.
    let rows: HashMap<ThreadKey<'_>, u32> = run.thread_keys().zip(0..).collect();
    let new_rows: Option<Vec<u32>> = other
        .thread_keys()
        .map(|key| rows.get(&key).copied())
        .collect();
    let Some(new_rows) = new_rows else {
        return run;
    };
    let mut threads: Vec<_> = run.threads().map(|(.., thread)| thread.record()).collect();
    for ((.., thread), &row) in other.threads().zip(&new_rows) {
        merge.thread(&mut threads[row as usize], &thread.record());
    }
    run.thread_arrays = threads.into_iter().collect();
    if merge.has_better_labels() {
        take_ranks(&mut run, &other);
    }
    run.count_shape();
    merge.profile(&mut run.profile, other.profile, &new_rows);
    run
}

/// Which files a copy was read from, as far as it shows.
#[derive(Clone, Copy)]
struct Side {
    details: Details,
    has_page: bool,
    /// Whether it had the categorisation. Only that states its sampling period, and
    /// application.html rounds.
    has_exact_categories: bool,
    declared_team: Option<i32>,
    has_no_team: bool,
}

impl Side {
    fn from_run(run: &Run) -> Self {
        Self {
            details: Details::from_run(run),
            has_page: has_page(&run.facts),
            has_exact_categories: run.facts.sample_period_s.is_some(),
            declared_team: run.facts.omp_num_threads,
            has_no_team: helpers::has_no_team(run),
        }
    }
}

/// The rules for threads and functions. `base` is the copy that gains from the `other`.
struct Merge {
    base: Side,
    other: Side,
}

impl Merge {
    fn new(base: &Run, other: &Run) -> Self {
        Self {
            base: Side::from_run(base),
            other: Side::from_run(other),
        }
    }

    fn has_better_labels(&self) -> bool {
        !self.base.has_page && self.other.details.labels > self.base.details.labels
    }

    fn has_better_functions(&self) -> bool {
        self.other.details.functions() > self.base.details.functions()
    }

    /// Whether the other copy's word that a thread is a helper counts. It must have seen more than
    /// the page, and have known the thread's label and the size of any OpenMP team.
    fn trusts_helper(&self, thread: &ThreadFacts) -> bool {
        let other = self.other;
        if other.has_page || !self.base.has_page {
            let has_evidence = other.details.has_categories || other.details.has_useful;
            return other.has_page && has_evidence || self.has_better_functions();
        }
        let knew_label = other.details.labels > 0 || thread.thread_index.is_none();
        knew_label && (other.declared_team == self.base.declared_team || other.has_no_team)
    }

    fn thread(&self, thread: &mut ThreadFacts, other: &ThreadFacts) {
        // Function files show which of the waiting was work.
        let least_more_s = ROUNDING_SHARE * thread.time_s;
        let has_more_work = other.useful_s > thread.useful_s.map(|useful| useful + least_more_s);
        let takes_categories = match (
            self.base.has_exact_categories,
            self.other.has_exact_categories,
        ) {
            (false, true) => true,
            (true, false) => false,
            _ => has_more_work,
        };
        if takes_categories {
            let before = std::mem::replace(thread, with_categories(thread, other));
            thread.fill_from(&before);
        }
        if self.has_better_labels() {
            thread.is_helper = other.is_helper;
        } else if other.is_helper && self.trusts_helper(thread) {
            thread.is_helper = true;
        }
        if self.base.has_page && !self.other.has_page {
            // A page has the last word on all else, even where it says nothing.
            thread.fill_from(&with_categories(&ThreadFacts::default(), other));
        } else {
            thread.fill_from(other);
        }
    }

    /// `new_rows` has the row in the merged run of each of the other copy's threads.
    fn profile(&self, profile: &mut Profile, mut other: Profile, new_rows: &[u32]) {
        if self.has_better_functions() {
            for time in &mut other.times {
                time.thread = new_rows[time.thread as usize];
            }
            other.times.sort_by_key(|time| time.thread);
            profile.origin = other.origin;
            profile.functions = other.functions;
            profile.times = other.times;
            profile.totals = other.totals;
        }
        // Loop files come with function files, and are finer than a page that lists as much.
        let listed = |side: Side| (side.details.loop_listings, side.details.loops);
        if listed(self.other) > listed(self.base)
            || listed(self.other) == listed(self.base) && self.has_better_functions()
        {
            std::mem::swap(&mut profile.loops, &mut other.loops);
        }
        let places = LoopPlaces::from_loops(&profile.loops);
        for row in other.loops {
            match places.find(&row) {
                Some(place) => profile.loops[place].fill_from(&row),
                None => profile.loops.push(row),
            }
        }
    }
}

/// `thread` with the times by category of `other`.
fn with_categories(thread: &ThreadFacts, other: &ThreadFacts) -> ThreadFacts {
    ThreadFacts {
        mpi_s: other.mpi_s,
        omp_s: other.omp_s,
        useful_s: other.useful_s,
        io_s: other.io_s,
        memory_s: other.memory_s,
        math_s: other.math_s,
        system_s: other.system_s,
        ..*thread
    }
}

fn take_ranks(run: &mut Run, other: &Run) {
    let mut ranks = HashMap::default();
    for (node, process) in other.processes() {
        if let Some(rank) = process.facts.mpi_rank {
            ranks.insert((node.facts.node.clone(), process.facts.pid), rank);
        }
    }
    for node in &mut run.nodes {
        for process in &mut node.processes {
            let rank = ranks.get(&(node.facts.node.clone(), process.facts.pid));
            process.facts.mpi_rank = process.facts.mpi_rank.or(rank.copied());
        }
    }
}

fn has_page(facts: &RunFacts) -> bool {
    facts.dialect != PAGELESS
}

/// Beside a page, only index.html names the executable.
fn has_index(facts: &RunFacts) -> bool {
    has_page(facts) && facts.executable.is_some()
}

/// Where a wall time comes from, the best source last.
#[derive(PartialEq, PartialOrd)]
enum WallTime {
    Unknown,
    LongestLife,
    Rounded,
    Exact,
}

impl WallTime {
    fn from_run(run: &Run) -> Self {
        let lives = run.threads().filter_map(|(.., thread)| thread.elapsed_s());
        match run.facts.wall_time_s {
            None => Self::Unknown,
            Some(_) if has_exact_wall_time(&run.facts) => Self::Exact,
            wall_s if wall_s == lives.reduce(f64::max) && !has_index(&run.facts) => {
                Self::LongestLife
            }
            Some(_) => Self::Rounded,
        }
    }
}

fn merge_facts(run: &mut Run, other_run: &Run) {
    if WallTime::from_run(other_run) > WallTime::from_run(run) {
        run.facts.wall_time_s = other_run.facts.wall_time_s;
    }
    let facts = &mut run.facts;
    let mut other = if has_page(facts) && !has_page(&other_run.facts) {
        only_shared(&other_run.facts)
    } else {
        other_run.facts.clone()
    };
    other.tags = None;

    if has_index(&other) && !has_index(facts) {
        prefer_index(facts, &other);
    }
    // local_vars.csv lies beside the categorisation, and has the last word on these two.
    if other.sample_period_s.is_some() && facts.sample_period_s.is_none() {
        prefer(&mut facts.architecture, &other.architecture);
        prefer(&mut facts.microarchitecture, &other.microarchitecture);
    }
    if local_time(facts).is_none() && local_time(&other).is_some() {
        prefer(&mut facts.run_date, &other.run_date);
    }
    if stated_epoch(facts).is_none() {
        prefer(&mut facts.started_at, &stated_epoch(&other));
    }
    facts.cpus_used = facts.cpus_used.max(other.cpus_used);
    if facts.failed_checks.is_some() {
        let failed: BTreeSet<_> = failed_checks(facts).chain(failed_checks(&other)).collect();
        facts.failed_checks = Some(itertools::join(failed, ","));
    }
    let mut summary = cores::summary_of(&other);
    summary.extend(cores::summary_of(facts));
    facts.summary = sets::to_cell(&summary);
    facts.fill_from(&other);
}

fn prefer<T: Clone>(value: &mut Option<T>, better: &Option<T>) {
    if better.is_some() {
        value.clone_from(better);
    }
}

/// Takes the columns on which index.html has the last word, and the app that was guessed from it.
fn prefer_index(facts: &mut RunFacts, indexed: &RunFacts) {
    prefer(&mut facts.experiment_name, &indexed.experiment_name);
    prefer(&mut facts.cpu_model, &indexed.cpu_model);
    prefer(&mut facts.maqao_version, &indexed.maqao_version);
    prefer(&mut facts.compiler_flags, &indexed.compiler_flags);
    prefer(&mut facts.compiler, &indexed.compiler);
    // This was computed with the wall time of index.html.
    prefer(&mut facts.doubled_pct, &indexed.doubled_pct);
    let is_guess = |facts: &RunFacts| facts.app_source != labels::BY_OPTION;
    if is_guess(facts) && is_guess(indexed) && facts.app_source != "qaas" {
        facts.app.clone_from(&indexed.app);
        facts.app_source.clone_from(&indexed.app_source);
    }
}

/// Of a run without a page, the facts that a run with one takes from `shared/`.
fn only_shared(facts: &RunFacts) -> RunFacts {
    let mut summary = cores::summary_of(facts);
    summary.retain(|key, _| key == "threads_per_core" || key == sets::LOCAL_TIME.name);
    let mut shared = RunFacts {
        summary: sets::to_cell(&summary),
        ..Default::default()
    };
    for column in RunFacts::COLUMNS {
        if OF_SHARED.contains(&column.spec.name) {
            (column.set)(&mut shared, (column.get)(facts));
        }
    }
    shared
}
