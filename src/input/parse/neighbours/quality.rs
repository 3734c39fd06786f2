//! expert_loops.csv and expert_summary.html: what MAQAO's analyser says of the hot loops.

use super::{Unusable, check_width, text};
use crate::input::parse::number;
use crate::input::parse::tables::{self, Table};
use crate::schema::LoopRow;

/// A loop without its times, and its percentage of the run's summed time.
#[derive(Clone)]
pub(crate) struct Analysed {
    pub row: LoopRow,
    pub coverage_pct: f64,
    /// Its accesses with a known stride above 1, where they are counted.
    pub strided: Option<f64>,
}

/// The titles that MAQAO's files and versions give to each figure of a loop's quality.
pub(in crate::input::parse) const FIGURES: [&[&str]; 5] = [
    &["Vectorization Ratio (%)"],
    &["Vector Length Use (%)", "Vectorization Efficiency (%)"],
    &["Speedup If Fully Vectorized"],
    &["Speedup If FP Vectorized", "Speedup if FP arith vectorized"],
    &["Speedup If No Scalar Integer", "Speedup If Clean"],
];

/// A loop with nothing but its quality. `figure` reads a cell in the `columns` of [`FIGURES`].
pub(in crate::input::parse) fn read_figures(
    columns: [Option<usize>; 5],
    figure: impl Fn(usize) -> Result<Option<f64>, Unusable>,
) -> Result<LoopRow, Unusable> {
    let [vectorised, width, vector, fp, integer] =
        columns.map(|column| column.map_or(Ok(None), &figure));
    Ok(LoopRow {
        vectorised_pct: vectorised?,
        vector_use_pct: width?,
        vector_speedup: vector?.filter(|speedup| *speedup > 0.0),
        fp_vector_speedup: fp?,
        no_scalar_speedup: integer?,
        ..LoopRow::default()
    })
}

pub(crate) fn from_csv(csv: &str) -> Result<Vec<Analysed>, Unusable> {
    let lines = csv.lines().filter(|line| !line.trim().is_empty());
    read_rows(lines.map(split_line))
}

/// MAQAO escapes nothing, but a spreadsheet may have put quotes around a cell.
fn split_line(line: &str) -> Vec<String> {
    line.split(';')
        .map(|cell| {
            let cell = cell.trim();
            let unquoted = cell
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'));
            unquoted.unwrap_or(cell).to_owned()
        })
        .collect()
}

pub(crate) fn from_page(page: &str) -> Result<Vec<Analysed>, Unusable> {
    let Some(table) = Table::last_tree(page)? else {
        // A report without loops has no table, and so no rows of one.
        tables::check_whole(page)?;
        return match tables::rows_with(page, "id=\"_tr_").next() {
            Some(_) => Err("it has no whole table of loops".into()),
            None => Ok(Vec::new()),
        };
    };
    let rows = table.rows();
    read_rows(rows.map(|row| row.cells().map(|cell| cell.text().into()).collect()))
}

/// The first row has the titles.
fn read_rows(mut rows: impl Iterator<Item = Vec<String>>) -> Result<Vec<Analysed>, Unusable> {
    let titles = rows.next().ok_or("it is empty")?;
    let find = |names: &[&str]| {
        let is_named = |title: &str| names.iter().any(|name| name.eq_ignore_ascii_case(title));
        titles
            .iter()
            .position(|title| is_named(title.trim_start_matches("CQA ")))
    };
    let require =
        |names: &[&str]| find(names).ok_or_else(|| format!("it has no column `{}`", names[0]));
    let id = require(&["ID"])?;
    let module = require(&["Module"])?;
    let function = require(&["Source Function", "Function"])?;
    let coverage = require(&["Coverage (% app. time)"])?;
    let location = find(&["Source Location", "Source"]);
    let level = find(&["Level"]);
    let longest = find(&["Max Time Over Threads (s)"]);
    let figures = FIGURES.map(find);

    let mut loops = Vec::new();
    for cells in rows {
        check_width(cells.len(), titles.len())?;
        let figure = |column: usize| figure(&cells[column], &titles[column]);
        let row = LoopRow {
            module: cells[module].clone(),
            function: cells[function].clone(),
            loop_id: loop_id(&cells[id])?,
            location: location.and_then(|column| text(&cells[column])),
            level: level.and_then(|column| text(&cells[column])),
            max_s: longest.map_or(Ok(None), figure)?,
            ..read_figures(figures, figure)?
        };
        let coverage_pct = figure(coverage)?.ok_or("a loop has no coverage")?;
        loops.push(Analysed {
            row,
            strided: None,
            coverage_pct,
        });
    }
    check(&loops).map(|()| loops)
}

/// `Loop 37`, or `37`.
pub(in crate::input::parse) fn loop_id(cell: &str) -> Result<i32, Unusable> {
    cell.trim_start_matches("Loop")
        .trim()
        .parse()
        .map_err(|_| "a loop has no valid id".into())
}

pub(in crate::input::parse) fn check(loops: &[Analysed]) -> Result<(), Unusable> {
    let keys: foldhash::HashSet<_> = loops
        .iter()
        .map(|analysed| (&analysed.row.module, analysed.row.loop_id))
        .collect();
    if keys.len() < loops.len() {
        return Err("it lists a loop twice".into());
    }
    if exceed_the_run(loops.iter().map(|analysed| analysed.coverage_pct)) {
        return Err("its loops take longer than the run".into());
    }
    Ok(())
}

/// Whether these percentages add up to more than a whole run, beyond what rounding explains.
pub(in crate::input::parse) fn exceed_the_run(percents: impl Iterator<Item = f64>) -> bool {
    const ROUNDING_PCT: f64 = 0.005;
    const LARGEST_SUM_PCT: f64 = 101.0;
    percents.map(|percent| percent - ROUNDING_PCT).sum::<f64>() > LARGEST_SUM_PCT
}

/// A loop with several paths has `a - b`, of which the first counts.
fn figure(cell: &str, title: &str) -> Result<Option<f64>, Unusable> {
    let first = cell.split(" - ").next().unwrap_or(cell).trim();
    if number::is_missing(first) {
        return Ok(None);
    }
    super::seconds(first)
        .map(Some)
        .ok_or_else(|| format!("a value under `{title}` is not a valid number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CSV: &str = "ID;Module;Source Function;Coverage (% app. time);Speedup if fully vectorized;Vectorization Ratio (%)\n\
        Loop 7;app;f<int>;60;3.29 - 2.80;NA\n";

    #[test]
    fn the_first_path_counts_and_na_is_null() {
        let row = &from_csv(CSV).expect("a loop")[0].row;
        assert_eq!(
            (row.loop_id, row.vector_speedup, row.vectorised_pct),
            (7, Some(3.29), None)
        );
    }

    #[test]
    fn damage_is_refused() {
        for more in [
            "Loop 7;app;f;1;1;1",
            "Loop 8;app;f;60;1;1",
            "Loop 8;app;f;1",
            "Loop 8;app;f;1;1,5;1",
        ] {
            assert!(from_csv(&format!("{CSV}{more}\n")).is_err(), "{more}");
        }
    }
}
