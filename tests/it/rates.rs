//! How often `compare` and `trend` are right, on 3% log-normal noise with one run in twenty slowed
//! by 20 to 60%. docs/decisions.md has the figures, which `--nocapture` prints.

use crate::support::*;
use crate::synthetic::Run;
use fastrand::Rng;
use ovq::{CompareOptions, Lake, Reports, Table, TrendOptions};

fn noisy(rng: &mut Rng, level: f64) -> u32 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    let slowed = if rng.u8(..20) == 0 { 1.2 + 0.4 * rng.f64() } else { 1.0 };
    (100_000.0 * level * (0.03 * normal).exp() * slowed) as u32
}

/// `count` series, the hosts `0`, `1` and so on, with a run at each of `levels`. The run's place is
/// its `run_index`.
fn lake_of(count: usize, levels: &[f64]) -> Lake {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(levels.len() as u64));
    let mut text = String::new();
    for series in 0..count {
        for (at, &level) in levels.iter().enumerate() {
            let run =
                Run::timed(&format!("{series:05}"), 100 + at as u32, 1, noisy(&mut rng, level))
                    .text();
            text += if at == 0 { &run } else { run.split_once('\n').unwrap().1 };
        }
    }
    sandbox.write("runs.txt", text);
    Lake::from_reports(&Reports::read([sandbox.path("runs.txt")], &Default::default()).unwrap())
        .unwrap()
}

fn compare(lake: &Lake, runs: usize, hosts: &str) -> ovq::Comparison {
    let [a, b] = ["<", ">="]
        .map(|sign| lake.select(&format!("run_index {sign} {runs} and {hosts}")).unwrap());
    a.compare(&b, &CompareOptions::default()).unwrap()
}

fn share_called_worse(runs: usize, slowdown: f64) -> f64 {
    let lake = lake_of(1000, &[vec![1.0; runs], vec![slowdown; runs]].concat());
    let found = compare(&lake, runs, "true");
    let worse =
        found.table().rows().filter(|pair| pair.get("verdict") == Some(ovq::Value::Text("worse")));
    let share = worse.count() as f64 / 1000.0;
    println!("{runs} runs a side, {slowdown} times as slow: {share} called worse");
    share
}

#[test]
fn slowdowns_of_a_tenth_are_found() {
    for (runs, least) in [(5, 0.70), (10, 0.95), (30, 0.99)] {
        assert!(share_called_worse(runs, 1.1) >= least);
    }
}

#[test]
fn equal_pairs_are_rarely_called_worse() {
    for runs in [2, 3, 4, 5, 10, 30] {
        assert!(share_called_worse(runs, 1.0) <= 0.05);
    }
}

#[test]
fn equal_suites_of_twenty_pairs_rarely_trip_the_gate() {
    for runs in [2, 3, 5, 10] {
        let lake = lake_of(20 * 200, &vec![1.0; 2 * runs]);
        let trips = |suite: &usize| {
            let hosts = format!("hosts between '{:05}' and '{:05}'", 20 * suite, 20 * suite + 19);
            compare(&lake, runs, &hosts).worse_by_more_than(2.0) > 0
        };
        let share = (0..200).filter(trips).count() as f64 / 200.0;
        println!("{runs} runs a side: {share} of the suites trip");
        assert!(share <= 0.05);
    }
}

/// The share of 500 series of 60 nights whose changes are within two nights of each of `steps`.
fn share_with_steps(steps: &[usize], level: impl Fn(usize) -> f64) -> f64 {
    let lake = lake_of(500, &(0..60).map(level).collect::<Vec<_>>());
    let trend = lake.all().trend(&TrendOptions::default().along("run_index").unwrap()).unwrap();
    let changes: &Table = trend.table();
    let is_right = |series: &usize| {
        let host = format!("{series:05}");
        let own =
            changes.rows().filter(|change| change.get("hosts") == Some(ovq::Value::Text(&host)));
        let found: Vec<_> =
            own.map(|change| change.get("at").unwrap().as_f64().unwrap() as usize).collect();
        found.len() == steps.len()
            && found.iter().zip(steps).all(|(at, step)| at.abs_diff(*step) <= 2)
    };
    let share = (0..500).filter(is_right).count() as f64 / 500.0;
    println!("steps at {steps:?}: {share} right");
    share
}

#[test]
fn steps_are_placed_and_flat_series_and_outliers_are_left_alone() {
    for step in [15, 30, 48] {
        assert!(share_with_steps(&[step], |night| if night < step { 1.0 } else { 1.1 }) >= 0.9);
    }
    assert!(share_with_steps(&[], |_| 1.0) >= 0.95);
    assert!(share_with_steps(&[], |night| if night == 30 { 3.0 } else { 1.0 }) >= 0.95);
    assert!(share_with_steps(&[20, 40], |night| [1.0, 1.15, 0.95][night / 20]) >= 0.9);
}
