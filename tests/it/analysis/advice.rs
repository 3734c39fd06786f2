//! `advise`, `rank`, the profile in `show`, and `compare --loops`.

use crate::support::profiled::{Call, Experiment, Loop};
use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::{Value, json};

pub const WORK: Call = ("solve", "Exe", 900.0);

pub fn healthy() -> Experiment {
    let loops = vec![Loop {
        function: "solve",
        lines: "a.c:7-7,a.c:20-29",
        share: 0.8,
        vector_speedup: 1.0,
    }];
    Experiment {
        loops,
        ..Experiment::even("a", 4, &[WORK])
    }
}

/// The first thread makes this call too, while the others wait.
fn with_extra(call: Call) -> Experiment {
    let mut run = healthy();
    run.threads[0].retain(|other| other.0 != call.0);
    let before = if call.0 == WORK.0 { WORK.2 } else { 0.0 };
    run.threads[0].push((call.0, call.1, before + call.2));
    run.threads[1..]
        .iter_mut()
        .for_each(|calls| calls.push(("barrier", "OMP", call.2)));
    run
}

pub fn with_everywhere(call: Call) -> Experiment {
    Experiment {
        threads: vec![vec![WORK, call]; 4],
        ..healthy()
    }
}

pub fn scalar() -> Experiment {
    let mut run = healthy();
    run.loops[0].vector_speedup = 4.0;
    run
}

fn advice_on(run: &Experiment) -> Vec<Value> {
    let sandbox = Sandbox::new();
    for index in 0..3 {
        Experiment {
            first_tid: 100 * (index as u32 + 1),
            ..run.clone()
        }
        .write(&sandbox, "xp", index);
    }
    without_hotspots(sandbox.rows(["advise", "xp"]))
}

fn without_hotspots(mut advice: Vec<Value>) -> Vec<Value> {
    advice.retain(|row| row["kind"] != "hotspot");
    advice
}

#[test]
fn each_planted_fault_is_found_alone_and_priced() {
    let cases = [
        (
            with_extra(("setup", "Exe", 200.0)),
            "serial",
            json!("setup"),
            150.0 * 4.0,
        ),
        (
            with_extra(("solve", "Exe", 200.0)),
            "imbalance",
            json!("solve"),
            150.0 * 4.0,
        ),
        (
            Experiment {
                has_ranks: true,
                ..with_everywhere(("PMPI_Wait", "MPI", 300.0))
            },
            "runtime",
            json!("MPI"),
            300.0 * 4.0,
        ),
        (
            with_everywhere(("barrier", "OMP", 300.0)),
            "runtime",
            json!("threading"),
            300.0 * 4.0,
        ),
        (
            with_everywhere(("write", "IO", 200.0)),
            "library",
            json!("io"),
            200.0 * 4.0,
        ),
        (
            with_everywhere(("exp", "Math", 200.0)),
            "library",
            json!("math"),
            200.0 * 4.0,
        ),
        (
            Experiment {
                wall_s: Some(1000.0),
                ..healthy()
            },
            "idle",
            Value::Null,
            100.0 * 4.0,
        ),
        (
            with_everywhere(("clear_page", "System", 200.0)),
            "library",
            json!("system"),
            200.0 * 4.0,
        ),
        (
            Experiment {
                flags: "GNU C17 13.2.0 -g".into(),
                ..scalar()
            },
            "flags",
            json!("optimization_level"),
            900.0 * 4.0,
        ),
        (scalar(), "vectorise", json!("solve"), 720.0 * 0.75 * 4.0),
    ];
    for (run, kind, subject, core_seconds) in cases {
        let advice = advice_on(&run);
        assert!(!advice.is_empty(), "no {kind} in {subject}");
        assert_eq!(
            (
                column(&advice, "kind"),
                &advice[0]["subject"],
                &advice[0]["runs"]
            ),
            (json!([kind]), &subject, &json!(3))
        );
        let gain = 3.0 * core_seconds / 3600.0;
        assert_near(&advice[0]["gain_core_h"], gain, 0.001 * gain);
    }
    assert_eq!(advice_on(&scalar())[0]["location"], "a.c:20-29");
}

