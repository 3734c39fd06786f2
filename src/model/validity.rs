//! Checks that a run from a table has only values that a report could give.

use super::Run;
use crate::base::limits::MOST_SECONDS;
use crate::schema::{Record, Value};
use std::collections::BTreeMap;

/// The name of a column, and what is wrong with its value.
type Fault = (&'static str, &'static str);

/// Rounding can put a thread's start and end a little outside its process's.
const SIGNED: [&str; 2] = ["start_delay_s", "end_gap_s"];
const SETS: [&str; 3] = ["tags", "params", "summary"];

pub(crate) fn fault(run: &Run) -> Option<Fault> {
    fault_in_record(&run.facts)
        .or_else(|| {
            run.nodes
                .iter()
                .find_map(|node| fault_in_record(&node.facts))
        })
        .or_else(|| {
            run.processes()
                .find_map(|(_, process)| fault_in_record(&process.facts))
        })
        .or_else(|| {
            run.threads()
                .find_map(|(.., thread)| fault_in_record(&thread.record()))
        })
        .or_else(|| fault_in_counts(run))
}

fn fault_in_record<R: Record>(record: &R) -> Option<Fault> {
    R::COLUMNS.iter().find_map(|column| {
        Some((
            column.spec.name,
            fault_in_value(column.spec.name, (column.get)(record))?,
        ))
    })
}

fn fault_in_value(column: &str, value: Value<'_>) -> Option<&'static str> {
    match value {
        Value::Float(number) if number.is_nan() => Some("is not a number"),
        Value::Float(number) if number.abs() >= MOST_SECONDS => Some("is past the limit"),
        Value::Float(..0.0) if !SIGNED.contains(&column) => Some("is negative"),
        Value::Int(..0) => Some("is negative"),
        Value::Text(text) if SETS.contains(&column) => {
            let members = serde_json::from_str::<BTreeMap<String, String>>(text);
            (!members.is_ok_and(|members| !members.contains_key("")))
                .then_some("is not a JSON object of named texts")
        }
        Value::Text("") if column == "app" => Some("is empty"),
        _ => None,
    }
}

fn fault_in_counts(run: &Run) -> Option<Fault> {
    let facts = &run.facts;
    let teams = run
        .processes()
        .map(|(_, process)| run.workers_of(process).count());
    let counts = [
        ("nodes", facts.nodes, run.nodes.len()),
        ("processes", facts.processes, run.processes().count()),
        ("workers", facts.workers, run.workers().count()),
        (
            "threads_per_process",
            facts.threads_per_process,
            teams.max().unwrap_or(0),
        ),
    ];
    let wrong = counts
        .into_iter()
        .find(|&(_, stated, found)| stated as usize != found);
    wrong.map(|(column, ..)| (column, "disagrees with its rows"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_no_report_gives_are_faults() {
        let wrong = [
            ("useful_s", Value::Float(f64::NAN)),
            ("time_s", Value::Float(-1.0)),
            ("processes", Value::Int(-1)),
            ("tags", Value::Text(r#"{"n":3}"#)),
        ];
        assert!(
            wrong
                .into_iter()
                .all(|(column, value)| fault_in_value(column, value).is_some())
        );
        let right = [
            ("end_gap_s", Value::Float(-0.01)),
            ("tags", Value::Text(r#"{"n":"3"}"#)),
            ("tags", Value::Null),
        ];
        assert!(
            right
                .into_iter()
                .all(|(column, value)| fault_in_value(column, value).is_none())
        );
    }
}
