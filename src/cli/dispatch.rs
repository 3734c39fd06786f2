//! `ovq "QUERY"` and `ovq PATH`, in which no command is named.

use super::{Cli, Command};
use crate::{Error, Query, Result};
use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::path::Path;

/// The query that `ovq PATH` asks, unless the path holds only one run.
const OVERVIEW: &str = "groupby app";

/// Returns the command line, and whether it began with a path and so was given [`OVERVIEW`] as its
/// query. Arguments that name no command are read again as the arguments of `query`.
pub(super) fn parse(mut arguments: Vec<OsString>) -> Result<(Cli, bool)> {
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    let mistake = match Cli::try_parse_from(&arguments) {
        Ok(cli) => return Ok((cli, false)),
        Err(mistake) if matches!(mistake.kind(), InvalidSubcommand | UnknownArgument) => mistake,
        Err(other) => other.exit(),
    };
    let commands = Cli::command();
    let is_command = |word: &OsString| commands.find_subcommand(word).is_some();
    let cli = match Cli::try_parse_from(with_command(&["query"], &arguments)) {
        Ok(cli) => cli,
        Err(_) if arguments[1..].iter().any(is_command) => mistake.exit(),
        Err(mistake_of_query) => mistake_of_query.exit(),
    };
    let Command::Query(args) = &cli.command else {
        mistake.exit()
    };

    let first_word = args.query.clone();
    let text = first_word.to_string_lossy();
    let position = arguments.iter().position(|word| *word == first_word);
    let position = position.unwrap_or(1);
    if is_command(&first_word) {
        // The command's options came before it, so it is moved to the front.
        arguments[1..=position].rotate_right(1);
        Ok((Cli::parse_from(arguments), false))
    } else if Query::parse(&text).is_ok() {
        Ok((cli, false))
    } else if Path::new(&first_word).exists() || text.starts_with("s3://") {
        let arguments = with_command(&["query", OVERVIEW], &arguments);
        Ok((Cli::parse_from(arguments), true))
    } else if text.contains(|c: char| c.is_whitespace() || "(<>".contains(c)) {
        // This is a query with a mistake, which the command will explain.
        Ok((cli, false))
    } else {
        Err(unknown_command(&commands, &text, &arguments[position..]))
    }
}

/// `arguments`, with the words of `command` after the program's name.
fn with_command(command: &[&str], arguments: &[OsString]) -> Vec<OsString> {
    let mut arguments = arguments.to_vec();
    arguments.splice(1..1, command.iter().map(OsString::from));
    arguments
}

/// The error for a `word` that is no command, query or path. `arguments` begin with it.
fn unknown_command(commands: &clap::Command, word: &str, arguments: &[OsString]) -> Error {
    let words = arguments.iter().map(|word| word.to_string_lossy());
    let line = itertools::join(words.take_while(|word| !word.starts_with('-')), " ");
    let hint = if Query::parse(&line).is_ok() {
        format!("a query goes in quotes: ovq \"{line}\"")
    } else if word.contains(['/', '.']) {
        "there is also no file or folder with this name".to_owned()
    } else if word.eq_ignore_ascii_case("restore") {
        "to bring back removed runs, ingest their reports again: ovq ingest --restore INPUT"
            .to_owned()
    } else if let Some(command) = nearest_command(commands, word) {
        format!("did you mean `{command}`?")
    } else {
        "`ovq --help` lists the commands; a query goes in quotes, as in ovq \"groupby app\""
            .to_owned()
    };
    let start = "ovq ".len();
    Error::usage(format!("there is no command `{word}`"))
        .pointing_at(&format!("ovq {line}"), start..start + word.len())
        .with_hint(hint)
}

/// The command that `word` is a typo of, with at most one mistake in three characters.
fn nearest_command<'a>(commands: &'a clap::Command, word: &str) -> Option<&'a str> {
    let word = word.to_lowercase();
    let names = commands.get_subcommands().map(clap::Command::get_name);
    let (edits, name) = names
        .map(|name| (strsim::osa_distance(&word, name), name))
        .min()?;
    (edits <= word.len().div_ceil(3)).then_some(name)
}
