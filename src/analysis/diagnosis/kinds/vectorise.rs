//! `vectorise`: MAQAO estimates that a loop, or the whole run, would gain from whole vectors.

use super::{Case, Fault, Finding, flags};
use crate::analysis::diagnosis::loops::SlowLoops;

/// Each cause with what it is and its step, the most likely to matter first. They are static hints.
const CAUSES: [(&str, &str, &str); 9] = [
    ("call", "calls", "inline them, or move them out of the loop"),
    (
        "indirect",
        "indirect accesses",
        "order the data so that it is read in sequence",
    ),
    (
        "stride",
        "strided accesses",
        "swap the loops, or lay the data out as arrays of one field",
    ),
    (
        "division",
        "divisions or square roots",
        "multiply by a reciprocal that is computed once",
    ),
    (
        "outer",
        "a loop inside it",
        "unroll that if it is short, or move this one inside",
    ),
    (
        "branches",
        "branches",
        "move them out of the loop, or turn them into selections",
    ),
    (
        "tail",
        "too few iterations for whole vectors",
        "pad or merge the loops",
    ),
    ("spill", "more values than registers", "split the loop"),
    (
        "scalar_integer",
        "scalar integer work",
        "simplify the indices",
    ),
];
/// From this percentage of vector instructions a loop is vectorised, and up to that percentage of
/// their width its vectors are narrow.
const VECTORISED_PCT: f64 = 50.0;
const NARROW_PCT: f64 = 55.0;
const LEAST_SPEEDUP_OF_RUN: f64 = 1.2;

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    match &case.loops {
        _ if flags::is_unoptimised(case.figures) => Vec::new(),
        Some(loops) => loops.iter().map(|loops| of_loops(case, loops)).collect(),
        None => Vec::from_iter(of_run(case)),
    }
}

fn of_run(case: &Case<'_, '_>) -> Option<Finding> {
    let speedup = case
        .figures
        .speedup_if_fully_vectorised
        .filter(|speedup| *speedup > 1.0)?;
    let advice = format!(
        "MAQAO estimates that the run could be up to {speedup:.1} times as fast with whole vectors; loops_index.html would name the loops."
    );
    let finding = Finding::new(
        Fault::Vectorise,
        "",
        case.run.mean_time_s * (1.0 - 1.0 / speedup),
        advice,
    );
    Some(Finding {
        is_slight: speedup < LEAST_SPEEDUP_OF_RUN,
        ..finding
    })
}

fn of_loops(case: &Case<'_, '_>, loops: &SlowLoops) -> Finding {
    let (took, speedup) = (
        case.part(loops.time_s),
        loops.time_s / (loops.time_s - loops.gain_s),
    );
    let step = narrowness(case, loops).unwrap_or_else(|| hindrances(case, loops));
    let advice =
        format!("The loop took {took}, and could be up to {speedup:.1} times as fast. {step}");
    Finding::new(
        Fault::Vectorise,
        loops.family.as_deref().unwrap_or(""),
        loops.gain_s,
        advice,
    )
    .at(&loops.location)
}

fn narrowness(case: &Case<'_, '_>, loops: &SlowLoops) -> Option<String> {
    let is_vectorised = loops.vectorised_pct >= Some(VECTORISED_PCT);
    let width = loops
        .vector_use_pct
        .filter(|&width| is_vectorised && width <= NARROW_PCT)?;
    let step = match () {
        _ if !flags::is_for_processor(case.figures) => {
            "compile for this processor, as by -march=native"
        }
        _ if case
            .figures
            .has_flag(&["-mprefer-vector-width=512", "-qopt-zmm-usage=high"]) =>
        {
            return None;
        }
        _ => "ask the compiler for wider vectors, as by -mprefer-vector-width",
    };
    Some(format!(
        "It is vectorised, but uses {width:.0}% of the vectors' width: {step}."
    ))
}

fn hindrances(case: &Case<'_, '_>, loops: &SlowLoops) -> String {
    const MOST_CAUSES: usize = 2;
    let state = loops
        .vectorised_pct
        .map(|percent| format!("It is {percent:.0}% vectorised. "));
    let state = state.unwrap_or_default();
    let has = |cause: &str| {
        loops
            .causes
            .iter()
            .flat_map(|causes| causes.split(','))
            .any(|own| own == cause)
    };
    let found = CAUSES
        .iter()
        .filter(|(cause, ..)| has(cause))
        .take(MOST_CAUSES);
    let found: Vec<_> = found
        .map(|(_, what, step)| format!("{what}: {step}"))
        .collect();
    match case.figures.opt_level {
        _ if !found.is_empty() => {
            format!(
                "{state}It is probably held back by {}.",
                found.join("; and by ")
            )
        }
        Some(level @ ("O1" | "Os" | "Og")) => {
            format!("{state}Compilers do not vectorise at -{level}: try -O3.")
        }
        _ => format!("{state}The compiler's vectorisation report would say what is in the way."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    fn advice(flags: &'static str, loops: SlowLoops) -> Option<String> {
        let mut case = sound(|_, figures| figures.compiler_flags = Some(flags));
        case.loops = Some(vec![SlowLoops {
            time_s: 40.0,
            gain_s: 20.0,
            ..loops
        }]);
        find(&case).pop().map(|finding| finding.advice)
    }

    #[test]
    fn narrow_vectors_are_widened_by_a_step_that_is_still_open() {
        let narrow = || SlowLoops {
            vectorised_pct: Some(100.0),
            vector_use_pct: Some(25.0),
            ..SlowLoops::default()
        };
        assert!(
            advice("clang -O3", narrow())
                .is_some_and(|text| text.contains("25% of the vectors' width: compile for this"))
        );
        assert!(
            advice("clang -O3 -march=znver4", narrow())
                .is_some_and(|text| !text.contains("-march"))
        );
    }

    #[test]
    fn a_cause_gets_its_step_unless_the_build_is_unoptimised() {
        let strided = || SlowLoops {
            causes: Some("spill,stride".into()),
            ..SlowLoops::default()
        };
        assert!(
            advice("clang -O3", strided())
                .is_some_and(|text| text.contains("by strided accesses: swap the loops"))
        );
        assert_eq!(advice("GNU C17 13.2.0 -g", strided()), None);
    }
}
