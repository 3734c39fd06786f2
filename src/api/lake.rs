//! All that can be done with a lake.

use super::{IngestOptions, Ingested, Reports, ingest, is_lake, ledger};
use crate::base::error::{Error, Result, quoted};
use crate::base::locked;
use crate::base::watcher::Watcher;
use crate::input::ReadOptions;
use crate::lake::compaction::Compaction;
use crate::lake::verify::{self, Verification};
use crate::lake::{Snapshot, Storage, Unstored, Writer, export, part, repair};
use crate::model::{RunId, SpooledRun};
use crate::schema::LakeTable;
use crate::table::Batches;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
#[cfg(feature = "query")]
use {
    super::Selection,
    crate::query::{self, Choice, Query, Session},
    crate::table::Table,
};

/// Runs stored as Parquet: in a folder, under an S3 prefix, or in memory.
///
/// Every call sees the lake as it is at that moment, whatever other processes are doing to it. A
/// lake of an older format answers questions as it is, and is upgraded by its first write.
#[derive(Clone)]
pub struct Lake {
    storage: Storage,
    /// The runs of a lake that was made from reports, until a write needs them as Parquet.
    unwritten: Arc<Mutex<Option<Arc<Unstored>>>>,
}

impl Lake {
    /// Opens the lake at a path or at `s3://bucket/prefix`.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        Self::open_as_it_is(location.as_ref())?.existing()
    }

    /// Opens a lake, or a missing or empty folder that the first write will turn into one.
    pub fn open_or_new(location: impl AsRef<Path>) -> Result<Self> {
        let lake = Self::open_as_it_is(location.as_ref())?;
        // This fails for a folder that holds something else.
        lake.storage.format()?;
        Ok(lake)
    }

    /// Does not look at what is there, so that a lake which has lost its marker can be repaired.
    pub(crate) fn open_as_it_is(location: &Path) -> Result<Self> {
        Ok(Self {
            storage: Storage::from_location(location)?,
            unwritten: Arc::default(),
        })
    }

    pub(crate) fn existing(self) -> Result<Self> {
        if self.storage.format()?.is_some() {
            return Ok(self);
        }
        let hint = "make one with `ovq ingest REPORTS...`, or name one with --lake or OVQ_LAKE";
        let place = self.storage.store.describe("");
        Err(Error::not_found(format!("there is no lake at {place}")).with_hint(hint))
    }

    /// The same lake, whose waits and upgrades are told to `watcher`.
    pub(crate) fn watched(&self, watcher: &Watcher) -> Self {
        let storage = Storage {
            watcher: watcher.clone(),
            ..self.storage.clone()
        };
        Self {
            storage,
            ..self.clone()
        }
    }

    /// A lake in memory, to ask questions straight of `reports`.
    pub fn from_reports(reports: &Reports) -> Result<Self> {
        Self::of_runs(reports.spooled())
    }

    pub(super) fn of_runs(runs: Vec<SpooledRun>) -> Result<Self> {
        let unwritten = Arc::new(Mutex::new(Some(Arc::new(Unstored::new(runs)))));
        Ok(Self {
            storage: Storage::in_memory()?,
            unwritten,
        })
    }

    /// Where its files are, with every run in them.
    pub(super) fn storage(&self) -> Result<&Storage> {
        let mut unwritten = locked(&self.unwritten);
        if let Some(Unstored { runs, .. }) = unwritten.as_deref() {
            let mut writer = Writer::begin(&self.storage, &Snapshot::default())?;
            for runs_of_part in part::plan(runs) {
                writer.commit(runs_of_part, &[])?;
            }
            *unwritten = None;
        }
        Ok(&self.storage)
    }

    /// As [`Reports::read`], in order to [`ingest`](Lake::ingest) the result here with these
    /// `options`. Files that have not changed since they were last ingested in this way count as
    /// duplicates, and are not read: so a nightly ingest takes time only for what is new.
    pub fn read_new<P: AsRef<Path>>(
        &self,
        inputs: impl IntoIterator<Item = P>,
        read: &ReadOptions,
        options: &IngestOptions,
    ) -> Result<Reports> {
        let inputs: Vec<PathBuf> = inputs
            .into_iter()
            .map(|path| path.as_ref().to_owned())
            .collect();
        // This is told before a long reading. With many inputs it would take a request for each,
        // so it is then left to `ingest`.
        if let [input] = &inputs[..]
            && is_lake(input)
        {
            ingest::refuse_own_lake(
                &self.storage,
                &[Storage::from_location(input)?.store.identity()],
            )?;
        }
        if options.0.replace || options.0.restore || options.0.dry_run {
            Reports::read_to_ingest(&inputs, read, None)
        } else {
            ledger::read_new(self.storage()?, &inputs, read)
        }
    }

    /// Stores the runs that the lake does not have yet, and gives the others what their new copies
    /// know besides. Other processes may do so at the same time.
    pub fn ingest(&self, reports: &Reports, options: &IngestOptions) -> Result<Ingested> {
        ingest::ingest(self.storage()?, reports, options.0)
    }

    /// A table, such as `threads`, `runs` or `functions`, as it is now. The stored tables stream a
    /// row group at a time; `nodes` and `processes` are computed first.
    pub fn table(&self, name: &str) -> Result<Batches> {
        let table = LakeTable::named(name)?;
        if table.is_stored() {
            if let Some(runs) = &*locked(&self.unwritten) {
                return Ok(export::table_of_runs(table, &runs.runs));
            }
            let snapshot = Snapshot::take(&self.storage)?;
            if let Some(warning) = snapshot.warning() {
                self.storage.watcher.tell(&warning);
            }
            return Ok(export::table_of_lake(table, snapshot));
        }
        #[cfg(feature = "query")]
        return Ok(self
            .answer(|session| query::view(table, session))?
            .batches());
        #[cfg(not(feature = "query"))]
        Err(Error::usage(format!(
            "the table {name} needs the cargo feature `query`"
        )))
    }

    /// Deletes the runs with these whole ids, and returns how many there were. No file of the lake
    /// holds them afterwards, so this also empties the trash. Later ingests skip them, unless they
    /// are told to [`restore`](IngestOptions::restore) them.
    pub fn remove<'a>(&self, run_ids: impl IntoIterator<Item = &'a str>) -> Result<usize> {
        let parse = |id| {
            RunId::parse(id)
                .ok_or_else(|| Error::usage(format!("{} is not a whole run id", quoted(id))))
        };
        let ids: foldhash::HashSet<_> = run_ids.into_iter().map(parse).collect::<Result<_>>()?;
        let mut writer = self.writer()?;
        ledger::forget(&self.storage, &ids.iter().map(|id| id.kin()).collect())?;
        writer.remove(&ids)
    }

    /// Finishes a write that was interrupted, and says whether there was one. After its last
    /// commit, a removal has no run left to find, but old files may still hold them.
    pub(crate) fn finish_interrupted_write(&self) -> Result<bool> {
        Writer::finish_if_interrupted(self.storage()?)
    }

    /// Merges small parts into large ones, and drops second copies of runs.
    pub fn compact(&self) -> Result<Compaction> {
        self.writer()?.compact()
    }

    /// Deletes the replaced parts that are kept for a day, and returns the bytes that they took.
    pub(crate) fn empty_trash(&self) -> Result<u64> {
        self.storage.store.empty_trash()
    }

    /// The files of a stored table at this moment, for Spark, polars and pyarrow. They never
    /// change, so reading them gives the right rows or fails. A lake whose files hold something
    /// other than ovq reads from them is refused, with the command that repairs it.
    pub fn files(&self, table: &str) -> Result<Vec<String>> {
        let table = LakeTable::named(table)?;
        Snapshot::read(self.storage()?, |snapshot| {
            snapshot.locations(&self.storage, table)
        })
    }

    /// Brings the lake to the current format, and returns the number of parts that were rewritten.
    pub fn upgrade(&self) -> Result<usize> {
        Ok(self.writer()?.upgraded)
    }

    /// Checks every checksum, that runs are whole, stored once and give their ids, and that the
    /// other tables agree with `threads`.
    pub fn verify(&self) -> Result<Verification> {
        verify::verify(self.storage()?)
    }

    /// Derives again the files that are missing or damaged and can be, discards those without a
    /// part, and finishes an interrupted write. Returns the number of files changed.
    pub fn repair(&self) -> Result<usize> {
        repair::repair(self.storage()?)
    }

    pub(super) fn writer(&self) -> Result<Writer<'_>> {
        Writer::begin(self.storage()?, &Snapshot::default())
    }
}

