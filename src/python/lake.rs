//! The calls of `ovq.Lake`.

use super::gate::GateArguments;
use super::rows::Rows;
use super::{Inputs, LabelArguments, Refusal, detached, refusals, tell_all};
use crate::analysis::criteria::Criteria;
use crate::analysis::matching::Along;
use crate::analysis::scaling::Study;
use crate::base::error::Doing;
use crate::query::Columns;
use crate::render::report::{self, curves, histories};
use crate::schema::LakeTable;
use crate::{
    AdviseOptions, CompareOptions, IngestOptions, Query, RankOptions, Result, ScalingOptions,
    Table, TrendOptions,
};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "ovq._native")]
pub(super) struct Lake(crate::Lake);

/// Added, replaced, duplicates, enriched, threads and removed.
type Counts = [usize; 6];

/// The metric, and which way it is better.
type Metric = (Option<String>, Option<String>);

fn criteria(keys: Option<&str>, (column, better): &Metric) -> Result<Criteria> {
    Criteria::parse(
        keys,
        column.as_deref(),
        better.as_deref().map(str::parse).transpose()?,
    )
}

type Explanation = (String, Vec<String>, String);

impl Lake {
    /// Works on the lake, which must exist by now.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, |watcher| work(&self.0.watched(watcher).existing()?))
    }

    /// The same for an answer, whose notes become warnings.
    fn answer<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<(Table, T)> + Send,
    ) -> PyResult<(Rows, T)> {
        let (table, besides) = self.with(py, work)?;
        table
            .notes()
            .iter()
            .try_for_each(|note| super::warn(py, note))?;
        Ok((Rows::of(table), besides))
    }

    fn rows(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<Table> + Send,
    ) -> PyResult<Rows> {
        Ok(self.answer(py, |lake| Ok((work(lake)?, ())))?.0)
    }
}

#[pymethods]
impl Lake {
    #[new]
    fn new(py: Python<'_>, location: PathBuf) -> PyResult<Self> {
        detached(py, |_| crate::Lake::open_or_new(location).map(Self))
    }

    /// `flags` are functions, replace, force, dry_run, compact and restore.
    fn ingest(
        &self,
        py: Python<'_>,
        inputs: Inputs,
        labels: LabelArguments,
        condition: Option<&str>,
        flags: [bool; 6],
    ) -> PyResult<(Counts, Vec<Refusal>)> {
        let [functions, replace, force, dry_run, compact, restore] = flags;
        detached(py, |watcher| {
            let (lake, read) = (
                self.0.watched(watcher),
                labels.options(watcher)?.functions(functions),
            );
            let options = IngestOptions(crate::lake::add::Mode {
                replace,
                force,
                restore,
                dry_run,
                compact,
            });
            let mut reports = match (&inputs, condition) {
                (Inputs::Named(paths), None) => lake.read_new(paths, &read, &options)?,
                (Inputs::Named(paths), Some(_)) => {
                    crate::Reports::read_to_ingest(paths, &read, None)?
                }
                _ => inputs.read(&read)?,
            };
            if let Some(condition) = condition {
                tell_all(watcher, &reports.retain(condition)?);
            }
            let done = lake.ingest(&reports, &options)?;
            tell_all(watcher, reports.warnings());
            tell_all(watcher, &done.warnings);
            if done.removed > 0 {
                let runs = crate::base::error::counted(done.removed, "removed run");
                watcher.tell(&format!(
                    "skipped {runs}; restore=True stores such runs again"
                ));
            }
            let counts = [
                done.added,
                done.replaced,
                done.duplicates,
                done.enriched,
                done.threads,
                done.removed,
            ];
            Ok((counts, refusals(&reports)))
        })
    }

    /// As JSON, and as text.
    fn info(&self, py: Python<'_>) -> PyResult<(String, String)> {
        let info = self.with(py, crate::Lake::info)?;
        for note in &info.notes {
            super::warn(py, note)?;
        }
        Ok((info.to_json(), info.to_string()))
    }

