//! `ovq sql` against DuckDB's answers, which tests/engines/golden.py has written down.

use crate::support::*;
use serde_json::{Value, json};

/// The golden reports in three parts, beside the user's files.
fn golden() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(project("tests/fixtures/sql"), "");
    sandbox
        .shell("ovq ingest part0 && ovq ingest part1 --tag size=4 && ovq ingest part2 --tag size=8")
        .succeeds();
    sandbox
}

fn are_equal(own: &Value, theirs: &Value) -> bool {
    match own.as_f64().zip(theirs.as_f64()) {
        Some((own, theirs)) => (own - theirs).abs() <= 1e-9 * own.abs().max(1.0),
        None => own == theirs,
    }
}

#[test]
fn every_construct_gives_duckdbs_answer() {
    let sandbox = golden();
    for (line, jobs) in sandbox.read("answers.jsonl").lines().zip(["1", "2"].into_iter().cycle()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let (statement, theirs) = (case["sql"].as_str().unwrap(), case["rows"].as_array().unwrap());
        // JSON's objects lose the order of their keys, and CSV puts a quote before `-`.
        let table = sandbox.ovq(["sql", statement, "-j", jobs, "-f", "csv"]).succeeds().out;
        let names = csv::Reader::from_reader(table.as_bytes()).headers().unwrap().clone();
        let own = sandbox.rows(["sql", statement, "-j", jobs]);
        assert_eq!(own.len(), theirs.len(), "{statement}");
        for (own, theirs) in own.iter().zip(theirs) {
            let names =
                names.iter().map(|name| if own.get(name).is_some() { name } else { &name[1..] });
            let mut cells = names.zip(theirs.as_array().unwrap());
            assert!(
                cells.all(|(name, theirs)| are_equal(&own[name], theirs)),
                "{statement}\n{own} is not {theirs}"
            );
        }
    }
}

#[test]
fn what_duckdb_would_fail_on_or_answer_otherwise_is_refused() {
    let sandbox = golden();
    sandbox.write("open.csv", "a,b\n1,\"x\n2,y\n");
    for (statement, code, words) in [
        ("SELECT CAST(300 AS TINYINT)", 2, "range of TINYINT"),
        ("SELECT CAST(workers * 100 AS DECIMAL(3, 1)) FROM runs", 2, "range of DECIMAL(3,1)"),
        ("SELECT list(workers) FROM runs", 2, "ovq sql --views"),
        ("SELECT 2 ^ 3", 2, "the operator ^"),
        (
            "SELECT run_date + INTERVAL 1 HOUR > '2026-01-10 12:00:00+02' FROM runs",
            2,
            "write TIMESTAMPTZ '2026-01-10 12:00:00+02'",
        ),
        ("DESCRIBE runs", 2, "ovq columns"),
        ("SHOW TABLES", 2, "ovq columns"),
        ("FROM 'open.csv'", 1, "open.csv:2: a quote is not closed"),
    ] {
        sandbox.ovq(["sql", statement]).exits(code).says(words);
    }
}

#[test]
fn the_zone_of_a_quoted_time_counts_against_the_lakes_times() {
    let statement = "SELECT t = '2026-01-01 12:00:00+02' AS same \
        FROM (SELECT TIMESTAMPTZ '2026-01-01 10:00:00+00' AS t)";
    assert_eq!(golden().rows(["sql", statement]), [json!({"same": true})]);
}

#[test]
fn an_item_without_a_name_keeps_its_heading() {
    let rows = golden().rows(["sql", "SELECT workers FROM (SELECT max(workers) FROM runs)"]);
    assert_eq!(rows, [json!({"workers": 6})]);
}
