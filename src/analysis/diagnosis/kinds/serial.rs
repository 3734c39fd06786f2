//! `serial`: one worker runs something alone, or only the main threads do, while the others wait.

use super::imbalance::{self, Blame};
use super::{Case, Fault, Finding};

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    match imbalance::blamed_families(case) {
        Some(families) => families
            .iter()
            .filter(|own| own.is_serial)
            .map(|own| in_function(case, own))
            .collect(),
        None => Vec::from_iter(in_main_threads(case)),
    }
}

fn in_function(case: &Case<'_, '_>, blame: &Blame<'_>) -> Finding {
    let advice = format!(
        "One of {} workers ran it alone for {}: run it in parallel, or take it off the critical path.",
        case.run.workers,
        case.part(blame.busiest_s)
    );
    Finding::new(Fault::Serial, blame.family, blame.gain_s, advice).at(blame.location)
}

/// The gain of [`in_main_threads`], or 0.
pub(super) fn of_main_threads_s(case: &Case<'_, '_>) -> f64 {
    let is_coupled = case
        .functions
        .as_ref()
        .is_some_and(|all| all.busiest_program.is_some());
    let lead_s = case.team.lead_of_mains_s.filter(|_| !is_coupled);
    lead_s.map_or(0.0, |lead_s| lead_s.min(case.imbalance_s()))
}

fn in_main_threads(case: &Case<'_, '_>) -> Option<Finding> {
    let gain_s = Some(of_main_threads_s(case)).filter(|gain_s| *gain_s > 0.0)?;
    let who = if case.run.processes > 1 {
        "Every main thread"
    } else {
        "The main thread"
    };
    let cause = match case.team.late_start_s {
        late_s if late_s >= gain_s / 2.0 => format!(
            "The others started {late_s:.2} s later, so it is probably the set-up: run that in parallel."
        ),
        _ => "That is probably code outside the parallel regions: run more of it in parallel."
            .to_owned(),
    };
    let advice = format!(
        "{who} worked longer than all other workers, by {} against the mean. {cause}",
        case.part(gain_s)
    );
    Some(Finding::new(Fault::Serial, "main thread", gain_s, advice))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn the_lead_of_the_main_threads_is_bounded_and_a_late_start_explains_it() {
        let mut case = sound(|run, _| run.mean_time_s = 90.0);
        case.team.lead_of_mains_s = Some(12.0);
        assert_eq!(find(&case)[0].gain_s, Some(10.0));
        assert!(!find(&case)[0].advice.contains("set-up"));
        case.team.late_start_s = 13.0;
        assert!(find(&case)[0].advice.contains("set-up"));
    }
}
