//! Disturbed runs among samples that share their noise.

use super::Sample;
use super::shift::least_noise;

/// A smaller sample keeps all its values.
const FEWEST_RUNS: i32 = 6;
/// In median absolute deviations: about four standard deviations.
const REACH: f64 = 6.0;

/// Each of `samples` without the values that lie far from its median, by the spread of them all.
pub(crate) fn left_out<'a>(
    samples: impl Iterator<Item = &'a Sample> + Clone,
    resolution: f64,
) -> Vec<Sample> {
    let is_judged = |sample: &Sample| sample.count() >= FEWEST_RUNS && sample.min() > 0.0;
    let distance = |value: f64, sample: &Sample| (value / sample.median()).ln().abs();
    let judged = samples.clone().filter(|sample| is_judged(sample));
    let distances = judged.flat_map(|sample| {
        sample
            .numbers()
            .iter()
            .map(move |&value| distance(value, sample))
    });
    let spread = Sample::of(distances).map_or(0.0, |distances| distances.median());
    let calm = |sample: &Sample| {
        let reach = REACH * spread.max(least_noise(sample.median(), resolution, true));
        let near = Sample::of(
            sample
                .numbers()
                .iter()
                .copied()
                .filter(|&value| distance(value, sample) <= reach),
        );
        // A sample that would lose more than a quarter has a noise of its own.
        near.filter(|near| is_judged(sample) && 4 * near.count() >= 3 * sample.count())
            .unwrap_or_else(|| sample.clone())
    };
    samples.map(calm).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disturbed_run_goes_and_a_wide_sample_stays_whole() {
        let calm = [100.0, 101.0, 99.0, 100.5, 99.5, 100.0, 101.5, 140.0];
        let wide = [70.0, 80.0, 100.0, 100.5, 101.0, 120.0, 130.0, 140.0];
        let samples = [calm, calm, wide].map(|values| Sample::of(values).expect("values"));
        assert_eq!(
            left_out(samples.iter(), 0.01)
                .iter()
                .map(Sample::count)
                .collect::<Vec<_>>(),
            [7, 7, 8]
        );
    }
}
