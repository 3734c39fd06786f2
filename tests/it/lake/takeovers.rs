//! Suspends a writer at every step in turn, lets another take its lock and write, and continues
//! the first. The lake must then be as if the first had come before, after, or not at all.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::Value;
use std::process::Child;

const HOLDER: &str = "ovq-lake/.ovq/writer.lock";

/// Waits until it has either stopped or ended.
fn has_stopped(child: &Child) -> bool {
    loop {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        match status.rsplit_once(") ").unwrap().1.as_bytes()[0] {
            b'T' => return true,
            b'Z' => return false,
            _ => std::thread::sleep(std::time::Duration::from_millis(2)),
        }
    }
}

fn reset(sandbox: &Sandbox) {
    std::fs::remove_dir_all(sandbox.path("ovq-lake")).unwrap();
    sandbox.copy("original", "ovq-lake");
}

fn state(sandbox: &Sandbox) -> Vec<Value> {
    [
        sandbox.rows(["show run_id, tags"]),
        sandbox.rows(["from thread_functions count by run_id"]),
    ]
    .concat()
}

fn survives_a_takeover(first: &[&str], second: &[&str]) {
    let sandbox = Sandbox::new();
    let faults = sandbox.faults();
    sandbox.write("new.txt", Run::random(1).text());
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    sandbox.copy("ovq-lake", "original");
    let [before, after, not_at_all] =
        [&[first, second][..], &[second, first], &[second]].map(|commands| {
            reset(&sandbox);
            commands
                .iter()
                .for_each(|command| drop(sandbox.ovq(*command).succeeds()));
            state(&sandbox)
        });

    for flock in ["FLOCK", "NOFLOCK", "CACHED"] {
        let mut failures = 0;
        for step in 1.. {
            reset(&sandbox);
            let faulty = |arguments| {
                let mut command = sandbox.command(OVQ);
                command
                    .args(arguments)
                    .env("LD_PRELOAD", &faults)
                    .env(flock, "1");
                command
            };
            let suspended = faulty(first)
                .env("FAULT", "stop")
                .env("FAULT_STEP", step.to_string())
                .spawn()
                .unwrap();
            if !has_stopped(&suspended) {
                Outcome::from(suspended.wait_with_output().unwrap()).succeeds();
                break;
            }
            let place = format!("{flock}, step {step}");
            let _ = std::fs::remove_file(sandbox.path(HOLDER));
            Outcome::from(faulty(second).output().unwrap()).succeeds();
            sandbox
                .shell(&format!("kill -CONT {}", suspended.id()))
                .succeeds();
            let (outcome, now) = (
                Outcome::from(suspended.wait_with_output().unwrap()),
                state(&sandbox),
            );
            if outcome.code == Some(0) {
                assert!(now == before || now == after, "{place}: {now:?}");
            } else {
                assert!(
                    now == not_at_all && outcome.err.contains("the lock was cleared"),
                    "{place}: {outcome:?}"
                );
                failures += 1;
            }
            let verified = sandbox.ovq(["verify"]);
            assert_eq!(verified.code, Some(0), "{place}: {verified:?}");
        }
        assert!(
            failures >= 3,
            "{flock}: only {failures} steps came before the commit"
        );
    }
}

const LABEL: &[&str] = &["label", "app = heat3d", "--tag", "a=b"];
const REMOVE: &[&str] = &["remove", "workers = 4", "--yes"];
const INGEST: &[&str] = &["ingest", "new.txt", "-q"];

#[test]
fn a_late_label_brings_no_removed_run_back() {
    survives_a_takeover(LABEL, REMOVE);
}

#[test]
fn a_late_removal_undoes_no_label() {
    survives_a_takeover(REMOVE, LABEL);
}

#[test]
fn a_late_ingest_doubles_nothing() {
    survives_a_takeover(INGEST, INGEST);
}

#[test]
fn a_waiter_names_a_stopped_holder_and_verify_finds_no_damage_meanwhile() {
    use std::io::BufRead;
    let sandbox = Sandbox::new();
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    let (faults, mut was_named) = (sandbox.faults(), false);
    for step in 1.. {
        let mut label = sandbox.command(OVQ);
        label
            .args(["label", "app = heat3d", "--tag", &format!("step={step}")])
            .env("LD_PRELOAD", &faults);
        let mut holder = label
            .env("FAULT", "stop")
            .env("FAULT_STEP", step.to_string())
            .spawn()
            .unwrap();
        let is_stopped = has_stopped(&holder);
        sandbox.ovq(["verify"]).succeeds().prints("6 runs");
        let mut waiter = (step == 12).then(|| sandbox.command(OVQ).arg("compact").spawn().unwrap());
        if let Some(waiter) = &mut waiter {
            let notice = std::io::BufReader::new(waiter.stderr.as_mut().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap();
            was_named = notice.contains(&format!("process {}", holder.id()));
        }
        sandbox.shell(&format!("kill -CONT {}", holder.id()));
        assert!(
            holder.wait().unwrap().success()
                && waiter.is_none_or(|mut waiter| waiter.wait().unwrap().success())
        );
        if !is_stopped {
            break;
        }
    }
    assert!(was_named);
}
