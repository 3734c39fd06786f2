//! Reports, lakes and ovq's own files, read into runs.

use crate::base::error::{Error, Result};
use crate::input::files::{Found, Need, Tree, Visitor, is_excluded_input, is_remote};
use crate::input::rules::Rules;
use crate::input::{Collector, Ledger, ReadOptions, Shortcut};
use crate::lake::{MARKER, Snapshot, Storage, import, part};
use crate::model::SpooledRun;
use crate::model::copies::{RunCopy, Sighting};
use crate::model::labels::Labels;
use crate::render::{Format, data};
use crate::schema::LakeTable;
use crate::store;
use crate::table::Batches;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The runs read from some inputs, each once, and what could not be read.
///
/// Runs wait in temporary files, so this is small however many there are.
pub struct Reports {
    pub(super) copies: Vec<RunCopy>,
    /// The copies that a ledger vouched for, and that were not read.
    pub(super) skipped: Vec<Sighting>,
    /// The labels that the caller has given, and the rules of ovq.toml.
    pub(super) labels: Labels,
    pub(super) rules: Option<Rules>,
    /// The identities of the lakes among the inputs.
    pub(super) lakes: Vec<String>,
    pub(super) new_ledger: Option<Ledger>,
    /// That ledger with its place, to keep once the runs are stored.
    pub(super) ledger_file: Option<super::ledger::LedgerFile>,
    duplicates: usize,
    refused: Vec<Error>,
    warnings: Vec<String>,
    has_aborted_experiment: bool,
}

/// Whether a named input is a lake. If the whole store fails, it is tried as one, which tells why.
pub(crate) fn is_lake(input: &Path) -> bool {
    if !is_remote(input) {
        return input.join(MARKER).is_file();
    }
    if is_remote_table(input) {
        return false;
    }
    match store::open(input).and_then(|store| store.read(MARKER)) {
        Ok(marker) => marker.is_some(),
        // Without the right to list a bucket, S3 calls a missing object forbidden.
        Err(error) => !is_forbidden(&error),
    }
}

fn is_forbidden(error: &Error) -> bool {
    error.io_kind() == Some(io::ErrorKind::PermissionDenied)
}

/// A file or a lake that is forbidden must not stop the other inputs, as a full disk does.
fn add_or_refuse(collector: &Collector<'_>, copies: Result<Vec<RunCopy>>) {
    match copies {
        Ok(copies) => collector.add(copies),
        Err(error) => match error.file().map(str::to_owned) {
            Some(file) if is_forbidden(&error) => {
                collector.refuse(error.of_one_input().in_file(file))
            }
            _ => collector.refuse(error),
        },
    }
}

/// The way in which an input is read.
enum InputKind {
    Excluded,
    Lake,
    RemoteTable,
    Reports,
}

impl InputKind {
    fn find(input: &Path, tree: &Tree, collector: &Collector<'_>) -> Self {
        if is_excluded_input(tree, input, collector) {
            Self::Excluded
        } else if tree.request(|| is_lake(input)) {
            Self::Lake
        } else if is_remote_table(input) {
            Self::RemoteTable
        } else {
            Self::Reports
        }
    }
}

fn is_remote_table(input: &Path) -> bool {
    is_remote(input)
        && input
            .extension()
            .is_some_and(|extension| extension == "parquet")
}

impl Reports {
    /// Reads report files, folders and archives, on a disk or under `s3://`; `-` is standard input.
    /// A lake, or a Parquet or Arrow file that ovq has written, is read if it is named. Work is
    /// spread over the current rayon pool, and the result does not depend on its size.
    ///
    /// A damaged report does not fail the call: see [`Reports::refused`]. Finding nothing at all
    /// does.
    pub fn read<P: AsRef<Path>>(
        inputs: impl IntoIterator<Item = P>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let inputs: Vec<_> = inputs
            .into_iter()
            .map(|path| path.as_ref().to_owned())
            .collect();
        let tree = Tree::new(inputs.iter().map(PathBuf::as_path), &options.exclusions);
        let (reports, found_any) = Self::gather(&tree, &inputs, Vec::new(), options, None)?;
        if !found_any {
            return Err(reports.into_not_found(&inputs, options));
        }
        Ok(reports)
    }

    /// As [`Reports::read`], but an aborted experiment counts as something found. A nightly job must
    /// not stop because one run has died.
    pub(crate) fn read_to_ingest(
        inputs: &[PathBuf],
        options: &ReadOptions,
        shortcut: Option<&Shortcut<'_>>,
    ) -> Result<Self> {
        let tree = Tree::new(inputs.iter().map(PathBuf::as_path), &options.exclusions);
        let (reports, found_any) = Self::gather(&tree, inputs, Vec::new(), options, shortcut)?;
        if !found_any && !reports.has_aborted_experiment {
            return Err(reports.into_not_found(inputs, options));
        }
        Ok(reports)
    }

    fn into_not_found(self, inputs: &[PathBuf], options: &ReadOptions) -> Error {
        let place = match inputs {
            [only] => format!(" in {}", only.display()),
            _ => String::new(),
        };
        let error = Error::not_found(format!("no topology report found{place}"));
        let hint = match options.exclusions.patterns() {
            [] => "ovq reads ONE View's experiment folders, their topology.html, or that page saved as text".to_owned(),
            patterns => format!("check the patterns that are excluded: {}", patterns.join(" ")),
        };
        error.with_details(self.warnings).with_hint(hint)
    }

