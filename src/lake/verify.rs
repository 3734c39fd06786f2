//! Reads a whole lake and checks it against itself.

use super::part::{self, FileReader, Footer, Profiles, TableGroups};
use super::removals::Removals;
use super::snapshot::{has, missed_nothing};
use super::{Part, Storage, is_litter, is_part, lock};
use crate::base::error::{Error, Result, counted};
use crate::model::{RunId, metrics};
use crate::schema::{FORMAT, LakeTable, Metrics, Record};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// How often to start over before giving up on a lake that keeps changing.
const ATTEMPTS: usize = 100;
const REPAIR: &str = "run `ovq verify --repair`";
const RESTORE: &str = "restore it from a backup; or move it out of the lake, run `ovq verify --repair` and ingest its reports again";
const CHOOSE: &str = "format 1 has no checksums, so either may be the damaged one: restore both from a \
    backup; or move the threads part out of the lake (or the runs file, if you trust the threads) and run `ovq verify --repair`";

/// What [`Lake::verify`](crate::Lake::verify) found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// Sound parts.
    pub parts: usize,
    /// Distinct runs in them.
    pub runs: usize,
    /// Threads of those runs.
    pub threads: usize,
    /// What is wrong, each with its file and remedy. Empty if the lake is sound.
    pub problems: Vec<Error>,
}

/// What is wrong with one file of a part whose `threads` file is sound.
pub(super) struct Flaw {
    pub table: LakeTable,
    /// Whether a repair may replace the file: it is gone, or can be derived.
    pub is_mendable: bool,
    pub error: Error,
}

/// A part whose `threads` file is sound.
pub(super) struct Checked {
    pub footer: Footer,
    runs: Vec<(RunId, usize)>,
    pub flaws: Vec<Flaw>,
}

/// The names of the parts in each stored table.
#[derive(PartialEq)]
pub(super) struct Listing(HashMap<LakeTable, Vec<String>>);

impl Listing {
    pub fn take(storage: &Storage) -> Result<Self> {
        let names = LakeTable::stored().map(|table| Ok((table, storage.part_names(table)?)));
        names.collect::<Result<_>>().map(Self)
    }

    pub fn of(&self, table: LakeTable) -> &[String] {
        &self.0[&table]
    }

    /// The files in profile tables that a writer has published short of its commit. A part with a
    /// `runs` file was committed, and its `threads` file may yet be restored.
    pub fn uncommitted(&self) -> Vec<(LakeTable, String)> {
        let files = LakeTable::of_profile()
            .flat_map(|table| self.of(table).iter().map(move |name| (table, name.clone())));
        let is_in = |table, name: &String| has(self.of(table), name);
        files
            .filter(|(_, own)| !is_in(LakeTable::Runs, own) && !is_in(LakeTable::Threads, own))
            .collect()
    }
}

/// Checks every checksum, that runs are whole, stored once and give their ids, and that the other
/// tables agree with `threads`.
pub(crate) fn verify(storage: &Storage) -> Result<Verification> {
    // Parts never change, so one that is sound is checked once however often the lake does.
    let mut sound = HashMap::<String, Checked>::default();
    for _ in 0..ATTEMPTS {
        let was_written = lock::is_held(storage)?;
        let listing = Listing::take(storage)?;
        let is_written = was_written || lock::is_held(storage)?;
        let names = listing.of(LakeTable::Threads);
        let known: Vec<_> = names.iter().map(|name| sound.remove(name)).collect();
        let check = |(name, known): (_, Option<_>)| {
            known.map_or_else(|| check(storage, name, &listing), Ok)
        };
        let checked: Vec<_> = names.par_iter().zip(known).map(check).collect();
        storage.watcher.check()?;
        for (name, part) in names.iter().zip(&checked) {
            if let Some(part) = part.as_ref().ok().filter(|part| part.flaws.is_empty()) {
                let (footer, runs) = (part.footer.clone(), part.runs.clone());
                sound.insert(
                    name.clone(),
                    Checked {
                        footer,
                        runs,
                        flaws: Vec::new(),
                    },
                );
            }
        }
        let report = judge(storage, &listing, checked, is_written)?;
        let is_settled = if report.problems.is_empty() {
            missed_nothing(storage, names)?
        } else {
            Listing::take(storage)? == listing
        };
        if is_settled {
            return Ok(report);
        }
    }
    Err(
        Error::lake("the lake is being rewritten faster than it can be checked")
            .with_hint("try again"),
    )
}

