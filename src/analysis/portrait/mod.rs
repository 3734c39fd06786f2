//! One run explained: its figures, where its time goes, and the functions behind its imbalance.

mod hotspots;
mod reading;

pub(crate) use hotspots::Hotspot;

use super::diagnosis::{self, Breakdown, Culprit, Diagnosis, Figures, Finding};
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
    /// The largest first.
    pub(crate) culprits: Vec<Culprit>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) barely_analysed_pct: Option<f64>,
    /// The functions with the most time, the largest first.
    pub(crate) hotspots: Vec<Hotspot>,
}

impl Portrait {
    /// Fails unless one run is chosen.
    pub(crate) fn of(chosen: Chosen<'_>) -> Result<Self> {
        let found = run::table(chosen, &[&Columns::of::<Figures<'_>>()?])?;
        if found.len() > 1 {
            return Err(
                Error::usage(format!("{} runs are selected, not one", found.len()))
                    .with_hint("name one by its id"),
            );
        }
        let runs = run::read(chosen, &found)?;
        let diagnosis = diagnosis::diagnose(chosen, &[&runs[0]], &found.read()?)?.remove(&0);
        let run = chosen.load(&[runs[0].run_id])?.pop();
        let (run, diagnosis) = run
            .zip(diagnosis)
            .ok_or_else(|| Error::not_found("the run is gone"))?;
        Ok(Self::new(run, diagnosis))
    }

    pub(crate) fn new(run: Run, diagnosis: Diagnosis) -> Self {
        let Diagnosis {
            breakdown,
            culprits,
            findings,
            barely_analysed_pct,
            ..
        } = diagnosis;
        let (metrics, hotspots) = (metrics::of(&run), hotspots::of(&run));
        Self {
            run,
            metrics,
            breakdown,
            culprits,
            findings,
            barely_analysed_pct,
            hotspots,
        }
    }

    /// What the figures say, in sentences.
    pub fn reading(&self) -> Vec<String> {
        reading::of(self)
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

/// The percentage of each of the [`CATEGORIES`], and first of all else; `None` unless all are known.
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

pub(crate) fn categories(own: &Metrics) -> Option<Vec<(&'static str, f64)>> {
    let percents = [
        own.mpi_pct,
        own.omp_pct,
        own.io_pct,
        own.memory_pct,
        own.math_pct,
        own.system_pct,
    ];
    with_the_rest(percents)
}
