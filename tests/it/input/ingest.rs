//! `ovq ingest` and `ovq convert`, with their options.

use crate::support::synthetic::{Form, Run};
use crate::support::*;
use serde_json::json;
use std::fs;

#[test]
fn the_samples_give_608_threads_and_four_apps() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/reports"])
        .succeeds()
        .says("5 runs (608 threads)")
        .prints("openradioss");
    let rows = sandbox.rows(["groupby app"]);
    assert_eq!(
        column(&rows, "app"),
        json!(["openradioss", "amg", "haccmk", "kripke"])
    );
    assert_eq!(column(&rows, "runs"), json!([1, 2, 1, 1]));
    for (row, balance) in rows.iter().zip([0.825, 0.890, 0.972, 0.996]) {
        assert_near(&row["balance"], balance, 0.0005);
    }
}

#[test]
fn ingesting_again_adds_nothing() {
    let sandbox = Sandbox::with_samples();
    let parts = sandbox.parts("threads");
    let counts = sandbox
        .ovq(["ingest", "examples/reports", "--format", "json"])
        .succeeds()
        .json();
    assert_eq!(
        counts,
        json!({"added": 0, "duplicates": 5, "refused": 0, "threads": 0, "errors": [], "enriched": 0, "removed": 0})
    );
    assert_eq!(sandbox.parts("threads"), parts);
}

#[test]
fn an_empty_summary_does_not_call_the_lake_empty() {
    let sandbox = Sandbox::with_samples();
    let again = sandbox
        .ovq(["ingest", "examples/reports", "-q", "--format", "table"])
        .succeeds();
    assert_eq!(again.err, "");
}

#[test]
fn run_together_parameters_are_split() {
    let run = &Sandbox::new().rows(["from runs", "examples/reports/amg-mpi-omp-tabs.txt"])[0];
    assert_eq!(run["omp_num_threads"], 24);
    assert_eq!(run["omp_proc_bind"], "spread");
}

#[test]
fn a_damaged_report_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("in/good.txt", sample("haccmk-tabs.txt"));
    sandbox.write(
        "in/deep/bad.txt",
        Run::of("a", 7, &[&[150, 100]])
            .text()
            .replace("1.00", "1.0x"),
    );
    sandbox.write("in/notes.txt", "no report");
    let counts = sandbox
        .ovq(["ingest", "in", "--format", "json"])
        .exits(1)
        .says("in/deep/bad.txt:7: `1.0x`")
        .json();
    assert_eq!(
        [
            &counts["added"],
            &counts["refused"],
            &counts["errors"][0]["line"]
        ],
        [1, 1, 7]
    );
    assert_eq!(sandbox.rows(["from runs"]).len(), 1);
    sandbox.ovq(["groupby app", "in"]).exits(1).prints("haccmk");
}

#[test]
fn a_dry_run_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/reports", "--dry-run"])
        .succeeds()
        .says("Would add 5 runs")
        .prints("kripke");
    assert!(!sandbox.path("ovq-lake").exists());
}

#[test]
fn quiet_is_silent_but_for_errors() {
    let outcome = Sandbox::new()
        .ovq(["ingest", "-q", "examples/reports", "missing.txt"])
        .exits(1)
        .says("missing.txt");
    assert_eq!((outcome.out.as_str(), outcome.err.lines().count()), ("", 1));
}

