//! Physical cores, binding variables, and what limits a hot loop.

use crate::support::details::Pages;
use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::{Run, page};
use crate::support::*;
use serde_json::{Value, json};

const HTML: &str = "xp/RESULTS/a_one_html";
const CORES: &str = "show cores_used, cores_available, doubled_pct";
const LIMITS: &str = "from loops show loop_id, divider_speedup, is_atomic sort loop_id";

/// Four workers on two of six cores, with two hot loops and one that has 4% of the run.
fn experiment() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut experiment = Experiment::even("a", 4, &[("solve", "Exe", 10.0)]);
    let loop_with = |share| Loop {
        function: "solve",
        lines: "a.c:7-9",
        share,
        vector_speedup: 2.0,
    };
    experiment.loops = [0.6, 0.05, 0.04].map(loop_with).into();
    experiment.write(&sandbox, "xp", 0);
    Pages::of_experiment(&sandbox, "xp", &experiment)
        .cores(6, |thread| thread / 2)
        .variables(&[
            ("OMP_PROC_BIND", &["close"]),
            ("KMP_AFFINITY", &["compact,1"]),
            ("HOME", &["/home/hunter"]),
        ])
        .loop_page(0, 2.5, false)
        .loop_page(1, 0.5, true)
        .loop_page(2, 3.0, true);
    sandbox
}

fn limits(hot_loops_are_known: bool) -> Value {
    let known = |value: Value| {
        if hot_loops_are_known {
            value
        } else {
            Value::Null
        }
    };
    json!([
        {"loop_id": 0, "divider_speedup": known(json!(2.5)), "is_atomic": known(json!(false))},
        {"loop_id": 1, "divider_speedup": known(json!(1.0)), "is_atomic": known(json!(true))},
        {"loop_id": 2, "divider_speedup": null, "is_atomic": null},
    ])
}

#[test]
fn folders_and_archives_give_the_cores_the_variables_and_the_limits_of_hot_loops() {
    let sandbox = experiment();
    sandbox
        .shell("tar czf xp.tgz xp && cp -r xp packed && gzip -r packed && tar cf packed.tar packed")
        .succeeds();
    for input in ["xp", "xp.tgz", "packed", "packed.tar"] {
        assert_eq!(
            sandbox.rows([CORES, input]),
            [json!({"cores_used": 2, "cores_available": 6, "doubled_pct": 50.0})]
        );
        assert_eq!(
            sandbox.rows(["show omp_places, omp_proc_bind, kmp_affinity, tags", input]),
            [
                json!({"omp_places": null, "omp_proc_bind": "close", "kmp_affinity": "compact,1", "tags": null})
            ]
        );
        assert_eq!(
            json!(sandbox.rows([LIMITS, input])),
            limits(true),
            "{input}"
        );
        assert!(
            !json!(sandbox.contents(&[input]))
                .to_string()
                .contains("hunter")
        );
    }
}

#[test]
fn copies_give_the_same_details_in_any_order() {
    let sandbox = experiment();
    sandbox
        .shell(&format!(
            "cp -r xp plain && rm -r plain/RESULTS/*/loops plain/RESULTS/*/lstopo* plain/RESULTS/*/env.html && \
             mkdir pages files && cp -r {HTML} pages/ && cp -r xp/shared files/"
        ))
        .succeeds();
    let queries = [CORES, LIMITS, "show omp_proc_bind, kmp_affinity"];
    let of_whole = queries.map(|query| sandbox.rows([query, "xp"]));
    for order in [
        "plain xp",
        "xp plain",
        "files pages xp",
        "pages plain xp files",
    ] {
        let ingests =
            format!("rm -rf ovq-lake; for copy in {order}; do ovq ingest $copy || exit; done");
        sandbox.shell(&ingests).succeeds();
        assert_eq!(
            queries.map(|query| sandbox.rows([query])),
            of_whole,
            "{order}"
        );
        sandbox.ovq(["ingest", "xp"]).says("1 duplicate skipped");
    }
}

