//! The noise of a series, from its deviations about its levels.

use super::Sample;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The spread is read at this share of the deviations' sizes. So a few disturbed runs do not
/// count, and a second mode does.
const SPREAD_SHARE: f64 = 0.85;
/// Of normal noise, that share lies within so many standard deviations.
const SIGMAS_IN_SPREAD: f64 = 1.44;
/// Deviations count up to so many standard deviations.
pub(super) const REACH: f64 = 2.5;
/// Fewer runs cannot show whether a night resembles the one before.
const FEWEST_FOR_CORRELATION: usize = 16;
const MOST_CORRELATION: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    /// The standard deviation of one run.
    pub sigma: f64,
    /// The correlation between one run and the next. It is never negative.
    correlation: f64,
    freedom: f64,
}

impl Noise {
    /// `deviations` are in order, about so many fitted `levels`. The noise is at least `floor`.
    pub fn estimate(deviations: &[f64], levels: usize, floor: f64) -> Self {
        let count = deviations.len() as f64;
        let freedom = (count - levels as f64).max(1.0);
        let sizes = Sample::new(deviations.iter().map(|deviation| deviation.abs()));
        let spread = sizes.map_or(0.0, |sizes| sizes.quantile(SPREAD_SHARE)) / SIGMAS_IN_SPREAD;
        let sigma = (spread * (count / freedom).sqrt()).max(floor);

        let mut correlation = 0.0;
        if deviations.len() >= FEWEST_FOR_CORRELATION && sigma > floor {
            let found = lag_correlation(deviations, REACH * sigma);
            // Each fitted level takes some of the correlation away.
            let lost = (1.0 + 3.0 * found.max(0.0)) * (3 * levels - 2) as f64 / count;
            correlation = (found + lost).clamp(0.0, MOST_CORRELATION);
        }
        Self {
            sigma,
            correlation,
            freedom,
        }
    }

    /// How many times the variance of a mean of so many successive runs exceeds that of
    /// independent ones.
    pub fn widening(self, runs: usize) -> f64 {
        let rho = self.correlation;
        let runs = runs as f64;
        (1.0 + rho) / (1.0 - rho)
            - 2.0 * rho * (1.0 - rho.powf(runs)) / (runs * (1.0 - rho).powi(2))
    }

    /// The two-sided chance of so large a `difference` between two levels of so many `runs`.
    pub fn p_value(self, difference: f64, runs: [usize; 2]) -> f64 {
        let variance: f64 = runs
            .iter()
            .map(|&runs| self.widening(runs) / runs as f64)
            .sum();
        let student = StudentsT::new(0.0, 1.0, self.freedom);
        let errors = difference.abs() / (self.sigma * variance.sqrt());
        student
            .map_or(1.0, |student| 2.0 * student.sf(errors))
            .max(f64::MIN_POSITIVE)
    }
}

/// The correlation of each deviation with the next, with both cut at `reach`.
fn lag_correlation(deviations: &[f64], reach: f64) -> f64 {
    let cut: Vec<_> = deviations
        .iter()
        .map(|deviation| deviation.clamp(-reach, reach))
        .collect();
    let mean = cut.iter().sum::<f64>() / cut.len() as f64;
    let products: f64 = cut
        .windows(2)
        .map(|pair| (pair[0] - mean) * (pair[1] - mean))
        .sum();
    super::ratio(
        products,
        cut.iter().map(|value| (value - mean).powi(2)).sum(),
    )
    .unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_disturbed_run_does_not_count_and_a_second_mode_does() {
        let with_slow = |count: usize| {
            let deviations: Vec<_> = (0..20)
                .map(|index| if index * 7 % 20 < count { 0.12 } else { 0.01 })
                .collect();
            Noise::estimate(&deviations, 1, 1e-9).sigma
        };
        assert!(with_slow(1) < 0.01 && with_slow(6) > 0.08);
    }

    #[test]
    fn runs_that_resemble_their_neighbours_say_less() {
        let sticky: Vec<_> = (0..40)
            .map(|index| (f64::from(index) / 3.0).sin())
            .collect();
        let loose: Vec<_> = (0..40)
            .map(|index| (f64::from(index) * 2.0).sin())
            .collect();
        let [sticky, loose] =
            [sticky, loose].map(|deviations| Noise::estimate(&deviations, 1, 1e-9));
        assert!(sticky.p_value(1.0, [20, 20]) > 0.05 && loose.p_value(1.0, [20, 20]) < 0.001);
        assert!((sticky.widening(1) - 1.0).abs() < 1e-12);
    }
}
