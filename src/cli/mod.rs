//! The commands, a file each, and what they share.

mod advise;
mod columns;
mod compact;
mod compare;
mod completions;
mod config;
mod convert;
mod dispatch;
mod gate;
mod info;
mod ingest;
mod inputs;
mod label;
pub(crate) mod labels;
mod man;
mod messages;
mod output;
mod query;
mod rank;
mod remove;
mod report;
mod scaling;
mod show;
mod sql;
mod stdout;
pub(crate) mod threads;
mod trend;
mod upgrade;
mod verify;

use crate::{Error, ErrorKind, Result};
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::num::NonZeroU16;
use std::panic;
use std::path::PathBuf;

const EXAMPLES: &str = r#"Examples:
  ovq convert reports/ -o threads.parquet   convert reports to one Parquet file
  ovq ingest reports/                       store reports in the lake, ./ovq-lake
  ovq info                                  see what the lake holds
  ovq advise                                see what to fix first
  ovq "groupby app"                         get the balance and waste of each application
  ovq "groupby app" reports/                ask the same of reports, without a lake
  ovq show 714925a8                         explain one run"#;

/// Converts MAQAO ONE View reports to Parquet, and answers questions across their runs
#[derive(Parser)]
#[command(name = "ovq", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(
    override_usage = "ovq <COMMAND> [OPTIONS]\n       ovq \"QUERY\" [INPUT]... [OPTIONS]\n       ovq PATH... [OPTIONS]"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Compute on at most N cores [default: all]
    #[arg(short, long, value_name = "N", global = true, display_order = 90)]
    jobs: Option<NonZeroU16>,
    /// Show no progress, counts or warnings
    #[arg(short, long, global = true, display_order = 91)]
    quiet: bool,
    /// Take default options and label rules from FILE [default: ./ovq.toml, if it exists]
    #[arg(long, value_name = "FILE", global = true, display_order = 89)]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Convert(convert::Args),
    Ingest(ingest::Args),
    Info(info::Args),
    Advise(advise::Args),
    Show(show::Args),
    Query(query::Args),
    Sql(sql::Args),
    Compare(compare::Args),
    Rank(rank::Args),
    Trend(trend::Args),
    Scaling(scaling::Args),
    Report(report::Args),
    Columns(columns::Args),
    Verify(verify::Args),
    Compact(compact::Args),
    Label(label::Args),
    Remove(remove::Args),
    Upgrade(upgrade::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// How a command ended. The values are the exit codes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    GateTripped = 3,
}

fn run(arguments: Vec<OsString>) -> Result<Status> {
    threads::use_huge_pages(false);
    let (cli, began_with_path) = dispatch::parse(arguments)?;
    messages::set_quiet(cli.quiet);
    let jobs = cli.jobs.map(|jobs| jobs.get().into());
    threads::limit_polars(jobs);
    let pool = threads::pool(jobs).map_err(|cause| Error::io("cannot start a thread", cause))?;
    // A mistake in the file must not break the start of a shell, which may ask for completions.
    if !matches!(cli.command, Command::Completions(_) | Command::Man(_)) {
        config::load(cli.config.as_deref())?;
    }
    pool.install(|| match cli.command {
        Command::Query(args) if began_with_path => args.run_or_show(),
        command => execute(command),
    })
}

fn execute(command: Command) -> Result<Status> {
    match command {
        Command::Convert(args) => args.run(),
        Command::Ingest(args) => args.run(),
        Command::Info(args) => args.run(),
        Command::Advise(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Query(args) => args.run(),
        Command::Sql(args) => args.run(),
        Command::Compare(args) => args.run(),
        Command::Rank(args) => args.run(),
        Command::Trend(args) => args.run(),
        Command::Scaling(args) => args.run(),
        Command::Report(args) => args.run(),
        Command::Columns(args) => args.run(),
        Command::Verify(args) => args.run(),
        Command::Compact(args) => args.run(),
        Command::Label(args) => args.run(),
        Command::Remove(args) => args.run(),
        Command::Upgrade(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Man(_) => man::run(),
    }
}

/// Runs the command with these arguments, its own name first, and returns the exit code. It is
/// public only for `main.rs`, and no part of the library's promise.
pub fn main(arguments: Vec<OsString>) -> u8 {
    // parquet panics on some damaged files. The library turns that into an error, so the panic
    // itself need not be printed.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let outcome = panic::catch_unwind(|| run(arguments)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Io, "ovq has hit a bug")
            .with_hint("run it again with RUST_BACKTRACE=1, and report what that prints"))
    });
    let status = match outcome {
        Ok(status) => status,
        Err(error) => {
            messages::error(&error);
            match error.kind() {
                ErrorKind::Usage => Status::Usage,
                _ => Status::Failed,
            }
        }
    };
    status as u8
}
