//! Advice that names a cause: atomics, the divider, shared cores and hot spots. It must never
//! contradict the report.

use super::advice::{WORK, healthy, scalar, with_everywhere};
use crate::support::details::Pages;
use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::{Value, json};

/// Writes `run` as the experiment `xp`, with a topology page.
fn with_pages<'a>(sandbox: &'a Sandbox, run: &Experiment) -> Pages<'a> {
    run.write(sandbox, "xp", 0);
    Pages::of_experiment(sandbox, "xp", run)
}

fn advice(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows(["advise", "xp"])
}

fn advice_on(run: &Experiment) -> Vec<Value> {
    let sandbox = Sandbox::new();
    run.write(&sandbox, "xp", 0);
    advice(&sandbox)
}

#[track_caller]
fn assert_says(row: &Value, words: &str) {
    assert!(row["advice"].as_str().unwrap().contains(words), "{row}");
}

/// For a run of four workers.
#[track_caller]
fn assert_gain(row: &Value, seconds: f64) {
    let core_h = 4.0 * seconds / 3600.0;
    assert_near(&row["gain_core_h"], core_h, 0.001 * core_h);
}

#[test]
fn an_atomic_loop_is_priced_by_its_time_and_is_not_vectorised() {
    let sandbox = Sandbox::new();
    with_pages(&sandbox, &scalar()).loop_page(0, 1.0, true);
    let advice = advice(&sandbox);
    assert_eq!(column(&advice, "kind"), json!(["atomics"]));
    assert_eq!(advice[0]["location"], "a.c:20-29");
    assert_gain(&advice[0], 720.0);
    let shown = sandbox.ovq(["show", "xp"]).prints("atomic updates");
    assert!(!shown.out.contains("faster"), "{}", shown.out);
}

#[test]
fn the_atomic_functions_of_a_runtime_are_named_and_are_not_waiting() {
    let sandbox = Sandbox::new();
    let mut run = with_everywhere(("__kmpc_atomic_float8_add", "OMP", 300.0));
    for calls in &mut run.threads {
        calls.push(("barrier", "OMP", 100.0));
    }
    run.write(&sandbox, "xp", 0);
    let advice = advice(&sandbox);
    assert_eq!(
        column(&advice, "kind"),
        json!(["atomics", "runtime", "hotspot"])
    );
    assert_eq!(advice[0]["subject"], "__kmpc_atomic_float8_add");
    assert_gain(&advice[0], 300.0);
    assert_gain(&advice[1], 100.0);
    assert_says(&advice[1], "are in barrier");
    let shown = sandbox.ovq(["show", "xp"]).succeeds().out;
    let in_profile = |line: &str| line.starts_with("__kmpc_atomic_float8_add");
    assert!(shown.lines().any(in_profile), "{shown}");
}

#[test]
fn a_loop_that_waits_for_the_divider_comes_just_before_its_vectors() {
    let sandbox = Sandbox::new();
    let pages = with_pages(&sandbox, &scalar());
    pages.loop_page(0, 2.0, false);
    let rows = advice(&sandbox);
    assert_eq!(column(&rows, "kind"), json!(["divide", "vectorise"]));
    assert_gain(&rows[0], 360.0);
    assert_says(&rows[0], "about 2.0 times");

    pages.loop_page(0, 1.4, false);
    assert_eq!(column(&advice(&sandbox), "kind"), json!(["vectorise"]));
}

#[test]
fn shared_cores_have_no_gain_but_rank_by_their_share() {
    let sandbox = Sandbox::new();
    let pages = with_pages(&sandbox, &with_everywhere(("barrier", "OMP", 300.0)));
    pages.cores(8, |thread| thread / 2);
    let rows = advice(&sandbox);
    assert_eq!(
        column(&rows, "subject"),
        json!(["cores", "threading", "solve"])
    );
    assert_eq!(rows[0]["gain_core_h"], Value::Null);
    assert_says(&rows[0], "4 workers ran on 2 of 8 cores");
    sandbox.ovq(["show", "xp"]).prints("CPUs, 2 of 8 cores");

    for available in [2, 8] {
        pages.cores(available, |thread| thread % available);
        assert_eq!(advice(&sandbox)[0]["subject"], "threading");
    }
}

