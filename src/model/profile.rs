//! Where a run's threads spent their time, and what each function adds to the imbalance.

use super::{Run, family};
use crate::schema::{FunctionRow, LoopRow};
use serde::{Deserialize, Serialize};

/// The functions of all of a run's threads, or of none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// `csv` or `page`. A repair of `functions` loses it, and the locations with it.
    pub origin: Option<String>,
    /// In the order in which `times` first names them.
    pub functions: Vec<Function>,
    /// By thread, with one for each function that the thread ran.
    pub times: Vec<FunctionTime>,
    pub loops: Vec<LoopRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Function {
    pub module: String,
    pub name: String,
    pub location: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FunctionTime {
    /// A place in [`Run::threads`].
    pub thread: u32,
    /// A place in [`Profile::functions`].
    pub function: u32,
    pub time_s: f64,
    pub wait_s: f64,
}

impl FunctionTime {
    pub fn useful_s(&self) -> f64 {
        self.time_s - self.wait_s
    }
}

impl Profile {
    pub fn has_whole_functions(&self) -> bool {
        !self.times.is_empty() && self.origin.is_some()
    }
    /// The rows of the threads' loop files that its loops come from.
    pub fn loop_listings(&self) -> u32 {
        self.loops
            .iter()
            .filter_map(|row| row.loop_threads)
            .map(i32::unsigned_abs)
            .fold(0, u32::saturating_add)
    }

    pub fn has_loop_quality(&self) -> bool {
        self.loops.iter().any(|row| row.vector_speedup.is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty() && self.loops.is_empty()
    }
}

/// Fills `vector_gain_s`.
pub(crate) fn price_loops(run: &mut Run) {
    let workers = f64::from(run.facts.workers);
    for row in &mut run.profile.loops {
        row.vector_gain_s =
            row.vector_speedup.map(|speedup| row.sum_s / workers * (1.0 - 1.0 / speedup));
    }
}

/// The place of the worker with the most useful time in functions. The longest time would not do:
/// spinning makes that arbitrary.
pub(crate) fn critical_thread(run: &Run) -> Option<usize> {
    let mut useful = vec![0.0; run.facts.threads as usize];
    for time in &run.profile.times {
        useful[time.thread as usize] += time.useful_s();
    }
    let mut critical = None;
    for (place, (.., thread)) in run.threads().enumerate() {
        if !thread.is_helper() && critical.is_none_or(|best| useful[place] > useful[best]) {
            critical = Some(place);
        }
    }
    critical
}

/// The run's rows of `functions`, in the order of [`Profile::functions`].
pub(crate) fn function_rows(run: &Run) -> Vec<FunctionRow> {
    let profile = &run.profile;
    let blank = |function: &Function| FunctionRow {
        module: function.module.clone(),
        function: function.name.clone(),
        family: family::of(&function.module, &function.name),
        location: function.location.clone(),
        origin: profile.origin.clone(),
        ..Default::default()
    };
    let mut rows: Vec<_> = profile.functions.iter().map(blank).collect();
    let is_worker: Vec<_> = run.threads().map(|(.., thread)| !thread.is_helper()).collect();
    let critical = critical_thread(run);
    for time in &profile.times {
        let row = &mut rows[time.function as usize];
        row.function_threads += 1;
        row.sum_s += time.time_s;
        row.max_s = row.max_s.max(time.time_s);
        row.wait_s += time.wait_s;
        if is_worker[time.thread as usize] {
            row.work_s += time.useful_s();
            row.spread_s = row.spread_s.max(time.useful_s());
        }
        if Some(time.thread as usize) == critical {
            row.excess_s = time.useful_s();
        }
    }
    for row in &mut rows {
        row.work_s /= f64::from(run.facts.workers);
        row.excess_s -= row.work_s;
        row.spread_s = (row.spread_s - row.work_s).max(0.0);
    }
    rows
}
