use super::output::print;
use super::{Cli, Status};
use crate::{Error, ErrorKind, Result};
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io;

/// With man's own indent, this fits a terminal of 80 columns.
const HELP_WIDTH: usize = 72;
const EXIT_STATUS: &str = "0: the command succeeded. 1: it failed, refused an input, or had \
    nothing to compare. 2: the command line, the query or ovq.toml has a mistake. 3: a gate failed.";

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq man > ~/.local/share/man/man1/ovq.1")]
pub(super) struct Args {}

pub(super) fn run() -> Result<Status> {
    let page = render_page().map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?;
    print(&page)
}

/// One page, with each command's help as a section.
fn render_page() -> io::Result<Vec<u8>> {
    let mut cli = Cli::command()
        .disable_help_subcommand(true)
        .term_width(HELP_WIDTH);
    cli.build();
    let mut page = Vec::new();
    let man = Man::new(cli.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;

    let mut body = Roff::new();
    add_help_section(&mut body, "SYNOPSIS", &mut cli);
    for command in cli.get_subcommands_mut() {
        let title = format!("ovq {}", command.get_name());
        add_help_section(&mut body, &title, command);
    }
    body.control("SH", ["EXIT STATUS"]);
    body.text([roman(EXIT_STATUS)]);
    body.to_writer(&mut page)?;
    Ok(page)
}

/// Adds the help of `command`, with its lines as they are.
fn add_help_section(body: &mut Roff, title: &str, command: &mut clap::Command) {
    body.control("SH", [title]).control("nf", []);
    for line in command.render_help().to_string().lines() {
        body.text([roman(line)]);
    }
    body.control("fi", []);
}
