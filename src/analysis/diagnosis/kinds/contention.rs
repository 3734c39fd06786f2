//! `contention`: the same work takes more CPU time as the workers grow in number. To one run all of
//! that time looks useful, so only a scaling study shows it.

use super::{Finding, Kind, Remedy, binding};
use crate::analysis::diagnosis::{Evidence, Figures};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::stats::ratio;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// Less growth is within what clock speeds and caches explain.
const LEAST_GROWTH: f64 = 1.5;
/// Work that grows by this share of the workers' growth is that of weak scaling.
const WEAK_SCALING_SHARE: f64 = 0.8;
/// Only so many of a run's hottest families are compared.
const MOST_FAMILIES: usize = 16;

/// The CPU time that some code took on so many workers.
#[derive(Clone, Copy)]
struct Work {
    workers: i32,
    cpu_s: f64,
}

fn has_several_layouts(runs: &[&RunRow<'_>]) -> bool {
    runs.iter().any(|run| run.workers != runs[0].workers)
}

/// The indexes of the runs that can be part of a study, whichever of them are selected later.
pub(in crate::analysis::diagnosis) fn comparable<'a>(
    runs: impl Iterator<Item = &'a RunRow<'a>>,
) -> HashSet<usize> {
    groups::gather(runs, |&run| (run.app, run.build()))
        .into_iter()
        .filter(|runs| has_several_layouts(runs))
        .flatten()
        .map(|run| run.index)
        .collect()
}

/// Compares each run with those of the same problem, build and processor that had the fewest
/// workers. The result has the findings by `run.index`, for just the runs that could be compared.
pub(crate) fn compare_layouts<'a>(
    evidence: &'a Evidence<'a>,
    runs: &'a [RunRow<'a>],
) -> HashMap<usize, Vec<Finding>> {
    let studies = groups::gather(runs, |&run| {
        (run.problem(), run.build(), run.machine_kind().name)
    });
    let mut findings = HashMap::default();
    for study in studies.iter().filter(|runs| has_several_layouts(runs)) {
        let mut layouts = Layouts::new(evidence, study);
        for run in study {
            // Workers that share cores are slower for that reason, which `binding` reports.
            let shares_cores = binding::doubled_up(run, &evidence.figures[run.index]).is_some();
            if run.workers > layouts.fewest_workers && !shares_cores {
                findings.insert(run.index, layouts.compare(run));
            }
        }
    }
    findings
}

/// The runs of one study, by their number of workers.
struct Layouts<'a> {
    evidence: &'a Evidence<'a>,
    runs: BTreeMap<i32, Vec<&'a RunRow<'a>>>,
    fewest_workers: i32,
    /// The median CPU times that have been asked for, by the workers and the family.
    medians: HashMap<(i32, &'a str), Option<f64>>,
}

/// The useful CPU time in a `family`. The empty name stands for the whole run.
fn cpu_s(evidence: &Evidence<'_>, run: &RunRow<'_>, family: &str) -> Option<f64> {
    if family.is_empty() {
        return run.wait_pct.map(|_| run.work_s());
    }
    let mut times = evidence.diagnosis(run).family_times.iter();
    Some(times.find(|time| time.name == family)?.work_s * f64::from(run.workers))
}

impl<'a> Layouts<'a> {
    fn new(evidence: &'a Evidence<'a>, study: &[&'a RunRow<'a>]) -> Self {
        let mut runs = BTreeMap::<i32, Vec<_>>::new();
        for &run in study {
            runs.entry(run.workers).or_default().push(run);
        }
        Self {
            evidence,
            fewest_workers: runs.keys().copied().next().unwrap_or(1),
            runs,
            medians: HashMap::default(),
        }
    }

    fn median_work(&mut self, workers: i32, family: &'a str) -> Option<Work> {
        let median_s = self.medians.entry((workers, family)).or_insert_with(|| {
            groups::median(&self.runs[&workers], |run| {
                cpu_s(self.evidence, run, family)
            })
        });
        median_s.map(|cpu_s| Work { workers, cpu_s })
    }

