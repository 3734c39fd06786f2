//! Which findings of a group's runs are one fault, though a loop's lines move between builds.

use crate::analysis::diagnosis::{Fault, Finding};
use crate::analysis::groups;
use crate::analysis::run::Run;
use crate::model::location::{self, Lines};

/// A finding of one run.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub run: Run<'a>,
    pub finding: &'a Finding,
    /// Whether it is too small to list.
    pub is_trace: bool,
}

impl<'a> Instance<'a> {
    fn lines(self) -> Option<Lines<'a>> {
        location::longest(self.finding.location.as_deref()?)
    }
}

/// The instances of each fault. `all` has those of each run together.
pub(super) fn gather<'a>(all: Vec<Instance<'a>>) -> Vec<Vec<Instance<'a>>> {
    let mut alike = groups::gather(all, |own| (own.finding.kind, &own.finding.subject));
    alike.sort_by_key(|own| (own[0].finding.kind, &own[0].finding.subject));
    let faults = |own: Vec<Instance<'a>>| {
        if own[0].finding.kind == Fault::Vectorise {
            by_loop(&own)
        } else {
            vec![own]
        }
    };
    alike.into_iter().flat_map(faults).collect()
}

/// Tells apart the loops of one function. A run's loop is the known one with its lines, else one
/// that they overlap, else the one of its file that is nearest in length and that the run lacks.
fn by_loop<'a>(all: &[Instance<'a>]) -> Vec<Vec<Instance<'a>>> {
    /// Bounds the work if every build has other lines.
    const MOST_LOOPS: usize = 50;
    let mut loops = Vec::<Vec<Instance<'a>>>::new();
    for of_run in all.chunk_by(|a, b| a.run.index == b.run.index) {
        let mut pairs = Vec::new();
        for (at, own) in of_run.iter().enumerate() {
            let known = loops.iter().enumerate().rev().take(MOST_LOOPS);
            for (place, instances) in known {
                let apart = instances.last().and_then(|&last| distance(*own, last));
                pairs.extend(apart.map(|apart| (apart, at, place)));
            }
        }
        pairs.sort_unstable();
        let mut places = vec![None; of_run.len()];
        for (_, at, place) in pairs {
            if places[at].is_none() && !places.contains(&Some(place)) {
                places[at] = Some(place);
            }
        }
        for (&own, place) in of_run.iter().zip(places) {
            match place {
                Some(place) => loops[place].push(own),
                None => loops.push(vec![own]),
            }
        }
    }
    loops
}

/// `None` if they cannot be one loop.
fn distance(a: Instance<'_>, b: Instance<'_>) -> Option<(u8, u32)> {
    if a.finding.location == b.finding.location {
        return Some((0, 0));
    }
    let (own, other) = a
        .lines()
        .zip(b.lines())
        .filter(|(own, other)| own.file == other.file)?;
    let length = |lines: Lines<'_>| lines.last.saturating_sub(lines.first);
    let difference = length(own).abs_diff(length(other));
    match own.overlap(other) {
        true => Some((1, difference)),
        // The runs of one experiment are of one source.
        false => (a.run.started_at.is_none() || a.run.started_at != b.run.started_at)
            .then_some((2, difference)),
    }
}
