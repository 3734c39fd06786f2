//! A against B, on matched runs only: pooled over unlike machines, a ratio says more about the mix of
//! machines than about the change.

pub(crate) mod functions;
pub(crate) mod loops;
mod matching;
mod pair;

pub(crate) use pair::{CONTEXT, Pair, differ_as_single_runs};

use super::blindness::Blindness;
use super::likeness::{self, machines, suspects};
use super::metric::{Metric, MetricChoice, Verdict, exceeds};
use super::run::{self, RunRow};
use super::{differences, groups, mismatch};
use crate::analysis::run::Run;
use crate::base::error::{Error, Result, counted};
use crate::base::text::fixed;
use crate::query::{Chosen, Columns};
use crate::schema::Better;
use crate::stats::{geometric_mean, shift};
use crate::table::Table;
use functions::Changes;
use matching::Matching;
use std::collections::BTreeSet;

/// Without `--functions`, so many pairs that are better or worse get their largest changes.
const MOST_EXPLAINED: usize = 10;
/// The groups of unmatched runs that a side lists one by one.
const MOST_UNMATCHED: usize = 3;

/// Options of [`Selection::compare`](crate::Selection::compare).
#[derive(Clone, Default)]
pub struct CompareOptions {
    pub(crate) keys: Option<Columns>,
    pub(crate) metric: MetricChoice,
    pub(crate) last: Option<usize>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) by_function: bool,
    pub(crate) by_loop: bool,
}

impl CompareOptions {
    /// Pairs runs on these comma-separated columns or tags, and not on `hosts, processes, workers,
    /// run_command, dataset`.
    pub fn match_on(self, columns: &str) -> Result<Self> {
        Ok(Self {
            keys: Some(Columns::parse(columns)?),
            ..self
        })
    }

    /// Compares this number and not `wall_time_s`.
    pub fn metric(mut self, column: &str) -> Result<Self> {
        self.metric.set(column).map(|()| self)
    }

    /// Says which way the metric is better. Only a column that declares its way can do without.
    #[must_use]
    pub fn better(mut self, better: Better) -> Self {
        self.metric.better = Some(better);
        self
    }

    /// Keeps only the newest `runs` of each side of a pair, and at least one.
    #[must_use]
    pub fn last(self, runs: usize) -> Self {
        Self {
            last: Some(runs.max(1)),
            ..self
        }
    }

