//! A gate's result says its verdict, in the table, in Markdown and in a JUnit file.

use crate::support::nights::*;
use crate::support::*;
use scraper::{Html, Selector};

const TREND: &str = "ovq trend --fail-slower 5";
const COMPARE: &str = "ovq compare 'tag.night <= 10' 'tag.night > 10' --fail-slower 5";

#[track_caller]
fn begins(outcome: Outcome, start: &str) -> Outcome {
    assert!(outcome.out.starts_with(start), "{outcome:#?}");
    outcome
}

/// The numbers of test cases, failures and errors.
fn junit_counts(sandbox: &Sandbox) -> [usize; 3] {
    let document = Html::parse_fragment(&sandbox.read("junit.xml"));
    ["testcase", "failure", "error"]
        .map(|name| document.select(&Selector::parse(name).unwrap()).count())
}

#[test]
fn the_table_and_markdown_begin_with_the_verdict_and_the_threshold() {
    for (later_s, code, verdict) in [
        (100.0, 0, "Passed"),
        (130.0, 3, "Failed"),
        (0.5, 1, "Not judged"),
    ] {
        let sandbox = lake_of(&history(&[(100.0, 10), (later_s, 5)]));
        for command in [TREND, COMPARE] {
            let table = begins(sandbox.shell(command).exits(code), verdict);
            assert!(table.out.lines().next().unwrap().contains("5%"));
            let markdown = sandbox.shell(&format!("{command} -f markdown")).exits(code);
            begins(markdown, &format!("**{verdict}"));
            assert!(
                sandbox
                    .shell(&format!("{command} -f json"))
                    .json()
                    .is_array()
            );
        }
        begins(sandbox.ovq(["trend"]), "wall_time_s");
    }
}

#[test]
fn one_log_has_the_verdict_once() {
    let sandbox = lake_of(&history(&[(100.0, 10), (130.0, 5)]));
    for options in ["", "-f markdown", "-f csv", "-o trend.md"] {
        let log = sandbox
            .shell(&format!("{TREND} {options} 2>&1"))
            .exits(3)
            .out;
        assert_eq!(log.matches("ovq label").count(), 1, "{log}");
    }
    sandbox.shell(TREND).prints("ovq label").says("ovq label");
}

#[test]
fn the_command_in_the_markdown_accepts_the_slowdown() {
    let sandbox = lake_of(&history(&[(100.0, 10), (130.0, 5)]));
    let markdown = sandbox.shell(&format!("{COMPARE} -f markdown")).exits(3);
    let flag = after(&markdown.out, "same command with ").trim_matches('`');
    sandbox
        .shell(&COMPARE.replace("--fail-slower 5", flag))
        .succeeds();

    sandbox.shell("mv ovq-lake 'my lake'").succeeds();
    let trend = format!("{TREND} --lake 'my lake' -f markdown");
    let markdown = sandbox.shell(&trend).exits(3);
    sandbox
        .shell(after(&markdown.out, "To accept it: ").trim_matches('`'))
        .succeeds();
    sandbox.shell(&trend).succeeds();
}

#[test]
fn the_markdown_of_compare_names_the_app_and_both_sides() {
    let nights = changed(history(&[(100.0, 12)]), 1, |night| night.app = "ocean");
    lake_of(&nights)
        .shell("ovq compare 'tag.night <= 10' 'tag.night > 10' -f markdown")
        .prints("For ocean, A is `tag.night <= 10` (10 runs) and B is `tag.night > 10` (2 runs).");
}

#[test]
fn junit_has_a_case_for_each_pair_or_series() {
    let case = |command: &str, later_s| {
        changed(history(&[(100.0, 10), (later_s, 5)]), 1, |night| {
            night.command = format!("<executable> {command}")
        })
    };
    let nights = [
        case("<a&b>", 100.0),
        case("slower", 130.0),
        case("crashes", 0.5),
    ];
    let sandbox = lake_of(&nights.concat());
    for command in [TREND, COMPARE] {
        sandbox
            .shell(&format!("{command} --junit junit.xml"))
            .exits(3)
            .prints("slower");
        assert_eq!(junit_counts(&sandbox), [3, 1, 1]);
        assert!(sandbox.read("junit.xml").contains("&lt;a&amp;b&gt;"));
    }
}

#[test]
fn a_gate_without_a_result_still_writes_its_verdict() {
    let sandbox = lake_of(&history(&[(100.0, 10)]));
    for command in [COMPARE, &format!("{TREND} --where 'workers = 1'")] {
        sandbox.write("junit.xml", "");
        let outcome = sandbox.shell(&format!("{command} --junit junit.xml -f markdown"));
        begins(outcome.exits(1), "**Not judged");
        assert_eq!(junit_counts(&sandbox), [1, 0, 1]);
    }
}

#[test]
fn junit_needs_a_gate_and_a_file_of_its_own() {
    let sandbox = lake_of(&history(&[(100.0, 5)]));
    for options in [
        "--junit junit.xml",
        "--fail-slower 5 --junit same.md -o ./same.md",
        "--fail-slower 5 --junit ovq-lake/junit.xml",
    ] {
        let outcome = sandbox.shell(&format!("ovq trend {options}")).exits(2);
        assert_eq!(outcome.out, "");
    }
}
