//! A scaling study as a table: every figure for programs, and a section for each series for people.

use super::keys::{range, titles};
use crate::analysis::scaling::{Findings, GOOD_EFFICIENCY, LAYOUT, Layout, Series, shape};
use crate::base::error::counted;
use crate::base::text::fixed;
use crate::schema::Meaning;
use crate::table::{Table, Tabulator, names};

/// The columns that a narrow terminal leaves out, in this order.
const SPARE_COLUMNS: [&str; 7] = [
    "busy_cpus",
    "range",
    "useful_balance",
    "runs",
    "computation_efficiency",
    "wait_pct",
    "cpus_used",
];

struct Row<'a> {
    series: &'a Series<'a>,
    layout: &'a Layout<'a>,
}

impl Row<'_> {
    /// The layout, with a mark if it is suspect or the best of several.
    fn marked_shape(&self) -> String {
        let shape = shape(self.layout.runs[0]);
        if self.layout.is_suspect {
            shape + " suspect"
        } else if self.layout.is_best && self.layout.has_rival {
            shape + " *"
        } else {
            shape
        }
    }

    fn shares_cores(&self) -> bool {
        let cores = self.layout.cores_used();
        cores.is_some_and(|cores| cores < self.layout.workers)
    }
}

/// A row for each layout of each series.
pub(crate) fn table(found: &Findings<'_>) -> Table {
    let mut rows = Vec::new();
    for series in &found.series {
        rows.extend(series.layouts.iter().map(|layout| Row { series, layout }));
    }
    let keys = [found.keys.clone(), names(&LAYOUT)].concat();
    let table = Tabulator::new(&rows)
        .keys(found.runs, &keys, |row| row.layout.runs[0])
        .column("runs", |row| row.layout.time.count())
        .figure("wall_time_s", Meaning::SECONDS, |row| {
            row.layout.time.median()
        })
        .figure("min_wall_time_s", Meaning::SECONDS, |row| {
            row.layout.time.min()
        })
        .figure("max_wall_time_s", Meaning::SECONDS, |row| {
            row.layout.time.max()
        })
        .figure("baseline_s", Meaning::SECONDS, |row| row.series.base_time);
    with_ratios(table)
        .column("best", |row| row.layout.is_best)
        .figure("computation_efficiency", Meaning::EFFICIENCY, |row| {
            row.layout.computation_efficiency
        })
        .figure("verdict", Meaning::VERDICT, |row| {
            row.layout.is_suspect.then_some("suspect")
        })
        .column("metric", |row| found.metric.name_for(row.series.first()))
        .column("cores_used", |row| row.layout.cores_used())
        .finish()
        .with_stand_in(for_people(found, &rows))
}

fn for_people(found: &Findings<'_>, rows: &[Row<'_>]) -> Table {
    let mut table = Tabulator::new(rows)
        .column("workers", |row| row.layout.workers as i32)
        .column("layout", Row::marked_shape);
    if rows.iter().any(Row::shares_cores) {
        table = table.column("cores_used", |row| {
            row.layout.cores_used().map(|cores| cores.round() as i32)
        });
    }
    let table = table
        .column("runs", |row| row.layout.time.count())
        .figure(&found.metric.name, Meaning::SECONDS, |row| {
            row.layout.time.median()
        })
        .column("range", |row| range(&row.layout.time, 2));
    let mut table = with_ratios(table)
        .figure("computation_efficiency", Meaning::EFFICIENCY, |row| {
            row.layout.computation_efficiency
        })
        .finish()
        .fitted(&SPARE_COLUMNS, &["layout", "range"]);

    let firsts: Vec<_> = found.series.iter().map(Series::first).collect();
    for (series, title) in found.series.iter().zip(titles(&firsts, &found.keys)) {
        table.add_section(
            series.layouts.len(),
            format!("{title}; {}", baseline(series)),
            conclusion(series, found.is_weak),
        );
    }
    let kind = if found.is_weak { "Weak" } else { "Strong" };
    let mut legend = format!("{kind} scaling. A layout is nodes×processes×threads per process");
    if rows.iter().any(|row| row.layout.has_rival) {
        legend += "; * is the best for its workers";
    }
    table.with_footnotes([legend + "."])
}

fn with_ratios<'t, 'a>(table: Tabulator<'t, Row<'a>>) -> Tabulator<'t, Row<'a>> {
    table
        .figure("speedup", Meaning::GAIN, |row| row.layout.speedup)
        .figure("efficiency", Meaning::EFFICIENCY, |row| {
            row.layout.efficiency
        })
        .figure("busy_cpus", Meaning::GAIN, |row| {
            row.layout.median(|run| run.busy_cpus)
        })
        .column("cpus_used", |row| {
            row.layout.median(|run| run.cpus_used.map(f64::from))
        })
        .figure("useful_balance", Meaning::BALANCE, |row| {
            row.layout.median(|run| run.useful_balance)
        })
        .figure("wait_pct", Meaning::PERCENT, |row| {
            row.layout.median(|run| run.wait_pct)
        })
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
