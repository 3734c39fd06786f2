//! What `compare` and `trend` found, and what a gate needs of it.

use crate::analysis::metric::exceeds;
use crate::analysis::obstacle::Obstacle;
use crate::analysis::{compare, trend};
use crate::base::error::Result;
use crate::render;
use crate::table::Table;

/// What [`Selection::compare`](crate::Selection::compare) found: at least one pair.
pub struct Comparison {
    table: Table,
    pub(crate) pairs: usize,
    unjudged: usize,
    unmatched: usize,
    losses: Vec<f64>,
    pub(crate) obstacles: Vec<Obstacle>,
}

impl Comparison {
    pub(super) fn new(found: compare::Findings<'_>, table: Table) -> Self {
        let losses = found.pairs.iter().filter_map(|pair| pair.certain_loss_pct);
        Self {
            table,
            pairs: found.pairs.len(),
            unjudged: found.unjudged(),
            unmatched: found.unmatched,
            losses: losses.collect(),
            obstacles: found.obstacles,
        }
    }

    /// A row for each pair. Its notes list the runs that were left out.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The number of pairs in which B is worse by more than `percent`, and by more than chance
    /// among so many pairs. One run against one is judged by `percent` alone.
    pub fn worse_by_more_than(&self, percent: f64) -> usize {
        self.losses
            .iter()
            .filter(|&&loss| exceeds(loss, percent))
            .count()
    }

    /// The number of runs of either side that have no partner.
    pub fn unmatched(&self) -> usize {
        self.unmatched
    }

    /// The number of pairs that a gate can judge.
    pub fn judged(&self) -> usize {
        self.pairs - self.unjudged
    }

    /// The number of pairs that are suspect, or that look worse by more than the tolerance with too
    /// few runs to tell.
    pub fn unjudged(&self) -> usize {
        self.unjudged
    }

    /// Fails if a gate could not look: no pair was judged, or the newest runs are suspect.
    pub fn check_sight(&self) -> Result<()> {
        check_sight(&self.obstacles)
    }
}

fn check_sight(obstacles: &[Obstacle]) -> Result<()> {
    obstacles.first().map_or(Ok(()), |spot| Err(spot.error("")))
}

/// A series that is worse than it was at its best.
pub(crate) struct Regression {
    pub percent: f64,
    pub description: String,
    /// The id of the run that, as a baseline, would accept it.
    pub run: String,
}

/// What [`Selection::trend`](crate::Selection::trend) found.
pub struct Trend {
    table: Table,
    regressions: Vec<Regression>,
    judged: usize,
    unjudged: usize,
    /// Series with no run since the given place.
    pub(crate) older: usize,
    /// Runs that lack the metric or a place.
    pub(crate) left_out: usize,
    pub(crate) obstacles: Vec<Obstacle>,
}

impl Trend {
    pub(super) fn new(found: &trend::Findings<'_>, table: Table) -> Self {
        let unjudged = found.gated().filter(|history| history.is_short()).count();
        let judged = found.gated().count() - unjudged;
        let regression = |(description, history, loss): (_, &trend::History<'_>, &trend::Loss)| {
            let run = history.runs[loss.worsening.shown_by].short_id().to_owned();
            Regression {
                percent: loss.percent,
                description,
                run,
            }
        };
        Self {
            table,
            regressions: render::trend::regressions(found)
                .into_iter()
                .map(regression)
                .collect(),
            judged,
            unjudged,
            older: found.histories.len() - judged - unjudged,
            left_out: found.left_out,
            obstacles: found.obstacles.clone(),
        }
    }

    /// A row for each change. The formats for people show a line for each series instead.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The number of series whose present level, or newest runs, are worse than their best level
    /// by more than `percent` and beyond noise. A run with the tag `baseline=yes` accepts what it
    /// shows, and nothing before it counts.
    pub fn worse_by_more_than(&self, percent: f64) -> usize {
        self.regressions(percent).count()
    }

    pub(crate) fn regressions(&self, percent: f64) -> impl Iterator<Item = &Regression> {
        self.regressions
            .iter()
            .filter(move |found| exceeds(found.percent, percent))
    }

    /// The number of series that a gate can judge.
    pub fn judged(&self) -> usize {
        self.judged
    }

    /// The number of series that a gate looks at, but that are too short to judge.
    pub fn unjudged(&self) -> usize {
        self.unjudged
    }

    /// Fails if a gate could not look at the newest runs. docs/decisions.md says when that is.
    pub fn check_sight(&self) -> Result<()> {
        check_sight(&self.obstacles)
    }
}
