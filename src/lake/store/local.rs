//! A store in a folder. It needs only `rename` and `fsync`, so that NFS and Lustre will do.

use super::{Lock, MAP_FROM_BYTES, PRIVATE, Publish, Store, map};
use crate::base::error::{Error, Result};
use bytes::Bytes;
use chrono::Utc;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// How long trash is kept for readers that still have it open, and how long after its last sign of
/// life a writer on another host counts as dead.
const GRACE_SECONDS: i64 = 24 * 3600;

const STAGED: &str = ".ovq-staged";
const TRASHED: &str = ".ovq-trashed";

pub(super) struct Local {
    root: PathBuf,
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

impl Local {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    fn private(&self, name: &str) -> PathBuf {
        self.root.join(PRIVATE).join(name)
    }

    fn failure(&self, action: &'static str, path: &str) -> impl FnOnce(io::Error) -> Error + use<> {
        let file = self.describe(path);
        move |cause| Error::io(format!("cannot {action}"), cause).in_file(file)
    }

    /// Deletes the files of ours in a private folder that are past the grace time or `abandoned`.
    fn sweep(&self, folder: &str, suffix: &str, abandoned: impl Fn(&str, &Path) -> bool) {
        for entry in fs::read_dir(self.private(folder)).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let stamped = name.to_str().and_then(|name| name.strip_suffix(suffix)?.split_once('_'));
            if let Some((time, rest)) = stamped
                && let Ok(time) = time.parse::<i64>()
                && (Utc::now().timestamp().saturating_sub(time) > GRACE_SECONDS
                    || abandoned(rest, &entry.path()))
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn host() -> String {
    gethostname::gethostname().to_string_lossy().replace('/', "-")
}

/// Renames, creating the folder if need be, and makes the new name durable.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
        sync_folder(folder.parent().unwrap_or(folder))?;
    }
    fs::rename(from, to)?;
    sync_folder(folder)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder, and need not.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Store for Local {
    fn describe(&self, path: &str) -> String {
        if path.is_empty() { self.root.clone() } else { self.root.join(path) }.display().to_string()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let list = || {
            let entries =
                unless_missing(fs::read_dir(self.root.join(folder)))?.into_iter().flatten();
            entries
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect::<io::Result<Vec<_>>>()
        };
        let mut names = list().map_err(self.failure("list the folder", folder))?;
        names.sort_unstable();
        Ok(names)
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        let load = |mut file: File| {
            if file.metadata()?.len() >= MAP_FROM_BYTES {
                return map(&file);
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map(|_| bytes.into())
        };
        unless_missing(File::open(self.root.join(path)).and_then(load))
            .map_err(self.failure("read the file", path))
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let stage = || {
            let folder = self.private("staging");
            fs::create_dir_all(&folder)?;
            let unique = getrandom::u64().map_err(io::Error::other)?;
            let path =
                folder.join(format!("{}_{}_{unique:016x}{STAGED}", Utc::now().timestamp(), host()));
            let mut staged = Staged { file: File::create_new(&path)?, path };
            let _ = staged.file.lock();
            staged.file.write_all(&bytes)?;
            staged.file.sync_all()?;
            Ok(staged)
        };
        let staged = stage().map_err(self.failure("write to the lake", ""))?;
        let (target, failure) = (self.root.join(path), self.failure("commit the file", path));
        Ok(Box::new(move || {
            let staged = staged;
            move_file(&staged.path, &target).map_err(failure)
        }))
    }

    fn discard(&self, path: &str) -> Result<()> {
        let name = format!("{}_{}{TRASHED}", Utc::now().timestamp(), path.replace('/', "_"));
        let moved = move_file(&self.root.join(path), &self.private("trash").join(name));
        unless_missing(moved).map(drop).map_err(self.failure("move the file to the trash", path))
    }

    fn lock(&self) -> Result<Lock> {
        let open = || {
            fs::create_dir_all(self.root.join(PRIVATE))?;
            let path = self.private("lock");
            // In a lake that a group shares, the file may be another user's.
            File::options()
                .append(true)
                .create(true)
                .open(&path)
                .or_else(|error| File::open(&path).map_err(|_| error))
        };
        let file = open().map_err(self.failure("lock the lake", ""))?;
        // Lustre without `flock` and NFS without its lock daemon refuse. The worst that follows is
        // a duplicate.
        Ok(file.lock().ok().map(|()| file))
    }

    fn tidy(&self) {
        let own_host = host();
        self.sweep("trash", TRASHED, |_, _| false);
        // Locks may hold only within a host. An empty file may not be locked yet.
        self.sweep("staging", STAGED, |rest, path| {
            rest.rsplit_once('_').is_some_and(|(host, _)| host == own_host)
                && File::open(path).is_ok_and(|file| {
                    file.metadata().is_ok_and(|about| about.len() > 0)
                        && file.try_lock_shared().is_ok()
                })
        });
    }
}
