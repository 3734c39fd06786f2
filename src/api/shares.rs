//! Divides inputs among machines so that all copies of a run fall to one of them. Each then reads
//! its share as a single machine would, and together they give the same runs.

use super::{Reports, is_lake};
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::input::ReadOptions;
use crate::input::files::{self, Found, Tree, Visitor};
use foldhash::HashMap;
use rayon::prelude::*;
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
    let (lister, tree) = (
        Lister {
            files: Mutex::default(),
            options,
        },
        Tree::default(),
    );
    for input in inputs {
        if is_lake(input) {
            locked(&lister.files).push((input.clone(), true));
        } else {
            files::side_by_side([input].into_iter(), || files::walk(&tree, input, &lister));
        }
    }
    let mut files = std::mem::take(&mut *locked(&lister.files));
    files.sort();
    tree.check().map(|()| files)
}

pub(crate) fn read(share: &[File], options: &ReadOptions) -> Result<Reports> {
    let (named, found): (Vec<_>, Vec<_>) =
        share.iter().cloned().partition(|(_, is_named)| *is_named);
    let named: Vec<_> = named.into_iter().map(|(path, _)| path).collect();
    let found = found
        .into_iter()
        .map(|(path, _)| Found {
            below: Some(path.clone()),
            path,
        })
        .collect();
    Ok(Reports::gather(&named, found, options, None)?.0)
}

/// What each file's runs share with their copies and twins; `None` for one that is no report and earns no message.
pub(crate) fn survey(files: &[File], options: &ReadOptions) -> Result<Vec<Option<Vec<String>>>> {
    let ids = |file: &File| {
        let reports = read(std::slice::from_ref(file), options)?;
        let ids: Vec<_> = reports
            .copies
            .iter()
            .map(|copy| copy.run.id.kin().0.to_string())
            .collect();
        Ok(
            (!ids.is_empty() || !reports.refused().is_empty() || !reports.warnings().is_empty())
                .then_some(ids),
        )
    };
    files::side_by_side(files.iter().map(|(path, _)| path), || {
        files.par_iter().map(ids).collect()
    })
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
