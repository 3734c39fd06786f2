//! What ovq notes in the Parquet footer of each file of a part.

use crate::base::error::{Error, Result};
use crate::schema::FORMAT;
use parquet::file::metadata::{KeyValue, ParquetMetaData};
use serde::{Deserialize, Serialize};
use std::ops::Range;

const KEY: &str = "ovq";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Footer {
    pub format: u64,
    /// The names of the parts that this one supersedes.
    pub replaces: Vec<String>,
    /// The part's rows in `thread_functions`.
    #[serde(default)]
    pub function_rows: usize,
    /// Whether a run has functions or loops. It can have them without a row in `thread_functions`.
    #[serde(default, rename = "has_loops")]
    pub has_profiles: bool,
    /// Whether the parts that it replaces hold what must not stay in the trash.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub purges: bool,
    /// Whether it only keeps a late writer from using its name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_void: bool,
    /// In a profile table: which of the part's runs each row group is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Range<usize>>,
}

impl Footer {
    pub fn replacing(replaces: Vec<String>) -> Self {
        Self {
            format: FORMAT,
            replaces,
            function_rows: 0,
            has_profiles: false,
            purges: false,
            is_void: false,
            groups: Vec::new(),
        }
    }

    pub fn has_profiles(&self) -> bool {
        self.function_rows > 0 || self.has_profiles
    }

    pub(super) fn entry(&self) -> KeyValue {
        KeyValue::new(KEY.to_owned(), serde_json::to_string(self).ok())
    }

    /// Returns `None` if ovq did not write the file.
    pub(super) fn read(metadata: &ParquetMetaData) -> Result<Option<Self>> {
        let Some(text) = value_of(metadata, KEY) else {
            return Ok(None);
        };
        let footer: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        match footer["format"].as_u64() {
            Some(format) if format > FORMAT => Err(newer_format(format)),
            _ => Ok(serde_json::from_value(footer).ok()),
        }
    }
}

pub(super) fn value_of<'a>(metadata: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    entries
        .iter()
        .find(|entry| entry.key == key)?
        .value
        .as_deref()
}

pub(crate) fn newer_format(format: u64) -> Error {
    Error::lake(format!(
        "this is lake format {format}, and this ovq reads up to format {FORMAT}"
    ))
    .with_hint("upgrade ovq; nothing was changed")
}
