use super::Status;
use super::inputs::Source;
use super::messages;
use super::output::Output;
use crate::{Error, Query, Result};
use std::ffi::OsString;

/// Ask a question about the lake, or about some reports (you can leave out the word `query`)
#[derive(clap::Args)]
#[command(after_help = r#"Clauses, in any order:
  from runs|nodes|processes|threads|functions|thread_functions|loops
  where EXPR                  = != < <= > >=  and or not  in (...)  between  like  contains
                              is [not] null  + - * / %  abs round  year quarter month week day today
  groupby COL, ...            a column, tag.NAME or param."NAME"; `ovq columns` lists the columns
  show EXPR [as NAME], ...    count count_distinct min max sum mean median stddev p1 to p99
  having EXPR                 arg_min arg_max share
  pivot COL                   a column for each value of COL, with one aggregate
  sort COL [asc|desc], ...
  top N [by COL]              also: worst N, best N, count [by COL], distinct COL

Examples:
  ovq "groupby app"
  ovq "where app = amg and workers >= 16 groupby compiler, tag.branch"
  ovq "where balance < 0.9 show run_id, app, wasted_core_h top 10 by wasted_core_h"
  ovq "groupby app show sum(core_h)" -o cost.svg
  ovq "from threads groupby app, is_main show mean(time_s)" reports/ --format csv
  ovq "where balance < 0.8" --fail-if-any"#)]
pub(super) struct Args {
    /// The question, in quotes
    pub query: OsString,
    /// Exit with 3 if the result has a row, and with 1 if there is no run to ask about
    #[arg(long)]
    fail_if_any: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    /// For `ovq PATH`, which explains a single run, and asks about several.
    pub fn run_or_show(mut self) -> Result<Status> {
        if self.fail_if_any {
            return Err(Error::usage("--fail-if-any needs a query").with_hint(
                "put one first, as in ovq \"where balance < 0.8\" reports/ --fail-if-any",
            ));
        }
        self.source.needs_functions(true);
        let (runs, portrait) = self.source.lake()?.all().runs_or_portrait()?;
        let Some(portrait) = portrait else {
            return self.run();
        };
        super::show::write(&self.output.target_or_chart()?, &runs, &portrait)?;
        Ok(self.source.status())
    }

    pub fn run(mut self) -> Result<Status> {
        let mut query = self.parse_query()?;
        let target = self.output.target_or_chart()?;
        if self.fail_if_any && target.is_chart {
            let message =
                "--fail-if-any cannot write a chart, since a gate that passes has no rows";
            return Err(crate::Error::usage(message)
                .with_hint("draw the chart with a second command, without --fail-if-any"));
        }
        if target.is_for_people() {
            query = query.brief();
        }
        self.source.needs_functions(query.needs_functions());
        let lake = self.source.lake()?;
        let table = if self.fail_if_any {
            lake.violations(&query)?
        } else {
            lake.query(&query)?
        };
        target.table(&table)?;
        if self.fail_if_any && !table.is_empty() {
            let rows = messages::count(table.len(), "row");
            messages::say(&format!("The gate failed: the query found {rows}."));
            return Ok(Status::GateTripped);
        }
        Ok(self.source.status())
    }

    /// The hint for a mistake can offer a lake's tags. Reports are not read just for a hint.
    fn parse_query(&mut self) -> Result<Query> {
        let text = self.query.to_string_lossy();
        let mistake = match Query::parse(&text) {
            Ok(query) => return Ok(query),
            Err(mistake) => mistake,
        };
        let reads_a_lake = self.source.lake_option().is_some();
        if reads_a_lake && let Ok(lake) = self.source.lake() {
            return Query::parse_knowing(&text, &lake.member_names());
        }
        Err(mistake)
    }
}
