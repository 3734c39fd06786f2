//! index.html. Only its summary, its metrics and its filter are read; the rest, most of the file,
//! is skipped by substring search.

use super::{Summary, Unusable, extras, modules, seconds, text};
use crate::input::parse::tables::{self, References, Row, Table};
use crate::schema::Timestamp;
use memchr::memmem::find;
use std::borrow::Cow;

/// A longer text after ` - MAQAO ` is not the version in the page's banner.
const LONGEST_VERSION: usize = 40;

/// One summary for each run that the index describes.
pub(crate) fn read(html: &str) -> Result<Vec<Summary>, Unusable> {
    let table = Table::with_id(html, "_OV_exp_summary").ok().flatten();
    let table = table.ok_or("it has no whole summary table")?;
    let rows: Vec<_> = table.rows().map(texts).collect();
    let mut summaries = match first_run_number(&rows) {
        Some(first_title) => summaries_by_column(&rows, first_title),
        None => vec![single_summary(&rows)],
    };
    read_wall_times(html, &mut summaries);
    read_version(html, &mut summaries);
    read_metrics(html, &mut summaries);
    read_filter(html, &mut summaries);
    Ok(summaries)
}

type Texts<'a> = Vec<Cow<'a, str>>;

fn texts(row: Row<'_>) -> Texts<'_> {
    row.cells().map(|cell| cell.lines()).collect()
}

/// With several runs, the columns have titles such as `r0`.
fn first_run_number(rows: &[Texts<'_>]) -> Option<usize> {
    rows.first()?.get(1)?.strip_prefix('r')?.parse().ok()
}

/// Each row has a key, and then a value for each run.
fn summaries_by_column(rows: &[Texts<'_>], first_title: usize) -> Vec<Summary> {
    let mut summaries = vec![Summary::default(); rows[0].len() - 1];
    let references = References::new(rows.iter().filter_map(|row| row.get(1..)), first_title);
    for (key, values) in rows.iter().filter_map(|row| row.split_first()) {
        for (run, summary) in summaries.iter_mut().enumerate() {
            set(summary, key, references.resolve(values, run).unwrap_or(""));
        }
    }
    summaries
}

/// Each row has one or two pairs of a key and a value.
fn single_summary(rows: &[Texts<'_>]) -> Summary {
    let mut summary = Summary::default();
    for [key, value] in rows.iter().flat_map(|row| row.as_chunks().0) {
        set(&mut summary, key, value);
    }
    summary
}

fn read_wall_times(html: &str, summaries: &mut [Summary]) {
    if let Some(row) = tables::rows_with(html, ">Total Time (s)<").next() {
        for (summary, cell) in summaries.iter_mut().zip(row.cells().skip(1)) {
            summary.wall_time_s = seconds(&cell.text());
        }
    }
}

/// Older summaries lack the version, but the banner has it.
fn read_version(html: &str, summaries: &mut [Summary]) {
    let version = between(html, " - MAQAO ", "</h3>")
        .filter(|version| version.len() < LONGEST_VERSION)
        .and_then(text);
    for summary in summaries {
        if summary.version.is_none() {
            summary.version.clone_from(&version);
        }
    }
}

fn read_metrics(html: &str, summaries: &mut [Summary]) {
    let Ok(Some(table)) = Table::with_id(html, "_tab_global_metrics") else {
        return;
    };
    for mark in extras::MARKS {
        for row in tables::rows_with(table.markup(), mark).map(texts) {
            let Some((title, values)) = row.split_first() else {
                continue;
            };
            let values = values
                .iter()
                .skip_while(|value| *value == "Potential Speedup");
            for (summary, value) in summaries.iter_mut().zip(values) {
                extras::note(summary, title, value);
            }
        }
    }
}

/// The filter reads `<li>1 threads covering less than 1% of profiled time … were discarded`. With
/// several runs, only the statement that there is no filter holds for each of them.
fn read_filter(html: &str, summaries: &mut [Summary]) {
    let Some(items) = between(html, "Filter Information", "</div>") else {
        return;
    };
    let mut hidden = None;
    for item in items.split("<li>") {
        if item.starts_with("There is no filter information") {
            hidden = Some(0);
        } else if let Some((count, _)) = item.split_once(" threads covering")
            && summaries.len() == 1
        {
            hidden = count.trim().parse().ok();
        }
    }
    for summary in summaries {
        summary.hidden_threads = hidden;
    }
}

fn set(summary: &mut Summary, key: &str, value: &str) {
    match key {
        "Application" => summary.executable = text(value),
        "Experiment Name" => summary.experiment_name = text(value),
        "Timestamp" => summary.timestamp = text(value),
        "Universal Timestamp" => summary.epoch = Timestamp::of_epoch(value),
        "Machine" => summary.hosts = text(value),
        "Model Name" => summary.cpu_model = text(value),
        "Architecture" => summary.architecture = text(value),
        "Micro Architecture" => summary.microarchitecture = text(value),
        "MAQAO version" => summary.version = text(value),
        "Compilation Options" => summary.modules = modules(value.lines()),
        "Number of processes observed" => summary.processes = value.parse().ok(),
        "Number of threads observed" => summary.threads = value.parse().ok(),
        // Where the machine's own is not stated, MAQAO analysed for the one it ran on.
        "Architecture used during static analysis" if summary.architecture.is_none() => {
            summary.architecture = text(value);
        }
        "Micro Architecture used during static analysis" if summary.microarchitecture.is_none() => {
            summary.microarchitecture = text(value);
        }
        _ => extras::note(summary, key, value),
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let rest = &text[find(text.as_bytes(), start.as_bytes())? + start.len()..];
    Some(&rest[..find(rest.as_bytes(), end.as_bytes())?])
}
