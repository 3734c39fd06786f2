//! Which run directories are problems of their own.
//!
//! Many programs read their input from the working directory, so one command can solve a small
//! problem in one directory and a large one in another. But a directory that is new for every run,
//! or that changes once, says nothing about the problem.

use super::Order;
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use foldhash::HashMap;

/// A directory has moved only if the new one began before any other had run more often than this.
const MOST_RUNS_DURING_A_MOVE: usize = 2;

/// The number of the directory that stands for the problem of each run, by the run's position.
pub(super) type ByPosition = HashMap<u32, u32>;

/// The runs of one request in one directory, in their order.
struct Directory<'a, 't> {
    runs: Vec<&'a RunRow<'t>>,
}

impl<'a, 't> Directory<'a, 't> {
    fn first(&self) -> &'a RunRow<'t> {
        self.runs[0]
    }

    fn last(&self) -> &'a RunRow<'t> {
        self.runs[self.runs.len() - 1]
    }

    /// Its runs that are later than `run`.
    fn runs_after(&self, run: &RunRow<'_>, order: &Order) -> &[&'a RunRow<'t>] {
        let is_not_later = |candidate: &&RunRow<'_>| order.compare(candidate, run).is_le();
        &self.runs[self.runs.partition_point(is_not_later)..]
    }

    /// Whether this directory, the `other`, this one and the other were used in that order.
    fn takes_turns_with(&self, other: &Self, order: &Order) -> bool {
        let is_too_early = |run: &&RunRow<'_>| order.compare(run, self.first()).is_lt();
        let Some(second) = other.runs.get(other.runs.partition_point(is_too_early)) else {
            return false;
        };
        let later_runs = self.runs_after(second, order);
        let Some(third) = later_runs.first() else {
            return false;
        };
        // An old build that is run once more in its old directory is no second problem.
        let is_one_rerun = occasions(later_runs, order).nth(1).is_none()
            && occasions(&other.runs, order).nth(2).is_some();
        order.compare(third, other.last()).is_le() && !is_one_rerun
    }

    /// The position before which a directory must have ended to be too long ago for a move to `run`.
    fn long_before(&self, run: &RunRow<'_>, order: &Order) -> Option<u32> {
        let earlier = self
            .runs
            .partition_point(|other| other.position < run.position);
        let occasion = occasions(&self.runs[..earlier], order).nth_back(MOST_RUNS_DURING_A_MOVE)?;
        Some(occasion[0].position)
    }

    /// Gives its runs the number of the `original` directory of their problem.
    fn assign(&self, original: &Self, numbers: &mut ByPosition) {
        for run in &self.runs {
            numbers.insert(run.position, original.first().position);
        }
    }
}

/// Divides `runs`, which are in their order, into those that ran at one time.
fn occasions<'r, 'a, 't>(
    runs: &'r [&'a RunRow<'t>],
    order: &Order,
) -> impl DoubleEndedIterator<Item = &'r [&'a RunRow<'t>]> {
    runs.chunk_by(|a, b| order.compare(a, b).is_eq())
}

/// For each request that has several: the directories with several runs, by their first run.
fn repeated_directories<'a, 't>(runs: &'a [RunRow<'t>]) -> Vec<Vec<Directory<'a, 't>>> {
    let mut counts = HashMap::<&str, usize>::default();
    for name in runs.iter().filter_map(|run| run.directory()) {
        *counts.entry(name).or_default() += 1;
    }
    counts.retain(|_, count| *count > 1);
    if counts.len() < 2 {
        return Vec::new();
    }

    let is_repeated = |name: &str| counts.contains_key(name);
    let mut runs: Vec<_> = runs
        .iter()
        .filter(|run| run.directory().is_some_and(is_repeated))
        .collect();
    runs.sort_by_cached_key(|run| run.position);
    let mut requests = Vec::new();
    for runs in groups::gather(runs, |run| run.request().with_any_launcher()) {
        let mut directories = Vec::new();
        for runs in groups::gather(runs, |run| run.directory()) {
            directories.push(Directory { runs });
        }
        if directories.len() > 1 {
            requests.push(directories);
        }
    }
    requests
}

/// The directories that each recur, side by side in time with another.
pub(super) fn side_by_side(runs: &[RunRow<'_>], order: &Order) -> ByPosition {
    let mut numbers = ByPosition::default();
    for mut directories in repeated_directories(runs) {
        // The runs of one experiment have one time, so they are not a recurrence.
        directories.retain(|directory| order.compare(directory.first(), directory.last()).is_lt());
        let has_neighbour = find_neighbours(&directories, order);
        if !has_neighbour.contains(&true) {
            continue;
        }
        for moves in follow_moves(&directories, order) {
            if moves.iter().any(|&index| has_neighbour[index]) {
                let original = &directories[moves[0]];
                for index in moves {
                    directories[index].assign(original, &mut numbers);
                }
            }
        }
    }
    numbers
}

/// For each directory, whether it takes turns with another.
fn find_neighbours(directories: &[Directory<'_, '_>], order: &Order) -> Vec<bool> {
    let mut has_neighbour = vec![false; directories.len()];
    for (index, directory) in directories.iter().enumerate() {
        for (later_index, later) in directories.iter().enumerate().skip(index + 1) {
            if later.first().position > directory.last().position {
                break;
            }
            if has_neighbour[index] && has_neighbour[later_index] {
                continue;
            }
            if directory.takes_turns_with(later, order) || later.takes_turns_with(directory, order)
            {
                has_neighbour[index] = true;
                has_neighbour[later_index] = true;
            }
        }
    }
    has_neighbour
}

/// The directories that each problem has been in, as indices. A problem has moved if one directory
/// ends and one other begins right after it.
fn follow_moves(directories: &[Directory<'_, '_>], order: &Order) -> Vec<Vec<usize>> {
    let latest = |moves: &[usize]| &directories[moves[moves.len() - 1]];
    let mut finished = Vec::new();
    let mut current: Vec<Vec<usize>> = Vec::new();
    for (index, new) in directories.iter().enumerate() {
        let horizon = current
            .iter()
            .filter_map(|moves| latest(moves).long_before(new.first(), order))
            .max();
        finished
            .extend(current.extract_if(.., |moves| Some(latest(moves).last().position) < horizon));

        let mut ended: Vec<_> = current
            .extract_if(.., |moves| {
                order.compare(latest(moves).last(), new.first()).is_lt()
            })
            .collect();
        let second_run = new.runs_after(new.first(), order)[0];
        let has_rival = directories
            .get(index + 1)
            .is_some_and(|next| next.first().position < second_run.position);
        let mut moves = if ended.len() == 1 && !has_rival {
            ended.remove(0)
        } else {
            Vec::new()
        };
        moves.push(index);
        current.push(moves);
        finished.extend(ended);
    }
    finished.extend(current);
    finished
}

/// The directories that both sides of a comparison use, unless each only followed the last.
pub(super) fn on_both_sides(
    runs: &[RunRow<'_>],
    is_in_a: impl Fn(&RunRow<'_>) -> bool,
) -> ByPosition {
    let mut numbers = ByPosition::default();
    for mut directories in repeated_directories(runs) {
        directories.retain(|directory| {
            let in_a = directory.runs.iter().filter(|run| is_in_a(run)).count();
            0 < in_a && in_a < directory.runs.len()
        });
        let follow_each_other = directories
            .array_windows()
            .all(|[earlier, later]| earlier.last().is_before(later.first()));
        if !follow_each_other {
            for directory in &directories {
                directory.assign(directory, &mut numbers);
            }
        }
    }
    numbers
}
