use super::Status;
use super::inputs::Source;
use super::messages;
use super::output::{Output, clean_up_on_signals, spare};
use crate::Format;
use crate::base::error::{Doing, Result};
use crate::query::sql::Statement;

/// Run a SELECT in DuckDB, over the lake's tables and your own CSV and Parquet files
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq sql "SELECT app, count(*) AS n, median(balance) FROM runs GROUP BY app ORDER BY app"
  ovq sql "SELECT run_id, json_get(params, 'OMP_PLACES') AS places FROM runs" reports/
  ovq sql "PIVOT runs ON compiler USING median(balance) GROUP BY app"
  ovq sql --views -o views.sql"#)]
pub(super) struct Args {
    /// A SELECT statement, in quotes; - reads it from standard input
    #[arg(required_unless_present = "views")]
    statement: Option<String>,
    /// Print the statements that give DuckDB all seven tables of the lake, and json_get
    #[arg(long, conflicts_with_all = ["statement", "inputs", "files_from", "format"])]
    views: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        if self.views {
            return self.print_views();
        }
        let target = self.output.target()?;
        let mut text = self.statement.unwrap_or_default();
        if text == "-" {
            spare(["-".into()]);
            text = std::io::read_to_string(std::io::stdin()).doing("read the statement")?;
        }
        clean_up_on_signals();
        let statement = Statement::parse(&text, &messages::watcher())?;
        if self.output.output.is_some() {
            spare(statement.files(&messages::watcher())?);
        }
        self.source.needs_functions(statement.needs_functions());
        let result = self.source.lake()?.run_statement(&statement)?;
        target.table(&result)?;
        Ok(self.source.status())
    }

    fn print_views(mut self) -> Result<Status> {
        // The views are plain text, whatever the file's name says.
        self.output.format = Some(Format::Table);
        let target = self.output.target()?;
        target.text(&self.source.lake()?.views()?)?;
        Ok(Status::Done)
    }
}
