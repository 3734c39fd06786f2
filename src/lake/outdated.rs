//! Lets a part of an older format answer as it would after its upgrade.

use super::run_group::RunGroup;
use super::{Part, part};
use crate::base::error::Result;
use crate::model::{RunId, derived, metrics};
use crate::schema::{LakeTable, Metrics, RunFacts};
use arrow_array::RecordBatch;
use foldhash::{HashMap, HashSet};
use std::ops::Range;

/// What an upgrade would change in a part.
pub(super) struct Corrections {
    /// Its rows of `runs`.
    rows: Vec<RecordBatch>,
    /// The runs that would have more helpers.
    with_more_helpers: HashSet<RunId>,
}

impl Part {
    /// Its rows of `runs`, as an upgrade would write them.
    pub(super) fn corrected_rows(&self) -> Result<Vec<RecordBatch>> {
        Ok(self.corrections()?.rows.clone())
    }

    /// Whether an upgrade would change the threads of a run at these `places`.
    pub(super) fn has_corrected_threads(&self, places: Range<usize>) -> Result<bool> {
        if !self.is_outdated() {
            return Ok(false);
        }
        let corrected = &self.corrections()?.with_more_helpers;
        let runs = &self.runs[places];
        Ok(runs.iter().any(|run| corrected.contains(&run.id)))
    }

    fn corrections(&self) -> Result<&Corrections> {
        if let Some(known) = self.corrections.get() {
            return Ok(known);
        }
        let corrections = self.find_corrections()?;
        Ok(self.corrections.get_or_init(|| corrections))
    }

    fn find_corrections(&self) -> Result<Corrections> {
        let mut rows: Vec<(RunFacts, Metrics)> =
            part::run_rows(&self.runs_file).map_err(|error| self.runs_file.blame(error))?;
        let mut outdated_rows = HashMap::default();
        for (place, (id, (facts, stored))) in self.ids().zip(&rows).enumerate() {
            if !derived::is_up_to_date(facts, stored, self.footer.format) {
                outdated_rows.insert(id, place);
            }
        }
        let mut with_more_helpers = HashSet::default();
        if !outdated_rows.is_empty() {
            self.for_each_run(&|id| outdated_rows.contains_key(&id), true, |id, run| {
                let (facts, stored) = &mut rows[outdated_rows[&id]];
                if facts.workers != run.facts.workers {
                    with_more_helpers.insert(id);
                }
                *stored = metrics::of(&run);
                *facts = run.facts;
                Ok(())
            })?;
        }
        let batches = RunGroup::of_rows(rows).batches(LakeTable::Runs)?;
        Ok(Corrections {
            rows: batches.collect::<Result<_>>()?,
            with_more_helpers,
        })
    }
}
