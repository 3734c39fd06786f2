//! Finds the `duckdb` program, runs scripts in it, and reads its failures.

use crate::base::cleanup::{Guard, Leftover};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::base::watcher::Watcher;
use rustix::process::Pid;
use serde_json::Value as Json;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

const INSTALL: &str = "install it with pip install 'ovq[sql]', or pip install duckdb-cli; \
    or name the program in OVQ_DUCKDB";
const SCRATCH: &str = "use a temporary file (TMPDIR says where)";
const POLL: Duration = Duration::from_millis(2);

/// `text` as a value in SQL.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The program, and a folder for its files that goes when this does.
pub(super) struct DuckDb<'a> {
    program: PathBuf,
    folder: PathBuf,
    _leftover: Guard,
    watcher: &'a Watcher,
}

/// The wheel's command is a script, so its first argument tells its place better than the program
/// that runs it.
fn program() -> PathBuf {
    if let Some(named) = std::env::var_os("OVQ_DUCKDB").filter(|named| !named.is_empty()) {
        return named.into();
    }
    let first_arguments = std::env::args_os().take(2).map(PathBuf::from);
    let commands = first_arguments.filter(|path| path.is_absolute() && path.is_file());
    let commands = commands
        .flat_map(|path| [fs::canonicalize(&path).ok(), Some(path)])
        .flatten();
    let mut beside = commands
        .chain(std::env::current_exe())
        .map(|path| path.with_file_name("duckdb"));
    beside
        .find(|path| path.is_file())
        .unwrap_or("duckdb".into())
}

impl<'a> DuckDb<'a> {
    pub fn find(watcher: &'a Watcher) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("ovq-sql-")
            .tempdir()
            .doing(SCRATCH)?
            .keep();
        let _leftover = Leftover::Folder(folder.clone()).guard();
        Ok(Self {
            program: program(),
            folder,
            _leftover,
            watcher,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The rows that `script` gives, or how it fails.
    pub fn run(&self, script: &str) -> Result<Result<Vec<Json>, Failure>> {
        let settings = format!(
            "SET errors_as_json = true;\nSET autoinstall_known_extensions = false;\n\
            SET threads = {};\nSET temp_directory = {};\n",
            rayon::current_num_threads(),
            literal(&self.folder.join("spilled").to_string_lossy()),
        );
        let [input, output, errors] =
            ["script", "rows", "errors"].map(|name| self.folder.join(name));
        fs::write(&input, settings + script).doing(SCRATCH)?;
        let mut command = Command::new(&self.program);
        command
            .args(["-init", "/dev/null", "-batch", "-bail", "-jsonlines"])
            .env("DUCKDB_AGENT_MODE", "0")
            .stdin(File::open(&input).doing(SCRATCH)?)
            .stdout(File::create(&output).doing(SCRATCH)?)
            .stderr(File::create(&errors).doing(SCRATCH)?);
        let status = self.wait_for(command)?;

        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let (output, errors) = (read(output).doing(SCRATCH)?, read(errors).doing(SCRATCH)?);
        if status.success() {
            let rows = output
                .lines()
                .filter(|line| !line.is_empty())
                .map(serde_json::from_str);
            return rows
                .collect::<Result<_, _>>()
                .map(Ok)
                .doing("read DuckDB's answer");
        }
        Failure::told_in(&errors).map(Err).ok_or_else(|| {
            Error::new(
                ErrorKind::Io,
                format!("{} has failed, with {status}", self.program.display()),
            )
            .with_details(errors.lines().take(10).map(str::to_owned).collect())
            .with_hint("the DuckDB of PyPI needs glibc 2.25; OVQ_DUCKDB names another build")
        })
    }

    /// The program may be a script that starts another, so it gets a group that can be ended whole.
    fn wait_for(&self, mut command: Command) -> Result<ExitStatus> {
        let mut child = command.process_group(0).spawn().map_err(|cause| {
            let action = format!(
                "SQL needs DuckDB, but `{}` cannot be run",
                self.program.display()
            );
            Error::io(action, cause).with_hint(INSTALL)
        })?;
        let group = Leftover::Processes(Pid::from_child(&child)).guard();
        loop {
            if let Some(status) = child.try_wait().doing("wait for DuckDB")? {
                return Ok(status);
            }
            if let Err(interruption) = self.watcher.check() {
                drop(group);
                return child.wait().doing("wait for DuckDB").and(Err(interruption));
            }
            std::thread::sleep(POLL);
        }
    }
}

/// An error of DuckDB's.
pub(super) struct Failure {
    pub kind: String,
    message: String,
    /// The first byte of the statement that it is about, and their number.
    place: Option<(usize, usize)>,
}

impl Failure {
    /// Of an error as JSON, or of the syntax tree that stands for one.
    pub fn of(error: &Json) -> Self {
        let text = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|name| error[name].as_str())
                .unwrap_or("")
        };
        let range = serde_json::from_str(text(["location"; 2])).ok();
        Self {
            kind: text(["exception_type", "error_type"]).to_owned(),
            message: text(["exception_message", "error_message"]).to_owned(),
            place: range.or_else(|| Some((text(["position"; 2]).parse().ok()?, 1))),
        }
    }

    /// The program tells of its parser's errors in plain text.
    fn told_in(errors: &str) -> Option<Self> {
        errors
            .lines()
            .find_map(|line| match line.strip_prefix("Parser Error: ") {
                Some(message) => Some(Self {
                    kind: "Parser".into(),
                    message: message.into(),
                    place: None,
                }),
                None => serde_json::from_str(line)
                    .ok()
                    .filter(Json::is_object)
                    .map(|error| Self::of(&error)),
            })
    }

    pub fn is_ambiguity(&self) -> bool {
        self.kind == "Binder" && self.message.to_lowercase().contains("ambiguous")
    }

    /// `text` was run with so many bytes `before` it.
    pub fn in_statement(self, text: &str, before: usize) -> Error {
        let kind = match self.kind.as_str() {
            "IO" | "Out of Memory" | "INTERNAL" => ErrorKind::Io,
            _ if self.message.contains("file") && self.place.is_none() => ErrorKind::Input,
            _ => ErrorKind::Usage,
        };
        let mut lines = self.message.lines().filter(|line| !line.trim().is_empty());
        let error = Error::new(kind, lines.next().unwrap_or("DuckDB has failed"))
            .with_details(lines.take(20).map(str::to_owned).collect());
        match self
            .place
            .and_then(|(start, len)| Some((start.checked_sub(before)?, len)))
        {
            Some((start, len)) if start <= text.len() => {
                error.pointing_at(text, start..start + len)
            }
            _ => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_points_into_the_users_statement() {
        let told =
            r#"{"exception_type":"Binder","exception_message":"no b\nTry a","location":"[14,1]"}"#;
        let error = Failure::told_in(told).unwrap().in_statement("SELECT b", 7);
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::Usage, "no b".into())
        );
        assert_eq!(
            (error.excerpt(), error.details()),
            (Some("SELECT b\n       ^"), &["Try a".into()][..])
        );
        assert!(Failure::told_in("libc.so.6: version not found").is_none());
    }
}
