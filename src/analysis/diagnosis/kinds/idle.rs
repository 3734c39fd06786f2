//! `idle`: the busiest worker is off its CPU, and not for the binding.

use super::{Case, Fault, Finding, binding};
use crate::base::error::counted;

/// From this percentage of the time in I/O calls, a thread may well be blocked in them too.
const SOME_IO_PCT: f64 = 0.5;
/// From this one it probably is.
const MUCH_IO_PCT: f64 = 5.0;

pub(super) fn gain_s(case: &Case<'_, '_>) -> Option<f64> {
    case.run.wall_time_s?;
    Some(
        case.breakdown
            .off_cpu_s?
            .min(case.seconds_of(case.figures.idle_core_h)),
    )
}

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    let finding = || {
        let away_s = case
            .breakdown
            .off_cpu_s
            .filter(|_| binding::shared_cpus(case).is_none())?;
        let (part, cause) = (case.part(away_s), cause(case, away_s));
        let advice = format!("The busiest worker was off the CPU for {part}. {cause}");
        Some(Finding::new(Fault::Idle, "", gain_s(case)?, advice))
    };
    Vec::from_iter(finding())
}

fn cause(case: &Case<'_, '_>, away_s: f64) -> String {
    let (run, figures, critical) = (case.run, case.figures, case.team.critical);
    let cpus = run.cpus_used.or_else(|| case.machine_cpus());
    if let Some(cpus) = cpus.filter(|&cpus| cpus < run.workers - case.team.sleepers) {
        let (workers, cpus) = (run.workers, counted(cpus as usize, "logical CPU"));
        return format!(
            "{workers} workers had {cpus} between them: use no more workers than CPUs."
        );
    }
    let outside_s = critical
        .elapsed_s
        .map(|life_s| case.breakdown.whole_s - life_s);
    if let Some(outside_s) = outside_s.filter(|&outside_s| outside_s >= away_s / 2.0) {
        return match critical
            .start_delay_s
            .filter(|&late_s| late_s >= outside_s / 2.0)
        {
            Some(late_s) if case.has_ranks_as_threads() => format!(
                "It started after {late_s:.2} s, which is probably the launcher's start-up: a longer run would dwarf that."
            ),
            Some(late_s) => format!(
                "It started {late_s:.2} s late: shorten what comes before the workers start."
            ),
            None => format!(
                "{outside_s:.2} s of that lie outside its life: look at the launch, and at what follows the workers' end."
            ),
        };
    }
    let has_team = run.threads_per_process > 1 && !case.has_ranks_as_threads();
    let policy = figures.omp_wait_policy.map(str::to_lowercase);
    if has_team && policy.as_deref() == Some("passive") {
        return "The wait policy is passive, so it probably slept at barriers: even out the work between them, or try OMP_WAIT_POLICY=active.".to_owned();
    }
    if let Some(percent) = figures.io_pct.filter(|&percent| percent >= MUCH_IO_PCT) {
        return format!(
            "I/O calls took {percent:.0}% of the time, so it probably waited for files: move less data, or in larger pieces."
        );
    }
    let open = [
        (critical.elapsed_s.is_none(), "a slow start or end"),
        (
            figures.io_pct.is_none_or(|percent| percent >= SOME_IO_PCT),
            "I/O",
        ),
        (
            has_team && policy.as_deref() != Some("active"),
            "sleeping at barriers",
        ),
        (run.processes > 1, "sleeping in MPI"),
        (run.workers > 1 && run.cpus_used.is_none(), "too few CPUs"),
    ];
    let open: Vec<_> = open
        .into_iter()
        .filter_map(|(is, cause)| is.then_some(cause))
        .collect();
    match &open[..] {
        [] => {
            "It slept or was blocked while it ran, and the report cannot tell on what.".to_owned()
        }
        [only] => format!("The report cannot tell why, but does not rule out {only}."),
        [first @ .., last] => {
            format!(
                "The report cannot tell whether that was {}, or {last}.",
                first.join(", ")
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn a_cause_that_the_run_rules_out_is_not_offered() {
        let advice = |elapsed_s, start_delay_s| {
            let mut case =
                sound(|run, figures| (run.wall_time_s, figures.io_pct) = (Some(150.0), Some(0.0)));
            (
                case.team.critical.elapsed_s,
                case.team.critical.start_delay_s,
            ) = (elapsed_s, start_delay_s);
            assert_eq!(find(&case)[0].gain_s, Some(50.0));
            find(&case).remove(0).advice
        };
        assert!(advice(None, None).contains("slow start") && !advice(None, None).contains("I/O"));
        assert!(!advice(Some(149.0), Some(0.5)).contains("start"));
        assert!(advice(Some(101.0), Some(48.0)).contains("started 48.00 s late"));
    }
}
