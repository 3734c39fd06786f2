//! Statistics on plain numbers.

#[cfg(feature = "query")]
pub(crate) mod contrast;
#[cfg(feature = "query")]
mod drift;
#[cfg(feature = "query")]
pub(crate) mod history;
#[cfg(feature = "query")]
mod noise;
#[cfg(feature = "query")]
pub(crate) mod outliers;
#[cfg(feature = "query")]
mod sample;
#[cfg(feature = "query")]
pub(crate) mod shift;
#[cfg(feature = "query")]
mod steps;

#[cfg(feature = "query")]
pub(crate) use sample::Sample;

/// `None` in place of a division by zero.
pub(crate) fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator != 0.0).then(|| numerator / denominator)
}

pub(crate) fn mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = figures.into_iter().fold((0.0, 0.0), |(sum, n), own| (sum + own, n + 1.0));
    ratio(sum, count)
}

pub(crate) fn geometric_mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    mean(figures.into_iter().map(f64::ln)).map(f64::exp)
}

/// An order in which unknown figures come last.
pub(crate) fn largest_first(a: Option<f64>, b: Option<f64>) -> std::cmp::Ordering {
    b.unwrap_or(f64::MIN).total_cmp(&a.unwrap_or(f64::MIN))
}
