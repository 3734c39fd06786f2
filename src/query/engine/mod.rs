//! Runs a plan on a snapshot of the lake. Rows stream through it a row group at a time, in
//! parallel, as polars series; only sorts, windows and one side of a join hold all their rows.

mod accumulator;
mod arrays;
mod evaluate;
mod frame;
pub(crate) mod functions;
mod group;
mod join;
mod numbering;
mod scan;
mod sort;
mod stream;
mod subquery;
mod vector;
mod views;
mod window;

pub(crate) use arrays::type_of;

use super::plan::{Expr, Kind, Plan, Scalar, Step, SubqueryUse};
use crate::base::error::Result;
use crate::base::watcher::Watcher;
use crate::lake::Snapshot;
use crate::schema::Level;
use crate::table::{Heading, Table};
use foldhash::HashMap;
use frame::Frame;
use std::sync::{Arc, Mutex};
use stream::Stream;
use vector::Vector;

/// A table, and those of its columns that come from `runs`.
type RunColumns = (Level, Vec<&'static str>);
/// A subquery's plan, by its address, and its parameters.
type Question = (usize, Vec<Scalar>);

/// One snapshot, and what has been read of it.
pub(crate) struct Session<'a> {
    pub snapshot: &'a Snapshot,
    watcher: &'a Watcher,
    runs: Mutex<HashMap<RunColumns, Arc<Vec<Frame>>>>,
    answers: Mutex<HashMap<Question, Arc<subquery::Answer>>>,
}

impl<'a> Session<'a> {
    pub fn new(snapshot: &'a Snapshot, watcher: &'a Watcher) -> Self {
        Self { snapshot, watcher, runs: Mutex::default(), answers: Mutex::default() }
    }

    /// All rows of `plan`, under a heading for each of its columns.
    pub fn table(&self, plan: &Plan, headings: Vec<Heading>) -> Result<Table> {
        let execution = Execution { session: self, parameters: &[] };
        let frames =
            execution.stream(plan, &vec![true; plan.width()]).and_then(|stream| stream.frames());
        // They are known by address, which holds only while the plan lives.
        crate::base::locked(&self.answers).clear();
        arrays::table(&frames?, &plan.types, headings)
    }
}

/// A plan's run. A subquery's has the values that it takes from the outer row.
struct Execution<'a> {
    session: &'a Session<'a>,
    parameters: &'a [Scalar],
}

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
fn needs<'e>(
    input: &Plan,
    passed: &[bool],
    exprs: impl IntoIterator<Item = &'e Expr>,
) -> Vec<bool> {
    let mut needed: Vec<_> =
        (0..input.width()).map(|at| passed.get(at).copied().unwrap_or(false)).collect();
    mark(&mut needed, exprs);
    needed
}

/// `Some` for each item that is needed.
fn chosen<'i, T>(items: &'i [T], needed: &[bool]) -> Vec<Option<&'i T>> {
    items.iter().zip(needed).map(|(item, is_needed)| is_needed.then_some(item)).collect()
}

