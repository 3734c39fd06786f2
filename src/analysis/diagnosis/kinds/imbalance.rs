//! `imbalance`: the busiest worker has more to do than the others. Functions are blamed where each
//! thread's are known. Elsewhere the finding describes the pattern of the workers' times.

use super::{Case, Finding, Kind, LEAST_SHARE, Remedy, binding, serial};
use crate::analysis::diagnosis::Culprit;
use crate::analysis::diagnosis::patterns::{Pattern, Shape};
use crate::analysis::groups;
use crate::model::modules;

/// A function with this share of the imbalance is its cause, whatever the other functions do.
const SOLE_CAUSE_SHARE: f64 = 0.75;
/// A function's shares of the imbalance and of the work are alike if they differ by this part.
const PROPORTION_TOLERANCE: f64 = 0.2;

/// If the busiest worker has more of this many functions, they have a common cause.
const MANY_FUNCTIONS: usize = 3;

/// What one family of functions adds to the imbalance.
pub(super) struct Blame<'c> {
    pub family: &'c str,
    pub location: Option<&'c str>,
    pub gain_s: f64,
    /// The critical thread's time in it.
    pub busiest_s: f64,
    pub is_serial: bool,
}

/// Nodes, processes or threads.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    /// The subject of a finding.
    name: &'static str,
    /// Where the work is uneven, in words.
    pub place: &'static str,
}

const NODE: Level = Level {
    name: "node",
    place: "between nodes",
};
const PROCESS: Level = Level {
    name: "process",
    place: "between processes",
};
const THREAD: Level = Level {
    name: "thread",
    place: "between the threads of a process",
};

/// The level whose factor of the balance is lowest.
pub(crate) fn weakest_level([node, process, thread]: [Option<f64>; 3]) -> Option<Level> {
    let levels = [(node?, NODE), (process?, PROCESS), (thread?, THREAD)];
    let weakest = levels.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    weakest.map(|(_, level)| level)
}

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    if let Some(program) = case.busiest_program() {
        return vec![between_programs(case, program)];
    }
    let Some(blames) = blame_families(case) else {
        let of_mains_s = serial::lead_of_mains_s(case).unwrap_or(0.0);
        return Vec::from_iter(by_pattern(case, of_mains_s));
    };
    let is_listed = |blame: &&Blame<'_>| case.breakdown.share(blame.gain_s) >= LEAST_SHARE;
    let parallel = blames.iter().filter(|blame| !blame.is_serial);
    let is_widespread = parallel.clone().filter(is_listed).count() >= MANY_FUNCTIONS;
    let mut findings: Vec<_> = parallel
        .map(|blame| in_function(case, blame, is_widespread))
        .collect();
    let listed_s: f64 = blames
        .iter()
        .filter(is_listed)
        .map(|blame| blame.gain_s)
        .sum();
    if listed_s < case.imbalance_s() / 2.0 {
        findings.extend(by_pattern(case, listed_s));
    }
    findings
}

/// `None` unless each thread's functions are known, and are those of one program.
pub(super) fn blame_families<'c>(case: &'c Case<'_>) -> Option<Vec<Blame<'c>>> {
    if !case.has_functions_by_thread() || case.busiest_program().is_some() {
        return None;
    }
    // Nobody can share out the work of the kernel or the loader.
    let culprits = case.functions.as_ref()?.culprits.iter().filter(|culprit| {
        !modules::is_kernel(&culprit.module) && !culprit.module.starts_with("ld-")
    });
    let families = groups::gather(culprits, |&culprit| (&culprit.family, culprit.is_serial));
    let mut blames: Vec<_> = families.iter().map(|family| blame(case, family)).collect();

    // The busiest worker has less of other functions, so the excesses can exceed the imbalance.
    let blamed_s: f64 = blames.iter().map(|blame| blame.gain_s).sum();
    if blamed_s > case.imbalance_s() {
        for blame in &mut blames {
            blame.gain_s *= case.imbalance_s() / blamed_s;
        }
    }
    Some(blames)
}

