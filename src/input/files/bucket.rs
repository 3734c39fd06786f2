//! Buckets as folders. A listing says what exists, so only files that are read cost a request.

use super::names::normal;
use super::tree::{About, EntryKind};
use crate::base::error::{Error, Result};
use crate::base::limits::{MIB, SNIFF_BYTES};
use crate::base::locked;
use crate::store::{Object, S3, Store};
use bytes::{Buf, Bytes};
use foldhash::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Listings are forgotten once they have this many names in all, which take 100 bytes each.
const MOST_NAMES: usize = 500_000;
const PIECE_BYTES: u64 = 8 * MIB;

/// A bucket's name, and a key in it.
type Address = (String, String);

#[derive(Default)]
pub(super) struct Buckets {
    clients: Mutex<HashMap<String, Arc<S3>>>,
    listings: Mutex<Listings>,
    failure: Mutex<Option<Error>>,
}

#[derive(Default)]
struct Listings {
    by_folder: HashMap<Address, Arc<[Object]>>,
    names: usize,
}

/// `None` if `path` leads out of its bucket.
fn address(path: &Path) -> Option<Address> {
    let (_, rest) = path.to_str()?.split_once("://")?;
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    let below_root = normal(&Path::new("root").join(key));
    Some((
        bucket.to_owned(),
        below_root.strip_prefix("root").ok()?.to_str()?.to_owned(),
    ))
}

fn about(kind: EntryKind, size: u64, content: impl Hash) -> About {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    About {
        kind,
        size,
        version: hasher.finish(),
        may_change_unseen: false,
    }
}

impl Buckets {
    /// After one failure nothing more is asked, and [`Buckets::check`] tells of it.
    fn ask<T>(&self, bucket: &str, request: impl FnOnce(&S3) -> Result<T>) -> Option<T> {
        if locked(&self.failure).is_some() {
            return None;
        }
        let client = || -> Result<_> {
            let mut clients = locked(&self.clients);
            if !clients.contains_key(bucket) {
                clients.insert(bucket.to_owned(), Arc::new(S3::at(bucket)?));
            }
            Ok(clients[bucket].clone())
        };
        let outcome = client().and_then(|client| request(&client));
        outcome
            .map_err(|error| *locked(&self.failure) = Some(error))
            .ok()
    }

    pub fn check(&self) -> Result<()> {
        locked(&self.failure).take().map_or(Ok(()), Err)
    }

    fn listing(&self, folder: &Address) -> Arc<[Object]> {
        if let Some(known) = locked(&self.listings).by_folder.get(folder) {
            return known.clone();
        }
        let objects = Arc::from(
            self.ask(&folder.0, |client| client.objects(&folder.1))
                .unwrap_or_default(),
        );
        let mut listings = locked(&self.listings);
        if listings.names > MOST_NAMES {
            *listings = Listings::default();
        }
        listings.names += 1 + <[Object]>::len(&objects);
        listings
            .by_folder
            .insert(folder.clone(), Arc::clone(&objects));
        objects
    }

    pub fn entries(&self, folder: &Path) -> Vec<(PathBuf, EntryKind)> {
        let objects = address(folder)
            .map(|folder| self.listing(&folder))
            .unwrap_or_default();
        let kind = |object: &Object| {
            if object.size.is_some() {
                EntryKind::File
            } else {
                EntryKind::Folder
            }
        };
        objects
            .iter()
            .map(|object| (folder.join(&object.name), kind(object)))
            .collect()
    }

    fn about_file(&self, (bucket, key): &Address) -> Option<About> {
        let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
        let objects = self.listing(&(bucket.clone(), folder.to_owned()));
        let first = objects.partition_point(|object| *object.name < *name);
        let mut named = objects[first..]
            .iter()
            .take_while(|object| object.name == name);
        named.find_map(|object| Some(about(EntryKind::File, object.size?, object)))
    }

    /// A path that ends in `/` is a folder, and any other a file.
    pub fn about(&self, path: &Path) -> Option<About> {
        if !path.to_str()?.ends_with('/') {
            return self.about_file(&address(path)?);
        }
        let objects = self.listing(&address(path)?);
        (!objects.is_empty()).then(|| about(EntryKind::Folder, 0, &objects))
    }

    pub fn open(&self, path: &Path) -> Option<(impl Read + '_, About)> {
        let address = address(path)?;
        let about = self.about_file(&address)?;
        Some((
            Download {
                buckets: self,
                address,
                rest: 0..about.size,
                piece: Bytes::new(),
            },
            about,
        ))
    }
}

/// An object, read piece by piece. The first is small, since it may show the rest to be useless.
struct Download<'a> {
    buckets: &'a Buckets,
    address: Address,
    rest: std::ops::Range<u64>,
    piece: Bytes,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.is_empty() && !self.rest.is_empty() {
            let ((bucket, key), start) = (&self.address, self.rest.start);
            self.rest.start = self
                .rest
                .end
                .min(start + if start == 0 { SNIFF_BYTES } else { PIECE_BYTES });
            let range = start..self.rest.start;
            let pieces = self
                .buckets
                .ask(bucket, |client| client.read_ranges(key, &[range]));
            let piece = pieces.flatten().and_then(|mut pieces| pieces.pop());
            self.piece = piece.ok_or(io::ErrorKind::NotFound)?;
        }
        (&mut self.piece).reader().read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_in_its_bucket() {
        let key = |path| address(Path::new(path)).map(|(bucket, key)| format!("{bucket}:{key}"));
        assert_eq!(
            key("s3://b/x/RESULTS/a/../../shared/").as_deref(),
            Some("b:x/shared")
        );
        assert_eq!(
            (key("s3://b").as_deref(), key("s3://b/a/../../c")),
            (Some("b:"), None)
        );
    }
}
