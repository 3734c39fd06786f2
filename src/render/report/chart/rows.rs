//! A chart with a named row for each item, above one horizontal axis.

use super::{
    Axis, BOTTOM_MARGIN, CHARACTER_WIDTH, Canvas, Chart, Drawn, Size, TOP_MARGIN, Tooltips, font,
    mesh, text_width,
};
use crate::base::error::Result;
use crate::render::report::label;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The height of one bar, or of one line of text.
const LANE_HEIGHT: u32 = 18;
const ROW_GAP: u32 = 8;
/// The pixels between the frame and the text on either side of it.
const TEXT_GAP: u32 = 8;
const FIGURE_WIDTH: usize = 36;

#[derive(Default)]
pub(in crate::render::report) struct Row {
    pub name: String,
    /// What stands to the right of each of the row's lanes. A row without any has one lane.
    pub figures: Vec<String>,
    pub tooltip: String,
    /// The view that a click on the row leads to.
    pub anchor: Option<String>,
}

impl Row {
    fn lanes(&self) -> u32 {
        self.figures.len().max(1) as u32
    }
}

/// One lane of a row. Its coordinates are a value of the axis, and pixels upwards.
pub(in crate::render::report) struct Lane<'a, 'b> {
    pub area: &'a DrawingArea<SVGBackend<'b>, Cartesian2d<Axis, Axis>>,
    pub row: usize,
    /// Its place among the lanes of its row.
    pub number: usize,
    pub middle: f64,
}

/// Where the names, the frame and the figures go, in pixels.
struct Layout {
    width: u32,
    /// Long names stand above their rows, where they need not be cut.
    has_names_above: bool,
    left_margin: u32,
    right_margin: u32,
}

impl Layout {
    fn new(rows: &[Row], axis: &Axis, width: u32) -> Self {
        let names = rows.iter().map(|row| text_width(&label(&row.name, 200)));
        let names_width = names.max().unwrap_or(0) + 2 * TEXT_GAP;
        let figures = rows.iter().flat_map(|row| &row.figures);
        let figures_width = figures
            .map(|figure| text_width(&label(figure, FIGURE_WIDTH)) + 2 * TEXT_GAP)
            .max();
        let has_names_above = names_width > width * 2 / 5;
        // The first and the last label of the axis can reach beyond the frame.
        let overhang = axis.widest_label() / 2 + TEXT_GAP;
        Self {
            width,
            has_names_above,
            left_margin: if has_names_above { 0 } else { names_width }.max(overhang),
            right_margin: figures_width.unwrap_or(0).max(overhang),
        }
    }

    fn name_height(&self) -> u32 {
        if self.has_names_above { LANE_HEIGHT } else { 0 }
    }

    fn row_height(&self, row: &Row) -> u32 {
        self.name_height() + row.lanes() * LANE_HEIGHT + ROW_GAP
    }

    /// The middle of a lane, in pixels below the top of its row.
    fn lane_middle(&self, lane: u32) -> u32 {
        ROW_GAP / 2 + self.name_height() + lane * LANE_HEIGHT + LANE_HEIGHT / 2
    }

    /// Writes the name and the figures of the row that begins `top` pixels down the canvas.
    fn write_texts(&self, canvas: &Canvas<'_>, row: &Row, top: u32) -> Drawn {
        let write = |text: &str, side: HPos, x: u32, y: u32| {
            let style = font().pos(Pos::new(side, VPos::Center));
            canvas.draw_text(text, &style, (x as i32, y as i32))
        };
        let room = (self.width - self.left_margin.min(self.width / 10)) / CHARACTER_WIDTH;
        let name = label(&row.name, room as usize);
        if self.has_names_above {
            let middle = top + (ROW_GAP + LANE_HEIGHT) / 2;
            write(&name, HPos::Left, self.left_margin + TEXT_GAP / 2, middle)?;
        } else {
            let middle = top + self.row_height(row) / 2;
            write(&name, HPos::Right, self.left_margin - TEXT_GAP, middle)?;
        }
        let left = self.width - self.right_margin + TEXT_GAP;
        for (lane, figure) in (0..).zip(&row.figures) {
            let middle = top + self.lane_middle(lane);
            write(&label(figure, FIGURE_WIDTH), HPos::Left, left, middle)?;
        }
        Ok(())
    }
}

/// Draws a chart in which `paint` fills each lane of each row.
pub(in crate::render::report) fn draw(
    rows: &[Row],
    axis: Axis,
    width: u32,
    paint: impl Fn(&Lane<'_, '_>) -> Drawn,
) -> Result<Chart> {
    let layout = Layout::new(rows, &axis, width);
    let rows_height: u32 = rows.iter().map(|row| layout.row_height(row)).sum();
    let size = Size {
        width,
        height: TOP_MARGIN + rows_height + BOTTOM_MARGIN,
    };
    let title = axis.title.clone();
    super::draw(size, &title, |canvas, tooltips: &mut Tooltips| {
        let pixels = Axis::labelled("", -f64::from(rows_height)..0.0, []);
        let mut frame = ChartBuilder::on(canvas)
            .margin_top(TOP_MARGIN)
            .margin_right(layout.right_margin)
            .x_label_area_size(BOTTOM_MARGIN)
            .y_label_area_size(layout.left_margin)
            .build_cartesian_2d(axis, pixels)?;
        mesh(&mut frame).x_desc(&title).draw()?;

        let mut depth = 0;
        for (index, row) in rows.iter().enumerate() {
            for lane in 0..row.lanes() {
                paint(&Lane {
                    area: frame.plotting_area(),
                    row: index,
                    number: lane as usize,
                    middle: -f64::from(depth + layout.lane_middle(lane)),
                })?;
            }
            let top = TOP_MARGIN + depth;
            let height = layout.row_height(row);
            layout.write_texts(canvas, row, top)?;
            tooltips.add_band(top, height, &row.tooltip, row.anchor.as_deref());
            depth += height;
        }
        Ok(())
    })
}
