//! `unused`: fewer nodes, processes or threads worked than were declared.

use super::{Case, Fault, Finding};

/// Times are sampled, so those of a full machine can add up to a little more than it has.
const FULL: f64 = 1.05;

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    let (run, figures) = (case.run, case.figures);
    if case.has_ranks_as_threads() {
        return Vec::new();
    }
    // Nodes that share a host name look like one, but have more time than one can hold.
    let busy_cpus = run.mean_time_s * f64::from(run.workers) / case.breakdown.whole_s;
    let node_cpus = case.machine_cpus().or(run.cpus_used);
    let fits_on_nodes = node_cpus.is_some_and(|cpus| busy_cpus <= FULL * f64::from(cpus));
    let has_hidden = figures.hidden_threads > Some(0);
    let has_openmp = run.threads_per_process > 1
        || has_hidden
        || figures.has_flag(&["-fopenmp", "-qopenmp", "-fiopenmp", "-mp"])
        || case
            .functions
            .as_ref()
            .and_then(|all| all.in_threading.as_ref())
            .is_some_and(|hottest| hottest.module.contains("omp"));
    let of_threads = match has_hidden {
        true => {
            "the others ran for under 1% of the time, so give the parallel regions more iterations, or ask for fewer"
        }
        false => {
            "check that OMP_NUM_THREADS reaches the program, and that its parallel regions run"
        }
    };
    let levels = [
        (
            "nodes",
            figures.declared_nodes.filter(|_| fits_on_nodes),
            run.nodes,
            "check the launcher's hosts and its mapping",
        ),
        (
            "processes",
            run.declared_processes,
            run.processes,
            "check that the MPI command starts them, and from the program's own MPI",
        ),
        (
            "threads",
            run.omp_num_threads.filter(|_| has_openmp),
            run.threads_per_process,
            of_threads,
        ),
    ];
    let finding = |(subject, declared, observed, step): (&str, Option<i32>, i32, &str)| {
        let declared = declared.filter(|&declared| declared > observed)?;
        let gain_s = case.breakdown.whole_s * (1.0 - f64::from(observed) / f64::from(declared));
        let advice =
            format!("Of {declared} {subject} that were declared, {observed} worked: {step}.");
        Some(Finding::new(Fault::Unused, subject, gain_s, advice))
    };
    levels.into_iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn nodes_are_unused_only_if_the_others_could_hold_the_time() {
        let gains = |cpus| {
            Vec::from_iter(
                find(&sound(|run, figures| {
                    (run.cpus_used, figures.declared_nodes) = (Some(cpus), Some(4))
                }))
                .iter()
                .map(|own| own.gain_s),
            )
        };
        assert_eq!([gains(4), gains(2)], [vec![Some(75.0)], vec![]]);
    }

    #[test]
    fn threads_are_unused_only_in_a_program_with_openmp() {
        let count = |flags| {
            find(&sound(|run, figures| {
                (
                    run.threads_per_process,
                    run.omp_num_threads,
                    figures.compiler_flags,
                ) = (1, Some(8), Some(flags))
            }))
            .len()
        };
        assert_eq!(["gcc -O2", "gcc -fopenmp"].map(count), [0, 1]);
    }
}
