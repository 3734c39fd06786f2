//! Charts with a row for each application: the spread of its balance, and where time is lost.

use super::chart::bars::{Bar, Bars, describe_pieces};
use super::chart::rows::{self, Lane, Row};
use super::chart::{self, Axis, BLUE, Drawn, GREEN, INK, Key, NARROW, ORANGE, SKY};
use super::links::anchor;
use super::{Page, cap_remark, empty_section, section};
use crate::analysis::overview::App;
use crate::base::error::{Result, counted};
use crate::stats::Sample;
use maud::{Markup, html};
use plotters::prelude::*;

const MOST_APPS: usize = 20;
/// With more runs than this, an application gets a box without dots.
const MOST_DOTS: usize = 40;

/// An application that has parallel runs.
struct ParallelApp<'o, 'a> {
    app: &'o App<'a>,
    balance: &'o Sample,
}

/// Both charts, of the applications with the lowest balance.
pub(super) fn sections(page: &Page<'_, '_>) -> Result<Markup> {
    let mut apps = Vec::new();
    for app in &page.overview.apps {
        if let Some(balance) = &app.balance {
            apps.push(ParallelApp { app, balance });
        }
    }
    if apps.is_empty() {
        return Ok(empty_section("Balance", "No run has more than one worker."));
    }
    apps.sort_by(|a, b| a.balance.median().total_cmp(&b.balance.median()));
    let remark = cap_remark(
        MOST_APPS,
        apps.len(),
        "applications, those with the lowest balance",
    );
    apps.truncate(MOST_APPS);
    Ok(html! { .grid { (spread(page, &apps, &remark)?) (losses(&apps, &remark)?) } })
}

fn row(app: &App<'_>, values: &str) -> Row {
    Row {
        name: app.name.to_owned(),
        figures: Vec::new(),
        tooltip: format!("{}: {values}", app.name),
        anchor: Some(anchor("app", app.name)),
    }
}

fn spread(page: &Page<'_, '_>, apps: &[ParallelApp<'_, '_>], remark: &str) -> Result<Markup> {
    const QUERY: &str = "groupby app show min(balance), p25(balance), median(balance), p75(balance), \
        max(balance) sort median_balance";
    const LEGEND: [Key<'_>; 4] = [
        Key::new("●", BLUE, "a run"),
        Key::bar(SKY, "middle half"),
        Key::new("—", SKY, "range"),
        Key::new("|", INK, "median"),
    ];
    let mut rows = Vec::new();
    for ParallelApp { app, balance } in apps {
        let values = format!(
            "median {:.3}, from {:.3} to {:.3} in {}",
            balance.median(),
            balance.min(),
            balance.max(),
            counted(balance.count() as usize, "run")
        );
        rows.push(row(app, &values));
    }
    let lowest = apps.iter().map(|app| app.balance.min()).fold(0.9, f64::min);
    let start = (lowest * 10.0).floor() / 10.0;
    let margin = 0.02 * (1.0 - start);
    let axis = Axis::linear("balance (1 is perfect)", start - margin..1.0 + margin);
    let chart = rows::draw(&rows, axis, NARROW, |lane| {
        paint_box(lane, apps[lane.row].balance)
    })?;
    let explanation = format!("The balance of each application's parallel runs.{remark}");
    let content =
        html! { (chart::legend(&LEGEND)) (chart) (page.query(QUERY, Some("workers > 1"))) };
    Ok(section("Spread of balance", &explanation, &content))
}

fn paint_box(lane: &Lane<'_, '_>, balance: &Sample) -> Drawn {
    let y = lane.middle;
    let range = [(balance.min(), y), (balance.max(), y)];
    lane.area
        .draw(&PathElement::new(range, SKY.stroke_width(2)))?;
    let middle_half = [
        (balance.quantile(0.25), y - 6.0),
        (balance.quantile(0.75), y + 6.0),
    ];
    lane.area.draw(&Rectangle::new(middle_half, SKY.filled()))?;
    if balance.numbers().len() <= MOST_DOTS {
        for &value in balance.numbers() {
            lane.area
                .draw(&Circle::new((value, y), 3, BLUE.mix(0.8).filled()))?;
        }
    }
    let median = [(balance.median(), y - 9.0), (balance.median(), y + 9.0)];
    lane.area
        .draw(&PathElement::new(median, INK.stroke_width(2)))
}

fn losses(apps: &[ParallelApp<'_, '_>], remark: &str) -> Result<Markup> {
    const LEGEND: [Key<'_>; 3] = [
        Key::bar(GREEN, "between nodes"),
        Key::bar(ORANGE, "between processes"),
        Key::bar(BLUE, "between threads"),
    ];
    let mut bars = Bars::default();
    for ParallelApp { app, .. } in apps {
        let values = describe_pieces(&app.lost_pct, &LEGEND, "%");
        bars.push(
            row(app, &values),
            vec![Bar::stacked(&app.lost_pct, &LEGEND)],
        );
    }
    let chart = bars.draw("core time lost (%)", NARROW)?;
    let explanation = format!(
        "The mean share of a run's core time that imbalance costs, by useful time where that is known.{remark}"
    );
    let content = html! { (chart::legend(&LEGEND)) (chart) };
    Ok(section("Where time is lost", &explanation, &content))
}
