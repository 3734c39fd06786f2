//! Lists the files below the inputs, a level of folders at a time and in parallel.

use super::layout::{self, Kind};
use super::unreadable;
use crate::base::error::Error;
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
}

/// The files to look at, and the folders that cannot be listed.
pub(crate) fn walk(inputs: &[PathBuf]) -> (Vec<Found>, Vec<Error>) {
    let each: Vec<_> = inputs.par_iter().map(|input| walk_one(input)).collect();
    let (found, errors): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    (found.into_iter().flatten().collect(), errors.into_iter().flatten().collect())
}

fn walk_one(input: &Path) -> (Vec<Found>, Vec<Error>) {
    let real = (input != "-" && input.is_dir()).then(|| fs::canonicalize(input).ok()).flatten();
    let Some(real) = real else {
        return (vec![Found { path: input.to_owned(), below: None }], Vec::new());
    };
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    // Each tree is walked once, so that loops end. Links come last, so that a folder goes by its
    // own name.
    let mut roots = HashSet::new();
    let mut links = VecDeque::from([Place { path: input.to_owned(), real }]);
    while let Some(root) = links.pop_front() {
        if root.real.ancestors().any(|folder| roots.contains(folder)) {
            continue;
        }
        roots.insert(root.real.clone());
        let mut level = vec![root];
        while !level.is_empty() {
            let listings: Vec<_> = level.par_iter().map(list).collect();
            for (folder, listing) in std::mem::take(&mut level).iter().zip(listings) {
                let listing = listing.unwrap_or_else(|cause| {
                    errors.push(unreadable(cause).in_file(folder.path.display()));
                    Listing::default()
                });
                let below = |path: &Path| Some(path.strip_prefix(input).unwrap_or(path).to_owned());
                found.extend(
                    listing.files.into_iter().map(|path| Found { below: below(&path), path }),
                );
                level.extend(
                    listing
                        .folders
                        .into_iter()
                        .filter(|folder| roots.len() == 1 || !roots.contains(&folder.real)),
                );
                links.extend(listing.links);
            }
        }
    }
    (found, errors)
}

fn list(folder: &Place) -> io::Result<Listing> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))
    };
    let mut entries = fs::read_dir(&folder.path)?.map(entry).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    let kind = Kind::of(&folder.path, entries.iter().map(|(path, _)| path.as_path()));
    let mut listing = Listing::default();
    for (path, own_type) in entries {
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
                Err(_) if layout::is_page(&path) => listing.files.push(path),
                // Pipes and devices could block, and other broken links hold nothing.
                _ => {}
            }
        }
    }
    Ok(listing)
}
