//! Scaling curves beside the ideal.

use super::chart::{self, BLUE, GREY, ORANGE};
use super::{cap_remark, label};
use crate::analysis::scaling::Series;
use crate::base::error::{Result, counted};
use crate::render::rounding::fixed;
use maud::{Markup, html};
use plotters::prelude::*;
use std::cmp::Reverse;

const MOST_SERIES: usize = 12;
const MOST_POINTS: usize = 200;

pub(super) fn section(mut series: Vec<Series<'_>>) -> Result<Markup> {
    series
        .retain(|series| series.layouts.iter().any(|layout| layout.workers > series.base_workers));
    series.sort_by_key(|series| Reverse(series.layouts.len()));
    let figures = series.iter().take(MOST_SERIES).map(figure).collect::<Result<Vec<_>>>()?;
    let legend = [("●", BLUE, "best layout"), ("●", ORANGE, "other layouts"), ("╌", GREY, "ideal")];
    let content = html! {
        (chart::legend(&legend))
        .grid.small { @for figure in &figures { (figure) } }
    };
    let explanation = format!(
        "Speed-up of the median wall time, among runs of one build on one \
         problem and processor. Both axes are logarithmic.{}",
        cap_remark(figures.len(), series.len(), "with the most layouts")
    );
    let otherwise = "No build ran the same problem with different numbers of workers.";
    Ok(super::section(
        "Strong scaling",
        &explanation,
        (!figures.is_empty()).then_some(content),
        otherwise,
    ))
}

fn figure(series: &Series<'_>) -> Result<Markup> {
    let layouts = series.layouts.iter().step_by(series.layouts.len().div_ceil(MOST_POINTS));
    let points: Vec<_> = layouts
        .filter_map(|layout| {
            Some((
                layout.is_best,
                (layout.workers.log2(), layout.speedup.filter(|&speedup| speedup > 0.0)?.log2()),
            ))
        })
        .collect();
    let left = series.base_workers.log2();
    let right = points.iter().map(|(_, (x, _))| *x).fold(left, f64::max);
    let (bottom, top) = points
        .iter()
        .fold((0.0, right - left), |(low, high), (_, (_, y))| (y.min(low), y.max(high)));
    let run = series.first();
    let chart = chart::svg((370, 290), "speed-up against workers", |canvas| {
        let mut chart = chart::frame(canvas, 58)
            .build_cartesian_2d(powers(left, right), powers(bottom, top))?;
        chart::axes(&mut chart, "workers", "speed-up (×)")
            .x_label_formatter(&power)
            .y_label_formatter(&power)
            .draw()?;
        chart.draw_series(DashedLineSeries::new(
            [(left, 0.0), (right, right - left)],
            6,
            4,
            GREY.stroke_width(2),
        ))?;
        chart.draw_series(LineSeries::new(
            points.iter().filter(|(is_best, _)| *is_best).map(|(_, point)| *point),
            BLUE.stroke_width(2),
        ))?;
        let dot = |&(is_best, point): &(bool, _)| {
            Circle::new(point, 4, if is_best { BLUE } else { ORANGE }.filled())
        };
        chart.draw_series(points.iter().rev().map(dot)).map(drop)
    })?;
    let details = ["compiler", "cpu_model", "run_command"]
        .map(|column| run.text(column))
        .into_iter()
        .filter(|text| !text.is_empty());
    Ok(html! {
        figure {
            figcaption {
                b { (label(run.text("app"), 30)) } " "
                (fixed(series.base_time, 2)) " s on " (counted(series.base_workers as usize, "worker"))
                small { (label(&details.collect::<Vec<_>>().join(", "), 110)) }
            }
            (chart)
        }
    })
}

/// An axis of exponents, with a few ticks at whole ones.
fn powers(low: f64, high: f64) -> chart::Ticked {
    let step = ((high - low) / 6.0).ceil().max(1.0);
    let ticks = (((low - 0.2) / step).ceil() as i32..=((high + 0.2) / step).floor() as i32)
        .map(|tick| f64::from(tick) * step);
    chart::Ticked { range: low - 0.25..high + 0.25, ticks: ticks.collect() }
}

fn power(exponent: &f64) -> String {
    if *exponent < 0.0 { format!("1/{}", (-exponent).exp2()) } else { exponent.exp2().to_string() }
}
