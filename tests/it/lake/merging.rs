//! Richer copies, and ovq's own lakes and files as inputs.

use crate::support::synthetic::Run;
use crate::support::*;
use std::fs::File;

#[test]
fn a_richer_copy_enriches_the_stored_run_and_keeps_its_labels() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/heat3d/RESULTS", "xp/RESULTS");
    let labels = ["--app", "mine", "--tag", "a=b"];
    sandbox
        .ovq(["ingest", "xp"].iter().chain(&labels))
        .succeeds();
    assert_eq!(sandbox.count("where wait_pct is not null"), 0);

    sandbox.copy("examples/heat3d/shared", "xp/shared");
    let counts = sandbox
        .ovq(["ingest", "xp", "--tag", "c=d", "-f", "json"])
        .succeeds()
        .json();
    assert_eq!(
        [&counts["added"], &counts["duplicates"], &counts["enriched"]],
        [0, 6, 6]
    );
    sandbox
        .ovq(["ingest", "xp", "--lake", "direct"].iter().chain(&labels))
        .succeeds();
    assert!(sandbox.contents(&[]) == sandbox.contents(&["direct"]));

    let files = sandbox.stored_files();
    sandbox.write("page.html", sandbox.read(format!("xp/{HEAT_PAGE}")));
    for input in ["xp", "page.html"] {
        assert_eq!(
            sandbox.ovq(["ingest", input, "-f", "json"]).json()["enriched"],
            0
        );
    }
    assert!(sandbox.stored_files() == files);
}

#[test]
fn the_order_in_which_copies_arrive_makes_no_difference() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "page.html",
        sandbox.read(format!("examples/heat3d/{HEAT_PAGE}")),
    );
    sandbox
        .shell("ovq ingest page.html && ovq ingest examples/heat3d")
        .succeeds();
    sandbox
        .shell("export OVQ_LAKE=other; ovq ingest examples/heat3d && ovq ingest page.html")
        .succeeds();
    assert!(sandbox.contents(&[]) == sandbox.contents(&["other"]));
}

#[test]
fn lakes_merge_and_a_subset_holds_nothing_else() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq([
            "ingest",
            "examples/heat3d",
            "--tag",
            "from=them",
            "--lake",
            "theirs",
        ])
        .succeeds();
    sandbox
        .ovq(["ingest", "theirs"])
        .succeeds()
        .says("Added 6 runs");
    sandbox
        .ovq([
            "ingest",
            "ovq-lake",
            "--where",
            "app = heat3d",
            "--lake",
            "share",
        ])
        .succeeds();
    assert!(sandbox.contents(&["share"]) == sandbox.contents(&["theirs"]));
    assert!(files_below(sandbox.path("share/.ovq/trash")).is_empty());

    sandbox
        .ovq(["ingest", "./ovq-lake/"])
        .exits(1)
        .says("its own input");
    sandbox
        .ovq([
            "ingest",
            project("tests/fixtures/lake-format-1").to_str().unwrap(),
            "--lake",
            "new",
        ])
        .says("Added 10 runs");
    sandbox.copy("theirs", "folder/theirs");
    sandbox
        .ovq(["ingest", "folder"])
        .exits(1)
        .says("no topology report");
}

#[test]
fn converted_files_are_inputs_if_they_are_whole() {
    let sandbox = Sandbox::with_samples();
    for file in ["t.parquet", "t.arrow"] {
        sandbox.ovq(["convert", "ovq-lake", "-o", file]).succeeds();
        assert!(sandbox.contents(&[file]) == sandbox.contents(&[]), "{file}");
    }
    for file in ["t.csv", "t.jsonl", "t.json"] {
        sandbox.ovq(["convert", "ovq-lake", "-o", file]).succeeds();
        sandbox.ovq(["count", file]).exits(1).says("use Parquet");
    }
    sandbox
        .ovq(["from threads where not is_main", "-o", "some.parquet"])
        .succeeds();
    sandbox
        .ovq(["count", "some.parquet"])
        .exits(1)
        .says("is not whole");
    let columns = column(&sandbox.rows(["columns", "from threads"]), "name").to_string();
    let edited = columns
        .trim_matches(['[', ']'])
        .replace("\"time_s\"", "time_s + 1 as time_s");
    sandbox
        .ovq([&format!("from threads show {edited}"), "-o", "edited.arrow"])
        .succeeds();
    sandbox
        .ovq(["count", "edited.arrow"])
        .exits(1)
        .says("do not give its id");
    sandbox
        .ovq([
            "convert",
            "ovq-lake",
            "--table",
            "runs",
            "-o",
            "runs.parquet",
        ])
        .succeeds();
    sandbox
        .ovq(["count", "runs.parquet"])
        .exits(1)
        .says("node is missing");
    File::options()
        .write(true)
        .open(sandbox.path("t.parquet"))
        .unwrap()
        .set_len(5000)
        .unwrap();
    sandbox
        .ovq(["count", "t.parquet"])
        .exits(1)
        .says("t.parquet");
}

#[test]
fn a_nightly_ingest_keeps_the_parts_few_only_if_asked() {
    let sandbox = Sandbox::new();
    let night = |seed, options: &[&str]| {
        sandbox.write("run.txt", Run::random(seed).text());
        sandbox
            .ovq([&["ingest", "run.txt", "-q"], options].concat())
            .succeeds();
    };
    for seed in 0..8 {
        let before = sandbox.stored_files();
        night(seed, &[]);
        assert!(before.iter().all(|(path, _)| path.exists()));
    }
    for seed in 8..60 {
        night(seed, &["--compact"]);
        assert!(sandbox.parts("threads").len() <= 8);
    }
    sandbox
        .ovq(["compact", "--empty-trash"])
        .succeeds()
        .says("Emptied the trash");
    assert!(entries(sandbox.path("ovq-lake/.ovq/trash")).is_empty());
    sandbox.ovq(["verify"]).succeeds().prints("60 runs");
}
