//! Where a question finds its runs: in a lake's snapshot, or in reports that have just been read.

use super::part::{self, FileReader, corrupt};
use super::read_ahead::ReadAhead;
use super::snapshot::open_together;
use super::{Part, Snapshot, export};
use crate::base::error::{Doing, Error, Result};
use crate::lake::records;
use crate::lake::run_group::{RunGroup, spread_out};
use crate::model::{Run, RunId, SpooledRun, derived};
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

/// One of the runs of a [`RowGroup`].
pub(crate) struct GroupRun {
    pub id: RunId,
    pub threads: usize,
    /// Its number among the chosen runs, if it is one.
    pub number: Option<u32>,
}

/// For each run, its number among the chosen ones.
fn numbers(is_chosen: &[bool]) -> impl Iterator<Item = Option<u32>> {
    is_chosen.iter().scan(0, |chosen_before, &is_chosen| {
        let number = is_chosen.then_some(*chosen_before);
        *chosen_before += u32::from(is_chosen);
        Some(number)
    })
}

/// The rows of `batches` that are to be kept. `is_kept` has an entry for each row of each batch.
fn keeping(batches: Vec<RecordBatch>, mut is_kept: &[bool]) -> Result<Vec<RecordBatch>> {
    if !is_kept.contains(&false) {
        return Ok(batches);
    }
    let mut kept = Vec::new();
    for batch in batches {
        let of_batch = is_kept.split_off(..batch.num_rows()).unwrap_or_default();
        let mask = BooleanArray::from(of_batch.to_vec());
        kept.push(filter_record_batch(&batch, &mask).doing("build a batch")?);
    }
    Ok(kept)
}

/// The rows that some whole runs have in one table.
pub(crate) struct RowGroup<'a> {
    pub runs: Vec<GroupRun>,
    rows: Rows<'a>,
}

enum Rows<'a> {
    InPart {
        table: LakeTable,
        part: &'a Part,
        scan: Arc<ReadAhead>,
        /// Its place in the scan.
        place: usize,
        /// Whether it is of an older format, and has threads that are helpers today.
        is_corrected: bool,
    },
    InSpool {
        table: LakeTable,
        runs: &'a [SpooledRun],
    },
}

