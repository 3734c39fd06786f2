//! Where a question finds its runs: in a lake's snapshot, or in reports that have just been read.

use super::part::{self, FileReader, corrupt};
use super::{Part, Snapshot, export};
use crate::base::error::{Doing, Error, Result};
use crate::lake::records;
use crate::lake::run_group::{RunGroup, spread_out};
use crate::model::{Run, RunId, SpooledRun};
use crate::schema::{LakeTable, Spec};
use crate::store::destination::write_file;
use crate::table::cells::cells_in;
use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) trait Source: Sync {
    /// The runs that count, each once. `is_chosen` has an entry for each, in their order.
    fn run_count(&self) -> usize;

    /// The chosen rows of `runs`, with at least these columns.
    fn run_columns(&self, names: &[&str], is_chosen: &[bool]) -> Result<Vec<RecordBatch>>;

    /// The row groups of a stored table that have rows of a chosen run.
    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>>;

    /// Calls `take` on the runs that are `wanted`, whole and in their order.
    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()>;

    /// A stored table as checked Parquet files on this machine. Copies go into `folder`.
    fn files(&self, table: LakeTable, folder: &Path) -> Result<Vec<PathBuf>>;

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
    /// Its number among the chosen runs, if it is one.
    pub number: Option<u32>,
}

/// For each run, its number among the chosen ones.
fn numbers(is_chosen: &[bool]) -> impl Iterator<Item = Option<u32>> {
    let mut numbers = 0..;
    is_chosen
        .iter()
        .map(move |is_chosen| is_chosen.then(|| numbers.next())?)
}

/// The rows of `batches` that are to be kept.
fn keeping(batches: Vec<RecordBatch>, mut is_kept: &[bool]) -> Result<Vec<RecordBatch>> {
    if !is_kept.contains(&false) {
        return Ok(batches);
    }
    let filtered = |batch: RecordBatch| {
        let own = is_kept.split_off(..batch.num_rows()).unwrap_or_default();
        filter_record_batch(&batch, &BooleanArray::from(own.to_vec())).doing("build a batch")
    };
    batches.into_iter().map(filtered).collect()
}

/// The rows that some whole runs have in one table.
pub(crate) struct RowGroup<'a> {
    pub runs: Vec<GroupRun>,
    rows: Rows<'a>,
}

enum Rows<'a> {
    InFile {
        file: Arc<FileReader>,
        group: usize,
        table: LakeTable,
        part: &'a Part,
    },
    InSpool {
        table: LakeTable,
        runs: &'a [SpooledRun],
    },
    /// Of an older format, with threads that are helpers today.
    Corrected { table: LakeTable, part: &'a Part },
}

impl RowGroup<'_> {
    /// All its rows, with at least those of the columns `names` that its format has.
    pub fn read(&self, names: &[&str]) -> Result<RecordBatch> {
        match &self.rows {
            // Older formats did not store `time_pct`, which follows from the run's threads.
            Rows::InFile { table, part, .. }
                if part.is_outdated() && names.contains(&"time_pct") =>
            {
                self.computed_anew(*table, part)
            }
            Rows::InFile { file, group, .. } => file.read_whole(*group, names),
            Rows::InSpool { table, runs } if table.is_of_profile() => {
                let runs = runs
                    .iter()
                    .filter(|run| run.has_profile())
                    .map(SpooledRun::load);
                joined(
                    *table,
                    &records::of_profiles(*table, &runs.collect::<Result<Vec<_>>>()?)?,
                )
            }
            Rows::Corrected { table, part } => self.computed_anew(*table, part),
            Rows::InSpool { table, runs } => {
                batch_of(&RunGroup::load(runs, *table)?, *table, names)
            }
        }
    }

    /// Its rows as an upgrade would write them.
    fn computed_anew(&self, table: LakeTable, part: &Part) -> Result<RecordBatch> {
        let ids = self.runs.iter().map(|run| run.id).collect();
        let batches = export::computed_anew(table, part, &ids)?;
        joined(table, &batches.collect::<Result<Vec<_>>>()?)
    }

    /// How many rows of `batch`, which has `run_id`, each of its runs has. They are in their order.
    pub fn rows_by_id(&self, batch: &RecordBatch) -> Result<Vec<usize>> {
        let ids = cells_in(batch, "run_id").map_err(corrupt)?;
        let (mut sizes, mut place) = (vec![0; self.runs.len()], 0);
        for row in 0..batch.num_rows() {
            if row == 0 || ids.get(row) != ids.get(row - 1) {
                let id = part::run_id(ids.get(row))?;
                let further_on = self.runs[place..].iter().position(|run| run.id == id);
                place += further_on
                    .ok_or_else(|| corrupt(format!("run {id} is not in its threads part")))?;
            }
            sizes[place] += 1;
        }
        Ok(sizes)
    }

    /// Names its file in an error.
    pub fn blame(&self, error: Error) -> Error {
        match &self.rows {
            Rows::InFile { file, .. } => file.blame(error),
            Rows::InSpool { .. } | Rows::Corrected { .. } => error,
        }
    }

    fn is_wanted(&self) -> bool {
        self.runs.iter().any(|run| run.number.is_some())
    }
}

