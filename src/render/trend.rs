//! Histories as a table: a row for each change for programs, and a line for each series for people.

use super::comparison::MOST_DIFFERENCES;
use super::keys::{titles, varying_and_shared, with_keys};
use crate::analysis::groups::described;
use crate::analysis::trend::{Change, Findings, History, Loss};
use crate::base::text::{fixed, signed};
use crate::schema::{Meaning, Value};
use crate::stats::Sample;
use crate::table::{Heading, Table, Tabulator, names};

const SPARK_WIDTH: usize = 30;

pub(crate) fn table(found: &Findings<'_>) -> Table {
    let lines: Vec<_> = found
        .histories
        .iter()
        .flat_map(|history| history.changes.iter().map(move |change| (history, change)))
        .collect();
    let mut table =
        with_keys(Tabulator::of(&lines), found.runs, &found.keys, |(history, change)| {
            history.runs[change.at]
        })
        .values(&found.order.at, |(history, change)| found.order.place_of(history.runs[change.at]))
        .figure("run_id", Meaning::RUN_ID, |(history, change)| {
            history.runs[change.at].run_id.to_owned()
        })
        .column("runs_before", |(_, change)| change.runs[0] as i32)
        .column("runs_after", |(_, change)| change.runs[1] as i32)
        .figure("before", found.metric.meaning, |(_, change)| change.levels[0])
        .figure("after", found.metric.meaning, |(_, change)| change.levels[1])
        .figure("change_pct", Meaning::PERCENT.unit_only(), |(_, change)| change.change_pct)
        .column("p_value", |(_, change)| change.p_value)
        .figure("verdict", Meaning::VERDICT, |(_, change)| change.verdict.name().to_owned())
        .column("differs", |(_, change)| change.differences.text(usize::MAX))
        .column("kind", |(_, change)| {
            if change.until.is_some() { "drift" } else { "step" }.to_owned()
        })
        .values(
            &Heading { name: "until".to_owned(), ..found.order.at.clone() },
            |(history, change)| {
                change.until.map_or(Value::Null, |until| found.order.place_of(history.runs[until]))
            },
        )
        .column("machine_kind", |(history, _)| history.runs[0].machine_kind.map(str::to_owned))
        .finish();
    table.presentation.stand_in = Some(Box::new(for_people(found)));
    table
}

fn for_people(found: &Findings<'_>) -> Table {
    let firsts = found.firsts();
    let (mut varying, mut shared) = varying_and_shared(&firsts, &found.telling_keys());
    if let Some(at) = shared.iter().position(|key| key == "app") {
        varying.insert(0, shared.remove(at));
    }
    let metric = &found.metric;
    let mut table = with_keys(Tabulator::of(&found.histories), found.runs, &varying, |history| {
        history.newest()
    })
    .column("runs", |history| history.runs.len() as i32)
    .column("history", |history| sparkline(&history.outline(SPARK_WIDTH)))
    .figure("level", metric.meaning, |history| history.levels.last().map(|(_, level)| *level))
    .figure("newest", metric.meaning, |history| history.values.last().copied())
    .column("changes", |history| (!history.is_short()).then_some(history.changes.len() as i32))
    .finish();
    let shared = Some(described(firsts[0], &shared))
        .filter(|shared| !shared.is_empty())
        .map(|shared| format!(", with {shared}"));
    let presentation = &mut table.presentation;
    presentation.captions = vec![(
        0,
        format!(
            "{} of each series ({} is better){}",
            metric.name,
            metric.better.name(),
            shared.unwrap_or_default()
        ),
    )];
    presentation.fitting.whole = names(&["history"]);
    presentation.fitting.spare = names(&["changes", "newest"]);
    for history in &found.histories {
        let place = described(history.newest(), &varying);
        presentation
            .footnotes
            .extend(events(found, history).into_iter().map(|event| format!("{place}: {event}")));
    }
    presentation.footnotes.push(found.summary());
    table
}

/// A run's place in its series. A day is enough for people.
pub(super) fn place<'a>(found: &Findings<'a>, history: &History<'a>, at: usize) -> String {
    match found.order.place_of(history.runs[at]) {
        Value::Timestamp(micros) => {
            Value::Date(micros.div_euclid(crate::schema::MICROS_A_DAY) as i32).to_string()
        }
        other => other.to_string(),
    }
}

/// A sentence for each change, and one if the newest run stands out.
pub(super) fn events<'a>(found: &Findings<'a>, history: &History<'a>) -> Vec<String> {
    let decimals = found.metric.meaning.decimals_for(history.values.iter().copied());
    let at = |at: usize| {
        format!("at {} (run {})", place(found, history, at), history.runs[at].short_id())
    };
    let sentence = |change: &Change| {
        let [before, after] = change.levels.map(|level| fixed(level, decimals));
        let percent = change
            .change_pct
            .map(|percent| format!(", {}%", signed(percent, 1)))
            .unwrap_or_default();
        let differs = change
            .differences
            .text(MOST_DIFFERENCES)
            .map(|text| format!("; differs in {text}"))
            .unwrap_or_default();
        let when = match change.until {
            Some(until) => format!(
                "by a drift from {} to {}",
                place(found, history, change.at - 1),
                place(found, history, until)
            ),
            None => at(change.at),
        };
        format!("{} {when}, {before} → {after}{percent}{differs}", change.verdict.name())
    };
    let mut events: Vec<_> = history.changes.iter().map(sentence).collect();
    if let [first, ..] = history.suspects[..] {
        let runs = crate::base::error::counted(history.suspects.len(), "run");
        events.push(format!(
            "suspect, and left out: {runs} that may have died, such as {}",
            first.short_id()
        ));
    }
    for Loss { percent, worsening } in &history.losses {
        let (start, percent) = (at(worsening.shown_by), fixed(*percent, 1));
        match worsening.tail {
            Some((1, _)) => events.push(format!(
                "the newest run, {start}, is {percent}% worse than its level: a step, or an outlier"
            )),
            Some((runs, _)) => events.push(format!(
                "the newest {runs} runs, beginning {start}, are {percent}% worse than their level"
            )),
            None => {}
        }
    }
    events
}

/// `amg, n01: 12.0% worse than at its best, 10.00 → 11.20`, for each gated series with a loss.
pub(crate) fn regressions<'f, 'a>(
    found: &'f Findings<'a>,
) -> Vec<(String, &'f History<'a>, &'f Loss)> {
    let mut all = Vec::new();
    for (history, title) in
        found.histories.iter().zip(titles(&found.firsts(), &found.telling_keys()))
    {
        if let Some(loss) = history.largest_loss().filter(|_| history.is_gated) {
            let decimals = found.metric.meaning.decimals_for(loss.worsening.levels);
            let [best, now] = loss.worsening.levels.map(|level| fixed(level, decimals));
            all.push((
                format!(
                    "{title}: {}% worse than at its best, {best} → {now}",
                    fixed(loss.percent, 1)
                ),
                history,
                loss,
            ));
        }
    }
    all.sort_by(|a, b| b.2.percent.total_cmp(&a.2.percent));
    all
}

fn sparkline(medians: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    /// A smaller range than this share of the values is not blown up to full height.
    const LEAST_RANGE: f64 = 0.15;
    let Some(all) = Sample::of(medians.iter().copied()) else { return String::new() };
    let range = (all.max() - all.min()).max(LEAST_RANGE * all.max().abs()).max(f64::MIN_POSITIVE);
    medians
        .iter()
        .map(|median| BARS[((median - all.min()) / range * 7.0).round() as usize])
        .collect()
}
