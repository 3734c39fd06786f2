use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use crate::{Compaction, Result};

/// Merge the lake's small files, and drop second copies of runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq compact
  ovq compact --empty-trash
  ovq compact --lake s3://bucket/lake")]
pub(super) struct Args {
    #[command(flatten)]
    lake: LakeArg,
    /// Delete replaced parts now instead of a day later. A reader that still needs them will fail
    #[arg(long)]
    empty_trash: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let lake = self.lake.open()?;
        let mut freed_bytes = 0;
        // The trash is emptied before the merge too, since the disk may be full.
        if self.empty_trash {
            freed_bytes += lake.empty_trash()?;
        }
        messages::done(&describe(&lake.compact()?));
        if self.empty_trash {
            freed_bytes += lake.empty_trash()?;
            let kilobytes = freed_bytes.div_ceil(1000);
            messages::done(&format!("Emptied the trash, which held {kilobytes} kB."));
        }
        Ok(Status::Done)
    }
}

fn describe(done: &Compaction) -> String {
    let before = count(done.parts_before, "part");
    let after = done.parts_after;
    if done.duplicates > 0 {
        let duplicates = count(done.duplicates, "duplicate");
        format!("Merged {before} into {after}, and dropped {duplicates}.")
    } else if done.parts_before == after {
        format!("Nothing to merge: the lake has {before}.")
    } else {
        format!("Merged {before} into {after}.")
    }
}
