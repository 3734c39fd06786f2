//! `imbalance`: the busiest worker has more to do than the others. It is laid on functions where
//! each thread's are known, and else on the pattern of the workers' times.

use super::{Case, Fault, Finding, LEAST_SHARE, serial};
use crate::analysis::diagnosis::Culprit;
use crate::analysis::diagnosis::patterns::Shape;
use crate::analysis::groups;
use crate::model::modules;

/// What one family of functions adds to the imbalance.
pub(super) struct Blame<'c> {
    pub family: &'c str,
    pub location: &'c Option<String>,
    pub gain_s: f64,
    /// The critical thread's time in it.
    pub busiest_s: f64,
    pub is_serial: bool,
}

/// The level whose factor of the balance is lowest, and where that is in words.
pub(crate) fn weakest_level(factors: [Option<f64>; 3]) -> Option<(&'static str, &'static str)> {
    let levels = [
        (factors[0]?, ("node", "between nodes")),
        (factors[1]?, ("process", "between processes")),
        (factors[2]?, ("thread", "between the threads of a process")),
    ];
    levels
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, level)| level)
}

/// `None` unless each thread's functions are known, and are those of one program.
pub(super) fn blamed_families<'c>(case: &'c Case<'_, '_>) -> Option<Vec<Blame<'c>>> {
    let functions = case
        .functions
        .as_ref()
        .filter(|all| all.busiest_program.is_none());
    let functions = functions.filter(|all| all.are_by_thread())?;
    let imbalance_s = case.imbalance_s();
    // Nobody can share out the work of the kernel or the loader.
    let is_mendable =
        |own: &&Culprit| !modules::is_kernel(&own.module) && !own.module.starts_with("ld-");
    let blame = |own: Vec<&'c Culprit>| {
        let busiest_s: f64 = own
            .iter()
            .map(|culprit| culprit.work_s + culprit.excess_s)
            .sum();
        let gain_s =
            (busiest_s - case.among_awake(own.iter().map(|culprit| culprit.work_s).sum())).max(0.0);
        // If the others had work of their own meanwhile, the workers only have different tasks.
        let is_serial = own[0].is_serial && imbalance_s >= gain_s / 2.0;
        Blame {
            family: &own[0].family,
            location: &own[0].location,
            gain_s,
            busiest_s,
            is_serial,
        }
    };
    let families = groups::gather(functions.culprits.iter().filter(is_mendable), |own| {
        (&own.family, own.is_serial)
    });
    let mut blames: Vec<_> = families.into_iter().map(blame).collect();
    // The busiest worker has less of other functions, so the excesses can exceed the imbalance.
    let all_s: f64 = blames.iter().map(|own| own.gain_s).sum();
    if all_s > imbalance_s {
        blames
            .iter_mut()
            .for_each(|own| own.gain_s *= imbalance_s / all_s);
    }
    Some(blames)
}

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    if let Some(program) = case
        .functions
        .as_ref()
        .and_then(|all| all.busiest_program.as_ref())
    {
        let advice = format!(
            "Of the job's programs this one has most to do, and the others waited {} for it: give it a larger share of the ranks.",
            case.part(case.imbalance_s())
        );
        return vec![Finding::new(
            Fault::Imbalance,
            program,
            case.imbalance_s(),
            advice,
        )];
    }
    let Some(blames) = blamed_families(case) else {
        return Vec::from_iter(by_pattern(case, serial::of_main_threads_s(case)));
    };
    let mut findings: Vec<_> = blames
        .iter()
        .filter(|own| !own.is_serial)
        .map(|own| in_function(case, own))
        .collect();
    let gains = blames.iter().map(|own| own.gain_s);
    let listed_s: f64 = gains
        .filter(|&gain_s| case.breakdown.share(gain_s) >= LEAST_SHARE)
        .sum();
    if listed_s < case.imbalance_s() / 2.0 {
        findings.extend(by_pattern(case, listed_s));
    }
    findings
}

fn in_function(case: &Case<'_, '_>, blame: &Blame<'_>) -> Finding {
    let of_imbalance = blame.gain_s / case.imbalance_s();
    let of_busiest = blame.busiest_s / (case.breakdown.work_s + case.breakdown.imbalance_s);
    let place = weakest_level(case.figures.factors()).map_or("", |(_, place)| place);
    let step = match of_imbalance < 0.75 && (of_imbalance - of_busiest).abs() <= of_busiest / 5.0 {
        true => format!(
            ". It has more of other functions in like measure, so it probably has more of the data: divide that more evenly {place}"
        ),
        false => format!(": spread its work more evenly {place}"),
    };
    let part = case.part(blame.gain_s);
    let advice = format!("Waiting for the busiest worker to finish it took {part}{step}.");
    Finding::new(Fault::Imbalance, blame.family, blame.gain_s, advice).at(blame.location)
}