/// A scaling study in which the CPU time of two functions grows.
fn write_study(sandbox: &Sandbox) -> Experiment {
    let run = |workers, first_tid, seconds: f64| Experiment {
        first_tid,
        ..Experiment::even(
            "a",
            workers,
            &[("solve", "Exe", seconds), ("pack", "Exe", seconds / 2.0)],
        )
    };
    run(1, 100, 100.0).write(sandbox, "xp/one", 0);
    let parallel = run(4, 200, 60.0);
    parallel.write(sandbox, "xp/four", 0);
    parallel
}

#[test]
fn one_remedy_for_many_functions_is_one_finding_that_lists_them() {
    let sandbox = Sandbox::new();
    write_study(&sandbox);
    let advice = advice(&sandbox);
    assert_eq!(column(&advice, "kind"), json!(["contention"]));
    assert_eq!(advice[0]["subject"], "solve");
    assert_eq!(advice[0]["other_subjects"], "pack");
    assert_gain(&advice[0], 1.5 * 35.0);
    assert_says(&advice[0], "the same step for pack");
    // The machine has one socket.
    assert!(!advice[0]["advice"].to_string().contains("socket"));
}

#[test]
fn a_worker_with_more_of_many_functions_is_one_finding() {
    let calls = [
        ("solve", "Exe", 800.0),
        ("pack", "Exe", 50.0),
        ("sort", "Exe", 10.0),
    ];
    let mut run = Experiment::even("a", 4, &calls);
    for call in &mut run.threads[2] {
        call.2 += 100.0;
    }
    let advice = advice_on(&run);
    assert_eq!(column(&advice, "kind"), json!(["imbalance"]));
    assert_gain(&advice[0], 225.0);
}

#[test]
fn a_larger_layout_that_scales_rules_out_the_number_of_workers() {
    let sandbox = Sandbox::new();
    write_study(&sandbox);
    let calls = [("solve", "Exe", 13.0), ("pack", "Exe", 6.5)];
    Experiment::even("a", 8, &calls).write(&sandbox, "xp/eight", 0);
    assert_says(&advice(&sandbox)[0], "On 8 workers it takes only 104.00");
}

#[test]
fn shared_cores_replace_the_guesses_of_contention() {
    let sandbox = Sandbox::new();
    let parallel = write_study(&sandbox);
    Pages::of_experiment(&sandbox, "xp/four", &parallel).cores(8, |thread| thread / 2);
    assert_eq!(
        column(&advice(&sandbox), "kind"),
        json!(["binding", "hotspot", "hotspot"])
    );
}

#[test]
fn a_healthy_run_gets_only_its_hot_spot() {
    let advice = advice_on(&healthy());
    assert_eq!(column(&advice, "kind"), json!(["hotspot"]));
    assert_eq!(advice[0]["subject"], "solve");
    assert_eq!(advice[0]["gain_core_h"], Value::Null);
    assert_says(&advice[0], "vectorised already");
}

#[test]
fn a_hot_spot_is_found_from_the_loops_alone_and_described_by_the_hottest() {
    let sandbox = Sandbox::new();
    let mut run = healthy();
    let tail = Loop {
        share: 0.005,
        vector_speedup: 4.0,
        ..run.loops[0].clone()
    };
    run.loops.push(tail);
    run.write(&sandbox, "xp", 0);
    sandbox
        .shell("rm xp/shared/*/lprof_functions_cn1* xp/shared/*/lprof_loops_*")
        .succeeds();
    let advice = advice(&sandbox);
    assert_eq!(column(&advice, "subject"), json!(["solve"]));
    assert_says(&advice[0], "100% vectorised already");
    sandbox
        .ovq(["advise", "xp"])
        .says("Keep the report's lprof_functions_*.csv");
    sandbox
        .ovq(["advise", "examples/mirror"])
        .says("Keep the report's shared/");
}

#[test]
fn idle_time_without_a_cause_comes_after_the_steps_and_may_be_io() {
    let run = Experiment {
        threads: vec![vec![WORK, ("fwrite", "IO", 1.0), ("other", "Exe", 400.0)]],
        wall_s: Some(9000.0),
        ..scalar()
    };
    let advice = advice_on(&run);
    assert_eq!(
        column(&advice, "kind"),
        json!(["vectorise", "idle", "hotspot"])
    );
    assert_says(&advice[1], "I/O");
}

