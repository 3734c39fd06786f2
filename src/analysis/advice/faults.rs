//! Which findings of different runs are the same fault, though a loop's lines move between builds.

use crate::analysis::diagnosis::{Finding, Scope};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::model::location::{self, Lines};

/// A loop is compared with so many earlier ones. That bounds the work if every build has new lines.
const MOST_LOOPS: usize = 50;

/// A finding, or a trace of one, in one run.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a, 'f> {
    pub run: &'a RunRow<'a>,
    pub finding: &'f Finding,
}

impl<'f> Sighting<'_, 'f> {
    pub fn is_listed(&self) -> bool {
        !self.finding.is_trace
    }

    fn lines(self) -> Option<Lines<'f>> {
        location::longest(self.finding.location.as_deref()?)
    }
}

/// The sightings of each fault. Those of one run must be next to each other in `sightings`.
pub(super) fn gather<'a, 'f>(sightings: Vec<Sighting<'a, 'f>>) -> Vec<Vec<Sighting<'a, 'f>>> {
    let key = |finding: &'f Finding| (finding.kind, finding.scope, &finding.subject);
    let mut by_subject = groups::gather(sightings, |sighting| key(sighting.finding));
    by_subject.sort_by_key(|sightings| key(sightings[0].finding));
    let mut faults = Vec::new();
    for sightings in by_subject {
        if sightings[0].finding.scope == Scope::Loop {
            faults.extend(gather_by_loop(&sightings));
        } else {
            faults.push(sightings);
        }
    }
    faults
}

/// How well the lines of two loops agree. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    SameLines,
    /// These two hold the difference of the loops' lengths.
    Overlapping(u32),
    SameFile(u32),
}

/// Tells apart the loops of one function. Each loop of a run joins the most alike of the known loops
/// that the run does not have yet.
fn gather_by_loop<'a, 'f>(sightings: &[Sighting<'a, 'f>]) -> Vec<Vec<Sighting<'a, 'f>>> {
    let mut loops: Vec<Vec<Sighting<'a, 'f>>> = Vec::new();
    for of_run in sightings.chunk_by(|a, b| a.run.index == b.run.index) {
        let mut candidates = Vec::new();
        for (number, &sighting) in of_run.iter().enumerate() {
            for (known, earlier) in loops.iter().enumerate().rev().take(MOST_LOOPS) {
                if let Some(likeness) = earlier.last().and_then(|&last| likeness(sighting, last)) {
                    candidates.push((likeness, number, known));
                }
            }
        }
        candidates.sort_unstable();
        let mut matches = vec![None; of_run.len()];
        for (_, number, known) in candidates {
            if matches[number].is_none() && !matches.contains(&Some(known)) {
                matches[number] = Some(known);
            }
        }
        for (&sighting, known) in of_run.iter().zip(matches) {
            match known {
                Some(known) => loops[known].push(sighting),
                None => loops.push(vec![sighting]),
            }
        }
    }
    loops
}

/// `None` if they cannot be the same loop.
fn likeness(a: Sighting<'_, '_>, b: Sighting<'_, '_>) -> Option<Likeness> {
    if a.finding.location == b.finding.location {
        return Some(Likeness::SameLines);
    }
    let a_lines = a.lines()?;
    let b_lines = b.lines().filter(|lines| lines.file == a_lines.file)?;
    let length = |lines: Lines<'_>| lines.last.saturating_sub(lines.first);
    let difference = length(a_lines).abs_diff(length(b_lines));
    if a_lines.overlap(b_lines) {
        return Some(Likeness::Overlapping(difference));
    }
    // The runs of one experiment have the same source, so no loop moves between them.
    let is_one_experiment = a.run.started_at.is_some() && a.run.started_at == b.run.started_at;
    (!is_one_experiment).then_some(Likeness::SameFile(difference))
}
