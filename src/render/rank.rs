//! Rankings as tables: a section for each series, or a row for each candidate.

use super::keys::{range, varying_and_shared};
use crate::analysis::groups::described;
use crate::analysis::rank::{Entry, Findings, SUSPECT};
use crate::schema::Meaning;
use crate::table::{Plot, Table, Tabulator};

const TOO_FEW: &str = "too few runs to tell";

/// A candidate, and its place from 1.
type Line<'e, 'a> = (i32, &'e Entry<'a>);

fn lines<'e, 'a>(contests: &'e [Vec<Entry<'a>>]) -> Vec<Line<'e, 'a>> {
    contests
        .iter()
        .flat_map(|entries| (1..).zip(entries))
        .collect()
}

pub(crate) fn of_series(found: &Findings<'_>) -> Table {
    let all = lines(&found.contests);
    let keys = [found.keys, found.candidates].concat();
    let table = Tabulator::of(&all).keys(found.runs, &keys, |(_, entry)| entry.run);
    with_figures(table.column("place", |(place, _)| *place), found)
        .figure("verdict", Meaning::VERDICT, |(_, entry)| entry.verdict)
        .column("machine_kind", |(_, entry)| entry.run.machine_kind)
        .column("note", |(_, entry)| {
            entry.is_far_but_unproven().then_some(TOO_FEW)
        })
        .column("metric", |(_, entry)| {
            found.metric.name_for(entry.run).to_owned()
        })
        .finish()
        .with_stand_in(for_people(found, &found.contests))
        .with_plot(Plot::Ranking {
            candidates: found.candidates.to_vec(),
            metric: found.metric.name.clone(),
        })
}

pub(super) fn for_people(found: &Findings<'_>, contests: &[Vec<Entry<'_>>]) -> Table {
    let all = lines(contests);
    let decimals = found
        .metric
        .meaning
        .decimals_for(all.iter().map(|(_, entry)| entry.sample.median()));
    let table = Tabulator::of(&all).column("place", |(place, _)| *place);
    let table = table.keys(found.runs, found.candidates, |(_, entry)| entry.run);
    let mut table = with_figures(table, found)
        .figure("verdict", Meaning::VERDICT, |(_, entry)| {
            if entry.is_far_but_unproven() {
                TOO_FEW
            } else {
                entry.verdict
            }
        })
        .column("range", |(_, entry)| range(&entry.sample, decimals))
        .finish();

    let firsts: Vec<_> = contests.iter().map(|entries| entries[0].run).collect();
    let (mut keys, mut shared) = varying_and_shared(&firsts, &found.telling_keys());
    keys.splice(
        ..0,
        shared.extract_if(.., |key| key == "app" || key == "hosts"),
    );
    let starts = (0..all.len()).filter(|&row| all[row].0 == 1);
    table.presentation.captions = starts
        .zip(&firsts)
        .map(|(row, &run)| (row, described(run, &keys)))
        .collect();
    let (name, better) = (&found.metric.name, found.metric.better.name());
    let legend = format!(
        "Median {name} ({better} is better). A candidate that is tied cannot be told from the best."
    );
    table
        .fitted(&["range", "p_value"], &["range", "verdict"])
        .with_footnotes([legend])
}

fn with_figures<'l, 'e, 'a>(
    table: Tabulator<'l, Line<'e, 'a>>,
    found: &Findings<'_>,
) -> Tabulator<'l, Line<'e, 'a>> {
    table
        .column("runs", |(_, entry)| entry.sample.count())
        .figure("median", found.metric.meaning, |(_, entry)| {
            entry.sample.median()
        })
        .figure("relative", Meaning::RATIO, |(_, entry)| entry.relative)
        .figure("p_value", Meaning::rounded(4), |(_, entry)| entry.p_value)
}

pub(crate) fn overall(found: &Findings<'_>) -> Table {
    let standings = found.standings();
    let table = Tabulator::of(&standings)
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