#[cfg(feature = "query")]
impl Lake {
    /// Calls `ask` on the lake as it is now, and again if a part leaves meanwhile.
    pub(super) fn ask<T>(&self, ask: impl Fn(Session<'_>) -> Result<T>) -> Result<T> {
        let unwritten = locked(&self.unwritten).clone();
        let watcher = &self.storage.watcher;
        match unwritten {
            Some(runs) => ask(Session {
                source: &*runs,
                watcher,
            }),
            None => Snapshot::read(&self.storage, |source| ask(Session { source, watcher })),
        }
    }

    /// Where its files are; `None` for reports that are in no lake.
    pub(super) fn storage_if_written(&self) -> Option<&Storage> {
        locked(&self.unwritten).is_none().then_some(&self.storage)
    }

    /// What names it to a command in any folder.
    #[cfg(feature = "report")]
    pub(crate) fn as_source(&self) -> crate::render::report::Source {
        let lake = crate::base::text::for_shell(&self.storage.store.identity());
        let runs = if locked(&self.unwritten).is_some() {
            " INPUT...".to_owned()
        } else {
            format!(" --lake {lake}")
        };
        crate::render::report::Source {
            runs,
            without_functions: false,
        }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage.store, &other.storage.store)
    }

    /// As [`Lake::ask`], with a note if runs are missing from the lake.
    pub(super) fn answer(&self, ask: impl Fn(Session<'_>) -> Result<Table>) -> Result<Table> {
        self.ask(|session| Ok(ask(session)?.noting(session.source.warning())))
    }

    /// Answers a query. One about runs reads no thread.
    pub fn query(&self, query: &Query) -> Result<Table> {
        self.answer(|session| query.run(session))
    }

    /// Has the `duckdb` program answer one statement, which only reads. docs/sql.md says how
    /// it is found.
    #[cfg(feature = "sql")]
    pub fn sql(&self, statement: &str) -> Result<Table> {
        self.run_statement(&query::sql::Statement::parse(
            statement,
            &self.storage.watcher,
        )?)
    }

    /// The statements that give DuckDB every table of this lake, and `json_get`.
    #[cfg(feature = "sql")]
    pub(crate) fn views(&self) -> Result<String> {
        let snapshot = Snapshot::take(&self.storage)?;
        if let Some(warning) = snapshot.warning() {
            self.storage.watcher.tell(&warning);
        }
        let format = snapshot.parts.iter().map(|part| part.footer.format).min();
        if format.is_some_and(|format| format < crate::schema::FORMAT) {
            self.storage.watcher.tell("the lake has an older format, so DuckDB lacks the newer columns and corrections until `ovq upgrade`");
        }
        Ok(query::sql::views(&self.storage.store.identity(), format))
    }

    #[cfg(feature = "sql")]
    pub(crate) fn run_statement(&self, statement: &query::sql::Statement) -> Result<Table> {
        self.answer(|session| statement.run(session))
    }

    pub(crate) fn matching(&self, condition: Option<&str>) -> Result<Selection> {
        condition.map_or(Ok(self.all()), |condition| self.select(condition))
    }

    /// Every run.
    pub fn all(&self) -> Selection {
        Selection::new(self, Choice::default())
    }

    /// The runs that meet a condition such as `compiler = gcc`, or the one whose id starts with
    /// these hex digits.
    pub fn select(&self, text: &str) -> Result<Selection> {
        let prefix = text.trim().to_lowercase();
        if !prefix.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Selection::of_id(self, &prefix);
        }
        let choice =
            Choice::parse(text).or_else(|_| Choice::parse_knowing(text, &self.member_names()))?;
        Ok(Selection::new(self, choice))
    }
}
