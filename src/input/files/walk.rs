//! Finds the files below an input, in parallel, and hands each on as soon as it is found.

use super::experiment::{self, Runs};
use super::names::{self, Kind};
use super::unreadable;
use crate::base::error::{Error, Warning};
use rayon::prelude::*;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) struct Found {
    pub path: PathBuf,
    /// Its path below the input; `None` if it is an input itself.
    pub below: Option<PathBuf>,
}

/// A folder as it was reached, and with its links resolved.
struct Place {
    path: PathBuf,
    real: PathBuf,
}

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    folders: Vec<Place>,
    /// The folders that links lead to.
    links: Vec<Place>,
    is_aborted: bool,
}

/// Takes what a walk finds, from many threads at once.
pub(crate) trait Visitor: Sync {
    fn files(&self, files: Vec<Found>);
    fn refuse(&self, error: Error);
    /// This experiment gives no run.
    fn pass_over(&self, experiment: &Path, warning: Warning);
    fn is_called_off(&self) -> bool;
}

pub(crate) fn walk(input: &Path, visitor: &dyn Visitor) {
    let is_folder = input != "-" && input.is_dir();
    let Some(real) = is_folder.then(|| fs::canonicalize(input).ok()).flatten() else {
        let mut paths = experiment::behind_page(input);
        if paths.is_empty() {
            paths.push(input.to_owned());
        }
        return visitor.files(paths.into_iter().map(|path| Found { path, below: None }).collect());
    };
    // Each tree is walked once, so that loops end. Links come last, so that a folder goes by its
    // own name.
    let mut walk = Walk { input, roots: HashSet::new(), visitor };
    let mut links = VecDeque::from([Place { path: input.to_owned(), real }]);
    while let Some(root) = links.pop_front() {
        if root.real.ancestors().any(|folder| walk.roots.contains(folder)) {
            continue;
        }
        walk.roots.insert(root.real.clone());
        let mut found = walk.descend(&root);
        found.sort_by_key(|link| link.path.components().count());
        links.extend(found);
    }
}

struct Walk<'a> {
    input: &'a Path,
    roots: HashSet<PathBuf>,
    visitor: &'a dyn Visitor,
}

impl Walk<'_> {
    /// Visits the tree at `folder`, and returns the links to folders in it.
    fn descend(&self, folder: &Place) -> Vec<Place> {
        if self.visitor.is_called_off() {
            return Vec::new();
        }
        let Listing { files, mut folders, mut links, is_aborted } =
            list(folder).unwrap_or_else(|cause| {
                self.visitor.refuse(unreadable(cause).in_file(folder.path.display()));
                Listing::default()
            });
        if is_aborted {
            self.visitor.pass_over(
                &folder.path,
                experiment::no_run(&folder.path.to_string_lossy(), experiment::ABORTED),
            );
        }
        if self.roots.len() > 1 {
            folders.retain(|folder| !self.roots.contains(&folder.real));
        }
        let found = |path: PathBuf| {
            let below = path.strip_prefix(self.input).unwrap_or(&path).to_owned();
            Found { path, below: Some(below) }
        };
        self.visitor.files(files.into_iter().map(found).collect());
        let below: Vec<_> =
            folders.par_iter().with_max_len(8).map(|folder| self.descend(folder)).collect();
        links.extend(below.into_iter().flatten());
        links
    }
}

fn list(folder: &Place) -> io::Result<Listing> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))
    };
    let mut entries = fs::read_dir(&folder.path)?.map(entry).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    let kind = Kind::of(&folder.path, entries.iter().map(|(path, _)| path.as_path()));
    let mut listing = Listing::default();
    if let Kind::Experiment = kind {
        match experiment::runs_of(&folder.path) {
            Runs::OnPages => {}
            Runs::Categorised(files) => listing.files = files,
            Runs::None { has_index } => listing.is_aborted = !has_index,
        }
    }
    let has_page = entries.iter().any(|(path, _)| names::has_neighbours(path));
    for (path, own_type) in entries {
        // index.html is read only to say why there is no run.
        if names::is_index(&path) && own_type.is_file() && !has_page {
            if experiment::of_report(&folder.path).is_empty() {
                listing.files.push(path);
            }
            continue;
        }
        if kind.passes_over_file(&path) || !own_type.is_file() && kind.passes_over_folder(&path) {
            continue;
        }
        if own_type.is_file() {
            listing.files.push(path);
        } else if own_type.is_dir() {
            listing
                .folders
                .push(Place { real: folder.real.join(path.file_name().unwrap_or_default()), path });
        } else {
            match fs::metadata(&path) {
                Ok(about) if about.is_dir() => {
                    listing.links.push(Place { real: fs::canonicalize(&path)?, path })
                }
                Ok(about) if about.is_file() => listing.files.push(path),
                // Opening it reports the cause.
                Err(_) if names::is_page(&path) => listing.files.push(path),
                // Pipes and devices could block, and other broken links hold nothing.
                _ => {}
            }
        }
    }
    Ok(listing)
}
