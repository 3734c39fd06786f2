//! Computes `nodes` and `processes` from the rows of `threads`. The threads of a node or a process
//! lie together and say how many they are, so no grouping is needed. Here, a unit is a node or a
//! process.

use super::OrBug;
use super::arrays::column_in;
use super::scan::GroupColumns;
use crate::base::error::{Error, Result};
use crate::lake::RowGroup;
use crate::lake::part::corrupt;
use crate::model::metrics::balance;
use crate::schema::{LakeTable, Record, Spec, ViewMetrics, ViewSums};
use crate::stats::ratio;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, BooleanArray, Float64Array, RecordBatch};
use polars::prelude::Column;
use std::ops::Range;

/// The units in one row group of `threads`.
struct Units<'a> {
    batch: &'a RecordBatch,
    /// The rows of each unit's threads.
    spans: Vec<Range<usize>>,
    units_per_run: Vec<usize>,
    /// The column with the time of each unit's busiest thread.
    time_column: &'static str,
}

/// The sum of a column over those workers of a unit that have a value in it.
#[derive(Default)]
struct WorkerSum {
    sum: f64,
    workers: f64,
}

/// The `wanted` columns of `table`, which is `nodes` or `processes`.
pub(super) fn read(
    group: &RowGroup<'_>,
    table: LakeTable,
    wanted: &[&Spec],
) -> Result<GroupColumns> {
    let (size_column, time_column) = match table {
        LakeTable::Nodes => ("node_threads", "node_time_s"),
        _ => ("process_threads", "process_time_s"),
    };
    let mut names = vec![size_column];
    for spec in wanted {
        match spec.name {
            "mean_time_s" => names.extend(["is_helper", "time_s"]),
            "balance" => names.extend(["is_helper", "time_s", time_column]),
            "relative_time" => names.push(time_column),
            name if is_computed(name) => names.extend(["is_helper", name]),
            name => names.push(name),
        }
    }
    let batch = group.read(&names)?;
    let units = Units::find(&batch, group, size_column, time_column)?;

    let first_rows: Vec<_> = units.spans.iter().map(|rows| rows.start as u32).collect();
    let mut columns = Vec::new();
    for spec in wanted {
        let column = if is_computed(spec.name) {
            Column::new(spec.name.into(), units.figures(spec.name)?)
        } else {
            column_in(&batch, spec)?.take_slice(&first_rows).or_bug()?
        };
        columns.push(column);
    }
    Ok(GroupColumns {
        columns,
        rows_per_run: units.units_per_run,
    })
}

/// Whether a column is computed from a unit's threads. Each thread repeats the other columns.
fn is_computed(name: &str) -> bool {
    ViewMetrics::specs()
        .chain(ViewSums::specs())
        .any(|spec| spec.name == name)
}

fn missing(name: &str) -> Error {
    corrupt(format!("the column {name} is missing"))
}

impl<'a> Units<'a> {
    /// `size_column` has the number of threads in each thread's unit.
    fn find(
        batch: &'a RecordBatch,
        group: &RowGroup<'_>,
        size_column: &str,
        time_column: &'static str,
    ) -> Result<Self> {
        let sizes = batch
            .column_by_name(size_column)
            .and_then(|array| array.as_primitive_opt::<Int32Type>())
            .ok_or_else(|| missing(size_column))?;
        let mut spans = Vec::new();
        let mut units_per_run = Vec::new();
        let mut start = 0;
        for run in &group.runs {
            let run_end = start + run.threads;
            let earlier_units = spans.len();
            while start < run_end {
                let end = start + sizes.value(start).max(0) as usize;
                if end == start || end > run_end {
                    return Err(corrupt(format!("run {} is not whole", run.id)));
                }
                spans.push(start..end);
                start = end;
            }
            units_per_run.push(spans.len() - earlier_units);
        }
        Ok(Self {
            batch,
            spans,
            units_per_run,
            time_column,
        })
    }

    fn floats(&self, name: &str) -> Result<&Float64Array> {
        self.batch
            .column_by_name(name)
            .and_then(|array| array.as_primitive_opt::<Float64Type>())
            .ok_or_else(|| missing(name))
    }

    fn helpers(&self) -> Result<&BooleanArray> {
        self.batch
            .column_by_name("is_helper")
            .and_then(|array| array.as_boolean_opt())
            .ok_or_else(|| missing("is_helper"))
    }

    /// For each unit, the sum of the column `name` over its workers.
    fn sums(&self, name: &str) -> Result<Vec<WorkerSum>> {
        let values = self.floats(name)?;
        let helpers = self.helpers()?;
        let every_row_counts = values.null_count() == 0 && helpers.true_count() == 0;
        let mut sums = Vec::with_capacity(self.spans.len());
        for rows in self.spans.iter().cloned() {
            let mut total = WorkerSum::default();
            if every_row_counts {
                total.workers = rows.len() as f64;
                total.sum = values.values()[rows].iter().sum();
            } else {
                for row in rows.filter(|&row| values.is_valid(row) && !helpers.value(row)) {
                    total.sum += values.value(row);
                    total.workers += 1.0;
                }
            }
            sums.push(total);
        }
        Ok(sums)
    }

    /// For each unit, the time of its busiest thread.
    fn times(&self) -> Result<Vec<f64>> {
        let times = self.floats(self.time_column)?;
        Ok(self
            .spans
            .iter()
            .map(|rows| times.value(rows.start))
            .collect())
    }

    /// For each unit, its time divided by the mean time of its run's units.
    fn relative_times(&self) -> Result<Vec<Option<f64>>> {
        let times = self.times()?;
        let mut relative_times = Vec::new();
        for &units in &self.units_per_run {
            let run_times = &times[relative_times.len()..][..units];
            let mean = run_times.iter().sum::<f64>() / units as f64;
            relative_times.extend(run_times.iter().map(|&time| ratio(time, mean)));
        }
        Ok(relative_times)
    }

    /// The values of the computed column `name`.
    fn figures(&self, name: &str) -> Result<Vec<Option<f64>>> {
        Ok(match name {
            "mean_time_s" => self
                .sums("time_s")?
                .into_iter()
                .map(|WorkerSum { sum, workers }| ratio(sum, workers))
                .collect(),
            "balance" => std::iter::zip(self.sums("time_s")?, self.times()?)
                .map(|(WorkerSum { sum, workers }, longest)| {
                    balance(sum / workers, longest, workers)
                })
                .collect(),
            "relative_time" => self.relative_times()?,
            _ => self
                .sums(name)?
                .into_iter()
                .map(|WorkerSum { sum, workers }| (workers > 0.0).then_some(sum))
                .collect(),
        })
    }
}
