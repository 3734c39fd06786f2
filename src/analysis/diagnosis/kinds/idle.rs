//! `idle`: the busiest worker is off its CPU, and the binding is not the cause.

use super::activity::Activity;
use super::{Case, Finding, Kind, binding};
use crate::base::error::counted;

/// From this percentage of the time in I/O calls, a thread may well be blocked in them too.
const SOME_IO_PCT: f64 = 0.5;
/// From this percentage, it probably is.
const MUCH_IO_PCT: f64 = 5.0;

/// The critical thread's time off the CPU, as far as the run's cores were idle.
pub(super) fn gain_s(case: &Case<'_>) -> Option<f64> {
    case.run.wall_time_s?;
    let idle_s = case.limit_s(case.figures.idle_core_h);
    Some(case.breakdown.off_cpu_s?.min(idle_s))
}

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let gain_s =
        gain_s(case).filter(|&gain_s| case.breakdown.share(gain_s) >= super::LEAST_TRACE)?;
    let off_cpu_s = case.breakdown.off_cpu_s?;
    if binding::shared_cpus(case).is_some() {
        return None;
    }
    let cause = too_few_cpus(case)
        .or_else(|| short_life(case, off_cpu_s))
        .or_else(|| passive_waiting(case))
        .or_else(|| much_io(case));
    let has_step = cause.is_some();
    let advice = format!(
        "The busiest worker was off the CPU for {}. {}",
        case.part(off_cpu_s),
        cause.unwrap_or_else(|| possible_causes(case))
    );
    Some(Finding {
        has_step,
        ..Finding::new(Kind::Idle, "", gain_s, advice)
    })
}

fn too_few_cpus(case: &Case<'_>) -> Option<String> {
    let cpus = case.run.cpus_used.or_else(|| case.machine_cpus())?;
    (cpus < case.awake_workers()).then(|| {
        format!(
            "{} workers had {} between them. Use no more workers than CPUs.",
            case.run.workers,
            counted(cpus as usize, "logical CPU")
        )
    })
}

/// Whether most of the time off the CPU lies before the worker's start or after its end.
fn short_life(case: &Case<'_>, off_cpu_s: f64) -> Option<String> {
    let critical = case.team.critical;
    let outside_s = case.breakdown.whole_s - critical.elapsed_s?;
    if outside_s < off_cpu_s / 2.0 {
        return None;
    }
    let late_s = critical
        .start_delay_s
        .filter(|&late_s| late_s >= outside_s / 2.0);
    Some(match late_s {
        Some(late_s) if case.has_ranks_as_threads() => format!(
            "It started after {late_s:.2} s. That is probably the launcher's start-up, which matters less in a longer run."
        ),
        Some(late_s) => {
            format!("It started {late_s:.2} s late. Shorten what comes before the workers start.")
        }
        None => format!(
            "For {outside_s:.2} s of that it did not exist. Look at the launch, and at what follows the workers' end."
        ),
    })
}

fn has_wait_policy(case: &Case<'_>, name: &str) -> bool {
    let policy = case.figures.omp_wait_policy;
    policy.is_some_and(|policy| policy.eq_ignore_ascii_case(name))
}

fn passive_waiting(case: &Case<'_>) -> Option<String> {
    let sentences = "The wait policy is passive, so it probably slept at barriers. Even out the \
                     work between them, or try OMP_WAIT_POLICY=active.";
    (case.has_threads() && has_wait_policy(case, "passive")).then(|| sentences.to_owned())
}

fn much_io(case: &Case<'_>) -> Option<String> {
    let percent = case.figures.io_pct?;
    (percent >= MUCH_IO_PCT).then(|| {
        format!(
            "I/O calls took {percent:.0}% of the time, so it probably waited for files. Move less data, or move it in larger pieces."
        )
    })
}

/// A thread that is blocked in I/O is not sampled, so even a little time in such functions counts.
fn may_wait_for_files(case: &Case<'_>) -> bool {
    let mut activities = case
        .functions
        .iter()
        .flat_map(|functions| &functions.activities);
    let has_io_time = case.figures.io_pct.is_none_or(|pct| pct >= SOME_IO_PCT);
    has_io_time || activities.any(|(activity, _)| Activity::uses_files(*activity))
}

fn possible_causes(case: &Case<'_>) -> String {
    let run = case.run;
    let mut causes = Vec::new();
    if case.team.critical.elapsed_s.is_none() {
        causes.push("a slow start or end");
    }
    if may_wait_for_files(case) {
        causes.push("I/O");
    }
    if case.has_threads() && !has_wait_policy(case, "active") {
        causes.push("sleeping at barriers");
    }
    if run.processes > 1 {
        causes.push("sleeping in MPI");
    }
    if run.workers > 1 && run.cpus_used.is_none() {
        causes.push("too few CPUs");
    }
    match &causes[..] {
        [] => "It slept or was blocked, and the report does not show on what.".to_owned(),
        [only] => format!("The report does not show why. It could be {only}."),
        [first @ .., last] => format!(
            "The report does not show why. It could be {}, or {last}.",
            first.join(", ")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    fn finding(elapsed_s: Option<f64>, start_delay_s: Option<f64>) -> Finding {
        let mut case = healthy(|run, figures| {
            run.wall_time_s = Some(150.0);
            figures.io_pct = Some(0.0);
        });
        case.team.critical.elapsed_s = elapsed_s;
        case.team.critical.start_delay_s = start_delay_s;
        find(&case).unwrap()
    }

    #[test]
    fn a_cause_that_the_run_rules_out_is_not_offered() {
        let unknown = finding(None, None);
        assert_eq!((unknown.gain_s, unknown.has_step), (Some(50.0), false));
        assert!(unknown.advice.contains("slow start") && !unknown.advice.contains("I/O"));
        assert!(!finding(Some(149.0), Some(0.5)).advice.contains("start"));
    }

    #[test]
    fn a_late_start_is_a_known_cause() {
        let late = finding(Some(101.0), Some(48.0));
        assert!(late.has_step && late.advice.contains("started 48.00 s late"));
    }
}
