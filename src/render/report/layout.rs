//! What every view is built from: sections, tiles, and text that is made to fit.

use crate::analysis::overview::Cost;
use crate::base::text::{fixed, printable, shortened};
use crate::render::advice::core_hours;
use maud::{Markup, html};

/// Text from a report, cut to `width`. maud and plotters escape it.
pub(super) fn label(text: &str, width: usize) -> String {
    // XML has no way to write these two characters.
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    shortened(&text, width).into_owned()
}

/// A titled section. The `explanation` above its content may be empty.
pub(super) fn section(title: &str, explanation: &str, content: &Markup) -> Markup {
    html! {
        section {
            h2 { (title) }
            @if !explanation.is_empty() { p { (explanation.trim_start()) } }
            (content)
        }
    }
}

/// A section without data takes one line, which gives the `reason`.
pub(super) fn empty_section(title: &str, reason: &str) -> Markup {
    html! { section.empty { h2 { (title) } " " p { (reason) } } }
}

/// A sentence, after a space, if a list that has room for `most` items is cut short.
pub(super) fn cap_remark(most: usize, total: usize, items: &str) -> String {
    if most < total {
        format!(" Showing {most} of {total} {items}.")
    } else {
        String::new()
    }
}

/// The large figures at the top of a view.
pub(super) fn cost_tiles(cost: &Cost) -> Markup {
    let wasted_share = cost.wasted_pct().map(|percent| fixed(percent, 1) + "%");
    html! {
        dl.tiles {
            (tile("runs", Some(cost.runs.to_string()), true))
            (tile("core hours spent", cost.core_h.map(core_hours), cost.is_cost_exact))
            (tile("core hours wasted", cost.wasted_core_h.map(core_hours), cost.is_waste_exact))
            (tile("share wasted", wasted_share, cost.is_waste_exact))
        }
    }
}

fn tile(name: &str, figure: Option<String>, is_exact: bool) -> Markup {
    html! {
        div {
            dt { (name) @if !is_exact { ", at least" } }
            dd { (figure.as_deref().unwrap_or("unknown")) }
        }
    }
}
