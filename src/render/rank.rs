//! Rankings as tables: a section for each series, or a row for each candidate.

use super::keys::{DividedKeys, range};
use crate::analysis::groups::described;
use crate::analysis::rank::{Entry, Findings, SUSPECT};
use crate::schema::Meaning;
use crate::table::{Caption, Plot, Table, Tabulator};

const TOO_FEW: &str = "too few runs to tell";

/// A candidate in one series.
struct Row<'a> {
    /// It is 1 for the best.
    place: i32,
    entry: &'a Entry<'a>,
}

impl Row<'_> {
    fn note(&self) -> Option<&'static str> {
        self.entry.is_far_but_unproven().then_some(TOO_FEW)
    }
}

fn rows<'a>(contests: &'a [Vec<Entry<'a>>]) -> Vec<Row<'a>> {
    contests
        .iter()
        .flat_map(|entries| (1..).zip(entries))
        .map(|(place, entry)| Row { place, entry })
        .collect()
}

/// A row for each series and candidate.
pub(crate) fn of_series(found: &Findings<'_>) -> Table {
    let rows = rows(&found.contests);
    let keys = [found.keys, found.candidates].concat();
    let table = Tabulator::new(&rows)
        .keys(found.runs, &keys, |row| row.entry.run)
        .column("place", |row| row.place);
    with_figures(table, found)
        .figure("verdict", Meaning::VERDICT, |row| row.entry.verdict)
        .column("machine_kind", |row| row.entry.run.machine_kind)
        .column("note", Row::note)
        .column("metric", |row| found.metric.name_for(row.entry.run))
        .finish()
        .with_stand_in(for_people(found, &found.contests))
        .with_plot(Plot::Ranking {
            candidates: found.candidates.to_vec(),
            metric: found.metric.name.clone(),
        })
}

pub(super) fn for_people(found: &Findings<'_>, contests: &[Vec<Entry<'_>>]) -> Table {
    let rows = rows(contests);
    let medians = rows.iter().map(|row| row.entry.sample.median());
    let decimals = found.metric.meaning.decimals_for(medians);
    let table = Tabulator::new(&rows).column("place", |row| row.place).keys(
        found.runs,
        found.candidates,
        |row| row.entry.run,
    );
    let mut table = with_figures(table, found)
        .figure("verdict", Meaning::VERDICT, |row| {
            row.note().unwrap_or(row.entry.verdict)
        })
        .column("range", |row| range(&row.entry.sample, decimals))
        .finish();

    let winners: Vec<_> = contests.iter().map(|entries| entries[0].run).collect();
    let keys =
        DividedKeys::new(&winners, &found.distinguishing_keys()).always_showing(&["app", "hosts"]);
    for (index, row) in rows.iter().enumerate() {
        if row.place == 1 {
            let caption = described(row.entry.run, &keys.varying);
            table.presentation.captions.push(Caption {
                first_row: index,
                text: caption,
            });
        }
    }
    let legend = format!(
        "Median {} ({} is better). A candidate that is tied cannot be told from the best.",
        found.metric.name,
        found.metric.better.name()
    );
    table
        .fitted(&["range", "p_value"], &["range", "verdict"])
        .with_footnotes([legend])
}

fn with_figures<'t, 'a>(
    table: Tabulator<'t, Row<'a>>,
    found: &Findings<'_>,
) -> Tabulator<'t, Row<'a>> {
    table
        .column("runs", |row| row.entry.sample.count())
        .figure("median", found.metric.meaning, |row| {
            row.entry.sample.median()
        })
        .figure("relative", Meaning::RATIO, |row| row.entry.relative)
        .figure("p_value", Meaning::rounded(4), |row| row.entry.p_value)
}

/// A row for each candidate.
pub(crate) fn overall(found: &Findings<'_>) -> Table {
    let standings = found.standings();
    let table = Tabulator::new(&standings)
        .keys(found.runs, found.candidates, |standing| standing.run)
        .column("series", |standing| standing.series as i32)
        .column("wins", |standing| standing.wins as i32)
        .figure("relative", Meaning::RATIO, |standing| standing.relative)
        .figure("verdict", Meaning::VERDICT, |standing| {
            standing.is_suspect.then_some(SUSPECT)
        })
        .finish()
        .with_plot(Plot::Standings {
            candidates: found.candidates.to_vec(),
        });
    let mut shown: Vec<_> = table.columns().map(str::to_owned).collect();
    if !standings.iter().any(|standing| standing.is_suspect) {
        shown.retain(|column| column != "verdict");
    }
    let for_people = table.projected(&shown);

    let complete = found
        .contests
        .iter()
        .filter(|entries| entries.len() == standings.len())
        .count();
    let remark = format!(
        "relative is the geometric mean over the {complete} of {} series that have every candidate",
        found.contests.len()
    );
    if complete == 0 {
        table.with_stand_in(for_people).noting([remark])
    } else {
        table.with_stand_in(for_people.with_footnotes([format!("Here {remark}.")]))
    }
}