fn blame<'c>(case: &Case<'_>, family: &[&'c Culprit]) -> Blame<'c> {
    let work_s: f64 = family.iter().map(|culprit| culprit.work_s).sum();
    let excess_s: f64 = family.iter().map(|culprit| culprit.excess_s).sum();
    let busiest_s = work_s + excess_s;
    let gain_s = (busiest_s - case.among_awake(work_s)).max(0.0);
    let largest = family[0];
    Blame {
        family: &largest.family,
        location: largest.location.as_deref(),
        gain_s,
        busiest_s,
        // If the others had work of their own meanwhile, the workers only have different tasks.
        is_serial: largest.is_serial && case.imbalance_s() >= gain_s / 2.0,
    }
}

fn between_programs(case: &Case<'_>, program: &str) -> Finding {
    let gain_s = case.imbalance_s();
    let advice = format!(
        "Of the job's programs, this one has the most to do. The others waited {} for it. Give it \
         a larger share of the ranks.",
        case.part(gain_s)
    );
    Finding::new(Kind::Imbalance, program, gain_s, advice)
}

fn in_function(case: &Case<'_>, blame: &Blame<'_>, is_widespread: bool) -> Finding {
    let of_imbalance = blame.gain_s / case.imbalance_s();
    let of_work = blame.busiest_s / (case.breakdown.work_s + case.breakdown.imbalance_s);
    let is_in_proportion = (of_imbalance - of_work).abs() <= PROPORTION_TOLERANCE * of_work;
    let has_more_data = of_imbalance < SOLE_CAUSE_SHARE && (is_in_proportion || is_widespread);
    let level = weakest_level(case.figures.factors());
    let place = level.map_or("between the workers", |level| level.place);
    let step = if has_more_data {
        format!(
            "That worker has more of other functions too, so it probably has more of the data. \
             Divide the data more evenly {place}."
        )
    } else {
        format!("Spread its work more evenly {place}.")
    };
    let part = case.part(blame.gain_s);
    let advice = format!("Waiting for the busiest worker to finish it took {part}. {step}");
    let finding = Finding::new(Kind::Imbalance, blame.family, blame.gain_s, advice);
    Finding {
        remedy: has_more_data.then_some(Remedy::DivideData),
        ..finding.in_function(blame.location)
    }
}

/// The imbalance besides the `explained_s` that other findings have.
fn by_pattern(case: &Case<'_>, explained_s: f64) -> Option<Finding> {
    let Some(pattern) = &case.team.pattern else {
        return without_pattern(case, explained_s);
    };
    let mains_lead = case.team.lead_of_mains_s.is_some();
    let gain_s = if mains_lead {
        // The pattern is then among the other workers, and its lead counts by itself.
        pattern.lead_s.min(case.imbalance_s())
    } else {
        case.imbalance_s() - explained_s
    };
    let advice = format!(
        "{}{}, which cost {}. {}",
        describe(pattern),
        if mains_lead {
            " after the main thread"
        } else {
            ""
        },
        case.part(gain_s),
        unless_cores_are_shared(case, step(&pattern.shape))
    );
    let level = match pattern.shape {
        Shape::SameThread { .. } | Shape::BlockOfThreads { .. } => THREAD,
        Shape::Processes { .. } => PROCESS,
        Shape::Node(_) => NODE,
    };
    Some(Finding::new(Kind::Imbalance, level.name, gain_s, advice))
}

fn without_pattern(case: &Case<'_>, explained_s: f64) -> Option<Finding> {
    let level = weakest_level(case.figures.factors()).filter(|_| case.team.has_outlier)?;
    let gain_s = case.imbalance_s() - explained_s;
    let part = case.part(gain_s);
    let late_s = case.team.late_start_s;
    let advice = if late_s >= gain_s / 2.0 && explained_s == 0.0 {
        format!(
            "The other workers started {late_s:.2} s after the busiest, which cost {part}. Start them sooner."
        )
    } else {
        let place = level.place;
        let step = unless_cores_are_shared(case, "Spread it more evenly there.");
        format!("Uneven work, mostly {place}, cost {part}. {step}")
    };
    Some(Finding::new(Kind::Imbalance, level.name, gain_s, advice))
}

/// A worker on a shared core takes longer for the same work, so times alone then prove little.
fn unless_cores_are_shared(case: &Case<'_>, step: &'static str) -> &'static str {
    match binding::doubled_up(case.run, case.figures) {
        Some(_) => "Shared cores can cause this too, so correct the binding and measure again.",
        None => step,
    }
}

