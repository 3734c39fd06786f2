//! Horizontal bars, alone, in groups or stacked.

use super::rows::{self, Lane, Row};
use super::{Axis, Chart, Drawn, INK, Key};
use crate::base::error::Result;
use itertools::Itertools;
use plotters::prelude::*;

/// Half the thickness of a bar, in pixels.
const HALF_BAR: f64 = 7.0;

#[derive(Default)]
pub(in crate::render::report) struct Bar {
    /// The length and the colour of each piece, from 0 outwards.
    pieces: Vec<(f64, RGBColor)>,
    /// The least and the largest of the values that the bar stands for.
    pub range: Option<[f64; 2]>,
}

impl Bar {
    /// A bar of one colour. A value that is unknown or infinite leaves its lane empty.
    pub fn plain(value: Option<f64>, color: RGBColor) -> Self {
        let length = value.filter(|value| value.is_finite());
        Self {
            pieces: Vec::from_iter(length.map(|length| (length, color))),
            range: None,
        }
    }

    /// A bar with a piece for each entry of the `legend`.
    pub fn stacked(lengths: &[f64], legend: &[Key<'_>]) -> Self {
        let colors = legend.iter().map(|key| key.color);
        Self {
            pieces: lengths.iter().copied().zip(colors).collect(),
            range: None,
        }
    }

    fn length(&self) -> f64 {
        self.pieces.iter().map(|(length, _)| length).sum()
    }

    fn paint(&self, lane: &Lane<'_, '_>) -> Drawn {
        let y = lane.middle;
        let mut start = 0.0;
        for &(length, color) in self.pieces.iter().filter(|(length, _)| *length != 0.0) {
            let corners = [(start, y - HALF_BAR), (start + length, y + HALF_BAR)];
            lane.area.draw(&Rectangle::new(corners, color.filled()))?;
            start += length;
        }
        if let Some([low, high]) = self.range {
            let line = PathElement::new([(low, y), (high, y)], INK.stroke_width(2));
            lane.area.draw(&line)?;
        }
        Ok(())
    }
}

/// Rows of bars above one axis.
#[derive(Default)]
pub(in crate::render::report) struct Bars {
    rows: Vec<Row>,
    bars: Vec<Vec<Bar>>,
}

impl Bars {
    /// Adds a row with a bar for each of its lanes.
    pub fn push(&mut self, row: Row, bars: Vec<Bar>) {
        self.rows.push(row);
        self.bars.push(bars);
    }

    pub fn draw(&self, axis_title: &str, width: u32) -> Result<Chart> {
        let mut ends = Vec::new();
        for bar in self.bars.iter().flatten() {
            ends.push(bar.length());
            ends.extend(bar.range.into_iter().flatten());
        }
        let axis = Axis::from_zero(axis_title, &ends);
        rows::draw(&self.rows, axis, width, |lane| {
            self.bars[lane.row][lane.number].paint(lane)
        })
    }
}

/// Names the pieces of a stacked bar, as in `1.50 s work, 0.25 s waiting`.
pub(in crate::render::report) fn describe_pieces(
    lengths: &[f64],
    legend: &[Key<'_>],
    unit: &str,
) -> String {
    /// A shorter piece would read as 0.00.
    const LEAST_LENGTH: f64 = 0.005;
    let text = lengths
        .iter()
        .zip(legend)
        .filter(|(length, _)| **length >= LEAST_LENGTH)
        .map(|(length, key)| format!("{length:.2}{unit} {}", key.meaning))
        .join(", ");
    if text.is_empty() {
        format!("0{unit}")
    } else {
        text
    }
}
