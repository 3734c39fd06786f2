//! What the charts share: a canvas, a palette, and the look of axes and legends.

use crate::base::error::{Doing, Result};
use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::ops::Range;

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

// Okabe and Ito's palette, which stays distinct for colour-blind readers.
pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(super) const SKY: RGBColor = RGBColor(86, 180, 233);
pub(super) const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub(super) const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub(super) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(super) const INK: RGBColor = RGBColor(34, 40, 49);
pub(super) const GREY: RGBColor = RGBColor(130, 138, 148);
const GRID: RGBColor = RGBColor(228, 231, 235);

pub(super) fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&INK)
}

/// Draws a chart, with `description` for those who cannot see it.
pub(super) fn svg(
    size: (u32, u32),
    description: &str,
    draw: impl FnOnce(&Canvas<'_>) -> Drawn,
) -> Result<Markup> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw(&canvas).and_then(|()| canvas.present()).doing("draw a chart")?;
    }
    Ok(html! { .chart role="img" aria-label=(description) { (PreEscaped(svg)) } })
}

/// Room for the axes, with `left` pixels for the labels of the upright one.
pub(super) fn frame<'a, 'b>(
    canvas: &'a Canvas<'b>,
    left: u32,
) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(canvas);
    builder.margin_top(10).margin_right(18).x_label_area_size(44).y_label_area_size(left);
    builder
}

/// Light axes with these titles.
pub(super) fn axes<'a, 'b, 'c, X, Y>(
    chart: &'b mut ChartContext<'a, SVGBackend<'c>, Cartesian2d<X, Y>>,
    x: &str,
    y: &str,
) -> plotters::chart::MeshStyle<'a, 'b, X, Y, SVGBackend<'c>>
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged + ValueFormatter<Y::ValueType>,
{
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(GREY)
        .label_style(font())
        .axis_desc_style(font())
        .x_desc(x)
        .y_desc(y);
    mesh
}

/// Each entry is a glyph, its colour and its meaning.
pub(super) fn legend(entries: &[(&str, RGBColor, &str)]) -> Markup {
    html! {
        p.legend {
            @for (glyph, RGBColor(red, green, blue), meaning) in entries {
                @let style = format!("color:rgb({red},{green},{blue})");
                span { b style=(style) { (glyph) } " " (meaning) }
            }
        }
    }
}

/// An axis with ticks at chosen places.
pub(super) struct Ticked {
    pub range: Range<f64>,
    pub ticks: Vec<f64>,
}

impl Ranged for Ticked {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
