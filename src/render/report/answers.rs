//! The answer to a query as a file of charts. It needs one key, and columns of numbers.

use super::chart::bars::{Bar, Bars};
use super::chart::rows::Row;
use super::chart::{
    self, Axis, BLUE, Chart, Document, GREEN, GREY, Key, ORANGE, PURPLE, Panel, SKY, Size,
    VERMILION, WIDE,
};
use crate::base::error::{Error, Result};
use crate::base::text::listed;
use crate::render::cells::Rounded;
use crate::schema::Value;
use crate::table::Table;
use itertools::Itertools;
use plotters::prelude::*;

/// The columns of a pivot share one chart, in these colours.
const COLORS: [RGBColor; 7] = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY];
const MOST_PANELS: usize = 12;
/// A query without `show` gets only the most useful of its columns.
const MOST_UNASKED_PANELS: usize = 6;
const MOST_BARS: usize = 50;
const MOST_POINTS: usize = 2000;

const EXAMPLE: &str = "ovq \"groupby app show sum(core_h)\" -o cost.svg";

/// Draws a chart for each column of numbers. `keys` counts the columns that the query groups by, if
/// it groups. They are its first columns.
pub(super) fn columns(answer: &Table, keys: Option<usize>) -> Result<String> {
    let rows = first_rows(answer, keys)?;
    let mut drawing = Drawing::new(answer, &rows)?;
    drawing.drop_unasked(&answer.presentation.fitting.spare);
    drawing.keep_first(MOST_PANELS);
    let has_several = drawing.columns.len() > 1;
    let mut panels = Vec::new();
    for column in &drawing.columns {
        panels.push(Panel {
            title: if has_several { column.title } else { "" }.to_owned(),
            lines: Vec::new(),
            chart: drawing.draw(std::slice::from_ref(column), column.title)?,
        });
    }
    let names = drawing.columns.iter().map(|column| column.title);
    let document = Document {
        title: format!("{} by {}", listed(names, MOST_PANELS), drawing.key.title),
        legend: &[],
        panels,
        footnotes: drawing.footnotes,
    };
    Ok(document.to_svg())
}

/// Draws the columns of a pivot in one chart, since they all hold the same `aggregate`.
pub(super) fn pivot(answer: &Table, keys: usize, pivoted: &str, aggregate: &str) -> Result<String> {
    let rows = first_rows(answer, Some(keys))?;
    let mut drawing = Drawing::new(answer, &rows)?;
    drawing.keep_first(COLORS.len());
    let panel = Panel {
        title: String::new(),
        lines: Vec::new(),
        chart: drawing.draw(&drawing.columns, aggregate)?,
    };
    let colored = drawing.columns.iter().zip(COLORS);
    let legend: Vec<_> = colored
        .map(|(column, color)| Key::bar(color, column.title))
        .collect();
    let document = Document {
        title: format!("{aggregate} by {} and {pivoted}", drawing.key.title),
        legend: &legend,
        panels: vec![panel],
        footnotes: drawing.footnotes,
    };
    Ok(document.to_svg())
}

/// Dates lie along an axis. So do numbers, when there are too many for a bar each.
fn needs_curves(answer: &Table) -> bool {
    let key_type = answer.headings[0].ty;
    key_type.is_time() || key_type.is_number() && answer.len() > MOST_BARS
}

/// The rows that a chart has room for. Fails if the answer has no rows, or not exactly one key.
fn first_rows(answer: &Table, keys: Option<usize>) -> Result<Table> {
    check_keys(answer, keys)?;
    super::check_has_rows(answer)?;
    Ok(answer.first(if needs_curves(answer) {
        MOST_POINTS
    } else {
        MOST_BARS
    }))
}

/// What is drawn of an answer, and what is said about the rest.
struct Drawing<'t> {
    key: Rounded<'t>,
    columns: Vec<Rounded<'t>>,
    rows: usize,
    has_curves: bool,
    footnotes: Vec<String>,
}

impl<'t> Drawing<'t> {
    /// Fails unless some column of `first_rows` has a number.
    fn new(answer: &Table, first_rows: &'t Table) -> Result<Self> {
        let rows = first_rows.len();
        let mut columns = Rounded::columns(first_rows);
        let key = columns.remove(0);
        columns.retain(|column| has_number(column, rows));
        if columns.is_empty() {
            let message = format!("the result has no numbers to draw for each {}", key.name);
            return Err(Error::usage(message).with_hint(format!("show a number, as in {EXAMPLE}")));
        }
        let has_curves = needs_curves(answer);
        let mut footnotes = Vec::from_iter(super::notes::sentences(&answer.notes));
        if rows < answer.len() {
            footnotes.push(format!(
                "Only the first {rows} of {} rows are drawn.",
                answer.len()
            ));
        }
        if has_curves && (0..rows).any(|row| position(key.value(row)).is_none()) {
            footnotes.push(format!("Rows without a {} are not drawn.", key.title));
        }
        Ok(Self {
            key,
            columns,
            rows,
            has_curves,
            footnotes,
        })
    }

    /// Leaves out `spare` columns, the first of them first, until few enough are left.
    fn drop_unasked(&mut self, spare: &[String]) {
        for name in spare {
            if self.columns.len() > MOST_UNASKED_PANELS {
                self.columns.retain(|column| column.name != name.as_str());
            }
        }
    }

    fn keep_first(&mut self, count: usize) {
        if self.columns.len() > count {
            let left_out = self.columns.split_off(count);
            let names = listed(left_out.iter().map(|column| column.title), 5);
            self.footnotes
                .push(format!("These columns are not drawn: {names}."));
        }
    }

