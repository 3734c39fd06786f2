//! Removal, compaction, verification, and lakes that are damaged, foreign or old.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;
use std::fs;
use std::os::unix::process::CommandExt;

fn name(path: &std::path::Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[test]
fn remove_shows_the_runs_and_needs_a_yes() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["remove", "app = amg"])
        .exits(2)
        .prints("714925a8")
        .says("--yes");
    assert_eq!(sandbox.rows(["from runs"]).len(), 5);
    sandbox
        .ovq(["remove", "app = amg", "--yes"])
        .succeeds()
        .says("Removed 2 runs");
    assert_eq!(
        column(&sandbox.rows(["from threads groupby app"]), "app"),
        json!(["haccmk", "kripke", "openradioss"])
    );
    sandbox.ovq(["remove", "true", "--yes"]).succeeds();
    sandbox
        .ovq(["from processes groupby app"])
        .succeeds()
        .says("there are no runs");
    sandbox
        .ovq(["ingest", "examples/reports", "--restore"])
        .succeeds()
        .says("Added 5 runs");
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
fn compaction_is_suggested_and_changes_no_row() {
    let sandbox = Sandbox::new();
    let ingest = |seed| {
        sandbox.write("run.txt", Run::random(seed).text());
        sandbox
            .ovq(["ingest", "run.txt", "-f", "json"])
            .succeeds()
            .err
            .contains("ovq compact")
    };
    let suggested: Vec<_> = (0..34).map(ingest).collect();
    assert!(!suggested[5] && suggested[33]);
    let before = sandbox.rows(["from threads"]);
    sandbox.ovq(["compact"]).succeeds().says("34 parts into 1");
    assert!(sandbox.rows(["from threads"]) == before);
    assert_eq!(
        [sandbox.parts("threads").len(), sandbox.parts("runs").len()],
        [1, 1]
    );
}

#[test]
fn a_run_stored_twice_counts_once_until_compaction_drops_it() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq([
            "ingest",
            "examples/reports/amg-glued.txt",
            "examples/heat3d",
            "--lake",
            "other",
        ])
        .succeeds();
    STORED
        .iter()
        .for_each(|table| sandbox.copy(format!("other/{table}"), &format!("ovq-lake/{table}")));
    let counts = || {
        ["runs", "processes", "threads"].map(|table| {
            sandbox.rows([format!("from {table} show count()").as_str()])[0]["count"].clone()
        })
    };
    let before = counts();
    assert_eq!([&before[0], &before[2]], [11, 677]);
    sandbox.ovq(["verify"]).exits(1).says("stored twice");
    sandbox
        .ovq(["compact"])
        .succeeds()
        .says("dropped 1 duplicate");
    sandbox.ovq(["verify"]).succeeds();
    assert_eq!(counts(), before);
}

#[test]
fn a_missing_or_wrong_runs_file_is_derived_again() {
    let sandbox = Sandbox::with_samples();
    let (runs_file, before) = (sandbox.parts("runs").remove(0), sandbox.rows(["from runs"]));
    fs::remove_file(&runs_file).unwrap();
    assert_eq!(sandbox.rows(["from runs"]), before);
    sandbox
        .ovq(["verify"])
        .exits(1)
        .says("runs file is missing");
    sandbox
        .ovq(["ingest", "examples/heat3d", "--lake", "other"])
        .succeeds();
    for (content, problem) in [
        (b"junk".to_vec(), "corrupt"),
        (
            fs::read(&entries(sandbox.path("other/runs"))[0]).unwrap(),
            "disagrees",
        ),
    ] {
        fs::write(&runs_file, content).unwrap();
        sandbox
            .ovq(["verify"])
            .exits(1)
            .says(problem)
            .says(name(&runs_file));
        sandbox.ovq(["verify", "--repair"]).succeeds();
        assert_eq!(sandbox.rows(["from runs"]), before);
    }
}

#[test]
fn a_corrupt_part_is_named_and_kept() {
    let sandbox = Sandbox::with_samples();
    let part = sandbox.parts("threads").remove(0);
    let whole = fs::read(&part).unwrap();
    let mut zeroed = whole.clone();
    zeroed[4..4000].fill(0);
    for damaged in [&whole[..whole.len() / 2], &zeroed] {
        fs::write(&part, damaged).unwrap();
        for arguments in [
            &["from threads"][..],
            &["show", "c4f4"],
            &["remove", "c4f4", "-y"],
            &["verify", "--repair"],
        ] {
            sandbox
                .ovq(arguments)
                .exits(1)
                .says(name(&part))
                .says("corrupt");
        }
        assert_eq!(fs::read(&part).unwrap(), damaged);
    }
}

#[test]
fn what_ovq_did_not_write_is_left_alone() {
    let sandbox = Sandbox::with_samples();
    let theirs = [
        "ovq-lake/notes.txt",
        "ovq-lake/threads/mine.parquet",
        "ovq-lake/.ovq/staging/1_x",
        "ovq-lake/.ovq/trash/1_x",
        "home/thesis.tex",
    ];
    theirs.iter().for_each(|path| sandbox.write(path, "mine"));
    for arguments in [
        &["ingest", "examples/heat3d"][..],
        &["compact"],
        &["remove", "true", "--yes"],
    ] {
        sandbox.ovq(arguments).succeeds();
    }
    sandbox
        .ovq(["verify", "--repair"])
        .exits(1)
        .says("mine.parquet: this file is not ovq's");
    sandbox
        .ovq(["ingest", "examples/reports", "--lake", "home"])
        .exits(1)
        .says("is no lake");
    assert!(
        theirs.iter().all(|path| sandbox.read(path) == "mine")
            && entries(sandbox.path("home")).len() == 1
    );
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_untouched() {
    let sandbox = Sandbox::new();
    sandbox.write("ovq-lake/ovq.json", r#"{"format": 6}"#);
    for arguments in [
        &["ingest", "examples/reports"][..],
        &["groupby app"],
        &["compact"],
        &["verify", "--repair"],
    ] {
        sandbox.ovq(arguments).exits(1).says("lake format 6");
    }
    assert_eq!(entries(sandbox.path("ovq-lake")).len(), 1);
}

#[test]
fn a_read_only_lake_answers_and_refuses_writes() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("new.txt", Run::random(0).text());
    let is_root = sandbox
        .shell(&format!(
            "cp '{OVQ}' . && chmod -R a+rX . && chmod -R a-w ovq-lake && id -u"
        ))
        .succeeds()
        .out
        == "0\n";
    let ovq = |arguments: &[&str]| {
        let mut command = sandbox.command(sandbox.path("ovq"));
        // Permissions do not hold root back.
        let command = if is_root {
            command.uid(65534)
        } else {
            &mut command
        };
        Outcome::from(command.args(arguments).output().unwrap())
    };
    ovq(&["from threads groupby app"])
        .succeeds()
        .prints("kripke");
    ovq(&["ingest", "new.txt"])
        .exits(1)
        .says("Permission denied");
    ovq(&["remove", "true", "--yes"])
        .exits(1)
        .says("Permission denied");
    ovq(&["verify"]).succeeds().prints("5 runs");
    sandbox.shell("chmod -R u+w ovq-lake").succeeds();
}
