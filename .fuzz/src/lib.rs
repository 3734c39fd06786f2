//! What the fuzz targets check. docs/architecture.md says how to run them.
#![allow(
    dead_code,
    unused_imports,
    unexpected_cfgs,
    reason = "only ovq's parsers are used here"
)]

#[path = "../../src/base/mod.rs"]
mod base;
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/schema/mod.rs"]
mod schema;
#[path = "../../src/input"]
mod input {
    pub mod parse;
}

use input::parse;
use model::profile::Origin;
use parse::functions::{ProfileBuilder, csv, links, page};
use parse::html::{dom, scanner};
use parse::neighbours::{campaign, checks, config, index, lprof, quality, variables};
use parse::output::{Figure, Output};
use parse::pageless;
use parse::pages::{self, application, causes, environment, loop_limits, loops, placement};

/// Whatever is accepted is consistent.
pub fn text(bytes: &[u8]) {
    let text = parse::decode(bytes);
    parse::resembles_report(&text);
    for run in parse::report(&text).into_iter().flat_map(|page| page.runs) {
        assert_eq!(run.threads().count(), run.facts.threads as usize);
        assert!(run.facts.workers > 0);
        assert!(run.threads().all(|(_, process, thread)| {
            (0.0..=process.facts.process_time_s).contains(&thread.time_s())
        }));
    }
}

/// Where the scanner answers, the full parser gives the same answer.
pub fn scanner(bytes: &[u8]) {
    let text = parse::decode(bytes);
    if let Some(scanned) = scanner::scan(&text) {
        assert_eq!(
            scanned.map_err(|error| error.message()),
            dom::parse(&text).map_err(|error| error.message())
        );
    }
}

fn two_threads() -> model::Run {
    const PAGE: &str =
        "ID;Processes;Threads;Time(s)\nNode n;1;2;2\nProcess 1;;2;2\nThread 1;;;2\nThread 2;;;1\n";
    parse::report(PAGE).expect("a whole report").runs.remove(0)
}

/// No file of an experiment panics; a run is consistent, and its loops take no more than its time.
pub fn experiment(bytes: &[u8]) {
    let text = parse::decode(bytes);
    drop(checks::read(&text));
    let (labels, facts) = (
        pageless::labels(&text).unwrap_or_default(),
        config::read(&text).unwrap_or_default(),
    );
    for run in pageless::read(&text, &labels, facts, None)
        .into_iter()
        .flatten()
        .flat_map(|page| page.runs)
    {
        assert_eq!(run.threads().count(), run.facts.threads as usize);
        assert!(run.facts.workers > 0);
    }
    for loops in [quality::from_csv(&text), quality::from_page(&text)]
        .into_iter()
        .flatten()
    {
        assert!(
            loops
                .iter()
                .map(|own| own.coverage_pct - 0.005)
                .sum::<f64>()
                < 101.1
        );
    }
}

/// No neighbour panics, or gives a useful time beyond the thread's own.
pub fn neighbours(bytes: &[u8]) {
    let text = parse::decode(bytes);
    let mut run = two_threads();
    let summaries = index::read(&text)
        .into_iter()
        .flatten()
        .chain(variables::local_vars(&text))
        .chain(variables::global_metrics(&text));
    summaries.for_each(|summary| drop((summary.date(), summary.check(&run))));
    drop((
        lprof::cpus_used(&text, &run),
        lprof::categorize(&text, &mut run),
    ));
    check_useful_times(&run);
}

/// No page of a mirror panics, or gives more waiting than time.
pub fn pages(bytes: &[u8]) {
    let text = parse::decode(bytes);
    let mut run = two_threads();
    drop(causes::read(&text));
    drop(environment::essentials(&text, &["PATH"]));
    check_placement(&text, &run);
    check_loop_limits(&text);
    check_figure(&text);
    drop(campaign::value(&text, "app_name"));
    drop(loops::read(&text).and_then(|runs| loops::of_run(&runs, &run)));
    let listed = pages::functions::read(&text);
    if let Ok((profile, _)) = listed.and_then(|runs| pages::functions::profile(&runs, &run)) {
        assert!(
            profile
                .totals
                .iter()
                .all(|total| (0.0..=total.sum_s).contains(&total.wait_s))
        );
    }
    drop(application::read(&text).and_then(|runs| application::categorize(&runs, &mut run)));
    check_useful_times(&run);
}

fn check_placement(text: &str, run: &model::Run) {
    let placements = placement::read_threads(text).unwrap_or_default();
    if let Ok(Some(placement)) = placement::Placement::of_run(&placements, run) {
        assert_ne!(placement.cpus_used(), Some(0));
        let uses = placement.uses_of_cores(run).unwrap_or_default();
        assert!(uses.iter().all(|used| used.time_s >= 0.0));
    }
    let allocations = placement::read_cores(text).unwrap_or_default();
    assert_ne!(
        placement::Allocation::cores_of_run(&allocations, run),
        Ok(Some(0))
    );
}

fn check_loop_limits(text: &str) {
    drop(loop_limits::essentials(text));
    if let Ok(limits) = loop_limits::read(text) {
        assert!(limits.divider_speedup.is_none_or(|speedup| speedup >= 1.0));
    }
}

/// Nothing but a number leaves the program's output.
fn check_figure(text: &str) {
    static FIGURE: std::sync::LazyLock<Figure> =
        std::sync::LazyLock::new(|| Figure::new("x", r"=(\S+)").expect("a valid pattern"));
    if let Ok(Some(output)) = Output::of_page(text, 0)
        && let Ok(number) = FIGURE.find_in(&output)
    {
        assert!(number.parse().is_ok_and(f64::is_finite));
    }
}

fn check_useful_times(run: &model::Run) {
    for (.., thread) in run.threads() {
        assert!((0.0..=thread.time_s()).contains(&thread.useful_s().unwrap_or(0.0)));
    }
}

/// No function file panics, or gives a time that is none, and no link leaves `topo/`. The text
/// before a form feed is the function file, and that after it the loop file.
pub fn functions(bytes: &[u8]) {
    let text = parse::decode(bytes);
    for link in links::of_threads(&text) {
        assert!(
            link.page_name()
                .ok()
                .is_none_or(|name| !name.contains(['/', '\\']))
        );
    }

    let run = two_threads();
    let (.., thread) = run.threads().next().expect("a thread");
    let (function_file, loop_file) = text.split_once('\x0c').unwrap_or((&text, ""));
    let (mut from_csv, mut from_page) = (
        ProfileBuilder::new(Origin::Csv),
        ProfileBuilder::new(Origin::Page),
    );
    let mut reader = csv::Reader::new(csv::CATEGORIES);
    if reader
        .functions(function_file, thread, &mut from_csv)
        .is_ok()
    {
        drop(reader.loops(loop_file, thread, &mut from_csv));
        check_times(from_csv, thread);
    }
    if page::read(&text, thread, &mut from_page).is_ok() {
        check_times(from_page, thread);
    }
}

fn check_times(mut builder: ProfileBuilder, thread: schema::Thread<'_>) {
    if builder.end_thread(thread, true).is_ok() {
        let (profile, _) = builder.finish();
        assert!(
            profile
                .times
                .iter()
                .all(|time| (0.0..=time.time_s).contains(&time.wait_s))
        );
    }
}
