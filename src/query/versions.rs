//! Tags are put in order as numbers. That is refused where their values may be versions, since the
//! version 1.10 comes after 1.9, and the number 1.10 before it.

use super::engine::Session;
use super::plan::{Condition, Limit, OrderedMember, Plan};
use super::probe::Probe;
use super::typed::Typed;
use crate::base::error::{Error, Result};
use crate::base::text::natural_key;
use crate::schema::LakeTable;
use std::cmp::Ordering;

/// Fails if `plan` puts a tag in order, and one of its values has a trailing zero that another
/// lacks. `other_members` are the tags that it orders outside its conditions.
pub(super) fn check_order(
    session: Session<'_>,
    plan: &Plan,
    other_members: &[OrderedMember],
) -> Result<()> {
    let rows = Probe::all_rows(session, plan.table);
    check_each(rows, &plan.conditions, other_members, check_trailing_zeros)
}

/// Fails if reading a tag's values as versions would choose other runs than reading them as numbers.
pub(super) fn check_choice(session: Session<'_>, conditions: &[Condition]) -> Result<()> {
    let runs = Probe::all_rows(session, LakeTable::Runs);
    check_each(runs, conditions, &[], check_sides_of_limit)
}

/// Calls `check` on each tag that the `conditions` put in order, and on the `other_members`. It gets
/// the tag's values in the rows that the remaining conditions leave.
fn check_each(
    rows: Probe<'_>,
    conditions: &[Condition],
    other_members: &[OrderedMember],
    check: fn(&OrderedMember, &[String]) -> Result<()>,
) -> Result<()> {
    let mut remaining = conditions.to_vec();
    remaining.retain(|condition| condition.ordered_members.is_empty());
    let mut members: Vec<_> = conditions
        .iter()
        .flat_map(|condition| &condition.ordered_members)
        .chain(other_members)
        .collect();
    members.sort_by_key(|member| &member.name);
    for uses in members.chunk_by(|a, b| a.name == b.name) {
        let tag = Typed::member(&uses[0].name);
        let values = rows.meeting(&remaining).values(&tag)?;
        for member in uses {
            check(member, &values)?;
        }
    }
    Ok(())
}

fn check_trailing_zeros(member: &OrderedMember, values: &[String]) -> Result<()> {
    let fewest_decimals = values.iter().filter_map(|value| decimals(value)).min();
    let limit = member.limit.iter().map(|limit| &limit.number);
    for value in values.iter().chain(limit) {
        let is_padded = value.ends_with('0') && decimals(value) > fewest_decimals;
        if is_padded && let Some(other) = values.iter().find(|other| is_in_doubt(value, other)) {
            let reason = format!("{value} and {other} may be numbers or versions");
            return Err(refusal(member, &reason));
        }
    }
    Ok(())
}

fn check_sides_of_limit(member: &OrderedMember, values: &[String]) -> Result<()> {
    let Some(Limit { comparison, number }) = &member.limit else {
        return Ok(());
    };
    for value in values {
        let Some(version_order) = as_versions(value, number) else {
            continue;
        };
        let number_order = as_numbers(value, number);
        let passes_as_number = number_order.is_some_and(|order| comparison.holds_for(order));
        if passes_as_number != comparison.holds_for(version_order) {
            let reason = format!("as a version, {value} is on the other side of {number}");
            return Err(refusal(member, &reason));
        }
    }
    Ok(())
}

fn refusal(member: &OrderedMember, reason: &str) -> Error {
    let name = &member.name;
    Error::usage(format!("the order of {name} is in doubt: {reason}")).with_hint(format!(
        "for its number, write {name} + 0; for versions, name them, as in {name} in (1.9, 1.10)"
    ))
}

fn as_numbers(a: &str, b: &str) -> Option<Ordering> {
    let a: f64 = a.parse().ok()?;
    a.partial_cmp(&b.parse().ok()?)
}

/// `None` unless each text is a whole number, or several with points between them.
fn as_versions(a: &str, b: &str) -> Option<Ordering> {
    let is_version = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());
    if !is_version(a) || !is_version(b) {
        return None;
    }
    let [a, b] = [a, b].map(|version| natural_key(version.trim_end_matches(".0")));
    Some(a.cmp(&b))
}

fn decimals(text: &str) -> Option<usize> {
    let (_, fraction) = text.split_once('.')?;
    Some(fraction.len())
}

/// Whether `padded` ends in a zero that `other` lacks, so that the two orders disagree on them.
fn is_in_doubt(padded: &str, other: &str) -> bool {
    let has_more_decimals = decimals(other).is_some() && decimals(padded) > decimals(other);
    if !padded.ends_with('0') || !has_more_decimals {
        return false;
    }
    match (as_numbers(padded, other), as_versions(padded, other)) {
        (Some(number_order), Some(version_order)) => number_order != version_order,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trailing_zero_that_changes_the_order_casts_doubt() {
        assert!(is_in_doubt("1.10", "1.9") && is_in_doubt("1.10", "1.1"));
        for (padded, other) in [
            ("0.10", "0.25"),
            ("1.0", "1.25"),
            ("1.10", "2.5"),
            ("10", "1.5"),
        ] {
            assert!(!is_in_doubt(padded, other), "{padded} and {other}");
        }
    }

    #[test]
    fn versions_count_in_each_part() {
        assert_eq!(as_versions("1.11", "1.9"), Some(Ordering::Greater));
        assert_eq!(as_versions("2.0", "2"), Some(Ordering::Equal));
        assert_eq!(as_versions("1e3", "2"), None);
    }
}
