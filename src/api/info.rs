//! A lake at a glance.

use super::Lake;
use crate::analysis::info::{self, Info};
use crate::base::error::Result;
use crate::lake::Storage;
use crate::schema::LakeTable;
use crate::store::at_once;

impl Lake {
    /// What the lake holds: its runs, apps and tags, and its size. This reads no thread.
    pub fn info(&self) -> Result<Info> {
        let count_runs = || self.ask(|session| info::info(session.source));
        let Some(storage) = self.storage_if_written() else {
            return count_runs();
        };
        let (info, files) = rayon::join(count_runs, || format_and_size(storage));
        let (format, size_bytes) = files?;
        Ok(Info {
            lake: Some(storage.store.describe("")),
            format,
            size_bytes: Some(size_bytes),
            ..info?
        })
    }
}

fn format_and_size(storage: &Storage) -> Result<(Option<u64>, u64)> {
    let store = &*storage.store;
    let tables = Vec::from_iter(LakeTable::stored());
    let sizes = at_once(store, &tables, |table| store.folder_bytes(table.name()));
    let size = sizes.into_iter().sum::<Result<u64>>()?;
    Ok((storage.format()?, size))
}
