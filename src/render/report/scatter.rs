//! Balance against useful balance: how much imbalance spinning hides.

use super::chart::{self, BLUE, GREY, VERMILION};
use super::label;
use crate::analysis::overview::HIDDEN;
use crate::base::error::Result;
use crate::model::short_id;
use crate::table::Row;
use maud::{Markup, html};
use plotters::prelude::*;
use std::collections::BTreeMap;

/// Runs are binned on a grid of this many cells a side.
const CELLS: f64 = 100.0;

const MOST_LISTED: usize = 12;

pub(super) fn section(parallel: &[Row<'_>]) -> Result<Markup> {
    let point = |&run: &_| Some((run, Row::number(run, "balance")?, run.number("useful_balance")?));
    let mut points: Vec<_> = parallel.iter().filter_map(point).collect();
    let mut cells = BTreeMap::<_, f64>::new();
    for (_, balance, useful) in &points {
        *cells
            .entry((
                balance - useful > HIDDEN,
                (balance * CELLS).round() as i32,
                (useful * CELLS).round() as i32,
            ))
            .or_default() += 1.0;
    }
    let chart = chart::draw(330, "balance against useful balance", |canvas| {
        let mut chart = chart::frame(canvas, 56).build_cartesian_2d(0.0..1.02, 0.0..1.02)?;
        chart::axes(&mut chart, "balance", "useful balance (POP load balance)")
            .x_labels(6)
            .y_labels(6)
            .draw()?;
        chart.draw_series(DashedLineSeries::new([(0.0, 0.0), (1.0, 1.0)], 6, 4, GREY.into()))?;
        let dot = |(&(hides, x, y), runs): (&(bool, i32, i32), &f64)| {
            let color = if hides { VERMILION } else { BLUE };
            Circle::new(
                (f64::from(x) / CELLS, f64::from(y) / CELLS),
                4 + runs.log(4.0).round() as i32,
                color.mix(0.6).filled(),
            )
        };
        chart.draw_series(cells.iter().map(dot)).map(drop)
    })?;
    let known = points.len();
    points.retain(|(_, balance, useful)| balance - useful > HIDDEN);
    points.sort_by(|a, b| (b.1 - b.2).total_cmp(&(a.1 - a.2)));
    let legend = [
        ("●", BLUE, "runs (larger: more)"),
        ("●", VERMILION, "hiding over 0.1"),
        ("╌", GREY, "nothing hidden"),
    ];
    let content = html! {
        .grid {
            div { (chart::legend(&legend)) (chart) }
            @if !points.is_empty() {
                div { table {
                    caption { "The runs that hide most" }
                    thead { tr {
                        th.text { "run" } th.text { "app" }
                        th { "balance" } th { "useful balance" } th { "waiting (%)" }
                    } }
                    tbody { @for (run, balance, useful) in points.iter().take(MOST_LISTED) { tr {
                        td.text { (short_id(run.text("run_id"))) }
                        td.text { (label(run.text("app"), 24)) }
                        td { (format!("{balance:.3}")) }
                        td { (format!("{useful:.3}")) }
                        td { (format!("{:.1}", run.number("wait_pct").unwrap_or(0.0))) }
                    } } }
                } }
            }
        }
    };
    let explanation = format!(
        "A thread that spins in MPI or OpenMP counts as busy, so a run far below the \
         diagonal only looks balanced. Useful time is known for {known} of {} parallel \
         runs.",
        parallel.len()
    );
    let otherwise = "No parallel run has its useful time, which comes from \
        lprof_categorization.csv. Spinning may hide imbalance.";
    Ok(super::section(
        "Balance against useful balance",
        &explanation,
        (known > 0).then_some(content),
        otherwise,
    ))
}
