//! What the charts share: a canvas, a palette, and the look of axes and legends.

use super::label;
use crate::base::error::{Doing, Result};
use crate::base::text::wrapped;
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
    ("sans-serif", 17).into_font().color(&INK)
}

/// Every chart is as wide as a phone, so that its labels can be read there.
pub(super) const WIDTH: u32 = 360;

/// A drawn chart.
pub(super) struct Chart {
    svg: String,
    height: u32,
    /// For those who cannot see it.
    description: String,
}

impl maud::Render for Chart {
    fn render(&self) -> Markup {
        html! { .chart role="img" aria-label=(self.description) { (PreEscaped(&self.svg)) } }
    }
}

/// A chart with what is said of it.
pub(super) struct Panel {
    pub title: String,
    pub lines: Vec<String>,
    pub chart: Chart,
}

impl maud::Render for Panel {
    fn render(&self) -> Markup {
        html! {
            figure {
                figcaption {
                    b { (label(&self.title, 120)) }
                    @for line in &self.lines { small { (label(line, 300)) } }
                }
                (self.chart)
            }
        }
    }
}

/// Side by side, above the `command` that gives their figures; nothing without any.
pub(super) fn grid(panels: &[Panel], command: &Markup) -> Option<Markup> {
    (!panels.is_empty()).then(|| html! { .grid { @for panel in panels { (panel) } } (command) })
}

/// A glyph, its colour and its meaning.
pub(super) type Key<'a> = (&'a str, RGBColor, &'a str);

fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Panels one below the other as an SVG file, under a title and a legend.
pub(super) fn document(title: &str, legend: &[Key<'_>], panels: &[Panel]) -> String {
    const MARGIN: u32 = 14;
    const LINE: u32 = 18;
    const CHARACTERS: usize = 48;
    let (mut y, mut pieces) = (MARGIN, Vec::new());
    let write = |pieces: &mut Vec<Markup>, y: &mut u32, text: &str, weight: &str| {
        let room = if weight == "bold" {
            CHARACTERS - 6
        } else {
            CHARACTERS
        };
        for line in wrapped(&label(text, 300), room) {
            *y += LINE;
            pieces.push(html! { text x=(MARGIN) y=(y) font-weight=(weight) { (line) } });
        }
    };
    write(&mut pieces, &mut y, title, "bold");
    for (glyph, color, meaning) in legend {
        y += LINE;
        pieces.push(
            html! { text x=(MARGIN) y=(y) { tspan fill=(css(*color)) { (glyph) } " " (meaning) } },
        );
    }
    for panel in panels {
        y += LINE / 2;
        write(&mut pieces, &mut y, &panel.title, "bold");
        panel
            .lines
            .iter()
            .for_each(|line| write(&mut pieces, &mut y, line, "normal"));
        pieces.push(html! { g transform=(format!("translate({MARGIN} {})", y + 6)) { (PreEscaped(&panel.chart.svg)) } });
        y += panel.chart.height + 6;
    }
    let (width, height) = (WIDTH + 2 * MARGIN, y + MARGIN);
    let file = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox=(format!("0 0 {width} {height}"))
            font-family="sans-serif" font-size="13" fill=(css(INK)) {
            title { (label(title, 300)) }
            rect width="100%" height="100%" fill="white" {}
            @for piece in &pieces { (piece) }
        }
    };
    file.into_string() + "\n"
}

/// Areas of a chart that tell their exact values when pointed at, which plotters cannot draw.
#[derive(Default)]
pub(super) struct Marks(pub Vec<Mark>);

pub(super) struct Mark {
    /// In pixels.
    pub corners: [(i32, i32); 2],
    pub fill: Option<RGBColor>,
    pub text: String,
    pub anchor: Option<String>,
}
impl Marks {
    pub fn area(&mut self, corners: [(i32, i32); 2], fill: Option<RGBColor>, text: String) {
        self.0.push(Mark {
            corners,
            fill,
            text,
            anchor: None,
        });
    }

    pub fn point(&mut self, (x, y): (i32, i32), text: String) {
        self.area([(x - 5, y - 5), (x + 5, y + 5)], None, text);
    }
}

impl maud::Render for Mark {
    fn render(&self) -> Markup {
        let [(left, top), (right, bottom)] = self.corners;
        let area = html! {
            rect x=(left.min(right)) y=(top.min(bottom)) width=(left.abs_diff(right)) height=(top.abs_diff(bottom)) fill=[self.fill.map(css)] {
                title { (label(&self.text, 200)) }
            }
        };
        // The tables have the same links, so the keyboard passes these by.
        html! { @if let Some(anchor) = &self.anchor { a href={ "#" (anchor) } tabindex="-1" { (area) } } @else { (area) } }
    }
}

pub(super) fn draw(
    height: u32,
    description: &str,
    draw: impl FnOnce(&Canvas<'_>, &mut Marks) -> Drawn,
) -> Result<Chart> {
    let (mut svg, mut marks) = (String::new(), Marks::default());
    {
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        draw(&canvas, &mut marks)
            .and_then(|()| canvas.present())
            .doing("draw a chart")?;
    }
    let marks = html! { g fill="none" pointer-events="all" { @for mark in &marks.0 { (mark) } } };
    svg.insert_str(svg.rfind("</svg>").unwrap_or(svg.len()), &marks.0);
    Ok(Chart {
        svg,
        height,
        description: description.to_owned(),
    })
}

/// Room for the axes, with `left` pixels for the labels of the upright one.
pub(super) fn frame<'a, 'b>(
    canvas: &'a Canvas<'b>,
    left: u32,
) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(canvas);
    builder
        .margin_top(10)
        .margin_right(18)
        .x_label_area_size(44)
        .y_label_area_size(left);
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

pub(super) fn legend(entries: &[Key<'_>]) -> Markup {
    html! {
        p.legend {
            @for (glyph, color, meaning) in entries {
                span { b style=(format!("color:{}", css(*color))) { (glyph) } " " (meaning) }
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
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks.clone()
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
