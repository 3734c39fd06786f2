//! What the lake knows of a run, found without reading the run whole.

use super::Part;
use super::part::{self, corrupt};
use crate::base::error::Result;
use crate::model::RunId;
use crate::model::identity::{Occasion, PAGELESS, Twin};
use crate::model::knowledge::{Details, Knowledge, LoopDetails};
use crate::model::profile::Origin;
use crate::schema::{LakeTable, RunFacts, Value};
use crate::table::cells::{Cells, cells_in};
use foldhash::HashMap;
use rayon::prelude::*;

#[derive(Clone)]
pub(crate) struct StoredRun {
    pub id: RunId,
    pub facts: RunFacts,
    pub knowledge: Knowledge,
}

impl StoredRun {
    pub(super) fn as_twin(&self) -> Twin {
        Twin {
            id: self.id,
            occasion: Occasion::from_facts(&self.facts),
        }
    }
}

/// Gathers the [`Details`] of a part's runs from a few columns of each table.
struct Survey<'a> {
    part: &'a Part,
    details: HashMap<RunId, Details>,
}

fn count(cell: Value<'_>) -> u32 {
    cell.as_f64().unwrap_or(0.0) as u32
}

impl Survey<'_> {
    fn categories(&mut self) -> Result<()> {
        let columns = ["wait_pct", "io_pct"];
        self.for_each_row(LakeTable::Runs, columns, |details, [wait, io]| {
            details.has_useful = !wait.is_null();
            details.has_categories = !io.is_null();
        })
    }

    fn functions(&mut self) -> Result<()> {
        let columns = ["origin", "function_threads"];
        self.for_each_row(
            LakeTable::Functions,
            columns,
            |details, [origin, threads]| {
                details.origin = origin.as_str().and_then(Origin::named);
                details.function_listings =
                    details.function_listings.saturating_add(count(threads));
            },
        )
    }

    fn loops(&mut self) -> Result<()> {
        let columns = [
            "loop_threads",
            "vector_speedup",
            "causes",
            "is_atomic",
            "divider_speedup",
        ];
        self.for_each_row(LakeTable::Loops, columns, |details, cells| {
            let [threads, vector_speedup, causes, is_atomic, divider_speedup] = cells;
            details.add_loop(&LoopDetails {
                threads: count(threads),
                is_analysed: !vector_speedup.is_null(),
                is_explained: !causes.is_null(),
                is_inspected: !is_atomic.is_null() || !divider_speedup.is_null(),
            });
        })
    }

    fn labels(&mut self) -> Result<()> {
        let columns = ["mpi_rank", "thread_index"];
        self.for_each_row(LakeTable::Threads, columns, |details, [rank, index]| {
            details.labels += u32::from(!rank.is_null()) + u32::from(!index.is_null());
        })
    }

    /// Calls `note` with the details of a row's run and its cells in `columns`. A column that the
    /// part's format lacks is null.
    fn for_each_row<const N: usize>(
        &mut self,
        table: LakeTable,
        columns: [&str; N],
        note: impl Fn(&mut Details, [Value<'_>; N]),
    ) -> Result<()> {
        let Some(file) = self.part.open(table)? else {
            return Ok(());
        };
        let mut names = vec!["run_id"];
        names.extend(columns);
        for batch in file.batches(file.all_groups(), Some(&names)) {
            let batch = batch?;
            let ids = cells_in(&batch, "run_id").map_err(|reason| file.blame(corrupt(reason)))?;
            let columns = columns.map(|name| cells_in(&batch, name).unwrap_or(Cells::Nulls));
            for row in 0..batch.num_rows() {
                let details = self.details.entry(part::run_id(ids.get(row))?).or_default();
                note(details, columns.each_ref().map(|cells| cells.get(row)));
            }
        }
        Ok(())
    }
}

impl Part {
    pub(super) fn stored_runs(&self) -> Result<Vec<StoredRun>> {
        let rows = part::run_facts(&self.runs_file).map_err(|error| self.runs_file.blame(error))?;
        let mut survey = Survey {
            part: self,
            details: HashMap::default(),
        };
        survey.categories()?;
        survey.functions()?;
        survey.loops()?;
        if rows.iter().any(|facts| facts.dialect == PAGELESS) {
            survey.labels()?;
        }
        let details = survey.details;
        let runs = self.runs.par_iter().zip(rows).map(|(run, facts)| {
            let details = details.get(&run.id).copied().unwrap_or_default();
            StoredRun {
                id: run.id,
                knowledge: Knowledge::new(&facts, details),
                facts,
            }
        });
        Ok(runs.collect())
    }
}
