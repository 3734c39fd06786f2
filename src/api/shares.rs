//! Divides inputs among machines so that all copies of a run fall to one of them. Each then reads
//! its share as a single machine would, and together they give the same runs.

use super::{Reports, is_lake};
use crate::base::error::{Error, Result, Warning};
use crate::base::locked;
use crate::input::ReadOptions;
use crate::input::files::{self, Found, Tree, Visitor};
use foldhash::HashMap;
use std::path::{Path, PathBuf};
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

    /// An experiment without runs is named to a reader too. A broken link has nothing to read.
    fn pass_over(&self, path: &Path, warning: Warning) {
        if path.is_symlink() {
            let notice = format!("{}: {}", path.display(), warning.message);
            self.options.watcher.tell(&notice);
        } else {
            locked(&self.files).push((path.to_owned(), true));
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

/// For each file, the kin of its runs, which their copies and twins share. `None` stands for a
/// file that is no report and causes no message.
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

/// At most `count` shares of about as many runs each. A share holds indices of surveyed files.
pub(crate) fn divide(survey: &[Option<Vec<String>>], count: usize) -> Vec<Vec<usize>> {
    let groups = Groups::with_common_runs(survey);
    let mut shares = vec![Share::default(); count.max(1)];
    let mut share_of_group = HashMap::default();
    for (file, kin) in survey.iter().enumerate() {
        let Some(kin) = kin else { continue };
        let group = groups.first_file(file);
        let index = *share_of_group
            .entry(group)
            .or_insert_with(|| lightest(&shares));
        shares[index].runs += kin.len().max(1);
        shares[index].files.push(file);
    }
    let files = shares.into_iter().map(|share| share.files);
    files.filter(|files| !files.is_empty()).collect()
}

#[derive(Clone, Default)]
struct Share {
    runs: usize,
    files: Vec<usize>,
}

fn lightest(shares: &[Share]) -> usize {
    (0..shares.len())
        .min_by_key(|&index| shares[index].runs)
        .unwrap_or(0)
}

/// Files that must be read together. Each points to an earlier one of its group, or to itself.
struct Groups {
    earlier_files: Vec<usize>,
}

impl Groups {
    fn with_common_runs(survey: &[Option<Vec<String>>]) -> Self {
        let mut groups = Self {
            earlier_files: (0..survey.len()).collect(),
        };
        let mut first_file_with = HashMap::default();
        for (file, kin) in survey.iter().enumerate() {
            for kin in kin.iter().flatten() {
                let other_file = *first_file_with.entry(kin).or_insert(file);
                groups.join(file, other_file);
            }
        }
        groups
    }

    fn join(&mut self, a: usize, b: usize) {
        let a = self.first_file(a);
        let b = self.first_file(b);
        self.earlier_files[a.max(b)] = a.min(b);
    }

    /// The file that stands for the group of `file`.
    fn first_file(&self, mut file: usize) -> usize {
        while self.earlier_files[file] != file {
            file = self.earlier_files[file];
        }
        file
    }
}
