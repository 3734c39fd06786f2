//! Which runs are alike, which series continues which, and which runs may have died. Every
//! analysis goes by this, unless the user names keys of their own.

pub(crate) mod machines;
pub(crate) mod suspects;

use super::groups;
use super::run::Run;
use std::hash::Hash;

/// Runs of one app that agree in these are repeats of each other.
pub(crate) const KEYS: &str = "hosts, processes, workers, run_command, dataset";

/// What a run was asked to be. It keeps that when it moves to other hosts of the same kind, or
/// loses its threads.
pub(crate) fn request<'a>(run: Run<'a>) -> impl Hash + Eq + use<'a> {
    // MAQAO declares one of each where its configuration says nothing.
    let asked =
        |declared: Option<i32>, observed| declared.filter(|count| *count > 1).ok_or(observed);
    let processes = asked(run.declared_processes, run.processes);
    let layout = [
        processes,
        asked(run.omp_num_threads, run.threads_per_process),
    ];
    let problem = (run.command.as_deref(), run.mpi_command, run.dataset);
    (run.app, run.machine_kind, run.nodes, problem, layout)
}

/// Joins each of the `series`, whose runs are in order, to the one with the same [`request`] that
/// ended last before it began. Series that run side by side stay apart.
pub(crate) fn continued<'a>(
    mut series: Vec<Vec<Run<'a>>>,
    is_before: impl Fn(Run<'_>, Run<'_>) -> bool,
    place: impl Fn(Run<'_>) -> usize,
) -> Vec<Vec<Run<'a>>> {
    series.sort_by_cached_key(|runs| place(runs[0]));
    let mut all = Vec::new();
    for alike in groups::gather(series, |runs| request(runs[0])) {
        // By the place of their last run.
        let mut chains = std::collections::BTreeMap::<usize, Vec<Run<'a>>>::new();
        for runs in alike {
            let mut earlier = chains.range(..place(runs[0])).rev();
            let ended = earlier.find(|(_, chain)| is_before(chain[chain.len() - 1], runs[0]));
            let mut chain = ended
                .map(|(end, _)| *end)
                .and_then(|end| chains.remove(&end))
                .unwrap_or_default();
            chain.extend(runs);
            chains.insert(place(chain[chain.len() - 1]), chain);
        }
        all.extend(chains.into_values());
    }
    all
}