    fn compare(&mut self, run: &RunRow<'_>) -> Vec<Finding> {
        let diagnosis = self.evidence.diagnosis(run);
        let mut findings = Vec::new();
        if !diagnosis.sight.functions {
            findings.extend(self.find_growth(run, ""));
        }
        for family in diagnosis.family_times.iter().take(MOST_FAMILIES) {
            if let Some(finding) = self.find_growth(run, &family.name) {
                findings.push(Finding {
                    remedy: Some(Remedy::RelieveContention),
                    ..finding.in_function(family.location.as_deref())
                });
            }
        }
        let period_s = self.evidence.figures[run.index].period_s();
        super::sift(&mut findings, &diagnosis.breakdown, period_s);
        findings
    }

    fn find_growth(&mut self, run: &RunRow<'_>, family: &'a str) -> Option<Finding> {
        let before = self.median_work(self.fewest_workers, family)?;
        let after = Work {
            workers: run.workers,
            cpu_s: cpu_s(self.evidence, run, family)?,
        };
        let gain_s = gain_s(before, after)?;
        let cause = match self.cheaper_with_more_workers(after, family) {
            Some(larger) => format!(
                "On {} workers it takes only {:.2}, so their number is not the cause. Check how \
                 this layout is placed on the cores.",
                larger.workers, larger.cpu_s
            ),
            None => causes(run, &self.evidence.figures[run.index]),
        };
        let advice = format!(
            "It takes {:.2} CPU seconds on {} workers, but {:.2} on {}. {cause}",
            after.cpu_s, after.workers, before.cpu_s, before.workers
        );
        Some(Finding::new(Kind::Contention, family, gain_s, advice))
    }

    /// The study's largest layout, if that needs much less CPU time for the same `work`.
    fn cheaper_with_more_workers(&mut self, work: Work, family: &'a str) -> Option<Work> {
        let most_workers = self.runs.keys().copied().next_back()?;
        let largest = self.median_work(most_workers, family)?;
        let is_cheaper = work.cpu_s >= LEAST_GROWTH * largest.cpu_s;
        (most_workers > work.workers && is_cheaper).then_some(largest)
    }
}

/// What each worker would save if the work had not grown.
fn gain_s(before: Work, after: Work) -> Option<f64> {
    let growth = ratio(after.cpu_s, before.cpu_s)?;
    let of_weak_scaling = WEAK_SCALING_SHARE * f64::from(after.workers) / f64::from(before.workers);
    (LEAST_GROWTH..of_weak_scaling)
        .contains(&growth)
        .then(|| (after.cpu_s - before.cpu_s) / f64::from(after.workers))
}

fn causes(run: &RunRow<'_>, figures: &Figures<'_>) -> String {
    let causes = match figures.cores_used {
        Some(cores) if cores < run.workers => {
            return format!(
                "The workers shared {cores} physical cores, which probably slowed each of them. \
                 Try one worker for each core."
            );
        }
        Some(_) => "memory bandwidth, or work that each worker repeats",
        None => "memory bandwidth, shared cores, or work that each worker repeats",
    };
    // Only a machine with a second socket, or a second node, has more bandwidth to try.
    let step = if figures.sockets() > Some(1) && run.nodes == 1 {
        "Spread the same workers over all sockets: if that helps, it is the hardware."
    } else {
        "Look for repeated work first, and then for ways to read less memory."
    };
    format!("The cause is probably {causes}. {step}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_counts_unless_it_is_slight_or_that_of_weak_scaling() {
        let before = Work {
            workers: 1,
            cpu_s: 12.0,
        };
        let gains = [14.0, 44.0, 96.0].map(|cpu_s| gain_s(before, Work { workers: 8, cpu_s }));
        assert_eq!(gains, [None, Some(4.0), None]);
    }
}
