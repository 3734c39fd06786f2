//! `ovq compare` and its gate.

use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

const SIDES: [&str; 3] = ["compare", "tag.side = a", "tag.side = b"];

fn lake_of(runs: impl IntoIterator<Item = (&'static str, Run)>) -> Sandbox {
    let sandbox = Sandbox::new();
    runs.into_iter()
        .for_each(|(side, run)| sandbox.write(format!("in/{side}/{}.txt", run.id()), run.text()));
    sandbox
        .ovq(["ingest", "in", "--path-pattern", "in/(?<side>.)/"])
        .succeeds();
    sandbox
}

/// Each run's side, host and wall time.
fn timed(runs: &[(&'static str, &str, u32)]) -> Sandbox {
    lake_of(
        (100..)
            .zip(runs)
            .map(|(pid, &(side, host, wall))| (side, Run::timed(host, pid, 2, wall))),
    )
}

fn gate(sandbox: &Sandbox, percent: &str) -> Outcome {
    sandbox.ovq(SIDES.iter().chain(&["--fail-slower", percent]))
}

#[test]
fn hosts_are_never_pooled() {
    let sandbox = timed(&[
        ("a", "fast", 1000),
        ("b", "fast", 500),
        ("a", "slow", 4000),
        ("b", "slow", 5000),
        ("a", "lone", 9000),
    ]);
    let rows = sandbox.rows(SIDES);
    assert_eq!(column(&rows, "hosts"), json!(["fast", "slow"]));
    assert_eq!(column(&rows, "speedup"), json!([2.0, 0.8]));
    assert_eq!(column(&rows, "verdict"), json!(["better", "worse"]));
    assert_eq!(rows[0]["differs"], "tag.side: a → b");
    sandbox.ovq(SIDES).says("unmatched in A").says("hosts lone");
    assert_eq!(
        column(
            &sandbox.rows(SIDES.into_iter().chain(["--match", "app"])),
            "a_runs"
        ),
        json!([3])
    );
}

#[test]
fn the_gate_trips_passes_and_refuses_an_empty_match() {
    let slower = timed(&[
        ("a", "h", 990),
        ("a", "h", 1010),
        ("b", "h", 1090),
        ("b", "h", 1110),
    ]);
    gate(&slower, "9")
        .exits(3)
        .says("worse by more than 9%")
        .prints("worse");
    gate(&slower, "10").succeeds();
    gate(
        &timed(&[
            ("a", "h", 900),
            ("a", "h", 1300),
            ("b", "h", 1200),
            ("b", "h", 1900),
        ]),
        "5",
    )
    .exits(1)
    .prints("inconclusive");
    gate(
        &timed(&[("a", "h", 900), ("a", "h", 901), ("b", "other", 900)]),
        "5",
    )
    .exits(1)
    .says("no run of A can be paired");
    gate(&timed(&[("a", "h", 900)]), "5")
        .exits(1)
        .says("side B: no runs match");
}

#[test]
fn only_the_arguments_of_a_command_count() {
    let run = |pid, command: &str| Run {
        command: command.into(),
        ..Run::timed("h", pid, 2, 1000)
    };
    let sandbox = lake_of([
        ("a", run(1, "<executable>  -n 4")),
        ("b", run(2, "./build/app -n 4")),
        ("b", run(3, "./build/app -n 5")),
    ]);
    assert_eq!(column(&sandbox.rows(SIDES), "b_runs"), json!([1]));
}

#[test]
fn a_run_without_a_wall_time_is_reported_and_given_no_other() {
    let sandbox = lake_of([
        ("a", Run::timed("host", 1, 2, 1000)),
        ("b", Run::of("app", 2, &[&[500, 500]])),
    ]);
    sandbox
        .ovq(SIDES)
        .exits(1)
        .says("left out of B for having no wall_time_s");
    assert_near(
        &sandbox.rows(SIDES.into_iter().chain(["--metric", "max_time_s"]))[0]["speedup"],
        1.998,
        1e-9,
    );
}

#[test]
fn more_balance_is_better_and_apps_are_never_pooled() {
    let sandbox = lake_of([
        ("a", Run::of("x", 1, &[&[400, 0]])),
        ("a", Run::of("y", 2, &[&[400, 0]])),
        ("b", Run::of("x", 3, &[&[400, 400]])),
    ]);
    let outcome = sandbox
        .ovq(SIDES.iter().chain(&["--metric", "balance", "-f", "json"]))
        .succeeds()
        .says("unmatched in A");
    assert_eq!(
        [&outcome.json()[0]["speedup"], &outcome.json()[0]["verdict"]],
        [&json!(2.0), &json!("better")]
    );
}

#[test]
fn two_single_runs_are_always_compared() {
    let sandbox = Sandbox::new();
    let arguments = [
        "compare",
        "examples/reports/haccmk-tabs.txt",
        "examples/reports/openradioss-tabs.txt",
        "-f",
        "markdown",
    ];
    sandbox
        .ovq(arguments)
        .succeeds()
        .prints("| worse † |")
        .prints("no noise estimate")
        .prints("app: haccmk → openradioss");
}

#[test]
#[ignore = "needs the corpus"]
fn two_real_builds_are_level() {
    let (a, b) = (corpus_report("48"), corpus_report("49"));
    let pair = &Sandbox::new().rows(["compare", &a, &b])[0];
    assert_near(&pair["speedup"], 1.0, 0.005);
    assert_eq!(pair["note"], "no noise estimate");
    Sandbox::new()
        .ovq(["compare", &a, &b, "--fail-slower", "1"])
        .succeeds();
    Sandbox::new()
        .ovq(["compare", &b, &a, "--fail-slower", "0.1"])
        .exits(3);
}

#[test]
fn one_slow_baseline_run_hides_no_slowdown_and_last_keeps_the_newest() {
    let baseline = (1000..1009).chain([3100]).map(|wall| ("a", "h", wall));
    let sandbox = timed(
        &baseline
            .chain((3000..3010).map(|wall| ("b", "h", wall)))
            .collect::<Vec<_>>(),
    );
    gate(&sandbox, "5")
        .exits(3)
        .prints("0 better, 1 worse, 0 inconclusive");
    let pair = &sandbox.rows(SIDES.into_iter().chain(["--last", "3"]))[0];
    assert_eq!([&pair["a_runs"], &pair["b_runs"]], [3, 3]);
}

#[test]
fn two_single_runs_that_hardly_differ_are_inconclusive() {
    let sandbox = timed(&[("a", "h", 100_000), ("b", "h", 100_400)]);
    sandbox.ovq(SIDES).prints("+0.4%").prints("inconclusive");
    gate(&sandbox, "0.3").exits(3).prints("worse †");
}

#[test]
fn a_doubtful_loss_says_how_many_runs_would_settle_it() {
    let sandbox = timed(&[
        ("a", "h", 950),
        ("a", "h", 1050),
        ("b", "h", 1040),
        ("b", "h", 1160),
    ]);
    gate(&sandbox, "5")
        .exits(1)
        .says("10.0% worse")
        .says("runs a side would settle it");
}

#[test]
fn an_expression_needs_its_direction_and_a_lost_partner_can_fail_the_gate() {
    let sandbox = lake_of([
        ("a", Run::of("mg_gcc", 1, &[&[400, 400]])),
        ("a", Run::of("mg_gcc", 2, &[&[400]])),
        ("b", Run::of("mg_icx", 3, &[&[400, 100]])),
    ]);
    let by = |options: &[&str]| {
        sandbox.ovq([&SIDES, &["--fail-slower", "5", "--metric"][..], options].concat())
    };
    by(&["balance * 100"]).exits(2).says("--better");
    by(&["balance * 100", "--better", "higher"])
        .exits(3)
        .prints("higher is better");
    by(&["max_time_s"]).succeeds();
    by(&["max_time_s", "--fail-unmatched"])
        .exits(3)
        .says("no partner for 1 run");
}

#[test]
fn mirrors_are_compared_by_the_functions_of_their_mean_worker() {
    let sandbox = Sandbox::new();
    let rows = sandbox.rows([
        "compare",
        "examples/mirror",
        "examples/mirror",
        "--functions",
    ]);
    let run = &sandbox.rows(["show workers, wall_time_s", "examples/mirror"])[0];
    let sums = sandbox.rows([
        "from functions groupby family show sum(sum_s) as sum_s",
        "examples/mirror",
    ]);
    let stencil = |rows: &[serde_json::Value]| {
        let row = rows.iter().find(|row| row["family"] == "stencil");
        row.unwrap().clone()
    };
    let mean_s = stencil(&sums)["sum_s"].as_f64().unwrap() / run["workers"].as_f64().unwrap();
    assert_near(&stencil(&rows)["a_s"], mean_s, 1e-6);
    let total_s: f64 = rows.iter().map(|row| row["b_s"].as_f64().unwrap()).sum();
    assert_near(&run["wall_time_s"], total_s, 1e-6);
}

#[test]
fn loops_whose_lines_have_moved_are_one_row() {
    let sandbox = Sandbox::new();
    let builds = [
        ("a", 100, 10.0, ["a.c:10-12", "a.c:20-22"]),
        ("b", 200, 8.0, ["a.c:40-42", "a.c:50-52"]),
    ];
    for (folder, first_tid, seconds, locations) in builds {
        let loops = locations.map(|lines| Loop {
            function: "solve",
            lines,
            share: 0.4,
            vector_speedup: 1.0,
        });
        let experiment = Experiment {
            first_tid,
            loops: loops.into(),
            ..Experiment::even("app", 2, &[("solve", "Exe", seconds)])
        };
        experiment.write(&sandbox, folder, 0);
    }
    let rows = sandbox.rows(["compare", "a/", "b/", "--loops"]);
    assert_eq!(column(&rows, "family"), json!(["solve", "(the rest)"]));
    assert_near(&rows[0]["a_s"], 8.0, 0.01);
    assert_near(&rows[0]["b_s"], 6.4, 0.01);
}
