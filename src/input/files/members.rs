//! The members of an archive that matter, set aside until all are known.

use super::experiment::{ABORTED, no_run};
use super::folder::Folder;
use super::names::{self, normal};
use super::packing::Packing;
use super::visit::Visit;
use super::{Neighbour, resembles_report};
use crate::base::error::{Doing, Error, Result};
use crate::base::limits::SNIFF_BYTES;
use crate::base::spool::Blob;
use crate::input::parse::decode;
use crate::input::parse::neighbours::campaign;
use foldhash::{HashMap, HashSet};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub(super) struct Members<'a> {
    pub archive: &'a Visit<'a>,
    by_path: HashMap<PathBuf, Blob>,
    /// Those that may be reports or archives, under the names that the archive gives them.
    candidates: Vec<(PathBuf, Blob)>,
    /// The neighbours that stand for an experiment if it has no page.
    stand_ins: Vec<(PathBuf, Blob)>,
    /// The pages that the user has excluded. Nothing stands in for them.
    excluded_pages: Vec<PathBuf>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl<'a> Members<'a> {
    pub fn new(archive: &'a Visit<'a>) -> Self {
        Self {
            archive,
            by_path: HashMap::default(),
            candidates: Vec::new(),
            stand_ins: Vec::new(),
            excluded_pages: Vec::new(),
            compressor: Default::default(),
        }
    }

    /// Whether the name alone says that the member is needed.
    pub fn may_matter(&self, path: &Path) -> bool {
        names::is_page(path) || names::neighbour(path).is_some() || names::has_archive_name(path)
    }

    /// Where the member would be if the archive were a folder.
    fn unpacked_path(&self, member: &Path) -> PathBuf {
        self.archive.unpacked_path.join(normal(member))
    }

    fn is_excluded(&self, member: &Path) -> bool {
        let exclusions = &self.archive.tree.exclusions;
        !exclusions.is_empty()
            && exclusions.matches(&self.unpacked_path(member), self.archive.outer_folders)
    }

    pub fn gather(&mut self, path: PathBuf, reader: &mut dyn Read, size: u64) -> io::Result<()> {
        self.archive.receiver.go_on().map_err(io::Error::other)?;
        if self.is_excluded(&path) {
            if names::has_neighbours(&path) {
                self.excluded_pages.push(path);
            }
            return Ok(());
        }
        let neighbour = names::neighbour(&path);
        let is_unwanted = match neighbour {
            Some(_) if may_be_saved_report(&path) => false,
            Some(neighbour) => !self.archive.receiver.wants(neighbour),
            None => {
                names::is_private(&path)
                    || names::cannot_be_report(&path)
                    || names::is_in_html_bulk(&path)
            }
        };
        if is_unwanted {
            return Ok(());
        }
        // One byte past its limit is enough to refuse a neighbour, should it be read.
        let most_bytes = neighbour.map_or(u64::MAX, |neighbour| neighbour.most_bytes + 1);
        let reader = &mut reader.take(most_bytes);
        let mut bytes = Vec::new();
        reader.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        let is_packed =
            Packing::of(&bytes).is_some_and(|packing| names::is_worth_unpacking(&path, &packing));
        let is_of_campaign =
            names::is_campaign_input(&path) && decode(&bytes).contains(campaign::SECTION);
        if !(self.may_matter(&path)
            || is_packed
            || is_of_campaign
            || resembles_report(&decode(&bytes)))
        {
            return Ok(());
        }
        self.archive.limiter.read_rest(reader, &mut bytes, None)?;
        if size.min(most_bytes) != bytes.len() as u64 {
            let reason = format!("it ends inside {}", path.display());
            return Err(io::Error::new(ErrorKind::UnexpectedEof, reason));
        }
        if let Some(neighbour) = neighbour
            && Packing::of(&bytes).is_none()
        {
            self.archive.receiver.trim(neighbour, &mut bytes);
        }
        let blob = self
            .archive
            .receiver
            .spool()
            .put(&self.compressor.compress(&bytes)?);
        self.keep(path, blob.map_err(io::Error::other)?);
        Ok(())
    }

    pub fn link(&mut self, path: PathBuf, target: &Path) {
        if let Some(blob) = self.by_path.get(&normal(target)).cloned()
            && !self.is_excluded(&path)
        {
            self.keep(path, blob);
        }
    }

    fn keep(&mut self, path: PathBuf, blob: Blob) {
        self.by_path.insert(normal(&path), blob.clone());
        if names::neighbour(&path).is_none() || may_be_saved_report(&path) {
            self.candidates.push((path, blob));
        } else if names::categorised_run(&path).is_some()
            || names::is_index(&path)
            || names::neighbour(&path) == Some(Neighbour::LOCAL_VARS)
        {
            self.stand_ins.push((path, blob));
        }
    }

    fn source(&self, member: &Path) -> String {
        format!("{}!{}", self.archive.source, member.display())
    }

    pub fn refuse(&self, member: &Path, error: Error) {
        if self.is_excluded(member) {
            return;
        }
        self.archive
            .receiver
            .refuse(error.in_file(self.source(member)));
    }

    /// The members that stand for the experiments without a page: their categorisations, or else
    /// the index.html that tells why they have no run.
    fn in_place_of_pages(&self) -> Vec<&(PathBuf, Blob)> {
        // Both `RESULTS/x/page` and `shared/x/file` are this deep.
        let experiment = |path: &Path| {
            normal(path)
                .ancestors()
                .nth(3)
                .map(Path::to_owned)
                .unwrap_or_default()
        };
        let pages = self
            .candidates
            .iter()
            .map(|(path, _)| path)
            .filter(|path| names::has_neighbours(path))
            .chain(&self.excluded_pages);
        let mut settled: HashSet<_> = pages.map(|path| experiment(path)).collect();
        let mut chosen = Vec::new();
        for is_next in [
            |path: &Path| names::categorised_run(path).is_some(),
            names::is_index,
        ] {
            let is_needed = |path| is_next(path) && !settled.contains(&experiment(path));
            chosen.extend(self.stand_ins.iter().filter(|(path, _)| is_needed(path)));
            settled.extend(chosen.iter().map(|(path, _)| experiment(path)));
        }
        for (path, _) in &self.stand_ins {
            if settled.insert(experiment(path))
                && (self.archive.is_claimed || self.archive.receiver.claims(&normal(path)))
            {
                let source = self.source(&experiment(path));
                self.archive.receiver.warn(&source, no_run(ABORTED));
            }
        }
        chosen
    }

    pub fn read(&self) {
        let (archive, members) = (self.archive, &self.by_path);
        let mut claimed = Vec::new();
        for (path, blob) in self.candidates.iter().chain(self.in_place_of_pages()) {
            if archive.is_claimed || archive.receiver.claims(&normal(path)) {
                claimed.push((path, self.source(path), blob));
            }
        }
        archive.tree.map(&claimed, |(path, source, blob)| {
            let folder = InArchive {
                page: path,
                members,
            };
            let visit = Visit {
                source,
                path,
                unpacked_path: &self.unpacked_path(path),
                is_named: false,
                is_claimed: true,
                stored_size: None,
                folder: Some(&folder),
                is_compressed: false,
                ..*archive
            };
            let outcome =
                decompress(blob).and_then(|bytes| visit.read_stream(&mut &bytes[..], None));
            visit.refuse_if_failed(outcome);
        });
    }
}

/// A user's own folder can be called `loops` too, and hold reports named like the pages of loops.
fn may_be_saved_report(path: &Path) -> bool {
    names::neighbour(path) == Some(Neighbour::LOOP_PAGE) && !names::is_in_html_bulk(path)
}

fn decompress(blob: &Blob) -> Result<Vec<u8>> {
    zstd::decode_all(&blob.read()?[..]).doing("read a member back from a temporary file")
}

struct InArchive<'a> {
    page: &'a Path,
    members: &'a HashMap<PathBuf, Blob>,
}

impl Folder for InArchive<'_> {
    fn page(&self) -> &Path {
        self.page
    }

    fn bytes(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let path = normal(&self.page.with_file_name(relative));
        match self.members.get(&path) {
            Some(blob) if path != Path::new("") => {
                decompress(blob).map(Some).map_err(io::Error::other)
            }
            _ => Ok(None),
        }
    }
}
