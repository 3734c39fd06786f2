use super::Status;
use super::inputs::Source;
use super::output::Output;
use crate::{Query, Result};
use std::ffi::OsString;

/// Ask a question of the lake or, given inputs, of those reports (the word `query` is optional)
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
  ovq "from threads groupby app, is_main show mean(time_s)" reports/ --format csv"#)]
pub(super) struct Args {
    /// The question, in quotes
    pub query: OsString,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    /// For `ovq PATH`, which explains a single run, and asks about several.
    pub fn run_or_show(mut self) -> Result<Status> {
        self.source.needs_functions(true);
        let (runs, portrait) = self.source.lake()?.all().runs_or_portrait()?;
        match portrait {
            Some(portrait) => super::show::write(&self.output.target_or_chart()?, &runs, &portrait)
                .map(|()| self.source.status()),
            None => self.run(),
        }
    }

    pub fn run(mut self) -> Result<Status> {
        let (query, target) = (
            Query::parse(&self.query.to_string_lossy())?,
            self.output.target_or_chart()?,
        );
        let query = if target.is_for_people() {
            query.brief()
        } else {
            query
        };
        self.source.needs_functions(query.needs_functions());
        target.table(&self.source.lake()?.query(&query)?)?;
        Ok(self.source.status())
    }
}
