//! An experiment as a whole: which of its files stand for its runs, and why some give none.

use super::listing::EntryKind;
use super::tree::{Reach, Tree, is_remote};
use super::{Neighbour, names};
use crate::base::error::Warning;
use std::path::{Path, PathBuf};

pub(crate) const NO_THREAD: &str = "it has no thread, as when the experiment was aborted";
pub(crate) const ABORTED: &str =
    "it has neither a topology page nor an lprof_categorization.csv, as when it was aborted";
const ONLY_COMPARES: &str = "it only compares other experiments; ingest those";
const LACKS_SHARED: &str =
    "the runs of a stability report are in the experiment's folder shared/, which is missing";

/// The warning for an experiment, or a part of one, that gives no run. Those with the same reason
/// share a line. The `~` sorts them after all other warnings.
pub(crate) fn no_run(reason: &str) -> Warning {
    Warning::new(format!("~{reason}"), format!("this gives no run: {reason}"))
}

/// The file of this name in `folder`, packed by `gzip -r` or not. A broken link counts.
fn file_in(tree: &Tree, folder: &Path, name: &str) -> Option<PathBuf> {
    let paths = [folder.join(name), folder.join(format!("{name}.gz"))];
    paths
        .into_iter()
        .find(|path| tree.about(path).is_some() || path.is_symlink())
}

fn page_in(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    let listing = match tree.list(folder, Reach::OwnEntries) {
        Ok(listing) if !listing.is_partial => listing,
        // A user who may not list the folder may still be allowed to read the page.
        _ => return file_in(tree, folder, "topology.html"),
    };
    let names = listing.entries.iter().map(|entry| Path::new(&entry.name));
    let mut pages = names.filter(|name| names::has_neighbours(name));
    let page = pages.clone().find(|name| names::is_page(name));
    Some(folder.join(page.or_else(|| pages.next())?))
}

/// What stands for the runs of an experiment.
pub(super) enum Runs {
    /// It has a topology page, whole or damaged.
    OnPages,
    /// It has no page, but these categorisations.
    Categorised(Vec<PathBuf>),
    /// It gives no run. An index.html, if it has one, tells the reason.
    None { has_index: bool },
}

pub(super) fn find_runs(tree: &Tree, experiment: &Path) -> Runs {
    let reports = tree.paths_in(&experiment.join("RESULTS"));
    if reports.iter().any(|report| page_in(tree, report).is_some()) {
        return Runs::OnPages;
    }
    let mut files = Vec::new();
    for folder in tree.paths_in(&experiment.join("shared")) {
        if let Some(file) = file_in(tree, &folder, &Neighbour::CATEGORIES.name(""))
            && names::categorised_run(&file).is_some()
        {
            files.push(file);
        }
    }
    if files.is_empty() {
        let has_index = reports
            .iter()
            .any(|report| file_in(tree, report, "index.html").is_some());
        return Runs::None { has_index };
    }
    Runs::Categorised(files)
}

/// The files with the runs of the report in `folder`.
pub(super) fn files_with_runs(tree: &Tree, folder: &Path) -> Vec<PathBuf> {
    if let Some(page) = page_in(tree, folder) {
        return vec![page];
    }
    match find_runs(tree, &experiment_around(folder)) {
        Runs::Categorised(files) => files,
        _ => Vec::new(),
    }
}

/// The experiment that holds the report in `folder`.
fn experiment_around(folder: &Path) -> PathBuf {
    let results = folder.parent().filter(|parent| parent.ends_with("RESULTS"));
    match results.and_then(Path::parent) {
        Some(experiment) if experiment == "" => "./".into(),
        Some(experiment) => experiment.to_owned(),
        None => folder.join("../.."),
    }
}

/// The files that a named page stands for, if it is one of a report's other pages.
pub(super) fn behind_page(tree: &Tree, page: &Path) -> Vec<PathBuf> {
    if !names::is_html(page) || names::has_neighbours(page) || !tree.is(page, EntryKind::File) {
        return Vec::new();
    }
    let depth = if names::is_in_html_bulk(page) { 2 } else { 1 };
    let folder = page
        .ancestors()
        .nth(depth)
        .filter(|folder| *folder != "")
        .unwrap_or(Path::new("."));
    let is_other_page = || names::is_private(page) || !super::is_report_or_archive(tree, page);
    if file_in(tree, folder, "index.html").is_some() && is_other_page() {
        files_with_runs(tree, folder)
    } else {
        Vec::new()
    }
}

/// Why the report with this index.html gives no run; `None` if the page is not ONE View's.
pub(super) fn why_no_run(index: &str) -> Option<&'static str> {
    let title = index
        .split_once("<title>")?
        .1
        .split_once("</title>")?
        .0
        .trim()
        .to_lowercase();
    let is_one_view = ["ov -", "ov-", "oneview"]
        .iter()
        .any(|start| title.starts_with(start));
    if !is_one_view {
        None
    } else if title.contains("compare") {
        Some(ONLY_COMPARES)
    } else if title.contains("stability") {
        Some(LACKS_SHARED)
    } else {
        Some(ABORTED)
    }
}

/// Whether `path` names a file that belongs to a report, though it is none itself.
pub(crate) fn is_of_report(tree: &Tree, path: &Path) -> bool {
    let path = match is_remote(path) {
        true => Some(path.to_owned()),
        false => std::fs::canonicalize(path).ok(),
    };
    let Some(path) = &path else { return false };
    let Some(folder) = path.parent() else {
        return false;
    };
    let neighbour = names::neighbour(path);
    if neighbour.is_none() && !names::is_campaign_input(path) || !tree.is(path, EntryKind::File) {
        return false;
    }
    match neighbour {
        Some(Neighbour::THREAD_PAGE) => true,
        Some(Neighbour::LOOP_PAGE) => folder
            .parent()
            .is_some_and(|report| page_in(tree, report).is_some()),
        Some(Neighbour::LOG) => true,
        Some(_) if names::is_html(path) => page_in(tree, folder).is_some(),
        Some(_) => folder
            .ancestors()
            .take(2)
            .any(|above| above.ends_with("shared")),
        None => tree.is(&folder.join("oneview_runs/"), EntryKind::Folder),
    }
}
