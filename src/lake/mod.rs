//! The lake: its layout, and how it is read and changed without ever losing or doubling a run.
//! docs/architecture.md describes the protocol.

pub(crate) mod add;
mod check;
pub(crate) mod compaction;
mod contents;
#[cfg(feature = "query")]
pub(crate) mod dataset;
pub(crate) mod export;
mod fence;
pub(crate) mod import;
mod listing;
mod lock;
mod marker;
mod outdated;
pub(crate) mod part;
mod read_ahead;
mod records;
mod removals;
pub(crate) mod repair;
mod rewrite;
mod run_group;
mod salvage;
mod snapshot;
mod source;
mod stored_run;
pub(crate) mod verify;
mod writer;

pub(crate) use contents::Part;
pub(crate) use marker::MARKER;
pub(crate) use snapshot::Snapshot;
pub(crate) use source::{RowGroup, Source, Unstored};
pub(crate) use stored_run::StoredRun;
pub(crate) use writer::Writer;

use crate::base::error::{Error, Result};
use crate::base::watcher::Watcher;
use crate::schema::{FORMAT, LakeTable};
use crate::store::{self, Memory, Store};
use part::{FileReader, Footer};
use std::path::Path;
use std::sync::Arc;

/// The note in a Parquet footer by which ovq knows the files of its datasets.
const DATASET_NOTE: &str = "ovq.dataset";

/// The folder of the ledgers, which hold the paths of reports.
pub(crate) const LEDGERS: &str = ".ovq/ledgers";

/// Where a lake is, or will be, and who watches the work on it.
#[derive(Clone)]
pub(crate) struct Storage {
    pub store: Arc<dyn Store>,
    pub watcher: Watcher,
}

impl Storage {
    pub fn from_location(location: &Path) -> Result<Self> {
        Ok(Self {
            store: store::open(location)?,
            watcher: Watcher::default(),
        })
    }

    /// An empty lake in memory.
    pub fn in_memory() -> Result<Self> {
        let storage = Self {
            store: Arc::new(Memory::default()),
            watcher: Watcher::default(),
        };
        storage.write_marker(FORMAT)?;
        Ok(storage)
    }

    fn part_names(&self, table: LakeTable) -> Result<Vec<String>> {
        let mut names = self.store.list(table.name())?;
        names.retain(|name| is_part(name));
        Ok(names)
    }

    /// Opens a part's file, with its footer.
    fn open_file(&self, table: LakeTable, name: &str) -> Result<(FileReader, Footer)> {
        let file = FileReader::open(&self.store, &path(table, name))?;
        match file.footer.clone() {
            Some(footer) => Ok((file, footer)),
            None => Err(file.blame(
                Error::lake("this Parquet file was not written by ovq")
                    .with_hint("move it out of the lake"),
            )),
        }
    }

    /// Names a part's file in `error`.
    fn blame(&self, table: LakeTable, name: &str, error: Error) -> Error {
        error.in_file(self.store.describe(&path(table, name)))
    }
}

/// Where the part `name` has its file of a table.
fn path(table: LakeTable, name: &str) -> String {
    format!("{}/{name}", table.name())
}

fn is_part(name: &str) -> bool {
    name.starts_with("part-") && name.ends_with(".parquet")
}

/// What systems and file managers leave in any folder.
fn is_litter(name: &str) -> bool {
    let names = [
        "lost+found",
        ".DS_Store",
        ".snapshot",
        ".snapshots",
        ".directory",
        ".gitkeep",
    ];
    names.contains(&name) || name.starts_with("._") || name.starts_with(".nfs")
}
