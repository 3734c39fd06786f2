//! Says why a result is empty: which condition matched nothing, and what there is to match.

use super::bind::{Bound, Condition, as_number};
use super::engine::Session;
use super::plan::{Aggregate, Expr, Plan, Reduction, SortKey, Ty};
use crate::base::error::{Result, quoted};
use crate::base::suggest::nearest;
use crate::base::text::{fixed, listed, shortened};
use crate::schema::{Meaning, Value, sets};
use crate::table::{Heading, Table};
use std::collections::BTreeSet;

const MOST_VALUES: usize = 12;
/// A script's long row of conditions is not tried one by one.
const MOST_CONDITIONS: usize = 50;

fn table(plan: &Plan, session: &Session<'_>) -> Result<Table> {
    let heading =
        |ty: &Ty| Heading { name: String::new(), ty: ty.in_results(), meaning: Meaning::PLAIN };
    session.table(plan, plan.types.iter().map(heading).collect())
}

pub(super) fn has_rows(rows: Plan, session: &Session<'_>) -> Result<bool> {
    Ok(!table(&rows.project(vec![Expr::truth(true)]).order(Vec::new(), 0, Some(1)), session)?
        .is_empty())
}

pub(super) fn emptiness(
    query: &Bound,
    session: &Session<'_>,
    blames_having: bool,
) -> Result<Option<String>> {
    let noun = query.table.name();
    let any_meet = |conditions| has_rows(query.rows(conditions), session);
    if !any_meet(&[])? {
        let has_runs = session.source.run_count() > 0;
        return Ok(Some(match has_runs {
            true => format!(
                "no run has {noun}: they come from MAQAO's files for each thread, under shared/ or topo/"
            ),
            false => "there are no runs to ask about; `ovq ingest REPORTS...` adds some".to_owned(),
        }));
    }
    for (at, condition) in query.conditions.iter().enumerate().take(MOST_CONDITIONS) {
        if any_meet(&query.conditions[..=at])? {
            continue;
        }
        // A condition that matches something by itself is judged among the rows that the others
        // leave.
        let earlier =
            if any_meet(&query.conditions[at..=at])? { &query.conditions[..at] } else { &[] };
        let mut note = format!("no {noun}");
        if !earlier.is_empty() {
            let texts: Vec<_> = earlier.iter().map(|condition| condition.text.as_str()).collect();
            note += &format!(" with {}", quoted(&texts.join(" and ")));
        }
        note += &format!(" match {}", quoted(&condition.text));
        if let Some(values) = existing(condition, &query.rows(earlier), session)? {
            note += &format!("; {values}");
        }
        return Ok(Some(note));
    }
    if query.conditions.len() > MOST_CONDITIONS && !any_meet(&query.conditions)? {
        return Ok(Some(format!("no {noun} match all the conditions")));
    }
    let having = query.having.as_ref().filter(|_| blames_having);
    Ok(having.map(|(text, _)| {
        format!("there are {noun}, but nothing passes {}", quoted(&format!("having {text}")))
    }))
}

/// What the column that `condition` tests holds in `rows`.
pub(super) fn existing(
    condition: &Condition,
    rows: &Plan,
    session: &Session<'_>,
) -> Result<Option<String>> {
    let Some(subject) = &condition.subject else { return Ok(None) };
    let (name, typed) = (&subject.name, &subject.typed);
    let distinct = |expr: &Expr| -> Result<Vec<String>> {
        let groups = rows.clone().group(vec![expr.clone()], Vec::new());
        let key = SortKey::new(groups.column(0), false);
        let found = table(&groups.order(vec![key], 0, None), session)?;
        Ok((0..found.len())
            .map(|row| found.cell(row, 0))
            .filter(|value| !value.is_null())
            .map(|value| value.to_string())
            .collect())
    };
    let is_range = !matches!(typed.ty(), Ty::Text | Ty::Bool);
    if is_range || typed.is_open && condition.sought.is_none() {
        let expr = as_number(typed).map_or(typed.expr.clone(), |number| number.expr);
        let ends = [Reduction::Min, Reduction::Max].map(|end| Aggregate::new(end, [expr.clone()]));
        let range = table(&rows.clone().group(Vec::new(), ends.into()), session)?;
        let end = |at| match range.cell(0, at) {
            Value::Null => None,
            Value::Float(number) => Some(fixed(number, typed.meaning.decimals_for([number]))),
            other => Some(other.to_string()),
        };
        match end(0).zip(end(1)) {
            Some((min, max)) if min == max => return Ok(Some(format!("{name} is always {min}"))),
            Some((min, max)) => return Ok(Some(format!("{name} goes from {min} to {max}"))),
            None => {}
        }
    }
    let values = if is_range { Vec::new() } else { distinct(&typed.expr)? };
    if !values.is_empty() {
        return Ok(Some(format!(
            "{name} has {}",
            with_near_miss(&values, condition.sought.as_deref())
        )));
    }
    let Some((set, objects, key)) = &subject.member else {
        return Ok(Some(format!("{name} is always null")));
    };
    let keys: BTreeSet<_> =
        distinct(objects)?.iter().flat_map(|object| sets::parse(object).into_keys()).collect();
    if keys.is_empty() {
        return Ok(Some(format!("there are no {}", set.column)));
    }
    Ok(Some(format!(
        "{name} is never set, and the {} are {}",
        set.column,
        with_near_miss(&Vec::from_iter(keys), Some(key))
    )))
}

/// That a number in a condition has matched text that is spelled otherwise.
pub(super) struct OtherSpellings {
    pub message: String,
    pub hint: String,
}

pub(super) fn other_spellings(query: &Bound, session: &Session<'_>) -> Result<Vec<OtherSpellings>> {
    let mut found = Vec::new();
    for (at, condition) in query
        .conditions
        .iter()
        .enumerate()
        .filter(|(_, own)| !own.spellings.is_empty())
        .take(MOST_CONDITIONS)
    {
        let others = [&query.conditions[..at], &query.conditions[at + 1..]].concat();
        for of_one in condition.spellings.chunk_by(|a, b| a.name == b.name).take(MOST_CONDITIONS) {
            let (name, texts) = (&of_one[0].name, of_one[0].texts.clone());
            let values = table(&query.rows(&others).group(vec![texts], Vec::new()), session)?;
            let is_meant = |value: &&str| of_one.iter().any(|own| own.written == *value);
            let spelling_of =
                |value: &str| of_one.iter().find(|own| value.parse() == Ok(own.number));
            let values = (0..values.len()).filter_map(|row| values.cell(row, 0).as_str());
            let matched: BTreeSet<_> =
                values.filter(|value| !is_meant(value) && spelling_of(value).is_some()).collect();
            if let Some(written) =
                matched.first().and_then(|value| spelling_of(value)).map(|own| &own.written)
            {
                found.push(OtherSpellings {
                    message: format!(
                        "{name} = {written} compares numbers, and so also matches {}",
                        listed(&matched, MOST_VALUES)
                    ),
                    hint: format!("for the one spelling, write {name} = '{written}'"),
                });
            }
        }
    }
    Ok(found)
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
