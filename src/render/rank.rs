//! Rankings as tables: a section for each series, or a row for each candidate.

use super::keys::{range, varying_and_shared, with_keys};
use crate::analysis::groups::described;
use crate::analysis::likeness::machines;
use crate::analysis::rank::{Entry, Findings};
use crate::schema::Meaning;
use crate::table::{Table, Tabulator, names};

const TOO_FEW: &str = "too few runs to tell";

/// A candidate, and its place from 1.
type Line<'e, 'a> = (i32, &'e Entry<'a>);

fn lines<'e, 'a>(contests: &'e [Vec<Entry<'a>>]) -> Vec<Line<'e, 'a>> {
    contests.iter().flat_map(|entries| (1..).zip(entries)).collect()
}

pub(crate) fn of_series(found: &Findings<'_>) -> Table {
    let all = lines(&found.contests);
    let table = with_keys(
        Tabulator::of(&all),
        found.runs,
        &[found.keys, found.candidates].concat(),
        |(_, entry)| entry.run,
    );
    let table = with_figures(table.column("place", |(place, _)| *place), found);
    let mut table = table
        .figure("verdict", Meaning::VERDICT, |(_, entry)| entry.verdict.to_owned())
        .column("machine_kind", |(_, entry)| entry.run.machine_kind.map(str::to_owned))
        .column("note", |(_, entry)| entry.is_far_but_unproven().then(|| TOO_FEW.to_owned()))
        .finish();
    table.presentation.stand_in = Some(Box::new(for_people(found, &found.contests)));
    table
}

pub(super) fn for_people(found: &Findings<'_>, contests: &[Vec<Entry<'_>>]) -> Table {
    let all = lines(contests);
    let decimals =
        found.metric.meaning.decimals_for(all.iter().map(|(_, entry)| entry.sample.median()));
    let table = with_keys(
        Tabulator::of(&all).column("place", |(place, _)| *place),
        found.runs,
        found.candidates,
        |(_, entry)| entry.run,
    );
    let mut table = with_figures(table, found)
        .figure("verdict", Meaning::VERDICT, |(_, entry)| {
            if entry.is_far_but_unproven() { TOO_FEW } else { entry.verdict }.to_owned()
        })
        .column("range", |(_, entry)| range(&entry.sample, decimals))
        .finish();

    let firsts: Vec<_> = contests.iter().map(|entries| entries[0].run).collect();
    let (mut keys, mut shared) =
        varying_and_shared(&firsts, &machines::telling_keys(&firsts, found.keys.to_vec()));
    keys.splice(..0, shared.extract_if(.., |key| key == "app" || key == "hosts"));
    let starts = (0..all.len()).filter(|&row| all[row].0 == 1);
    table.presentation.captions =
        starts.zip(&firsts).map(|(row, &run)| (row, described(run, &keys))).collect();
    table.presentation.fitting.spare = names(&["range", "p_value"]);
    table.presentation.fitting.whole = names(&["range", "verdict"]);
    table.presentation.footnotes.push(format!(
        "Median {} ({} is better). A candidate that is tied cannot be told from the best.",
        found.metric.name,
        found.metric.better.name()
    ));
    table
}

fn with_figures<'l, 'e, 'a>(
    table: Tabulator<'l, Line<'e, 'a>>,
    found: &Findings<'_>,
) -> Tabulator<'l, Line<'e, 'a>> {
    table
        .column("runs", |(_, entry)| entry.sample.count())
        .figure("median", found.metric.meaning, |(_, entry)| entry.sample.median())
        .figure("relative", Meaning::RATIO, |(_, entry)| entry.relative)
        .figure("p_value", Meaning { decimals: Some(4), ..Meaning::PLAIN }, |(_, entry)| {
            entry.p_value
        })
}

pub(crate) fn overall(found: &Findings<'_>) -> Table {
    let standings = found.standings();
    let mut table =
        with_keys(Tabulator::of(&standings), found.runs, found.candidates, |standing| standing.run)
            .column("series", |standing| standing.series as i32)
            .column("wins", |standing| standing.wins as i32)
            .figure("relative", Meaning::RATIO, |standing| standing.relative)
            .finish();
    let full = found.contests.iter().filter(|entries| entries.len() == standings.len()).count();
    let remark = format!(
        "relative is the geometric mean over the {full} of {} series that have every candidate",
        found.contests.len()
    );
    if full == 0 {
        table.notes.push(remark);
    } else {
        table.presentation.footnotes.push(format!("Here {remark}."));
    }
    table
}
