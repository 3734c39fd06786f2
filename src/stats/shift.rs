//! Whether one sample lies above another by more than chance.
//!
//! With four or more on each side it is Mann and Whitney's rank test, which an outlier hardly
//! moves. With fewer, no order of ranks is rare enough, and it is Welch's t-test. One value against
//! several is judged by their prediction interval. Times vary by factors, so all is done on
//! logarithms where the values allow it.

use super::Sample;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// A two-sided p-value below this is more than chance.
pub(crate) const ALPHA: f64 = 0.05;
const RANKS_FROM: usize = 4;
/// As SciPy does, the rank test is exact if a side is this small and nothing ties.
const EXACT_UP_TO: usize = 8;
const EXACT_MOST_PAIRS: usize = 100_000;
/// The noise of the logarithm of a run's time, where it cannot be measured.
const USUAL_NOISE: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    /// The chance of such a difference, in either direction, between equal sides.
    pub p_value: f64,
    /// The lower of that and Welch's. Among many tests only this can be small enough: 5 ranks
    /// against 5 give no less than 0.008, however far apart they are.
    pub least_p_value: f64,
    /// Whether B lies above A.
    pub rises: bool,
    /// The 95% interval of B / A, if all values are positive.
    pub ratio: Option<(f64, f64)>,
}

impl Shift {
    /// Whether the test shows a change in the direction in which the medians changed.
    pub fn confirms(self, before: f64, after: f64) -> bool {
        self.p_value < ALPHA && self.rises == (after > before)
    }
}

/// What one test found. The interval is that of the difference B - A.
#[derive(Clone, Copy)]
struct Outcome {
    p_value: f64,
    rises: bool,
    interval: (f64, f64),
}

/// Two samples on the scale of the tests. Both are ascending.
struct Scaled {
    a: Vec<f64>,
    b: Vec<f64>,
    are_logarithms: bool,
}

impl Scaled {
    fn new(a: &Sample, b: &Sample) -> Self {
        let are_logarithms = a.min() > 0.0 && b.min() > 0.0;
        let scale = |&value: &f64| if are_logarithms { value.ln() } else { value };
        Self {
            a: a.numbers().iter().map(scale).collect(),
            b: b.numbers().iter().map(scale).collect(),
            are_logarithms,
        }
    }
}

/// Whether two figures differ by no more than their resolution.
pub(crate) fn is_one_tick(a: f64, b: f64, resolution: f64) -> bool {
    (a - b).abs() <= resolution * 1.000_001
}

/// The least standard deviation of figures of this `size`, or of their logarithms.
pub(super) fn least_noise(size: f64, resolution: f64, of_logarithms: bool) -> f64 {
    const ROUNDING: f64 = 1e-9;
    if of_logarithms {
        (resolution / size).max(ROUNDING)
    } else {
        resolution.max(ROUNDING * size.abs().max(ROUNDING))
    }
}

/// It is `None` for one value against one. The noise is never taken as less than `resolution`.
pub(crate) fn between(a: &Sample, b: &Sample, resolution: f64) -> Option<Shift> {
    let size = a.median().midpoint(b.median());
    let Scaled {
        a,
        b,
        are_logarithms,
    } = Scaled::new(a, b);
    let by_means = t_test(&a, &b, least_noise(size, resolution, are_logarithms))?;
    let chosen = if a.len().min(b.len()) >= RANKS_FROM {
        rank_test(&a, &b)
    } else {
        by_means
    };
    let least_p_value = if chosen.rises == by_means.rises {
        chosen.p_value.min(by_means.p_value)
    } else {
        chosen.p_value
    };
    let (low, high) = chosen.interval;
    Some(Shift {
        p_value: chosen.p_value,
        least_p_value,
        rises: chosen.rises,
        ratio: are_logarithms.then(|| (low.exp(), high.exp())),
    })
}

