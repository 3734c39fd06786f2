//! Input that must be refused, with its cause.

use crate::support::synthetic::{FORMS, Form, Run};
use crate::support::*;

#[test]
fn rows_that_contradict_their_parents_are_refused_in_every_dialect() {
    let sandbox = Sandbox::new();
    let run = Run::of("a", 40000, &[&[1234, 1111], &[1010, 999]]);
    for form in FORMS {
        let text = run.render(form);
        let without_a_row: Vec<_> = text
            .lines()
            .filter(|line| !line.contains("11.11"))
            .collect();
        for damaged in [
            without_a_row.join("\n") + "\n",
            text.replace("11.11", "21.11"),
        ] {
            sandbox.write("report", damaged);
            sandbox
                .ovq(["ingest", "report"])
                .exits(1)
                .says("error: report:");
        }
    }
    assert!(!sandbox.path("ovq-lake").exists());
}

#[test]
fn what_is_no_report_is_refused_when_named_and_passed_over_in_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("in/binary", (0..=255).collect::<Vec<u8>>());
    sandbox.write(
        "in/page.html",
        "<html><body><table><tr><td>1</td></tr></table></body></html>",
    );
    sandbox
        .ovq(["ingest", "in/binary", "in/page.html"])
        .exits(1)
        .says("not a MAQAO ONE View")
        .says("2 files refused");
    sandbox
        .ovq(["ingest", "in"])
        .exits(1)
        .says("no topology report found in in");
    assert_eq!(
        sandbox
            .ovq(["ingest", "in", "--format", "json"])
            .exits(1)
            .json()["added"],
        0
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "deep.html",
        Run::random(0)
            .render(Form::Html)
            .replace("<body>", &"<div>".repeat(200_000)),
    );
    sandbox
        .ovq(["ingest", "deep.html"])
        .exits(1)
        .says("nested past the limit");
    sandbox.write("huge.txt", Run::random(0).text() + &"\n".repeat(2 << 20));
    std::fs::File::options()
        .write(true)
        .open(sandbox.path("huge.txt"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    sandbox
        .ovq(["ingest", "huge.txt"])
        .exits(1)
        .says("larger than the limit");
}

#[test]
fn text_that_stops_inside_its_last_number_is_refused_or_warned_of() {
    let sandbox = Sandbox::new();
    for path in entries(project("examples/reports")) {
        let (whole, id) = (
            std::fs::read(&path).unwrap(),
            sandbox.ids([path.to_str().unwrap()]),
        );
        for lost in 1..9 {
            sandbox.write("cut", &whole[..whole.len() - lost]);
            let outcome = sandbox.ovq(["show run_id", "cut", "-f", "json"]);
            let is_told = outcome.code == Some(1) || outcome.err.contains("may be cut short");
            assert!(
                is_told || outcome.json()[0]["run_id"] == id[0],
                "{path:?} less {lost}"
            );
        }
    }
}

#[test]
fn html_that_would_swamp_the_parser_is_refused() {
    let (sandbox, page) = (Sandbox::new(), Run::random(0).render(Form::SavedHtml));
    let attributes: String = (0..200_000).map(|at| format!(" a{at}=1")).collect();
    for body in [format!("<body{attributes}>"), "<p>x</p>".repeat(3_000_000)] {
        sandbox.write("page.html", page.replace("<body>", &body));
        sandbox.ovq(["ingest", "page.html"]).exits(1).says("limit");
    }
}
