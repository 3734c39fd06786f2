//! `ovq report`. tests/engines opens the page in a browser.

use crate::support::synthetic::{Form, Run};
use crate::support::*;
use scraper::{Html, Selector};
use std::collections::HashSet;

fn count(page: &str, selector: &str) -> usize {
    Html::parse_document(page)
        .select(&Selector::parse(selector).unwrap())
        .count()
}

#[test]
fn every_link_leads_to_a_view_and_none_to_the_network() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq([
            "report",
            "examples/reports",
            "examples/heat3d",
            "--by",
            "compiler",
        ])
        .succeeds()
        .says("Wrote ovq-report.html");
    let page = sandbox.read("ovq-report.html");
    assert_eq!(
        ["group", "app", "run"].map(|kind| count(&page, &format!("article[id^='{kind}-']"))),
        [3, 5, 11]
    );
    assert_eq!(
        count(&page, "[src], [href]:not([href^='data:']):not([href^='#'])"),
        0
    );
    assert_links_hold(&page);
}

fn assert_links_hold(page: &str) {
    let page = Html::parse_document(page);
    let values = |name: &str| {
        let having = Selector::parse(&format!("body [{name}]")).unwrap();
        page.select(&having)
            .map(|element| {
                element
                    .attr(name)
                    .unwrap()
                    .trim_start_matches('#')
                    .to_owned()
            })
            .collect::<HashSet<_>>()
    };
    assert_eq!(values("href").difference(&values("id")).next(), None);
}

#[test]
fn every_command_on_the_page_runs() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq([
            "ingest",
            "examples/heat3d",
            "--app",
            "it's $HOME",
            "--tag",
            "team=a \"b\"",
        ])
        .succeeds();
    sandbox.ovq(["ingest", "examples/wave"]).succeeds();
    let page = Html::parse_document(
        &sandbox
            .ovq([
                "report",
                "--by",
                "tag.team",
                "--where",
                "workers > 1",
                "-o",
                "-",
            ])
            .out,
    );
    let commands = Selector::parse(".command").unwrap();
    let mut lines: Vec<String> = page
        .select(&commands)
        .map(|line| line.text().collect())
        .collect();
    lines.dedup_by(|a, b| a.starts_with("ovq show") && b.starts_with("ovq show"));
    assert!(lines.len() > 15);
    for line in lines {
        let outcome = sandbox
            .shell(&line)
            .exits(if line.contains("--fail-slower") { 3 } else { 0 });
        assert!(outcome.out.lines().count() > 1, "{line}");
    }
}

#[test]
fn report_text_stays_text() {
    let sandbox = Sandbox::new();
    for (pid, workers) in [(100, 2), (200, 4)] {
        let run = Run {
            app: "<img src=x>".into(),
            command: "a </script><img src=x>".into(),
            ..Run::timed("h", pid, workers, 900)
        };
        sandbox.write(format!("in/{pid}.html"), run.render(Form::Html));
    }
    let page = sandbox.ovq(["report", "in", "-o", "-"]).succeeds().out;
    assert!(count(&page, "img") == 0 && page.matches("&lt;img src=x&gt;").count() >= 6);
}

#[test]
fn idle_and_serial_runs_make_a_page_too() {
    let sandbox = Sandbox::new();
    for times in [&[0, 0][..], &[5], &[5, 5]] {
        sandbox.write("run.txt", Run::of("a", 100, &[times]).text());
        assert!(
            !sandbox
                .ovq(["report", "run.txt", "-o", "-"])
                .succeeds()
                .prints("</html>")
                .out
                .contains("NaN")
        );
    }
}

#[test]
fn the_page_stays_small_for_100_000_runs() {
    let sandbox = Sandbox::new();
    let run = |at: u32| {
        let run = if at < 10 {
            Run::of("", 1, &[&[at + 1; 100][..]; 100])
        } else {
            Run::timed("h", at, 1 + at as usize % 3, 100 + at % 900)
        };
        let mut run = Run {
            app: format!("application-{}", at % 5000),
            ..run
        };
        run.nodes[0].1[0][0].1 *= if at < 10 { 100 } else { 2 };
        run.text()
    };
    for file in 0..10 {
        sandbox.write(
            format!("in/{file}.txt"),
            (0..10_000)
                .map(|at| run(at * 10 + file))
                .collect::<String>(),
        );
    }
    let page = sandbox
        .ovq(["report", "in", "-o", "-"])
        .succeeds()
        .prints("of 100000 runs have no view of their own")
        .out;
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
    assert_links_hold(&page);
}
