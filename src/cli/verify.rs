use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use super::output::print;
use crate::{Lake, Result};

/// Check every file of the lake, and that its tables agree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq verify
  ovq verify --repair --lake /data/lake")]
pub(super) struct Args {
    #[command(flatten)]
    lake: LakeArg,
    /// Rebuild damaged files where possible, move stray ones to the trash, and finish an interrupted write
    #[arg(long)]
    repair: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        if self.repair {
            let lake = Lake::open_as_it_is(&self.lake.path())?.watched(&messages::watcher());
            messages::done(&format!("Repaired {}.", count(lake.repair()?, "file")));
        }
        let found = self.lake.open()?.verify()?;
        found.problems.iter().for_each(messages::error);
        let runs = count(found.runs, "run");
        let threads = count(found.threads, "thread");
        let contents = format!("{runs} and {threads} in {}", count(found.parts, "part"));
        if found.problems.is_empty() && messages::is_quiet() {
            return Ok(Status::Done);
        }
        if found.problems.is_empty() {
            return print(format!("The lake is valid: {contents}.\n").as_bytes());
        }
        let problems = count(found.problems.len(), "problem");
        print(format!("The lake has {problems}. Readable: {contents}.\n").as_bytes())?;
        Ok(Status::Failed)
    }
}
