//! The gates on a cluster, where the scheduler chooses the node.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

struct Night {
    name: String,
    host: String,
    processor: Option<&'static str>,
    wall: u32,
}

/// Nights of these wall times in hundredths, each within 1% if `is_noisy`.
fn nights(levels: &[(u32, u32)], is_noisy: bool) -> Vec<Night> {
    let walls = levels
        .iter()
        .flat_map(|&(wall, count)| (0..count).map(move |_| wall));
    let night = |(wall, at): (u32, u32)| Night {
        name: at.to_string(),
        host: "h".into(),
        processor: None,
        wall: wall + u32::from(is_noisy) * (wall / 500) * (at * 7 % 5),
    };
    walls.zip(1..).map(night).collect()
}

fn lake_of(nights: &[Night]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (night, pid) in nights.iter().zip(100..) {
        sandbox.write(
            format!("in/{}/topology.txt", night.name),
            Run::timed(&night.host, pid, 1, night.wall).text(),
        );
        if let Some(processor) = night.processor {
            let index = format!(
                "<table id=\"_OV_exp_summary\"><tr><td>Model Name</td><td>{processor}</td></tr></table>"
            );
            sandbox.write(format!("in/{}/index.html", night.name), index);
        }
    }
    sandbox
        .ovq(["ingest", "in", "--path-pattern", "in/(?<night>[^/]+)/"])
        .succeeds();
    sandbox
}

fn gate(sandbox: &Sandbox, more: &str) -> Outcome {
    sandbox.shell(&format!(
        "ovq trend --along tag.night --fail-slower 5 {more}"
    ))
}

const STEP: [(u32, u32); 2] = [(10000, 10), (12500, 5)];

#[test]
fn nights_on_like_nodes_are_one_series_and_one_pair() {
    for processor in [Some("EPYC"), None] {
        let mut nights = nights(&STEP, true);
        for night in &mut nights {
            (night.host, night.processor) = (format!("cn{:03}", night.name), processor);
        }
        let sandbox = lake_of(&nights);
        let outcome = gate(&sandbox, "")
            .exits(3)
            .says("in place of hosts")
            .says("judged 1 series, and could not judge 0");
        assert_eq!(
            outcome.err.contains("warning: the processors are unknown"),
            processor.is_none()
        );
        assert_eq!(
            column(&sandbox.rows(["trend", "--along", "tag.night"]), "hosts"),
            json!(["(several)"])
        );
        let compare = "ovq compare 'tag.night <= 10' 'tag.night > 10' --fail-slower 5";
        sandbox
            .shell(compare)
            .exits(3)
            .says("The gate judged 1 pair");
        sandbox
            .shell(&format!("{compare} --match hosts"))
            .exits(1)
            .says("differ in hosts");
        gate(&sandbox, "--by app,hosts")
            .exits(1)
            .says("each time with another hosts");
        gate(&sandbox, "--by app,hosts --fail-unjudged").exits(3);
    }
}

#[test]
fn a_new_processor_is_a_new_machine_and_an_unknown_one_is_not() {
    for (later, code) in [(Some("Xeon"), 0), (None, 3)] {
        let mut nights = nights(&STEP, true);
        for (at, night) in nights.iter_mut().enumerate() {
            night.processor = if at < 10 { Some("EPYC") } else { later };
        }
        gate(&lake_of(&nights), "").exits(code);
    }
}

#[test]
fn the_line_that_a_tripped_gate_prints_accepts_the_change() {
    let sandbox = lake_of(&nights(&[(10000, 10), (13000, 10), (12740, 10)], true));
    let said = gate(&sandbox, "").exits(3).err;
    gate(&sandbox, "--since 31")
        .exits(1)
        .says("as late as --since");
    gate(&sandbox, "--since 30").exits(3);
    gate(&sandbox, "--since soon").exits(2);
    sandbox
        .shell(
            said.lines()
                .find_map(|line| line.split_once("to accept it: "))
                .unwrap()
                .1,
        )
        .succeeds();
    gate(&sandbox, "").succeeds();
}

