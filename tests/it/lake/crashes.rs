//! Stops a real process at every step of every kind of write: by SIGKILL, by Ctrl-C and by a full
//! disk. faults.c does the stopping.

use crate::support::synthetic::Run;
use crate::support::*;
use ovq::{Lake, Query};
use std::collections::BTreeMap;

/// Each run's labels and its numbers of rows, as a reader sees them.
type State = BTreeMap<String, String>;

fn state(sandbox: &Sandbox) -> State {
    let Ok(lake) = Lake::open(sandbox.path("ovq-lake")) else {
        return State::new();
    };
    let by_run = |query: &str| {
        let table = lake.query(&Query::parse(query).unwrap()).unwrap();
        let cells = |row: ovq::Row<'_>| {
            let mut cells = table
                .columns()
                .map(|name| row.get(name).unwrap().to_string());
            (cells.next().unwrap(), cells.collect::<Vec<_>>().join(" "))
        };
        table.rows().map(cells).collect::<State>()
    };
    let mut state = by_run("show run_id, app, tags, threads");
    assert_eq!(
        state,
        by_run("from threads groupby run_id, app, tags show count()")
    );
    for table in ["thread_functions", "functions", "loops"] {
        for (id, rows) in by_run(&format!("from {table} groupby run_id show count()")) {
            *state.get_mut(&id).unwrap() += &format!(" {rows}");
        }
    }
    state
}

/// Six reports in `in`, and a lake with a part for each list of arguments.
fn lake_of(parts: &[&[&str]]) -> Sandbox {
    let sandbox = Sandbox::new();
    for seed in 0..6 {
        sandbox.write(format!("in/{seed}"), Run::random(seed).text());
    }
    for inputs in parts {
        sandbox.ovq([&["ingest"], *inputs].concat()).succeeds();
    }
    sandbox
}

fn survives_every_fault(sandbox: Sandbox, command: &[&str]) {
    let faults = sandbox.faults();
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
                .env("LD_PRELOAD", &faults)
                .env("FAULT", fault)
                .env("FAULT_STEP", step.to_string());
            let outcome = Outcome::from(faulty.output().unwrap());
            let (now, place) = (state(&sandbox), format!("{fault} at step {step}"));
            let is_full = outcome.err.contains("No space");
            match outcome.code {
                // The commit stands even if the clean-up after it fails.
                Some(0) if is_full => assert!(now == after, "{place}"),
                Some(0) => {
                    assert!(step > 8 && now == after, "{place}");
                    break;
                }
                code => assert!(code == is_full.then_some(1), "{place}: {outcome:?}"),
            }
            for id in before.keys().chain(after.keys()) {
                assert!(
                    [before.get(id), after.get(id)].contains(&now.get(id)),
                    "{place}: run {id} is neither as it was nor as it will be"
                );
            }
            for part in STORED.iter().flat_map(|table| sandbox.parts(table)) {
                assert!(
                    std::fs::read(&part).unwrap().ends_with(b"PAR1"),
                    "{place}: {part:?} is not whole"
                );
            }
            sandbox.ovq(command).succeeds();
            // A command that finds nothing left to do does not write.
            sandbox.ovq(["upgrade"]).succeeds();
            let verified = Lake::open(sandbox.path("ovq-lake"))
                .unwrap()
                .verify()
                .unwrap();
            assert!(
                verified.problems.is_empty() && state(&sandbox) == after,
                "{place}: {verified:?}"
            );
        }
    }
}

const THREE_PARTS: &[&[&str]] = &[
    &["in/0", "in/1"],
    &["in/2"],
    &["in/3", "in/4", "examples/heat3d"],
];

#[test]
fn the_first_commit_survives() {
    survives_every_fault(lake_of(&[]), &["ingest", "in", "-q"]);
}

#[test]
fn a_later_commit_survives() {
    survives_every_fault(lake_of(THREE_PARTS), &["ingest", "in", "-q"]);
}

#[test]
fn a_replacement_survives() {
    survives_every_fault(
        lake_of(THREE_PARTS),
        &[
            "ingest",
            "in/1",
            "in/4",
            "in/5",
            "--replace",
            "--app",
            "new",
            "-q",
        ],
    );
}

#[test]
fn a_compaction_survives() {
    survives_every_fault(lake_of(THREE_PARTS), &["compact"]);
}

#[test]
fn a_removal_survives() {
    survives_every_fault(
        lake_of(THREE_PARTS),
        &["remove", "source in (in/1, in/2)", "--yes"],
    );
}

#[test]
fn an_upgrade_survives() {
    for format in 1..=4 {
        let sandbox = Sandbox::new();
        sandbox.copy(
            project(&format!("tests/fixtures/lake-format-{format}")),
            "ovq-lake",
        );
        survives_every_fault(sandbox, &["upgrade"]);
    }
}

#[test]
fn a_relabelling_survives() {
    let command = ["label", "source != in/2", "--app", "new", "--tag", "a=b"];
    survives_every_fault(lake_of(THREE_PARTS), &command);
}

#[test]
fn an_enrichment_survives() {
    let sandbox = lake_of(&[&["examples/heat3d", "--no-functions", "--tag", "a=b"]]);
    survives_every_fault(sandbox, &["ingest", "examples/heat3d", "in/0", "-q"]);
}

#[test]
fn a_merge_of_two_lakes_survives() {
    let sandbox = lake_of(&[&["in/0"], &["in", "examples/heat3d", "--lake", "theirs"]]);
    survives_every_fault(sandbox, &["ingest", "theirs", "-q"]);
}

#[test]
fn a_nightly_compaction_survives() {
    let sandbox = lake_of(&[&["in/0"], &["in/1"], &["in/2"], &["in/3"], &["in/4"]]);
    survives_every_fault(sandbox, &["ingest", "in/5", "--compact", "-q"]);
}
