//! A comparison as a table: every figure for programs, and a terser form for people.

use super::pair::{Metric, Pair, Side};
use crate::analysis::differences;
use crate::analysis::groups::{described, key, with_keys};
use crate::analysis::sample::median;
use crate::render::rounding::{NONE, decimals, fixed};
use crate::table::{Table, Tabulator, names};

const CONTEXT: [&str; 3] = ["balance", "useful_balance", "wait_pct"];
const NO_NOISE: &str = "no noise estimate";

type Pick = for<'p, 'a> fn(&'p Pair<'a>) -> &'p Side<'a>;
const SIDES: [(&str, Pick); 2] = [("a", |pair| &pair.a), ("b", |pair| &pair.b)];

pub(super) fn of(pairs: &[Pair<'_>], runs: &Table, keys: &[String], metric: &Metric) -> Table {
    let mut table = with_keys(Tabulator::of(pairs), runs, keys, |pair| pair.a.runs[0])
        .column("metric", |_| metric.name.clone());
    for (name, side) in SIDES {
        table = table
            .column(&format!("{name}_runs"), |pair| side(pair).sample.count())
            .column(&format!("{name}_median"), |pair| side(pair).sample.median())
            .column(&format!("{name}_min"), |pair| side(pair).sample.min())
            .column(&format!("{name}_max"), |pair| side(pair).sample.max());
    }
    table = table.column("speedup", Pair::speedup);
    for (column, (name, side)) in
        CONTEXT.into_iter().flat_map(|column| SIDES.map(|side| (column, side)))
    {
        table = table.column(&format!("{name}_{column}"), |pair| median(&side(pair).runs, column));
    }
    let mut table = table
        .column("differs", differs)
        .column("verdict", |pair| pair.verdict().to_owned())
        .column("note", |pair| (!pair.has_noise_estimate()).then(|| NO_NOISE.to_owned()))
        .finish();
    table.look.stand_in = Some(Box::new(for_people(pairs, runs, keys, metric)));
    table
}

fn differs(pair: &Pair<'_>) -> Option<String> {
    differences::between(&pair.a.runs, &pair.b.runs)
}

/// What all pairs share moves out of the rows, above and below them.
fn for_people(pairs: &[Pair<'_>], runs: &Table, keys: &[String], metric: &Metric) -> Table {
    let first = &pairs[0];
    let agrees = |column: &String, side: Pick| {
        pairs
            .iter()
            .all(|pair| key(side(pair).runs[0], &[column]) == key(first.a.runs[0], &[column]))
    };
    let varying: Vec<_> =
        keys.iter().filter(|column| !agrees(column, SIDES[0].1)).cloned().collect();
    let shared: Vec<_> =
        keys.iter().filter(|column| SIDES.iter().all(|(_, side)| agrees(column, *side))).collect();

    let places = decimals(
        &metric.name,
        pairs.iter().flat_map(|pair| [pair.a.sample.median(), pair.b.sample.median()]),
    );
    let range = |side: &Side<'_>| {
        let range = side.sample.range(places).map(|range| format!("{range}, "));
        format!("{}n={}", range.unwrap_or_default(), side.sample.count())
    };
    let mut table = with_keys(Tabulator::of(pairs), runs, &varying, |pair| pair.a.runs[0]);
    for (name, side) in SIDES.map(|(name, side)| (name.to_uppercase(), side)) {
        let median = |pair: &Pair<'_>| fixed(side(pair).sample.median(), places);
        let width = pairs.iter().map(|pair| median(pair).len()).max().unwrap_or(0);
        table = table
            .column(&name, |pair| format!("{:>width$}", median(pair)))
            .column(&format!("{name} range"), |pair| range(side(pair)));
    }
    table = table.column("speedup", Pair::speedup).column("verdict", |pair| {
        format!("{}{}", pair.verdict(), if pair.has_noise_estimate() { "" } else { " †" })
    });
    for column in CONTEXT {
        table = table.column(column, |pair| {
            let medians = [&pair.a, &pair.b].map(|side| median(&side.runs, column));
            let texts = medians.map(|median| {
                median.map_or(NONE.to_owned(), |median| {
                    fixed(median, decimals(column, [].into_iter()))
                })
            });
            (medians != [None, None]).then(|| texts.join(" → "))
        });
    }
    let common = differs(first)
        .filter(|common| pairs.iter().all(|pair| differs(pair).as_ref() == Some(common)));
    let mut table =
        if common.is_some() { table } else { table.column("differs", differs) }.finish();

    let place = Some(described(first.a.runs[0], &shared))
        .filter(|place| !place.is_empty())
        .map(|place| format!(", with {place}"));
    table.look.captions =
        vec![(0, format!("Median {} of A and B{}", metric.name, place.unwrap_or_default()))];
    let lacks_noise = pairs.iter().any(|pair| !pair.has_noise_estimate());
    table
        .look
        .footnotes
        .extend(lacks_noise.then(|| format!("† {NO_NOISE}: a side has only one run.")));
    table.look.footnotes.extend(common.map(|common| format!("Differs in {common}")));
    let figures = ["balance", "wait_pct", "useful_balance", "B range", "A range", "B", "A"];
    table.look.spare = names(&[&["differs"], &figures[..]].concat());
    table.look.whole = names(&[&["verdict"], &figures[..]].concat());
    table
}
