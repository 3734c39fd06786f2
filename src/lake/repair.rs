//! Mends what can be derived, from sound files only. What it replaces goes to the trash.

use super::lock::Lock;
use super::marker::Found;
use super::part::{self, Profiles};
use super::snapshot::has;
use super::verify::{Checked, Listing, check};
use super::{Site, Snapshot, Writer, path};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::model::HeldRun;
use crate::schema::{FORMAT, Level};
use foldhash::HashSet;

/// Returns the number of files that were written anew or taken away.
pub(crate) fn repair(site: &Site) -> Result<usize> {
    let found = site.look()?;
    if let Found::Nothing = found {
        return Ok(0);
    }
    let mut lock = Lock::take(site)?;
    let listing = Listing::take(site)?;
    let names = listing.of(Level::Threads);
    let checked: Vec<_> = names.iter().map(|name| check(site, name, &listing)).collect();
    site.watcher.check()?;
    lock.confirm()?;
    let sound = || checked.iter().flatten();
    let replaced: HashSet<_> = sound().flat_map(|part| &part.footer.replaces).collect();

    let mut changed = 0;
    if let Found::Unmarked(_) = found {
        site.write_marker(sound().map(|part| part.footer.format).max().unwrap_or(FORMAT))?;
        changed += 1;
    }
    for name in listing.of(Level::Runs).iter().filter(|twin| !has(names, twin)) {
        // The twin goes last, since it is what tells of the loss.
        for level in Level::of_profile().chain([Level::Runs]) {
            site.store.discard(&path(level, name), lock.turn())?;
        }
        changed += 1;
    }
    let (mut is_all_sound, mut needs_write) = (true, false);
    for (name, checked) in names.iter().zip(&checked) {
        match checked {
            Ok(part) if part.footer.is_void => {}
            _ if replaced.contains(name) => needs_write = true,
            Ok(part) if part.flaws.iter().all(|flaw| flaw.is_mendable) => {
                mend(site, &mut lock, name, part)?;
                changed += part.flaws.len();
                needs_write |= !part.flaws.is_empty();
            }
            _ => is_all_sound = false,
        }
    }
    // A corrupt part may be the one that replaces others, which are then the only copy.
    if is_all_sound && (needs_write || site.format()? == Some(FORMAT)) {
        Writer::holding(site, lock, &Snapshot::default())?;
    }
    Ok(changed)
}

fn mend(site: &Site, lock: &mut Lock<'_>, name: &str, part: &Checked) -> Result<()> {
    let mut levels: Vec<_> = part.flaws.iter().map(|flaw| flaw.level).collect();
    if levels.is_empty() {
        return Ok(());
    }
    // The twin of an older format is not written again: the upgrade that follows makes a new part.
    if part.footer.format < FORMAT {
        return site.store.discard(&path(Level::Runs, name), lock.turn());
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
        site.watcher.tell(&format!("{name} has lost functions, loops or their source lines; ingesting its reports again brings them back"));
    }
    let files = part::encode(&salvage(site, name, &levels)?, &part.footer.replaces)?;
    lock.confirm()?;
    for level in levels {
        site.store.discard(&path(level, name), lock.turn())?;
        site.store.stage(&path(level, name), files.get(level))?(lock.turn())?;
    }
    Ok(())
}

/// The part's runs, with what the tables other than the `lost` ones have of them.
fn salvage(site: &Site, name: &str, lost: &[Level]) -> Result<Vec<HeldRun>> {
    let mut files = Vec::new();
    for level in Level::of_profile().filter(|level| !lost.contains(level)) {
        files.push((level, site.open_file(level, name)?.0));
    }
    let mut profiles = Profiles::new(
        files.iter().map(|(level, file)| (*level, file, file.all_groups())).collect(),
        &|_| false,
    );
    let (threads, _) = site.open_file(Level::Threads, name)?;
    let (spool, mut runs) = (Spool::new(), Vec::new());
    part::for_each_run(threads.batches(threads.all_groups(), None), |id, mut run| {
        run.profile = profiles.of(&run)?;
        HeldRun::new(id, &run, &spool).map(|held| runs.push(held))
    })?;
    Ok(runs)
}
