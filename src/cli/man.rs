use super::output::print;
use super::{Cli, Status};
use crate::{Error, ErrorKind, Result};
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io;

const EXIT_STATUS: &str = "0: the command succeeded. 1: it failed, refused an input, or had \
    nothing to compare. 2: the command line, the query or ovq.toml has a mistake. 3: a gate failed.";

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq man > ~/.local/share/man/man1/ovq.1")]
pub(super) struct Args {}

pub(super) fn run() -> Result<Status> {
    print(&page().map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?)
}

/// One page, with each command's help as a section.
fn page() -> io::Result<Vec<u8>> {
    let mut cli = Cli::command().disable_help_subcommand(true).term_width(72);
    cli.build();
    let (man, mut page) = (Man::new(cli.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let mut body = Roff::new();
    let commands = cli
        .get_subcommands()
        .map(|command| (format!("ovq {}", command.get_name()), command.clone()));
    for (title, mut command) in [("SYNOPSIS".to_owned(), cli.clone())]
        .into_iter()
        .chain(commands)
    {
        body.control("SH", [title.as_str()]).control("nf", []);
        for line in command.render_help().to_string().lines() {
            body.text([roman(line)]);
        }
        body.control("fi", []);
    }
    body.control("SH", ["EXIT STATUS"])
        .text([roman(EXIT_STATUS)])
        .to_writer(&mut page)?;
    Ok(page)
}
