//! Balance against useful balance: how much imbalance spinning hides.

use super::chart::{self, Axis, BLUE, Chart, GREY, Key, Size, VERMILION};
use super::{Page, cap_remark, empty_section, tables};
use crate::analysis::overview::HIDDEN;
use crate::analysis::run::RunRow;
use crate::base::error::{Result, counted};
use crate::schema::Meaning;
use crate::table::Tabulator;
use maud::{Markup, html};
use plotters::prelude::*;
use std::collections::BTreeMap;

const TITLE: &str = "Balance against useful balance";
/// Runs are counted on a grid with this many steps a side, so that the chart stays small.
const GRID_STEPS: f64 = 50.0;
const MOST_LISTED: usize = 12;
const LEGEND: [Key<'_>; 3] = [
    Key::new("●", BLUE, "runs (a larger dot is more runs)"),
    Key::new("●", VERMILION, "runs that hide over 0.1"),
    Key::new("╌", GREY, "nothing hidden"),
];

struct Point<'a> {
    run: &'a RunRow<'a>,
    balance: f64,
    useful_balance: f64,
}

impl Point<'_> {
    fn hidden(&self) -> f64 {
        self.balance - self.useful_balance
    }
}

/// Where runs are drawn as one dot. The dots that hide imbalance sort last, and so lie on top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Dot {
    hides_imbalance: bool,
    column: i32,
    row: i32,
}

pub(super) fn section(page: &Page<'_, '_>) -> Result<Markup> {
    let parallel = page.overview.parallel_runs();
    let mut points = Vec::new();
    for &run in &parallel {
        if let (Some(balance), Some(useful_balance)) = (run.balance, run.useful_balance) {
            points.push(Point {
                run,
                balance,
                useful_balance,
            });
        }
    }
    if points.is_empty() {
        let reason = "No parallel run has its useful time, so spinning may hide imbalance.";
        return Ok(empty_section(TITLE, reason));
    }
    let explanation = format!(
        "A thread that spins in MPI or OpenMP counts as busy, so a run far below the diagonal \
         only looks balanced. Useful time is known for {} of {}.",
        points.len(),
        counted(parallel.len(), "parallel run")
    );
    let chart = draw(&points)?;
    let content = html! {
        .grid {
            div { (chart::legend(&LEGEND)) (chart) }
            (runs_that_hide_most(page, points))
        }
    };
    Ok(super::section(TITLE, &explanation, &content))
}

fn draw(points: &[Point<'_>]) -> Result<Chart> {
    let mut dots = BTreeMap::<Dot, usize>::new();
    for point in points {
        let dot = Dot {
            hides_imbalance: point.hidden() > HIDDEN,
            column: (point.balance * GRID_STEPS).round() as i32,
            row: (point.useful_balance * GRID_STEPS).round() as i32,
        };
        *dots.entry(dot).or_default() += 1;
    }
    chart::draw(Size::narrow(330), TITLE, |canvas, tooltips| {
        let x = Axis::linear("balance", 0.0..1.0);
        let y = Axis::linear("useful balance (POP load balance)", 0.0..1.0);
        let mut frame = chart::frame(canvas, x, y)?;
        let diagonal = [(0.0, 0.0), (1.0, 1.0)];
        frame.draw_series(DashedLineSeries::new(diagonal, 6, 4, GREY.into()))?;
        for (dot, &runs) in &dots {
            let x = f64::from(dot.column) / GRID_STEPS;
            let y = f64::from(dot.row) / GRID_STEPS;
            let color = if dot.hides_imbalance { VERMILION } else { BLUE };
            let radius = 4 + (runs as f64).log(4.0).round() as i32;
            frame.draw_series([Circle::new((x, y), radius, color.mix(0.6).filled())])?;
            let text = format!(
                "{} near balance {x}, useful balance {y}",
                counted(runs, "run")
            );
            tooltips.add_point(frame.backend_coord(&(x, y)), &text);
        }
        Ok(())
    })
}

fn runs_that_hide_most(page: &Page<'_, '_>, mut points: Vec<Point<'_>>) -> Markup {
    points.retain(|point| point.hidden() > HIDDEN);
    points.sort_by(|a, b| {
        b.hidden()
            .total_cmp(&a.hidden())
            .then(a.run.run_id.cmp(b.run.run_id))
    });
    let remark = cap_remark(MOST_LISTED, points.len(), "runs, those that hide most");
    points.truncate(MOST_LISTED);
    let table = Tabulator::new(&points)
        .figure("run_id", Meaning::RUN_ID, |point| point.run.run_id)
        .column("app", |point| point.run.app)
        .figure("balance", Meaning::RATIO, |point| point.balance)
        .figure("useful_balance", Meaning::RATIO, |point| {
            point.useful_balance
        })
        .finish();
    let query = "show run_id, app, balance, useful_balance sort balance - useful_balance desc";
    let test = format!("balance - useful_balance > {HIDDEN}");
    html! {
        @if !table.is_empty() { div {
            h3 { "The runs that hide most" }
            (tables::whole(&table))
            @if !remark.is_empty() { p { (remark) } }
            (page.query(query, Some(&test)))
        } }
    }
}
