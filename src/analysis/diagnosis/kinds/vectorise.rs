//! `vectorise`: MAQAO estimates that a loop, or the whole run, would gain from whole vectors.

use super::{Case, Finding, Kind, Remedy, flags};
use crate::analysis::diagnosis::loops::LoopPlace;

/// From this percentage of vector instructions, a loop counts as vectorised.
pub(super) const VECTORISED_PCT: f64 = 50.0;
/// Vectors that use at most this percentage of their width could be twice as wide.
const NARROW_PCT: f64 = 55.0;
/// A smaller estimate for a whole run is only a trace.
const LEAST_SPEEDUP_OF_RUN: f64 = 1.2;
/// MAQAO's hints are static and many, so a sentence gives only the first few.
const MOST_OBSTACLES: usize = 2;

/// One of MAQAO's hints at what keeps a loop from being vectorised.
struct Obstacle {
    /// As the column `causes` has it.
    name: &'static str,
    sentence: &'static str,
}

/// The one that is most likely to matter comes first.
const OBSTACLES: [Obstacle; 9] = [
    Obstacle {
        name: "call",
        sentence: "It has calls: inline them, or move them out of the loop.",
    },
    Obstacle {
        name: "indirect",
        sentence: "It has indirect accesses: order the data so that it is read in sequence.",
    },
    Obstacle {
        name: "stride",
        sentence: "It has strided accesses: swap the loops, or keep each field in its own array.",
    },
    Obstacle {
        name: "division",
        sentence: "It has divisions or square roots: multiply by a reciprocal that is computed once.",
    },
    Obstacle {
        name: "outer",
        sentence: "It has a loop inside it: unroll that if it is short, or swap the two.",
    },
    Obstacle {
        name: "branches",
        sentence: "It has branches: move them out of the loop, or turn them into selections.",
    },
    Obstacle {
        name: "tail",
        sentence: "It has too few iterations for whole vectors: pad or merge the loops.",
    },
    Obstacle {
        name: "spill",
        sentence: "It has more values than registers: split the loop.",
    },
    Obstacle {
        name: "scalar_integer",
        sentence: "It has scalar integer work: simplify the indices.",
    },
];

/// What to do about a loop, and whether that would help other loops too.
struct Step {
    sentences: String,
    remedy: Option<Remedy>,
}

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    if flags::is_unoptimised(case.figures) {
        return Vec::new();
    }
    if !case.loops.as_ref().is_some_and(|loops| loops.are_analysed) {
        return Vec::from_iter(for_whole_run(case));
    }
    // A loop with atomic updates cannot be vectorised.
    case.loop_places()
        .iter()
        .filter(|place| place.by_vectors.gain_s > 0.0 && place.atomic_s == 0.0)
        .map(|place| for_loop(case, place))
        .collect()
}

fn for_whole_run(case: &Case<'_>) -> Option<Finding> {
    let speedup = case.figures.speedup_if_fully_vectorised?;
    let has_atomic_loop = case.loop_places().iter().any(|place| place.atomic_s > 0.0);
    if speedup <= 1.0 || has_atomic_loop {
        return None;
    }
    let advice = format!(
        "MAQAO estimates that the run could be up to {speedup:.1} times as fast with whole vectors. \
         ovq has no estimates for its single loops."
    );
    let gain_s = case.run.mean_time_s * (1.0 - 1.0 / speedup);
    Some(Finding {
        is_trace: speedup < LEAST_SPEEDUP_OF_RUN,
        ..Finding::new(Kind::Vectorise, "", gain_s, advice)
    })
}

fn for_loop(case: &Case<'_>, place: &LoopPlace) -> Finding {
    let saving = place.by_vectors;
    let step = after_divisions(place)
        .or_else(|| widen_vectors(case, place))
        .unwrap_or_else(|| remove_obstacles(case, place));
    let advice = format!(
        "The loop took {}, and could be up to {:.1} times as fast. {}",
        case.part(saving.time_s),
        saving.speedup(),
        step.sentences
    );
    let family = place.family.as_deref().unwrap_or("");
    let finding = Finding::new(Kind::Vectorise, family, saving.gain_s, advice);
    Finding {
        remedy: step.remedy,
        ..finding.in_loop(place.location.as_deref())
    }
}

