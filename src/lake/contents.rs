//! One part of a snapshot: its files, and its runs whatever its format.

use super::outdated::Corrections;
use super::part::{self, FileReader, Footer, PART_ROWS, Profiles, TableGroups, corrupt};
use super::{Storage, path};
use crate::base::error::Result;
use crate::base::locked;
use crate::model::{Run, RunId, derived, helpers};
use crate::schema::{FORMAT, LakeTable};
use arrow_array::RecordBatch;
use foldhash::HashMap;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

/// A run as a part's `runs` file lists it.
#[derive(Clone, Copy)]
pub(crate) struct ListedRun {
    pub id: RunId,
    pub threads: usize,
}

pub(crate) struct Part {
    storage: Storage,
    pub name: String,
    pub footer: Footer,
    /// Its `runs` file, as stored or else derived.
    pub runs_file: Arc<FileReader>,
    pub(super) has_runs_file: bool,
    /// In the order of the rows.
    pub runs: Vec<ListedRun>,
    /// A file of at most this size is fetched whole.
    whole_bytes: u64,
    /// Its other files, where opening them again would mean waiting for a server.
    open_files: Mutex<HashMap<LakeTable, Arc<FileReader>>>,
    pub(super) corrections: OnceLock<Corrections>,
}

impl Part {
    /// Opens the part's `runs` file. Files of up to `whole_bytes` are fetched whole, and kept.
    pub(super) fn load(
        storage: &Storage,
        name: &str,
        has_runs_file: bool,
        whole_bytes: u64,
    ) -> Result<Self> {
        let (mut runs_file, footer) = if has_runs_file {
            storage.open_file(LakeTable::Runs, name)?
        } else {
            open_derived_runs_file(storage, name)?
        };
        runs_file.keep_whole(whole_bytes)?;
        let runs = part::listed_runs(&runs_file).map_err(|error| runs_file.blame(error))?;
        Ok(Self {
            storage: storage.clone(),
            name: name.to_owned(),
            footer,
            runs_file: Arc::new(runs_file),
            has_runs_file,
            runs,
            whole_bytes,
            open_files: Mutex::default(),
            corrections: OnceLock::new(),
        })
    }

    pub fn is_outdated(&self) -> bool {
        self.footer.format < FORMAT
    }

    pub fn has_profiles(&self) -> bool {
        self.footer.has_profiles()
    }

    pub fn ids(&self) -> impl Iterator<Item = RunId> {
        self.runs.iter().map(|run| run.id)
    }

    pub(super) fn holds(&self, wanted: impl Fn(&RunId) -> bool) -> bool {
        self.ids().any(|id| wanted(&id))
    }

    /// How much of a full part it fills, in rows.
    pub(super) fn weight(&self) -> usize {
        let threads = self.runs.iter().map(|run| run.threads).sum();
        part::weight(threads, self.footer.function_rows)
    }

    /// Whether it has enough room left to be worth a merge.
    pub(super) fn is_small(&self) -> bool {
        self.weight() < PART_ROWS / 4 * 3
    }

    pub(super) fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Whether its file of a stored table can have rows. The footer tells, so an empty file need
    /// not be opened. An older format that lacks the table has none.
    fn may_have_rows(&self, table: LakeTable) -> bool {
        match table {
            LakeTable::ThreadFunctions => self.footer.function_rows > 0,
            _ => !table.is_of_profile() || self.has_profiles(),
        }
    }

    /// Whether [`Part::open`] would have to ask the store.
    pub(super) fn is_unopened(&self, table: LakeTable) -> bool {
        table != LakeTable::Runs
            && self.may_have_rows(table)
            && !locked(&self.open_files).contains_key(&table)
    }

    /// Its file of a stored table; `None` if that has no rows.
    pub fn open(&self, table: LakeTable) -> Result<Option<Arc<FileReader>>> {
        if table == LakeTable::Runs {
            return Ok(Some(self.runs_file.clone()));
        }
        if !self.is_unopened(table) {
            return Ok(locked(&self.open_files).get(&table).cloned());
        }
        let (mut file, _) = self.storage.open_file(table, &self.name)?;
        file.keep_whole(self.whole_bytes)?;
        let file = Arc::new(file);
        if self.storage.store.is_slow() {
            locked(&self.open_files).insert(table, file.clone());
        }
        Ok(Some(file))
    }

