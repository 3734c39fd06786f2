//! Finds where a series changes its level.
//!
//! The levels are those that minimise the squared deviations plus a price for each step. A
//! deviation counts only up to a cap, so that an outlier cannot pay for a step of its own. A step
//! stays if the runs on its two sides then also differ in a test.

use super::Sample;
use super::shift::{self, Shift};
use std::ops::Range;

/// In units of the noise's variance.
const CAP: f64 = 6.25;
/// The price of a step is this, and twice the logarithm of the series' length.
const BASE_PRICE: f64 = 5.0;
const FEWEST_RUNS: usize = 3;
/// Far below the usual 0.05, since the step was put where it fits best.
const STEP_ALPHA: f64 = 0.005;
const MOST_LEVELS: usize = 400;
/// The standard deviation of normal noise, in median absolute deviations.
const SIGMAS_IN_MAD: f64 = 1.4826;

/// The stretches of `values` that each have one level, in order.
pub(crate) fn levels(values: &[f64]) -> Vec<Range<usize>> {
    let are_positive = values.iter().all(|value| *value > 0.0);
    let scaled: Vec<_> =
        values.iter().map(|&value| if are_positive { value.ln() } else { value }).collect();
    // Neighbours nearly always share a level, so their differences give the noise before any step
    // is known. The deviations from the levels so found give it better.
    let rough =
        spread(scaled.windows(2).map(|pair| (pair[1] - pair[0]) / std::f64::consts::SQRT_2));
    let first = cheapest(&scaled, rough);
    let deviations = first.iter().flat_map(|level| {
        let median =
            Sample::of(scaled[level.clone()].iter().copied()).map_or(0.0, |sample| sample.median());
        scaled[level.clone()].iter().map(move |value| value - median)
    });
    confirmed(values, cheapest(&scaled, spread(deviations).midpoint(rough)))
}

/// A standard deviation that outliers do not move. Of values that mostly repeat, it is by the mean.
fn spread(deviations: impl Iterator<Item = f64>) -> f64 {
    let Some(sizes) = Sample::of(deviations.map(f64::abs)) else { return 0.0 };
    let mean = sizes.numbers().iter().sum::<f64>() / f64::from(sizes.count());
    SIGMAS_IN_MAD * if sizes.median() > 0.0 { sizes.median() } else { mean }
}

/// The best path through a grid of levels, by dynamic programming.
fn cheapest(values: &[f64], noise: f64) -> Vec<Range<usize>> {
    let whole = 0..values.len();
    if noise <= 0.0 || values.len() < 2 * FEWEST_RUNS {
        return vec![whole];
    }
    let mut grid = values.to_vec();
    grid.sort_by(f64::total_cmp);
    grid.dedup_by(|next, kept| *next - *kept < noise / 5.0);
    let grid: Vec<_> = grid.iter().copied().step_by(grid.len().div_ceil(MOST_LEVELS)).collect();

    let price = BASE_PRICE + 2.0 * (values.len() as f64).ln();
    // For each level of the grid: the least cost of ending on it, and where that stretch began.
    let mut paths = vec![(0.0, 0); grid.len()];
    let (mut least, mut starts) = (0.0, Vec::with_capacity(values.len()));
    for (at, value) in values.iter().enumerate() {
        let mut best = (f64::INFINITY, 0);
        for (path, level) in paths.iter_mut().zip(&grid) {
            if least + price < path.0 {
                *path = (least + price, at);
            }
            path.0 += ((value - level) / noise).powi(2).min(CAP);
            if path.0 < best.0 {
                best = *path;
            }
        }
        least = best.0;
        starts.push(best.1);
    }
    let (mut levels, mut end) = (Vec::new(), values.len());
    while end > 0 {
        levels.push(starts[end - 1]..end);
        end = starts[end - 1];
    }
    levels.reverse();
    levels
}

/// How the values in `after` lie against those in `before`.
pub(crate) fn shift_between(
    values: &[f64],
    before: &Range<usize>,
    after: &Range<usize>,
) -> Option<Shift> {
    let sample = |level: &Range<usize>| Sample::of(values[level.clone()].iter().copied());
    shift::between(&sample(before)?, &sample(after)?)
}

/// Joins the levels that a test cannot tell apart, the most alike first.
fn confirmed(values: &[f64], mut levels: Vec<Range<usize>>) -> Vec<Range<usize>> {
    loop {
        let doubt = |pair: &[Range<usize>]| {
            let p_value =
                shift_between(values, &pair[0], &pair[1]).map_or(1.0, |shift| shift.least_p_value);
            if pair[0].len().min(pair[1].len()) < FEWEST_RUNS { 1.0 + p_value } else { p_value }
        };
        match levels.windows(2).map(doubt).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((at, doubt)) if doubt > STEP_ALPHA => levels[at].end = levels.remove(at + 1).end,
            _ => return levels,
        }
    }
}

/// `values` without those that lie far off, if there are enough to tell.
pub(crate) fn without_outliers(values: &[f64]) -> Option<Sample> {
    const ENOUGH: usize = 8;
    const FAR: f64 = 5.0;
    let median = Sample::of(values.iter().copied())?.median();
    let reach = FAR * spread(values.iter().map(|value| value - median));
    Sample::of(
        values
            .iter()
            .copied()
            .filter(|value| values.len() < ENOUGH || (value - median).abs() <= reach),
    )
}
