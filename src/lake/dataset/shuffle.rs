//! Brings a table's rows from the order in which they are stored into the order of the files.
//!
//! The row groups to write are divided into windows that fit in memory. Each stored row group is
//! read once, and its rows for each window wait in a spool. What a run repeats in every row is not
//! moved at all, since it is taken from `runs`.

use super::columns::{Layout, rows_by_id};
use super::partitions::Partitions;
use crate::base::error::{Doing, Result};
use crate::base::spool::{Blob, Spool};
use crate::base::watcher::Watcher;
use crate::lake::RowGroup;
use crate::lake::part::{GROUP_ROWS, GROUP_RUNS, corrupt, groups_at_once};
use crate::schema::{LakeTable, Spec, Type};
use crate::table::Table;
use crate::table::cells::{Cells, array_of};
use arrow_array::{Array, ArrayRef, LargeStringArray, RecordBatch, new_null_array};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Each encoded row group takes memory for its metadata, however few rows it has.
const MOST_GROUPS_IN_WINDOW: usize = 128;
const SET_ASIDE: &str = "set rows aside";
const TAKE_UP: &str = "take up rows again";

/// Where the rows of a table are.
pub(crate) enum Rows<'a> {
    /// The table is `runs`, which has no other values than those of its runs.
    OnePerRun,
    Stored(Vec<RowGroup<'a>>),
    /// A view with `run_id` and then the [`Layout::row_columns`]. Each run's rows lie together.
    Computed(Box<Table>),
}

/// The rows of one run in a batch.
struct Span {
    run: usize,
    rows: Range<usize>,
}

/// A row group to write.
pub(super) struct Group {
    pub partition: usize,
    pub runs: Vec<usize>,
}

/// Row groups that are encoded at the same time.
#[derive(Default)]
pub(super) struct Window {
    pub groups: Vec<Group>,
    pieces: Vec<Piece>,
}

/// The rows that one stored row group has for one window.
struct Piece {
    runs: Vec<usize>,
    /// An Arrow stream with one batch. It lacks the columns that have only nulls.
    stream: Blob,
}

pub(super) struct Shuffled {
    /// The number of rows of each run.
    pub sizes: Vec<usize>,
    pub windows: Vec<Window>,
}

/// The rows of a window, in memory.
pub(super) struct WindowRows {
    /// For each piece, the [`Layout::row_columns`] that it has.
    pieces: Vec<Vec<Option<ArrayRef>>>,
    /// For each run, its piece and its rows there.
    places: HashMap<usize, (usize, Range<usize>)>,
}

impl Rows<'_> {
    /// The number of rows that each of `runs` has.
    pub(super) fn count_by_run(&self, runs: &Table, layout: &Layout) -> Result<Vec<usize>> {
        let spans = match self {
            Self::OnePerRun => return Ok(vec![1; runs.len()]),
            Self::Stored(groups) => {
                let spans = groups
                    .par_iter()
                    .map(|group| spans_in_group(group, layout.table));
                let spans: Vec<_> = spans.collect::<Result<_>>()?;
                spans.into_iter().flatten().collect()
            }
            Self::Computed(view) => spans_in_view(view, runs),
        };
        let mut sizes = vec![0; runs.len()];
        for span in spans {
            sizes[span.run] = span.rows.len();
        }
        Ok(sizes)
    }
}

/// Where the chosen runs have their rows in a row group of a stored `table`.
fn spans_in_group(group: &RowGroup<'_>, table: LakeTable) -> Result<Vec<Span>> {
    let sizes = if table.is_of_profile() {
        let ids = group.read(&["run_id"]);
        ids.and_then(|ids| group.rows_by_id(&ids))
            .map_err(|error| group.blame(error))?
    } else {
        group.runs.iter().map(|run| run.threads).collect()
    };
    let mut spans = Vec::new();
    let mut start = 0;
    for (run, size) in group.runs.iter().zip(sizes) {
        if let Some(number) = run.number
            && size > 0
        {
            spans.push(Span {
                run: number as usize,
                rows: start..start + size,
            });
        }
        start += size;
    }
    Ok(spans)
}