#[test]
fn a_lone_thread_that_waits_for_others_was_not_alone() {
    for (waiting_s, is_unused) in [(0.01, true), (300.0, false)] {
        let sandbox = Sandbox::new();
        let run = Experiment {
            flags: "GNU C17 13.2.0 -O3 -march=native -fopenmp".into(),
            ..Experiment::even("a", 1, &[WORK, ("barrier", "OMP", waiting_s)])
        };
        let page = with_pages(&sandbox, &run).folder + "/topology.html";
        let declared = "<span><b>OMP_NUM_THREADS:</b> 2</span>\n<table";
        sandbox.write(&page, sandbox.read(&page).replace("<table", declared));
        for command in ["advise", "show"] {
            let outcome = sandbox.ovq([command, "xp"]).succeeds();
            let text = outcome.out + &outcome.err;
            assert_eq!(text.contains("unused threads"), is_unused, "{text}");
            assert_eq!(
                text.contains("recorded only some threads"),
                !is_unused,
                "{text}"
            );
        }
    }
}

#[test]
fn threads_that_move_are_not_told_to_set_what_env_html_has() {
    let sandbox = Sandbox::new();
    let pages = Pages::of_run(&sandbox, "xp", Run::timed("host", 100, 4, 1000));
    let page = sandbox.read("xp/topology.html");
    // The last cell of each row is the thread's longest stay on one CPU.
    sandbox.write(
        "xp/topology.html",
        page.replace(">9.99</td></tr>", ">1.00</td></tr>"),
    );
    assert_says(&advice(&sandbox)[0], "OMP_PROC_BIND=true");

    pages.variables(&[("OMP_PROC_BIND", &["spread"])]);
    assert_says(&advice(&sandbox)[0], "They are bound");

    pages.variables(&[("OMP_PROC_BIND", &["spread"]), ("OMP_PLACES", &["cores"])]);
    assert_eq!(advice(&sandbox), [] as [Value; 0]);
}

#[test]
fn no_hint_asks_for_loops_that_are_there_without_estimates() {
    let sandbox = Sandbox::new();
    let run = Experiment {
        loops: vec![Loop {
            vector_speedup: 7.0,
            ..healthy().loops.remove(0)
        }],
        ..healthy()
    };
    run.write(&sandbox, "xp", 0);
    let path = "xp/shared/run_0/expert_loops.csv";
    sandbox.write(path, sandbox.read(path).replace(";7;7;", ";NA;NA;"));
    let outcome = sandbox.ovq(["advise", "xp"]).says("no data on loops");
    assert!(!outcome.err.contains("Keep"), "{}", outcome.err);
}

#[test]
fn a_thread_is_named_by_its_place_and_a_small_gain_is_in_seconds() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["advise", "examples/reports/openradioss-tabs.txt"])
        .prints("each rank's second thread");
    sandbox.write("a.txt", Run::of("a", 100, &[&[100, 20, 20, 20]]).text());
    sandbox
        .ovq(["advise", "a.txt"])
        .prints("Up to 2.40 core seconds");
}

#[test]
fn show_says_when_it_leaves_findings_out() {
    let sandbox = Sandbox::new();
    let calls = [
        WORK,
        ("exp", "Math", 200.0),
        ("write", "IO", 200.0),
        ("barrier", "OMP", 200.0),
    ];
    let run = Experiment {
        threads: vec![calls.to_vec(); 4],
        ..scalar()
    };
    run.write(&sandbox, "xp", 0);
    sandbox
        .ovq(["show", "xp"])
        .prints("ovq advise lists 1 more");
    sandbox
        .ovq(["advise", "xp", "--top", "1"])
        .prints("1 of 4 findings shown");
}

#[test]
#[ignore = "needs the corpus"]
fn real_runs_name_their_cores_and_their_divider() {
    let sandbox = Sandbox::new();
    let advice = |number| sandbox.rows(["advise", &corpus_report(number)]);
    for (number, kind, words) in [
        ("41", "binding", "4 workers ran on 2 of 6 cores"),
        ("42", "binding", "8 workers ran on 4 of 6 cores"),
        ("50", "binding", "8 workers ran on 4 of 8 cores"),
        ("32", "divide", "about 3.3 times"),
    ] {
        let rows = advice(number);
        assert_says(rows.iter().find(|row| row["kind"] == kind).unwrap(), words);
    }
    for number in ["45", "46", "51"] {
        assert!(
            !json!(advice(number))
                .to_string()
                .contains("start or end, which")
        );
    }
    assert!(advice("22").iter().any(|row| row["kind"] == "unused"));
}
