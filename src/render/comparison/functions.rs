//! A row for each pair and family of functions.

use super::{MOST_CHANGES, shared_keys, tally, total};
use crate::analysis::compare::functions::{Change, Changes, Worker};
use crate::analysis::compare::{Findings, Pair};
use crate::base::text::signed;
use crate::render::keys::with_values;
use crate::render::symbols;
use crate::schema::Meaning;
use crate::table::{Plot, Table, Tabulator};

/// A sentence names this many families or modules.
const MOST_NAMED: usize = 3;
/// A smaller change would be shown as 0.00 s.
const LEAST_SHOWN_S: f64 = 0.005;
const LONGEST_NAME: usize = 50;
const RENAMED: &str = "A function that is new or gone may have been renamed or inlined.";

struct Row<'a> {
    pair: &'a Pair<'a>,
    change: &'a Change,
}

impl Row<'_> {
    fn presence_in_b(&self) -> Option<&'static str> {
        match self.change.times {
            [None, _] => Some("new"),
            [_, None] => Some("gone"),
            _ => None,
        }
    }
}

/// The `most` largest changes of each pair.
fn rows<'a>(found: &'a Findings<'a>, most: usize) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for changes in &found.changes {
        let pair = &found.pairs[changes.pair];
        let largest = changes.families.iter().take(most);
        rows.extend(largest.map(|change| Row { pair, change }));
    }
    rows
}

pub(crate) fn by_function(found: &Findings<'_>) -> Table {
    let rows = rows(found, usize::MAX);
    let table = Tabulator::new(&rows).keys(found.runs, &found.keys, |row| row.pair.first());
    with_times(table)
        .column("app", |row| row.pair.first().app)
        .directory(|row| row.pair.first())
        .finish()
        .with_stand_in(for_people(found))
        .with_plot(Plot::Changes)
}

fn for_people(found: &Findings<'_>) -> Table {
    let rows = rows(found, MOST_CHANGES);
    let mut table = with_times(Tabulator::new(&rows))
        .column("in B", Row::presence_in_b)
        .finish();
    let keys = found.distinguishing_keys();
    for changes in &found.changes {
        let pair = &found.pairs[changes.pair];
        let worker = match changes.worker {
            Worker::Busiest => "busiest",
            Worker::Mean => "mean",
        };
        let values = with_values(pair.first(), &shared_keys(pair, &keys));
        let seconds: Vec<_> = changes.families.iter().map(Change::seconds).collect();
        let shown = seconds.len().min(MOST_CHANGES);
        table.add_section(
            shown,
            format!("Time of the {worker} worker in A and B{values}"),
            format!(
                "{} {}",
                total(&seconds, &seconds[shown..]),
                by_module(changes)
            ),
        );
    }
    if rows.iter().any(|row| row.presence_in_b().is_some()) {
        table.presentation.footnotes.push(RENAMED.to_owned());
    }
    table.with_footnotes([tally(found)])
}

fn with_times<'t, 'a>(table: Tabulator<'t, Row<'a>>) -> Tabulator<'t, Row<'a>> {
    table
        .figure("family", Meaning::SYMBOL, |row| row.change.name.clone())
        .figure("a_s", Meaning::SECONDS, |row| {
            row.change.times[0].unwrap_or(0.0)
        })
        .figure("b_s", Meaning::SECONDS, |row| {
            row.change.times[1].unwrap_or(0.0)
        })
        .figure("change_s", Meaning::SECONDS, |row| row.change.seconds())
        .column("module", |row| row.change.module.clone())
}

/// Two sentences that name the families and the modules which changed most.
pub(super) fn largest(changes: &Changes) -> String {
    let families = changes.families.iter().take(MOST_NAMED).map(in_words);
    format!(
        "{}. {}",
        itertools::join(families, ", "),
        by_module(changes)
    )
}

/// In a stripped library a function's name means little, so the modules are totalled too.
fn by_module(changes: &Changes) -> String {
    let mut modules = Vec::new();
    for change in changes.modules.iter().take(MOST_NAMED) {
        if modules.is_empty() || change.seconds().abs() >= LEAST_SHOWN_S {
            modules.push(in_words(change));
        }
    }
    format!("By module: {}.", modules.join(", "))
}

/// As in `dgemm in libblas +2.42 s`.
fn in_words(change: &Change) -> String {
    let name = symbols::shortened(&change.name, LONGEST_NAME);
    let seconds = signed(change.seconds(), 2);
    match &change.module {
        // A name that ends in a bracket has its library in it.
        Some(module) if module != "the program" && !change.name.ends_with(')') => {
            format!("{name} in {module} {seconds} s")
        }
        _ => format!("{name} {seconds} s"),
    }
}
