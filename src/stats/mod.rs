//! Statistics on plain numbers.

pub(crate) mod contrast;
mod drift;
pub(crate) mod history;
mod noise;
pub(crate) mod outliers;
mod sample;
pub(crate) mod shift;
mod steps;

pub(crate) use crate::base::ratio;
pub(crate) use sample::Sample;

pub(crate) fn mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = figures
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), figure| {
            (sum + figure, count + 1.0)
        });
    ratio(sum, count)
}

pub(crate) fn geometric_mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    mean(figures.into_iter().map(f64::ln)).map(f64::exp)
}

pub(crate) fn lower_median(mut figures: Vec<f64>) -> Option<f64> {
    let middle = figures.len().checked_sub(1)? / 2;
    Some(*figures.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// An order in which unknown figures come last.
pub(crate) fn largest_first(a: Option<f64>, b: Option<f64>) -> std::cmp::Ordering {
    b.unwrap_or(f64::MIN).total_cmp(&a.unwrap_or(f64::MIN))
}
