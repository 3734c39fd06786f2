//! A run's hottest functions and loops, and its advice.

use crate::analysis::diagnosis::Finding;
use crate::analysis::portrait::{HotLoop, Hotspot, Portrait};
use crate::base::text::{fixed, printable, shortened};
use crate::model::location;
use crate::render::terminal::list_lines;
use crate::render::{Screen, advice, symbols};
use crate::schema::{LoopRow, Meaning};
use crate::table::{Table, Tabulator};
use console::Style;

pub(in crate::render) const MOST_FINDINGS: usize = 3;
/// A smaller estimate for whole vectors is not worth showing.
const LEAST_SPEEDUP: f64 = 1.05;

/// A row of the profile: a function, or one of its loops.
struct Line {
    name: String,
    share_pct: f64,
    remark: String,
}

impl Line {
    fn for_function(hotspot: &Hotspot, width: usize) -> Self {
        Self {
            name: symbols::shortened(&hotspot.function, width),
            share_pct: hotspot.share_pct,
            remark: hotspot.module.clone(),
        }
    }

    fn for_loop(HotLoop { row, share_pct }: &HotLoop) -> Self {
        let place = match &row.location {
            Some(ranges) => location::named(ranges),
            None => row.loop_id.to_string(),
        };
        Self {
            name: format!("  loop {place}"),
            share_pct: *share_pct,
            remark: vectorisation(row),
        }
    }
}

/// The profile in about `room` rows, with names cut to `width`. It is `None` if the run has none.
pub(in crate::render) fn table(portrait: &Portrait, width: usize, room: usize) -> Option<Table> {
    let mut lines = Vec::new();
    for hotspot in &portrait.hotspots {
        if lines.len() >= room {
            break;
        }
        lines.push(Line::for_function(hotspot, width));
        lines.extend(hotspot.loops.iter().take(room / 4).map(Line::for_loop));
    }
    if lines.is_empty() {
        return None;
    }
    let title = if portrait.run.profile.functions.is_empty() {
        "profile of the analysed loops"
    } else {
        "profile"
    };
    let table = Tabulator::new(&lines)
        .figure(title, Meaning::SYMBOL, |line| line.name.as_str())
        .figure("time_pct", Meaning::rounded(1), |line| line.share_pct)
        .column("module, or vectorisation", |line| line.remark.as_str())
        .finish();
    Some(table.fitted(&[], &["time_pct"]))
}

fn vectorisation(row: &LoopRow) -> String {
    // MAQAO's estimate does not hold for such a loop.
    if row.is_atomic == Some(true) {
        return "atomic updates".to_owned();
    }
    let mut parts = Vec::new();
    if let Some(percent) = row.vectorised_pct {
        parts.push(format!("{}% vectorised", fixed(percent, 0)));
    }
    if let Some(speedup) = row
        .vector_speedup
        .filter(|&speedup| speedup >= LEAST_SPEEDUP)
    {
        let gain = format!("up to {}× faster", fixed(speedup, 1));
        parts.push(match row.causes.as_deref() {
            None | Some("") => gain,
            Some(causes) => format!("{gain} ({causes})"),
        });
    }
    parts.join(", ")
}

pub(in crate::render) fn headline(finding: &Finding) -> String {
    let gain = finding
        .gain_s
        .map(|seconds| format!(": up to {} s", fixed(seconds, 2)));
    advice::title(finding) + &gain.unwrap_or_default()
}

/// The section on what to fix. It is empty if there is no finding.
pub(super) fn advice(portrait: &Portrait, screen: &Screen) -> Vec<String> {
    if portrait.findings.is_empty() {
        return Vec::new();
    }
    let items: Vec<_> = portrait
        .findings
        .iter()
        .take(MOST_FINDINGS)
        .map(|finding| vec![headline(finding), finding.advice.clone()])
        .collect();
    let mut title = screen.paint(Style::new().bold(), "what to fix first");
    if let count @ 1.. = portrait.findings.len() - items.len() {
        let remark = format!(" (ovq advise lists {count} more)");
        title += &screen.paint(Style::new().dim(), &remark);
    }
    [vec![title], list_lines(&items, screen)].concat()
}

/// What stands for that section on a small screen.
pub(super) fn advice_in_a_line(portrait: &Portrait, width: usize) -> Option<String> {
    let headline = headline(portrait.findings.first()?);
    let line = match portrait.findings.len() {
        1 => format!("Fix first: {headline}"),
        count => format!("Fix first (of {count}): {headline}"),
    };
    Some(shortened(&printable(&line), width).into_owned())
}
