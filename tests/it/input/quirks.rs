//! What MAQAO and QaaS really write, and what looks like damage but is none.

use crate::support::profiled::Experiment;
use crate::support::synthetic::{Run, page};
use crate::support::*;
use serde_json::json;

const CATEGORIZATION: &str = "shared/lprof_run_0/lprof_categorization.csv";
const TITLES: &str = "Node;Process;Thread;Time (s);Nb Cycle Events;MPI (%);OMP (%);\n";

#[test]
fn a_program_that_ended_before_its_first_sample_is_an_aborted_experiment() {
    let sandbox = Sandbox::new();
    let rows = "_ALL;_ALL;_ALL;0;0;nan;-nan;\nn1;_ALL;_ALL;0;0;nan;-nan;\n";
    for folder in ["a", "b", "c"] {
        sandbox.write(
            format!("inbox/{folder}/{CATEGORIZATION}"),
            [TITLES, rows].concat(),
        );
    }
    let outcome = sandbox
        .ovq(["ingest", "inbox", "examples/reports"])
        .succeeds()
        .says("as when the experiment was aborted (the same for 2 more inputs)");
    assert_eq!(outcome.err.matches("aborted").count(), 1);

    for options in ["", "", "--dry-run", "--where 'app = a'", "--lake new"] {
        let outcome = sandbox.shell(&format!("ovq ingest inbox {options}"));
        outcome.succeeds().says("aborted").says(" 0 runs");
    }
    let question = sandbox.ovq(["count", "inbox"]);
    question.exits(1).says("no topology report found");
}

#[test]
fn a_thread_or_a_node_without_samples_does_not_cost_the_run() {
    let sandbox = Sandbox::new();
    let rows = "_ALL;_ALL;_ALL;2;400;0;25;\nn1;_ALL;_ALL;2;400;0;25;\nn1;7;_ALL;2;400;0;25;\n\
        n1;7;7;2;400;0;25;\nn1;7;8;0;0;nan;nan;\nn2;_ALL;_ALL;0;0;nan;nan;\n";
    sandbox.write(format!("xp/{CATEGORIZATION}"), [TITLES, rows].concat());
    let threads = sandbox.rows(["from threads show tid, useful_s sort tid", "xp"]);
    assert_eq!(column(&threads, "useful_s"), json!([1.5, 0.0]));

    // A thread that has time has shares too.
    let damaged = rows.replace("7;7;2;400;0;25", "7;7;2;400;0;nan");
    sandbox.write(format!("xp/{CATEGORIZATION}"), [TITLES, &damaged].concat());
    sandbox.ovq(["ingest", "xp"]).exits(1).says("damaged");
}

#[test]
fn a_campaign_as_qaas_packs_it_has_its_functions_and_loops() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.ovq(["ingest", "examples/qaas"]).succeeds();
    assert!(!outcome.err.contains("warning"), "{}", outcome.err);
    assert_eq!(sandbox.count("from functions where origin = csv"), 15);
    assert_eq!(
        sandbox.count("from loops where vector_speedup is not null"),
        12
    );
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_experiment_keeps_its_functions_when_packed_as_by_qaas() {
    let sandbox = Sandbox::new();
    sandbox.copy(corpus_report("47") + "/shared", "xp/shared");
    let functions = "from functions show function, sum_s, wait_s";
    let whole = sandbox.rows([functions, "xp"]);
    assert_eq!(whole.len(), 71);
    sandbox
        .shell("cd xp/shared && mv lprof_run_0/lprof_categorization.csv run_0/ && rm */*cats_headers.csv */lprof_CPUs.csv")
        .succeeds();
    assert_eq!(sandbox.rows([functions, "xp"]), whole);
}

#[test]
fn flags_without_a_producer_can_still_show_the_compiler() {
    let sandbox = Sandbox::new();
    let mut experiment = Experiment::even("a", 1, &[("solve", "Exe", 1.0)]);
    experiment.flags = "--intel -O3 -g".into();
    experiment.write(&sandbox, "xp", 0);
    assert_eq!(
        sandbox.rows(["show compiler, opt_level", "xp"]),
        [json!({"compiler": "icx", "opt_level": "O3"})]
    );
}

/// A mirror of two threads of 10 s, which MAQAO counts wholly as Pthread. `functions` has each
/// one's name, module, coverage and longest time.
fn pthread_mirror(functions: &[[&str; 4]]) -> Sandbox {
    let sandbox = Sandbox::new();
    let table = |titles: &str, rows: Vec<String>| {
        let row = |cells: &str| format!("<tr><td>{}</td></tr>", cells.replace('|', "</td><td>"));
        let rows: String = rows.iter().map(|cells| row(cells)).collect();
        format!("<html><table>{}{rows}</table></html>", row(titles))
    };
    sandbox.write(
        "xp/topology.html",
        page(&[Run::of("a", 100, &[&[1000, 1000]])]),
    );
    let labels = ["Node host", "Process 100", "Thread 100", "Thread 101"];
    let categories = labels.map(|label| format!("{label}|10|0|0|100"));
    sandbox.write(
        "xp/application.html",
        table("ID|Time(s)|MPI(%)|OMP(%)|Pthread(%)", categories.into()),
    );
    let functions = functions
        .iter()
        .map(|cells| cells.join("|") + "|Pthread (%): 100.00");
    let titles = "Name|Module|Coverage r (%)|Max Time Over Threads r (s)|Categories r";
    sandbox.write("xp/fcts_and_loops.html", table(titles, functions.collect()));
    sandbox
}

#[test]
fn a_mirror_that_cannot_tell_which_thread_waited_has_no_useful_balance() {
    let query = "show useful_balance, round(wait_core_h * 3600) as wait_s";
    let spinning = pthread_mirror(&[
        ["solve", "a", "55", "10"],
        ["spin", "libpthread.so.0", "45", "9"],
    ]);
    let run = &spinning.rows([query, "xp"])[0];
    assert!(run["useful_balance"].is_null());
    assert_near(&run["wait_s"], 9.0, 0.0);

    let working = pthread_mirror(&[["solve", "a", "100", "10"]]);
    assert_near(&working.rows([query, "xp"])[0]["useful_balance"], 1.0, 1e-9);
}

#[test]
#[ignore = "needs the corpus"]
fn function_files_tell_which_thread_waited_in_whichever_order_they_come() {
    let sandbox = Sandbox::new();
    let unpack = format!("tar xzf {}", shared("faults/cases/spinning.tar.gz"));
    sandbox.shell(&unpack).succeeds();
    assert!(
        sandbox.rows(["show useful_balance", "spinning/mirror"])[0]["useful_balance"].is_null()
    );
    for order in ["mirror whole", "whole mirror"] {
        let ingests =
            format!("rm -rf ovq-lake; for copy in {order}; do ovq ingest spinning/$copy; done");
        sandbox.shell(&ingests).succeeds();
        assert_near(
            &sandbox.rows(["show useful_balance"])[0]["useful_balance"],
            0.325,
            0.001,
        );
    }
}
