//! `binding`: workers share CPUs or physical cores though others are free, or move between them.

use super::{Case, Finding, Kind, idle};
use crate::analysis::diagnosis::Figures;
use crate::analysis::run::RunRow;
use crate::base::error::counted;
use crate::model::cores::{self, DoubledUp};
use crate::schema::RunFacts;

/// The subjects. Workers that share a logical CPU have none.
pub(in crate::analysis::diagnosis) const CORES: &str = "cores";
pub(in crate::analysis::diagnosis) const MIGRATION: &str = "migration";

/// In a shorter run, a move or two say nothing.
const SHORTEST_RUN_S: f64 = 1.0;

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(sharing_cpus(case));
    findings.extend(sharing_cores(case));
    // Workers that lack room have to move, so their moves are no second fault.
    if findings.is_empty() {
        findings.extend(migration(case));
    }
    findings
}

/// The logical CPUs that the workers shared, unless the machine is known to have no more.
pub(super) fn shared_cpus(case: &Case<'_>) -> Option<i32> {
    let billed = case.figures.billed_cores.unwrap_or(0);
    let cpus = case.run.cpus_used?.max(billed);
    let had_free_cpus =
        cpus < case.awake_workers() && case.machine_cpus().is_none_or(|available| available > cpus);
    had_free_cpus.then_some(cpus)
}

fn sharing_cpus(case: &Case<'_>) -> Option<Finding> {
    let advice = format!(
        "{} workers shared {}, and the busiest was off its CPU for {}. Correct the CPU binding.",
        case.run.workers,
        counted(shared_cpus(case)? as usize, "logical CPU"),
        case.part(case.breakdown.off_cpu_s?)
    );
    Some(Finding::new(Kind::Binding, "", idle::gain_s(case)?, advice))
}

pub(super) fn doubled_up(run: &RunRow<'_>, figures: &Figures<'_>) -> Option<DoubledUp> {
    cores::doubled_up(&RunFacts {
        workers: run.workers,
        cores_used: figures.cores_used,
        cores_available: figures.cores_available,
        doubled_pct: figures.doubled_pct,
        ..RunFacts::default()
    })
}

/// No report shows what spreading out would gain, so the finding has no price.
fn sharing_cores(case: &Case<'_>) -> Option<Finding> {
    let cores = doubled_up(case.run, case.figures)?;
    let advice = format!(
        "{} workers ran on {} of {} cores, so at least {:.0}% of their time was spent beside \
         another worker on the same core. {}",
        cores.workers,
        cores.cores_used,
        cores.cores_available,
        cores.doubled_pct,
        step_to_spread(case)
    );
    Some(Finding {
        concerned_s: Some(case.breakdown.whole_s * cores.doubled_pct / 100.0),
        ..Finding::new(Kind::Binding, CORES, None, advice)
    })
}

fn step_to_spread(case: &Case<'_>) -> &'static str {
    let figures = case.figures;
    let has_launcher = case.has_ranks() || case.run.mpi_command.is_some();
    if !case.has_threads() {
        "Have the launcher put the ranks on different physical cores."
    } else if has_launcher {
        "Have the launcher give each rank more physical cores for its threads."
    } else if figures.gomp_cpu_affinity.is_some() || figures.kmp_affinity.is_some() {
        "Change the affinity variable so that it uses all physical cores."
    } else if has_places(figures, "cores") {
        "OMP_PLACES is cores already, so check what else confines the program, such as taskset."
    } else if is_bound(figures) {
        "Spread them over all cores, for example with OMP_PLACES=cores."
    } else {
        "Spread them over all cores, for example with OMP_PLACES=cores and OMP_PROC_BIND=spread."
    }
}

fn has_places(figures: &Figures<'_>, kind: &str) -> bool {
    let places = figures.omp_places;
    places.is_some_and(|places| places.to_ascii_lowercase().starts_with(kind))
}

/// Whether a variable tells the OpenMP runtime to bind its threads.
fn is_bound(figures: &Figures<'_>) -> bool {
    if let Some(policy) = figures.omp_proc_bind {
        return !policy.eq_ignore_ascii_case("false");
    }
    let binds = |value: &str| !value.contains("none") && !value.contains("disabled");
    figures.omp_places.is_some()
        || figures.gomp_cpu_affinity.is_some()
        || figures.kmp_affinity.is_some_and(binds)
}

fn launcher_binds(case: &Case<'_>) -> bool {
    let command = case.run.mpi_command.unwrap_or("");
    let options = ["bind-to", "cpu-bind", "cpu_bind"];
    options.iter().any(|option| command.contains(option)) && !command.contains("none")
}

/// The CPUs of one core share its caches, so a move between them costs nothing.
fn stays_on_its_core(case: &Case<'_>) -> bool {
    let figures = case.figures;
    if case.has_threads() && is_bound(figures) && has_places(figures, "cores") {
        return true;
    }
    let (Some(cores), Some(cpus)) = (figures.cores_used, case.run.cpus_used) else {
        return false;
    };
    // Workers that roam would also have been seen on any free core.
    let is_confined =
        is_bound(figures) || launcher_binds(case) || figures.cores_available > Some(cores);
    is_confined && cores <= case.run.workers && cpus > cores
}

/// No report shows what a move costs in cache misses, so the finding has no price.
fn migration(case: &Case<'_>) -> Option<Finding> {
    let run = case.run;
    let stay = case.team.short_stay?;
    let had_room = run.cpus_used.is_none_or(|cpus| cpus >= run.workers);
    if run.workers < 2 || case.breakdown.whole_s < SHORTEST_RUN_S || !had_room {
        return None;
    }
    if stays_on_its_core(case) {
        return None;
    }
    let advice = format!(
        "The workers move between CPUs. The median worker's longest stay on one CPU was {:.0}% of \
         its life. {}",
        100.0 * stay,
        step_to_pin(case)
    );
    Some(Finding::new(Kind::Binding, MIGRATION, None, advice))
}

fn step_to_pin(case: &Case<'_>) -> &'static str {
    let figures = case.figures;
    if !case.has_threads() && launcher_binds(case) {
        "The launcher binds them already, so check that it gives each rank a single core."
    } else if !case.has_threads() {
        "Have the launcher bind each rank to one core."
    } else if !is_bound(figures) {
        "Pin them, for example with OMP_PROC_BIND=true."
    } else if has_places(figures, "threads") {
        "They should be bound already, so check that the variables reach the program."
    } else {
        "They are bound, but probably to places of several cores. Try OMP_PLACES=cores."
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    fn advice_on_moves(
        edit: impl FnOnce(&mut RunRow<'static>, &mut Figures<'static>),
    ) -> Option<String> {
        let mut case = healthy(edit);
        case.team.short_stay = Some(0.2);
        find(&case).pop().map(|finding| finding.advice)
    }

    #[test]
    fn threads_that_move_are_not_told_to_set_what_is_set() {
        let unbound = advice_on_moves(|_, _| ()).unwrap();
        let bound = advice_on_moves(|_, figures| figures.omp_proc_bind = Some("spread")).unwrap();
        assert!(unbound.contains("OMP_PROC_BIND") && !bound.contains("OMP_PROC_BIND"));
    }

    #[test]
    fn moves_inside_one_core_are_no_fault() {
        let bound_to_cores = advice_on_moves(|_, figures| figures.omp_places = Some("cores"));
        let seen_on_few_cores = advice_on_moves(|run, figures| {
            run.cpus_used = Some(8);
            figures.cores_used = Some(4);
            figures.cores_available = Some(16);
        });
        assert_eq!((bound_to_cores, seen_on_few_cores), (None, None));
    }
}
