//! What clusters do to a nightly history, and what the gates then make of it.

use crate::support::nights::*;
use crate::support::synthetic::Run;
use crate::support::*;
use fastrand::Rng;
use serde_json::json;

/// New hosts, lost threads, dead nights, a missing tag or more repeats, from some night on.
fn disturbed(mut nights: Vec<Night>, rng: &mut Rng) -> Vec<Night> {
    let last = nights.len() as u32;
    for _ in 0..rng.usize(1..4) {
        let (from, hosts, dead) = (rng.u32(2..=last), rng.u32(1..5), rng.u32(1..4));
        nights = match rng.u8(..5) {
            0 => changed(nights, from, |night| {
                night.host = format!("cn{from}{}", night.day % hosts)
            }),
            1 => changed(nights, from, |night| night.threads = 1),
            2 => changed(nights, from, |night| {
                night.wall_s = if night.day < from + dead {
                    1.5
                } else {
                    night.wall_s
                }
            }),
            3 => changed(nights, from, |night| {
                night.tag = night.tag.filter(|_| night.day != from)
            }),
            _ => [
                nights.clone(),
                nights
                    .into_iter()
                    .filter(|night| night.day >= from)
                    .collect(),
            ]
            .concat(),
        };
    }
    nights
}

#[test]
fn no_disturbance_lets_a_step_pass_or_trips_a_flat_history() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let along = if seed % 2 == 0 {
            "--along tag.night"
        } else {
            ""
        };
        let slower = gate(
            &disturbed(history(&[(100.0, 15), (150.0, 8)]), &mut rng),
            along,
        );
        assert!(
            matches!(slower.code, Some(1 | 3)),
            "seed {seed}: {slower:#?}"
        );
        let flat = gate(&disturbed(history(&[(100.0, 23)]), &mut rng), along);
        assert!(matches!(flat.code, Some(0 | 1)), "seed {seed}: {flat:#?}");
    }
}

#[test]
fn lost_threads_and_new_hosts_are_steps_that_name_their_cause() {
    let lost = changed(history(&[(100.0, 20), (400.0, 10)]), 21, |night| {
        night.threads = 1
    });
    gate(&lost, "")
        .exits(3)
        .prints("workers: 4 → 1")
        .says("judged 1 series");
    let compare = "ovq compare 'tag.night <= 20' 'tag.night > 20' --fail-slower 5";
    lake_of(&lost)
        .shell(compare)
        .exits(3)
        .prints("workers: 4 → 1");
    gate(&lost, "--by app,workers").succeeds();

    let moved = changed(history(&[(100.0, 10), (200.0, 10)]), 11, |night| {
        night.host = "cn02".into()
    });
    gate(&moved, "").exits(3).prints("hosts: cn01 → cn02");
    let rotating = changed(history(&[(100.0, 30), (200.0, 4)]), 1, |night| {
        night.host = format!(
            "cn{}",
            if night.day > 30 {
                3 + night.day % 2
            } else {
                night.day % 3
            }
        )
    });
    gate(&rotating, "").exits(3);
}

#[test]
fn hosts_that_run_side_by_side_stay_apart() {
    let slow = changed(history(&[(200.0, 10)]), 1, |night| {
        night.host = "cn02".into()
    });
    gate(&[history(&[(100.0, 10)]), slow].concat(), "")
        .succeeds()
        .says("judged 2 series");
}

#[test]
fn a_gate_that_has_nothing_to_compare_fails_and_says_what_would_let_it() {
    let step = || history(&[(100.0, 10), (200.0, 10)]);
    let dated = changed(step(), 1, |night| {
        night.command = format!("<executable> day{}.in", night.day)
    });
    let said = gate(&dated, "").exits(1).says("another run_command").err;
    gate(
        &dated,
        said.lines()
            .find_map(|line| line.split_once("series, give "))
            .unwrap()
            .1,
    )
    .exits(3);
    gate(&dated[..4], "").succeeds();

    let untagged = changed(history(&[(100.0, 15)]), 11, |night| night.tag = None);
    gate(&untagged, "--along tag.night")
        .exits(1)
        .says("have no tag.night")
        .says("--tag night=VALUE");
    gate(&step(), "--since 2030-01-01").exits(1).says("--since");
}

