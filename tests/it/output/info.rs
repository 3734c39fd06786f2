//! `ovq info`.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

#[test]
fn the_figures_are_those_that_queries_give() {
    let sandbox = Sandbox::with_samples();
    let commands = "ovq ingest examples/heat3d --tag branch=main --tag empty= && \
        ovq ingest examples/wave/before.tar.gz --no-functions --tag branch=fix --tag site=lab";
    sandbox.shell(commands).succeeds();
    let info = sandbox.ovq(["info", "--format", "json"]).succeeds().json();

    let totals = "show count() as runs, sum(threads) as threads, min(run_date) as first_date, \
        max(run_date) as last_date";
    for (name, value) in sandbox.rows([totals])[0].as_object().unwrap() {
        assert_eq!(&info[name], value, "{name}");
    }
    let by_app = format!("groupby app {totals} sort runs desc, app");
    assert_eq!(info["apps"], json!(sandbox.rows([by_app.as_str()])));
    let with_waiting = sandbox.count("where wait_pct is not null");
    assert_eq!(info["runs_with_waiting"], with_waiting);
    assert_eq!(info["runs_with_functions"], 6);
    assert_eq!(info["runs_with_loops"], 6);
    let fixes = sandbox.count("where tag.branch = fix");
    assert_eq!(
        info["tags"],
        json!([
            {"tag": "branch", "runs": 6 + fixes, "values": 2, "examples": ["fix", "main"]},
            {"tag": "site", "runs": fixes, "values": 1, "examples": ["lab"]},
        ])
    );
    let files = sandbox.stored_files();
    let size: usize = files.iter().map(|(_, bytes)| bytes.len()).sum();
    assert_eq!(info["size_bytes"], size);
    assert!(
        sandbox
            .read("ovq-lake/ovq.json")
            .contains(&info["format"].to_string())
    );
}

#[test]
fn many_apps_and_tags_fit_on_one_screen_and_json_has_all() {
    let sandbox = Sandbox::new();
    for number in 0..30 {
        let run = Run::of(&format!("code{number}"), 100 + number, &[&[5, 6]]);
        sandbox.write(format!("in/{number}.txt"), run.text());
    }
    let tags: String = (0..12)
        .map(|number| format!(" --tag t{number}={}", "long".repeat(40)))
        .collect();
    sandbox.shell(&format!("ovq ingest in{tags}")).succeeds();
    let screen = sandbox
        .shell("COLUMNS=80 ovq info")
        .succeeds()
        .prints("30 runs of 30 apps with 60 threads")
        .prints("And 22 more apps.")
        .prints("And 6 more tags.")
        .out;
    assert!(screen.lines().count() <= 24, "{screen}");
    assert!(screen.lines().all(|line| line.chars().count() <= 80));
    let info = sandbox.ovq(["info", "-f", "json"]).succeeds().json();
    assert_eq!(info["apps"].as_array().unwrap().len(), 30);
    assert_eq!(info["tags"].as_array().unwrap().len(), 12);
}

#[test]
fn reports_older_lakes_and_empty_lakes_are_described_too() {
    let sandbox = Sandbox::with_samples();
    let of_reports = sandbox.shell("ovq info examples/heat3d -f json").succeeds();
    assert_eq!(of_reports.json()["runs_with_loops"], 6);
    assert!(of_reports.json()["format"].is_null());

    let old_lake = project("tests/fixtures/lake-format-1");
    sandbox
        .ovq(["info", "--lake", old_lake.to_str().unwrap()])
        .succeeds()
        .prints("format 1.")
        .prints("With functions: 0.");

    sandbox.shell("ovq remove true --yes").succeeds();
    sandbox.ovq(["info"]).succeeds().prints("It has no runs.");
    sandbox.shell("ovq info -f csv").exits(2).says("json");
    sandbox
        .shell("ovq info --lake none")
        .exits(1)
        .says("no lake");
}

#[test]
fn runs_with_functions_and_loops_are_counted_in_every_format() {
    let sandbox = Sandbox::new();
    for format in 2..=4 {
        let lake = project(&format!("tests/fixtures/lake-format-{format}"));
        let lake = lake.to_str().unwrap();
        let info = sandbox.ovq(["info", lake, "-f", "json"]).succeeds().json();
        for table in ["functions", "loops"] {
            let runs = sandbox.rows([format!("from {table} distinct run_id").as_str(), lake]);
            assert!(!runs.is_empty());
            assert_eq!(info[format!("runs_with_{table}")], runs.len());
        }
    }
}
