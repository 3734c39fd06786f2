//! Some of a snapshot's runs. Analyses and changes start from these.

use super::engine::read_stored;
use super::probe::Probe;
use super::typed::Named;
use super::{Choice, Columns, Query, Session, explain, versions};
use crate::base::error::{Doing, Error, Result, quoted};
use crate::lake::RowGroup;
use crate::model::{Run, RunId};
use crate::schema::LakeTable;
use crate::table::cells::arrow_type;
use crate::table::typed::{TypedRow, typed_row};
use crate::table::{Heading, Table};
use arrow_array::{RecordBatch, new_null_array};
use foldhash::HashMap;
use rayon::prelude::*;
use std::ops::Range;

typed_row! {
    struct Identity<'a> {
        from RunFacts { run_id: &'a str, }
    }
}

impl Table {
    /// The ids in its column `run_id`.
    pub(crate) fn run_ids(&self) -> Result<Vec<RunId>> {
        Ok(self
            .read()?
            .iter()
            .filter_map(|run: &Identity<'_>| RunId::parse(run.run_id))
            .collect())
    }
}

/// The columns `names` of `batch`. Those that its format lacks are null.
fn with_columns(batch: &RecordBatch, table: LakeTable, names: &[&str]) -> Result<Table> {
    let mut headings = Vec::new();
    let mut columns = Vec::new();
    for spec in table.columns() {
        if !names.contains(&spec.name) {
            continue;
        }
        let array = match batch.column_by_name(spec.name) {
            Some(array) => array.clone(),
            None => new_null_array(&arrow_type(spec.ty), batch.num_rows()),
        };
        headings.push(Heading::from(spec));
        columns.push((spec.name, array));
    }
    let batch = RecordBatch::try_from_iter(columns).doing("build a batch")?;
    Ok(Table::new(headings, vec![batch]))
}

/// The rows that each `wanted` run of `group` has in it, with the run's index in `wanted`.
fn rows_of_wanted_runs(
    group: &RowGroup<'_>,
    rows_per_run: &[usize],
    wanted: &HashMap<RunId, usize>,
) -> Vec<(usize, Range<usize>)> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (run, &rows) in group.runs.iter().zip(rows_per_run) {
        // A run without a number is a second copy, which does not count.
        if let Some(&index) = wanted.get(&run.id)
            && run.number.is_some()
            && rows > 0
        {
            runs.push((index, start..start + rows));
        }
        start += rows;
    }
    runs
}

/// The runs of a snapshot that meet a [`Choice`].
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub session: Session<'a>,
    pub choice: &'a Choice,
}

impl<'a> Chosen<'a> {
    /// A warning about the lake's state, if one is needed.
    pub fn warning(self) -> Option<String> {
        self.session.source.warning()
    }

    /// Answers a query about these runs.
    pub fn query(self, text: &str) -> Result<Table> {
        self.narrowed(Query::parse(text)?)
    }

    /// Runs `query` on the chosen runs only.
    fn narrowed(self, mut query: Query) -> Result<Table> {
        query
            .plan
            .conditions
            .extend(self.choice.conditions.iter().cloned());
        query.rows(self.session)
    }

    /// These columns of the runs, in the order of their sources. Fails if there is no run.
    pub fn some_runs(self, columns: &[&Columns]) -> Result<Table> {
        let mut query = Query::parse("from runs sort source, run_index")?;
        let columns = columns.iter().flat_map(|columns| &columns.0);
        let named = columns.map(|column| Named::new(&column.heading.name, column.typed.clone()));
        query.plan.output = named.collect();
        let runs = self.narrowed(query)?;
        if runs.is_empty() {
            return Err(Error::not_found(runs.notes.join("; ")));
        }
        Ok(runs)
    }

    /// Their rows of `runs`, of which people are shown a few columns.
    pub fn runs(self) -> Result<Table> {
        let mut table = self.query("from runs sort source, run_index")?;
        table.presentation.fitting = Default::default();
        let brief = table.projected(&super::brief_columns(LakeTable::Runs));
        Ok(table.with_stand_in(brief))
    }

