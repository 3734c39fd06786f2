//! The shapes that an imbalance can have, as far as the workers' times alone show them. Each is
//! held against noise.

use super::workers::Worker;
use crate::base::text::shortened;
use crate::stats::contrast::Moments;

/// A pattern must account for this share of the scatter of the times.
const MOSTLY: f64 = 0.4;
/// The share of the processes in which one thread must be the busiest.
const NEARLY_ALL: f64 = 0.9;
const MANY: usize = 4;

type Workers<'w, 'a> = &'w [&'w Worker<'a>];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// Its number, and in how many of all processes it is the busiest.
    SameThread(usize, [usize; 2]),
    /// The first and the last number, counted in each process.
    BlockOfThreads([usize; 2]),
    /// As people name them.
    Processes(String),
    Node(String),
}

pub(super) struct Pattern {
    pub shape: Shape,
    /// How much longer its workers took than the mean of all.
    pub lead_s: f64,
}

/// A group of workers that may stand out, and the number of such groups.
struct Candidate {
    shape: Shape,
    group: Moments,
    tries: f64,
}

fn moments<'w, 'a: 'w>(workers: impl IntoIterator<Item = &'w &'w Worker<'a>>) -> Moments {
    workers.into_iter().map(|worker| worker.load_s).collect()
}

fn judged<'w, 'a>(
    workers: Workers<'w, 'a>,
    without_mains: bool,
) -> impl Iterator<Item = &'w &'w Worker<'a>> + Clone {
    workers
        .iter()
        .filter(move |worker| !(without_mains && worker.is_main))
}

/// What the main threads add to the imbalance, if each took longer than every other worker.
pub(super) fn lead_of_mains_s(workers: Workers<'_, '_>, step_s: f64) -> Option<f64> {
    let mains = || workers.iter().filter(|worker| worker.is_main);
    let least_s = mains().map(|main| main.load_s).reduce(f64::min)?;
    if judged(workers, true).any(|other| other.load_s >= least_s) {
        return None;
    }
    let (all, of_mains) = (moments(workers), moments(mains()));
    all.has_above(of_mains, 1.0, step_s)
        .then(|| of_mains.mean() - all.mean())
}

pub(super) fn has_outlier(workers: Workers<'_, '_>, without_mains: bool) -> bool {
    let workers = judged(workers, without_mains);
    moments(workers.clone()).has_outlier(workers.map(|worker| worker.load_s).fold(0.0, f64::max))
}

/// The pattern that explains most of the workers' times, if one stands out.
pub(super) fn find(workers: Workers<'_, '_>, without_mains: bool, step_s: f64) -> Option<Pattern> {
    let all = moments(judged(workers, without_mains));
    let of = |some: Workers<'_, '_>| moments(judged(some, without_mains));
    let processes: Vec<_> = workers.chunk_by(|a, b| a.is_beside(b)).collect();
    let nodes: Vec<_> = workers
        .chunk_by(|a, b| a.is_beside(b) || a.process.node == b.process.node)
        .collect();

    // The times of the threads with each number, over all processes.
    let (mut by_number, mut wins) = (Vec::<Moments>::new(), Vec::new());
    for process in &processes {
        let first = usize::from(!process[0].is_main);
        by_number.resize(
            by_number.len().max(first + process.len()),
            Moments::default(),
        );
        wins.resize(by_number.len(), 0);
        let numbered = || {
            (first..)
                .zip(*process)
                .filter(|(_, worker)| !(without_mains && worker.is_main))
        };
        numbered()
            .for_each(|(number, worker)| by_number[number] = by_number[number].with(worker.load_s));
        if let Some((number, _)) = numbered().max_by(|a, b| a.1.load_s.total_cmp(&b.1.load_s)) {
            wins[number] += 1;
        }
    }

    let of_nodes = heaviest(
        &Vec::from_iter(nodes.iter().map(|node| of(node))),
        |[first, last]| {
            (first == last)
                .then(|| Shape::Node(shortened(nodes[first][0].process.node, 40).into_owned()))
        },
    );
    let of_processes = heaviest(
        &Vec::from_iter(processes.iter().map(|process| of(process))),
        |ends| Some(Shape::Processes(name_of(ends.map(|at| processes[at][0])))),
    );
    let of_threads = heaviest(&by_number, |[first, last]| match first == last {
        true => (wins[first] as f64 >= NEARLY_ALL * processes.len() as f64)
            .then_some(Shape::SameThread(first, [wins[first], processes.len()])),
        false => Some(Shape::BlockOfThreads([first, last])),
    });
    let stands_out = |own: &Candidate| {
        // What recurs in process after process is a pattern, however much those differ.
        let recurs = matches!(own.shape, Shape::SameThread(_, [wins, _]) if wins >= MANY);
        (recurs || all.explained_by(own.group) >= MOSTLY)
            && all.has_above(own.group, own.tries, step_s)
    };
    // Of equals the last wins: a node is its processes too.
    let candidates = [of_threads, of_processes, of_nodes]
        .into_iter()
        .flatten()
        .filter(stands_out);
    let best = candidates.max_by_key(|own| (all.explained_by(own.group) * 1e6).round() as i64)?;
    Some(Pattern {
        lead_s: best.group.mean() - all.mean(),
        shape: best.shape,
    })
}

