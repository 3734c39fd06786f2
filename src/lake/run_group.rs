//! Some runs as the Arrow arrays of `runs` and `threads`, which writers and queries both take.
//!
//! In `threads`, what a run, a node or a process repeats is held once, in a run-end array.

use crate::base::error::{Doing, Result};
use crate::model::{Run, SpooledRun, Topology, metrics};
use crate::schema::{LakeTable, Metrics, Record, RunFacts, Spec, ThreadFacts, Type, Value};
use crate::table::cells::{array_of, arrow_type, widest};
use crate::table::{Heading, arrow_schema, in_batches};
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, Int32Array, LargeStringArray, RecordBatch, RunArray, UInt32Array,
    new_null_array,
};
use rayon::prelude::*;
use std::sync::Arc;

const BUILD: &str = "build a column";

#[derive(Default)]
pub(crate) struct RunGroup {
    rows: Vec<(RunFacts, Metrics)>,
    /// Empty if only `runs` is wanted.
    topologies: Vec<Topology>,
}

/// The column `spec` of `records`; `None` if they have no such column.
fn values_of<'a, T: Record>(spec: &Spec, records: impl Iterator<Item = &'a T>) -> Option<ArrayRef> {
    let column = T::COLUMNS
        .iter()
        .find(|column| column.spec.name == spec.name)?;
    let values = records.map(column.get);
    Some(match spec.ty {
        Type::Text => Arc::new(values.map(Value::as_str).collect::<LargeStringArray>()),
        ty => array_of(ty, values),
    })
}

/// A run-end array in which each of `values` stands for so many `rows`.
fn repeated(values: &ArrayRef, rows: impl Iterator<Item = i32>) -> Result<ArrayRef> {
    let mut ends = Vec::with_capacity(values.len());
    let mut end = 0;
    for count in rows {
        end += count;
        ends.push(end);
    }
    let array = RunArray::try_new(&Int32Array::from(ends), values).doing(BUILD)?;
    Ok(Arc::new(array))
}

/// The values of a run-end array and the rows that each stands for; `None` for another array.
pub(crate) fn repeats(array: &ArrayRef) -> Option<(ArrayRef, Vec<usize>)> {
    let runs = array.as_run_opt::<Int32Type>()?;
    let values = runs.values_slice();
    let mut rows = Vec::with_capacity(values.len());
    let mut start = 0;
    for end in runs.run_ends().sliced_values() {
        rows.push((end - start) as usize);
        start = end;
    }
    Some((values, rows))
}

/// The same array with a value for each row.
pub(crate) fn spread_out(array: ArrayRef) -> Result<ArrayRef> {
    let Some((values, rows)) = repeats(&array) else {
        return Ok(array);
    };
    let places = (0..)
        .zip(rows)
        .flat_map(|(place, rows)| std::iter::repeat_n(place, rows));
    arrow_select::take::take(&values, &UInt32Array::from_iter_values(places), None).doing(BUILD)
}

impl RunGroup {
    /// Adds a run, with what the columns of `table` need.
    pub fn push(&mut self, run: Run, table: LakeTable) {
        let metrics = metrics::compute(&run);
        self.rows.push((run.facts, metrics));
        if table == LakeTable::Threads {
            self.topologies.push(Topology {
                nodes: run.nodes,
                threads: run.thread_arrays.to_arrow(),
            });
        }
    }

    /// All of `runs` or `threads`.
    pub fn batches(
        &self,
        table: LakeTable,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
        let specs = table.columns();
        let columns: Vec<_> = specs
            .par_iter()
            .map(|spec| self.column(table, spec))
            .collect::<Result<_>>()?;
        let values = |array: &ArrayRef| repeats(array).map_or(array.clone(), |(values, _)| values);
        let row_bytes = columns.iter().map(|array| widest(&values(array))).sum();
        Ok(in_batches(
            arrow_schema(&Heading::for_table(table)),
            columns,
            row_bytes,
            spread_out,
        ))
    }