impl<'a> Execution<'a> {
    /// The rows of `plan`, with at least the columns that are `needed`.
    fn stream(&'a self, plan: &'a Plan, needed: &[bool]) -> Result<Stream<'a>> {
        self.session.watcher.check()?;
        let whole = |frame| Stream::of(frame, &plan.types);
        match &*plan.step {
            Step::Scan(level) => self.scan(plan, *level, needed, &[]),
            Step::Parquet(path) => self.parquet(plan, path, needed),
            Step::Values(rows) => self.values(plan, rows).map(whole),
            Step::Cells(columns) => {
                let vectors = columns
                    .iter()
                    .zip(&plan.types)
                    .map(|(cells, &ty)| Some(Vector::of(ty, cells.iter().map(Scalar::value))));
                Ok(whole(Frame {
                    rows: columns.first().map_or(0, Vec::len),
                    columns: vectors.collect(),
                }))
            }
            Step::Filter(input, tests) => self.filter(input, tests, needed),
            Step::Extend(input, exprs) => self.extend(plan, input, exprs, needed),
            Step::Project(input, exprs) => {
                let exprs = chosen(exprs, needed);
                self.answer_ahead(exprs.iter().flatten().copied());
                let rows =
                    self.stream(input, &needs(input, &[], exprs.iter().flatten().copied()))?;
                Ok(rows.map(&plan.types, move |frame| {
                    let columns = exprs
                        .iter()
                        .map(|expr| expr.map(|expr| self.evaluate(expr, &frame)).transpose());
                    Ok(Frame { rows: frame.rows, columns: columns.collect::<Result<_>>()? })
                }))
            }
            Step::Group { input, keys, aggregates } => {
                let aggregates = chosen(aggregates, &needed[keys.len()..]);
                let exprs = keys
                    .iter()
                    .chain(aggregates.iter().flatten().flat_map(|aggregate| aggregate.exprs()));
                self.group(&self.stream(input, &needs(input, &[], exprs))?, keys, &aggregates)
                    .map(whole)
            }
            Step::Windows(input, windows) => {
                let windows = chosen(windows, &needed[input.width()..]);
                let mut read = needs(input, needed, []);
                for window in windows.iter().flatten() {
                    mark(&mut read, (*window).clone().exprs_mut().into_iter().map(|expr| &*expr));
                }
                let mut frame = self.stream(input, &read)?.collect()?;
                for window in windows {
                    let column = window.map(|window| self.window(window, &frame)).transpose()?;
                    frame.columns.push(column);
                }
                Ok(whole(frame))
            }
            Step::Join { left, right, kind, tests } => {
                self.join(plan, (left, right), *kind, tests, needed)
            }
            Step::Append(inputs) => {
                let streams = inputs.iter().map(|input| self.stream(input, needed));
                Ok(Stream::append(streams.collect::<Result<_>>()?, &plan.types))
            }
            Step::Order { input, keys, offset, limit } => {
                let rows =
                    self.stream(input, &needs(input, needed, keys.iter().map(|key| &key.expr)))?;
                self.order(&rows, keys, *offset, *limit).map(whole)
            }
        }
    }

    /// Runs the subqueries that do not depend on a row, before several threads all want them.
    fn answer_ahead<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            expr.visit(&mut |part| {
                if let Kind::Subquery(subquery) = &part.kind
                    && part.operands.len()
                        == usize::from(matches!(subquery.usage, SubqueryUse::Any(_)))
                {
                    // A failure shows again where the answer is needed.
                    let _ = self.session.answer(subquery, Vec::new());
                }
            });
        }
    }

    fn values(&self, plan: &Plan, rows: &[Vec<Expr>]) -> Result<Frame> {
        let row = |exprs: &Vec<Expr>| {
            Ok(Frame {
                rows: 1,
                columns: self.evaluate_all(exprs, &Frame::unit())?.into_iter().map(Some).collect(),
            })
        };
        Frame::concat(rows.iter().map(row).collect::<Result<_>>()?, &plan.types)
    }

    fn filter(&'a self, input: &'a Plan, tests: &'a [Expr], needed: &[bool]) -> Result<Stream<'a>> {
        self.answer_ahead(tests);
        let read = needs(input, needed, tests);
        let rows = match &*input.step {
            Step::Scan(level) => self.scan(input, *level, &read, tests)?,
            _ => self.stream(input, &read)?,
        };
        let needed = needed.to_vec();
        Ok(rows.map(&input.types, move |frame| {
            let passing = self.passing(tests, &frame)?;
            let frame = frame.keeping(&needed);
            if passing.len() == frame.rows { Ok(frame) } else { frame.take(&passing) }
        }))
    }

    fn extend(
        &'a self,
        plan: &Plan,
        input: &'a Plan,
        exprs: &'a [Expr],
        needed: &[bool],
    ) -> Result<Stream<'a>> {
        let mut needed = needed.to_vec();
        for (at, expr) in exprs.iter().enumerate().rev() {
            if needed[input.width() + at] {
                mark(&mut needed, [expr]);
            }
        }
        let exprs = chosen(exprs, &needed[input.width()..]);
        Ok(self.stream(input, &needed[..input.width()])?.map(&plan.types, move |mut frame| {
            for expr in &exprs {
                let column = expr.map(|expr| self.evaluate(expr, &frame)).transpose()?;
                frame.columns.push(column);
            }
            Ok(frame)
        }))
    }
}
