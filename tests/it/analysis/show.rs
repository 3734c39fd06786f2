//! `ovq show`.

use crate::support::synthetic::Run;
use crate::support::*;

fn show(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox
        .ovq([&["show"], arguments].concat())
        .succeeds()
        .out
        .replace('\n', " ")
}

#[test]
fn dominant_main_threads_are_named() {
    let sandbox = Sandbox::with_samples();
    let text = show(&sandbox, &["c4f4"]);
    assert!(
        text.contains("The main thread dominates in every process")
            && text.contains("may hide imbalance"),
        "{text}"
    );
    assert_eq!(
        text,
        show(&sandbox, &["examples/reports/openradioss-tabs.txt"])
    );
    assert!(!show(&sandbox, &["app = kripke"]).contains("dominates"));
}

#[test]
#[ignore = "needs the corpus"]
fn waiting_behind_an_even_balance_is_named() {
    let report = corpus_report("39");
    let text = show(&Sandbox::new(), &[&report]);
    assert!(
        text.contains("look balanced")
            && text.contains("But 96% of that time is spent waiting")
            && !text.contains("may hide"),
        "{text}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn threads_on_one_core_are_named() {
    let report = corpus_report("40");
    assert!(
        show(&Sandbox::new(), &["run_index = 5", &report])
            .contains("32 workers shared 1 logical CPU")
    );
}

#[test]
fn thousands_of_threads_fit_one_screen() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "run.txt",
        Run::of("a", 100, &[&[900, 800, 700, 0][..]; 1000]).text(),
    );
    let reports = ovq::Reports::read([sandbox.path("run.txt")], &Default::default()).unwrap();
    let portrait = ovq::Lake::from_reports(&reports)
        .unwrap()
        .all()
        .show()
        .unwrap();
    let text = portrait.render(&ovq::Screen::default().width(80).height(24));
    assert!(
        text.lines().count() < 24
            && text.lines().all(|line| line.chars().count() <= 80)
            && text.contains("more processes"),
        "{text}"
    );
}

#[test]
fn a_single_idle_thread_has_no_balance() {
    let sandbox = Sandbox::new();
    sandbox.write("run.txt", Run::of("a", 100, &[&[0]]).text());
    let text = show(&sandbox, &["run.txt"]);
    assert!(!text.contains("balance") && !text.contains("NaN"), "{text}");
}
