//! The files around a page, on a disk, in a bucket or in an archive.

use super::limiter::GrowthLimiter;
use super::packing::Packing;
use super::stamps::{LISTED, Stamper};
use super::tree::{About, EntryKind, Tree, is_remote};
use super::{Neighbour, names};
use crate::base::locked;
use rustix::fs::OFlags;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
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
        let plain = self.bytes(&relative)?;
        if plain.is_some()
            || self
                .page()
                .extension()
                .is_none_or(|extension| extension != "gz")
        {
            return Ok(plain);
        }
        // `gzip -r` packs every file of an experiment by itself.
        self.bytes(&format!("{relative}.gz"))?
            .map(unpack)
            .transpose()
    }
}

fn unpack(packed: Vec<u8>) -> io::Result<Vec<u8>> {
    let Some(Packing::Stream(codec)) = Packing::of(&packed) else {
        return Ok(packed);
    };
    let (limiter, mut bytes) = (GrowthLimiter::default(), Vec::new());
    limiter.read_rest(
        &mut codec.decoder(limiter.packed(&packed[..]))?,
        &mut bytes,
        None,
    )?;
    Ok(bytes)
}

pub(super) struct InTree<'a> {
    pub tree: &'a Tree,
    pub page: &'a Path,
    /// Only where a ledger is kept.
    pub stamper: Option<Mutex<Stamper>>,
}

impl InTree<'_> {
    pub fn note(&self, relative: &str, about: Option<About>) {
        if let Some(stamper) = &self.stamper {
            locked(stamper).note(relative, about);
        }
    }

    /// Whether one stamp of the page's folder can stand for all that is missing from it. It can if
    /// no other reports arrive there.
    fn is_stamped_whole(&self) -> bool {
        self.stamper.is_some() && names::is_page(self.page)
    }

    pub fn note_own_folder(&self) {
        if self.is_stamped_whole() {
            self.note(LISTED, self.tree.about(&self.page.with_file_name(LISTED)));
        }
    }

    fn note_missing(&self, relative: &str) {
        if !self.is_stamped_whole() || relative.trim_end_matches('/').contains('/') {
            self.note(relative, None);
        }
    }

    fn open(&self, path: &Path) -> io::Result<Option<(Box<dyn Read + '_>, About)>> {
        if is_remote(path) {
            let found = self.tree.object(path);
            return Ok(found.map(|(object, about)| (Box::new(object) as _, about)));
        }
        // A pipe in a neighbour's place must not block.
        let opened = File::options()
            .read(true)
            .custom_flags(OFlags::NONBLOCK.bits() as i32)
            .open(path);
        let absent = [
            ErrorKind::NotFound,
            ErrorKind::NotADirectory,
            ErrorKind::InvalidFilename,
        ];
        let file = match opened {
            Err(error) if absent.contains(&error.kind()) => return Ok(None),
            file => file?,
        };
        let about = file.metadata()?.into();
        Ok(Some((Box::new(file), about)))
    }

    fn load(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let Some((mut file, about)) = self.open(&self.page.with_file_name(relative))? else {
            self.note_missing(relative);
            return Ok(None);
        };
        if about.kind != EntryKind::File {
            return Err(io::Error::other("it is not a regular file"));
        }
        self.note(relative, Some(about));
        let mut bytes = Vec::new();
        GrowthLimiter::default().read_rest(&mut file, &mut bytes, Some(about.size))?;
        Ok(Some(bytes))
    }
}

impl Folder for InTree<'_> {
    fn page(&self) -> &Path {
        self.page
    }

    fn bytes(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let outcome = self.load(relative);
        if outcome.is_err()
            && let Some(stamper) = &self.stamper
        {
            locked(stamper).give_up();
        }
        outcome
    }

    fn may_have_folder(&self, relative: &str) -> bool {
        let about = self.tree.about(&self.page.with_file_name(relative));
        match about {
            Some(_) => self.note(relative, about),
            None => self.note_missing(relative),
        }
        about.is_some_and(|about| about.kind == EntryKind::Folder)
    }

    fn may_have_any(&self, folder: &str, neighbour: Neighbour) -> bool {
        // Noted first, so that a file which arrives during the listing changes the stamp.
        if !self.may_have_folder(&format!("{folder}{LISTED}")) {
            return false;
        }
        let Ok(entries) = self.tree.entries(&self.page.with_file_name(folder)) else {
            return true;
        };
        entries
            .iter()
            .any(|(path, _)| names::neighbour(path) == Some(neighbour))
    }
}
