//! What to mend first: the findings of each run, summed over groups of runs and ranked.

use super::diagnosis::{self, Diagnosis, Fault, Figures, Finding};
use super::groups;
use super::run::{self, RunRow};
use crate::analysis::run::Run;
use crate::base::error::{Result, counted};
use crate::query::{Chosen, Columns};
use crate::table::Table;
use std::collections::BTreeMap;

/// Options of [`Selection::advise`](crate::Selection::advise).
#[derive(Clone, Default)]
pub struct AdviseOptions {
    keys: Option<Columns>,
    pub(crate) top: Option<usize>,
}

impl AdviseOptions {
    /// Sums over the runs that agree in these comma-separated columns or tags, and not in `app`.
    pub fn by(self, columns: &str) -> Result<Self> {
        Ok(Self { keys: Some(Columns::parse(columns)?), ..self })
    }

    /// Keeps only the first `count` findings.
    #[must_use]
    pub fn top(self, count: usize) -> Self {
        Self { top: Some(count), ..self }
    }
}

/// One finding, in all the runs of a group that have it.
pub(crate) struct Advice<'a> {
    /// As it is in `worst_run`.
    pub finding: &'a Finding,
    /// The run that would gain most.
    pub worst_run: Run<'a>,
    pub runs: usize,
    pub gain_core_h: Option<f64>,
    pub gain_pct: Option<f64>,
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    /// The largest gain first.
    pub advice: Vec<Advice<'a>>,
    pub gaps: Vec<Gap>,
}

/// What could not be looked at in some runs, for want of files.
pub(crate) struct Gap {
    pub what: &'static str,
    pub runs: usize,
    pub files: &'static str,
}

impl Gap {
    pub fn sentence(&self, all: usize) -> String {
        format!(
            "could not look at {} in {} of {}; keep {}",
            self.what,
            self.runs,
            counted(all, "run"),
            self.files
        )
    }
}

/// Calls `present` with the findings.
pub(crate) fn advise<T>(
    chosen: Chosen<'_>,
    options: &AdviseOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    let keys = options.keys.clone().map_or_else(|| Columns::parse("app"), Ok)?;
    let table = run::table(chosen, &[&keys, &Columns::of::<Figures<'_>>()?])?;
    let runs = run::read(chosen, &table)?;
    let diagnoses = diagnosis::diagnose(chosen, &runs, &table.read()?)?;
    Ok(present(Findings::of(&table, &runs, &diagnoses, keys.names())))
}

impl<'a> Findings<'a> {
    /// There is a diagnosis for each of `runs`.
    pub fn of(
        table: &'a Table,
        runs: &'a [RunRow<'a>],
        diagnoses: &'a [Diagnosis],
        keys: Vec<String>,
    ) -> Self {
        let groups = groups::group(runs, &keys).into_iter();
        let mut advice: Vec<_> = groups.flat_map(|runs| of_group(&runs, diagnoses)).collect();
        let gain = |advice: &Advice<'_>| advice.gain_core_h.unwrap_or(-1.0);
        advice.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        Self { runs: table, keys, advice, gaps: gaps(runs, diagnoses) }
    }
}

fn of_group<'a>(runs: &[Run<'a>], diagnoses: &'a [Diagnosis]) -> Vec<Advice<'a>> {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for &run in runs {
        for finding in &diagnoses[run.index].findings {
            let place = finding.location.as_ref().filter(|_| finding.kind == Fault::Vectorise);
            cases.entry((finding.kind, &finding.subject, place)).or_default().push((finding, run));
        }
    }
    let gain_core_h = |finding: &Finding, run: Run<'_>| {
        Some(finding.gain_s? * f64::from(diagnoses[run.index].billed_cores?) / 3600.0)
    };
    let cost: f64 = runs.iter().filter_map(|run| run.core_h).sum();
    let advice = |cases: Vec<(&'a Finding, Run<'a>)>| {
        let weight = |&(finding, run): &(&Finding, Run<'_>)| {
            gain_core_h(finding, run).or(run.core_h).unwrap_or(0.0)
        };
        let &(finding, worst_run) = cases.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
        let gain_core_h: Option<f64> =
            cases.iter().map(|&(finding, run)| gain_core_h(finding, run)).sum();
        let gain_pct = gain_core_h.and_then(|gain| crate::stats::ratio(100.0 * gain, cost));
        Some(Advice { finding, worst_run, runs: cases.len(), gain_core_h, gain_pct })
    };
    cases.into_values().filter_map(advice).collect()
}

fn gaps(runs: &[RunRow<'_>], diagnoses: &[Diagnosis]) -> Vec<Gap> {
    let gap = |what, files, lacks: fn(Run<'_>, &Diagnosis) -> bool| Gap {
        what,
        files,
        runs: runs.iter().zip(diagnoses).filter(|&(run, diagnosis)| lacks(run, diagnosis)).count(),
    };
    let all = [
        gap("the cost and idle time", "index.html", |run, _| run.core_h.is_none()),
        gap("waiting and libraries", "lprof_categorization.csv, under shared/", |_, diagnosis| {
            !diagnosis.has_categories
        }),
        gap(
            "the functions behind an imbalance",
            "the files lprof_functions_*.csv, under shared/",
            |run, diagnosis| !diagnosis.has_functions && run.workers > 1,
        ),
        gap("loops", "expert_loops.csv or expert_summary.html", |_, diagnosis| {
            !diagnosis.has_loop_quality
        }),
    ];
    all.into_iter().filter(|gap| gap.runs > 0).collect()
}