/// The unbroken stretch of `units` around the heaviest that lies above the middle between that and
/// the lightest, with the `shape` that its ends give it.
fn heaviest(units: &[Moments], shape: impl Fn([usize; 2]) -> Option<Shape>) -> Option<Candidate> {
    let staffed = || {
        units
            .iter()
            .enumerate()
            .filter(|(_, unit)| unit.count > 0.0)
    };
    let means = || staffed().map(|(at, unit)| (at, unit.mean()));
    let (top, most_s) = means().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let middle_s = f64::midpoint(
        most_s,
        means().map(|(_, mean_s)| mean_s).fold(most_s, f64::min),
    );
    let is_heavy = |unit: &&Moments| unit.mean() > middle_s;
    let first = top - units[..top].iter().rev().take_while(is_heavy).count();
    let last = top + units[top + 1..].iter().take_while(is_heavy).count();
    let count = units.len() as f64;
    Some(Candidate {
        shape: shape([first, last])?,
        group: units[first..=last]
            .iter()
            .copied()
            .fold(Moments::default(), Moments::joined),
        tries: if first == last { count } else { count * count },
    })
}

fn name_of([first, last]: [&Worker<'_>; 2]) -> String {
    let (is_one, first, last) = (first.is_beside(last), first.process, last.process);
    match (first.mpi_rank.zip(last.mpi_rank), is_one) {
        (Some((rank, _)), true) => format!("Rank {rank}"),
        (Some((from, to)), false) => format!("Ranks {from} to {to}"),
        (None, true) => format!("Process {}", first.pid),
        (None, false) => format!("Processes {} to {}", first.pid, last.pid),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::{case::blank, workers::ProcessRow};

    /// Two nodes, with `time_s` by the number of a process and of a thread in it.
    fn found(shape: [i32; 2], mut time_s: impl FnMut(i32, i32) -> f64) -> (bool, Option<Shape>) {
        let node = |pid| if 2 * pid < shape[0] { "a" } else { "b" };
        let processes = Vec::from_iter((0..shape[0]).map(|pid| ProcessRow {
            node: node(pid),
            pid,
            ..blank()
        }));
        let mut threads = Vec::new();
        for (process, number) in processes
            .iter()
            .flat_map(|own| (0..shape[1]).map(move |at| (own, at)))
        {
            let (is_main, load_s) = (number == 0, time_s(process.pid, number));
            threads.push(Worker {
                process,
                is_main,
                load_s,
                row: 0,
                knows_waiting: false,
            });
        }
        let workers = Vec::from_iter(&threads);
        let has_lead = lead_of_mains_s(&workers, 0.01).is_some();
        (
            has_lead,
            find(&workers, has_lead, 0.01).map(|pattern| pattern.shape),
        )
    }

    #[test]
    fn each_planted_pattern_is_named() {
        let heavy = |is_heavy: fn(i32, i32) -> bool| {
            found(
                [8, 8],
                |pid, number| if is_heavy(pid, number) { 110.0 } else { 100.0 },
            )
        };
        assert_eq!(heavy(|_, number| number == 0), (true, None));
        assert_eq!(
            heavy(|_, number| number == 3).1,
            Some(Shape::SameThread(3, [8, 8]))
        );
        assert_eq!(
            heavy(|_, number| number < 3),
            (false, Some(Shape::BlockOfThreads([0, 2])))
        );
        assert_eq!(
            heavy(|pid, _| pid == 5).1,
            Some(Shape::Processes("Process 5".into()))
        );
        assert_eq!(heavy(|pid, _| pid >= 4).1, Some(Shape::Node("b".into())));
    }

    #[test]
    fn a_thread_that_leads_in_every_process_is_seen_among_unlike_processes() {
        let time_s = |pid, number| f64::from(100 + 3 * (pid % 5) + 9 * i32::from(number == 1));
        assert_eq!(
            found([12, 8], time_s).1,
            Some(Shape::SameThread(1, [12, 12]))
        );
    }

    #[test]
    fn noise_shows_a_pattern_in_at_most_one_run_of_a_hundred() {
        let mut rng = fastrand::Rng::with_seed(1);
        for shape in [
            [1, 2],
            [1, 4],
            [1, 12],
            [2, 2],
            [4, 1],
            [16, 1],
            [2, 8],
            [8, 8],
        ] {
            let mut noisy = |_, _| {
                100.0
                    + 3.0
                        * (-2.0 * (1.0 - rng.f64()).ln()).sqrt()
                        * (std::f64::consts::TAU * rng.f64()).cos()
            };
            let alarms = (0..1000)
                .filter(|_| found(shape, &mut noisy) != (false, None))
                .count();
            assert!(alarms <= 10, "{alarms} in {shape:?}");
        }
    }
}
