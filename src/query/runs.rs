//! Some of a snapshot's runs: what analyses and changes start from.

use super::explain::Probe;
use super::plan::Condition;
use super::{Choice, Columns, Query, Session, versions};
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
    let specs: Vec<_> = table
        .columns()
        .into_iter()
        .filter(|spec| names.contains(&spec.name))
        .collect();
    let columns = specs.iter().map(|spec| {
        let nulls = || new_null_array(&arrow_type(spec.ty), batch.num_rows());
        (
            spec.name,
            batch
                .column_by_name(spec.name)
                .cloned()
                .unwrap_or_else(nulls),
        )
    });
    let batch = RecordBatch::try_from_iter(columns).doing("build a batch")?;
    Ok(Table::new(
        specs.into_iter().map(Heading::from).collect(),
        vec![batch],
    ))
}

#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub session: Session<'a>,
    pub choice: &'a Choice,
}

impl<'a> Chosen<'a> {
    /// What must be said of the lake's state.
    pub fn warning(self) -> Option<String> {
        self.session.source.warning()
    }

    /// Answers a query about these runs.
    pub fn query(self, text: &str) -> Result<Table> {
        self.narrowed(Query::parse(text)?)
    }

    fn narrowed(self, mut query: Query) -> Result<Table> {
        query
            .plan
            .conditions
            .extend(self.choice.conditions.iter().cloned());
        query.rows(self.session)
    }

    /// These columns of the runs, in the order of their sources. No run is an error.
    pub fn some_runs(self, columns: &[&Columns]) -> Result<Table> {
        let mut query = Query::parse("from runs sort source, run_index")?;
        let columns = columns.iter().flat_map(|columns| &columns.0);
        let named = columns.map(|column| (column.heading.name.clone(), column.typed.clone()));
        query.plan.output = named.collect();
        let runs = self.narrowed(query)?;
        match runs.is_empty() {
            true => Err(Error::not_found(runs.notes.join("; "))),
            false => Ok(runs),
        }
    }

    /// Their rows of `runs`, of which people are shown a few columns.
    pub fn runs(self) -> Result<Table> {
        let mut table = self.query("from runs sort source, run_index")?;
        table.presentation.fitting = Default::default();
        table.presentation.stand_in = Some(Box::new(
            table.projected(&super::brief_columns(LakeTable::Runs)),
        ));
        Ok(table)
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

    /// What `digest` makes of the rows that each of the `wanted` runs has in a stored table, by
    /// that run's place. It gets a row group's columns `names` with the rows of its runs, so only a
    /// few row groups are in memory at once.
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
        let of_group = |group: &RowGroup<'_>| {
            self.session.watcher.check()?;
            let batch =
                group.read(&[names, &["run_id"][..usize::from(table.is_of_profile())]].concat())?;
            let sizes = match table.is_of_profile() {
                true => group.rows_by_id(&batch)?,
                false => group.runs.iter().map(|run| run.threads).collect(),
            };
            let (mut runs, mut start) = (Vec::new(), 0);
            for (run, size) in group.runs.iter().zip(sizes) {
                let place = wanted
                    .get(&run.id)
                    .filter(|_| run.number.is_some() && size > 0);
                runs.extend(place.map(|&place| (place, start..start + size)));
                start += size;
            }
            digest(&with_columns(&batch, table, names)?, &runs)
        };
        let of_group = |group| of_group(group).map_err(|error| group.blame(error));
        let all = groups.par_iter().with_max_len(1).map(of_group);
        Ok(all
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The condition as it was written; `None` for all runs.
    pub fn condition(self) -> Option<String> {
        let conditions = self.choice.conditions.iter();
        let texts: Vec<_> = conditions
            .map(|condition| format!("({})", condition.text))
            .collect();
        (!texts.is_empty()).then(|| texts.join(" and "))
    }

    fn meeting(self, conditions: &'a [Condition]) -> Probe<'a> {
        Probe {
            session: self.session,
            table: LakeTable::Runs,
            conditions,
        }
    }

    /// Fails where the choice may be a slip that takes runs which were not meant: a negated test
    /// names what no run has, or tags that it puts in order may be versions.
    pub fn check_for_slips(self) -> Result<()> {
        versions::check_choice(self.session, &self.choice.conditions)?;
        for opposite in &self.choice.opposites {
            if !self.meeting(std::slice::from_ref(opposite)).has_rows()? {
                let message = format!(
                    "{} names what no run has, and so spares none",
                    quoted(&opposite.text)
                );
                return Err(Error::usage(message)
                    .with_details(Vec::from_iter(self.meeting(&[]).existing(opposite)?))
                    .with_hint("correct it; or add --force if it is meant"));
            }
        }
        Ok(())
    }
}
