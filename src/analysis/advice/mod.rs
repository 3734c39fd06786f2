//! What to fix first: the findings of single runs, followed through time and summed over groups.
//!
//! The findings of a group's runs are gathered into [`faults`]. Each fault is followed through the
//! [`series`] of matching runs, and its [`history`] there gives a [`verdict`]. What is left is
//! summed up and ranked.

mod faults;
mod fixes;
mod gaps;
mod history;
mod options;
mod series;
mod summary;
mod verdict;

pub(crate) use fixes::Fix;
pub(crate) use gaps::{Gaps, UNRECORDED_THREADS, barely_analysed};
pub use options::AdviseOptions;
pub(crate) use summary::Advice;

use super::diagnosis::{self, Detail, Evidence, Figures, Finding, Kind};
use super::groups;
use super::matching::{Order, Runs, suspects};
use super::run::{self, RunRow};
use crate::base::error::{Result, counted};
use crate::query::{Chosen, Columns};
use crate::stats::largest_first;
use crate::table::Table;
use faults::Sighting;
use foldhash::{HashMap, HashSet};
use series::SeriesOfGroup;
use std::cmp::Reverse;
use summary::{Fault, GroupCost};
use verdict::{LastSeen, Verdict};

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    /// The columns of the groups.
    pub keys: Vec<String>,
    /// What to fix first comes first.
    pub advice: Vec<Advice<'a>>,
    /// The findings that are no longer seen, in the same order.
    pub gone: Vec<Gone<'a>>,
    /// The newest comes first. Their times need evidence that was read with [`Detail::ForFixes`].
    pub fixes: Vec<Fix<'a>>,
    pub gaps: Gaps,
    pub notes: Vec<String>,
}

/// A finding that the newest matching runs lack.
pub(crate) struct Gone<'a> {
    /// Its sum over the runs that had it.
    pub advice: Advice<'a>,
    pub last_seen: LastSeen<'a>,
}

impl<'a> Gone<'a> {
    fn new(
        basis: &Basis<'a, '_>,
        faults: Vec<Fault<'a, '_>>,
        cost: &GroupCost<'a>,
    ) -> Option<Self> {
        let last_seen = faults
            .iter()
            .filter_map(|fault| fault.last_seen)
            .max_by_key(|seen| seen.run.position)?;
        let advice = summary::sum(basis, faults, cost)?;
        Some(Self { advice, last_seen })
    }
}

/// What advice is drawn from.
struct Basis<'a, 'e> {
    evidence: &'e Evidence<'a>,
    order: &'e Order,
    /// What other layouts show of each run that could be compared with them, by `run.index`.
    contention: HashMap<usize, Vec<Finding>>,
    counts_all: bool,
}

/// Calls `present` with the findings.
pub(crate) fn advise<T>(
    chosen: Chosen<'_>,
    options: &AdviseOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    let keys = match &options.keys {
        Some(keys) => keys.clone(),
        None => Columns::parse("app")?,
    };
    let figures = Columns::for_row::<Figures<'_>>()?;
    let mut columns = vec![&keys, &figures];
    columns.extend(options.along.as_ref().map(|along| along.columns()));
    let table = run::table(chosen, &columns)?;
    let mut runs = run::read(chosen, &table)?;
    runs.order_along(options.along.as_ref());
    runs.infer_keys();

    let detail = if options.lists_fixes {
        Detail::ForFixes
    } else {
        Detail::ForFindings
    };
    let evidence = Evidence::read(chosen, &runs, detail)?;
    let findings = Findings::new(&evidence, &runs, keys.names(), options.counts_all);
    Ok(present(findings))
}

impl<'a> Findings<'a> {
    /// Advice on `runs`, which can be any selection of those that `evidence` was read for. They must
    /// be in their order, with their keys inferred.
    pub fn new(
        evidence: &Evidence<'a>,
        runs: &'a Runs<'a>,
        keys: Vec<String>,
        counts_all: bool,
    ) -> Self {
        let basis = Basis {
            evidence,
            order: &runs.order,
            contention: diagnosis::compare_layouts(evidence, runs),
            counts_all,
        };
        let groups = groups::group(runs.iter(), &keys);
        let mut findings = Self {
            runs: runs.table,
            keys,
            advice: Vec::new(),
            gone: Vec::new(),
            fixes: Vec::new(),
            gaps: Gaps::new(evidence, runs),
            notes: Vec::new(),
        };
        let mut suspects = Vec::new();
        for group in &groups {
            let sightings = basis.sightings(group);
            let has_unused = sightings
                .iter()
                .any(|sighting| sighting.finding.kind == Kind::Unused);
            let series = SeriesOfGroup::new(group, basis.order, has_unused);
            suspects.extend(series.suspects());
            findings.add_group(&basis, group, &series, sightings);
        }
        findings.sort();
        findings.add_notes(&basis, runs, &suspects);
        findings
    }

