//! What the fuzz targets check. docs/architecture.md says how to run them.
#![allow(dead_code, unused_imports, reason = "only ovq's parsers are used here")]

#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/limits.rs"]
mod limits;
#[path = "../../src/model.rs"]
mod model;
#[path = "../../src/parse/mod.rs"]
mod parse;
#[path = "../../src/schema/mod.rs"]
mod schema;

use parse::html::{dom, scanner};
use parse::neighbours::{index, lprof, variables};

/// Whatever is accepted is consistent.
pub fn text(bytes: &[u8]) {
    let text = parse::decode(bytes);
    parse::resembles_report(&text);
    for run in parse::report(&text).into_iter().flat_map(|page| page.runs) {
        assert_eq!(run.threads().count(), run.facts.threads as usize);
        assert!(run.facts.workers > 0);
        assert!(run.threads().all(|(_, process, thread)| {
            (0.0..=process.facts.process_time_s).contains(&thread.time_s)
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

/// No neighbour panics, or gives a useful time beyond the thread's own.
pub fn neighbours(bytes: &[u8]) {
    const PAGE: &str =
        "ID;Processes;Threads;Time(s)\nNode n;1;2;2\nProcess 1;;2;2\nThread 1;;;2\nThread 2;;;1\n";
    let text = parse::decode(bytes);
    let mut run = parse::report(PAGE).expect("a whole report").runs.remove(0);
    let summaries = index::read(&text)
        .into_iter()
        .flatten()
        .chain(variables::local_vars(&text))
        .chain(variables::global_metrics(&text));
    summaries.for_each(|summary| drop((summary.date(), summary.check(&run))));
    drop((lprof::cpus_used(&text, &run), lprof::categorize(&text, &mut run)));
    assert!(
        run.threads()
            .all(|(.., thread)| (0.0..=thread.time_s).contains(&thread.useful_s.unwrap_or(0.0)))
    );
}
