//! Whether some of a run's workers stand out from the others by more than noise.

/// Where there are too few times to measure their noise, it is taken to be this share of them.
const USUAL_NOISE: f64 = 0.03;
/// The chance that noise alone passes a test, over all its tries.
const FALSE_ALARMS: f64 = 0.002;
/// With fewer degrees of freedom, the measured noise is too uncertain to be used alone.
const FEWEST_DEGREES: f64 = 10.0;

/// The count, the sum and the sum of squares of some times.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: usize,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn with(self, time: f64) -> Self {
        Self {
            count: self.count + 1,
            sum: self.sum + time,
            squares: self.squares + time * time,
        }
    }

    pub fn joined(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }

    fn without(self, part: Self) -> Self {
        Self {
            count: self.count - part.count,
            sum: self.sum - part.sum,
            squares: self.squares - part.squares,
        }
    }

    pub fn mean(self) -> f64 {
        self.sum / self.count as f64
    }

    /// The sum of the squared distances from the mean.
    fn scatter(self) -> f64 {
        (self.squares - self.sum * self.mean()).max(0.0)
    }

    /// The share of their scatter that lies between `group` and the others.
    pub fn explained_by(self, group: Self) -> f64 {
        let within = group.scatter() + self.without(group).scatter();
        super::ratio(within, self.scatter()).map_or(0.0, |share| 1.0 - share)
    }

    /// Whether `group`, the best of so many `tries`, has longer times than the others of these.
    /// `step_s` is the finest difference that a time can show.
    pub fn has_above(self, group: Self, tries: f64, step_s: f64) -> bool {
        let others = self.without(group);
        if group.count == 0 || others.count == 0 {
            return false;
        }
        let degrees = self.count as f64 - 2.0;
        let mut noise = ((group.scatter() + others.scatter()) / degrees.max(1.0)).sqrt();
        let mut bound = normal_bound(tries);
        if degrees < FEWEST_DEGREES {
            noise = noise.max(USUAL_NOISE * self.mean());
        } else {
            // Measured noise calls for Student's distribution, which has heavier tails.
            bound = (degrees * (bound * bound / degrees).exp_m1()).sqrt();
        }
        let spread = (1.0 / group.count as f64 + 1.0 / others.count as f64).sqrt();
        group.mean() - others.mean() > bound * noise.max(step_s) * spread
    }

    /// Whether the `longest` of them is further above their mean than the usual noise takes it.
    pub fn has_outlier(self, longest: f64) -> bool {
        let count = self.count as f64;
        let noise = USUAL_NOISE * self.mean() * (1.0 - 1.0 / count).sqrt();
        longest - self.mean() > normal_bound(count) * noise
    }
}

/// The standard errors that a normal figure exceeds in none of so many `tries`, by Chernoff's bound.
fn normal_bound(tries: f64) -> f64 {
    (2.0 * (tries / (2.0 * FALSE_ALARMS)).ln()).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lead_counts_among(others: u32) -> bool {
        let group = Moments::default().with(104.0);
        let times = (0..others).map(|number| 100.0 + f64::from(number % 2) * 0.2);
        times.fold(group, Moments::with).has_above(group, 1.0, 0.01)
    }

    #[test]
    fn a_small_lead_counts_among_many_quiet_times_but_not_among_few() {
        assert_eq!([3, 30].map(lead_counts_among), [false, true]);
    }
}
