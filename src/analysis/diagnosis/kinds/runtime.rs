//! `runtime`: even the busiest worker waits in MPI or in the threading runtime.

use super::{Case, Fault, Finding};
use crate::analysis::diagnosis::functions::Hottest;

/// Words in the name of the hottest waiting function, and the step that they call for.
const STEPS: [(&[&str], &str); 5] = [
    (
        &["mpi_init", "mpi_finalize", "fi_getinfo", "pmix"],
        "that is MPI's start or end, which a longer run would dwarf",
    ),
    (
        &["barrier"],
        "remove the barriers that nothing needs, and even out the work between them",
    ),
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
    let functions = case.functions.as_ref();
    let in_mpi = functions.and_then(|all| all.in_mpi.as_ref());
    let in_threading = functions.and_then(|all| all.in_threading.as_ref());
    // Without categories, the kind of parallelism or the hottest function tells where it waited.
    let seconds = |hottest: Option<&Hottest>| hottest.map_or(0.0, |own| own.seconds);
    let is_mostly_mpi = has_ranks && (!has_threads || seconds(in_mpi) > seconds(in_threading));
    let in_mpi_s = breakdown
        .in_mpi_s
        .unwrap_or(if is_mostly_mpi { waiting_s } else { 0.0 });

    let finding = |subject, place: &str, gain_s, hottest: Option<&Hottest>, step: &str| {
        let most = hottest.map(|own| format!(", where most waiting is in {}", own.named()));
        let (part, most) = (case.part(gain_s), most.unwrap_or_default());
        let advice = format!("Even the busiest worker spent {part} in {place}{most}: {step}.");
        Finding::new(Fault::Runtime, subject, gain_s, advice)
    };
    let step = in_mpi.and_then(step_for).unwrap_or(IN_MPI);
    let of_ranks = has_ranks.then(|| finding("MPI", "MPI", in_mpi_s, in_mpi, step));
    // Threads meet at a barrier at the end of every region, so that name tells nothing.
    let step = in_threading
        .and_then(step_for)
        .filter(|step| step.contains("lock"));
    let (step, rest_s) = (step.unwrap_or(IN_THREADING), waiting_s - in_mpi_s);
    let of_threads = has_threads.then(|| {
        finding(
            "threading",
            "the threading runtime",
            rest_s,
            in_threading,
            step,
        )
    });
    of_ranks.into_iter().chain(of_threads).collect()
}
fn step_for(hottest: &Hottest) -> Option<&'static str> {
    let name = hottest.function.to_lowercase();
    let fits = |words: &[&str]| words.iter().any(|word| name.contains(word));
    STEPS
        .into_iter()
        .find_map(|(words, step)| fits(words).then_some(step))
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
        let hottest = Hottest {
            function: "PMPI_Bcast".into(),
            module: "libmpi.so".into(),
            seconds: 90.0,
        };
        case.functions = Some(Functions {
            in_mpi: Some(hottest),
            ..Functions::default()
        });
        let [found] = &find(&case)[..] else {
            panic!("one finding")
        };
        assert_eq!(found.gain_s, Some(25.0));
        assert!(
            found
                .advice
                .contains("PMPI_Bcast (libmpi.so): call this collective less"),
            "{}",
            found.advice
        );
    }
}
