//! `ovq "QUERY"` and `ovq PATH`, in which no command is named.

use super::{Cli, Command};
use crate::{Error, Query, Result};
use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::path::Path;

/// The command line, and whether it began with a path and so has been given its query. What is no
/// command line is read again as the arguments of `query`.
pub(super) fn parse(mut arguments: Vec<OsString>) -> Result<(Cli, bool)> {
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    let mistake = match Cli::try_parse_from(&arguments) {
        Ok(cli) => return Ok((cli, false)),
        Err(mistake) if matches!(mistake.kind(), InvalidSubcommand | UnknownArgument) => mistake,
        Err(other) => other.exit(),
    };
    let after = |words: &[&str]| {
        let words = words.iter().map(OsString::from);
        [&arguments[..1], &Vec::from_iter(words), &arguments[1..]].concat()
    };
    let commands = Cli::command();
    let names_a_command = arguments[1..]
        .iter()
        .any(|word| commands.find_subcommand(word).is_some());
    let cli = Cli::try_parse_from(after(&["query"])).unwrap_or_else(|of_query| {
        if names_a_command {
            mistake.exit()
        } else {
            of_query.exit()
        }
    });
    let Command::Query(args) = &cli.command else {
        mistake.exit()
    };
    let word = args.query.clone();

    let (text, at) = (
        word.to_string_lossy(),
        arguments.iter().position(|own| *own == word).unwrap_or(1),
    );
    if commands.find_subcommand(&word).is_some() {
        // Its options came before it.
        arguments[1..=at].rotate_right(1);
        Ok((Cli::parse_from(arguments), false))
    } else if Query::parse(&text).is_ok() {
        Ok((cli, false))
    } else if Path::new(&word).exists() || text.starts_with("s3://") {
        Ok((Cli::parse_from(after(&["query", "groupby app"])), true))
    } else if text.contains(|c: char| c.is_whitespace() || "(<>".contains(c)) {
        Ok((cli, false))
    } else {
        Err(unknown(&commands, &text, &arguments[at..]))
    }
}

fn unknown(cli: &clap::Command, word: &str, words: &[OsString]) -> Error {
    let words = words.iter().map(|word| word.to_string_lossy());
    let line = itertools::join(words.take_while(|word| !word.starts_with('-')), " ");
    let distances = cli.get_subcommands().map(|command| {
        (
            strsim::osa_distance(&word.to_lowercase(), command.get_name()),
            command.get_name(),
        )
    });
    let hint = match distances.min() {
        _ if Query::parse(&line).is_ok() => format!("a query goes in quotes: ovq \"{line}\""),
        _ if word.contains(['/', '.']) => "nor is there such a file or folder".to_owned(),
        Some((distance, name)) if distance <= word.len().div_ceil(3) => {
            format!("did you mean `{name}`?")
        }
        _ => "`ovq --help` lists the commands; a query goes in quotes, as in ovq \"groupby app\""
            .to_owned(),
    };
    Error::usage(format!("there is no command `{word}`"))
        .pointing_at(&format!("ovq {line}"), 4..4 + word.len())
        .with_hint(hint)
}
