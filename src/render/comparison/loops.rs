//! A row for each pair and loop.

use super::{MOST_CHANGES, shared_keys, tally, total};
use crate::analysis::compare::Findings;
use crate::analysis::compare::loops::LoopChange;
use crate::analysis::groups::described;
use crate::schema::Meaning;
use crate::table::{Plot, Table, Tabulator};

const MOVED: &str = "Where the lines of a function have moved, its loops cannot be matched. They \
                     are compared as one row, which has no location.";

pub(crate) fn by_loop(found: &Findings<'_>) -> Table {
    let rows: Vec<_> = found.loops.iter().collect();
    let run = |change: &LoopChange| found.pairs[change.pair].first();
    let table = Tabulator::new(&rows).keys(found.runs, &found.keys, |change| run(change));
    with_figures(table)
        .column("app", |change| run(change).app)
        .directory(|change| run(change))
        .finish()
        .with_stand_in(for_people(found))
        .with_plot(Plot::Changes)
}

/// The changes of one pair end with the rest of its time, which is always shown.
fn shown_rows(changes: &[LoopChange]) -> impl Iterator<Item = &LoopChange> {
    let (loops, rest) = changes.split_at(changes.len() - 1);
    loops.iter().take(MOST_CHANGES).chain(rest)
}

fn for_people(found: &Findings<'_>) -> Table {
    let by_pair = || found.loops.chunk_by(|a, b| a.pair == b.pair);
    let rows: Vec<_> = by_pair().flat_map(shown_rows).collect();
    let mut table = with_figures(Tabulator::new(&rows)).finish();
    let keys = found.distinguishing_keys();
    for changes in by_pair() {
        let pair = &found.pairs[changes[0].pair];
        let values = described(pair.first(), &shared_keys(pair, &keys));
        let seconds: Vec<_> = changes.iter().map(LoopChange::seconds).collect();
        let unshown = seconds.get(MOST_CHANGES..seconds.len() - 1);
        table.add_section(
            shown_rows(changes).count(),
            format!("Useful time of the mean worker in A and B; {values}"),
            total(&seconds, unshown.unwrap_or_default()),
        );
    }
    if rows.iter().any(|change| change.has_moved) {
        table.presentation.footnotes.push(MOVED.to_owned());
    }
    table.with_footnotes([tally(found)])
}

fn with_figures<'t, 'c>(table: Tabulator<'t, &'c LoopChange>) -> Tabulator<'t, &'c LoopChange> {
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
