//! The shapes that an imbalance can have, as far as the workers' times alone show them. Each is
//! tested against noise.

use super::workers::ProcessName;
use crate::base::text::shortened;
use crate::stats::contrast::Moments;

/// A pattern must account for this share of the scatter of the times.
const LEAST_EXPLAINED: f64 = 0.4;
/// One thread stands out only if it is the busiest in this share of the processes.
const LEAST_SHARE_OF_WINS: f64 = 0.9;
/// A thread that is the busiest in this many processes is a pattern, however much those differ.
const RECURRING_WINS: usize = 4;

/// Threads are numbered in each process. The main thread has the number 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// The thread with this `number` is the busiest in `wins` of the `processes`.
    SameThread {
        number: usize,
        wins: usize,
        processes: usize,
    },
    BlockOfThreads {
        first: usize,
        last: usize,
    },
    /// One process or a range of them, as a sentence names them.
    Processes(String),
    Node(String),
}

pub(super) struct Pattern {
    pub shape: Shape,
    /// How much longer its workers took than the mean of all.
    pub lead_s: f64,
}

/// The times that a run's workers are judged by, summed by process and by thread number.
#[derive(Default)]
pub(super) struct Loads {
    processes: Vec<Process>,
    mains: Moments,
    /// The first entry is of the threads with the number 1.
    others_by_number: Vec<Moments>,
}

#[derive(Default)]
struct Process {
    /// The first row of its node in `threads`, and its own.
    node_row: usize,
    row: usize,
    main_s: Option<f64>,
    others: Moments,
    /// The number and the time of the busiest thread besides the main one.
    busiest_number: Option<usize>,
    busiest_s: f64,
}

impl Process {
    fn moments(&self, without_main: bool) -> Moments {
        match self.main_s {
            Some(main_s) if !without_main => self.others.with(main_s),
            _ => self.others,
        }
    }

    fn winner(&self, without_main: bool) -> Option<usize> {
        let main_wins = |main_s| self.busiest_number.is_none() || main_s > self.busiest_s;
        if !without_main && self.main_s.is_some_and(main_wins) {
            return Some(0);
        }
        self.busiest_number
    }
}

#[derive(Clone, Copy)]
enum Level {
    Thread,
    Process,
    Node,
}

/// Neighbouring threads, processes or nodes that may stand out.
struct Stretch {
    level: Level,
    first: usize,
    last: usize,
    group: Moments,
    /// The number of such stretches, of which noise alone makes one the heaviest.
    tries: f64,
}

impl Loads {
    pub fn begin_process(&mut self, node_row: usize, row: usize) {
        self.processes.push(Process {
            node_row,
            row,
            ..Process::default()
        });
    }

    pub fn add_main(&mut self, load_s: f64) {
        self.mains = self.mains.with(load_s);
        if let Some(process) = self.processes.last_mut() {
            process.main_s = Some(load_s);
        }
    }

    /// Adds the next worker of the current process that is not its main thread.
    pub fn add_other(&mut self, load_s: f64) {
        let Some(process) = self.processes.last_mut() else {
            return;
        };
        let place = process.others.count;
        process.others = process.others.with(load_s);
        if load_s >= process.busiest_s {
            process.busiest_number = Some(place + 1);
            process.busiest_s = load_s;
        }
        match self.others_by_number.get_mut(place) {
            Some(moments) => *moments = moments.with(load_s),
            None => self.others_by_number.push(Moments::default().with(load_s)),
        }
    }

    fn moments(&self, without_mains: bool) -> Moments {
        sum(&self.processes, without_mains)
    }

    fn main_times(&self) -> impl Iterator<Item = f64> {
        self.processes.iter().filter_map(|process| process.main_s)
    }

    fn longest_other_s(&self) -> f64 {
        let times = self.processes.iter().map(|process| process.busiest_s);
        times.fold(0.0, f64::max)
    }

    /// What the main threads add to the imbalance, if each took longer than every other worker.
    pub fn lead_of_mains_s(&self, step_s: f64) -> Option<f64> {
        let shortest_main_s = self.main_times().reduce(f64::min)?;
        let workers = self.moments(false);
        let mains_lead =
            shortest_main_s > self.longest_other_s() && workers.has_above(self.mains, 1.0, step_s);
        mains_lead.then(|| self.mains.mean() - workers.mean())
    }

