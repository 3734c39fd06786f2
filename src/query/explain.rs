//! Says why a result is empty: which condition matched nothing, and what there is to match.

use super::functions::{parse_number, parse_set};
use super::plan::{Condition, Plan};
use super::syntax::Kind;
use super::tables::Tables;
use crate::base::error::{Error, Result, quoted};
use crate::render::rounding::{decimals, fixed};
use crate::base::text::shortened;
use crate::schema::{Type, Value};
use crate::base::suggest::nearest;
use polars::prelude::*;
use std::collections::BTreeSet;

const MOST_VALUES: usize = 12;

pub(super) fn emptiness(
    plan: &Plan,
    tables: &Tables<'_>,
    blame_having: bool,
) -> Result<Option<String>> {
    let noun = plan.level.name();
    let has_rows = |conditions| {
        Ok::<_, Error>(
            tables
                .frame(plan.rows(tables, conditions)?.select([col("run_index")]).limit(1))?
                .height()
                > 0,
        )
    };
    if !has_rows(&[])? {
        return Ok(Some(
            "there are no runs to ask about; `ovq ingest REPORTS...` adds some".to_owned(),
        ));
    }
    for (at, condition) in plan.conditions.iter().enumerate() {
        if has_rows(&plan.conditions[..=at])? {
            continue;
        }
        // A condition that matches something by itself is judged among the rows that the others
        // leave.
        let earlier =
            if has_rows(&plan.conditions[at..=at])? { &plan.conditions[..at] } else { &[] };
        let texts: Vec<_> = earlier.iter().map(|condition| condition.text.as_str()).collect();
        let among = if earlier.is_empty() {
            String::new()
        } else {
            format!(" with {}", quoted(&texts.join(" and ")))
        };
        let values = existing(condition, plan.rows(tables, earlier)?, tables)?
            .map(|values| format!("; {values}"));
        return Ok(Some(format!(
            "no {noun}{among} match {}{}",
            quoted(&condition.text),
            values.unwrap_or_default()
        )));
    }
    let having = plan.having.as_ref().filter(|_| blame_having);
    Ok(having.map(|(text, _)| {
        format!("there are {noun}, but nothing passes {}", quoted(&format!("having {text}")))
    }))
}

/// What the column that `condition` tests holds in `rows`.
fn existing(condition: &Condition, rows: LazyFrame, tables: &Tables<'_>) -> Result<Option<String>> {
    let Some((name, node, typed)) = &condition.subject else { return Ok(None) };
    let distinct = |expr: Expr| -> Result<Vec<String>> {
        let table = tables.table(
            rows.clone()
                .group_by([expr.alias("value")])
                .agg([len()])
                .sort(["value"], Default::default()),
        )?;
        Ok(table
            .rows()
            .map(|row| row.value("value"))
            .filter(|value| !value.is_null())
            .map(|value| value.to_string())
            .collect())
    };
    let is_range = !matches!(typed.ty, Type::Text | Type::Bool);
    if is_range || typed.open && condition.sought.is_none() {
        let expr = if typed.open { parse_number(typed.expr.clone()) } else { typed.expr.clone() };
        let range = tables.table(
            rows.clone().select([expr.clone().min().alias("min"), expr.max().alias("max")]),
        )?;
        let end = |end| match range.rows().next()?.value(end) {
            Value::Null => None,
            Value::Float(number) => Some(fixed(number, decimals(name, [number].into_iter()))),
            other => Some(other.to_string()),
        };
        match end("min").zip(end("max")) {
            Some((min, max)) if min == max => return Ok(Some(format!("{name} is always {min}"))),
            Some((min, max)) => return Ok(Some(format!("{name} goes from {min} to {max}"))),
            None => {}
        }
    }
    let values = if is_range { Vec::new() } else { distinct(typed.expr.clone())? };
    if !values.is_empty() {
        return Ok(Some(format!("{name} has {}", listed(values, condition.sought.as_deref()))));
    }
    let Kind::Member(set, key) = &node.kind else {
        return Ok(Some(format!("{name} is always null")));
    };
    let column = set.column;
    let keys: BTreeSet<_> =
        distinct(col(column))?.iter().flat_map(|object| parse_set(object).into_keys()).collect();
    Ok(Some(match keys.is_empty() {
        true => format!("there are no {column}"),
        false => format!(
            "{name} is never set, and the {column} are {}",
            listed(keys.into_iter().collect(), Some(key))
        ),
    }))
}

fn listed(values: Vec<String>, sought: Option<&str>) -> String {
    let mut list = values
        .iter()
        .take(MOST_VALUES)
        .map(|value| shortened(value, 40))
        .collect::<Vec<_>>()
        .join(", ");
    if values.len() > MOST_VALUES {
        list += &format!(" and {} more", values.len() - MOST_VALUES);
    }
    let near = sought.and_then(|sought| {
        nearest(sought, values.iter().map(String::as_str)).filter(|near| *near != sought)
    });
    near.map_or(list.clone(), |near| format!("{list}; did you mean {}?", quoted(near)))
}
