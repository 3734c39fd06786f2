//! Says why a result is empty: which condition matched nothing, and what there is to match.

use super::engine::Session;
use super::plan::{Condition, Plan};
use super::probe::Probe;
use super::typed::Named;
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::nearest;
use crate::base::text::{listed, shortened};
use crate::schema::sets::Set;
use crate::schema::{LakeTable, Type, Value};
use crate::table::Table;

const MOST_VALUES: usize = 12;
const WIDEST_VALUE: usize = 40;
/// Each condition takes a query to try, and a script may write thousands.
const MOST_CONDITIONS: usize = 50;

/// Why `plan` finds nothing. `having` is blamed only if the result `has_no_rows`.
pub(super) fn why_empty(
    plan: &Plan,
    session: Session<'_>,
    has_no_rows: bool,
) -> Result<Option<String>> {
    let rows = Probe::all_rows(session, plan.table);
    if !rows.has_rows()? {
        return Ok(Some(why_table_is_empty(plan.table, session)));
    }
    let noun = plan.table.name();
    let conditions = &plan.conditions[..];
    for index in 0..conditions.len().min(MOST_CONDITIONS) {
        if !rows.meeting(&conditions[..=index]).has_rows()? {
            return blame(rows, noun, &conditions[..index], &conditions[index]).map(Some);
        }
    }
    if conditions.len() > MOST_CONDITIONS && !rows.meeting(conditions).has_rows()? {
        return Ok(Some(format!("no {noun} match all the conditions")));
    }
    match &plan.having {
        Some(having) if has_no_rows => {
            let having = quoted(&format!("having {}", having.text));
            Ok(Some(format!(
                "there are {noun}, but nothing passes {having}"
            )))
        }
        _ => Ok(None),
    }
}

/// The note for a `condition` that none of the rows meet which the `earlier` conditions leave.
fn blame(
    rows: Probe<'_>,
    noun: &str,
    mut earlier: &[Condition],
    condition: &Condition,
) -> Result<String> {
    let fails_by_itself = !rows.meeting(std::slice::from_ref(condition)).has_rows()?;
    if fails_by_itself {
        earlier = &[];
    }
    let mut note = format!("no {noun}");
    if !earlier.is_empty() {
        let texts = itertools::join(earlier.iter().map(|condition| &condition.text), " and ");
        note += &format!(" with {}", quoted(&texts));
    }
    note += &format!(" match {}", quoted(&condition.text));
    if let Some(values) = describe_values(rows.meeting(earlier), condition)? {
        note += &format!("; {values}");
    }
    Ok(note)
}

/// Says which values the `rows` have in the column that `condition` tests.
pub(super) fn describe_values(rows: Probe<'_>, condition: &Condition) -> Result<Option<String>> {
    let Some(Named { name, typed }) = &condition.subject else {
        return Ok(None);
    };
    let has_labels = matches!(typed.ty, Type::Text | Type::Bool);
    let is_tag_as_number = typed.member.is_some() && condition.sought.is_none();
    if (!has_labels || is_tag_as_number)
        && let Some(range) = rows.range(typed)?
    {
        let (least, greatest) = range.into_inner();
        if least == greatest {
            return Ok(Some(format!("{name} is always {least}")));
        }
        return Ok(Some(format!("{name} goes from {least} to {greatest}")));
    }
    if has_labels {
        let values = rows.values(typed)?;
        if !values.is_empty() {
            let values = list_with_guess(&values, condition.sought.as_deref());
            return Ok(Some(format!("{name} has {values}")));
        }
    }
    Ok(Some(
        match typed.member.as_deref().and_then(Set::of_member) {
            Some((set, key)) => describe_unset(set, key, &rows.keys(set)?),
            None => format!("{name} is always null"),
        },
    ))
}

/// Says that no row has this `key`, and that there are the `known_keys`.
fn describe_unset(set: Set, key: &str, known_keys: &[String]) -> String {
    let name = set.member_name(key);
    if known_keys.is_empty() {
        return format!("{name} is never set, and there are no {}", set.column);
    }
    let known_keys = list_with_guess(known_keys, Some(key));
    format!(
        "{name} is never set, and the {} are {known_keys}",
        set.column
    )
}

/// Lists some `values`, and names one that is spelled nearly as the `sought` one.
fn list_with_guess(values: &[String], sought: Option<&str>) -> String {
    let short_values = values.iter().map(|value| shortened(value, WIDEST_VALUE));
    let list = listed(short_values, MOST_VALUES);
    match sought.and_then(|sought| nearest(sought, values.iter().map(String::as_str))) {
        Some(guess) if Some(guess) != sought => format!("{list}; did you mean {}?", quoted(guess)),
        _ => list,
    }
}

/// A note for each column of the `result` that is a tag which no run has. That is likely a typo.
pub(super) fn unset_members(
    plan: &Plan,
    result: &Table,
    session: Session<'_>,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for Named { name, typed } in &plan.output {
        let Some((set, key)) = typed.member.as_deref().and_then(Set::of_member) else {
            continue;
        };
        let mut cells = result.rows().filter_map(|row| row.get(name));
        if result.is_empty() || !cells.all(Value::is_null) {
            continue;
        }
        let known_keys = Probe::all_rows(session, LakeTable::Runs).keys(set)?;
        if !known_keys.iter().any(|known| known == key) {
            notes.push(describe_unset(set, key, &known_keys));
        }
    }
    Ok(notes)
}

/// Fails if `table` has no rows at all.
pub(super) fn check_has_rows(table: LakeTable, session: Session<'_>) -> Result<()> {
    if Probe::all_rows(session, table).has_rows()? {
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
