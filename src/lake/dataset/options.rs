//! What the caller says of a dataset.

use crate::base::error::{Error, Result, quoted};
use crate::schema::LakeTable;

/// Engines read a file with one task, and are fastest with files of about this size.
const DEFAULT_FILE_BYTES: u64 = 256_000_000;

/// Options of [`Selection::write_dataset`](crate::Selection::write_dataset).
#[derive(Clone, Debug)]
pub struct DatasetOptions {
    pub(crate) table: LakeTable,
    pub(crate) keys: Vec<String>,
    pub(crate) added_columns: Vec<String>,
    pub(crate) max_file_bytes: u64,
    pub(crate) overwrites: bool,
    /// The shard of the inputs that was read, as in `0/4`.
    pub(crate) shard: Option<String>,
}

impl Default for DatasetOptions {
    fn default() -> Self {
        Self {
            table: LakeTable::Threads,
            keys: Vec::new(),
            added_columns: Vec::new(),
            max_file_bytes: DEFAULT_FILE_BYTES,
            overwrites: false,
            shard: None,
        }
    }
}

impl DatasetOptions {
    /// Writes this table instead of `threads`.
    pub fn table(mut self, name: &str) -> Result<Self> {
        self.table = LakeTable::named(name)?;
        Ok(self)
    }

    /// Adds a level of folders for each of these comma-separated columns of `runs` or tags.
    #[must_use]
    pub fn partition_by(mut self, keys: &str) -> Self {
        self.keys.extend(split_names(keys));
        self
    }

    /// Adds these comma-separated tags or parameters as columns. `tag.branch` is called `branch`.
    #[must_use]
    pub fn with(mut self, columns: &str) -> Self {
        self.added_columns.extend(split_names(columns));
        self
    }

    /// Starts a new file before one grows past this size. A run is never split between files.
    #[must_use]
    pub fn max_file_size(mut self, bytes: u64) -> Self {
        self.max_file_bytes = bytes;
        self
    }

    /// Whether to write into a folder that is not empty. That replaces the files that ovq wrote
    /// earlier, but only in the partitions that are written now.
    #[must_use]
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.overwrites = overwrite;
        self
    }

    /// Reads a size such as `256MB`, `1GiB` or `50000`.
    pub(crate) fn parse_size(text: &str) -> Result<u64> {
        match text.trim().parse::<bytesize::ByteSize>() {
            Ok(size) if size.as_u64() > 0 => Ok(size.as_u64()),
            _ => Err(Error::usage(format!("{} is not a file size", quoted(text)))
                .with_hint("write a size above zero, such as 256MB or 1GiB")),
        }
    }
}

fn split_names(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(|name| name.trim().to_owned())
}
