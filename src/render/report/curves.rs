//! Scaling curves beside the ideal.

use super::chart::{self, Axis, BLUE, Chart, Document, GREY, Key, ORANGE, Panel, Size};
use super::commands::Scope;
use super::{Page, cap_remark, notes};
use crate::analysis::scaling::{Findings, Layout, Series};
use crate::base::error::Result;
use crate::base::text::listed;
use crate::render::keys::titles;
use crate::render::scaling::{baseline, conclusion};
use itertools::Itertools;
use maud::{Markup, html};
use plotters::prelude::*;
use std::cmp::Reverse;

const TITLE: &str = "Strong scaling";
const SERIES_IN_A_FILE: usize = 12;
const SERIES_IN_A_VIEW: usize = 3;
const MOST_POINTS: usize = 200;
/// The room around the points, in powers of two.
const MARGIN: f64 = 0.25;
const LEGEND: [Key<'_>; 3] = [
    Key::new("●", BLUE, "best layout"),
    Key::new("○", ORANGE, "other layouts"),
    Key::new("╌", GREY, "ideal"),
];

pub(super) fn section<'a>(page: &Page<'_, 'a>, scope: &Scope<'_, 'a>) -> Result<Markup> {
    let command = page.command("scaling", scope);
    page.overview
        .analyses
        .scaling(scope.runs, |found| draw_section(found, &command))
}

fn draw_section(found: &Findings<'_>, command: &Markup) -> Result<Markup> {
    if found.series.is_empty() {
        let reason = "No build ran the same problem with several layouts.";
        return Ok(notes::empty_result(TITLE, reason, &found.notes, None));
    }
    let explanation = format!(
        "Each chart has the runs of one build, on one problem and one kind of processor. Both axes \
         are logarithmic.{}",
        cap_remark(
            SERIES_IN_A_VIEW,
            found.series.len(),
            "series, those with the most layouts"
        )
    );
    let content = html! {
        (chart::grid(&LEGEND, &panels(found, SERIES_IN_A_VIEW)?))
        (notes::paragraphs(&found.notes))
        (command)
    };
    Ok(super::section(TITLE, &explanation, &content))
}

pub(crate) fn file(found: &Findings<'_>) -> Result<String> {
    let kind = if found.is_weak { "Weak" } else { "Strong" };
    let remark = cap_remark(
        SERIES_IN_A_FILE,
        found.series.len(),
        "series, those with the most layouts",
    );
    let document = Document {
        title: format!("{kind} scaling.{remark}"),
        legend: &LEGEND,
        panels: panels(found, SERIES_IN_A_FILE)?,
        footnotes: notes::sentences(&found.notes).collect(),
    };
    Ok(document.to_svg())
}

/// Draws the series with the most layouts.
fn panels(found: &Findings<'_>, most: usize) -> Result<Vec<Panel>> {
    let mut series = Vec::from_iter(&found.series);
    series.sort_by_key(|series| Reverse(series.layouts.len()));
    let firsts: Vec<_> = series.iter().map(|series| series.first()).collect();
    let shown = series
        .into_iter()
        .zip(titles(&firsts, &found.keys))
        .take(most);
    shown
        .map(|(series, title)| panel(series, title, found.is_weak))
        .collect()
}

fn panel(series: &Series<'_>, title: String, is_weak: bool) -> Result<Panel> {
    let mut lines = vec![
        machine(series),
        baseline(series),
        conclusion(series, is_weak),
    ];
    if let Some(crowding) = series.crowding() {
        lines.push(format!("Warning: {crowding}."));
    }
    Ok(Panel {
        title,
        lines,
        chart: draw(series, is_weak)?,
    })
}

/// Names the processor and the hosts, as in `Machine: AMD EPYC 9654 (n01, n02)`.
fn machine(series: &Series<'_>) -> String {
    const MOST_NAMES: usize = 3;
    let runs = || series.layouts.iter().flat_map(|layout| &layout.runs);
    let hosts = runs().flat_map(|run| run.hosts.split(',')).unique();
    let hosts = listed(hosts, MOST_NAMES);
    let processors = listed(runs().filter_map(|run| run.cpu_model).unique(), MOST_NAMES);
    if processors.is_empty() {
        format!("Machine: {hosts}")
    } else {
        format!("Machine: {processors} ({hosts})")
    }
}

