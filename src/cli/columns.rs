use super::Status;
use super::output::Output;
use crate::Result;
use crate::render::reference;

/// List every column and metric with its type, unit, meaning and formula
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq columns
  ovq columns useful_balance
  ovq columns "from threads" --format json"#)]
pub(super) struct Args {
    /// Show only this column, or with "from TABLE" only the columns of that table
    name: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let target = self.output.target()?;
        target.table(&reference::columns(self.name.as_deref())?)?;
        Ok(Status::Done)
    }
}
