//! Finds where a series changes its level.
//!
//! The levels are those that minimise the squared deviations plus a price for each step. A
//! deviation counts only up to a cap, so that an outlier cannot justify a step of its own.
//! [`super::history`] then tests each step.

use super::Sample;
use std::ops::Range;

/// A run counts as at most 2.5 times the noise from its level. This is the square of that.
const CAP: f64 = 6.25;
/// A step costs this and more in a longer series, in units of the noise's variance.
const BASE_PRICE: f64 = 5.0;
/// A shorter series cannot have three runs on each side of a step.
const FEWEST_RUNS: usize = 6;
/// The size of the grid of levels, which bounds the work for each run.
const MOST_LEVELS: usize = 400;
/// The standard deviation of normal noise, in median absolute deviations.
const SIGMAS_IN_MAD: f64 = 1.4826;

/// What a step must gain in a series of so many `runs`, in units of the noise's variance.
pub(super) fn price(runs: usize) -> f64 {
    BASE_PRICE + 2.0 * (runs as f64).ln()
}

/// The stretches of `values` that each have one level, in order. The noise is at least `floor`.
pub(super) fn stretches(values: &[f64], floor: f64) -> Vec<Range<usize>> {
    // Neighbours nearly always share a level, so their differences give the noise before any step
    // is known. The deviations from the levels so found give it better.
    let rough = spread(
        values
            .windows(2)
            .map(|pair| (pair[1] - pair[0]) / std::f64::consts::SQRT_2),
    );
    let first = cheapest(values, rough.max(floor));
    let deviations = first.iter().flat_map(|level| {
        let median = Sample::new(values[level.clone()].iter().copied())
            .map_or(0.0, |sample| sample.median());
        values[level.clone()]
            .iter()
            .map(move |value| value - median)
    });
    cheapest(values, spread(deviations).midpoint(rough).max(floor))
}

/// A standard deviation that outliers do not move. Of values that mostly repeat, it is by the mean.
fn spread(deviations: impl Iterator<Item = f64>) -> f64 {
    let Some(sizes) = Sample::new(deviations.map(f64::abs)) else {
        return 0.0;
    };
    let mean = sizes.numbers().iter().sum::<f64>() / f64::from(sizes.count());
    let typical = if sizes.median() > 0.0 {
        sizes.median()
    } else {
        mean
    };
    SIGMAS_IN_MAD * typical
}

/// The cheapest way to fit the runs so far that ends on some level.
#[derive(Clone, Copy, Default)]
struct Path {
    cost: f64,
    /// The first run of its last stretch.
    start: usize,
}

/// The best path through a grid of levels, by dynamic programming.
fn cheapest(values: &[f64], noise: f64) -> Vec<Range<usize>> {
    let whole = 0..values.len();
    if values.len() < FEWEST_RUNS {
        return vec![whole];
    }
    let mut grid = values.to_vec();
    grid.sort_by(f64::total_cmp);
    grid.dedup_by(|next, kept| *next - *kept < noise / 5.0);
    let grid: Vec<_> = grid
        .iter()
        .copied()
        .step_by(grid.len().div_ceil(MOST_LEVELS))
        .collect();

    let price = price(values.len());
    let mut paths = vec![Path::default(); grid.len()];
    let mut least_cost = 0.0;
    let mut starts = Vec::with_capacity(values.len());
    for (run, value) in values.iter().enumerate() {
        let after_step = Path {
            cost: least_cost + price,
            start: run,
        };
        let mut best = Path {
            cost: f64::INFINITY,
            start: 0,
        };
        for (path, level) in paths.iter_mut().zip(&grid) {
            if after_step.cost < path.cost {
                *path = after_step;
            }
            path.cost += ((value - level) / noise).powi(2).min(CAP);
            if path.cost < best.cost {
                best = *path;
            }
        }
        least_cost = best.cost;
        starts.push(best.start);
    }

    let mut levels = Vec::new();
    let mut end = values.len();
    while end > 0 {
        levels.push(starts[end - 1]..end);
        end = starts[end - 1];
    }
    levels.reverse();
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_divides_a_series_and_an_outlier_does_not() {
        let ripple = |index: usize| (index * 7 % 5) as f64 / 10.0;
        let stepped: Vec<_> = (0..20)
            .map(|index| ripple(index) + if index < 12 { 0.0 } else { 5.0 })
            .collect();
        assert_eq!(stretches(&stepped, 1e-9), [0..12, 12..20]);
        let disturbed: Vec<_> = (0..20)
            .map(|index| ripple(index) + if index == 12 { 500.0 } else { 0.0 })
            .collect();
        assert_eq!(stretches(&disturbed, 1e-9).len(), 1);
    }
}
