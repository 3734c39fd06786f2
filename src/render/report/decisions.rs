//! The results of `compare` and `rank` as files of charts.
//!
//! The charts are drawn from the result's table, so they have the figures that the command prints.

use super::chart::bars::{Bar, Bars};
use super::chart::rows::Row;
use super::chart::{BLUE, Document, GREEN, GREY, INK, Key, ORANGE, Panel, SKY, WIDE};
use super::tables::captioned_rows;
use super::{cap_remark, notes};
use crate::base::error::Result;
use crate::base::text::{NONE, shortened};
use crate::render::cells::Rounded;
use crate::render::symbols;
use crate::schema::{Role, Value};
use crate::table::Table;
use crate::table::opening::Span;
use itertools::Itertools;

const MOST_PAIRS: usize = 40;
const MOST_SECTIONS: usize = 12;
const MOST_CANDIDATES: usize = 40;
const NAME_WIDTH: usize = 60;

const A: Key<'_> = Key::bar(SKY, "A");
const B: Key<'_> = Key::bar(ORANGE, "B");
const VERDICTS: [Key<'_>; 4] = [
    Key::bar(GREEN, "best"),
    Key::bar(SKY, "tied"),
    Key::bar(GREY, "behind"),
    Key::bar(ORANGE, "suspect"),
];

/// The cells of a table, by the names of their columns.
struct Cells<'a>(Vec<Rounded<'a>>);

impl<'a> Cells<'a> {
    fn new(table: &'a Table) -> Self {
        Self(Rounded::columns(table))
    }

    fn column(&self, name: &str) -> Option<&Rounded<'a>> {
        self.0.iter().find(|column| column.name == name)
    }

    fn value(&self, name: &str, row: usize) -> Value<'a> {
        self.column(name)
            .map_or(Value::Null, |column| column.value(row))
    }

    fn number(&self, name: &str, row: usize) -> Option<f64> {
        self.value(name, row)
            .as_f64()
            .filter(|number| number.is_finite())
    }

    fn text(&self, name: &str, row: usize) -> String {
        self.column(name)
            .map_or(NONE.to_owned(), |column| column.text(row))
    }

    /// Names a row by its values in `columns`, as in `gcc, O3, tag.block 64`.
    fn name(&self, columns: &[String], row: usize) -> String {
        let mut parts = Vec::new();
        for column in columns.iter().filter_map(|name| self.column(name)) {
            let text = column.text(row);
            parts.push(match column.value(row) {
                Value::Null => continue,
                _ if column.role == Role::Symbol => symbols::shortened(&text, NAME_WIDTH),
                // A number does not say what it is.
                _ if text.parse::<f64>().is_ok() => format!("{} {text}", column.name),
                _ => shortened(&text, 2 * NAME_WIDTH).into_owned(),
            });
        }
        if parts.is_empty() {
            format!("no {}", columns.join(", "))
        } else {
            parts.join(", ")
        }
    }
}

/// What A and B are, the verdict of a gate, the text below the table, and the result's notes.
fn footnotes(result: &Table) -> Vec<String> {
    let opening = &result.presentation.opening;
    let mut lines = Vec::new();
    if let Some(spans) = &opening.context {
        lines.push(
            spans
                .iter()
                .map(|(Span::Text(text) | Span::Code(text))| text)
                .join(""),
        );
    }
    lines.extend(opening.headline.clone());
    lines.extend(result.for_people().presentation.footnotes.clone());
    lines.extend(notes::sentences(&result.notes));
    lines
}

/// A chart for each pair of `compare`, since the pairs of a suite differ widely in size.
pub(super) fn pairs(result: &Table, keys: &[String]) -> Result<String> {
    let cells = Cells::new(result);
    let terse = Cells::new(result.for_people());
    let metric = cells.text("metric", 0);
    let mut rows = Vec::from_iter(0..result.len());
    let remark = cap_remark(MOST_PAIRS, rows.len(), "pairs, those in which B does worst");
    if rows.len() > MOST_PAIRS {
        let speedup = |row: &usize| cells.number("speedup", *row).unwrap_or(0.0);
        rows.sort_by(|a, b| speedup(a).total_cmp(&speedup(b)));
        rows.truncate(MOST_PAIRS);
    }
    let mut names = vec!["app".to_owned()];
    names.extend(keys.iter().filter(|key| *key != "app").cloned());

    let mut panels = Vec::new();
    for row in rows {
        let mut chart = Bars::default();
        add_side(&mut chart, &cells, row, A);
        add_side(&mut chart, &cells, row, B);
        let verdict = format!(
            "{}: change {}, speedup {}",
            terse.text("verdict", row),
            terse.text("change", row),
            terse.text("speedup", row)
        );
        panels.push(Panel {
            title: cells.name(&names, row),
            lines: vec![verdict],
            chart: chart.draw(&metric, WIDE)?,
        });
    }
    let caption = captioned_rows(result.for_people())
        .first()
        .map_or("", |section| section.caption);
    let document = Document {
        title: format!("{caption}.{remark}"),
        legend: &[Key::new("—", INK, "range of the runs")],
        panels,
        footnotes: footnotes(result),
    };
    Ok(document.to_svg())
}

