//! Each series' runs in order, with its levels.

use super::chart::{self, BLUE, Key, Panel, Ticked, VERMILION};
use super::{cap_remark, label};
use crate::analysis::likeness::machines;
use crate::analysis::trend::{Change, Findings, History};
use crate::base::error::Result;
use crate::render::keys::titles;
use crate::render::trend::{events, place};
use crate::stats::Sample;
use maud::Markup;
use plotters::prelude::*;
use std::cmp::Reverse;

const SERIES_IN_A_FILE: usize = 12;
const SERIES_IN_A_VIEW: usize = 3;
const MOST_POINTS: usize = 120;
const MOST_EVENTS: usize = 4;
const LEGEND: [Key<'_>; 2] = [
    ("●", BLUE, "a run"),
    ("—", VERMILION, "level: the median between changes"),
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
    let remark = cap_remark(all.len().min(most), all.len(), "with the most changes");
    let firsts: Vec<_> = all.iter().map(|history| history.newest()).collect();
    let titles = titles(
        &firsts,
        &machines::telling_keys(&firsts, found.keys.clone()),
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
        format!("The wall time of like runs by date, and when its level changed.{remark}");
    let otherwise = "It did not run alike often enough, with dates, to have a history.";
    Ok(super::charts(
        "History",
        &explanation,
        &LEGEND,
        chart::grid(&panels, command),
        otherwise,
    ))
}

pub(crate) fn file(found: &Findings<'_>) -> Result<String> {
    let (panels, remark) = panels(found, SERIES_IN_A_FILE, |_| true)?;
    Ok(chart::document(
        &format!("History of {}.{remark}", found.metric.name),
        &LEGEND,
        &panels,
    ))
}

fn panel<'a>(found: &Findings<'a>, history: &History<'a>, title: String) -> Result<Panel> {
    let (values, metric) = (&history.values, label(&found.metric.name, 24));
    let (low, high) =
        Sample::of(values.iter().copied()).map_or((0.0, 1.0), |all| (all.min(), all.max()));
    let margin = ((high - low) * 0.08).max(high.abs() * 0.02).max(1e-9);
    let last = (values.len() - 1) as f64;
    let chart = chart::draw(220, &format!("{metric} of each run"), |canvas, marks| {
        let along = Ticked {
            range: -0.5..last + 0.5,
            ticks: vec![0.0, (last / 2.0).round(), last],
        };
        let mut chart = chart::frame(canvas, 66)
            .margin_right(42)
            .x_label_area_size(26)
            .build_cartesian_2d(along, low - margin..high + margin)?;
        chart::axes(&mut chart, "", &metric)
            .x_label_formatter(&|at| label(&place(found, history, *at as usize), 11))
            .y_labels(5)
            .y_label_formatter(&|value| format!("{}", *value as f32))
            .draw()?;
        let points = values
            .iter()
            .enumerate()
            .rev()
            .step_by(values.len().div_ceil(MOST_POINTS));
        for (at, &value) in points.clone() {
            let (place, run) = (place(found, history, at), history.runs[at].short_id());
            let text = format!("{place}, run {run}: {}", value as f32);
            marks.point(chart.backend_coord(&(at as f64, value)), text);
        }
        let dot = |(at, &value)| Circle::new((at as f64, value), 2, BLUE.mix(0.7).filled());
        chart.draw_series(points.map(dot))?;
        let line = |ends: [(usize, f64); 2]| {
            let points = ends.map(|(at, level)| (at as f64 - 0.5, level));
            PathElement::new(points, VERMILION.stroke_width(2))
        };
        let drift = |own: &Change| Some([(own.at, own.levels[0]), (own.until?, own.levels[1])]);
        let levels = history
            .levels
            .iter()
            .map(|(runs, at)| [(runs.start, *at), (runs.end, *at)]);
        chart
            .draw_series(
                history
                    .changes
                    .iter()
                    .filter_map(drift)
                    .chain(levels)
                    .map(line),
            )
            .map(drop)
    })?;
    let mut lines = events(found, history);
    lines.drain(..lines.len().saturating_sub(MOST_EVENTS));
    if lines.is_empty() {
        lines.push(
            if history.is_short() {
                "too short to judge"
            } else {
                "no change"
            }
            .to_owned(),
        );
    }
    Ok(Panel {
        title,
        lines,
        chart,
    })
}
