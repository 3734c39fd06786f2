//! Divides inputs among machines so that all copies of a run fall to one of them. Each then reads
//! its share as a single machine would, and together they give the same runs.

use super::{Reports, is_lake};
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::input::ReadOptions;
use crate::input::files::{self, Found, Tree, Visitor};
use foldhash::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

/// A file, and whether the user named it.
pub(crate) type File = (PathBuf, bool);

struct Lister<'a> {
    files: Mutex<Vec<File>>,
    options: &'a ReadOptions,
}

impl Visitor for Lister<'_> {
    fn files(&self, files: &[Found]) {
        locked(&self.files).extend(
            files
                .iter()
                .map(|found| (found.path.clone(), found.below.is_none())),
        );
    }

    /// A folder that cannot be listed is named to a reader, which then reports it.
    fn refuse(&self, error: Error) {
        locked(&self.files).extend(error.file().map(|folder| (folder.into(), true)));
    }

    /// Likewise. A broken link has nothing to read.
    fn pass_over(&self, experiment: &std::path::Path, warning: crate::base::error::Warning) {
        match experiment.is_symlink() {
            true => {
                self.options
                    .watcher
                    .tell(&format!("{}: {}", experiment.display(), warning.message))
            }
            false => locked(&self.files).push((experiment.to_owned(), true)),
        }
    }

    fn is_called_off(&self) -> bool {
        self.options.watcher.check().is_err()
    }
}

/// The files below `inputs` that may be reports.
pub(crate) fn list(inputs: &[PathBuf], options: &ReadOptions) -> Result<Vec<File>> {
    let tree = Tree::new(inputs.iter().map(PathBuf::as_path), &options.exclusions);
    let lister = Lister {
        files: Mutex::default(),
        options,
    };
    tree.map(inputs, |input| {
        if files::is_excluded_input(&tree, input, &lister) {
            return;
        }
        if tree.request(|| is_lake(input)) {
            locked(&lister.files).push((input.clone(), true));
        } else {
            files::walk(&tree, input, &lister);
        }
    });
    let mut files = std::mem::take(&mut *locked(&lister.files));
    files.sort();
    tree.check().map(|()| files)
}

pub(crate) fn read(share: &[File], options: &ReadOptions) -> Result<Reports> {
    read_in(&tree_for(share, options), share, options)
}

fn tree_for(files: &[File], options: &ReadOptions) -> Tree {
    Tree::new(
        files.iter().map(|(path, _)| path.as_path()),
        &options.exclusions,
    )
}

fn read_in(tree: &Tree, files: &[File], options: &ReadOptions) -> Result<Reports> {
    let mut named = Vec::new();
    let mut found = Vec::new();
    for (path, is_named) in files.iter().cloned() {
        if is_named {
            named.push(path);
        } else {
            found.push(Found::elsewhere(path));
        }
    }
    let (reports, _) = Reports::gather(tree, &named, found, options, None)?;
    Ok(reports)
}

/// What each file's runs share with their copies and twins; `None` for one that is no report and earns no message.
pub(crate) fn survey(files: &[File], options: &ReadOptions) -> Result<Vec<Option<Vec<String>>>> {
    let tree = tree_for(files, options);
    let surveys = tree.map(files, |file| {
        tree.wait(|| survey_file(&tree, file, options))
    });
    surveys.into_iter().collect()
}

fn survey_file(tree: &Tree, file: &File, options: &ReadOptions) -> Result<Option<Vec<String>>> {
    let reports = read_in(tree, std::slice::from_ref(file), options)?;
    if reports.copies.is_empty() && reports.refused().is_empty() && reports.warnings().is_empty() {
        return Ok(None);
    }
    let kin = reports
        .copies
        .iter()
        .map(|copy| copy.run.id.kin().0.to_string());
    Ok(Some(kin.collect()))
}

/// At most `count` shares of about as many runs each, as places among the surveyed files.
pub(crate) fn divide(survey: &[Option<Vec<String>>], count: usize) -> Vec<Vec<usize>> {
    // Files that have a run in common go by the first of them.
    let mut leaders: Vec<_> = (0..survey.len()).collect();
    let leader_of = |leaders: &[usize], mut at: usize| {
        while leaders[at] != at {
            at = leaders[at];
        }
        at
    };
    let mut first_with = HashMap::default();
    for (at, ids) in survey.iter().enumerate() {
        for id in ids.iter().flatten() {
            let (own, other) = (
                leader_of(&leaders, at),
                leader_of(&leaders, *first_with.entry(id).or_insert(at)),
            );
            leaders[own.max(other)] = own.min(other);
        }
    }
    let mut shares = vec![(0, Vec::new()); count.max(1)];
    let mut share_of = HashMap::default();
    for (at, ids) in survey.iter().enumerate() {
        let Some(ids) = ids else { continue };
        let lightest = || {
            (0..shares.len())
                .min_by_key(|&share| shares[share].0)
                .unwrap_or(0)
        };
        let share = *share_of
            .entry(leader_of(&leaders, at))
            .or_insert_with(lightest);
        shares[share].0 += ids.len().max(1);
        shares[share].1.push(at);
    }
    shares
        .into_iter()
        .map(|(_, files)| files)
        .filter(|files| !files.is_empty())
        .collect()
}
