//! Histories as a table: a row for each change for programs, and a line for each series for people.

use super::comparison::{MOST_DIFFERENCES, with_values};
use super::keys::{titles, varying_and_shared};
use crate::analysis::groups::{self, described};
use crate::analysis::metric::change_pct;
use crate::analysis::trend::{Change, Findings, History, Loss};
use crate::base::error::counted;
use crate::base::text::{fixed, signed};
use crate::schema::{Meaning, Value};
use crate::stats::Sample;
use crate::stats::history::Tail;
use crate::table::{Heading, Table, Tabulator};

const SPARK_WIDTH: usize = 30;

pub(crate) fn table(found: &Findings<'_>) -> Table {
    let mut lines = Vec::new();
    for history in &found.histories {
        lines.extend(
            history
                .changes
                .iter()
                .map(|own| (history, own, history.runs[own.at])),
        );
    }
    let (order, meaning) = (found.order, found.metric.meaning);
    let until = Heading {
        name: "until".to_owned(),
        ..order.heading.clone()
    };
    Tabulator::of(&lines)
        .keys(found.runs, &found.keys, |&(.., run)| run)
        .values(&order.heading, |&(.., run)| order.place(run))
        .figure("run_id", Meaning::RUN_ID, |(.., run)| run.run_id)
        .column("runs_before", |(_, change, _)| change.runs[0])
        .column("runs_after", |(_, change, _)| change.runs[1])
        .figure("before", meaning, |(_, change, _)| change.levels[0])
        .figure("after", meaning, |(_, change, _)| change.levels[1])
        .figure(
            "change_pct",
            Meaning::PERCENT.unit_only(),
            |(_, change, _)| change.change_pct,
        )
        .column("p_value", |(_, change, _)| change.p_value)
        .figure("verdict", Meaning::VERDICT, |(_, change, _)| {
            change.verdict.name()
        })
        .column("differs", |(_, change, _)| {
            change.differences.text(usize::MAX)
        })
        .column("kind", |(_, change, _)| {
            change.until.map_or("step", |_| "drift")
        })
        .values(&until, |(history, change, _)| {
            change
                .until
                .map_or(Value::Null, |until| order.place(history.runs[until]))
        })
        .column("machine_kind", |(history, ..)| history.runs[0].machine_kind)
        .directory(|&(.., run)| run)
        .column("metric", |(.., run)| found.metric.name_for(run).to_owned())
        .finish()
        .with_stand_in(for_people(found))
}

fn for_people(found: &Findings<'_>) -> Table {
    let firsts = found.firsts();
    let (mut varying, mut shared) = varying_and_shared(&firsts, &found.telling_keys());
    if let Some(at) = shared.iter().position(|key| key == "app") {
        varying.insert(0, shared.remove(at));
    }
    let metric = &found.metric;
    let mut table = Tabulator::of(&found.histories)
        .keys(found.runs, &varying, History::newest)
        .column("runs", |history| history.runs.len() as i32)
        .column("history", |history| {
            sparkline(&history.outline(SPARK_WIDTH))
        })
        .figure("level", metric.meaning, |history| {
            history.levels.last().map(|(_, level)| *level)
        })
        .figure("newest", metric.meaning, |history| {
            metric.value(history.newest())
        })
        .column("changes", |history| {
            (!history.is_short()).then_some(history.changes.len() as i32)
        })
        .finish();
    let (name, better, shared) = (
        &metric.name,
        metric.better.name(),
        with_values(firsts[0], &shared),
    );
    table.presentation.captions = vec![(
        0,
        format!("{name} of each series ({better} is better){shared}"),
    )];
    for history in &found.histories {
        let place = described(history.newest(), &varying);
        let events = events(found, history).into_iter();
        table = table.with_footnotes(events.map(|event| format!("{place}: {event}")));
    }
    table
        .fitted(&["changes", "newest"], &["history"])
        .with_footnotes([found.summary()])
}
/// A run's place in its series. A day is enough for people.
pub(super) fn place<'a>(found: &Findings<'a>, history: &History<'a>, at: usize) -> String {
    match found.order.place(history.runs[at]) {
        Value::Timestamp(micros) => {
            Value::Date(micros.div_euclid(crate::schema::MICROS_A_DAY) as i32).to_string()
        }
        other => other.to_string(),
    }
}

