//! Series as a table: every figure for programs, and a section for each series for people.

use super::keys::{range, titles};
use crate::analysis::scaling::{Findings, GOOD_EFFICIENCY, LAYOUT, Layout, Series, shape};
use crate::base::error::counted;
use crate::base::text::fixed;
use crate::schema::Meaning;
use crate::table::{Table, Tabulator, names};

const GROWTH: &str = "computation_efficiency";

type Line<'s, 'a> = (&'s Series<'a>, &'s Layout<'a>);

pub(crate) fn table(found: &Findings<'_>) -> Table {
    let mut lines: Vec<Line<'_, '_>> = Vec::new();
    for series in &found.series {
        lines.extend(series.layouts.iter().map(|layout| (series, layout)));
    }
    let keys = [found.keys.clone(), names(&LAYOUT)].concat();
    let table = Tabulator::of(&lines).keys(found.runs, &keys, |(_, layout)| layout.runs[0]);
    let table = timed(table, "wall_time_s")
        .figure("min_wall_time_s", Meaning::SECONDS, |(_, layout)| {
            layout.time.min()
        })
        .figure("max_wall_time_s", Meaning::SECONDS, |(_, layout)| {
            layout.time.max()
        })
        .figure("baseline_s", Meaning::SECONDS, |(series, _)| {
            series.base_time
        });
    with_growth(rated(table).column("best", |(_, layout)| layout.is_best))
        .figure("verdict", Meaning::VERDICT, |(_, layout)| {
            layout.is_suspect.then_some("suspect")
        })
        .column("metric", |(series, _)| {
            found.metric.name_for(series.first()).to_owned()
        })
        .column("cores_used", |(_, layout)| layout.cores_used())
        .finish()
        .with_stand_in(for_people(found, &lines))
}

fn for_people(found: &Findings<'_>, lines: &[Line<'_, '_>]) -> Table {
    let mark = |layout: &Layout<'_>| match (layout.is_suspect, layout.is_best && layout.has_rival) {
        (true, _) => " suspect",
        (_, true) => " *",
        _ => "",
    };
    let mut table = Tabulator::of(lines)
        .column("workers", |(_, layout)| layout.workers as i32)
        .column("layout", |(_, layout)| shape(layout.runs[0]) + mark(layout));
    let shares_cores = |layout: &Layout<'_>| {
        layout
            .cores_used()
            .is_some_and(|cores| cores < layout.workers)
    };
    if lines.iter().any(|(_, layout)| shares_cores(layout)) {
        table = table.column("cores_used", |(_, layout)| {
            layout.cores_used().map(|cores| cores.round() as i32)
        });
    }
    let table =
        timed(table, &found.metric.name).column("range", |(_, layout)| range(&layout.time, 2));
    let spare = [
        "busy_cpus",
        "range",
        "useful_balance",
        "runs",
        GROWTH,
        "wait_pct",
        "cpus_used",
    ];
    let mut table = with_growth(rated(table))
        .finish()
        .fitted(&spare, &["layout", "range"]);
    let (presentation, mut first_row) = (&mut table.presentation, 0);
    for (series, title) in found.series.iter().zip(series_titles(found)) {
        presentation
            .captions
            .push((first_row, format!("{title}; {}", baseline(series))));
        first_row += series.layouts.len();
        presentation
            .conclusions
            .push((first_row - 1, conclusion(series, found.is_weak)));
    }
    let kind = if found.is_weak { "Weak" } else { "Strong" };
    let has_rivals = lines.iter().any(|(_, layout)| layout.has_rival);
    let star = if has_rivals {
        "; * is the best for its workers"
    } else {
        ""
    };
    let legend = format!("{kind} scaling. A layout is nodes×processes×threads per process{star}.");
    table.with_footnotes([legend])
}
fn series_titles(found: &Findings<'_>) -> Vec<String> {
    titles(
        &found.series.iter().map(Series::first).collect::<Vec<_>>(),
        &found.keys,
    )
}

pub(super) fn baseline(series: &Series<'_>) -> String {
    let workers = counted(series.base_workers as usize, "worker");
    let label = if series.is_base_suspect {
        " (suspect)"
    } else {
        ""
    };
    format!(
        "baseline {} s on {workers}{label}",
        fixed(series.base_time, 2)
    )
}

/// How far the series scales well, and where it is fastest.
pub(super) fn conclusion(series: &Series<'_>, is_weak: bool) -> String {
    let percent = GOOD_EFFICIENCY * 100.0;
    let faster = if is_weak { "" } else { "that is faster and " };
    let verdict = match series.largest_that_scales_well(is_weak) {
        _ if series.is_base_suspect => {
            "The baseline may have crashed, so do not trust these speedups".to_owned()
        }
        Some(layout) => format!(
            "Scales well up to {}, the last {faster}at {percent:.0}% efficiency or more",
            layout_name(layout)
        ),
        None => format!("No layout reaches {percent:.0}% efficiency"),
    };
    if is_weak {
        return verdict + ".";
    }
    let fastest = series.fastest();
    format!(
        "{verdict}; fastest on {}, in {} s.",
        layout_name(fastest),
        fixed(fastest.time.median(), 2)
    )
}

/// As in `8 workers (1×4×2)`.
fn layout_name(layout: &Layout<'_>) -> String {
    let workers = counted(layout.workers as usize, "worker");
    format!("{workers} ({})", shape(layout.runs[0]))
}

fn timed<'l, 's, 'a>(
    table: Tabulator<'l, Line<'s, 'a>>,
    name: &str,
) -> Tabulator<'l, Line<'s, 'a>> {
    let table = table.column("runs", |(_, layout)| layout.time.count());
    table.figure(name, Meaning::SECONDS, |(_, layout)| layout.time.median())
}

fn with_growth<'l, 's, 'a>(table: Tabulator<'l, Line<'s, 'a>>) -> Tabulator<'l, Line<'s, 'a>> {
    table.figure(GROWTH, Meaning::EFFICIENCY, |(_, layout)| {
        layout.computation_efficiency
    })
}

fn rated<'l, 's, 'a>(table: Tabulator<'l, Line<'s, 'a>>) -> Tabulator<'l, Line<'s, 'a>> {
    table
        .figure("speedup", Meaning::GAIN, |(_, layout)| layout.speedup)
        .figure("efficiency", Meaning::EFFICIENCY, |(_, layout)| {
            layout.efficiency
        })
        .figure("busy_cpus", Meaning::GAIN, |(_, layout)| {
            layout.median(|run| run.busy_cpus)
        })
        .column("cpus_used", |(_, layout)| {
            layout.median(|run| run.cpus_used.map(f64::from))
        })
        .figure("useful_balance", Meaning::BALANCE, |(_, layout)| {
            layout.median(|run| run.useful_balance)
        })
        .figure("wait_pct", Meaning::PERCENT, |(_, layout)| {
            layout.median(|run| run.wait_pct)
        })
}
