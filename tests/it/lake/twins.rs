//! Two runs are never one, and a copy is never two, even where hosts, pids and times repeat.

use crate::support::profiled::Experiment;
use crate::support::synthetic::{Run, page};
use crate::support::*;
use serde_json::{Value, json};

const NIGHTS: usize = 4;

/// One run a night in a container: all that differs is the timestamp.
fn nights() -> Sandbox {
    let sandbox = Sandbox::new();
    for night in 0..NIGHTS {
        let run = Experiment {
            day: night as u32,
            ..Experiment::even("a", 2, &[("f", "Exe", 6.0)])
        };
        run.write(&sandbox, &format!("in/night-{night}"), 0);
    }
    sandbox
}

fn starts(sandbox: &Sandbox, lake: &str) -> Value {
    sandbox.ovq(["verify", "--lake", lake]).succeeds();
    column(
        &sandbox.rows(["show started_at sort started_at", lake]),
        "started_at",
    )
}

fn all_starts() -> Value {
    (0..NIGHTS)
        .map(|night| format!("2026-01-{:02}T12:00:00Z", 5 + night))
        .collect()
}

#[test]
fn the_earliest_keeps_the_id_that_it_has_alone() {
    let sandbox = nights();
    assert_eq!(
        sandbox.rows(["show run_id sort started_at", "in"])[0]["run_id"],
        sandbox.ids(["in/night-3"])[0]
    );
}

#[test]
fn nights_stay_apart_and_copies_together_by_every_way_in_and_in_any_order() {
    let (sandbox, mut rng) = (nights(), fastrand::Rng::with_seed(32));
    sandbox
        .shell(
            "cp -r in/night-2 copy && tar czf late.tgz in/night-2 in/night-3 \
             && ovq convert in/night-1 in/night-3 -o some.parquet && ovq ingest in/night-3 --lake other",
        )
        .succeeds();
    let mut inputs = [
        "in/night-0",
        "in/night-1",
        "copy",
        "late.tgz",
        "some.parquet",
        "other",
        "in",
    ];
    for round in 0..8 {
        let lake = format!("lake-{round}");
        rng.shuffle(&mut inputs);
        for together in inputs.chunks(1 + round % 4) {
            sandbox
                .ovq([&["ingest", "--lake", &lake], together].concat())
                .succeeds();
        }
        assert_eq!(starts(&sandbox, &lake), all_starts(), "{inputs:?}");
        let again = sandbox
            .ovq(["ingest", "in", "--lake", &lake, "-f", "json"])
            .json();
        assert_eq!(
            (&again["added"], &again["duplicates"]),
            (&json!(0), &json!(NIGHTS))
        );
    }
}

#[test]
fn shards_at_once_store_every_night() {
    let sandbox = nights();
    sandbox
        .shell("for i in 0 1 2; do ovq ingest in --shard $i/3 & done; wait")
        .succeeds();
    assert_eq!(starts(&sandbox, "ovq-lake"), all_starts());
}

#[test]
fn repeats_of_one_experiment_are_runs_of_their_own() {
    let sandbox = Sandbox::new();
    (0..3).for_each(|index| {
        Experiment::even("a", 1, &[("f", "Exe", 6.0)]).write(&sandbox, "xp", index)
    });
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("Added 3 runs");
    sandbox.copy("xp", "copy");
    sandbox
        .ovq(["ingest", "copy"])
        .succeeds()
        .says("Added 0 runs");
}

/// Writes the pages of a run whose report has no Universal Timestamp.
fn write_local(sandbox: &Sandbox, folder: &str, runs: &[Run], time: &str) {
    let pages = format!("{folder}/RESULTS/a_one_html");
    sandbox.write(format!("{pages}/topology.html"), page(runs));
    let index = format!(
        "<html><body><table id=\"_OV_exp_summary\"><tr><td><strong>Application</strong></td><td>./a</td></tr>\
         <tr><td><strong>Timestamp</strong></td><td>{time}</td></tr></table></body></html>"
    );
    sandbox.write(format!("{pages}/index.html"), index);
}

#[test]
fn local_timestamps_tell_twins_apart() {
    let sandbox = Sandbox::new();
    let run = [Run::of("a", 7, &[&[42]])];
    write_local(&sandbox, "in/first", &run, "2026-03-01 02:00:00");
    write_local(&sandbox, "in/second", &run, "2026-03-01 03:00:00");
    assert_eq!(sandbox.rows(["from runs", "in"]).len(), 2);
    for input in ["in/second", "in/first", "in"] {
        sandbox.ovq(["ingest", input]).succeeds();
    }
    assert_eq!(sandbox.count("from runs"), 2);
}

#[test]
fn a_comparison_at_one_path_may_number_its_runs_anew_each_night() {
    let sandbox = Sandbox::new();
    let runs = [1, 2, 3].map(Run::random);
    for night in runs.windows(2) {
        sandbox.write("cmp/topology.html", page(night));
        sandbox.ovq(["ingest", "cmp"]).succeeds();
    }
    assert_eq!(sandbox.count("from runs"), 3);
}

#[test]
fn twins_on_one_page_stay_apart_when_they_come_one_by_one() {
    let sandbox = Sandbox::new();
    sandbox.write("xp/topology.html", page(&[1, 1].map(Run::random)));
    for condition in ["run_index = 0", "run_index = 1", "run_index < 2"] {
        sandbox
            .ovq(["ingest", "xp", "--where", condition])
            .succeeds();
    }
    assert_eq!(sandbox.count("from runs"), 2);
}

#[test]
fn a_copy_joins_the_undated_run_of_its_own_source() {
    let sandbox = Sandbox::new();
    let run = [Run::of("a", 7, &[&[42]])];
    let ingest = ["ingest", "in", "--path-pattern", "in/(?<night>[a-z]+)/"];
    sandbox.write("in/second/RESULTS/a_one_html/topology.html", page(&run));
    sandbox.ovq(ingest).succeeds();
    write_local(&sandbox, "in/first", &run, "2026-03-01 02:00:00");
    write_local(&sandbox, "in/second", &run, "2026-03-02 02:00:00");
    sandbox.ovq(ingest).succeeds();
    assert_eq!(
        column(&sandbox.rows(["show tag.night sort run_date"]), "tag.night"),
        json!(["first", "second"])
    );
}