fn joined(table: LakeTable, batches: &[RecordBatch]) -> Result<RecordBatch> {
    let schema = crate::table::arrow_schema(&crate::table::Heading::all_of(table));
    arrow_select::concat::concat_batches(&schema, batches).doing("build a batch")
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
        Self {
            runs,
            rows: OnceLock::new(),
        }
    }
}

impl Source for Unstored {
    fn run_count(&self) -> usize {
        self.runs.len()
    }

    fn run_columns(&self, names: &[&str], is_chosen: &[bool]) -> Result<Vec<RecordBatch>> {
        let groups = match self.rows.get() {
            Some(groups) => groups,
            None => {
                let load = |runs| RunGroup::load(runs, LakeTable::Runs);
                let groups = self
                    .runs
                    .par_chunks(1024)
                    .map(load)
                    .collect::<Result<_>>()?;
                self.rows.get_or_init(|| groups)
            }
        };
        let batches = groups
            .par_iter()
            .map(|group| batch_of(group, LakeTable::Runs, names));
        keeping(batches.collect::<Result<_>>()?, is_chosen)
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        let mut numbers = numbers(is_chosen);
        let mut groups = Vec::new();
        for runs in part::groups(&self.runs, table) {
            let numbered = runs.iter().zip(&mut numbers);
            let numbered = numbered.map(|(run, number)| GroupRun {
                id: run.id,
                threads: run.threads,
                number,
            });
            groups.push(RowGroup {
                runs: numbered.collect(),
                rows: Rows::InSpool { table, runs },
            });
        }
        groups.retain(RowGroup::is_wanted);
        Ok(groups)
    }

    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        self.runs
            .iter()
            .filter(|run| wanted(&run.id))
            .try_for_each(|run| take(run.id, run.load()?))
    }

    fn files(&self, table: LakeTable, folder: &Path) -> Result<Vec<PathBuf>> {
        let path = folder.join(format!("{}.parquet", table.name()));
        write_file(&path, |out| part::write_table(table, &self.runs, out)).map(|()| vec![path])
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        self.runs
            .iter()
            .filter(|run| run.has_profile())
            .map(|run| run.id)
            .collect()
    }
}

impl Source for Snapshot {
    fn run_count(&self) -> usize {
        let parts = self.parts.iter().zip(&self.shadowed);
        parts
            .map(|(part, shadowed)| part.runs.len() - shadowed.len())
            .sum()
    }

    fn run_columns(&self, names: &[&str], is_chosen: &[bool]) -> Result<Vec<RecordBatch>> {
        let of_part = |(part, numbers): &(&Part, Vec<Option<u32>>)| {
            keeping(
                part.run_columns(names)?,
                &Vec::from_iter(numbers.iter().map(Option::is_some)),
            )
        };
        let batches = self
            .chosen_parts(is_chosen)
            .par_iter()
            .map(of_part)
            .collect::<Result<Vec<_>>>();
        Ok(batches?.concat())
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        let parts = self.chosen_parts(is_chosen);
        let groups = parts
            .par_iter()
            .map(|(part, numbers)| groups_of(part, table, numbers));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        Ok(groups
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

    fn files(&self, table: LakeTable, folder: &Path) -> Result<Vec<PathBuf>> {
        let parts = self.parts.par_iter().zip(&self.shadowed);
        parts
            .filter_map(|part| export::file_of_part(table, part, folder).transpose())
            .collect()
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        let profiled = self.parts.iter().filter(|part| part.has_profiles());
        profiled
            .flat_map(|part| &part.runs)
            .map(|(id, _)| *id)
            .collect()
    }

    fn warning(&self) -> Option<String> {
        Snapshot::warning(self)
    }
}

impl Snapshot {
    /// The parts that have a chosen run, each with the [`numbers`] of its runs.
    fn chosen_parts(&self, is_chosen: &[bool]) -> Vec<(&Part, Vec<Option<u32>>)> {
        let (mut numbers, mut parts) = (numbers(is_chosen), Vec::new());
        for (part, shadowed) in self.parts.iter().zip(&self.shadowed) {
            let number = |(id, _): &(RunId, usize)| {
                if shadowed.contains(id) {
                    None
                } else {
                    numbers.next()?
                }
            };
            let own: Vec<_> = part.runs.iter().map(number).collect();
            if own.iter().any(Option::is_some) {
                parts.push((&**part, own));
            }
        }
        parts
    }
}

fn groups_of<'a>(
    part: &'a Part,
    table: LakeTable,
    numbers: &[Option<u32>],
) -> Result<Vec<RowGroup<'a>>> {
    let Some(file) = part.open(table)? else {
        return Ok(Vec::new());
    };
    let run_at = |at: usize| GroupRun {
        id: part.runs[at].0,
        threads: part.runs[at].1,
        number: numbers[at],
    };
    let groups = part.group_runs(table, &file)?.into_iter().enumerate();
    let row_group = |(group, places): (usize, std::ops::Range<usize>)| {
        let rows = match part.has_corrected_threads(places.clone())? {
            true => Rows::Corrected { table, part },
            false => Rows::InFile {
                file: file.clone(),
                group,
                table,
                part,
            },
        };
        Ok(RowGroup {
            runs: places.map(run_at).collect(),
            rows,
        })
    };
    groups.map(row_group).collect()
}
