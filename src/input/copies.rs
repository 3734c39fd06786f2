//! Makes one run of its copies: the same page in a folder, in an archive, pasted as text.

use super::Warnings;
use crate::base::error::{Result, Warning};
use crate::base::spool::Spool;
use crate::model::copies::RunCopy;
use crate::model::labels::Given;
use crate::model::merge::merged;
use crate::model::{RunId, short_id};
use itertools::Itertools;
use rayon::prelude::*;
use std::cmp::{Ordering, Reverse};

/// Orders copies by where they were found.
fn by_source(first: &RunCopy, second: &RunCopy) -> Ordering {
    let [a, b] = [first, second].map(|copy| &copy.sighting.occasion);
    (&a.source, a.index, first.run.id).cmp(&(&b.source, b.index, second.run.id))
}

/// The richest copy of each run with what the others add, in the order of their sources.
pub(super) fn merge(
    mut copies: Vec<RunCopy>,
    spool: &Spool,
    warnings: &mut Warnings,
) -> Result<Vec<RunCopy>> {
    // The earliest of twins comes first, and so keeps its id.
    let time = |copy: &RunCopy| (copy.run.id.kin(), copy.sighting.occasion.order_in_time());
    copies.par_sort_unstable_by(|a, b| time(a).cmp(&time(b)).then_with(|| by_source(a, b)));
    let mut runs = Vec::new();
    for (_, with_same_threads) in &copies.into_iter().chunk_by(|copy| copy.run.id.kin()) {
        let mut twins = Vec::new();
        for copy in with_same_threads {
            add_to_nearest(copy, &mut twins);
        }
        let mut taken_ids = Vec::new();
        for copies_of_run in twins {
            let run = unite(copies_of_run, spool, warnings)?;
            runs.push(run.among_twins(&mut taken_ids, spool)?);
        }
    }
    runs.par_sort_unstable_by(by_source);
    Ok(runs)
}

/// Adds `copy` to the copies of the nearest twin that it can be of, or begins another twin.
fn add_to_nearest(copy: RunCopy, twins: &mut Vec<Vec<RunCopy>>) {
    let occasion = &copy.sighting.occasion;
    let is_other = |other: &RunCopy| occasion.is_other_than(&other.sighting.occasion);
    let distance = |other: &RunCopy| occasion.distance(&other.sighting.occasion);
    let nearest = twins
        .iter_mut()
        .filter(|copies| !copies.iter().any(is_other))
        .min_by_key(|copies| copies.iter().map(distance).min());
    match nearest {
        Some(copies) => copies.push(copy),
        None => twins.push(vec![copy]),
    }
}

/// A key that puts the copy which knows most first.
fn richest_first(copy: &RunCopy) -> impl Ord + use<> {
    let mut rank = copy.sighting.knowledge.rank();
    rank.columns += copy.names;
    Reverse(rank)
}

/// The richest of the `copies` of one run, with what the others know besides and their labels.
fn unite(mut copies: Vec<RunCopy>, spool: &Spool, warnings: &mut Warnings) -> Result<RunCopy> {
    copies.sort_by(|a, b| {
        let by_richness = richest_first(a).cmp(&richest_first(b));
        by_richness.then_with(|| by_source(a, b))
    });
    let mut united = copies.remove(0);
    for copy in copies {
        let known = &united.sighting;
        let new = &copy.sighting;
        let conflict = label_conflict(known.id, &known.labels, &new.labels);
        warnings.add(&new.occasion.source, conflict);
        if new.knowledge.adds_to(&known.knowledge) || new.labels.adds_to(&known.labels) {
            let mut run = merged(united.run.load()?, copy.run.load()?);
            new.labels.add_to(&mut run.facts);
            let mut labels = known.labels.clone();
            labels.unite(&new.labels);
            united = RunCopy::new(known.id, run, labels, spool)?;
        }
    }
    Ok(united)
}

/// The warning that two copies of a run are labelled differently.
pub(crate) fn label_conflict(id: RunId, kept: &Given, other: &Given) -> Option<Warning> {
    let names = kept.conflicts(other).join(", ");
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "run {} keeps its own {names}, although this copy has another value; `ovq label` changes it",
        short_id(&id.to_string())
    );
    Some(Warning::new(format!("labels {names}"), message))
}
