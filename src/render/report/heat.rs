//! The time of each thread of each process of a run.

use super::chart::{self, Ticked};
use crate::analysis::portrait::Portrait;
use crate::base::error::Result;
use crate::schema::Thread;
use maud::{Markup, html};
use plotters::prelude::*;
use std::collections::BTreeMap;

/// Cells a side. Beyond that, a cell is the mean of several threads.
const MOST_CELLS: usize = 32;

pub(super) fn section(Portrait { run, metrics, .. }: &Portrait) -> Result<Markup> {
    let is_useful = metrics
        .useful_balance
        .is_some_and(|useful| Some(useful) < metrics.balance);
    let time = |thread: Thread<'_>| {
        thread
            .useful_s()
            .filter(|_| is_useful)
            .unwrap_or(thread.time_s())
    };
    let (threads, processes) = (
        run.facts.threads_per_process as usize,
        run.facts.processes as usize,
    );
    let (wide, high) = (threads.div_ceil(MOST_CELLS), processes.div_ceil(MOST_CELLS));
    let mut cells = BTreeMap::<_, (f64, f64)>::new();
    for (row, (_, process)) in run.processes().enumerate() {
        for (column, thread) in run.workers_of(process).enumerate() {
            let (sum, count) = cells
                .entry((column / wide * wide, row / high * high))
                .or_default();
            (*sum, *count) = (*sum + time(thread), *count + 1.0);
        }
    }
    let longest = run
        .workers()
        .map(|(.., thread)| time(thread))
        .fold(f64::MIN_POSITIVE, f64::max);
    let title = if is_useful {
        "useful time (s)"
    } else {
        "time (s)"
    };

    let chart = chart::draw(
        270,
        &format!("{title} by process and thread"),
        |canvas, marks| {
            let (map, scale) = canvas.split_horizontally(280);
            let mut chart = chart::frame(&map, 52)
                .margin_right(10)
                .build_cartesian_2d(counting(threads), counting(processes))?;
            let whole = |number: &f64| number.to_string();
            chart::axes(&mut chart, "thread in its process", "process")
                .disable_mesh()
                .x_label_formatter(&whole)
                .y_label_formatter(&whole)
                .draw()?;
            let corner = |x: usize, y: usize| {
                chart.backend_coord(&(x.min(threads) as f64 - 0.5, y.min(processes) as f64 - 0.5))
            };
            for (&(x, y), (sum, count)) in &cells {
                let (process, thread) = (span(y, high, processes), span(x, wide, threads));
                let text = format!("process {process}, thread {thread}: {:.2} s", sum / count);
                let corners = [corner(x, y), corner(x + wide, y + high)];
                marks.area(corners, Some(shade(sum / count / longest)), text);
            }

            let mut bar = ChartBuilder::on(&scale)
                .margin_top(10)
                .margin_bottom(44)
                .right_y_label_area_size(66)
                .build_cartesian_2d(0.0..1.0, 0.0..longest)?;
            chart::axes(&mut bar, "", title)
                .disable_mesh()
                .y_labels(4)
                .y_label_formatter(&|time| format!("{}", *time as f32))
                .draw()?;
            let step = |at: i32| {
                let [low, high] = [at, at + 1].map(|at| longest * f64::from(at) / 12.0);
                Rectangle::new(
                    [(0.0, low), (1.0, high)],
                    shade(f64::from(at) / 11.0).filled(),
                )
            };
            bar.draw_series((0..12).map(step)).map(drop)
        },
    )?;
    let explanation = "A cell is a worker thread, or in a large run the mean of several. A balanced run is light all over.";
    Ok(super::section(
        "Heat map",
        explanation,
        Some(html! { (chart) }),
        "",
    ))
}

fn span(first: usize, count: usize, all: usize) -> String {
    let last = (first + count).min(all) - 1;
    if last > first {
        format!("{first}–{last}")
    } else {
        first.to_string()
    }
}

fn shade(share: f64) -> RGBColor {
    ViridisRGB::get_color(share.clamp(0.0, 1.0))
}

/// An axis for the cells 0 to `count` - 1.
fn counting(count: usize) -> Ticked {
    let ticks = (0..count).step_by(count.div_ceil(6).next_power_of_two());
    Ticked {
        range: -0.5..count as f64 - 0.5,
        ticks: ticks.map(|tick| tick as f64).collect(),
    }
}
