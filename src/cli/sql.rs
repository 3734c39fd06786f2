use super::Status;
use super::inputs::Source;
use super::output::Output;
use crate::base::error::{Doing, Result};
use crate::query::sql::Statement;

/// Run a SELECT over the lake's tables, and your own CSV and Parquet files, as DuckDB would
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq sql "SELECT app, count(*) AS n, median(balance) FROM runs GROUP BY app ORDER BY app"
  ovq sql "SELECT run_id, json_get(params, 'OMP_PLACES') AS places FROM runs" reports/"#)]
pub(super) struct Args {
    /// A SELECT statement, in quotes; - reads it from standard input
    statement: String,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target()?;
        let text = if self.statement == "-" {
            std::io::read_to_string(std::io::stdin()).doing("read the statement")?
        } else {
            self.statement
        };
        let statement = Statement::parse(&text, &self.source.location())?;
        self.source.needs_functions(statement.needs_functions());
        target.table(&self.source.lake()?.run_statement(&statement)?)?;
        Ok(self.source.status())
    }
}
