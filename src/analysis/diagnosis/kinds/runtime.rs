//! `runtime`: even the busiest worker waits in MPI or in the threading runtime.

use super::{Case, Fault, Finding};
use crate::analysis::diagnosis::functions::Hottest;

/// Words in the name of the hottest waiting function, and the step that they call for.
const STEPS: [(&[&str], &str); 5] = [
    (
        &["mpi_init", "mpi_finalize", "fi_getinfo", "pmix"],
        "that is MPI's start or end, which a longer run would dwarf",
    ),
    (&["barrier"], "remove the barriers that nothing needs, and even out the work between them"),
    (
        &["bcast", "reduce", "gather", "scatter", "alltoall"],
        "call this collective less often, send less in it, or overlap it with work",
    ),
    (
        &["mpi_wait", "mpi_recv", "mpi_send", "mpi_test", "mpi_probe"],
        "post the messages earlier, and overlap them with work",
    ),
    (
        &["mutex", "_lock", "critical", "atomic"],
        "the threads probably contend for a lock, so hold it less, or give each its own data",
    ),
];
const IN_MPI: &str = "send fewer or larger messages, overlap them with work, or use fewer ranks";
const IN_THREADING: &str = "give each parallel region more work, or use fewer threads";

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    let (run, breakdown) = (case.run, &case.breakdown);
    let Some(waiting_s) = breakdown.waiting_s.filter(|_| !case.is_crowded()) else {
        return Vec::new();
    };
    let has_ranks = run.processes > 1 || case.has_ranks_as_threads();
    let has_threads = run.threads_per_process > 1 && !case.has_ranks_as_threads();
    let [in_mpi, in_threading] = case
        .functions
        .as_ref()
        .map_or([None; 2], |all| [all.in_mpi.as_ref(), all.in_threading.as_ref()]);
    // Without categories, the kind of parallelism or the hottest function tells where it waited.
    let seconds = |hottest: Option<&Hottest>| hottest.map_or(0.0, |own| own.seconds);
    let is_mostly_mpi = has_ranks && (!has_threads || seconds(in_mpi) > seconds(in_threading));
    let in_mpi_s = breakdown.in_mpi_s.unwrap_or(if is_mostly_mpi { waiting_s } else { 0.0 });

    let runtimes = [
        (has_ranks, "MPI", "MPI", in_mpi_s, in_mpi, IN_MPI),
        (
            has_threads,
            "threading",
            "the threading runtime",
            waiting_s - in_mpi_s,
            in_threading,
            IN_THREADING,
        ),
    ];
    let finding = |(_, subject, place, gain_s, hottest, usual): (
        bool,
        &str,
        &str,
        f64,
        Option<&Hottest>,
        &str,
    )| {
        let most = hottest
            .map(|own| format!(", where most waiting is in {}", own.named()))
            .unwrap_or_default();
        // Threads meet at a barrier at the end of every region, so that name tells nothing.
        let step = hottest
            .and_then(step_for)
            .filter(|step| subject == "MPI" || step.contains("lock"))
            .unwrap_or(usual);
        let advice = format!(
            "Even the busiest worker spent {} in {place}{most}: {step}.",
            case.part(gain_s)
        );
        Finding::new(Fault::Runtime, subject, gain_s, advice)
    };
    runtimes.into_iter().filter(|(has_several, ..)| *has_several).map(finding).collect()
}

fn step_for(hottest: &Hottest) -> Option<&'static str> {
    let name = hottest.function.to_lowercase();
    STEPS
        .iter()
        .find(|(words, _)| words.iter().any(|word| name.contains(word)))
        .map(|(_, step)| *step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;
    use crate::analysis::diagnosis::functions::Functions;

    fn waiting_in_mpi(processes: i32) -> Case<'static, 'static> {
        sound(|run, figures| {
            (run.processes, run.workers, run.threads_per_process) = (processes, processes, 1);
            (run.wait_pct, figures.mpi_pct) = (Some(25.0), Some(25.0));
        })
    }

    #[test]
    fn one_rank_is_not_told_to_use_fewer() {
        assert!(find(&waiting_in_mpi(1)).is_empty());
    }

    #[test]
    fn the_step_fits_the_hottest_function() {
        let mut case = waiting_in_mpi(4);
        let hottest =
            Hottest { function: "PMPI_Bcast".into(), module: "libmpi.so".into(), seconds: 90.0 };
        case.functions = Some(Functions { in_mpi: Some(hottest), ..Functions::default() });
        let [found] = &find(&case)[..] else { panic!("one finding") };
        assert_eq!(found.gain_s, Some(25.0));
        assert!(
            found.advice.contains("PMPI_Bcast (libmpi.so): call this collective less"),
            "{}",
            found.advice
        );
    }
}
