//! Series that stopped when new ones began.
//!
//! A job that crashes, loses its threads or gets another command starts a new series. That one has
//! nothing to be compared with, so without this rule the gate would pass for ever.

use super::history::{FEWEST_RUNS, History};
use super::nights::Nights;
use super::{Findings, Placed};
use crate::analysis::groups;
use crate::analysis::obstacle::{Obstacle, accepting_command};
use crate::analysis::run::RunRow;
use crate::base::text::{for_shell, shortened};
use crate::stats::Sample;

/// A series has stopped when its app has gone on without it for more than this many of its gaps.
const GAPS_TO_STOP: f64 = 2.0;
/// A new series replaces it if it begins within this many of its gaps.
const GAPS_TO_REPLACE: f64 = 10.0;
/// The new series that is most like the old one is chosen among the first few.
const MOST_SUCCESSORS: usize = 100;
/// The columns in which a new series may differ from an old one that it does not continue.
const CAUSES: [&str; 8] = [
    "run_command",
    "dataset",
    "nodes",
    "processes",
    "workers",
    "declared_processes",
    "omp_num_threads",
    "mpi_command",
];

/// Where a series begins.
struct Beginning<'a> {
    run: &'a RunRow<'a>,
    /// Whether one of its runs is tagged `baseline=yes`.
    is_accepted: bool,
}

/// The series of one app that were replaced. `indices` are those of its histories.
pub(super) fn find<'a>(
    found: &Findings<'a>,
    placed: &'a Placed<'a>,
    indices: &[usize],
) -> Vec<Obstacle> {
    let histories = || indices.iter().map(|&index| &found.histories[index]);
    let app = found.histories[indices[0]].newest().app;
    // A job that crashes may also lose its metric, and is then in no history.
    let unmeasured: Vec<_> = placed
        .unmeasured
        .iter()
        .filter(|run| run.app == app && found.order.has_place(run))
        .collect();
    if indices.len() == 1 && unmeasured.is_empty() {
        return Vec::new();
    }
    let mut runs: Vec<_> = histories().flat_map(History::all_runs).collect();
    runs.extend(&unmeasured);
    let Some(newest) = runs.iter().copied().max_by_key(|run| run.position) else {
        return Vec::new();
    };
    let nights = Nights::new(runs, found.order);

    let mut beginnings: Vec<_> = histories()
        .map(|history| Beginning::new(history.oldest(), history.all_runs()))
        .collect();
    let known: foldhash::HashSet<_> = histories()
        .map(|series| series.newest().request())
        .collect();
    for runs in groups::gather(unmeasured, |run| run.request()) {
        if let Some(oldest) = runs.iter().min_by_key(|run| run.position)
            && !known.contains(&oldest.request())
        {
            beginnings.push(Beginning::new(oldest, runs.iter().copied()));
        }
    }
    beginnings.sort_by_key(|beginning| beginning.run.position);

    let mut obstacles = Vec::new();
    for &index in indices {
        let history = &found.histories[index];
        let last = history.newest();
        let Some(gap) = usual_gap(history, &nights) else {
            continue;
        };
        let gaps_after_last = |run| (nights.number(run) - nights.number(last)) as f64 / gap;
        if gaps_after_last(newest) <= GAPS_TO_STOP {
            continue;
        }
        let later = beginnings.partition_point(|new| new.run.position <= last.position);
        let new_series = beginnings[later..].iter().filter(|new| {
            new.run.machine_kind == last.machine_kind && found.order.is_earlier(last, new.run)
        });
        let successor = new_series
            .clone()
            .map(|new| new.run)
            .take_while(|run| gaps_after_last(run) <= GAPS_TO_REPLACE)
            .take(MOST_SUCCESSORS)
            .min_by_key(|run| differing_columns(last, run).len());
        // A series that differs in nothing but its hosts is judged beside the old one.
        if let Some(successor) = successor
            && !differing_columns(last, successor).is_empty()
            && !new_series.clone().any(|new| new.is_accepted)
        {
            obstacles.push(describe(found, last, successor).about(index));
        }
    }
    obstacles
}

impl<'a> Beginning<'a> {
    fn new(run: &'a RunRow<'a>, mut series: impl Iterator<Item = &'a RunRow<'a>>) -> Self {
        Self {
            run,
            is_accepted: series.any(RunRow::is_baseline),
        }
    }
}

/// The median number of nights from one run of a series to the next, if it has run regularly.
fn usual_gap(history: &History<'_>, nights: &Nights<'_>) -> Option<f64> {
    let numbers = nights.numbers(history.all_runs());
    if numbers.len() < FEWEST_RUNS {
        return None;
    }
    let gaps = numbers.array_windows().map(|[a, b]| (b - a) as f64);
    Sample::new(gaps).map(|gaps| gaps.median())
}

fn differing_columns(old: &RunRow<'_>, new: &RunRow<'_>) -> Vec<&'static str> {
    let mut columns = CAUSES.to_vec();
    columns.retain(|column| old.value(column) != new.value(column));
    if old.problem_directory != new.problem_directory {
        columns.push("run_directory");
    }
    columns
}

fn describe(found: &Findings<'_>, last: &RunRow<'_>, successor: &RunRow<'_>) -> Obstacle {
    let columns = differing_columns(last, successor);
    let changes = columns.iter().map(|column| {
        let [old, new] = [last, successor].map(|run| match groups::text(run, column) {
            Some(text) => shortened(&text, 80).into_owned(),
            None => "none".to_owned(),
        });
        format!("{column}: {old} → {new}")
    });
    let reason = format!(
        "a series of {} stopped after run {}, and new runs replaced it. They differ in {}",
        last.app,
        last.short_id(),
        itertools::join(changes, "; ")
    );
    let mut shared = found.keys.clone();
    shared.retain(|key| !columns.contains(&key.as_str()));
    if last.hosts != successor.hosts || last.is_pooled || successor.is_pooled {
        shared = groups::without(&shared, "hosts");
        shared.push("machine_kind".to_owned());
    }
    let remedy = format!(
        "to judge the old and the new runs as one series, give --by {}; to accept the new runs:",
        for_shell(&shared.join(","))
    );
    Obstacle::new(reason, remedy).with_command(accepting_command(successor))
}
