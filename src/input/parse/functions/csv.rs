//! `lprof_functions_*.csv` and `lprof_loops_*.csv`, in every version. A run has two for each
//! thread, so a header is worked out once. Names are not escaped, and none holds `;` or `"`.

use super::{Entry, LoopEntry, ProfileBuilder, Shares, amount, finer_time};
use crate::input::parse::cells::RowCells;
use crate::input::parse::neighbours::{Unusable, check_width};
use crate::schema::Thread;

/// The order of the categories where no lprof_functions_cats_headers.csv names them. It is missing
/// before 2.18, and from what QaaS delivers.
pub(crate) const CATEGORIES: &str = "Exe;MPI;OMP;Math;System;Pthread";
/// The same from 2025 on.
pub(crate) const CATEGORIES_WITH_TBB: &str = "Exe;MPI;OMP;TBB;Math;System;Pthread";

/// The field of [`Shares`] that a category counts in.
type Category = Option<fn(&mut Shares) -> &mut f64>;

/// Where a row's time is.
#[derive(Clone, Copy)]
enum Time {
    Exact(usize),
    Rounded { percent: usize, seconds: usize },
}

/// Which cell holds what.
struct Layout {
    header: String,
    width: usize,
    module: usize,
    function: usize,
    location: Option<usize>,
    time: Time,
    categories: Option<usize>,
    loop_id: Option<usize>,
    level: Option<usize>,
}

impl Layout {
    /// `exact` names the unrounded time of this kind of file.
    fn new(header: &str, exact: &str) -> Result<Self, Unusable> {
        let mut titles = RowCells::default();
        titles.split(header, b';');
        let find = |names: &[&str]| {
            (0..titles.len()).find(|&column| names.contains(&cell(&titles, column).trim()))
        };
        let require = |names: &[&str]| {
            find(names).ok_or_else(|| format!("a file has no column `{}`", names[0]))
        };
        let time = match find(&[exact]) {
            Some(column) => Time::Exact(column),
            None => Time::Rounded {
                percent: require(&["time_p", "Time %"])?,
                seconds: require(&["time_s", "Time(s)", "Time (s)"])?,
            },
        };
        Ok(Self {
            header: header.to_owned(),
            width: titles.len(),
            module: require(&["module", "Module"])?,
            function: require(&["function_name", "Function Name"])?,
            location: find(&["source_info", "Source Info"]),
            time,
            categories: find(&["cats"]),
            loop_id: find(&["loop_id", "Loop ID"]),
            level: find(&["level", "Level"]),
        })
    }

    fn time_s(&self, cells: &RowCells, thread: Thread<'_>) -> Result<f64, Unusable> {
        match self.time {
            Time::Exact(column) => amount(cell(cells, column)),
            Time::Rounded { percent, seconds } => {
                finer_time(cell(cells, percent), cell(cells, seconds), thread)
            }
        }
    }
}

/// Reads the files of one run.
pub(crate) struct Reader {
    categories: Vec<Category>,
    functions: Option<Layout>,
    loops: Option<Layout>,
}

impl Reader {
    /// `category_names` is the text of lprof_functions_cats_headers.csv.
    pub fn new(category_names: &str) -> Self {
        let category =
            |title: &str| Shares::field_of(title.trim().trim_matches('"').trim_end_matches(" (%)"));
        let categories = category_names.split(';').map(category).collect();
        Self {
            categories,
            functions: None,
            loops: None,
        }
    }

    pub fn functions(
        &mut self,
        csv: &str,
        thread: Thread<'_>,
        profile: &mut ProfileBuilder,
    ) -> Result<(), Unusable> {
        let categories = &self.categories;
        let mut rounded_rows = 0;
        each_row(csv, "inc_time_s", &mut self.functions, |layout, cells| {
            rounded_rows += u32::from(matches!(layout.time, Time::Rounded { .. }));
            let shares = layout
                .categories
                .map(|column| cell(cells, column))
                .filter(|text| !text.is_empty());
            profile.add(&Entry {
                module: cell(cells, layout.module),
                name: cell(cells, layout.function),
                location: layout.location.map_or("", |column| cell(cells, column)),
                time_s: layout.time_s(cells, thread)?,
                shares: shares
                    .map(|text| read_shares(text, categories))
                    .transpose()?,
            });
            Ok(())
        })?;
        // Half of the last digit of a percentage, or of a time: see `finer_time`.
        profile.allow_rounding(rounded_rows, 0.005 * (thread.time_s() / 100.0).min(1.0));
        Ok(())
    }

    /// A loop's exclusive time leaves its nested loops out, and so adds up.
    pub fn loops(
        &mut self,
        csv: &str,
        thread: Thread<'_>,
        profile: &mut ProfileBuilder,
    ) -> Result<(), Unusable> {
        each_row(csv, "exc_time_s", &mut self.loops, |layout, cells| {
            let id = layout
                .loop_id
                .and_then(|column| cell(cells, column).parse().ok());
            profile.add_loop(&LoopEntry {
                module: cell(cells, layout.module),
                function: cell(cells, layout.function),
                id: id.ok_or("a loop has no valid id")?,
                location: layout.location.map_or("", |column| cell(cells, column)),
                level: layout.level.map_or("", |column| cell(cells, column)),
                time_s: layout.time_s(cells, thread)?,
            })
        })?;
        profile.check_loops(thread)
    }
}

fn each_row(
    csv: &str,
    exact: &str,
    known: &mut Option<Layout>,
    mut take: impl FnMut(&Layout, &RowCells) -> Result<(), Unusable>,
) -> Result<(), Unusable> {
    let mut start = 0;
    let mut lines = memchr::memchr_iter(b'\n', csv.as_bytes())
        .chain([csv.len()])
        .map(|end| {
            let line = &csv[start..end];
            start = end + 1;
            line.strip_suffix('\r').unwrap_or(line)
        });
    let header = lines
        .next()
        .filter(|line| !line.is_empty())
        .ok_or("a file is empty")?;
    let layout = match known {
        Some(layout) if layout.header == header => layout,
        _ => known.insert(Layout::new(header, exact)?),
    };
    let mut cells = RowCells::default();
    for line in lines.filter(|line| !line.trim_start().is_empty()) {
        cells.split(line, b';');
        check_width(cells.len(), layout.width)?;
        take(layout, &cells)?;
    }
    Ok(())
}

/// Without its quotes.
#[inline]
fn cell<'a>(cells: &'a RowCells, column: usize) -> &'a str {
    let cell = cells.raw(column);
    match cell.as_bytes() {
        [b'"', .., b'"'] => &cell[1..cell.len() - 1],
        _ => cell,
    }
}

fn read_shares(cell: &str, categories: &[Category]) -> Result<Shares, Unusable> {
    let mut shares = Shares::default();
    for (percent, category) in cell.as_bytes().split(|&byte| byte == b',').zip(categories) {
        let Some(field) = category else { continue };
        *field(&mut shares) += match percent {
            b"0" => continue,
            b"100" => 1.0,
            _ => match str::from_utf8(percent).map(str::parse::<f64>) {
                // A function that has no time has no shares of it.
                Ok(Ok(percent)) if percent.is_nan() => 0.0,
                Ok(Ok(percent @ -0.5..=100.5)) => percent.max(0.0) / 100.0,
                _ => return Err("a category is not a valid percentage".into()),
            },
        };
    }
    Ok(shares)
}
