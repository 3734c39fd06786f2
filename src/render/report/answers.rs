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

/// `keys` counts the columns that the query groups by, if it groups. They are its first columns.
pub(super) fn file(answer: &Table, keys: Option<usize>, is_pivot: bool) -> Result<String> {
    check_keys(answer, keys)?;
    if answer.is_empty() {
        return Err(
            Error::not_found("the result has no rows, so there is nothing to draw")
                .with_details(answer.notes.clone()),
        );
    }
    // Dates lie along an axis. So do numbers, when there are too many for a bar each.
    let key_type = answer.headings[0].ty;
    let is_curve = key_type.is_time() || key_type.is_number() && answer.len() > MOST_BARS;
    let table = answer.first(if is_curve { MOST_POINTS } else { MOST_BARS });
    let mut columns = Rounded::columns(&table);
    let key = columns.remove(0);
    columns.retain(|column| has_number(column, table.len()));
    if columns.is_empty() {
        let message = format!("the result has no numbers to draw for each {}", key.name);
        return Err(Error::usage(message).with_hint(format!("show a number, as in {EXAMPLE}")));
    }

    let mut footnotes = Vec::new();
    if table.len() < answer.len() {
        footnotes.push(format!(
            "Only the first {} of {} rows are drawn.",
            table.len(),
            answer.len()
        ));
    }
    drop_unasked(&mut columns, &table.presentation.fitting.spare);
    let room = if is_pivot { COLORS.len() } else { MOST_PANELS };
    if columns.len() > room {
        let left_out = columns.split_off(room);
        let names = listed(left_out.iter().map(|column| column.title), 5);
        footnotes.push(format!("These columns are not drawn: {names}."));
    }
    if is_curve && (0..table.len()).any(|row| position(key.value(row)).is_none()) {
        footnotes.push(format!("Rows without a {} are not drawn.", key.title));
    }
    footnotes.extend(super::notes::sentences(answer));

    let mut panels = Vec::new();
    for columns in columns.chunks(if is_pivot { room } else { 1 }) {
        let series = Series {
            key: &key,
            columns,
            rows: table.len(),
            title: axis_title(&table, columns, is_pivot),
        };
        panels.push(Panel {
            title: String::new(),
            lines: Vec::new(),
            chart: if is_curve {
                series.curves()?
            } else {
                series.bars()?
            },
        });
    }
    let names = columns.iter().map(|column| column.title);
    let legend = names
        .clone()
        .zip(COLORS)
        .map(|(name, color)| Key::bar(color, name));
    let legend = if is_pivot {
        legend.collect()
    } else {
        Vec::new()
    };
    let document = Document {
        title: format!("{} by {}", listed(names, MOST_PANELS), key.title),
        legend: &legend,
        panels,
        footnotes,
    };
    Ok(document.to_svg())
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

/// Leaves out `spare` columns, the first of them first, until few enough are left.
fn drop_unasked(columns: &mut Vec<Rounded<'_>>, spare: &[String]) {
    for name in spare {
        if columns.len() > MOST_UNASKED_PANELS {
            columns.retain(|column| column.name != name.as_str());
        }
    }
}

fn axis_title(table: &Table, columns: &[Rounded<'_>], is_pivot: bool) -> String {
    let column = &columns[0];
    if !is_pivot {
        return column.title.to_owned();
    }
    let unit = table
        .heading(column.name)
        .and_then(|heading| heading.meaning.unit);
    unit.unwrap_or_default().to_owned()
}

/// The columns that share one chart.
struct Series<'s, 't> {
    key: &'s Rounded<'t>,
    columns: &'s [Rounded<'t>],
    rows: usize,
    title: String,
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
        chart.draw(&self.title, WIDE)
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
        chart::draw(size, &self.title, |canvas, tooltips| {
            let y = Axis::around(&self.title, &values);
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
