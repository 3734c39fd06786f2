//! A store in memory, for questions straight on reports.

use super::{Creation, Publish, Store, Turn};
use crate::base::error::Result;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

#[derive(Default)]
pub(crate) struct Memory(Mutex<BTreeMap<String, Bytes>>);

impl Memory {
    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        crate::base::locked(&self.0)
    }
}

impl Store for Memory {
    fn describe(&self, path: &str) -> String {
        format!("memory/{path}")
    }

    fn identity(&self) -> String {
        format!("{self:p}")
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let name = |path: &String| Some(path.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
        Ok(self.files().keys().filter_map(name).collect())
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        Ok(self.files().get(path).cloned())
    }

    fn read_end(&self, path: &str, _len: u64) -> Result<Option<(Bytes, u64)>> {
        Ok(self
            .files()
            .get(path)
            .map(|file| (file.clone(), file.len() as u64)))
    }

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>> {
        let pieces = |file: &Bytes| {
            let piece = |range: &Range<u64>| file.slice(range.start as usize..range.end as usize);
            ranges.iter().map(piece).collect()
        };
        Ok(self.files().get(path).map(pieces))
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<Creation> {
        let mut files = self.files();
        if files.contains_key(path) {
            return Ok(Creation::Exists);
        }
        files.insert(path.to_owned(), bytes);
        Ok(Creation::Created)
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let path = path.to_owned();
        Ok(Box::new(move |_| {
            self.files().insert(path, bytes);
            Ok(())
        }))
    }

    fn swap(&self, path: &str, old: &[u8], new: Bytes) -> Result<bool> {
        let mut files = self.files();
        match files.get_mut(path) {
            Some(file) if file[..] == *old => {
                *file = new;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn delete(&self, path: &str, _turn: Turn) -> Result<()> {
        self.files().remove(path);
        Ok(())
    }
}
