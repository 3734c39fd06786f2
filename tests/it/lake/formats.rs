//! Lakes of every released format. The fixtures stand for those that users have, and must never be
//! written again.

use crate::support::*;
use std::fs;

fn fixture(format: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(
        project(&format!("tests/fixtures/lake-format-{format}")),
        "ovq-lake",
    );
    sandbox
}

#[test]
fn a_lake_of_format_1_answers_as_it_is_and_the_same_after_its_upgrade() {
    let sandbox = fixture(1);
    let files = sandbox.stored_files();
    sandbox
        .ovq(["verify"])
        .succeeds()
        .prints("10 runs and 565 threads in 2 parts");
    let query = "from threads show count(), round(sum(time_s), 2) as time, count(useful_s), count(tag.study), max(started_at)";
    sandbox
        .ovq([query, "-f", "csv"])
        .prints("\n565,151919.65,69,69,2026-01-05T12:00:00Z\n");
    let answers = || {
        (
            sandbox.contents(&[]),
            sandbox.rows(["from processes"]),
            sandbox.ovq(["report", "-o", "-"]).succeeds().out,
        )
    };
    let before = answers();
    assert_eq!(
        sandbox.count("where wasted_core_h > 0 and useful_thread_balance > 0"),
        5
    );
    assert!(sandbox.stored_files() == files);

    sandbox.ovq(["upgrade"]).succeeds().says("Upgraded 2 parts");
    assert!(answers() == before);
    assert_eq!(sandbox.read("ovq-lake/ovq.json").trim(), r#"{"format": 5}"#);
    sandbox
        .ovq(["upgrade"])
        .succeeds()
        .says("Nothing to rewrite");
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
fn the_first_write_upgrades_every_part_and_reports_then_add_their_functions() {
    let sandbox = fixture(1);
    let old = sandbox.parts("threads");
    sandbox
        .ovq(["ingest", "examples/reports"])
        .succeeds()
        .says("upgrading")
        .says("Added 1 run");
    assert!(old.iter().all(|part| !part.exists()));
    sandbox
        .ovq(["ingest", "examples/heat3d"])
        .succeeds()
        .says("6 stored runs enriched");
    assert_eq!(
        sandbox
            .rows(["from functions where tag.study is not null distinct run_id"])
            .len(),
        6
    );
    sandbox.ovq(["verify"]).succeeds().prints("11 runs");
}

#[test]
fn a_damaged_lake_of_format_1_is_not_upgraded() {
    let sandbox = fixture(1);
    let runs_files = sandbox.parts("runs");
    fs::copy(&runs_files[0], &runs_files[1]).unwrap();
    let files = sandbox.stored_files();
    sandbox.ovq(["upgrade"]).exits(1).says("disagrees");
    sandbox
        .ovq(["verify", "--repair"])
        .exits(1)
        .says("either may be the damaged one");
    assert!(sandbox.stored_files() == files && sandbox.read("ovq-lake/ovq.json").contains('1'));
}

#[test]
fn a_lake_of_format_2_opens_whole() {
    let sandbox = fixture(2);
    sandbox
        .ovq(["verify"])
        .succeeds()
        .prints("10 runs and 565 threads in 2 parts");
    let counts = || STORED.map(|table| sandbox.count(&format!("from {table}")));
    assert_eq!(counts(), [10, 565, 34, 296, 23]);
    let query = "from functions where tag.study is not null groupby family show round(sum(excess_s), 2) as s top 1 by s";
    sandbox.ovq([query, "-f", "csv"]).prints("\nstencil,");
    let before = sandbox.contents(&[]);
    assert_eq!(
        sandbox.count("where opt_level = 'O3' and billed_cores = workers"),
        6
    );
    sandbox.ovq(["upgrade"]).succeeds().says("Upgraded 2 parts");
    assert!(sandbox.contents(&[]) == before);
    sandbox.ovq(["compact"]).succeeds();
    assert!(sandbox.contents(&[]) == before);
}

#[test]
fn a_lake_of_format_3_opens_whole() {
    let sandbox = fixture(3);
    sandbox
        .ovq(["verify"])
        .succeeds()
        .prints("17 runs and 725 threads in 2 parts");
    assert_eq!(
        STORED.map(|table| sandbox.count(&format!("from {table}"))),
        [17, 725, 64, 488, 47]
    );
    assert_eq!(
        sandbox.count("where dialect = lprof and failed_checks = '' and tag.step = before"),
        6
    );
    assert_eq!(
        column(
            &sandbox.rows(["advise", "--all", "--where", "app = wave"]),
            "kind"
        ),
        serde_json::json!(["vectorise", "serial"])
    );
    let before = sandbox.contents(&[]);
    sandbox.ovq(["compact"]).succeeds();
    assert!(sandbox.contents(&[]) == before);
}

#[test]
fn a_lake_of_format_4_opens_whole() {
    let sandbox = fixture(4);
    sandbox
        .ovq(["verify"])
        .succeeds()
        .prints("15 runs and 705 threads in 2 parts");
    assert_eq!(
        sandbox.count("from loops where causes = stride and tag.kind = new"),
        1
    );
    assert_eq!(sandbox.count("from functions where origin = run"), 4);
    let before = sandbox.contents(&[]);
    sandbox.ovq(["upgrade"]).succeeds().says("Upgraded 2 parts");
    assert!(sandbox.contents(&[]) == before);
    sandbox.ovq(["compact"]).succeeds();
    assert!(sandbox.contents(&[]) == before);
}

#[test]
fn a_lake_of_format_5_opens_whole_and_keeps_its_removed_run_out() {
    let sandbox = fixture(5);
    sandbox
        .ovq(["verify"])
        .succeeds()
        .prints("8 runs and 512 threads in 2 parts");
    let counts = STORED.map(|table| sandbox.count(&format!("from {table}")));
    assert_eq!(counts, [8, 512, 67, 234, 60]);
    let with_cores = "where cores_used = 4 and cores_available = 4 and doubled_pct = 0";
    assert_eq!(
        sandbox.count(&format!("{with_cores} and tag.kind = new")),
        3
    );
    let inspected =
        "from loops where divider_speedup >= 1 and is_atomic is not null and time_pct > 0";
    assert_eq!(sandbox.count(inspected), 24);
    let waiting = sandbox.rows(["where app = lattice0 show wait_core_h"]);
    assert_near(&waiting[0]["wait_core_h"], 362.69 / 3600.0, 1e-9);

    sandbox
        .ovq(["upgrade"])
        .succeeds()
        .says("Nothing to rewrite");
    let before = sandbox.contents(&[]);
    sandbox.ovq(["compact"]).succeeds();
    assert!(sandbox.contents(&[]) == before);
    let ingest = ["ingest", "examples/reports/kripke-markdown.txt"];
    sandbox.ovq(ingest).succeeds().says("1 removed run skipped");
}

#[test]
fn old_lakes_give_the_share_of_each_function_and_loop() {
    for format in 2..=4 {
        let sandbox = fixture(format);
        let sums = sandbox.rows(["from threads groupby run_id show sum(time_s) as summed_s"]);
        for table in ["functions", "loops"] {
            let rows =
                sandbox.rows([format!("from {table} show run_id, sum_s, time_pct").as_str()]);
            assert!(!rows.is_empty());
            for row in rows {
                let run = sums.iter().find(|run| run["run_id"] == row["run_id"]);
                let summed_s = run.unwrap()["summed_s"].as_f64().unwrap();
                let expected = 100.0 * row["sum_s"].as_f64().unwrap() / summed_s;
                assert!((row["time_pct"].as_f64().unwrap() - expected).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn an_old_lake_reads_as_if_masked_and_its_upgrade_keeps_no_copy() {
    let sandbox = Sandbox::new();
    sandbox.copy(project("tests/fixtures/secrets-format-3"), "ovq-lake");
    let commands = || {
        ["runs", "threads"]
            .map(|table| sandbox.rows([format!("from {table} distinct run_command").as_str()]))
    };
    let masked = vec![serde_json::json!({"run_command": "a --password=***"})];
    assert_eq!(commands(), [masked.clone(), masked.clone()]);
    assert!(
        !sandbox
            .ovq(["report", "-o", "-"])
            .succeeds()
            .out
            .contains("hunter")
    );
    sandbox.ovq(["upgrade"]).succeeds();
    assert_eq!(commands(), [masked.clone(), masked]);
    for file in files_below(sandbox.path("ovq-lake")) {
        assert!(
            !String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("hunter"),
            "{file:?}"
        );
    }
}

#[test]
fn a_lake_of_format_4_loses_its_secrets_and_its_references_to_other_runs() {
    let sandbox = Sandbox::new();
    sandbox.copy(project("tests/fixtures/secrets-format-4"), "ovq-lake");
    let expected = [serde_json::json!({
        "run_command": r#"a -H "Authorization: Bearer ***" --opt 'password=***' --per-token 4"#,
        "mpi_command": "mpirun -x DB_PASS=***",
        "tags": r#"{"OPENAI_KEY":"***","key":"base","note":"same as r0"}"#,
    })];
    let query = ["from threads show run_command, mpi_command, tags"];
    assert_eq!(sandbox.rows(query), expected);
    let old_files = sandbox.stored_files();
    let contents = sandbox.contents(&[]);
    assert!(!format!("{contents:?}").contains("hunter"));

    sandbox.ovq(["upgrade"]).succeeds();
    assert_eq!(sandbox.contents(&[]), contents);
    for file in files_below(sandbox.path("ovq-lake")) {
        let bytes = fs::read(&file).unwrap();
        assert!(old_files.iter().all(|(_, old)| *old != bytes), "{file:?}");
        assert!(
            !String::from_utf8_lossy(&bytes).contains("hunter"),
            "{file:?}"
        );
    }
}

#[test]
fn each_column_of_an_old_lake_is_by_itself_what_the_upgrade_stores() {
    for format in [2, 4] {
        let sandbox = fixture(format);
        sandbox.copy("ovq-lake", "upgraded");
        sandbox.ovq(["upgrade", "--lake=upgraded"]).succeeds();
        let lakes =
            ["ovq-lake", "upgraded"].map(|name| ovq::Lake::open(sandbox.path(name)).unwrap());
        for name in sandbox.rows(["from runs"])[0].as_object().unwrap().keys() {
            let query = ovq::Query::parse(&format!("show {name} sort run_id")).unwrap();
            let [old, upgraded] = lakes.each_ref().map(|lake| {
                let mut csv = Vec::new();
                lake.query(&query)
                    .unwrap()
                    .write(ovq::Format::Csv, &mut csv)
                    .unwrap();
                String::from_utf8(csv).unwrap()
            });
            assert_eq!(old, upgraded, "format {format}");
        }
    }
}
