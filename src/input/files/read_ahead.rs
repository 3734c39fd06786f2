//! Fetches the neighbours of a page many at once, when the first of their kind is needed. An
//! experiment has two for each thread, and a slow server would hand them over one by one.

use super::limiter::GrowthLimiter;
use super::listing::{About, Entry, EntryKind};
use super::readers::{Permit, off_core};
use super::surroundings::{Contents, SHARED, Surroundings, split};
use super::tree::Tree;
use super::{Neighbour, Receiver, names};
use crate::base::limits::MIB;
use foldhash::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, mpsc};

/// So many files are asked for at a time.
const BATCH_FILES: usize = 512;
/// The time for a larger file is mostly that of its bytes, so it is not read ahead.
const LARGEST_BYTES: u64 = MIB;
const THREAD_PAGES: &str = "topo/";
/// Only a run without a page needs these.
const SELDOM_READ: [Neighbour; 2] = [Neighbour::CONFIG, Neighbour::RANKS];

pub(super) struct Fetched {
    pub bytes: Vec<u8>,
    pub about: About,
}

/// A file that has been fetched, and that counts against the memory until it is taken.
type Delivery = io::Result<(Fetched, Permit)>;

#[derive(Default)]
pub(super) struct ReadAhead {
    /// Each file that has been asked for. Its channel is gone once it has been taken.
    requested: HashMap<String, Option<mpsc::Receiver<Delivery>>>,
    /// Requests that have not begun are dropped once this is.
    alive: Arc<()>,
}

impl ReadAhead {
    /// The file at `relative`. `None` if the caller must read it itself.
    pub fn take(
        &mut self,
        relative: &str,
        surroundings: &Surroundings<'_>,
        receiver: &dyn Receiver,
    ) -> Option<io::Result<Fetched>> {
        if !surroundings.tree.readers.latency.is_high() {
            return None;
        }
        if !self.requested.contains_key(relative) {
            self.request_batch(relative, surroundings, receiver);
        }
        let channel = self.requested.insert(relative.to_owned(), None)??;
        let delivery = match channel.try_recv() {
            Ok(delivery) => delivery,
            Err(_) => off_core(|| channel.recv()).ok()?,
        };
        Some(delivery.map(|(fetched, _permit)| fetched))
    }

    /// Asks for the file at `first`, and for the next ones that will be needed with it.
    fn request_batch(
        &mut self,
        first: &str,
        surroundings: &Surroundings<'_>,
        receiver: &dyn Receiver,
    ) {
        let Some(kind) = names::neighbour(Path::new(first)) else {
            return;
        };
        let (first_folder, first_name) = split(first);
        let most_requested = self.requested.len() + BATCH_FILES;
        for folder in folders_to_read(kind, first_folder, surroundings, receiver) {
            let Contents::Listed(listing) = surroundings.list(&folder) else {
                continue;
            };
            // Threads are read nearly in the order of their files' names.
            let goes_on_from_first = folder == first_folder && !kind.is_one_per_run();
            let start = if goes_on_from_first { first_name } else { "" };
            for entry in listing.starting_at(start.as_ref()) {
                let relative = format!("{folder}{}", entry.name.display());
                let other = names::neighbour(Path::new(&relative));
                if other.is_some_and(|other| is_needed_with(kind, other, receiver)) {
                    self.request(relative, entry, surroundings);
                }
                if self.requested.len() >= most_requested {
                    return;
                }
            }
        }
    }

    fn request(&mut self, relative: String, entry: &Entry, surroundings: &Surroundings<'_>) {
        if entry.kind == EntryKind::Folder
            || self.requested.contains_key(&relative)
            || surroundings.is_excluded(&relative)
        {
            return;
        }
        let (sender, channel) = mpsc::channel();
        if let Some(pool) = surroundings.tree.readers.ahead_pool() {
            let tree = surroundings.tree.clone();
            let path = surroundings.path(&relative);
            let listed = entry.about;
            let alive = Arc::downgrade(&self.alive);
            pool.spawn(move || {
                if alive.strong_count() > 0
                    && let Some(delivery) = fetch_if_room(&tree, &path, listed).transpose()
                {
                    let _ = sender.send(delivery);
                }
            });
        }
        self.requested.insert(relative, Some(channel));
    }
}

fn is_needed_with(kind: Neighbour, other: Neighbour, receiver: &dyn Receiver) -> bool {
    if !kind.is_one_per_run() {
        return other == kind;
    }
    other.is_one_per_run() && receiver.wants(other) && !SELDOM_READ.contains(&other)
}

/// The folders in which to read ahead, once a file of this `kind` is needed from `folder`.
fn folders_to_read(
    kind: Neighbour,
    folder: &str,
    surroundings: &Surroundings<'_>,
    receiver: &dyn Receiver,
) -> Vec<String> {
    let is_in_shared = folder.starts_with(SHARED);
    // On a disk, listing a run's folder would take as long as opening its few files.
    let is_worthwhile = match kind.is_one_per_run() {
        true => is_in_shared && surroundings.is_remote(),
        false => is_in_shared || folder == THREAD_PAGES,
    };
    if !is_worthwhile {
        return Vec::new();
    }
    let mut folders = vec![folder.to_owned()];
    // A page reads the folders of all its runs, but their threads' files only with functions.
    let reads_all_runs = names::has_neighbours(&surroundings.found.path)
        && (kind.is_one_per_run() || receiver.wants(Neighbour::LOOPS));
    if reads_all_runs
        && is_in_shared
        && surroundings.is_remote()
        && let Contents::Listed(shared) = surroundings.list(SHARED)
    {
        for entry in &shared.entries {
            let other = format!("{SHARED}{}/", entry.name.display());
            if entry.kind == EntryKind::Folder && other != folder {
                folders.push(other);
            }
        }
    }
    folders
}

/// `None` if the file is too large to read ahead now.
fn fetch_if_room(
    tree: &Tree,
    path: &Path,
    listed: Option<About>,
) -> io::Result<Option<(Fetched, Permit)>> {
    let reserve = |about: About| match about.size {
        ..=LARGEST_BYTES => tree.readers.try_reserve_ahead(about.size),
        _ => None,
    };
    // Opening an object already fetches it, so its room is reserved before.
    let early_permit = listed.and_then(reserve);
    if listed.is_some() && early_permit.is_none() {
        return Ok(None);
    }
    let (mut file, about) = tree.open_plain(path, listed)?;
    let Some(permit) = early_permit.or_else(|| reserve(about)) else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    GrowthLimiter::default().read_rest(&mut file, &mut bytes, Some(about.size))?;
    Ok(Some((Fetched { bytes, about }, permit)))
}
