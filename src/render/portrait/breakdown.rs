//! Where a run's time goes, and the functions behind its imbalance.

use crate::analysis::diagnosis::Culprit;
use crate::analysis::portrait::Portrait;
use crate::base::text::fixed;
use crate::model::location;
use crate::render::{Screen, symbols};
use crate::schema::{LoopRow, Meaning};
use crate::table::{Table, Tabulator};
use console::Style;

const MOST_FUNCTIONS: usize = 5;

/// Each part's name and seconds.
pub(in crate::render) fn parts(
    Portrait { run, breakdown, .. }: &Portrait,
) -> Vec<(&'static str, f64)> {
    let mut parts = vec![("work", breakdown.work_s)];
    if run.facts.workers > 1 {
        parts.push(("imbalance", breakdown.imbalance_s));
    }
    match breakdown.waiting_s {
        Some(seconds) => parts.push(("waiting", seconds)),
        None => parts[0].0 = "work, waiting",
    }
    parts.extend(breakdown.off_cpu_s.map(|seconds| ("off the CPU", seconds)));
    parts
}

/// Up to two sections. A run with only its threads' times has nothing to add to its balance.
pub(super) fn lines(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<Vec<String>> {
    let breakdown = &portrait.breakdown;
    let mut sections = Vec::new();
    if breakdown.whole_s > 0.0
        && (portrait.run.facts.wall_time_s.is_some() || breakdown.waiting_s.is_some())
    {
        sections.push(account(portrait, screen, width));
    }
    if !portrait.culprits.is_empty() {
        sections.push(super::lines_of(&culprits(portrait, width * 2 / 5), screen));
    }
    sections
}

fn account(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<String> {
    let breakdown = &portrait.breakdown;
    const TITLE: &str = "where the time goes";
    let whole = fixed(breakdown.whole_s, 2);
    let (names, figures) = (TITLE.len(), whole.len());
    let length = width.saturating_sub(names + figures + 12).min(50);
    let mut lines = vec![screen.paint(Style::new().bold(), &format!("{TITLE}  {whole} s"))];
    for (at, (name, seconds)) in parts(portrait).into_iter().enumerate() {
        let share = breakdown.share(seconds);
        let style = if at == 0 {
            Style::new().cyan()
        } else {
            Style::new().yellow()
        };
        let bar = screen.paint(style, &"█".repeat((share * length as f64).round() as usize));
        let (seconds, percent) = (fixed(seconds, 2), fixed(100.0 * share, 0));
        let line = format!("{name:names$}  {seconds:>figures$} s  {percent:>3}%  {bar}");
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// Names are cut to `width`.
pub(in crate::render) fn culprits(portrait: &Portrait, width: usize) -> Table {
    let shown = &portrait.culprits[..portrait.culprits.len().min(MOST_FUNCTIONS)];
    // The busiest thread does less than the others in some functions, so the rest can be negative.
    let rest_s =
        portrait.breakdown.imbalance_s - shown.iter().map(|culprit| culprit.excess_s).sum::<f64>();
    let lines: Vec<_> = shown
        .iter()
        .map(Some)
        .chain((rest_s.abs() >= 0.005).then_some(None))
        .collect();
    let text = |cell: fn(&Culprit) -> Option<String>| {
        move |line: &Option<&Culprit>| line.map_or(Some(String::new()), cell)
    };

    let mut table = Tabulator::of(&lines)
        .figure("imbalance by function", Meaning::SYMBOL, |line| {
            line.map_or("all other functions".to_owned(), |culprit| {
                symbols::shortened(&culprit.function, width)
            })
        })
        .figure("excess_s", Meaning::SECONDS, |line| {
            line.map_or(rest_s, |culprit| culprit.excess_s)
        });
    if shown.iter().any(|culprit| culprit.is_serial) {
        let runs = |culprit: &Culprit| {
            if culprit.is_serial {
                "serial"
            } else {
                "parallel"
            }
        };
        table = table.column("runs", |line| line.map_or("", runs));
    }
    table = table.column("module", text(|culprit| Some(culprit.module.clone())));
    if shown.iter().any(|culprit| culprit.location.is_some()) {
        table = table.column("source", text(|culprit| culprit.location.clone()));
    }
    if shown
        .iter()
        .any(|culprit| hottest_loop(portrait, culprit).is_some())
    {
        table = table.column("hottest loop", |line| {
            line.map_or(Some(String::new()), |culprit| {
                hottest_loop(portrait, culprit)
            })
        });
    }
    table.finish().fitted(&[], &["runs"])
}

/// Its lines, without the file if that is the function's.
fn hottest_loop(portrait: &Portrait, culprit: &Culprit) -> Option<String> {
    let is_in_it =
        |own: &&LoopRow| own.module == culprit.module && own.function == culprit.function;
    let loops = portrait.run.profile.loops.iter().filter(is_in_it);
    let hottest = loops.max_by(|a, b| a.sum_s.total_cmp(&b.sum_s))?;
    let [own, of_function] =
        [&hottest.location, &culprit.location].map(|text| location::longest(text.as_deref()?));
    Some(match own {
        Some(own) if of_function.is_some_and(|lines| lines.file == own.file) => {
            format!("{}-{}", own.first, own.last)
        }
        Some(own) => own.to_string(),
        None => format!("loop {}", hottest.loop_id),
    })
}