/// A sentence for each change, and one if the newest run stands out.
pub(super) fn events<'a>(found: &Findings<'a>, history: &History<'a>) -> Vec<String> {
    let decimals = found
        .metric
        .meaning
        .decimals_for(history.values.iter().copied());
    let at = |at: usize| {
        format!(
            "at {} (run {})",
            place(found, history, at),
            history.runs[at].short_id()
        )
    };
    let sentence = |change: &Change| {
        let [before, after] = change.levels.map(|level| fixed(level, decimals));
        let percent = change
            .change_pct
            .map(|percent| format!(", {}%", signed(percent, 1)));
        let differs = change
            .differences
            .text(MOST_DIFFERENCES)
            .map(|text| format!("; differs in {text}"));
        let details = String::from_iter([percent, differs].into_iter().flatten());
        let when = change.until.map_or(at(change.at), |until| {
            let [from, to] = [change.at - 1, until].map(|at| place(found, history, at));
            format!("by a drift from {from} to {to}")
        });
        format!(
            "{} {when}, {before} → {after}{details}",
            change.verdict.name()
        )
    };
    let mut events: Vec<_> = history.changes.iter().map(sentence).collect();
    events.extend(suspects_sentence(found, history, decimals));
    for Loss { percent, worsening } in &history.losses {
        let (start, percent) = (at(worsening.shown_by), fixed(*percent, 1));
        match worsening.tail {
            Some(Tail { runs: 1, .. }) => events.push(format!(
                "the newest run, {start}, is {percent}% worse than its level: a step, or an outlier"
            )),
            Some(Tail { runs, .. }) => events.push(format!(
                "the newest {runs} runs, beginning {start}, are {percent}% worse than their level"
            )),
            None => {}
        }
    }
    events
}

/// Suspect runs are in no level, so this gives their figures.
fn suspects_sentence(
    found: &Findings<'_>,
    history: &History<'_>,
    decimals: usize,
) -> Option<String> {
    let median = groups::median(&history.suspects, |run| found.metric.value(run))?;
    let (_, level) = history.levels.last()?;
    let change = match change_pct(*level, median) {
        Some(percent) => format!(", {}%", signed(percent, 1)),
        None => String::new(),
    };
    Some(format!(
        "suspect, and left out: {} that may have crashed, such as {}; {} → {}{change}",
        counted(history.suspects.len(), "run"),
        history.suspects[0].short_id(),
        fixed(*level, decimals),
        fixed(median, decimals)
    ))
}

/// A short name for each series.
pub(crate) fn series_titles(found: &Findings<'_>) -> Vec<String> {
    titles(&found.firsts(), &found.telling_keys())
}

/// As in `12.0% worse than at its best, 10.00 → 11.20`.
pub(crate) fn loss(found: &Findings<'_>, loss: &Loss) -> String {
    let decimals = found.metric.meaning.decimals_for(loss.worsening.levels);
    let [best, now] = loss.worsening.levels.map(|level| fixed(level, decimals));
    let percent = fixed(loss.percent, 1);
    format!("{percent}% worse than at its best, {best} → {now}")
}

/// A sentence for each series that is worse than at its best. The largest loss comes first.
#[cfg(feature = "report")]
pub(super) fn regressions<'f, 'a>(
    found: &'f Findings<'a>,
) -> Vec<(String, &'f History<'a>, &'f Loss)> {
    let mut regressions = Vec::new();
    for (history, title) in found.histories.iter().zip(series_titles(found)) {
        if let Some(largest) = history.largest_loss() {
            let sentence = format!("{title}: {}", loss(found, largest));
            regressions.push((sentence, history, largest));
        }
    }
    regressions.sort_by(|(.., a), (.., b)| b.percent.total_cmp(&a.percent));
    regressions
}

fn sparkline(medians: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    /// A smaller range than this share of the values is not blown up to full height.
    const LEAST_RANGE: f64 = 0.15;
    let Some(all) = Sample::of(medians.iter().copied()) else {
        return String::new();
    };
    let range = (all.max() - all.min())
        .max(LEAST_RANGE * all.max().abs())
        .max(f64::MIN_POSITIVE);
    let bar = |median: &f64| BARS[((median - all.min()) / range * 7.0).round() as usize];
    medians.iter().map(bar).collect()
}