    /// For each row group of `file`, the places of the runs that it is about. No run lies in two.
    pub fn group_runs(&self, table: LakeTable, file: &FileReader) -> Result<Vec<Range<usize>>> {
        let groups = if table.is_of_profile() {
            self.stated_groups(file)
        } else {
            self.counted_groups(table, file)
        };
        groups.ok_or_else(|| file.blame(corrupt("its row groups are not those of its runs file")))
    }

    /// A run has any number of rows in a profile table, so the file's footer states the groups.
    fn stated_groups(&self, file: &FileReader) -> Option<Vec<Range<usize>>> {
        let groups = &file.footer.as_ref()?.groups;
        let fits = groups.len() == file.group_sizes().len()
            && groups.iter().all(|places| places.end <= self.runs.len());
        fits.then(|| groups.clone())
    }

    /// In `runs` and `threads`, the groups follow from their numbers of rows.
    fn counted_groups(&self, table: LakeTable, file: &FileReader) -> Option<Vec<Range<usize>>> {
        let mut groups = Vec::new();
        let mut next_run = 0;
        for group_rows in file.group_sizes() {
            let first_run = next_run;
            let mut rows = 0;
            while rows < group_rows {
                let run = self.runs.get(next_run)?;
                rows += match table {
                    LakeTable::Runs => 1,
                    _ => run.threads,
                };
                next_run += 1;
            }
            if rows != group_rows {
                return None;
            }
            groups.push(first_run..next_run);
        }
        (next_run == self.runs.len()).then_some(groups)
    }

    /// The row groups of `table` that have a `wanted` run; `None` if the table has no rows.
    fn groups_with(
        &self,
        table: LakeTable,
        wanted: &dyn Fn(RunId) -> bool,
    ) -> Result<Option<TableGroups>> {
        let Some(file) = self.open(table)? else {
            return Ok(None);
        };
        let mut groups = Vec::new();
        for (group, places) in self.group_runs(table, &file)?.into_iter().enumerate() {
            if self.runs[places].iter().any(|run| wanted(run.id)) {
                groups.push(group);
            }
        }
        Ok(Some(TableGroups {
            table,
            file,
            groups,
        }))
    }

    /// Calls `take` on each run that is `wanted`, whole and in order. A run of an older format
    /// comes as an upgrade would write it.
    pub fn for_each_run(
        &self,
        wanted: &dyn Fn(RunId) -> bool,
        with_profiles: bool,
        mut take: impl FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        let Some(threads) = self.groups_with(LakeTable::Threads, wanted)? else {
            return Ok(());
        };
        let mut profile_tables = Vec::new();
        if with_profiles || self.is_outdated() {
            for table in LakeTable::of_profile() {
                profile_tables.extend(self.groups_with(table, wanted)?);
            }
        }
        let is_unwanted = |id| !wanted(id);
        let mut profiles = Profiles::new(&profile_tables, &is_unwanted);

        let group_runs = self.group_runs(LakeTable::Threads, &threads.file)?;
        let batches = threads.groups.iter().flat_map(|&group| {
            let runs = self.runs[group_runs[group].clone()].iter();
            let stretches = runs.map(|run| (wanted(run.id), run.threads));
            threads.file.some_rows(group, stretches.collect())
        });
        let outcome = part::for_each_run(batches, |id, mut run| {
            self.storage.watcher.check()?;
            run.profile = profiles.next_of(&run)?;
            if self.is_outdated() {
                helpers::find_in_old_run(&mut run, self.footer.format);
                derived::complete(&mut run);
            }
            if !with_profiles {
                run.profile = Default::default();
            }
            take(id, run)
        });
        outcome.map_err(|error| threads.file.blame(error))?;
        profiles.finish()
    }

    /// Its rows of `runs`, with at least these columns.
    pub(super) fn run_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        if self.is_outdated() {
            return self.corrected_columns(names);
        }
        let groups = self.runs_file.all_groups().into_par_iter();
        groups
            .map(|group| self.runs_file.read_whole(group, names))
            .collect()
    }
}

/// Stands in for a `runs` file that is not there, with the footer of the part's `threads` file.
fn open_derived_runs_file(storage: &Storage, name: &str) -> Result<(FileReader, Footer)> {
    let memory = Storage::in_memory()?;
    let bytes = storage.derive_runs_file(name)?;
    memory.store.put(&path(LakeTable::Runs, name), bytes)?;
    let (runs_file, _) = memory.open_file(LakeTable::Runs, name)?;
    let (_, footer) = storage.open_file(LakeTable::Threads, name)?;
    Ok((runs_file, footer))
}
