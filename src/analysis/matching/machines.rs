//! Which runs count as having run on the same machine.
//!
//! A scheduler gives each job other nodes. So runs that cannot be judged on their own hosts are
//! pooled with those on other hosts of the same kind.

use super::{Matcher, RunSet, Runs};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::base::text::shortened;
use crate::table::WARNING;
use foldhash::{HashMap, HashSet};

/// Gives a run without a `cpu_model` the `machine_kind` of the last run before it on the same
/// hosts, or else of the first one after it.
pub(super) fn infer_kinds(runs: &mut [RunRow<'_>]) {
    if runs.iter().all(|run| run.cpu_model.is_some()) {
        return;
    }
    let mut in_order: Vec<_> = runs.iter_mut().collect();
    in_order.sort_by_cached_key(|run| run.position);

    let mut processors = HashMap::default();
    for run in &in_order {
        if let Some(processor) = run.cpu_model {
            processors.entry(run.hosts).or_insert(processor);
        }
    }
    for run in in_order {
        if let Some(processor) = run.cpu_model {
            processors.insert(run.hosts, processor);
        }
        run.machine_kind = processors.get(run.hosts).copied().or(run.machine_kind);
    }
}

/// The runs to pool. `choose` gets the series that differ only in their hosts, each in its order,
/// and returns those that its analysis can judge only together.
pub(crate) fn runs_to_pool<'a>(
    runs: &'a Runs<'a>,
    matcher: &Matcher,
    choose: impl Fn(Vec<Vec<&'a RunRow<'a>>>) -> Vec<Vec<&'a RunRow<'a>>>,
) -> RunSet {
    let on_any_host = matcher.ignoring(&["hosts"]);
    let series = matcher.gather(runs.in_order());
    groups::gather(series, |series| on_any_host.key(series[0]))
        .into_iter()
        .flat_map(choose)
        .flatten()
        .collect()
}

/// The notes on those `runs` that are pooled. `lack` says what their own hosts had.
pub(crate) fn notes<'a>(runs: impl IntoIterator<Item = &'a RunRow<'a>>, lack: &str) -> Vec<String> {
    let pooled: Vec<_> = runs.into_iter().filter(|run| run.is_pooled).collect();
    let what = format!("matched on machine_kind and nodes in place of hosts, which had {lack}");
    let mut notes = Vec::from_iter(groups::tally(&what, pooled.len(), "run"));

    let processors: HashSet<_> = pooled.iter().map(|run| run.cpu_model).collect();
    let guessed = pooled
        .iter()
        .find(|run| !processors.contains(&run.machine_kind));
    if let Some(kind) = guessed.and_then(|run| run.machine_kind) {
        notes.push(format!(
            "{WARNING}the processors are unknown, so ovq assumes that all hosts named like {} are alike",
            shortened(kind, 40)
        ));
    }
    notes
}
