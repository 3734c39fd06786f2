//! `library`: I/O, memory, math or the system takes a tenth of the time.

use super::activity::Activity;
use super::{Case, Finding, Kind};
use crate::analysis::diagnosis::Figures;
use crate::analysis::diagnosis::functions::Hottest;

/// Every program spends some time in libraries. Below this percentage, that is only a trace.
const LEAST_PCT: f64 = 10.0;
/// A function must have this share of its category's time to stand for the category.
const LEADING_SHARE: f64 = 0.15;

struct Category {
    /// The subject of its finding.
    name: &'static str,
    words: &'static str,
    percent: fn(&Figures<'_>) -> Option<f64>,
}

const CATEGORIES: [Category; 4] = [
    Category {
        name: "io",
        words: "input and output",
        percent: |figures| figures.io_pct,
    },
    Category {
        name: "memory",
        words: "allocating, setting or copying memory",
        percent: |figures| figures.memory_pct,
    },
    Category {
        name: "math",
        words: "math libraries",
        percent: |figures| figures.math_pct,
    },
    Category {
        name: "system",
        words: "the operating system",
        percent: |figures| figures.system_pct,
    },
];

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    CATEGORIES
        .iter()
        .filter_map(|category| in_category(case, category))
        .collect()
}

fn in_category(case: &Case<'_>, category: &Category) -> Option<Finding> {
    let percent = (category.percent)(case.figures).filter(|&pct| pct >= LEAST_PCT / 2.0)?;
    let gain_s = case.run.mean_time_s * percent / 100.0;
    let mut advice = format!(
        "{percent:.0}% of the time went to {}, which is {gain_s:.2} s for the mean worker.",
        category.words
    );
    if let Some((activity, hottest)) = leading_function(case, category) {
        advice += &format!(" The largest part is in {}.", hottest.described());
        if let Some(step) = activity.step(case.figures.has_fast_math()) {
            advice = format!("{advice} {step}");
        }
    }
    Some(Finding {
        is_trace: percent < LEAST_PCT,
        ..Finding::new(Kind::Library, category.name, gain_s, advice)
    })
}

/// The category's hottest function, if that stands out.
fn leading_function<'c>(
    case: &'c Case<'_>,
    category: &Category,
) -> Option<&'c (Activity, Hottest)> {
    let total_s = case.run.mean_time_s * f64::from(case.run.workers);
    let least_s = LEADING_SHARE * total_s * (category.percent)(case.figures)? / 100.0;
    let activities = case.functions.as_ref()?.activities.iter();
    activities
        .filter(|(activity, hottest)| {
            activity.category() == category.name && hottest.seconds >= least_s
        })
        .max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))
}

/// The family of the function that the finding with this `subject` names.
pub(super) fn leading_family<'c>(case: &'c Case<'_>, subject: &str) -> Option<&'c str> {
    let category = CATEGORIES
        .iter()
        .find(|category| category.name == subject)?;
    leading_function(case, category).map(|(_, hottest)| hottest.family.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    #[test]
    fn without_functions_no_step_is_guessed() {
        let findings = find(&healthy(|_, figures| figures.memory_pct = Some(14.0)));
        assert_eq!(findings[0].gain_s, Some(14.0));
        assert!(findings[0].advice.ends_with("for the mean worker."));
    }
}
