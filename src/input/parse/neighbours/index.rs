//! index.html. Only its summary, its metrics and its filter are read; the rest, most of the file,
//! is skipped by substring search.

use super::{Summary, Unusable, extras, modules, seconds, text};
use crate::input::parse::html::markup;
use crate::schema::Timestamp;
use memchr::memmem::{find, find_iter};
use std::collections::BTreeSet;

/// One summary for each run that the index describes.
pub(crate) fn read(html: &str) -> Result<Vec<Summary>, Unusable> {
    let table = between(html, "id=\"_OV_exp_summary\"", "</table>")
        .ok_or("it has no whole summary table")?;
    let rows: Vec<Vec<String>> = table.split("</tr>").map(cells).collect();
    let run_number = |title: &String| title.strip_prefix('r')?.parse::<usize>().ok();
    let first_run = rows.first().and_then(|titles| run_number(titles.get(1)?));

    let mut summaries = vec![Summary::default(); first_run.map_or(1, |_| rows[0].len() - 1)];
    match first_run {
        Some(first) => {
            let base = reference_base(&rows, first);
            for (key, values) in rows.iter().filter_map(|row| row.split_first()) {
                for (run, summary) in summaries.iter_mut().enumerate() {
                    set(summary, key, resolve(values, run, base).unwrap_or(""));
                }
            }
        }
        None => {
            for [key, value] in rows.iter().flat_map(|row| row.as_chunks().0) {
                set(&mut summaries[0], key, value);
            }
        }
    }

    let times = between(html, ">Total Time (s)<", "</tr>")
        .map(cells)
        .unwrap_or_default();
    let banner = between(html, " - MAQAO ", "</h3>")
        .filter(|version| version.len() < 40)
        .and_then(text);
    for (run, summary) in summaries.iter_mut().enumerate() {
        summary.wall_time_s = times.get(run).and_then(|time| seconds(time));
        summary.version = summary.version.take().or_else(|| banner.clone());
    }
    metrics(html, &mut summaries);
    filter(html, &mut summaries);
    Ok(summaries)
}

fn metrics(html: &str, summaries: &mut [Summary]) {
    let table = between(html, "_tab_global_metrics\"", "</table>").unwrap_or("");
    let row_ends: Vec<_> = find_iter(table.as_bytes(), "</tr>")
        .chain([table.len()])
        .collect();
    let mentions = extras::MARKS
        .into_iter()
        .flat_map(|mark| find_iter(table.as_bytes(), mark));
    let wanted: BTreeSet<_> = mentions
        .map(|at| row_ends.partition_point(|&end| end < at))
        .collect();
    for number in wanted {
        let start = if number == 0 { 0 } else { row_ends[number - 1] };
        let row = cells(&table[start..row_ends[number]]);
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

/// `<li>1 threads covering less than 1% of profiled time … were discarded`. With several runs,
/// only the statement that there is none can be told to hold for each.
fn filter(html: &str, summaries: &mut [Summary]) {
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

fn reference(cell: &str) -> Option<usize> {
    cell.strip_prefix("same as r")?.parse().ok()
}

/// The number by which references call the first run. Some pages title it `r0` but count from 1,
/// which shows where a cell refers to its own column.
fn reference_base(rows: &[Vec<String>], first_title: usize) -> usize {
    let refers_to_itself = |row: &Vec<String>| {
        row.iter()
            .skip(1)
            .enumerate()
            .any(|(run, cell)| reference(cell) == Some(run))
    };
    if first_title == 0 && rows.iter().any(refers_to_itself) {
        1
    } else {
        first_title
    }
}

/// The value of `run`, following `same as r<k>` to the left.
fn resolve(values: &[String], mut run: usize, base: usize) -> Option<&str> {
    while let Some(target) = reference(values.get(run)?) {
        run = target.checked_sub(base).filter(|target| *target < run)?;
    }
    Some(&values[run])
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let rest = &text[find(text.as_bytes(), start.as_bytes())? + start.len()..];
    Some(&rest[..find(rest.as_bytes(), end.as_bytes())?])
}

/// The text of the cells that open in `row`, with a line break for `<br>` and `<hr>`.
pub(in crate::input::parse) fn cells(mut row: &str) -> Vec<String> {
    let mut cells = Vec::new();
    let mut cell: Option<String> = None;
    while let Some(at) = memchr::memchr2(b'<', b'&', row.as_bytes()) {
        let (before, rest) = row.split_at(at);
        let (character, len) = match markup::tag(rest) {
            Some(tag) => (matches!(tag.name, "br" | "hr").then_some('\n'), tag.len),
            None => {
                markup::entity(rest).map_or((rest.chars().next(), 1), |(c, len)| (Some(c), len))
            }
        };
        if let Some(cell) = &mut cell {
            cell.push_str(before);
            cell.extend(character);
        }
        if rest.starts_with("<td") || rest.starts_with("<th") {
            cell = Some(String::new());
            if len == 1 {
                row = rest.split_once('>').map_or("", |(_, rest)| rest);
                continue;
            }
        } else if rest.starts_with("</td") || rest.starts_with("</th") {
            cells.extend(cell.take().map(|text| text.trim().to_owned()));
        }
        row = &rest[len..];
    }
    cells
}
