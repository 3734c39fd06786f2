use super::inputs::Source;
use super::output::Output;
use super::{Status, messages};
use ovq::{Format, Result};
use std::path::PathBuf;

/// Write one HTML page of charts, which works offline
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq report -o report.html
  ovq report reports/ --where "workers >= 16" -o large.html"#)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    /// Use only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        self.source.start();
        let page = self.source.matching(self.condition.as_deref())?.report()?;
        Output { format: Some(Format::Table), output: Some(self.output.clone()) }
            .target()?
            .text(&page)?;
        if self.output.as_os_str() != "-" && !self.source.is_quiet() {
            messages::say(&format!(
                "Wrote {} ({} kB).",
                self.output.display(),
                page.len().div_ceil(1000)
            ));
        }
        Ok(self.source.status())
    }
}
