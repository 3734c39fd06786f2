//! One part of a snapshot, and the ways to read it whatever its format.

use super::part::{self, FileReader, Footer, PART_ROWS, Profiles, corrupt};
use super::{Storage, path};
use crate::base::error::{Error, Result};
use crate::base::spool::Spool;
use crate::lake::run_group::RunGroup;
use crate::model::helpers::Doubtful;
use crate::model::identity::PAGELESS;
use crate::model::knowledge::{Details, Knowledge};
use crate::model::profile::Origin;
use crate::model::{Run, RunId, SpooledRun, cores, metrics, profile};
use crate::schema::{FORMAT, LakeTable, Metrics, RunFacts, Value};
use crate::table::cells::Cells;
use crate::table::cells::cells_in;
use arrow_array::RecordBatch;
use foldhash::{HashMap, HashSet};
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
    corrections: OnceLock<Corrections>,
}

/// What an upgrade would change in a part of an older format.
struct Corrections {
    /// Its rows of `runs`.
    rows: Vec<RecordBatch>,
    /// The runs that would have more helpers.
    with_helpers: HashSet<RunId>,
}

/// What the lake has of a run, short of its rows.
#[derive(Clone)]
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

    /// A part's runs, with what its tables other than the `lost` ones have of them.
    pub(super) fn salvage(&self, name: &str, lost: &[LakeTable]) -> Result<Vec<SpooledRun>> {
        let (threads, footer) = self.open_file(LakeTable::Threads, name)?;
        let mut files = Vec::new();
        for table in
            LakeTable::of_profile().filter(|table| footer.has_profiles() && !lost.contains(table))
        {
            files.push((table, self.open_file(table, name)?.0));
        }
        let files = files
            .iter()
            .map(|(table, file)| (*table, file, file.all_groups()));
        let mut profiles = Profiles::new(files.collect(), &|_| false);
        let (spool, mut runs) = (Spool::new(), Vec::new());
        let outcome = part::for_each_run(
            threads.batches(threads.all_groups(), None),
            |id, mut run| {
                run.profile = profiles.of(&run)?;
                SpooledRun::new(id, &mut run, &spool).map(|spooled| runs.push(spooled))
            },
        );
        outcome.map(|()| runs).map_err(|error| threads.blame(error))
    }

    /// Encodes a part's `runs` file anew from its other files.
    pub(super) fn derive_runs_file(&self, name: &str) -> Result<bytes::Bytes> {
        let (_, footer) = self.open_file(LakeTable::Threads, name)?;
        part::encode_runs_file(
            &self.salvage(name, &[])?,
            &Footer {
                format: FORMAT,
                ..footer
            },
        )
    }
}

impl Part {
    pub(super) fn load(storage: &Storage, name: &str, has_runs_file: bool) -> Result<Self> {
        let (runs_file, footer) = if has_runs_file {
            storage.open_file(LakeTable::Runs, name)?
        } else {
            let memory = Storage::in_memory()?;
            memory.store.put(
                &path(LakeTable::Runs, name),
                storage.derive_runs_file(name)?,
            )?;
            let (runs, _) = memory.open_file(LakeTable::Runs, name)?;
            (runs, storage.open_file(LakeTable::Threads, name)?.1)
        };
        let runs = part::run_sizes(&runs_file).map_err(|error| runs_file.blame(error))?;
        Ok(Self {
            storage: storage.clone(),
            name: name.to_owned(),
            footer,
            runs_file: Arc::new(runs_file),
            has_runs_file,
            runs,
            corrections: OnceLock::new(),
        })
    }

    pub fn is_outdated(&self) -> bool {
        self.footer.format < FORMAT
    }

