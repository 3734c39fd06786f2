//! A few pages of a flat listing, and the folders that lie wholly within them.

use super::super::listing::{Entry, EntryKind, Listing};
use crate::base::error::Result;
use crate::store::{Object, Position, S3};
use foldhash::HashMap;
use std::io::ErrorKind;

/// Pages come one after the other, and nothing below them is read before the last has come.
const WINDOW_PAGES: usize = 4;
/// A folder that fills this share of a window and goes on is unlikely to fit into another.
const LARGE_SHARE: f64 = 0.5;

/// Folders are named by their path below the listed one, which is itself the empty path.
pub(super) struct Window {
    objects: Vec<Object>,
    is_first: bool,
    is_last: bool,
}

impl Window {
    /// `None` if a flat listing is of no use here, so that folders must be listed one by one.
    pub fn list(client: &S3, folder: &str, start: Position) -> Result<Option<Self>> {
        let mut objects = Vec::new();
        let mut next = Some(start.clone());
        for _ in 0..WINDOW_PAGES {
            let Some(position) = &next else { break };
            let page = match client.flat_page(folder, position) {
                Ok(Some(page)) => page,
                // A policy may allow only listings that name a delimiter.
                Err(error) if error.io_kind() == Some(ErrorKind::PermissionDenied) => {
                    return Ok(None);
                }
                outcome => return outcome.map(|_| None),
            };
            objects.extend(page.objects);
            next = page.next;
        }
        let window = Self {
            objects,
            is_first: start == Position::Start,
            is_last: next.is_none(),
        };
        let is_usable = window.is_first && window.is_last || window.is_in_order();
        Ok(is_usable.then_some(window))
    }

    /// Only then does a window show where a folder ends. S3's directory buckets keep no order.
    fn is_in_order(&self) -> bool {
        // The object that stands for a folder is empty, and has lost its last `/`.
        let files = self.objects.iter().filter(|object| object.size != Some(0));
        !self.objects.is_empty() && files.is_sorted_by_key(|object| object.name.as_str())
    }

    pub fn whole_folders(&self) -> Vec<(&str, Listing)> {
        let mut folders = HashMap::<&str, Vec<Entry>>::default();
        folders.insert("", Vec::new());
        for object in &self.objects {
            let (mut folder, name) = split(&object.name);
            let mut entry = super::entry(name, object);
            // A folder that is new is also an entry of the folder above it.
            while !folders.contains_key(folder) {
                folders.insert(folder, vec![entry]);
                let (parent, name) = split(folder);
                entry = Entry {
                    name: name.into(),
                    kind: EntryKind::Folder,
                    about: None,
                };
                folder = parent;
            }
            folders.entry(folder).or_default().push(entry);
        }
        for folder in self.open_folders() {
            folders.remove(folder);
        }
        if !self.is_first {
            folders.remove("");
        }
        let listing = |(folder, entries)| (folder, Listing::new(entries));
        folders.into_iter().map(listing).collect()
    }

    /// The folders that go on past this window and take up much of it.
    pub fn large_folders(&self) -> Vec<&str> {
        let mut folders = self.open_folders();
        folders.retain(|folder| {
            let prefix = format!("{folder}/");
            let inside = self
                .objects
                .iter()
                .filter(|object| object.name.starts_with(&prefix));
            inside.count() as f64 >= LARGE_SHARE * self.objects.len() as f64
        });
        folders
    }

    /// The folders that may go on past this window.
    fn open_folders(&self) -> Vec<&str> {
        let Some(last) = self.objects.last().filter(|_| !self.is_last) else {
            return Vec::new();
        };
        let ends = last.name.match_indices('/').map(|(end, _)| end);
        std::iter::once(0)
            .chain(ends)
            .map(|end| &last.name[..end])
            .collect()
    }
}

/// The folder and the name in it.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(keys: &[&str], is_last: bool) -> Window {
        let object = |key: &&str| Object {
            name: key.trim_end_matches('/').to_owned(),
            size: Some(u64::from(!key.ends_with('/'))),
            e_tag: None,
        };
        Window {
            objects: keys.iter().map(object).collect(),
            is_first: true,
            is_last,
        }
    }

    fn describe(window: &Window) -> Vec<String> {
        let mut lines = Vec::new();
        for (folder, listing) in window.whole_folders() {
            let names = listing.entries.iter().map(|entry| entry.name.display());
            lines.push(format!("{folder}: {}", itertools::join(names, " ")));
        }
        lines.sort();
        lines
    }

    #[test]
    fn only_the_folders_that_have_ended_are_whole() {
        let keys = ["a.txt", "a/", "a/b/1", "c/d/1", "c/e/1", "c/e/2", "c/e/3"];
        let cut = window(&keys, false);
        assert!(cut.is_in_order());
        assert_eq!(describe(&cut), ["a/b: 1", "a: b", "c/d: 1"]);
        assert_eq!(cut.large_folders(), ["c"]);
        assert_eq!(describe(&window(&keys, true))[0], ": a a.txt c");
        assert!(!window(&["b", "a"], false).is_in_order());
    }
}
