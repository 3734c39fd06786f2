//! Quantiles of groups whose numbers lie in pieces, one from each batch. A group's pieces are
//! joined only when its turn comes, so the column is in memory once.

use super::pool;
use polars::prelude::{
    ChunkQuantile, Column, Float64Chunked, IntoColumn, ListChunked, PlSmallStr, PolarsResult,
    QuantileMethod, polars_err,
};
use polars_arrow::array::PrimitiveArray;
use polars_arrow::types::NativeType;
use rayon::prelude::*;

/// The quantile at `share` for each group. Each row of `pieces` is a list of numbers without nulls.
/// Each row of `groups` lists the rows of `pieces` that belong to one group.
pub(super) fn of_groups(pieces: &Column, groups: &Column, share: f64) -> PolarsResult<Column> {
    let pieces = slices::<f64>(pieces.list()?)?;
    let groups = slices::<u32>(groups.list()?)?;
    let quantiles: Vec<_> = pool::in_parallel(|| {
        groups
            .par_iter()
            .map(|rows| of_group(&pieces, rows, share))
            .collect::<PolarsResult<_>>()
    })?;
    Ok(Float64Chunked::from_iter(quantiles).into_column())
}

fn of_group(pieces: &[&[f64]], rows: &[u32], share: f64) -> PolarsResult<Option<f64>> {
    let group_pieces: Vec<_> = rows.iter().map(|&row| pieces[row as usize]).collect();
    let numbers = Float64Chunked::from_vec(PlSmallStr::EMPTY, group_pieces.concat());
    numbers.quantile(share, QuantileMethod::Linear)
}

/// The items of each list, without a copy.
fn slices<T: NativeType>(lists: &ListChunked) -> PolarsResult<Vec<&[T]>> {
    let mut slices = Vec::with_capacity(lists.len());
    for chunk in lists.downcast_iter() {
        let items = chunk.values().as_any().downcast_ref::<PrimitiveArray<T>>();
        let items = items.ok_or_else(|| polars_err!(SchemaMismatch: "a list of another type"))?;
        for (start, len) in chunk.offsets().offset_and_length_iter() {
            slices.push(&items.values()[start..start + len]);
        }
    }
    Ok(slices)
}

#[cfg(test)]
mod tests {
    use super::*;
    use polars::prelude::{NamedFrom, Series};

    fn lists(rows: impl IntoIterator<Item = Series>) -> Column {
        rows.into_iter().collect::<ListChunked>().into_column()
    }

    #[test]
    fn a_group_has_the_numbers_of_its_pieces_in_any_batch() {
        let piece = |numbers: &[f64]| Series::new(PlSmallStr::EMPTY, numbers);
        let mut pieces = lists([piece(&[99.0]), piece(&[4.0, 1.0]), piece(&[7.0])]).slice(1, 2);
        pieces
            .append(&lists([piece(&[2.0, 3.0]), piece(&[])]))
            .unwrap();
        let groups =
            lists([&[0_u32, 2][..], &[1], &[3]].map(|rows| Series::new(PlSmallStr::EMPTY, rows)));

        let medians = of_groups(&pieces, &groups, 0.5).unwrap();
        assert_eq!(
            medians.f64().unwrap().to_vec(),
            [Some(2.5), Some(7.0), None]
        );
    }
}
