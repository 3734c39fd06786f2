use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use crate::Result;
use crate::schema::FORMAT;

/// Bring the lake to the current format, as its first write would
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq upgrade
  ovq upgrade --lake s3://bucket/lake")]
pub(super) struct Args {
    #[command(flatten)]
    lake: LakeArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        messages::done(&match self.lake.open()?.upgrade()? {
            0 => format!("Nothing to rewrite: the lake is of format {FORMAT}."),
            parts => format!(
                "Upgraded {} to format {FORMAT}. To fill the new columns, ingest the reports again.",
                count(parts, "part")
            ),
        });
        Ok(Status::Done)
    }
}
