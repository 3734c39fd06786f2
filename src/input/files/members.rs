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

struct Member {
    /// Its name as the archive gives it.
    path: PathBuf,
    packed: Packed,
}

/// The bytes of a member, compressed and set aside.
#[derive(Clone)]
struct Packed {
    blob: Blob,
    /// The number of bytes before they were compressed.
    size: u64,
}

impl Packed {
    fn unpack(&self) -> Result<Vec<u8>> {
        zstd::decode_all(&self.blob.read()?[..]).doing("read a member back from a temporary file")
    }
}

pub(super) struct Members<'a> {
    pub archive: &'a Visit<'a>,
    by_path: HashMap<PathBuf, Packed>,
    /// The members that may be reports or archives.
    candidates: Vec<Member>,
    /// The neighbours that stand for an experiment if it has no page.
    stand_ins: Vec<Member>,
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

    fn is_excluded(&self, member: &Path) -> bool {
        let exclusions = &self.archive.tree.exclusions;
        !exclusions.is_empty()
            && exclusions.matches(
                &self.archive.path_of_member(member),
                self.archive.outer_folders,
            )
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
        let is_packed = Packing::detect(&bytes)
            .is_some_and(|packing| names::is_worth_unpacking(&path, &packing));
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
            && Packing::detect(&bytes).is_none()
        {
            self.archive.receiver.trim(neighbour, &mut bytes);
        }
        let blob = self
            .archive
            .receiver
            .spool()
            .put(&self.compressor.compress(&bytes)?);
        let packed = Packed {
            blob: blob.map_err(io::Error::other)?,
            size: bytes.len() as u64,
        };
        self.keep(path, packed);
        Ok(())
    }

    pub fn link(&mut self, path: PathBuf, target: &Path) {
        if let Some(packed) = self.by_path.get(&normal(target)).cloned()
            && !self.is_excluded(&path)
        {
            self.keep(path, packed);
        }
    }

    fn keep(&mut self, path: PathBuf, packed: Packed) {
        self.by_path.insert(normal(&path), packed.clone());
        if names::neighbour(&path).is_none() || may_be_saved_report(&path) {
            self.candidates.push(Member { path, packed });
        } else if names::categorised_run(&path).is_some()
            || names::is_index(&path)
            || names::neighbour(&path) == Some(Neighbour::LOCAL_VARS)
        {
            self.stand_ins.push(Member { path, packed });
        }
    }

    pub fn refuse(&self, member: &Path, error: Error) {
        if self.is_excluded(member) {
            return;
        }
        self.archive
            .receiver
            .refuse(error.in_file(self.archive.source_of_member(member)));
    }

    /// The members that stand for the experiments without a page: their categorisations, or else
    /// the index.html that tells why they have no run. Warns of the experiments that have neither.
    fn in_place_of_pages(&self) -> Vec<&Member> {
        let candidates = self.candidates.iter().map(|member| &member.path);
        let pages = candidates.filter(|path| names::has_neighbours(path));
        let mut settled: HashSet<_> = pages
            .chain(&self.excluded_pages)
            .map(|page| experiment_of(page))
            .collect();
        let is_categorisation = |path: &Path| names::categorised_run(path).is_some();
        let mut chosen = Vec::new();
        for is_stand_in in [is_categorisation, names::is_index] {
            for member in &self.stand_ins {
                if is_stand_in(&member.path) && !settled.contains(&experiment_of(&member.path)) {
                    chosen.push(member);
                }
            }
            settled.extend(chosen.iter().map(|member| experiment_of(&member.path)));
        }
        for member in &self.stand_ins {
            let experiment = experiment_of(&member.path);
            let is_first_of_experiment = settled.insert(experiment.clone());
            if is_first_of_experiment && self.claims(member) {
                self.archive
                    .receiver
                    .warn(&self.archive.source_of_member(&experiment), no_run(ABORTED));
            }
        }
        chosen
    }

    fn claims(&self, member: &Member) -> bool {
        self.archive.is_claimed || self.archive.receiver.claims(&normal(&member.path))
    }

    pub fn read(&self) {
        let mut members = Vec::from_iter(&self.candidates);
        members.extend(self.in_place_of_pages());
        members.retain(|member| self.claims(member));
        self.archive.tree.map(&members, |member| {
            read_member(self.archive, member, &self.by_path)
        });
    }
}

fn read_member(archive: &Visit<'_>, member: &Member, members: &HashMap<PathBuf, Packed>) {
    let folder = InArchive {
        page: &member.path,
        members,
    };
    let visit = Visit {
        source: &archive.source_of_member(&member.path),
        path: &member.path,
        unpacked_path: &archive.path_of_member(&member.path),
        is_named: false,
        is_claimed: true,
        stored_size: None,
        folder: Some(&folder),
        is_compressed: false,
        ..*archive
    };
    let outcome = archive.tree.readers.with_memory(member.packed.size, || {
        visit.read_stream(&mut &member.packed.unpack()?[..], None)
    });
    visit.refuse_if_failed(outcome);
}

impl Visit<'_> {
    fn source_of_member(&self, member: &Path) -> String {
        format!("{}!{}", self.source, member.display())
    }

    /// Where the member would be if this archive were a folder.
    fn path_of_member(&self, member: &Path) -> PathBuf {
        self.unpacked_path.join(normal(member))
    }
}

/// Both `RESULTS/x/page` and `shared/x/file` lie three levels below their experiment.
fn experiment_of(member: &Path) -> PathBuf {
    let path = normal(member);
    path.ancestors()
        .nth(3)
        .map(Path::to_owned)
        .unwrap_or_default()
}

/// A user's own folder can be called `loops` too, and hold reports named like the pages of loops.
fn may_be_saved_report(path: &Path) -> bool {
    names::neighbour(path) == Some(Neighbour::LOOP_PAGE) && !names::is_in_html_bulk(path)
}

struct InArchive<'a> {
    page: &'a Path,
    members: &'a HashMap<PathBuf, Packed>,
}

impl Folder for InArchive<'_> {
    fn page(&self) -> &Path {
        self.page
    }

    fn bytes(&self, relative: &str) -> io::Result<Option<Vec<u8>>> {
        let path = normal(&self.page.with_file_name(relative));
        match self.members.get(&path) {
            Some(packed) if path != Path::new("") => {
                packed.unpack().map(Some).map_err(io::Error::other)
            }
            _ => Ok(None),
        }
    }
}
