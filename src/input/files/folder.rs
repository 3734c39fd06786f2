//! The files around a page, on a disk, in a bucket or in an archive.

use super::limiter::GrowthLimiter;
use super::listing::{About, Entry};
use super::packing::Packing;
use super::read_ahead::{Fetched, ReadAhead};
use super::readers::off_core;
use super::stamps::{Stamper, Stamps};
use super::surroundings::{Contents, LISTED, Presence, Surroundings};
use super::tree::is_absence;
use super::{Neighbour, Receiver, names};
use crate::base::locked;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Mutex;

/// Paths are relative to the page's folder.
pub(crate) trait Folder: Sync {
    /// The page's own path.
    fn page(&self) -> &Path;

    /// `None` if there is no such file.
    fn bytes(&self, relative: &str) -> io::Result<Option<Vec<u8>>>;

    fn may_have_folder(&self, _relative: &str) -> bool {
        true
    }

    /// Whether `folder` may hold such a file for any thread, which spares looking for each.
    fn may_have_any(&self, _folder: &str, _neighbour: Neighbour) -> bool {
        true
    }

    /// The `neighbour` in `folder`, which is empty or ends in `/`.
    fn read(
        &self,
        folder: &str,
        neighbour: Neighbour,
        thread: &str,
    ) -> io::Result<Option<Vec<u8>>> {
        // A host name comes from the page, and must not lead elsewhere.
        if thread.contains(['/', '\0']) {
            return Ok(None);
        }
        let relative = [folder, &neighbour.name(thread)].concat();
        let mut bytes = self.bytes(&relative)?;
        // `gzip -r` packs every file of an experiment by itself.
        if bytes.is_none()
            && self
                .page()
                .extension()
                .is_some_and(|extension| extension == "gz")
        {
            bytes = self.bytes(&format!("{relative}.gz"))?;
        }
        let Some(bytes) = bytes.map(unpack).transpose()? else {
            return Ok(None);
        };
        neighbour.check_size(bytes.len() as u64)?;
        Ok(Some(bytes))
    }
}

/// A file that was downloaded from a web server can be compressed whatever its name says.
fn unpack(packed: Vec<u8>) -> io::Result<Vec<u8>> {
    let Some(Packing::Stream(codec)) = Packing::detect(&packed) else {
        return Ok(packed);
    };
    let limiter = GrowthLimiter::default();
    let mut bytes = Vec::new();
    limiter.read_rest(
        &mut codec.decoder(limiter.packed(&packed[..]))?,
        &mut bytes,
        None,
    )?;
    Ok(bytes)
}

/// The files around a page on a disk or in a bucket.
pub(super) struct InTree<'a> {
    surroundings: &'a Surroundings<'a>,
    receiver: &'a dyn Receiver,
    read_ahead: Mutex<ReadAhead>,
    /// There is one only where a ledger is kept.
    stamper: Option<Mutex<Stamper>>,
}

impl<'a> InTree<'a> {
    pub fn new(
        surroundings: &'a Surroundings<'a>,
        receiver: &'a dyn Receiver,
        stamp: bool,
    ) -> Self {
        Self {
            surroundings,
            receiver,
            read_ahead: Mutex::default(),
            stamper: stamp.then(Mutex::default),
        }
    }

    pub fn stamp(&self, change: impl FnOnce(&mut Stamper)) {
        if let Some(stamper) = &self.stamper {
            change(&mut locked(stamper));
        }
    }

    pub fn into_stamps(self) -> Option<Stamps> {
        self.stamper?.into_inner().ok()?.finish()
    }

    fn load(&self, relative: &str) -> io::Result<Option<Fetched>> {
        let outcome = match self.surroundings.file(relative) {
            Presence::Missing => return Ok(None),
            Presence::Possible(listed) => {
                let fetched =
                    locked(&self.read_ahead).take(relative, self.surroundings, self.receiver);
                fetched.unwrap_or_else(|| self.fetch(relative, listed))
            }
            Presence::Hidden => match self.fetch(relative, None) {
                Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return Ok(None),
                outcome => outcome,
            },
        };
        match outcome {
            Err(cause) if is_absence(&cause) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn fetch(&self, relative: &str, listed: Option<About>) -> io::Result<Fetched> {
        let path = self.surroundings.path(relative);
        off_core(|| {
            let (mut file, about) = self.surroundings.tree.open_plain(&path, listed)?;
            if let Some(neighbour) = names::neighbour(&path) {
                neighbour.check_size(about.size)?;
            }
            let mut bytes = Vec::new();
            GrowthLimiter::default().read_rest(&mut file, &mut bytes, Some(about.size))?;
            Ok(Fetched { bytes, about })
        })
    }
}

impl Folder for InTree<'_> {
    fn page(&self) -> &Path {
        &self.surroundings.found.path
    }

    fn bytes(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let fetched = self
            .load(relative)
            .inspect_err(|_| self.stamp(Stamper::give_up))?;
        let about = fetched.as_ref().map(|fetched| fetched.about);
        self.stamp(|stamper| stamper.note(relative, about));
        Ok(fetched.map(|fetched| fetched.bytes))
    }

    fn may_have_folder(&self, relative: &str) -> bool {
        let exists = self.surroundings.has_folder(relative);
        self.stamp(|stamper| stamper.note(relative, exists.then_some(About::FOLDER)));
        exists
    }

    fn may_have_any(&self, folder: &str, neighbour: Neighbour) -> bool {
        let note = |about| self.stamp(|stamper| stamper.note(&format!("{folder}{LISTED}"), about));
        match self.surroundings.list(folder) {
            Contents::Listed(listing) => {
                note(Some(listing.about()));
                let is_wanted =
                    |entry: &Entry| names::neighbour(Path::new(&entry.name)) == Some(neighbour);
                listing.is_partial || listing.entries.iter().any(is_wanted)
            }
            Contents::Missing | Contents::Hidden => {
                note(None);
                false
            }
            Contents::Unknown => {
                self.stamp(Stamper::give_up);
                true
            }
        }
    }
}
