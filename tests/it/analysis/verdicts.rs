//! No gate hides a slowdown: not behind a new series, a passing pair, few runs or a label.

use crate::support::nights::*;
use crate::support::*;
use fastrand::Rng;
use serde_json::json;

const COMPARE: &str = "ovq compare 'tag.night <= 2' 'tag.night > 2' --fail-slower 5";

fn case(name: &str, levels: &[(f64, u32)]) -> Vec<Night> {
    changed(history(levels), 1, |night| {
        night.command = format!("<executable> {name}")
    })
}

fn between(mut nights: Vec<Night>, days: std::ops::RangeInclusive<u32>) -> Vec<Night> {
    nights.retain(|night| days.contains(&night.day));
    nights
}

/// Nothing declares the threads, and from night 11 the program crashes before it starts them.
fn crashing_for(nights: u32) -> Vec<Night> {
    let history = history(&[(600.0, 10), (0.4, nights)]);
    changed(history, 1, |night| {
        night.declared_threads = None;
        night.threads = if night.day > 10 { 1 } else { 4 };
    })
}

#[test]
fn a_job_that_crashes_on_one_thread_fails_the_gate_from_its_first_night() {
    for nights in [1, 8] {
        gate(&crashing_for(nights), "").exits(1).says("suspect");
    }
    let sandbox = lake_of(&crashing_for(8));
    sandbox
        .ovq(["scaling"])
        .prints("fastest on 4 workers")
        .prints("The baseline may have crashed");
    let layouts = sandbox.rows(["scaling"]);
    assert_eq!(column(&layouts, "verdict"), json!(["suspect", null]));
    assert_eq!(layouts[0]["speedup"], 1.0);
}

#[test]
fn crashed_runs_are_left_out_of_a_baseline_that_has_others() {
    let mut nights = crashing_for(3);
    nights[0].threads = 1;
    nights[0].wall_s = 2400.0;
    let layouts = lake_of(&nights).rows(["scaling"]);
    assert_eq!(column(&layouts, "runs"), json!([1, 9]));
    assert_near(&layouts[1]["speedup"], 4.0, 0.05);
}

#[test]
fn a_replaced_series_fails_the_gate_until_a_new_run_is_accepted() {
    let nights = changed(history(&[(100.0, 10), (200.0, 6)]), 11, |night| {
        night.command = format!("<executable> --log {}", night.day)
    });
    gate(&nights[..12], "").succeeds();
    let sandbox = lake_of(&nights);
    let trend = |more: &str| sandbox.shell(&format!("ovq trend --fail-slower 5 {more}"));
    trend("--since 2026-01-15").exits(1);
    trend("--along tag.night --since 15").exits(1);
    let said = trend("")
        .exits(1)
        .says("run_command: <executable> → <executable> --log 11")
        .err;
    let (pooling, _) = after(&said, "one series, give ").split_once(';').unwrap();
    trend(pooling).exits(3);
    sandbox.shell(after(&said, "the new runs: ")).succeeds();
    trend("").succeeds();
}

#[test]
fn a_series_is_replaced_only_soon_and_on_its_own_kind_of_machine() {
    let old = case("old", &[(100.0, 10)]);
    let new = |days| between(case("new", &[(100.0, 30)]), days);
    gate(&[old.clone(), new(20..=24)].concat(), "").exits(1);
    gate(&[old.clone(), new(21..=25)].concat(), "").succeeds();
    gate(&[old[6..].to_vec(), new(11..=15)].concat(), "").succeeds();
    let elsewhere = changed(new(11..=15), 1, |night| night.processor = "Xeon");
    gate(&[old.clone(), elsewhere].concat(), "").succeeds();
    let without_the_metric = changed(new(11..=15), 1, |night| night.has_wall_time = false);
    gate(&[old, without_the_metric].concat(), "--metric wall_time_s").exits(1);
}

/// Cases that run beside another: one is added and later one is retired, a second problem has its
/// own directory, and another app comes and goes.
fn harmless_neighbours(rng: &mut Rng) -> Vec<Night> {
    let whole = [(rng.f64() * 500.0 + 20.0, 24)];
    let added_on = rng.u32(2..12);
    let mut nights = between(case("added", &whole), added_on..=24);
    nights.extend(between(case("retired", &whole), 1..=rng.u32(12..24)));
    for (directory, wall_s) in [("/big", 900.0), ("/small", 90.0)] {
        nights.extend(changed(case("mesh", &[(wall_s, 24)]), 1, |night| {
            night.directory = directory.into()
        }));
    }
    let visitor = between(history(&whole), added_on..=added_on + 6);
    nights.extend(changed(visitor, 1, |night| night.app = "other"));
    nights
}

/// Moves to other hosts, a crash that was fixed, and repeats of a night.
fn with_harmless_events(mut nights: Vec<Night>, rng: &mut Rng) -> Vec<Night> {
    if rng.bool() {
        let hosts = rng.u32(1..4);
        nights = changed(nights, rng.u32(2..24), |night| {
            night.host = format!("cn1{}", night.day % hosts)
        });
    }
    if rng.bool() {
        nights[rng.usize(1..10)].wall_s = 0.5;
    }
    if rng.bool() {
        nights.push(nights[rng.usize(10..15)].clone());
    }
    nights
}

