//! Whether some of a run's workers stand out from the others by more than noise.

/// The noise that is assumed of a time where there are too few to measure it.
const USUAL_NOISE: f64 = 0.03;
/// The chance that noise alone passes a test, over all its tries.
const FALSE_ALARMS: f64 = 0.002;
const FEWEST_DEGREES: f64 = 10.0;

/// The count, the sum and the sum of squares of some times.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: f64,
    sum: f64,
    squares: f64,
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        times.into_iter().fold(Self::default(), Self::with)
    }
}

impl Moments {
    pub fn with(self, time: f64) -> Self {
        Self {
            count: self.count + 1.0,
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
        self.sum / self.count
    }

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
        let (others, degrees) = (self.without(group), self.count - 2.0);
        if group.count == 0.0 || others.count == 0.0 {
            return false;
        }
        let measured = ((group.scatter() + others.scatter()) / degrees.max(1.0)).sqrt();
        let bound = normal_bound(tries);
        let (noise, bound) = match degrees < FEWEST_DEGREES {
            true => (measured.max(USUAL_NOISE * self.mean()), bound),
            // Student's distribution has heavier tails.
            false => (
                measured,
                (degrees * (bound * bound / degrees).exp_m1()).sqrt(),
            ),
        };
        group.mean() - others.mean()
            > bound * noise.max(step_s) * (1.0 / group.count + 1.0 / others.count).sqrt()
    }

    /// Whether the `longest` of them is further above their mean than the usual noise takes it.
    pub fn has_outlier(self, longest: f64) -> bool {
        let noise = USUAL_NOISE * self.mean() * (1.0 - 1.0 / self.count).sqrt();
        longest - self.mean() > normal_bound(self.count) * noise
    }
}

/// Standard errors that a normal figure exceeds in none of so many `tries`, by Chernoff's bound.
fn normal_bound(tries: f64) -> f64 {
    (2.0 * (tries / (2.0 * FALSE_ALARMS)).ln()).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_lead_counts_among_many_quiet_times_but_not_among_few() {
        let leads = |count: u32| {
            let group = Moments::default().with(104.0);
            let all: Moments = (0..count)
                .map(|at| 100.0 + f64::from(at % 2) * 0.2)
                .chain([104.0])
                .collect();
            all.has_above(group, 1.0, 0.01)
        };
        assert_eq!([3, 30].map(leads), [false, true]);
    }
}
