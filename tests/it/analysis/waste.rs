//! Cost and waste, and what `show` makes of them.

use crate::support::synthetic::Run;
use crate::support::*;

/// An experiment of `run`, whose threads spend these percentages in MPI.
fn with_categories(run: &Run, in_mpi: &[u32]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut csv = "Node;Process;Thread;MPI (%);OMP (%);\n".to_owned();
    for ((node, pid, tid, _), percent) in run.threads().into_iter().zip(in_mpi) {
        csv += &format!("{node};{pid};{tid};{percent};0;\n");
    }
    sandbox.write("xp/shared/lprof_run_0/lprof_categorization.csv", csv);
    sandbox.write(
        "xp/RESULTS/a_one_html/topology.html",
        crate::support::synthetic::page(std::slice::from_ref(run)),
    );
    sandbox
}

#[test]
fn waste_is_idle_and_waiting_time() {
    // An hour on two ranks: one is busy throughout, the other for half and waits for half of that.
    let run = Run {
        wall: Some(360_000),
        ..Run::of("a", 100, &[&[360_000], &[180_000]])
    };
    let sandbox = with_categories(&run, &[0, 50]);
    let row = &sandbox.rows(["from runs", "xp"])[0];
    for (name, expected) in [
        ("core_h", 2.0),
        ("idle_core_h", 0.5),
        ("wait_core_h", 0.25),
        ("wasted_core_h", 0.75),
        ("parallel_efficiency", 0.625),
        ("useful_process_balance", 0.625),
        ("useful_thread_balance", 1.0),
    ] {
        assert_near(&row[name], expected, 1e-12);
    }
    assert_near(&sandbox.rows(["from nodes", "xp"])[0]["mpi_s"], 900.0, 1e-9);
}

#[test]
fn threads_that_are_off_the_cpu_get_no_all_clear() {
    let run = Run {
        wall: Some(1000),
        ..Run::of("a", 100, &[&[730, 730]])
    };
    let text = with_categories(&run, &[0, 0])
        .ovq(["show", "xp"])
        .prints("off the CPU for at least 27%")
        .out;
    assert!(
        !text.contains("balanced") && !text.contains("is even"),
        "{text}"
    );
}

#[test]
fn the_useful_split_says_where_the_loss_is() {
    let run = Run::of("a", 100, &[&[1000, 980], &[1000, 900]]);
    let text = with_categories(&run, &[0, 0, 37, 31])
        .ovq(["show", "xp"])
        .out
        .replace('\n', " ");
    assert!(
        text.contains("loss is between processes") && !text.contains("threads of a process"),
        "{text}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_runs_never_waste_more_than_they_cost_and_state_their_further_facts() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", &shared("corpus/reports")])
        .succeeds();
    assert_eq!(
        sandbox.count("where wasted_core_h > core_h or parallel_efficiency > 1"),
        0
    );
    let product = "useful_node_balance * useful_process_balance * useful_thread_balance";
    assert!(sandbox.count(&format!("where abs({product} - useful_balance) < 1e-9")) > 50);
    assert_eq!(
        sandbox.count(&format!("where abs({product} - useful_balance) > 1e-9")),
        0
    );
    for fact in [
        "os_version",
        "frequency_governor",
        "sockets",
        "cores_per_socket",
        "hyperthreading",
        "speedup_if_fully_vectorised",
        "array_access_efficiency",
        "activity_ratio",
    ] {
        assert!(
            sandbox.count(&format!("where summary.{fact} is not null")) >= 15,
            "{fact}"
        );
    }
    sandbox
        .ovq(["show", &corpus_report("42")])
        .prints("MAQAO discarded 1 thread");
}
