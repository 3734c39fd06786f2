//! `serial`: one worker runs something alone, or only the main threads do, while the others wait.

use super::imbalance::{self, Blame};
use super::{Case, Finding, Kind};

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    match imbalance::blame_families(case) {
        Some(blames) => blames
            .iter()
            .filter(|blame| blame.is_serial)
            .map(|blame| in_function(case, blame))
            .collect(),
        None => Vec::from_iter(in_main_threads(case)),
    }
}

fn in_function(case: &Case<'_>, blame: &Blame<'_>) -> Finding {
    let advice = format!(
        "One of {} workers ran it alone for {}. Run it in parallel, or overlap it with other work.",
        case.run.workers,
        case.part(blame.busiest_s)
    );
    Finding::new(Kind::Serial, blame.family, blame.gain_s, advice).in_function(blame.location)
}

/// What the main threads add to the imbalance, if they stand out.
pub(super) fn lead_of_mains_s(case: &Case<'_>) -> Option<f64> {
    if case.busiest_program().is_some() {
        return None;
    }
    Some(case.team.lead_of_mains_s?.min(case.imbalance_s()))
}

fn in_main_threads(case: &Case<'_>) -> Option<Finding> {
    let gain_s = lead_of_mains_s(case)?;
    let who = if case.run.processes > 1 {
        "Every main thread"
    } else {
        "The main thread"
    };
    let late_s = case.team.late_start_s;
    let cause = if late_s >= gain_s / 2.0 {
        format!(
            "The others started {late_s:.2} s later, so that is probably the set-up. Run it in parallel."
        )
    } else {
        "That is probably code outside the parallel regions. Run more of it in parallel.".to_owned()
    };
    let advice = format!(
        "{who} worked longer than all other workers, which cost {}. {cause}",
        case.part(gain_s)
    );
    Some(Finding::new(Kind::Serial, "main thread", gain_s, advice))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    #[test]
    fn the_lead_of_the_main_threads_is_bounded_and_a_late_start_explains_it() {
        let mut case = healthy(|run, _| run.mean_time_s = 90.0);
        case.team.lead_of_mains_s = Some(12.0);
        assert_eq!(find(&case)[0].gain_s, Some(10.0));
        assert!(!find(&case)[0].advice.contains("set-up"));
        case.team.late_start_s = 13.0;
        assert!(find(&case)[0].advice.contains("set-up"));
    }
}