/// While the lake `is_written`, what a write has yet to finish is no problem.
fn judge(
    storage: &Storage,
    listing: &Listing,
    checked: Vec<Result<Checked>>,
    is_written: bool,
) -> Result<Verification> {
    let names = listing.of(LakeTable::Threads);
    let replaced: HashSet<_> = checked
        .iter()
        .flatten()
        .flat_map(|part| part.footer.replaces.clone())
        .collect();
    let is_current = storage.format()? == Some(FORMAT);
    let problem = |table, name: &str, message: &str, hint: &str| {
        storage.blame(table, name, Error::lake(message).with_hint(hint))
    };

    let mut report = Verification::default();
    let mut homes = HashMap::default();
    for (name, checked) in names.iter().zip(checked) {
        if checked.as_ref().is_ok_and(|part| part.footer.is_void) {
            continue;
        }
        if replaced.contains(name) {
            let message = "an interrupted write left this replaced part behind";
            report
                .problems
                .extend((!is_written).then(|| problem(LakeTable::Threads, name, message, REPAIR)));
            continue;
        }
        let part = match checked {
            Ok(part) => part,
            Err(error) => {
                report.problems.push(error.with_hint(RESTORE));
                continue;
            }
        };
        report.parts += 1;
        let is_on_its_way = |flaw: &Flaw| {
            is_written && flaw.table == LakeTable::Runs && !has(listing.of(LakeTable::Runs), name)
        };
        report.problems.extend(
            part.flaws
                .into_iter()
                .filter(|flaw| !is_on_its_way(flaw))
                .map(|flaw| flaw.error),
        );
        if is_current && !is_written && part.footer.format < FORMAT {
            let message = "an interrupted upgrade left this part in the old format";
            report.problems.push(problem(
                LakeTable::Threads,
                name,
                message,
                "run `ovq upgrade`",
            ));
        }
        let doubled = part
            .runs
            .iter()
            .filter(|(id, threads)| homes.insert(*id, *threads).is_some())
            .count();
        if doubled > 0 {
            let message = format!(
                "{} here stored twice (duplicates); ovq counts each once, other engines do not",
                counted(doubled, "run")
            );
            report.problems.push(problem(
                LakeTable::Threads,
                name,
                &message,
                "run `ovq compact`",
            ));
        }
    }
    for table in LakeTable::stored() {
        let files = storage.store.list(table.name())?;
        for name in files
            .iter()
            .filter(|name| !is_part(name) && !is_litter(name))
        {
            let message = "this file is not ovq's, and other engines may read it";
            report
                .problems
                .push(problem(table, name, message, "move it out of the lake"));
        }
    }
    for name in listing
        .of(LakeTable::Runs)
        .iter()
        .filter(|runs_file| !has(names, runs_file))
    {
        let hint = format!("restore threads/{name}; or {REPAIR} and ingest its reports again");
        let message = "this runs file has no threads part, so its runs are lost";
        report
            .problems
            .push(problem(LakeTable::Runs, name, message, &hint));
    }
    for (table, name) in listing.uncommitted().into_iter().filter(|_| !is_written) {
        let message = "this file has no threads part: a write was interrupted";
        report.problems.push(problem(table, &name, message, REPAIR));
    }
    report.problems.extend(Removals::read(storage).err());
    (report.runs, report.threads) = (homes.len(), homes.values().sum());
    Ok(report)
}

fn open_checked(storage: &Storage, table: LakeTable, name: &str) -> Result<(FileReader, Footer)> {
    let (file, footer) = storage.open_file(table, name)?;
    file.check()?;
    Ok((file, footer))
}

