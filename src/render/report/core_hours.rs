//! The picture that opens the report: a bar for each application's core hours.
//!
//! It is laid out by the browser, and not drawn at one size, so that it fills a wide screen and
//! can still be read on a phone.

use super::chart::{self, BLUE, GREY, Key, ORANGE, SKY, css};
use super::{Page, cap_remark, label, links};
use crate::analysis::overview::{App, Cost};
use crate::base::error::counted;
use crate::base::text::fixed;
use crate::render::advice::core_hours;
use crate::stats::{largest_first, ratio};
use itertools::Itertools;
use maud::{Markup, html};

/// More bars than this would push the advice off the first screen, so they are folded away.
const OPEN_BARS: usize = 8;
const MOST_BARS: usize = 200;

const QUERY: &str =
    "groupby app show sum(core_h), sum(wait_core_h), sum(idle_core_h) sort sum_core_h desc";

const WORK: Key<'_> = Key::bar(BLUE, "work");
const UNSPLIT: Key<'_> = Key::bar(SKY, "work or waiting (the report does not tell)");
const WAITING: Key<'_> = Key::bar(ORANGE, "waiting in MPI or a threading runtime");
const IDLE: Key<'_> = Key::bar(GREY, "idle");

/// A part of a bar.
struct Piece {
    key: Key<'static>,
    core_h: f64,
}

fn pieces(cost: &Cost) -> impl Iterator<Item = Piece> + use<> {
    let split = cost.split;
    let pieces = [
        (WORK, split.work),
        (UNSPLIT, split.work_or_waiting),
        (WAITING, split.waiting),
        (IDLE, split.idle),
    ];
    pieces
        .into_iter()
        .map(|(key, core_h)| Piece { key, core_h })
        .filter(|piece| piece.core_h > 0.0)
}

pub(super) fn picture(page: &Page<'_, '_>) -> Markup {
    let mut apps = Vec::from_iter(&page.overview.apps);
    apps.sort_by(|a, b| largest_first(a.cost.core_h, b.cost.core_h));
    let remark = cap_remark(MOST_BARS, apps.len(), "applications, those that cost most");
    apps.truncate(MOST_BARS);
    let longest = apps.first().and_then(|app| app.cost.core_h).unwrap_or(0.0);
    let (open, folded) = apps.split_at(apps.len().min(OPEN_BARS));
    let legend = if page.overview.cost.split.work_or_waiting > 0.0 {
        vec![WORK, UNSPLIT, WAITING, IDLE]
    } else {
        vec![WORK, WAITING, IDLE]
    };
    html! {
        section #core-hours aria-label="The core hours of each application" {
            (chart::legend(&legend))
            .bars { @for app in open { (row(app, longest)) } }
            @if !folded.is_empty() { details {
                summary { (counted(folded.len(), "more application")) }
                .bars { @for app in folded { (row(app, longest)) } }
                @if !remark.is_empty() { p { (remark) } }
            } }
            (page.query(QUERY, None))
        }
    }
}

fn row(app: &App<'_>, longest: f64) -> Markup {
    let cost = &app.cost;
    html! {
        div {
            span { (links::app(app.name)) }
            (bar(app, longest))
            span {
                b { (core_hours(cost.core_h.unwrap_or(0.0))) } " core hours"
                @if let Some(percent) = cost.wasted_pct() { ", " (fixed(percent, 0)) "% wasted" }
            }
        }
    }
}

fn bar(app: &App<'_>, longest: f64) -> Markup {
    let percent = |core_h: f64| fixed(ratio(100.0 * core_h, longest).unwrap_or(0.0), 2) + "%";
    let mut rectangles = Vec::new();
    let mut start = 0.0;
    for piece in pieces(&app.cost) {
        rectangles.push(html! {
            rect x=(percent(start)) width=(percent(piece.core_h)) height="100%"
                fill=(css(piece.key.color)) {}
        });
        start += piece.core_h;
    }
    let values = pieces(&app.cost)
        .map(|piece| format!("{} {}", core_hours(piece.core_h), piece.key.meaning))
        .join(", ");
    html! {
        svg role="img" {
            title { (label(app.name, 120)) ": in core hours, " (values) }
            @for rectangle in &rectangles { (rectangle) }
        }
    }
}
