//! What one file yields: its reports parsed, completed, labelled and set aside.

use super::copies::RunCopy;
use super::files::{Document, Receiver, no_run};
use super::{ReadOptions, facts, parse};
use crate::base::error::{Error, Result, Warning};
use crate::base::locked;
use crate::base::spool::Spool;
use crate::model::RunId;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(Default)]
pub(super) struct FileOutcome {
    pub copies: Vec<RunCopy>,
    pub refused: Vec<Error>,
    /// By source.
    pub warnings: Vec<(String, Vec<Warning>)>,
    pub table_files: Vec<PathBuf>,
    /// Whether something was left to other shards.
    pub is_shared_out: bool,
}

pub(super) struct Intake<'a> {
    pub options: &'a ReadOptions,
    pub spool: &'a Spool,
    pub gathered: Mutex<FileOutcome>,
}

pub(super) fn pattern_miss() -> Warning {
    Warning::new("pattern", "the path pattern does not match, so it gave no tags")
}

impl Receiver for Intake<'_> {
    fn claims(&self, below: &Path) -> bool {
        let is_ours = self.options.in_shard(below);
        if !is_ours {
            locked(&self.gathered).is_shared_out = true;
        }
        is_ours
    }

    fn reads_functions(&self) -> bool {
        self.options.reads_functions()
    }

    fn go_on(&self) -> Result<()> {
        self.options.watcher.check()
    }

    fn document(&self, document: &Document<'_>) -> Result<()> {
        let mut page = match document.categorised_run.zip(document.folder) {
            Some((number, folder)) => match facts::pageless_run(document.text, number, folder) {
                Ok(page) => page,
                Err(reason) => {
                    self.warn(document.source, no_run(document.source, &reason));
                    return Ok(());
                }
            },
            None => parse::report(document.text)?,
        };
        facts::complete(&mut page, document, self.reads_functions());
        if self.options.labels.misses(document.source) {
            page.warnings.push(pattern_miss());
        }
        let mut copies = Vec::new();
        for mut run in page.runs {
            let id = RunId::of(&run);
            run.facts.run_id = id.to_string();
            self.options.labels.apply(&mut run.facts);
            copies.push(RunCopy::new(id, run, self.spool)?);
        }
        let mut gathered = locked(&self.gathered);
        gathered.copies.append(&mut copies);
        if !page.warnings.is_empty() {
            gathered.warnings.push((document.source.to_owned(), page.warnings));
        }
        Ok(())
    }

    fn table_file(&self, path: &Path) {
        locked(&self.gathered).table_files.push(path.to_owned());
    }

    fn refuse(&self, error: Error) {
        locked(&self.gathered).refused.push(error);
    }

    fn warn(&self, source: &str, warning: Warning) {
        locked(&self.gathered).warnings.push((source.to_owned(), vec![warning]));
    }

    fn spool(&self) -> &Spool {
        self.spool
    }
}