    /// The percentage that a gate allows. Single runs that differ by more get a verdict, and the
    /// notes say where more runs are needed for one.
    #[must_use]
    pub fn tolerance(self, percent: f64) -> Self {
        Self {
            tolerance: Some(percent),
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

/// What a comparison found: at least one pair.
pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    /// The keys besides, by which machines were told apart.
    machine_keys: Vec<String>,
    /// The pairs that are suspect, or worse by more than the tolerance but perhaps by chance.
    pub unjudged: usize,
    pub blind_spots: Vec<Blindness>,
    pub metric: Metric,
    pub pairs: Vec<Pair<'a>>,
    pub changes: Vec<Changes>,
    pub loops: Vec<loops::LoopChange>,
    /// Runs of either side that are in no pair.
    pub unmatched: usize,
    /// By how many percent B is worse, in each pair where chance is ruled out among so many.
    pub losses: Vec<f64>,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings.
pub(crate) fn compare<T>(
    sides: [Chosen<'_>; 2],
    options: &CompareOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    let keys = options
        .keys
        .clone()
        .map_or_else(|| Columns::parse(likeness::KEYS), Ok)?;
    let metric = options.metric.resolve()?;
    let runs_of = |name, side: Chosen<'_>| {
        run::table(side, &[&keys, &metric.columns]).map_err(|error| error.in_file(name))
    };
    let tables = [runs_of("side A", sides[0])?, runs_of("side B", sides[1])?];
    let mut runs = [
        run::read(sides[0], &tables[0])?,
        run::read(sides[1], &tables[1])?,
    ];
    let mut machine_keys = Vec::new();
    if options.keys.is_none() && !are_single(&runs) {
        machine_keys = machines::with_keys(&[]);
        matching::pool_like_machines(&mut runs, &machines::with_keys(&keys.names()), &metric);
    }
    let mut found = Findings {
        runs: &tables[0],
        keys: keys.names(),
        machine_keys,
        unjudged: 0,
        blind_spots: Vec::new(),
        metric,
        pairs: Vec::new(),
        changes: Vec::new(),
        loops: Vec::new(),
        unmatched: 0,
        losses: Vec::new(),
        notes: Vec::new(),
    };
    found.pair_up(&runs, options)?;
    let pairs: Vec<_> = found
        .pairs
        .iter()
        .map(|pair| pair.sides().map(|side| &side.runs[..]))
        .collect();
    let all = differences::within(sides, &pairs)?;
    found
        .pairs
        .iter_mut()
        .zip(all)
        .for_each(|(pair, own)| pair.differences = own);
    found.judge(options.tolerance);
    match (options.by_loop, options.by_function) {
        (true, true) => {
            return Err(Error::usage(
                "a comparison is either by function or by loop",
            ));
        }
        (true, false) => found.explain_by_loop(sides)?,
        (false, by_function) => found.explain(sides, by_function)?,
    }
    Ok(present(found))
}

/// Two single runs are what the user means to compare, however they differ.
fn are_single(sides: &[Vec<RunRow<'_>>; 2]) -> bool {
    sides.iter().all(|runs| runs.len() == 1)
}

impl<'a> Findings<'a> {
    fn pair_up(&mut self, sides: &'a [Vec<RunRow<'a>>; 2], options: &CompareOptions) -> Result<()> {
        let mut keys = [&self.keys[..], &self.machine_keys].concat();
        keys.retain(|_| !are_single(sides));
        let mut measured =
            |side: usize, of| self.metric.measured(&sides[side], of, &mut self.notes);
        let measured = [measured(0, " of A"), measured(1, " of B")];
        let Matching { pairs, lone } =
            Matching::of(measured.clone(), &keys, options.keys.is_none());

        let paired: Vec<_> = pairs.iter().flatten().flatten().copied().collect();
        self.unmatched = sides[0].len() + sides[1].len() - paired.len();
        self.notes
            .extend(machines::notes(paired.iter().copied(), "no partner"));
        self.notes.extend(mismatch::warning(paired.into_iter()));
        self.note_order(&pairs, options.last);
        for pair in pairs {
            let [a, b] = pair.map(|runs| newest(runs, options.last));
            self.pairs
                .extend(Pair::new(a, b, &self.metric, options.tolerance));
        }
        for (side, runs) in ["A", "B"].into_iter().zip(lone) {
            let with_app = [&keys[..], &["app".to_owned()]].concat();
            self.note_unmatched(side, &groups::group(runs, &with_app));
        }
        if !self.pairs.is_empty() {
            return Ok(());
        }
        let hint = match groups::splitting_key(&measured.concat(), &keys) {
            _ if measured.iter().any(Vec::is_empty) => {
                "ingest the reports with their index.html, or choose another --metric".to_owned()
            }
            key => format!(
                "runs are paired on their app and on {}, and these differ in {}; --match names other columns",
                self.keys.join(", "),
                key.unwrap_or("app")
            ),
        };
        Err(
            Error::not_found("no run of A can be paired with a run of B")
                .with_details(self.notes.clone())
                .with_hint(hint),
        )
    }

    fn note_order(&mut self, pairs: &[[Vec<Run<'_>>; 2]], last: Option<usize>) {
        let cut = pairs
            .iter()
            .flatten()
            .filter(|runs| last.is_some_and(|last| runs.len() > last));
        if let undated @ 1.. = cut.flatten().filter(|run| run.moment().is_none()).count() {
            let runs = counted(undated, "run");
            self.notes.push(format!("--last took {runs} without a date as the oldest, in the order of their source paths"));
        }
    }

    /// The keys that tell the pairs apart: those of the machine only where hosts do not.
    pub fn telling_keys(&self) -> Vec<String> {
        let firsts: Vec<_> = self.pairs.iter().map(Pair::first).collect();
        machines::telling_keys(&firsts, self.all_keys())
    }

    fn note_unmatched(&mut self, side: &str, groups: &[Vec<Run<'_>>]) {
        for runs in groups.iter().take(MOST_UNMATCHED) {
            let (ids, place) = (groups::ids(runs), self.place_of(runs[0]));
            self.notes
                .push(format!("unmatched in {side}: {ids} ({place})"));
        }
        let more = groups.iter().skip(MOST_UNMATCHED).map(Vec::len).sum();
        self.notes.extend(groups::tally(
            &format!("unmatched in {side}"),
            more,
            "more run",
        ));
    }
    /// The keys, and the app.
    pub fn all_keys(&self) -> Vec<String> {
        let mut keys = self.keys.clone();
        if !keys.iter().any(|key| key == "app") {
            keys.insert(0, "app".to_owned());
        }
        keys
    }

    fn place_of(&self, run: Run<'_>) -> String {
        groups::described(run, &self.all_keys())
    }

    /// Finds the losses that a gate may count, and notes the pairs that it cannot settle.
    fn judge(&mut self, tolerance: Option<f64>) {
        let p_values: Vec<_> = self
            .pairs
            .iter()
            .filter_map(|pair| Some(pair.shift?.least_p_value))
            .collect();
        let mut beyond_chance = shift::beyond_chance(&p_values).into_iter();
        let (mut doubts, mut cautions) = (Vec::new(), Vec::new());
        for pair in &self.pairs {
            let is_certain = pair.shift.is_none()
                || beyond_chance.next() == Some(true) && pair.verdict == Verdict::Worse;
            let is_past = |loss: &f64| tolerance.is_some_and(|percent| exceeds(*loss, percent));
            let certain_loss = pair.loss_pct.filter(|_| is_certain).or(pair.least_loss_pct);
            self.losses.extend(certain_loss);
            if let Some(loss) = pair
                .loss_pct
                .filter(is_past)
                .filter(|_| certain_loss.filter(is_past).is_none())
            {
                doubts.push(self.doubt(pair, loss, p_values.len()));
            }
            if let newest @ [_, ..] = &pair.newest_suspects()[..] {
                self.blind_spots
                    .push(Blindness::of_suspects(newest, &self.place_of(pair.first())));
            }
            let of_a: BTreeSet<_> = pair.a.runs.iter().map(|run| run.run_id).collect();
            let both: Vec<_> = pair
                .b
                .runs
                .iter()
                .copied()
                .filter(|run| of_a.contains(run.run_id))
                .collect();
            cautions.extend(groups::roll(
                "on both sides, so compared with itself",
                &both,
            ));
        }
        self.unjudged = doubts.len() + self.count(Verdict::Suspect);
        if self.unjudged == self.pairs.len() && self.blind_spots.is_empty() {
            let remedy = "run each side as often as the notes say, and compare again";
            self.blind_spots.push(Blindness::new(
                "no pair has runs enough to rule out chance",
                remedy,
            ));
        }
        let all_suspects = self.pairs.iter().flat_map(|pair| &pair.suspects).copied();
        self.notes
            .extend(suspects::note(&Vec::from_iter(all_suspects)));
        self.notes
            .extend(groups::folded([doubts, cautions].concat()));
    }

    fn doubt(&self, pair: &Pair<'_>, loss_pct: f64, tested: usize) -> String {
        let (loss, place) = (fixed(loss_pct, 1), self.place_of(pair.first()));
        let runs = shift::runs_to_settle(&pair.a.sample, &pair.b.sample);
        let reason = match pair.verdict {
            Verdict::Worse => format!("among {tested} pairs that can be chance"),
            _ => "that is inconclusive".to_owned(),
        };
        format!(
            "B's median is {loss}% worse ({place}), but {reason}; about {runs} runs a side would settle it"
        )
    }

    fn explain(&mut self, sides: [Chosen<'_>; 2], by_function: bool) -> Result<()> {
        let mut pairs: Vec<_> = self.pairs.iter().enumerate().collect();
        if !by_function {
            pairs.retain(|(_, pair)| matches!(pair.verdict, Verdict::Better | Verdict::Worse));
            pairs.sort_by_key(|(_, pair)| pair.verdict != Verdict::Worse);
            pairs.truncate(MOST_EXPLAINED);
            pairs.sort_by_key(|(at, _)| *at);
        }
        self.changes = functions::changes(sides, &pairs)?;
        if !by_function {
            return Ok(());
        }
        if self.changes.is_empty() {
            return Err(
                Error::not_found("no pair has each thread's functions on both sides")
                    .with_hint("ingest the whole experiments, with their shared/ or topo/ folders"),
            );
        }
        let pairs = self.pairs.len() - self.changes.len();
        let runs = self
            .changes
            .iter()
            .map(|changes| changes.runs_without)
            .sum();
        let of_pairs = groups::tally("left out for having no functions on a side", pairs, "pair");
        let of_runs = groups::tally("left out of the means for having no functions", runs, "run");
        self.notes.extend(of_pairs.into_iter().chain(of_runs));
        Ok(())
    }
    fn explain_by_loop(&mut self, sides: [Chosen<'_>; 2]) -> Result<()> {
        self.loops = loops::changes(sides, &self.pairs)?;
        let explained = self.loops.chunk_by(|a, b| a.pair == b.pair).count();
        if explained == 0 {
            return Err(Error::not_found("no pair has loops on both sides")
                .with_hint("ingest the whole experiments, with shared/ or loops_index.html"));
        }
        let pairs = self.pairs.len() - explained;
        self.notes.extend(groups::tally(
            "left out for having no loops on a side",
            pairs,
            "pair",
        ));
        Ok(())
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.pairs
            .iter()
            .filter(|pair| pair.verdict == verdict)
            .count()
    }

    /// The geometric mean of the speedups.
    pub fn mean_speedup(&self) -> Option<f64> {
        geometric_mean(
            self.pairs
                .iter()
                .filter_map(|pair| pair.speedup)
                .filter(|own| *own > 0.0),
        )
    }
}

/// Runs without a date count as the oldest, in the order of their sources.
fn newest(mut runs: Vec<Run<'_>>, count: Option<usize>) -> Vec<Run<'_>> {
    if let Some(count) = count {
        runs.sort_by_key(|run| run.chronology());
        runs.drain(..runs.len().saturating_sub(count));
    }
    runs
}
