//! A run's hottest functions and loops, and its advice.

use crate::analysis::diagnosis::Finding;
use crate::analysis::portrait::{Hotspot, Portrait};
use crate::base::text::{fixed, printable, shortened};
use crate::model::location;
use crate::render::terminal::list_lines;
use crate::render::{Screen, advice, symbols};
use crate::schema::{LoopRow, Meaning};
use crate::table::{Table, Tabulator};
use console::Style;

const MOST_FINDINGS: usize = 3;

/// A function, or one of its loops.
type Line<'a> = (&'a Hotspot, Option<&'a LoopRow>, f64);

/// About `room` rows, with names cut to `width`; nothing without a profile.
pub(in crate::render) fn table(portrait: &Portrait, width: usize, room: usize) -> Option<Table> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    for hotspot in &portrait.hotspots {
        let loops = hotspot
            .loops
            .iter()
            .take(room / 4)
            .map(|(row, share)| (hotspot, Some(row), *share));
        if lines.len() < room {
            lines.extend(
                [(hotspot, None, hotspot.share_pct)]
                    .into_iter()
                    .chain(loops),
            );
        }
    }
    if lines.is_empty() {
        return None;
    }
    let title = if portrait.run.profile.functions.is_empty() {
        "profile of the analysed loops"
    } else {
        "profile"
    };
    let name = |(hotspot, row, _): &Line<'_>| match row {
        Some(row) => format!(
            "  loop {}",
            row.location
                .as_deref()
                .map_or(row.loop_id.to_string(), location::named)
        ),
        None => symbols::shortened(&hotspot.function, width),
    };
    let table = Tabulator::of(&lines)
        .figure(title, Meaning::SYMBOL, name)
        .figure("time_pct", Meaning::rounded(1), |(.., share)| *share)
        .column("module, or vectorisation", |(hotspot, row, _)| {
            row.map_or(hotspot.module.clone(), vectorisation)
        })
        .finish();
    Some(table.fitted(&[], &["time_pct"]))
}

fn vectorisation(row: &LoopRow) -> String {
    let state = row
        .vectorised_pct
        .map(|percent| format!("{}% vectorised", fixed(percent, 0)));
    let speedup = row.vector_speedup.filter(|speedup| *speedup >= 1.05);
    let gain = speedup.map(|speedup| format!("up to {}× faster", fixed(speedup, 1)));
    let causes = row
        .causes
        .as_ref()
        .filter(|causes| gain.is_some() && !causes.is_empty());
    let gain = gain.map(|gain| {
        causes
            .iter()
            .fold(gain, |gain, causes| format!("{gain} ({causes})"))
    });
    state.into_iter().chain(gain).collect::<Vec<_>>().join(", ")
}

pub(in crate::render) fn headline(finding: &Finding) -> String {
    let gain = finding
        .gain_s
        .map(|seconds| format!(": up to {} s", fixed(seconds, 2)));
    advice::title(finding) + &gain.unwrap_or_default()
}

pub(super) fn advice(portrait: &Portrait, screen: &Screen) -> Vec<String> {
    let item = |finding: &Finding| vec![headline(finding), finding.advice.clone()];
    let items: Vec<_> = portrait
        .findings
        .iter()
        .take(MOST_FINDINGS)
        .map(item)
        .collect();
    let title =
        (!items.is_empty()).then(|| screen.paint(Style::new().bold(), "what to mend first"));
    title
        .into_iter()
        .chain(list_lines(&items, screen))
        .collect()
}

pub(super) fn advice_in_a_line(portrait: &Portrait, width: usize) -> Vec<String> {
    let line = |finding| {
        shortened(
            &printable(&format!("Mend first: {}", headline(finding))),
            width,
        )
        .into_owned()
    };
    portrait.findings.iter().take(1).map(line).collect()
}
