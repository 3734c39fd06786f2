//! Disturbed runs among samples that share their noise.

use super::Sample;
use super::shift::least_noise;

/// A smaller sample keeps all its values.
const FEWEST_RUNS: i32 = 6;
/// A value is disturbed beyond this many median absolute deviations, or about four standard ones.
const REACH: f64 = 6.0;
/// A sample that would keep less than this share of its values has a noise of its own.
const LEAST_KEPT: f64 = 0.75;

/// Each of `samples` without the values that lie far from its median, by the spread of them all.
pub(crate) fn without_disturbed<'a>(
    samples: impl Iterator<Item = &'a Sample> + Clone,
    resolution: f64,
) -> Vec<Sample> {
    let mut distances = Vec::new();
    for sample in samples.clone().filter(|sample| can_be_judged(sample)) {
        distances.extend(
            sample
                .numbers()
                .iter()
                .map(|&value| distance(value, sample)),
        );
    }
    let spread = Sample::new(distances).map_or(0.0, |distances| distances.median());
    samples
        .map(|sample| calmed(sample, spread, resolution).unwrap_or_else(|| sample.clone()))
        .collect()
}

fn can_be_judged(sample: &Sample) -> bool {
    sample.count() >= FEWEST_RUNS && sample.min() > 0.0
}

/// How far a value lies from the median of its sample, on a logarithmic scale.
fn distance(value: f64, sample: &Sample) -> f64 {
    (value / sample.median()).ln().abs()
}

/// It is `None` if the sample is to stay whole.
fn calmed(sample: &Sample, spread: f64, resolution: f64) -> Option<Sample> {
    if !can_be_judged(sample) {
        return None;
    }
    let reach = REACH * spread.max(least_noise(sample.median(), resolution, true));
    let values = sample.numbers().iter().copied();
    let near = Sample::new(values.filter(|&value| distance(value, sample) <= reach))?;
    let keeps_enough = f64::from(near.count()) >= LEAST_KEPT * f64::from(sample.count());
    keeps_enough.then_some(near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disturbed_run_goes_and_a_wide_sample_stays_whole() {
        let calm = [100.0, 101.0, 99.0, 100.5, 99.5, 100.0, 101.5, 140.0];
        let wide = [70.0, 80.0, 100.0, 100.5, 101.0, 120.0, 130.0, 140.0];
        let samples = [calm, calm, wide].map(|values| Sample::new(values).expect("values"));
        assert_eq!(
            without_disturbed(samples.iter(), 0.01)
                .iter()
                .map(Sample::count)
                .collect::<Vec<_>>(),
            [7, 7, 8]
        );
    }
}
