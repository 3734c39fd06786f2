//! What is to blame in each run. `advise`, `show` and `report` all use this one analysis.
//!
//! Each run has a [`Case`]. Its functions, loops and threads are summed up as they are read, and
//! added to it. Then each kind of finding judges the case.

mod breakdown;
mod case;
mod finding;
mod functions;
mod kinds;
mod loops;
mod patterns;
mod reading;
mod sight;
mod workers;

pub(crate) use breakdown::Breakdown;
pub(crate) use case::Figures;
pub(crate) use finding::{Finding, Kind, Remedy, Scope, rank};
pub(crate) use functions::{Culprit, FamilyTime, is_atomic_function};
pub(crate) use kinds::contention::compare_layouts;
pub(crate) use kinds::imbalance::weakest_level;
pub(crate) use loops::LoopTime;
pub(crate) use sight::Sight;

use super::matching::Runs;
use super::run::RunRow;
use crate::base::error::Result;
use crate::query::Chosen;
use case::Case;
use rayon::prelude::*;

/// An imbalance below this share of the run has no cause worth naming.
const NEGLIGIBLE_IMBALANCE: f64 = 0.01;
/// With a smaller percentage of its time in analysed loops, a run without findings may still be
/// slow, unless findings explain this share of its time.
const BARELY_ANALYSED_PCT: f64 = 10.0;
const EXPLAINED_SHARE: f64 = 0.5;

/// How much of each run's profile is kept after its diagnosis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Only what the findings need.
    ForFindings,
    /// Also the times of its functions and loops, which show what a fix has gained.
    ForFixes,
}

/// All that is known of some runs, each taken by itself. Both lists are indexed by `run.index`.
pub(crate) struct Evidence<'a> {
    pub figures: Vec<Figures<'a>>,
    diagnoses: Vec<Diagnosis>,
}

pub(crate) struct Diagnosis {
    pub breakdown: Breakdown,
    /// The functions that add to the imbalance, the largest first.
    pub culprits: Vec<Culprit>,
    /// These include the traces, and are in no order.
    pub findings: Vec<Finding>,
    /// The cores that the run is billed for.
    pub cores: f64,
    pub sight: Sight,
    /// The percentage of its time in the loops that MAQAO analysed, if that is little and no
    /// finding explains the rest.
    pub barely_analysed_pct: Option<f64>,
    /// Whether more threads worked than MAQAO recorded.
    pub has_unrecorded_threads: bool,
    /// The one with the most work comes first. They are kept for [`Detail::ForFixes`], and for runs
    /// that other layouts can be compared with.
    pub family_times: Vec<FamilyTime>,
    /// They are kept for [`Detail::ForFixes`].
    pub loop_times: Vec<LoopTime>,
}

impl<'a> Evidence<'a> {
    /// `runs` must be all the rows of a table that has the columns of [`Figures`].
    pub fn read(chosen: Chosen<'_>, runs: &Runs<'a>, detail: Detail) -> Result<Self> {
        let figures: Vec<Figures<'a>> = runs.table.read()?;
        let mut cases: Vec<_> = runs
            .iter()
            .map(|run| Case::new(run, &figures[run.index]))
            .collect();
        reading::add_functions(chosen, &mut cases, detail)?;
        reading::add_loops(chosen, &mut cases, detail)?;
        reading::add_threads(chosen, &mut cases)?;
        reading::name_patterns(chosen, &mut cases)?;
        let diagnoses = cases.into_par_iter().map(Diagnosis::new).collect();
        Ok(Self { figures, diagnoses })
    }

    pub fn diagnosis(&self, run: &RunRow<'_>) -> &Diagnosis {
        &self.diagnoses[run.index]
    }
}

impl Diagnosis {
    fn new(case: Case<'_>) -> Self {
        let findings = kinds::judge(&case);
        let breakdown = case.breakdown;
        let listed = findings.iter().filter(|finding| !finding.is_trace);
        let explained_s: f64 = listed.filter_map(|finding| finding.gain_s).sum();
        let is_unexplained = breakdown.share(explained_s) < EXPLAINED_SHARE;
        let is_uneven =
            breakdown.share(breakdown.imbalance_s) >= NEGLIGIBLE_IMBALANCE && !case.is_crowded();
        let mut diagnosis = Self {
            breakdown,
            findings,
            cores: case.cores(),
            sight: Sight::new(&case),
            barely_analysed_pct: case
                .figures
                .loops_time
                .filter(|&percent| percent < BARELY_ANALYSED_PCT && is_unexplained),
            has_unrecorded_threads: kinds::unused::has_unrecorded_threads(&case),
            culprits: Vec::new(),
            family_times: Vec::new(),
            loop_times: Vec::new(),
        };
        if let Some(functions) = case.functions {
            diagnosis.family_times = functions.family_times;
            if is_uneven {
                diagnosis.culprits = functions.culprits;
            }
        }
        if let Some(loops) = case.loops {
            diagnosis.loop_times = loops.times;
        }
        diagnosis
    }

    /// The findings as `show` lists them: ranked, and with one for each shared remedy.
    pub fn ranked_findings(&self) -> Vec<Finding> {
        let listed = self.findings.iter().filter(|finding| !finding.is_trace);
        let mut findings = finding::merge_by_remedy(listed);
        rank(&mut findings, |finding| (finding, finding.weight_s()));
        findings
    }
}
