//! Mends what can be derived, from sound files only. What it replaces goes to the trash.

use super::lock::Lock;
use super::marker::Found;
use super::part::{self, Profiles};
use super::snapshot::has;
use super::verify::{Checked, Listing, check};
use super::{Snapshot, Storage, Writer, path};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::model::SpooledRun;
use crate::schema::{FORMAT, Level};
use foldhash::HashSet;

/// Returns the number of files that were written anew or taken away.
pub(crate) fn repair(storage: &Storage) -> Result<usize> {
    let found = storage.inspect()?;
    if let Found::Nothing = found {
        return Ok(0);
    }
    let mut lock = Lock::take(storage)?;
    let listing = Listing::take(storage)?;
    let names = listing.of(Level::Threads);
    let checked: Vec<_> = names.iter().map(|name| check(storage, name, &listing)).collect();
    storage.watcher.check()?;
    lock.confirm()?;
    let sound = || checked.iter().flatten();
    let replaced: HashSet<_> = sound().flat_map(|part| &part.footer.replaces).collect();

    let mut changed = 0;
    if let Found::Unmarked(_) = found {
        storage.write_marker(sound().map(|part| part.footer.format).max().unwrap_or(FORMAT))?;
        changed += 1;
    }
    for name in listing.of(Level::Runs).iter().filter(|runs_file| !has(names, runs_file)) {
        // The `runs` file goes last, since it is what tells of the loss.
        for level in Level::of_profile().chain([Level::Runs]) {
            storage.store.discard(&path(level, name), lock.turn())?;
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
    let mut levels: Vec<_> = part.flaws.iter().map(|flaw| flaw.level).collect();
    if levels.is_empty() {
        return Ok(());
    }
    // The `runs` file of an older format is not written again: the upgrade that follows makes a new part.
    if part.footer.format < FORMAT {
        return storage.store.discard(&path(Level::Runs, name), lock.turn());
    }
    // A run has the functions of all its threads, or none.
    if levels.contains(&Level::ThreadFunctions) {
        levels.extend(
            Level::of_profile().filter(|level| !part.flaws.iter().any(|flaw| flaw.level == *level)),
        );
    }
    if (part.footer.function_rows > 0 || part.footer.has_loops)
        && levels.iter().any(|level| level.is_of_profile())
    {
        storage.watcher.tell(&format!("{name} has lost functions, loops or their source lines; ingesting its reports again brings them back"));
    }
    let files = part::encode(&salvage(storage, name, &levels)?, &part.footer.replaces)?;
    lock.confirm()?;
    for level in levels {
        storage.store.discard(&path(level, name), lock.turn())?;
        storage.store.stage(&path(level, name), files.get(level))?(lock.turn())?;
    }
    Ok(())
}

/// The part's runs, with what the tables other than the `lost` ones have of them.
fn salvage(storage: &Storage, name: &str, lost: &[Level]) -> Result<Vec<SpooledRun>> {
    let mut files = Vec::new();
    for level in Level::of_profile().filter(|level| !lost.contains(level)) {
        files.push((level, storage.open_file(level, name)?.0));
    }
    let mut profiles = Profiles::new(
        files.iter().map(|(level, file)| (*level, file, file.all_groups())).collect(),
        &|_| false,
    );
    let (threads, _) = storage.open_file(Level::Threads, name)?;
    let (spool, mut runs) = (Spool::new(), Vec::new());
    part::for_each_run(threads.batches(threads.all_groups(), None), |id, mut run| {
        run.profile = profiles.of(&run)?;
        SpooledRun::new(id, &run, &spool).map(|spooled| runs.push(spooled))
    })?;
    Ok(runs)
}
