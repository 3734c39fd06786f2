//! Where a question finds its runs: in a lake's snapshot, or in reports that have just been read.

use super::part::{self, FileReader};
use super::{Part, Snapshot};
use crate::base::error::{Doing, Error, Result};
use crate::model::{Run, RunId, SpooledRun};
use crate::schema::{LakeTable, Spec};
use crate::table::rows;
use crate::table::run_group::{RunGroup, spread_out};
use arrow_array::{BooleanArray, RecordBatch};
use foldhash::HashSet;
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

pub(crate) trait Source: Sync {
    /// The runs that count, each once. A run's place is its number among them.
    fn run_count(&self) -> usize;

    /// The rows of `runs`, with at least these columns. If ascending `places` are given, a batch
    /// that has none of them may lack its columns.
    fn run_columns(&self, names: &[&str], places: Option<&[u32]>) -> Result<Vec<RecordBatch>>;

    /// The row groups of a stored table that have rows of a run whose place `is_chosen`.
    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>>;

    /// Calls `take` on the runs that are `wanted`, whole and in the order of their places.
    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()>;

    /// The runs that may have functions or loops.
    fn profiled_runs(&self) -> HashSet<RunId>;

    /// What a reader must be told of its state.
    fn warning(&self) -> Option<String> {
        None
    }
}

pub(crate) struct GroupRun {
    pub id: RunId,
    pub threads: usize,
    /// `None` if its rows are not wanted.
    pub place: Option<u32>,
}

/// The rows that some whole runs have in one table.
pub(crate) struct RowGroup<'a> {
    pub runs: Vec<GroupRun>,
    rows: Rows<'a>,
}

enum Rows<'a> {
    InFile { file: Arc<FileReader>, group: usize },
    InSpool { table: LakeTable, runs: &'a [SpooledRun] },
}

impl RowGroup<'_> {
    /// All its rows, with at least those of the columns `names` that its format has.
    pub fn read(&self, names: &[&str]) -> Result<RecordBatch> {
        match &self.rows {
            Rows::InFile { file, group } => file.read_whole(*group, names),
            Rows::InSpool { table, runs } if table.is_of_profile() => {
                let runs = runs.iter().filter(|run| run.has_profile()).map(SpooledRun::load);
                let batches = rows::of_profiles(*table, &runs.collect::<Result<Vec<_>>>()?)?;
                let schema = crate::table::arrow_schema(&crate::table::Heading::all_of(*table));
                arrow_select::concat::concat_batches(&schema, &batches).doing("build a batch")
            }
            Rows::InSpool { table, runs } => {
                batch_of(&RunGroup::load(runs, *table)?, *table, names)
            }
        }
    }

    /// Names its file in an error.
    pub fn blame(&self, error: Error) -> Error {
        match &self.rows {
            Rows::InFile { file, .. } => file.blame(error),
            Rows::InSpool { .. } => error,
        }
    }

    fn is_wanted(&self) -> bool {
        self.runs.iter().any(|run| run.place.is_some())
    }
}

/// Some columns of `runs` or `threads`, and `threads` so that there is always one.
fn batch_of(group: &RunGroup, table: LakeTable, names: &[&str]) -> Result<RecordBatch> {
    let is_wanted = |spec: &&Spec| spec.name == "threads" || names.contains(&spec.name);
    let column = |spec: &Spec| Ok((spec.name, spread_out(group.column(table, spec)?)?));
    let columns = table.columns().into_iter().filter(is_wanted).map(column);
    RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>>>()?).doing("build a batch")
}

/// Runs that are in no lake.
pub(crate) struct Unstored {
    pub runs: Vec<SpooledRun>,
    /// Their rows of `runs`, from the first question on.
    rows: OnceLock<Vec<RunGroup>>,
}

impl Unstored {
    pub fn new(runs: Vec<SpooledRun>) -> Self {
        Self { runs, rows: OnceLock::new() }
    }
}

impl Source for Unstored {
    fn run_count(&self) -> usize {
        self.runs.len()
    }

