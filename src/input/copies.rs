//! Makes one run of its copies: the same page in a folder, in an archive, pasted as text.

use super::Warnings;
use crate::base::error::{Result, Warning};
use crate::base::spool::Spool;
use crate::model::copies::{RunCopy, absorb};
use crate::model::labels::Given;
use crate::model::{RunId, short_id};
use rayon::prelude::*;
use std::cmp::Reverse;

fn place(copy: &RunCopy) -> (&str, i32, RunId) {
    (
        &copy.sighting.occasion.source,
        copy.sighting.occasion.index,
        copy.run.id,
    )
}

/// The richest copy of each run with what the others add, in the order of their sources.
pub(super) fn merge(
    mut copies: Vec<RunCopy>,
    spool: &Spool,
    warnings: &mut Warnings,
) -> Result<Vec<RunCopy>> {
    // The earliest of twins comes first, and so keeps its id. Undated copies come last.
    let time = |copy: &RunCopy| {
        let occasion = &copy.sighting.occasion;
        (
            copy.run.id.kin(),
            occasion.started_at.is_none(),
            occasion.started_at,
            occasion.index,
        )
    };
    copies.par_sort_unstable_by(|a, b| (time(a), place(a)).cmp(&(time(b), place(b))));
    let (mut merged, mut copies) = (Vec::new(), copies.into_iter().peekable());
    while let Some(first) = copies.next() {
        let (kin, mut runs) = (first.run.id.kin(), vec![vec![first]]);
        while let Some(copy) = copies.next_if(|copy| copy.run.id.kin() == kin) {
            sort_in(copy, &mut runs);
        }
        let mut taken = Vec::new();
        for of_run in runs {
            merged.push(unite(of_run, spool, warnings)?.among_twins(&mut taken, spool)?);
        }
    }
    merged.par_sort_unstable_by(|a, b| place(a).cmp(&place(b)));
    Ok(merged)
}

/// Adds `copy` to the copies of the nearest run that it can be of, or begins another.
fn sort_in(copy: RunCopy, runs: &mut Vec<Vec<RunCopy>>) {
    let own = &copy.sighting.occasion;
    let possible = runs.iter_mut().filter(|run| {
        !run.iter()
            .any(|other| own.is_other_than(&other.sighting.occasion))
    });
    match possible.min_by_key(|run| own.distance(&run[0].sighting.occasion)) {
        Some(run) => run.push(copy),
        None => runs.push(vec![copy]),
    }
}

/// The richest of the `copies` of one run, with what the others know besides and their labels.
fn unite(mut copies: Vec<RunCopy>, spool: &Spool, warnings: &mut Warnings) -> Result<RunCopy> {
    let richness = |copy: &RunCopy| {
        let (details, columns) = copy.sighting.knowledge.rank();
        Reverse((details, columns as usize + copy.names))
    };
    copies.sort_by(|a, b| (richness(a), place(a)).cmp(&(richness(b), place(b))));
    let mut best = copies.remove(0);
    for RunCopy {
        run: other,
        sighting,
        ..
    } in copies
    {
        let own = &best.sighting;
        warnings.add(
            &sighting.occasion.source,
            label_conflict(own.id, &own.labels, &sighting.labels),
        );
        if sighting.knowledge.adds_to(&own.knowledge) || sighting.labels.adds_to(&own.labels) {
            let (mut run, mut labels) = (best.run.load()?, own.labels.clone());
            absorb(&mut run, other.load()?);
            sighting.labels.add_to(&mut run.facts);
            labels.unite(&sighting.labels);
            best = RunCopy::new(own.id, run, labels, spool)?;
        }
    }
    Ok(best)
}

/// The warning that two copies of a run are labelled differently.
pub(crate) fn label_conflict(id: RunId, kept: &Given, other: &Given) -> Option<Warning> {
    let names = Some(kept.conflicts(other))
        .filter(|names| !names.is_empty())?
        .join(", ");
    let message = format!(
        "run {} keeps its own {names}, of which this copy has another; `ovq label` changes it",
        short_id(&id.to_string())
    );
    Some(Warning::new(format!("labels {names}"), message))
}
