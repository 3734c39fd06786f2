//! Each series' runs in order, with its levels.

use super::chart::{self, Axis, BLUE, Chart, Document, Key, Panel, Size, VERMILION};
use super::{cap_remark, empty_section, label};
use crate::analysis::matching;
use crate::analysis::trend::{Findings, History};
use crate::base::error::Result;
use crate::render::keys::titles;
use crate::render::trend::{events, place};
use maud::{Markup, html};
use plotters::prelude::*;
use std::cmp::Reverse;

const SERIES_IN_A_FILE: usize = 12;
const SERIES_IN_A_VIEW: usize = 3;
const MOST_POINTS: usize = 120;
const MOST_EVENTS: usize = 4;
const LEGEND: [Key<'_>; 2] = [
    Key::new("●", BLUE, "a run"),
    Key::new("—", VERMILION, "level: the median between changes"),
];

/// The panels of the series that lost or changed most, and a remark if there are more.
fn panels(
    found: &Findings<'_>,
    most: usize,
    is_wanted: impl Fn(&History<'_>) -> bool,
) -> Result<(Vec<Panel>, String)> {
    let mut all: Vec<_> = found
        .histories
        .iter()
        .filter(|history| is_wanted(history))
        .collect();
    all.sort_by_key(|history| {
        Reverse((
            history.largest_loss().is_some(),
            history.changes.len(),
            history.runs.len(),
        ))
    });
    let remark = cap_remark(most, all.len(), "series with the most changes");
    let firsts: Vec<_> = all.iter().map(|history| history.newest()).collect();
    let titles = titles(
        &firsts,
        &matching::telling_keys(&firsts, found.keys.clone()),
    );
    let panels = all
        .into_iter()
        .zip(titles)
        .take(most)
        .map(|(history, title)| panel(found, history, title));
    Ok((panels.collect::<Result<_>>()?, remark))
}

pub(super) fn section(found: &Findings<'_>, app: &str, command: &Markup) -> Result<Markup> {
    let (panels, remark) = panels(found, SERIES_IN_A_VIEW, |history| {
        history.runs[0].app == app && !history.is_short()
    })?;

    let explanation =
        format!("The wall time of matching runs by date, and when its level changed.{remark}");
    if panels.is_empty() {
        let reason = "It has too few matching runs with dates.";
        return Ok(empty_section("History", reason));
    }
    let content = html! { (chart::grid(&LEGEND, &panels)) (command) };
    Ok(super::section("History", &explanation, &content))
}

pub(crate) fn file(found: &Findings<'_>) -> Result<String> {
    let (panels, remark) = panels(found, SERIES_IN_A_FILE, |_| true)?;
    let document = Document {
        title: format!("History of {}.{remark}", found.metric.name),
        legend: &LEGEND,
        panels,
        footnotes: Vec::new(),
    };
    Ok(document.to_svg())
}

fn panel<'a>(found: &Findings<'a>, history: &History<'a>, title: String) -> Result<Panel> {
    let mut lines = events(found, history);
    if lines.len() > MOST_EVENTS {
        let remark = cap_remark(MOST_EVENTS, lines.len(), "newest events");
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
    let description = format!("{} of each run", label(&found.metric.name, 40));
    chart::draw(Size::narrow(240), &description, |canvas, tooltips| {
        let y = Axis::around(&found.metric.name, values);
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
                frame.draw_series([level_line([(change.at, before), (until, after)])])?;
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
