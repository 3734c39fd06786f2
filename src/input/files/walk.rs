//! Finds the files below an input, in parallel, and hands each on as soon as it is found.

use super::experiment::{self, Runs};
use super::names::{self, FolderKind};
use super::tree::{EntryKind, Tree, is_remote};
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
    broken_links: Vec<PathBuf>,
    is_aborted: bool,
}

/// Takes what a walk finds, from many threads at once.
pub(crate) trait Visitor: Sync {
    fn files(&self, files: &[Found]);
    fn refuse(&self, error: Error);
    /// This experiment, or this link, gives no run.
    fn pass_over(&self, experiment: &Path, warning: Warning);
    fn is_called_off(&self) -> bool;
}

pub(crate) fn walk(tree: &Tree, input: &Path, visitor: &dyn Visitor) {
    let is_folder = input != "-" && tree.is(&input.join(""), EntryKind::Folder);
    let real = || {
        if is_remote(input) {
            Some(input.to_owned())
        } else {
            fs::canonicalize(input).ok()
        }
    };
    let Some(real) = is_folder.then(real).flatten() else {
        let mut paths = experiment::behind_page(tree, input);
        if paths.is_empty() {
            paths.push(input.to_owned());
        }
        return visitor.files(&Vec::from_iter(
            paths.into_iter().map(|path| Found { path, below: None }),
        ));
    };
    // Each tree is walked once, so that loops end. Links come last, so that a folder goes by its
    // own name.
    let mut walk = Walk {
        tree,
        input,
        roots: HashSet::new(),
        visitor,
    };
    let mut links = VecDeque::from([Place {
        path: input.to_owned(),
        real,
    }]);
    while let Some(root) = links.pop_front() {
        if root
            .real
            .ancestors()
            .any(|folder| walk.roots.contains(folder))
        {
            continue;
        }
        walk.roots.insert(root.real.clone());
        let mut found = walk.descend(&root);
        found.sort_by_key(|link| link.path.components().count());
        links.extend(found);
    }
}

struct Walk<'a> {
    tree: &'a Tree,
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
        let Listing {
            files,
            mut folders,
            mut links,
            broken_links,
            is_aborted,
        } = list(self.tree, folder).unwrap_or_else(|cause| {
            self.visitor
                .refuse(unreadable(cause).in_file(folder.path.display()));
            Listing::default()
        });
        if is_aborted {
            let warning = experiment::no_run(&folder.path.to_string_lossy(), experiment::ABORTED);
            self.visitor.pass_over(&folder.path, warning);
        }
        for link in broken_links {
            let warning = Warning::new("link", "this link is broken, so it was passed over");
            self.visitor.pass_over(&link, warning);
        }
        if self.roots.len() > 1 {
            folders.retain(|folder| !self.roots.contains(&folder.real));
        }
        let found = |path: PathBuf| {
            let below = path.strip_prefix(self.input).unwrap_or(&path).to_owned();
            Found {
                path,
                below: Some(below),
            }
        };
        self.visitor
            .files(&Vec::from_iter(files.into_iter().map(found)));
        let below: Vec<_> = folders
            .par_iter()
            .with_max_len(8)
            .map(|folder| self.descend(folder))
            .collect();
        links.extend(below.into_iter().flatten());
        links
    }
}

fn list(tree: &Tree, folder: &Place) -> io::Result<Listing> {
    let entries = tree.entries(&folder.path)?;
    let kind = FolderKind::of(&folder.path, entries.iter().map(|(path, _)| path.as_path()));
    let mut listing = Listing::default();
    if let FolderKind::Experiment = kind {
        match experiment::runs_of(tree, &folder.path) {
            Runs::OnPages => {}
            Runs::Categorised(files) => listing.files = files,
            Runs::None { has_index } => listing.is_aborted = !has_index,
        }
    }
    let has_page = entries.iter().any(|(path, _)| names::has_neighbours(path));
    for (path, own_kind) in entries {
        // index.html is read only to say why there is no run.
        if names::is_index(&path) && own_kind == EntryKind::File && !has_page {
            if experiment::of_report(tree, &folder.path).is_empty() {
                listing.files.push(path);
            }
            continue;
        }
        if kind.passes_over_file(&path)
            || own_kind != EntryKind::File && kind.passes_over_folder(&path)
        {
            continue;
        }
        if own_kind == EntryKind::File {
            listing.files.push(path);
        } else if own_kind == EntryKind::Folder {
            let real = folder.real.join(path.file_name().unwrap_or_default());
            listing.folders.push(Place { real, path });
        } else {
            match fs::metadata(&path) {
                Ok(about) if about.is_dir() => listing.links.push(Place {
                    real: fs::canonicalize(&path)?,
                    path,
                }),
                Ok(about) if about.is_file() => listing.files.push(path),
                // Opening it reports the cause.
                Err(_) if names::is_page(&path) => listing.files.push(path),
                Err(_) => listing.broken_links.push(path),
                // Pipes and devices could block.
                Ok(_) => {}
            }
        }
    }
    Ok(listing)
}
