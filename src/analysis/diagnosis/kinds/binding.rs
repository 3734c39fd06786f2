//! `binding`: workers share CPUs though the machine has more, or move between them.

use super::{Case, Fault, Finding, idle};
use crate::analysis::diagnosis::workers::SETTLED;
use crate::base::error::counted;

/// In a shorter run, a move or two say nothing.
const LEAST_S: f64 = 1.0;

/// The CPUs that the workers shared, if the machine is not known to have no more.
pub(super) fn shared_cpus(case: &Case<'_, '_>) -> Option<i32> {
    let cpus = case
        .run
        .cpus_used?
        .max(case.figures.billed_cores.unwrap_or(0));
    (cpus < case.run.workers - case.team.sleepers
        && case.machine_cpus().is_none_or(|all| all > cpus))
    .then_some(cpus)
}

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    Vec::from_iter(sharing(case).or_else(|| migration(case)))
}

fn sharing(case: &Case<'_, '_>) -> Option<Finding> {
    let (cpus, away_s) = (
        counted(shared_cpus(case)? as usize, "logical CPU"),
        case.breakdown.off_cpu_s?,
    );
    let advice = format!(
        "{} workers shared {cpus}, and the busiest was off its CPU for {}: correct the CPU binding.",
        case.run.workers,
        case.part(away_s)
    );
    Some(Finding::new(
        Fault::Binding,
        "",
        idle::gain_s(case)?,
        advice,
    ))
}

/// What a move costs in cache misses cannot be told from a report.
fn migration(case: &Case<'_, '_>) -> Option<Finding> {
    // Workers that outnumber their CPUs have to move.
    let could_stay = case
        .run
        .cpus_used
        .is_none_or(|cpus| cpus >= case.run.workers);
    let is_telling = case.run.workers > 1 && case.breakdown.whole_s >= LEAST_S;
    let stay = case
        .team
        .stay
        .filter(|&stay| stay < SETTLED && could_stay && is_telling)?;
    let is_bound = case
        .figures
        .omp_proc_bind
        .is_some_and(|policy| !policy.eq_ignore_ascii_case("false"));
    let step = match (
        case.run.threads_per_process > 1 && !case.has_ranks_as_threads(),
        is_bound,
    ) {
        (false, _) => "have the launcher bind each rank to one",
        (true, true) => "their places hold several CPUs, so try OMP_PLACES=threads",
        (true, false) => "pin them, as by OMP_PROC_BIND=true",
    };
    let advice = format!(
        "The workers move between CPUs, and the median one's longest stay on one was {:.0}% of its life: {step}.",
        100.0 * stay
    );
    Some(Finding::new(Fault::Binding, "migration", None, advice))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn threads_that_move_are_not_told_to_set_what_is_set() {
        let advice = |policy| {
            let mut case = sound(|_, figures| figures.omp_proc_bind = policy);
            case.team.stay = Some(0.2);
            find(&case).remove(0).advice
        };
        assert!(
            advice(None).contains("OMP_PROC_BIND")
                && !advice(Some("close")).contains("OMP_PROC_BIND")
        );
    }
}
