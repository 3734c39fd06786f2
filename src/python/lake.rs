//! The calls of `ovq.Lake`.

use super::gate::{GateArguments, GateCounts};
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

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct IngestFlags {
    functions: bool,
    replace: bool,
    force: bool,
    restore: bool,
    dry_run: bool,
    compact: bool,
}

/// The counts of `ovq.Ingested`. Python gets them as a dict.
#[derive(IntoPyObject)]
struct IngestCounts {
    added: usize,
    replaced: usize,
    duplicates: usize,
    enriched: usize,
    threads: usize,
    removed: usize,
}

/// The keywords that say which runs match, and by what they are judged.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct CriteriaArguments {
    keys: Option<String>,
    metric: Option<String>,
    better: Option<String>,
}

impl CriteriaArguments {
    fn parse(&self) -> Result<Criteria> {
        let better = self.better.as_deref().map(str::parse).transpose()?;
        Criteria::parse(self.keys.as_deref(), self.metric.as_deref(), better)
    }
}

/// What `show` says about a run. Python gets it as a dict.
#[derive(IntoPyObject)]
struct Explanation {
    text: String,
    reading: Vec<String>,
    chart: String,
}

impl Lake {
    /// Calls `work` on the lake, which must exist by now.
    fn work_on<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, |watcher| work(&self.0.watched(watcher).existing()?))
    }

    /// Calls `work`, which gives a table and something else. The table's notes become warnings.
    fn answer<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<(Table, T)> + Send,
    ) -> PyResult<(Rows, T)> {
        let (table, extra) = self.work_on(py, work)?;
        for note in table.notes() {
            super::warn(py, note)?;
        }
        Ok((Rows::from_table(table), extra))
    }

    /// As [`Lake::answer`], for `work` that gives only a table.
    fn rows(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&crate::Lake) -> Result<Table> + Send,
    ) -> PyResult<Rows> {
        let (rows, ()) = self.answer(py, |lake| Ok((work(lake)?, ())))?;
        Ok(rows)
    }
}

#[pymethods]
impl Lake {
    #[new]
    fn new(py: Python<'_>, location: PathBuf) -> PyResult<Self> {
        detached(py, |_| crate::Lake::open_or_new(location).map(Self))
    }

    fn ingest(
        &self,
        py: Python<'_>,
        inputs: Inputs,
        labels: LabelArguments,
        condition: Option<&str>,
        flags: IngestFlags,
    ) -> PyResult<(IngestCounts, Vec<Refusal>)> {
        detached(py, |watcher| {
            let lake = self.0.watched(watcher);
            let read = labels.options(watcher)?.functions(flags.functions);
            let options = IngestOptions(crate::lake::add::Mode {
                replace: flags.replace,
                force: flags.force,
                restore: flags.restore,
                dry_run: flags.dry_run,
                compact: flags.compact,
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
            let counts = IngestCounts {
                added: done.added,
                replaced: done.replaced,
                duplicates: done.duplicates,
                enriched: done.enriched,
                threads: done.threads,
                removed: done.removed,
            };
            Ok((counts, refusals(&reports)))
        })
    }

    /// Returns the summary as JSON, and as text.
    fn info(&self, py: Python<'_>) -> PyResult<(String, String)> {
        let info = self.work_on(py, crate::Lake::info)?;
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
        // The table is opened once now, so that a mistake or a warning comes at the call.
        let table = self.work_on(py, |lake| {
            lake.table(name).and_then(|_| LakeTable::named(name))
        })?;
        let lake = self.0.clone();
        Ok(Rows::stream(table, move || lake.table(table.name())))
    }

    fn files(&self, py: Python<'_>, table: &str) -> PyResult<Vec<String>> {
        self.work_on(py, |lake| lake.files(table))
    }

    #[expect(clippy::too_many_arguments, reason = "the package names them")]
    fn compare(
        &self,
        py: Python<'_>,
        sides: [String; 2],
        criteria: CriteriaArguments,
        last: Option<usize>,
        by_function: bool,
        by_loop: bool,
        gate: GateArguments,
    ) -> PyResult<(Rows, GateCounts)> {
        self.answer(py, |lake| {
            let options = CompareOptions {
                criteria: criteria.parse()?,
                last: last.map(|runs| runs.max(1)),
                tolerance: gate.tolerance()?,
                fails_unmatched: false,
                side_names: Some(sides.clone()),
                by_function,
                by_loop,
            };
            let [a, b] = &sides;
            let outcome = lake
                .select(a)
                .and_then(|a| a.compare(&lake.select(b)?, &options));
            let found = gate.reporting_errors("compare", options.requirement(), outcome)?;
            let table = gate.conclude(found.table(), found.gate(), lake)?;
            let worse = options
                .tolerance
                .map(|percent| found.worse_by_more_than(percent));
            let counts = GateCounts {
                worse: worse.unwrap_or(0),
                unmatched: found.unmatched(),
                judged: found.judged(),
                unjudged: found.unjudged(),
            };
            Ok((table, counts))
        })
    }

    #[expect(clippy::too_many_arguments, reason = "the package names them")]
    fn advise(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        keys: Option<&str>,
        along: Option<&str>,
        top: Option<usize>,
        all: bool,
        mended: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let options = AdviseOptions {
                keys: Columns::parse_if_given(keys)?,
                along: along.map(Along::parse).transpose()?,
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
        criteria: CriteriaArguments,
        overall: bool,
    ) -> PyResult<Rows> {
        self.rows(py, |lake| {
            let options = RankOptions {
                criteria: criteria.parse()?,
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
        self.work_on(py, |lake| {
            crate::api::outputs::check_output(&path, &[])?;
            let options = crate::ReportOptions::parse(keys, along, all)?;
            let page = lake.matching(condition)?.report_with(&options)?;
            crate::store::destination::write_file(&path, |out| {
                out.write_all(page.as_bytes()).doing("write the report")
            })
        })
    }

    /// Returns the rows and their chart.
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

    /// Returns the rows, the gate's counts and the chart.
    fn trend(
        &self,
        py: Python<'_>,
        condition: Option<&str>,
        criteria: CriteriaArguments,
        along: Option<&str>,
        since: Option<String>,
        gate: GateArguments,
    ) -> PyResult<(Rows, GateCounts, String)> {
        let (rows, (counts, chart)) = self.answer(py, |lake| {
            let options = TrendOptions {
                criteria: criteria.parse()?,
                along: along.map(Along::parse).transpose()?,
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
            let counts = GateCounts {
                worse: worse.unwrap_or(0),
                unmatched: 0,
                judged: found.judged(),
                unjudged: found.unjudged(),
            };
            Ok((table, (counts, chart)))
        })?;
        Ok((rows, counts, chart))
    }

    fn show(&self, py: Python<'_>, run: &str) -> PyResult<(Rows, Explanation)> {
        self.answer(py, |lake| {
            let selection = lake.select(run)?;
            let (row, portrait) = selection.runs_or_portrait()?;
            let portrait = match portrait {
                Some(portrait) => portrait,
                // There are several runs, and `show` fails with an error that says so.
                None => selection.show()?,
            };
            let explanation = Explanation {
                text: portrait.to_string(),
                reading: portrait.reading(),
                chart: report::run::file(&portrait)?,
            };
            Ok((row, explanation))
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
            let mut labels = labels.labels()?;
            for key in &untags {
                labels = labels.untag(key);
            }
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
        self.work_on(py, |lake| {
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
        self.work_on(py, |lake| lake.compact().map(drop))
    }
}