/// The imbalance, of which other findings have `explained_s`.
fn by_pattern(case: &Case<'_, '_>, explained_s: f64) -> Option<Finding> {
    let (team, rest_s) = (&case.team, case.imbalance_s() - explained_s);
    let Some(pattern) = &team.pattern else {
        let (level, place) = weakest_level(case.figures.factors()).filter(|_| team.has_outlier)?;
        let (late_s, part) = (team.late_start_s, case.part(rest_s));
        let advice = match late_s >= rest_s / 2.0 && explained_s == 0.0 {
            true => format!(
                "The other workers started {late_s:.2} s after the busiest, which cost {part}: start them sooner."
            ),
            false => {
                format!("Uneven work, mostly {place}, cost {part}: spread it more evenly there.")
            }
        };
        return Some(Finding::new(Fault::Imbalance, level, rest_s, advice));
    };
    // Among the workers below the main threads, a lead counts by itself.
    let gain_s = team
        .lead_of_mains_s
        .map_or(rest_s, |_| pattern.lead_s.min(case.imbalance_s()));
    let (level, who, step) = described(&pattern.shape, team.lead_of_mains_s.is_some());
    let advice = format!("{who}, which cost {}: {step}.", case.part(gain_s));
    Some(Finding::new(Fault::Imbalance, level, gain_s, advice))
}

/// The level of a shape, what it is, and the step that fits it.
fn described(shape: &Shape, is_below_mains: bool) -> (&'static str, String, &'static str) {
    let apart = if is_below_mains {
        ", main threads apart"
    } else {
        ""
    };
    match shape {
        Shape::SameThread(number, [_, 1]) => (
            "thread",
            format!("Thread {number} is the busiest worker{apart}"),
            "share out what only it does",
        ),
        Shape::SameThread(number, [some, all]) => {
            let ranks = if some == all {
                format!("all {all}")
            } else {
                format!("{some} of {all}")
            };
            let who = format!("Thread {number} is the busiest worker of {ranks} ranks{apart}");
            (
                "thread",
                who,
                "it probably gets the same heavy share in each, so hand out the work in smaller pieces, as by a dynamic schedule",
            )
        }
        Shape::BlockOfThreads([first, last]) => {
            let who = format!("A block of threads, {first} to {last}, is heavier than the others");
            let step = "they probably have more of the work or slower cores, so hand it out in \
                        smaller pieces, as by a dynamic schedule";
            ("thread", who, step)
        }
        Shape::Processes(name) => (
            "process",
            format!("{name} had more to do than the others"),
            "divide the problem more evenly between the processes",
        ),
        Shape::Node(name) => (
            "node",
            format!("The workers of node {name} took longer than the others"),
            "run again without it, to tell a slow node from a heavy share",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;
    use crate::analysis::diagnosis::functions::Functions;

    fn uneven(excess_s: f64) -> Case<'static, 'static> {
        let mut case = sound(|run, figures| {
            run.mean_time_s = 90.0;
            (
                figures.node_balance,
                figures.process_balance,
                figures.thread_balance,
            ) = (Some(1.0), Some(1.0), Some(0.9));
        });
        let culprit = Culprit {
            family: "f".into(),
            excess_s,
            work_s: excess_s / 3.0,
            is_serial: true,
            ..Culprit::default()
        };
        case.functions = Some(Functions {
            culprits: vec![culprit],
            ..Functions::default()
        });
        case
    }

    #[test]
    fn a_task_of_one_worker_is_no_serial_code_and_costs_no_more_than_the_imbalance() {
        let (case, with_task) = (uneven(10.0), uneven(60.0));
        assert_eq!((serial::find(&case).len(), find(&case).len()), (1, 0));
        assert_eq!(
            (serial::find(&with_task).len(), find(&with_task)[0].gain_s),
            (0, Some(10.0))
        );
    }

    #[test]
    fn a_main_thread_that_sleeps_is_no_imbalance() {
        let mut case = sound(|run, _| run.mean_time_s = 75.0);
        case.team.sleepers = 1;
        assert_eq!(case.imbalance_s(), 0.0);
    }
}
