//! A typo must destroy nothing.

use crate::support::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_mistyped_negation_does_not_take_the_whole_lake() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/reports", "--tag", "branch=main"])
        .succeeds();
    for (condition, message) in [
        ("run_id != 7149", "too short"),
        ("run_id != 714925a9", "what no run has"),
        ("app != amgg", "did you mean `amg`"),
        ("not app in (amgg, kripek)", "--force"),
        ("tag.brnch is null", "did you mean `branch`"),
        ("app not in (kripek, amg)", "did you mean `kripke`"),
        ("app != kripek and workers > 100", "did you mean `kripke`"),
    ] {
        sandbox
            .ovq(["remove", condition, "--yes"])
            .exits(2)
            .says(message);
        sandbox
            .ovq(["label", condition, "--app", "other"])
            .exits(2)
            .says(message);
    }
    sandbox
        .ovq(["remove", "app != AMG", "--yes"])
        .succeeds()
        .says("Removed 3 runs");
    sandbox
        .ovq(["remove", "RUN_ID != 714925A8", "--yes"])
        .succeeds()
        .says("Removed 1 run");
    sandbox
        .ovq(["remove", "app != amgg", "--yes", "--force"])
        .succeeds()
        .says("Removed 1 run");
}

#[test]
fn an_output_replaces_no_report_and_no_log_and_keeps_its_mode() {
    let sandbox = Sandbox::new();
    let report =
        crate::support::synthetic::Run::random(1).render(crate::support::synthetic::Form::Csv);
    sandbox.write("run.csv", &report);
    sandbox
        .ovq(["convert", "run.csv", "-o", "run.csv"])
        .exits(2)
        .says("would replace a report");
    assert_eq!(sandbox.read("run.csv"), report);

    sandbox.write("log", "earlier\n");
    sandbox
        .shell("ovq count run.csv -f csv -o /dev/stdout >> log")
        .succeeds();
    assert_eq!(sandbox.read("log"), "earlier\ncount\n1\n");

    sandbox
        .shell("touch out.csv && chmod 664 out.csv && umask 077 && ovq convert run.csv -o out.csv")
        .succeeds();
    assert_eq!(
        fs::metadata(sandbox.path("out.csv"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o664
    );
    sandbox
        .ovq(["report", "run.csv", "-o", "fig.png"])
        .exits(2)
        .says("another format");
}

#[test]
fn an_output_replaces_nothing_that_was_read_and_goes_into_no_lake() {
    let sandbox = Sandbox::with_samples();
    sandbox.copy("examples/heat3d", "xp");
    sandbox.write("list.csv", "xp\n");
    let part = sandbox.parts("threads").remove(0);
    let files = || {
        Vec::from_iter(
            ["xp", "ovq-lake"]
                .into_iter()
                .flat_map(|folder| files_below(sandbox.path(folder)))
                .map(|file| fs::read(file).unwrap()),
        )
    };
    let before = files();
    for line in [
        "convert xp -o xp/shared/run_0/global_metrics.csv",
        "convert --files-from list.csv -o list.csv",
        "convert xp -o ovq-lake/threads/mine.parquet",
        &format!("'from threads' -o {}", part.display()),
    ] {
        sandbox.shell(&format!("ovq {line}")).exits(2);
    }
    assert!(files() == before && sandbox.read("list.csv") == "xp\n");
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_output_leaves_no_file() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("out")).unwrap();
    let mut command = sandbox.command(OVQ);
    command.args(["convert", "examples/reports", "-o", "out/threads.csv"]);
    command
        .env("LD_PRELOAD", sandbox.faults())
        .env("FAULT", "interrupt")
        .env("FAULT_STEP", "1");
    assert_eq!(command.output().unwrap().status.code(), None);
    assert!(entries(sandbox.path("out")).is_empty());
}