/// Fails if the part's `threads` file is damaged.
pub(super) fn check(storage: &Storage, name: &String, listing: &Listing) -> Result<Checked> {
    let (threads, footer) = open_checked(storage, LakeTable::Threads, name)?;
    let mut flaws = Vec::new();
    let mut flag = |table, is_mendable, error| {
        flaws.push(Flaw {
            table,
            is_mendable,
            error,
        })
    };
    let mut files = Vec::new();
    for table in LakeTable::stored_in(footer.format).filter(|table| *table != LakeTable::Threads) {
        let is_derived = matches!(table, LakeTable::Runs | LakeTable::Functions);
        let noun = if table == LakeTable::Runs {
            "runs file"
        } else {
            "file"
        };
        if !has(listing.of(table), name) {
            let remedy = format!("restore it; or {REPAIR} and ingest its reports again");
            let error = storage.blame(table, name, Error::lake(format!("this {noun} is missing")));
            flag(
                table,
                true,
                error.with_hint(if is_derived { REPAIR } else { &remedy }),
            );
            continue;
        }
        let hint = if is_derived { REPAIR } else { RESTORE };
        match open_checked(storage, table, name) {
            Ok((file, own)) => files.push((table, file, own)),
            Err(error) => flag(table, is_derived, error.with_hint(hint)),
        }
    }
    let mut runs_file = None;
    if let Some((_, file, own)) = files.iter().find(|(table, ..)| *table == LakeTable::Runs) {
        match part::run_rows(file) {
            Ok(rows) => runs_file = Some((rows, own.clone())),
            Err(error) => flag(LakeTable::Runs, true, file.blame(error).with_hint(REPAIR)),
        }
    }
    let profile_tables: Vec<_> = files
        .into_iter()
        .filter(|(table, ..)| table.is_of_profile())
        .map(|(table, file, _)| TableGroups::all(table, file))
        .collect();
    let mut profiles = Profiles::new(&profile_tables, &|_| false);
    let (mut runs, mut agrees) = (Vec::new(), true);
    let outcome = part::for_each_run(
        threads.batches(threads.all_groups(), None),
        |id, mut run| {
            storage.watcher.check()?;
            run.profile = profiles.next_of(&run)?;
            if let Some((rows, own)) = &runs_file {
                agrees &= rows.get(runs.len()).is_some_and(|(facts, stored)| {
                    *facts == run.facts && nearly_equal(stored, &metrics::of(&run), own.format)
                });
            }
            runs.push((id, run.facts.threads as usize));
            Ok(())
        },
    );
    outcome.map_err(|error| threads.blame(error))?;
    profiles.finish()?;

    if let Some((rows, own)) = runs_file
        && !(agrees && rows.len() == runs.len() && own.replaces == footer.replaces)
    {
        let is_mendable = footer.format > 1;
        let error = Error::lake("this runs file disagrees with its threads part")
            .with_hint(if is_mendable { REPAIR } else { CHOOSE });
        flag(
            LakeTable::Runs,
            is_mendable,
            storage.blame(LakeTable::Runs, name, error),
        );
    }
    Ok(Checked {
        footer,
        runs,
        flaws,
    })
}

/// Fails unless every byte of the part fits its checksums, so that no rewrite builds on damage.
pub(super) fn require_intact(storage: &Storage, part: &Part) -> Result<()> {
    for table in LakeTable::stored_in(part.footer.format).filter(|table| *table != LakeTable::Runs)
    {
        open_checked(storage, table, &part.name)?;
    }
    Ok(())
}

/// The same for a part without checksums, whose only witness is its `runs` file.
pub(super) fn require_sound(storage: &Storage, part: &Part) -> Result<()> {
    let checked = check(storage, &part.name, &Listing::take(storage)?)
        .map_err(|error| error.with_hint(RESTORE))?;
    checked
        .flaws
        .into_iter()
        .find(|flaw| !flaw.is_mendable)
        .map_or(Ok(()), |flaw| Err(flaw.error))
}

/// Compares the metrics that `format` has. Another release may round differently.
fn nearly_equal(a: &Metrics, b: &Metrics, format: u64) -> bool {
    let mut kept = Metrics::COLUMNS
        .iter()
        .filter(|own| !metrics::is_outdated(&own.spec, format));
    kept.all(
        |column| match ((column.get)(a).as_f64(), (column.get)(b).as_f64()) {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs().max(1.0),
            (a, b) => a == b,
        },
    )
}
