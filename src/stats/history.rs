//! A series of figures as levels, with a step or a drift between each two, and whether it has got
//! worse. docs/decisions.md gives the method and how often it is right.

use super::noise::Noise;
use super::shift::{self, is_one_tick};
use super::{Sample, drift, steps};
use std::ops::Range;

/// A step needs this many runs on each side.
const FEWEST_RUNS: usize = 3;
/// A step's p-value must be far below the usual 0.05, since the step was put where it fits best.
const STEP_ALPHA: f64 = 0.005;
/// The same for the test against the noise of the whole series.
const NOISE_ALPHA: f64 = 0.00005;
/// A gate runs every night, so it needs a lower p-value than one comparison does.
const GATE_ALPHA: f64 = 0.005;
/// The newest runs are judged by themselves until they are more than this.
const LONGEST_TAIL: usize = 4;

/// Runs that have one level. The runs between two levels that do not touch are a drift.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    pub runs: Range<usize>,
    /// Its value on the scale of the series.
    pub(super) height: f64,
    /// How many runs `height` is worth.
    pub(super) weight: usize,
}

/// Times vary by factors, so a series is on a logarithmic scale where its values allow it.
#[derive(Clone)]
pub(crate) struct Series {
    values: Vec<f64>,
    pub(super) heights: Vec<f64>,
    is_logarithmic: bool,
    resolution: f64,
    /// The resolution on the series' scale.
    pub(super) floor: f64,
    pub levels: Vec<Level>,
}

/// That some runs are worse than an earlier level.
#[derive(Clone, Debug)]
pub(crate) struct Worsening {
    /// The value before and now.
    pub levels: [f64; 2],
    /// A run that shows the present value.
    pub shown_by: usize,
    /// It is set if the runs are too few to be a level of their own.
    pub tail: Option<Tail>,
}

/// The newest runs of a series.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tail {
    pub runs: usize,
    /// Their chance under the level before them.
    pub p_value: f64,
}

fn median(values: &[f64]) -> f64 {
    Sample::new(values.iter().copied()).map_or(0.0, |sample| sample.median())
}

impl Series {
    /// There is at least one value. Values that differ by `resolution` may be equal.
    pub fn from_values(values: &[f64], resolution: f64) -> Self {
        let is_logarithmic = values.iter().all(|value| *value > 0.0);
        let heights: Vec<_> = values
            .iter()
            .map(|&value| if is_logarithmic { value.ln() } else { value })
            .collect();
        let floor = shift::least_noise(median(values), resolution, is_logarithmic);
        let mut series = Self {
            values: values.to_vec(),
            heights,
            is_logarithmic,
            resolution,
            floor,
            levels: Vec::new(),
        };

        let stretches = steps::stretches(&series.heights, floor).into_iter();
        let candidates: Vec<_> = stretches.map(|runs| series.level(runs)).collect();
        series.levels = drift::replace_stairs_by_ramps(&series, candidates);
        series.join_alike_levels();
        series
    }

    fn level(&self, runs: Range<usize>) -> Level {
        Level {
            height: median(&self.heights[runs.clone()]),
            weight: runs.len(),
            runs,
        }
    }

    /// The runs from `first` on, as a series of their own. Changes that it shows, and that the
    /// noise of earlier runs has hidden within the last level, become changes of the whole.
    pub fn look_closer(&mut self, first: usize) -> Self {
        let part = Self::from_values(&self.values[first..], self.resolution);
        let last = self.levels.len() - 1;
        let start = self.levels[last].runs.start;
        if start <= first && part.levels.len() > 1 {
            let in_whole = |level: &Level| first + level.runs.start..first + level.runs.end;
            let mut stretches: Vec<_> = part.levels.iter().map(in_whole).collect();
            stretches[0].start = start;
            let levels: Vec<_> = stretches.into_iter().map(|runs| self.level(runs)).collect();
            self.levels.splice(last.., levels);
        }
        part
    }

    /// A level in the unit of the values.
    pub fn value(&self, level: &Level) -> f64 {
        match (level.weight == level.runs.len(), self.is_logarithmic) {
            (true, _) => median(&self.values[level.runs.clone()]),
            (false, true) => level.height.exp(),
            (false, false) => level.height,
        }
    }

    /// How far each run lies above its level, or above the line between two levels.
    pub(super) fn deviations(&self, levels: &[Level]) -> Vec<f64> {
        let mut fitted: Vec<f64> = Vec::with_capacity(self.heights.len());
        for level in levels {
            let from = fitted.last().copied().unwrap_or(level.height);
            let gap = level.runs.start - fitted.len();
            for step in 1..=gap {
                fitted.push(from + (level.height - from) * step as f64 / (gap + 1) as f64);
            }
            fitted.extend(level.runs.clone().map(|_| level.height));
        }
        self.heights
            .iter()
            .zip(fitted)
            .map(|(height, fitted)| height - fitted)
            .collect()
    }