#[test]
fn workers_on_one_cpu_are_a_fault_of_binding_worth_no_more_than_the_idle_hours() {
    let advice = advice_on(&Experiment {
        cpus: 1,
        wall_s: Some(4000.0),
        ..healthy()
    });
    assert_eq!(column(&advice, "kind"), json!(["binding"]));
    assert_near(&advice[0]["gain_core_h"], 3.0 * 400.0 / 3600.0, 1e-6);
}

#[test]
fn work_that_grows_with_the_workers_is_contention_unless_it_grows_as_they_do() {
    for (each_s, expected) in [
        (25.0, json!([])),
        (60.0, json!(["contention"])),
        (100.0, json!([])),
    ] {
        let sandbox = Sandbox::new();
        for (index, (workers, seconds)) in [(1, 100.0), (4, each_s)].into_iter().enumerate() {
            let threads = vec![vec![("solve", "Exe", seconds)]; workers];
            Experiment {
                threads,
                ..healthy()
            }
            .write(&sandbox, "xp", index);
        }
        let advice = without_hotspots(sandbox.rows(["advise", "xp"]));
        assert_eq!(column(&advice, "kind"), expected);
        advice
            .iter()
            .for_each(|row| assert_near(&row["gain_core_h"], (240.0 - 100.0) / 3600.0, 1e-6));
        assert_near(
            &sandbox.rows(["scaling", "xp"])[1]["computation_efficiency"],
            25.0 / each_s,
            1e-6,
        );
    }
}

#[test]
fn a_bare_page_shows_its_main_threads_and_the_processes_that_never_worked() {
    let sandbox = Sandbox::new();
    let team = [12_000, 10_000, 10_010, 9_990];
    let page = Run::of("a", 100, &[&team, &team]).text();
    sandbox.write(
        "a.txt",
        page.replace("Run Command:", "Number processes: 8Run Command:"),
    );
    let advice = sandbox.rows(["advise", "a.txt"]);
    assert_eq!(column(&advice, "kind"), json!(["unused", "serial"]));
    assert_eq!(
        column(&advice, "subject"),
        json!(["processes", "main thread"])
    );
    assert_near(&advice[0]["gain_pct"], 75.0, 0.01);
    assert_near(&advice[1]["gain_core_h"], 8.0 * 15.0 / 3600.0, 1e-6);
}

#[test]
fn a_heavy_rank_or_node_is_named_in_each_of_several_runs() {
    let sandbox = Sandbox::new();
    let even: &[u32] = &[10_000; 4];
    let heavy: &[u32] = &[13_000; 4];
    let by_rank = Run::of("a", 100, &[even, even, heavy, even, even, even]);
    let mut by_node = Run::of("b", 200, &[even, even, even, even, heavy, heavy]);
    let moved = by_node.nodes[0].1.split_off(4);
    by_node.nodes.push(("slow".to_owned(), moved));
    sandbox.write("in/a.txt", by_rank.text());
    sandbox.write("in/b.txt", by_node.text());
    sandbox
        .ovq(["advise", "in"])
        .prints("Rank 2 had the most to do")
        .prints("The workers of node slow took");
}

#[test]
fn flags_come_last_and_only_where_options_were_recorded() {
    let flags = "GNU C17 13.2.0 -O3 -g".into();
    let failed = Experiment {
        failed_check: Some("architecture_options"),
        flags,
        ..scalar()
    };
    let advice = advice_on(&failed);
    assert_eq!(
        (column(&advice, "kind"), &advice[1]["gain_core_h"]),
        (json!(["vectorise", "flags"]), &Value::Null)
    );
    assert_eq!(
        advice_on(&Experiment {
            flags: "GNU C17 13.2.0".into(),
            ..failed
        })
        .len(),
        1
    );
}

#[test]
fn a_healthy_run_with_a_flat_profile_gets_nothing_and_missing_files_are_named() {
    let sandbox = Sandbox::new();
    let calls = ["solve", "b", "c", "d", "e"].map(|function| (function, "Exe", 100.0));
    let threads = vec![calls.to_vec(); 4];
    Experiment {
        threads,
        ..healthy()
    }
    .write(&sandbox, "xp", 0);
    assert_eq!(
        sandbox
            .ovq(["advise", "xp"])
            .succeeds()
            .prints("Nothing found")
            .err,
        ""
    );
    sandbox
        .ovq(["advise", "examples/reports"])
        .says("note: ovq has no data on")
        .says("application.html, loops_index.html");
}

