//! A run's profile: its functions by their share of the time, each with its hottest loops.

use crate::model::{Run, profile};
use crate::schema::LoopRow;
use std::collections::BTreeMap;

const MOST_FUNCTIONS: usize = 8;
const MOST_LOOPS: usize = 3;
/// A smaller percentage is not listed.
const LEAST_PCT: f64 = 1.0;

pub(crate) struct Hotspot {
    pub function: String,
    pub module: String,
    /// Of all threads' time. Without function files, that of its loops.
    pub share_pct: f64,
    /// Each with its percentage, the hottest first.
    pub loops: Vec<(LoopRow, f64)>,
}

pub(super) fn of(run: &Run) -> Vec<Hotspot> {
    let whole_s: f64 = run.threads().map(|(.., thread)| thread.time_s()).sum();
    let percent = |seconds: f64| crate::stats::ratio(100.0 * seconds, whole_s).unwrap_or(0.0);
    // Old versions call the program `binary` in one file and by its name in another.
    let mut loops = BTreeMap::<&str, Vec<&LoopRow>>::new();
    for row in &run.profile.loops {
        loops.entry(&row.function).or_default().push(row);
    }
    // The names inside a runtime tell its user nothing, so its waiting is one line.
    let (mut times, mut waiting) = (Vec::new(), BTreeMap::<String, f64>::new());
    for row in profile::function_rows(run) {
        if row.wait_s > row.sum_s / 2.0 {
            *waiting.entry(row.module).or_default() += row.sum_s;
        } else {
            times.push((row.function, row.module, row.sum_s));
        }
    }
    for (module, seconds) in waiting {
        times.push(("(waiting)".to_owned(), module, seconds));
    }
    if times.is_empty() {
        for rows in loops.values() {
            let seconds = rows.iter().map(|row| row.sum_s).sum();
            times.push((rows[0].function.clone(), rows[0].module.clone(), seconds));
        }
    }
    times.sort_by(|a, b| b.2.total_cmp(&a.2));
    let hotspot = |(function, module, seconds): (String, String, f64)| {
        let mut own = loops.remove(function.as_str()).unwrap_or_default();
        own.sort_by(|a, b| b.sum_s.total_cmp(&a.sum_s));
        let own = own
            .into_iter()
            .take(MOST_LOOPS)
            .map(|row| (row.clone(), percent(row.sum_s)));
        let loops = own.filter(|(_, share)| *share >= LEAST_PCT).collect();
        Hotspot {
            function,
            module,
            share_pct: percent(seconds),
            loops,
        }
    };
    let hottest = times.into_iter().take(MOST_FUNCTIONS).map(hotspot);
    hottest
        .filter(|hotspot| hotspot.share_pct >= LEAST_PCT)
        .collect()
}