    /// The runs with these ids, whole and in this order.
    pub fn load(self, ids: &[&str]) -> Result<Vec<Run>> {
        let ids: Vec<_> = ids.iter().filter_map(|id| RunId::parse(id)).collect();
        let mut runs = HashMap::default();
        let wanted: foldhash::HashSet<_> = ids.iter().collect();
        self.session
            .source
            .whole_runs(&|id| wanted.contains(id), &mut |id, run| {
                runs.insert(id, run);
                Ok(())
            })?;
        Ok(ids.iter().filter_map(|id| runs.remove(id)).collect())
    }

    /// The columns of `T`, for the runs with these ids. `clauses` are a query without `show`. Rows
    /// that it does not sort come as they are stored, each run's together.
    pub fn rows_of<'t, T: TypedRow<'t>>(self, clauses: &str, ids: &[&str]) -> Result<Table> {
        let query = Query::parse(&format!("{clauses} show {}", T::ITEMS.join(", ")))?;
        let mut plan = query.plan;
        if !query.asks_for_order {
            plan.sort.clear();
        }
        if ids.len() < self.session.source.run_count() {
            plan.conditions.extend(Choice::of_ids(ids).conditions);
        }
        self.session.table(&plan)
    }

    /// Calls `digest` on each row group of a stored table that has rows of the `wanted` runs, and
    /// returns its results by each run's index in `wanted`. `digest` gets the group's columns `names`,
    /// and the index and the rows of each such run. Only a few row groups are in memory at once.
    pub fn digests<T: Send>(
        self,
        (table, names): (LakeTable, &[&str]),
        wanted: &HashMap<RunId, usize>,
        digest: impl Fn(&Table, &[(usize, Range<usize>)]) -> Result<Vec<(usize, T)>> + Sync,
    ) -> Result<HashMap<usize, T>> {
        if wanted.is_empty() {
            return Ok(HashMap::default());
        }
        let source = self.session.source;
        let mut groups = source.row_groups(table, &vec![true; source.run_count()])?;
        groups.retain(|group| group.runs.iter().any(|run| wanted.contains_key(&run.id)));
        let digests: Vec<_> = groups
            .par_iter()
            .with_max_len(1)
            .map(|group| {
                self.session.watcher.check()?;
                let digests = read_stored(group, table, names).and_then(|(batch, rows_per_run)| {
                    let runs = rows_of_wanted_runs(group, &rows_per_run, wanted);
                    digest(&with_columns(&batch, table, names)?, &runs)
                });
                digests.map_err(|error| group.blame(error))
            })
            .collect::<Result<_>>()?;
        Ok(digests.into_iter().flatten().collect())
    }

    /// The condition as it was written, or `None` if all runs are chosen.
    pub fn condition(self) -> Option<String> {
        let conditions = self.choice.conditions.iter();
        let texts: Vec<_> = conditions
            .map(|condition| format!("({})", condition.text))
            .collect();
        (!texts.is_empty()).then(|| texts.join(" and "))
    }

    /// Fails if the choice likely has a typo that makes it take runs which were not meant: a negated
    /// test names what no run has, or tags that it puts in order may be versions.
    pub fn check_for_typos(self) -> Result<()> {
        let runs = Probe::all_rows(self.session, LakeTable::Runs);
        versions::check_choice(self.session, &self.choice.conditions)?;
        for opposite in &self.choice.opposites {
            if runs.meeting(std::slice::from_ref(opposite)).has_rows()? {
                continue;
            }
            let test = quoted(&opposite.text);
            let message = format!("{test} names what no run has, so it leaves no run out");
            let values = explain::describe_values(runs, opposite)?;
            return Err(Error::usage(message)
                .with_details(Vec::from_iter(values))
                .with_hint("correct the typo, or add --force if you mean it"));
        }
        Ok(())
    }
}
