//! A store in a folder. It needs only `rename`, `fsync` and exclusive creation, so that NFS and
//! Lustre will do.

use super::{Creation, Flock, PRIVATE, Publish, Store, Turn, folders};
use crate::base::error::{Error, Result};
use crate::base::waiting::Latency;
use bytes::Bytes;
use chrono::Utc;
use rustix::fs::{Access, access};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long trash is kept for readers that still need it, and how long after its last sign of
/// life a writer on another host counts as dead.
const GRACE_SECONDS: i64 = 24 * 3600;
/// A claim to swap a file that is older than this was left by a writer that died.
const CLAIM_TIME: Duration = Duration::from_secs(3);
const TURN: &str = "turn-";
/// How often to try to remove the folder of a turn, whose writer may move a file in meanwhile.
const TURN_REMOVALS: usize = 3;

/// A private folder, and how the names of ovq's files in it end.
#[derive(Clone, Copy)]
struct Area {
    folder: &'static str,
    suffix: &'static str,
}

const STAGING: Area = Area {
    folder: "staging",
    suffix: ".ovq-staged",
};
const TRASH: Area = Area {
    folder: "trash",
    suffix: ".ovq-trashed",
};

pub(super) struct Local {
    root: PathBuf,
    latency: Latency,
}

/// A file in staging, locked for as long as its writer lives.
struct Staged {
    path: PathBuf,
    file: File,
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// A file in an [`Area`], named `<time>_<rest><suffix>`.
struct Kept {
    path: PathBuf,
    time: i64,
    rest: String,
}

impl Kept {
    /// `None` if ovq has not named the file.
    fn parse(path: PathBuf, area: Area) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(area.suffix)?;
        let (time, rest) = name.split_once('_')?;
        Some(Self {
            time: time.parse().ok()?,
            rest: rest.to_owned(),
            path,
        })
    }
}

fn readable_entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

impl Local {
    pub fn new(root: &Path) -> Self {
        Self {
            root: if root == "" {
                ".".into()
            } else {
                root.to_owned()
            },
            latency: Latency::default(),
        }
    }

    fn failure(&self, action: &'static str, path: &str) -> impl FnOnce(io::Error) -> Error + use<> {
        let file = self.describe(path);
        move |cause| Error::io(format!("cannot {action}"), cause).in_file(file)
    }

    /// The folder to write to: the common one, or this user's own if another has shut that.
    fn writable(&self, area: Area) -> io::Result<PathBuf> {
        let private = self.root.join(PRIVATE);
        folders::ensure(&self.root, &private)?;
        let mut folder = private.join(area.folder);
        if folder.exists()
            && (!folder.is_dir() || access(&folder, Access::WRITE_OK | Access::EXEC_OK).is_err())
        {
            folder = private.join(format!(
                "{}-{}",
                area.folder,
                rustix::process::getuid().as_raw()
            ));
        }
        folders::ensure(&self.root, &folder).map(|()| folder)
    }

    /// ovq's files in every user's folder of `area`.
    fn kept_in(&self, area: Area) -> Vec<Kept> {
        let mut kept = Vec::new();
        for folder in readable_entries(&self.root.join(PRIVATE)) {
            if folder
                .file_name()
                .to_string_lossy()
                .starts_with(area.folder)
            {
                let files = readable_entries(&folder.path());
                kept.extend(files.filter_map(|file| Kept::parse(file.path(), area)));
            }
        }
        kept
    }

    fn open(&self, path: &str) -> io::Result<File> {
        self.latency.time(|| File::open(self.root.join(path)))
    }

    /// Opens a file of the lake, or else its newest copy in the trash.
    fn open_wherever(&self, path: &str) -> io::Result<File> {
        let error = match self.open(path) {
            Err(error) if is_gone(&error) => error,
            opened => return opened,
        };
        let rest = path.replace('/', "_");
        let copies = self
            .kept_in(TRASH)
            .into_iter()
            .filter(|kept| kept.rest == rest);
        let trashed = copies.max_by_key(|kept| kept.time);
        File::open(trashed.ok_or(error)?.path)
    }

    fn turn_folder(&self, token: u64) -> PathBuf {
        self.root.join(PRIVATE).join(format!("{TURN}{token}"))
    }

    /// Moves a file into the turn's folder, which fails once the turn has ended. The folder must be
    /// the real parent: a client of NFS resolves a path through it from its cache.
    fn bring_into_turn(&self, path: &Path, turn: Turn) -> io::Result<PathBuf> {
        let Some(token) = turn else {
            return Ok(path.to_owned());
        };
        let inside = self
            .turn_folder(token)
            .join(path.file_name().unwrap_or_default());
        fs::rename(path, &inside).map(|()| inside)
    }