#[test]
fn labels_come_from_options_and_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("in/Solver/fix/a.txt", sample("haccmk-tabs.txt"));
    sandbox
        .ovq([
            "ingest",
            "in",
            "--path-pattern",
            "in/(?<app>[^/]+)/(?<branch>[^/]+)",
            "--tag",
            "a=b=c",
        ])
        .succeeds();
    let labels = || sandbox.rows(["show app, app_source, tags"]).remove(0);
    assert_eq!(
        labels(),
        json!({"app": "solver", "app_source": "option", "tags": r#"{"a":"b=c","branch":"fix"}"#})
    );
    sandbox.ovq(["ingest", "in", "--app", "Other"]).succeeds();
    assert_eq!(labels()["app"], "solver");
    sandbox
        .ovq(["ingest", "in", "--app", "Other", "--replace"])
        .succeeds()
        .says("1 stored run replaced");
    assert_eq!(
        labels(),
        json!({"app": "other", "app_source": "option", "tags": r#"{"a":"b=c","branch":"fix"}"#})
    );
}

#[test]
fn shards_divide_the_reports_wherever_the_input_is() {
    let sandbox = Sandbox::new();
    (0..30).for_each(|seed| sandbox.write(format!("in/{seed}.txt"), Run::random(seed).text()));
    sandbox.copy("in", "elsewhere/in");
    for (shard, input) in [("0/3", "in"), ("1/3", "elsewhere/in"), ("2/3", "./in/")] {
        let counts = sandbox
            .ovq(["ingest", input, "--shard", shard, "--format", "json"])
            .succeeds()
            .json();
        assert!(
            counts["added"] != 0 && counts["duplicates"] == 0,
            "{counts}"
        );
    }
    assert_eq!(sandbox.ids([]), sandbox.ids(["in"]));
}

#[test]
fn the_output_does_not_depend_on_the_jobs() {
    let sandbox = Sandbox::new();
    (0..200).for_each(|file| {
        sandbox.write(
            format!("in/{file}.html"),
            Run::random(file % 150).render(Form::Html),
        )
    });
    let [one, many] = ["1", "7"].map(|jobs| {
        sandbox
            .ovq(["ingest", "in", "--jobs", jobs, "--lake", jobs])
            .succeeds();
        ["threads", "runs"]
            .map(|table| fs::read(&entries(sandbox.path(jobs).join(table))[0]).unwrap())
    });
    assert!(one == many);
}

#[test]
fn inputs_come_from_standard_input_and_from_lists() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("ovq ingest - < examples/reports/amg-glued.txt")
        .succeeds()
        .says("Added 1 run");
    sandbox.write(
        "list",
        "\u{feff}examples/reports/haccmk-tabs.txt\r\n\r\nexamples/heat3d\r\n",
    );
    sandbox
        .ovq(["ingest", "--files-from", "list"])
        .succeeds()
        .says("Added 7 runs");
    sandbox
        .shell("ls examples/reports/* | ovq ingest --files-from -")
        .succeeds()
        .says("Added 3 runs");
}

#[test]
fn convert_writes_the_same_rows_in_every_format() {
    let sandbox = Sandbox::with_samples();
    for extension in ["parquet", "arrow", "csv", "jsonl"] {
        sandbox
            .ovq([
                "convert",
                "examples/reports",
                "-o",
                &format!("out.{extension}"),
            ])
            .succeeds()
            .says("608 threads of 5 runs");
    }
    let mut lines: Vec<serde_json::Value> = sandbox
        .read("out.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    lines.sort_by_key(|row| {
        (
            row["run_id"].to_string(),
            row["pid"].as_i64(),
            row["tid"].as_i64(),
        )
    });
    assert_eq!(lines, sandbox.rows(["from threads"]));
    assert_eq!(
        sandbox
            .ovq(["convert", "examples/reports", "-o", "-", "--format", "csv"])
            .out,
        sandbox.read("out.csv")
    );
    assert_eq!(
        csv::Reader::from_path(sandbox.path("out.csv"))
            .unwrap()
            .records()
            .count(),
        608
    );

    let open = |name| fs::File::open(sandbox.path(name)).unwrap();
    let arrow = arrow_ipc::reader::FileReader::try_new(open("out.arrow"), None)
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let parquet =
        parquet::arrow::arrow_reader::ParquetRecordBatchReader::try_new(open("out.parquet"), 1000)
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
    assert_eq!(
        (arrow.num_rows(), arrow.columns()),
        (608, parquet.columns())
    );
}

#[test]
fn a_failed_convert_keeps_the_older_file() {
    let sandbox = Sandbox::new();
    sandbox.write("out.csv", "precious");
    sandbox
        .ovq(["convert", "missing", "-o", "out.csv"])
        .exits(1);
    assert_eq!(sandbox.read("out.csv"), "precious");
}

#[test]
fn idle_mpi_threads_are_helpers_unless_they_belong_to_the_team() {
    let sandbox = Sandbox::new();
    let run = Run {
        has_ranks: false,
        ..Run::of("a", 100, &[&[1000, 2], &[1000, 3]])
    };
    sandbox.write("mpi.txt", run.text());
    sandbox.write(
        "team.txt",
        run.text()
            .replace("Directory: .", "Directory: .OMP_NUM_THREADS: 2"),
    );
    assert_eq!(
        sandbox.rows(["show workers, balance", "mpi.txt"]),
        [json!({"workers": 2, "balance": 1.0})]
    );
    assert_eq!(
        sandbox.rows(["show workers", "team.txt"]),
        [json!({"workers": 4})]
    );
}

/// The GAMER project publishes 9.38% for these loads.
#[test]
fn imbalance_agrees_with_a_published_figure() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "gamer.txt",
        Run::of("gamer", 100, &[&[92800], &[112000], &[112000], &[92800]]).text(),
    );
    assert_near(
        &sandbox.rows(["show imbalance_pct", "gamer.txt"])[0]["imbalance_pct"],
        9.375,
        1e-9,
    );
    sandbox
        .ovq(["show imbalance_pct", "gamer.txt"])
        .prints("9.38");
}
