//! A comparison as a table: a row for each pair, or for each function or loop of a pair.

mod functions;
mod loops;
mod pairs;

pub(crate) use functions::by_function;
pub(crate) use loops::by_loop;
pub(crate) use pairs::by_pair;

use super::keys::DividedKeys;
use crate::analysis::compare::{Findings, Pair};
use crate::analysis::groups::MOST_LISTED;
use crate::analysis::metric::Verdict;
use crate::base::error::counted;
use crate::base::text::{NONE, fixed, listed, signed};
use crate::table::opening::{Line, Span};
use itertools::Itertools;

/// People are shown this many fields in which runs differ.
pub(super) const MOST_DIFFERENCES: usize = 40;
/// People are shown this many functions or loops of a pair.
const MOST_CHANGES: usize = 15;

/// A short name for each pair.
pub(crate) fn titles(found: &Findings<'_>) -> Vec<String> {
    let firsts: Vec<_> = found.pairs.iter().map(Pair::first).collect();
    super::keys::titles(&firsts, &found.distinguishing_keys())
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

/// Those of the `columns` in which both sides of a pair agree.
fn shared_keys(pair: &Pair<'_>, columns: &[String]) -> Vec<String> {
    DividedKeys::new(&pair.sides().map(|side| side.runs[0]), columns).shared
}

/// The last line of every table: how many pairs had each verdict.
fn tally(found: &Findings<'_>) -> String {
    let mut counts = format!(
        "{} better, {} worse, {} inconclusive",
        found.count(Verdict::Better),
        found.count(Verdict::Worse),
        found.count(Verdict::Inconclusive)
    );
    if let suspect @ 1.. = found.count(Verdict::Suspect) {
        counts += &format!(", {suspect} suspect");
    }
    let mean = match found.mean_speedup() {
        Some(mean) => fixed(mean, 3),
        None => NONE.to_owned(),
    };
    let pairs = counted(found.pairs.len(), "pair");
    format!("{pairs}: {counts}; geometric mean speedup {mean}.")
}

/// The sum of all `changes_s`, and that of those among them that are too small to be shown.
fn total(changes_s: &[f64], unshown_s: &[f64]) -> String {
    let total = signed(changes_s.iter().sum(), 2);
    if unshown_s.is_empty() {
        return format!("In all {total} s.");
    }
    format!(
        "In all {total} s, of which {} s in {}.",
        signed(unshown_s.iter().sum(), 2),
        counted(unshown_s.len(), "smaller change")
    )
}
