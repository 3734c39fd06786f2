//! A comparison as a table: every figure for programs, and a terser form for people.

use super::keys::{range, varying_and_shared};
use super::symbols;
use crate::analysis::compare::functions::{Change, Changes, Worker};
use crate::analysis::compare::{CONTEXT, Findings, Pair};
use crate::analysis::differences::Differences;
use crate::analysis::groups::{MOST_LISTED, described, gather};
use crate::analysis::metric::Verdict;
use crate::analysis::run::RunRow;
use crate::base::error::counted;
use crate::base::text::{NONE, fixed, listed, signed};
use crate::schema::Meaning;
use crate::table::opening::{Line, Span};
use crate::table::{Plot, Table, Tabulator};
use itertools::Itertools;

const NO_NOISE: &str = "no noise estimate";
const SIDES: [(usize, &str); 2] = [(0, "a"), (1, "b")];
const LARGEST_CHANGES: usize = 3;
const MOST_FAMILIES: usize = 15;
/// The differences that people are shown of a pair.
pub(super) const MOST_DIFFERENCES: usize = 40;

/// A row for each pair.
pub(crate) fn of_pairs(found: &Findings<'_>) -> Table {
    let meaning = found.metric.meaning;
    let mut table = Tabulator::of(&found.pairs)
        .keys(found.runs, &found.keys, Pair::first)
        .column("metric", |pair| {
            found.metric.name_for(pair.first()).to_owned()
        });
    for (side, name) in SIDES {
        table = table
            .column(&format!("{name}_runs"), |pair| {
                pair.sides()[side].sample.count()
            })
            .figure(&format!("{name}_median"), meaning, |pair| {
                pair.sides()[side].sample.median()
            })
            .figure(&format!("{name}_min"), meaning, |pair| {
                pair.sides()[side].sample.min()
            })
            .figure(&format!("{name}_max"), meaning, |pair| {
                pair.sides()[side].sample.max()
            });
    }
    table = table.figure("speedup", Meaning::GAIN, |pair| pair.speedup);
    for (at, (column, meaning)) in CONTEXT.into_iter().enumerate() {
        for (side, name) in SIDES {
            let name = format!("{name}_{column}");
            table = table.figure(&name, meaning, |pair| pair.sides()[side].context[at]);
        }
    }
    table
        .column("differs", |pair| pair.differences.text(usize::MAX))
        .figure("verdict", Meaning::VERDICT, |pair| pair.verdict.name())
        .column("note", |pair| has_single_run(pair).then_some(NO_NOISE))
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
        .with_stand_in(pairs_for_people(found))
        .with_plot(Plot::Pairs {
            keys: places(found).0,
        })
}

/// A short name for each pair.
pub(crate) fn titles(found: &Findings<'_>) -> Vec<String> {
    let firsts: Vec<_> = found.pairs.iter().map(Pair::first).collect();
    super::keys::titles(&firsts, &found.telling_keys())
}

/// As in `B is 12.0% worse than A, 10.00 → 11.20`.
pub(crate) fn loss(found: &Findings<'_>, pair: &Pair<'_>) -> String {
    let medians = pair.sides().map(|side| side.sample.median());
    let decimals = found.metric.meaning.decimals_for(medians);
    let [a, b] = medians.map(|median| fixed(median, decimals));
    let percent = fixed(pair.loss_pct.unwrap_or_default(), 1);
    format!("B is {percent}% worse than A, {a} → {b}")
}

/// Says which apps were compared, and what A and B are. `names` are as the user gave them.
pub(crate) fn sides(found: &Findings<'_>, names: [String; 2]) -> Line {
    let sides = found.pairs.iter().flat_map(Pair::sides);
    let apps = listed(sides.map(|side| side.runs[0].app).unique(), MOST_LISTED);
    let [a_runs, b_runs] = [0, 1].map(|side| {
        let runs = found.pairs.iter().map(|pair| pair.sides()[side].runs.len());
        counted(runs.sum(), "run")
    });
    let [a, b] = names;
    vec![
        Span::Text(format!("For {apps}, A is ")),
        Span::Code(a),
        Span::Text(format!(" ({a_runs}) and B is ")),
        Span::Code(b),
        Span::Text(format!(" ({b_runs}).")),
    ]
}

fn has_single_run(pair: &Pair<'_>) -> bool {
    pair.shift.is_none()
}

/// The keys in which the pairs differ, and the words for what all of them share.
fn places(found: &Findings<'_>) -> (Vec<String>, String) {
    let firsts: Vec<_> = found.pairs.iter().map(Pair::first).collect();
    let (varying, _) = varying_and_shared(&firsts, &found.telling_keys());
    let of_both: Vec<_> = found
        .pairs
        .iter()
        .flat_map(|pair| pair.sides().map(|side| side.runs[0]))
        .collect();
    let (_, shared) = varying_and_shared(&of_both, &found.keys);
    (varying, with_values(firsts[0], &shared))
}

