//! Two charts with a row for each application: the spread of balance, and where time is lost.

use super::chart::{self, BLUE, Canvas, Drawn, GREEN, INK, ORANGE, SKY};
use super::{cap_remark, label, section};
use crate::analysis::sample::Sample;
use crate::base::error::Result;
use crate::table::Row;
use maud::{Markup, html};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::collections::BTreeMap;

const MOST_APPS: usize = 30;
/// With more runs than this, an application gets a box without dots.
const MOST_DOTS: usize = 40;
const NO_PARALLEL_RUN: &str = "No run has more than one worker.";

pub(super) struct App<'a> {
    name: &'a str,
    runs: Vec<Row<'a>>,
    balance: Sample,
}

/// The applications of `parallel` runs, those with the lowest balance first.
pub(super) fn worst<'a>(parallel: &[Row<'a>]) -> Vec<App<'a>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    parallel.iter().for_each(|&run| by_name.entry(run.text("app")).or_default().push(run));
    let app = |(name, runs): (_, Vec<_>)| {
        Some(App { name, balance: Sample::of(&runs, "balance")?, runs })
    };
    let mut apps: Vec<_> = by_name.into_iter().filter_map(app).collect();
    apps.sort_by(|a, b| a.balance.median().total_cmp(&b.balance.median()));
    apps
}

pub(super) fn spread(apps: &[App<'_>]) -> Result<Markup> {
    let lowest = apps.iter().take(MOST_APPS).map(|app| app.balance.min()).fold(0.9, f64::min);
    let chart = rows(
        apps,
        "balance (1 is perfect)",
        (lowest * 10.0).floor() / 10.0..1.005,
        |chart, app, y| {
            let [min, low, median, high, max] =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|quantile| app.balance.quantile(quantile));
            chart.draw(&PathElement::new([(min, y), (max, y)], SKY.stroke_width(2)))?;
            chart.draw(&Rectangle::new([(low, y - 0.26), (high, y + 0.26)], SKY.filled()))?;
            let dots = Some(app.balance.numbers())
                .filter(|numbers| numbers.len() <= MOST_DOTS)
                .unwrap_or(&[]);
            dots.iter().try_for_each(|&balance| {
                chart.draw(&Circle::new((balance, y), 3, BLUE.mix(0.8).filled()))
            })?;
            chart.draw(&PathElement::new(
                [(median, y - 0.36), (median, y + 0.36)],
                INK.stroke_width(2),
            ))
        },
    )?;
    let legend = chart::legend(&[
        ("●", BLUE, "a run"),
        ("■", SKY, "middle half"),
        ("—", SKY, "range"),
        ("|", INK, "median"),
    ]);
    let explanation = format!(
        "The parallel runs of each application, with their number in brackets.{}",
        remark(apps)
    );
    Ok(section(
        "Spread of balance",
        &explanation,
        chart.map(|chart| html! { (legend) (chart) }),
        NO_PARALLEL_RUN,
    ))
}

pub(super) fn losses(apps: &[App<'_>]) -> Result<Markup> {
    let levels = [
        ("■", GREEN, "between nodes"),
        ("■", ORANGE, "between processes"),
        ("■", BLUE, "between threads"),
    ];
    let largest = apps.iter().take(MOST_APPS).map(|app| lost_pct(app)[3]).fold(1.0, f64::max);
    let chart = rows(apps, "core time lost (%)", 0.0..largest * 1.05, |chart, app, y| {
        let ends = lost_pct(app);
        let piece = |(ends, (_, color, _)): (&[f64], &(_, RGBColor, _))| {
            Rectangle::new([(ends[0], y - 0.3), (ends[1], y + 0.3)], color.filled())
        };
        ends.windows(2).zip(&levels).map(piece).try_for_each(|piece| chart.draw(&piece))
    })?;
    let explanation = format!(
        "The mean share of a run's core time that is idle, by the level it is lost at.{}",
        remark(apps)
    );
    Ok(section(
        "Where time is lost",
        &explanation,
        chart.map(|chart| html! { (chart::legend(&levels)) (chart) }),
        NO_PARALLEL_RUN,
    ))
}

/// The mean loss down to each level: none, nodes, processes, threads. Means add up; medians do not.
fn lost_pct(app: &App<'_>) -> [f64; 4] {
    let factors = ["node_balance", "process_balance", "thread_balance"];
    [0, 1, 2, 3].map(|depth| {
        let kept = |run: &Row<'_>| {
            factors[..depth].iter().filter_map(|factor| run.number(factor)).product::<f64>()
        };
        100.0 * (1.0 - app.runs.iter().map(kept).sum::<f64>() / app.runs.len() as f64)
    })
}

fn remark(apps: &[App<'_>]) -> String {
    cap_remark(apps.len().min(MOST_APPS), apps.len(), "with the lowest balance")
}

type Plot<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A chart in which `draw` fills each application's row, at the height `y`.
fn rows(
    apps: &[App<'_>],
    title: &str,
    range: std::ops::Range<f64>,
    draw: impl Fn(&Plot<'_>, &App<'_>, f64) -> Drawn,
) -> Result<Option<Markup>> {
    let apps = &apps[..apps.len().min(MOST_APPS)];
    let draw_all = |canvas: &Canvas<'_>| {
        let mut chart =
            chart::frame(canvas, 190).build_cartesian_2d(range, 0.5 - apps.len() as f64..0.5)?;
        chart::axes(&mut chart, title, "").x_labels(6).y_labels(0).disable_y_mesh().draw()?;
        for (at, app) in apps.iter().enumerate() {
            let y = -(at as f64);
            let name = format!("{} ({})", label(app.name, 20), app.runs.len());
            canvas.draw_text(
                &name,
                &chart::font().pos(Pos::new(HPos::Right, VPos::Center)),
                (182, chart.backend_coord(&(0.0, y)).1),
            )?;
            draw(chart.plotting_area(), app, y)?;
        }
        Ok(())
    };
    (!apps.is_empty())
        .then(|| {
            chart::svg(
                (560, 56 + 26 * apps.len() as u32),
                &format!("{title} by application"),
                draw_all,
            )
        })
        .transpose()
}
