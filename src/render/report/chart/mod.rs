//! What the charts share: a canvas, a palette, and the look of axes and legends.

mod axis;
pub(super) mod bars;
mod document;
pub(super) mod rows;

pub(super) use axis::Axis;
pub(super) use document::Document;

use super::label;
use crate::base::error::{Doing, Result};
use maud::{Markup, PreEscaped, html};
use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
/// The area between two axes.
pub(super) type Frame<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

// This is Okabe and Ito's palette, which stays distinct for colour-blind readers.
pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(super) const SKY: RGBColor = RGBColor(86, 180, 233);
pub(super) const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub(super) const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub(super) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(super) const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub(super) const INK: RGBColor = RGBColor(34, 40, 49);
pub(super) const GREY: RGBColor = RGBColor(130, 138, 148);
const GRID: RGBColor = RGBColor(228, 231, 235);

/// A chart on the page is as wide as a phone, so that its labels can be read there.
pub(super) const NARROW: u32 = 360;
/// A chart of a table's rows needs room for their names and figures.
pub(super) const WIDE: u32 = 680;
/// The reader's font is unknown, so this is the mean width of a character in a wide one.
const CHARACTER_WIDTH: u32 = 8;
/// The pixels between the top of a chart and its frame.
const TOP_MARGIN: u32 = 10;
/// The pixels below a frame, for the labels and the title of its axis.
const BOTTOM_MARGIN: u32 = 44;

fn font() -> TextStyle<'static> {
    ("sans-serif", 17).into_font().color(&INK)
}

fn text_width(text: &str) -> u32 {
    CHARACTER_WIDTH * console::measure_text_width(text) as u32
}

pub(super) fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub fn narrow(height: u32) -> Self {
        Self {
            width: NARROW,
            height,
        }
    }
}

/// A chart that has been drawn.
pub(super) struct Chart {
    svg: String,
    size: Size,
    /// What a screen reader says in place of the chart.
    description: String,
}

impl Chart {
    /// Makes a chart of SVG elements that need no axes.
    pub fn from_elements(size: Size, description: &str, elements: &Markup) -> Self {
        let Size { width, height } = size;
        let svg = html! {
            svg width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                font-family="sans-serif" font-size="12" fill=(css(INK)) { (elements) }
        };
        Self {
            svg: svg.into_string(),
            size,
            description: description.to_owned(),
        }
    }
}

impl maud::Render for Chart {
    fn render(&self) -> Markup {
        html! { .chart role="img" aria-label=(self.description) { (PreEscaped(&self.svg)) } }
    }
}

/// A chart below its title and a few lines of text.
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

/// Puts panels side by side, below their legend.
pub(super) fn grid(keys: &[Key<'_>], panels: &[Panel]) -> Markup {
    html! { (legend(keys)) .grid { @for panel in panels { (panel) } } }
}

/// One entry of a legend.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    glyph: &'static str,
    pub color: RGBColor,
    pub meaning: &'a str,
}

impl<'a> Key<'a> {
    pub const fn new(glyph: &'static str, color: RGBColor, meaning: &'a str) -> Self {
        Self {
            glyph,
            color,
            meaning,
        }
    }

    /// The entry for bars of this colour.
    pub const fn bar(color: RGBColor, meaning: &'a str) -> Self {
        Self::new("■", color, meaning)
    }
}

pub(super) fn legend(keys: &[Key<'_>]) -> Markup {
    html! {
        p.legend {
            @for key in keys {
                span { b style={ "color:" (css(key.color)) } { (key.glyph) } " " (key.meaning) }
            }
        }
    }
}

/// Areas of a chart that tell their exact values when pointed at. plotters cannot draw those.
#[derive(Default)]
pub(super) struct Tooltips(Vec<Markup>);

impl Tooltips {
    /// Adds one around a point, which is given in pixels.
    pub fn add_point(&mut self, (x, y): (i32, i32), text: &str) {
        self.0.push(html! {
            rect x=(x - 5) y=(y - 5) width="10" height="10" { title { (label(text, 200)) } }
        });
    }

    /// Adds one across the whole chart. A click on it leads to the view at `anchor`.
    fn add_band(&mut self, top: u32, height: u32, text: &str, anchor: Option<&str>) {
        let band = html! {
            rect y=(top) width="100%" height=(height) { title { (label(text, 400)) } }
        };
        // The tables have the same links, so the keyboard passes these by.
        self.0.push(match anchor {
            Some(anchor) => html! { a href={ "#" (anchor) } tabindex="-1" { (band) } },
            None => band,
        });
    }
}

/// Makes a chart of what `paint` draws.
pub(super) fn draw(
    size: Size,
    description: &str,
    paint: impl FnOnce(&Canvas<'_>, &mut Tooltips) -> Drawn,
) -> Result<Chart> {
    let mut svg = String::new();
    let mut tooltips = Tooltips::default();
    {
        let backend = SVGBackend::with_string(&mut svg, (size.width, size.height));
        let canvas = backend.into_drawing_area();
        paint(&canvas, &mut tooltips)
            .and_then(|()| canvas.present())
            .doing("draw a chart")?;
    }
    let tooltips = html! {
        g fill="none" pointer-events="all" { @for tooltip in &tooltips.0 { (tooltip) } }
    };
    svg.insert_str(svg.rfind("</svg>").unwrap_or(svg.len()), &tooltips.0);
    Ok(Chart {
        svg,
        size,
        description: description.to_owned(),
    })
}

/// Draws two axes with their titles, and leaves their labels the room that they need.
pub(super) fn frame<'a, 'b>(canvas: &'a Canvas<'b>, x: Axis, y: Axis) -> Drawn<Frame<'a, 'b>> {
    const TITLE_AND_TICKS: u32 = 34;
    let x_title = x.title.clone();
    let y_title = y.title.clone();
    let mut frame = ChartBuilder::on(canvas)
        .margin_top(TOP_MARGIN)
        .margin_right(x.widest_label() / 2 + 6)
        .x_label_area_size(BOTTOM_MARGIN)
        .y_label_area_size(y.widest_label() + TITLE_AND_TICKS)
        .build_cartesian_2d(x, y)?;
    mesh(&mut frame).x_desc(x_title).y_desc(y_title).draw()?;
    Ok(frame)
}

/// The look of axes and grid lines.
fn mesh<'a, 'b, 'c>(frame: &'c mut Frame<'a, 'b>) -> MeshStyle<'a, 'c, Axis, Axis, SVGBackend<'b>> {
    let mut mesh = frame.configure_mesh();
    mesh.max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(GREY)
        .label_style(font())
        .axis_desc_style(font());
    mesh
}
