//! `nodes` and `processes`, from the rows of `threads`. The threads of each lie together, and say
//! how many they are, so no grouping is needed.

use super::OrBug;
use super::arrays::column_in;
use crate::base::error::Result;
use crate::lake::RowGroup;
use crate::lake::part::corrupt;
use crate::model::metrics::balance;
use crate::schema::{LakeTable, Record, Spec, ViewMetrics, ViewSums};
use crate::stats::ratio;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, Float64Array, RecordBatch};
use polars::prelude::Column;
use std::ops::Range;

/// The rows of one row group of `threads`, by node or by process.
struct Units<'a> {
    batch: &'a RecordBatch,
    spans: Vec<Range<usize>>,
    /// The column with the time of each one's busiest thread.
    time: &'static str,
}

/// The `wanted` columns, and how many rows each run of the group has in them.
pub(super) fn read(
    group: &RowGroup<'_>,
    table: LakeTable,
    wanted: &[&Spec],
) -> Result<(Vec<Column>, Vec<usize>)> {
    let (size, time) = if table == LakeTable::Nodes {
        ("node_threads", "node_time_s")
    } else {
        ("process_threads", "process_time_s")
    };
    let is_computed = |name: &str| {
        ViewMetrics::specs()
            .chain(ViewSums::specs())
            .any(|spec| spec.name == name)
    };
    let mut names = vec![size];
    for spec in wanted {
        match spec.name {
            "mean_time_s" => names.extend(["is_helper", "time_s"]),
            "balance" => names.extend(["is_helper", "time_s", time]),
            "relative_time" => names.push(time),
            name if is_computed(name) => names.extend(["is_helper", name]),
            name => names.push(name),
        }
    }
    let batch = group.read(&names)?;
    let (spans, rows_of_runs) = spans(&batch, size, group)?;
    let firsts: Vec<_> = spans.iter().map(|rows| rows.start as u32).collect();
    let units = Units {
        batch: &batch,
        spans,
        time,
    };

    let column = |spec: &&Spec| match is_computed(spec.name) {
        true => Ok(Column::new(
            spec.name.into(),
            units.figures(spec.name, &rows_of_runs)?,
        )),
        false => column_in(&batch, spec)?.take_slice(&firsts).or_bug(),
    };
    let columns = wanted.iter().map(column).collect::<Result<_>>()?;
    Ok((columns, rows_of_runs))
}

fn missing(name: &str) -> crate::base::error::Error {
    corrupt(format!("the column {name} is missing"))
}

/// The threads of each node or process, and how many of those each run has.
fn spans(
    batch: &RecordBatch,
    size: &str,
    group: &RowGroup<'_>,
) -> Result<(Vec<Range<usize>>, Vec<usize>)> {
    let sizes = batch
        .column_by_name(size)
        .and_then(|own| own.as_primitive_opt::<Int32Type>());
    let sizes = sizes.ok_or_else(|| missing(size))?;
    let (mut spans, mut rows_of_runs, mut start) = (Vec::new(), Vec::new(), 0);
    for run in &group.runs {
        let (run_end, rows) = (start + run.threads, rows_of_runs.push_mut(0));
        while start < run_end {
            let end = start + sizes.value(start).max(0) as usize;
            if end == start || end > run_end {
                return Err(corrupt(format!("run {} is not whole", run.id)));
            }
            spans.push(start..end);
            *rows += 1;
            start = end;
        }
    }
    Ok((spans, rows_of_runs))
}

impl Units<'_> {
    fn floats(&self, name: &str) -> Result<&Float64Array> {
        let array = self.batch.column_by_name(name);
        array
            .and_then(|own| own.as_primitive_opt::<Float64Type>())
            .ok_or_else(|| missing(name))
    }

    /// For each: the sum of a column over its workers, and how many have a value.
    fn sums(&self, name: &str) -> Result<Vec<(f64, f64)>> {
        let values = self.floats(name)?;
        let helpers = self
            .batch
            .column_by_name("is_helper")
            .and_then(|own| own.as_boolean_opt());
        let helpers = helpers.ok_or_else(|| missing("is_helper"))?;
        let counts_all = values.null_count() == 0 && helpers.true_count() == 0;
        let sum = |rows: &Range<usize>| {
            if counts_all {
                return (
                    values.values()[rows.clone()].iter().sum(),
                    rows.len() as f64,
                );
            }
            let counted = rows
                .clone()
                .filter(|&row| values.is_valid(row) && !helpers.value(row));
            counted.fold((0.0, 0.0), |(sum, count), row| {
                (sum + values.value(row), count + 1.0)
            })
        };
        Ok(self.spans.iter().map(sum).collect())
    }

    fn times(&self) -> Result<Vec<f64>> {
        let times = self.floats(self.time)?;
        Ok(self
            .spans
            .iter()
            .map(|rows| times.value(rows.start))
            .collect())
    }

    fn figures(&self, name: &str, rows_of_runs: &[usize]) -> Result<Vec<Option<f64>>> {
        Ok(match name {
            "mean_time_s" => self
                .sums("time_s")?
                .into_iter()
                .map(|(sum, workers)| ratio(sum, workers))
                .collect(),
            "balance" => {
                let sums = self.sums("time_s")?.into_iter().zip(self.times()?);
                sums.map(|((sum, workers), longest)| balance(sum / workers, longest, workers))
                    .collect()
            }
            "relative_time" => {
                let (times, mut figures) = (self.times()?, Vec::new());
                for &peers in rows_of_runs {
                    let times = &times[figures.len()..][..peers];
                    let mean = times.iter().sum::<f64>() / times.len() as f64;
                    figures.extend(times.iter().map(|&time| ratio(time, mean)));
                }
                figures
            }
            _ => self
                .sums(name)?
                .into_iter()
                .map(|(sum, workers)| (workers > 0.0).then_some(sum))
                .collect(),
        })
    }
}
