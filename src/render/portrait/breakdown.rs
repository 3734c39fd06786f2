//! Where a run's time goes, and the functions behind its imbalance.

use crate::analysis::diagnosis::Culprit;
use crate::analysis::portrait::Portrait;
use crate::base::text::fixed;
use crate::model::location;
use crate::render::{Screen, symbols};
use crate::schema::Meaning;
use crate::table::{Table, Tabulator};
use console::Style;

const MOST_FUNCTIONS: usize = 5;
const TITLE: &str = "where the time goes";
/// The room that the unit, the percentage and the gaps take in a line.
const FIXED_WIDTH: usize = 12;
const LONGEST_BAR: usize = 50;
/// Less than this would be printed as 0.00.
const LEAST_REST_S: f64 = 0.005;

/// The name and the seconds of each part of the run's time.
pub(in crate::render) fn parts(
    Portrait { run, breakdown, .. }: &Portrait,
) -> Vec<(&'static str, f64)> {
    let work = match breakdown.waiting_s {
        Some(_) => "work",
        None => "work, waiting",
    };
    let mut parts = vec![(work, breakdown.work_s)];
    if run.facts.workers > 1 {
        parts.push(("imbalance", breakdown.imbalance_s));
    }
    if let Some(seconds) = breakdown.waiting_s {
        parts.push(("waiting", seconds));
    }
    if let Some(seconds) = breakdown.off_cpu_s {
        parts.push(("off the CPU", seconds));
    }
    parts
}

/// Up to two sections. A run with only its threads' times has nothing to add to its balance.
pub(super) fn sections(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<Vec<String>> {
    let breakdown = &portrait.breakdown;
    let says_more = portrait.run.facts.wall_time_s.is_some() || breakdown.waiting_s.is_some();
    let mut sections = Vec::new();
    if breakdown.whole_s > 0.0 && says_more {
        sections.push(bars_of_parts(portrait, screen, width));
    }
    if !portrait.culprits.is_empty() {
        let table = culprits(portrait, super::name_width(width));
        sections.push(super::lines_of(&table, screen));
    }
    sections
}

fn bars_of_parts(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<String> {
    let breakdown = &portrait.breakdown;
    let whole = fixed(breakdown.whole_s, 2);
    let name_width = TITLE.len();
    let figure_width = whole.len();
    let room = width.saturating_sub(name_width + figure_width + FIXED_WIDTH);
    let bar_width = room.min(LONGEST_BAR) as f64;

    let mut lines = vec![screen.paint(Style::new().bold(), &format!("{TITLE}  {whole} s"))];
    for (number, (name, seconds)) in parts(portrait).into_iter().enumerate() {
        // The first part is the work, and all others are losses.
        let style = match number {
            0 => Style::new().cyan(),
            _ => Style::new().yellow(),
        };
        let share = breakdown.share(seconds);
        let bar = screen.paint(style, &"█".repeat((share * bar_width).round() as usize));
        let seconds = fixed(seconds, 2);
        let percent = fixed(100.0 * share, 0);
        let line = format!("{name:name_width$}  {seconds:>figure_width$} s  {percent:>3}%  {bar}");
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// A row of the table of [`culprits`].
struct Line<'a> {
    name: String,
    excess_s: f64,
    runs: &'static str,
    module: &'a str,
    source: Option<&'a str>,
    hottest_loop: Option<String>,
}

impl<'a> Line<'a> {
    fn for_function(portrait: &Portrait, culprit: &'a Culprit, width: usize) -> Self {
        Self {
            name: symbols::shortened(&culprit.function, width),
            excess_s: culprit.excess_s,
            runs: if culprit.is_serial {
                "serial"
            } else {
                "parallel"
            },
            module: &culprit.module,
            source: culprit.location.as_deref(),
            hottest_loop: hottest_loop(portrait, culprit),
        }
    }

    /// Its other cells are empty, since a null would be printed as a dash.
    fn for_the_rest(excess_s: f64) -> Self {
        Self {
            name: "all other functions".to_owned(),
            excess_s,
            runs: "",
            module: "",
            source: Some(""),
            hottest_loop: Some(String::new()),
        }
    }
}

/// The functions that add most to the imbalance, with their names cut to `width`.
pub(in crate::render) fn culprits(portrait: &Portrait, width: usize) -> Table {
    let shown = &portrait.culprits[..portrait.culprits.len().min(MOST_FUNCTIONS)];
    let mut lines: Vec<_> = shown
        .iter()
        .map(|culprit| Line::for_function(portrait, culprit, width))
        .collect();
    let has_sources = lines.iter().any(|line| line.source.is_some());
    let has_loops = lines.iter().any(|line| line.hottest_loop.is_some());
    // The busiest thread does less than the others in some functions, so the rest can be negative.
    let shown_s: f64 = shown.iter().map(|culprit| culprit.excess_s).sum();
    let rest_s = portrait.breakdown.imbalance_s - shown_s;
    if rest_s.abs() >= LEAST_REST_S {
        lines.push(Line::for_the_rest(rest_s));
    }

    let mut table = Tabulator::new(&lines)
        .figure("imbalance by function", Meaning::SYMBOL, |line| {
            line.name.as_str()
        })
        .figure("excess_s", Meaning::SECONDS, |line| line.excess_s);
    if shown.iter().any(|culprit| culprit.is_serial) {
        table = table.column("runs", |line| line.runs);
    }
    table = table.column("module", |line| line.module);
    if has_sources {
        table = table.column("source", |line| line.source);
    }
    if has_loops {
        table = table.column("hottest loop", |line| line.hottest_loop.as_deref());
    }
    table.finish().fitted(&[], &["runs"])
}

/// The lines of the function's hottest loop. They have no file name if that is the function's.
fn hottest_loop(portrait: &Portrait, culprit: &Culprit) -> Option<String> {
    let loops = portrait.run.profile.loops.iter();
    let hottest = loops
        .filter(|row| row.module == culprit.module && row.function == culprit.function)
        .max_by(|a, b| a.sum_s.total_cmp(&b.sum_s))?;
    let Some(lines) = hottest.location.as_deref().and_then(location::longest) else {
        return Some(format!("loop {}", hottest.loop_id));
    };
    let of_function = culprit.location.as_deref().and_then(location::longest);
    if of_function.is_some_and(|function| function.file == lines.file) {
        return Some(format!("{}-{}", lines.first, lines.last));
    }
    Some(lines.to_string())
}