    pub(super) fn noise(&self, levels: &[Level]) -> Noise {
        Noise::estimate(&self.deviations(levels), levels.len(), self.floor)
    }

    /// The chance of the change from one level to another, if they are really alike.
    fn chance(&self, noise: Noise, before: &Level, after: &Level) -> f64 {
        if is_one_tick(self.value(before), self.value(after), self.resolution) {
            return 1.0;
        }
        noise.p_value(after.height - before.height, [before.weight, after.weight])
    }

    /// The p-value of the change that follows the level with this `index`.
    pub fn p_value(&self, index: usize) -> f64 {
        let (before, after) = (&self.levels[index], &self.levels[index + 1]);
        let sample = |level: &Level| Sample::new(self.values[level.runs.clone()].iter().copied());
        let sides = sample(before)
            .zip(sample(after))
            .filter(|_| before.runs.end == after.runs.start);
        match sides.and_then(|(before, after)| shift::between(&before, &after, self.resolution)) {
            Some(shift) => shift.least_p_value,
            None => self.chance(self.noise(&self.levels), before, after),
        }
    }

    /// It is above 1 if the change after the level with this `index` may be noise.
    fn doubt(&self, noise: Noise, index: usize) -> f64 {
        let (before, after) = (&self.levels[index], &self.levels[index + 1]);
        let by_noise = self.chance(noise, before, after) / NOISE_ALPHA;
        let is_drift = before.runs.end < after.runs.start;
        if is_drift {
            return by_noise;
        }
        let by_tests = by_noise.max(self.p_value(index) / STEP_ALPHA);
        if before.weight.min(after.weight) < FEWEST_RUNS {
            // A step with so short a side is taken out before any other.
            by_tests + 1.0 / NOISE_ALPHA
        } else {
            by_tests
        }
    }

