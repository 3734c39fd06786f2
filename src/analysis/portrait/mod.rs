//! One run explained: its figures, where its time goes, and the functions behind its imbalance.

mod hotspots;
mod reading;

pub(crate) use hotspots::{HotLoop, Hotspot};

use super::diagnosis::{Breakdown, Culprit, Detail, Diagnosis, Evidence, Figures, Finding};
use super::run;
use crate::base::error::{Error, Result};
use crate::model::{Run, metrics};
use crate::query::{Chosen, Columns};
use crate::schema::Metrics;

/// One run explained: what ran where, its balance, where its time goes, its processes and its
/// slowest threads.
pub struct Portrait {
    pub(crate) run: Run,
    pub(crate) metrics: Metrics,
    pub(crate) breakdown: Breakdown,
    /// The functions that add to the imbalance, the largest first.
    pub(crate) culprits: Vec<Culprit>,
    /// What to fix first comes first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) barely_analysed_pct: Option<f64>,
    has_unrecorded_threads: bool,
    /// The functions with the most time, the largest first.
    pub(crate) hotspots: Vec<Hotspot>,
}

impl Portrait {
    /// Fails unless one run is chosen.
    pub(crate) fn read(chosen: Chosen<'_>) -> Result<Self> {
        let table = run::table(chosen, &[&Columns::for_row::<Figures<'_>>()?])?;
        if table.len() > 1 {
            let message = format!("{} runs are selected, but show explains one", table.len());
            return Err(Error::usage(message).with_hint("name one run by its id"));
        }
        let runs = run::read(chosen, &table)?;
        let evidence = Evidence::read(chosen, &runs, Detail::ForFindings)?;
        let row = &runs[0];
        let run = chosen.load(&[row.run_id])?.pop();
        let run = run.ok_or_else(|| Error::not_found("the run was removed while ovq read it"))?;
        Ok(Self::new(run, evidence.diagnosis(row)))
    }

    pub(crate) fn new(run: Run, diagnosis: &Diagnosis) -> Self {
        Self {
            metrics: metrics::compute(&run),
            breakdown: diagnosis.breakdown,
            culprits: diagnosis.culprits.clone(),
            findings: diagnosis.ranked_findings(),
            barely_analysed_pct: diagnosis.barely_analysed_pct,
            has_unrecorded_threads: diagnosis.has_unrecorded_threads,
            hotspots: hotspots::find(&run),
            run,
        }
    }

    /// What the figures say, in sentences.
    pub fn reading(&self) -> Vec<String> {
        reading::sentences(self)
    }
}

/// The columns of time by category, and what people call them.
pub(crate) const CATEGORIES: [(&str, &str); 6] = [
    ("mpi_pct", "MPI"),
    ("omp_pct", "threading"),
    ("io_pct", "I/O"),
    ("memory_pct", "memory"),
    ("math_pct", "math library"),
    ("system_pct", "system"),
];

/// The percentage of each of the [`CATEGORIES`], after that of everything else. It is `None` unless
/// all are known.
pub(crate) fn with_the_rest(percents: [Option<f64>; 6]) -> Option<Vec<(&'static str, f64)>> {
    let named = CATEGORIES
        .iter()
        .zip(percents)
        .map(|((_, name), percent)| Some((*name, percent?)));
    let mut shares = named.collect::<Option<Vec<_>>>()?;
    let rest = 100.0 - shares.iter().map(|(_, share)| share).sum::<f64>();
    shares.insert(0, ("program and other libraries", rest.max(0.0)));
    Some(shares)
}

pub(crate) fn categories(metrics: &Metrics) -> Option<Vec<(&'static str, f64)>> {
    let percents = [
        metrics.mpi_pct,
        metrics.omp_pct,
        metrics.io_pct,
        metrics.memory_pct,
        metrics.math_pct,
        metrics.system_pct,
    ];
    with_the_rest(percents)
}
