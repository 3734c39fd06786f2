//! A query as a gate, with `--fail-if-any`.

use crate::support::*;

#[test]
fn a_row_fails_the_gate_and_is_still_written() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["where balance < 0.9", "--fail-if-any"])
        .exits(3)
        .prints("openradioss")
        .says("found 2 rows");
    sandbox
        .ovq([
            "--fail-if-any",
            "count by app having count > 1",
            "-o",
            "out.csv",
        ])
        .exits(3);
    assert_eq!(sandbox.read("out.csv"), "app,count\namg,2\n");
    sandbox
        .ovq(["where balance < 0.5", "--fail-if-any"])
        .succeeds();
}

#[test]
fn the_gate_does_not_pass_without_anything_to_check() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["from loops where sum_s > 1", "--fail-if-any"])
        .exits(1)
        .says("no run has loops");
    sandbox.write("cut.txt", &sample("haccmk-tabs.txt")[..2000]);
    let with_refusal = |query| sandbox.ovq([query, "examples/reports", "cut.txt", "--fail-if-any"]);
    with_refusal("where balance < 0.5").exits(1);
    with_refusal("where balance < 0.9").exits(3);
    sandbox.ovq(["examples/reports", "--fail-if-any"]).exits(2);

    sandbox.ovq(["remove", "true", "--yes"]).succeeds();
    for query in ["where balance < 0.9", "count"] {
        sandbox
            .ovq([query, "--fail-if-any"])
            .exits(1)
            .says("no runs to ask about");
    }
}
