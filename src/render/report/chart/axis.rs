//! An axis whose labels are short, and all different.

use super::text_width;
use crate::base::text::fixed;
use crate::render::report::label;
use itertools::Itertools;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// More steps than this would make the labels of a narrow chart touch.
const MOST_STEPS: f64 = 5.0;
const TITLE_WIDTH: usize = 40;

pub(in crate::render::report) struct Axis {
    pub(super) title: String,
    range: Range<f64>,
    ticks: Vec<Tick>,
}

struct Tick {
    position: f64,
    label: String,
}

impl Axis {
    /// An axis with these positions and labels. Of equal labels, only the first is shown.
    pub fn labelled(
        title: &str,
        range: Range<f64>,
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Self {
        let ticks = ticks
            .into_iter()
            .map(|(position, label)| Tick { position, label })
            .unique_by(|tick| tick.label.clone());
        Self {
            title: label(title, TITLE_WIDTH),
            range,
            ticks: ticks.collect(),
        }
    }

    /// An axis with ticks at round numbers.
    pub fn linear(title: &str, range: Range<f64>) -> Self {
        Self::stepped(title, range, 0.0)
    }

    /// An axis for bars that reach these `values`. It includes 0.
    pub fn from_zero(title: &str, values: &[f64]) -> Self {
        const HEADROOM: f64 = 1.04;
        let low = values.iter().copied().fold(0.0, f64::min);
        let high = values.iter().copied().fold(0.0, f64::max);
        let range = if low < high {
            low * HEADROOM..high * HEADROOM
        } else {
            0.0..1.0
        };
        // Counts get no ticks between whole numbers.
        let are_whole = values.iter().all(|value| value.fract() == 0.0);
        Self::stepped(title, range, if are_whole { 1.0 } else { 0.0 })
    }

    /// An axis for points at these `values`, with a margin around them.
    pub fn around(title: &str, values: &[f64]) -> Self {
        /// The margin is at least this share of the values, so that noise does not look large.
        const LEAST_MARGIN: f64 = 0.02;
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(0.0);
        let margin = (0.08 * (high - low)).max(LEAST_MARGIN * high.abs());
        let margin = if margin > 0.0 { margin } else { 1.0 };
        Self::linear(title, low - margin..high + margin)
    }

    fn stepped(title: &str, range: Range<f64>, least_step: f64) -> Self {
        let step = round_step((range.end - range.start) / MOST_STEPS).max(least_step);
        let largest = range.start.abs().max(range.end.abs());
        let first = (range.start / step).ceil();
        let ticks: Vec<_> = (0..=MOST_STEPS as i32)
            .map(|count| (first + f64::from(count)) * step)
            .filter(|position| *position <= range.end)
            .map(|position| (position, tick_label(position, step, largest)))
            .collect();
        Self::labelled(title, range, ticks)
    }

    /// The pixels that its longest label takes.
    pub(super) fn widest_label(&self) -> u32 {
        let widths = self.ticks.iter().map(|tick| text_width(&tick.label));
        widths.max().unwrap_or(0)
    }
}

/// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    steps.find(|step| *step >= least).unwrap_or(10.0 * power)
}

/// Writes `position` with the digits that `step` needs. An axis whose `largest` number is very
/// large or very small counts in thousands, millions and the like.
fn tick_label(position: f64, step: f64, largest: f64) -> String {
    const PLAIN_NUMBERS: Range<f64> = 0.01..10_000.0;
    if position == 0.0 {
        return "0".to_owned();
    }
    let exponent = if PLAIN_NUMBERS.contains(&largest) {
        0
    } else {
        3 * (largest.log10() / 3.0).floor() as i32
    };
    let unit = 10_f64.powi(exponent);
    // Rounding can leave a step of 0.1 just below it.
    let decimals = (-(1.001 * step / unit).log10().floor()).max(0.0) as usize;
    let digits = fixed(position / unit, decimals);
    match exponent {
        0 => digits,
        3 => digits + "k",
        6 => digits + "M",
        _ => format!("{digits}e{exponent}"),
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            return Vec::new();
        }
        self.ticks.iter().map(|tick| tick.position).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, position: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.position == *position);
        tick.map_or(String::new(), |tick| tick.label.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        axis.ticks.iter().map(|tick| &tick.label).join(" ")
    }

    #[test]
    fn labels_have_the_digits_that_tell_them_apart() {
        assert_eq!(
            labels(&Axis::linear("", 0.79..1.005)),
            "0.80 0.85 0.90 0.95 1.00"
        );
        assert_eq!(
            labels(&Axis::around("", &[1334.5, 1520.1])),
            "1350 1400 1450 1500 1550"
        );
        assert_eq!(labels(&Axis::from_zero("", &[250_000.5])), "0 100k 200k");
        assert_eq!(
            labels(&Axis::from_zero("", &[0.000_03])),
            "0 10e-6 20e-6 30e-6"
        );
    }

    #[test]
    fn counts_get_whole_ticks() {
        assert_eq!(labels(&Axis::from_zero("", &[1.0, 2.0])), "0 1 2");
        assert_eq!(labels(&Axis::from_zero("", &[0.0])), "0 1");
    }

    #[test]
    fn a_label_is_not_repeated() {
        let days = [(0.0, "Monday"), (4.0, "Monday"), (8.0, "Friday")];
        let ticks = days.map(|(position, day)| (position, day.to_owned()));
        assert_eq!(
            labels(&Axis::labelled("", 0.0..8.0, ticks)),
            "Monday Friday"
        );
    }
}
