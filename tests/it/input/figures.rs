//! The numbers that `--figure` takes from the program's output.

use super::details::expected_by_report;
use crate::support::details::Pages;
use crate::support::profiled::Experiment;
use crate::support::*;
use serde_json::{Value, json};

const LOG: &str = "xp/logs/run_0/lprof.log";
const TIME: &str = r"time=Time =\s*(\S+)";

/// An experiment whose log says 2.50, and whose page says 7.
fn experiment() -> Sandbox {
    let sandbox = Sandbox::new();
    let experiment = Experiment::even("a", 2, &[("solve", "Exe", 10.0)]);
    experiment.write(&sandbox, "xp", 0);
    Pages::of_experiment(&sandbox, "xp", &experiment).output("a < b\nTime = 7\n");
    sandbox.write(
        LOG,
        "/home/hunter\nTime = 1\nRate = 40\n* Info: done\x1b[0mTime = \x1b[1m2.50\x1b[0m\n\
         Your experiment path is /home/hunter\nTime = 3\n",
    );
    sandbox
}

fn time_in(sandbox: &Sandbox, input: &str) -> Value {
    sandbox.shell("rm -rf ovq-lake").succeeds();
    sandbox.ovq(["ingest", input, "--figure", TIME]).succeeds();
    sandbox.rows(["show tags"])[0]["tags"].clone()
}

fn tags(time: &str) -> Value {
    json!(json!({"time": time}).to_string())
}

#[test]
fn the_log_is_read_before_the_page_and_only_the_number_is_kept() {
    let sandbox = experiment();
    sandbox
        .shell("tar czf xp.tgz xp && cp -r xp pageless && rm -r pageless/RESULTS && cp -r xp/RESULTS mirror && tar cf mirror.tar mirror")
        .succeeds();
    for (input, time) in [
        ("xp", "2.50"),
        ("xp.tgz", "2.50"),
        ("pageless", "2.50"),
        ("mirror", "7"),
        ("mirror.tar", "7"),
    ] {
        assert_eq!(time_in(&sandbox, input), tags(time), "{input}");
        assert!(!json!(sandbox.contents(&[])).to_string().contains("hunter"));
    }
    sandbox.shell(&format!("mv {LOG} xp/logs/")).succeeds();
    assert_eq!(time_in(&sandbox, "xp"), tags("2.50"));
}

#[test]
fn the_log_of_a_later_run_is_not_taken_for_the_pages() {
    let sandbox = experiment();
    let mut later = Experiment::even("a", 2, &[("solve", "Exe", 12.0)]);
    later.first_tid = 900;
    later.write(&sandbox, "xp", 0);
    sandbox.ovq(["ingest", "xp", "--figure", TIME]).succeeds();
    let runs = sandbox.rows(["show tags, max_time_s sort max_time_s"]);
    assert_eq!(column(&runs, "tags"), json!([tags("7"), tags("2.50")]));
}

#[test]
fn a_new_figure_reaches_runs_that_are_already_stored() {
    let sandbox = experiment();
    // Enough files for ingest to remember which it has read.
    for seed in 0..40 {
        sandbox.write(
            format!("xp/pasted/{seed}.txt"),
            synthetic::Run::random(seed).text(),
        );
    }
    std::thread::sleep(std::time::Duration::from_millis(50));
    sandbox
        .ovq(["ingest", "xp", "--figure", "rate=Speed = (.*)"])
        .succeeds();
    for figure in [r"rate=Rate = (\d+)", TIME] {
        sandbox.ovq(["ingest", "xp", "--figure", figure]).succeeds();
    }
    assert_eq!(sandbox.count("where tag.rate = 40 and tag.time > 2.4"), 1);
}

#[test]
fn a_figure_that_is_not_found_causes_one_warning_that_quotes_no_output() {
    let sandbox = experiment();
    let outcome = sandbox
        .ovq([
            "ingest",
            "xp",
            "examples/reports",
            "--figure",
            r"home=/home/(\w+)",
        ])
        .succeeds()
        .says("did not capture a number")
        .says("no usable lprof.log or outputs.html (the same for 4 more inputs)");
    assert!(!outcome.err.contains("hunter"));
    assert_eq!(sandbox.count("where tags is not null"), 0);
}

#[test]
fn a_log_past_the_limit_is_not_used_and_none_is_opened_without_a_figure() {
    let sandbox = experiment();
    let log = std::fs::File::options().write(true).open(sandbox.path(LOG));
    log.unwrap().set_len((64 << 20) + 1).unwrap();
    assert!(!sandbox.ovq(["ingest", "xp"]).err.contains("warning"));
    sandbox.shell("tar cf xp.tar xp").succeeds();
    for input in ["xp", "xp.tar"] {
        sandbox
            .ovq(["ingest", input, "--figure", TIME])
            .succeeds()
            .says("lprof.log was not used: it is larger than the limit of 64 MiB");
        assert_eq!(sandbox.rows(["show tags"])[0]["tags"], tags("7"));
    }
}

#[test]
fn a_bad_pattern_is_refused_before_anything_is_stored() {
    let sandbox = experiment();
    for (figure, reason) in [
        ("t", "NAME=REGEX"),
        ("t=Time", "has no group"),
        ("t=(", "is not valid"),
    ] {
        sandbox
            .ovq(["ingest", "xp", "--figure", figure])
            .exits(2)
            .says(reason);
    }
    assert!(sandbox.parts("runs").is_empty());
}

#[test]
#[ignore = "needs the corpus"]
fn real_figures_are_as_expected() {
    let sandbox = Sandbox::new();
    let figures = [
        r"npb_time=Time in seconds =\s*([\d.]+)",
        r"gflops=Average performance:\s*([\d.]+)",
        r"median_cycles=MED (\d+) RDTSC",
    ];
    let options = figures
        .map(|figure| format!("--figure '{figure}'"))
        .join(" ");
    let mut ingested = String::new();
    for (report, record) in expected_by_report("figures.csv") {
        if report != ingested {
            let ingest = format!("rm -rf ovq-lake && ovq ingest {report} {options}");
            sandbox.shell(&ingest).succeeds();
            ingested = report;
        }
        let query = format!("where run_index = {} show tags", record["run_index"]);
        let run = &sandbox.rows([query.as_str()])[0];
        if record["figure"].is_empty() {
            assert!(run["tags"].is_null());
            continue;
        }
        let tags: Value = serde_json::from_str(run["tags"].as_str().unwrap()).unwrap();
        assert_eq!(
            tags,
            json!({&record["figure"]: record["value"]}),
            "{ingested}"
        );
    }
}
