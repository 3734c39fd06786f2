//! Follows one fault through the series of its group, and says which of its sightings still count.

use super::Basis;
use super::faults::Sighting;
use super::fixes::{self, Fix};
use super::history::{History, Observation};
use super::series::{Series, SeriesOfGroup};
use crate::analysis::groups;
use crate::analysis::matching::Order;
use crate::analysis::run::RunRow;
use crate::stats::largest_first;
use foldhash::HashMap;

/// What became of one fault in one group.
#[derive(Default)]
pub(super) struct Verdict<'a, 'f> {
    /// The sightings that say what it costs now. If there are none, it is no longer seen.
    pub current: Vec<Sighting<'a, 'f>>,
    /// The sightings of a series that no longer has it, or that has much less of it now.
    pub past: Vec<Sighting<'a, 'f>>,
    /// The newest run that had it, among the series that no longer do.
    pub last_seen: Option<LastSeen<'a>>,
    pub fix: Option<Fix<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct LastSeen<'a> {
    pub run: &'a RunRow<'a>,
    /// The number of later matching runs, all of which could show it and lack it.
    pub absent_runs: usize,
}

/// One fault in one series.
pub(super) struct Track<'a, 'f> {
    /// The valid runs that could show it. The oldest comes first.
    pub runs: Vec<Observed<'a, 'f>>,
    pub history: History,
}

/// A run, and what it has of one fault.
#[derive(Clone, Copy)]
pub(super) struct Observed<'a, 'f> {
    pub run: &'a RunRow<'a>,
    pub sighting: Option<Sighting<'a, 'f>>,
}

impl Observed<'_, '_> {
    fn is_listed(&self) -> bool {
        self.sighting.as_ref().is_some_and(Sighting::is_listed)
    }

    pub fn gain_s(&self) -> f64 {
        let gain_s = self.sighting.and_then(|sighting| sighting.finding.gain_s);
        gain_s.unwrap_or(0.0)
    }
}

impl<'a, 'f> Verdict<'a, 'f> {
    /// `sightings` are all those of one fault, with its traces.
    pub fn new(
        basis: &Basis<'a, '_>,
        series: &SeriesOfGroup<'a>,
        sightings: Vec<Sighting<'a, 'f>>,
    ) -> Self {
        let kind = sightings[0].finding.kind;
        let mut verdict = Self::default();
        let mut fixes = Vec::new();
        let mut fell_everywhere = true;
        for of_series in groups::gather(sightings, |sighting| series.number(kind, sighting.run)) {
            let mut listed = of_series.clone();
            listed.retain(Sighting::is_listed);
            let Some(&newest) = listed.iter().max_by_key(|sighting| sighting.run.position) else {
                continue;
            };
            // No run is known to be newer than one that has no date.
            let Some(number) = series.number(kind, newest.run) else {
                verdict.current.extend(listed);
                fell_everywhere = false;
                continue;
            };
            let track = Track::new(basis, series.get(kind, number), &of_series, newest);
            verdict.add(&track, listed, newest);
            fell_everywhere &= track.history.is_gone() || !track.history.falls().is_empty();
            fixes.extend(fixes::find(basis, &track));
        }
        if fell_everywhere {
            let costliest_first =
                |a: &Fix<'_>, b: &Fix<'_>| largest_first(a.before_run.core_h, b.before_run.core_h);
            verdict.fix = fixes.into_iter().min_by(costliest_first);
        }
        verdict
    }

    /// Adds the `listed` sightings of one series. They include those of suspect runs, which count
    /// only if no valid run has the fault.
    fn add(
        &mut self,
        track: &Track<'a, 'f>,
        listed: Vec<Sighting<'a, 'f>>,
        newest: Sighting<'a, 'f>,
    ) {
        let mut counted: Vec<_> = track
            .runs
            .iter()
            .filter_map(|observed| observed.sighting)
            .collect();
        counted.retain(Sighting::is_listed);
        let last_run = counted.last().unwrap_or(&newest).run;
        let mut absent_runs = track.history.absent_runs();
        let mut is_gone = track.history.is_gone();
        if counted.is_empty() {
            counted = listed;
            let runs = track.runs.iter();
            absent_runs = runs
                .filter(|later| later.run.position > last_run.position)
                .count();
            is_gone = absent_runs > 0;
        }

        if is_gone {
            self.past.extend(counted);
            let is_newest = |seen: LastSeen<'_>| seen.run.position < last_run.position;
            if self.last_seen.is_none_or(is_newest) {
                self.last_seen = Some(LastSeen {
                    run: last_run,
                    absent_runs,
                });
            }
            return;
        }
        let limit_s = track.history.highest_current_gain_s();
        for sighting in counted {
            if sighting.finding.gain_s > Some(limit_s) {
                self.past.push(sighting);
            } else {
                self.current.push(sighting);
            }
        }
    }
}

impl<'a, 'f> Track<'a, 'f> {
    fn new(
        basis: &Basis<'a, '_>,
        series: &Series<'a>,
        sightings: &[Sighting<'a, 'f>],
        newest: Sighting<'a, 'f>,
    ) -> Self {
        let by_run: HashMap<_, _> = sightings
            .iter()
            .map(|&sighting| (sighting.run.index, sighting))
            .collect();
        let runs: Vec<_> = series
            .valid
            .iter()
            .map(|&run| Observed {
                run,
                sighting: by_run.get(&run.index).copied(),
            })
            .filter(|observed| observed.is_listed() || basis.could_show(observed.run, newest))
            .collect();
        Self::from_runs(runs)
    }

    fn from_runs(runs: Vec<Observed<'a, 'f>>) -> Self {
        let observations = runs.iter().map(|observed| Observation {
            is_listed: observed.is_listed(),
            gain_s: observed.gain_s(),
        });
        let history = History(observations.collect());
        Self { runs, history }
    }

    /// Leaves out the runs that had the fault while a faster run of the same time lacked it.
    pub fn without_losing_builds(&self, order: &Order) -> Self {
        let mut runs = Vec::new();
        for tied in self
            .runs
            .chunk_by(|a, b| order.compare(a.run, b.run).is_eq())
        {
            let fastest_has_it = tied.last().is_some_and(Observed::is_listed);
            runs.extend(tied.iter().filter(|run| fastest_has_it || !run.is_listed()));
        }
        Self::from_runs(runs)
    }
}
