//! What `advise` says of a history: which findings stay, which are no longer seen, and which were
//! fixed.

use super::advice::{healthy, scalar};
use crate::support::profiled::Experiment;
use crate::support::*;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// One run of a history, with four threads.
#[derive(Clone)]
struct Night {
    app: &'static str,
    day: u32,
    /// The value of the tag `build`.
    build: u32,
    parallel_s: f64,
    /// The functions that the first thread runs alone.
    serial: Vec<(&'static str, f64)>,
    command: &'static str,
    directory: &'static str,
    host: u32,
}

/// So many nights on which `read_mesh` took these seconds.
fn history(stretches: &[(u32, f64)]) -> Vec<Night> {
    let times = stretches
        .iter()
        .flat_map(|&(count, serial_s)| (0..count).map(move |_| serial_s));
    let nights = times.zip(0..).map(|(serial_s, day)| Night {
        app: "flow",
        day,
        build: day,
        parallel_s: 600.0,
        serial: Vec::from_iter((serial_s > 0.0).then_some(("read_mesh", serial_s))),
        command: "",
        directory: "/work",
        host: 1,
    });
    nights.collect()
}

impl Night {
    fn write(&self, sandbox: &Sandbox, number: u32) {
        let mut run = Experiment::even(self.app, 4, &[("step", "Exe", self.parallel_s)]);
        run.first_tid = 100 + 10 * number;
        run.day = self.day;
        for &(function, seconds) in &self.serial {
            run.threads[0].push((function, "Exe", seconds));
        }
        let folder = format!("in/{number}-{}", self.build);
        run.write(sandbox, &folder, 0);
        let config = json!({"config": {
            "executable": format!("./{}", self.app),
            "run_command": format!("<executable> {}", self.command),
            "run_directory": self.directory,
        }});
        sandbox.write(
            format!("{folder}/shared/run_0/config.json"),
            config.to_string(),
        );
        let host = format!("cn{}", self.host);
        for file in files_below(sandbox.path(&folder)) {
            let name = file.file_name().unwrap().to_str().unwrap();
            let content = sandbox.read(&file).replace("cn1", &host);
            std::fs::remove_file(&file).unwrap();
            sandbox.write(file.with_file_name(name.replace("cn1", &host)), content);
        }
    }
}

fn add(sandbox: &Sandbox, nights: &[Night]) {
    let first = entries(sandbox.path("in")).len() as u32;
    for (night, number) in nights.iter().zip(first..) {
        night.write(sandbox, number);
    }
    let pattern = "in/[0-9]+-(?<build>[0-9]+)/";
    sandbox
        .ovq(["ingest", "-q", "in", "--path-pattern", pattern])
        .succeeds();
}

fn lake_of(nights: &[Night]) -> Sandbox {
    let sandbox = Sandbox::new();
    add(&sandbox, nights);
    sandbox
}

fn serial_findings(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let mut rows = sandbox.rows([&["advise"], flags].concat());
    rows.retain(|row| row["kind"] == "serial");
    rows
}

#[track_caller]
fn assert_listed_and_not_fixed(sandbox: &Sandbox, subject: &str) {
    assert_eq!(
        column(&serial_findings(sandbox, &[]), "subject"),
        json!([subject])
    );
    assert_eq!(sandbox.rows(["advise", "--mended"]), [] as [Value; 0]);
}

#[test]
fn a_fix_is_measured_on_the_subject_and_on_the_wall_time() {
    let mut nights = history(&[(4, 300.0), (3, 0.0)]);
    for night in &mut nights[4..] {
        night.parallel_s = 500.0;
    }
    let sandbox = lake_of(&nights);
    let [fix] = &sandbox.rows(["advise", "--mended"])[..] else {
        panic!("one fix")
    };
    let runs = sandbox.rows(["show run_id sort started_at"]);
    let id = |day: usize| runs[day]["run_id"].clone();
    assert_eq!((&fix["before_run_id"], &fix["run_id"]), (&id(3), &id(4)));
    assert_eq!(
        (&fix["before_s"], &fix["after_s"]),
        (&json!(300.0), &json!(0.0))
    );
    assert_near(&fix["predicted_pct"], 25.0, 0.01);
    assert_near(&fix["realised_pct"], 33.33, 0.01);
    assert_near(&fix["wall_change_pct"], 44.44, 0.01);
    sandbox
        .ovq(["advise"])
        .says("no longer seen: 1 finding")
        .prints("serial code in read_mesh, a.c:1-99. Last seen on 2026-01-08")
        .prints("absent from 3 runs since");
}

#[test]
fn a_run_that_stopped_early_fixes_nothing() {
    let mut nights = history(&[(6, 300.0), (1, 0.0)]);
    nights[6].parallel_s = 90.0;
    assert_listed_and_not_fixed(&lake_of(&nights), "read_mesh");
}

#[test]
fn runs_that_crashed_do_not_count() {
    let mut nights = history(&[(4, 300.0), (4, 0.0)]);
    for night in &mut nights[4..] {
        night.parallel_s = 1.0;
    }
    let sandbox = lake_of(&nights);
    assert_listed_and_not_fixed(&sandbox, "read_mesh");
    sandbox.ovq(["advise"]).says("4 runs as suspect");
}

#[test]
fn reruns_of_an_old_build_are_older_along_the_builds() {
    let mut nights = history(&[(2, 0.0), (4, 300.0), (3, 0.0)]);
    for night in &mut nights[6..] {
        night.build = 1;
    }
    assert_listed_and_not_fixed(&lake_of(&nights[..7]), "read_mesh");
    let sandbox = lake_of(&nights);
    assert_eq!(serial_findings(&sandbox, &[]).len(), 0);
    assert_eq!(
        serial_findings(&sandbox, &["--along", "tag.build"]).len(),
        1
    );
    sandbox.ovq(["advise", "--along", "app, workers"]).exits(2);
}

#[test]
fn a_small_problem_in_another_directory_does_not_fix_a_large_one() {
    let mut small = history(&[(9, 0.0)]);
    for night in &mut small {
        night.directory = "/small";
        night.parallel_s = 100.0;
    }
    let nights = [history(&[(6, 300.0)]), small].concat();
    assert_listed_and_not_fixed(&lake_of(&nights), "read_mesh");
}

#[test]
fn a_renamed_function_is_not_fixed() {
    let mut nights = history(&[(6, 300.0)]);
    for night in &mut nights[3..] {
        night.serial = vec![("load_mesh", 297.0)];
    }
    let sandbox = lake_of(&nights);
    assert_listed_and_not_fixed(&sandbox, "load_mesh");
    sandbox.ovq(["advise"]).prints("read_mesh");
}

#[test]
fn no_fix_comes_from_a_slower_run_or_from_one_of_the_same_time() {
    let mut slower = history(&[(1, 300.0), (1, 0.0)]);
    slower[1].parallel_s = 2700.0;
    let mut simultaneous = history(&[(1, 0.0), (1, 300.0)]);
    simultaneous[1].day = 0;
    for nights in [slower, simultaneous] {
        let sandbox = lake_of(&nights);
        assert_eq!(sandbox.rows(["advise", "--mended"]), [] as [Value; 0]);
        sandbox.ovq(["advise"]).says("no longer seen: 1 finding");
    }
}

#[test]
fn a_finding_that_has_shrunk_is_priced_as_it_is_now() {
    let sandbox = lake_of(&history(&[(5, 300.0), (3, 40.0)]));
    let finding = &serial_findings(&sandbox, &[])[0];
    assert_eq!(finding["runs"], 3);
    assert_near(&finding["gain_pct"], 100.0 * 30.0 / 640.0, 0.01);
    sandbox
        .ovq(["advise"])
        .prints("of the cost of 3 runs of flow, without 5 older");
    assert_eq!(serial_findings(&sandbox, &["--all"])[0]["runs"], 8);
    assert_eq!(sandbox.rows(["advise", "--mended"])[0]["after_s"], 40.0);
}

#[test]
fn a_newer_run_that_could_not_show_a_finding_does_not_remove_it() {
    let sandbox = Sandbox::new();
    scalar().write(&sandbox, "in/before", 0);
    let after = Experiment {
        day: 2,
        threads: vec![vec![("solve", "Exe", 450.0)]; 4],
        ..healthy()
    };
    after.write(&sandbox, "in/after", 0);
    let fix = &sandbox.rows(["advise", "in", "--mended"])[0];
    assert_eq!(
        (&fix["before_s"], &fix["after_s"]),
        (&json!(720.0), &json!(360.0))
    );
    assert_near(&fix["predicted_pct"], 60.0, 0.01);

    std::fs::remove_file(sandbox.path("in/after/shared/run_0/expert_loops.csv")).unwrap();
    assert_eq!(
        column(&sandbox.rows(["advise", "in"]), "kind"),
        json!(["vectorise"])
    );
    assert!(sandbox.rows(["advise", "in", "--mended"]).is_empty());
}

#[test]
fn two_fixes_of_one_change_each_get_their_own_gain() {
    // The folder also has later builds, of which the slowest has the first fault again.
    let fixes = Sandbox::new().rows(["advise", "--mended", "examples/wave"]);
    assert_eq!(
        column(&fixes, "subject"),
        json!(["stencil", "apply_boundaries"])
    );
    for fix in &fixes {
        assert_near(&fix["realised_pct"], 22.5, 2.0);
        assert_near(&fix["wall_change_pct"], 50.9, 1.0);
    }
}

#[test]
fn a_sum_over_several_apps_says_so() {
    let mut nights = history(&[(2, 300.0), (1, 100.0)]);
    nights[2].app = "other";
    lake_of(&nights)
        .ovq(["advise", "--by", "workers"])
        .prints("4 (2 apps): serial code in read_mesh, a.c:1-99 (worst in flow)")
        .prints("of the cost of all 3 runs of this group");
}

/// Twelve nights of up to three problems, which are added, retired, changed and moved. Their
/// functions are fixed, renamed or broken again, and some runs crash or repeat an old build.
fn random_history(rng: &mut Rng) -> Vec<Night> {
    let mut nights = Vec::new();
    for command in ["a.in", "b.in", "c.in"].into_iter().take(rng.usize(1..=3)) {
        let mut night = history(&[(1, 300.0)]).remove(0);
        night.command = command;
        let oldest = night.clone();
        for day in rng.u32(..5)..rng.u32(8..=12) {
            match rng.u8(..12) {
                0 => night.serial.clear(),
                1 => night.serial = vec![("load_mesh", 300.0)],
                2 => night.serial = vec![("read_mesh", 40.0), ("write_fields", 200.0)],
                3 => night.host += 1,
                4 if command == "a.in" => night.command = "a.in --verbose",
                _ => {}
            }
            let mut run = match rng.u8(..10) {
                0 => oldest.clone(),
                1 => cut_short(&night, [1.0, 90.0][rng.usize(..2)]),
                _ => night.clone(),
            };
            run.day = day;
            run.parallel_s += f64::from(rng.u32(..3));
            nights.push(run);
        }
    }
    nights
}

fn cut_short(night: &Night, parallel_s: f64) -> Night {
    Night {
        parallel_s,
        serial: Vec::new(),
        ..night.clone()
    }
}

fn names(rows: &[Value]) -> BTreeSet<String> {
    let name = |row: &Value| format!("{} {}", row["kind"], row["subject"]);
    rows.iter().map(name).collect()
}

fn count_of_gone(outcome: &Outcome) -> usize {
    let rest = outcome.err.split_once("no longer seen: ");
    rest.map_or(0, |(_, rest)| {
        rest.split(' ').next().unwrap().parse().unwrap()
    })
}

#[test]
fn nothing_vanishes_and_each_fix_is_real_in_generated_histories() {
    let mut gone_in_all = 0;
    let mut fixes_in_all = 0;
    for seed in 0..25 {
        let sandbox = lake_of(&random_history(&mut Rng::with_seed(seed)));
        let all = names(&sandbox.rows(["advise", "--all"]));
        let outcome = sandbox.ovq(["advise", "--format", "json"]).succeeds();
        let listed = names(outcome.json().as_array().unwrap());
        assert!(listed.is_subset(&all), "seed {seed}");
        assert_eq!(
            listed.len() + count_of_gone(&outcome),
            all.len(),
            "seed {seed}"
        );
        gone_in_all += count_of_gone(&outcome);

        let runs = sandbox.rows(["show run_id, run_date, run_command, wall_time_s"]);
        for fix in sandbox.rows(["advise", "--mended"]) {
            let run = |column| {
                runs.iter()
                    .find(|run| run["run_id"] == fix[column])
                    .unwrap()
            };
            let before = run("before_run_id");
            let after = run("run_id");
            assert_eq!(before["run_command"], after["run_command"], "seed {seed}");
            assert!(
                before["run_date"].as_str() < after["run_date"].as_str(),
                "seed {seed}"
            );
            assert!(
                after["wall_time_s"].as_f64() > Some(10.0),
                "seed {seed}: {fix}"
            );
            let realised_pct = fix["realised_pct"].as_f64().unwrap();
            let wall_pct = fix["wall_change_pct"].as_f64().unwrap();
            assert!(
                (2.0..=wall_pct).contains(&realised_pct),
                "seed {seed}: {fix}"
            );
            fixes_in_all += 1;
        }
    }
    assert!(
        gone_in_all >= 5 && fixes_in_all >= 3,
        "{gone_in_all}, {fixes_in_all}"
    );
}

#[test]
fn one_run_never_overturns_three_in_generated_histories() {
    for seed in 0..25 {
        let mut rng = Rng::with_seed(seed);
        let mut nights = random_history(&mut rng);
        let mut night = nights[rng.usize(..nights.len())].clone();
        night.parallel_s = 600.0;
        night.serial = vec![("planted", 300.0)];
        for day in 12..15 {
            nights.push(Night {
                day,
                ..night.clone()
            });
        }
        let mut last = cut_short(&night, [1.0, 90.0, 600.0, 3000.0][rng.usize(..4)]);
        last.day = rng.u32(14..17);
        last.host += rng.u32(..2);
        nights.push(last);

        let sandbox = lake_of(&nights);
        let is_planted = |row: &Value| row["subject"] == "planted";
        let findings = serial_findings(&sandbox, &[]);
        let planted = findings.iter().find(|row| is_planted(row));
        assert_eq!(
            planted.map(|row| &row["runs"]),
            Some(&json!(3)),
            "seed {seed}"
        );
        assert!(
            !sandbox.rows(["advise", "--mended"]).iter().any(is_planted),
            "seed {seed}"
        );
    }
}
