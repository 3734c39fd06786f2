//! `ovq trend` and its gate. rates.rs has how often it is right.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

/// A run a night, each within 1% of its level. The command `-v2` is used from night 12.
fn nights(levels: &[u32]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (night, level) in (0..).zip(levels) {
        let run = Run::timed("h", 100 + night, 2, level + night * 7 % 10);
        sandbox.write(format!("in/{night}-v{}.txt", 1 + night / 12), run.text());
    }
    sandbox
        .ovq([
            "ingest",
            "in",
            "--path-pattern",
            r"(?<night>\d+)-(?<solver>v.)",
        ])
        .succeeds();
    sandbox
}

fn gate(sandbox: &Sandbox) -> Outcome {
    sandbox.ovq(["trend", "--along", "tag.night", "--fail-slower", "5"])
}

#[test]
fn a_step_is_placed_with_what_differed_there() {
    let sandbox = nights(&[[1000; 12], [1200; 12]].concat());
    let changes = sandbox.rows(["trend", "--along", "tag.night"]);
    let fields = ["at", "runs_before", "runs_after", "verdict"].map(|name| column(&changes, name));
    assert_eq!(
        fields,
        [json!(["12"]), json!([12]), json!([12]), json!(["worse"])]
    );
    assert_near(&changes[0]["change_pct"], 20.0, 0.5);
    gate(&sandbox)
        .exits(3)
        .prints("▁▁██")
        .prints("tag.solver: v1 → v2");
    sandbox
        .ovq([
            "trend",
            "--along",
            "tag.night",
            "--better",
            "higher",
            "--fail-slower",
            "5",
        ])
        .succeeds();
    sandbox.ovq(["trend"]).exits(1).says("--along");
}

#[test]
fn the_gate_heeds_the_present_level_and_the_newest_run() {
    gate(&nights(&[1000])).succeeds().says("too short to judge");
    gate(&nights(&[&[1000; 11][..], &[1300]].concat()))
        .exits(3)
        .prints("the newest run");
    gate(&nights(&[&[1000; 6][..], &[1300], &[1000; 5]].concat())).succeeds();
    gate(&nights(&[[1000; 8], [1300; 8], [1000; 8]].concat())).succeeds();
}

#[test]
fn charts_are_written_as_svg() {
    let sandbox = nights(&[1000; 8]);
    for (command, title) in [
        (
            &["trend", "--along", "tag.night"][..],
            "History of wall_time_s",
        ),
        (&["scaling", "examples/heat3d"], "Strong scaling"),
        (
            &["show", "nodes = 4", "examples/heat3d"],
            "Imbalance by function",
        ),
    ] {
        sandbox
            .ovq([command, &["-o", "chart.svg"]].concat())
            .succeeds();
        let chart = sandbox.read("chart.svg");
        assert!(
            chart.starts_with("<svg xmlns") && chart.contains(title),
            "{command:?}"
        );
        sandbox
            .ovq([command, &["-o", "chart.png"]].concat())
            .exits(2);
    }
}
