//! A tag is put in order as a number. That is refused where its values may be versions, among which
//! 1.10 comes after 1.9.

use super::engine::Session;
use super::explain::Probe;
use super::plan::{Condition, OrderedMember};
use super::typed::Typed;
use crate::base::error::{Error, Result};
use crate::base::text::natural_key;
use crate::schema::LakeTable;
use std::cmp::Ordering;

fn as_numbers(a: &str, b: &str) -> Option<Ordering> {
    a.parse::<f64>().ok()?.partial_cmp(&b.parse().ok()?)
}

/// `None` unless both are whole numbers, or several with points between them.
fn as_versions(a: &str, b: &str) -> Option<Ordering> {
    let is_version = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());
    (is_version(a) && is_version(b))
        .then(|| natural_key(a.trim_end_matches(".0")).cmp(&natural_key(b.trim_end_matches(".0"))))
}

fn decimals(text: &str) -> Option<usize> {
    Some(text.split_once('.')?.1.len())
}

/// Whether `padded` ends in a zero that `other` lacks, so that the two orders disagree on them.
fn is_in_doubt(padded: &str, other: &str) -> bool {
    padded.ends_with('0')
        && decimals(other).is_some_and(|own| decimals(padded) > Some(own))
        && as_numbers(padded, other)
            .zip(as_versions(padded, other))
            .is_some_and(|(a, b)| a != b)
}

fn refusal(member: &OrderedMember, reason: String) -> Error {
    let name = &member.name;
    Error::usage(format!("the order of {name} is in doubt: {reason}")).with_hint(format!(
        "for its number, write {name} + 0; for versions, name them, as in {name} in (1.9, 1.10)"
    ))
}

/// Calls `check` on each member that the `conditions` or `others` put in order, with its values in
/// the runs that the rest of the conditions leave.
fn check_each(
    session: Session<'_>,
    (table, conditions): (LakeTable, &[Condition]),
    others: &[OrderedMember],
    check: impl Fn(&OrderedMember, &[String]) -> Result<()>,
) -> Result<()> {
    let (rest, ordering): (Vec<_>, Vec<_>) = conditions
        .iter()
        .cloned()
        .partition(|condition| condition.ordered_members.is_empty());
    let mut members: Vec<_> = ordering
        .iter()
        .flat_map(|condition| &condition.ordered_members)
        .chain(others)
        .collect();
    members.sort_by_key(|member| &member.name);
    for uses in members.chunk_by(|a, b| a.name == b.name) {
        let probe = Probe {
            session,
            table,
            conditions: &rest,
        };
        let values = probe.values(&Typed::member(&uses[0].name))?;
        uses.iter().try_for_each(|member| check(member, &values))?;
    }
    Ok(())
}

/// Fails where a value has a trailing zero that another lacks.
pub(super) fn check_order(
    session: Session<'_>,
    rows: (LakeTable, &[Condition]),
    others: &[OrderedMember],
) -> Result<()> {
    check_each(session, rows, others, |member, values| {
        let limit = member.limit.iter().map(|(_, limit)| limit);
        let fewest = values.iter().filter_map(|value| decimals(value)).min();
        let is_padded = |text: &&String| text.ends_with('0') && decimals(text) > fewest;
        for padded in values.iter().chain(limit).filter(is_padded) {
            if let Some(other) = values.iter().find(|other| is_in_doubt(padded, other)) {
                let reason = format!("{padded} and {other} may be numbers or versions");
                return Err(refusal(member, reason));
            }
        }
        Ok(())
    })
}

/// Fails wherever reading the values as versions would choose other runs.
pub(super) fn check_choice(session: Session<'_>, conditions: &[Condition]) -> Result<()> {
    check_each(
        session,
        (LakeTable::Runs, conditions),
        &[],
        |member, values| {
            let Some((comparison, limit)) = &member.limit else {
                return Ok(());
            };
            let holds = |order: Option<Ordering>| order.map(|order| comparison.holds_for(order));
            let would_differ = |value: &&String| {
                let as_version = holds(as_versions(value, limit));
                as_version
                    .is_some_and(|meets| meets != (holds(as_numbers(value, limit)) == Some(true)))
            };
            match values.iter().find(would_differ) {
                Some(value) => Err(refusal(
                    member,
                    format!("as a version, {value} is on the other side of {limit}"),
                )),
                None => Ok(()),
            }
        },
    )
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
