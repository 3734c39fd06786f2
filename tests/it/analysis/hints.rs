//! What ovq tells a user who has too few runs, or has typed a wrong name.

use crate::support::nights::*;
use crate::support::*;

#[test]
fn rank_says_how_it_judges_single_runs() {
    lake_of(&history(&[(100.0, 1), (130.0, 1)]))
        .shell("ovq rank tag.night")
        .succeeds()
        .says("counts as behind if it is 3% worse or more");
}

#[test]
fn a_since_after_the_last_run_names_the_column_that_it_is_a_value_of() {
    let nights = history(&[(100.0, 12)]);
    gate(&nights, "--along tag.night --since 21")
        .exits(1)
        .says("no new run has arrived")
        .says("count by tag.night");
    gate(&nights, "--along tag.night --since 2030-01-01")
        .exits(1)
        .says("show max(run_date)");
}

#[test]
fn a_gate_that_judged_no_series_passes_and_says_so() {
    let outcome = gate(&history(&[(100.0, 2)]), "").succeeds();
    let start = "Passed: no series is long enough to judge yet";
    assert!(outcome.out.starts_with(start), "{outcome:#?}");
}

#[test]
fn rank_says_that_no_run_has_the_metric() {
    lake_of(&history(&[(100.0, 2)]))
        .shell("ovq rank tag.night --metric tag.mops --better higher")
        .exits(1)
        .says("no run has the metric tag.mops");
}

#[test]
fn an_option_that_names_a_tag_without_its_prefix_is_offered_the_tag() {
    let sandbox = lake_of(&history(&[(100.0, 2)]));
    for command in [
        "rank night",
        "rank executable --metric night",
        "rank executable --match night",
        "compare true true --metric night",
        "trend --by night",
        "trend --along night",
        "scaling --by night",
        "advise --by night",
    ] {
        let outcome = sandbox.shell(&format!("ovq {command}"));
        outcome.exits(2).says("did you mean").says("tag.night");
    }
}

#[test]
fn restore_points_to_the_flag_of_ingest() {
    let outcome = Sandbox::new().ovq(["restore", "714925a8"]);
    outcome.exits(2).says("ovq ingest --restore");
}
