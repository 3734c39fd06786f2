//! The files around a page, on a disk or in an archive.

use super::Neighbour;
use super::limiter::GrowthLimiter;
use super::packing::Packing;
use super::stamps::{LISTED, Stamper};
use crate::base::locked;
use rustix::fs::OFlags;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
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
        if plain.is_some() || self.page().extension().is_none_or(|extension| extension != "gz") {
            return Ok(plain);
        }
        // `gzip -r` packs every file of an experiment by itself.
        self.bytes(&format!("{relative}.gz"))?.map(unpack).transpose()
    }
}

fn unpack(packed: Vec<u8>) -> io::Result<Vec<u8>> {
    let Some(Packing::Stream(codec)) = Packing::of(&packed) else { return Ok(packed) };
    let (limiter, mut bytes) = (GrowthLimiter::default(), Vec::new());
    limiter.read_rest(&mut codec.decoder(limiter.packed(&packed[..]))?, &mut bytes, None)?;
    Ok(bytes)
}

pub(super) struct OnDisk<'a> {
    pub page: &'a Path,
    /// Only where a ledger is kept.
    pub stamper: Option<Mutex<Stamper>>,
}

impl OnDisk<'_> {
    pub fn note(&self, relative: &str, about: Option<&Metadata>) {
        if let Some(stamper) = &self.stamper {
            locked(stamper).note(relative, about);
        }
    }

    fn load(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        // A pipe in a neighbour's place must not block.
        let opened = File::options()
            .read(true)
            .custom_flags(OFlags::NONBLOCK.bits() as i32)
            .open(self.page.with_file_name(relative));
        let mut file = match opened {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
                ) =>
            {
                self.note(relative, None);
                return Ok(None);
            }
            file => file?,
        };
        let about = file.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        self.note(relative, Some(&about));
        let mut bytes = Vec::new();
        GrowthLimiter::default().read_rest(&mut file, &mut bytes, Some(about.len()))?;
        Ok(Some(bytes))
    }
}

impl Folder for OnDisk<'_> {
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
        let about = fs::metadata(self.page.with_file_name(relative)).ok();
        self.note(relative, about.as_ref());
        about.is_some_and(|about| about.is_dir())
    }

    fn may_have_any(&self, folder: &str, neighbour: Neighbour) -> bool {
        // Noted first, so that a file which arrives during the listing changes the stamp.
        if !self.may_have_folder(&format!("{folder}{LISTED}")) {
            return false;
        }
        let Ok(mut entries) = fs::read_dir(self.page.with_file_name(folder)) else { return true };
        entries.any(|entry| {
            entry.map_or(true, |entry| super::names::neighbour(&entry.path()) == Some(neighbour))
        })
    }
}