#[test]
fn findings_are_summed_by_any_column() {
    let sandbox = Sandbox::new();
    for (step, team) in [("before", "red"), ("builds", "blue")] {
        sandbox
            .ovq([
                "ingest",
                &format!("examples/wave/{step}.tar.gz"),
                "--tag",
                &format!("team={team}"),
            ])
            .succeeds();
    }
    let gain = |rows: &[Value]| {
        rows.iter()
            .map(|row| row["gain_core_h"].as_f64().unwrap())
            .sum::<f64>()
    };
    let by_team = without_hotspots(sandbox.rows(["advise", "--all", "--by", "tag.team"]));
    assert_eq!(
        column(&by_team, "tag.team"),
        json!(["red", "blue", "red", "blue"])
    );
    assert_near(
        &gain(&by_team).into(),
        gain(&without_hotspots(sandbox.rows(["advise", "--all"]))),
        1e-9,
    );
    assert_eq!(sandbox.rows(["advise", "--top", "1"]).len(), 1);
}

#[test]
fn a_serial_run_shows_its_profile_and_no_balance() {
    let sandbox = Sandbox::new();
    Experiment {
        threads: vec![vec![WORK]],
        ..scalar()
    }
    .write(&sandbox, "xp", 0);
    let shown = sandbox
        .ovq(["show", "xp"])
        .prints("loop a.c:20-29")
        .prints("0% vectorised, up to 4.0× faster")
        .prints("what to fix first");
    assert!(
        !shown.out.contains("balance") && !shown.out.contains("slowest"),
        "{}",
        shown.out
    );
}

#[test]
fn the_changes_of_loops_add_up_to_that_of_the_useful_time() {
    let sandbox = Sandbox::new();
    scalar().write(&sandbox, "a", 0);
    let mut faster = Experiment {
        threads: vec![vec![("solve", "Exe", 400.0)]; 4],
        ..healthy()
    };
    faster.loops[0].lines = "a.c:22-33";
    faster.write(&sandbox, "b", 0);
    let rows = sandbox.rows(["compare", "a", "b", "--loops"]);
    assert_eq!(column(&rows, "change_s"), json!([-400.0, -100.0]));
    assert_eq!(
        (&rows[0]["a_vectorised_pct"], &rows[0]["b_vectorised_pct"]),
        (&json!(0.0), &json!(100.0))
    );
}

#[test]
fn builds_are_ranked_within_series_and_overall() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq([
            "ingest",
            "examples/wave/after.tar.gz",
            "examples/wave/builds.tar.gz",
        ])
        .succeeds();
    let ranked = sandbox.rows(["rank", "compiler, opt_level"]);
    assert_eq!(
        column(&ranked, "verdict"),
        json!(["best", "tied", "behind", "behind"])
    );
    assert_eq!(
        column(
            &sandbox.rows(["rank", "compiler, opt_level", "--overall"]),
            "wins"
        ),
        json!([1, 0, 0, 0])
    );
    sandbox
        .ovq(["label", "compiler = icx", "--app", "other"])
        .succeeds();
    sandbox
        .ovq(["rank", "compiler"])
        .exits(1)
        .says("differ in app too")
        .says("--match");
}

#[test]
#[ignore = "needs the corpus"]
fn real_runs_begin_with_their_known_faults() {
    let sandbox = Sandbox::new();
    let advice = |number| sandbox.rows(["advise", &corpus_report(number)]);
    for (number, kind, subject) in [
        ("47", "serial", json!("zran3")),
        ("39", "runtime", json!("threading")),
        ("40", "binding", Value::Null),
    ] {
        let first = &advice(number)[0];
        assert_eq!(
            (&first["kind"], &first["subject"]),
            (&json!(kind), &subject)
        );
    }
    assert_eq!(
        advice("48")
            .iter()
            .find(|row| row["kind"] == "vectorise")
            .unwrap()["location"],
        "ft.f90:1184-1188"
    );
}
