//! `unused`: fewer nodes, processes or threads worked than were declared.

use super::{Case, Finding, Kind};
use crate::analysis::mismatch;

/// Times are sampled, so those of a full node can add up to this much of its CPUs.
const FULL_NODE: f64 = 1.05;
const OPENMP_FLAGS: [&str; 4] = ["-fopenmp", "-qopenmp", "-fiopenmp", "-mp"];

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    if case.has_ranks_as_threads() {
        return Vec::new();
    }
    let findings = [nodes(case), processes(case), threads(case)];
    findings.into_iter().flatten().collect()
}

fn finding(case: &Case<'_>, subject: &str, declared: i32, observed: i32, step: &str) -> Finding {
    let gain_s = case.breakdown.whole_s * (1.0 - f64::from(observed) / f64::from(declared));
    let advice = format!("Only {observed} of the {declared} declared {subject} worked. {step}");
    Finding::new(Kind::Unused, subject, gain_s, advice)
}

fn nodes(case: &Case<'_>) -> Option<Finding> {
    let run = case.run;
    let declared = case.figures.declared_nodes.filter(|&n| n > run.nodes)?;
    // Nodes that share a host name look like one, but have more time than one node can hold.
    let busy_cpus = run.mean_time_s * f64::from(run.workers) / case.breakdown.whole_s;
    let cpus = case.machine_cpus().or(run.cpus_used)?;
    let step = "Check the launcher's hosts and its mapping.";
    (busy_cpus <= FULL_NODE * f64::from(cpus))
        .then(|| finding(case, "nodes", declared, run.nodes, step))
}

fn processes(case: &Case<'_>) -> Option<Finding> {
    let observed = case.run.processes;
    let declared = case.run.declared_processes.filter(|&n| n > observed)?;
    let step = "Check that the MPI command starts them, and that it is from the program's own MPI.";
    Some(finding(case, "processes", declared, observed, step))
}

fn threads(case: &Case<'_>) -> Option<Finding> {
    let observed = case.run.threads_per_process;
    let declared = case.run.omp_num_threads.filter(|&n| n > observed)?;
    let step = if case.figures.hidden_threads > Some(0) {
        "The others ran for under 1% of the time. Give the parallel regions more iterations, or \
         ask for fewer threads."
    } else if uses_openmp(case) && !has_unrecorded_threads(case) {
        "Check that OMP_NUM_THREADS reaches the program, and that its parallel regions run."
    } else {
        return None;
    };
    Some(finding(case, "threads", declared, observed, step))
}

fn uses_openmp(case: &Case<'_>) -> bool {
    let mut runtime = case
        .functions
        .iter()
        .flat_map(|functions| &functions.in_threading);
    case.run.threads_per_process > 1
        || case.figures.has_flag(&OPENMP_FLAGS)
        || runtime.any(|hottest| hottest.module.contains("omp"))
}

/// Whether more threads worked than MAQAO recorded.
pub(in crate::analysis::diagnosis) fn has_unrecorded_threads(case: &Case<'_>) -> bool {
    let run = case.run;
    let by_functions = || {
        let hottest = case.functions.as_ref()?.in_threading.as_ref()?;
        crate::stats::ratio(
            100.0 * hottest.seconds,
            run.mean_time_s * f64::from(run.workers),
        )
    };
    let threading_pct = case.figures.omp_pct.or_else(by_functions);
    case.figures.hidden_threads.unwrap_or(0) == 0
        && mismatch::has_unrecorded_threads(run, threading_pct)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    fn gain_with_one_of_four_nodes(cpus: i32) -> Option<f64> {
        let case = healthy(|run, figures| {
            run.cpus_used = Some(cpus);
            figures.declared_nodes = Some(4);
        });
        find(&case).pop()?.gain_s
    }

    #[test]
    fn nodes_are_unused_only_if_the_others_could_hold_the_time() {
        assert_eq!([4, 2].map(gain_with_one_of_four_nodes), [Some(75.0), None]);
    }

    fn is_found_with_one_of_eight_threads(flags: &'static str, omp_pct: f64) -> bool {
        let case = healthy(|run, figures| {
            run.threads_per_process = 1;
            run.omp_num_threads = Some(8);
            figures.compiler_flags = Some(flags);
            figures.omp_pct = Some(omp_pct);
        });
        !find(&case).is_empty()
    }

    #[test]
    fn threads_are_unused_only_in_a_program_with_openmp_that_waits_for_nobody() {
        assert!(is_found_with_one_of_eight_threads("gcc -fopenmp", 0.0));
        assert!(!is_found_with_one_of_eight_threads("gcc -O2", 0.0));
        assert!(!is_found_with_one_of_eight_threads("gcc -fopenmp", 25.0));
    }
}
