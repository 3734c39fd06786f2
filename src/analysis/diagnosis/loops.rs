//! What a run's loops say: which of them vectorising would speed up.

use crate::analysis::groups;
use crate::model::{family, location, modules};
use crate::table::typed::typed_row;

/// MAQAO's estimate must be at least this.
const LEAST_SPEEDUP: f64 = 1.2;

typed_row! {
    pub(super) struct LoopFigures<'a> {
        from LoopRow {
            module: &'a str,
            function: &'a str,
            loop_id: i32,
            location: Option<&'a str>,
            sum_s: f64,
            vector_speedup: Option<f64>,
            vectorised_pct: Option<f64>,
            vector_use_pct: Option<f64>,
            causes: Option<&'a str>,
        }
    }
}

/// The loops at one place, such as a vector body and its tail, with the mean worker's times. The
/// quality is that of the one with the largest gain.
#[derive(Default)]
pub(super) struct SlowLoops {
    /// `None` where MAQAO names no function.
    pub family: Option<String>,
    pub location: Option<String>,
    pub time_s: f64,
    pub gain_s: f64,
    pub vectorised_pct: Option<f64>,
    pub vector_use_pct: Option<f64>,
    pub causes: Option<String>,
}

impl LoopFigures<'_> {
    fn saving_s(&self) -> f64 {
        self.sum_s * (1.0 - 1.0 / self.vector_speedup.unwrap_or(1.0))
    }

    fn place(&self) -> (Option<String>, Option<String>) {
        let is_named = !["", "NA"].contains(&self.function);
        let by_id = || (!is_named).then(|| format!("loop {} of {}", self.loop_id, self.module));
        let function = is_named.then(|| family::of(self.module, self.function));
        (function, self.location.map(location::named).or_else(by_id))
    }
}

/// Those that could save the mean worker `least_s`; `None` if MAQAO has analysed no loop.
pub(super) fn slow(rows: &[LoopFigures<'_>], workers: i32, least_s: f64) -> Option<Vec<SlowLoops>> {
    rows.iter().find(|row| row.vector_speedup.is_some())?;
    let workers = f64::from(workers);
    // Several small loops can share their lines, and add up to a finding.
    let slow = rows.iter().filter(|row| {
        row.vector_speedup >= Some(LEAST_SPEEDUP)
            && row.saving_s() / workers >= least_s / 10.0
            && !modules::is_of_system(row.module)
    });
    let together = |rows: Vec<&LoopFigures<'_>>| {
        let chief = rows
            .iter()
            .max_by(|a, b| a.saving_s().total_cmp(&b.saving_s()))?;
        let (family, location) = chief.place();
        Some(SlowLoops {
            family,
            location,
            time_s: rows.iter().map(|row| row.sum_s).sum::<f64>() / workers,
            gain_s: rows.iter().map(|row| row.saving_s()).sum::<f64>() / workers,
            vectorised_pct: chief.vectorised_pct,
            vector_use_pct: chief.vector_use_pct,
            causes: chief.causes.map(str::to_owned),
        })
    };
    let places = groups::gather(slow, |row| row.place())
        .into_iter()
        .filter_map(together);
    Some(places.filter(|loops| loops.gain_s >= least_s).collect())
}
