//! `divide`: a loop waits for the unit that does divisions and square roots.

use super::{Case, Finding, Kind};
use crate::analysis::diagnosis::loops::LoopPlace;

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    case.loop_places()
        .iter()
        .filter(|place| place.by_multiplying.gain_s > 0.0)
        .map(|place| in_loop(case, place))
        .collect()
}

fn in_loop(case: &Case<'_>, place: &LoopPlace) -> Finding {
    let saving = place.by_multiplying;
    let advice = format!(
        "The loop took {}. Its divisions or square roots limit it, and without them it would be \
         about {:.1} times as fast. Where a divisor repeats, compute its reciprocal once and \
         multiply by that.",
        case.part(saving.time_s),
        saving.speedup()
    );
    let family = place.family.as_deref().unwrap_or("");
    Finding::new(Kind::Divide, family, saving.gain_s, advice).in_loop(place.location.as_deref())
}
