//! Chooses among copies of a run: the same page in a folder, in an archive, pasted as text.

use super::{Warnings, stated_epoch};
use crate::base::error::Warning;
use crate::model::{Run, RunId, short_id};
use crate::schema::{Field, Record, RunFacts, Timestamp};
use crate::base::spool::HeldRun;
use rayon::prelude::*;
use std::cmp::Reverse;

pub(crate) struct RunCopy {
    pub run: HeldRun,
    pub source: String,
    pub epoch: Option<Timestamp>,
    run_index: i32,
    /// Whether it has `useful_s`, and how many run columns it fills.
    richness: (bool, usize),
}

impl RunCopy {
    pub(super) fn new(held: HeldRun, run: Run) -> Self {
        let has_useful = run.threads().next().is_some_and(|(.., thread)| thread.useful_s.is_some());
        let filled =
            RunFacts::COLUMNS.iter().filter(|column| !(column.get)(&run.facts).is_null()).count();
        let (epoch, run_index) = (stated_epoch(&run.facts), run.facts.run_index);
        Self {
            run: held,
            source: run.facts.source,
            epoch,
            run_index,
            richness: (has_useful, filled),
        }
    }

    fn place(&self) -> (&str, i32, RunId) {
        (&self.source, self.run_index, self.run.id)
    }
}

/// The best copy of each run, in the order of their sources.
pub(super) fn best(mut copies: Vec<RunCopy>, warnings: &mut Warnings) -> Vec<RunCopy> {
    copies.par_sort_by(|a, b| {
        (a.run.id, Reverse(a.richness), a.place()).cmp(&(b.run.id, Reverse(b.richness), b.place()))
    });
    for same in copies.chunk_by(|a, b| a.run.id == b.run.id) {
        let mut dated = same.iter().filter(|copy| copy.epoch.is_some());
        if let Some(first) = dated.next()
            && let Some(other) = dated.find(|copy| copy.epoch != first.epoch)
        {
            warnings.add(&other.source, conflict(other, &first.source, first.epoch));
        }
    }
    copies.dedup_by_key(|copy| copy.run.id);
    copies.par_sort_by(|a, b| a.place().cmp(&b.place()));
    copies
}

/// Two runs with the same threads and times but different Universal Timestamps may be two runs.
pub(crate) fn conflict(
    copy: &RunCopy,
    other_source: &str,
    other_epoch: Option<Timestamp>,
) -> Option<Warning> {
    let (own, other) = copy.epoch.zip(other_epoch).filter(|(own, other)| own != other)?;
    let (id, own, other) = (copy.run.id.to_string(), own.to_value(), other.to_value());
    let message = format!(
        "counted as a copy of run {} in {other_source}, though their \
         Universal Timestamps differ ({own} and {other})",
        short_id(&id)
    );
    Some(Warning::new(id, message))
}