#[test]
fn a_loop_page_that_arrives_later_enriches_the_run() {
    let sandbox = experiment();
    sandbox
        .shell(&format!("mv {HTML}/loops later && ovq ingest xp"))
        .succeeds();
    assert_eq!(json!(sandbox.rows([LIMITS])), limits(false));
    sandbox
        .shell(&format!("mv later {HTML}/loops && ovq ingest xp"))
        .says("1 stored run enriched");
    assert_eq!(json!(sandbox.rows([LIMITS])), limits(true));
}

#[test]
fn a_damaged_page_causes_a_warning_and_costs_only_its_own_columns() {
    for (name, lost) in [
        (
            "lstopo_threads.html",
            "where cores_used is null and cores_available = 6",
        ),
        (
            "lstopo_PU.html",
            "where cores_available is null and cores_used = 2",
        ),
        ("env.html", "where omp_proc_bind is null"),
        (
            "loops/a_0.html",
            "from loops where loop_id < 2 and is_atomic is null",
        ),
    ] {
        let sandbox = experiment();
        let path = format!("{HTML}/{name}");
        sandbox.write(&path, &sandbox.read(&path)[..100]);
        sandbox
            .shell("tar cf xp.tar xp && ovq ingest xp.tar")
            .succeeds()
            .says(&format!("{name} was not used: it is cut short"));
        assert_eq!(sandbox.count(lost), 1, "{name}");
    }
}

#[test]
fn only_the_pages_of_hot_loops_are_opened_and_none_without_functions() {
    let sandbox = experiment();
    sandbox.write(format!("{HTML}/loops/a_2.html"), "damaged");
    assert!(!sandbox.ovq(["ingest", "xp"]).err.contains("warning"));
    sandbox.write(format!("{HTML}/loops/a_0.html"), "damaged");
    let outcome = sandbox.ovq(["ingest", "xp", "--no-functions"]).succeeds();
    assert!(!outcome.err.contains("warning"));
}

#[test]
fn old_versions_name_the_pages_of_the_programs_loops_binary() {
    let sandbox = experiment();
    let rename =
        format!("cd {HTML}/loops && mv a_0.html binary_0.html && mv a_1.html binary_1.html");
    sandbox.shell(&rename).succeeds();
    assert_eq!(json!(sandbox.rows([LIMITS, "xp"])), limits(true));
}

#[test]
fn reports_in_a_folder_called_loops_are_still_reports() {
    let sandbox = Sandbox::new();
    sandbox.write("loops/run_1.html", page(&[Run::random(1)]));
    sandbox.write("loops/topology.html", page(&[Run::random(2)]));
    sandbox.shell("tar cf saved.tar loops").succeeds();
    for input in ["loops", "saved.tar"] {
        assert_eq!(sandbox.rows(["show run_id", input]).len(), 2);
    }
}

#[test]
fn cores_are_counted_for_each_node_and_without_helpers() {
    let sandbox = Sandbox::new();
    // The second thread of each process has no OpenMP label and nearly no time.
    let process = vec![(100, 1000), (101, 1)];
    let run = Run {
        nodes: vec![
            ("a".into(), vec![process.clone()]),
            ("b".into(), vec![process]),
        ],
        has_ranks: false,
        ..Run::of("a", 0, &[])
    };
    Pages::of_run(&sandbox, "xp", run).cores(4, |thread| thread % 2);
    assert_eq!(
        sandbox.rows([CORES, "xp"]),
        [json!({"cores_used": 2, "cores_available": 8, "doubled_pct": 0.0})]
    );
}

#[test]
fn a_layout_that_maqao_could_not_read_is_unknown_and_no_damage() {
    let sandbox = experiment();
    let edits = format!(
        "cd {HTML} && sed -i 's/L#[0-9]/L#ERR/' lstopo_threads.html && sed -i '/core #\\|PU #/d' lstopo_PU.html"
    );
    sandbox.shell(&edits).succeeds();
    assert!(!sandbox.ovq(["ingest", "xp"]).err.contains("warning"));
    assert_eq!(
        sandbox.rows([CORES]),
        [json!({"cores_used": null, "cores_available": null, "doubled_pct": null})]
    );
}

