//! One series of a scaling study: its layouts, each set against the baseline.

use crate::analysis::groups::{self, median};
use crate::analysis::matching::suspects::{self, Expected, Screened};
use crate::analysis::run::RunRow;
use crate::model::metrics;
use crate::stats::{Sample, ratio};
use itertools::Itertools;

/// A layout scales well if it has at least this efficiency.
pub(crate) const GOOD_EFFICIENCY: f64 = 0.7;
/// Above this efficiency, something other than the number of workers has changed.
const TOO_GOOD_EFFICIENCY: f64 = 1.2;

/// The runs of a series that have one layout.
pub(crate) struct Layout<'a> {
    pub runs: Vec<&'a RunRow<'a>>,
    pub workers: f64,
    pub time: Sample,
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
    /// The baseline's summed useful time over this layout's, in strong scaling.
    pub computation_efficiency: Option<f64>,
    /// Whether all its runs may have crashed. It keeps its figures, but never wins.
    pub is_suspect: bool,
    /// Whether no layout of as many workers is faster.
    pub is_best: bool,
    /// Whether another layout has as many workers.
    pub has_rival: bool,
}

pub(crate) struct Series<'a> {
    /// They are sorted by their number of workers, and then the fastest comes first.
    pub layouts: Vec<Layout<'a>>,
    pub base_time: f64,
    pub base_workers: f64,
    /// Whether all runs of the baseline may have crashed.
    pub is_base_suspect: bool,
    pub(super) suspects: Vec<&'a RunRow<'a>>,
}

/// What the layouts are measured against.
struct Baseline<'a> {
    time_s: f64,
    workers: f64,
    useful_s: Option<f64>,
    /// What a run should take. It is `None` if the baseline is itself suspect.
    expected: Option<Expected>,
    suspects: Vec<&'a RunRow<'a>>,
}

impl<'a> Baseline<'a> {
    /// Its `runs` are suspect only if they are so against every layout with more workers.
    fn new(runs: Vec<&'a RunRow<'a>>, layouts: &[Vec<&'a RunRow<'a>>]) -> Option<Self> {
        let workers = runs.first()?.workers;
        let least_expected = layouts
            .iter()
            .filter(|runs| runs[0].workers > workers)
            .filter_map(|runs| Expected::from_runs(runs))
            .reduce(|a, b| Expected {
                time_s: a.time_s.min(b.time_s),
                work_s: a.work_s.min(b.work_s),
            });
        let Screened { valid, suspect } = suspects::screen(runs, least_expected);
        let runs = if valid.is_empty() { &suspect } else { &valid };
        Some(Self {
            time_s: median(runs, |run| Some(run.time_s()))?,
            workers: workers.into(),
            useful_s: useful_s(runs),
            expected: Expected::from_runs(&valid),
            suspects: suspect,
        })
    }

    fn ideal_speedup(&self, workers: i32, is_weak: bool) -> f64 {
        if is_weak {
            1.0
        } else {
            f64::from(workers) / self.workers
        }
    }

    /// Divides the runs of one layout into the valid and the suspect.
    fn screen(&self, runs: Vec<&'a RunRow<'a>>, is_weak: bool) -> Screened<'a> {
        let ideal_speedup = self.ideal_speedup(runs[0].workers, is_weak);
        let expected = match self.expected {
            Some(expected) => Some(Expected {
                time_s: self.time_s / ideal_speedup,
                ..expected
            }),
            None => Expected::from_runs(&runs),
        };
        let is_known_suspect = |run: &&RunRow<'_>| {
            f64::from(run.workers) == self.workers
                && self
                    .suspects
                    .iter()
                    .any(|suspect| suspect.run_id == run.run_id)
        };
        let (known, others): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_known_suspect);
        let mut screened = suspects::screen(others, expected);
        screened.suspect.extend(known);
        screened
    }
}

