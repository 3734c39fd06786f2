//! A removed run stays removed, and keeps no other run out.

use crate::support::profiled::Experiment;
use crate::support::synthetic::{Run, page};
use crate::support::*;
use serde_json::json;

/// Writes one night's run in a container: all that differs is the timestamp.
fn write_night(sandbox: &Sandbox, day: u32, folder: &str, index: usize) {
    let mut run = Experiment::even("a", 2, &[("f", "Exe", 6.0)]);
    run.day = day;
    run.write(sandbox, folder, index);
}

fn remove(sandbox: &Sandbox, condition: &str) {
    let removal = sandbox.ovq(["remove", condition, "--yes"]);
    removal.succeeds().says("Removed 1 run");
}

/// How many runs an ingest added, and how many it skipped as removed.
fn ingest(sandbox: &Sandbox, arguments: &[&str]) -> [u64; 2] {
    let command = [&["ingest", "--format=json"], arguments].concat();
    let counts = sandbox.ovq(command).succeeds().json();
    ["added", "removed"].map(|count| counts[count].as_u64().unwrap())
}

#[test]
fn only_restore_brings_a_removed_run_back() {
    let sandbox = Sandbox::with_samples();
    sandbox.copy("ovq-lake", "theirs");
    let ids = sandbox.ids(["theirs"]);
    remove(&sandbox, "app = kripke");
    sandbox
        .ovq(["ingest", "examples/reports", "--tag=build=2"])
        .succeeds()
        .says("4 duplicates skipped; 1 removed run skipped (see --restore)");
    assert_eq!(ingest(&sandbox, &["examples/reports", "--replace"]), [4, 1]);
    sandbox.ovq(["compact"]).succeeds();
    assert_eq!(ingest(&sandbox, &["theirs"]), [0, 1]);
    assert_eq!(
        ingest(&sandbox, &["theirs", "--restore", "--dry-run"]),
        [1, 0]
    );
    assert_eq!(ingest(&sandbox, &["theirs"]), [0, 1]);

    // Only the target's removals count.
    assert_eq!(ingest(&sandbox, &["ovq-lake", "--lake=theirs"]), [0, 0]);
    assert_eq!(sandbox.ids(["theirs"]), ids);

    assert_eq!(ingest(&sandbox, &["examples/reports", "--restore"]), [1, 0]);
    assert_eq!(sandbox.ids([]), ids);
    assert_eq!(sandbox.read("ovq-lake/.ovq/removed.json"), "[]");
}

#[test]
fn a_new_night_with_the_same_threads_is_stored_but_an_undated_copy_is_not() {
    let sandbox = Sandbox::new();
    write_night(&sandbox, 0, "in/first", 0);
    ingest(&sandbox, &["in"]);
    remove(&sandbox, "app = a");
    write_night(&sandbox, 1, "in/second", 0);
    assert_eq!(ingest(&sandbox, &["in/second"]), [1, 0]);
    assert_eq!(ingest(&sandbox, &["in"]), [0, 1]);

    let mut bare = Run::of("a", 100, &[&[600, 600]]);
    bare.nodes[0].0 = "cn1".into();
    sandbox.write("bare.html", page(&[bare]));
    assert_eq!(ingest(&sandbox, &["bare.html"]), [0, 1]);
    assert_eq!(
        sandbox.rows(["show run_date"]),
        [json!({"run_date": "2026-01-06"})]
    );
    assert_eq!(ingest(&sandbox, &["in", "--restore"]), [1, 0]);
    sandbox.ovq(["verify"]).succeeds().prints("2 runs");
}

#[test]
fn the_other_repeats_of_an_experiment_are_not_removed_with_one() {
    let sandbox = Sandbox::new();
    write_night(&sandbox, 0, "xp", 0);
    ingest(&sandbox, &["xp"]);
    remove(&sandbox, "run_index = 0");
    write_night(&sandbox, 0, "xp", 1);
    write_night(&sandbox, 0, "xp", 2);
    assert_eq!(ingest(&sandbox, &["xp"]), [2, 1]);
    remove(&sandbox, "run_index = 2");
    assert_eq!(ingest(&sandbox, &["xp"]), [0, 2]);
    assert_eq!(sandbox.rows(["show run_index"]), [json!({"run_index": 1})]);
}

#[test]
fn later_ingests_leave_neither_its_path_nor_its_id_in_the_lake() {
    let sandbox = Sandbox::new();
    for seed in 0..40 {
        sandbox.write(format!("in/{seed}.txt"), Run::random(seed).text());
    }
    let classified = Run::random(99);
    sandbox.write("in/classified.txt", classified.text());
    // A file that is as new as the clock's tick gets no place in the ledger.
    std::thread::sleep(std::time::Duration::from_millis(50));
    ingest(&sandbox, &["in"]);
    remove(&sandbox, &classified.id());
    for _ in 0..2 {
        assert_eq!(ingest(&sandbox, &["in"]), [0, 1]);
    }
    for file in files_below(sandbox.path("ovq-lake")) {
        let bytes = std::fs::read(&file).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            !text.contains("classified") && !text.contains(&classified.id()[16..]),
            "{file:?}"
        );
    }
}

#[test]
fn a_damaged_list_of_removed_runs_stops_an_ingest() {
    let sandbox = Sandbox::with_samples();
    remove(&sandbox, "app = kripke");
    sandbox.write("ovq-lake/.ovq/removed.json", "[{");
    for command in [&["ingest", "examples/reports"][..], &["verify"]] {
        sandbox
            .ovq(command)
            .exits(1)
            .says("list of removed runs is damaged");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_removal_that_is_killed_at_any_step_is_finished_by_the_same_command() {
    let sandbox = Sandbox::new();
    let faults = sandbox.faults();
    let removed = Run::random(1);
    sandbox.write("in/0.txt", Run::random(0).text());
    sandbox.write("in/1.txt", removed.text());
    ingest(&sandbox, &["in", "--lake=original"]);
    let old_files = STORED.map(|table| {
        let parts = entries(sandbox.path("original").join(table));
        std::fs::read(&parts[0]).unwrap()
    });
    let id = removed.id();
    for step in 1.. {
        let lake = format!("lake-{step}");
        sandbox.copy("original", &lake);
        let command = ["remove", &id, "--yes", "--lake", &lake];
        let mut killed = sandbox.command(OVQ);
        killed.args(command).env("LD_PRELOAD", &faults);
        killed
            .env("FAULT", "kill")
            .env("FAULT_STEP", step.to_string());
        if killed.output().unwrap().status.success() {
            assert!(step > 8);
            break;
        }
        sandbox.ovq(command).succeeds();
        for file in files_below(sandbox.path(&lake)) {
            let is_old = old_files[..2].contains(&std::fs::read(&file).unwrap());
            assert!(!is_old, "step {step}: {file:?}");
        }
        assert_eq!(ingest(&sandbox, &["in", "--lake", &lake]), [0, 1]);
    }
}
