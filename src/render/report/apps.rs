//! Charts with a row for each application: its waste, the spread of its balance, and where time is lost.

use super::chart::{
    self, BLUE, Canvas, Chart, Drawn, GREEN, GREY, INK, Key, Mark, Marks, ORANGE, SKY, VERMILION,
};
use super::links::anchor;
use super::{Page, cap_remark, charts, label};
use crate::analysis::overview::App;
use crate::base::error::{Result, counted};
use crate::render::advice::core_hours;
use crate::stats::Sample;
use maud::Markup;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

const MOST_APPS: usize = 20;
/// With more runs than this, an application gets a box without dots.
const MOST_DOTS: usize = 40;
const NO_PARALLEL_RUN: &str = "No run has more than one worker.";

/// The name of a chart's row, its exact values, and the view that it leads to.
struct Line {
    name: String,
    values: String,
    anchor: Option<String>,
}

fn line_of(page: &Page<'_, '_>, app: &App<'_>, values: &str) -> Line {
    let anchor = Some(anchor("app", app.name)).filter(|anchor| page.links.has(anchor));
    Line {
        name: label(app.name, 15),
        values: format!("{}: {values}", app.name),
        anchor,
    }
}

pub(super) fn waste(page: &Page<'_, '_>) -> Result<Markup> {
    let hours = |app: &App<'_>| {
        Some([
            app.cost.wasted_core_h.filter(|hours| *hours > 0.0)?,
            app.cost.core_h?,
        ])
    };
    let wasting: Vec<_> = page
        .overview
        .apps
        .iter()
        .filter_map(|app| Some((app, hours(app)?)))
        .collect();
    let shown = &wasting[..wasting.len().min(MOST_APPS)];
    let line = |(app, hours): &(&App<'_>, [f64; 2])| {
        let [wasted, spent] = hours.map(core_hours);
        line_of(page, app, &format!("{wasted} of {spent} core hours wasted"))
    };
    let exponents = || shown.iter().flat_map(|(_, hours)| hours.map(f64::log10));
    let range = exponents().fold(f64::MAX, f64::min).floor()
        ..exponents().fold(f64::MIN, f64::max).floor() + 1.0;
    let ticks = (range.end - range.start).min(4.0) as usize + 1;
    let axis = Axis {
        title: "core hours (logarithmic)",
        ticks,
        range,
        label: power_of_ten,
    };
    let chart = rows(
        &shown.iter().map(line).collect::<Vec<_>>(),
        axis,
        |chart, at, y| {
            let [wasted, spent] = shown[at].1.map(|hours| (hours.log10(), y));
            chart.draw(&PathElement::new([wasted, spent], GREY.stroke_width(2)))?;
            chart.draw(&Circle::new(spent, 6, WHITE.filled()))?;
            chart.draw(&Circle::new(spent, 6, BLUE.stroke_width(2)))?;
            chart.draw(&Circle::new(wasted, 4, VERMILION.filled()))
        },
    )?;
    let legend = [("●", VERMILION, "wasted"), ("○", BLUE, "spent")];
    let explanation = format!(
        "The closer the two marks, the larger the share wasted. Where waiting is unknown, the waste is a lower bound.{}",
        cap_remark(shown.len(), wasting.len(), "that waste most")
    );
    Ok(charts(
        "Waste",
        &explanation,
        &legend,
        chart,
        "No run wasted any.",
    ))
}

fn power_of_ten(exponent: &f64) -> String {
    match exponent.round() as i32 {
        _ if exponent.fract() != 0.0 => String::new(),
        whole @ -3..=4 => 10_f32.powi(whole).to_string(),
        whole => format!("1e{whole}"),
    }
}

