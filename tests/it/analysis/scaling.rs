//! `ovq scaling`.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

/// Each run's workers, wall time and arguments.
fn lake_of(runs: &[(usize, u32, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (pid, &(workers, wall, arguments)) in (100..).zip(runs) {
        sandbox.write(
            format!("in/{pid}.txt"),
            Run {
                command: format!("./app {arguments}"),
                ..Run::timed("h", pid, workers, wall)
            }
            .text(),
        );
    }
    sandbox.ovq(["ingest", "in"]).succeeds();
    sandbox
}

#[test]
fn the_baseline_is_the_median_at_the_fewest_workers() {
    let sandbox = lake_of(&[
        (2, 700, ""),
        (2, 800, ""),
        (2, 5000, ""),
        (8, 400, ""),
        (4, 100, "other"),
    ]);
    let rows = sandbox.rows(["scaling"]);
    assert_eq!(column(&rows, "runs"), json!([3, 1]));
    assert_eq!(column(&rows, "speedup"), json!([1.0, 2.0]));
    assert_eq!(column(&rows, "efficiency"), json!([1.0, 0.5]));
    sandbox
        .ovq(["scaling"])
        .says("left out for having only one layout, 1×1×4");
    assert_eq!(
        column(
            &sandbox.rows(["scaling", "--baseline", "in/102.txt"]),
            "speedup"
        ),
        json!([6.25, 12.5])
    );
    assert_eq!(
        sandbox
            .rows(["scaling", "--by", "app", "--where", "workers > 2"])
            .len(),
        2
    );
}

#[test]
fn weak_scaling_is_never_inferred() {
    let sandbox = lake_of(&[(1, 800, "100"), (4, 1000, "400")]);
    sandbox
        .ovq(["scaling"])
        .exits(1)
        .says("no series")
        .says("--weak");
    assert_eq!(
        column(&sandbox.rows(["scaling", "--weak"]), "efficiency"),
        json!([1.0, 0.8])
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_layouts_of_16_workers_are_ranked() {
    let report = corpus_report("18");
    let mut rows = Sandbox::new().rows(["scaling", &report]);
    rows.retain(|row| row["workers"] == 16);
    assert_eq!(column(&rows, "processes"), json!([8, 4, 16, 2]));
    assert_eq!(column(&rows, "threads_per_process"), json!([2, 4, 1, 8]));
    assert_eq!(column(&rows, "best"), json!([true, false, false, false]));
    for (row, time) in rows.iter().zip([8.55, 9.11, 9.40, 10.36]) {
        assert_near(&row["wall_time_s"], time, 0.005);
        assert_near(&row["baseline_s"], 106.37, 0.005);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn threads_on_one_core_show_as_a_slowdown() {
    let report = corpus_report("40");
    let last = Sandbox::new().rows(["scaling", &report]).pop().unwrap();
    assert_near(&last["speedup"], 1.0 / 50.0, 0.0005);
    assert_eq!(
        [&last["workers"], &last["cpus_used"]],
        [&json!(32), &json!(1.0)]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn cores_are_shown_where_the_workers_shared_them() {
    let sandbox = Sandbox::new();
    let shared_cores = corpus_report("40");
    sandbox.ovq(["scaling", &shared_cores]).prints("cores_used");
    let last = sandbox.rows(["scaling", &shared_cores]).pop().unwrap();
    assert_eq!(last["cores_used"], 1.0);
    let table = sandbox.ovq(["scaling", "examples/heat3d"]).out;
    assert!(!table.contains("cores_used"), "{table}");
}
