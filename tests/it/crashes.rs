//! Stops a real process at every step of every kind of write: by SIGKILL, by Ctrl-C and by a full
//! disk. faults.c does the stopping.

use crate::support::*;
use crate::synthetic::Run;
use ovq::{Lake, Query};
use std::collections::BTreeMap;

/// Each run's app and rows, as a reader sees them.
type State = BTreeMap<String, (String, String)>;

fn state(sandbox: &Sandbox) -> State {
    let Ok(lake) = Lake::open(sandbox.path("ovq-lake")) else { return State::new() };
    let [threads, runs] =
        ["from threads groupby run_id, app show count() as n", "show run_id, app, threads as n"]
            .map(|query| {
                let table = lake.query(&Query::parse(query).unwrap()).unwrap();
                let cells = |row: ovq::Row<'_>| {
                    ["run_id", "app", "n"].map(|name| row.get(name).unwrap().to_string())
                };
                table.rows().map(cells).map(|[id, app, rows]| (id, (app, rows))).collect::<Vec<_>>()
            });
    assert_eq!(threads, runs, "threads and runs disagree");
    runs.into_iter().collect()
}

/// `parts` says which of six runs each part of the lake holds beforehand.
fn survives_every_fault(parts: &[&[&str]], command: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox
        .shell(&format!(
            "cc -shared -fPIC -o faults.so '{}' -ldl",
            project("tests/it/faults.c").display()
        ))
        .succeeds();
    (0..6).for_each(|seed| sandbox.write(format!("in/{seed}"), Run::random(seed).text()));
    parts.iter().for_each(|inputs| drop(sandbox.ovq([&["ingest"], *inputs].concat()).succeeds()));
    sandbox.copy("ovq-lake", "original");
    let before = state(&sandbox);
    sandbox.ovq(command).succeeds();
    let after = state(&sandbox);

    for fault in ["kill", "interrupt", "full"] {
        for step in 1.. {
            std::fs::remove_dir_all(sandbox.path("ovq-lake")).unwrap();
            sandbox.copy("original", "ovq-lake");
            let mut faulty = sandbox.command(OVQ);
            faulty
                .args(command)
                .env("LD_PRELOAD", sandbox.path("faults.so"))
                .env("FAULT", fault)
                .env("FAULT_STEP", step.to_string());
            let outcome = Outcome::from(faulty.output().unwrap());
            let (now, place) = (state(&sandbox), format!("{fault} at step {step}"));
            if outcome.code == Some(0) {
                assert!(step > 8 && now == after, "{place}");
                break;
            }
            assert!(
                if fault == "full" {
                    outcome.code == Some(1) && outcome.err.contains("No space")
                } else {
                    outcome.code.is_none()
                },
                "{place}: {outcome:?}"
            );
            for id in before.keys().chain(after.keys()) {
                assert!(
                    [before.get(id), after.get(id)].contains(&now.get(id)),
                    "{place}: run {id} is neither as it was nor as it will be"
                );
            }
            for part in [sandbox.parts("threads"), sandbox.parts("runs")].concat() {
                assert!(
                    std::fs::read(&part).unwrap().ends_with(b"PAR1"),
                    "{place}: {part:?} is not whole"
                );
            }
            sandbox.ovq(command).succeeds();
            // A removal that finds nothing left to remove does not write.
            sandbox.ovq(["ingest", "in/0"]).succeeds();
            let verified = Lake::open(sandbox.path("ovq-lake")).unwrap().verify().unwrap();
            assert!(
                verified.problems.is_empty() && state(&sandbox) == after,
                "{place}: {verified:?}"
            );
        }
    }
}

const THREE_PARTS: &[&[&str]] = &[&["in/0", "in/1"], &["in/2"], &["in/3", "in/4"]];

#[test]
fn the_first_commit_survives() {
    survives_every_fault(&[], &["ingest", "in", "-q"]);
}

#[test]
fn a_later_commit_survives() {
    survives_every_fault(THREE_PARTS, &["ingest", "in", "-q"]);
}

#[test]
fn a_replacement_survives() {
    survives_every_fault(
        THREE_PARTS,
        &["ingest", "in/1", "in/4", "in/5", "--replace", "--app", "new", "-q"],
    );
}

#[test]
fn a_compaction_survives() {
    survives_every_fault(THREE_PARTS, &["compact"]);
}

#[test]
fn a_removal_survives() {
    survives_every_fault(THREE_PARTS, &["remove", "source in (in/1, in/2)", "--yes"]);
}
