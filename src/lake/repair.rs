//! Writes again what can be derived, from intact files only. What it replaces goes to the trash.

use super::check::{Checked, check};
use super::listing::Listing;
use super::lock::Lock;
use super::marker::Found;
use super::part;
use super::{Snapshot, Storage, Writer, path};
use crate::base::error::Result;
use crate::schema::{FORMAT, LakeTable};
use foldhash::HashSet;

/// Returns the number of files that were written anew or taken away.
pub(crate) fn repair(storage: &Storage) -> Result<usize> {
    let found = storage.inspect()?;
    if let Found::Nothing = found {
        return Ok(0);
    }
    let mut lock = Lock::take(storage)?;
    let listing = Listing::take(storage)?;
    let names = listing.names(LakeTable::Threads);
    let checked: Vec<_> = names
        .iter()
        .map(|name| check(storage, name, &listing))
        .collect();
    storage.watcher.check()?;
    lock.confirm()?;
    let footers: Vec<_> = checked.iter().flatten().map(|part| &part.footer).collect();
    let replaced: HashSet<_> = footers.iter().flat_map(|footer| &footer.replaces).collect();

    let mut changed = 0;
    if let Found::Unmarked(_) = found {
        let newest_format = footers.iter().map(|footer| footer.format).max();
        storage.write_marker(newest_format.unwrap_or(FORMAT))?;
        changed += 1;
    }
    for name in listing.lost() {
        // The `runs` file goes last, since it is the only sign of the loss.
        for table in LakeTable::of_profile().chain([LakeTable::Runs]) {
            storage.store.discard(&path(table, name), lock.turn())?;
        }
        changed += 1;
    }
    let mut has_corrupt_part = false;
    let mut needs_write = false;
    for (name, checked) in names.iter().zip(&checked) {
        match checked {
            Ok(part) if part.footer.is_void => {}
            _ if replaced.contains(name) => needs_write = true,
            Ok(part) if part.flaws.is_empty() => {}
            Ok(part) if part.flaws.iter().all(|flaw| flaw.is_repairable) => {
                repair_part(storage, &mut lock, name, part)?;
                changed += part.flaws.len();
                needs_write = true;
            }
            _ => has_corrupt_part = true,
        }
    }
    // A corrupt part may be the one that replaces others, which are then the only copy.
    if !has_corrupt_part && (needs_write || storage.format()? == Some(FORMAT)) {
        Writer::holding(storage, lock, &Snapshot::default())?;
    }
    Ok(changed)
}

fn repair_part(storage: &Storage, lock: &mut Lock<'_>, name: &str, part: &Checked) -> Result<()> {
    let store = &storage.store;
    // No file of an older format is written again. The upgrade that follows makes a new part.
    if part.footer.format < FORMAT {
        return store.discard(&path(LakeTable::Runs, name), lock.turn());
    }
    let mut tables: Vec<_> = part.flaws.iter().map(|flaw| flaw.table).collect();
    // A run has the functions of all its threads, or none.
    if tables.contains(&LakeTable::ThreadFunctions) {
        tables.retain(|table| !table.is_of_profile());
        tables.extend(LakeTable::of_profile());
    }
    if part.footer.has_profiles() && tables.iter().any(|table| table.is_of_profile()) {
        storage.watcher.tell(&format!(
            "{name} has lost functions, loops or their source lines; ingest its reports again to bring them back"
        ));
    }
    // The `runs` file must agree with whatever the other files hold afterwards.
    if !tables.contains(&LakeTable::Runs) {
        tables.push(LakeTable::Runs);
    }
    let runs = storage.salvage(name, &tables)?;
    let files = part::encode(&runs, &part.footer.replaces, part.footer.purges)?;
    lock.confirm()?;
    for table in tables {
        store.discard(&path(table, name), lock.turn())?;
        let publish = store.stage(&path(table, name), files.get(table))?;
        publish(lock.turn())?;
    }
    Ok(())
}
