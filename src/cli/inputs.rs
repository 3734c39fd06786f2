//! The options that say where runs come from: a lake, or reports.

use super::{Status, config, messages, output};
use crate::api::convert::only_lake;
use crate::base::error::Doing;
use crate::base::text::for_shell;
use crate::query::Columns;
use crate::render::report;
use crate::schema::LakeTable;
use crate::{Config, Error, Lake, ReadOptions, Reports, Result, Selection};
use indicatif::{ProgressBar, ProgressStyle};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// With more inputs than this, a suggested command says `INPUT...` in their place.
const MOST_NAMED_INPUTS: usize = 4;

#[derive(clap::Args)]
pub(super) struct LakeArg {
    /// The lake: a folder or s3://bucket/prefix [default: $OVQ_LAKE, else ./ovq-lake]
    #[arg(long, value_name = "PATH")]
    lake: Option<PathBuf>,
}

impl LakeArg {
    pub fn path(&self) -> PathBuf {
        if let Some(path) = &self.lake {
            return path.clone();
        }
        match std::env::var_os("OVQ_LAKE") {
            Some(path) if !path.is_empty() => path.into(),
            _ => "ovq-lake".into(),
        }
    }

    /// The option that names this lake in a suggested command. It is empty for the default lake.
    pub fn option(&self) -> String {
        self.lake.as_deref().map(lake_option).unwrap_or_default()
    }

    pub fn open(&self) -> Result<Lake> {
        Ok(Lake::open(self.path())?.watched(&messages::watcher()))
    }

    pub fn open_or_new(&self) -> Result<Lake> {
        Ok(Lake::open_or_new(self.path())?.watched(&messages::watcher()))
    }
}

fn lake_option(lake: &Path) -> String {
    format!(" --lake {}", for_shell(&lake.to_string_lossy()))
}

#[derive(clap::Args)]
pub(super) struct Inputs {
    /// Reports as files, folders, archives or s3://bucket/prefix; - is standard input. A lake or a file from `convert` is an input too
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Read more inputs from FILE, one on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,
    /// Do not open the files and folders that match GLOB, such as '*.bak' or '**/scratch/**'; can be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl Inputs {
    fn are_given(&self) -> bool {
        !self.inputs.is_empty() || self.files_from.is_some()
    }

    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        if !self.are_given() {
            return Err(Error::usage("no input is given")
                .with_hint("name report files, folders or archives, or - for standard input"));
        }
        let mut paths = self.inputs.clone();
        if let Some(list) = &self.files_from {
            paths.extend(read_list(list)?);
        }
        output::spare(paths.iter().chain(&self.files_from).cloned());
        Ok(paths)
    }

    /// Calls `read` under a progress bar, and tells what it refused and warned of. `config` fills
    /// in what `options` and `--exclude` leave open.
    pub fn read(
        &self,
        mut options: ReadOptions,
        config: &Config,
        read: impl FnOnce(&ReadOptions) -> Result<Reports>,
    ) -> Result<Reports> {
        for pattern in &self.exclude {
            options = options.exclude(pattern)?;
        }
        options = options.config(config)?;
        super::threads::use_huge_pages(true);
        let bar = progress_bar()?;
        if let Some(bar) = bar.clone() {
            options = options.progress(move |_, found| {
                bar.set_length(found as u64);
                bar.inc(1);
            });
        }
        let reports = read(&options);
        if let Some(bar) = bar {
            bar.finish_and_clear();
        }
        let reports = reports?;
        for refusal in reports.refused() {
            messages::error(refusal);
        }
        self.warn(reports.warnings());
        Ok(reports)
    }

    /// Keeps the runs that meet `condition`.
    pub fn narrow(&self, reports: &mut Reports, condition: Option<&str>) -> Result<()> {
        if let Some(condition) = condition {
            for note in reports.retain(condition)? {
                messages::note(&note);
            }
        }
        Ok(())
    }

    pub fn warn(&self, warnings: &[String]) {
        if !messages::is_quiet() {
            for warning in warnings {
                messages::warning(warning);
            }
        }
    }

    /// The arguments that name the same inputs to a command in any folder.
    fn as_arguments(&self) -> String {
        let mut arguments = String::new();
        if self.inputs.len() > MOST_NAMED_INPUTS {
            arguments += " INPUT...";
        } else {
            for input in &self.inputs {
                arguments += &format!(" {}", absolute_for_shell(input));
            }
            if let Some(list) = &self.files_from {
                arguments += &format!(" --files-from {}", absolute_for_shell(list));
            }
        }
        for pattern in &self.exclude {
            arguments += &format!(" --exclude {}", for_shell(pattern));
        }
        if let Some(path) = config::path() {
            arguments += &format!(" --config {}", absolute_for_shell(path));
        }
        arguments
    }
}

fn absolute_for_shell(path: &Path) -> String {
    let absolute = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    for_shell(&absolute.to_string_lossy())
}

/// There is none under `--quiet`, or if standard error is no terminal.
fn progress_bar() -> Result<Option<ProgressBar>> {
    if messages::is_quiet() || !console::Term::stderr().is_term() {
        return Ok(None);
    }
    let template = "reading {wide_bar} {human_pos}/{human_len} files, {eta} left";
    let style = ProgressStyle::with_template(template).doing("draw a progress bar")?;
    Ok(Some(ProgressBar::no_length().with_style(style)))
}

