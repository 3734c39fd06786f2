//! Formats, terminals, and text that must stay text.

use crate::support::synthetic::{Form, Run};
use crate::support::*;
use ovq::{Lake, Query, Screen};

const HOSTILE: &str = "=1|*x* \u{1b}[31m\u{9b}<b>";

fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "run.html",
        Run {
            command: HOSTILE.into(),
            ..Run::random(3)
        }
        .render(Form::Html),
    );
    sandbox
        .ovq(["ingest", "run.html", "--tag", &format!("note={HOSTILE}")])
        .succeeds();
    sandbox
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let sandbox = hostile();
    for arguments in [
        &["show run_command"][..],
        &["show", "run.html"],
        &["where tag.note = x"],
        &["ingest", HOSTILE],
        &["show run_command", "-f", "markdown"],
    ] {
        let outcome = sandbox.ovq(arguments);
        let text = outcome.out + &outcome.err;
        assert!(
            text.contains("u{1b}") && !text.contains(['\u{1b}', '\u{9b}']),
            "{arguments:?}: {text}"
        );
    }
}

#[test]
fn text_stays_text_in_markdown_and_csv_and_is_verbatim_in_json() {
    let sandbox = hostile();
    sandbox
        .ovq(["show tag.note", "-f", "markdown"])
        .prints(r"| =1\|\*x\* ")
        .prints(r"\<b\> |");
    assert_eq!(
        sandbox
            .ovq(["show tag.note as \"@x\", -1 as n", "-f", "csv"])
            .out,
        format!("'@x,n\n'{HOSTILE},-1\n")
    );
    assert_eq!(sandbox.rows(["show tag.note"])[0]["tag.note"], HOSTILE);
}

#[test]
fn the_extension_picks_the_format() {
    let sandbox = Sandbox::with_samples();
    for (file, start) in [
        ("a.csv", "app,"),
        ("a.json", "[\n{\"app\""),
        ("a.jsonl", "{\"app\""),
        ("a.md", "| app |"),
        ("a.parquet", "PAR1"),
        ("a.arrow", "ARROW1"),
    ] {
        assert_eq!(sandbox.ovq(["groupby app", "-o", file]).succeeds().out, "");
        assert!(
            std::fs::read(sandbox.path(file))
                .unwrap()
                .starts_with(start.as_bytes()),
            "{file}"
        );
    }
    assert!(sandbox.read("a.csv").contains("0.8252") && sandbox.read("a.md").contains("| 0.825 |"));
    assert_eq!(
        sandbox
            .ovq(["where app = none", "-f", "json"])
            .succeeds()
            .out,
        "[]\n"
    );
}

#[test]
fn tables_fit_the_screen_and_say_what_is_missing() {
    let sandbox = Sandbox::with_samples();
    let lake = Lake::open(sandbox.path("ovq-lake")).unwrap();
    let render = |query, screen: Screen| {
        let mut text = Vec::new();
        lake.query(&Query::parse(query).unwrap())
            .unwrap()
            .print(&screen, &mut text)
            .unwrap();
        String::from_utf8(text).unwrap()
    };
    for (query, width) in ["groupby app", "groupby run_command", "from runs"]
        .into_iter()
        .flat_map(|query| [20, 40, 80, 120].map(|width| (query, width)))
    {
        let text = render(query, Screen::default().width(width));
        assert!(
            text.lines().all(|line| line.chars().count() <= width),
            "{text}"
        );
        assert!(
            width < 80 || query == "from runs" || !text.contains("Not shown"),
            "{text}"
        );
    }
    assert!(
        render(
            "show run_id, app, balance, wall_time_s",
            Screen::default().width(24)
        )
        .contains("Not shown")
    );
    assert!(
        render("from threads show tid", Screen::default().height(24))
            .ends_with("60 of 608 rows shown; a pipe or -o FILE gets them all.\n")
    );
    assert!(render("groupby app", Screen::default().color(true)).contains("\u{1b}[33m0.825"));
    assert!(!render("groupby app", Screen::default()).contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_is_success() {
    let sandbox = Sandbox::with_samples();
    for arguments in [
        &["from threads", "-f", "csv"][..],
        &["from threads"],
        &["convert", "examples/reports", "-q", "-f", "parquet"],
        &["man"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::from(
            sandbox
                .command(OVQ)
                .args(arguments)
                .stdout(writer)
                .output()
                .unwrap(),
        );
        assert_eq!(outcome.succeeds().err, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure() {
    Sandbox::with_samples()
        .shell("ovq 'groupby app' > /dev/full")
        .exits(1)
        .says("No space left");
}
