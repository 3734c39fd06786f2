//! The runs of a report that are explained one by one.

use super::Overview;
use crate::analysis::portrait::Portrait;
use crate::analysis::run::RunRow;
use crate::base::error::Result;
use foldhash::{HashMap, HashSet};

/// The most runs that are loaded because the page names them.
const MOST_NAMED: usize = 400;
/// Runs that the page does not name are added up to this total.
const USUAL_TOTAL: usize = 200;
/// The page has no room for the heat maps of more threads than this.
const MOST_THREADS: i32 = 250_000;

/// The runs to load, in the order in which they matter.
#[derive(Default)]
struct Shortlist<'a> {
    runs: Vec<&'a RunRow<'a>>,
    indices: HashSet<usize>,
    threads: i32,
}

impl<'a> Shortlist<'a> {
    /// Adds `candidates` until the list has `total` runs. The first run may be of any size.
    fn fill(&mut self, total: usize, candidates: impl Iterator<Item = &'a RunRow<'a>>) {
        for run in candidates {
            if self.runs.len() >= total {
                return;
            }
            let fits = self.runs.is_empty() || self.threads + run.threads <= MOST_THREADS;
            if fits && self.indices.insert(run.index) {
                self.threads += run.threads;
                self.runs.push(run);
            }
        }
    }
}

impl Overview<'_> {
    /// What `show` says of the runs with these ids, and then of the most wasteful runs of each app.
    /// Only so many runs are loaded, so the ids that matter most must come first.
    pub fn portraits(&self, named_ids: &[&str]) -> Result<Vec<Portrait>> {
        let by_id: HashMap<_, _> = self.runs.iter().map(|&run| (run.run_id, run)).collect();
        let mut shortlist = Shortlist::default();
        shortlist.fill(
            MOST_NAMED,
            named_ids.iter().filter_map(|id| by_id.get(*id).copied()),
        );

        let ranked: Vec<_> = self.apps.iter().map(|app| app.runs_by_waste()).collect();
        for place in 0..USUAL_TOTAL {
            shortlist.fill(
                USUAL_TOTAL,
                ranked.iter().filter_map(|runs| runs.get(place).copied()),
            );
        }

        let ids: Vec<_> = shortlist.runs.iter().map(|run| run.run_id).collect();
        let mut portraits = Vec::new();
        for run in self.analyses.chosen.load(&ids)? {
            let diagnosis = self
                .analyses
                .evidence
                .diagnosis(by_id[run.facts.run_id.as_str()]);
            portraits.push(Portrait::new(run, diagnosis));
        }
        Ok(portraits)
    }
}
