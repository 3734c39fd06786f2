//! Gives a run its physical cores, and its logical CPUs where no CSV file had them.

use super::reader::{LazyPage, Reader};
use crate::base::ratio;
use crate::input::files::Neighbour;
use crate::input::parse::pages::placement::{self, Allocation, ByRun, Core, CoreUse, Placement};
use crate::model::Run;
use std::collections::BTreeMap;

/// Threads visit other cores for moments. The lightest cores do not count as used while together
/// they hold less than this percentage of one worker.
const NEGLIGIBLE_PCT: f64 = 10.0;

pub(super) struct CoreSources<'a> {
    reader: &'a Reader<'a>,
    threads_page: LazyPage<ByRun<Placement>>,
    cores_page: LazyPage<ByRun<Allocation>>,
}

impl<'a> CoreSources<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self {
            reader,
            threads_page: LazyPage::new(Neighbour::CPUS_PAGE),
            cores_page: LazyPage::new(Neighbour::CORES_PAGE),
        }
    }

    /// The helpers of `run` must be known by now. `wall_time_s` is that of index.html if it has
    /// one, so that the pages alone give the same figures as the whole experiment.
    pub fn read(&self, run: &mut Run, wall_time_s: Option<f64>) {
        let available = self
            .cores_page
            .take(self.reader, placement::read_cores, |runs| {
                Allocation::cores_of_run(runs, run)
            });
        run.facts.cores_available = available.flatten();

        let placement = self
            .threads_page
            .take(self.reader, placement::read_threads, |runs| {
                Placement::of_run(runs, run)
            });
        let Some(placement) = placement.flatten() else {
            return;
        };
        if run.facts.cpus_used.is_none() {
            run.facts.cpus_used = placement.cpus_used();
        }
        if let Some(uses) = placement.uses_of_cores(run) {
            let times = run.workers().map(|(.., worker)| worker.time_s());
            let whole_s = times.fold(wall_time_s.unwrap_or(0.0), f64::max);
            let loads = loads_of_cores(&uses);
            run.facts.cores_used = count_used(&loads);
            run.facts.doubled_pct = doubled_pct(&loads, whole_s);
        }
    }
}

/// What all workers together did on one core.
#[derive(Clone, Copy, Default)]
struct Load {
    /// 100 for each worker that ran only here.
    percent: f64,
    time_s: f64,
}

fn loads_of_cores(uses: &[CoreUse]) -> Vec<Load> {
    let mut loads = BTreeMap::<Core, Load>::new();
    for used in uses {
        let load = loads.entry(used.core).or_default();
        load.percent += used.percent;
        load.time_s += used.time_s;
    }
    loads.into_values().collect()
}

fn count_used(loads: &[Load]) -> Option<i32> {
    let mut percents: Vec<f64> = loads.iter().map(|load| load.percent).collect();
    percents.sort_by(f64::total_cmp);
    let mut lightest_pct = 0.0;
    let mut used = 0;
    for percent in percents {
        lightest_pct += percent;
        if lightest_pct >= NEGLIGIBLE_PCT {
            used += 1;
        }
    }
    (used > 0).then_some(used)
}

/// A core's load beyond the length of the run, `whole_s`, must have run beside a sibling, however
/// the threads moved.
fn doubled_pct(loads: &[Load], whole_s: f64) -> Option<f64> {
    let times = || loads.iter().map(|load| load.time_s);
    let excess_s: f64 = times().map(|time_s| (time_s - whole_s).max(0.0)).sum();
    ratio(100.0 * excess_s, times().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The loads of workers that each ran for 100 s.
    fn loads(percents: &[f64]) -> Vec<Load> {
        let load = |&percent| Load {
            percent,
            time_s: percent,
        };
        percents.iter().map(load).collect()
    }

    #[test]
    fn brief_visits_do_not_make_a_core_used() {
        assert_eq!(count_used(&loads(&[191.0, 4.0, 5.0])), Some(1));
        assert_eq!(count_used(&loads(&[189.0, 6.0, 5.0])), Some(2));
    }

    #[test]
    fn only_load_beyond_the_runs_length_is_doubled() {
        assert_eq!(doubled_pct(&loads(&[200.0, 200.0]), 100.0), Some(50.0));
        assert_eq!(doubled_pct(&loads(&[200.0, 200.0]), 200.0), Some(0.0));
    }
}