    pub fn has_outlier(&self, without_mains: bool) -> bool {
        let mut longest_s = self.longest_other_s();
        if !without_mains {
            longest_s = self.main_times().fold(longest_s, f64::max);
        }
        self.moments(without_mains).has_outlier(longest_s)
    }

    /// The pattern that explains most of the workers' times, if one stands out.
    pub fn find_pattern<'a>(
        &self,
        without_mains: bool,
        step_s: f64,
        name_at: impl Fn(usize) -> ProcessName<'a>,
    ) -> Option<Pattern> {
        let workers = self.moments(without_mains);
        let nodes: Vec<_> = self
            .processes
            .chunk_by(|a, b| a.node_row == b.node_row)
            .collect();
        let by_node: Vec<_> = nodes.iter().map(|node| sum(node, without_mains)).collect();
        let by_process: Vec<_> = self
            .processes
            .iter()
            .map(|process| process.moments(without_mains))
            .collect();
        let mut by_number = vec![Moments::default()];
        if !without_mains {
            by_number[0] = self.mains;
        }
        by_number.extend(&self.others_by_number);

        let candidates = [
            heaviest(Level::Thread, &by_number),
            heaviest(Level::Process, &by_process),
            heaviest(Level::Node, &by_node),
        ];
        // A node explains as much as its processes do. Of equal candidates the last one wins.
        let best = candidates
            .into_iter()
            .flatten()
            .filter(|stretch| self.explains_enough(stretch, workers, without_mains))
            .filter(|stretch| workers.has_above(stretch.group, stretch.tries, step_s))
            .max_by_key(|stretch| (workers.explained_by(stretch.group) * 1e6).round() as i64)?;

        let Stretch { first, last, .. } = best;
        let shape = match best.level {
            Level::Thread if first == last => Shape::SameThread {
                number: first,
                wins: self.wins(first, without_mains),
                processes: self.processes.len(),
            },
            Level::Thread => Shape::BlockOfThreads { first, last },
            Level::Process => {
                let ends = [first, last].map(|place| name_at(self.processes[place].row));
                Shape::Processes(name_of_processes(&ends, first == last))
            }
            Level::Node => {
                let name = name_at(nodes[first][0].row);
                Shape::Node(shortened(name.node, 40).into_owned())
            }
        };
        let lead_s = best.group.mean() - workers.mean();
        Some(Pattern { shape, lead_s })
    }

    fn explains_enough(&self, stretch: &Stretch, workers: Moments, without_mains: bool) -> bool {
        let explains_most = workers.explained_by(stretch.group) >= LEAST_EXPLAINED;
        let is_single = stretch.first == stretch.last;
        match stretch.level {
            Level::Thread if is_single => {
                let wins = self.wins(stretch.first, without_mains);
                wins as f64 >= LEAST_SHARE_OF_WINS * self.processes.len() as f64
                    && (explains_most || wins >= RECURRING_WINS)
            }
            Level::Thread | Level::Process => explains_most,
            Level::Node => is_single && explains_most,
        }
    }

    /// The number of processes in which the thread with this `number` is the busiest.
    fn wins(&self, number: usize, without_mains: bool) -> usize {
        self.processes
            .iter()
            .filter(|process| process.winner(without_mains) == Some(number))
            .count()
    }
}

fn sum(processes: &[Process], without_mains: bool) -> Moments {
    processes
        .iter()
        .map(|process| process.moments(without_mains))
        .fold(Moments::default(), Moments::joined)
}

