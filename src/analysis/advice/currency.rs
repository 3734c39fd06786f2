//! Which runs are out of date. That drops old code, losing builds and disturbed runs.

use crate::analysis::diagnosis::Figures;
use crate::analysis::groups;
use crate::analysis::matching::suspects;
use crate::analysis::run::Run;

/// A run that took over this many times as long as like ones is behind them.
pub(super) const BEHIND: f64 = 1.1;

/// Like runs of one group, in the order of time.
pub(super) struct History<'a> {
    /// Those that have a date, and did not die.
    pub dated: Vec<Run<'a>>,
    /// Each day with the median time of its fastest build.
    pub days: Vec<(i64, f64)>,
    pub out_of_date: Vec<Run<'a>>,
}

/// What tells one build from another.
pub(super) fn build<'a>(run: Run<'a>, figures: &[Figures<'a>]) -> [Option<&'a str>; 3] {
    [
        run.executable,
        figures[run.index].compiler_flags,
        figures[run.index].variant,
    ]
}

/// Those of the `runs` of one group.
pub(super) fn histories<'a>(runs: &[Run<'a>], figures: &[Figures<'a>]) -> Vec<History<'a>> {
    let dated = runs.iter().copied().filter(|run| run.day().is_some());
    let series = groups::gather(dated, |&run| {
        // A time without a wall time is only a lower bound, and so no match for one with.
        let layout = (
            run.nodes,
            run.processes,
            run.workers,
            run.wall_time_s.is_some(),
        );
        (
            run.app,
            run.machine_kind,
            layout,
            run.command.as_deref(),
            run.dataset,
        )
    });
    series
        .into_iter()
        .map(|runs| History::of(runs, figures))
        .collect()
}

impl<'a> History<'a> {
    fn of(mut runs: Vec<Run<'a>>, figures: &[Figures<'a>]) -> Self {
        runs.sort_by_cached_key(|run| (run.day(), run.chronology()));
        let dated = suspects::in_history(&runs).valid;
        let fastest = |runs: &[Run<'a>]| {
            let builds = groups::gather(runs.iter().copied(), |run| build(run, figures));
            let medians = builds
                .iter()
                .filter_map(|runs| groups::median(runs, |run| Some(run.time_s())));
            runs[0].day().zip(medians.reduce(f64::min))
        };
        let days: Vec<_> = dated
            .chunk_by(|a, b| a.day() == b.day())
            .filter_map(fastest)
            .collect();

        let (mut later_days, mut best_s, mut out_of_date) =
            (days.iter().rev().peekable(), f64::INFINITY, Vec::new());
        for &run in runs.iter().rev() {
            while let Some((_, time_s)) = later_days.next_if(|(day, _)| Some(*day) >= run.day()) {
                best_s = best_s.min(*time_s);
            }
            out_of_date.extend((run.time_s() > BEHIND * best_s).then_some(run));
        }
        Self {
            dated,
            days,
            out_of_date,
        }
    }
}
