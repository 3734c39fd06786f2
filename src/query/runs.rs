//! Some of a snapshot's runs: what analyses and changes start from.

use super::bind::Bound;
use super::plan::{Expr, Kind, Scalar, SortKey, Ty};
use super::syntax::Clauses;
use super::{Choice, Columns, Query, Session, explain};
use crate::base::error::{Error, ErrorKind, Result, quoted};
use crate::model::{Run, RunId};
use crate::schema::LakeTable;
use crate::table::Table;
use foldhash::HashMap;
use std::sync::Arc;

fn unless_empty(runs: Table) -> Result<Table> {
    if runs.is_empty() {
        Err(Error::new(ErrorKind::NotFound, runs.notes.join("; ")))
    } else {
        Ok(runs)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub session: &'a Session<'a>,
    pub choice: &'a Choice,
}

impl Chosen<'_> {
    /// What must be said of the lake's state.
    pub fn warning(self) -> Option<String> {
        self.session.source.warning()
    }

    /// Answers a query about these runs.
    pub fn query(self, text: &str) -> Result<Table> {
        self.narrowed(Query::parse(text)?.0)
    }

    fn narrowed(self, mut query: Bound) -> Result<Table> {
        query.conditions.extend(self.choice.conditions.iter().cloned());
        Query(query).run(self.session)
    }

    /// Every column of `runs` and the `extra` ones, in the order of the sources.
    pub fn with_columns(self, extra: &[&Columns]) -> Result<Table> {
        self.listing(extra, true)
    }

    fn listing(self, extra: &[&Columns], with_all: bool) -> Result<Table> {
        let mut query = Bound::new("", Clauses::default())?;
        let first = query
            .output
            .iter()
            .filter(|(heading, _)| matches!(heading.name.as_str(), "source" | "run_index"))
            .rev();
        let first: Vec<_> = first.map(|(_, expr)| SortKey::new(expr.clone(), false)).collect();
        query.sort.splice(..0, first);
        let replaced = if with_all { 0 } else { query.output.len() };
        query.output.splice(
            ..replaced,
            extra
                .iter()
                .flat_map(|columns| &columns.0)
                .map(|column| (column.heading.clone(), column.expr.clone())),
        );
        self.narrowed(query)
    }

    /// As [`Chosen::with_columns`], but no run is an error.
    pub fn some_runs(self, extra: &[&Columns]) -> Result<Table> {
        self.with_columns(extra).and_then(unless_empty)
    }

    /// The same without the other columns of `runs`.
    pub fn some_runs_with_only(self, columns: &[&Columns]) -> Result<Table> {
        self.listing(columns, false).and_then(unless_empty)
    }

    /// Their rows of `runs`, of which people are shown a few columns.
    pub fn runs(self) -> Result<Table> {
        let mut table = self.with_columns(&[])?;
        table.presentation.stand_in =
            Some(Box::new(table.projected(&super::brief_columns(LakeTable::Runs))));
        Ok(table)
    }

    pub fn ids(self) -> Result<Vec<RunId>> {
        Ok(self
            .query("show run_id")?
            .rows()
            .filter_map(|run| RunId::parse(run.text("run_id")))
            .collect())
    }

    /// The runs with these ids, whole and in this order.
    pub fn load(self, ids: &[&str]) -> Result<Vec<Run>> {
        let ids: Vec<_> = ids.iter().filter_map(|id| RunId::parse(id)).collect();
        let mut runs = HashMap::default();
        let wanted: foldhash::HashSet<_> = ids.iter().collect();
        self.session.source.whole_runs(&|id| wanted.contains(id), &mut |id, run| {
            runs.insert(id, run);
            Ok(())
        })?;
        Ok(ids.iter().filter_map(|id| runs.remove(id)).collect())
    }

    /// Answers a query about any table, for the runs with these ids.
    pub fn query_runs<'i>(
        self,
        text: &str,
        ids: impl IntoIterator<Item = &'i str>,
    ) -> Result<Table> {
        let ids: foldhash::HashSet<_> = ids.into_iter().map(Scalar::text).collect();
        let mut query = Query::parse(text)?.0;
        if ids.len() < self.session.source.run_count() {
            let mut among = Choice::of_id("").conditions.remove(0);
            among.test = Expr::test(Kind::Among(Arc::new(ids)), [Expr::column(0, Ty::Text)]);
            query.conditions.insert(0, among);
        }
        self.session
            .table(&query.plan(), query.output.into_iter().map(|(heading, _)| heading).collect())
    }

    /// The condition as it was written; `None` for all runs.
    pub fn condition(self) -> Option<String> {
        let texts: Vec<_> = self
            .choice
            .conditions
            .iter()
            .map(|condition| format!("({})", condition.text))
            .collect();
        (!texts.is_empty()).then(|| texts.join(" and "))
    }

    /// Fails if a number in the choice matches text that is spelled otherwise.
    pub fn check_spellings(self) -> Result<()> {
        let mut all = Bound::new("", Clauses::default())?;
        all.conditions.clone_from(&self.choice.conditions);
        match explain::other_spellings(&all, self.session)?.pop() {
            Some(found) => Err(Error::usage(found.message).with_hint(found.hint)),
            None => Ok(()),
        }
    }

    /// Fails if the choice takes every run because a negated test names what no run has.
    pub fn check_for_slip(self) -> Result<()> {
        let all = Bound::new("", Clauses::default())?;
        if self.choice.opposites.is_empty() || self.ids()?.len() < self.session.source.run_count() {
            return Ok(());
        }
        for opposite in &self.choice.opposites {
            if !explain::has_rows(all.rows(std::slice::from_ref(opposite)), self.session)? {
                let message = format!(
                    "{} names what no run has, and so would remove every run",
                    quoted(&opposite.text)
                );
                let found = explain::existing(opposite, &all.rows(&[]), self.session)?;
                return Err(Error::usage(message)
                    .with_details(Vec::from_iter(found))
                    .with_hint("correct it; or add --force if all runs are meant"));
            }
        }
        Ok(())
    }
}
