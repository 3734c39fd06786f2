//! `ovq.json`, which makes a folder a lake and names its format.

use super::{Storage, is_litter, part};
use crate::base::error::{Error, Result};
use crate::schema::{FORMAT, LakeTable};
use crate::store::PRIVATE;

pub(crate) const MARKER: &str = "ovq.json";

/// What is at a lake's place.
pub(super) enum Found {
    Nothing,
    Lake {
        format: u64,
    },
    /// Parts whose marker is gone or garbled.
    Unmarked(Error),
}

impl Storage {
    /// Fails if it is something other than a lake, or a lake of a newer format.
    pub(super) fn inspect(&self) -> Result<Found> {
        // The listing comes first, since a writer that creates the lake begins with the marker.
        let names = self.store.list("")?;
        let unmarked = |message: &str| {
            let error = Error::lake(message).with_hint("`ovq verify --repair` writes it again");
            Ok(Found::Unmarked(error.in_file(self.store.describe(MARKER))))
        };
        let Some(marker) = self.store.read(MARKER)? else {
            if names.iter().all(|name| name == PRIVATE || is_litter(name)) {
                return Ok(Found::Nothing);
            }
            if self.has_own_parts() {
                return unmarked("the lake has lost this file");
            }
            let message = format!("this folder is not empty and is no lake: it has no {MARKER}");
            let hint = "give --lake a new or empty folder, or an existing lake";
            return Err(Error::lake(message)
                .in_file(self.store.describe(""))
                .with_hint(hint));
        };
        let marker: serde_json::Value = serde_json::from_slice(&marker).unwrap_or_default();
        match marker["format"].as_u64() {
            Some(format @ 1..=FORMAT) => Ok(Found::Lake { format }),
            Some(newer) if newer > FORMAT => {
                Err(part::newer_format(newer).in_file(self.store.describe(MARKER)))
            }
            _ => unmarked("the file names no lake format"),
        }
    }

    /// Whether ovq wrote the parts. Spark names its files `part-*` too.
    fn has_own_parts(&self) -> bool {
        /// A few files are tried, since any one may be damaged.
        const TRIES: usize = 8;
        let names = self.part_names(LakeTable::Threads).unwrap_or_default();
        names
            .iter()
            .take(TRIES)
            .any(|name| self.open_file(LakeTable::Threads, name).is_ok())
    }

    /// The lake's format; `None` if there is none yet.
    pub fn format(&self) -> Result<Option<u64>> {
        match self.inspect()? {
            Found::Nothing => Ok(None),
            Found::Lake { format } => Ok(Some(format)),
            Found::Unmarked(error) => Err(error),
        }
    }

    pub(super) fn write_marker(&self, format: u64) -> Result<()> {
        self.store
            .put(MARKER, format!("{{\"format\": {format}}}\n").into())
    }

    /// Makes the lake unless it exists, and returns its format.
    pub(super) fn create(&self) -> Result<u64> {
        match self.format()? {
            Some(format) => Ok(format),
            None => self.write_marker(FORMAT).map(|()| FORMAT),
        }
    }
}
