//! One run explained: its figures, where its time goes, and the functions behind its imbalance.

mod breakdown;
mod reading;

pub(crate) use breakdown::{Breakdown, Culprit, is_beyond_noise};

use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{Run, metrics};
use crate::query::Chosen;
use crate::schema::Metrics;

/// One run explained: what ran where, its balance, where its time goes, its processes and its
/// slowest threads.
pub struct Portrait {
    pub(crate) run: Run,
    pub(crate) metrics: Metrics,
    pub(crate) breakdown: Breakdown,
    /// The largest first.
    pub(crate) culprits: Vec<Culprit>,
}

impl Portrait {
    /// Fails unless one run is chosen.
    pub(crate) fn of(chosen: Chosen<'_>) -> Result<Self> {
        let found = chosen.query("show run_id")?;
        if found.len() > 1 {
            return Err(Error::usage(format!("{} runs are selected, not one", found.len()))
                .with_hint("name one by its id"));
        }
        let ids: Vec<_> = found.rows().map(|row| row.text("run_id")).collect();
        let run = chosen
            .load(&ids)?
            .pop()
            .ok_or_else(|| Error::new(ErrorKind::NotFound, found.notes.join("; ")))?;
        let (metrics, breakdown) = (metrics::of(&run), Breakdown::of(&run));
        let culprits = breakdown::culprits(&run, &breakdown);
        Ok(Self { run, metrics, breakdown, culprits })
    }

    /// What the figures say, in sentences.
    pub fn reading(&self) -> Vec<String> {
        reading::of(self)
    }
}
