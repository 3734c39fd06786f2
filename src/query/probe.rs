//! Small queries that ovq asks by itself, to explain or to check a user's query.

use super::engine::Session;
use super::plan::{Condition, Grouping, Plan, SortKey};
use super::syntax::Reduction;
use super::typed::{Named, Typed};
use crate::base::error::Result;
use crate::base::text::fixed;
use crate::schema::sets::{self, SETS, Set};
use crate::schema::{LakeTable, Type, Value};
use polars::prelude::{col, lit};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The rows of a table that meet some conditions.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    session: Session<'a>,
    table: LakeTable,
    conditions: &'a [Condition],
}

impl<'a> Probe<'a> {
    pub fn all_rows(session: Session<'a>, table: LakeTable) -> Self {
        Self {
            session,
            table,
            conditions: &[],
        }
    }

    /// The rows of the same table that meet these `conditions` instead.
    pub fn meeting(self, conditions: &'a [Condition]) -> Self {
        Self { conditions, ..self }
    }

    fn plan(self, columns: impl IntoIterator<Item = Typed>) -> Plan {
        let output = columns.into_iter().map(|typed| Named::new("", typed));
        Plan {
            conditions: self.conditions.to_vec(),
            output: output.collect(),
            ..Plan::all_rows(self.table)
        }
    }

    pub fn has_rows(self) -> Result<bool> {
        let plan = Plan {
            top: Some(1),
            ..self.plan([Typed::test(lit(true))])
        };
        Ok(!self.session.table(&plan)?.is_empty())
    }

    /// The different values of `column`, in order and without null.
    pub fn values(self, column: &Typed) -> Result<Vec<String>> {
        let grouping = Grouping {
            keys: vec![column.clone()],
            aggregates: Vec::new(),
        };
        let key = grouping.key(0);
        let order = SortKey {
            by: key.clone(),
            descends: false,
        };
        let groups = self.session.table(&Plan {
            grouping: Some(grouping),
            sort: vec![order],
            ..self.plan([key])
        })?;
        let values = groups.rows().map(|group| group.cell(0));
        Ok(values
            .filter(|value| !value.is_null())
            .map(|value| value.to_string())
            .collect())
    }

    /// The least and the greatest value of `column`, as people read them. `None` if it has none.
    pub fn range(self, column: &Typed) -> Result<Option<RangeInclusive<String>>> {
        let ordered = column.as_number().unwrap_or(column.clone());
        let mut grouping = Grouping::default();
        let least = grouping.aggregate(Reduction::Min, vec![ordered.clone()]);
        let greatest = grouping.aggregate(Reduction::Max, vec![ordered]);
        let ends = self.session.table(&Plan {
            grouping: Some(grouping),
            ..self.plan([least, greatest])
        })?;
        let least = rounded(ends.cell(0, 0), column);
        let greatest = rounded(ends.cell(0, 1), column);
        Ok(least
            .zip(greatest)
            .map(|(least, greatest)| least..=greatest))
    }

    /// The keys that some row has in `set`.
    pub fn keys(self, set: Set) -> Result<Vec<String>> {
        let objects = self.values(&Typed::new(col(set.column), Type::Text))?;
        let keys: BTreeSet<_> = objects
            .iter()
            .flat_map(|object| sets::parse(object).into_keys())
            .collect();
        Ok(Vec::from_iter(keys))
    }
}

fn rounded(value: Value<'_>, column: &Typed) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Float(number) => Some(fixed(number, column.meaning.decimals_for([number]))),
        other => Some(other.to_string()),
    }
}

impl Session<'_> {
    /// The names such as `tag.branch` and `param.OMP_PLACES` that some run has.
    pub fn member_names(self) -> Result<Vec<String>> {
        let runs = Probe::all_rows(self, LakeTable::Runs);
        let mut names = Vec::new();
        for set in SETS {
            names.extend(runs.keys(set)?.iter().map(|key| set.member_name(key)));
        }
        Ok(names)
    }
}