/// `, with workers 8`; nothing if the run has none of the `columns`.
pub(super) fn with_values(run: &RunRow<'_>, columns: &[String]) -> String {
    let values = described(run, columns);
    if values.is_empty() {
        values
    } else {
        format!(", with {values}")
    }
}

/// What all pairs share moves out of the rows, above and below them.
fn pairs_for_people(found: &Findings<'_>) -> Table {
    let (pairs, metric) = (&found.pairs, &found.metric);
    let (varying, shared) = places(found);
    let decimals = metric.meaning.decimals_for(
        pairs
            .iter()
            .flat_map(|pair| pair.sides().map(|side| side.sample.median())),
    );
    let has_repeats = !pairs.iter().all(has_single_run);
    let mut table = Tabulator::of(pairs).keys(found.runs, &varying, Pair::first);
    for (side, name) in [(0, "A"), (1, "B")] {
        let median = |pair: &Pair<'_>| pair.sides()[side].sample.median();
        table = table.figure(name, Meaning::rounded(decimals), median);
        if has_repeats {
            table = table.column(&format!("{name} range"), |pair| {
                let sample = &pair.sides()[side].sample;
                match range(sample, decimals) {
                    Some(range) => format!("{range}, n={}", sample.count()),
                    None => "n=1".to_owned(),
                }
            });
        }
    }
    table = table
        .column("change", |pair| {
            pair.change_pct
                .map(|change| format!("{}%", signed(change, 1)))
        })
        .figure("speedup", Meaning::GAIN, |pair| pair.speedup);
    if has_repeats {
        table = table.column("95% interval", |pair| {
            pair.interval
                .map(|(low, high)| format!("{}–{}", fixed(low, 2), fixed(high, 2)))
        });
    }
    table = table.figure("verdict", Meaning::VERDICT, |pair| {
        format!(
            "{}{}",
            pair.verdict.name(),
            if has_single_run(pair) { " †" } else { "" }
        )
    });
    for (at, (column, meaning)) in CONTEXT.into_iter().enumerate() {
        let decimals = meaning.decimals_for([]);
        table = table.column(column, |pair| {
            let medians = pair.sides().map(|side| side.context[at]);
            let texts = medians
                .map(|median| median.map_or(NONE.to_owned(), |median| fixed(median, decimals)));
            (medians != [None, None]).then(|| texts.join(" → "))
        });
    }
    let spare = [
        "balance",
        "wait_pct",
        "useful_balance",
        "B range",
        "A range",
        "95% interval",
        "B",
        "A",
    ];
    let mut table = table
        .finish()
        .fitted(&spare, &[&spare[..], &["verdict", "change"]].concat());
    let (name, better) = (&metric.name, metric.better.name());
    table.presentation.captions = vec![(
        0,
        format!("Median {name} of A and B ({better} is better){shared}"),
    )];
    let has_dagger = pairs.iter().any(has_single_run);
    let dagger = has_dagger.then(|| format!("† {NO_NOISE}: each side has only one run."));
    table.with_footnotes(
        dagger
            .into_iter()
            .chain(explanations(found, &varying))
            .chain([tally(found)]),
    )
}
/// The answers to "why", which are never left out for lack of room.
fn explanations(found: &Findings<'_>, varying: &[String]) -> Vec<String> {
    let pairs = &found.pairs;
    let place = |pair: &Pair<'_>| match varying {
        [] => String::new(),
        _ => format!(" ({})", described(pair.first(), varying)),
    };
    // A field is told once, for all the pairs that have it.
    let fields = (0..pairs.len())
        .flat_map(|at| pairs[at].differences.0.iter().map(move |field| (at, field)));
    let fields = gather(fields, |(_, field)| *field);
    let mut shared = gather(&fields, |uses| {
        Vec::from_iter(uses.iter().map(|(at, _)| *at))
    });
    shared.sort_by_key(|fields| std::cmp::Reverse(fields[0].len()));
    let mut lines = Vec::new();
    for fields in shared {
        let whose = match &fields[0][..] {
            all if all.len() == pairs.len() => String::new(),
            [(only, _)] => place(&pairs[*only]),
            some => format!(" ({} of {} pairs)", some.len(), pairs.len()),
        };
        let differences = Differences(fields.iter().map(|uses| uses[0].1.clone()).collect());
        let text = differences.text(MOST_DIFFERENCES);
        lines.extend(text.map(|text| format!("Differs{whose} in {text}")));
    }
    for changes in &found.changes {
        let families = itertools::join(
            changes.families.iter().take(LARGEST_CHANGES).map(spelled),
            ", ",
        );
        let (place, modules) = (place(&pairs[changes.pair]), by_module(changes));
        lines.push(format!("Largest changes{place}: {families}. {modules}"));
    }
    lines
}

