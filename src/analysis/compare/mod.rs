//! A against B, on matching runs only. Pooled over different machines, a ratio would say more about
//! the mix of machines than about the change.

pub(crate) mod functions;
mod gate;
pub(crate) mod loops;
mod pair;
mod pairing;

pub(crate) use pair::{CONTEXT, Pair};

use super::criteria::{Criteria, criteria_setters};
use super::matching::{self, machines, suspects};
use super::metric::{Metric, Verdict};
use super::obstacle::Obstacle;
use super::run::{self, RunRow};
use super::{differences, groups, mismatch};
use crate::base::error::{Error, Result, counted};
use crate::query::Chosen;
use crate::stats::geometric_mean;
use crate::table::Table;
use foldhash::HashSet;
use functions::Changes;
use pairing::{Pairing, Sides};

/// Without `--functions`, this many pairs that are better or worse get their largest changes.
const MOST_EXPLAINED: usize = 10;
const SIDE_NAMES: [&str; 2] = ["A", "B"];

/// Options of [`Selection::compare`](crate::Selection::compare).
#[derive(Clone, Default)]
pub struct CompareOptions {
    pub(crate) criteria: Criteria,
    pub(crate) last: Option<usize>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) fails_unmatched: bool,
    /// What the user typed for A and B, if that was not their conditions.
    pub(crate) side_names: Option<[String; 2]>,
    pub(crate) by_function: bool,
    pub(crate) by_loop: bool,
}

impl CompareOptions {
    criteria_setters! {
        /// Pairs runs on these comma-separated columns or tags, and not on `hosts, processes,
        /// workers, run_command, dataset`.
        match_on
    }

    /// Keeps only the newest `runs` of each side of a pair, and at least one.
    #[must_use]
    pub fn last(self, runs: usize) -> Self {
        Self {
            last: Some(runs.max(1)),
            ..self
        }
    }

    /// Makes a gate that allows this percentage. Single runs that differ by more get a verdict, and
    /// the notes say where more runs are needed for one.
    #[must_use]
    pub fn tolerance(self, percent: f64) -> Self {
        Self {
            tolerance: Some(percent),
            ..self
        }
    }

    /// Whether the gate fails if a run of either side has no partner.
    #[must_use]
    pub fn fail_unmatched(self, fails_unmatched: bool) -> Self {
        Self {
            fails_unmatched,
            ..self
        }
    }

    /// Whether the table has a row for each pair and loop, and one for the rest of its useful time.
    #[must_use]
    pub fn loops(self, by_loop: bool) -> Self {
        Self { by_loop, ..self }
    }

    /// Whether the table has a row for each pair and family of functions.
    #[must_use]
    pub fn functions(self, by_function: bool) -> Self {
        Self {
            by_function,
            ..self
        }
    }
}

/// What a comparison found. It has at least one pair.
pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: &'a Metric,
    pub pairs: Vec<Pair<'a>>,
    pub changes: Vec<Changes>,
    pub loops: Vec<loops::LoopChange>,
    /// The number of runs of either side that are in no pair.
    pub unmatched: usize,
    /// What keeps a gate from passing.
    pub obstacles: Vec<Obstacle>,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings. Fails if no runs can be paired.
