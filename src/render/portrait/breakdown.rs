//! Where a run's time goes, and the functions behind its imbalance.

use crate::analysis::portrait::{Breakdown, Culprit, Portrait};
use crate::base::text::fixed;
use crate::render::{Screen, symbols};
use crate::schema::Meaning;
use crate::table::{Tabulator, names};
use console::Style;

const MOST_FUNCTIONS: usize = 5;

/// Each part's name and seconds.
pub(in crate::render) fn parts(breakdown: &Breakdown) -> Vec<(&'static str, f64)> {
    let mut parts = vec![("work", breakdown.work_s), ("imbalance", breakdown.imbalance_s)];
    match breakdown.waiting_s {
        Some(seconds) => parts.push(("waiting", seconds)),
        None => parts[0].0 = "work, waiting",
    }
    parts.push(("off the CPU", breakdown.off_cpu_s));
    parts
}

/// Up to two sections. A run with only its threads' times has nothing to add to its balance.
pub(super) fn lines(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<Vec<String>> {
    let breakdown = &portrait.breakdown;
    let mut sections = Vec::new();
    if breakdown.whole_s > 0.0
        && (portrait.run.facts.wall_time_s.is_some() || breakdown.waiting_s.is_some())
    {
        sections.push(account(breakdown, screen, width));
    }
    if !portrait.culprits.is_empty() {
        sections.push(culprits(portrait, screen));
    }
    sections
}

fn account(breakdown: &Breakdown, screen: &Screen, width: usize) -> Vec<String> {
    const TITLE: &str = "where the time goes";
    let whole = fixed(breakdown.whole_s, 2);
    let (names, figures) = (TITLE.len(), whole.len());
    let length = width.saturating_sub(names + figures + 12).min(50);
    let mut lines = vec![screen.paint(Style::new().bold(), &format!("{TITLE}  {whole} s"))];
    for (at, (name, seconds)) in parts(breakdown).into_iter().enumerate() {
        let share = breakdown.share(seconds);
        let bar = screen.paint(
            if at == 0 { Style::new().cyan() } else { Style::new().yellow() },
            &"█".repeat((share * length as f64).round() as usize),
        );
        lines.push(
            format!(
                "{name:names$}  {:>figures$} s  {:>3}%  {bar}",
                fixed(seconds, 2),
                fixed(100.0 * share, 0)
            )
            .trim_end()
            .to_owned(),
        );
    }
    lines
}

fn culprits(portrait: &Portrait, screen: &Screen) -> Vec<String> {
    let shown = &portrait.culprits[..portrait.culprits.len().min(MOST_FUNCTIONS)];
    let mut table = Tabulator::of(shown)
        .figure("imbalance by function", Meaning::SYMBOL, |culprit| {
            symbols::shortened(&culprit.function.function, screen.width.unwrap_or(100) * 2 / 5)
        })
        .figure("excess_s", Meaning::SECONDS, |culprit| culprit.function.excess_s);
    if shown.iter().any(|culprit| culprit.is_serial) {
        table = table.column("runs", |culprit| {
            if culprit.is_serial { "serial" } else { "parallel" }.to_owned()
        });
    }
    table = table.column("module", |culprit| culprit.function.module.clone());
    if shown.iter().any(|culprit| culprit.function.location.is_some()) {
        table = table.column("source", |culprit| culprit.function.location.as_deref().map(span_of));
    }
    if shown.iter().any(|culprit| culprit.hottest_loop.is_some()) {
        table = table.column("hottest loop", hottest_loop);
    }
    let mut table = table.finish();
    table.look.whole = names(&["runs"]);
    table.rendered(screen).lines().map(str::to_owned).collect()
}

/// Its lines, without the file if that is the function's.
fn hottest_loop(culprit: &Culprit) -> Option<String> {
    let hottest = culprit.hottest_loop.as_ref()?;
    let Some(own) = hottest.location.as_deref().map(span_of) else {
        return Some(format!("loop {}", hottest.loop_id));
    };
    let of_function = culprit.function.location.as_deref().map(span_of).unwrap_or_default();
    Some(match (own.rsplit_once(':'), of_function.rsplit_once(':')) {
        (Some((file, lines)), Some((same, _))) if file == same => lines.to_owned(),
        _ => own,
    })
}

/// `a.c:3-40` for `a.c:3-9,b.h:7-7,a.c:20-40`: the lines in the file that has the most ranges.
fn span_of(location: &str) -> String {
    let parse = |range: &str| {
        let (file, lines) = range.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((file.to_owned(), first.parse::<u32>().ok()?, last.parse::<u32>().ok()?))
    };
    let ranges: Vec<_> = location.split(',').take(200).filter_map(parse).collect();
    let in_file = |file: &str| ranges.iter().filter(|(own, ..)| own == file).collect::<Vec<_>>();
    let Some(most) = ranges.iter().rev().map(|(file, ..)| in_file(file)).max_by_key(Vec::len)
    else {
        return location.to_owned();
    };
    let (first, last) = most
        .iter()
        .fold((u32::MAX, 0), |(first, last), range| (first.min(range.1), last.max(range.2)));
    format!("{}:{first}-{last}", most[0].0)
}