#[test]
fn runs_that_died_never_win_and_never_set_the_level() {
    gate(&history(&[(100.0, 10), (1.5, 4), (100.0, 10)]), "")
        .succeeds()
        .says("suspect");
    gate(&history(&[(1.5, 3), (100.0, 10)]), "").succeeds();

    let sandbox = lake_of(&history(&[(100.0, 10), (1.5, 3)]));
    let (trend, compare) = (
        "ovq trend --fail-slower 5",
        "ovq compare 'tag.night <= 10' 'tag.night > 10'",
    );
    sandbox
        .shell(&format!("{compare} --fail-slower 5"))
        .exits(1)
        .prints("suspect");
    let ranking = sandbox.rows(["rank", "tag.night > 10"]);
    assert_eq!(column(&ranking, "verdict"), json!(["best", "suspect"]));

    let said = sandbox.shell(trend).exits(1).err;
    sandbox
        .shell(
            said.lines()
                .find_map(|line| line.split_once("gain is real, "))
                .unwrap()
                .1,
        )
        .succeeds();
    sandbox.shell(trend).succeeds();
    sandbox.shell(compare).succeeds().prints("1 better");
}

#[test]
fn a_layout_that_died_does_not_scale_well() {
    let nights = changed(history(&[(100.0, 1), (55.0, 1), (0.5, 1)]), 1, |night| {
        night.threads = 1 << (night.day - 1)
    });
    let sandbox = lake_of(&nights);
    sandbox
        .ovq(["scaling"])
        .prints("Scales well up to 2 workers")
        .prints("fastest on 2 workers");
    assert_eq!(
        column(&sandbox.rows(["scaling"]), "verdict"),
        json!([null, null, "suspect"])
    );
}

#[test]
fn a_second_run_of_each_side_does_not_weaken_the_gate() {
    let sandbox = lake_of(&history(&[(100.0, 1), (104.0, 1), (180.0, 1), (230.0, 1)]));
    sandbox
        .shell("ovq compare 'tag.night < 3' 'tag.night >= 3' --fail-slower 5")
        .exits(3);
    let unproven = lake_of(&history(&[(100.0, 1), (104.0, 1), (110.0, 1), (150.0, 1)]));
    unproven
        .shell("ovq compare 'tag.night < 3' 'tag.night >= 3' --fail-slower 5")
        .exits(1)
        .says("would settle it");
    unproven
        .ovq(["rank", "tag.night < 3"])
        .prints("too few runs to tell");
}

#[test]
fn unlike_apps_pair_only_if_nothing_else_does() {
    let mut nights = history(&[(100.0, 3), (300.0, 1)]);
    (nights[1].app, nights[3].app) = ("old", "new");
    let sandbox = lake_of(&nights);
    let both = sandbox.shell("ovq compare 'tag.night < 3' 'tag.night >= 3' --fail-slower 5");
    both.succeeds()
        .says("unmatched in A")
        .says("unmatched in B");
    sandbox
        .shell("ovq compare 'app = old' 'app = new' --fail-slower 5")
        .exits(3);
}

#[test]
fn a_metric_without_a_direction_needs_one() {
    let sandbox = lake_of(&history(&[(100.0, 2)]));
    for metric in [
        "1000 / wall_time_s",
        "tag.night",
        "summary.user_time",
        "workers",
    ] {
        sandbox
            .ovq(["trend", "--metric", metric])
            .exits(2)
            .says("--better");
    }
    sandbox
        .ovq([
            "trend",
            "--metric",
            "1000 / wall_time_s",
            "--better",
            "higher",
        ])
        .succeeds();
}

#[test]
fn rank_leaves_out_the_runs_from_before_a_change_of_the_code() {
    let sandbox = Sandbox::new();
    let ranking = sandbox.rows(["rank", "compiler,opt_level", "examples/wave"]);
    assert_eq!(
        column(&ranking, "verdict"),
        json!(["best", "tied", "behind", "behind"])
    );
    assert_eq!(column(&ranking[..2], "opt_level"), json!(["O3", "O3"]));
}

#[test]
fn runs_of_one_day_are_in_the_order_of_their_local_times() {
    let sandbox = Sandbox::new();
    for hour in 1..=12 {
        let (folder, wall) = (
            hour * 5 % 13,
            if hour > 6 { 13_000 } else { 10_000 } + 10 * hour,
        );
        sandbox.write(
            format!("in/{folder}/topology.txt"),
            Run::timed("h", 100 + hour, 1, wall).text(),
        );
        let facts = format!("<tr><td>Timestamp</td><td>2026-02-26 {hour:02}:00:00</td></tr>");
        sandbox.write(
            format!("in/{folder}/index.html"),
            format!("<table id=\"_OV_exp_summary\">{facts}</table>"),
        );
    }
    sandbox
        .ovq(["trend", "in", "--fail-slower", "5"])
        .exits(3)
        .prints("1 change");
}
