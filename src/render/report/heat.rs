//! For the worst runs, the time of each thread of each process.

use super::chart::{self, Ticked};
use super::label;
use crate::base::error::Result;
use crate::model::metrics;
use crate::model::{Run, short_id};
use crate::schema::Thread;

use maud::{Markup, html};
use plotters::prelude::*;
use std::collections::BTreeMap;

/// Cells a side. Beyond that, a cell is the mean of several threads.
const MOST_CELLS: usize = 48;

pub(super) fn section(runs: &[Run]) -> Result<Markup> {
    let figures = runs.iter().map(figure).collect::<Result<Vec<_>>>()?;
    let content = (!figures.is_empty())
        .then(|| html! { .grid.small { @for figure in &figures { (figure) } } });
    let explanation = "The runs with the lowest balance or useful balance. A cell is a worker thread, \
        or in a large run the mean of several; a balanced run is yellow all over.";
    Ok(super::section("The worst runs", explanation, content, "No run has more than one worker."))
}

fn figure(run: &Run) -> Result<Markup> {
    let metrics = metrics::of(run);
    let is_useful = metrics.useful_balance.is_some_and(|useful| Some(useful) < metrics.balance);
    let time = |thread: &Thread| thread.useful_s.filter(|_| is_useful).unwrap_or(thread.time_s);
    let (threads, processes) =
        (run.facts.threads_per_process as usize, run.facts.processes as usize);
    let (wide, high) = (threads.div_ceil(MOST_CELLS), processes.div_ceil(MOST_CELLS));
    let mut cells = BTreeMap::<_, (f64, f64)>::new();
    for (row, (_, process)) in run.processes().enumerate() {
        for (column, thread) in process.workers().enumerate() {
            let (sum, count) = cells.entry((column / wide * wide, row / high * high)).or_default();
            (*sum, *count) = (*sum + time(thread), *count + 1.0);
        }
    }
    let longest = run.workers().map(|(.., thread)| time(thread)).fold(f64::MIN_POSITIVE, f64::max);
    let title = if is_useful { "useful time (s)" } else { "time (s)" };

    let chart = chart::draw(270, &format!("{title} by process and thread"), |canvas| {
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
        let corner =
            |x: usize, y: usize| (x.min(threads) as f64 - 0.5, y.min(processes) as f64 - 0.5);
        let cell = |(&(x, y), (sum, count)): (&(usize, usize), &(f64, f64))| {
            Rectangle::new([corner(x, y), corner(x + wide, y + high)], shade(sum / count / longest))
        };
        chart.draw_series(cells.iter().map(cell))?;

        let mut bar = ChartBuilder::on(&scale)
            .margin_top(10)
            .margin_bottom(44)
            .right_y_label_area_size(66)
            .build_cartesian_2d(0.0..1.0, 0.0..longest)?;
        chart::axes(&mut bar, "", title)
            .disable_mesh()
            .y_labels(5)
            .y_label_formatter(&|time| format!("{}", *time as f32))
            .draw()?;
        let step = |at: i32| {
            Rectangle::new(
                [(0.0, longest * f64::from(at) / 32.0), (1.0, longest * f64::from(at + 1) / 32.0)],
                shade(f64::from(at) / 31.0),
            )
        };
        bar.draw_series((0..32).map(step)).map(drop)
    })?;
    let figures = [("balance", metrics.balance), ("useful balance", metrics.useful_balance)];
    let figures: Vec<_> = figures
        .iter()
        .filter_map(|(name, figure)| Some(format!("{name} {:.3}", (*figure)?)))
        .collect();
    Ok(html! {
        figure {
            figcaption {
                b { (label(&run.facts.app, 30)) } " " code { (short_id(&run.facts.run_id)) }
                small { (figures.join(", ")) }
            }
            (chart)
        }
    })
}

fn shade(share: f64) -> ShapeStyle {
    ViridisRGB::get_color(share.clamp(0.0, 1.0)).filled()
}

/// An axis for the cells 0 to `count` - 1.
fn counting(count: usize) -> Ticked {
    let ticks = (0..count).step_by(count.div_ceil(6).next_power_of_two());
    Ticked { range: -0.5..count as f64 - 0.5, ticks: ticks.map(|tick| tick as f64).collect() }
}
