//! `hotspot`: a function has much of the useful time, and no other finding names it.

use super::{Case, Finding, Kind, LEAST_SHARE, flags, library, vectorise};
use crate::analysis::diagnosis::functions::{HotFamily, Hottest};
use crate::analysis::diagnosis::loops::HottestLoop;
use crate::analysis::groups;
use crate::base::text::shortened;
use crate::model::modules;

/// A family with this share of the useful time is a hot spot.
pub(in crate::analysis::diagnosis) const LEAST_SHARE_OF_WORK: f64 = 0.25;

/// `others` are the run's other findings.
pub(super) fn find(case: &Case<'_>, others: &[Finding]) -> Vec<Finding> {
    let of_loops;
    let families = match &case.functions {
        Some(functions) => &functions.hot_families,
        None => {
            of_loops = families_of_loops(case);
            &of_loops
        }
    };
    let useful_s = useful_s(case);
    families
        .iter()
        .filter(|family| family.work_s >= LEAST_SHARE_OF_WORK * useful_s)
        .filter(|family| case.breakdown.share(family.work_s) >= LEAST_SHARE)
        .filter(|family| !others.iter().any(|other| names(case, other, family)))
        .map(|family| describe(case, family, useful_s))
        .collect()
}

/// The mean worker's useful time. A page can leave out small functions, so their sum is too low.
fn useful_s(case: &Case<'_>) -> f64 {
    let breakdown = &case.breakdown;
    match (&case.functions, breakdown.waiting_s) {
        (None, _) => breakdown.work_s,
        (Some(functions), Some(_)) => functions.work_s.max(breakdown.work_s),
        (Some(functions), None) => functions.work_s.max(breakdown.work_s - functions.wait_s),
    }
}

/// A run without a list of functions still names those of its hot loops.
fn families_of_loops(case: &Case<'_>) -> Vec<HotFamily> {
    let mut families = Vec::new();
    for places in groups::gather(case.loop_places(), |&place| &place.family) {
        let Some(name) = &places[0].family else {
            continue;
        };
        families.push(HotFamily {
            hottest: Hottest {
                function: name.clone(),
                family: name.clone(),
                module: places[0].hottest.module.clone(),
                ..Hottest::default()
            },
            location: None,
            work_s: places.iter().map(|place| place.time_s).sum(),
        });
    }
    families
}

fn names(case: &Case<'_>, finding: &Finding, family: &HotFamily) -> bool {
    let named = match (finding.kind, &finding.subject) {
        (Kind::Library, Some(category)) => library::leading_family(case, category),
        _ => finding.family(),
    };
    !finding.is_trace && named == Some(family.hottest.family.as_str())
}

fn describe(case: &Case<'_>, family: &HotFamily, useful_s: f64) -> Finding {
    let advice = format!(
        "It has {:.0}% of the useful time, and the mean worker spent {} in it. {}",
        (100.0 * family.work_s / useful_s).min(100.0),
        case.part(family.work_s),
        what_is_known(case, family)
    );
    let finding = Finding::new(Kind::Hotspot, &family.hottest.family, None, advice);
    Finding {
        concerned_s: Some(family.work_s),
        has_step: false,
        ..finding.in_function(family.location.as_deref())
    }
}

fn what_is_known(case: &Case<'_>, family: &HotFamily) -> String {
    let function = &family.hottest;
    let module = shortened(&function.module, 40);
    if function.is_misnamed() {
        return format!(
            "{module} has no symbols, so this is only the nearest name that the library exports."
        );
    }
    if modules::is_kernel(&function.module) {
        return "It is in the operating system.".to_owned();
    }
    if modules::is_program(&function.module) && flags::is_unoptimised(case.figures) {
        return "Measure it again with an optimised build.".to_owned();
    }
    let hottest_place = case
        .loop_places()
        .iter()
        .filter(|place| place.family.as_ref() == Some(&function.family))
        .max_by(|a, b| a.time_s.total_cmp(&b.time_s));
    match hottest_place.and_then(|place| describe_loop(&place.hottest)) {
        Some(sentence) => sentence,
        None if modules::is_program(&function.module) => {
            "ovq has no data on what limits it.".to_owned()
        }
        None => format!("It is in {module}."),
    }
}

fn describe_loop(hottest: &HottestLoop) -> Option<String> {
    if let Some(speedup) = hottest.vector_speedup {
        return Some(format!(
            "Its hottest loop could be up to {speedup:.1} times as fast with whole vectors, but \
             that gain is too small to list."
        ));
    }
    match hottest.vectorised_pct {
        Some(percent) if percent >= vectorise::VECTORISED_PCT => Some(format!(
            "Its hottest loop is {percent:.0}% vectorised already, so look at its algorithm and at \
             how it uses memory."
        )),
        _ if hottest.is_analysed => {
            Some("MAQAO expects little from vectorising its hottest loop further.".to_owned())
        }
        _ => None,
    }
}
