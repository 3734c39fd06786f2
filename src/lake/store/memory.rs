//! A store in memory, for questions straight on reports.

use super::{Publish, Store};
use crate::base::error::Result;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(crate) struct Memory(Mutex<BTreeMap<String, Bytes>>);

impl Memory {
    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Memory {
    fn describe(&self, path: &str) -> String {
        format!("memory/{path}")
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let name = |path: &String| Some(path.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
        Ok(self.files().keys().filter_map(name).collect())
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        Ok(self.files().get(path).cloned())
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let path = path.to_owned();
        Ok(Box::new(move || {
            self.files().insert(path, bytes);
            Ok(())
        }))
    }

    fn discard(&self, path: &str) -> Result<()> {
        self.files().remove(path);
        Ok(())
    }
}
