//! What is in a folder, and what is known of a file without reading it.

#[cfg(feature = "s3")]
use crate::store::Position;
use std::ffi::{OsStr, OsString};
use std::fs::{FileType, Metadata};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A file can change again within one tick of its file system's clock, and keep its times.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The tick of a file system that keeps only seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EntryKind {
    Folder,
    File,
    /// A link in a listing, a pipe or a device.
    Other,
}

impl From<FileType> for EntryKind {
    fn from(file_type: FileType) -> Self {
        if file_type.is_file() {
            Self::File
        } else if file_type.is_dir() {
            Self::Folder
        } else {
            Self::Other
        }
    }
}

/// What is at a path.
#[derive(Clone, Copy)]
pub(super) struct About {
    pub kind: EntryKind,
    pub size: u64,
    /// It changes with a file's content.
    pub version: u64,
    /// Whether the file could yet change and keep its `version`.
    pub may_change_unseen: bool,
}

impl About {
    /// A folder of which it only matters that it exists.
    pub const FOLDER: Self = Self {
        kind: EntryKind::Folder,
        size: 0,
        version: 1,
        may_change_unseen: false,
    };
}

impl From<Metadata> for About {
    fn from(file: Metadata) -> Self {
        let kind = EntryKind::from(file.file_type());
        if kind == EntryKind::Folder {
            return Self::FOLDER;
        }
        let numbers = [
            file.size() as i64,
            file.ino() as i64,
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ];
        let tick = match file.ctime_nsec() {
            0 => COARSE_TICK,
            _ => FINE_TICK,
        };
        let changed =
            UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Self {
            kind,
            size: file.size(),
            version: xxh3_64(numbers.map(i64::to_le_bytes).as_flattened()),
            // The times of a pipe say nothing of its content.
            may_change_unseen: kind == EntryKind::Other || SystemTime::now() < changed + tick,
        }
    }
}

pub(super) struct Entry {
    pub name: OsString,
    pub kind: EntryKind,
    /// Only the listing of a bucket gives this.
    pub about: Option<About>,
}

/// The entries of a folder. Those of a huge folder in a bucket come in several listings.
#[derive(Default)]
pub(super) struct Listing {
    /// They are sorted by name. In a bucket, a folder and a file can have the same.
    pub entries: Vec<Entry>,
    /// Whether the folder has more entries than these.
    pub is_partial: bool,
    /// Where the next listing of the folder begins.
    #[cfg(feature = "s3")]
    pub rest: Option<Position>,
    /// The names in a bucket that cannot be read.
    #[cfg(feature = "s3")]
    pub bad_names: Vec<String>,
}

impl Listing {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name).then(a.kind.cmp(&b.kind)));
        // A console makes an empty object to stand for a folder.
        entries.dedup_by(|file, folder| {
            file.name == folder.name && file.about.is_none_or(|about| about.size == 0)
        });
        Self {
            entries,
            ..Self::default()
        }
    }

    /// The entries from this name on.
    pub fn starting_at(&self, name: &OsStr) -> &[Entry] {
        let first = self.entries.partition_point(|entry| *entry.name < *name);
        &self.entries[first..]
    }

    /// The entry of this name that is a file, or that may lead to one.
    pub fn file(&self, name: &OsStr) -> Option<&Entry> {
        // A folder in a file's place is found too, so that reading it says what is wrong.
        self.named(name).last()
    }

    /// The entry of this name that is a folder, or that may lead to one.
    pub fn folder(&self, name: &OsStr) -> Option<&Entry> {
        self.named(name)
            .iter()
            .find(|entry| entry.kind != EntryKind::File)
    }

    fn named(&self, name: &OsStr) -> &[Entry] {
        let rest = self.starting_at(name);
        let count = rest.iter().take_while(|entry| entry.name == name).count();
        &rest[..count]
    }

    /// Whether it is certain that the folder has no folder of this name.
    pub fn lacks_folder(&self, name: &OsStr) -> bool {
        !self.is_partial && self.folder(name).is_none()
    }

    /// The folder, with a version that changes with its names.
    pub fn about(&self) -> About {
        let hash = |seed, entry: &Entry| xxh3_64_with_seed(entry.name.as_encoded_bytes(), seed);
        About {
            version: self.entries.iter().fold(About::FOLDER.version, hash),
            may_change_unseen: self.is_partial,
            ..About::FOLDER
        }
    }
}
