//! Damage is seen and named, nothing builds on it, and each state has a way back.

use crate::support::*;
use ovq::{Lake, Query};
use std::fs;
use std::path::Path;

fn heat() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    sandbox
}

fn flip(file: &Path, bit: usize) {
    let mut bytes = fs::read(file).unwrap();
    bytes[bit / 8] ^= 1 << (bit % 8);
    fs::write(file, bytes).unwrap();
}

#[test]
fn any_flipped_bit_is_found_in_its_file_and_changes_no_answer() {
    let (sandbox, mut rng) = (heat(), fastrand::Rng::with_seed(1));
    let lake = Lake::open(sandbox.path("ovq-lake")).unwrap();
    for table in STORED {
        let query = Query::parse(&format!("from {table}")).unwrap();
        let answer = || {
            let mut csv = Vec::new();
            lake.query(&query)
                .and_then(|table| table.write(ovq::Format::Csv, &mut csv))
                .map(|()| csv)
        };
        let (file, right) = (sandbox.parts(table).remove(0), answer().unwrap());
        let bits = 8 * fs::metadata(&file).unwrap().len() as usize;
        // The footer's last bytes name the checksums and the writer, so they get more than their share.
        for bit in (0..250).map(|turn| rng.usize(if turn < 100 { bits - 4000 } else { 0 }..bits)) {
            flip(&file, bit);
            let problems = lake.verify().unwrap().problems;
            assert!(
                problems.len() == 1 && problems[0].file() == file.to_str(),
                "{table} {bit}: {problems:?}"
            );
            match answer() {
                Ok(rows) => assert!(rows == right, "{table} {bit}"),
                Err(error) => assert_eq!(error.kind(), ovq::ErrorKind::Lake),
            }
            flip(&file, bit);
        }
    }
}

#[test]
fn no_rewrite_or_repair_builds_on_a_damaged_file() {
    for table in ["threads", "thread_functions", "loops"] {
        let sandbox = heat();
        sandbox.ovq(["ingest", "examples/reports"]).succeeds();
        flip(&sandbox.parts(table)[0], 999);
        let files = sandbox.stored_files();
        for command in [
            &["compact"][..],
            &["remove", "workers = 1", "-y"],
            &["label", "workers = 1", "--app", "x"],
            &["verify", "--repair"],
        ] {
            sandbox
                .ovq(command)
                .exits(1)
                .says(&format!("ovq-lake/{table}/part"))
                .says("checksum");
            assert!(sandbox.stored_files() == files, "{table} {command:?}");
        }
    }
}

#[test]
fn a_derived_file_is_repaired_and_the_damaged_one_goes_to_the_trash() {
    for table in ["runs", "functions"] {
        let sandbox = heat();
        let (file, before) = (sandbox.parts(table).remove(0), sandbox.contents(&[]));
        flip(&file, 999);
        let damaged = fs::read(&file).unwrap();
        sandbox
            .ovq(["verify", "--repair"])
            .succeeds()
            .says("Repaired 1 file");
        assert!(fs::read(&entries(sandbox.path("ovq-lake/.ovq/trash"))[0]).unwrap() == damaged);
        assert_eq!(
            column(&sandbox.contents(&[])[2], "excess_s"),
            column(&before[2], "excess_s")
        );
        if table == "functions" {
            // The source lines were only there.
            sandbox
                .ovq(["ingest", "examples/heat3d"])
                .says("6 stored runs enriched");
        }
        assert!(sandbox.contents(&[]) == before, "{table}");
    }
}

#[test]
fn a_lost_file_has_a_way_back() {
    let before = heat().contents(&[]);
    for table in ["threads", "thread_functions"] {
        let sandbox = heat();
        fs::remove_file(&sandbox.parts(table)[0]).unwrap();
        if table == "threads" {
            sandbox.ovq(["groupby app"]).says("runs are missing");
            fs::write(&sandbox.parts("runs")[0], "unreadable").unwrap();
        }
        sandbox
            .ovq(["verify"])
            .exits(1)
            .says("`ovq verify --repair` and ingest its reports again");
        sandbox.ovq(["verify", "--repair"]).succeeds();
        sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
        assert!(sandbox.contents(&[]) == before, "{table}");
    }
}

#[test]
fn a_lost_marker_is_written_again() {
    let sandbox = heat();
    fs::remove_file(sandbox.path("ovq-lake/ovq.json")).unwrap();
    sandbox
        .ovq(["groupby app"])
        .exits(1)
        .says("ovq verify --repair");
    sandbox
        .ovq(["verify", "--repair"])
        .succeeds()
        .prints("6 runs");
}
