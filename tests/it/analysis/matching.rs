//! Which runs are set against each other: run directories, and pages without a wall time.

use crate::support::nights::*;
use crate::support::*;
use serde_json::json;

const COMPARE: [&str; 3] = ["compare", "tag.night <= 10", "tag.night > 10"];

fn in_directory(levels: &[(f64, u32)], directory: impl Fn(u32) -> String) -> Vec<Night> {
    changed(history(levels), 1, |night| {
        night.directory = directory(night.day)
    })
}

fn big_and_small() -> Vec<Night> {
    let big = in_directory(&[(3600.0, 20)], |_| "/runs/big".into());
    let small = in_directory(&[(600.0, 10), (780.0, 10)], |_| "/runs/small".into());
    [big, small].concat()
}

#[test]
fn directories_that_recur_side_by_side_are_two_problems() {
    let sandbox = lake_of(&big_and_small());
    sandbox
        .shell("ovq trend --fail-slower 5")
        .exits(3)
        .prints("/runs/big")
        .says("judged 2 series");
    assert_eq!(
        column(&sandbox.rows(["trend"]), "run_directory"),
        json!(["/runs/small"])
    );
    sandbox
        .shell("ovq trend --by app --fail-slower 5")
        .says("judged 1 series");

    let pairs = sandbox.rows(COMPARE);
    assert_eq!(column(&pairs, "verdict"), json!(["inconclusive", "worse"]));
    assert_eq!(
        column(&sandbox.rows(["rank", "tag.night > 10"]), "runs"),
        json!([20, 20])
    );
}

#[test]
fn other_directories_say_nothing_about_the_problem() {
    let directories: [fn(u32) -> String; 4] = [
        |day| format!("/qaas/{day}"),
        |day| format!("/release/{}", day / 11),
        |day| format!("/week/{}", day / 4),
        // The old build is run once more.
        |day| format!("/release/{}", day / 11 * u32::from(day != 14)),
    ];
    for directory in directories {
        let sandbox = lake_of(&in_directory(&[(100.0, 10), (130.0, 10)], directory));
        sandbox
            .shell("ovq trend --fail-slower 5")
            .exits(3)
            .says("judged 1 series, and could not judge 0");
        assert_eq!(column(&sandbox.rows(COMPARE), "b_runs"), json!([10]));
    }
}

#[test]
fn a_problem_that_moves_to_another_directory_keeps_its_history() {
    let nights = changed(big_and_small(), 11, |night| {
        night.directory = night.directory.replace("small", "little")
    });
    gate(&nights, "").exits(3).says("judged 2 series");
}

#[test]
fn the_longest_thread_stands_in_where_no_run_has_a_wall_time() {
    let untimed = |nights| changed(nights, 1, |night| night.has_wall_time = false);
    let sandbox = lake_of(&untimed(history(&[(100.0, 10), (130.0, 10)])));
    for command in [&COMPARE[..], &["trend"], &["rank", "tag.night > 10"]] {
        sandbox
            .ovq(command)
            .succeeds()
            .prints("max_time_s")
            .says("used max_time_s");
        assert_eq!(sandbox.rows(command.to_vec())[0]["metric"], "max_time_s");
    }
    sandbox.ovq(["trend", "--metric", "wall_time_s"]).exits(1);

    let study = changed(untimed(history(&[(100.0, 1), (50.0, 1)])), 2, |night| {
        night.threads = 8
    });
    let sandbox = lake_of(&study);
    sandbox.ovq(["scaling"]).says("used max_time_s");
    assert_near(&sandbox.rows(["scaling"])[1]["speedup"], 2.0, 0.02);
}

#[test]
fn wall_times_and_times_of_threads_are_never_mixed() {
    let mut timed = history(&[(100.0, 10), (130.0, 10)]);
    timed[3].has_wall_time = false;
    let untimed = changed(timed.clone(), 1, |night| {
        night.app = "old";
        night.has_wall_time = false;
    });
    let sandbox = lake_of(&[timed, untimed].concat());
    let metrics = json!(["wall_time_s", "max_time_s"]);
    let pairs = sandbox.rows(COMPARE);
    assert_eq!(column(&pairs, "metric"), metrics);
    assert_eq!(column(&pairs, "a_runs"), json!([9, 10]));
    let changes = sandbox.rows(["trend"]);
    assert_eq!(column(&changes, "metric"), metrics);
    assert_eq!(column(&changes, "runs_before"), json!([9, 10]));
    sandbox
        .ovq(["compare", "app = app and tag.night > 10", "app = old"])
        .exits(1)
        .says("left out of B for having no wall_time_s");
}

#[test]
fn a_note_names_three_runs_and_counts_the_others() {
    let lone = changed(history(&[(100.0, 12)]), 1, |night| {
        night.command = format!("<executable> {}", night.day / 6)
    });
    let said = lake_of(&lone).ovq(["scaling"]).exits(1).err;
    let notes: Vec<_> = said
        .lines()
        .filter(|line| line.contains("left out"))
        .collect();
    assert_eq!(notes.len(), 1, "{said}");
    assert!(
        notes[0].contains(" and 2 more)") && notes[0].contains("2 more series"),
        "{said}"
    );
}
