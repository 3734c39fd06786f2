//! Rows to groups, in as many streaming passes as the aggregates need.

use super::aggregate::{Aggregates, Sample, hidden};
use super::functions::long;
use super::tables::Tables;
use crate::base::error::Result;
use crate::model::metrics::quantile;
use polars::prelude::*;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// A group's number, and the key that all rows share in a query without `groupby`.
const GROUP: &str = "#group";
const ALL: &str = "#all";

pub(super) fn group(
    rows: LazyFrame,
    keys: &[Expr],
    aggregates: &Aggregates,
    tables: &Tables<'_>,
) -> Result<LazyFrame> {
    let Aggregates { reductions, second_pass, distinct, samples } = aggregates;
    let reductions = [&reductions[..], &[len().alias("#rows")]].concat();
    let groups = if keys.is_empty() {
        rows.clone().select(reductions)
    } else {
        rows.clone().group_by(keys).agg(reductions)
    };
    if second_pass.is_empty() && distinct.is_empty() && samples.is_empty() {
        return Ok(groups);
    }
    let (rows, groups, keys) = match keys {
        [] => (
            rows.with_column(col("run_index").is_not_null().alias(ALL)),
            groups.with_column(lit(true).alias(ALL)),
            &[col(ALL)][..],
        ),
        keys => (rows, groups, keys),
    };
    let join = |left: LazyFrame, right: DataFrame, how| {
        let join = left.join_builder().with(right.lazy()).on(keys).how(how).join_nulls(true);
        join.build_side(Some(JoinBuildSide::ForceRight)).finish()
    };
    let mut groups = tables.frame(groups.with_row_index(GROUP, None))?;
    let with_groups = join(rows.clone(), groups.clone(), JoinType::Inner);
    for sample in samples {
        let columns = quantiles(sample, with_groups.clone(), &groups, tables)?;
        groups = tables.guard(|| groups.hstack(&columns))?;
    }
    let mut passes = Vec::from_iter(
        (!second_pass.is_empty()).then(|| with_groups.group_by(keys).agg(second_pass)),
    );
    for (at, values) in distinct.iter().enumerate() {
        let pairs = rows
            .clone()
            .group_by([keys, std::slice::from_ref(values)].concat())
            .agg([len().alias("#rows")]);
        passes.push(pairs.group_by(keys).agg([col(hidden("distinct", at)).count()]));
    }
    passes.into_iter().try_fold(groups.lazy(), |groups, pass| {
        Ok(join(groups, tables.frame(pass)?, JoinType::Left))
    })
}

/// Gathers each group's values, at 8 bytes a row, and takes their quantiles.
fn quantiles(
    sample: &Sample,
    rows: LazyFrame,
    groups: &DataFrame,
    tables: &Tables<'_>,
) -> Result<Vec<Column>> {
    let counts = tables.frame(groups.clone().lazy().select([long(sample.count.clone())]))?;
    let room = |count: Option<i64>| Vec::<f64>::with_capacity(count.unwrap_or(0) as usize);
    let gathered = Arc::new(Mutex::new(
        tables.guard(|| Ok(counts.columns()[0].i64()?.iter().map(room).collect::<Vec<_>>()))?,
    ));
    let sink = gathered.clone();
    let gather = move |batch: DataFrame| {
        let (groups, values) =
            (batch.column(GROUP)?.idx()?.rechunk(), batch.column("values")?.f64()?.rechunk());
        let (groups, values) = (groups.cont_slice()?, values.cont_slice()?);
        let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
        groups.iter().zip(values).for_each(|(&group, &value)| sink[group as usize].push(value));
        Ok(false)
    };
    let rows = rows
        .select([col(GROUP), sample.values.clone().alias("values")])
        .filter(col("values").is_not_null());
    tables.frame(tables.guard(|| rows.sink_batches(PlanCallback::new(gather), false, None))?)?;

    let mut gathered = gathered.lock().unwrap_or_else(PoisonError::into_inner);
    let column = |(share, name): &(f64, String)| {
        Column::new(
            name.into(),
            gathered.par_iter_mut().map(|values| of_unsorted(values, *share)).collect::<Vec<_>>(),
        )
    };
    Ok(sample.quantiles.iter().map(column).collect())
}

/// Reorders `values` only as far as it must.
fn of_unsorted(values: &mut [f64], share: f64) -> Option<f64> {
    (!values.is_empty()).then(|| {
        quantile(values.len(), share, |rank| {
            let (_, &mut low, above) = values.select_nth_unstable_by(rank, f64::total_cmp);
            (low, above.iter().copied().reduce(f64::min))
        })
    })
}
