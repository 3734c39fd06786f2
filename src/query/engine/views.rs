//! `nodes` and `processes`, from the rows of `threads`. The threads of each lie together, and say
//! how many they are, so no grouping is needed.

use super::frame::Frame;
use super::scan::{Wanted, frame_of};
use super::vector::Vector;
use crate::base::error::Result;
use crate::lake::part::{FileReader, corrupt};
use crate::model::RunId;
use crate::query::plan::Ty;
use crate::schema::{Level, Record, Value, ViewMetrics, ViewSums};
use crate::stats::ratio;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, Float64Array, RecordBatch};
use std::ops::Range;

/// The rows of one row group of `threads`, by node or by process.
struct Units<'a> {
    batch: &'a RecordBatch,
    spans: Vec<Range<usize>>,
    /// The column with the time of each one's busiest thread.
    time: &'static str,
}

/// Fills `places` with the place of each row's run among `runs`.
pub(super) fn read(
    file: &FileReader,
    group: usize,
    level: Level,
    wanted: &Wanted,
    runs: &[(RunId, usize)],
    places: &mut Vec<u32>,
) -> Result<Frame> {
    let (size, time) = if level == Level::Nodes {
        ("node_threads", "node_time_s")
    } else {
        ("process_threads", "process_time_s")
    };
    let is_computed =
        |name: &str| ViewMetrics::specs().chain(ViewSums::specs()).any(|spec| spec.name == name);
    let mut names = vec![size];
    for spec in wanted.iter().flatten() {
        match spec.name {
            "mean_time_s" => names.extend(["is_helper", "time_s"]),
            "balance" => names.extend(["is_helper", "time_s", time]),
            "relative_time" => names.push(time),
            name if is_computed(name) => names.extend(["is_helper", name]),
            name => names.push(name),
        }
    }
    let batch = file.read_whole(group, &names)?;
    let units = Units { batch: &batch, spans: spans(&batch, size, runs, places)?, time };

    let facts: Wanted =
        wanted.iter().map(|spec| spec.filter(|spec| !is_computed(spec.name))).collect();
    let firsts: Vec<_> = units.spans.iter().map(|rows| rows.start as u32).collect();
    let mut frame = frame_of(&batch, &facts)?.take(&firsts)?;
    for (column, spec) in frame.columns.iter_mut().zip(wanted) {
        if let Some(spec) = spec
            && is_computed(spec.name)
        {
            let figures = units.figures(spec.name, places)?;
            *column = Some(Vector::of(
                Ty::Float,
                figures.into_iter().map(|figure| figure.map_or(Value::Null, Value::Float)),
            ));
        }
    }
    Ok(frame)
}

fn missing(name: &str) -> crate::base::error::Error {
    corrupt(format!("the column {name} is missing"))
}

fn spans(
    batch: &RecordBatch,
    size: &str,
    runs: &[(RunId, usize)],
    places: &mut Vec<u32>,
) -> Result<Vec<Range<usize>>> {
    let sizes = batch
        .column_by_name(size)
        .and_then(|array| array.as_primitive_opt::<Int32Type>())
        .ok_or_else(|| missing(size))?;
    let (mut spans, mut start) = (Vec::new(), 0);
    for (place, (id, threads)) in runs.iter().enumerate() {
        let run_end = start + threads;
        while start < run_end {
            let end = start + sizes.value(start).max(0) as usize;
            if end == start || end > run_end {
                return Err(corrupt(format!("run {id} is not whole")));
            }
            spans.push(start..end);
            places.push(place as u32);
            start = end;
        }
    }
    Ok(spans)
}

impl Units<'_> {
    fn floats(&self, name: &str) -> Result<&Float64Array> {
        self.batch
            .column_by_name(name)
            .and_then(|array| array.as_primitive_opt::<Float64Type>())
            .ok_or_else(|| missing(name))
    }

    /// For each: the sum of a column over its workers, and how many have a value.
    fn sums(&self, name: &str) -> Result<Vec<(f64, f64)>> {
        let values = self.floats(name)?;
        let helpers = self
            .batch
            .column_by_name("is_helper")
            .and_then(|array| array.as_boolean_opt())
            .ok_or_else(|| missing("is_helper"))?;
        let counts_all = values.null_count() == 0 && helpers.true_count() == 0;
        let sum = |rows: &Range<usize>| {
            if counts_all {
                return (values.values()[rows.clone()].iter().sum(), rows.len() as f64);
            }
            let counted = rows.clone().filter(|&row| values.is_valid(row) && !helpers.value(row));
            counted.fold((0.0, 0.0), |(sum, count), row| (sum + values.value(row), count + 1.0))
        };
        Ok(self.spans.iter().map(sum).collect())
    }

    fn times(&self) -> Result<Vec<f64>> {
        let times = self.floats(self.time)?;
        Ok(self.spans.iter().map(|rows| times.value(rows.start)).collect())
    }

    fn figures(&self, name: &str, runs: &[u32]) -> Result<Vec<Option<f64>>> {
        Ok(match name {
            "mean_time_s" => {
                self.sums("time_s")?.into_iter().map(|(sum, workers)| ratio(sum, workers)).collect()
            }
            "balance" => {
                let balance = |((sum, workers), time): ((f64, f64), f64)| {
                    ratio((sum / workers).min(time), time).filter(|_| workers > 1.0)
                };
                self.sums("time_s")?.into_iter().zip(self.times()?).map(balance).collect()
            }
            "relative_time" => {
                let (times, mut figures) = (self.times()?, Vec::new());
                for peers in runs.chunk_by(|a, b| a == b) {
                    let times = &times[figures.len()..][..peers.len()];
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