/// The median of the workers' summed useful time, where their waiting is known.
fn useful_s(runs: &[&RunRow<'_>]) -> Option<f64> {
    median(runs, |run| run.wait_pct.map(|_| run.work_s()))
}

impl<'a> Series<'a> {
    /// It is `None` if the runs have only one layout.
    pub(super) fn new(
        runs: &[&'a RunRow<'a>],
        is_weak: bool,
        baseline: Option<&'a RunRow<'a>>,
    ) -> Option<Self> {
        let mut by_layout = groups::gather(runs.iter().copied(), |run| {
            (run.layout(), run.nodes, run.threads_per_process)
        });
        if by_layout.len() < 2 {
            return None;
        }
        groups::sort(&mut by_layout, &super::LAYOUT);
        let fewest_workers = by_layout[0][0].workers;
        let base_runs = match baseline {
            Some(run) => vec![run],
            None => Vec::from_iter(
                runs.iter()
                    .copied()
                    .filter(|run| run.workers == fewest_workers),
            ),
        };
        let base = Baseline::new(base_runs, &by_layout)?;

        let mut layouts = Vec::new();
        let mut suspects = base.suspects.clone();
        for runs in by_layout {
            let screened = base.screen(runs, is_weak);
            suspects.extend(&screened.suspect);
            layouts.push(Layout::new(screened, &base, is_weak)?);
        }
        mark_best_layouts(&mut layouts);
        Some(Self {
            layouts,
            base_time: base.time_s,
            base_workers: base.workers,
            is_base_suspect: base.expected.is_none(),
            suspects: suspects.into_iter().unique_by(|run| run.run_id).collect(),
        })
    }

    /// The run that stands for the series.
    pub fn first(&self) -> &'a RunRow<'a> {
        self.layouts[0].runs[0]
    }

    /// The layout with the most workers that has a good efficiency. Unless the problem grows with
    /// the workers, it must also be faster than every smaller one.
    pub fn largest_that_scales_well(&self, is_weak: bool) -> Option<&Layout<'a>> {
        self.layouts.iter().rfind(|layout| {
            let is_faster_than_smaller = self
                .layouts
                .iter()
                .filter(|other| other.workers < layout.workers)
                .all(|other| layout.ranked_time() < other.ranked_time());
            layout.is_best
                && layout.efficiency >= Some(GOOD_EFFICIENCY)
                && (is_weak || is_faster_than_smaller)
        })
    }

    pub fn fastest(&self) -> &Layout<'a> {
        self.layouts
            .iter()
            .min_by(|a, b| a.ranked_time().total_cmp(&b.ranked_time()))
            .unwrap_or(&self.layouts[0])
    }

    /// A note on an efficiency that is too good to be true.
    pub(super) fn too_good(&self) -> Option<String> {
        let (efficiency, workers) = self
            .layouts
            .iter()
            .filter(|layout| !layout.is_suspect)
            .filter_map(|layout| Some((layout.efficiency?, layout.workers)))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        (efficiency > TOO_GOOD_EFFICIENCY).then(|| {
            format!(
                "in {}, the efficiency is {efficiency:.2} on {workers} workers, so the baseline or \
                 the series is suspect: the runs may differ in more than their layout",
                self.first().app
            )
        })
    }

    /// A note on the largest layout that had far fewer CPUs than workers.
    pub fn crowding(&self) -> Option<String> {
        let crowding = self.layouts.iter().rev().find_map(|layout| {
            let used = layout.median(|run| run.cpus_used.map(f64::from));
            let busy = layout.median(|run| run.busy_cpus);
            metrics::crowding(
                layout.workers as i32,
                used.map(|cpus| cpus as i32),
                busy.map(|cpus| cpus.round() as i32),
            )
        })?;
        Some(format!(
            "in {}, {crowding}, so this measures the CPU binding and not how the program scales",
            self.first().app
        ))
    }
}

/// Sorts the layouts, and marks the fastest for each number of workers.
fn mark_best_layouts(layouts: &mut [Layout<'_>]) {
    layouts.sort_by(|a, b| {
        let by_time = a.ranked_time().total_cmp(&b.ranked_time());
        a.workers.total_cmp(&b.workers).then(by_time)
    });
    for rivals in layouts.chunk_by_mut(|a, b| a.workers == b.workers) {
        let fastest_s = rivals[0].time.median();
        let has_rival = rivals.len() > 1;
        for layout in rivals {
            layout.is_best = !layout.is_suspect && layout.time.median() == fastest_s;
            layout.has_rival = has_rival;
        }
    }
}

impl<'a> Layout<'a> {
    /// Suspect runs are in its figures only if it has no others.
    fn new(screened: Screened<'a>, base: &Baseline<'_>, is_weak: bool) -> Option<Self> {
        let is_suspect = screened.valid.is_empty();
        let runs = if is_suspect {
            screened.suspect
        } else {
            screened.valid
        };
        let time = groups::sample(&runs, |run| Some(run.time_s()))?;
        let workers = runs[0].workers;
        let speedup = ratio(base.time_s, time.median());
        let computation_efficiency = match (base.useful_s, useful_s(&runs)) {
            (Some(base_s), Some(useful_s)) if !is_weak => ratio(base_s, useful_s),
            _ => None,
        };
        Some(Self {
            runs,
            workers: workers.into(),
            time,
            speedup,
            efficiency: speedup.map(|speedup| speedup / base.ideal_speedup(workers, is_weak)),
            computation_efficiency,
            is_suspect,
            is_best: false,
            has_rival: false,
        })
    }

    pub fn median(&self, figure: impl Fn(&RunRow<'_>) -> Option<f64>) -> Option<f64> {
        median(&self.runs, figure)
    }

    pub fn cores_used(&self) -> Option<f64> {
        self.median(|run| run.cores_used.map(f64::from))
    }

    /// Its median time, except that a suspect layout counts as the slowest.
    fn ranked_time(&self) -> f64 {
        if self.is_suspect {
            f64::INFINITY
        } else {
            self.time.median()
        }
    }
}
