//! Runs a plan on polars. Rows come in batches, a row group each, and every step of the plan is a
//! `LazyFrame` over one batch or over all of them. docs/architecture.md says what stays ours.

mod accumulator;
mod aggregate;
mod arrays;
mod batches;
mod expression;
mod frame;
pub(crate) mod functions;
mod group;
mod join;
mod pool;
mod quantile;
mod scan;
mod sort;
mod subquery;
mod views;
mod window;
mod window_frame;

pub(crate) use arrays::type_of;

use super::plan::{Expr, Kind, Plan, Step};
use crate::base::error::Result;
use crate::base::watcher::Watcher;
use crate::lake::Source;
use crate::table::{Heading, Table};
use batches::Batches;
use expression::Lowering;
use foldhash::HashMap;
use polars::prelude::{Column, DataFrame};
use std::sync::Mutex;

/// The runs that questions are about, and what has been read of them.
pub(crate) struct Session<'a> {
    pub source: &'a dyn Source,
    watcher: &'a Watcher,
    /// The columns of `runs` that have been read.
    run_columns: Mutex<HashMap<&'static str, Column>>,
    shared_rows: Mutex<Vec<subquery::SharedRows>>,
}

/// For each column of a plan, whether a later step reads it.
type Needed = Vec<bool>;

/// Notes the columns that `exprs` read.
fn mark<'e>(needed: &mut [bool], exprs: impl IntoIterator<Item = &'e Expr>) {
    for expr in exprs {
        expr.visit(&mut |part| {
            if let Kind::Column(at) = part.kind {
                needed[at] = true;
            }
        });
    }
}

/// The columns of `input` that are needed as they are, or by `exprs`.
fn needs<'e>(input: &Plan, passed: &[bool], exprs: impl IntoIterator<Item = &'e Expr>) -> Needed {
    let mut needed = passed.to_vec();
    needed.resize(input.width(), false);
    mark(&mut needed, exprs);
    needed
}

/// The items that are needed, each with its place.
fn chosen<'i, T>(items: &'i [T], needed: &[bool]) -> Vec<(usize, &'i T)> {
    items.iter().enumerate().filter(|(at, _)| needed[*at]).collect()
}

impl<'a> Session<'a> {
    pub fn new(source: &'a dyn Source, watcher: &'a Watcher) -> Self {
        Self { source, watcher, run_columns: Mutex::default(), shared_rows: Mutex::default() }
    }

    /// All rows of `plan`, under a heading for each of its columns.
    pub fn table(&self, plan: &Plan, headings: Vec<Heading>) -> Result<Table> {
        let batches = pool::run(|| {
            let rows = self.batches(plan, &vec![true; plan.width()])?;
            rows.each(|frame| arrays::record_batches(&frame, &plan.types, &headings))
        });
        crate::base::locked(&self.shared_rows).clear();
        Ok(Table::new(headings, batches?.concat()))
    }

    /// The rows of `plan`, with the columns that are `needed`.
    fn batches<'p>(&'p self, plan: &'p Plan, needed: &[bool]) -> Result<Batches<'p>> {
        self.watcher.check()?;
        match &*plan.step {
            Step::Scan(table) => Ok(self.scan(*table, needed, &[])?.0),
            Step::Parquet(path) => scan::parquet(path, &plan.types, needed),
            Step::Values(rows) => self.values(plan, rows, needed),
            Step::Cells(columns) => Ok(Batches::of(arrays::of_cells(columns, &plan.types)?)),
            Step::Shared(input) => Ok(Batches::of(self.shared(input, needed)?)),
            Step::Filter(input, tests) => self.filter(input, tests, needed),
            Step::Extend(input, exprs) => self.extend(input, exprs, needed),
            Step::Project(input, exprs) => self.project(input, exprs, needed),
            Step::Group { input, keys, aggregates } => {
                let aggregates = chosen(aggregates, &needed[keys.len()..]);
                self.group(input, keys, &aggregates).map(Batches::of)
            }
            Step::Windows(input, windows) => {
                let windows = chosen(windows, &needed[input.width()..]);
                self.windows(input, &windows, needed).map(Batches::of)
            }
            Step::Join { left, right, kind, tests } => self.join(left, right, *kind, tests, needed),
            Step::Append(inputs) => {
                let inputs = inputs.iter().map(|input| self.batches(input, needed));
                Ok(Batches::append(inputs.collect::<Result<_>>()?))
            }
            Step::Order { input, keys, offset, limit } => {
                self.order(input, keys, *offset, *limit, needed).map(Batches::of)
            }
        }
        .map(|batches| batches.keeping(&plan.types, needed))
    }

    /// All rows of `plan` at once.
    fn collect(&self, plan: &Plan, needed: &[bool]) -> Result<DataFrame> {
        self.batches(plan, needed)?.collect()
    }

    fn values<'p>(
        &'p self,
        plan: &Plan,
        rows: &[Vec<Expr>],
        needed: &[bool],
    ) -> Result<Batches<'p>> {
        let row = |exprs: &Vec<Expr>| {
            let exprs = chosen(exprs, needed);
            let frame = Lowering::new(self, frame::blank(1)?).with_columns(&exprs)?;
            frame::keeping(&frame, &plan.types, needed)
        };
        Ok(Batches::of(frame::concat(rows.iter().map(row).collect::<Result<_>>()?)?))
    }

    fn filter<'p>(
        &'p self,
        input: &'p Plan,
        tests: &'p [Expr],
        needed: &[bool],
    ) -> Result<Batches<'p>> {
        let (rows, tests) = match &*input.step {
            Step::Scan(table) => self.scan(*table, needed, tests)?,
            _ => (self.batches(input, &needs(input, needed, tests))?, tests.to_vec()),
        };
        if tests.is_empty() {
            return Ok(rows);
        }
        let has_subquery = tests.iter().any(Expr::has_subquery);
        rows.map(move |frame| Lowering::new(self, frame).filter(&tests)).primed_if(has_subquery)
    }

    fn extend<'p>(
        &'p self,
        input: &'p Plan,
        exprs: &'p [Expr],
        needed: &[bool],
    ) -> Result<Batches<'p>> {
        let (first, mut needed) = (input.width(), needed.to_vec());
        for (at, expr) in exprs.iter().enumerate().rev() {
            if needed[first + at] {
                mark(&mut needed, [expr]);
            }
        }
        let exprs = chosen(exprs, &needed[first..]);
        Ok(self.batches(input, &needed[..first])?.map(move |mut frame| {
            for &(at, expr) in &exprs {
                frame = Lowering::new(self, frame).with_columns(&[(first + at, expr)])?;
            }
            Ok(frame)
        }))
    }

    fn project<'p>(
        &'p self,
        input: &'p Plan,
        exprs: &'p [Expr],
        needed: &[bool],
    ) -> Result<Batches<'p>> {
        let exprs = chosen(exprs, needed);
        let has_subquery = exprs.iter().any(|(_, expr)| expr.has_subquery());
        let rows = self.batches(input, &needs(input, &[], exprs.iter().map(|(_, expr)| *expr)))?;
        rows.map(move |frame| Lowering::new(self, frame).with_columns(&exprs))
            .primed_if(has_subquery)
    }
}
