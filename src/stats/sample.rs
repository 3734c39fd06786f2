//! The figures of several runs, summed up.

use crate::model::metrics::quantile;
use crate::render::rounding::fixed;
use crate::table::Row;

/// Numbers in ascending order, at least one.
pub(crate) struct Sample(Vec<f64>);

impl Sample {
    /// What is known of `column` in `runs`.
    pub fn of(runs: &[Row<'_>], column: &str) -> Option<Self> {
        let mut numbers: Vec<_> = runs.iter().filter_map(|run| run.number(column)).collect();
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
        quantile(self.0.len(), share, |rank| (self.0[rank], self.0.get(rank + 1).copied()))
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

    /// `8.50–8.61`; nothing for a single number.
    pub fn range(&self, decimals: usize) -> Option<String> {
        (self.count() > 1)
            .then(|| format!("{}–{}", fixed(self.min(), decimals), fixed(self.max(), decimals)))
    }
}

pub(crate) fn median(runs: &[Row<'_>], column: &str) -> Option<f64> {
    Sample::of(runs, column).map(|sample| sample.median())
}
