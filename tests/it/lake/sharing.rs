//! A lake that a group shares, on a file system and a machine that may be unkind.

use crate::support::synthetic::Run;
use crate::support::*;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

const HOLDER: &str = "ovq-lake/.ovq/writer.lock";

#[test]
fn without_flock_rewrites_still_take_turns() {
    let sandbox = Sandbox::new();
    let (faults, runs) = (
        sandbox.faults(),
        (0..12).map(Run::random).collect::<Vec<_>>(),
    );
    sandbox.write("runs.txt", runs.iter().map(Run::text).collect::<String>());
    sandbox.ovq(["ingest", "runs.txt"]).succeeds();
    let remove = |run: &Run| {
        let mut command = sandbox.command(OVQ);
        command
            .args(["remove", &run.id(), "--yes"])
            .env("LD_PRELOAD", &faults)
            .env("NOFLOCK", "1");
        command.spawn().unwrap()
    };
    let removals: Vec<_> = runs[2..].iter().map(remove).collect();
    for removal in removals {
        Outcome::from(removal.wait_with_output().unwrap())
            .succeeds()
            .says("Removed 1 run");
    }
    sandbox.ovq(["verify"]).succeeds().prints("2 runs");
}

#[test]
fn a_wait_for_the_lock_says_how_to_clear_it_and_an_old_lock_clears_itself() {
    let sandbox = Sandbox::with_samples();
    let holder = |renewed| {
        format!(r#"{{"host":"elsewhere","pid":7,"has_flock":false,"renewed":{renewed},"token":1}}"#)
    };
    sandbox.write(HOLDER, holder(chrono::Utc::now().timestamp()));
    let mut waiting = sandbox.command(OVQ).arg("compact").spawn().unwrap();
    let mut messages = BufReader::new(waiting.stderr.take().unwrap()).lines();
    let notice = messages.next().unwrap().unwrap();
    assert!(
        notice.contains("process 7 on elsewhere") && notice.contains(HOLDER),
        "{notice}"
    );
    std::fs::remove_file(sandbox.path(HOLDER)).unwrap();
    assert!(waiting.wait().unwrap().success());

    sandbox.write(HOLDER, holder(0));
    sandbox.ovq(["remove", "c4f4", "--yes"]).succeeds();
}

#[test]
fn files_take_their_permissions_from_the_lakes_folder() {
    let sandbox = Sandbox::new();
    let script = "mkdir -p ovq-lake/lost+found && touch ovq-lake/.DS_Store && chmod 775 ovq-lake && umask 077 \
&& ovq ingest examples/reports && ovq remove c4f4 --yes && rm -r ovq-lake/lost+found ovq-lake/.DS_Store";
    sandbox.shell(script).succeeds();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for file in files_below(sandbox.path("ovq-lake")) {
        assert_eq!(
            (mode(&file), mode(file.parent().unwrap())),
            (0o664, 0o775),
            "{file:?}"
        );
    }
}

#[test]
fn a_trash_that_cannot_be_used_blocks_no_write() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("ovq-lake/.ovq/trash", "no folder");
    sandbox.ovq(["remove", "c4f4", "--yes"]).succeeds();
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    sandbox.ovq(["verify"]).succeeds().prints("10 runs");
}

#[test]
fn many_jobs_under_a_tight_limit_still_work() {
    let sandbox = Sandbox::new();
    let limited = "ulimit -v 2000000 && ovq ingest examples/reports -j 64 && RAYON_NUM_THREADS=256 ovq 'from runs'";
    sandbox.shell(limited).succeeds().prints("kripke");
}

#[test]
fn a_stale_lock_is_looked_at_again_and_a_disk_that_cannot_sync_causes_one_warning() {
    let sandbox = Sandbox::with_samples();
    let faults = sandbox.faults();
    let with = |fault, arguments: &[&str]| {
        Outcome::from(
            sandbox
                .command(OVQ)
                .args(arguments)
                .env("LD_PRELOAD", &faults)
                .env("FAULT", fault)
                .output()
                .unwrap(),
        )
    };
    sandbox.write(
        HOLDER,
        r#"{"host":"elsewhere","pid":7,"has_flock":false,"renewed":0,"token":1}"#,
    );
    with("stale", &["remove", "c4f4", "--yes"]).succeeds();
    for arguments in [
        &["ingest", "examples/heat3d"][..],
        &["label", "workers > 0", "--tag", "a=b"],
        &["from runs", "-o", "runs.csv"],
    ] {
        assert_eq!(
            with("nosync", arguments)
                .succeeds()
                .err
                .matches("cannot sync")
                .count(),
            1
        );
    }
}
