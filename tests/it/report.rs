//! `ovq report`. tests/engines opens the page in a browser.

use crate::support::*;
use crate::synthetic::{Form, Run};
use scraper::{Html, Selector};

fn count(page: &str, selector: &str) -> usize {
    Html::parse_document(page).select(&Selector::parse(selector).unwrap()).count()
}

#[test]
fn the_page_has_every_chart_and_needs_no_network() {
    let page = Sandbox::new()
        .ovq(["report", "examples/reports", "examples/heat3d", "-o", "-"])
        .succeeds()
        .out;
    assert_eq!(
        [
            count(&page, "h2"),
            count(&page, ".none"),
            count(&page, "svg"),
            count(&page, "body > section > .scroll tbody tr")
        ],
        [9, 1, 11, 5]
    );
    assert_eq!(count(&page, "[src], [href]:not([href^='data:'])"), 0);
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
        let mut run = Run { app: format!("application-{}", at % 5000), ..run };
        run.nodes[0].1[0][0].1 *= if at < 10 { 100 } else { 2 };
        run.text()
    };
    for file in 0..10 {
        sandbox.write(
            format!("in/{file}.txt"),
            (0..10_000).map(|at| run(at * 10 + file)).collect::<String>(),
        );
    }
    let page = sandbox
        .ovq(["report", "in", "-o", "-"])
        .succeeds()
        .prints("Load balance of 100000 runs")
        .out;
    assert!(page.len() < 4_000_000, "{} bytes", page.len());
}
