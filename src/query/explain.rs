//! Says why a result is empty: which condition matched nothing, and what there is to match.

use super::engine::Session;
use super::plan::{Condition, Grouping, Plan, SortKey};
use super::syntax::Reduction;
use super::typed::Typed;
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::nearest;
use crate::base::text::{fixed, listed, shortened};
use crate::schema::sets::{self, SETS, Set};
use crate::schema::{LakeTable, Type, Value};
use crate::table::Table;
use polars::prelude::{col, lit};
use std::collections::BTreeSet;

const MOST_VALUES: usize = 12;
/// A script's long row of conditions is not tried one by one.
const MOST_CONDITIONS: usize = 50;

/// The rows of a table that meet some conditions, to be asked what they hold.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub session: Session<'a>,
    pub table: LakeTable,
    pub conditions: &'a [Condition],
}

impl Probe<'_> {
    fn plan(self, columns: impl IntoIterator<Item = Typed>) -> Plan {
        let output = columns
            .into_iter()
            .map(|typed| (String::new(), typed))
            .collect();
        Plan {
            conditions: self.conditions.to_vec(),
            output,
            ..Plan::of(self.table)
        }
    }

    pub fn has_rows(self) -> Result<bool> {
        let plan = Plan {
            top: Some(1),
            ..self.plan([Typed::test(lit(true))])
        };
        Ok(!self.session.table(&plan)?.is_empty())
    }

    /// In the order of their texts, and without null.
    pub fn values(self, of: &Typed) -> Result<Vec<String>> {
        let grouping = Grouping {
            keys: vec![of.clone()],
            aggregates: Vec::new(),
        };
        let key = grouping.key(0);
        let sort = vec![SortKey {
            by: key.clone(),
            descends: false,
        }];
        let found = self.session.table(&Plan {
            grouping: Some(grouping),
            sort,
            ..self.plan([key])
        })?;
        let values = (0..found.len()).map(|row| found.cell(row, 0));
        Ok(values
            .filter(|value| !value.is_null())
            .map(|value| value.to_string())
            .collect())
    }

    /// The least and the greatest, if there are any.
    fn range(self, of: &Typed) -> Result<Option<(String, String)>> {
        let (mut grouping, ordered) = (Grouping::default(), of.as_number().unwrap_or(of.clone()));
        let ends = [Reduction::Min, Reduction::Max]
            .map(|end| grouping.aggregate(end, vec![ordered.clone()]));
        let range = self.session.table(&Plan {
            grouping: Some(grouping),
            ..self.plan(ends)
        })?;
        let end = |at| match range.cell(0, at) {
            Value::Null => None,
            Value::Float(number) => Some(fixed(number, of.meaning.decimals_for([number]))),
            other => Some(other.to_string()),
        };
        Ok(end(0).zip(end(1)))
    }

    /// What the column that `condition` tests holds here.
    pub fn existing(self, condition: &Condition) -> Result<Option<String>> {
        let Some((name, typed)) = &condition.subject else {
            return Ok(None);
        };
        let is_range = !matches!(typed.ty, Type::Text | Type::Bool);
        if is_range || typed.member.is_some() && condition.sought.is_none() {
            match self.range(typed)? {
                Some((min, max)) if min == max => {
                    return Ok(Some(format!("{name} is always {min}")));
                }
                Some((min, max)) => return Ok(Some(format!("{name} goes from {min} to {max}"))),
                None => {}
            }
        }
        let values = if is_range {
            Vec::new()
        } else {
            self.values(typed)?
        };
        if !values.is_empty() {
            let values = with_near_miss(&values, condition.sought.as_deref());
            return Ok(Some(format!("{name} has {values}")));
        }
        let Some((set, key)) = typed.member.as_deref().and_then(Set::of_member) else {
            return Ok(Some(format!("{name} is always null")));
        };
        self.describe_unset(set, key).map(Some)
    }

    /// The keys that some row has in `set`.
    fn keys(self, set: Set) -> Result<Vec<String>> {
        let objects = self.values(&Typed::new(col(set.column), Type::Text))?;
        let keys: BTreeSet<_> = objects
            .iter()
            .flat_map(|object| sets::parse(object).into_keys())
            .collect();
        Ok(Vec::from_iter(keys))
    }

    /// Says that no row has this `key`, and which keys there are.
    fn describe_unset(self, set: Set, key: &str) -> Result<String> {
        let name = set.member_name(key);
        let keys = self.keys(set)?;
        if keys.is_empty() {
            return Ok(format!(
                "{name} is never set, and there are no {}",
                set.column
            ));
        }
        let keys = with_near_miss(&keys, Some(key));
        Ok(format!(
            "{name} is never set, and the {} are {keys}",
            set.column
        ))
    }
}

