use super::Status;
use super::inputs::Source;
use super::output::Output;
use ovq::Result;

/// Run polars SQL over the tables runs, nodes, processes and threads
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq sql "SELECT app, count(*) AS n, median(balance) FROM runs GROUP BY app ORDER BY app"
  ovq sql "SELECT run_id, json_get(params, 'OMP_PLACES') AS places FROM runs" reports/"#)]
pub(super) struct Args {
    /// A SELECT statement, in quotes
    statement: String,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        self.source.start();
        self.output.target()?.table(&self.source.lake()?.sql(&self.statement)?)?;
        Ok(self.source.status())
    }
}
