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
/// A ramp costs this much more than a step, in units of the noise's variance.
const EXTRA_PRICE: f64 = 6.0;

struct Ramp {
    /// The last run before it, and the first after it.
    ends: [usize; 2],
    heights: [f64; 2],
    squares: f64,
}

pub(super) fn replace_stairs_by_ramps(series: &Series, mut levels: Vec<Level>) -> Vec<Level> {
    let sigma = series.noise(&levels).sigma;
    // Disturbed runs are brought near to their levels, so that least squares will do.
    let deviations = series.deviations(&levels);
    let cut = |deviation: f64| deviation.clamp(-REACH * sigma, REACH * sigma);
    let heights = series.heights.iter().zip(&deviations);
    let calmed: Vec<_> = heights
        .map(|(height, &deviation)| height - deviation + cut(deviation))
        .collect();

    let mut first = 0;
    loop {
        let rises = |index: usize| levels[index + 1].height > levels[index].height;
        let steps = (first..levels.len() - 1)
            .take_while(|&index| rises(index) == rises(first))
            .count();
        let stairs = &levels[first..=first + steps];
        let runs = stairs[0].runs.start..stairs[steps].runs.end;
        let stair_squares: f64 = stairs
            .iter()
            .map(|level| squares_about_mean(&calmed[level.runs.clone()]))
            .sum();
        let allowance = ((steps as f64 - 1.0) * price(calmed.len()) - EXTRA_PRICE) * sigma * sigma;
        match best_ramp(&calmed, runs.clone())
            .filter(|ramp| ramp.squares < stair_squares + allowance)
        {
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
    let sums = RunningSums::new(&values[runs.clone()]);
    let mut places: Vec<_> = (0..runs.len())
        .step_by(runs.len().div_ceil(PLACES))
        .collect();
    places.push(runs.len() - 1);
    let ends = places
        .iter()
        .flat_map(|&start| places.iter().map(move |&end| [start, end]));
    let ramps = ends
        .filter(|[start, end]| start + FEWEST_RUNS <= *end)
        .map(|ends| sums.fitted(ends));
    let best = ramps.min_by(|a, b| a.squares.total_cmp(&b.squares))?;
    Some(Ramp {
        ends: best.ends.map(|end| runs.start + end),
        ..best
    })
}

/// What lets a ramp be fitted to some values without another look at them.
struct RunningSums {
    /// The first value, above which the heights are taken.
    origin: f64,
    /// Up to each place: the sum of the heights, and that of each height times its place.
    up_to: Vec<[f64; 2]>,
    squares: f64,
}

impl RunningSums {
    fn new(values: &[f64]) -> Self {
        let mut sums = Self {
            origin: values[0],
            up_to: Vec::new(),
            squares: 0.0,
        };
        let mut plain = 0.0;
        let mut weighted = 0.0;
        for (place, value) in values.iter().enumerate() {
            let height = value - sums.origin;
            plain += height;
            weighted += place as f64 * height;
            sums.up_to.push([plain, weighted]);
            sums.squares += height * height;
        }
        sums
    }

    /// Fits by least squares the height `y` on the progress `x`, which rises from 0 to 1.
    fn fitted(&self, ends @ [start, end]: [usize; 2]) -> Ramp {
        let count = self.up_to.len() as f64;
        let last = self.up_to.len() - 1;
        let length = (end - start) as f64;
        let after = (last - end) as f64;
        let [plain, weighted] =
            [0, 1].map(|index| self.up_to[end][index] - self.up_to[start][index]);
        // These are the sums of x, y, x² and xy over all runs.
        let x = (length + 1.0) / 2.0 + after;
        let y = self.up_to[last][0];
        let xx = (length + 1.0) * (2.0 * length + 1.0) / (6.0 * length) + after;
        let xy = (weighted - start as f64 * plain) / length + y - self.up_to[end][0];

        // From here on they are taken about their means.
        let xx = xx - x * x / count;
        let xy = xy - x * y / count;
        let yy = self.squares - y * y / count;
        let rise = xy / xx;
        let before = self.origin + (y - rise * x) / count;
        Ramp {
            ends,
            heights: [before, before + rise],
            squares: yy - rise * xy,
        }
    }
}

impl Ramp {
    fn levels(&self, runs: Range<usize>) -> [Level; 2] {
        // The runs on a straight line fix the difference of its ends as well as a sixth of them
        // at each end would.
        let share = (self.ends[1] - self.ends[0]) / 6;
        let level = |runs: Range<usize>, height| Level {
            weight: runs.len() + share,
            runs,
            height,
        };
        [
            level(runs.start..self.ends[0] + 1, self.heights[0]),
            level(self.ends[1]..runs.end, self.heights[1]),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_ramp_is_found_with_its_ends_and_heights() {
        let height = |run: u32| 5.0 + 0.25 * f64::from(run.clamp(9, 21) - 9);
        let values: Vec<_> = (0..30).map(height).collect();
        let ramp = best_ramp(&values, 3..28).unwrap();
        assert_eq!(ramp.ends, [9, 21]);
        let errors = [ramp.heights[0] - 5.0, ramp.heights[1] - 8.0, ramp.squares];
        assert!(errors.iter().all(|error| error.abs() < 1e-9), "{errors:?}");
    }
}
