//! `atomics`: the workers spend their time in atomic updates, in a loop or in a runtime's functions.

use super::{Case, Finding, Kind};
use crate::analysis::diagnosis::functions::Atomics;
use crate::analysis::diagnosis::loops::LoopPlace;

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    let places = case.loop_places().iter();
    let mut findings: Vec<_> = places
        .filter(|place| place.atomic_s > 0.0)
        .map(|place| in_loop(case, place))
        .collect();
    if let Some(atomics) = case
        .functions
        .as_ref()
        .and_then(|functions| functions.atomics.as_ref())
    {
        findings.push(in_runtime(case, atomics));
    }
    findings
}

fn step(case: &Case<'_>) -> &'static str {
    if case.run.workers == 1 {
        "With one worker, plain updates would do."
    } else {
        "Give each thread its own copy of the data and combine the copies at the end, as a reduction does."
    }
}

fn in_loop(case: &Case<'_>, place: &LoopPlace) -> Finding {
    let advice = format!(
        "The loop updates memory with atomic instructions, and took {}. {}",
        case.part(place.atomic_s),
        step(case)
    );
    let family = place.family.as_deref().unwrap_or("");
    Finding::new(Kind::Atomics, family, place.atomic_s, advice).in_loop(place.location.as_deref())
}

fn in_runtime(case: &Case<'_>, atomics: &Atomics) -> Finding {
    let advice = format!(
        "The mean worker spent {} in atomic updates, mostly in {}. {}",
        case.part(atomics.time_s),
        atomics.hottest.described(),
        step(case)
    );
    Finding::new(
        Kind::Atomics,
        &atomics.hottest.family,
        atomics.time_s,
        advice,
    )
    .in_function(None)
}
