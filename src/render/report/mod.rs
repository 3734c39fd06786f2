//! Charts: one HTML page that needs no network, and single SVG files. Every section is capped or
//! binned, so the page stays small however many runs there are.

mod apps;
mod chart;
pub(crate) mod curves;
mod heat;
pub(crate) mod histories;
#[cfg(feature = "python")]
pub(crate) mod notebook;
pub(crate) mod run;
mod scatter;
mod summary;

use crate::analysis::overview::Overview;
use crate::base::error::{Result, counted};
use crate::base::text::{printable, shortened};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) fn page(overview: &Overview<'_>) -> Result<String> {
    let Overview { runs, summary, parallel, apps, .. } = overview;
    let threads: f64 = runs.rows().filter_map(|run| run.number("threads")).sum();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "Load balance of " (counted(runs.len(), "run")) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Load balance of " (counted(runs.len(), "run")) }
                p.lead {
                    (counted(summary.len(), "application")) ", "
                    (counted(parallel.len(), "parallel run")) " and "
                    (counted(threads as usize, "thread"))
                    ", profiled with MAQAO ONE View. "
                    br; "Balance is the mean thread's time over the longest: 1 is perfect."
                }
                @if let Some(warning) = &overview.warning { p.poor { (label(warning, 300)) } }
                (summary::section(summary))
                .grid { (apps::waste(apps)?) (apps::functions(apps)) }
                .grid { (apps::spread(apps)?) (apps::losses(apps)?) }
                (scatter::section(parallel)?)
                (curves::section(&overview.scaling)?)
                (histories::section(&overview.histories)?)
                (heat::section(&overview.worst_runs)?)
                footer {
                    "Made by ovq " (env!("CARGO_PKG_VERSION")) ". "
                    code { "ovq columns" } " gives every formula."
                }
                script { (PreEscaped(include_str!("sort.js"))) }
            }
        }
    };
    Ok(page.into_string())
}

/// Text from a report, cut to `width`. maud and plotters escape it.
fn label(text: &str, width: usize) -> String {
    shortened(&printable(text), width).into_owned()
}

/// A titled section that explains its `content`, or says `otherwise` why there is none.
fn section(title: &str, explanation: &str, content: Option<Markup>, otherwise: &str) -> Markup {
    html! {
        section {
            h2 { (title) }
            @match content {
                Some(content) => { p { (explanation) } (content) }
                None => p.none { (otherwise) }
            }
        }
    }
}

/// Says how many of `all` are shown, if some are not.
fn cap_remark(shown: usize, all: usize, which: &str) -> String {
    if shown < all { format!(" Of {all}, the {shown} {which} are shown.") } else { String::new() }
}
