//! Reads a whole lake and checks it against itself.

use super::{Lake, Snapshot, is_part, path};
use crate::base::error::{Error, Result, counted};
use crate::model::metrics;
use crate::model::RunId;
use crate::lake::part::{self, Footer};
use crate::schema::{Level, Metrics, Record};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

const REPAIR: &str = "run `ovq verify --repair`";
const RESTORE: &str = "restore it from a backup; or move it out of the lake, run `ovq \
    verify --repair` and ingest its reports again";

/// What [`Lake::verify`] found.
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

/// A part whose `threads` file is sound.
struct Checked {
    replaces: Vec<String>,
    runs: Vec<(RunId, usize)>,
    twin_problem: Option<&'static str>,
}

impl Lake {
    /// Checks every footer, that runs are whole, stored once and give their ids, and that `runs`
    /// agrees with `threads`.
    pub fn verify(&self) -> Result<Verification> {
        // A commit in progress looks like an interrupted one. A lake that cannot be locked is still
        // checked.
        let _lock = self.store.lock();
        let names = self.part_names(Level::Threads)?;
        let checked: Vec<_> = names.par_iter().map(|name| self.check(name)).collect();
        let replaced: HashSet<_> =
            checked.iter().flatten().flat_map(|part| part.replaces.clone()).collect();

        let mut report = Verification::default();
        let problem = |table, name: &str, message: &str, hint: &str| {
            self.naming(table, name)(Error::lake(message).with_hint(hint))
        };
        let mut homes = HashMap::new();
        for (name, checked) in names.iter().zip(checked) {
            match checked {
                _ if replaced.contains(name) => {
                    report.problems.push(problem(
                        Level::Threads,
                        name,
                        "an interrupted write left this replaced part behind",
                        REPAIR,
                    ));
                }
                Err(error) => report.problems.push(error.with_hint(RESTORE)),
                Ok(part) => {
                    report.parts += 1;
                    report.problems.extend(
                        part.twin_problem
                            .map(|message| problem(Level::Runs, name, message, REPAIR)),
                    );
                    let doubled = part
                        .runs
                        .iter()
                        .filter(|(id, threads)| homes.insert(*id, *threads).is_some())
                        .count();
                    if doubled > 0 {
                        let message = format!(
                            "{} here stored twice (duplicates); ovq counts each once, \
                             other engines do not",
                            counted(doubled, "run")
                        );
                        report.problems.push(problem(
                            Level::Threads,
                            name,
                            &message,
                            "run `ovq compact`",
                        ));
                    }
                }
            }
        }
        for table in [Level::Threads, Level::Runs] {
            for name in self.store.list(table.name())? {
                if !is_part(&name) {
                    report.problems.push(problem(
                        table,
                        &name,
                        "this file is not ovq's, and other engines may read it",
                        "move it out of the lake",
                    ));
                } else if table == Level::Runs && names.binary_search(&name).is_err() {
                    let hint =
                        format!("restore threads/{name}; or {REPAIR} and ingest its reports again");
                    report.problems.push(problem(
                        table,
                        &name,
                        "this twin has no threads part, so its runs are lost",
                        &hint,
                    ));
                }
            }
        }
        (report.runs, report.threads) = (homes.len(), homes.values().sum());
        Ok(report)
    }

    /// Derives again the twins that are missing or wrong, discards those without a part, and
    /// finishes an interrupted write. Returns the number of twins changed.
    pub fn repair(&self) -> Result<usize> {
        let lock = self.store.lock()?;
        let names = self.part_names(Level::Threads)?;
        let mut changed = 0;
        let mut all_sound = true;
        for name in &names {
            match self.check(name) {
                Ok(part) if part.twin_problem.is_some() => {
                    self.store.put(&path(Level::Runs, name), self.derive_twin(name)?)?;
                    changed += 1;
                }
                checked => all_sound &= checked.is_ok(),
            }
        }
        for name in
            self.part_names(Level::Runs)?.iter().filter(|name| names.binary_search(name).is_err())
        {
            let twin = path(Level::Runs, name);
            if self.store.read(&twin)?.is_some_and(|file| Footer::read(&file).is_ok()) {
                self.store.discard(&twin)?;
                changed += 1;
            }
        }
        drop(lock);
        // A corrupt part may be the one that replaces others, which are then the only copy.
        if all_sound {
            self.begin(&Snapshot::default())?;
        }
        Ok(changed)
    }

    fn check(&self, name: &str) -> Result<Checked> {
        let twin = self.store.read(&path(Level::Runs, name))?;
        let twin = twin.map(|file| Ok::<_, Error>((Footer::read(&file)?, part::run_rows(&file)?)));
        self.with_threads(name, |file| {
            let replaces = Footer::read(file)?.replaces;
            let rows = match &twin {
                Some(Ok((_, rows))) => &rows[..],
                _ => &[],
            };
            let (mut runs, mut agrees) = (Vec::new(), true);
            part::for_each_run(file, None, |id, run| {
                let row = rows.get(runs.len());
                agrees &= row.is_some_and(|(facts, stored)| {
                    *facts == run.facts && nearly_equal(stored, &metrics::of(&run))
                });
                runs.push((id, run.facts.threads as usize));
                Ok(())
            })?;
            let twin_problem = match &twin {
                None => Some("this twin is missing"),
                Some(Err(_)) => Some("this twin is corrupt"),
                Some(Ok((footer, _))) => {
                    (!agrees || rows.len() != runs.len() || footer.replaces != replaces)
                        .then_some("this twin disagrees with its threads part")
                }
            };
            Ok(Checked { replaces, runs, twin_problem })
        })
    }
}

/// Another release may round differently.
fn nearly_equal(a: &Metrics, b: &Metrics) -> bool {
    Metrics::COLUMNS.iter().all(|column| {
        match ((column.get)(a).as_f64(), (column.get)(b).as_f64()) {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs().max(1.0),
            (a, b) => a == b,
        }
    })
}
