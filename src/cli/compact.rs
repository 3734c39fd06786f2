use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use crate::Result;

/// Merge the lake's small files, and drop second copies of runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq compact
  ovq compact --empty-trash
  ovq compact --lake s3://bucket/lake")]
pub(super) struct Args {
    #[command(flatten)]
    lake: LakeArg,
    /// Delete replaced parts at once, and not a day later; a reader that still needs them fails
    #[arg(long)]
    empty_trash: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let lake = self.lake.open()?;
        // First too, since a full disk may be the reason.
        let mut freed = if self.empty_trash {
            lake.empty_trash()?
        } else {
            0
        };
        let done = lake.compact()?;
        let (before, after) = (count(done.parts_before, "part"), done.parts_after);
        messages::done(&match done.duplicates {
            0 if done.parts_before == after => format!("Nothing to merge: the lake has {before}."),
            0 => format!("Merged {before} into {after}."),
            duplicates => format!(
                "Merged {before} into {after}, and dropped {}.",
                count(duplicates, "duplicate")
            ),
        });
        if self.empty_trash {
            freed += lake.empty_trash()?;
            messages::done(&format!(
                "Emptied the trash, of {} kB.",
                freed.div_ceil(1000)
            ));
        }
        Ok(Status::Done)
    }
}