    fn add_group(
        &mut self,
        basis: &Basis<'a, '_>,
        runs: &[&'a RunRow<'a>],
        series: &SeriesOfGroup<'a>,
        sightings: Vec<Sighting<'a, '_>>,
    ) {
        let faults = faults::gather(sightings);
        let verdicts: Vec<_> = faults
            .iter()
            .map(|sightings| Verdict::new(basis, series, sightings.clone()))
            .collect();
        let named = named_functions(&verdicts);

        let mut listed = Vec::new();
        let mut gone = Vec::new();
        for (mut sightings, verdict) in faults.into_iter().zip(verdicts) {
            // A hot spot adds nothing where other runs have a finding on the same function.
            sightings
                .retain(|sighting| sighting.is_listed() && !is_named_hotspot(sighting, &named));
            if sightings.is_empty() {
                continue;
            }
            self.fixes.extend(verdict.fix);
            let mut fault = Fault {
                counted: sightings,
                older: Vec::new(),
                last_seen: None,
            };
            if basis.counts_all {
                listed.push(fault);
            } else if verdict.current.is_empty() {
                fault.last_seen = verdict.last_seen;
                gone.push(fault);
            } else {
                fault.counted = verdict.current;
                fault.older = verdict.past;
                listed.push(fault);
            }
        }

        let cost = GroupCost::new(runs);
        for faults in summary::merge_by_remedy(basis, listed) {
            self.advice.extend(summary::sum(basis, faults, &cost));
        }
        for faults in summary::merge_by_remedy(basis, gone) {
            self.gone.extend(Gone::new(basis, faults, &cost));
        }
    }

    fn sort(&mut self) {
        diagnosis::rank(&mut self.advice, |advice| {
            (&advice.finding, advice.weight_core_h)
        });
        diagnosis::rank(&mut self.gone, |gone| {
            (&gone.advice.finding, gone.advice.weight_core_h)
        });
        self.fixes
            .sort_by(|a, b| largest_first(a.predicted_pct, b.predicted_pct));
        self.fixes.sort_by_key(|fix| Reverse(fix.after_run.day()));
    }

    fn add_notes(&mut self, basis: &Basis<'a, '_>, runs: &Runs<'a>, suspects: &[&RunRow<'_>]) {
        if !self.gone.is_empty() {
            self.notes.push(format!(
                "no longer seen: {}. --all lists them too, and --mended lists those that were fixed",
                counted(self.gone.len(), "finding")
            ));
        }
        if !basis.counts_all {
            self.notes.extend(suspects::note(suspects));
            self.notes.extend(unordered_note(runs));
        }
        self.notes.extend(self.gaps.note());
        self.notes.extend(self.gaps.barely_analysed.clone());
        self.notes
            .extend(gaps::unrecorded_threads_note(basis.evidence, runs));
    }
}

fn unordered_note(runs: &Runs<'_>) -> Option<String> {
    let column = runs.order.along.as_ref()?;
    let unordered: Vec<_> = runs
        .iter()
        .filter(|run| !runs.order.has_place(run))
        .collect();
    (!unordered.is_empty()).then(|| {
        format!(
            "{column} is missing in {} ({}), so their findings stay listed",
            counted(unordered.len(), "run"),
            groups::ids(&unordered)
        )
    })
}

/// The app and the family of each function that a current finding with a step is about.
fn named_functions<'a, 'f>(verdicts: &[Verdict<'a, 'f>]) -> HashSet<(&'a str, &'f str)> {
    verdicts
        .iter()
        .flat_map(|verdict| &verdict.current)
        .filter(|sighting| sighting.finding.kind != Kind::Hotspot)
        .filter_map(|&Sighting { run, finding }| Some((run.app, finding.family()?)))
        .collect()
}

fn is_named_hotspot(sighting: &Sighting<'_, '_>, named: &HashSet<(&str, &str)>) -> bool {
    let Sighting { run, finding } = sighting;
    let is_named = |family| named.contains(&(run.app, family));
    finding.kind == Kind::Hotspot && finding.family().is_some_and(is_named)
}

impl<'a> Basis<'a, '_> {
    /// The findings and traces of these runs.
    fn sightings(&self, runs: &[&'a RunRow<'a>]) -> Vec<Sighting<'a, '_>> {
        let mut sightings = Vec::new();
        for &run in runs {
            let by_itself = &self.evidence.diagnosis(run).findings;
            let by_comparison = self.contention.get(&run.index).into_iter().flatten();
            for finding in by_itself.iter().chain(by_comparison) {
                sightings.push(Sighting { run, finding });
            }
        }
        sightings
    }

    /// Whether `run` would have the finding of this `sighting` if its cause were still there.
    fn could_show(&self, run: &RunRow<'_>, sighting: Sighting<'_, '_>) -> bool {
        if sighting.finding.kind == Kind::Contention && !self.contention.contains_key(&run.index) {
            return false;
        }
        let other = self.evidence.diagnosis(sighting.run).sight;
        self.evidence
            .diagnosis(run)
            .sight
            .could_show(sighting.finding, other)
    }
}