    /// Takes out the steps that tests cannot tell from noise, the weakest first.
    fn join_alike_levels(&mut self) {
        loop {
            let noise = self.noise(&self.levels);
            let doubts = (0..self.levels.len() - 1).map(|index| (index, self.doubt(noise, index)));
            match doubts.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((index, doubt)) if doubt > 1.0 => {
                    let after = self.levels.remove(index + 1);
                    self.levels[index] = self.level(self.levels[index].runs.start..after.runs.end);
                }
                _ => return,
            }
        }
    }

    /// The same levels, with one beginning at `run` if that lies within a level.
    fn cut_at(&self, levels: &[Level], run: usize) -> Vec<Level> {
        let mut pieces = Vec::new();
        for level in levels {
            if level.runs.start < run && run < level.runs.end {
                pieces.push(self.level(level.runs.start..run));
                pieces.push(self.level(run..level.runs.end));
            } else {
                pieces.push(level.clone());
            }
        }
        pieces
    }

    /// The ways in which the series now is worse than it was at its best, from the `accepted`
    /// run on. `worse` is 1 if higher values are worse, else -1.
    pub fn worsenings(&self, accepted: Option<usize>, worse: f64) -> Vec<Worsening> {
        let first = accepted.unwrap_or(0);
        let levels = self.cut_at(&self.levels, first);
        let noise = self.noise(&levels);
        let present = &levels[levels.len() - 1];

        let mut references: Vec<_> = levels
            .iter()
            .filter(|level| level.runs.start >= first)
            .cloned()
            .collect();
        references.extend(accepted.map(|run| self.level(run..run + 1)));
        references.retain(|level| {
            worse * (present.height - level.height) > 0.0
                && self.chance(noise, level, present) < GATE_ALPHA
        });
        let best = references
            .into_iter()
            .min_by(|a, b| (worse * a.height).total_cmp(&(worse * b.height)));

        let mut found = Vec::new();
        if let Some(best) = &best {
            let is_typical =
                |&run: &usize| worse * (self.heights[run] - present.height) >= -noise.sigma;
            let shown_by = present
                .runs
                .clone()
                .find(is_typical)
                .unwrap_or(present.runs.end - 1);
            found.push(Worsening {
                levels: [self.value(best), self.value(present)],
                shown_by,
                tail: None,
            });
        }
        let longest_tail = (1..=LONGEST_TAIL)
            .rev()
            .find_map(|runs| self.tail(&levels, runs, worse));
        if let Some(mut tail) = longest_tail {
            if let Some(best) = &best {
                tail.levels[0] = self.value(best);
            }
            found.push(tail);
        }
        found
    }

    /// A regression must not wait until it has enough runs to be a step.
    fn tail(&self, levels: &[Level], runs: usize, worse: f64) -> Option<Worsening> {
        let last_level = levels[levels.len() - 1].runs.start;
        let start = self
            .heights
            .len()
            .checked_sub(runs)
            .filter(|start| *start > last_level)?;
        let levels = self.cut_at(levels, start);
        let [.., before, tail] = &levels[..] else {
            return None;
        };
        let badness = |index: usize| worse * self.heights[index];
        let mildest = tail
            .runs
            .clone()
            .min_by(|&a, &b| badness(a).total_cmp(&badness(b)))?;
        let excess = worse * (self.heights[mildest] - before.height);
        let p_value = self.noise(&levels).p_value(excess, [before.weight, runs]);
        let stands_out = match runs {
            // One run must be further off than any that the series has shown.
            1 => {
                p_value < shift::ALPHA
                    && self
                        .deviations(&levels)
                        .iter()
                        .all(|earlier| worse * earlier < excess)
            }
            _ => p_value < GATE_ALPHA,
        };
        let is_worse =
            excess > 0.0 && !is_one_tick(self.value(before), self.values[mildest], self.resolution);
        (is_worse && stands_out).then(|| Worsening {
            levels: [self.value(before), self.value(tail)],
            shown_by: start,
            tail: Some(Tail { runs, p_value }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each level for so many nights, with a ripple of 1%.
    fn nights(levels: &[(f64, usize)]) -> Vec<f64> {
        let plain = levels
            .iter()
            .flat_map(|&(level, nights)| std::iter::repeat_n(level, nights));
        plain
            .zip(0..)
            .map(|(level, night)| level * (0.99 + f64::from(night * 7 % 5) * 0.005))
            .collect()
    }

    fn worst_ratio(values: &[f64], accepted: Option<usize>) -> f64 {
        let worsenings = Series::from_values(values, 0.01).worsenings(accepted, 1.0);
        worsenings
            .iter()
            .map(|found| found.levels[1] / found.levels[0])
            .fold(1.0, f64::max)
    }

    #[test]
    fn the_present_level_is_held_against_the_best() {
        assert!(worst_ratio(&nights(&[(100.0, 10), (130.0, 10), (120.0, 10)]), None) > 1.19);
        assert!(worst_ratio(&nights(&[(100.0, 10), (130.0, 10), (101.0, 10)]), None) < 1.02);
    }

    #[test]
    fn a_step_that_noisy_runs_hide_is_found_in_the_quiet_ones_after_them() {
        let mut values: Vec<_> = (0..30)
            .map(|run| 80.0 + f64::from(run * 7 % 5) * 10.0)
            .collect();
        values.extend(nights(&[(100.0, 12), (110.0, 6)]));
        let mut series = Series::from_values(&values, 0.01);
        assert_eq!(series.levels.len(), 1);
        assert_eq!(series.look_closer(30).worsenings(None, 1.0).len(), 1);
        let levels: Vec<_> = series
            .levels
            .iter()
            .map(|level| level.runs.clone())
            .collect();
        assert_eq!(levels, [0..42, 42..48]);
    }

    #[test]
    fn a_baseline_accepts_what_it_shows_and_no_more() {
        for slow_nights in 1..12 {
            assert_eq!(
                worst_ratio(&nights(&[(100.0, 10), (130.0, slow_nights)]), Some(10)),
                1.0
            );
            assert!(
                worst_ratio(
                    &nights(&[(100.0, 10), (130.0, 1), (160.0, slow_nights)]),
                    Some(10)
                ) > 1.2
            );
            assert!(worst_ratio(&nights(&[(100.0, 10), (130.0, slow_nights)]), Some(9)) > 1.25);
        }
    }

    #[test]
    fn two_slow_runs_of_five_are_enough() {
        assert!(worst_ratio(&[61.0, 60.0, 59.0, 73.0, 75.0], None) > 1.2);
    }

    #[test]
    fn one_tick_is_no_finding() {
        for slow_nights in [1, 30] {
            let values = [vec![0.10; 30], vec![0.11; slow_nights]].concat();
            assert_eq!(
                (
                    Series::from_values(&values, 0.01).levels.len(),
                    worst_ratio(&values, None)
                ),
                (1, 1.0)
            );
        }
    }

    #[test]
    fn creep_is_one_drift_with_its_whole_size() {
        let values: Vec<_> = nights(&[(100.0, 60)])
            .iter()
            .zip(0..)
            .map(|(value, night)| value * 1.0012_f64.powi(night))
            .collect();
        let [before, after] = &Series::from_values(&values, 0.01).levels[..] else {
            panic!("not two levels")
        };
        assert!(after.runs.start - before.runs.end > 40);
        assert!((1.06..1.08).contains(&worst_ratio(&values, None)));
    }
}
