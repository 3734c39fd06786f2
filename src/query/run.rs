//! Runs a plan.

use super::plan::{Condition, Plan};
use super::tables::Tables;
use super::{explain, grouping};
use crate::base::error::Result;
use crate::schema::Level;
use crate::table::Table;
use polars::prelude::*;

impl Plan {
    pub fn run(&self, tables: &Tables<'_>) -> Result<Table> {
        let mut frame = self.groups(tables)?;
        if let Some((_, test)) = &self.having {
            frame = frame.filter(test.clone());
        }
        if let (Level::Threads, None, Some(top), Some((by, descends))) =
            (self.level, &self.grouping, self.top, self.sort.first())
        {
            frame = contenders(frame, by, *descends, top, tables)?;
        }
        if !self.sort.is_empty() {
            let (by, descending): (Vec<_>, Vec<_>) = self.sort.iter().cloned().unzip();
            let order = SortMultipleOptions::new()
                .with_order_descending_multi(descending)
                .with_nulls_last(true);
            frame = frame.sort_by_exprs(by, order);
        }
        if let Some(top) = self.top {
            frame = frame.limit(top);
        }
        // Names are put on afterwards: polars reads `*` and `^a$` as patterns.
        let output = self
            .output
            .iter()
            .enumerate()
            .map(|(at, (_, expr))| expr.clone().alias(at.to_string()));
        let mut table = tables.table(frame.select(output.collect::<Vec<_>>()))?;
        table
            .columns
            .iter_mut()
            .zip(&self.output)
            .for_each(|((own, _), (name, _))| own.clone_from(name));
        table.look.spare.clone_from(&self.spare);
        let is_total = self.grouping.as_ref().is_some_and(|(keys, _)| keys.is_empty());
        if table.is_empty() && self.top != Some(0)
            || is_total && !self.conditions.is_empty() && is_blank(&table)
        {
            table.notes.extend(explain::emptiness(self, tables, table.is_empty())?);
        }
        Ok(table)
    }

    /// The rows that meet `conditions`.
    pub fn rows(&self, tables: &Tables<'_>, conditions: &[Condition]) -> Result<LazyFrame> {
        let frame =
            self.of_rows.iter().cloned().fold(tables.get(self.level)?, LazyFrame::with_column);
        Ok(conditions.iter().map(|condition| condition.test.clone()).fold(frame, LazyFrame::filter))
    }

    /// The rows or groups that `having` chooses from.
    fn groups(&self, tables: &Tables<'_>) -> Result<LazyFrame> {
        let rows = self.rows(tables, &self.conditions)?;
        let Some((keys, aggregates)) = &self.grouping else { return Ok(rows) };
        let groups = grouping::group(rows, keys, aggregates, tables)?;
        Ok(self.of_groups.iter().cloned().fold(groups, LazyFrame::with_column))
    }
}

/// The rows whose first sort key is among the `top` ones. polars' own top-k over all of the keys
/// takes memory in proportion to the table.
fn contenders(
    rows: LazyFrame,
    by: &Expr,
    descends: bool,
    top: u32,
    tables: &Tables<'_>,
) -> Result<LazyFrame> {
    let order = SortMultipleOptions::new().with_order_descending(descends).with_nulls_last(true);
    let leaders = tables
        .frame(rows.clone().select([by.clone().alias("key")]).sort(["key"], order).limit(top))?;
    Ok(rows.filter(
        by.clone()
            .is_in(lit(leaders.columns()[0].as_materialized_series().clone()).implode(true), true),
    ))
}

/// Whether totals look like those of no rows.
fn is_blank(table: &Table) -> bool {
    table.rows().all(|row| {
        table.columns().all(|name| row.value(name).is_null() || row.number(name) == Some(0.0))
    })
}