/// A layout that has a speed-up.
struct Point {
    workers: f64,
    speedup: f64,
    is_best: bool,
}

impl Point {
    fn new(layout: &Layout<'_>) -> Option<Self> {
        Some(Self {
            workers: layout.workers,
            speedup: layout.speedup.filter(|&speedup| speedup > 0.0)?,
            is_best: layout.is_best,
        })
    }

    /// Both axes are logarithmic.
    fn position(&self) -> (f64, f64) {
        (self.workers.log2(), self.speedup.log2())
    }
}

fn draw(series: &Series<'_>, is_weak: bool) -> Result<Chart> {
    let stride = series.layouts.len().div_ceil(MOST_POINTS);
    let points: Vec<_> = series
        .layouts
        .iter()
        .step_by(stride)
        .filter_map(Point::new)
        .collect();
    let mut workers: Vec<_> = points.iter().map(|point| point.workers).collect();
    workers.push(series.base_workers);
    workers.sort_by(f64::total_cmp);
    let ideal = [workers[0], workers[workers.len() - 1]].map(|count| {
        let speedup = if is_weak {
            1.0
        } else {
            count / series.base_workers
        };
        (count.log2(), speedup.log2())
    });
    let heights = points
        .iter()
        .map(Point::position)
        .chain(ideal)
        .map(|(_, y)| y);
    let y = speedup_axis(&heights.collect::<Vec<_>>());

    chart::draw(
        Size::narrow(290),
        "speed-up against workers",
        |canvas, tooltips| {
            let mut frame = chart::frame(canvas, workers_axis(&workers), y)?;
            frame.draw_series(DashedLineSeries::new(ideal, 6, 4, GREY.stroke_width(2)))?;
            let best = points
                .iter()
                .filter(|point| point.is_best)
                .map(Point::position);
            frame.draw_series(LineSeries::new(best, BLUE.stroke_width(2)))?;
            // The best layout of each size is drawn last, so that it lies on top.
            for point in points.iter().rev() {
                let style = if point.is_best {
                    BLUE.filled()
                } else {
                    ORANGE.stroke_width(2)
                };
                frame.draw_series([Circle::new(point.position(), 4, style)])?;
                let text = format!("{} workers: speed-up {:.2}", point.workers, point.speedup);
                tooltips.add_point(frame.backend_coord(&point.position()), &text);
            }
            Ok(())
        },
    )
}

/// The axis has its ticks at the numbers of `workers` that were measured, which are in order.
fn workers_axis(workers: &[f64]) -> Axis {
    /// Labels that are closer than this share of the axis could touch.
    const LEAST_GAP: f64 = 0.13;
    let start = workers[0].log2() - MARGIN;
    let end = workers[workers.len() - 1].log2() + MARGIN;
    let mut ticks = Vec::new();
    let mut free_below = end;
    for count in workers.iter().rev() {
        if count.log2() <= free_below {
            ticks.push((count.log2(), count.to_string()));
            free_below = count.log2() - LEAST_GAP * (end - start);
        }
    }
    Axis::labelled("workers", start..end, ticks)
}

/// The axis has its ticks at powers of two. The `exponents` are those of the speed-ups.
fn speedup_axis(exponents: &[f64]) -> Axis {
    const MOST_STEPS: f64 = 6.0;
    let low = exponents.iter().copied().fold(0.0, f64::min);
    let high = exponents.iter().copied().fold(0.0, f64::max);
    // With a single tick, the reader could not tell the scale.
    let low = low.min(high.floor() - 1.0);
    let step = ((high - low) / MOST_STEPS).ceil();
    let first = ((low - MARGIN) / step).ceil() as i32;
    let last = ((high + MARGIN) / step).floor() as i32;
    let ticks = (first..=last).map(|count| {
        let exponent = f64::from(count) * step;
        let text = if exponent < 0.0 {
            format!("1/{}", (-exponent).exp2())
        } else {
            exponent.exp2().to_string()
        };
        (exponent, text)
    });
    Axis::labelled("speed-up (×)", low - MARGIN..high + MARGIN, ticks)
}
