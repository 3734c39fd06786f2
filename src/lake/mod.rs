//! The lake: its layout, and how it is read and changed without ever losing or doubling a run.
//! docs/lake.md describes the protocol.

mod add;
mod commit;
mod rewrite;
mod snapshot;
mod verify;

pub use rewrite::Compaction;
pub(crate) use snapshot::{Part, Snapshot};
pub use verify::Verification;

use crate::base::error::{Error, ErrorKind, Result};
use crate::lake::part::{self, FORMAT, Footer, Twins};
use crate::schema::Level;
use crate::lake::store::{self, Memory, PRIVATE, Store};
use std::path::Path;
use std::sync::Arc;

const MARKER: &str = "ovq.json";

/// Runs stored as Parquet: in a folder, under an S3 prefix, or in memory.
///
/// Every call sees the lake as it is at that moment, whatever other processes are doing to it.
#[derive(Clone)]
pub struct Lake {
    store: Arc<dyn Store>,
}

impl Lake {
    /// Opens the lake at a path or at `s3://bucket/prefix`.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let lake = Self::open_or_new(location)?;
        if lake.exists()? {
            return Ok(lake);
        }
        Err(Error::new(
            ErrorKind::NotFound,
            format!("there is no lake at {}", lake.store.describe("")),
        )
        .with_hint("make one with `ovq ingest REPORTS...`, or name one with --lake or OVQ_LAKE"))
    }

    /// Opens a lake, or a missing or empty folder that the first write will turn into one.
    pub fn open_or_new(location: impl AsRef<Path>) -> Result<Self> {
        let lake = Self { store: store::open(location.as_ref())? };
        lake.exists().map(|_| lake)
    }

    /// A lake in memory that holds `parts`.
    pub(crate) fn of_parts(parts: impl IntoIterator<Item = Result<Twins>>) -> Result<Self> {
        let lake = Self { store: Arc::new(Memory::default()) };
        for twins in parts {
            lake.stage(twins?)?.publish()?;
        }
        Ok(lake)
    }

    /// Fails if something else than a lake that this release can read is there.
    fn exists(&self) -> Result<bool> {
        // Listed first: a writer that is creating the lake puts the marker there before anything
        // else.
        let names = self.store.list("")?;
        let Some(marker) = self.store.read(MARKER)? else {
            if names.iter().all(|name| name == PRIVATE) {
                return Ok(false);
            }
            return Err(Error::lake(format!(
                "this folder is not empty and is no lake: it has no {MARKER}"
            ))
            .in_file(self.store.describe(""))
            .with_hint("give --lake a new or empty folder, or an existing lake"));
        };
        let marker: Option<serde_json::Value> = serde_json::from_slice(&marker).ok();
        let problem = match marker.and_then(|marker| marker["format"].as_u64()) {
            Some(1..=FORMAT) => return Ok(true),
            Some(newer) if newer > FORMAT => part::newer_format(newer),
            _ => Error::lake("the file names no lake format")
                .with_hint(format!("it should hold {{\"format\": {FORMAT}}}")),
        };
        Err(problem.in_file(self.store.describe(MARKER)))
    }

    fn create(&self) -> Result<()> {
        if self.exists()? {
            Ok(())
        } else {
            self.store.put(MARKER, format!("{{\"format\": {FORMAT}}}\n").into())
        }
    }
}

/// Where one of the two files of the part `name` is.
fn path(table: Level, name: &str) -> String {
    format!("{}/{name}", table.name())
}

fn is_part(name: &str) -> bool {
    name.starts_with("part-") && name.ends_with(".parquet")
}

/// The footer of a part that replaces nothing.
pub(crate) fn fresh() -> Footer {
    Footer::replacing(Vec::new())
}
