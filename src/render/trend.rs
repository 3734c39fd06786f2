//! Histories as a table: a row for each change for programs, and a line for each series for people.

use super::comparison::MOST_DIFFERENCES;
use super::keys::{DividedKeys, titles, with_values};
use crate::analysis::groups::{self, described};
use crate::analysis::metric::change_pct;
use crate::analysis::run::RunRow;
use crate::analysis::trend::{Change, Findings, History, Loss};
use crate::base::error::counted;
use crate::base::text::{fixed, signed};
use crate::schema::{MICROS_A_DAY, Meaning, Value};
use crate::stats::Sample;
use crate::table::{Caption, Heading, Table, Tabulator};

const SPARK_WIDTH: usize = 30;

struct Row<'a> {
    history: &'a History<'a>,
    change: &'a Change,
}

impl<'a> Row<'a> {
    /// The first run after the old level.
    fn run(&self) -> &'a RunRow<'a> {
        self.history.runs[self.change.start]
    }
}

/// A row for each change.
pub(crate) fn table(found: &Findings<'_>) -> Table {
    let mut rows = Vec::new();
    for history in &found.histories {
        rows.extend(history.changes.iter().map(|change| Row { history, change }));
    }
    let order = found.order;
    let meaning = found.metric.meaning;
    let until = Heading {
        name: "until".to_owned(),
        ..order.heading.clone()
    };
    Tabulator::new(&rows)
        .keys(found.runs, &found.keys, Row::run)
        .values(&order.heading, |row| order.place(row.run()))
        .figure("run_id", Meaning::RUN_ID, |row| row.run().run_id)
        .column("runs_before", |row| row.change.runs[0])
        .column("runs_after", |row| row.change.runs[1])
        .figure("before", meaning, |row| row.change.levels[0])
        .figure("after", meaning, |row| row.change.levels[1])
        .figure("change_pct", Meaning::PERCENT.unit_only(), |row| {
            row.change.change_pct
        })
        .column("p_value", |row| row.change.p_value)
        .figure("verdict", Meaning::VERDICT, |row| row.change.verdict.name())
        .column("differs", |row| row.change.differences.text(usize::MAX))
        .column("kind", |row| match row.change.until {
            Some(_) => "drift",
            None => "step",
        })
        .values(&until, |row| match row.change.until {
            Some(index) => order.place(row.history.runs[index]),
            None => Value::Null,
        })
        .column("machine_kind", |row| row.history.runs[0].machine_kind)
        .directory(Row::run)
        .column("metric", |row| found.metric.name_for(row.run()))
        .finish()
        .with_stand_in(for_people(found))
}

fn for_people(found: &Findings<'_>) -> Table {
    let firsts = found.firsts();
    let keys = DividedKeys::new(&firsts, &found.distinguishing_keys()).always_showing(&["app"]);
    let metric = found.metric;
    let mut table = Tabulator::new(&found.histories)
        .keys(found.runs, &keys.varying, History::newest)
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
    let caption = format!(
        "{} of each series ({} is better){}",
        metric.name,
        metric.better.name(),
        with_values(firsts[0], &keys.shared)
    );
    table.presentation.captions.push(Caption {
        first_row: 0,
        text: caption,
    });
    for history in &found.histories {
        let series = described(history.newest(), &keys.varying);
        for event in events(found, history) {
            table
                .presentation
                .footnotes
                .push(format!("{series}: {event}"));
        }
    }
    table
        .fitted(&["changes", "newest"], &["history"])
        .with_footnotes([found.summary()])
}

/// The place of the run with this `index` in its series. A day is enough for people.
pub(super) fn place(found: &Findings<'_>, history: &History<'_>, index: usize) -> String {
    match found.order.place(history.runs[index]) {
        Value::Timestamp(micros) => Value::Date(micros.div_euclid(MICROS_A_DAY) as i32).to_string(),
        other => other.to_string(),
    }
}

/// A sentence for each change, for suspect runs, and for newest runs that stand out.
pub(super) fn events(found: &Findings<'_>, history: &History<'_>) -> Vec<String> {
    let values = history.values.iter().copied();
    let narrator = Narrator {
        found,
        history,
        decimals: found.metric.meaning.decimals_for(values),
    };
    let changes = history.changes.iter().map(|change| narrator.change(change));
    let tails = history.losses.iter().filter_map(|loss| narrator.tail(loss));
    changes.chain(narrator.suspects()).chain(tails).collect()
}

/// Puts what happened in one series into words.
struct Narrator<'a> {
    found: &'a Findings<'a>,
    history: &'a History<'a>,
    decimals: usize,
}

impl Narrator<'_> {
    /// As in `at 2026-01-28 (run aaa8aee2)`.
    fn when(&self, index: usize) -> String {
        let id = self.history.runs[index].short_id();
        format!("at {} (run {id})", place(self.found, self.history, index))
    }

    /// As in `10.00 → 11.20, +12.0%`.
    fn figures(&self, before: f64, after: f64) -> String {
        let mut text = format!(
            "{} → {}",
            fixed(before, self.decimals),
            fixed(after, self.decimals)
        );
        if let Some(percent) = change_pct(before, after) {
            text += &format!(", {}%", signed(percent, 1));
        }
        text
    }

    fn change(&self, change: &Change) -> String {
        let when = match change.until {
            Some(until) => format!(
                "by a drift from {} to {}",
                place(self.found, self.history, change.start - 1),
                place(self.found, self.history, until)
            ),
            None => self.when(change.start),
        };
        let [before, after] = change.levels;
        let figures = self.figures(before, after);
        let mut sentence = format!("{} {when}, {figures}", change.verdict.name());
        if let Some(differences) = change.differences.text(MOST_DIFFERENCES) {
            sentence += &format!("; differs in {differences}");
        }
        sentence
    }

    /// Suspect runs are in no level, so this gives their figures.
    fn suspects(&self) -> Option<String> {
        let suspects = &self.history.suspects;
        let median = groups::median(suspects, |run| self.found.metric.value(run))?;
        let (_, level) = self.history.levels.last()?;
        Some(format!(
            "suspect, and left out: {} that may have crashed, such as {}; {}",
            counted(suspects.len(), "run"),
            suspects[0].short_id(),
            self.figures(*level, median)
        ))
    }

    fn tail(&self, loss: &Loss) -> Option<String> {
        let start = self.when(loss.worsening.shown_by);
        let percent = fixed(loss.percent, 1);
        Some(match loss.worsening.tail?.runs {
            1 => format!(
                "the newest run, {start}, is {percent}% worse than its level: a step, or an outlier"
            ),
            runs => format!(
                "the newest {runs} runs, beginning {start}, are {percent}% worse than their level"
            ),
        })
    }
}

/// A short name for each series.
pub(crate) fn series_titles(found: &Findings<'_>) -> Vec<String> {
    titles(&found.firsts(), &found.distinguishing_keys())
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
    let Some(sample) = Sample::new(medians.iter().copied()) else {
        return String::new();
    };
    let range = (sample.max() - sample.min())
        .max(LEAST_RANGE * sample.max().abs())
        .max(f64::MIN_POSITIVE);
    let tallest = (BARS.len() - 1) as f64;
    medians
        .iter()
        .map(|median| BARS[((median - sample.min()) / range * tallest).round() as usize])
        .collect()
}