fn spans_in_view(view: &Table, runs: &Table) -> Vec<Span> {
    let run_numbers = rows_by_id(runs);
    let ids = view.rows().map(|row| row.cell(0).as_str().unwrap_or(""));
    let mut spans = Vec::new();
    let mut start = 0;
    for (size, id) in ids.dedup_with_count() {
        if let Some(&run) = run_numbers.get(id) {
            let rows = start..start + size;
            spans.push(Span { run, rows });
        }
        start += size;
    }
    spans
}

impl Shuffled {
    pub fn new(
        rows: &Rows<'_>,
        runs: &Table,
        sizes: Vec<usize>,
        partitions: &Partitions,
        layout: &Layout,
        watcher: &Watcher,
    ) -> Result<Self> {
        let mut windows = plan_windows(partitions, &sizes);
        let mut window_of_run = vec![0; sizes.len()];
        for (index, window) in windows.iter().enumerate() {
            for &run in window.groups.iter().flat_map(|group| &group.runs) {
                window_of_run[run] = index;
            }
        }
        let splitter = Splitter {
            layout,
            window_of_run,
            spool: Spool::new(),
        };
        let pieces = match rows {
            Rows::OnePerRun => Vec::new(),
            Rows::Stored(groups) => {
                let pieces = groups.par_iter().with_max_len(1).map(|group| {
                    watcher.check()?;
                    splitter.split_group(group)
                });
                let pieces: Vec<_> = pieces.collect::<Result<_>>()?;
                pieces.into_iter().flatten().collect()
            }
            Rows::Computed(view) => {
                let columns = layout.row_columns.iter().zip(1..).map(|(spec, column)| {
                    Some(array_of(spec.ty, view.rows().map(|row| row.cell(column))))
                });
                splitter.split(columns, spans_in_view(view, runs))?
            }
        };
        for piece in pieces {
            let window = splitter.window_of_run[piece.runs[0]];
            windows[window].pieces.push(piece);
        }
        Ok(Self { sizes, windows })
    }

    pub fn load(&self, window: &Window, layout: &Layout) -> Result<WindowRows> {
        let pieces = window
            .pieces
            .par_iter()
            .map(|piece| piece.read(&layout.row_columns))
            .collect::<Result<_>>()?;
        let mut places = HashMap::default();
        for (index, piece) in window.pieces.iter().enumerate() {
            let mut start = 0;
            for &run in &piece.runs {
                let end = start + self.sizes[run];
                places.insert(run, (index, start..end));
                start = end;
            }
        }
        Ok(WindowRows { pieces, places })
    }
}

/// Divides each partition into row groups, and those into windows. No run lies in two.
fn plan_windows(partitions: &Partitions, sizes: &[usize]) -> Vec<Window> {
    let most_rows = groups_at_once() * GROUP_ROWS;
    let mut windows = Vec::new();
    let mut window = Window::default();
    let mut window_rows = 0;
    for (partition, runs) in partitions.runs.iter().enumerate() {
        for runs in divide_into_groups(runs, sizes) {
            let rows: usize = runs.iter().map(|&run| sizes[run]).sum();
            let is_full =
                window_rows + rows > most_rows || window.groups.len() == MOST_GROUPS_IN_WINDOW;
            if is_full && !window.groups.is_empty() {
                windows.push(std::mem::take(&mut window));
                window_rows = 0;
            }
            window.groups.push(Group { partition, runs });
            window_rows += rows;
        }
    }
    windows.push(window);
    windows
}

fn divide_into_groups(runs: &[usize], sizes: &[usize]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut rows = 0;
    for &run in runs {
        rows += sizes[run];
        match groups.last_mut() {
            Some(group) if rows <= GROUP_ROWS && group.len() < GROUP_RUNS => group.push(run),
            _ => {
                groups.push(vec![run]);
                rows = sizes[run];
            }
        }
    }
    groups
}

/// Splits rows into a piece for each window.
struct Splitter<'a> {
    layout: &'a Layout,
    window_of_run: Vec<usize>,
    spool: Spool,
}