    /// Reads named `inputs`, and `files` that were found in folders. Also returns whether there was
    /// anything to read.
    pub(super) fn gather(
        tree: &Tree,
        inputs: &[PathBuf],
        files: Vec<Found>,
        options: &ReadOptions,
        shortcut: Option<&Shortcut<'_>>,
    ) -> Result<(Self, bool)> {
        let collector = Collector::new(tree, options, shortcut);
        let kinds = tree.map(inputs, |input| InputKind::find(input, tree, &collector));
        let mut plain = Vec::new();
        let mut lakes = Vec::new();
        let mut tables = Vec::new();
        for (input, kind) in inputs.iter().zip(kinds) {
            match kind {
                InputKind::Excluded => {}
                InputKind::Lake => lakes.push(Storage {
                    watcher: options.watcher.clone(),
                    ..Storage::from_location(input)?
                }),
                InputKind::RemoteTable => tables.push(input.clone()),
                // Standard input can be read only once.
                InputKind::Reports if input == "-" && plain.contains(input) => {}
                InputKind::Reports => plain.push(input.clone()),
            }
        }
        collector.read(&plain, &files);
        tables.extend(collector.take_table_files());
        let has_own_output = !tables.is_empty() || !lakes.is_empty();
        for file in &tables {
            add_or_refuse(&collector, copies_in_file(file, &collector));
        }
        for lake in &lakes {
            add_or_refuse(&collector, copies_in_lake(lake, &collector, options));
        }

        let collected = collector.finish()?;
        #[cfg(feature = "query")]
        let collected = super::rules::label_collected(collected, options)?;
        let is_empty = collected.copies.is_empty()
            && collected.skipped.is_empty()
            && collected.refused.is_empty();
        let found_any = has_own_output || collected.is_shared_out || !is_empty;
        let reports = Self {
            copies: collected.copies,
            skipped: collected.skipped,
            duplicates: collected.duplicates,
            refused: collected.refused,
            labels: options.given_labels().clone(),
            rules: options.rules.clone(),
            lakes: lakes.iter().map(|lake| lake.store.identity()).collect(),
            new_ledger: collected.is_ledger_new.then_some(collected.ledger),
            ledger_file: None,
            has_aborted_experiment: collected.warnings.has_aborted_experiment(),
            warnings: collected.warnings.lines(),
        };
        Ok((reports, found_any))
    }

    /// The number of distinct runs.
    pub fn runs(&self) -> usize {
        self.copies.len()
    }

    /// The number of threads in those runs.
    pub fn threads(&self) -> usize {
        self.copies.iter().map(|copy| copy.run.threads).sum()
    }

    /// The number of further copies of those runs, which were passed over.
    pub fn duplicates(&self) -> usize {
        self.duplicates + self.skipped.len()
    }

    /// One error for each file that was refused.
    pub fn refused(&self) -> &[Error] {
        &self.refused
    }

    /// Whether files were refused and no run is left. An older output is then worth more than an
    /// empty one.
    pub(crate) fn are_all_refused(&self) -> bool {
        self.copies.is_empty() && !self.refused.is_empty()
    }

    /// What was read but may mislead, one line for each kind.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn spooled(&self) -> Vec<SpooledRun> {
        self.copies.iter().map(|copy| copy.run.clone()).collect()
    }

    /// A table, such as `threads`, `runs` or `functions`, in memory that does not grow with its
    /// length.
    pub fn table(&self, name: &str) -> Result<Batches> {
        super::Lake::from_reports(self)?.table(name)
    }

    /// Writes the `threads` table, in memory that does not grow with its length. The formats for
    /// people, [`Format::Table`] and [`Format::Markdown`], are refused.
    pub fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        self.write_table(LakeTable::Threads, format, out)
    }

    pub(crate) fn write_table(
        &self,
        table: LakeTable,
        format: Format,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        if format == Format::Parquet && table.is_stored() {
            return part::write_table(table, &self.spooled(), out);
        }
        data::write(self.table(table.name())?, format, out)
    }

    /// Keeps the runs that meet a condition, and returns why none does, if so.
    #[cfg(feature = "query")]
    pub(crate) fn retain(&mut self, condition: &str) -> Result<Vec<String>> {
        let chosen = super::Lake::from_reports(self)?
            .select(condition)?
            .query("show run_id")?;
        let ids = foldhash::HashSet::from_iter(chosen.run_ids()?);
        self.copies.retain(|copy| ids.contains(&copy.run.id));
        Ok(chosen.notes)
    }

    /// Each run's source and labels.
    #[cfg(feature = "cli")]
    pub(crate) fn labels(&self) -> Result<crate::Table> {
        super::Lake::from_reports(self)?
            .all()
            .query("show source, app, tags sort source")
    }
}

/// A file counts whole or not at all.
fn copies_in_file(file: &Path, collector: &Collector<'_>) -> Result<Vec<RunCopy>> {
    let mut copies = Vec::new();
    import::read_file(file, |id, run| {
        collector
            .copy_of_stored(id, run)
            .map(|copy| copies.push(copy))
    })?;
    Ok(copies)
}

fn copies_in_lake(
    storage: &Storage,
    collector: &Collector<'_>,
    options: &ReadOptions,
) -> Result<Vec<RunCopy>> {
    storage.format()?;
    Snapshot::read(storage, |snapshot| {
        if let Some(warning) = snapshot.warning() {
            collector.refuse(Error::input(warning).in_file(storage.store.describe("")));
        }
        let mut copies = Vec::new();
        let is_ours = |id: &crate::model::RunId| options.in_shard(Path::new(&id.to_string()));
        snapshot.for_each_run(is_ours, options.need > Need::Waiting, |id, run| {
            collector
                .copy_of_stored(id, run)
                .map(|copy| copies.push(copy))
        })?;
        Ok(copies)
    })
}
