//! Histories as a table: a row for each change for programs, and a line for each series for people.

use super::comparison::MOST_DIFFERENCES;
use super::keys::{varying_and_shared, with_keys};
use crate::analysis::groups::described;
use crate::analysis::trend::{Change, Findings, History};
use crate::base::text::{fixed, signed};
use crate::model::short_id;
use crate::schema::{Meaning, Value};
use crate::stats::Sample;
use crate::table::{Table, Tabulator, names};

const SPARK_WIDTH: usize = 30;

pub(crate) fn table(found: &Findings<'_>) -> Table {
    let lines: Vec<_> = found
        .histories
        .iter()
        .flat_map(|history| {
            history.changes.iter().map(move |change| (history.runs[change.at], change))
        })
        .collect();
    let mut table = with_keys(Tabulator::of(&lines), found.runs, &found.keys, |(run, _)| *run)
        .values(&found.at, |(run, _)| found.place_of(*run))
        .figure("run_id", Meaning::RUN_ID, |(run, _)| run.text("run_id").to_owned())
        .column("runs_before", |(_, change)| change.runs[0] as i32)
        .column("runs_after", |(_, change)| change.runs[1] as i32)
        .figure("before", found.metric.meaning, |(_, change)| change.levels[0])
        .figure("after", found.metric.meaning, |(_, change)| change.levels[1])
        .figure("change_pct", Meaning::PERCENT.unit_only(), |(_, change)| change.change_pct)
        .column("p_value", |(_, change)| change.p_value)
        .figure("verdict", Meaning::VERDICT, |(_, change)| change.verdict.name().to_owned())
        .column("differs", |(_, change)| change.differences.text(usize::MAX))
        .finish();
    table.look.stand_in = Some(Box::new(for_people(found)));
    table
}

fn for_people(found: &Findings<'_>) -> Table {
    let firsts: Vec<_> = found.histories.iter().map(|history| history.runs[0]).collect();
    let (mut varying, mut shared) = varying_and_shared(&firsts, &found.keys);
    if let Some(at) = shared.iter().position(|key| key == "app") {
        varying.insert(0, shared.remove(at));
    }
    let metric = &found.metric;
    let mut table =
        with_keys(Tabulator::of(&found.histories), found.runs, &varying, |history| history.runs[0])
            .column("runs", |history| history.runs.len() as i32)
            .column("history", |history| sparkline(&history.values))
            .figure("level", metric.meaning, |history| {
                history.levels.last().map(|(_, level)| *level)
            })
            .figure("newest", metric.meaning, |history| history.values.last().copied())
            .column("changes", |history| {
                (!history.is_short()).then_some(history.changes.len() as i32)
            })
            .finish();
    let shared = Some(described(firsts[0], &shared))
        .filter(|shared| !shared.is_empty())
        .map(|shared| format!(", with {shared}"));
    let look = &mut table.look;
    look.captions = vec![(
        0,
        format!(
            "{} of each series ({} is better){}",
            metric.name,
            metric.better.name(),
            shared.unwrap_or_default()
        ),
    )];
    look.whole = names(&["history"]);
    look.spare = names(&["changes", "newest"]);
    for history in &found.histories {
        let place = described(history.runs[0], &varying);
        look.footnotes
            .extend(events(found, history).into_iter().map(|event| format!("{place}: {event}")));
    }
    look.footnotes.push(found.summary());
    table
}

/// A run's place in its series. A day is enough for people.
pub(super) fn place<'a>(found: &Findings<'a>, history: &History<'a>, at: usize) -> String {
    match found.place_of(history.runs[at]) {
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
        format!(
            "at {} (run {})",
            place(found, history, at),
            short_id(history.runs[at].text("run_id"))
        )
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
        format!("{} {}, {before} → {after}{percent}{differs}", change.verdict.name(), at(change.at))
    };
    let mut events: Vec<_> = history.changes.iter().map(sentence).collect();
    if let Some(loss) = history.newest_loss_pct {
        events.push(format!(
            "the newest run, {}, is {}% worse than its level: a step, or an outlier",
            at(history.runs.len() - 1),
            fixed(loss, 1)
        ));
    }
    events
}

/// Where several runs share a bar, it shows their median.
fn sparkline(values: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    /// A smaller range than this share of the values is not blown up to full height.
    const LEAST_RANGE: f64 = 0.15;
    let width = values.len().min(SPARK_WIDTH);
    let stretch = |bar: usize| {
        Sample::of(
            values[bar * values.len() / width..(bar + 1) * values.len() / width].iter().copied(),
        )
    };
    let medians: Vec<_> = (0..width).filter_map(stretch).map(|sample| sample.median()).collect();
    let Some(all) = Sample::of(medians.iter().copied()) else { return String::new() };
    let range =
        (all.max() - all.min()).max(LEAST_RANGE * all.median().abs()).max(f64::MIN_POSITIVE);
    medians
        .iter()
        .map(|median| BARS[((median - all.min()) / range * 7.0).round() as usize])
        .collect()
}