impl Splitter<'_> {
    fn split_group(&self, group: &RowGroup<'_>) -> Result<Vec<Piece>> {
        let specs = &self.layout.row_columns;
        let names: Vec<_> = specs.iter().map(|spec| spec.name).collect();
        let spans = spans_in_group(group, self.layout.table)?;
        let batch = group.read(&names).map_err(|error| group.blame(error))?;
        let columns = names.iter().map(|name| batch.column_by_name(name).cloned());
        self.split(columns, spans)
    }

    /// The `spans` lie in `row_columns`, which has `None` for a column that an older format lacks.
    fn split(
        &self,
        row_columns: impl Iterator<Item = Option<ArrayRef>>,
        mut spans: Vec<Span>,
    ) -> Result<Vec<Piece>> {
        let mut columns = Vec::new();
        for (spec, array) in self.layout.row_columns.iter().zip(row_columns) {
            if let Some(array) = array
                && array.logical_null_count() < array.len()
            {
                columns.push((spec, array));
            }
        }
        spans.sort_by_key(|span| self.window_of_run[span.run]);
        let mut pieces = Vec::new();
        for spans in spans.chunk_by(|a, b| self.window_of_run[a.run] == self.window_of_run[b.run]) {
            let mut arrays = Vec::new();
            for (spec, array) in &columns {
                arrays.push((spec.name, gather(array, spec.ty, spans)?));
            }
            let batch = RecordBatch::try_from_iter(arrays).doing(SET_ASIDE)?;
            let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).doing(SET_ASIDE)?;
            writer.write(&batch).doing(SET_ASIDE)?;
            pieces.push(Piece {
                runs: spans.iter().map(|span| span.run).collect(),
                stream: self.spool.put(&writer.into_inner().doing(SET_ASIDE)?)?,
            });
        }
        Ok(pieces)
    }
}

/// The rows of `array` in `spans`. Text gets one Arrow type, whichever its source had.
fn gather(array: &ArrayRef, ty: Type, spans: &[Span]) -> Result<ArrayRef> {
    if ty == Type::Text {
        let cells = Cells::or_text(array);
        let rows = spans.iter().flat_map(|span| span.rows.clone());
        let texts: Vec<_> = rows.map(|row| cells.get(row).as_str()).collect();
        return Ok(Arc::new(LargeStringArray::from(texts)));
    }
    let slices = spans
        .iter()
        .map(|span| array.slice(span.rows.start, span.rows.len()));
    concatenate(slices)
}

fn concatenate(arrays: impl Iterator<Item = ArrayRef>) -> Result<ArrayRef> {
    let arrays: Vec<_> = arrays.collect();
    let arrays: Vec<&dyn Array> = arrays.iter().map(AsRef::as_ref).collect();
    arrow_select::concat::concat(&arrays).doing("join rows")
}

impl Piece {
    fn read(&self, columns: &[&Spec]) -> Result<Vec<Option<ArrayRef>>> {
        let bytes = self.stream.read()?;
        let mut batches = StreamReader::try_new(bytes.as_slice(), None).doing(TAKE_UP)?;
        let batch = batches.next().ok_or("they are gone").doing(TAKE_UP)?;
        let batch = batch.doing(TAKE_UP)?;
        let arrays = columns.iter().map(|spec| batch.column_by_name(spec.name));
        Ok(arrays.map(|array| array.cloned()).collect())
    }
}

impl WindowRows {
    /// The rows of `runs` in one of the [`Layout::row_columns`]; `None` if all are null.
    pub fn column(&self, column: usize, runs: &[usize]) -> Result<Option<ArrayRef>> {
        let mut parts = Vec::new();
        for run in runs {
            let place = self.places.get(run);
            let (piece, rows) = place.ok_or_else(|| corrupt("a run lacks its rows"))?;
            parts.push((self.pieces[*piece][column].as_ref(), rows));
        }
        let Some(example) = parts.iter().find_map(|(array, _)| *array) else {
            return Ok(None);
        };
        let slices = parts.iter().map(|(array, rows)| match array {
            Some(array) => array.slice(rows.start, rows.len()),
            None => new_null_array(example.data_type(), rows.len()),
        });
        concatenate(slices).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_group_holds_whole_runs_and_a_large_run_is_alone() {
        let sizes = [GROUP_ROWS - 1, 1, 1, 3 * GROUP_ROWS, 5];
        let groups = divide_into_groups(&[0, 1, 2, 3, 4], &sizes);
        assert_eq!(groups, [vec![0, 1], vec![2], vec![3], vec![4]]);
    }
}