    /// Renames, creating the folder if need be, and makes the new name durable.
    fn move_file(&self, from: &Path, to: &Path, turn: Turn) -> io::Result<()> {
        let folder = to.parent().unwrap_or(to);
        folders::ensure(&self.root, folder)?;
        fs::rename(self.bring_into_turn(from, turn)?, to)?;
        folders::sync(folder)
    }

    /// Writes and syncs a new file in staging.
    fn write_staged(&self, bytes: &[u8]) -> io::Result<Staged> {
        let unique = getrandom::u64().map_err(io::Error::other)?;
        let now = Utc::now().timestamp();
        let name = format!("{now}_{}_{unique:016x}{}", host(), STAGING.suffix);
        let path = self.writable(STAGING)?.join(name);
        let mut staged = Staged {
            file: File::create_new(&path)?,
            path,
        };
        // Some file systems have no locks. The file then counts as abandoned only by its age.
        let _ = staged.file.lock();
        folders::conform_file(&staged.file, &self.root)?;
        staged.file.write_all(bytes)?;
        folders::sync_file(&staged.file)?;
        Ok(staged)
    }

    fn create_new(&self, target: &Path, bytes: &[u8]) -> io::Result<Creation> {
        folders::ensure(&self.root, target.parent().unwrap_or(&self.root))?;
        let mut file = match File::create_new(target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(Creation::Exists),
            file => file?,
        };
        let filled = folders::conform_file(&file, &self.root).and_then(|()| file.write_all(bytes));
        if filled.is_err() {
            let _ = fs::remove_file(target);
        }
        filled.map(|()| Creation::Created)
    }

    /// Whether the file at `claim` is so old that its writer must have died.
    fn is_stale_claim(&self, claim: &str) -> bool {
        let Ok(made) = fs::metadata(self.root.join(claim)).and_then(|about| about.modified())
        else {
            return false;
        };
        // The clock of a server can be ahead of ours.
        let age = made.elapsed().unwrap_or_else(|ahead| ahead.duration());
        age > CLAIM_TIME
    }

    /// The caller holds the claim to `old`.
    fn replace_if_unchanged(&self, path: &str, old: &[u8], new: Bytes) -> Result<bool> {
        let publish = self.stage(path, new)?;
        let is_unchanged = self.read(path)?.is_some_and(|current| current == old);
        if is_unchanged {
            publish(None)?;
        }
        Ok(is_unchanged)
    }

    fn names_in(&self, folder: &str) -> io::Result<Vec<String>> {
        let opened = self.latency.time(|| fs::read_dir(self.root.join(folder)));
        let mut names = Vec::new();
        for entry in unless_missing(opened)?.into_iter().flatten() {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort_unstable();
        Ok(names)
    }

    fn open_lock(&self) -> io::Result<File> {
        folders::ensure(&self.root, &self.root.join(PRIVATE))?;
        let path = self.root.join(PRIVATE).join("lock");
        // In a lake that a group shares, the file may be another user's.
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .or_else(|_| File::open(&path))?;
        folders::conform_file(&file, &self.root).map(|()| file)
    }
}

pub(crate) fn host() -> String {
    gethostname::gethostname()
        .to_string_lossy()
        .replace('/', "-")
}

/// NFS calls a file stale when another host has deleted it.
fn is_gone(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle
    )
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if is_gone(&error) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn read_range(file: &File, range: Range<u64>) -> io::Result<Bytes> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start)
        .map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("it became shorter while it was read"),
            _ => error,
        })?;
    Ok(bytes.into())
}

/// Whether the writer of a staged file is known to be dead. Locks may hold only within a host, and
/// an empty file may not be locked yet.
fn is_abandoned(staged: &Kept) -> bool {
    let is_ours = staged
        .rest
        .rsplit_once('_')
        .is_some_and(|(writer, _)| writer == host());
    let Ok(file) = File::open(&staged.path) else {
        return false;
    };
    is_ours && file.metadata().is_ok_and(|about| about.len() > 0) && file.try_lock_shared().is_ok()
}

impl Store for Local {
    fn describe(&self, path: &str) -> String {
        match path {
            "" => self.root.display().to_string(),
            _ => self.root.join(path).display().to_string(),
        }
    }

    fn identity(&self) -> String {
        fs::canonicalize(&self.root)
            .unwrap_or_else(|_| self.root.clone())
            .display()
            .to_string()
    }

    fn on_disk(&self, path: &str) -> Option<PathBuf> {
        std::path::absolute(self.root.join(path))
            .ok()
            .filter(|path| path.to_str().is_some())
    }

