//! One HTML page of charts that needs no network. Every section is capped or binned, so the page
//! stays small however many runs there are.

mod apps;
mod chart;
mod curves;
mod heat;
mod scatter;
mod summary;

use crate::analysis::ScalingOptions;
use crate::analysis::scaling;
use crate::base::error::{Result, counted};
use crate::base::text::printable;
use crate::base::text::shortened;
use crate::query::Selection;
use crate::table::Row;
use maud::{DOCTYPE, Markup, PreEscaped, html};

impl Selection {
    /// A self-contained HTML page about these runs.
    pub fn report(&self) -> Result<String> {
        let runs = self.some_runs(&[])?;
        let summary = self.query("groupby app")?;
        let parallel: Vec<_> = runs.rows().filter(|run| run.number("balance").is_some()).collect();
        let apps = apps::worst(&parallel);
        let keys = ScalingOptions::default().keys()?.names();
        let (series, _) = scaling::series(&runs, &keys, false, None);
        let worst = heat::worst(&parallel);
        let worst_runs =
            self.lake.load_runs(&worst.iter().map(|run| run.text("run_id")).collect::<Vec<_>>())?;

        let total = |column| runs.rows().filter_map(|run: Row<'_>| run.number(column)).sum::<f64>();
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
                        (counted(total("threads") as usize, "thread"))
                        ", profiled with MAQAO ONE View. "
                        br; "Balance is the mean thread's time over the longest: 1 is perfect."
                    }
                    (summary::section(&summary))
                    .grid { (apps::spread(&apps)?) (apps::losses(&apps)?) }
                    (scatter::section(&parallel)?)
                    (curves::section(series)?)
                    (heat::section(&worst_runs)?)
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