    /// Takes `runs` from their spool, with what the columns of `table` need.
    pub fn load(runs: &[SpooledRun], table: LakeTable) -> Result<Self> {
        let with_threads = if table == LakeTable::Threads {
            runs
        } else {
            &[]
        };
        Ok(Self {
            rows: runs
                .par_iter()
                .map(SpooledRun::row)
                .collect::<Result<_>>()?,
            topologies: with_threads
                .par_iter()
                .map(SpooledRun::topology)
                .collect::<Result<_>>()?,
        })
    }

    /// A column of `runs` or of `threads`.
    pub fn column(&self, table: LakeTable, spec: &Spec) -> Result<ArrayRef> {
        let runs = || self.rows.iter().map(|(facts, _)| facts);
        let nodes = || self.topologies.iter().flat_map(|topology| &topology.nodes);
        let processes = || {
            nodes()
                .flat_map(|node| &node.processes)
                .map(|process| &process.facts)
        };
        if table == LakeTable::Runs {
            let metrics = || values_of(spec, self.rows.iter().map(|(_, metrics)| metrics));
            return values_of(spec, runs())
                .or_else(metrics)
                .ok_or(spec.name)
                .doing(BUILD);
        }
        if let Some(values) = values_of(spec, runs()) {
            repeated(&values, runs().map(|run| run.threads))
        } else if let Some(values) = values_of(spec, nodes().map(|node| &node.facts)) {
            repeated(&values, nodes().map(|node| node.facts.node_threads))
        } else if let Some(values) = values_of(spec, processes()) {
            repeated(&values, processes().map(|process| process.process_threads))
        } else {
            self.thread_column(spec)
        }
    }

    /// One of the columns that each thread has a value of its own in.
    fn thread_column(&self, spec: &Spec) -> Result<ArrayRef> {
        let place = ThreadFacts::specs().position(|column| column.name == spec.name);
        let place = place.ok_or(spec.name).doing(BUILD)?;
        let arrays = self.topologies.iter().map(|run| &run.threads[place]);
        let sizes = self.rows.iter().map(|(facts, _)| facts.threads);
        let nulls = |rows| new_null_array(&arrow_type(spec.ty), rows);
        if arrays.clone().all(Option::is_none) {
            return repeated(&nulls(1), std::iter::once(sizes.sum()));
        }
        let mut pieces = Vec::with_capacity(self.topologies.len());
        for (array, rows) in arrays.zip(sizes) {
            pieces.push(array.clone().unwrap_or_else(|| nulls(rows as usize)));
        }
        let pieces: Vec<&dyn Array> = pieces.iter().map(AsRef::as_ref).collect();
        arrow_select::concat::concat(&pieces).doing(BUILD)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_values_are_held_once_and_spread_out_in_order() {
        let values = array_of(Type::Int, [Value::Int(7), Value::Null, Value::Int(9)]);
        let column = repeated(&values, [2, 1, 3].into_iter()).expect("a run-end array");
        assert_eq!(
            repeats(&column).map(|(values, rows)| (values.len(), rows)),
            Some((3, vec![2, 1, 3]))
        );
        let flat = spread_out(column).expect("a plain array");
        let rows: Vec<_> = flat.as_primitive::<Int32Type>().iter().collect();
        assert_eq!(rows, [Some(7), Some(7), None, Some(9), Some(9), Some(9)]);
    }

    #[test]
    fn a_slice_spreads_out_to_its_own_rows() {
        let values = array_of(Type::Int, [7, 8, 9].map(Value::Int));
        let column = repeated(&values, [2, 2, 3].into_iter()).expect("a run-end array");
        let flat = spread_out(column.slice(3, 3)).expect("a plain array");
        assert_eq!(flat.as_primitive::<Int32Type>().values(), &[8, 9, 9]);
    }
}
