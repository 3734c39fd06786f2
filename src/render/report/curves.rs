//! Scaling curves beside the ideal.

use super::cap_remark;
use super::chart::{self, BLUE, GREY, Key, ORANGE, Panel};
use crate::analysis::scaling::{Findings, Layout, Series};
use crate::base::error::Result;
use crate::render::keys::titles;
use crate::render::scaling::{baseline, conclusion};
use maud::Markup;
use plotters::prelude::*;
use std::cmp::Reverse;

const SERIES_IN_A_FILE: usize = 12;
const SERIES_IN_A_VIEW: usize = 3;
const MOST_POINTS: usize = 200;
const LEGEND: [Key<'_>; 3] = [
    ("●", BLUE, "best layout"),
    ("○", ORANGE, "other layouts"),
    ("╌", GREY, "ideal"),
];

/// The panels of the series with the most layouts, and a remark if there are more.
fn panels(
    found: &Findings<'_>,
    most: usize,
    is_wanted: impl Fn(&Series<'_>) -> bool,
) -> Result<(Vec<Panel>, String)> {
    let mut all: Vec<_> = found
        .series
        .iter()
        .filter(|series| is_wanted(series))
        .collect();
    all.sort_by_key(|series| Reverse(series.layouts.len()));
    let remark = cap_remark(all.len().min(most), all.len(), "with the most layouts");
    let titles = titles(
        &all.iter().map(|series| series.first()).collect::<Vec<_>>(),
        &found.keys,
    );
    let shown = all.into_iter().zip(titles).take(most);
    let panels = shown.map(|(series, title)| panel(series, title, found.is_weak));
    Ok((panels.collect::<Result<_>>()?, remark))
}

pub(super) fn section(found: &Findings<'_>, app: &str, command: &Markup) -> Result<Markup> {
    let (panels, remark) = panels(found, SERIES_IN_A_VIEW, |series| {
        series.first().app == app
            && series
                .layouts
                .iter()
                .any(|layout| layout.workers > series.base_workers)
    })?;

    let explanation = format!(
        "Speed-up of the median wall time, among runs of one build on one problem and processor. Both axes are logarithmic.{remark}"
    );
    let otherwise = "No build ran the same problem with different numbers of workers.";
    let charts = chart::grid(&panels, command);
    Ok(super::charts(
        "Strong scaling",
        &explanation,
        &LEGEND,
        charts,
        otherwise,
    ))
}

pub(crate) fn file(found: &Findings<'_>) -> Result<String> {
    let (panels, remark) = panels(found, SERIES_IN_A_FILE, |_| true)?;
    let kind = if found.is_weak { "Weak" } else { "Strong" };
    Ok(chart::document(
        &format!("{kind} scaling.{remark}"),
        &LEGEND,
        &panels,
    ))
}

fn panel(series: &Series<'_>, title: String, is_weak: bool) -> Result<Panel> {
    let layouts = series
        .layouts
        .iter()
        .step_by(series.layouts.len().div_ceil(MOST_POINTS));
    let point = |layout: &Layout<'_>| {
        let speedup = layout.speedup.filter(|&speedup| speedup > 0.0)?;
        Some((layout.is_best, (layout.workers.log2(), speedup.log2())))
    };
    let points: Vec<_> = layouts.filter_map(point).collect();
    let left = series.base_workers.log2();
    let right = points.iter().map(|(_, (x, _))| *x).fold(left, f64::max);
    let ideal = if is_weak { 0.0 } else { right - left };
    let (bottom, top) = points
        .iter()
        .fold((0.0, ideal), |(low, high), (_, (_, y))| {
            (y.min(low), y.max(high))
        });
    let chart = chart::draw(290, "speed-up against workers", |canvas, marks| {
        let mut chart = chart::frame(canvas, 58)
            .build_cartesian_2d(powers(left, right), powers(bottom, top))?;
        chart::axes(&mut chart, "workers", "speed-up (×)")
            .x_label_formatter(&power)
            .y_label_formatter(&power)
            .draw()?;
        let ends = [(left, 0.0), (right, ideal)];
        chart.draw_series(DashedLineSeries::new(ends, 6, 4, GREY.stroke_width(2)))?;
        let best = points
            .iter()
            .filter(|(is_best, _)| *is_best)
            .map(|(_, point)| *point);
        chart.draw_series(LineSeries::new(best, BLUE.stroke_width(2)))?;
        let dot = |&(is_best, point): &(bool, _)| {
            Circle::new(
                point,
                4,
                if is_best {
                    BLUE.filled()
                } else {
                    ORANGE.stroke_width(2)
                },
            )
        };
        for (_, point) in &points {
            let text = format!(
                "{:.0} workers: speed-up {:.2}",
                point.0.exp2(),
                point.1.exp2()
            );
            marks.point(chart.backend_coord(point), text);
        }
        chart.draw_series(points.iter().rev().map(dot)).map(drop)
    })?;
    let mut lines = vec![baseline(series), conclusion(series, is_weak)];
    lines.extend(
        series
            .crowding()
            .map(|crowding| format!("Warning: {crowding}.")),
    );
    Ok(Panel {
        title,
        lines,
        chart,
    })
}

/// An axis of exponents, with a few ticks at whole ones.
fn powers(low: f64, high: f64) -> chart::Ticked {
    let step = ((high - low) / 6.0).ceil().max(1.0);
    let ticks = (((low - 0.2) / step).ceil() as i32..=((high + 0.2) / step).floor() as i32)
        .map(|tick| f64::from(tick) * step);
    chart::Ticked {
        range: low - 0.25..high + 0.25,
        ticks: ticks.collect(),
    }
}

fn power(exponent: &f64) -> String {
    if *exponent < 0.0 {
        format!("1/{}", (-exponent).exp2())
    } else {
        exponent.exp2().to_string()
    }
}