fn spelled(change: &Change) -> String {
    let is_telling = |module: &&String| *module != "the program" && !change.name.ends_with(')');
    let module = change.module.as_ref().filter(is_telling);
    let module = module
        .map(|module| format!(" in {module}"))
        .unwrap_or_default();
    format!(
        "{}{module} {} s",
        symbols::shortened(&change.name, 50),
        signed(change.seconds(), 2)
    )
}

/// In a stripped library a function's name means little, so the modules are totalled too.
fn by_module(changes: &Changes) -> String {
    let largest = changes.modules.iter().take(LARGEST_CHANGES).enumerate();
    let shown = largest.filter(|(at, change)| *at == 0 || change.seconds().abs() >= 0.005);
    format!(
        "By module: {}.",
        itertools::join(shown.map(|(_, change)| spelled(change)), ", ")
    )
}

pub(super) fn tally(found: &Findings<'_>) -> String {
    let [better, worse, open] = [Verdict::Better, Verdict::Worse, Verdict::Inconclusive]
        .map(|verdict| found.count(verdict));
    let suspect = match found.count(Verdict::Suspect) {
        0 => String::new(),
        pairs => format!(", {pairs} suspect"),
    };
    let mean = found
        .mean_speedup()
        .map_or(NONE.to_owned(), |mean| fixed(mean, 3));
    format!(
        "{}: {better} better, {worse} worse, {open} inconclusive{suspect}; geometric mean speedup {mean}.",
        counted(found.pairs.len(), "pair")
    )
}

/// A row for each pair and family of functions.
pub(crate) fn of_functions(found: &Findings<'_>) -> Table {
    let lines = |most| {
        let mut lines = Vec::new();
        for Changes { pair, families, .. } in &found.changes {
            lines.extend(
                families
                    .iter()
                    .take(most)
                    .map(|change| (&found.pairs[*pair], change)),
            );
        }
        lines
    };
    let all = lines(usize::MAX);
    let table = Tabulator::of(&all).keys(found.runs, &found.keys, |(pair, _)| pair.first());
    let table = with_times(table)
        .column("app", |(pair, _)| pair.first().app)
        .directory(|(pair, _)| pair.first())
        .finish();
    let shown = lines(MOST_FAMILIES);
    let only = |change: &Change| match change.times {
        [None, _] => Some("new"),
        [_, None] => Some("gone"),
        _ => None,
    };
    let mut terse = with_times(Tabulator::of(&shown))
        .column("in B", |(_, change)| only(change))
        .finish();
    let telling_keys = found.telling_keys();
    let mut first_row = 0;
    for changes in &found.changes {
        let runs = found.pairs[changes.pair].sides().map(|side| side.runs[0]);
        let (_, shared) = varying_and_shared(&runs, &telling_keys);
        let place = with_values(runs[0], &shared);
        let worker = match changes.worker {
            Worker::Busiest => "busiest",
            Worker::Mean => "mean",
        };
        let caption = format!("Time of the {worker} worker in A and B{place}");
        terse.presentation.captions.push((first_row, caption));
        first_row += changes.families.len().min(MOST_FAMILIES);
        let seconds: Vec<_> = changes.families.iter().map(Change::seconds).collect();
        let total = in_all(&seconds, seconds.get(MOST_FAMILIES..).unwrap_or_default());
        terse
            .presentation
            .conclusions
            .push((first_row - 1, total + " " + &by_module(changes)));
    }
    let caveat = "A function that is new or gone may have been renamed or inlined.";
    let caveat = shown
        .iter()
        .any(|(_, change)| only(change).is_some())
        .then(|| caveat.to_owned());
    table
        .with_stand_in(terse.with_footnotes(caveat).with_footnotes([tally(found)]))
        .with_plot(Plot::Changes)
}

/// The sum of `all` changes, and of those that are too small to be shown.
pub(super) fn in_all(all: &[f64], unshown: &[f64]) -> String {
    let [total, rest] = [all, unshown].map(|seconds| signed(seconds.iter().sum(), 2));
    match unshown.len() {
        0 => format!("In all {total} s."),
        count => {
            format!(
                "In all {total} s, of which {rest} s in {}.",
                counted(count, "smaller change")
            )
        }
    }
}
fn with_times<'l, 'f, 'a>(
    table: Tabulator<'l, (&'f Pair<'a>, &'f Change)>,
) -> Tabulator<'l, (&'f Pair<'a>, &'f Change)> {
    table
        .figure("family", Meaning::SYMBOL, |(_, change)| change.name.clone())
        .figure("a_s", Meaning::SECONDS, |(_, change)| {
            change.times[0].unwrap_or(0.0)
        })
        .figure("b_s", Meaning::SECONDS, |(_, change)| {
            change.times[1].unwrap_or(0.0)
        })
        .figure("change_s", Meaning::SECONDS, |(_, change)| change.seconds())
        .column("module", |(_, change)| change.module.clone())
}
