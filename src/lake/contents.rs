//! One part of a snapshot, and the ways to read it whatever its format.

use super::part::{self, FileReader, Footer, PART_ROWS, Profiles, corrupt};
use super::{Storage, path};
use crate::base::error::{Error, Result};
use crate::base::spool::Spool;
use crate::lake::run_group::RunGroup;
use crate::model::copies::{Details, Knowledge};
use crate::model::{Run, RunId, SpooledRun, metrics};
use crate::schema::{FORMAT, LakeTable, Metrics, RunFacts, Value};
use crate::table::cells::Cells;
use crate::table::cells::cells_in;
use arrow_array::RecordBatch;
use foldhash::HashMap;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) struct Part {
    storage: Storage,
    pub name: String,
    pub footer: Footer,
    /// Its `runs` file, as stored or else derived.
    pub runs_file: Arc<FileReader>,
    pub(super) has_runs_file: bool,
    /// Each run's id and number of threads, in the order of the rows.
    pub runs: Vec<(RunId, usize)>,
    corrected: OnceLock<Vec<RecordBatch>>,
}

/// What the lake has of a run, short of its rows.
pub(crate) struct StoredRun {
    pub id: RunId,
    pub facts: RunFacts,
    pub knowledge: Knowledge,
}

impl Storage {
    /// Opens a part's file, with its footer.
    pub(super) fn open_file(&self, table: LakeTable, name: &str) -> Result<(FileReader, Footer)> {
        let file = FileReader::open(&self.store, &path(table, name))?;
        match file.footer.clone() {
            Some(footer) => Ok((file, footer)),
            None => Err(file.blame(
                Error::lake("this Parquet file was not written by ovq")
                    .with_hint("move it out of the lake"),
            )),
        }
    }

    /// Encodes a part's `runs` file anew from its `threads` file.
    pub(super) fn derive_runs_file(&self, name: &str) -> Result<bytes::Bytes> {
        let (threads, footer) = self.open_file(LakeTable::Threads, name)?;
        let (spool, mut runs) = (Spool::new(), Vec::new());
        let hold = |id, run| SpooledRun::new(id, &run, &spool).map(|spooled| runs.push(spooled));
        part::for_each_run(threads.batches(threads.all_groups(), None), hold)
            .map_err(|error| threads.blame(error))?;
        part::encode_runs_file(&runs, &Footer { format: FORMAT, ..footer })
    }
}

impl Part {
    pub(super) fn load(storage: &Storage, name: &str, has_runs_file: bool) -> Result<Self> {
        let (runs_file, footer) = if has_runs_file {
            storage.open_file(LakeTable::Runs, name)?
        } else {
            let memory = Storage::in_memory()?;
            memory.store.put(&path(LakeTable::Runs, name), storage.derive_runs_file(name)?)?;
            (
                memory.open_file(LakeTable::Runs, name)?.0,
                storage.open_file(LakeTable::Threads, name)?.1,
            )
        };
        let runs = part::run_sizes(&runs_file).map_err(|error| runs_file.blame(error))?;
        Ok(Self {
            storage: storage.clone(),
            name: name.to_owned(),
            footer,
            runs_file: Arc::new(runs_file),
            has_runs_file,
            runs,
            corrected: OnceLock::new(),
        })
    }

    pub fn is_outdated(&self) -> bool {
        self.footer.format < FORMAT
    }

    pub(super) fn weight(&self) -> usize {
        part::weight(self.runs.iter().map(|(_, threads)| threads).sum(), self.footer.function_rows)
    }

    pub(super) fn is_small(&self) -> bool {
        self.weight() < PART_ROWS / 4 * 3
    }

    pub(super) fn holds(&self, wanted: impl Fn(&RunId) -> bool) -> bool {
        self.runs.iter().any(|(id, _)| wanted(id))
    }

    /// Its file of a stored table; `None` if its format has no such table.
    pub fn open(&self, table: LakeTable) -> Result<Option<Arc<FileReader>>> {
        if table == LakeTable::Runs {
            return Ok(Some(self.runs_file.clone()));
        }
        if !LakeTable::stored_in(self.footer.format).any(|stored| stored == table) {
            return Ok(None);
        }
        Ok(Some(Arc::new(self.storage.open_file(table, &self.name)?.0)))
    }

    /// Which of its runs each row group of `file` is about. No run lies in two.
    pub fn group_runs(&self, table: LakeTable, file: &FileReader) -> Result<Vec<Range<usize>>> {
        let disagrees = || file.blame(corrupt("its row groups are not those of its runs file"));
        let sizes = file.group_sizes();
        if table.is_of_profile() {
            let groups =
                file.footer.as_ref().map(|footer| footer.groups.clone()).unwrap_or_default();
            let fits = groups.len() == sizes.len()
                && groups.iter().all(|runs| runs.end <= self.runs.len());
            return if fits { Ok(groups) } else { Err(disagrees()) };
        }
        let (mut groups, mut end) = (Vec::new(), 0);
        for size in sizes {
            let (start, mut rows) = (end, 0);
            while rows < size {
                let (_, threads) = self.runs.get(end).ok_or_else(disagrees)?;
                rows += if table == LakeTable::Runs { 1 } else { *threads };
                end += 1;
            }
            if rows != size {
                return Err(disagrees());
            }
            groups.push(start..end);
        }
        if end == self.runs.len() { Ok(groups) } else { Err(disagrees()) }
    }

