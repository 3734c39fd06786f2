//! Runs without a page, loop quality, categories, checks, and what gives no run.

use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::{Run, page};
use crate::support::*;
use ovq::{ReadOptions, Reports};
use serde_json::json;

const CATEGORIZATION: &str = "xp/shared/lprof_run_0/lprof_categorization.csv";

fn experiment() -> Experiment {
    let mut run = Experiment::even(
        "a",
        2,
        &[
            ("solve", "Exe", 6.0),
            ("malloc", "Memory", 1.0),
            ("exp", "Math", 1.0),
        ],
    );
    run.threads[1].push(("barrier", "OMP", 2.0));
    run.loops = vec![Loop {
        function: "solve",
        lines: "a.c:7-7,a.c:20-29",
        share: 0.5,
        vector_speedup: 4.0,
    }];
    Experiment {
        failed_check: Some("architecture_options"),
        ..run
    }
}

fn written() -> Sandbox {
    let sandbox = Sandbox::new();
    experiment().write(&sandbox, "xp", 0);
    sandbox
}

#[test]
fn a_run_without_a_page_has_its_build_categories_and_loops() {
    let sandbox = written();
    let query = "show app, dialect, wall_time_s, opt_level, compiler_version, failed_checks, billed_cores, round(memory_pct, 1) as memory, dataset";
    sandbox
        .ovq([query, "xp", "-f", "csv"])
        .prints("\na,lprof,10.0,O3,13.2.0,architecture_options,2,11.1,\n");
    let loops = sandbox.rows(["from loops", "xp"]);
    assert_eq!(
        (column(&loops, "sum_s"), column(&loops, "vector_gain_s")),
        (json!([6.0]), json!([2.25]))
    );
    sandbox.shell("tar czf xp.tgz xp").succeeds();
    assert_eq!(
        sandbox.rows(["from loops show vector_gain_s", "xp.tgz"]),
        [json!({"vector_gain_s": 2.25})]
    );
}

#[test]
fn its_copy_with_a_page_is_the_same_run_and_a_damaged_page_is_not_replaced() {
    let sandbox = written();
    sandbox.ovq(["ingest", "xp"]).succeeds().says("Added 1 run");
    let mut run = Run::of("a", 100, &[&[800, 1000]]);
    run.nodes[0].0 = "cn1".into();
    let page = page(&[run]);
    sandbox.write("xp/RESULTS/a_one_html/topology.html", &page);
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("1 stored run enriched");
    assert_eq!(
        column(&sandbox.rows(["show dialect"]), "dialect"),
        json!(["html"])
    );

    sandbox.write(
        "xp/RESULTS/a_one_html/topology.html",
        &page[..page.len() - 100],
    );
    sandbox
        .ovq(["ingest", "xp", "--lake", "other"])
        .exits(1)
        .says("cut short");
    assert!(!sandbox.path("other/runs").exists() || entries(sandbox.path("other/runs")).is_empty());
}

#[test]
fn a_categorisation_cut_at_any_byte_gives_the_whole_run_or_none() {
    let sandbox = written();
    let (whole, id) = (experiment().categorization(), sandbox.ids(["xp"]));
    for length in 0..whole.len() {
        sandbox.write(CATEGORIZATION, &whole[..length]);
        match Reports::read([sandbox.path("xp")], &ReadOptions::default()) {
            Err(error) => assert!(
                error.details()[0].contains("gives no run"),
                "cut at {length}"
            ),
            Ok(reports) if reports.runs() == 0 => assert_eq!(reports.refused().len(), 1),
            Ok(_) => {
                assert!(
                    length + 2 >= whole.len() && sandbox.ids(["xp"]) == id,
                    "cut at {length}"
                )
            }
        }
    }
}