#[test]
fn creep_is_called_a_drift() {
    let levels: Vec<_> = (0..60)
        .map(|night| ((10000.0 * 1.005_f64.powi(night)) as u32, 1))
        .collect();
    let sandbox = lake_of(&nights(&levels, true));
    gate(&sandbox, "")
        .exits(3)
        .prints("worse by a drift from 1 to ");
    assert_eq!(
        column(&sandbox.rows(["trend", "--along", "tag.night"]), "kind"),
        json!(["drift"])
    );
}

#[test]
fn one_tick_trips_no_gate() {
    let sandbox = lake_of(&nights(&[(10, 12), (11, 6)], false));
    gate(&sandbox, "").succeeds();
    sandbox
        .shell("ovq compare 'tag.night <= 12' 'tag.night > 12' --fail-slower 5")
        .succeeds();
    sandbox
        .shell("ovq compare 'tag.night <= 12' 'tag.night > 12' --last 2")
        .says("in the order of their source paths");
}

#[test]
fn versions_are_in_their_natural_order_and_tags_are_what_was_typed() {
    for prefix in ["v1.", "1."] {
        let mut nights = nights(&[(10000, 9), (12500, 3)], true);
        nights
            .iter_mut()
            .for_each(|night| night.name.insert_str(0, prefix));
        let sandbox = lake_of(&nights);
        assert_eq!(
            column(&sandbox.rows(["trend", "--along", "tag.night"]), "at"),
            json!([format!("{prefix}10")])
        );
        if prefix == "1." {
            assert_eq!(sandbox.count("where tag.night = 1.1"), 1);
            assert_eq!(
                sandbox.count("where tag.night in (1.10, 1.2) or tag.night + 0 > 1.85"),
                3
            );
            for ordered in [
                "where tag.night < 1.9",
                "sort tag.night",
                "show max(tag.night)",
            ] {
                sandbox
                    .ovq([ordered])
                    .exits(2)
                    .says("may be numbers or versions");
            }
            sandbox
                .ovq(["remove", "tag.night = 1.10", "--yes"])
                .says("Removed 1 run");
            assert_eq!(sandbox.count("where tag.night < 1.2"), 3);
            sandbox
                .ovq(["remove", "tag.night < 1.2", "--yes"])
                .exits(2)
                .says("as a version, 1.11");
            sandbox
                .ovq(["label", "tag.night < 1.2", "--tag", "a=b"])
                .exits(2);
        }
    }
}

#[test]
fn scaling_concludes_only_what_its_table_shows() {
    let sandbox = Sandbox::new();
    for (workers, wall) in [(1, 10000), (12, 200), (32, 400)] {
        let text = Run::timed("h", 100 + workers as u32, workers, wall).text();
        sandbox.write(
            format!("in/{workers}.txt"),
            text.replacen("Run Command", "Number processes: 4\nRun Command", 1),
        );
    }
    let outcome = sandbox
        .ovq(["scaling", "in"])
        .succeeds()
        .prints("Scales well up to 12 workers");
    outcome
        .says("the baseline or the series is suspect")
        .says("declared 4 processes but ran 1");
    sandbox
        .ovq(["show", "in/12.txt"])
        .prints("declared 4 processes but ran 1");
}

#[test]
fn noisy_runs_on_an_earlier_host_do_not_hide_a_step() {
    let scattered: Vec<_> = (0..30)
        .map(|night| (8000 + night * 7 % 5 * 1000, 1))
        .collect();
    let mut nights = nights(&[&scattered[..], &[(10000, 12), (11000, 6)]].concat(), true);
    nights[30..]
        .iter_mut()
        .for_each(|night| night.host = "h2".into());
    let outcome = gate(&lake_of(&nights), "").exits(3);
    assert!(
        outcome
            .out
            .contains("1 series, 1 change: 0 better, 1 worse."),
        "{}",
        outcome.out
    );
}
