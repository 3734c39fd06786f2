//! The files around a page, on a disk or in an archive.

use super::meter::Meter;
use super::packing::Packing;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// Paths are relative to the page's folder.
pub(crate) trait Folder: Sync {
    /// The page's own path.
    fn page(&self) -> &Path;
    /// The file at `path`, which starts where [`Folder::page`] does; `None` if there is none.
    fn bytes(&self, path: &Path) -> io::Result<Option<Vec<u8>>>;
    fn may_have_folder(&self, _relative: &str) -> bool {
        true
    }

    fn read(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let plain = self.bytes(&beside(self.page(), relative))?;
        if plain.is_some() || self.page().extension().is_none_or(|extension| extension != "gz") {
            return Ok(plain);
        }
        // `gzip -r` packs every file of an experiment by itself.
        let packed = self.bytes(&beside(self.page(), &format!("{relative}.gz")))?;
        let unpack = |packed: Vec<u8>| {
            let Some(Packing::Stream(codec)) = Packing::of(&packed) else { return Ok(packed) };
            let (meter, mut bytes) = (Meter::default(), Vec::new());
            meter.read_rest(&mut codec.decoder(meter.packed(&packed[..]))?, &mut bytes, None)?;
            Ok(bytes)
        };
        packed.map(unpack).transpose()
    }
}

fn beside(page: &Path, relative: &str) -> PathBuf {
    page.with_file_name(relative)
}

pub(super) struct OnDisk<'a>(pub &'a Path);

impl Folder for OnDisk<'_> {
    fn page(&self) -> &Path {
        self.0
    }

    fn bytes(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        // A pipe in a neighbour's place must not block.
        let mut file = match File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            file => file?,
        };
        let about = file.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        Meter::default().read_rest(&mut file, &mut bytes, Some(about.len()))?;
        Ok(Some(bytes))
    }

    fn may_have_folder(&self, relative: &str) -> bool {
        beside(self.0, relative).is_dir()
    }
}
