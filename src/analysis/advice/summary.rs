//! Sums a fault over the runs of its group. Faults with the same remedy are summed as one.

use super::Basis;
use super::faults::Sighting;
use super::verdict::LastSeen;
use crate::analysis::diagnosis::{Finding, Remedy};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::stats::{largest_first, ratio};
use foldhash::HashSet;

/// One finding, summed over the runs of a group that have it.
pub(crate) struct Advice<'a> {
    /// As it is in `worst_run`.
    pub finding: Finding,
    /// The run that would gain most.
    pub worst_run: &'a RunRow<'a>,
    pub runs: usize,
    /// The number of apps among those runs.
    pub apps: usize,
    pub gain_core_h: Option<f64>,
    /// That gain as a percentage of what the `costed_runs` cost.
    pub gain_pct: Option<f64>,
    /// The number of the group's runs, without the `older_runs`.
    pub costed_runs: usize,
    /// The number of runs that had the finding, but no longer say what it costs.
    pub older_runs: usize,
    /// The app of all the group's runs, if they have only one.
    pub group_app: Option<&'a str>,
    /// The core hours that it is ranked by.
    pub(super) weight_core_h: Option<f64>,
}

/// The sightings of one fault that are summed, and the older ones that are not.
pub(super) struct Fault<'a, 'f> {
    pub counted: Vec<Sighting<'a, 'f>>,
    pub older: Vec<Sighting<'a, 'f>>,
    /// It is set if the fault is no longer seen.
    pub last_seen: Option<LastSeen<'a>>,
}

/// What all the runs of a group cost.
pub(super) struct GroupCost<'a> {
    runs: usize,
    core_h: f64,
    app: Option<&'a str>,
}

impl<'a> GroupCost<'a> {
    /// `runs` is not empty.
    pub fn new(runs: &[&'a RunRow<'a>]) -> Self {
        let app = runs[0].app;
        Self {
            runs: runs.len(),
            core_h: runs.iter().filter_map(|run| run.core_h).sum(),
            app: runs.iter().all(|run| run.app == app).then_some(app),
        }
    }
}

/// What decides whether two faults are summed as one.
#[derive(PartialEq, Eq, Hash)]
enum Merging<'a> {
    /// The fault with this number stands alone.
    Alone(usize),
    /// A remedy is applied to one app at a time.
    Shared(Remedy, &'a str),
}

/// The faults that make up each finding.
pub(super) fn merge_by_remedy<'a, 'f>(
    basis: &Basis<'_, '_>,
    faults: Vec<Fault<'a, 'f>>,
) -> Vec<Vec<Fault<'a, 'f>>> {
    let numbered = groups::gather(faults.into_iter().enumerate(), |(number, fault)| {
        let shared = heaviest(basis, &fault.counted)
            .and_then(|worst| Some(Merging::Shared(worst.finding.remedy?, worst.run.app)));
        shared.unwrap_or(Merging::Alone(*number))
    });
    numbered
        .into_iter()
        .map(|faults| faults.into_iter().map(|(_, fault)| fault).collect())
        .collect()
}

/// The core hours of these `seconds` of each of the `sightings`.
fn core_hours(
    basis: &Basis<'_, '_>,
    sightings: &[Sighting<'_, '_>],
    seconds: fn(&Finding) -> Option<f64>,
) -> Option<f64> {
    let hours = sightings.iter().filter_map(|sighting| {
        let cores = basis.evidence.diagnosis(sighting.run).cores;
        Some(seconds(sighting.finding)? * cores / 3600.0)
    });
    hours.reduce(|sum, hours| sum + hours)
}

/// Orders sets of sightings by their weight. Those without one go by the cost of their run.
fn heaviest_first(
    basis: &Basis<'_, '_>,
    a: &[Sighting<'_, '_>],
    b: &[Sighting<'_, '_>],
) -> std::cmp::Ordering {
    largest_first(
        core_hours(basis, a, Finding::weight_s),
        core_hours(basis, b, Finding::weight_s),
    )
    .then_with(|| largest_first(a[0].run.core_h, b[0].run.core_h))
}

fn heaviest<'a, 'f>(
    basis: &Basis<'_, '_>,
    sightings: &[Sighting<'a, 'f>],
) -> Option<Sighting<'a, 'f>> {
    let sightings = sightings.iter().copied();
    sightings.min_by(|&a, &b| heaviest_first(basis, &[a], &[b]))
}

/// Sums `faults` that are one finding.
pub(super) fn sum<'a>(
    basis: &Basis<'a, '_>,
    mut faults: Vec<Fault<'a, '_>>,
    group: &GroupCost<'a>,
) -> Option<Advice<'a>> {
    faults.sort_by(|a, b| heaviest_first(basis, &a.counted, &b.counted));
    let mut counted: Vec<_> = faults
        .iter()
        .flat_map(|fault| &fault.counted)
        .copied()
        .collect();
    counted.sort_by_key(|sighting| sighting.run.index);
    let by_run = counted.chunk_by(|a, b| a.run.index == b.run.index);

    // The largest fault gives the words, as it is in the run that would gain most from it.
    let worst = heaviest(basis, &faults.first()?.counted)?;
    let others = faults[1..]
        .iter()
        .filter_map(|fault| heaviest(basis, &fault.counted));
    let finding = worst
        .finding
        .standing_for(others.map(|sighting| sighting.finding));

    let older = older_runs(&faults, &counted);
    let cost_h = group.core_h - older.iter().filter_map(|run| run.core_h).sum::<f64>();

    let gain_core_h = core_hours(basis, &counted, |finding| finding.gain_s);
    let apps: HashSet<_> = counted.iter().map(|sighting| sighting.run.app).collect();
    Some(Advice {
        finding,
        worst_run: worst.run,
        runs: by_run.count(),
        apps: apps.len(),
        gain_core_h,
        gain_pct: gain_core_h.and_then(|gain_h| ratio(100.0 * gain_h.min(cost_h), cost_h)),
        costed_runs: group.runs - older.len(),
        older_runs: older.len(),
        group_app: group.app,
        weight_core_h: core_hours(basis, &counted, Finding::weight_s),
    })
}

/// The runs with an older sighting of these `faults`, and none that is `counted`.
fn older_runs<'a>(faults: &[Fault<'a, '_>], counted: &[Sighting<'a, '_>]) -> Vec<&'a RunRow<'a>> {
    let mut known: HashSet<_> = counted.iter().map(|sighting| sighting.run.index).collect();
    let mut runs = Vec::new();
    for sighting in faults.iter().flat_map(|fault| &fault.older) {
        if known.insert(sighting.run.index) {
            runs.push(sighting.run);
        }
    }
    runs
}
