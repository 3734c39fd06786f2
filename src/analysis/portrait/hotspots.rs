//! A run's profile: its functions by their share of the time, each with its hottest loops.

use crate::analysis::diagnosis::is_atomic_function;
use crate::model::{Run, profile};
use crate::schema::LoopRow;
use crate::stats::ratio;
use std::collections::BTreeMap;

const MOST_FUNCTIONS: usize = 8;
const MOST_LOOPS: usize = 3;
/// A function or a loop with a smaller percentage of the time is not listed.
const LEAST_PCT: f64 = 1.0;

pub(crate) struct Hotspot {
    pub function: String,
    pub module: String,
    /// Its share of all threads' time. Without function files, this is the share of its loops.
    pub share_pct: f64,
    /// The hottest comes first.
    pub loops: Vec<HotLoop>,
}

pub(crate) struct HotLoop {
    pub row: LoopRow,
    pub share_pct: f64,
}

/// A function's time over all threads.
struct FunctionTime {
    function: String,
    module: String,
    sum_s: f64,
}

/// The hottest comes first.
pub(super) fn find(run: &Run) -> Vec<Hotspot> {
    let whole_s = run.summed_time_s();
    let percent = |seconds: f64| ratio(100.0 * seconds, whole_s).unwrap_or(0.0);
    // Old versions call the program `binary` in one file and by its name in another, so the loops
    // are found by their function alone.
    let mut loops = BTreeMap::<&str, Vec<&LoopRow>>::new();
    for row in &run.profile.loops {
        loops.entry(&row.function).or_default().push(row);
    }
    let mut times = function_times(run);
    if times.is_empty() {
        times.extend(loops.values().map(|rows| time_in_loops(rows)));
    }
    times.retain(|time| percent(time.sum_s) >= LEAST_PCT);
    times.sort_by(|a, b| b.sum_s.total_cmp(&a.sum_s));

    let mut hotspots = Vec::new();
    for time in times.into_iter().take(MOST_FUNCTIONS) {
        let mut rows = loops.remove(time.function.as_str()).unwrap_or_default();
        rows.retain(|row| percent(row.sum_s) >= LEAST_PCT);
        rows.sort_by(|a, b| b.sum_s.total_cmp(&a.sum_s));
        let hot_loops = rows.into_iter().take(MOST_LOOPS).map(|row| HotLoop {
            row: row.clone(),
            share_pct: percent(row.sum_s),
        });
        hotspots.push(Hotspot {
            function: time.function,
            module: time.module,
            share_pct: percent(time.sum_s),
            loops: hot_loops.collect(),
        });
    }
    hotspots
}

/// The names inside a runtime tell its user nothing, so its waiting is one entry. Atomic updates
/// are the program's own work, though MAQAO counts them as waiting.
fn function_times(run: &Run) -> Vec<FunctionTime> {
    let mut times = Vec::new();
    let mut waiting = BTreeMap::<String, f64>::new();
    for row in profile::function_rows(run) {
        if row.wait_s > row.sum_s / 2.0 && !is_atomic_function(&row.function) {
            *waiting.entry(row.module).or_default() += row.sum_s;
        } else {
            times.push(FunctionTime {
                function: row.function,
                module: row.module,
                sum_s: row.sum_s,
            });
        }
    }
    times.extend(waiting.into_iter().map(|(module, sum_s)| FunctionTime {
        function: "(waiting)".to_owned(),
        module,
        sum_s,
    }));
    times
}

/// `loops` are all those of one function.
fn time_in_loops(loops: &[&LoopRow]) -> FunctionTime {
    FunctionTime {
        function: loops[0].function.clone(),
        module: loops[0].module.clone(),
        sum_s: loops.iter().map(|row| row.sum_s).sum(),
    }
}
