//! What one file yields: its reports parsed, completed, labelled and set aside.

use super::files::{Document, Need, Neighbour, Receiver, Stamps};
use super::ledger::{Entry, SourceWarnings};
use super::parse::Page;
use super::{ReadOptions, facts};
use crate::base::error::{Error, Result, Warning};
use crate::base::locked;
use crate::base::spool::Spool;
use crate::model::RunId;
use crate::model::copies::RunCopy;
use crate::model::labels::Given;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(Default)]
pub(super) struct FileOutcome {
    pub copies: Vec<RunCopy>,
    pub refused: Vec<Error>,
    pub warnings: Vec<SourceWarnings>,
    pub table_files: Vec<PathBuf>,
    /// Whether something was left to other shards.
    pub is_shared_out: bool,
}

impl FileOutcome {
    /// `None` if the file must be read again next time, since an entry cannot repeat all of this.
    pub fn ledger_entry(&self, stamps: Stamps) -> Option<Entry> {
        if !self.refused.is_empty() || !self.table_files.is_empty() || self.is_shared_out {
            return None;
        }
        Some(Entry {
            stamps,
            sightings: self
                .copies
                .iter()
                .map(|copy| copy.sighting.clone())
                .collect(),
            warnings: self.warnings.clone(),
        })
    }
}

pub(super) struct Intake<'a> {
    pub options: &'a ReadOptions,
    pub spool: &'a Spool,
    pub gathered: Mutex<FileOutcome>,
}

pub(super) fn pattern_miss() -> Warning {
    Warning::new(
        "pattern",
        "the path pattern does not match, so it gave no tags",
    )
}

/// The source of the file at `relative`, which leads from a page up to its experiment.
fn beside(page: &str, relative: &str) -> String {
    match page.rfind("RESULTS/") {
        Some(results) => format!("{}{}", &page[..results], relative.trim_start_matches("../")),
        None => Path::new(page)
            .with_file_name(relative)
            .to_string_lossy()
            .into_owned(),
    }
}

impl Intake<'_> {
    /// Sets the runs of `page` aside, but for those that are `known`, and returns their ids.
    fn keep(&self, mut page: Page, source: &str, known: &[RunId]) -> Result<Vec<RunId>> {
        if !page.runs.is_empty() && self.options.labels.misses(source) {
            page.warnings.push(pattern_miss());
        }
        let mut copies = Vec::new();
        for mut run in page.runs {
            let id = RunId::from_run(&run);
            let labels = Given::from_facts(&run.facts);
            if !known.contains(&id) {
                self.options.labels.apply(&mut run.facts);
                copies.push(RunCopy::new(id, run, labels, self.spool)?);
            }
        }
        let ids = copies.iter().map(|copy| copy.run.id).collect();
        let mut gathered = locked(&self.gathered);
        gathered.copies.append(&mut copies);
        if !page.warnings.is_empty() {
            gathered.warnings.push(SourceWarnings {
                source: source.to_owned(),
                warnings: page.warnings,
            });
        }
        Ok(ids)
    }
}

impl Receiver for Intake<'_> {
    fn claims(&self, below: &Path) -> bool {
        let is_ours = self.options.in_shard(below);
        if !is_ours {
            locked(&self.gathered).is_shared_out = true;
        }
        is_ours
    }

    fn wants(&self, neighbour: Neighbour) -> bool {
        neighbour.need <= self.options.need
            || neighbour.need == Need::Figures && !self.options.figures.is_empty()
    }

    fn trim(&self, neighbour: Neighbour, bytes: &mut Vec<u8>) {
        facts::trim(neighbour, bytes, self.options);
    }

    fn go_on(&self) -> Result<()> {
        self.options.watcher.check()
    }

    fn document(&self, document: &Document<'_>) -> Result<()> {
        let (page, strays) = facts::read(document, "", self.options)?;
        let on_page = self.keep(page, document.source, &[])?;
        for stray in strays {
            let source = &beside(
                document.source,
                &(stray.folder.clone() + &Neighbour::CATEGORIES.name("")),
            );
            let categorised_run = Some(stray.number);
            let document = Document {
                source,
                text: &stray.csv,
                categorised_run,
                ..*document
            };
            match facts::read(&document, &stray.folder, self.options) {
                Ok((page, _)) => drop(self.keep(page, source, &on_page)?),
                Err(_) if stray.is_told => {}
                Err(error) => self.refuse(error.in_file(source)),
            }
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
        locked(&self.gathered).warnings.push(SourceWarnings {
            source: source.to_owned(),
            warnings: vec![warning],
        });
    }

    fn spool(&self) -> &Spool {
        self.spool
    }
}
