//! Finds the `duckdb` program and runs scripts in it.

use super::failure::{self, Failure};
use super::workspace::{Workspace, temporary_file_error};
use crate::base::error::{Doing, Error, Result};
use crate::base::watcher::Watcher;
use serde_json::Value as Json;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// For Slurm, a memory limit of 0 means all of the node's memory. DuckDB takes it for no memory.
const SLURM_MEMORY_LIMITS: [&str; 2] = ["SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"];

/// The rows that a script gives, or the error that DuckDB reports for it.
pub(super) type Answer = Result<Vec<Json>, Failure>;

/// `text` as a value in SQL.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `path` as a value in SQL.
pub(super) fn path_literal(path: &Path) -> String {
    literal(&path.to_string_lossy())
}

/// The program, and a folder for its files that is removed when this is dropped.
pub(super) struct DuckDb<'a> {
    program: PathBuf,
    workspace: Workspace,
    watcher: &'a Watcher,
}

/// The program that `OVQ_DUCKDB` names, else the one beside the `ovq` command, else the one on `PATH`.
fn find_program() -> PathBuf {
    if let Some(named) = std::env::var_os("OVQ_DUCKDB").filter(|named| !named.is_empty()) {
        return named.into();
    }
    // The wheel's command is a script, so its arguments say where it is, and its executable does not.
    let mut commands = Vec::new();
    for argument in std::env::args_os().take(2).map(PathBuf::from) {
        if argument.is_absolute() && argument.is_file() {
            commands.extend(fs::canonicalize(&argument));
            commands.push(argument);
        }
    }
    commands.extend(std::env::current_exe());
    commands
        .iter()
        .map(|command| command.with_file_name("duckdb"))
        .find(|program| program.is_file())
        .unwrap_or("duckdb".into())
}

fn is_set_to_zero(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| !value.contains(|c| matches!(c, '1'..='9')))
}

impl<'a> DuckDb<'a> {
    pub fn find(watcher: &'a Watcher) -> Result<Self> {
        Ok(Self {
            program: find_program(),
            workspace: Workspace::new()?,
            watcher,
        })
    }

    pub fn folder(&self) -> &Path {
        self.workspace.folder()
    }

    /// Fails if the program could not be run, or ended without an answer.
    pub fn run(&self, script: &str) -> Result<Answer> {
        let script_file = self.folder().join("script.sql");
        fs::write(&script_file, self.settings() + script).map_err(temporary_file_error)?;
        let child = self
            .workspace
            .spawn(&mut self.command(&script_file))
            .map_err(|cause| self.cannot_start(cause))?;
        let output = self.workspace.wait_for(child, self.watcher)?;

        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return match Failure::find_in(&errors) {
                Some(failure) => Ok(Err(failure)),
                None => Err(failure::of_program(&self.program, output.status, &errors)),
            };
        }
        // DuckDB writes its warnings between the rows, and resets their colour on the next row's line.
        let answer = String::from_utf8_lossy(&output.stdout);
        let rows: Result<Vec<Json>, _> = console::strip_ansi_codes(&answer)
            .lines()
            .filter(|line| line.starts_with('{'))
            .map(serde_json::from_str)
            .collect();
        rows.doing("read DuckDB's answer").map(Ok)
    }

    /// What every script begins with.
    fn settings(&self) -> String {
        let threads = rayon::current_num_threads();
        let spill_folder = path_literal(&self.folder().join("spilled"));
        format!(
            ".mode jsonlines\n\
            SET errors_as_json = true;\n\
            SET autoinstall_known_extensions = false;\n\
            SET threads = {threads};\n\
            SET temp_directory = {spill_folder};\n"
        )
    }

    fn command(&self, script_file: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["-init", "/dev/null", "-batch", "-bail", "-f"])
            .arg(script_file)
            .env("DUCKDB_AGENT_MODE", "0");
        for variable in SLURM_MEMORY_LIMITS {
            if is_set_to_zero(variable) {
                command.env_remove(variable);
            }
        }
        command
    }

    fn cannot_start(&self, cause: std::io::Error) -> Error {
        let program = self.program.display();
        let message = format!("SQL needs DuckDB, but `{program}` cannot be run");
        Error::io(message, cause)
            .with_hint("run `pip install duckdb-cli`, or set OVQ_DUCKDB to the path of the program")
    }
}
