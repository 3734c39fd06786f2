//! A row for each pair: every figure for programs, and a shorter form for people.

use super::{MOST_DIFFERENCES, functions, tally};
use crate::analysis::compare::{CONTEXT, Findings, Pair};
use crate::analysis::differences::{Difference, Differences};
use crate::analysis::groups::{described, gather};
use crate::base::text::{NONE, fixed, signed};
use crate::render::keys::{DividedKeys, range, with_values};
use crate::schema::Meaning;
use crate::stats::Sample;
use crate::table::{Caption, Plot, Table, Tabulator};
use std::cmp::Reverse;

const NO_NOISE: &str = "no noise estimate";
/// The columns that a narrow terminal leaves out, in this order.
const SPARE_COLUMNS: [&str; 8] = [
    "balance",
    "wait_pct",
    "useful_balance",
    "B range",
    "A range",
    "95% interval",
    "B",
    "A",
];

pub(crate) fn by_pair(found: &Findings<'_>) -> Table {
    let meaning = found.metric.meaning;
    let mut table = Tabulator::new(&found.pairs)
        .keys(found.runs, &found.keys, Pair::first)
        .column("metric", |pair| found.metric.name_for(pair.first()));
    for (side, name) in ["a", "b"].into_iter().enumerate() {
        table = table
            .column(&format!("{name}_runs"), |pair| sample(pair, side).count())
            .figure(&format!("{name}_median"), meaning, |pair| {
                sample(pair, side).median()
            })
            .figure(&format!("{name}_min"), meaning, |pair| {
                sample(pair, side).min()
            })
            .figure(&format!("{name}_max"), meaning, |pair| {
                sample(pair, side).max()
            });
    }
    table = table.figure("speedup", Meaning::GAIN, |pair| pair.speedup);
    for (index, (column, meaning)) in CONTEXT.into_iter().enumerate() {
        table = table
            .figure(&format!("a_{column}"), meaning, |pair| {
                pair.a.context[index]
            })
            .figure(&format!("b_{column}"), meaning, |pair| {
                pair.b.context[index]
            });
    }

    let firsts: Vec<_> = found.pairs.iter().map(Pair::first).collect();
    let varying = DividedKeys::new(&firsts, &found.distinguishing_keys()).varying;
    table
        .column("differs", |pair| pair.differences.text(usize::MAX))
        .figure("verdict", Meaning::VERDICT, |pair| pair.verdict.name())
        .column("note", |pair| has_single_runs(pair).then_some(NO_NOISE))
        .figure("speedup_low", Meaning::GAIN, |pair| {
            pair.interval.map(|(low, _)| low)
        })
        .figure("speedup_high", Meaning::GAIN, |pair| {
            pair.interval.map(|(_, high)| high)
        })
        .figure("change_pct", Meaning::PERCENT.unit_only(), |pair| {
            pair.change_pct
        })
        .column("p_value", |pair| pair.shift.map(|shift| shift.p_value))
        .column("app", |pair| pair.first().app)
        .column("machine_kind", |pair| pair.first().machine_kind)
        .directory(Pair::first)
        .finish()
        .with_stand_in(for_people(found, &varying))
        .with_plot(Plot::Pairs { keys: varying })
}

fn sample<'p>(pair: &'p Pair<'_>, side: usize) -> &'p Sample {
    &pair.sides()[side].sample
}

fn has_single_runs(pair: &Pair<'_>) -> bool {
    pair.shift.is_none()
}

