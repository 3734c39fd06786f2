//! The options that say where runs come from: a lake, or reports.

use super::{Status, config, messages, output};
use crate::api::is_lake;
use crate::base::error::Doing;
use crate::base::text::for_shell;
use crate::render::report;
use crate::schema::LakeTable;
use crate::{Config, Error, Lake, ReadOptions, Reports, Result, Selection};
use indicatif::{ProgressBar, ProgressStyle};
use std::ffi::OsStr;
use std::io::{self, Read};

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct LakeArg {
    /// The lake: a folder or s3://bucket/prefix [default: $OVQ_LAKE, else ./ovq-lake]
    #[arg(long, value_name = "PATH")]
    lake: Option<PathBuf>,
}

impl LakeArg {
    pub fn path(&self) -> PathBuf {
        let from_environment = || {
            std::env::var_os("OVQ_LAKE")
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        self.lake
            .clone()
            .or_else(from_environment)
            .unwrap_or("ovq-lake".into())
    }

    /// What names it in a command that the user may run next.
    pub fn option(&self) -> String {
        let option = |path: &PathBuf| format!(" --lake {}", for_shell(&path.to_string_lossy()));
        self.lake.as_ref().map(option).unwrap_or_default()
    }

    pub fn open(&self) -> Result<Lake> {
        Ok(Lake::open(self.path())?.watched(&messages::watcher()))
    }

    pub fn open_or_new(&self) -> Result<Lake> {
        Ok(Lake::open_or_new(self.path())?.watched(&messages::watcher()))
    }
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
        let listed = self
            .files_from
            .as_deref()
            .map(listed_in)
            .transpose()?
            .unwrap_or_default();
        let paths = [&self.inputs[..], &listed].concat();
        output::spare(paths.iter().chain(&self.files_from).cloned());
        Ok(paths)
    }

    /// Calls `read` under a progress bar, and tells what it refused and warned of. `config` fills
    /// in what `options` and `--exclude` leave open.
    pub fn read(
        &self,
        options: ReadOptions,
        config: &Config,
        read: impl FnOnce(&ReadOptions) -> Result<Reports>,
    ) -> Result<Reports> {
        let options = self
            .exclude
            .iter()
            .try_fold(options, |options, pattern| options.exclude(pattern))?
            .config(config)?;
        super::threads::use_huge_pages(true);
        let is_shown = !messages::is_quiet() && console::Term::stderr().is_term();
        let bar = if is_shown {
            ProgressBar::no_length()
        } else {
            ProgressBar::hidden()
        };
        let template = "reading {wide_bar} {human_pos}/{human_len} files, {eta} left";
        bar.set_style(ProgressStyle::with_template(template).doing("draw a progress bar")?);
        let progress = bar.clone();
        let options = options.progress(move |_, found| {
            if is_shown {
                progress.set_length(found as u64);
                progress.inc(1);
            }
        });
        let reports = read(&options);
        bar.finish_and_clear();
        let reports = reports?;
        reports.refused().iter().for_each(messages::error);
        self.warn(reports.warnings());
        Ok(reports)
    }

    /// Keeps the runs that meet `condition`.
    pub fn narrow(&self, reports: &mut Reports, condition: Option<&str>) -> Result<()> {
        if let Some(condition) = condition {
            reports
                .retain(condition)?
                .iter()
                .for_each(|note| messages::note(note));
        }
        Ok(())
    }

    pub fn warn(&self, warnings: &[String]) {
        if !messages::is_quiet() {
            warnings
                .iter()
                .for_each(|warning| messages::warning(warning));
        }
    }
}

fn listed_in(list: &Path) -> Result<Vec<PathBuf>> {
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
    refused: bool,
    #[arg(skip)]
    with_functions: bool,
    /// Whether the user has ruled the function files out.
    #[arg(skip)]
    without_functions: bool,
}

impl Source {
    /// Reports are read without their function files, unless the answer needs them.
    pub fn needs_functions(&mut self, needs: bool) {
        self.with_functions = needs;
    }

    /// For the commands that need them, unless told otherwise.
    pub fn takes_functions(&mut self, files: &FunctionFiles) {
        (self.with_functions, self.without_functions) = (files.are_wanted(), !files.are_wanted());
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

    fn lake_of(&mut self, paths: &[PathBuf]) -> Result<Lake> {
        if let [only] = paths
            && is_lake(only)
        {
            return Lake::open(only);
        }
        let options = match self.with_functions || self.without_functions {
            true => ReadOptions::default().functions(self.with_functions),
            false => ReadOptions::default().for_table(LakeTable::Runs),
        };
        let reports = self.inputs.read(options, config::get(), |options| {
            Reports::read(paths, options)
        })?;
        self.refused |= status_of(&reports) == Status::Failed;
        if reports.runs() == 0 && !reports.refused().is_empty() {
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

    /// What names the lake in a command that the user may run next; `None` for reports.
    pub fn lake_option(&self) -> Option<String> {
        match (&self.inputs.inputs[..], &self.inputs.files_from) {
            ([], None) => Some(self.lake.option()),
            ([only], None) if is_lake(only) => Some(
                LakeArg {
                    lake: Some(only.clone()),
                }
                .option(),
            ),
            _ => None,
        }
    }

    /// What makes another command, in any folder, read the same runs.
    pub fn for_commands(&mut self) -> Result<report::Source> {
        const MOST_INPUTS: usize = 4;
        let lake = self.lake()?;
        let Inputs {
            inputs,
            files_from,
            exclude,
        } = &self.inputs;
        if self.lake_option().is_some() {
            return Ok(lake.as_source());
        }
        let word = |path: &PathBuf| {
            for_shell(
                &std::fs::canonicalize(path)
                    .as_ref()
                    .unwrap_or(path)
                    .to_string_lossy(),
            )
        };
        let list = files_from
            .iter()
            .map(|list| format!(" --files-from {}", word(list)));
        let mut runs = match inputs.len() {
            ..=MOST_INPUTS => inputs
                .iter()
                .map(|input| format!(" {}", word(input)))
                .chain(list)
                .collect(),
            _ => " INPUT...".to_owned(),
        };
        for pattern in exclude {
            runs += &format!(" --exclude {}", for_shell(pattern));
        }
        if let Some(path) = config::path() {
            runs += &format!(" --config {}", word(path));
        }
        Ok(report::Source {
            runs,
            without_functions: self.without_functions,
        })
    }

    /// An answer that lacks a refused report is given, but is a failure.
    pub fn status(&self) -> Status {
        if self.refused {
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