    fn is_slow(&self) -> bool {
        self.latency.is_high()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.names_in(folder)
            .map_err(self.failure("list the folder", folder))
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok(Bytes::from(bytes))
        };
        unless_missing(self.open(path).and_then(read)).map_err(self.failure("read the file", path))
    }

    fn read_end(&self, path: &str, len: u64) -> Result<Option<(Bytes, u64)>> {
        let read = |file: File| {
            let size = file.metadata()?.len();
            Ok((read_range(&file, size.saturating_sub(len)..size)?, size))
        };
        unless_missing(self.open_wherever(path).and_then(read))
            .map_err(self.failure("read the file", path))
    }

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>> {
        let read = |file: File| {
            ranges
                .iter()
                .map(|range| read_range(&file, range.clone()))
                .collect()
        };
        unless_missing(self.open_wherever(path).and_then(read))
            .map_err(self.failure("read the file", path))
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let staged = self
            .write_staged(&bytes)
            .map_err(self.failure("write to the lake", ""))?;
        let target = self.root.join(path);
        let failure = self.failure("commit the file", path);
        Ok(Box::new(move |turn| {
            // The closure must own the whole file, and not only its path, to keep it locked.
            let staged = staged;
            self.move_file(&staged.path, &target, turn).map_err(failure)
        }))
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<Creation> {
        match self.create_new(&self.root.join(path), &bytes) {
            // What was there has just been deleted, so the caller looks again.
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => Ok(Creation::Exists),
            outcome => outcome.map_err(self.failure("lock the lake", "")),
        }
    }

    /// Of those who have seen `old`, only the one that creates a claim to it goes on.
    fn swap(&self, path: &str, old: &[u8], new: Bytes) -> Result<bool> {
        let claim = format!("{path}.{:016x}", xxhash_rust::xxh3::xxh3_64(old));
        if self.create(&claim, Bytes::new())? != Creation::Created {
            if self.is_stale_claim(&claim) {
                self.delete(&claim, None)?;
            }
            return Ok(false);
        }
        let outcome = self.replace_if_unchanged(path, old, new);
        self.delete(&claim, None).and(outcome)
    }

    fn delete(&self, path: &str, turn: Turn) -> Result<()> {
        let removed = self
            .bring_into_turn(&self.root.join(path), turn)
            .and_then(fs::remove_file);
        unless_missing(removed)
            .map(drop)
            .map_err(self.failure("delete the file", path))
    }

    fn has_turns(&self) -> bool {
        true
    }

    fn begin_turn(&self, token: u64) -> Result<()> {
        folders::ensure(&self.root, &self.turn_folder(token))
            .map_err(self.failure("lock the lake", PRIVATE))
    }

    fn turns(&self) -> Result<Vec<u64>> {
        let names = self.list(PRIVATE)?;
        Ok(names
            .iter()
            .filter_map(|name| name.strip_prefix(TURN)?.parse().ok())
            .collect())
    }

    fn end_turn(&self, token: u64) -> Result<()> {
        let folder = self.turn_folder(token);
        let mut removed = fs::remove_dir(&folder);
        for _ in 0..TURN_REMOVALS {
            removed = removed.or_else(|_| fs::remove_dir_all(&folder));
        }
        unless_missing(removed)
            .map(drop)
            .map_err(self.failure("shut out an earlier writer", PRIVATE))
    }

    fn discard(&self, path: &str, turn: Turn) -> Result<()> {
        let name = format!(
            "{}_{}{}",
            Utc::now().timestamp(),
            path.replace('/', "_"),
            TRASH.suffix
        );
        let moved = self
            .writable(TRASH)
            .and_then(|trash| self.move_file(&self.root.join(path), &trash.join(name), turn));
        unless_missing(moved)
            .map(drop)
            .map_err(self.failure("move the file to the trash", path))
    }

    fn try_flock(&self) -> Flock {
        let Ok(file) = self.open_lock() else {
            return Flock::Unsupported;
        };
        match file.try_lock() {
            Ok(()) => Flock::Held(file),
            Err(TryLockError::WouldBlock) => Flock::Taken,
            // Lustre without `flock`, and NFS on another user's file, refuse.
            Err(TryLockError::Error(_)) => Flock::Unsupported,
        }
    }

    fn tidy(&self) {
        let is_old = |kept: &Kept| Utc::now().timestamp().saturating_sub(kept.time) > GRACE_SECONDS;
        let trashed = self.kept_in(TRASH).into_iter().filter(is_old);
        let staged = self
            .kept_in(STAGING)
            .into_iter()
            .filter(|kept| is_old(kept) || is_abandoned(kept));
        for kept in trashed.chain(staged) {
            let _ = fs::remove_file(kept.path);
        }
    }

    fn empty_trash(&self) -> Result<u64> {
        let mut freed = 0;
        for kept in self.kept_in(TRASH) {
            let size = fs::metadata(&kept.path).map_or(0, |about| about.len());
            unless_missing(fs::remove_file(&kept.path)).map_err(|cause| {
                Error::io("cannot empty the trash", cause).in_file(kept.path.display())
            })?;
            freed += size;
        }
        Ok(freed)
    }
}
