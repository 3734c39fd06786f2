//! Finds the files below an input, in parallel, and hands each on as soon as it is found.

use super::experiment::{self, Runs};
use super::listing::{Entry, EntryKind, Listing};
use super::names::{self, FolderKind};
use super::tree::{Reach, Tree, is_remote};
use super::unreadable;
use crate::base::error::{Error, Warning};
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub(crate) struct Found {
    pub path: PathBuf,
    /// Its path below the input. `None` if it is an input itself.
    pub below: Option<PathBuf>,
    /// The folder in which it was found.
    pub(super) folder: Option<Arc<Visited>>,
    /// How many names at the start of `path` lie above its input.
    pub(super) outer_folders: usize,
}

impl Found {
    fn named(path: PathBuf) -> Self {
        Self {
            outer_folders: folders_above(&path),
            path,
            below: None,
            folder: None,
        }
    }

    /// A file that another process has found in a folder.
    #[cfg(feature = "python")]
    pub fn elsewhere(path: PathBuf) -> Self {
        Self {
            below: Some(path.clone()),
            ..Self::named(path)
        }
    }
}

/// A folder that the walk has listed.
pub(super) struct Visited {
    pub listing: Arc<Listing>,
    /// `None` for an input, and for a folder that a link leads to.
    pub parent: Option<Arc<Visited>>,
    /// For a folder without a parent: the depths below it from which `../../shared` does not exist.
    pub depths_without_shared: Mutex<Vec<usize>>,
}

/// Takes what a walk finds, from many threads at once.
pub(crate) trait Visitor: Sync {
    fn files(&self, files: &[Found]);
    fn refuse(&self, error: Error);
    /// This experiment, link or input gives no run.
    fn pass_over(&self, path: &Path, warning: Warning);
    fn is_called_off(&self) -> bool;
}

/// A folder at which a walk begins: an input, or one that a link leads to.
struct Root {
    path: PathBuf,
    /// The same with its links resolved.
    real: PathBuf,
}

/// The entries of one listing that are worth a visit.
#[derive(Default)]
struct Chosen {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    links: Vec<Root>,
}

/// What the visit of a folder has shown.
#[derive(Default)]
struct Outcome {
    /// The links to folders, at any depth.
    links: Vec<Root>,
    has_page: bool,
    /// Whether a folder directly in it has a topology page.
    has_report: bool,
    /// Whether its folder RESULTS has such a report.
    has_results: bool,
}

fn folders_above(path: &Path) -> usize {
    path.components().count().saturating_sub(1)
}

/// Whether the user has named `input` and excluded it too, which `visitor` is then told.
pub(crate) fn is_excluded_input(tree: &Tree, input: &Path, visitor: &dyn Visitor) -> bool {
    if tree.exclusions.is_empty() || input == "-" {
        return false;
    }
    let as_folder = input.join("");
    // A list of files stands for the walk that found them, so all their folders count.
    let is_excluded = match tree.is(&as_folder, EntryKind::Folder) {
        true => tree.exclusions.matches(&as_folder, folders_above(input)),
        false => tree.exclusions.matches(input, 0),
    };
    if is_excluded {
        let warning = Warning::new("excluded", "this input is excluded, so it was not read");
        visitor.pass_over(input, warning);
    }
    is_excluded
}

pub(crate) fn walk(tree: &Tree, input: &Path, visitor: &dyn Visitor) {
    let Some(real) = real_folder(tree, input) else {
        let mut paths = experiment::behind_page(tree, input);
        if paths.is_empty() {
            paths.push(input.to_owned());
        }
        paths.retain(|path| path == input || !tree.exclusions.matches(path, 0));
        return visitor.files(&Vec::from_iter(paths.into_iter().map(Found::named)));
    };
    // Each tree is walked once, so that loops end. Links come last, so that a folder goes by its
    // own name.
    let mut walked = HashSet::new();
    let mut roots = VecDeque::from([Root {
        path: input.to_owned(),
        real,
    }]);
    while let Some(root) = roots.pop_front() {
        if root.real.ancestors().any(|folder| walked.contains(folder)) {
            continue;
        }
        let walk = Walk {
            tree,
            input,
            outer_folders: folders_above(input),
            root: &root,
            walked: &walked,
            visitor,
        };
        let mut links = walk.visit(&root.path, None).links;
        links.sort_by_key(|link| link.path.components().count());
        roots.extend(links);
        walked.insert(root.real);
    }
}

