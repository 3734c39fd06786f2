//! Which runs count as having run on the same machine, where the user has named no keys.
//!
//! A host name with two processors is two machines. And runs that their own hosts would leave
//! unjudged are pooled with those of like machines.

use crate::base::error::counted;
use crate::table::{Row, Table, WARNING};
use foldhash::{HashMap, HashSet};

/// What `hosts` reads for pooled runs.
pub(crate) const SEVERAL: &str = "(several)";
/// The keys that tell machines apart, besides `hosts`.
pub(crate) const KEYS: [&str; 2] = ["machine_kind", "nodes"];

/// `runs`, in which one without a `cpu_model` has the `machine_kind` of the run before it on the
/// same hosts, or else of one after it or `elsewhere`. `in_order` are all of its rows.
pub(super) fn with_kinds(runs: &Table, in_order: &[Row<'_>], elsewhere: Option<&Table>) -> Table {
    let processor = |run: Row<'_>| !run.value("cpu_model").is_null();
    let mut known: HashMap<&str, &str> = HashMap::default();
    for run in elsewhere.iter().flat_map(|runs| runs.rows()).chain(in_order.iter().rev().copied()) {
        if processor(run) {
            known.insert(run.text("hosts"), run.text("cpu_model"));
        }
    }
    let mut kinds = vec![""; runs.len()];
    for &run in in_order {
        if processor(run) {
            known.insert(run.text("hosts"), run.text("cpu_model"));
        }
        kinds[run.index()] = known.get(run.text("hosts")).unwrap_or(&run.text("machine_kind"));
    }
    runs.with_texts("machine_kind", &kinds)
}

/// `runs`, with [`SEVERAL`] for the hosts of those that are `pooled`.
pub(super) fn pooling(runs: &Table, pooled: &[Row<'_>]) -> Table {
    let pooled: HashSet<_> = pooled.iter().map(|run| run.index()).collect();
    let hosts = runs
        .rows()
        .map(|run| if pooled.contains(&run.index()) { SEVERAL } else { run.text("hosts") });
    runs.with_texts("hosts", &hosts.collect::<Vec<_>>())
}

/// What must be said of the `pooled` runs, whose own hosts had the `lack`.
pub(super) fn notes(pooled: &[Row<'_>], lack: &str) -> Vec<String> {
    let mut notes = Vec::new();
    if !pooled.is_empty() {
        notes.push(format!(
            "matched on machine_kind and nodes in place of hosts, which had {lack}: {}",
            counted(pooled.len(), "run")
        ));
    }
    let processors: HashSet<_> = pooled.iter().map(|run| run.text("cpu_model")).collect();
    if let Some(run) = pooled.iter().find(|run| {
        run.value("cpu_model").is_null() && !processors.contains(run.text("machine_kind"))
    }) {
        notes.push(format!(
            "{WARNING}the processors are unknown, so hosts named like {} are taken to be alike; index.html has the processor",
            crate::base::text::shortened(run.text("machine_kind"), 40)
        ));
    }
    notes
}

/// `keys`, and those of the machine.
pub(super) fn with_keys(keys: &[String]) -> Vec<String> {
    keys.iter().cloned().chain(KEYS.map(str::to_owned)).collect()
}

/// `keys`, and those of the machine if `keys` alone do not tell the `firsts` of series apart.
pub(crate) fn telling_keys(firsts: &[Row<'_>], keys: Vec<String>) -> Vec<String> {
    let are_distinct = super::groups::group(firsts.iter().copied(), &keys).len() == firsts.len();
    if are_distinct { keys } else { with_keys(&keys) }
}
