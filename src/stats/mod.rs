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