/// Only the `varying` keys are columns. What all pairs share stands above and below the rows.
fn for_people(found: &Findings<'_>, varying: &[String]) -> Table {
    let pairs = &found.pairs;
    let medians = pairs
        .iter()
        .flat_map(Pair::sides)
        .map(|side| side.sample.median());
    let decimals = found.metric.meaning.decimals_for(medians);
    let has_repeats = !pairs.iter().all(has_single_runs);

    let mut table = Tabulator::new(pairs).keys(found.runs, varying, Pair::first);
    for (side, name) in ["A", "B"].into_iter().enumerate() {
        table = table.figure(name, Meaning::rounded(decimals), |pair| {
            sample(pair, side).median()
        });
        if has_repeats {
            table = table.column(&format!("{name} range"), |pair| {
                range_and_count(sample(pair, side), decimals)
            });
        }
    }
    table = table
        .column("change", |pair| {
            Some(format!("{}%", signed(pair.change_pct?, 1)))
        })
        .figure("speedup", Meaning::GAIN, |pair| pair.speedup);
    if has_repeats {
        table = table.column("95% interval", |pair| {
            let (low, high) = pair.interval?;
            Some(format!("{}–{}", fixed(low, 2), fixed(high, 2)))
        });
    }
    table = table.figure("verdict", Meaning::VERDICT, |pair| {
        let mark = if has_single_runs(pair) { " †" } else { "" };
        format!("{}{mark}", pair.verdict.name())
    });
    for (index, (column, meaning)) in CONTEXT.into_iter().enumerate() {
        table = table.column(column, |pair| {
            a_to_b(pair.sides().map(|side| side.context[index]), meaning)
        });
    }

    let never_cut = [&SPARE_COLUMNS[..], &["verdict", "change"]].concat();
    let mut table = table.finish().fitted(&SPARE_COLUMNS, &never_cut);
    table.presentation.captions.push(Caption {
        first_row: 0,
        text: caption(found),
    });
    table.with_footnotes(footnotes(found, varying))
}

fn range_and_count(sample: &Sample, decimals: usize) -> String {
    match range(sample, decimals) {
        Some(range) => format!("{range}, n={}", sample.count()),
        None => "n=1".to_owned(),
    }
}

/// As in `0.963 → 0.961`.
fn a_to_b(medians: [Option<f64>; 2], meaning: Meaning) -> Option<String> {
    let [a, b] = medians.map(|median| match median {
        Some(median) => fixed(median, meaning.decimals_for([])),
        None => NONE.to_owned(),
    });
    (medians != [None, None]).then(|| format!("{a} → {b}"))
}

fn caption(found: &Findings<'_>) -> String {
    let sides = found.pairs.iter().flat_map(Pair::sides);
    let runs: Vec<_> = sides.map(|side| side.runs[0]).collect();
    format!(
        "Median {} of A and B ({} is better){}",
        found.metric.name,
        found.metric.better.name(),
        with_values(runs[0], &DividedKeys::new(&runs, &found.keys).shared)
    )
}

/// These answer "why", so they are not columns that could be left out for lack of room.
fn footnotes(found: &Findings<'_>, varying: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    if found.pairs.iter().any(has_single_runs) {
        lines.push(format!("† {NO_NOISE}: each side has only one run."));
    }
    lines.extend(differences(&found.pairs, varying));
    for changes in &found.changes {
        let which = which_pair(&found.pairs[changes.pair], varying);
        lines.push(format!(
            "Largest changes{which}: {}",
            functions::largest(changes)
        ));
    }
    lines.push(tally(found));
    lines
}

/// As in ` (workers 8)`. It is empty if there is only one pair.
fn which_pair(pair: &Pair<'_>, varying: &[String]) -> String {
    match varying {
        [] => String::new(),
        _ => format!(" ({})", described(pair.first(), varying)),
    }
}

/// A difference, and the indices of the pairs that have it.
struct Shared<'a> {
    difference: &'a Difference,
    pairs: Vec<usize>,
}

/// Each difference is said once, in a line with the others that the same pairs have.
fn differences(pairs: &[Pair<'_>], varying: &[String]) -> Vec<String> {
    let mut occurrences = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        occurrences.extend(
            pair.differences
                .0
                .iter()
                .map(|difference| (difference, index)),
        );
    }
    let shared = gather(occurrences, |(difference, _)| *difference)
        .into_iter()
        .map(|occurrences| Shared {
            difference: occurrences[0].0,
            pairs: occurrences.iter().map(|(_, index)| *index).collect(),
        });
    let mut groups = gather(shared, |shared| shared.pairs.clone());
    groups.sort_by_key(|group| Reverse(group[0].pairs.len()));

    let mut lines = Vec::new();
    for group in groups {
        let which = match &group[0].pairs[..] {
            indices if indices.len() == pairs.len() => String::new(),
            [index] => which_pair(&pairs[*index], varying),
            indices => format!(" ({} of {} pairs)", indices.len(), pairs.len()),
        };
        let differences = group.iter().map(|shared| shared.difference.clone());
        if let Some(text) = Differences(differences.collect()).text(MOST_DIFFERENCES) {
            lines.push(format!("Differs{which} in {text}"));
        }
    }
    lines
}
