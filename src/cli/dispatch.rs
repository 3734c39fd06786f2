//! Decides whether the first word is a command, a query or a path.

use crate::{Error, ErrorKind, Query, Result};
use std::ffi::OsString;
use std::path::Path;

/// The process's arguments with the command first, where clap wants it: `query` if none is named.
/// Also whether they began with a path, and so have been given their query.
pub(super) fn arguments(
    cli: &clap::Command,
    mut arguments: Vec<OsString>,
) -> Result<(Vec<OsString>, bool)> {
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    let Some(at) = first_word(cli, &arguments) else { return Ok((arguments, false)) };
    let word = arguments[at].to_string_lossy().into_owned();
    let is_command = word == "help" || cli.find_subcommand(&word).is_some();
    let is_query = !is_command && Query::parse(&word).is_ok();
    let is_path = !is_command
        && !is_query
        && (Path::new(&arguments[at]).exists() || word.starts_with("s3://"));
    if is_command {
        arguments[1..=at].rotate_right(1);
    } else if is_path {
        arguments.splice(1..1, ["query".into(), "groupby app".into()]);
    } else if is_query || word.contains(|c: char| c.is_whitespace() || "(<>".contains(c)) {
        arguments.insert(1, "query".into());
    } else {
        return Err(unknown(cli, &word, &arguments[at..]));
    }
    Ok((arguments, is_path))
}

/// The place of the first argument that is no option, and no option's value.
fn first_word(cli: &clap::Command, arguments: &[OsString]) -> Option<usize> {
    let options = cli
        .get_subcommands()
        .chain([cli])
        .flat_map(clap::Command::get_arguments)
        .filter(|option| option.get_action().takes_values());
    let spellings = |option: &clap::Arg| {
        [
            option.get_long().map(|long| format!("--{long}")),
            option.get_short().map(|short| format!("-{short}")),
        ]
    };
    let take_values: Vec<_> = options.flat_map(spellings).flatten().collect();
    let takes_value = |option: &str| take_values.iter().any(|known| known == option);
    let is_value = |at: usize| {
        let before = arguments[at - 1].to_string_lossy();
        // In `-qj`, a value follows if only the last letter takes one.
        match before.strip_prefix('-').filter(|letters| !letters.starts_with('-')) {
            Some(letters) => letters
                .find(|letter| takes_value(&format!("-{letter}")))
                .is_some_and(|at| at + 1 == letters.len()),
            None => takes_value(&before),
        }
    };
    (1..arguments.len())
        .find(|&at| !arguments[at].as_encoded_bytes().starts_with(b"-") && !is_value(at))
}

fn unknown(cli: &clap::Command, word: &str, words: &[OsString]) -> Error {
    let line = words
        .iter()
        .map(|word| word.to_string_lossy())
        .take_while(|word| !word.starts_with('-'))
        .collect::<Vec<_>>()
        .join(" ");
    let distances = cli.get_subcommands().map(|command| {
        (strsim::osa_distance(&word.to_lowercase(), command.get_name()), command.get_name())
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
    Error::new(ErrorKind::Usage, format!("there is no command `{word}`"))
        .pointing_at(&format!("ovq {line}"), 4..4 + word.len())
        .with_hint(hint)
}
