//! Charts as an SVG file.

use super::{INK, Key, NARROW, Panel, css};
use crate::base::text::wrapped;
use crate::render::report::label;
use maud::{Markup, PreEscaped, html};

const MARGIN: u32 = 14;
const LINE_HEIGHT: u32 = 18;
/// A longer text loses its middle.
const TEXT_WIDTH: usize = 400;

/// Panels one below the other, under a title and a legend.
#[derive(Default)]
pub(in crate::render::report) struct Document<'a> {
    pub title: String,
    pub legend: &'a [Key<'a>],
    pub panels: Vec<Panel>,
    /// Lines below the last panel.
    pub footnotes: Vec<String>,
}

impl Document<'_> {
    pub fn to_svg(&self) -> String {
        let widths = self.panels.iter().map(|panel| panel.chart.size.width);
        let mut sheet = Sheet {
            width: widths.max().unwrap_or(NARROW),
            bottom: MARGIN,
            elements: Vec::new(),
        };
        sheet.write(&self.title, Weight::Bold);
        for key in self.legend {
            sheet.write_key(key);
        }
        for panel in &self.panels {
            sheet.add_panel(panel);
        }
        for footnote in &self.footnotes {
            sheet.write(footnote, Weight::Normal);
        }

        let width = sheet.width + 2 * MARGIN;
        let height = sheet.bottom + MARGIN;
        let file = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) }
                font-family="sans-serif" font-size="13" fill=(css(INK)) {
                title { (label(&self.title, TEXT_WIDTH)) }
                rect width="100%" height="100%" fill="white" {}
                @for element in &sheet.elements { (element) }
            }
        };
        file.into_string() + "\n"
    }
}

#[derive(Clone, Copy)]
enum Weight {
    Normal,
    Bold,
}

/// A page that is filled from the top.
struct Sheet {
    width: u32,
    bottom: u32,
    elements: Vec<Markup>,
}

impl Sheet {
    /// How many characters fit in a line.
    fn characters(&self, weight: Weight) -> usize {
        let character_width = match weight {
            Weight::Normal => 7.4,
            Weight::Bold => 8.4,
        };
        (f64::from(self.width) / character_width) as usize
    }

    fn write(&mut self, text: &str, weight: Weight) {
        if text.is_empty() {
            return;
        }
        let font_weight = match weight {
            Weight::Normal => None,
            Weight::Bold => Some("bold"),
        };
        for line in wrapped(&label(text, TEXT_WIDTH), self.characters(weight)) {
            self.bottom += LINE_HEIGHT;
            self.elements.push(html! {
                text x=(MARGIN) y=(self.bottom) font-weight=[font_weight] { (line) }
            });
        }
    }

    fn write_key(&mut self, key: &Key<'_>) {
        let meaning = label(key.meaning, self.characters(Weight::Normal) - 2);
        self.bottom += LINE_HEIGHT;
        self.elements.push(html! {
            text x=(MARGIN) y=(self.bottom) {
                tspan fill=(css(key.color)) { (key.glyph) } " " (meaning)
            }
        });
    }

    fn add_panel(&mut self, panel: &Panel) {
        self.bottom += LINE_HEIGHT / 2;
        self.write(&panel.title, Weight::Bold);
        for line in &panel.lines {
            self.write(line, Weight::Normal);
        }
        self.elements.push(html! {
            g transform={ "translate(" (MARGIN) " " (self.bottom) ")" } {
                (PreEscaped(&panel.chart.svg))
            }
        });
        self.bottom += panel.chart.size.height;
    }
}
