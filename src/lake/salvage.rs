//! Reads a part from its `threads` file, where its other files are missing or damaged.

use super::Storage;
use super::part::{self, Footer, Profiles, TableGroups};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::model::{SpooledRun, helpers};
use crate::schema::{FORMAT, LakeTable};
use bytes::Bytes;

impl Storage {
    /// A part's runs, with what its tables other than the `lost` ones have of them.
    pub(super) fn salvage(&self, name: &str, lost: &[LakeTable]) -> Result<Vec<SpooledRun>> {
        let (threads, footer) = self.open_file(LakeTable::Threads, name)?;
        let mut profile_tables = Vec::new();
        for table in LakeTable::of_profile() {
            if footer.has_profiles() && !lost.contains(&table) {
                let (file, _) = self.open_file(table, name)?;
                profile_tables.push(TableGroups::all(table, file));
            }
        }
        let mut profiles = Profiles::new(&profile_tables, &|_| false);
        let spool = Spool::new();
        let mut runs = Vec::new();
        let batches = threads.batches(threads.all_groups(), None);
        let outcome = part::for_each_run(batches, |id, mut run| {
            run.profile = profiles.next_of(&run)?;
            helpers::find_in_old_run(&mut run, footer.format);
            runs.push(SpooledRun::new(id, &mut run, &spool)?);
            Ok(())
        });
        outcome.map_err(|error| threads.blame(error))?;
        Ok(runs)
    }

    /// Encodes a part's `runs` file anew from its other files.
    pub(super) fn derive_runs_file(&self, name: &str) -> Result<Bytes> {
        let (_, stored) = self.open_file(LakeTable::Threads, name)?;
        let footer = Footer {
            format: FORMAT,
            ..stored
        };
        part::encode_runs_file(&self.salvage(name, &[])?, &footer)
    }
}
