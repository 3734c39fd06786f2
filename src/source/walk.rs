//! Lists the files below the inputs, a level of folders at a time and in parallel.

use super::layout::{self, Kind};
use super::unreadable;
use crate::error::Error;
use rayon::prelude::*;
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) struct Found {
    pub path: PathBuf,
    /// Its path below the input; `None` if it is an input itself.
    pub below: Option<PathBuf>,
}

/// A folder's device and inode.
type Identity = (u64, u64);

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    /// Whether a link leads to it, its path, and which folder it is.
    folders: Vec<(bool, PathBuf, Identity)>,
}

/// The files to look at, and the folders that cannot be listed.
pub(crate) fn walk(inputs: &[PathBuf]) -> (Vec<Found>, Vec<Error>) {
    let each: Vec<_> = inputs.par_iter().map(|input| walk_one(input)).collect();
    let (found, errors): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    (found.into_iter().flatten().collect(), errors.into_iter().flatten().collect())
}

fn walk_one(input: &Path) -> (Vec<Found>, Vec<Error>) {
    let Some(root) = fs::metadata(input).ok().filter(|about| about.is_dir() && input != "-") else {
        return (vec![Found { path: input.to_owned(), below: None }], Vec::new());
    };
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    let mut seen = HashSet::from([(root.dev(), root.ino())]);
    let (mut level, mut links) = (vec![input.to_owned()], Vec::new());
    while !level.is_empty() {
        let listings: Vec<_> = level.par_iter().map(|folder| list(folder)).collect();
        let mut next = Vec::new();
        for (folder, listing) in level.iter().zip(listings) {
            let listing = listing.unwrap_or_else(|cause| {
                errors.push(unreadable(cause).in_file(folder.display()));
                Listing::default()
            });
            found.extend(listing.files.into_iter().map(|path| Found {
                below: Some(path.strip_prefix(input).unwrap_or(&path).to_owned()),
                path,
            }));
            for (is_link, path, identity) in listing.folders {
                if is_link { &mut links } else { &mut next }.push((path, identity));
            }
        }
        // Links come last, so that a folder goes by its own name, and each folder once, so that loops end.
        let mut unseen = |folders: Vec<(PathBuf, Identity)>| -> Vec<_> {
            folders
                .into_iter()
                .filter(|(_, identity)| seen.insert(*identity))
                .map(|(path, _)| path)
                .collect()
        };
        level = unseen(next);
        if level.is_empty() {
            level = unseen(std::mem::take(&mut links));
        }
    }
    (found, errors)
}

fn list(folder: &Path) -> io::Result<Listing> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))
    };
    let mut entries = fs::read_dir(folder)?.map(entry).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    let kind = Kind::of(folder, entries.iter().map(|(path, _)| path.as_path()));
    let mut listing = Listing::default();
    for (path, own_type) in entries {
        if kind.passes_over_file(&path) || !own_type.is_file() && kind.passes_over_folder(&path) {
            continue;
        }
        if own_type.is_file() {
            listing.files.push(path);
            continue;
        }
        match fs::metadata(&path) {
            Ok(about) if about.is_dir() => {
                listing.folders.push((own_type.is_symlink(), path, (about.dev(), about.ino())))
            }
            Ok(about) if about.is_file() => listing.files.push(path),
            // Opening it reports the cause.
            Err(_) if layout::is_page(&path) || own_type.is_dir() => listing.files.push(path),
            // Pipes and devices could block, and other broken links hold nothing.
            _ => {}
        }
    }
    Ok(listing)
}