#[test]
fn a_variable_can_be_the_same_as_in_an_earlier_run() {
    let sandbox = Sandbox::new();
    let same = "<i>same as <b>r0</b></i>";
    Pages::of_run(&sandbox, "xp", Run::random(1)).variables(&[
        ("SHELL", &["a&amp;b", same, "zsh"]),
        ("OMP_PLACES", &["cores", "", same]),
    ]);
    sandbox.write("xp/topology.html", page(&[1, 2, 3].map(Run::random)));
    sandbox.shell("tar cf xp.tar xp").succeeds();
    for input in ["xp", "xp.tar"] {
        let ingest = format!("rm -rf ovq-lake && ovq ingest {input} --env SHELL");
        sandbox.shell(&ingest).succeeds();
        let runs = sandbox.rows(["show run_index, tag.SHELL as shell, omp_places sort run_index"]);
        assert_eq!(column(&runs, "shell"), json!(["a&b", "a&b", "zsh"]));
        assert_eq!(column(&runs, "omp_places"), json!(["cores", null, "cores"]));
    }
}

/// The records of a file of expected values, each with the path of its report.
pub fn expected_by_report(name: &str) -> Vec<(String, super::corpus::Record)> {
    let with_path = |record: super::corpus::Record| (corpus_report(&record["folder"]), record);
    super::corpus::expected(name)
        .into_iter()
        .map(with_path)
        .collect()
}

/// Each report as a whole, and its pages alone in an archive.
fn whole_and_pages(sandbox: &Sandbox, report: &str) -> [String; 2] {
    let pack = format!("(cd {report} && find . -name '*.html' | tar cf - -T -) > pages.tar");
    sandbox.shell(&pack).succeeds();
    [report.to_owned(), "pages.tar".to_owned()]
}

#[test]
#[ignore = "needs the corpus"]
fn real_cores_are_as_expected() {
    let sandbox = Sandbox::new();
    for (report, record) in expected_by_report("cores.csv") {
        let number = |name: &str| record[name].parse::<f64>().unwrap();
        for input in whole_and_pages(&sandbox, &report) {
            let query = format!("where run_index = {}", record["run_index"]);
            let run = &sandbox.rows([format!("{query} {CORES}").as_str(), &input])[0];
            assert_near(&run["cores_used"], number("cores_used"), 0.0);
            assert_near(&run["cores_available"], number("cores"), 0.0);
            assert_near(&run["doubled_pct"], number("doubled_pct"), 0.1);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_binding_variables_are_as_expected() {
    let sandbox = Sandbox::new();
    let names = [
        "omp_places",
        "omp_proc_bind",
        "gomp_cpu_affinity",
        "kmp_affinity",
    ];
    for (report, record) in expected_by_report("binding.csv") {
        let query = format!(
            "where run_index = {} show {}",
            record["run_index"],
            names.join(", ")
        );
        for input in whole_and_pages(&sandbox, &report) {
            let run = &sandbox.rows([query.as_str(), &input])[0];
            for name in names {
                assert_eq!(run[name].as_str().unwrap_or(""), record[name], "{report}");
            }
        }
    }
    sandbox
        .ovq(["ingest", &corpus_report("40"), "--env", "SHELL"])
        .succeeds();
    assert_eq!(sandbox.count("where tag.SHELL = '/usr/bin/zsh'"), 6);
}

#[test]
#[ignore = "needs the corpus"]
fn real_loop_limits_are_as_expected() {
    let sandbox = Sandbox::new();
    for (report, record) in expected_by_report("loop_limits.csv") {
        let query = format!(
            "from loops where loop_id = {} show time_pct, divider_speedup, is_atomic top 1 by time_pct",
            record["loop_id"]
        );
        for input in whole_and_pages(&sandbox, &report) {
            let rows = sandbox.rows([query.as_str(), &input]);
            // The corpus lacks the pages that list the loops of some reports.
            if rows.is_empty() && input != report {
                continue;
            }
            if rows[0]["time_pct"].as_f64().unwrap() < 5.0 {
                assert!(rows[0]["is_atomic"].is_null(), "{report} as {input}");
                continue;
            }
            let speedup = record["divider_speedup"].parse().unwrap();
            assert_near(&rows[0]["divider_speedup"], speedup, 0.005);
            assert_eq!(rows[0]["is_atomic"].to_string(), record["atomic"]);
        }
    }
}
