//! Which runs count as having run on the same machine.
//!
//! A host name with two processors is two machines. And runs that their own hosts would leave
//! unjudged are pooled with those of like machines.

use crate::analysis::groups;
use crate::analysis::run::{Run, RunRow};
use crate::base::text::shortened;
use crate::table::WARNING;
use foldhash::{HashMap, HashSet};

/// What `hosts` reads for pooled runs.
pub(crate) const SEVERAL: &str = "(several)";
/// The keys that tell machines apart, besides `hosts`.
const KEYS: [&str; 2] = ["machine_kind", "nodes"];

/// The places of `runs` in the order of time.
pub(crate) fn by_time(runs: &[RunRow<'_>]) -> Vec<usize> {
    let mut order: Vec<_> = (0..runs.len()).collect();
    order.sort_by_cached_key(|&at| runs[at].chronology());
    order
}

/// Gives a run without a `cpu_model` the `machine_kind` of the run before it on the same hosts, or
/// else of one after it or `elsewhere`. `order` has the places of all `runs`.
pub(crate) fn infer_kinds<'a>(runs: &mut [RunRow<'a>], order: &[usize], elsewhere: &[RunRow<'a>]) {
    let all = elsewhere
        .iter()
        .chain(order.iter().rev().map(|&at| &runs[at]));
    let stated = all.filter(|run| run.cpu_model.is_some());
    let mut known: HashMap<_, _> = stated.map(|run| (run.hosts, run.cpu_model)).collect();
    for &at in order {
        let run = &mut runs[at];
        if run.cpu_model.is_some() {
            known.insert(run.hosts, run.cpu_model);
        }
        run.machine_kind = known.get(run.hosts).copied().unwrap_or(run.machine_kind);
    }
}

pub(crate) fn places<'a>(runs: impl IntoIterator<Item = Run<'a>>) -> Vec<usize> {
    runs.into_iter().map(|run| run.index).collect()
}

pub(crate) fn pool(runs: &mut [RunRow<'_>], places: &[usize]) {
    places.iter().for_each(|&at| runs[at].hosts = SEVERAL);
}

/// What must be said of those `runs` that are pooled, since their own hosts had the `lack`.
pub(crate) fn notes<'a>(runs: impl IntoIterator<Item = Run<'a>>, lack: &str) -> Vec<String> {
    let pooled: Vec<_> = runs
        .into_iter()
        .filter(|run| run.hosts == SEVERAL)
        .collect();

    let what = format!("matched on machine_kind and nodes in place of hosts, which had {lack}");
    let mut notes = Vec::from_iter(groups::tally(&what, pooled.len(), "run"));
    let processors: HashSet<_> = pooled.iter().map(|run| run.cpu_model).collect();
    let guessed = pooled
        .iter()
        .find(|run| !processors.contains(&run.machine_kind));
    if let Some(kind) = guessed.and_then(|run| run.machine_kind) {
        notes.push(format!(
            "{WARNING}the processors are unknown, so hosts named like {} are taken to be alike; index.html has the processor",
            shortened(kind, 40)
        ));
    }
    notes
}

/// `keys`, and those of the machine.
pub(crate) fn with_keys(keys: &[String]) -> Vec<String> {
    keys.iter()
        .cloned()
        .chain(KEYS.map(str::to_owned))
        .collect()
}

/// `keys`, and those of the machine if `keys` alone do not tell the `firsts` of series apart.
pub(crate) fn telling_keys(firsts: &[Run<'_>], keys: Vec<String>) -> Vec<String> {
    let are_distinct = groups::gather(firsts, |run| groups::key(run, &keys)).len() == firsts.len();
    if are_distinct { keys } else { with_keys(&keys) }
}