fn mean(values: &[f64]) -> f64 {
    // It is taken about the first value, so that equal values have no variance from rounding.
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> Option<f64> {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}

/// Welch's test, or the prediction interval of one side if the other has a single value.
fn t_test(a: &[f64], b: &[f64], least_noise: f64) -> Option<Outcome> {
    let variance = |values| variance(values).map(|variance| variance.max(least_noise.powi(2)));
    let (m, n) = (a.len() as f64, b.len() as f64);
    let (squared_error, freedom) = match (variance(a), variance(b)) {
        (None, None) => return None,
        (Some(variance), None) | (None, Some(variance)) => {
            (variance * (1.0 / m + 1.0 / n), m + n - 2.0)
        }
        (Some(a), Some(b)) => {
            let (a, b) = (a / m, b / n);
            (
                a + b,
                (a + b).powi(2) / (a * a / (m - 1.0) + b * b / (n - 1.0)),
            )
        }
    };
    let difference = mean(b) - mean(a);
    let error = squared_error.sqrt();
    let rises = difference > 0.0;
    let student = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let margin = student.inverse_cdf(1.0 - ALPHA / 2.0) * error;
    Some(Outcome {
        p_value: (2.0 * student.sf(difference.abs() / error)).max(f64::MIN_POSITIVE),
        rises,
        interval: (difference - margin, difference + margin),
    })
}

/// Both are ascending. The interval is Hodges and Lehmann's.
fn rank_test(a: &[f64], b: &[f64]) -> Outcome {
    let pairs = a.len() * b.len();
    let above: f64 = b.iter().map(|value| count_below(a, *value)).sum();
    let fewer = above.min(pairs as f64 - above);

    let mut pooled = [a, b].concat();
    pooled.sort_by(f64::total_cmp);
    let sizes = pooled.chunk_by(|a, b| a == b).map(|tied| tied.len() as f64);
    let ties: f64 = sizes.map(|size| size.powi(3) - size).sum();
    let is_exact = ties == 0.0 && a.len().min(b.len()) <= EXACT_UP_TO && pairs <= EXACT_MOST_PAIRS;
    let RankChance {
        one_sided,
        rejected,
    } = if is_exact {
        RankChance::exact(fewer, a.len(), b.len())
    } else {
        RankChance::approximate(fewer, pairs as f64, pooled.len() as f64, ties)
    };
    let rank = rejected.max(1);
    Outcome {
        p_value: (2.0 * one_sided).clamp(f64::MIN_POSITIVE, 1.0),
        rises: above > pairs as f64 / 2.0,
        interval: (
            difference_at(a, b, rank),
            difference_at(a, b, pairs + 1 - rank),
        ),
    }
}

/// How many of the ascending `values` lie below `limit`. One that equals it counts half.
fn count_below(values: &[f64], limit: f64) -> f64 {
    let below = values.partition_point(|value| *value < limit);
    let up_to = values.partition_point(|value| *value <= limit);
    (below + up_to) as f64 / 2.0
}

/// What it means that only `fewer` of all pairs of values go against the shift.
struct RankChance {
    /// The chance of so few, if the sides are alike.
    one_sided: f64,
    /// The test calls any count below this more than chance.
    rejected: usize,
}

impl RankChance {
    fn exact(fewer: f64, a_count: usize, b_count: usize) -> Self {
        let cumulative = exact_distribution(a_count, b_count);
        Self {
            one_sided: cumulative[fewer as usize],
            rejected: cumulative.partition_point(|chance| *chance <= ALPHA / 2.0),
        }
    }

    /// Uses the normal distribution, corrected for `ties` and for continuity.
    fn approximate(fewer: f64, pairs: f64, values: f64, ties: f64) -> Self {
        let middle = pairs / 2.0;
        let deviation = (pairs / 12.0 * (values + 1.0 - ties / (values * (values - 1.0)))).sqrt();
        let normal = Normal::standard();
        let one_sided = if deviation > 0.0 {
            normal.cdf((fewer + 0.5 - middle) / deviation)
        } else {
            1.0
        };
        let rejected = middle + 0.5 + normal.inverse_cdf(ALPHA / 2.0) * deviation;
        Self {
            one_sided,
            rejected: rejected.max(0.0) as usize,
        }
    }
}

/// The chance that at most so many of the pairs have B above A, if the sides are alike. The counts
/// are the coefficients of the Gaussian binomial.
fn exact_distribution(m: usize, n: usize) -> Vec<f64> {
    let (m, n) = (m.min(n), m.max(n));
    let mut counts = vec![0_i128; m * n + 1];
    counts[0] = 1;
    for i in 1..=m {
        for index in (n + i..counts.len()).rev() {
            counts[index] -= counts[index - n - i];
        }
        for index in i..counts.len() {
            counts[index] += counts[index - i];
        }
    }
    let total = counts.iter().sum::<i128>() as f64;
    let mut so_far = 0;
    let mut chances = Vec::with_capacity(counts.len());
    for count in counts {
        so_far += count;
        chances.push(so_far as f64 / total);
    }
    chances
}

/// The `rank`-th smallest of all differences b - a, from 1, found without listing them.
fn difference_at(a: &[f64], b: &[f64], rank: usize) -> f64 {
    /// So many halvings reach the precision of a float.
    const HALVINGS: usize = 60;
    let mut low = b[0] - a[a.len() - 1];
    let mut high = b[b.len() - 1] - a[0];
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        // As a rises, more of b lie within `middle` of it.
        let mut within = 0;
        let mut at_most = 0;
        for a in a {
            within += b[within..].iter().take_while(|b| *b - a <= middle).count();
            at_most += within;
        }
        if at_most >= rank {
            high = middle
        } else {
            low = middle
        }
    }
    high
}