/// The unbroken stretch of `units` around the heaviest one. It reaches as far as they lie above the
/// middle between the heaviest and the lightest.
fn heaviest(level: Level, units: &[Moments]) -> Option<Stretch> {
    let means = units
        .iter()
        .enumerate()
        .filter(|(_, unit)| unit.count > 0)
        .map(|(place, unit)| (place, unit.mean()));
    let (top, heaviest_s) = means.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let lightest_s = means.map(|(_, mean_s)| mean_s).fold(heaviest_s, f64::min);
    let middle_s = f64::midpoint(heaviest_s, lightest_s);
    let is_heavy = |unit: &&Moments| unit.mean() > middle_s;
    let first = top - units[..top].iter().rev().take_while(is_heavy).count();
    let last = top + units[top + 1..].iter().take_while(is_heavy).count();
    let count = units.len() as f64;
    Some(Stretch {
        level,
        first,
        last,
        group: units[first..=last]
            .iter()
            .copied()
            .fold(Moments::default(), Moments::joined),
        tries: if first == last { count } else { count * count },
    })
}

fn name_of_processes([first, last]: &[ProcessName<'_>; 2], is_single: bool) -> String {
    match first.mpi_rank.zip(last.mpi_rank) {
        Some((rank, _)) if is_single => format!("Rank {rank}"),
        Some((from, to)) => format!("Ranks {from} to {to}"),
        None if is_single => format!("Process {}", first.pid),
        None => format!("Processes {} to {}", first.pid, last.pid),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::blank;

    /// Whether the main threads lead, and the pattern, of so many processes and threads on two
    /// nodes. `time_s` gets the number of a process and of a thread in it.
    fn found(
        [processes, threads]: [usize; 2],
        mut time_s: impl FnMut(usize, usize) -> f64,
    ) -> (bool, Option<Shape>) {
        let node_of = |process| usize::from(2 * process >= processes);
        let mut loads = Loads::default();
        for process in 0..processes {
            loads.begin_process(node_of(process), process);
            loads.add_main(time_s(process, 0));
            for number in 1..threads {
                loads.add_other(time_s(process, number));
            }
        }
        let name_at = |process| ProcessName {
            node: ["a", "b"][node_of(process)],
            pid: process as i32,
            ..blank()
        };
        let mains_lead = loads.lead_of_mains_s(0.01).is_some();
        let pattern = loads.find_pattern(mains_lead, 0.01, name_at);
        (mains_lead, pattern.map(|pattern| pattern.shape))
    }

    fn with_heavy(is_heavy: fn(usize, usize) -> bool) -> (bool, Option<Shape>) {
        found([8, 8], |process, number| {
            100.0 + 10.0 * f64::from(is_heavy(process, number))
        })
    }

    fn same_thread(number: usize, processes: usize) -> Option<Shape> {
        Some(Shape::SameThread {
            number,
            wins: processes,
            processes,
        })
    }

    #[test]
    fn each_planted_pattern_is_named() {
        assert_eq!(with_heavy(|_, number| number == 0), (true, None));
        assert_eq!(with_heavy(|_, number| number == 3).1, same_thread(3, 8));
        assert_eq!(
            with_heavy(|_, number| number < 3),
            (false, Some(Shape::BlockOfThreads { first: 0, last: 2 }))
        );
        assert_eq!(
            with_heavy(|process, _| process == 5).1,
            Some(Shape::Processes("Process 5".into()))
        );
        assert_eq!(
            with_heavy(|process, _| process >= 4).1,
            Some(Shape::Node("b".into()))
        );
    }

    #[test]
    fn a_thread_that_leads_in_every_process_is_seen_among_unlike_processes() {
        let time_s =
            |process, number| (100 + 3 * (process % 5) + 9 * usize::from(number == 1)) as f64;
        assert_eq!(found([12, 8], time_s).1, same_thread(1, 12));
    }

    #[test]
    fn noise_shows_a_pattern_in_at_most_one_run_of_a_hundred() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noisy_s = |_, _| {
            let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
            100.0 + 3.0 * radius * (std::f64::consts::TAU * rng.f64()).cos()
        };
        let of_one_process = [[1, 2], [1, 4], [1, 12]];
        let of_several = [[2, 2], [4, 1], [16, 1], [2, 8], [8, 8]];
        for layout in of_one_process.into_iter().chain(of_several) {
            let alarms = (0..1000)
                .filter(|_| found(layout, &mut noisy_s) != (false, None))
                .count();
            assert!(alarms <= 10, "{alarms} in {layout:?}");
        }
    }
}
