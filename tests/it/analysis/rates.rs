//! How often `compare` and `trend` are right, on 3% log-normal noise with one run in twenty slowed
//! by 20 to 60%. docs/decisions.md has the figures, which `--nocapture` prints.

use crate::support::synthetic::Run;
use crate::support::*;
use fastrand::Rng;
use ovq::{CompareOptions, Lake, Reports, Table, TrendOptions};

#[derive(Clone, Copy, Debug)]
enum Noise {
    Usual,
    /// 1%, and three runs in ten 12% slower.
    TwoModes,
    /// 3%, with a correlation of 0.7 between nights.
    Sticky,
    /// 2% on a run of 0.12 s.
    Coarse,
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

impl Noise {
    /// A wall time in hundredths for each of `levels`.
    fn times(self, rng: &mut Rng, levels: &[f64]) -> Vec<u32> {
        let mut state = if matches!(self, Self::Sticky) {
            normal(rng)
        } else {
            0.0
        };
        let time = |level: &f64| {
            let hundredths = match self {
                Self::Usual => {
                    let usual = 100_000.0 * (0.03 * normal(rng)).exp();
                    usual
                        * if rng.u8(..20) == 0 {
                            1.2 + 0.4 * rng.f64()
                        } else {
                            1.0
                        }
                }
                Self::TwoModes => {
                    100_000.0
                        * (0.01 * normal(rng)).exp()
                        * if rng.f64() < 0.3 { 1.12 } else { 1.0 }
                }
                Self::Sticky => {
                    state = 0.7 * state + 0.51_f64.sqrt() * normal(rng);
                    100_000.0 * (0.03 * state).exp()
                }
                Self::Coarse => 12.0 * (0.02 * normal(rng)).exp(),
            };
            (level * hundredths).round() as u32
        };
        levels.iter().map(time).collect()
    }
}

/// `count` series, the hosts `0`, `1` and so on, with a run at each of `levels`. The run's place is
/// its `run_index`.
fn lake_of(count: usize, levels: &[f64]) -> Lake {
    lake_with(&noisy_series(count, levels, Noise::Usual).concat())
}

/// The text of each series' report.
fn noisy_series(count: usize, levels: &[f64], noise: Noise) -> Vec<String> {
    let mut rng = Rng::with_seed(levels.len() as u64);
    let report = |series: usize| {
        let mut text = String::new();
        for (at, wall) in noise.times(&mut rng, levels).into_iter().enumerate() {
            let run = Run::timed(&format!("{series:05}"), 100 + at as u32, 1, wall).text();
            text += if at == 0 {
                &run
            } else {
                run.split_once('\n').unwrap().1
            };
        }
        text
    };
    (0..count).map(report).collect()
}

fn lake_with(text: &str) -> Lake {
    let sandbox = Sandbox::new();
    sandbox.write("runs.txt", text);
    Lake::from_reports(&Reports::read([sandbox.path("runs.txt")], &Default::default()).unwrap())
        .unwrap()
}

fn compare(lake: &Lake, runs: usize, options: &CompareOptions) -> ovq::Comparison {
    let [a, b] = ["<", ">="].map(|sign| lake.select(&format!("run_index {sign} {runs}")).unwrap());
    a.compare(&b, options).unwrap()
}

fn share_called_worse(runs: usize, slowdown: f64) -> f64 {
    let lake = lake_of(1000, &[vec![1.0; runs], vec![slowdown; runs]].concat());
    let found = compare(&lake, runs, &CompareOptions::default());
    let worse = found
        .table()
        .rows()
        .filter(|pair| pair.get("verdict") == Some(ovq::Value::Text("worse")));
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
        let pairs = noisy_series(20 * 200, &vec![1.0; 2 * runs], Noise::Usual);
        let options = CompareOptions::default().tolerance(2.0);
        let mut failed = 0.0;
        let mut not_judged = 0.0;
        for suite in pairs.chunks(20) {
            let found = compare(&lake_with(&suite.concat()), runs, &options);
            if found.worse_by_more_than(2.0) > 0 {
                failed += 1.0 / 200.0;
            } else if found.check_sight().is_err() {
                not_judged += 1.0 / 200.0;
            }
        }
        println!(
            "{runs} runs a side: {failed:.3} of the suites fail, {not_judged:.3} are not judged"
        );
        assert!(failed <= 0.05);
        assert!(not_judged <= if runs == 2 { 0.1 } else { 0.02 });
    }
}

