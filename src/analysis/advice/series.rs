//! The matching runs of one group, in their order.

use crate::analysis::diagnosis::Kind;
use crate::analysis::groups;
use crate::analysis::matching::{Order, suspects};
use crate::analysis::run::RunRow;
use foldhash::HashMap;
use std::hash::Hash;

/// Runs of the same problem and layout on the same kind of machine. Their builds can differ, so that
/// a change of flags can fix a finding.
pub(super) struct Series<'a> {
    /// The oldest comes first.
    pub valid: Vec<&'a RunRow<'a>>,
    pub suspect: Vec<&'a RunRow<'a>>,
}

/// One way to divide a group into series.
struct Division<'a> {
    series: Vec<Series<'a>>,
    /// The number of each run's series, by `run.index`. A run without a date or a value of
    /// `--along` is in none.
    numbers: HashMap<usize, usize>,
}

pub(super) struct SeriesOfGroup<'a> {
    by_layout: Division<'a>,
    /// Fixing `unused` changes the layout, so that kind goes by what was declared.
    by_declared_layout: Division<'a>,
}

impl<'a> SeriesOfGroup<'a> {
    pub fn new(runs: &[&'a RunRow<'a>], order: &Order, has_unused: bool) -> Self {
        let by_layout = Division::new(runs, order, |run| (run.layout(), run.machine_kind()));
        let runs = if has_unused { runs } else { &[] };
        let by_declared_layout = Division::new(runs, order, |run| {
            let declared = (run.declared_processes, run.omp_num_threads);
            (declared, run.machine_kind().name)
        });
        Self {
            by_layout,
            by_declared_layout,
        }
    }

    fn division(&self, kind: Kind) -> &Division<'a> {
        match kind {
            Kind::Unused => &self.by_declared_layout,
            _ => &self.by_layout,
        }
    }

    /// The number of the series in which a `kind` of finding of this `run` is followed.
    pub fn number(&self, kind: Kind, run: &RunRow<'_>) -> Option<usize> {
        self.division(kind).numbers.get(&run.index).copied()
    }

    pub fn get(&self, kind: Kind, number: usize) -> &Series<'a> {
        &self.division(kind).series[number]
    }

    pub fn suspects(&self) -> impl Iterator<Item = &'a RunRow<'a>> {
        let series = self.by_layout.series.iter();
        series.flat_map(|series| series.suspect.iter().copied())
    }
}

impl<'a> Division<'a> {
    fn new<K: Hash + Eq>(
        runs: &[&'a RunRow<'a>],
        order: &Order,
        layout: impl Fn(&'a RunRow<'a>) -> K,
    ) -> Self {
        let placed = runs.iter().copied().filter(|run| order.has_place(run));
        // Without a wall time, a run's time is only a lower bound, and no match for a real one.
        let matching = groups::gather(placed, |&run| {
            (run.problem(), layout(run), run.wall_time_s.is_some())
        });
        let mut division = Self {
            series: Vec::new(),
            numbers: HashMap::default(),
        };
        for (number, runs) in matching.into_iter().enumerate() {
            for run in &runs {
                division.numbers.insert(run.index, number);
            }
            division.series.push(Series::new(runs, order));
        }
        division
    }
}

impl<'a> Series<'a> {
    fn new(mut runs: Vec<&'a RunRow<'a>>, order: &Order) -> Self {
        runs.sort_by_key(|run| run.position);
        // Among runs with the same time, the fastest count as the newest.
        for tied in runs.chunk_by_mut(|a, b| order.compare(a, b).is_eq()) {
            tied.sort_by(|a, b| b.time_s().total_cmp(&a.time_s()));
        }
        let screened = suspects::screen_history(&runs);
        Self {
            valid: screened.valid,
            suspect: screened.suspect,
        }
    }
}