    fn draw(&self, columns: &[Rounded<'t>], axis_title: &str) -> Result<Chart> {
        let series = Series {
            key: &self.key,
            columns,
            rows: self.rows,
            title: axis_title,
        };
        if self.has_curves {
            series.curves()
        } else {
            series.bars()
        }
    }
}

/// Fails unless the first column, and only that, names the rows.
fn check_keys(answer: &Table, grouped_by: Option<usize>) -> Result<()> {
    let headings = &answer.headings;
    let keys: Vec<_> = match grouped_by {
        Some(count) => headings.iter().take(count).collect(),
        None => {
            let others = headings
                .iter()
                .skip(1)
                .filter(|heading| !heading.ty.is_number());
            headings.iter().take(1).chain(others).collect()
        }
    };
    let hint = match keys[..] {
        [_] => return Ok(()),
        [] => format!("group by one column, as in {EXAMPLE}"),
        [first, second] if grouped_by.is_some() => format!(
            "group by one of them, or write groupby {} pivot {} and show one number",
            first.name, second.name
        ),
        _ => format!("give one column that names the rows, and then only numbers, as in {EXAMPLE}"),
    };
    let found = match keys.len() {
        0 => "none".to_owned(),
        count => format!("{count}: {}", listed(keys.iter().map(|key| &key.name), 4)),
    };
    let message = format!("a chart needs one key column, and this result has {found}");
    Err(Error::usage(message).with_hint(hint))
}

fn has_number(column: &Rounded<'_>, rows: usize) -> bool {
    (0..rows).any(|row| number(column.value(row)).is_some())
}

fn number(value: Value<'_>) -> Option<f64> {
    value.as_f64().filter(|number| number.is_finite())
}

/// The place of a key on an axis.
fn position(key: Value<'_>) -> Option<f64> {
    match key {
        Value::Date(days) => Some(days.into()),
        Value::Timestamp(micros) => Some(micros as f64),
        other => number(other),
    }
}

/// The columns that share one chart.
struct Series<'s, 't> {
    key: &'s Rounded<'t>,
    columns: &'s [Rounded<'t>],
    rows: usize,
    title: &'s str,
}

impl Series<'_, '_> {
    fn name(&self, row: usize) -> String {
        if self.key.value(row).is_null() {
            format!("no {}", self.key.title)
        } else {
            self.key.text(row)
        }
    }

    fn tooltip(&self, row: usize) -> String {
        let values = self
            .columns
            .iter()
            .map(|column| format!("{} {}", column.title, column.text(row)))
            .join(", ");
        format!("{}: {values}", self.name(row))
    }

    fn bars(&self) -> Result<Chart> {
        let mut chart = Bars::default();
        for row in 0..self.rows {
            let texts = Row {
                name: self.name(row),
                figures: self.columns.iter().map(|column| column.text(row)).collect(),
                tooltip: self.tooltip(row),
                anchor: None,
            };
            let columns = self.columns.iter().zip(COLORS);
            let bars = columns.map(|(column, color)| Bar::plain(column.value(row).as_f64(), color));
            chart.push(texts, bars.collect());
        }
        chart.draw(self.title, WIDE)
    }

    fn curves(&self) -> Result<Chart> {
        let mut places: Vec<_> = (0..self.rows)
            .filter_map(|row| {
                Some(Place {
                    row,
                    x: position(self.key.value(row))?,
                })
            })
            .collect();
        places.sort_by(|a, b| a.x.total_cmp(&b.x));
        // A line through several values at one place would only zigzag.
        let are_distinct = places.windows(2).all(|pair| pair[0].x < pair[1].x);
        let values: Vec<_> = self
            .columns
            .iter()
            .flat_map(|column| {
                places
                    .iter()
                    .filter_map(|place| number(column.value(place.row)))
            })
            .collect();
        let size = Size {
            width: WIDE,
            height: 260,
        };
        chart::draw(size, self.title, |canvas, tooltips| {
            let y = Axis::around(self.title, &values);
            let mut frame = chart::frame(canvas, self.key_axis(&places), y)?;
            for (column, color) in self.columns.iter().zip(COLORS) {
                let mut points = Vec::new();
                for place in &places {
                    if let Some(y) = number(column.value(place.row)) {
                        points.push((place.x, y));
                        let pixel = frame.backend_coord(&(place.x, y));
                        tooltips.add_point(pixel, &self.tooltip(place.row));
                    }
                }
                if are_distinct {
                    frame.draw_series(LineSeries::new(points.clone(), color))?;
                }
                let dots = points
                    .into_iter()
                    .map(|point| Circle::new(point, 3, color.filled()));
                frame.draw_series(dots)?;
            }
            Ok(())
        })
    }

    /// `places` are in order.
    fn key_axis(&self, places: &[Place]) -> Axis {
        const STEPS: i32 = 2;
        let positions = Vec::from_iter(places.iter().map(|place| place.x));
        let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else {
            return Axis::labelled(self.key.title, 0.0..1.0, []);
        };
        if self.key.ty.is_number() {
            return Axis::around(self.key.title, &positions);
        }
        let is_date = matches!(self.key.value(places[0].row), Value::Date(_));
        let ticks = (0..=STEPS).map(|step| {
            let x = (first + (last - first) * f64::from(step) / f64::from(STEPS)).round();
            let text = if is_date {
                Value::Date(x as i32).to_string()
            } else {
                let whole_seconds = (x / 1e6).round() as i64;
                Value::Timestamp(whole_seconds * 1_000_000).to_string()
            };
            (x, text)
        });
        let margin = (0.03 * (last - first)).max(0.5);
        Axis::labelled(self.key.title, first - margin..last + margin, ticks)
    }
}

/// A row, and where its key lies on the axis.
struct Place {
    row: usize,
    x: f64,
}
