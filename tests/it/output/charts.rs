//! `-o FILE.svg` for queries, `compare` and `rank`.

use crate::support::*;
use scraper::{Html, Selector};

/// Runs the command with `-o chart.svg`, and returns the chart's lines of text.
#[track_caller]
fn chart_texts(sandbox: &Sandbox, command: &[&str]) -> Vec<String> {
    sandbox
        .ovq([command, &["-o", "chart.svg"]].concat())
        .succeeds();
    let chart = sandbox.read("chart.svg");
    assert!(chart.starts_with("<svg xmlns") && !chart.contains("NaN"));
    Html::parse_fragment(&chart)
        .select(&Selector::parse("text").unwrap())
        .map(|text| text.text().collect::<String>().trim().to_owned())
        .collect()
}

#[track_caller]
fn assert_has(texts: &[String], wanted: &str) {
    assert!(
        texts.iter().any(|text| text.contains(wanted)),
        "no {wanted:?} in {texts:?}"
    );
}

#[test]
fn a_query_with_one_key_has_a_bar_and_a_figure_for_each_row() {
    let sandbox = Sandbox::with_samples();
    let query = "groupby app show max(max_time_s) as longest, sum(workers) as workers";
    let texts = chart_texts(&sandbox, &[query]);
    assert_has(&texts, "longest, workers by app");
    for row in sandbox.rows([query]) {
        assert_has(&texts, row["app"].as_str().unwrap());
        assert_has(&texts, &format!("{:.2}", row["longest"].as_f64().unwrap()));
        assert!(texts.contains(&row["workers"].to_string()));
    }
}

#[test]
fn other_shapes_of_query_are_drawn_too() {
    let sandbox = Sandbox::with_samples();
    sandbox.ovq(["ingest", "examples/wave"]).succeeds();
    for (query, wanted) in [
        ("groupby app", "wasted_core_h"),
        (
            "groupby workers show mean(balance - 1) as loss",
            "loss by workers",
        ),
        ("groupby compiler show count()", "no compiler"),
        ("groupby app pivot compiler show count()", "gcc"),
        ("groupby run_date show median(wall_time_s)", "2026-01-31"),
        ("show run_id, core_h top 3 by core_h", "core_h by run_id"),
        ("from threads show node, time_s", "Only the first 50 of"),
    ] {
        assert_has(&chart_texts(&sandbox, &[query]), wanted);
    }
}

#[test]
fn a_result_that_cannot_be_drawn_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("chart.svg", "the old chart");
    for (query, code, message) in [
        ("groupby app, nodes show count()", 2, "has 2: app, nodes"),
        ("show count()", 2, "this result has none"),
        ("from runs", 2, "needs one key column"),
        ("distinct app", 2, "no numbers to draw"),
        ("groupby app show max(wait_pct)", 2, "no numbers to draw"),
        ("groupby app where workers < 0", 1, "no rows"),
    ] {
        let outcome = sandbox.ovq([query, "-o", "chart.svg"]);
        outcome.exits(code).says(message);
        assert_eq!(sandbox.read("chart.svg"), "the old chart");
    }
    sandbox
        .ovq(["count by app", "--fail-if-any", "-o", "chart.svg"])
        .exits(2)
        .says("cannot write a chart");
}

#[test]
fn names_in_a_chart_stay_text() {
    let sandbox = Sandbox::new();
    let name = "</text><script>&amp;";
    sandbox
        .ovq(["ingest", "examples/heat3d", "--app", name])
        .succeeds();
    for query in ["count by app", "groupby nodes pivot app show count()"] {
        assert_has(&chart_texts(&sandbox, &[query]), name);
        assert!(!sandbox.read("chart.svg").contains("<script"));
    }
}

const WAVE: [&str; 3] = [
    "compare",
    "examples/wave/before.tar.gz",
    "examples/wave/after.tar.gz",
];

#[test]
fn a_comparison_shows_the_medians_and_verdicts_of_its_table() {
    let sandbox = Sandbox::new();
    let texts = chart_texts(&sandbox, &WAVE);
    for pair in sandbox.rows(WAVE) {
        for median in ["a_median", "b_median"] {
            let hundredths = (100.0 * pair[median].as_f64().unwrap()).round();
            assert_has(&texts, &format!("{:.2}", hundredths / 100.0));
        }
        assert_has(&texts, pair["verdict"].as_str().unwrap());
    }
    for detail in ["--functions", "--loops"] {
        let texts = chart_texts(&sandbox, &[&WAVE[..], &[detail]].concat());
        assert_has(&texts, "stencil");
    }
}

#[test]
fn a_gate_that_fails_still_writes_its_chart() {
    let sandbox = Sandbox::new();
    let [compare, before, after] = WAVE;
    sandbox
        .ovq([
            compare,
            after,
            before,
            "--fail-slower",
            "5",
            "-o",
            "chart.svg",
        ])
        .exits(3);
    let chart = sandbox.read("chart.svg");
    assert!(
        chart.contains("Failed: ") && chart.contains("after.tar.gz"),
        "{chart}"
    );
}

#[test]
fn a_ranking_shows_each_candidate_with_its_verdict() {
    let sandbox = Sandbox::new();
    let rank = ["rank", "variant", "examples/qaas"];
    let texts = chart_texts(&sandbox, &rank);
    let overall = chart_texts(&sandbox, &[&rank[..], &["--overall"]].concat());
    for entry in sandbox.rows(rank) {
        let median = entry["median"].as_f64().unwrap();
        let verdict = entry["verdict"].as_str().unwrap();
        assert_has(&texts, &format!("{median:.2} {verdict}"));
        assert_has(&texts, entry["variant"].as_str().unwrap());
        assert_has(&overall, entry["variant"].as_str().unwrap());
    }
}

#[test]
fn a_command_that_draws_nothing_says_so() {
    let outcome = Sandbox::with_samples().ovq(["advise", "-o", "chart.svg"]);
    outcome.exits(2).says("this result has no chart");
}