    fn query(&self, py: Python<'_>, text: &str, fail_if_any: bool) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let query =
                Query::parse(text).or_else(|_| Query::parse_knowing(text, &lake.member_names()))?;
            if fail_if_any {
                lake.violations(&query)
            } else {
                lake.query(&query)
            }
        })
    }

    fn sql(&self, py: Python<'_>, statement: &str) -> PyResult<Rows> {
        self.rows(py, |lake| lake.sql(statement))
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Rows> {
        // Tried once now, so that a mistake or a warning comes at the call.
        let table = self.with(py, |lake| {
            lake.table(name).and_then(|_| LakeTable::named(name))
        })?;
        let lake = self.0.clone();
        Ok(Rows::stream(table, move || lake.table(table.name())))
    }

    fn files(&self, py: Python<'_>, table: &str) -> PyResult<Vec<String>> {
        self.with(py, |lake| lake.files(table))
    }

    /// It also counts the pairs that fail the gate, the unmatched runs, and the pairs that were
    /// judged and were not.
    #[expect(clippy::too_many_arguments, reason = "the package names them")]
    fn compare(
        &self,
        py: Python<'_>,
        sides: [String; 2],
        keys: Option<&str>,
        metric: Metric,
        last: Option<usize>,
        detail: [bool; 2],
        gate: GateArguments,
    ) -> PyResult<(Rows, [usize; 4])> {
        self.answer(py, |lake| {
            let [by_function, by_loop] = detail;
            let options = CompareOptions {
                criteria: criteria(keys, &metric)?,
                last: last.map(|runs| runs.max(1)),
                tolerance: gate.tolerance()?,
                fails_unmatched: false,
                side_names: Some(sides.clone()),
                by_function,
                by_loop,
            };
            let compare = || {
                lake.select(&sides[0])?
                    .compare(&lake.select(&sides[1])?, &options)
            };
            let found = gate.reporting_errors("compare", options.requirement(), compare())?;
            let table = gate.conclude(found.table(), found.gate(), lake)?;
            let worse = options
                .tolerance
                .map(|percent| found.worse_by_more_than(percent));
            let counts = [
                worse.unwrap_or(0),
                found.unmatched(),
                found.judged(),
                found.unjudged(),
            ];
            Ok((table, counts))
        })
    }

    fn advise(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        columns: (Option<String>, Option<String>),
        top: Option<usize>,
        all: bool,
        mended: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let (keys, along) = columns;
            let keys = Columns::parse_if_given(keys.as_deref())?;
            let options = AdviseOptions {
                keys,
                along: along.as_deref().map(Along::parse).transpose()?,
                top,
                counts_all: all,
                lists_fixes: mended,
            };
            lake.matching(condition)?.advise(&options)
        })
    }

    fn rank(
        &self,
        py: Python<'_>,
        candidates: &str,
        condition: Option<&str>,
        keys: Option<&str>,
        metric: Metric,
        overall: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let options = RankOptions {
                criteria: criteria(keys, &metric)?,
                overall,
            };
            lake.matching(condition)?.rank(candidates, &options)
        })
    }

    fn report(
        &self,
        py: Python<'_>,
        path: PathBuf,
        condition: Option<&str>,
        keys: Option<&str>,
        along: Option<&str>,
        all: bool,
    ) -> PyResult<()> {
        self.with(py, |lake| {
            crate::api::outputs::check_output(&path, &[])?;
            let options = crate::ReportOptions::parse(keys, along, all)?;
            let page = lake.matching(condition)?.report_with(&options)?;
            crate::store::destination::write_file(&path, |out| {
                out.write_all(page.as_bytes()).doing("write the report")
            })
        })
    }

    /// Also the chart.
    fn scaling(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        keys: Option<&str>,
        weak: bool,
        baseline: Option<&str>,
    ) -> PyResult<(Rows, String)> {
        self.answer(py, |lake| {
            let study = Study {
                keys: Columns::parse_if_given(keys)?,
                is_weak: weak,
            };
            let baseline = baseline.map(|run| lake.select(run)).transpose()?;
            let options = ScalingOptions { study, baseline };
            lake.matching(condition)?
                .scaling_and(&options, curves::file)
        })
    }

    /// Also the same counts as of `compare`, and the chart. `order` is the column, and the place that the gate
    /// begins at.
    fn trend(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        keys: Option<&str>,
        order: (Option<String>, Option<String>),
        metric: Metric,
        gate: GateArguments,
    ) -> PyResult<(Rows, ([usize; 4], String))> {
        self.answer(py, |lake| {
            let (along, since) = order;
            let options = TrendOptions {
                criteria: criteria(keys, &metric)?,
                along: along.as_deref().map(Along::parse).transpose()?,
                since,
                tolerance: gate.tolerance()?,
                fails_unjudged: false,
            };
            let outcome = lake
                .matching(condition)?
                .trend_and(&options, histories::file);
            let (found, chart) = gate.reporting_errors("trend", options.requirement(), outcome)?;
            let table = gate.conclude(found.table(), found.gate(), lake)?;
            let worse = options
                .tolerance
                .map(|percent| found.worse_by_more_than(percent));
            let counts = [worse.unwrap_or(0), 0, found.judged(), found.unjudged()];
            Ok((table, (counts, chart)))
        })
    }

    /// The run's row, its portrait as text, its reading and its chart.
    fn show(&self, py: Python<'_>, run: &str) -> PyResult<(Rows, Explanation)> {
        self.answer(py, |lake| {
            let selection = lake.select(run)?;
            let (row, portrait) = selection.runs_or_portrait()?;
            let portrait = portrait.map_or_else(|| selection.show(), Ok)?;
            Ok((
                row,
                (
                    portrait.to_string(),
                    portrait.reading(),
                    report::run::file(&portrait)?,
                ),
            ))
        })
    }

    fn label(
        &self,
        py: Python<'_>,
        condition: &str,
        labels: LabelArguments,
        untags: Vec<String>,
        dry_run: bool,
        force: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let labels = untags
                .iter()
                .fold(labels.labels()?, |labels, key| labels.untag(key));
            lake.select(condition)?.force(force).label(&labels, dry_run)
        })
    }

    fn label_by_rules(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        config: PathBuf,
        dry_run: bool,
        force: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let runs = lake.matching(condition)?.force(force);
            runs.label_by_rules(&crate::Config::read(config)?, dry_run)
        })
    }

    fn remove(&self, py: Python<'_>, condition: &str, force: bool) -> PyResult<usize> {
        self.with(py, |lake| {
            lake.finish_interrupted_write()?;
            let runs = lake.select(condition)?.force(force).runs_to_change()?;
            if runs.is_empty() {
                Ok(0)
            } else {
                lake.remove(runs.rows().filter_map(|run| run.get("run_id")?.as_str()))
            }
        })
    }

    fn compact(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |lake| lake.compact().map(drop))
    }
}
