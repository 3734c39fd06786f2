//! `ovq label`, and what an ingest says of labels.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

fn tagged() -> Sandbox {
    let sandbox = Sandbox::new();
    let inputs = ["ingest", "examples/heat3d", "examples/reports"];
    sandbox
        .ovq(
            inputs
                .iter()
                .chain(&["--tag", "site=lab", "--tag", "draft=1"]),
        )
        .succeeds();
    sandbox
}

#[test]
fn only_the_given_labels_change() {
    let sandbox = tagged();
    let (files, mut expected) = (sandbox.stored_files(), sandbox.contents(&[]));
    let command = [
        "label",
        "app = heat3d",
        "--app",
        "Heat",
        "--untag",
        "draft",
        "--path-pattern",
        "(?<study>[^/]+)/RESULTS",
    ];
    sandbox
        .ovq(command.iter().chain(&["--dry-run"]))
        .succeeds()
        .says("Would relabel 6 runs");
    assert!(sandbox.stored_files() == files);

    sandbox
        .ovq(command)
        .succeeds()
        .prints("app: heat3d → heat; tag.study: none → heat3d; tag.draft: 1 → none");
    for row in expected
        .iter_mut()
        .flatten()
        .filter(|row| row["app"] == "heat3d")
    {
        for (name, value) in [
            ("app", "heat"),
            ("app_source", "option"),
            ("tags", r#"{"site":"lab","study":"heat3d"}"#),
        ] {
            if let Some(cell) = row.get_mut(name) {
                *cell = json!(value);
            }
        }
    }
    assert!(sandbox.contents(&[]) == expected);
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
fn an_ingest_says_which_labels_it_does_not_apply_and_a_replacement_keeps_them() {
    let sandbox = tagged();
    let again = ["ingest", "examples/heat3d", "--tag", "version=v2"];
    sandbox
        .ovq(again)
        .succeeds()
        .says("not applied to 6 runs")
        .says("ovq label");
    sandbox
        .ovq(["label", "workers = 1", "--app", "serial"])
        .succeeds();
    sandbox
        .ovq(again.iter().chain(&["--replace"]))
        .succeeds()
        .says("6 stored runs replaced");
    assert_eq!(
        sandbox.count("where tag.site = lab and tag.version = v2"),
        6
    );
    assert_eq!(sandbox.count("where app = serial"), 1);
}

#[test]
fn a_poorer_copy_replaces_a_run_only_by_force() {
    let sandbox = tagged();
    sandbox.write(
        "page.html",
        sandbox.read(format!("examples/heat3d/{HEAT_PAGE}")),
    );
    sandbox
        .ovq(["ingest", "page.html", "--replace"])
        .exits(2)
        .says("--force");
    assert_eq!(sandbox.count("from functions"), 34);
    sandbox
        .ovq(["ingest", "page.html", "--replace", "--force"])
        .succeeds();
    assert_eq!(
        (
            sandbox.count("from functions"),
            sandbox.count("where tag.site = lab")
        ),
        (0, 11)
    );
}

#[test]
fn merged_lakes_unite_their_labels_and_the_stored_value_wins() {
    let sandbox = tagged();
    sandbox
        .shell("ovq ingest examples/heat3d --lake theirs --tag site=far --tag team=red")
        .succeeds();
    sandbox
        .ovq(["ingest", "theirs"])
        .succeeds()
        .says("warning")
        .says("site");
    assert_eq!(
        sandbox.count("where tag.site = lab and tag.team = red and tag.draft = 1"),
        6
    );
}

#[test]
fn a_dry_run_shows_what_a_pattern_gives() {
    let command = [
        "ingest",
        "examples/reports",
        "--dry-run",
        "--path-pattern",
        r"-(?<form>[a-z]+)\.txt",
    ];
    Sandbox::new()
        .ovq(command)
        .succeeds()
        .prints(r#"{"form":"glued"}"#);
}

#[test]
fn a_rewrite_that_cannot_use_tmpdir_names_it_and_changes_nothing() {
    let sandbox = Sandbox::new();
    // Together they are too large to wait in memory.
    for seed in 0..80 {
        let run = Run {
            command: "x".repeat(250_000),
            ..Run::random(seed)
        };
        sandbox.write(format!("in/{seed}.txt"), run.text());
    }
    sandbox.ovq(["ingest", "in", "-q"]).succeeds();
    let before = sandbox.stored_files();
    let outcome = sandbox.shell("TMPDIR=/missing ovq label 'app = app1' --tag a=b");
    assert!(!outcome.exits(1).says("TMPDIR").err.contains("part-"));
    assert_eq!(sandbox.stored_files(), before);
}
