//! One run explained: its figures, where its time goes, and the functions behind its imbalance.

mod hotspots;
mod reading;

pub(crate) use hotspots::Hotspot;

use super::diagnosis::{self, Breakdown, Culprit, Diagnosis, Finding};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{Run, metrics};
use crate::query::{Chosen, Columns};
use crate::schema::{Metrics, Record};

/// One run explained: what ran where, its balance, where its time goes, its processes and its
/// slowest threads.
pub struct Portrait {
    pub(crate) run: Run,
    pub(crate) metrics: Metrics,
    pub(crate) breakdown: Breakdown,
    /// The largest first.
    pub(crate) culprits: Vec<Culprit>,
    pub(crate) findings: Vec<Finding>,
    /// The functions with the most time, the largest first.
    pub(crate) hotspots: Vec<Hotspot>,
}

impl Portrait {
    /// Fails unless one run is chosen.
    pub(crate) fn of(chosen: Chosen<'_>) -> Result<Self> {
        let found = chosen.some_runs_with_only(&[&Columns::parse(diagnosis::COLUMNS)?])?;
        if found.len() > 1 {
            return Err(Error::usage(format!("{} runs are selected, not one", found.len()))
                .with_hint("name one by its id"));
        }
        let ids: Vec<_> = found.rows().map(|row| row.text("run_id")).collect();
        let portrait = chosen.load(&ids)?.pop().zip(diagnosis::diagnose(chosen, &found)?.pop());
        portrait
            .map(|(run, diagnosis)| Self::new(run, diagnosis))
            .ok_or_else(|| Error::new(ErrorKind::NotFound, "the run is gone"))
    }

    pub(crate) fn new(
        run: Run,
        Diagnosis { breakdown, culprits, findings, .. }: Diagnosis,
    ) -> Self {
        Self {
            metrics: metrics::of(&run),
            hotspots: hotspots::of(&run),
            run,
            breakdown,
            culprits,
            findings,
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
    ("memory_pct", "allocation"),
    ("math_pct", "math library"),
    ("system_pct", "system"),
];

/// The percentage of each category, and first of all else; `None` unless all are known.
pub(crate) fn with_the_rest(
    percent: impl Fn(&str) -> Option<f64>,
) -> Option<Vec<(&'static str, f64)>> {
    let mut shares = CATEGORIES
        .iter()
        .map(|(column, name)| Some((*name, percent(column)?)))
        .collect::<Option<Vec<_>>>()?;
    shares.insert(
        0,
        (
            "program and other libraries",
            (100.0 - shares.iter().map(|(_, share)| share).sum::<f64>()).max(0.0),
        ),
    );
    Some(shares)
}

pub(crate) fn categories(metrics: &Metrics) -> Option<Vec<(&'static str, f64)>> {
    with_the_rest(|name| {
        (Metrics::COLUMNS.iter().find(|column| column.spec.name == name)?.get)(metrics).as_f64()
    })
}