/// About how many runs a side would show the difference of the medians four times in five.
pub(crate) fn runs_to_settle(a: &Sample, b: &Sample) -> usize {
    /// 2 (z₀.₉₇₅ + z₀.₈)², over the rank test's efficiency.
    const FACTOR: f64 = 16.4;
    let scaled = Scaled::new(a, b);
    let difference = if scaled.are_logarithms {
        (b.median() / a.median()).ln()
    } else {
        b.median() - a.median()
    };
    let variances: Vec<_> = [scaled.a, scaled.b]
        .iter()
        .filter_map(|side| variance(side))
        .collect();
    let noise = if variances.is_empty() {
        USUAL_NOISE.powi(2)
    } else {
        mean(&variances)
    };
    let needed = (FACTOR * noise / difference.powi(2)).ceil().min(1e6) as usize;
    needed
        .max(RANKS_FROM + 1)
        .max(a.count().min(b.count()) as usize + 1)
}

/// Holm's correction: which of many two-sided p-values still are more than chance.
pub(crate) fn beyond_chance(p_values: &[f64]) -> Vec<bool> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut passes = vec![false; p_values.len()];
    for (done, index) in order.into_iter().enumerate() {
        if p_values[index] >= ALPHA / (p_values.len() - done) as f64 {
            break;
        }
        passes[index] = true;
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shift(a: &[f64], b: &[f64], resolution: f64) -> Shift {
        let [a, b] = [a, b].map(|side| Sample::new(side.iter().copied()).expect("values"));
        between(&a, &b, resolution).expect("a test")
    }

    #[test]
    fn five_ranks_wholly_above_five_have_two_chances_in_252() {
        let found = shift(&[1.0, 2.0, 3.0, 4.0, 5.0], &[6.0, 7.0, 8.0, 9.0, 10.0], 0.0);
        assert!(found.rises && (found.p_value - 2.0 / 252.0).abs() < 1e-12);
    }

    #[test]
    fn equal_figures_still_have_the_noise_of_their_resolution() {
        assert!(shift(&[0.10; 3], &[0.11; 3], 0.01).p_value > 0.2);
        assert!((f64::MIN_POSITIVE..1e-6).contains(&shift(&[1.0; 3], &[2.0; 3], 0.0).p_value));
    }

    #[test]
    fn holm_stops_at_the_first_p_value_that_fails() {
        assert_eq!(beyond_chance(&[0.04, 0.01, 0.03]), [false, true, false]);
    }
}