#[test]
fn random_runs_have_the_id_of_their_page() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(24));
    let mut ids = Vec::new();
    for index in 0..40 {
        let times: Vec<_> = (0..rng.usize(1..9))
            .map(|_| rng.u32(1..1_000_000))
            .collect();
        let thread = |&time: &u32| {
            vec![(
                "f",
                "Exe",
                f64::from(time) / 100.0 + (rng.f64() - 0.5) * 0.0099,
            )]
        };
        let threads = times.iter().map(thread).collect();
        Experiment {
            threads,
            ..experiment()
        }
        .write(&sandbox, "xp", index);
        let mut run = Run::of("a", 100, &[&times]);
        run.nodes[0].0 = "cn1".into();
        ids.push(run.id());
    }
    assert_eq!(sandbox.ids(["xp"]).as_array().unwrap().len(), 40);
    assert_eq!(
        column(
            &sandbox.rows(["show run_id, run_index sort run_index", "xp"]),
            "run_id"
        ),
        json!(ids)
    );
}

#[test]
fn a_damaged_neighbour_costs_its_own_columns() {
    for (file, lost) in [
        ("config.json", "executable"),
        ("summary_0.json", "failed_checks"),
    ] {
        let sandbox = written();
        sandbox.write(format!("xp/shared/run_0/{file}"), "{\"report\": [");
        sandbox.ovq(["ingest", "xp"]).succeeds().says(file);
        let run = &sandbox.rows(["from runs"])[0];
        assert!(run[lost].is_null() && run["opt_level"] == "O3", "{run}");
    }
    let sandbox = written();
    let quality = experiment().loop_quality();
    sandbox.write(
        "xp/shared/run_0/expert_loops.csv",
        &quality[..quality.len() - 9],
    );
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("expert_loops.csv");
    assert_eq!(
        sandbox.rows(["from loops show sum_s, vector_speedup"]),
        [json!({"sum_s": 6.0, "vector_speedup": null})]
    );
}

#[test]
fn what_gives_no_run_is_named_with_its_reason() {
    let sandbox = written();
    let titles = experiment()
        .categorization()
        .lines()
        .next()
        .unwrap()
        .to_owned();
    sandbox.write(CATEGORIZATION, titles + "\n");
    let mut workbook =
        zip::ZipWriter::new(std::fs::File::create(sandbox.path("times.xlsx")).unwrap());
    workbook
        .start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default())
        .unwrap();
    workbook.finish().unwrap();
    let outcome = sandbox
        .ovq(["ingest", "xp", "times.xlsx", "examples/reports"])
        .succeeds();
    outcome
        .says("gives no run")
        .says("spreadsheet")
        .says("Added 5 runs");
}

#[test]
fn any_page_of_a_report_stands_for_it() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ids(["examples/heat3d/RESULTS/heat3d_one_html/index.html"]),
        sandbox.ids(["examples/heat3d"])
    );
}

#[test]
#[ignore = "needs the corpus"]
fn loop_quality_gives_maqaos_own_total() {
    let sandbox = Sandbox::new();
    for number in ["23", "24", "25", "39", "47", "48", "49", "50"] {
        let report = corpus_report(number);
        let statement = "SELECT any_value(speedup_if_fully_vectorised) AS stated,
            1 / (1 - sum(vector_gain_s * r.workers) / any_value(t.time_s)) AS ours
            FROM runs r JOIN loops USING (run_id) JOIN (SELECT run_id, sum(time_s) AS time_s FROM threads GROUP BY 1) t USING (run_id)
            GROUP BY r.run_id";
        for run in sandbox.rows(["sql", statement, &report]) {
            assert_near(&run["ours"], run["stated"].as_f64().unwrap(), 0.015);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn cores_are_those_that_a_run_could_hold_and_repeats_are_compared() {
    let sandbox = Sandbox::new();
    let cores = ["21", "26", "28"].map(|number| {
        sandbox.rows(["show billed_cores", &corpus_report(number)])[0]["billed_cores"].clone()
    });
    assert_eq!(cores, [1, 8, 8]);
    let pair = &sandbox.rows(["compare", &corpus_report("51"), &corpus_report("53")])[0];
    assert_eq!((&pair["a_runs"], &pair["b_runs"]), (&json!(10), &json!(10)));
}
