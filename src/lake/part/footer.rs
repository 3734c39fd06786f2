//! What ovq notes in the Parquet footer of both files of a part.

use crate::base::error::{Error, Result};
use bytes::Bytes;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use serde::{Deserialize, Serialize};

/// The lake format that this release writes, and the newest that it reads.
pub(crate) const FORMAT: u64 = 1;

const KEY: &str = "ovq";

#[derive(Serialize, Deserialize)]
pub(crate) struct Footer {
    format: u64,
    /// The names of the parts that this one supersedes.
    pub replaces: Vec<String>,
}

impl Footer {
    pub fn replacing(replaces: Vec<String>) -> Self {
        Self { format: FORMAT, replaces }
    }

    pub(super) fn entry(&self) -> KeyValue {
        KeyValue::new(KEY.to_owned(), serde_json::to_string(self).ok())
    }

    pub fn read(file: &Bytes) -> Result<Self> {
        let metadata =
            ParquetMetaDataReader::new().parse_and_finish(file).map_err(super::read::corrupt)?;
        let mut entries = metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let footer: Self = entries
            .find(|entry| entry.key == KEY)
            .and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok())
            .ok_or_else(|| {
                Error::lake("this Parquet file was not written by ovq")
                    .with_hint("move it out of the lake")
            })?;
        if footer.format > FORMAT { Err(newer_format(footer.format)) } else { Ok(footer) }
    }
}

pub(crate) fn newer_format(format: u64) -> Error {
    Error::lake(format!("this is lake format {format}, and this ovq reads up to format {FORMAT}"))
        .with_hint("upgrade ovq; nothing was changed")
}
