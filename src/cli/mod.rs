//! The commands, a file each, and what they share.

mod columns;
mod compact;
mod compare;
mod completions;
mod convert;
mod dispatch;
mod ingest;
mod inputs;
mod labels;
mod man;
mod messages;
mod output;
mod query;
mod remove;
mod report;
mod scaling;
mod show;
mod sql;
mod verify;

use clap::{Parser, Subcommand};
use ovq::{Error, ErrorKind, Result};
use std::panic;
use std::process::ExitCode;

const BEGIN: &str = "Examples:
  ovq ingest reports/          store a folder of reports in ./ovq-lake
  ovq \"groupby app\"            load balance by application
  ovq \"groupby app\" reports/   the same, straight on the reports
  ovq \"sort balance top 10\"    the ten worst runs
  ovq show 714925a8            one run explained";

/// Turns MAQAO ONE View topology reports into a Parquet lake, and answers questions across runs
#[derive(Parser)]
#[command(name = "ovq", version, after_help = BEGIN, max_term_width = 100)]
#[command(override_usage = "ovq <COMMAND> [OPTIONS]\n       ovq \"QUERY\" [INPUT]... [OPTIONS]")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Ingest(ingest::Args),
    Convert(convert::Args),
    Query(query::Args),
    Sql(sql::Args),
    Show(show::Args),
    Compare(compare::Args),
    Scaling(scaling::Args),
    Report(report::Args),
    Columns(columns::Args),
    Verify(verify::Args),
    Compact(compact::Args),
    Remove(remove::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// How a command ended. The values are the exit codes.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    GateTripped = 3,
}

fn run() -> Result<Status> {
    match Cli::parse_from(dispatch::arguments()?).command {
        Command::Ingest(args) => args.run(),
        Command::Convert(args) => args.run(),
        Command::Query(args) => args.run(),
        Command::Sql(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Scaling(args) => args.run(),
        Command::Report(args) => args.run(),
        Command::Columns(args) => args.run(),
        Command::Verify(args) => args.run(),
        Command::Compact(args) => args.run(),
        Command::Remove(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Man(_) => man::run(),
    }
}

pub fn main() -> ExitCode {
    // The library turns the panics of polars and parquet on damaged files into errors.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let bug = || {
        Error::new(ErrorKind::Io, "ovq has hit a bug")
            .with_hint("run it again with RUST_BACKTRACE=1, and report what that prints")
    };
    let outcome = panic::catch_unwind(run).unwrap_or_else(|_| Err(bug()));
    let status = outcome.unwrap_or_else(|error| {
        messages::error(&error);
        if error.kind() == ErrorKind::Usage { Status::Usage } else { Status::Failed }
    });
    ExitCode::from(status as u8)
}
