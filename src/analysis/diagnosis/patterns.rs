//! The shapes that an imbalance can have, as far as the workers' times alone show them. Each is
//! tested against noise.

use crate::base::text::shortened;
use crate::stats::contrast::Moments;
use crate::table::typed::typed_row;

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
    /// These two have the place of the first thread of each, among the threads of the run.
    Processes {
        first: usize,
        last: usize,
    },
    Node(usize),
}

typed_row! {
    /// What names a thread's process and node in a sentence.
    pub(super) struct ProcessName<'a> {
        from NodeFacts { node: &'a str, }
        from ProcessFacts { pid: i32, mpi_rank: Option<i32>, }
    }
}

pub(super) struct Pattern {
    pub shape: Shape,
    /// How much longer its workers took than the mean of all.
    pub lead_s: f64,
    /// The name of its node or its processes. It is empty until [`Pattern::find_name`] gives it.
    pub name: String,
}

impl Pattern {
    pub fn needs_name(&self) -> bool {
        matches!(self.shape, Shape::Processes { .. } | Shape::Node(_))
    }

    /// `name_at` takes the place of a thread in its run.
    pub fn find_name<'a>(&self, name_at: impl Fn(usize) -> ProcessName<'a>) -> Option<String> {
        match self.shape {
            Shape::Processes { first, last } => Some(name_of_processes(
                &[first, last].map(name_at),
                first == last,
            )),
            Shape::Node(place) => Some(shortened(name_at(place).node, 40).into_owned()),
            Shape::SameThread { .. } | Shape::BlockOfThreads { .. } => None,
        }
    }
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
    /// The place of its node's first thread in the run, and that of its own.
    node_place: usize,
    place: usize,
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
    pub fn begin_process(&mut self, node_place: usize, place: usize) {
        self.processes.push(Process {
            node_place,
            place,
            ..Process::default()
        });
    }

    pub fn add_main(&mut self, load_s: f64) {
        self.mains = self.mains.with(load_s);
        if let Some(process) = self.processes.last_mut() {
            process.main_s = Some(load_s);
        }
    }

    /// Adds the next workers of the current process, none of which is its main thread.
    pub fn add_others(&mut self, loads: &[f64]) {
        let Some(process) = self.processes.last_mut() else {
            return;
        };
        let earlier = process.others.count;
        if self.others_by_number.len() < earlier + loads.len() {
            self.others_by_number
                .resize(earlier + loads.len(), Moments::default());
        }
        for (moments, &load_s) in self.others_by_number[earlier..].iter_mut().zip(loads) {
            *moments = moments.with(load_s);
        }
        process.others = loads.iter().copied().fold(process.others, Moments::with);
        let longest_s = loads.iter().copied().fold(0.0, f64::max);
        if longest_s >= process.busiest_s {
            let offset = loads.iter().rposition(|&load_s| load_s >= longest_s);
            process.busiest_number = offset.map(|offset| earlier + offset + 1);
            process.busiest_s = longest_s;
        }
    }

    pub fn moments(&self, without_mains: bool) -> Moments {
        sum(&self.processes, without_mains)
    }

    fn main_times(&self) -> impl Iterator<Item = f64> {
        self.processes.iter().filter_map(|process| process.main_s)
    }

    pub fn longest_s(&self, without_mains: bool) -> f64 {
        let of_others = self.processes.iter().map(|process| process.busiest_s);
        let of_mains = self.main_times().filter(|_| !without_mains);
        of_others.chain(of_mains).fold(0.0, f64::max)
    }

    /// What the main threads add to the imbalance, if each took longer than every other worker.
    pub fn lead_of_mains_s(&self, step_s: f64) -> Option<f64> {
        let shortest_main_s = self.main_times().reduce(f64::min)?;
        let workers = self.moments(false);
        let mains_lead =
            shortest_main_s > self.longest_s(true) && workers.has_above(self.mains, 1.0, step_s);
        mains_lead.then(|| self.mains.mean() - workers.mean())
    }

    pub fn has_outlier(&self, without_mains: bool) -> bool {
        let longest_s = self.longest_s(without_mains);
        self.moments(without_mains).has_outlier(longest_s)
    }

    /// The pattern that explains most of the workers' times, if one stands out.
    pub fn find_pattern(&self, without_mains: bool, step_s: f64) -> Option<Pattern> {
        let workers = self.moments(without_mains);
        let nodes: Vec<_> = self
            .processes
            .chunk_by(|a, b| a.node_place == b.node_place)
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
            Level::Process => Shape::Processes {
                first: self.processes[first].place,
                last: self.processes[last].place,
            },
            Level::Node => Shape::Node(nodes[first][0].node_place),
        };
        Some(Pattern {
            shape,
            lead_s: best.group.mean() - workers.mean(),
            name: String::new(),
        })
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
            loads.add_others(&Vec::from_iter(
                (1..threads).map(|number| time_s(process, number)),
            ));
        }
        let mains_lead = loads.lead_of_mains_s(0.01).is_some();
        let pattern = loads.find_pattern(mains_lead, 0.01);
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
    fn each_planted_pattern_is_found() {
        assert_eq!(with_heavy(|_, number| number == 0), (true, None));
        assert_eq!(with_heavy(|_, number| number == 3).1, same_thread(3, 8));
        assert_eq!(
            with_heavy(|_, number| number < 3),
            (false, Some(Shape::BlockOfThreads { first: 0, last: 2 }))
        );
        assert_eq!(
            with_heavy(|process, _| process == 5).1,
            Some(Shape::Processes { first: 5, last: 5 })
        );
        assert_eq!(
            with_heavy(|process, _| process >= 4).1,
            Some(Shape::Node(1))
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