/// The share of 500 series of 60 nights whose changes are within two nights of each of `steps`.
fn share_with_steps(steps: &[usize], level: impl Fn(usize) -> f64) -> f64 {
    let lake = lake_of(500, &(0..60).map(level).collect::<Vec<_>>());
    let trend = lake
        .all()
        .trend(&TrendOptions::default().along("run_index").unwrap())
        .unwrap();
    let changes: &Table = trend.table();
    let is_right = |series: &usize| {
        let host = format!("{series:05}");
        let own = changes
            .rows()
            .filter(|change| change.get("hosts") == Some(ovq::Value::Text(&host)));
        let found: Vec<_> = own
            .map(|change| change.get("at").unwrap().as_f64().unwrap() as usize)
            .collect();
        found.len() == steps.len()
            && found
                .iter()
                .zip(steps)
                .all(|(at, step)| at.abs_diff(*step) <= 2)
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

/// Of 400 series of 60 nights, each gated by itself: the shares that trip, and that have a change.
fn shares_tripped_and_changed(noise: Noise, last_ten: f64) -> [f64; 2] {
    let levels = [vec![1.0; 50], vec![last_ten; 10]].concat();
    let options = TrendOptions::default().along("run_index").unwrap();
    let mut shares = [0.0; 2];
    for series in noisy_series(400, &levels, noise) {
        let trend = lake_with(&series).all().trend(&options).unwrap();
        shares[0] += f64::from(trend.worse_by_more_than(5.0) > 0) / 400.0;
        shares[1] += f64::from(!trend.table().is_empty()) / 400.0;
    }
    println!("{noise:?} noise, {last_ten} times as slow: {shares:.3?} trip and change");
    shares
}

#[test]
fn the_gate_of_trend_holds_under_every_noise() {
    for noise in [Noise::Usual, Noise::TwoModes, Noise::Sticky, Noise::Coarse] {
        let [false_alarms, changed] = shares_tripped_and_changed(noise, 1.0);
        assert!(false_alarms <= 0.05 && changed < 0.15);
        assert!(shares_tripped_and_changed(noise, 1.2)[0] >= 0.95);
    }
}

#[test]
fn rank_calls_few_equal_builds_behind_and_most_slower_ones() {
    const RUNS: usize = 8;
    let behind = |builds: &[f64], wanted: std::ops::Range<usize>| {
        let levels: Vec<_> = builds.iter().flat_map(|&level| [level; RUNS]).collect();
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(25));
        let mut text = String::new();
        for series in 0..4000 / builds.len() / 2 {
            for (at, wall) in Noise::Usual
                .times(&mut rng, &levels)
                .into_iter()
                .enumerate()
            {
                text += &Run {
                    command: format!("<executable> {}", at / RUNS),
                    ..Run::timed(&format!("{series:05}"), 100 + at as u32, 1, wall)
                }
                .text();
            }
        }
        sandbox.write("runs.txt", text);
        let mut rows = sandbox.rows(["rank", "run_command", "runs.txt", "--match", "hosts"]);
        rows.retain(|row| {
            wanted.contains(
                &row["run_command"]
                    .as_str()
                    .unwrap()
                    .rsplit(' ')
                    .next()
                    .unwrap()
                    .parse()
                    .unwrap(),
            )
        });
        rows.iter().filter(|row| row["verdict"] == "behind").count() as f64 / rows.len() as f64
    };
    let dozen = [[1.0; 6], [1.15; 6]].concat();
    let equal = [
        behind(&[1.0; 2], 0..2),
        behind(&[1.0; 12], 0..12),
        behind(&dozen, 0..6),
    ];
    let slower = [
        behind(&[1.0, 1.15], 1..2),
        behind(&dozen, 6..12),
        behind(&[[1.0; 11].as_slice(), &[1.15]].concat(), 11..12),
    ];
    println!("rank: equal builds called behind {equal:.3?}, slower ones {slower:.3?}");
    assert!(equal.iter().all(|&rate| rate <= 0.05) && slower.iter().all(|&rate| rate >= 0.85));
}