fn add_side(chart: &mut Bars, cells: &Cells<'_>, row: usize, side: Key<'_>) {
    let column = |figure: &str| format!("{}_{figure}", side.meaning.to_lowercase());
    let text = |figure: &str| cells.text(&column(figure), row);
    let number = |figure: &str| cells.number(&column(figure), row);
    let texts = Row {
        name: side.meaning.to_owned(),
        figures: vec![format!("{}, n={}", text("median"), text("runs"))],
        tooltip: format!(
            "median {}, from {} to {}",
            text("median"),
            text("min"),
            text("max")
        ),
        anchor: None,
    };
    let mut bar = Bar::plain(number("median"), side.color);
    bar.range = number("min").zip(number("max")).map(Into::into);
    chart.push(texts, vec![bar]);
}

/// The functions or loops of each pair, for `compare --functions` and `--loops`.
pub(super) fn changes(result: &Table) -> Result<String> {
    super::check_has_rows(result)?;
    let table = result.for_people();
    let cells = Cells::new(table);
    let names = ["family", "location"].map(str::to_owned);
    let sections = captioned_rows(table);
    let mut panels = Vec::new();
    for section in sections.iter().take(MOST_SECTIONS) {
        let mut chart = Bars::default();
        for row in section.rows.clone() {
            let name = cells.name(&names, row);
            let texts = Row {
                tooltip: format!("{name}: change {} s", cells.text("change_s", row)),
                name,
                figures: vec![cells.text("a_s", row), cells.text("b_s", row)],
                anchor: None,
            };
            let a = Bar::plain(cells.number("a_s", row), A.color);
            let b = Bar::plain(cells.number("b_s", row), B.color);
            chart.push(texts, vec![a, b]);
        }
        let conclusions = table.presentation.conclusions.iter();
        let conclusions = conclusions.filter(|line| section.rows.contains(&line.last_row));
        panels.push(Panel {
            title: section.caption.to_owned(),
            lines: conclusions.map(|line| line.text.clone()).collect(),
            chart: chart.draw("seconds", WIDE)?,
        });
    }
    let remark = cap_remark(MOST_SECTIONS, sections.len(), "pairs");
    let document = Document {
        title: format!("Where the time of A and B differs.{remark}"),
        legend: &[A, B],
        panels,
        footnotes: footnotes(result),
    };
    Ok(document.to_svg())
}

/// A chart for each series of `rank`.
pub(super) fn ranking(result: &Table, candidates: &[String], metric: &str) -> Result<String> {
    let table = result.for_people();
    let cells = Cells::new(table);
    let sections = captioned_rows(table);
    let mut panels = Vec::new();
    let mut legend = Vec::new();
    for section in sections.iter().take(MOST_SECTIONS) {
        let mut chart = Bars::default();
        for row in section.rows.clone().take(MOST_CANDIDATES) {
            let verdict = result
                .rows()
                .nth(row)
                .and_then(|row| row.get("verdict")?.as_str());
            let key = VERDICTS
                .into_iter()
                .find(|key| Some(key.meaning) == verdict);
            legend.extend(key);
            let name = cells.name(candidates, row);
            let figure = format!(
                "{} {}",
                cells.text("median", row),
                cells.text("verdict", row)
            );
            let texts = Row {
                tooltip: format!("{name}: {figure}, n={}", cells.text("runs", row)),
                name,
                figures: vec![figure],
                anchor: None,
            };
            let color = key.map_or(GREY, |key| key.color);
            chart.push(texts, vec![Bar::plain(cells.number("median", row), color)]);
        }
        panels.push(Panel {
            title: section.caption.to_owned(),
            lines: best_candidates_remark(section.rows.len()),
            chart: chart.draw(&format!("median {metric}"), WIDE)?,
        });
    }
    let remark = cap_remark(MOST_SECTIONS, sections.len(), "series");
    let legend: Vec<_> = legend.into_iter().unique_by(|key| key.meaning).collect();
    let document = Document {
        title: format!("Ranking of {}.{remark}", candidates.join(", ")),
        legend: &legend,
        panels,
        footnotes: footnotes(result),
    };
    Ok(document.to_svg())
}

/// One chart over all series, for `rank --overall`.
pub(super) fn standings(result: &Table, candidates: &[String]) -> Result<String> {
    let cells = Cells::new(result);
    // Candidates that never all meet have no relative figure, but they still have their wins.
    let has_relative = (0..result.len()).any(|row| cells.number("relative", row).is_some());
    let (column, axis_title) = if has_relative {
        ("relative", "relative (1 is the best)")
    } else {
        ("wins", "wins")
    };
    let mut chart = Bars::default();
    for row in 0..result.len().min(MOST_CANDIDATES) {
        let name = cells.name(candidates, row);
        let wins = format!(
            "wins {} of {}",
            cells.text("wins", row),
            cells.text("series", row)
        );
        let mut figure = if has_relative {
            format!("{}, {wins}", cells.text("relative", row))
        } else {
            wins
        };
        if let Value::Text(verdict) = cells.value("verdict", row) {
            figure += &format!(", {verdict}");
        }
        let texts = Row {
            tooltip: format!("{name}: {figure}"),
            name,
            figures: vec![figure],
            anchor: None,
        };
        chart.push(texts, vec![Bar::plain(cells.number(column, row), BLUE)]);
    }
    let panel = Panel {
        title: String::new(),
        lines: best_candidates_remark(result.len()),
        chart: chart.draw(axis_title, WIDE)?,
    };
    let document = Document {
        title: format!("Ranking of {} over all series", candidates.join(", ")),
        legend: &[],
        panels: vec![panel],
        footnotes: footnotes(result),
    };
    Ok(document.to_svg())
}

fn best_candidates_remark(candidates: usize) -> Vec<String> {
    let remark = cap_remark(MOST_CANDIDATES, candidates, "candidates, the best ones");
    vec![remark.trim().to_owned()]
}
