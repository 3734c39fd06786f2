//! loops_index.html: each loop's time over all threads of a run, and its quality.

use super::OTHER_RUN;
use super::shares::{Share, ShareColumns, check};
use crate::input::parse::neighbours::quality::{self, Analysed};
use crate::input::parse::neighbours::{Unusable, text};
use crate::input::parse::tables::{Cell, TitledTable};
use crate::model::Run;
use crate::schema::LoopRow;

/// The loops of each run. A report without loops has no table.
pub(crate) fn read(page: &str) -> Result<Vec<Vec<Analysed>>, Unusable> {
    let Some(table) = TitledTable::find_all(page, &["Loop id"])?
        .into_iter()
        .next()
    else {
        return Ok(Vec::new());
    };
    let shares = ShareColumns::new(&table, "Exclusive")?;
    let columns = Columns::new(&table)?;
    let mut runs = vec![Vec::new(); shares.runs()];
    let mut cells = Vec::new();
    for row in table.rows() {
        table.read(row, &mut cells)?;
        let (row, strided) = columns.read(&cells)?;
        for (run, loops) in runs.iter_mut().enumerate() {
            if let Some(Share {
                coverage_pct,
                max_s,
                threads,
            }) = shares.read(&cells, run)?
            {
                let row = LoopRow {
                    max_s,
                    loop_threads: threads,
                    ..row.clone()
                };
                loops.push(Analysed {
                    row,
                    coverage_pct,
                    strided,
                });
            }
        }
    }
    for loops in &runs {
        quality::check(loops)?;
    }
    Ok(runs)
}

pub(crate) fn of_run(runs: &[Vec<Analysed>], run: &Run) -> Result<Vec<Analysed>, Unusable> {
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let loops = runs.get(run.facts.run_index as usize).ok_or(OTHER_RUN)?;
    let shares = loops.iter().map(|analysed| Share {
        coverage_pct: analysed.coverage_pct,
        max_s: analysed.row.max_s,
        threads: analysed.row.loop_threads,
    });
    check(shares, run)?;
    Ok(loops.clone())
}

/// The columns that hold for every run.
struct Columns {
    place: usize,
    /// 2019 has the lines apart from `module:file`.
    lines: Option<usize>,
    function: usize,
    level: Option<usize>,
    figures: [Option<usize>; 5],
    strided: Option<usize>,
}

impl Columns {
    fn new(table: &TitledTable<'_>) -> Result<Self, Unusable> {
        let require = |titles: &[&str]| {
            table
                .column(titles)
                .ok_or(format!("it has no column `{}`", titles[0]))
        };

        Ok(Self {
            place: require(&["Source Location", "Source File"])?,
            lines: table.column(&["Source Lines"]),
            function: require(&["Source Function"])?,
            level: table.column(&["Level"]),
            figures: quality::FIGURES.map(|titles| table.column(titles)),
            strided: table.column(&["Stride n"]),
        })
    }

    /// The loop without its times, and its accesses with a stride.
    fn read(&self, cells: &[Cell<'_>]) -> Result<(LoopRow, Option<f64>), Unusable> {
        let (module, location) = split_place(
            &cells[self.place].text(),
            self.lines.map(|column| cells[column].text().into()),
        );

        let row = LoopRow {
            module,
            function: cells[self.function].text().into(),
            loop_id: quality::loop_id(&cells[0].text())?,
            location,
            level: self.level.and_then(|column| text(&cells[column].text())),
            ..quality::read_figures(self.figures, |column| cells[column].figure())?
        };
        Ok((
            row,
            self.strided
                .map_or(Ok(None), |column| cells[column].figure())?,
        ))
    }
}

/// The module and the location in `module - file:1-9 [...]`, or in `module:file` with its `lines`.
fn split_place(place: &str, lines: Option<String>) -> (String, Option<String>) {
    let (module, location) = match lines {
        Some(lines) => {
            let (module, file) = place.split_once(':').unwrap_or((place, ""));
            (module, text(file).map(|file| format!("{file}:{lines}")))
        }
        None => {
            let (module, location) = place.split_once(" -").unwrap_or((place, ""));
            (module, text(location.trim_end_matches("[...]")))
        }
    };
    (module.trim().to_owned(), location)
}

#[cfg(test)]
mod tests {
    use super::split_place;

    #[test]
    fn a_place_is_a_module_and_perhaps_a_location() {
        let expected = ("bt-mz.x".to_owned(), Some("x.f90:1-9".to_owned()));
        assert_eq!(split_place("bt-mz.x - x.f90:1-9 [...]", None), expected);
        assert_eq!(split_place("bt-mz.x:x.f90", Some("1-9".into())), expected);
        assert_eq!(split_place("bt-mz.x -", None), (expected.0, None));
    }
}
