//! The findings that went away: what ovq had predicted, and what was gained.

use super::Basis;
use super::currency::{BEHIND, History, build};
use super::faults::Instance;
use crate::analysis::diagnosis::Finding;
use crate::analysis::groups::median;
use crate::analysis::run::Run;
use crate::stats::ratio;
use foldhash::HashMap;

pub(crate) struct Mended<'a> {
    /// As it last was.
    pub finding: &'a Finding,
    /// The first run without it.
    pub run: Run<'a>,
    pub predicted_pct: Option<f64>,
    /// The fall in wall time.
    pub realised_pct: Option<f64>,
}

/// Whether the fault with these `instances`, all in `history`, is mended there.
pub(super) fn in_history<'a>(
    basis: &Basis<'a>,
    history: &History<'a>,
    instances: &[Instance<'a>],
) -> Option<Mended<'a>> {
    let last = instances.iter().rfind(|own| !own.is_trace)?;
    let by_run: HashMap<_, _> = instances.iter().map(|own| (own.run.index, own)).collect();
    let shows = |run: &Run<'_>| by_run.get(&run.index).is_some_and(|own| !own.is_trace);
    let share = |run: &crate::analysis::run::RunRow<'_>| match by_run.get(&run.index) {
        Some(own) => Some(basis.of(run).breakdown.share(own.finding.gain_s?)),
        None => Some(0.0),
    };
    let sight = basis.of(last.run).sight;
    let could_show = |run: &Run<'_>| {
        let own = basis.diagnoses.get(&run.index);
        own.is_some_and(|own| last.finding.kind.is_seen_alike(sight, own.sight))
    };

    let current = history
        .dated
        .iter()
        .copied()
        .rev()
        .filter(|run| could_show(run) && basis.is_current(run));
    let newest_day = current.clone().next()?.day();
    let newest: Vec<_> = current.take_while(|run| run.day() == newest_day).collect();
    if newest.iter().any(shows) {
        return None;
    }
    let able: Vec<_> = history.dated.iter().copied().filter(could_show).collect();
    let end =
        last_with_fault(history, &able, shows).filter(|&end| able[end].day() <= newest_day)?;
    let first_without = able[end..]
        .iter()
        .copied()
        .find(|run| !shows(run))
        .unwrap_or(newest[newest.len() - 1]);
    let like = |one: Run<'a>| {
        let is_like = |run: &Run<'a>| {
            run.day() == one.day()
                && build(run, basis.figures) == build(one, basis.figures)
                && shows(run) == shows(&one)
        };
        Vec::from_iter(able.iter().copied().filter(is_like))
    };
    let (before, after) = (like(able[end]), like(first_without));
    let predicted = median(&before, share);
    if predicted
        .zip(median(&newest, share))
        .is_some_and(|(earlier, now)| now >= earlier / 2.0)
    {
        return None;
    }
    let [before_s, after_s] = [before, after].map(|runs| median(&runs, |run| run.wall_time_s));
    Some(Mended {
        finding: by_run[&able[end].index].finding,
        run: first_without,
        predicted_pct: predicted.map(|share| 100.0 * share),
        realised_pct: after_s
            .zip(before_s)
            .and_then(|(now, was)| ratio(100.0 * (was - now), was)),
    })
}

/// The place of the last run that `shows` the fault. A losing build of a later day does not count,
/// unless only such runs had it.
fn last_with_fault(
    history: &History<'_>,
    runs: &[Run<'_>],
    shows: impl Fn(&Run<'_>) -> bool,
) -> Option<usize> {
    let (mut days, mut best_s, mut last) = (history.days.iter().peekable(), f64::INFINITY, None);
    for (at, run) in runs.iter().enumerate() {
        while let Some((_, time_s)) = days.next_if(|(day, _)| Some(*day) < run.day()) {
            best_s = best_s.min(*time_s);
        }
        if shows(run) && run.time_s() <= BEHIND * best_s {
            last = Some(at);
        }
    }
    last.or_else(|| runs.iter().rposition(shows))
}
