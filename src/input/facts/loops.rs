//! Gives a run's loops their quality. Without loop files, the analysed loops are all that it has.

use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::quality::Analysed;
use crate::model::{Run, profile};
use crate::schema::{LoopRow, Record};
use foldhash::HashMap;

/// Fails if the loop files do not agree with the `analysed` loops, which then take their place.
pub(super) fn add_quality(run: &mut Run, analysed: Vec<Analysed>) -> Result<(), Unusable> {
    let whole_s: f64 = run.threads().map(|(.., thread)| thread.time_s()).sum();
    let timed =
        |Analysed { row, coverage_pct }| LoopRow { sum_s: coverage_pct / 100.0 * whole_s, ..row };
    let analysed: Vec<_> = analysed.into_iter().map(timed).collect();

    let loops = &mut run.profile.loops;
    let places: HashMap<_, _> =
        loops.iter().zip(0..).map(|(own, at)| ((own.module.clone(), own.loop_id), at)).collect();
    let place_of = |row: &LoopRow| {
        let at: usize = *places.get(&(row.module.clone(), row.loop_id))?;
        // Coverage is rounded, and counts the threads that MAQAO hides.
        (loops[at].sum_s >= 0.95 * row.sum_s - 0.001 * whole_s - 0.05).then_some(at)
    };
    let mut outcome = Ok(());
    match analysed.iter().map(place_of).collect::<Option<Vec<_>>>() {
        Some(places) => {
            places.into_iter().zip(&analysed).for_each(|(at, row)| loops[at].fill_from(row))
        }
        None => {
            if !loops.is_empty() {
                outcome = Err("they lack time that MAQAO's summary of the loops has".into());
            }
            *loops = analysed;
        }
    }
    profile::price_loops(run);
    outcome
}
