//! expert_loops.csv and expert_summary.html: what MAQAO's analyser says of the hot loops.

use super::{TOO_MANY_CELLS, Unusable, text};
use crate::input::parse::cells::RowCells;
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
pub(in crate::input::parse) fn of_figures(
    columns: [Option<usize>; 5],
    figure: impl Fn(usize) -> Result<Option<f64>, Unusable>,
) -> Result<LoopRow, Unusable> {
    let [vectorised, width, vector, fp, integer] = columns.map(|at| at.map_or(Ok(None), &figure));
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
    let mut cells = RowCells::default();
    let row = |line| {
        cells.split(line, b';');
        let unquoted = |cell: &str| Some(cell.strip_prefix('"')?.strip_suffix('"')?.to_owned());
        cells
            .iter()
            .map(|cell| unquoted(cell).unwrap_or(cell.to_owned()))
            .collect()
    };
    loops_of(csv.lines().filter(|line| !line.trim().is_empty()).map(row))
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
    loops_of(rows.map(|row| row.cells().map(|cell| cell.text().into()).collect()))
}

/// The first row has the titles.
fn loops_of(mut rows: impl Iterator<Item = Vec<String>>) -> Result<Vec<Analysed>, Unusable> {
    let titles = rows.next().ok_or("it is empty")?;
    let find = |names: &[&str]| {
        let is_named = |title: &str| names.iter().any(|name| name.eq_ignore_ascii_case(title));
        titles
            .iter()
            .position(|title| is_named(title.trim_start_matches("CQA ")))
    };
    let require =
        |names: &[&str]| find(names).ok_or_else(|| format!("it has no column `{}`", names[0]));
    let (id, module) = (require(&["ID"])?, require(&["Module"])?);
    let (function, coverage) = (
        require(&["Source Function", "Function"])?,
        require(&["Coverage (% app. time)"])?,
    );
    let (location, level) = (find(&["Source Location", "Source"]), find(&["Level"]));
    let longest = find(&["Max Time Over Threads (s)"]);
    let figures = FIGURES.map(find);

    let mut loops = Vec::new();
    for cells in rows {
        if cells.len() != titles.len() {
            let is_long = cells.len() > titles.len();
            return Err(if is_long {
                TOO_MANY_CELLS
            } else {
                "a row is cut short"
            }
            .into());
        }
        let figure = |at: usize| figure(&cells[at], &titles[at]);
        let row = LoopRow {
            module: cells[module].clone(),
            function: cells[function].clone(),
            loop_id: loop_id(&cells[id])?,
            location: location.and_then(|at| text(&cells[at])),
            level: level.and_then(|at| text(&cells[at])),
            max_s: longest.map_or(Ok(None), figure)?,
            ..of_figures(figures, figure)?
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
        .map(|own| (&own.row.module, own.row.loop_id))
        .collect();
    if keys.len() < loops.len() {
        return Err("it lists a loop twice".into());
    }
    let rounding = 1.0 + 0.005 * loops.len() as f64;
    if loops.iter().map(|own| own.coverage_pct).sum::<f64>() > 100.0 + rounding {
        return Err("its loops take longer than the run".into());
    }
    Ok(())
}

/// A loop with several paths has `a - b`, of which the first counts.
fn figure(cell: &str, title: &str) -> Result<Option<f64>, Unusable> {
    let first = cell.split(" - ").next().unwrap_or(cell).trim();
    if first == "NA" || number::is_missing(first) {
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
