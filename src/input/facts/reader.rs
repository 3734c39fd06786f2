//! Reads the files around a page. A missing one gives nothing; a damaged or mismatched one gives
//! nothing and a warning.

use crate::base::error::Warning;
use crate::input::files::{Folder, Neighbour};
use crate::input::parse::{self, neighbours::Unusable};
use std::cell::{OnceCell, RefCell};

pub(super) const SHARED: &str = "../../shared/";

pub(super) struct Reader<'a> {
    pub folder: &'a dyn Folder,
    warnings: RefCell<Vec<Warning>>,
}

/// A page beside the topology page, which is read for all its runs when the first needs it.
pub(super) struct LazyPage<T> {
    neighbour: Neighbour,
    parsed: OnceCell<Option<T>>,
}

impl<T> LazyPage<T> {
    pub fn new(neighbour: Neighbour) -> Self {
        Self {
            neighbour,
            parsed: OnceCell::new(),
        }
    }

    /// Parses the page if that has not been tried yet, and returns what `of_run` takes from it for
    /// one run. `None` if the page is missing, and with a warning if either step fails.
    pub fn take<'page, R>(
        &'page self,
        reader: &Reader<'_>,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
        of_run: impl FnOnce(&'page T) -> Result<R, Unusable>,
    ) -> Option<R> {
        let page = self
            .parsed
            .get_or_init(|| reader.read_or_warn("", self.neighbour, parse))
            .as_ref()?;
        reader.ok_or_warn(self.neighbour, of_run(page))
    }
}

/// Where lprof's files of the run with this number are, in the versions from newest to oldest.
pub(super) fn lprof_folders(number: i32) -> Vec<String> {
    let mut names = vec![
        format!("lprof_npsu_run_{number}"),
        format!("lprof_run_{number}"),
    ];
    if number == 0 {
        names.extend(["lprof_npsu".to_owned(), "lprof".to_owned()]);
    }
    names.push(format!("run_{number}"));
    names
        .iter()
        .map(|name| format!("{SHARED}{name}/"))
        .collect()
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a dyn Folder) -> Self {
        Self {
            folder,
            warnings: RefCell::default(),
        }
    }

    /// `None` if the file does not exist.
    pub fn read<T>(
        &self,
        folder: &str,
        neighbour: Neighbour,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
    ) -> Option<Result<T, Unusable>> {
        self.read_named(folder, neighbour, "", parse)
    }

    /// The same for a file of which there is one for each thread or loop, with this `name`.
    pub fn read_named<T>(
        &self,
        folder: &str,
        neighbour: Neighbour,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
    ) -> Option<Result<T, Unusable>> {
        Some(
            match self.folder.read(folder, neighbour, name).transpose()? {
                Ok(bytes) => parse(&parse::decode_table(&bytes)),
                Err(cause) => Err(cause.to_string()),
            },
        )
    }

    /// Turns the reason why a file is unusable into a warning.
    pub fn ok_or_warn<T>(&self, neighbour: Neighbour, outcome: Result<T, Unusable>) -> Option<T> {
        if let Err(reason) = &outcome {
            let name = neighbour.name("");
            self.warn(&name, format!("{name} was not used: {reason}"));
        }
        outcome.ok()
    }

    /// `None` if the file does not exist, and with a warning if it is unusable.
    pub fn read_or_warn<T>(
        &self,
        folder: &str,
        neighbour: Neighbour,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
    ) -> Option<T> {
        self.ok_or_warn(neighbour, self.read(folder, neighbour, parse)?)
    }

    pub fn warn(&self, kind: &str, message: String) {
        self.warnings.borrow_mut().push(Warning::new(kind, message));
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.warnings.into_inner()
    }
}
