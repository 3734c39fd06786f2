//! Ingesting a folder again skips what has not changed, and says the same.

use crate::support::synthetic::Run;
use crate::support::*;

#[test]
fn a_ledger_hides_no_change_and_losing_it_costs_nothing() {
    let sandbox = Sandbox::new();
    for seed in 0..40 {
        sandbox.write(format!("in/{seed}.txt"), Run::random(seed).text());
    }
    sandbox.write("in/odd.txt", Run::random(40).text() + "○GPU 0\t\t\t0.00\n");
    sandbox.write(
        "in/cut.txt",
        Run::of("a", 7, &[&[150, 100]])
            .text()
            .replace("1.00", "1.0x"),
    );
    sandbox.copy("examples/heat3d/RESULTS", "in/xp/RESULTS");
    // A file that is as new as the clock's tick is not trusted.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let ingest = || {
        sandbox
            .ovq(["ingest", "in", "-f", "json"])
            .exits(1)
            .says("`GPU` are unknown")
    };
    ingest();
    let ledger = entries(sandbox.path("ovq-lake/.ovq/ledgers")).remove(0);
    let with_ledger = ingest();
    std::fs::write(&ledger, "garbled").unwrap();
    let without = ingest();
    assert_eq!(
        (with_ledger.out, with_ledger.err),
        (without.out, without.err)
    );

    sandbox.write("in/3.txt", Run::random(99).text());
    assert_eq!(ingest().json()["added"], 1);
    sandbox
        .ovq(["remove", &Run::random(5).id(), "--yes"])
        .succeeds();
    assert_eq!(ingest().json()["removed"], 1);
    sandbox.copy("examples/heat3d/shared", "in/xp/shared");
    assert_eq!(ingest().json()["enriched"], 6);
}

#[test]
fn copies_cause_the_same_warnings_with_a_ledger_as_without() {
    let sandbox = Sandbox::new();
    for seed in 0..40 {
        for folder in ["a", "b", "c"] {
            sandbox.write(format!("in/{folder}/{seed}.txt"), Run::random(seed).text());
        }
    }
    std::thread::sleep(std::time::Duration::from_millis(50));
    let ingest = || {
        sandbox
            .ovq(["ingest", "in", "--path-pattern", "in/(?<copy>.)/"])
            .succeeds()
    };
    ingest();
    let with_ledger = ingest();
    std::fs::remove_dir_all(sandbox.path("ovq-lake/.ovq/ledgers")).unwrap();
    assert_eq!(with_ledger.err, ingest().err);
    assert!(
        !with_ledger.err.contains("were not applied"),
        "{with_ledger:?}"
    );
}
