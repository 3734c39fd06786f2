//! A comparison by loop, as a table.

use super::comparison::{in_all, tally};
use super::keys::varying_and_shared;
use crate::analysis::compare::Findings;
use crate::analysis::compare::loops::LoopChange;
use crate::analysis::groups::described;
use crate::schema::Meaning;
use crate::table::{Plot, Table, Tabulator};

const MOST_LOOPS: usize = 15;
const MOVED: &str = "Where the lines of a function have moved, its loops cannot be matched. They \
                     are compared as one row, which has no location.";

pub(crate) fn table(found: &Findings<'_>) -> Table {
    let all: Vec<_> = found.loops.iter().collect();
    let first = |change: &LoopChange| found.pairs[change.pair].first();
    let table = Tabulator::of(&all).keys(found.runs, &found.keys, |change| first(change));
    let table = with_figures(table).column("app", |change| first(change).app);
    let table = table.directory(|change| first(change));
    table
        .finish()
        .with_stand_in(for_people(found))
        .with_plot(Plot::Changes)
}

fn for_people(found: &Findings<'_>) -> Table {
    let (mut shown, mut captions, mut conclusions) = (Vec::new(), Vec::new(), Vec::new());
    let telling_keys = found.telling_keys();
    for changes in found.loops.chunk_by(|a, b| a.pair == b.pair) {
        let Some((rest, loops)) = changes.split_last() else {
            continue;
        };
        let runs = found.pairs[rest.pair].sides().map(|side| side.runs[0]);
        let (_, shared) = varying_and_shared(&runs, &telling_keys);
        let place = described(runs[0], &shared);
        captions.push((
            shown.len(),
            format!("Useful time of the mean worker in A and B; {place}"),
        ));
        let largest = loops.len().min(MOST_LOOPS);
        shown.extend(loops[..largest].iter().chain([rest]));
        let seconds: Vec<_> = changes.iter().map(LoopChange::seconds).collect();
        conclusions.push((
            shown.len() - 1,
            in_all(&seconds, &seconds[largest..loops.len()]),
        ));
    }
    let mut table = with_figures(Tabulator::of(&shown)).finish();
    (table.presentation.captions, table.presentation.conclusions) = (captions, conclusions);
    if shown.iter().any(|change| change.has_moved) {
        table = table.with_footnotes([MOVED.to_owned()]);
    }
    table.with_footnotes([tally(found)])
}

fn with_figures<'l, 'c>(table: Tabulator<'l, &'c LoopChange>) -> Tabulator<'l, &'c LoopChange> {
    table
        .figure("family", Meaning::SYMBOL, |change| change.family.clone())
        .column("location", |change| change.location.clone())
        .figure("a_s", Meaning::SECONDS, |change| change.times[0])
        .figure("b_s", Meaning::SECONDS, |change| change.times[1])
        .figure("change_s", Meaning::SECONDS, |change| change.seconds())
        .figure("a_vectorised_pct", Meaning::GOOD_PERCENT, |change| {
            change.vectorised_pct[0]
        })
        .figure("b_vectorised_pct", Meaning::GOOD_PERCENT, |change| {
            change.vectorised_pct[1]
        })
}