#[test]
fn no_change_of_a_job_hides_its_slowdown_and_no_neighbour_fails_a_steady_one() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let along = if seed % 2 == 0 {
            "--along tag.night"
        } else {
            ""
        };
        let neighbours = harmless_neighbours(&mut rng);

        let steady = with_harmless_events(history(&[(100.0, 24)]), &mut rng);
        let outcome = gate(&[steady, neighbours.clone()].concat(), along);
        assert_eq!(outcome.code, Some(0), "seed {seed}: {outcome:#?}");

        let slower = with_harmless_events(history(&[(100.0, 18), (150.0, 6)]), &mut rng);
        let slower = changed(slower, 19, |night| match seed % 5 {
            0 => night.command += " --new",
            1 => night.command += &format!(" --job {}", night.day),
            2 => (night.threads, night.declared_threads) = (1, None),
            3 => (night.threads, night.declared_threads, night.wall_s) = (1, None, 0.4),
            _ => night.directory = "/moved".into(),
        });
        let alone = gate(&slower, along);
        assert!(matches!(alone.code, Some(1 | 3)), "seed {seed}: {alone:#?}");
        let together = gate(&[slower, neighbours].concat(), along);
        assert_eq!(together.code, alone.code, "seed {seed}: {together:#?}");
    }
}

/// Two runs of A and two of B.
fn pair(name: &str, times_s: [f64; 4]) -> Vec<Night> {
    case(name, &times_s.map(|time_s| (time_s, 1)))
}

#[test]
fn a_passing_pair_never_hides_a_plainly_slower_one() {
    let unchanged = pair("x", [100.0, 101.0, 100.5, 100.0]);
    let noisy = pair("y", [100.0, 120.0, 140.0, 175.0]);
    let sandbox = lake_of(&[unchanged.clone(), noisy].concat());
    sandbox
        .shell(COMPARE)
        .exits(1)
        .says("every run of B is at least 16.");
    sandbox.shell(&format!("{COMPARE}0")).succeeds();

    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let slowest_a = 100.0 + 30.0 * rng.f64();
        let fastest_b = slowest_a * (1.17 + 0.5 * rng.f64());
        let mut nights = pair(
            "y",
            [
                100.0,
                slowest_a,
                fastest_b,
                fastest_b * (1.0 + 0.3 * rng.f64()),
            ],
        );
        for name in 0..rng.u8(1..8) {
            nights.extend(pair(&name.to_string(), [(); 4].map(|()| 100.0 + rng.f64())));
        }
        let outcome = lake_of(&nights).shell(COMPARE);
        assert!(
            matches!(outcome.code, Some(1 | 3)),
            "seed {seed}: {outcome:#?}"
        );
    }
}

#[test]
fn a_plain_loser_is_behind_however_few_its_runs() {
    let sandbox = lake_of(&pair("x", [100.0, 130.0, 300.0, 700.0]));
    let ranking = sandbox.rows(["rank", "tag.night > 2"]);
    assert_eq!(column(&ranking, "verdict"), json!(["best", "behind"]));
}

#[test]
fn rank_goes_by_a_figure_that_is_a_tag() {
    let sandbox = lake_of(&pair("x", [100.0, 100.0, 90.0, 90.0]));
    for (night, figure) in [(1, "9.5"), (2, "9.6"), (3, "2.0e1"), (4, "21")] {
        let label = format!("ovq label -q 'tag.night = {night}' --tag solve={figure}");
        sandbox.shell(&label).succeeds();
    }
    let ranking = sandbox.rows([
        "rank",
        "tag.night > 2",
        "--metric",
        "tag.solve",
        "--better",
        "lower",
    ]);
    assert_eq!(column(&ranking, "median"), json!([9.55, 20.5]));
    assert_eq!(column(&ranking, "verdict"), json!(["best", "behind"]));
}

#[test]
fn a_suspect_gain_keeps_all_its_figures() {
    let sandbox = lake_of(&pair("x", [100.0, 100.0, 4.0, 4.0]));
    let pair = &sandbox.rows(["compare", "tag.night <= 2", "tag.night > 2"])[0];
    assert_eq!(pair["verdict"], "suspect");
    for column in ["speedup", "speedup_low", "speedup_high"] {
        assert_near(&pair[column], 25.0, 2.0);
    }
    for overall in [&[][..], &["--overall"]] {
        let ranking = sandbox.rows([&["rank", "tag.night > 2"], overall].concat());
        assert_eq!(ranking[1]["verdict"], "suspect");
        assert_near(&ranking[1]["relative"], 0.04, 0.001);
    }
    sandbox.ovq(["trend"]).prints("→ 4.0");

    let study = changed(history(&[(100.0, 1), (1.0, 1)]), 2, |night| {
        night.threads = 8
    });
    let layouts = lake_of(&study).rows(["scaling"]);
    assert_eq!(layouts[1]["verdict"], "suspect");
    assert_near(&layouts[1]["speedup"], 100.0, 1.0);
}
