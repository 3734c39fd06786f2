//! The median and other quantiles of the figures of several runs.

/// Numbers in ascending order, at least one.
#[derive(Clone, Debug)]
pub(crate) struct Sample(Vec<f64>);

impl Sample {
    /// Returns `None` if there are no numbers.
    pub fn new(numbers: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut numbers: Vec<_> = numbers.into_iter().collect();
        numbers.sort_by(f64::total_cmp);
        (!numbers.is_empty()).then_some(Self(numbers))
    }

    pub fn numbers(&self) -> &[f64] {
        &self.0
    }

    pub fn count(&self) -> i32 {
        self.0.len() as i32
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let place = share * (self.0.len() - 1) as f64;
        interpolate(
            self.0[place as usize],
            self.0[place.ceil() as usize],
            place.fract(),
        )
    }

    pub fn min(&self) -> f64 {
        self.0[0]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn max(&self) -> f64 {
        self.0[self.0.len() - 1]
    }
}

fn interpolate(low: f64, high: f64, share: f64) -> f64 {
    if share == 0.0 || low == high {
        return low;
    }
    if low.is_finite() && high.is_finite() {
        low + (high - low) * share
    } else {
        low + high
    }
}
