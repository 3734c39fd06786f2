//! Puts the views together, as many as a file of under 5 MB has room for.

use super::views::{self, View};
use super::{Source, links, notes};
use crate::analysis::overview::Overview;
use crate::base::error::{Result, counted};
use foldhash::HashSet;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// The bytes that all views may take. Runs get what the others leave.
const ROOM_FOR_VIEWS: usize = 4_500_000;
const ROOM_FOR_GROUPS: usize = 400_000;
const ROOM_FOR_APPS: usize = 2_100_000;

/// What every view is drawn from.
pub(super) struct Page<'p, 'a> {
    pub overview: &'p Overview<'a>,
    pub source: &'p Source,
}

pub(crate) fn page(overview: &Overview<'_>, source: &Source) -> Result<String> {
    let page = &Page { overview, source };
    // This view comes first, since it explains the changes of every history in one read of the lake.
    let first = views::first(page)?;
    let groups = overview
        .groups
        .iter()
        .map(|group| Ok(views::group(page, group)));
    let groups = take_within(ROOM_FOR_GROUPS, groups)?;
    let apps = overview.apps.iter().map(|app| views::app(page, app));
    let apps = take_within(ROOM_FOR_APPS, apps)?;

    let mut details: Vec<_> = groups.iter().chain(&apps).collect();
    let portraits = overview.portraits(&named_runs(&first, &details))?;
    let taken = first.bytes() + details.iter().map(|view| view.bytes()).sum::<usize>();
    let runs = portraits
        .iter()
        .map(|portrait| Ok(views::run(page, portrait)));
    let runs = take_within(ROOM_FOR_VIEWS.saturating_sub(taken), runs)?;
    details.extend(&runs);

    let left_out = [
        left_out(groups.len(), overview.groups.len(), "group"),
        left_out(apps.len(), overview.apps.len(), "application"),
        left_out(runs.len(), overview.runs.len(), "run"),
    ];
    let views = html! {
        (first.article(&Vec::from_iter(left_out.into_iter().flatten())))
        @for view in &details { (view) }
    };
    let mut anchors: HashSet<_> = details.iter().map(|view| view.anchor.as_str()).collect();
    anchors.insert("top");
    Ok(document(overview, &links::keep_only(&views, &anchors)).into_string())
}

/// Draws views until the next one does not fit into `room` bytes.
fn take_within(mut room: usize, views: impl Iterator<Item = Result<View>>) -> Result<Vec<View>> {
    let mut kept = Vec::new();
    for view in views {
        let view = view?;
        if view.bytes() > room {
            break;
        }
        room -= view.bytes();
        kept.push(view);
    }
    Ok(kept)
}

/// The runs that the page links to. Those of the first screen come first. The other views then
/// take turns, and since each begins with its advice, the runs of findings come before the rest.
fn named_runs<'v>(first: &'v views::First, details: &[&'v View]) -> Vec<&'v str> {
    let mut ids = links::run_ids(&first.verdict);
    ids.extend(links::run_ids(&first.least_balanced));
    let mut lists = vec![links::run_ids(&first.comparisons)];
    lists.extend(details.iter().map(|view| links::run_ids(&view.content)));
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    for turn in 0..longest {
        ids.extend(lists.iter().filter_map(|list| list.get(turn).copied()));
    }
    ids
}

/// A text such as `3 of 10 runs`, if there are fewer `views` than `total`.
fn left_out(views: usize, total: usize, noun: &str) -> Option<String> {
    (views < total).then(|| format!("{} of {}", total - views, counted(total, noun)))
}

fn document(overview: &Overview<'_>, views: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "ovq report on " (counted(overview.runs.len(), "run")) }
                style { (PreEscaped(include_str!("page.css"))) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
            body {
                main {
                    p #missing .warning hidden {
                        "This report has no such view. Use " code { "ovq show" } " to see any run."
                    }
                    (notes::paragraphs(overview.warning.as_slice()))
                    (views)
                }
                footer {
                    "Made by ovq " (env!("CARGO_PKG_VERSION")) " from the reports of MAQAO ONE View. "
                    code { "ovq columns" } " gives every formula."
                }
            }
        }
    }
}
