//! The figures of several runs, summed up.

use crate::metrics::quantile;
use crate::output::rounding::fixed;
use crate::table::Row;

/// Numbers in ascending order, at least one.
pub(crate) struct Sample {
    numbers: Vec<f64>,
    median: f64,
}

impl Sample {
    /// What is known of `column` in `runs`.
    pub fn of(runs: &[Row<'_>], column: &str) -> Option<Self> {
        let mut numbers: Vec<_> = runs.iter().filter_map(|run| run.number(column)).collect();
        let median = quantile(&mut numbers, 0.5)?;
        numbers.sort_by(f64::total_cmp);
        Some(Self { numbers, median })
    }

    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    pub fn count(&self) -> i32 {
        self.numbers.len() as i32
    }

    pub fn quantile(&self, share: f64) -> f64 {
        quantile(&mut self.numbers.clone(), share).unwrap_or(f64::NAN)
    }

    pub fn min(&self) -> f64 {
        self.numbers[0]
    }

    pub fn median(&self) -> f64 {
        self.median
    }

    pub fn max(&self) -> f64 {
        self.numbers[self.numbers.len() - 1]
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
