//! Charts: one HTML page that needs no network, and single SVG files.
//!
//! The page has a view for the whole, and one for each group, app and run that there is room for.
//! Every list in a view is capped, so the page stays small however many runs there are.

mod answers;
mod apps;
mod chart;
mod core_hours;
pub(crate) mod curves;
mod decisions;
mod heat;
pub(crate) mod histories;
mod links;
#[cfg(feature = "python")]
pub(crate) mod notebook;
mod notes;
mod pieces;
pub(crate) mod run;
mod scatter;
mod tables;
mod views;

use crate::analysis::overview::Overview;
use crate::base::error::{Error, Result, counted};
use crate::base::text::{printable, shortened};
use crate::table::{Plot, Table};
use links::Links;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use views::View;

/// The bytes that the views of each kind may take between them. Runs get what is left of all.
const ROOM_FOR_GROUPS: usize = 400_000;
const ROOM_FOR_APPS: usize = 2_100_000;
const ROOM_FOR_ALL: usize = 3_800_000;

/// What every view is drawn from.
struct Page<'p, 'a> {
    overview: &'p Overview<'a>,
    links: Links,
    source: &'p Source,
}

/// What makes a command read the same runs. Each word comes after a space.
#[derive(Default)]
pub(crate) struct Source {
    pub runs: String,
    /// For `advise` and `show`, which would otherwise read the function files.
    pub without_functions: bool,
}

pub(crate) fn page(overview: &Overview<'_>, source: &Source) -> Result<String> {
    // A first draft, in which every name is a link, shows which views there is room for.
    let draft = details(
        &Page {
            overview,
            links: Links::to_all(),
            source,
        },
        [usize::MAX; 3],
    )?;
    let counts = draft.each_ref().map(Vec::len);
    let links = Links::to(draft.into_iter().flatten().map(|view| view.anchor));
    let page = Page {
        overview,
        links,
        source,
    };
    let details = details(&page, counts)?;
    let markup = html! {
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
                    p #missing .warning hidden { "This report has no such view. " code { "ovq show" } " explains any run." }
                    (views::whole(&page, counts)?)
                    @for view in details.iter().flatten() { (view) }
                }
                footer { "Made by ovq " (env!("CARGO_PKG_VERSION")) " from MAQAO ONE View's reports. " code { "ovq columns" } " gives every formula." }
            }
        }
    };
    Ok(markup.into_string())
}

/// The views of groups, apps and runs: at most so many of each, and as many as there is room for.
fn details(page: &Page<'_, '_>, most: [usize; 3]) -> Result<[Vec<View>; 3]> {
    let overview = page.overview;
    let groups = overview
        .groups
        .iter()
        .flat_map(|all| all.groups.iter().map(move |own| (all, own)));
    let groups = groups.map(|(all, group)| Ok(views::group(page, all, group)));
    let apps = overview.apps.iter().map(|app| views::app(page, app));
    let runs = overview
        .portraits
        .iter()
        .map(|portrait| views::run(page, portrait));
    let groups = within(ROOM_FOR_GROUPS, groups.take(most[0]))?;
    let apps = within(ROOM_FOR_APPS, apps.take(most[1]))?;
    let taken: usize = groups
        .iter()
        .chain(&apps)
        .map(|view| view.content.0.len())
        .sum();
    Ok([
        groups,
        apps,
        within(ROOM_FOR_ALL - taken, runs.take(most[2]))?,
    ])
}

fn within(mut room: usize, views: impl Iterator<Item = Result<View>>) -> Result<Vec<View>> {
    let mut kept = Vec::new();
    for view in views {
        let view = view?;
        let Some(left) = room.checked_sub(view.content.0.len()) else {
            break;
        };
        room = left;
        kept.push(view);
    }
    Ok(kept)
}

impl Table {
    /// Draws the table as an SVG file. That works for the results of `compare` and `rank`, and for
    /// the answer to a query that has one key and columns of numbers.
    pub fn to_svg(&self) -> Result<String> {
        match &self.presentation.plot {
            Plot::None => Err(Error::usage("this result has no chart")),
            Plot::Rows => answers::columns(self, None),
            Plot::Groups { keys } => answers::columns(self, Some(*keys)),
            Plot::Pivot {
                keys,
                pivoted,
                aggregate,
            } => answers::pivot(self, *keys, pivoted, aggregate),
            Plot::Pairs { keys } => decisions::pairs(self, keys),
            Plot::Changes => decisions::changes(self),
            Plot::Ranking { candidates, metric } => decisions::ranking(self, candidates, metric),
            Plot::Standings { candidates } => decisions::standings(self, candidates),
        }
    }
}

fn check_has_rows(result: &Table) -> Result<()> {
    if result.is_empty() {
        let error = Error::not_found("the result has no rows, so there is nothing to draw");
        return Err(error.with_details(result.notes.clone()));
    }
    Ok(())
}

/// Text from a report, cut to `width`. maud and plotters escape it.
fn label(text: &str, width: usize) -> String {
    // XML has no way to write these two characters.
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    shortened(&text, width).into_owned()
}

/// A titled section. The `explanation` above its content may be empty.
fn section(title: &str, explanation: &str, content: &Markup) -> Markup {
    html! {
        section {
            h2 { (title) }
            @if !explanation.is_empty() { p { (explanation.trim_start()) } }
            (content)
        }
    }
}

/// A section without data takes one line, which gives the `reason`.
fn empty_section(title: &str, reason: &str) -> Markup {
    html! { section.empty { h2 { (title) } " " p { (reason) } } }
}

/// A section that explains its `content`, or gives the `reason` why there is none.
fn optional_section(
    title: &str,
    explanation: &str,
    content: Option<Markup>,
    reason: &str,
) -> Markup {
    match content {
        Some(content) => section(title, explanation, &content),
        None => empty_section(title, reason),
    }
}

/// A sentence, after a space, if a list that has room for `most` items is cut short.
fn cap_remark(most: usize, total: usize, which: &str) -> String {
    if most < total {
        format!(" Only the {most} {which} are shown, of {total}.")
    } else {
        String::new()
    }
}
