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

fn select<'a>(page: &'a Html, selector: &str) -> Vec<scraper::ElementRef<'a>> {
    page.select(&Selector::parse(selector).unwrap()).collect()
}

fn text(element: scraper::ElementRef<'_>) -> String {
    element.text().collect()
}

/// A cell of a heat map.
struct Cell {
    tooltip: String,
    /// The sum of its red, green and blue. A slower thread is darker.
    brightness: u32,
}

/// The cells of the page's only heat map, the darkest first.
fn heat_map(page: &Html) -> Vec<Cell> {
    let mut cells = Vec::new();
    for cell in select(page, ".cells rect") {
        let color = u32::from_str_radix(&cell.attr("fill").unwrap()[1..], 16).unwrap();
        cells.push(Cell {
            tooltip: text(cell),
            brightness: color.to_be_bytes().map(u32::from).iter().sum(),
        });
    }
    cells.sort_by_key(|cell| cell.brightness);
    cells
}

fn report_on(sandbox: &Sandbox, input: &str) -> Html {
    Html::parse_document(&sandbox.ovq(["report", input, "-o", "-"]).succeeds().out)
}

#[test]
fn main_threads_stand_out_in_the_heat_map_under_their_names_in_the_table() {
    let sandbox = Sandbox::new();
    for (sample, threads, slowest) in [
        ("amg-glued.txt", 112, "14.38 s"),
        ("haccmk-tabs.txt", 96, "19.99 s"),
    ] {
        let page = report_on(&sandbox, &format!("examples/reports/{sample}"));
        let cells = heat_map(&page);
        assert_eq!(cells.len(), threads);
        assert!(cells[0].tooltip.ends_with(slowest));
        let median = &cells[threads / 2];
        for main in cells.iter().filter(|cell| cell.tooltip.contains("(main)")) {
            assert!(
                main.brightness + 100 < median.brightness,
                "{}",
                main.tooltip
            );
        }
        let (name, _) = cells[0].tooltip.split_once(',').unwrap();
        assert!(name.ends_with("(main)"));
        assert!(
            select(&page, "td")
                .into_iter()
                .any(|cell| text(cell) == name)
        );
    }
}

#[test]
fn one_slow_thread_among_thousands_keeps_the_darkest_colour() {
    let sandbox = Sandbox::new();
    for (processes, threads) in [(100, 100), (3000, 1), (1, 3000)] {
        let mut run = Run::of("a", 10_000, &vec![&vec![1000; threads][..]; processes]);
        let (tid, time) = &mut run.nodes[0].1[processes * 2 / 3][threads * 2 / 3];
        *time = 1010;
        let name = tid.to_string();
        sandbox.write("run.txt", run.text());
        let cells = heat_map(&report_on(&sandbox, "run.txt"));
        assert!(cells.len() <= 1024);
        assert!(cells[0].tooltip.starts_with(&name), "{}", cells[0].tooltip);
        assert!(cells[0].tooltip.contains("10.10 s, the slowest of"));
        assert!(cells[0].brightness < 200 && cells[1].brightness > 600);
    }
}

#[test]
fn the_opening_bars_split_each_applications_core_hours() {
    let sandbox = Sandbox::with_samples();
    sandbox.ovq(["ingest", "examples/wave"]).succeeds();
    let page = Html::parse_document(&sandbox.ovq(["report", "-o", "-"]).out);
    let command = text(select(&page, "#core-hours .command")[0]);
    let apps = sandbox.shell(&format!("{command} --format json")).json();
    let apps = apps.as_array().unwrap();
    let longest = apps[0]["sum_core_h"].as_f64().unwrap();
    let bars = select(&page, "#core-hours svg");
    assert_eq!(bars.len(), apps.len());
    for (bar, app) in bars.into_iter().zip(apps) {
        assert!(text(bar).starts_with(app["app"].as_str().unwrap()));
        let hours = |column: &str| app[column].as_f64().unwrap_or(0.0);
        let (waiting, idle) = (hours("sum_wait_core_h"), hours("sum_idle_core_h"));
        let mut expected = vec![hours("sum_core_h") - waiting - idle, waiting, idle];
        expected.retain(|hours| *hours > 0.0);
        let pieces = Vec::from_iter(bar.child_elements().filter_map(|piece| piece.attr("width")));
        assert_eq!(pieces.len(), expected.len(), "{app}");
        for (width, hours) in pieces.into_iter().zip(expected) {
            let percent: f64 = width.trim_end_matches('%').parse().unwrap();
            assert!((percent - 100.0 * hours / longest).abs() < 0.01, "{app}");
        }
    }
}

#[test]
fn a_scaling_chart_names_its_machine() {
    let sandbox = Sandbox::new();
    let model = &sandbox.rows(["distinct cpu_model", "examples/heat3d"])[0]["cpu_model"];
    let page = report_on(&sandbox, "examples/heat3d");
    let caption = text(select(&page, "#app-heat3d figcaption")[0]);
    assert!(caption.contains(model.as_str().unwrap()) && caption.contains("cn01"));
}
