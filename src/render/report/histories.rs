//! Each series' runs in order, with its levels.

use super::chart::{self, Axis, BLUE, Chart, Document, Key, Panel, Size, VERMILION};
use super::commands::Scope;
use super::{Page, cap_remark, label, notes};
use crate::analysis::matching;
use crate::analysis::trend::{Findings, History};
use crate::base::error::Result;
use crate::render::keys::titles;
use crate::render::trend::{events, place};
use maud::{Markup, html};
use plotters::prelude::*;
use std::cmp::Reverse;

const TITLE: &str = "History";
const SERIES_IN_A_FILE: usize = 12;
const SERIES_IN_A_VIEW: usize = 3;
const MOST_POINTS: usize = 120;
const MOST_EVENTS: usize = 4;
const LEGEND: [Key<'_>; 2] = [
    Key::new("●", BLUE, "a run"),
    Key::new("—", VERMILION, "level: the median between changes"),
];

pub(super) fn section<'a>(page: &Page<'_, 'a>, scope: &Scope<'_, 'a>) -> Result<Markup> {
    let command = page.trend_command("", scope);
    page.overview
        .analyses
        .trend(scope.runs, |found| draw_section(found, &command))
}

fn draw_section(found: &Findings<'_>, command: &Markup) -> Result<Markup> {
    // A note of the result counts the short ones.
    let histories: Vec<_> = found
        .histories
        .iter()
        .filter(|history| !history.is_short())
        .collect();
    if histories.is_empty() {
        let reason = "No series of matching runs is long enough.";
        return Ok(notes::empty_result(TITLE, reason, &found.notes, None));
    }
    let explanation = format!(
        "Each chart follows a series of matching runs, and shows when its level changed.{}",
        cap_remark(
            SERIES_IN_A_VIEW,
            histories.len(),
            "series, those with the most changes"
        )
    );
    let content = html! {
        (chart::grid(&LEGEND, &panels(found, histories, SERIES_IN_A_VIEW)?))
        (notes::paragraphs(&found.notes))
        (command)
    };
    Ok(super::section(TITLE, &explanation, &content))
}

pub(crate) fn file(found: &Findings<'_>) -> Result<String> {
    let histories = Vec::from_iter(&found.histories);
    let remark = cap_remark(
        SERIES_IN_A_FILE,
        histories.len(),
        "series, those with the most changes",
    );
    let document = Document {
        title: format!("History of {}.{remark}", found.metric.name),
        legend: &LEGEND,
        panels: panels(found, histories, SERIES_IN_A_FILE)?,
        footnotes: notes::sentences(&found.notes).collect(),
    };
    Ok(document.to_svg())
}

/// Draws those of the `histories` that lost or changed most.
fn panels<'a>(
    found: &Findings<'a>,
    mut histories: Vec<&History<'a>>,
    most: usize,
) -> Result<Vec<Panel>> {
    histories.sort_by_key(|history| {
        let has_loss = history.largest_loss().is_some();
        Reverse((has_loss, history.changes.len(), history.runs.len()))
    });
    let newest: Vec<_> = histories.iter().map(|history| history.newest()).collect();
    let titles = titles(
        &newest,
        &matching::distinguishing_keys(&newest, found.keys.clone()),
    );
    let shown = histories.into_iter().zip(titles).take(most);
    shown
        .map(|(history, title)| panel(found, history, title))
        .collect()
}

fn panel<'a>(found: &Findings<'a>, history: &History<'a>, title: String) -> Result<Panel> {
    let mut lines = events(found, history);
    if lines.len() > MOST_EVENTS {
        let remark = cap_remark(MOST_EVENTS, lines.len(), "events, the newest ones");
        lines.drain(..lines.len() - MOST_EVENTS);
        lines.push(remark.trim().to_owned());
    }
    if lines.is_empty() {
        let verdict = if history.is_short() {
            "too short to judge"
        } else {
            "no change"
        };
        lines.push(verdict.to_owned());
    }
    Ok(Panel {
        title,
        lines,
        chart: draw(found, history)?,
    })
}

fn draw<'a>(found: &Findings<'a>, history: &History<'a>) -> Result<Chart> {
    let values = &history.values;
    let metric = found.metric.name_for(history.newest());
    let description = format!("{} of each run", label(metric, 40));
    chart::draw(Size::narrow(240), &description, |canvas, tooltips| {
        let y = Axis::around(metric, values);
        let mut frame = chart::frame(canvas, order_axis(found, history), y)?;
        // Counting from the end keeps the newest run in a history that is thinned out.
        let stride = values.len().div_ceil(MOST_POINTS);
        for (index, &value) in values.iter().enumerate().rev().step_by(stride) {
            let point = (index as f64, value);
            frame.draw_series([Circle::new(point, 2, BLUE.mix(0.7).filled())])?;
            let run = history.runs[index].short_id();
            let text = format!(
                "{}, run {run}: {}",
                place(found, history, index),
                value as f32
            );
            tooltips.add_point(frame.backend_coord(&point), &text);
        }
        for (runs, level) in &history.levels {
            frame.draw_series([level_line([(runs.start, *level), (runs.end, *level)])])?;
        }
        for change in &history.changes {
            if let Some(until) = change.until {
                let [before, after] = change.levels;
                frame.draw_series([level_line([(change.start, before), (until, after)])])?;
            }
        }
        Ok(())
    })
}

/// A line between two levels. Each end lies just before the run with that index.
fn level_line(ends: [(usize, f64); 2]) -> PathElement<(f64, f64)> {
    let points = ends.map(|(index, level)| (index as f64 - 0.5, level));
    PathElement::new(points, VERMILION.stroke_width(2))
}

/// The runs are evenly spaced. The first, the middle and the last one are labelled.
fn order_axis<'a>(found: &Findings<'a>, history: &History<'a>) -> Axis {
    const LABEL_WIDTH: usize = 11;
    /// In a shorter history the middle run is so far off centre that its label touches another.
    const RUNS_FOR_THREE_LABELS: usize = 9;
    let last = history.values.len() - 1;
    let mut indices = vec![0, last];
    if history.values.len() >= RUNS_FOR_THREE_LABELS {
        indices.push(last / 2);
    }
    let ticks = indices.into_iter().map(|index| {
        (
            index as f64,
            label(&place(found, history, index), LABEL_WIDTH),
        )
    });
    let title = found.order.along.as_deref().unwrap_or("date");
    Axis::labelled(title, -0.5..last as f64 + 0.5, ticks)
}
