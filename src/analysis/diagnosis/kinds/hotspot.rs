//! `hotspot`: a function has much of the useful time, and no other finding names it.

use super::{Case, Finding, Kind, LEAST_SHARE, flags, library, vectorise};
use crate::analysis::diagnosis::functions::HotFamily;
use crate::base::text::shortened;
use crate::model::modules;

/// A family with this share of the useful time is a hot spot.
pub(in crate::analysis::diagnosis) const LEAST_SHARE_OF_WORK: f64 = 0.25;

/// `others` are the run's other findings.
pub(super) fn find(case: &Case<'_>, others: &[Finding]) -> Vec<Finding> {
    let Some(functions) = &case.functions else {
        return Vec::new();
    };
    // A page can leave out small functions, so they may add up to less than the useful time.
    let work_s = functions.work_s.max(case.breakdown.work_s);
    functions
        .hot_families
        .iter()
        .filter(|family| family.work_s >= LEAST_SHARE_OF_WORK * work_s)
        .filter(|family| case.breakdown.share(family.work_s) >= LEAST_SHARE)
        .filter(|family| !others.iter().any(|other| names(case, other, family)))
        .map(|family| describe(case, family, work_s))
        .collect()
}

fn names(case: &Case<'_>, finding: &Finding, family: &HotFamily) -> bool {
    let named = match (finding.kind, &finding.subject) {
        (Kind::Library, Some(category)) => library::leading_family(case, category),
        _ => finding.family(),
    };
    !finding.is_trace && named == Some(family.hottest.family.as_str())
}

fn describe(case: &Case<'_>, family: &HotFamily, work_s: f64) -> Finding {
    let advice = format!(
        "It has {:.0}% of the useful time, and the mean worker spent {} in it. {}",
        100.0 * family.work_s / work_s,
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
    let hottest_loop = case
        .loop_places()
        .iter()
        .filter(|place| place.family.as_ref() == Some(&function.family))
        .max_by(|a, b| a.time_s.total_cmp(&b.time_s))
        .filter(|place| place.time_s >= family.work_s / 2.0);
    match hottest_loop.and_then(|place| place.vectorised_pct) {
        Some(percent) if percent >= vectorise::VECTORISED_PCT => format!(
            "Its hottest loop is {percent:.0}% vectorised already, so look at its algorithm and at how it uses memory."
        ),
        _ if modules::is_kernel(&function.module) => "It is in the operating system.".to_owned(),
        _ if !modules::is_program(&function.module) => format!("It is in {module}."),
        _ if flags::is_unoptimised(case.figures) => {
            "Measure it again with an optimised build.".to_owned()
        }
        Some(percent) => format!(
            "Its hottest loop is {percent:.0}% vectorised, and MAQAO expects little from more vectors."
        ),
        None => "The report does not show what limits it.".to_owned(),
    }
}
