//! Charts with a row for each application: its waste, the spread of its balance, and where time is
//! lost.

use super::chart::{self, BLUE, Canvas, Chart, Drawn, GREEN, GREY, INK, Key, ORANGE, SKY};
use super::{cap_remark, label, section};
use crate::analysis::overview::App;
use crate::base::error::Result;
use crate::base::text::fixed;
use crate::render::symbols;
use crate::schema::Meaning;
use crate::stats::Sample;
use maud::{Markup, html};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const MOST_APPS: usize = 30;
/// With more runs than this, an application gets a box without dots.
const MOST_DOTS: usize = 40;
const NO_PARALLEL_RUN: &str = "No run has more than one worker.";

pub(super) fn waste(apps: &[App<'_>]) -> Result<Markup> {
    let legend = [("■", GREY, "idle"), ("■", ORANGE, "waiting")];
    let wasting: Vec<_> = apps.iter().filter(|app| app.wasted() > 0.0).collect();
    let bars: Vec<_> = wasting
        .iter()
        .take(MOST_APPS)
        .map(|app| (app.name.to_owned(), vec![app.idle, app.waiting]))
        .collect();
    let explanation = format!(
        "Core hours that did no work: off the CPU, or inside MPI and the threading runtimes. \
         Where waiting is unknown, it is a lower bound.{}",
        cap_remark(bars.len(), wasting.len(), "that waste most")
    );
    let chart = stacked(&bars, "wasted core hours", &legend)?;
    Ok(section(
        "Waste",
        &explanation,
        chart.map(|chart| html! { (chart::legend(&legend)) (chart) }),
        "No run with a wall time wasted any.",
    ))
}

pub(super) fn functions(apps: &[App<'_>]) -> Markup {
    let causes: Vec<_> =
        apps.iter().flat_map(|app| app.functions.iter().map(move |cause| (app, cause))).collect();
    let decimals = Meaning::CORE_HOURS.decimals_for(causes.iter().map(|(_, cause)| cause.core_h));
    let content = html! {
        .scroll { table {
            thead { tr {
                th.text { "app" } th.text { "function" } th { "core hours" } th { "runs" }
                th.text { "module" }
            } }
            tbody { @for (app, cause) in &causes { tr {
                td.text { (label(app.name, 16)) }
                td.text.symbol title=(label(&cause.family, 1000)) {
                    (label(&symbols::shortened(&cause.family, 40), 60))
                }
                td { (fixed(cause.core_h, decimals)) }
                td { (cause.runs) }
                td.text { (label(&cause.module, 24)) }
            } } }
        } }
    };
    section(
        "Functions behind the waste",
        "The functions in which the busiest thread did more than the others, with the core hours that \
         they spent waiting for it, over each application's 50 most wasteful runs.",
        (!causes.is_empty()).then_some(content),
        "No run has functions that add to an imbalance. They come from the files under shared/ or topo/.",
    )
}

/// The applications that have parallel runs, those with the lowest balance first.
fn by_balance<'o, 'a>(apps: &'o [App<'a>]) -> (Vec<(&'o App<'a>, &'o Sample)>, String) {
    let mut parallel: Vec<_> =
        apps.iter().filter_map(|app| Some((app, app.balance.as_ref()?))).collect();
    parallel.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
    let remark =
        cap_remark(parallel.len().min(MOST_APPS), parallel.len(), "with the lowest balance");
    parallel.truncate(MOST_APPS);
    (parallel, remark)
}

pub(super) fn spread(apps: &[App<'_>]) -> Result<Markup> {
    let (apps, remark) = by_balance(apps);
    let lowest = apps.iter().map(|(_, balance)| balance.min()).fold(0.9, f64::min);
    let names: Vec<_> = apps
        .iter()
        .map(|(app, balance)| format!("{} ({})", label(app.name, 13), balance.count()))
        .collect();
    let chart = rows(
        &names,
        "balance (1 is perfect)",
        (lowest * 10.0).floor() / 10.0..1.005,
        |chart, at, y| {
            let (_, balance) = apps[at];
            let [min, low, median, high, max] =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|quantile| balance.quantile(quantile));
            chart.draw(&PathElement::new([(min, y), (max, y)], SKY.stroke_width(2)))?;
            chart.draw(&Rectangle::new([(low, y - 0.26), (high, y + 0.26)], SKY.filled()))?;
            if balance.numbers().len() <= MOST_DOTS {
                for &balance in balance.numbers() {
                    chart.draw(&Circle::new((balance, y), 3, BLUE.mix(0.8).filled()))?;
                }
            }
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
    let explanation =
        format!("The parallel runs of each application, with their number in brackets.{remark}");
    Ok(section(
        "Spread of balance",
        &explanation,
        chart.map(|chart| html! { (legend) (chart) }),
        NO_PARALLEL_RUN,
    ))
}

pub(super) fn losses(apps: &[App<'_>]) -> Result<Markup> {
    let (apps, remark) = by_balance(apps);
    let legend = [
        ("■", GREEN, "between nodes"),
        ("■", ORANGE, "between processes"),
        ("■", BLUE, "between threads"),
    ];
    let bars: Vec<_> = apps
        .iter()
        .map(|(app, _)| {
            (app.name.to_owned(), app.lost_pct().windows(2).map(|ends| ends[1] - ends[0]).collect())
        })
        .collect();
    let explanation = format!(
        "The mean share of a run's core time that imbalance costs, by the level it is lost at.{remark}"
    );
    let chart = stacked(&bars, "core time lost (%)", &legend)?;
    Ok(section(
        "Where time is lost",
        &explanation,
        chart.map(|chart| html! { (chart::legend(&legend)) (chart) }),
        NO_PARALLEL_RUN,
    ))
}

/// A named bar for each row, with a piece for each entry of the legend.
pub(super) fn stacked(
    bars: &[(String, Vec<f64>)],
    title: &str,
    legend: &[Key<'_>],
) -> Result<Option<Chart>> {
    let longest = bars.iter().map(|(_, pieces)| pieces.iter().sum()).fold(0.0, f64::max);
    let names: Vec<_> = bars.iter().map(|(name, _)| label(name, 16)).collect();
    rows(&names, title, 0.0..if longest > 0.0 { longest * 1.05 } else { 1.0 }, |chart, at, y| {
        let mut start = 0.0;
        for (piece, (_, color, _)) in bars[at].1.iter().zip(legend) {
            chart.draw(&Rectangle::new(
                [(start, y - 0.3), (start + piece, y + 0.3)],
                color.filled(),
            ))?;
            start += piece;
        }
        Ok(())
    })
}

type Plot<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A chart in which `draw` fills the row of each name, at the height `y`.
fn rows(
    names: &[String],
    title: &str,
    range: std::ops::Range<f64>,
    draw: impl Fn(&Plot<'_>, usize, f64) -> Drawn,
) -> Result<Option<Chart>> {
    const NAMES: u32 = 140;
    if names.is_empty() {
        return Ok(None);
    }
    let draw_all = |canvas: &Canvas<'_>| {
        let mut chart =
            chart::frame(canvas, NAMES).build_cartesian_2d(range, 0.5 - names.len() as f64..0.5)?;
        chart::axes(&mut chart, title, "")
            .x_labels(4)
            .x_label_formatter(&|number| format!("{}", *number as f32))
            .y_labels(0)
            .disable_y_mesh()
            .draw()?;
        for (at, name) in names.iter().enumerate() {
            let y = -(at as f64);
            let place = (NAMES as i32 - 8, chart.backend_coord(&(0.0, y)).1);
            canvas.draw_text(
                name,
                &chart::font().pos(Pos::new(HPos::Right, VPos::Center)),
                place,
            )?;
            draw(chart.plotting_area(), at, y)?;
        }
        Ok(())
    };
    chart::draw(56 + 24 * names.len() as u32, title, draw_all).map(Some)
}
