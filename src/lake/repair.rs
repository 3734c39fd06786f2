//! Mends what can be derived, from sound files only. What it replaces goes to the trash.

use super::lock::Lock;
use super::marker::Found;
use super::part;
use super::snapshot::has;
use super::verify::{Checked, Listing, check};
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
    let names = listing.of(LakeTable::Threads);
    let checked: Vec<_> = names
        .iter()
        .map(|name| check(storage, name, &listing))
        .collect();
    storage.watcher.check()?;
    lock.confirm()?;
    let sound = || checked.iter().flatten();
    let replaced: HashSet<_> = sound().flat_map(|part| &part.footer.replaces).collect();

    let mut changed = 0;
    if let Found::Unmarked(_) = found {
        storage.write_marker(
            sound()
                .map(|part| part.footer.format)
                .max()
                .unwrap_or(FORMAT),
        )?;
        changed += 1;
    }
    for name in listing
        .of(LakeTable::Runs)
        .iter()
        .filter(|runs_file| !has(names, runs_file))
    {
        // The `runs` file goes last, since it is what tells of the loss.
        for table in LakeTable::of_profile().chain([LakeTable::Runs]) {
            storage.store.discard(&path(table, name), lock.turn())?;
        }
        changed += 1;
    }
    let (mut is_all_sound, mut needs_write) = (true, false);
    for (name, checked) in names.iter().zip(&checked) {
        match checked {
            Ok(part) if part.footer.is_void => {}
            _ if replaced.contains(name) => needs_write = true,
            Ok(part) if part.flaws.iter().all(|flaw| flaw.is_mendable) => {
                mend(storage, &mut lock, name, part)?;
                changed += part.flaws.len();
                needs_write |= !part.flaws.is_empty();
            }
            _ => is_all_sound = false,
        }
    }
    // A corrupt part may be the one that replaces others, which are then the only copy.
    if is_all_sound && (needs_write || storage.format()? == Some(FORMAT)) {
        Writer::holding(storage, lock, &Snapshot::default())?;
    }
    Ok(changed)
}

fn mend(storage: &Storage, lock: &mut Lock<'_>, name: &str, part: &Checked) -> Result<()> {
    let mut tables: Vec<_> = part.flaws.iter().map(|flaw| flaw.table).collect();
    if tables.is_empty() {
        return Ok(());
    }
    // The `runs` file of an older format is not written again: the upgrade that follows makes a new part.
    if part.footer.format < FORMAT {
        return storage
            .store
            .discard(&path(LakeTable::Runs, name), lock.turn());
    }
    // A run has the functions of all its threads, or none.
    if tables.contains(&LakeTable::ThreadFunctions) {
        tables.retain(|table| !table.is_of_profile());
        tables.extend(LakeTable::of_profile());
    }
    if part.footer.has_profiles() && tables.iter().any(|table| table.is_of_profile()) {
        storage.watcher.tell(&format!("{name} has lost functions, loops or their source lines; ingesting its reports again brings them back"));
    }
    // The waste of a run without categories comes from its functions.
    if !tables.contains(&LakeTable::Runs) {
        tables.push(LakeTable::Runs);
    }
    let files = part::encode(
        &storage.salvage(name, &tables)?,
        &part.footer.replaces,
        part.footer.purges,
    )?;
    lock.confirm()?;
    for table in tables {
        storage.store.discard(&path(table, name), lock.turn())?;
        storage.store.stage(&path(table, name), files.get(table))?(lock.turn())?;
    }
    Ok(())
}