impl RowGroup<'_> {
    /// All its rows, with at least those of the columns `names` that its format has.
    pub fn read(&self, names: &[&str]) -> Result<RecordBatch> {
        match self.rows {
            Rows::InPart {
                table,
                part,
                ref scan,
                place,
                is_corrected,
            } => {
                let is_derived = |name: &&str| derived::PROFILE_COLUMNS.contains(name);
                if is_corrected || part.is_outdated() && names.iter().any(is_derived) {
                    return self.computed_anew(table, part);
                }
                scan.read(place, names)
            }
            Rows::InSpool { table, runs } if table.is_of_profile() => {
                let profiled = runs.iter().filter(|run| run.has_profile());
                let runs: Vec<_> = profiled.map(SpooledRun::load).collect::<Result<_>>()?;
                joined(table, &records::of_profiles(table, &runs)?)
            }
            Rows::InSpool { table, runs } => batch_of(&RunGroup::load(runs, table)?, table, names),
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
        let mut sizes = vec![0; self.runs.len()];
        let mut place = 0;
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

    /// How many of the chosen runs have a row in it. It must be of a table of functions or loops.
    pub fn count_runs_with_rows(&self) -> Result<usize> {
        // A row group has few enough runs for all their ids to be in the column's dictionary.
        if let Rows::InPart { scan, place, .. } = &self.rows
            && self.runs.iter().all(|run| run.number.is_some())
        {
            let ids = scan.fetch(*place, &["run_id"])?;
            if let Some(count) = scan.file(*place).dictionary_size(&ids)? {
                return Ok(count);
            }
        }
        let sizes = self.rows_by_id(&self.read(&["run_id"])?)?;
        let runs = self.runs.iter().zip(sizes);
        Ok(runs
            .filter(|(run, rows)| run.number.is_some() && *rows > 0)
            .count())
    }

    /// Names its file in an error.
    pub fn blame(&self, error: Error) -> Error {
        match &self.rows {
            Rows::InPart { scan, place, .. } => scan.file(*place).blame(error),
            Rows::InSpool { .. } => error,
        }
    }
}

fn has_chosen_run(runs: &[GroupRun]) -> bool {
    runs.iter().any(|run| run.number.is_some())
}

fn joined(table: LakeTable, batches: &[RecordBatch]) -> Result<RecordBatch> {
    let schema = crate::table::arrow_schema(&crate::table::Heading::for_table(table));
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

    fn rows(&self) -> Result<&[RunGroup]> {
        /// So many runs are enough work for one thread.
        const GROUP_RUNS: usize = 1024;
        if let Some(groups) = self.rows.get() {
            return Ok(groups);
        }
        let chunks = self.runs.par_chunks(GROUP_RUNS);
        let groups = chunks.map(|runs| RunGroup::load(runs, LakeTable::Runs));
        let groups = groups.collect::<Result<_>>()?;
        Ok(self.rows.get_or_init(|| groups))
    }
}

impl Source for Unstored {
    fn run_count(&self) -> usize {
        self.runs.len()
    }

    fn run_columns(&self, names: &[&str], is_chosen: &[bool]) -> Result<Vec<RecordBatch>> {
        let groups = self.rows()?;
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
        groups.retain(|group| has_chosen_run(&group.runs));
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
        let parts = self.chosen_parts(is_chosen);
        let batches = parts.par_iter().map(|chosen| chosen.run_columns(names));
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        let parts = self.chosen_parts(is_chosen);
        open_together(parts.iter().map(|chosen| chosen.part), &[table]);
        let groups = parts.par_iter().map(|chosen| chosen.groups(table));
        let groups: Vec<Vec<ChosenGroup<'_>>> = groups.collect::<Result<_>>()?;

        let mut scan = ReadAhead::default();
        for group in groups.iter().flatten() {
            scan.push(group.file.clone(), group.number);
        }
        let scan = Arc::new(scan);
        let groups = groups.into_iter().flatten().enumerate();
        let row_groups = groups.map(|(place, group)| RowGroup {
            runs: group.runs,
            rows: Rows::InPart {
                table,
                part: group.part,
                scan: scan.clone(),
                place,
                is_corrected: group.is_corrected,
            },
        });
        Ok(row_groups.collect())
    }

    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        self.for_each_run(wanted, true, take)
    }

    fn files(&self, table: LakeTable, folder: &Path) -> Result<Vec<PathBuf>> {
        open_together(self.parts.iter().map(|part| &**part), &[table]);
        let parts = self.parts.par_iter().zip(&self.shadowed);
        parts
            .filter_map(|(part, shadowed)| {
                export::file_of_part(table, part, shadowed, folder).transpose()
            })
            .collect()
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        let profiled = self.parts.iter().filter(|part| part.has_profiles());
        profiled.flat_map(|part| part.ids()).collect()
    }

    fn warning(&self) -> Option<String> {
        Snapshot::warning(self)
    }
}

/// A part that has a chosen run.
struct ChosenPart<'a> {
    part: &'a Part,
    /// For each of its runs, its number among the chosen ones.
    numbers: Vec<Option<u32>>,
}

/// A row group of a part that has a chosen run.
struct ChosenGroup<'a> {
    part: &'a Part,
    file: Arc<FileReader>,
    /// Its number in the file.
    number: usize,
    runs: Vec<GroupRun>,
    is_corrected: bool,
}

impl Snapshot {
    fn chosen_parts(&self, is_chosen: &[bool]) -> Vec<ChosenPart<'_>> {
        let mut all_numbers = numbers(is_chosen);
        let mut parts = Vec::new();
        for (part, shadowed) in self.parts.iter().zip(&self.shadowed) {
            let mut numbers = vec![None; part.runs.len()];
            for (number, id) in numbers.iter_mut().zip(part.ids()) {
                if !shadowed.contains(&id) {
                    *number = all_numbers.next().flatten();
                }
            }
            if numbers.iter().any(Option::is_some) {
                parts.push(ChosenPart { part, numbers });
            }
        }
        parts
    }
}

impl<'a> ChosenPart<'a> {
    fn run_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        let is_chosen: Vec<_> = self.numbers.iter().map(Option::is_some).collect();
        keeping(self.part.run_columns(names)?, &is_chosen)
    }

    fn groups(&self, table: LakeTable) -> Result<Vec<ChosenGroup<'a>>> {
        let part = self.part;
        let Some(file) = part.open(table)? else {
            return Ok(Vec::new());
        };
        let mut groups = Vec::new();
        for (number, places) in part.group_runs(table, &file)?.into_iter().enumerate() {
            let runs = places.clone().map(|place| GroupRun {
                id: part.runs[place].id,
                threads: part.runs[place].threads,
                number: self.numbers[place],
            });
            let runs: Vec<_> = runs.collect();
            if has_chosen_run(&runs) {
                groups.push(ChosenGroup {
                    part,
                    file: file.clone(),
                    number,
                    runs,
                    is_corrected: part.has_corrected_threads(places)?,
                });
            }
        }
        Ok(groups)
    }
}
