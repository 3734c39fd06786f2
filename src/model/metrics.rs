//! A run's balance figures. Their formulas stand beside their names in `schema::Metrics`.

use crate::model::Run;
use crate::schema::Metrics;

/// The count, sum and range of some times.
#[derive(Clone, Copy)]
struct Spread {
    count: f64,
    sum: f64,
    min: f64,
    max: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let empty = Self { count: 0.0, sum: 0.0, min: f64::INFINITY, max: 0.0 };
        values.fold(empty, |all, value| Self {
            count: all.count + 1.0,
            sum: all.sum + value,
            min: all.min.min(value),
            max: all.max.max(value),
        })
    }

    /// Kept inside the range, so that rounding cannot push a balance above 1.
    fn mean(self) -> f64 {
        (self.sum / self.count).max(self.min).min(self.max)
    }

    fn balance(self) -> Option<f64> {
        ratio(self.mean(), self.max).filter(|_| self.count >= 2.0)
    }
}

pub(crate) fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator != 0.0).then(|| numerator / denominator)
}

/// A quantile of `count` values, at least one. `at` gives the value of a rank, and the next if
/// there is one.
pub(crate) fn quantile(
    count: usize,
    share: f64,
    at: impl FnOnce(usize) -> (f64, Option<f64>),
) -> f64 {
    let place = share * (count - 1) as f64;
    let (low, next) = at(place as usize);
    low + (next.unwrap_or(low) - low) * place.fract()
}

pub(crate) fn of(run: &Run) -> Metrics {
    let workers = || run.workers().map(|(.., thread)| thread);
    let time = Spread::of(workers().map(|thread| thread.time_s));
    let node = Spread::of(run.workers().map(|(node, ..)| node.facts.node_time_s));
    let process = Spread::of(run.workers().map(|(_, process, _)| process.facts.process_time_s));
    let not_main = Spread::of(workers().filter(|t| !t.is_main).map(|t| t.time_s));
    let useful = Some(Spread::of(workers().filter_map(|thread| thread.useful_s)))
        .filter(|useful| useful.count == time.count);

    let mean = time.mean();
    let parallel = |value: Option<f64>| value.filter(|_| time.count >= 2.0);
    let squares: f64 = workers().map(|thread| (thread.time_s - mean).powi(2)).sum();
    Metrics {
        max_time_s: time.max,
        mean_time_s: mean,
        min_time_s: time.min,
        stddev_time_s: ratio(squares, time.count - 1.0).map(f64::sqrt),
        balance: time.balance(),
        imbalance_pct: parallel(ratio(time.max, mean)).map(|ratio| (ratio - 1.0) * 100.0),
        node_balance: parallel(ratio(node.mean(), time.max)),
        process_balance: parallel(ratio(process.mean(), node.mean())),
        thread_balance: parallel(ratio(mean, process.mean())),
        worker_balance: not_main.balance(),
        useful_balance: useful.and_then(Spread::balance),
        wait_pct: useful.and_then(|u| ratio(u.sum, time.sum)).map(|share| (1.0 - share) * 100.0),
        busy_cpus: run.facts.wall_time_s.and_then(|wall| ratio(time.sum, wall)),
        lost_core_h: (time.max - mean) * time.count / 3600.0,
    }
}
