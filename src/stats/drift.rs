//! Tells creep from steps. Where levels follow each other in one direction, a ramp between two
//! levels takes their place if it fits better for its price.

use super::history::{Level, Series};
use super::noise::REACH;
use super::steps::price;
use std::ops::Range;

/// A shorter ramp is a step.
const FEWEST_RUNS: usize = 8;
/// A ramp's ends are tried at about so many places.
const PLACES: usize = 30;
/// Beyond a step's price, in units of the noise's variance.
const EXTRA_PRICE: f64 = 6.0;

struct Ramp {
    /// The last run before it, and the first after it.
    ends: [usize; 2],
    heights: [f64; 2],
    squares: f64,
}

pub(super) fn in_place_of_steps(series: &Series, mut levels: Vec<Level>) -> Vec<Level> {
    let sigma = series.noise(&levels).sigma;
    // Disturbed runs are brought near to their levels, so that least squares will do.
    let deviations = series.deviations(&levels);
    let cut = |deviation: f64| deviation.clamp(-REACH * sigma, REACH * sigma);
    let heights = series.heights.iter().zip(&deviations);
    let calmed: Vec<_> = heights.map(|(height, &own)| height - own + cut(own)).collect();

    let mut first = 0;
    loop {
        let rises = |at: usize| levels[at + 1].height > levels[at].height;
        let steps = (first..levels.len() - 1).take_while(|&at| rises(at) == rises(first)).count();
        let stairs = &levels[first..=first + steps];
        let runs = stairs[0].runs.start..stairs[steps].runs.end;
        let of_stairs: f64 =
            stairs.iter().map(|level| squares_about_mean(&calmed[level.runs.clone()])).sum();
        let allowance = ((steps as f64 - 1.0) * price(calmed.len()) - EXTRA_PRICE) * sigma * sigma;
        match best_ramp(&calmed, runs.clone()).filter(|ramp| ramp.squares < of_stairs + allowance) {
            Some(ramp) => {
                levels.splice(first..=first + steps, ramp.levels(runs));
                first += 1;
            }
            None => first += steps,
        }
        if first + 1 >= levels.len() {
            return levels;
        }
    }
}

fn squares_about_mean(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

fn best_ramp(values: &[f64], runs: Range<usize>) -> Option<Ramp> {
    let mut places: Vec<_> = runs.clone().step_by(runs.len().div_ceil(PLACES)).collect();
    places.push(runs.end - 1);
    let ends = places.iter().flat_map(|&start| places.iter().map(move |&end| [start, end]));
    let ramps = ends
        .filter(|[start, end]| start + FEWEST_RUNS <= *end)
        .map(|ends| Ramp::fitted(values, runs.clone(), ends));
    ramps.min_by(|a, b| a.squares.total_cmp(&b.squares))
}

impl Ramp {
    /// By least squares.
    fn fitted(values: &[f64], runs: Range<usize>, ends: [usize; 2]) -> Self {
        let (origin, count) = (values[runs.start], runs.len() as f64);
        let [mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 5];
        for run in runs {
            let progress =
                (run.clamp(ends[0], ends[1]) - ends[0]) as f64 / (ends[1] - ends[0]) as f64;
            let height = values[run] - origin;
            (x, y) = (x + progress, y + height);
            (xx, xy, yy) = (xx + progress * progress, xy + progress * height, yy + height * height);
        }
        let (xx, xy, yy) = (xx - x * x / count, xy - x * y / count, yy - y * y / count);
        let rise = xy / xx;
        let before = origin + (y - rise * x) / count;
        Self { ends, heights: [before, before + rise], squares: yy - rise * xy }
    }

    fn levels(&self, runs: Range<usize>) -> [Level; 2] {
        // The runs on a straight line fix the difference of its ends as well as a sixth of them
        // at each end would.
        let share = (self.ends[1] - self.ends[0]) / 6;
        let level = |runs: Range<usize>, height| Level { weight: runs.len() + share, runs, height };
        [
            level(runs.start..self.ends[0] + 1, self.heights[0]),
            level(self.ends[1]..runs.end, self.heights[1]),
        ]
    }
}