/// The paths in the file of `--files-from`.
fn read_list(list: &Path) -> Result<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    let read = if list == "-" {
        io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(list).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.doing("read the list of inputs")
        .map_err(|error| error.in_file(list.display()))?;
    // Without a byte order mark the paths are taken as they are, since they need not be UTF-8.
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(&bytes) {
        bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
    }
    let lines = bytes
        .split(|byte| b"\n\r\0".contains(byte))
        .filter(|line| !line.trim_ascii().is_empty());
    Ok(lines.map(|line| OsStr::from_bytes(line).into()).collect())
}

pub(super) fn status_of(reports: &Reports) -> Status {
    if reports.refused().is_empty() {
        Status::Done
    } else {
        Status::Failed
    }
}

/// For commands that ask about the inputs if there are any, and else about the lake.
#[derive(clap::Args)]
pub(super) struct Source {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    lake: LakeArg,
    #[arg(skip)]
    opened: Option<Lake>,
    #[arg(skip)]
    has_refused_input: bool,
    #[arg(skip)]
    functions: Functions,
}

/// Whether reports are read with their function files.
#[derive(Clone, Copy, Default, PartialEq)]
enum Functions {
    /// They are read only where they tell how long threads waited.
    #[default]
    NotNeeded,
    Needed,
    /// The user has given `--no-functions`.
    Skipped,
}

impl Source {
    /// Reports are read without their function files, unless the answer needs them.
    pub fn needs_functions(&mut self, needs: bool) {
        self.functions = match needs {
            true => Functions::Needed,
            false => Functions::NotNeeded,
        };
    }

    /// For the commands that need them, unless the user says otherwise.
    pub fn takes_functions(&mut self, files: &FunctionFiles) {
        self.functions = match files.are_wanted() {
            true => Functions::Needed,
            false => Functions::Skipped,
        };
    }

    pub fn lake(&mut self) -> Result<Lake> {
        if let Some(lake) = &self.opened {
            return Ok(lake.clone());
        }
        let lake = if self.inputs.are_given() {
            self.lake_of(&self.inputs.paths()?)
        } else {
            self.lake.open()
        }?;
        Ok(self.opened.insert(lake).clone())
    }

    /// The lake that `paths` name, or else a lake in memory with their reports.
    fn lake_of(&mut self, paths: &[PathBuf]) -> Result<Lake> {
        if let Some(lake) = only_lake(paths) {
            return Lake::open(lake);
        }
        let options = match self.functions {
            Functions::NotNeeded => ReadOptions::default().for_table(LakeTable::Runs),
            Functions::Needed => ReadOptions::default().functions(true),
            Functions::Skipped => ReadOptions::default().functions(false),
        };
        let reports = self.inputs.read(options, config::get(), |options| {
            Reports::read(paths, options)
        })?;
        self.has_refused_input |= !reports.refused().is_empty();
        if reports.are_all_refused() {
            return Err(messages::already_told());
        }
        Lake::from_reports(&reports)
    }

    /// The runs of a report path, of an id prefix or of a condition.
    pub fn runs(&mut self, argument: &OsStr) -> Result<Selection> {
        let text = argument.to_string_lossy();
        let looks_like_path = text.contains(['/', '.']) && !text.contains(['=', '<', '>', ' ']);
        if argument == "-" || looks_like_path || Path::new(argument).exists() {
            output::spare([argument.into()]);
            return Ok(self.lake_of(&[argument.into()])?.all());
        }
        self.lake()?.select(&text)
    }

    /// The option that names the lake in a suggested command; `None` for reports.
    pub fn lake_option(&self) -> Option<String> {
        if !self.inputs.are_given() {
            return Some(self.lake.option());
        }
        if self.inputs.files_from.is_some() {
            return None;
        }
        only_lake(&self.inputs.inputs).map(lake_option)
    }

    /// What makes another command, in any folder, read the same runs.
    pub fn for_commands(&mut self) -> Result<report::Source> {
        let lake = self.lake()?;
        if self.lake_option().is_some() {
            return Ok(lake.as_source());
        }
        Ok(report::Source {
            runs: self.inputs.as_arguments(),
            without_functions: self.functions == Functions::Skipped,
        })
    }

    /// Fails if one of these `options` has a mistake in its columns, with a hint that can offer the
    /// lake's tags. Reports are not read just for a hint.
    pub fn check_columns(&mut self, options: &[Option<&str>]) -> Result<()> {
        for text in options.iter().flatten() {
            if Columns::parse(text).is_err()
                && self.lake_option().is_some()
                && let Ok(lake) = self.lake()
            {
                Columns::parse_knowing(text, &lake.member_names())?;
            }
        }
        Ok(())
    }

    /// An answer that lacks a refused report is given, but is a failure.
    pub fn status(&self) -> Status {
        if self.has_refused_input {
            Status::Failed
        } else {
            Status::Done
        }
    }
}

/// A [`Source`] of which a condition may choose some runs.
#[derive(clap::Args)]
pub(super) struct SomeRuns {
    #[command(flatten)]
    pub source: Source,
    /// Use only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
}

impl SomeRuns {
    pub fn select(&mut self) -> Result<Selection> {
        self.source.lake()?.matching(self.condition.as_deref())
    }
}

/// For commands that read the function files unless told not to.
#[derive(clap::Args)]
pub(super) struct FunctionFiles {
    /// Skip the files about functions and loops, which is faster
    #[arg(long)]
    no_functions: bool,
}

impl FunctionFiles {
    pub fn are_wanted(&self) -> bool {
        !self.no_functions
    }
}