impl<'a> Session<'a> {
    fn all_rows(self, table: LakeTable) -> Probe<'a> {
        Probe {
            session: self,
            table,
            conditions: &[],
        }
    }

    /// The names such as `tag.branch` and `param.OMP_PLACES` that some run has.
    pub fn member_names(self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for set in SETS {
            let keys = self.all_rows(LakeTable::Runs).keys(set)?;
            names.extend(keys.iter().map(|key| set.member_name(key)));
        }
        Ok(names)
    }
}

/// A note for each column of the `result` that is a tag which no run has. That is likely a typo.
pub(super) fn unset_members(
    plan: &Plan,
    result: &Table,
    session: Session<'_>,
) -> Result<Vec<String>> {
    let runs = session.all_rows(LakeTable::Runs);
    let mut notes = Vec::new();
    for (name, typed) in &plan.output {
        let Some((set, key)) = typed.member.as_deref().and_then(Set::of_member) else {
            continue;
        };
        let mut cells = result.rows().filter_map(|row| row.get(name));
        let is_all_null = !result.is_empty() && cells.all(Value::is_null);
        if is_all_null && !runs.keys(set)?.iter().any(|known| known == key) {
            notes.push(runs.describe_unset(set, key)?);
        }
    }
    Ok(notes)
}

/// Fails if `table` has no rows at all.
pub(super) fn check_has_rows(table: LakeTable, session: Session<'_>) -> Result<()> {
    if session.all_rows(table).has_rows()? {
        return Ok(());
    }
    let error = Error::not_found("the gate had nothing to check");
    Err(error.with_hint(why_table_is_empty(table, session)))
}

fn why_table_is_empty(table: LakeTable, session: Session<'_>) -> String {
    if session.source.run_count() == 0 {
        return "there are no runs to ask about; add some with `ovq ingest REPORTS...`".to_owned();
    }
    format!(
        "no run has {}; ingest whole experiments, with their shared/ or topo/ folders",
        table.name()
    )
}

pub(super) fn emptiness(
    plan: &Plan,
    session: Session<'_>,
    blames_having: bool,
) -> Result<Option<String>> {
    let (noun, all) = (plan.table.name(), &plan.conditions[..]);
    let meeting = |conditions| Probe {
        session,
        table: plan.table,
        conditions,
    };
    if !meeting(&[]).has_rows()? {
        return Ok(Some(why_table_is_empty(plan.table, session)));
    }
    for (at, condition) in all.iter().enumerate().take(MOST_CONDITIONS) {
        if meeting(&all[..=at]).has_rows()? {
            continue;
        }
        // A condition that matches something by itself is judged among the rows that the others
        // leave.
        let earlier = if meeting(&all[at..=at]).has_rows()? {
            &all[..at]
        } else {
            &[]
        };
        let mut note = format!("no {noun}");
        if !earlier.is_empty() {
            let texts: Vec<_> = earlier
                .iter()
                .map(|condition| condition.text.as_str())
                .collect();
            note += &format!(" with {}", quoted(&texts.join(" and ")));
        }
        note += &format!(" match {}", quoted(&condition.text));
        if let Some(values) = meeting(earlier).existing(condition)? {
            note += &format!("; {values}");
        }
        return Ok(Some(note));
    }
    if all.len() > MOST_CONDITIONS && !meeting(all).has_rows()? {
        return Ok(Some(format!("no {noun} match all the conditions")));
    }
    let having = plan.having.as_ref().filter(|_| blames_having);
    Ok(having.map(|(text, _)| {
        format!(
            "there are {noun}, but nothing passes {}",
            quoted(&format!("having {text}"))
        )
    }))
}

fn with_near_miss(values: &[String], sought: Option<&str>) -> String {
    let list = listed(values.iter().map(|value| shortened(value, 40)), MOST_VALUES);
    let near = sought.and_then(|sought| {
        nearest(sought, values.iter().map(String::as_str)).filter(|near| *near != sought)
    });
    match near {
        Some(near) => format!("{list}; did you mean {}?", quoted(near)),
        None => list,
    }
}