    /// Calls `take` on each run that is `wanted`, whole and in order.
    pub fn for_each_run(
        &self,
        wanted: &dyn Fn(RunId) -> bool,
        with_profiles: bool,
        mut take: impl FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        let mut files = Vec::new();
        for table in [LakeTable::Threads]
            .into_iter()
            .chain(LakeTable::of_profile().filter(|_| with_profiles))
        {
            if let Some(file) = self.open(table)? {
                let mut groups = file.all_groups();
                let runs = self.group_runs(table, &file)?;
                groups.retain(|&group| {
                    self.runs[runs[group].clone()].iter().any(|(id, _)| wanted(*id))
                });
                files.push((table, file, groups));
            }
        }
        let Some(((_, threads, groups), profile_files)) = files.split_first() else {
            return Ok(());
        };
        let skip = |id| !wanted(id);
        let profile_files =
            profile_files.iter().map(|(table, file, groups)| (*table, &**file, groups.clone()));
        let mut profiles = Profiles::new(profile_files.collect(), &skip);
        let runs_of_groups = self.group_runs(LakeTable::Threads, threads)?;
        let batches = groups.iter().flat_map(|&group| {
            let runs = self.runs[runs_of_groups[group].clone()]
                .iter()
                .map(|&(id, rows)| (wanted(id), rows));
            threads.some_rows(group, runs.collect())
        });
        let outcome = part::for_each_run(batches, |id, mut run| {
            self.storage.watcher.check()?;

            run.profile = profiles.of(&run)?;
            take(id, run)
        });
        outcome.map_err(|error| threads.blame(error))?;
        profiles.finish()
    }

    /// Its rows of `runs`, with at least these columns.
    pub(super) fn run_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        let is_outdated = |name: &&str| {
            LakeTable::Runs
                .column(name)
                .is_some_and(|spec| metrics::is_outdated(spec, self.footer.format))
        };
        if names.iter().any(is_outdated) {
            return self.corrected_rows();
        }
        self.runs_file
            .all_groups()
            .into_par_iter()
            .map(|group| self.runs_file.read_whole(group, names))
            .collect()
    }

    /// The rows that an upgrade would give it in `runs`.
    fn corrected_rows(&self) -> Result<Vec<RecordBatch>> {
        if let Some(batches) = self.corrected.get() {
            return Ok(batches.clone());
        }
        let mut group = RunGroup::default();
        self.for_each_run(&|_| true, false, |_, run| {
            group.push(run, LakeTable::Runs);
            Ok(())
        })?;
        let batches = group.batches(LakeTable::Runs)?.collect::<Result<Vec<_>>>()?;
        Ok(self.corrected.get_or_init(|| batches).clone())
    }

    pub fn has_profiles(&self) -> bool {
        self.footer.function_rows > 0 || self.footer.has_loops
    }

    /// Calls `note` with the details of a run, and two cells of each of its rows in `table`.
    fn note_details(
        &self,
        table: LakeTable,
        columns: [&str; 2],
        all: &mut HashMap<RunId, Details>,
        note: impl Fn(&mut Details, [Value<'_>; 2]),
    ) -> Result<()> {
        let Some(file) = self.has_profiles().then(|| self.open(table)).transpose()?.flatten()
        else {
            return Ok(());
        };
        for batch in file.batches(file.all_groups(), Some(&["run_id", columns[0], columns[1]])) {
            let batch = batch?;
            let ids = cells_in(&batch, "run_id").map_err(|reason| file.blame(corrupt(reason)))?;
            let columns = columns.map(|name| cells_in(&batch, name).unwrap_or(Cells::Nulls));
            for row in 0..batch.num_rows() {
                note(
                    all.entry(part::run_id(ids.get(row))?).or_default(),
                    columns.each_ref().map(|cells| cells.get(row)),
                );
            }
        }
        Ok(())
    }

    pub(super) fn stored_runs(&self) -> Result<Vec<StoredRun>> {
        let mut all = HashMap::default();
        self.note_details(
            LakeTable::Functions,
            ["origin"; 2],
            &mut all,
            |details, [origin, _]| {
                (details.has_functions, details.has_function_files) =
                    (!origin.is_null(), origin == Value::Text("csv"));
            },
        )?;
        self.note_details(
            LakeTable::Loops,
            ["loop_threads", "vector_speedup"],
            &mut all,
            |details, [threads, speedup]| {
                details.has_loops = true;
                details.has_loop_quality |= !speedup.is_null();
                details.loop_listings =
                    details.loop_listings.saturating_add(threads.as_f64().unwrap_or(0.0) as u32);
            },
        )?;
        let stored = |(&(id, _), (facts, metrics)): (&(RunId, usize), (RunFacts, Metrics))| {
            let details = Details {
                has_useful: metrics.wait_pct.is_some(),
                has_categories: metrics.io_pct.is_some(),
                ..all.get(&id).copied().unwrap_or_default()
            };
            StoredRun { id, knowledge: Knowledge::new(&facts, details), facts }
        };
        let rows = part::run_rows(&self.runs_file).map_err(|error| self.runs_file.blame(error))?;
        Ok(self.runs.iter().zip(rows).map(stored).collect())
    }
}