fn describe(Pattern { shape, name, .. }: &Pattern) -> String {
    match *shape {
        Shape::SameThread {
            number,
            wins,
            processes,
        } => {
            let nth = ordinal(number + 1);
            if processes == 1 {
                format!("The {nth} thread is the busiest worker")
            } else if wins == processes {
                format!("With {processes} ranks, each rank's {nth} thread is its busiest worker")
            } else {
                format!("In {wins} of {processes} ranks, the {nth} thread is the busiest worker")
            }
        }
        Shape::BlockOfThreads { first, last } => format!(
            "A block of threads, from the {} to the {}, is the busiest",
            ordinal(first + 1),
            ordinal(last + 1)
        ),
        Shape::Processes { .. } => format!("{name} had the most to do"),
        Shape::Node(_) => format!("The workers of node {name} took the longest"),
    }
}

fn step(shape: &Shape) -> &'static str {
    match shape {
        Shape::SameThread { processes: 1, .. } => "Share out the work that only this thread does.",
        Shape::SameThread { .. } => {
            "It probably gets the same heavy share in each rank. Hand out the work in smaller \
             pieces, for example with a dynamic schedule."
        }
        Shape::BlockOfThreads { .. } => {
            "They probably have more of the work, or slower cores. Hand out the work in smaller \
             pieces, for example with a dynamic schedule."
        }
        Shape::Processes { .. } => "Divide the problem more evenly between the processes.",
        Shape::Node(_) => {
            "Run again without this node, to see whether it is slow or has more work."
        }
    }
}

/// `second` for 2, and `21st` for 21.
fn ordinal(number: usize) -> String {
    const WORDS: [&str; 9] = [
        "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
    ];
    match (number, number % 10, number % 100) {
        (1..=9, ..) => WORDS[number - 1].to_owned(),
        (_, 0 | 4.., _) | (.., 11..=13) => format!("{number}th"),
        (_, 1, _) => format!("{number}st"),
        (_, 2, _) => format!("{number}nd"),
        _ => format!("{number}rd"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;
    use crate::analysis::diagnosis::functions::Functions;

    /// A run with an imbalance of 10 s, and a function that only its busiest worker ran.
    fn with_lone_function(excess_s: f64) -> Case<'static> {
        let mut case = healthy(|run, figures| {
            run.mean_time_s = 90.0;
            figures.node_balance = Some(1.0);
            figures.process_balance = Some(1.0);
            figures.thread_balance = Some(0.9);
        });
        let culprit = Culprit {
            family: "f".into(),
            excess_s,
            work_s: excess_s / 3.0,
            is_serial: true,
            ..Culprit::default()
        };
        case.functions = Some(Box::new(Functions {
            culprits: vec![culprit],
            ..Functions::default()
        }));
        case
    }

    #[test]
    fn a_task_of_one_worker_is_no_serial_code_and_costs_no_more_than_the_imbalance() {
        let with_serial_code = with_lone_function(10.0);
        assert_eq!(serial::find(&with_serial_code).len(), 1);
        assert!(find(&with_serial_code).is_empty());

        let with_task = with_lone_function(60.0);
        assert!(serial::find(&with_task).is_empty());
        assert_eq!(find(&with_task)[0].gain_s, Some(10.0));
    }

    #[test]
    fn a_main_thread_that_sleeps_is_no_imbalance() {
        let mut case = healthy(|run, _| run.mean_time_s = 75.0);
        case.team.sleepers = 1;
        assert_eq!(case.imbalance_s(), 0.0);
    }

    #[test]
    fn threads_are_counted_in_words() {
        let words = [2, 10, 12, 21, 23, 112].map(ordinal);
        assert_eq!(words, ["second", "10th", "12th", "21st", "23rd", "112th"]);
    }
}
