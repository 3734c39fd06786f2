//! Archives, whole and cut.

use crate::support::synthetic::Run;
use crate::support::*;
use std::io::{Cursor, Read, Write};

type Members = Vec<(String, Vec<u8>)>;

fn experiment() -> Members {
    let member = |path: &std::path::PathBuf| {
        (
            path.strip_prefix(project("examples"))
                .unwrap()
                .display()
                .to_string(),
            std::fs::read(path).unwrap(),
        )
    };
    files_below(project("examples/heat3d"))
        .iter()
        .map(member)
        .collect()
}

fn tar(members: &Members) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

fn zip(members: &Members) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn drained(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    drained(flate2::read::GzEncoder::new(bytes, Default::default()))
}

#[test]
fn archives_are_read_with_their_neighbours() {
    let (sandbox, members) = (Sandbox::new(), experiment());
    let query = "show run_id, useful_balance, wall_time_s, compiler, cpus_used";
    let plain = sandbox.rows([query, "examples/heat3d"]);
    for (name, bytes) in [
        ("a.zip", zip(&members)),
        ("a.tar", tar(&members.iter().rev().cloned().collect())),
        ("a.tar.gz", gzip(&tar(&members))),
        (
            "a.tar.xz",
            drained(liblzma::read::XzEncoder::new(&tar(&members)[..], 1)),
        ),
        (
            "a.tar.zst",
            zstd::encode_all(&tar(&members)[..], 1).unwrap(),
        ),
    ] {
        sandbox.write(name, bytes);
        assert_eq!(sandbox.rows([query, name]), plain, "{name}");
        assert_eq!(
            sandbox.rows(["show source", name])[0]["source"],
            format!("{name}!heat3d/{HEAT_PAGE}")
        );
    }
    sandbox
        .shell("cat a.zip | ovq ingest -")
        .succeeds()
        .says("Added 6 runs");
    sandbox.write("one.txt.gz", gzip(sample("haccmk-tabs.txt").as_bytes()));
    sandbox
        .ovq(["ingest", "one.txt.gz"])
        .succeeds()
        .prints("haccmk");
}

#[test]
fn a_cut_archive_is_reported_and_its_whole_members_are_kept() {
    let members: Members = (0..300)
        .map(|seed| (format!("{seed}.txt"), Run::random(seed).text().into_bytes()))
        .collect();
    for (name, bytes) in [
        ("a.tar", tar(&members)),
        ("a.tar.gz", gzip(&tar(&members))),
        ("a.zip", zip(&members)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, &bytes[..bytes.len() / 2]);
        let counts = sandbox
            .ovq(["ingest", name, "--format", "json"])
            .exits(1)
            .says("cut short")
            .json();
        assert!(
            (100..200).contains(&counts["added"].as_i64().unwrap()),
            "{name}: {counts}"
        );
    }
}

#[test]
fn an_archive_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let filler = zstd::encode_all(&vec![b'\n'; 8 << 20][..], 1).unwrap();
    sandbox.write(
        "large.txt.zst",
        [
            zstd::encode_all(sample("haccmk-tabs.txt").as_bytes(), 1).unwrap(),
            filler.repeat(5000),
        ]
        .concat(),
    );
    sandbox
        .ovq(["ingest", "large.txt.zst"])
        .exits(1)
        .says("past the limit");
    sandbox.write(
        "nested.gz",
        (0..12).fold(sample("haccmk-tabs.txt").into_bytes(), |bytes, _| {
            gzip(&bytes)
        }),
    );
    sandbox
        .ovq(["ingest", "nested.gz"])
        .exits(1)
        .says("nested past the limit");
}

#[test]
fn archives_as_other_tools_pack_them_are_read_whole() {
    let (sandbox, members) = (Sandbox::new(), experiment());
    let (plain, other) = (
        tar(&members),
        tar(&vec![("b.txt".into(), Run::random(1).text().into())]),
    );
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(30).unwrap();
    long.write_all(&plain).unwrap();
    for (name, bytes, runs) in [
        ("padded.tgz", [gzip(&plain), vec![0; 9000]].concat(), 6),
        ("joined.tgz", [gzip(&plain), gzip(&other)].concat(), 7),
        (
            "a.tar.bz2",
            drained(bzip2::read::BzEncoder::new(&plain[..], Default::default())),
            6,
        ),
        ("long.tar.zst", long.finish().unwrap(), 6),
    ] {
        sandbox.write(format!("{name}.d/{name}"), bytes);
        assert_eq!(
            sandbox.rows(["from runs", &format!("{name}.d")]).len(),
            runs,
            "{name}"
        );
    }
    sandbox.write("padded.tgz.d/other.7z", "7z\u{bc}\u{af}");
    sandbox
        .ovq(["ingest", "padded.tgz.d"])
        .exits(1)
        .says("other.7z")
        .says("Added 6 runs");
}

#[test]
fn nesting_is_refused_exactly_at_its_limit_and_a_bad_tmpdir_is_named() {
    let sandbox = Sandbox::new();
    let mut members: Members = vec![("a.txt".into(), Run::random(1).text().into())];
    for depth in 1..=5 {
        members = vec![("a.tgz".into(), gzip(&tar(&members)))];
        sandbox.write("a.tgz", &members[0].1);
        sandbox.ovq(["count", "a.tgz"]).exits(i32::from(depth > 4));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = (0..40 << 20).map(|_| rng.u8(..)).collect();
    sandbox.write("large.tar", tar(&vec![("xp/index.html".into(), noise)]));
    let outcome = sandbox
        .shell("TMPDIR=/missing ovq count large.tar")
        .exits(1)
        .says("TMPDIR");
    assert!(!outcome.err.contains("damaged"));
}

#[test]
#[ignore = "needs the corpus"]
fn real_odd_archives_give_both_their_runs() {
    for archive in entries(shared("faults/archives")) {
        let rows = Sandbox::new().rows(["distinct wall_time_s", archive.to_str().unwrap()]);
        assert_eq!(rows.len(), 2, "{archive:?}");
    }
}
