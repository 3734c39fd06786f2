//! One part of a snapshot, and the ways to read it whatever its format.

use super::part::{self, FileReader, Footer, PART_ROWS, Profiles, corrupt};
use super::{Site, path};
use crate::base::error::{Error, Result};
use crate::base::spool::Spool;
use crate::model::copies::Knowledge;
use crate::model::{HeldRun, Run, RunId, metrics};
use crate::schema::{FORMAT, Level, Metrics, RunFacts};
use crate::table::rows::{self, cells};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Part {
    site: Site,
    pub name: String,
    pub footer: Footer,
    /// Its `runs` file, as stored or else derived.
    pub twin: Arc<FileReader>,
    pub(super) twin_is_stored: bool,
    /// Each run's id and number of threads, in the order of the rows.
    pub runs: Vec<(RunId, usize)>,
}

/// What the lake has of a run, short of its rows.
pub(crate) struct StoredRun {
    pub id: RunId,
    pub facts: RunFacts,
    pub knowledge: Knowledge,
}

impl Site {
    /// Opens a part's file, with its footer.
    pub(super) fn open_file(&self, level: Level, name: &str) -> Result<(FileReader, Footer)> {
        let file = FileReader::open(&self.store, &path(level, name))?;
        match file.footer.clone() {
            Some(footer) => Ok((file, footer)),
            None => Err(file.blame(
                Error::lake("this Parquet file was not written by ovq")
                    .with_hint("move it out of the lake"),
            )),
        }
    }

    /// Encodes a part's twin anew from its `threads` file.
    pub(super) fn derive_twin(&self, name: &str) -> Result<bytes::Bytes> {
        let (threads, footer) = self.open_file(Level::Threads, name)?;
        let (spool, mut runs) = (Spool::new(), Vec::new());
        let hold = |id, run| HeldRun::new(id, &run, &spool).map(|held| runs.push(held));
        part::for_each_run(threads.batches(threads.all_groups(), None), hold)
            .map_err(|error| threads.blame(error))?;
        part::encode_twin(&runs, &Footer { format: FORMAT, ..footer })
    }
}

impl Part {
    pub(super) fn load(site: &Site, name: &str, twin_is_stored: bool) -> Result<Self> {
        let (twin, footer) = if twin_is_stored {
            site.open_file(Level::Runs, name)?
        } else {
            let memory = Site::in_memory()?;
            memory.store.put(&path(Level::Runs, name), site.derive_twin(name)?)?;
            (memory.open_file(Level::Runs, name)?.0, site.open_file(Level::Threads, name)?.1)
        };
        let runs = part::run_sizes(&twin).map_err(|error| twin.blame(error))?;
        Ok(Self {
            site: site.clone(),
            name: name.to_owned(),
            footer,
            twin: Arc::new(twin),
            twin_is_stored,
            runs,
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
    pub fn open(&self, level: Level) -> Result<Option<Arc<FileReader>>> {
        if level == Level::Runs {
            return Ok(Some(self.twin.clone()));
        }
        if !Level::stored_in(self.footer.format).any(|stored| stored == level) {
            return Ok(None);
        }
        Ok(Some(Arc::new(self.site.open_file(level, &self.name)?.0)))
    }

    /// Which of its runs each row group of `file` is about. No run lies in two.
    pub fn group_runs(&self, level: Level, file: &FileReader) -> Result<Vec<Range<usize>>> {
        let disagrees = || file.blame(corrupt("its row groups are not those of its twin's runs"));
        let sizes = file.group_sizes();
        if level.is_of_profile() {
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
                rows += if level == Level::Runs { 1 } else { *threads };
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
        for level in
            [Level::Threads].into_iter().chain(Level::of_profile().filter(|_| with_profiles))
        {
            if let Some(file) = self.open(level)? {
                let mut groups = file.all_groups();
                let runs = self.group_runs(level, &file)?;
                groups.retain(|&group| {
                    self.runs[runs[group].clone()].iter().any(|(id, _)| wanted(*id))
                });
                files.push((level, file, groups));
            }
        }
        let Some(((_, threads, groups), further)) = files.split_first() else { return Ok(()) };
        let skip = |id| !wanted(id);
        let further = further.iter().map(|(level, file, groups)| (*level, &**file, groups.clone()));
        let mut profiles = Profiles::new(further.collect(), &skip);
        let outcome = part::for_each_run(threads.batches(groups.clone(), None), |id, mut run| {
            self.site.watcher.check()?;
            if !wanted(id) {
                return Ok(());
            }
            run.profile = profiles.of(&run)?;
            take(id, run)
        });
        outcome.map_err(|error| threads.blame(error))?;
        profiles.finish()
    }

    /// Its rows of `runs`, with at least these columns.
    pub(super) fn run_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        let is_stored = |name: &&str| {
            Level::Runs.column(name).is_some_and(|spec| spec.since <= self.footer.format)
        };
        if !names.iter().all(is_stored) {
            return rows::of_run_rows(
                &self.run_rows(names.iter().any(|name| name.starts_with("useful_")))?,
            );
        }
        self.twin
            .all_groups()
            .into_par_iter()
            .map(|group| self.twin.read_whole(group, names))
            .collect()
    }

    /// Its rows of `runs`. In an older format, the new metrics are computed: with `from_threads`
    /// all of them, else those that the twin suffices for.
    pub fn run_rows(&self, from_threads: bool) -> Result<Vec<(RunFacts, Metrics)>> {
        let mut rows = part::run_rows(&self.twin).map_err(|error| self.twin.blame(error))?;
        if !self.is_outdated() {
            return Ok(rows);
        }
        if from_threads && rows.iter().any(|(_, metrics)| metrics.useful_balance.is_some()) {
            rows.clear();
            self.for_each_run(&|_| true, false, |_, run| {
                rows.push((run.facts.clone(), metrics::of(&run)));
                Ok(())
            })?;
        }
        for (facts, metrics) in &mut rows {
            metrics::add_cost(facts, metrics);
        }
        Ok(rows)
    }

    /// The runs that have rows in a further table, in which `known` is not null.
    fn runs_in(&self, level: Level, known: &str) -> Result<HashSet<RunId>> {
        let mut ids = HashSet::default();
        if self.footer.function_rows > 0
            && let Some(file) = self.open(level)?
        {
            for batch in file.batches(file.all_groups(), Some(&["run_id", known])) {
                let batch = batch?;
                let column =
                    |name| cells(&batch, name).map_err(|reason| file.blame(corrupt(reason)));
                let (of_runs, known) = (column("run_id")?, column(known)?);
                for row in 0..batch.num_rows() {
                    let is_first = row == 0 || of_runs.get(row) != of_runs.get(row - 1);
                    if is_first && !known.get(row).is_null() {
                        ids.insert(part::run_id(of_runs.get(row))?);
                    }
                }
            }
        }
        Ok(ids)
    }

    pub(super) fn stored_runs(&self) -> Result<Vec<StoredRun>> {
        let (with_functions, with_loops) =
            (self.runs_in(Level::Functions, "origin")?, self.runs_in(Level::Loops, "run_id")?);
        let stored = |(&(id, _), (facts, metrics)): (&(RunId, usize), (RunFacts, Metrics))| {
            let knowledge = Knowledge::new(
                &facts,
                metrics.wait_pct.is_some(),
                with_functions.contains(&id),
                with_loops.contains(&id),
            );
            StoredRun { id, facts, knowledge }
        };
        Ok(self.runs.iter().zip(self.run_rows(false)?).map(stored).collect())
    }
}