/// `input` with its links resolved, if it is a folder.
fn real_folder(tree: &Tree, input: &Path) -> Option<PathBuf> {
    if input == "-" || !tree.is(&input.join(""), EntryKind::Folder) {
        None
    } else if is_remote(input) {
        Some(input.to_owned())
    } else {
        tree.wait(|| fs::canonicalize(input)).ok()
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    input: &'a Path,
    outer_folders: usize,
    root: &'a Root,
    /// The real paths of the roots that came before.
    walked: &'a HashSet<PathBuf>,
    visitor: &'a dyn Visitor,
}

impl Walk<'_> {
    /// Visits the tree at `folder`.
    fn visit(&self, folder: &Path, parent: Option<&Arc<Visited>>) -> Outcome {
        let mut outcome = Outcome::default();
        if self.visitor.is_called_off() {
            return outcome;
        }
        let mut next = Some(self.tree.list(folder, Reach::AllBelow));
        while let Some(listing) = next.filter(|_| !self.visitor.is_called_off()) {
            let visited = match listing {
                Ok(listing) => Arc::new(Visited {
                    listing,
                    parent: parent.cloned(),
                    depths_without_shared: Mutex::default(),
                }),
                Err(cause) => {
                    self.visitor
                        .refuse(unreadable(cause).in_file(folder.display()));
                    break;
                }
            };
            if !visited.listing.is_partial {
                self.visit_listing(folder, &visited, &mut outcome);
                break;
            }
            ((), next) = self.tree.readers.overlap(
                || self.visit_listing(folder, &visited, &mut outcome),
                || self.tree.list_next(folder, &visited.listing),
            );
        }
        outcome
    }

    fn visit_listing(&self, folder: &Path, visited: &Arc<Visited>, outcome: &mut Outcome) {
        #[cfg(feature = "s3")]
        self.refuse_bad_names(folder, &visited.listing);
        let entry_names = visited
            .listing
            .entries
            .iter()
            .map(|entry| Path::new(&entry.name));
        let kind = FolderKind::detect(folder, entry_names.clone());
        outcome.has_page |= entry_names.clone().any(names::has_neighbours);
        let mut chosen = Chosen::default();
        for entry in &visited.listing.entries {
            self.choose(folder, entry, kind, outcome.has_page, &mut chosen);
        }
        outcome.links.append(&mut chosen.links);
        let Chosen { files, folders, .. } = chosen;
        if folders.is_empty() {
            self.hand_over(files, Some(visited));
        } else if files.is_empty() {
            self.visit_folders(&folders, visited, outcome);
        } else {
            self.tree.readers.overlap(
                || self.hand_over(files, Some(visited)),
                || self.visit_folders(&folders, visited, outcome),
            );
        }
        if kind == FolderKind::Experiment && !outcome.has_results {
            self.visit_pageless(folder);
        }
    }

    #[cfg(feature = "s3")]
    fn refuse_bad_names(&self, folder: &Path, listing: &Listing) {
        for name in &listing.bad_names {
            let url = format!("{}{name}", folder.join("").display());
            if !self.is_excluded(Path::new(&url)) {
                self.visitor.refuse(crate::store::bad_key(&url));
            }
        }
    }

    /// Visits `folders` in groups, and lists each group while the one before it is read.
    fn visit_folders(&self, folders: &[PathBuf], parent: &Arc<Visited>, outcome: &mut Outcome) {
        let mut rest = folders;
        let mut group_size = self.tree.list_ahead(rest);
        while !rest.is_empty() && !self.visitor.is_called_off() {
            let group;
            (group, rest) = rest.split_at(group_size);
            let visit_group = || {
                self.tree
                    .map(group, |folder| self.visit(folder, Some(parent)))
            };
            let outcomes;
            if rest.is_empty() {
                outcomes = visit_group();
            } else {
                (outcomes, group_size) = self
                    .tree
                    .readers
                    .overlap(visit_group, || self.tree.list_ahead(rest));
            }
            for (folder, below) in group.iter().zip(outcomes) {
                outcome.links.extend(below.links);
                outcome.has_report |= below.has_page;
                outcome.has_results |= below.has_report && folder.ends_with("RESULTS");
            }
        }
    }

    /// Reads the categorisations of an experiment in which the walk has seen no page.
    fn visit_pageless(&self, experiment: &Path) {
        // What the user has excluded may hold a page, and its runs are not wanted.
        let is_excluded = |folder: &PathBuf| self.is_excluded(&folder.join(""));
        let results = experiment.join("RESULTS");
        if !self.tree.exclusions.is_empty()
            && (is_excluded(&experiment.join("shared"))
                || is_excluded(&results)
                || self.tree.paths_in(&results).iter().any(is_excluded))
        {
            return;
        }
        match experiment::find_runs(self.tree, experiment) {
            Runs::OnPages | Runs::None { has_index: true } => {}
            Runs::Categorised(mut files) => {
                files.retain(|file| !self.is_excluded(file));
                self.hand_over(files, None);
            }
            Runs::None { has_index: false } => {
                self.visitor
                    .pass_over(experiment, experiment::no_run(experiment::ABORTED));
            }
        }
    }

    fn hand_over(&self, files: Vec<PathBuf>, folder: Option<&Arc<Visited>>) {
        let found = |path: PathBuf| Found {
            below: Some(path.strip_prefix(self.input).unwrap_or(&path).to_owned()),
            path,
            folder: folder.cloned(),
            outer_folders: self.outer_folders,
        };
        self.visitor
            .files(&Vec::from_iter(files.into_iter().map(found)));
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.tree.exclusions.matches(path, self.outer_folders)
    }

    /// Adds `entry` to `chosen` if it is worth a visit.
    fn choose(
        &self,
        folder: &Path,
        entry: &Entry,
        kind: FolderKind,
        has_page: bool,
        chosen: &mut Chosen,
    ) {
        let path = folder.join(&entry.name);
        match entry.kind {
            // index.html is read only to say why there is no run.
            EntryKind::File if names::is_index(&path) && !has_page => {
                if !self.is_excluded(&path)
                    && experiment::files_with_runs(self.tree, folder).is_empty()
                {
                    chosen.files.push(path);
                }
            }
            EntryKind::File => {
                if !kind.passes_over_file(&path) && !self.is_excluded(&path) {
                    chosen.files.push(path);
                }
            }
            EntryKind::Folder => {
                if self.is_worth_entering(&path, kind) && !self.was_walked(&path) {
                    chosen.folders.push(path);
                }
            }
            EntryKind::Other => {
                if !kind.passes_over_folder(&path) && !self.is_excluded(&path) {
                    self.follow_link(path, kind, chosen);
                }
            }
        }
    }

    fn is_worth_entering(&self, folder: &Path, parent: FolderKind) -> bool {
        !parent.passes_over_folder(folder)
            && (self.tree.exclusions.is_empty() || !self.is_excluded(&folder.join("")))
    }

    /// Whether an earlier root is `folder`, which a link has led around to.
    fn was_walked(&self, folder: &Path) -> bool {
        let is_earlier_root = |below| self.walked.contains(&self.root.real.join(below));
        !self.walked.is_empty()
            && folder
                .strip_prefix(&self.root.path)
                .is_ok_and(is_earlier_root)
    }

    fn follow_link(&self, path: PathBuf, parent: FolderKind, chosen: &mut Chosen) {
        match self.tree.about(&path).map(|about| about.kind) {
            Some(EntryKind::Folder) if self.is_worth_entering(&path, parent) => {
                match self.tree.wait(|| fs::canonicalize(&path)) {
                    Ok(real) => chosen.links.push(Root { path, real }),
                    Err(cause) => self
                        .visitor
                        .refuse(unreadable(cause).in_file(path.display())),
                }
            }
            _ if parent.passes_over_file(&path) => {}
            Some(EntryKind::File) => chosen.files.push(path),
            // Pipes and devices could block.
            Some(_) => {}
            // Opening it reports the cause.
            None if names::is_page(&path) => chosen.files.push(path),
            None => {
                let warning = Warning::new("link", "this link is broken, so it was passed over");
                self.visitor.pass_over(&path, warning);
            }
        }
    }
}
