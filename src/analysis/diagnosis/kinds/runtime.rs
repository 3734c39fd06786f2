//! `runtime`: even the busiest worker waits in MPI or in the threading runtime.

use super::{Case, Finding, Kind};
use crate::analysis::diagnosis::functions::Hottest;

/// Words in the name of the hottest waiting function, and the step that they call for.
const MPI_STEPS: [(&[&str], &str); 4] = [
    (
        &["mpi_init", "mpi_finalize"],
        "That is MPI's start or end, which matters less in a longer run.",
    ),
    (
        &["barrier"],
        "Remove the barriers that nothing needs, and even out the work between the others.",
    ),
    (
        &["bcast", "reduce", "gather", "scatter", "alltoall"],
        "Call this collective less often, send less in it, or overlap it with work.",
    ),
    (
        &["mpi_wait", "mpi_recv", "mpi_send", "mpi_test", "mpi_probe"],
        "Post the messages earlier, and overlap them with work.",
    ),
];
const USUAL_MPI_STEP: &str =
    "Send fewer and larger messages, overlap them with work, or use fewer ranks.";

/// Threads meet at a barrier at the end of every region, so only a lock's name says anything.
const LOCK_WORDS: [&str; 3] = ["mutex", "_lock", "critical"];
const LOCK_STEP: &str =
    "The threads probably compete for a lock. Hold it for less time, or give each its own data.";
const USUAL_THREADING_STEP: &str = "Give each parallel region more work, or use fewer threads.";

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    let Some(waiting_s) = case.breakdown.waiting_s.filter(|_| !case.is_crowded()) else {
        return Vec::new();
    };
    let functions = case.functions.as_deref();
    let in_mpi = functions.and_then(|functions| functions.in_mpi.as_ref());
    let in_threading = functions.and_then(|functions| functions.in_threading.as_ref());
    let in_mpi_s = match case.breakdown.in_mpi_s {
        Some(in_mpi_s) => in_mpi_s,
        None if waits_mostly_in_mpi(case, in_mpi, in_threading) => waiting_s,
        None => 0.0,
    };

    let mut findings = Vec::new();
    if case.has_ranks() {
        let step = in_mpi.and_then(mpi_step).unwrap_or(USUAL_MPI_STEP);
        let advice = sentences(case, in_mpi_s, "MPI", in_mpi, step);
        findings.push(Finding::new(Kind::Runtime, "MPI", in_mpi_s, advice));
    }
    if case.has_threads() {
        // MAQAO counts atomic updates as waiting, but they have a finding of their own.
        let atomics = functions.and_then(|functions| functions.atomics.as_ref());
        let gain_s = waiting_s - in_mpi_s - atomics.map_or(0.0, |atomics| atomics.wait_s);
        let step = match in_threading {
            Some(hottest) if has_word(hottest, &LOCK_WORDS) => LOCK_STEP,
            _ => USUAL_THREADING_STEP,
        };
        let advice = sentences(case, gain_s, "the threading runtime", in_threading, step);
        findings.push(Finding::new(Kind::Runtime, "threading", gain_s, advice));
    }
    findings
}

/// Without categories, the kind of parallelism or the hottest function tells where a run waited.
fn waits_mostly_in_mpi(
    case: &Case<'_>,
    in_mpi: Option<&Hottest>,
    in_threading: Option<&Hottest>,
) -> bool {
    let seconds = |hottest: Option<&Hottest>| hottest.map_or(0.0, |hottest| hottest.seconds);
    case.has_ranks() && (!case.has_threads() || seconds(in_mpi) > seconds(in_threading))
}

fn sentences(
    case: &Case<'_>,
    seconds: f64,
    runtime: &str,
    hottest: Option<&Hottest>,
    step: &str,
) -> String {
    let part = case.part(seconds);
    match hottest {
        Some(hottest) => format!(
            "Even the busiest worker spent {part} in {runtime}. The longest waits are in {}. {step}",
            hottest.described()
        ),
        None => format!("Even the busiest worker spent {part} in {runtime}. {step}"),
    }
}

fn has_word(hottest: &Hottest, words: &[&str]) -> bool {
    let name = hottest.function.to_lowercase();
    words.iter().any(|word| name.contains(word))
}

fn mpi_step(hottest: &Hottest) -> Option<&'static str> {
    MPI_STEPS
        .into_iter()
        .find_map(|(words, step)| has_word(hottest, words).then_some(step))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;
    use crate::analysis::diagnosis::functions::Functions;

    fn waiting_in(function: &str, ranks: i32) -> Vec<Finding> {
        let mut case = healthy(|run, figures| {
            run.processes = ranks;
            run.workers = ranks;
            run.threads_per_process = 1;
            run.wait_pct = Some(25.0);
            figures.mpi_pct = Some(25.0);
        });
        let hottest = Hottest {
            function: function.into(),
            module: "libmpi.so".into(),
            ..Hottest::default()
        };
        case.functions = Some(Box::new(Functions {
            in_mpi: Some(hottest),
            ..Functions::default()
        }));
        find(&case)
    }

    #[test]
    fn one_rank_is_not_told_to_use_fewer() {
        assert!(waiting_in("PMPI_Bcast", 1).is_empty());
    }

    #[test]
    fn the_step_fits_the_hottest_function() {
        let findings = waiting_in("PMPI_Bcast", 4);
        assert_eq!((findings.len(), findings[0].gain_s), (1, Some(25.0)));
        let expected = "PMPI_Bcast (libmpi.so). Call this collective less";
        assert!(findings[0].advice.contains(expected));
    }

    #[test]
    fn the_nearest_symbol_of_a_stripped_library_says_nothing() {
        let advice = &waiting_in("fi_getinfo", 4)[0].advice;
        assert!(advice.contains("unnamed code of libmpi.so") && !advice.contains("start"));
    }
}
