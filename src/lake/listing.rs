//! The names of the files in each of a lake's tables.

use super::Storage;
use super::snapshot::has;
use crate::base::error::Result;
use crate::schema::LakeTable;
use foldhash::HashMap;

/// The sorted names of the parts in each stored table.
#[derive(PartialEq)]
pub(super) struct Listing(HashMap<LakeTable, Vec<String>>);

impl Listing {
    pub fn take(storage: &Storage) -> Result<Self> {
        let mut names = HashMap::default();
        for table in LakeTable::stored() {
            names.insert(table, storage.part_names(table)?);
        }
        Ok(Self(names))
    }

    pub fn names(&self, table: LakeTable) -> &[String] {
        &self.0[&table]
    }

    pub fn has(&self, table: LakeTable, name: &str) -> bool {
        has(self.names(table), name)
    }

    /// The parts that have a `runs` file, but have lost their `threads` file.
    pub fn lost(&self) -> impl Iterator<Item = &String> {
        let names = self.names(LakeTable::Runs).iter();
        names.filter(|name| !self.has(LakeTable::Threads, name))
    }

    /// The files in profile tables that a writer has published before it reached its commit. A part
    /// with a `runs` file was committed, and its `threads` file may yet be restored.
    pub fn uncommitted(&self) -> Vec<(LakeTable, String)> {
        let mut files = Vec::new();
        for table in LakeTable::of_profile() {
            for name in self.names(table) {
                if !self.has(LakeTable::Runs, name) && !self.has(LakeTable::Threads, name) {
                    files.push((table, name.clone()));
                }
            }
        }
        files
    }
}