pub(crate) fn compare<T>(
    chosen: [Chosen<'_>; 2],
    options: &CompareOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    if options.by_function && options.by_loop {
        return Err(
            Error::usage("a comparison is either by function or by loop")
                .with_hint("ask for one of them"),
        );
    }
    let metric = options.criteria.metric()?;
    let columns = options.criteria.columns()?;
    let read_table = |side: usize| {
        let table = run::table(chosen[side], &[&columns]);
        table.map_err(|error| error.in_file(format!("side {}", SIDE_NAMES[side])))
    };
    let tables = [read_table(0)?, read_table(1)?];
    let sides = Sides::new(
        run::read(chosen[0], &tables[0])?,
        run::read(chosen[1], &tables[1])?,
        options.criteria.matcher(),
        metric,
    );

    let mut found = Findings::new(&sides, options)?;
    found.find_differences(chosen)?;
    found.judge(options.tolerance);
    if options.by_loop {
        found.explain_by_loop(chosen)?;
    } else if options.by_function {
        found.explain_by_function(chosen)?;
    } else {
        found.explain_clear_pairs(chosen)?;
    }
    Ok(present(found))
}

impl<'a> Findings<'a> {
    fn new(sides: &'a Sides<'a>, options: &CompareOptions) -> Result<Self> {
        let metric = &sides.metric;
        let Pairing { pairs, lone } = Pairing::new(sides);
        let paired = || pairs.iter().flatten().flatten().copied();
        let mut found = Self {
            runs: sides.runs.table,
            keys: sides.columns(),
            metric,
            pairs: Vec::new(),
            changes: Vec::new(),
            loops: Vec::new(),
            unmatched: sides.runs.len() + sides.unmeasured.len() - paired().count(),
            obstacles: Vec::new(),
            notes: Vec::from_iter(metric.stand_in_note(paired())),
        };
        for (name, runs) in SIDE_NAMES.iter().zip(sides.split(&sides.unmeasured)) {
            let note = metric.lacking_note(&runs, &format!(" of {name}"));
            found.notes.extend(note);
        }
        found.notes.extend(machines::notes(paired(), "no partner"));
        found.notes.extend(mismatch::warning(paired()));
        found.notes.extend(undated_note(&pairs, options.last));
        for (name, runs) in SIDE_NAMES.iter().zip(lone) {
            let note = found.unmatched_note(name, runs);
            found.notes.extend(note);
        }

        for pair in pairs {
            let [a, b] = pair.map(|runs| newest(runs, options.last));
            found
                .pairs
                .extend(Pair::new(a, b, metric, options.tolerance));
        }
        if found.pairs.is_empty() {
            let error = Error::not_found("no run of A can be paired with a run of B");
            return Err(error.with_details(found.notes).with_hint(sides.hint()));
        }
        let suspects = found.pairs.iter().flat_map(|pair| &pair.suspects);
        let suspects = Vec::from_iter(suspects.copied());
        found.notes.extend(suspects::note(&suspects));
        found.notes.extend(shared_runs_note(&found.pairs));
        Ok(found)
    }

    /// The note names one run of each of the first few configurations.
    fn unmatched_note(&self, side: &str, runs: Vec<&RunRow<'_>>) -> Option<String> {
        let count = runs.len();
        let configurations = groups::group(runs, &self.all_keys());
        let examples: Vec<_> = configurations
            .iter()
            .take(groups::MOST_LISTED)
            .map(|runs| format!("{} ({})", runs[0].short_id(), self.describe(runs[0])))
            .collect();
        let more = match count - examples.len() {
            0 => String::new(),
            more => format!(" and {}", counted(more, "more run")),
        };
        (count > 0).then(|| format!("unmatched in {side}: {}{more}", examples.join(", ")))
    }

    /// The keys, and the app.
    pub fn all_keys(&self) -> Vec<String> {
        let mut keys = self.keys.clone();
        if !keys.iter().any(|key| key == "app") {
            keys.insert(0, "app".to_owned());
        }
        keys
    }

    /// The columns that tell the pairs apart.
    pub fn distinguishing_keys(&self) -> Vec<String> {
        let firsts: Vec<_> = self.pairs.iter().map(Pair::first).collect();
        matching::distinguishing_keys(&firsts, self.all_keys())
    }

    /// The configuration of a run in words.
    fn describe(&self, run: &RunRow<'_>) -> String {
        groups::described(run, &matching::distinguishing_keys(&[run], self.all_keys()))
    }

    fn find_differences(&mut self, chosen: [Chosen<'_>; 2]) -> Result<()> {
        let runs: Vec<_> = self
            .pairs
            .iter()
            .map(|pair| pair.sides().map(|side| &side.runs[..]))
            .collect();
        let differences = differences::within(chosen, &runs)?;
        for (pair, differences) in self.pairs.iter_mut().zip(differences) {
            pair.differences = differences;
        }
        Ok(())
    }

    /// Finds the functions that changed most in a few pairs, first in those that are worse.
    fn explain_clear_pairs(&mut self, chosen: [Chosen<'_>; 2]) -> Result<()> {
        let mut pairs: Vec<_> = self.pairs.iter().enumerate().collect();
        pairs.retain(|(_, pair)| matches!(pair.verdict, Verdict::Better | Verdict::Worse));
        pairs.sort_by_key(|(_, pair)| pair.verdict != Verdict::Worse);
        pairs.truncate(MOST_EXPLAINED);
        pairs.sort_by_key(|(index, _)| *index);
        self.changes = functions::changes(chosen, &pairs)?;
        Ok(())
    }

    fn explain_by_function(&mut self, chosen: [Chosen<'_>; 2]) -> Result<()> {
        let pairs: Vec<_> = self.pairs.iter().enumerate().collect();
        self.changes = functions::changes(chosen, &pairs)?;
        if self.changes.is_empty() {
            let hint = "a topology page alone has no functions, and --no-functions skips them; \
                        compare without --functions to see the times";
            return Err(Error::not_found("no pair has functions on both sides").with_hint(hint));
        }
        let pairs = self.pairs.len() - self.changes.len();
        let runs = self.changes.iter().map(|pair| pair.runs_without).sum();
        let what = "left out for having no functions on a side";
        self.notes.extend(groups::tally(what, pairs, "pair"));
        let what = "left out of the means for having no functions";
        self.notes.extend(groups::tally(what, runs, "run"));
        Ok(())
    }

    fn explain_by_loop(&mut self, chosen: [Chosen<'_>; 2]) -> Result<()> {
        self.loops = loops::changes(chosen, &self.pairs)?;
        let explained = self.loops.chunk_by(|a, b| a.pair == b.pair).count();
        if explained == 0 {
            let hint = "a topology page alone has no loops, and MAQAO lists none for some runs; \
                        try --functions";
            return Err(Error::not_found("no pair has loops on both sides").with_hint(hint));
        }
        let what = "left out for having no loops on a side";
        let pairs = self.pairs.len() - explained;
        self.notes.extend(groups::tally(what, pairs, "pair"));
        Ok(())
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.pairs
            .iter()
            .filter(|pair| pair.verdict == verdict)
            .count()
    }

    /// The geometric mean of the speedups. Suspect pairs count only if there are no others.
    pub fn mean_speedup(&self) -> Option<f64> {
        let are_all_suspect = self.count(Verdict::Suspect) == self.pairs.len();
        let speedups = self
            .pairs
            .iter()
            .filter(|pair| are_all_suspect || pair.verdict != Verdict::Suspect)
            .filter_map(|pair| pair.speedup);
        geometric_mean(speedups.filter(|speedup| *speedup > 0.0))
    }
}

/// Runs without a date count as the oldest, in the order of their sources.
fn newest<'a>(mut runs: Vec<&'a RunRow<'a>>, count: Option<usize>) -> Vec<&'a RunRow<'a>> {
    if let Some(count) = count {
        runs.sort_by_key(|run| run.position);
        runs.drain(..runs.len().saturating_sub(count));
    }
    runs
}

/// The note on runs without a date among which `--last` had to choose.
fn undated_note(pairs: &[[Vec<&RunRow<'_>>; 2]], last: Option<usize>) -> Option<String> {
    let last = last?;
    let cut_sides = pairs.iter().flatten().filter(|runs| runs.len() > last);
    let undated = cut_sides.flatten().filter(|run| run.moment().is_none());
    match undated.count() {
        0 => None,
        count => Some(format!(
            "--last took {} without a date as the oldest, in the order of their source paths",
            counted(count, "run")
        )),
    }
}

fn shared_runs_note(pairs: &[Pair<'_>]) -> Option<String> {
    let mut shared = Vec::new();
    for pair in pairs {
        let ids_in_a: HashSet<_> = pair.a.runs.iter().map(|run| run.run_id).collect();
        let runs = pair.b.runs.iter().copied();
        shared.extend(runs.filter(|run| ids_in_a.contains(run.run_id)));
    }
    groups::roll("on both sides, so compared with itself", &shared)
}
