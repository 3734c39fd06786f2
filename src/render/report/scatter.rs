//! Balance against useful balance: how much imbalance spinning hides.

use super::chart::{self, BLUE, GREY, VERMILION};
use super::links::Links;
use super::tables;
use crate::analysis::overview::HIDDEN;
use crate::analysis::run::Run;
use crate::base::error::Result;
use crate::base::error::counted;
use crate::schema::Meaning;
use crate::table::Tabulator;
use maud::{Markup, html};
use plotters::prelude::*;
use std::collections::BTreeMap;

/// Runs are binned on a grid of this many cells a side.
const CELLS: f64 = 50.0;

const MOST_LISTED: usize = 12;

pub(super) fn section(parallel: &[Run<'_>], links: &Links) -> Result<Markup> {
    let mut points: Vec<_> = parallel
        .iter()
        .filter_map(|run| Some((run, run.balance?, run.useful_balance?)))
        .collect();
    let mut cells = BTreeMap::<_, f64>::new();
    for (_, balance, useful) in &points {
        let [x, y] = [balance, useful].map(|figure| (figure * CELLS).round() as i32);
        *cells.entry((balance - useful > HIDDEN, x, y)).or_default() += 1.0;
    }
    let chart = chart::draw(330, "balance against useful balance", |canvas, marks| {
        let mut chart = chart::frame(canvas, 56).build_cartesian_2d(0.0..1.02, 0.0..1.02)?;
        chart::axes(&mut chart, "balance", "useful balance (POP load balance)")
            .x_labels(6)
            .y_labels(6)
            .draw()?;
        chart.draw_series(DashedLineSeries::new(
            [(0.0, 0.0), (1.0, 1.0)],
            6,
            4,
            GREY.into(),
        ))?;
        for (&(hides, x, y), &runs) in &cells {
            let (x, y) = (f64::from(x) / CELLS, f64::from(y) / CELLS);
            let style = if hides { VERMILION } else { BLUE }.mix(0.6).filled();
            chart.draw_series([Circle::new((x, y), 4 + runs.log(4.0).round() as i32, style)])?;
            let text = format!(
                "{} near balance {x}, useful balance {y}",
                counted(runs as usize, "run")
            );
            marks.point(chart.backend_coord(&(x, y)), text);
        }
        Ok(())
    })?;
    let known = points.len();
    points.retain(|(_, balance, useful)| balance - useful > HIDDEN);
    points.sort_by(|a, b| (b.1 - b.2).total_cmp(&(a.1 - a.2)));
    let legend = [
        ("●", BLUE, "runs (larger: more)"),
        ("●", VERMILION, "hiding over 0.1"),
        ("╌", GREY, "nothing hidden"),
    ];
    let hiding = Tabulator::of(&points[..points.len().min(MOST_LISTED)])
        .figure("run_id", Meaning::RUN_ID, |(run, ..)| run.run_id)
        .column("app", |(run, ..)| run.app)
        .figure("balance", Meaning::RATIO, |(_, balance, _)| *balance)
        .figure("useful_balance", Meaning::RATIO, |(.., useful)| *useful)
        .finish();
    let content = html! {
        .grid {
            div { (chart::legend(&legend)) (chart) }
            @if !hiding.is_empty() { div { h3 { "The runs that hide most" } (tables::whole(&hiding, links)) } }
        }
    };
    let explanation = format!(
        "A thread that spins in MPI or OpenMP counts as busy, so a run far below the \
         diagonal only looks balanced. Useful time is known for {known} of {} parallel \
         runs.",
        parallel.len()
    );
    let otherwise = "No parallel run has its useful time, which application.html gives. Spinning may hide imbalance.";
    let content = (known > 0).then_some(content);
    Ok(super::section(
        "Balance against useful balance",
        &explanation,
        content,
        otherwise,
    ))
}
