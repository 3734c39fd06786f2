//! Checks one part: its checksums, and that its files agree with each other.

use super::contents::ListedRun;
use super::listing::Listing;
use super::part::{self, FileReader, Footer, Profiles, TableGroups};
use super::{Part, Storage};
use crate::base::error::{Error, Result};
use crate::model::{Run, metrics};
use crate::schema::{LakeTable, Metrics, Record, RunFacts};

pub(super) const REPAIR: &str = "run `ovq verify --repair`";
pub(super) const RESTORE: &str = "restore it from a backup; or move it out of the lake, run `ovq verify --repair` and ingest its reports again";
const CHOOSE: &str = "format 1 has no checksums, so either may be the damaged one: restore both from a \
    backup; or move the threads part out of the lake (or the runs file, if you trust the threads) and run `ovq verify --repair`";

/// Another release may round a metric differently, by up to this share.
const ROUNDING: f64 = 1e-9;

/// What is wrong with one file of a part whose `threads` file is intact.
pub(super) struct Flaw {
    pub table: LakeTable,
    /// Whether a repair may replace the file, because it is gone or can be derived.
    pub is_repairable: bool,
    pub error: Error,
}

/// A part whose `threads` file is intact.
pub(super) struct Checked {
    pub footer: Footer,
    pub runs: Vec<ListedRun>,
    pub flaws: Vec<Flaw>,
}

impl Checked {
    /// A copy, if the part has no flaw.
    pub fn if_flawless(&self) -> Option<Self> {
        self.flaws.is_empty().then(|| Self {
            footer: self.footer.clone(),
            runs: self.runs.clone(),
            flaws: Vec::new(),
        })
    }
}

/// What a part's `runs` file holds.
struct RunsFile {
    rows: Vec<(RunFacts, Metrics)>,
    footer: Footer,
}

impl RunsFile {
    fn read(file: &FileReader, footer: Footer) -> Result<Self, Flaw> {
        match part::run_rows(file) {
            Ok(rows) => Ok(Self { rows, footer }),
            Err(error) => Err(Flaw {
                table: LakeTable::Runs,
                is_repairable: true,
                error: file.blame(error).with_hint(REPAIR),
            }),
        }
    }

    /// Whether its row at `place` is what the threads of `run` give.
    fn agrees_with(&self, place: usize, run: &Run) -> bool {
        self.rows.get(place).is_some_and(|(facts, stored)| {
            *facts == run.facts && nearly_equal(stored, &metrics::compute(run), self.footer.format)
        })
    }
}

/// Compares the metrics that `format` has, and has as they are today.
fn nearly_equal(stored: &Metrics, computed: &Metrics, format: u64) -> bool {
    let columns = Metrics::COLUMNS.iter();
    let mut current = columns.filter(|column| !metrics::is_outdated(&column.spec, format));
    current.all(
        |column| match [stored, computed].map(|metrics| (column.get)(metrics).as_f64()) {
            [Some(a), Some(b)] => (a - b).abs() <= ROUNDING * a.abs().max(1.0),
            [a, b] => a == b,
        },
    )
}

fn open_checked(storage: &Storage, table: LakeTable, name: &str) -> Result<(FileReader, Footer)> {
    let (file, footer) = storage.open_file(table, name)?;
    file.check()?;
    Ok((file, footer))
}

/// Opens and checks a part's file of any table but `threads`.
fn open_beside_threads(
    storage: &Storage,
    table: LakeTable,
    name: &str,
    listing: &Listing,
) -> Result<(FileReader, Footer), Flaw> {
    let is_derived = matches!(table, LakeTable::Runs | LakeTable::Functions);
    if !listing.has(table, name) {
        let message = match table {
            LakeTable::Runs => "this runs file is missing",
            _ => "this file is missing",
        };
        let hint = if is_derived {
            REPAIR.to_owned()
        } else {
            format!("restore it; or {REPAIR} and ingest its reports again")
        };
        return Err(Flaw {
            table,
            is_repairable: true,
            error: storage.blame(table, name, Error::lake(message).with_hint(hint)),
        });
    }
    open_checked(storage, table, name).map_err(|error| Flaw {
        table,
        is_repairable: is_derived,
        error: error.with_hint(if is_derived { REPAIR } else { RESTORE }),
    })
}

/// Checks the part `name`. Fails if its `threads` file is damaged.
pub(super) fn check(storage: &Storage, name: &str, listing: &Listing) -> Result<Checked> {
    let (threads, footer) = open_checked(storage, LakeTable::Threads, name)?;
    let mut flaws = Vec::new();
    let mut runs_file = None;
    let mut profile_tables = Vec::new();
    for table in LakeTable::stored_in(footer.format).filter(|table| *table != LakeTable::Threads) {
        match open_beside_threads(storage, table, name, listing) {
            Ok((file, _)) if table.is_of_profile() => {
                profile_tables.push(TableGroups::all(table, file));
            }
            Ok((file, footer)) => match RunsFile::read(&file, footer) {
                Ok(read) => runs_file = Some(read),
                Err(flaw) => flaws.push(flaw),
            },
            Err(flaw) => flaws.push(flaw),
        }
    }

    let mut profiles = Profiles::new(&profile_tables, &|_| false);
    let mut runs = Vec::new();
    let mut rows_agree = true;
    let batches = threads.batches(threads.all_groups(), None);
    let outcome = part::for_each_run(batches, |id, mut run| {
        storage.watcher.check()?;
        run.profile = profiles.next_of(&run)?;
        if let Some(runs_file) = &runs_file {
            rows_agree &= runs_file.agrees_with(runs.len(), &run);
        }
        let threads = run.facts.threads as usize;
        runs.push(ListedRun { id, threads });
        Ok(())
    });
    outcome.map_err(|error| threads.blame(error))?;
    profiles.finish()?;

    if let Some(runs_file) = runs_file {
        let agrees = rows_agree
            && runs_file.rows.len() == runs.len()
            && runs_file.footer.replaces == footer.replaces;
        if !agrees {
            flaws.push(disagreement(storage, name, footer.format));
        }
    }
    Ok(Checked {
        footer,
        runs,
        flaws,
    })
}

/// The flaw of a `runs` file that is not what its `threads` file gives.
fn disagreement(storage: &Storage, name: &str, format: u64) -> Flaw {
    let has_checksums = format > 1;
    let error = Error::lake("this runs file disagrees with its threads part")
        .with_hint(if has_checksums { REPAIR } else { CHOOSE });
    Flaw {
        table: LakeTable::Runs,
        is_repairable: has_checksums,
        error: storage.blame(LakeTable::Runs, name, error),
    }
}

/// Fails unless every byte of the part fits its checksums, so that no rewrite builds on damage.
pub(super) fn require_intact(storage: &Storage, part: &Part) -> Result<()> {
    for table in LakeTable::stored_in(part.footer.format) {
        if table != LakeTable::Runs {
            open_checked(storage, table, &part.name)?;
        }
    }
    Ok(())
}

/// Fails if the part has a flaw that cannot be repaired. In a part without checksums, only a
/// comparison with its `runs` file can show damage.
pub(super) fn require_valid(storage: &Storage, part: &Part, listing: &Listing) -> Result<()> {
    let checked = check(storage, &part.name, listing).map_err(|error| error.with_hint(RESTORE))?;
    match checked.flaws.into_iter().find(|flaw| !flaw.is_repairable) {
        Some(flaw) => Err(flaw.error),
        None => Ok(()),
    }
}
