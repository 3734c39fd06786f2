//! Series as a table: every figure for programs, and a section for each series for people.

use super::{LAYOUT, Layout, Series, TIME, shape};
use crate::analysis::differences::own_words;
use crate::analysis::groups::{self, matched, with_keys};
use crate::analysis::sample::median;
use crate::base::error::counted;
use crate::render::rounding::fixed;
use crate::base::text::shortened;
use crate::table::{Row, Table, Tabulator, names};

type Line<'s, 'a> = (&'s Series<'a>, &'s Layout<'a>);

pub(super) fn of(all: &[Series<'_>], runs: &Table, keys: &[String], weak: bool) -> Table {
    let lines: Vec<Line<'_, '_>> = all
        .iter()
        .flat_map(|series| series.layouts.iter().map(move |layout| (series, layout)))
        .collect();
    let table =
        with_keys(Tabulator::of(&lines), runs, &[keys, &names(&LAYOUT)].concat(), |(_, layout)| {
            layout.runs[0]
        });
    let table = timed(table)
        .column("min_wall_time_s", |(_, layout)| layout.time.min())
        .column("max_wall_time_s", |(_, layout)| layout.time.max())
        .column("baseline_s", |(series, _)| series.base_time);
    let mut table = rated(table).column("best", |(_, layout)| layout.is_best).finish();

    let terse = Tabulator::of(&lines)
        .column("workers", |(_, layout)| layout.workers as i32)
        .column("layout", |(_, layout)| {
            format!(
                "{}{}",
                shape(layout.runs[0]),
                if layout.is_best && layout.has_rival { " *" } else { "" }
            )
        });
    let mut terse =
        rated(timed(terse).column("range", |(_, layout)| layout.time.range(2))).finish();
    let by_app = groups::group(all.iter().map(Series::first), &["app"]);
    let mut first_row = 0;
    for series in all {
        let of_app = &by_app[&groups::key(series.first(), &["app"])];
        let (time, workers) =
            (fixed(series.base_time, 2), counted(series.base_workers as usize, "worker"));
        terse.look.captions.push((
            first_row,
            format!("{}; baseline {time} s on {workers}", title(series.first(), of_app, keys)),
        ));
        first_row += series.layouts.len();
    }
    let kind = if weak { "Weak" } else { "Strong" };
    let mark = if lines.iter().any(|(_, layout)| layout.has_rival) {
        "; * is the best for its workers"
    } else {
        ""
    };
    terse
        .look
        .footnotes
        .push(format!("{kind} scaling. A layout is nodes×processes×threads per process{mark}."));
    terse.look.spare =
        names(&["busy_cpus", "range", "useful_balance", "runs", "wait_pct", "cpus_used"]);
    terse.look.whole = names(&["layout", "range"]);
    table.look.stand_in = Some(Box::new(terse));
    table
}

/// The keys of the series that `run` stands for. Of a long one, what tells it from another series
/// of the app.
fn title(run: Row<'_>, of_app: &[Row<'_>], keys: &[String]) -> String {
    const LONG: usize = 44;
    let part = |key: &String| {
        let own = matched(run, key)?;
        let mut others = of_app.iter().filter_map(|&run| matched(run, key));
        let other = if own.len() > LONG { others.find(|other| *other != own) } else { None };
        let telling = other.map(|other| own_words(&own, &other)).filter(|words| !words.is_empty());
        let text = shortened(telling.as_deref().unwrap_or(&own), LONG).into_owned();
        // Names explain themselves; numbers and tags do not.
        Some(if key.contains('.') || own.parse::<f64>().is_ok() {
            format!("{key} {text}")
        } else {
            text
        })
    };
    keys.iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

fn timed<'l, 's, 'a>(table: Tabulator<'l, Line<'s, 'a>>) -> Tabulator<'l, Line<'s, 'a>> {
    table
        .column("runs", |(_, layout)| layout.time.count())
        .column(TIME, |(_, layout)| layout.time.median())
}

fn rated<'l, 's, 'a>(table: Tabulator<'l, Line<'s, 'a>>) -> Tabulator<'l, Line<'s, 'a>> {
    let table = table
        .column("speedup", |(_, layout)| layout.speedup)
        .column("efficiency", |(_, layout)| layout.efficiency);
    let context = ["busy_cpus", "cpus_used", "useful_balance", "wait_pct"];
    context.into_iter().fold(table, |table, column| {
        table.column(column, |(_, layout)| median(&layout.runs, column))
    })
}
