//! Some of a lake's runs, chosen by a condition or an id.

use super::functions::like;
use super::plan::{Condition, Plan, condition};
use super::scope::{Place, Scope};
use super::syntax::Clauses;
use super::{Query, clauses, defaults};
use crate::base::error::{Error, ErrorKind, Result, quoted};
use crate::lake::Lake;
use crate::schema::Level;
use crate::table::{Table, names};
use polars::prelude::{Expr, col};

/// Runs to show, compare, chart or remove. They are looked up anew by each call.
#[derive(Clone)]
pub struct Selection {
    pub(crate) lake: Lake,
    conditions: Vec<Condition>,
}

/// Columns of `runs`, tags or expressions that an option names.
#[derive(Clone, Default)]
pub(crate) struct Columns(Vec<(String, Expr)>);

impl Columns {
    pub fn parse(text: &str) -> Result<Self> {
        Self::compile(text, false)
    }

    /// As [`Columns::parse`], but each must be a number.
    pub fn parse_numbers(text: &str) -> Result<Self> {
        Self::compile(text, true)
    }

    fn compile(text: &str, as_numbers: bool) -> Result<Self> {
        let mut scope = Scope::new(text, Level::Runs);
        let mut columns = Vec::new();
        for item in clauses::items(text)? {
            let typed = if as_numbers {
                scope.number(&item.node, Place::Rows)
            } else {
                scope.compile(&item.node, Place::Rows)
            }?;
            let name = Level::Runs
                .column(&item.name.to_lowercase())
                .map_or(item.name, |spec| spec.name.to_owned());
            columns.push((name, typed.expr));
        }
        Ok(Self(columns))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl Lake {
    /// Every run.
    pub fn all(&self) -> Selection {
        Selection { lake: self.clone(), conditions: Vec::new() }
    }

    /// The runs that meet a condition such as `compiler = gcc`, or the one whose id starts with
    /// these hex digits.
    pub fn select(&self, text: &str) -> Result<Selection> {
        let prefix = text.trim().to_lowercase();
        if !prefix.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return self.select_id(&prefix);
        }
        let mut scope = Scope::new(text, Level::Runs);
        let conditions = clauses::condition(text)?
            .conjuncts()
            .into_iter()
            .map(|node| condition(&mut scope, node))
            .collect::<Result<_>>();
        let about_runs = |error: Error| match error.hint() {
            Some(hint) if hint.contains("needs `from") => error.with_hint(
                "this chooses whole runs: `ovq columns \"from runs\"` lists their columns",
            ),
            _ => error,
        };
        Ok(Selection { lake: self.clone(), conditions: conditions.map_err(about_runs)? })
    }

    fn select_id(&self, prefix: &str) -> Result<Selection> {
        let test = like(col("run_id"), &format!("{prefix}%"));
        let condition = Condition { text: prefix.to_owned(), test, subject: None, sought: None };
        let selection = Selection { lake: self.clone(), conditions: vec![condition] };
        let found = selection.query("show run_id")?;
        match found.len() {
            1 => Ok(selection),
            0 => Err(Error::new(
                ErrorKind::NotFound,
                format!("no run's id starts with {}", quoted(prefix)),
            )
            .with_hint("ovq \"show run_id, app, source\" lists the runs")),
            several => {
                let ids: Vec<_> = found
                    .rows()
                    .take(5)
                    .filter_map(|row| row.text("run_id").get(..(prefix.len() + 2).clamp(8, 32)))
                    .collect();
                Err(Error::usage(format!(
                    "{} is ambiguous: {several} runs' ids start with it",
                    quoted(prefix)
                ))
                .with_hint(format!("give more digits, as in {}", ids.join(", "))))
            }
        }
    }
}

impl Selection {
    /// Their rows of `runs`. If there are none, [`Table::notes`] says why.
    pub fn runs(&self) -> Result<Table> {
        let mut table = self.with_columns(&[])?;
        table.look.stand_in = Some(Box::new(table.projected(&names(defaults::brief(Level::Runs)))));
        Ok(table)
    }

    pub(crate) fn query(&self, text: &str) -> Result<Table> {
        self.narrowed(Query::parse(text)?)
    }

    fn narrowed(&self, mut query: Query) -> Result<Table> {
        query.0.conditions.extend(self.conditions.iter().cloned());
        self.lake.query(&query)
    }

    /// Every column of `runs` and the `extra` ones, in the order of the sources.
    pub(crate) fn with_columns(&self, extra: &[&Columns]) -> Result<Table> {
        let mut plan = Plan::new("", Clauses::default())?;
        plan.sort.splice(..0, ["source", "run_index"].map(|name| (col(name), false)));
        plan.output.splice(..0, extra.iter().flat_map(|columns| columns.0.iter().cloned()));
        self.narrowed(Query(plan))
    }

    /// As [`Selection::with_columns`], but no run is an error.
    pub(crate) fn some_runs(&self, extra: &[&Columns]) -> Result<Table> {
        let table = self.with_columns(extra)?;
        if table.is_empty() {
            Err(Error::new(ErrorKind::NotFound, table.notes.join("; ")))
        } else {
            Ok(table)
        }
    }
}
