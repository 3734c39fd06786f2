use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use ovq::Result;

/// Merge the lake's small files, and drop second copies of runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq compact
  ovq compact --lake s3://bucket/lake")]
pub(super) struct Args {
    #[command(flatten)]
    lake: LakeArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let done = self.lake.open()?.compact()?;
        let (before, after) = (count(done.parts_before, "part"), done.parts_after);
        messages::say(&match done.duplicates {
            0 if done.parts_before == after => format!("Nothing to merge: the lake has {before}."),
            0 => format!("Merged {before} into {after}."),
            duplicates => format!(
                "Merged {before} into {after}, and dropped {}.",
                count(duplicates, "duplicate")
            ),
        });
        Ok(Status::Done)
    }
}