    pub(super) fn weight(&self) -> usize {
        part::weight(
            self.runs.iter().map(|(_, threads)| threads).sum(),
            self.footer.function_rows,
        )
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
            let groups = file
                .footer
                .as_ref()
                .map(|footer| footer.groups.clone())
                .unwrap_or_default();
            let fits = groups.len() == sizes.len()
                && groups.iter().all(|runs| runs.end <= self.runs.len());
            return if fits { Ok(groups) } else { Err(disagrees()) };
        }
        let (mut groups, mut end) = (Vec::new(), 0);
        for size in sizes {
            let (start, mut rows) = (end, 0);
            while rows < size {
                let (_, threads) = self.runs.get(end).ok_or_else(disagrees)?;
                rows += if table == LakeTable::Runs {
                    1
                } else {
                    *threads
                };
                end += 1;
            }
            if rows != size {
                return Err(disagrees());
            }
            groups.push(start..end);
        }
        if end == self.runs.len() {
            Ok(groups)
        } else {
            Err(disagrees())
        }
    }

    /// Calls `take` on each run that is `wanted`, whole and in order.
    pub fn for_each_run(
        &self,
        wanted: &dyn Fn(RunId) -> bool,
        with_profiles: bool,
        mut take: impl FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        let mut files = Vec::new();
        let needs_profiles = with_profiles || self.is_outdated();
        let profile_tables = LakeTable::of_profile().filter(|_| needs_profiles);
        for table in [LakeTable::Threads].into_iter().chain(profile_tables) {
            if let Some(file) = self.open(table)? {
                let mut groups = file.all_groups();
                let runs = self.group_runs(table, &file)?;
                groups.retain(|&group| {
                    self.runs[runs[group].clone()]
                        .iter()
                        .any(|(id, _)| wanted(*id))
                });
                files.push((table, file, groups));
            }
        }
        let Some(((_, threads, groups), profile_files)) = files.split_first() else {
            return Ok(());
        };
        let skip = |id| !wanted(id);
        let profile_files = profile_files
            .iter()
            .map(|(table, file, groups)| (*table, &**file, groups.clone()));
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
            if self.is_outdated() {
                Doubtful::of_stored(&run).resolve(&mut run);
                profile::price_loops(&mut run);
            }
            if !with_profiles {
                run.profile = Default::default();
            }
            take(id, run)
        });
        outcome.map_err(|error| threads.blame(error))?;
        profiles.finish()
    }

    /// Its rows of `runs`, with at least these columns.
    pub(super) fn run_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        if self.is_outdated() {
            return Ok(self.corrections()?.rows.clone());
        }
        let groups = self.runs_file.all_groups().into_par_iter();
        groups
            .map(|group| self.runs_file.read_whole(group, names))
            .collect()
    }

    /// Whether an upgrade would change the threads of a run at these `places`.
    pub(super) fn has_corrected_threads(&self, places: Range<usize>) -> Result<bool> {
        if !self.is_outdated() {
            return Ok(false);
        }
        let corrected = &self.corrections()?.with_helpers;
        Ok(self.runs[places]
            .iter()
            .any(|(id, _)| corrected.contains(id)))
    }

    /// Only those runs are read whole whose rows show that they may change.
    fn corrections(&self) -> Result<&Corrections> {
        if let Some(known) = self.corrections.get() {
            return Ok(known);
        }
        let mut rows =
            part::run_rows(&self.runs_file).map_err(|error| self.runs_file.blame(error))?;
        let may_change = |(facts, metrics): &(RunFacts, Metrics)| {
            metrics
                .billed_cores
                .is_none_or(|cores| cores < cores::fewest(facts, metrics))
                || metrics.core_h.is_none()
                || metrics.wait_pct.is_none() && self.has_profiles()
                || Doubtful::may_be_in(facts, metrics)
        };
        let ids = self.runs.iter().map(|(id, _)| *id);
        let places: HashMap<_, _> = ids
            .zip(0..)
            .filter(|&(_, at)| may_change(&rows[at]))
            .collect();
        let mut with_helpers = HashSet::default();
        self.for_each_run(&|id| places.contains_key(&id), true, |id, run| {
            let row = &mut rows[places[&id]];
            with_helpers.extend((row.0.workers != run.facts.workers).then_some(id));
            *row = (run.facts.clone(), metrics::of(&run));
            Ok(())
        })?;
        let rows = RunGroup::of_rows(rows)
            .batches(LakeTable::Runs)?
            .collect::<Result<_>>()?;
        Ok(self
            .corrections
            .get_or_init(|| Corrections { rows, with_helpers }))
    }

    pub fn has_profiles(&self) -> bool {
        self.footer.has_profiles()
    }

    /// Calls `note` with the details of a run, and some cells of each of its rows in `table`.
    fn note_details<const N: usize>(
        &self,
        table: LakeTable,
        columns: [&str; N],
        all: &mut HashMap<RunId, Details>,
        note: impl Fn(&mut Details, [Value<'_>; N]),
    ) -> Result<()> {
        let Some(file) = self.open(table)? else {
            return Ok(());
        };
        for batch in file.batches(
            file.all_groups(),
            Some(&[&["run_id"], &columns[..]].concat()),
        ) {
            let batch = batch?;
            let ids = cells_in(&batch, "run_id").map_err(|reason| file.blame(corrupt(reason)))?;
            let columns = columns.map(|name| cells_in(&batch, name).unwrap_or(Cells::Nulls));
            for row in 0..batch.num_rows() {
                let details = all.entry(part::run_id(ids.get(row))?).or_default();
                note(details, columns.each_ref().map(|cells| cells.get(row)));
            }
        }
        Ok(())
    }

    pub(super) fn stored_runs(&self) -> Result<Vec<StoredRun>> {
        let rows = part::run_facts(&self.runs_file).map_err(|error| self.runs_file.blame(error))?;
        let mut all = HashMap::default();
        self.note_details(
            LakeTable::Runs,
            ["wait_pct", "io_pct"],
            &mut all,
            |details, shares| {
                [details.has_useful, details.has_categories] = shares.map(|share| !share.is_null());
            },
        )?;
        let count = |cell: Value<'_>| cell.as_f64().unwrap_or(0.0) as u32;
        if self.has_profiles() {
            let note = |own: &mut Details, [origin, threads]: [Value<'_>; 2]| {
                own.origin = origin.as_str().and_then(Origin::named);
                own.function_listings = own.function_listings.saturating_add(count(threads));
            };
            let columns = ["origin", "function_threads"];
            self.note_details(LakeTable::Functions, columns, &mut all, note)?;
            let note =
                |own: &mut Details, [threads, gain, causes, atomic, divider]: [Value<'_>; 5]| {
                    own.note_loop(count(threads), !gain.is_null(), !causes.is_null());
                    own.inspected_loops += u32::from(!atomic.is_null() || !divider.is_null());
                };
            let columns = [
                "loop_threads",
                "vector_speedup",
                "causes",
                "is_atomic",
                "divider_speedup",
            ];
            self.note_details(LakeTable::Loops, columns, &mut all, note)?;
        }
        if rows.iter().any(|facts| facts.dialect == PAGELESS) {
            let columns = ["mpi_rank", "thread_index"];
            self.note_details(LakeTable::Threads, columns, &mut all, |details, labels| {
                details.note_labels(labels.map(|label| !label.is_null()));
            })?;
        }
        let stored = |(&(id, _), facts): (&(RunId, usize), RunFacts)| {
            let details = all.get(&id).copied().unwrap_or_default();
            StoredRun {
                id,
                knowledge: Knowledge::new(&facts, details),
                facts,
            }
        };
        Ok(self.runs.par_iter().zip(rows).map(stored).collect())
    }
}