/// `It is 12% vectorised. `, or nothing where old reports do not say.
fn state(place: &LoopPlace) -> String {
    place.vectorised_pct.map_or(String::new(), |percent| {
        format!("It is {percent:.0}% vectorised. ")
    })
}

fn after_divisions(place: &LoopPlace) -> Option<Step> {
    (place.by_multiplying.gain_s > 0.0).then(|| Step {
        sentences: state(place) + "Its divisions limit it, so remove those first.",
        remedy: None,
    })
}

fn widen_vectors(case: &Case<'_>, place: &LoopPlace) -> Option<Step> {
    let figures = case.figures;
    let width_pct = place.vector_use_pct?;
    if place.vectorised_pct? < VECTORISED_PCT || width_pct > NARROW_PCT {
        return None;
    }
    let (step, remedy) = if !flags::is_for_processor(figures) {
        let step = match figures.has_recorded_flags() {
            true => "Compile for this processor, for example with -march=native.",
            false => "Check that it is compiled for this processor, as with -march=native.",
        };
        (step, Remedy::CompileForProcessor)
    } else if figures.has_flag(&["-mprefer-vector-width=512", "-qopt-zmm-usage=high"]) {
        return None;
    } else {
        let step = "Ask the compiler for wider vectors, for example with -mprefer-vector-width.";
        (step, Remedy::WidenVectors)
    };
    Some(Step {
        sentences: format!(
            "It is vectorised, but uses {width_pct:.0}% of the vectors' width. {step}"
        ),
        remedy: Some(remedy),
    })
}

fn remove_obstacles(case: &Case<'_>, place: &LoopPlace) -> Step {
    let causes = place.causes.as_deref().unwrap_or("");
    let obstacles: Vec<_> = OBSTACLES
        .iter()
        .filter(|obstacle| causes.split(',').any(|cause| cause == obstacle.name))
        .take(MOST_OBSTACLES)
        .map(|obstacle| obstacle.sentence)
        .collect();
    let mut step = Step {
        sentences: state(place),
        remedy: None,
    };
    if !obstacles.is_empty() {
        step.sentences += &obstacles.join(" ");
    } else if let Some(level @ ("O1" | "Os" | "Og")) = case.figures.opt_level {
        step.sentences += &format!("Compilers vectorise little at -{level}, so try -O3.");
        step.remedy = Some(Remedy::RaiseOptimisation);
    } else {
        step.sentences += "The compiler's vectorisation report would say what is in the way.";
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;
    use crate::analysis::diagnosis::loops::{Loops, Saving};

    fn advice(flags: &'static str, place: LoopPlace) -> Option<String> {
        let mut case = healthy(|_, figures| figures.compiler_flags = Some(flags));
        let by_vectors = Saving {
            time_s: 40.0,
            gain_s: 20.0,
        };
        case.loops = Some(Box::new(Loops {
            are_analysed: true,
            have_their_pages: false,
            places: vec![LoopPlace {
                by_vectors,
                ..place
            }],
            times: Vec::new(),
        }));
        find(&case).pop().map(|finding| finding.advice)
    }

    #[test]
    fn narrow_vectors_are_widened_by_a_step_that_is_still_open() {
        let narrow = || LoopPlace {
            vectorised_pct: Some(100.0),
            vector_use_pct: Some(25.0),
            ..LoopPlace::default()
        };
        let generic = advice("clang -O3", narrow()).unwrap();
        assert!(generic.contains("25% of the vectors' width. Compile for this"));
        let tuned = advice("clang -O3 -march=znver4", narrow()).unwrap();
        assert!(!tuned.contains("-march"));
    }

    #[test]
    fn an_obstacle_gets_its_step_unless_the_build_is_unoptimised() {
        let strided = || LoopPlace {
            causes: Some("spill,stride".into()),
            ..LoopPlace::default()
        };
        let optimised = advice("clang -O3", strided()).unwrap();
        assert!(optimised.contains("strided accesses: swap the loops"));
        assert_eq!(advice("GNU C17 13.2.0 -g", strided()), None);
    }
}