    fn run_columns(&self, names: &[&str], _places: Option<&[u32]>) -> Result<Vec<RecordBatch>> {
        let groups = match self.rows.get() {
            Some(groups) => groups,
            None => {
                let groups = self
                    .runs
                    .par_chunks(1024)
                    .map(|runs| RunGroup::load(runs, LakeTable::Runs))
                    .collect::<Result<_>>()?;
                self.rows.get_or_init(|| groups)
            }
        };
        groups.par_iter().map(|group| batch_of(group, LakeTable::Runs, names)).collect()
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        let mut places = (0..).zip(is_chosen).map(|(place, is_chosen)| is_chosen.then_some(place));
        let mut groups = Vec::new();
        for runs in part::groups(&self.runs, table) {
            let placed = runs.iter().zip(&mut places);
            let placed =
                placed.map(|(run, place)| GroupRun { id: run.id, threads: run.threads, place });
            groups.push(RowGroup { runs: placed.collect(), rows: Rows::InSpool { table, runs } });
        }
        groups.retain(RowGroup::is_wanted);
        Ok(groups)
    }

    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        self.runs.iter().filter(|run| wanted(&run.id)).try_for_each(|run| take(run.id, run.load()?))
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        self.runs.iter().filter(|run| run.has_profile()).map(|run| run.id).collect()
    }
}

impl Source for Snapshot {
    fn run_count(&self) -> usize {
        self.parts
            .iter()
            .zip(&self.shadowed)
            .map(|(part, shadowed)| part.runs.len() - shadowed.len())
            .sum()
    }

    fn run_columns(&self, names: &[&str], places: Option<&[u32]>) -> Result<Vec<RecordBatch>> {
        let mut end = 0;
        let is_wanted = |(part, shadowed): (&Arc<Part>, &HashSet<RunId>)| {
            let start = end;
            end += (part.runs.len() - shadowed.len()) as u32;
            places.is_none_or(|places| {
                places
                    .get(places.partition_point(|place| *place < start))
                    .is_some_and(|place| *place < end)
            })
        };
        let wanted: Vec<_> = self.parts.iter().zip(&self.shadowed).map(is_wanted).collect();
        let of_part = |((part, shadowed), is_wanted): ((&Arc<Part>, &HashSet<RunId>), bool)| {
            let batches = part.run_columns(if is_wanted { names } else { &[] })?;
            if shadowed.is_empty() {
                return Ok(batches);
            }
            let mut counts = part.runs.iter().map(|(id, _)| Some(!shadowed.contains(id)));
            let counted = |batch: RecordBatch| {
                let is_kept: BooleanArray =
                    counts.by_ref().take(batch.num_rows()).collect::<Vec<_>>().into();
                arrow_select::filter::filter_record_batch(&batch, &is_kept).doing("build a batch")
            };
            batches.into_iter().map(counted).collect()
        };
        Ok(self
            .parts
            .par_iter()
            .zip(&self.shadowed)
            .zip(wanted)
            .map(of_part)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        let mut next_place =
            (0..).zip(is_chosen).map(|(place, is_chosen)| is_chosen.then_some(place));
        let mut parts = Vec::new();
        for (part, shadowed) in self.parts.iter().zip(&self.shadowed) {
            let place = |(id, _): &(RunId, usize)| {
                if shadowed.contains(id) { None } else { next_place.next()? }
            };
            let places: Vec<_> = part.runs.iter().map(place).collect();
            if places.iter().any(Option::is_some) {
                parts.push((part, places));
            }
        }
        let groups = parts.par_iter().map(|(part, places)| groups_of(part, table, places));
        Ok(groups
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .filter(RowGroup::is_wanted)
            .collect())
    }

    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        self.for_each_run(wanted, true, take)
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        let profiled = self.parts.iter().filter(|part| part.has_profiles());
        profiled.flat_map(|part| &part.runs).map(|(id, _)| *id).collect()
    }

    fn warning(&self) -> Option<String> {
        Snapshot::warning(self)
    }
}

fn groups_of(
    part: &Part,
    table: LakeTable,
    places: &[Option<u32>],
) -> Result<Vec<RowGroup<'static>>> {
    let Some(file) = part.open(table)? else { return Ok(Vec::new()) };
    let run_at =
        |at: usize| GroupRun { id: part.runs[at].0, threads: part.runs[at].1, place: places[at] };
    let groups = part.group_runs(table, &file)?.into_iter().enumerate();
    let rows = |group| Rows::InFile { file: file.clone(), group };
    Ok(groups
        .map(|(group, runs)| RowGroup { runs: runs.map(run_at).collect(), rows: rows(group) })
        .collect())
}
