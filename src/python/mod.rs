//! `ovq._native`, under the thin package in python/ovq. Every call runs without the GIL, stops at
//! Ctrl-C, and turns its notes into warnings.

mod convert;
mod gate;
mod lake;
mod rows;
mod work;

use crate::api::shares::{self, File};
use crate::base::watcher::Watcher;
use crate::{Config, Error, Labels, ReadOptions, Reports};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use work::{detached, raised, warn};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The file, line, message and hint of a refusal.
type Refusal = (Option<String>, Option<usize>, String, Option<String>);

fn refusal(error: &Error) -> Refusal {
    let file = error.file().map(str::to_owned);
    let hint = error.hint().map(str::to_owned);
    (file, error.line(), error.message(), hint)
}

fn refusals(reports: &Reports) -> Vec<Refusal> {
    reports.refused().iter().map(refusal).collect()
}

/// The keywords of the package's functions that say how to read and label reports.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct LabelArguments {
    app: Option<String>,
    tags: BTreeMap<String, String>,
    path_pattern: Option<String>,
    env: Vec<String>,
    figure: BTreeMap<String, String>,
    exclude: Vec<String>,
    config: Option<PathBuf>,
}

impl LabelArguments {
    fn labels(&self) -> crate::Result<Labels> {
        let tags = Vec::from_iter(self.tags.clone());
        crate::cli::labels::labels(self.app.as_deref(), &tags, self.path_pattern.as_deref())
    }

    /// Without a file, this sets nothing.
    fn config(&self) -> crate::Result<Config> {
        self.config
            .as_ref()
            .map_or(Ok(Config::default()), Config::read)
    }

    fn options(&self, watcher: &Watcher) -> crate::Result<ReadOptions> {
        self.options_without_config(watcher)?
            .config(&self.config()?)
    }

    fn options_without_config(&self, watcher: &Watcher) -> crate::Result<ReadOptions> {
        let mut options = watched_options(watcher, &self.exclude)?;
        for name in &self.env {
            options = options.env(name);
        }
        for (name, pattern) in &self.figure {
            options = options.figure(name, pattern)?;
        }
        options.labels = self.labels()?;
        Ok(options)
    }
}

fn watched_options(watcher: &Watcher, exclude: &[String]) -> crate::Result<ReadOptions> {
    let mut options = ReadOptions::default().functions(false);
    options.watcher = watcher.clone();
    for pattern in exclude {
        options = options.exclude(pattern)?;
    }
    Ok(options)
}

/// Paths that the user named, or a share of the files below such paths.
#[derive(FromPyObject)]
enum Inputs {
    Named(Vec<PathBuf>),
    Share(Vec<File>),
}

impl Inputs {
    fn read(&self, options: &ReadOptions) -> crate::Result<Reports> {
        match self {
            Self::Named(paths) => Reports::read(paths, options),
            Self::Share(files) => shares::read(files, options),
        }
    }
}

fn tell_all(watcher: &Watcher, notices: &[String]) {
    notices.iter().for_each(|notice| watcher.tell(notice));
}

#[pyfunction]
fn read(
    py: Python<'_>,
    inputs: Inputs,
    table: &str,
    labels: LabelArguments,
    condition: Option<&str>,
) -> PyResult<(rows::Rows, Vec<Refusal>)> {
    detached(py, |watcher| {
        let table = crate::schema::LakeTable::named(table)?;
        let mut reports = inputs.read(&labels.options(watcher)?.for_table(table))?;
        tell_all(watcher, reports.warnings());
        if let Some(condition) = condition {
            tell_all(watcher, &reports.retain(condition)?);
        }
        let refused = refusals(&reports);
        Ok((
            rows::Rows::stream(table, move || reports.table(table.name())),
            refused,
        ))
    })
}

/// Checks an ovq.toml, and gives its `along` and its `exclude`.
#[pyfunction]
fn read_config(py: Python<'_>, path: PathBuf) -> PyResult<(Option<String>, Vec<String>)> {
    let config = detached(py, |_| Config::read(path))?;
    Ok((config.along().map(str::to_owned), config.excludes))
}

/// A table's columns, with no rows.
#[pyfunction]
fn empty(py: Python<'_>, table: &str) -> PyResult<rows::Rows> {
    let table = crate::schema::LakeTable::named(table).map_err(|error| raised(py, &error))?;
    Ok(rows::Rows::from_table(crate::Table::new(
        crate::table::Heading::for_table(table),
        Vec::new(),
    )))
}

#[pyfunction]
fn list_files(
    py: Python<'_>,
    inputs: Vec<PathBuf>,
    exclude: Vec<String>,
) -> PyResult<Vec<(OsString, bool)>> {
    let files = detached(py, |watcher| {
        shares::list(&inputs, &watched_options(watcher, &exclude)?)
    })?;
    Ok(files
        .into_iter()
        .map(|(path, is_named)| (path.into(), is_named))
        .collect())
}

#[pyfunction]
fn survey(
    py: Python<'_>,
    files: Vec<File>,
    exclude: Vec<String>,
) -> PyResult<Vec<Option<Vec<String>>>> {
    detached(py, |watcher| {
        shares::survey(&files, &watched_options(watcher, &exclude)?)
    })
}

#[pyfunction]
fn divide(survey: Vec<Option<Vec<String>>>, count: usize) -> Vec<Vec<usize>> {
    shares::divide(&survey, count)
}

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        convert::convert, divide, empty, lake::Lake, list_files, main, read, read_config,
        rows::Rows, survey,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