/// The applications that have parallel runs, those with the lowest balance first.
fn by_balance<'o, 'a>(apps: &'o [App<'a>]) -> (Vec<(&'o App<'a>, &'o Sample)>, String) {
    let mut parallel: Vec<_> = apps
        .iter()
        .filter_map(|app| Some((app, app.balance.as_ref()?)))
        .collect();
    parallel.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
    let remark = cap_remark(
        parallel.len().min(MOST_APPS),
        parallel.len(),
        "with the lowest balance",
    );
    parallel.truncate(MOST_APPS);
    (parallel, remark)
}

pub(super) fn spread(page: &Page<'_, '_>) -> Result<Markup> {
    let (apps, remark) = by_balance(&page.overview.apps);
    let lowest = apps
        .iter()
        .map(|(_, balance)| balance.min())
        .fold(0.9, f64::min);
    let line = |(app, balance): &(&App<'_>, &Sample)| {
        let runs = counted(balance.count() as usize, "run");
        let [median, min, max] = [balance.median(), balance.min(), balance.max()];
        line_of(
            page,
            app,
            &format!("median {median:.3}, from {min:.3} to {max:.3} in {runs}"),
        )
    };
    let axis = Axis::plain(
        "balance (1 is perfect)",
        (lowest * 10.0).floor() / 10.0..1.005,
    );
    let chart = rows(
        &apps.iter().map(line).collect::<Vec<_>>(),
        axis,
        |chart, at, y| {
            let (_, balance) = apps[at];
            let [min, low, median, high, max] =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|quantile| balance.quantile(quantile));
            chart.draw(&PathElement::new([(min, y), (max, y)], SKY.stroke_width(2)))?;
            chart.draw(&Rectangle::new(
                [(low, y - 0.26), (high, y + 0.26)],
                SKY.filled(),
            ))?;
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
    let legend = [
        ("●", BLUE, "a run"),
        ("■", SKY, "middle half"),
        ("—", SKY, "range"),
        ("|", INK, "median"),
    ];
    let explanation = format!("The parallel runs of each application.{remark}");
    Ok(charts(
        "Spread of balance",
        &explanation,
        &legend,
        chart,
        NO_PARALLEL_RUN,
    ))
}

pub(super) fn losses(page: &Page<'_, '_>) -> Result<Markup> {
    let (apps, remark) = by_balance(&page.overview.apps);
    let legend = [
        ("■", GREEN, "between nodes"),
        ("■", ORANGE, "between processes"),
        ("■", BLUE, "between threads"),
    ];
    let bar = |(app, _): &(&App<'_>, _)| {
        let pieces = Vec::from_iter(app.lost_pct.windows(2).map(|ends| ends[1] - ends[0]));
        (line_of(page, app, &named(&pieces, &legend, "%")), pieces)
    };
    let chart = bar_chart(apps.iter().map(bar).unzip(), "core time lost (%)", &legend)?;
    let explanation = format!(
        "The mean share of a run's core time that imbalance costs, by level, in the order of the legend.{remark}"
    );
    Ok(charts(
        "Where time is lost",
        &explanation,
        &legend,
        chart,
        NO_PARALLEL_RUN,
    ))
}

fn named(pieces: &[f64], legend: &[Key<'_>], unit: &str) -> String {
    let pieces = pieces
        .iter()
        .zip(legend)
        .filter(|(piece, _)| **piece >= 0.005);
    let named: Vec<_> = pieces
        .map(|(piece, (.., name))| format!("{piece:.2}{unit} {name}"))
        .collect();
    if named.is_empty() {
        format!("0{unit}")
    } else {
        named.join(", ")
    }
}

/// A named bar of seconds for each row, with a piece for each entry of the legend.
pub(super) fn stacked(bars: &[(String, Vec<f64>)], legend: &[Key<'_>]) -> Result<Option<Chart>> {
    let bar = |(name, pieces): &(String, Vec<f64>)| {
        let values = named(pieces, legend, " s");
        (
            Line {
                name: label(name, 16),
                values,
                anchor: None,
            },
            pieces.clone(),
        )
    };
    bar_chart(bars.iter().map(bar).unzip(), "seconds", legend)
}

fn bar_chart(
    (lines, bars): (Vec<Line>, Vec<Vec<f64>>),
    title: &str,
    legend: &[Key<'_>],
) -> Result<Option<Chart>> {
    let longest = bars
        .iter()
        .map(|pieces| pieces.iter().sum())
        .fold(0.0, f64::max);
    let axis = Axis::plain(title, 0.0..if longest > 0.0 { longest * 1.05 } else { 1.0 });
    rows(&lines, axis, |chart, at, y| {
        let mut start = 0.0;
        for (piece, (_, color, _)) in bars[at].iter().zip(legend) {
            let corners = [(start, y - 0.3), (start + piece, y + 0.3)];
            chart.draw(&Rectangle::new(corners, color.filled()))?;
            start += piece;
        }
        Ok(())
    })
}

struct Axis<'a> {
    title: &'a str,
    range: Range<f64>,
    ticks: usize,
    label: fn(&f64) -> String,
}

impl<'a> Axis<'a> {
    fn plain(title: &'a str, range: Range<f64>) -> Self {
        Self {
            title,
            range,
            ticks: 4,
            label: |number| format!("{}", *number as f32),
        }
    }
}

type Plot<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A chart in which `draw` fills the row of each line, at the height `y`.
fn rows(
    lines: &[Line],
    axis: Axis<'_>,
    draw: impl Fn(&Plot<'_>, usize, f64) -> Drawn,
) -> Result<Option<Chart>> {
    const NAMES: u32 = 140;
    const HEIGHT: i32 = 24;
    if lines.is_empty() {
        return Ok(None);
    }
    let draw_all = |canvas: &Canvas<'_>, marks: &mut Marks| {
        let mut chart = chart::frame(canvas, NAMES)
            .build_cartesian_2d(axis.range, 0.5 - lines.len() as f64..0.5)?;
        chart::axes(&mut chart, axis.title, "")
            .x_labels(axis.ticks)
            .x_label_formatter(&axis.label)
            .y_labels(0)
            .disable_y_mesh()
            .draw()?;
        for (at, line) in lines.iter().enumerate() {
            let y = -(at as f64);
            let middle = chart.backend_coord(&(0.0, y)).1;
            let font = chart::font().pos(Pos::new(HPos::Right, VPos::Center));
            canvas.draw_text(&line.name, &font, (NAMES as i32 - 8, middle))?;
            draw(chart.plotting_area(), at, y)?;
            let corners = [
                (0, middle - HEIGHT / 2),
                (chart::WIDTH as i32, middle + HEIGHT / 2),
            ];
            marks.0.push(Mark {
                corners,
                fill: None,
                text: line.values.clone(),
                anchor: line.anchor.clone(),
            });
        }
        Ok(())
    };
    chart::draw(
        56 + HEIGHT as u32 * lines.len() as u32,
        axis.title,
        draw_all,
    )
    .map(Some)
}
