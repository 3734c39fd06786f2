//! Which copies are of one run. Copies have the same threads and times, but so can two runs: in a
//! container the host and the pid are the same each night. Such runs are *twins*.

use super::RunId;
use crate::schema::{RunFacts, Timestamp};
use serde::{Deserialize, Serialize};

/// The `dialect` of a run without a page.
pub(crate) const PAGELESS: &str = "lprof";

/// When a copy says that its run took place, and as which run of its experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Occasion {
    pub source: String,
    pub index: i32,
    /// Its Universal Timestamp.
    epoch: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Pageless,
    Html,
    /// With the name of its run, which tells a second run from a table that was pasted twice.
    Text(Option<String>),
}

/// The epoch in a QaaS run directory, `…/oneview_run_<epoch>`.
pub(crate) fn directory_epoch(facts: &RunFacts) -> Option<Timestamp> {
    let mut folders = facts.run_directory.as_ref()?.rsplit('/');
    folders.find_map(|folder| Timestamp::of_epoch(folder.strip_prefix("oneview_run_")?))
}

/// The run's Universal Timestamp, if that and not the directory gave `started_at`.
pub(crate) fn stated_epoch(facts: &RunFacts) -> Option<Timestamp> {
    facts
        .started_at
        .filter(|&start| Some(start) != directory_epoch(facts))
}

impl Occasion {
    pub fn of(facts: &RunFacts) -> Self {
        let form = match facts.dialect.as_str() {
            PAGELESS => Form::Pageless,
            "html" => Form::Html,
            _ => Form::Text(facts.run_name.clone()),
        };
        let (source, index) = (facts.source.clone(), facts.run_index);
        Self {
            source,
            index,
            epoch: stated_epoch(facts),
            started_at: facts.started_at,
            form,
        }
    }

    /// Whether copies with the same threads and times are nevertheless of two runs.
    pub fn is_other_than(&self, other: &Self) -> bool {
        // A directory is made some time before its experiment begins.
        let are_comparable = self.epoch.is_some() == other.epoch.is_some();
        let starts = self
            .started_at
            .zip(other.started_at)
            .filter(|_| are_comparable);
        starts.is_some_and(|(own, theirs)| own != theirs)
            || self.index != other.index && self.is_numbered_like(other)
    }

    /// A comparison numbers the runs that it gathers anew, so an index alone proves nothing.
    fn is_numbered_like(&self, other: &Self) -> bool {
        match (&self.form, &other.form) {
            (Form::Pageless, Form::Pageless) => true,
            (Form::Pageless, _) | (_, Form::Pageless) => self.experiment() == other.experiment(),
            (Form::Text(own), Form::Text(theirs)) if own == theirs => false,
            _ => self.source == other.source,
        }
    }

    /// Both `RESULTS/x/page` and `shared/x/file` are this deep.
    fn experiment(&self) -> &str {
        self.source.rsplitn(4, ['/', '!']).nth(3).unwrap_or("")
    }

    /// Of several runs that it may be a copy of, a copy belongs to the nearest.
    pub fn distance(&self, other: &Self) -> impl Ord + use<> {
        let is_other_start = self.started_at.is_none() || self.started_at != other.started_at;
        (is_other_start, self.index != other.index)
    }
}

/// For each of some distinct `arrivals` with the same threads, the place of the `stored` run that
/// it is a copy of. An arrival that states no time belongs to the first of them.
pub(crate) fn pair_up(
    arrivals: &[(RunId, Occasion)],
    stored: &[(RunId, Occasion)],
) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (arrival, (id, occasion)) in arrivals.iter().enumerate() {
        for (run, (stored_id, of_run)) in stored.iter().enumerate() {
            if !occasion.is_other_than(of_run) {
                let distance = occasion.distance(of_run);
                pairs.push((distance, id != stored_id, occasion.started_at, arrival, run));
            }
        }
    }
    pairs.sort();
    let (mut partners, mut is_taken) = (vec![None; arrivals.len()], vec![false; stored.len()]);
    for (.., arrival, run) in pairs {
        if partners[arrival].is_none() && !is_taken[run] {
            (partners[arrival], is_taken[run]) = (Some(run), true);
        }
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occasion(source: &str, dialect: &str, run_index: i32, epoch: Option<i64>) -> Occasion {
        let (source, dialect, started_at) = (source.into(), dialect.into(), epoch.map(Timestamp));
        Occasion::of(&RunFacts {
            source,
            dialect,
            run_index,
            started_at,
            ..Default::default()
        })
    }

    #[test]
    fn two_timestamps_are_two_runs_and_none_is_either() {
        let [a, b, undated] = [Some(1), Some(2), None].map(|epoch| occasion("p", "html", 0, epoch));
        assert!(a.is_other_than(&b) && !a.is_other_than(&undated) && !a.is_other_than(&a));
    }

    #[test]
    fn an_index_counts_only_within_an_experiment() {
        let page = occasion("x/RESULTS/a/topology.html", "html", 0, Some(1));
        let others = [
            (
                occasion("x/RESULTS/a/topology.html", "html", 1, Some(1)),
                true,
            ),
            (
                occasion("x/shared/lprof_run_1/c.csv", PAGELESS, 1, Some(1)),
                true,
            ),
            (
                occasion("cmp/RESULTS/a/topology.html", "html", 1, Some(1)),
                false,
            ),
        ];
        for (other, is_other) in others {
            assert_eq!(page.is_other_than(&other), is_other, "{other:?}");
        }
    }

    #[test]
    fn an_undated_run_takes_only_the_earliest_of_its_twins() {
        let id = RunId::parse(&"0".repeat(32)).expect("an id");
        let [late, early, undated] =
            [Some(2), Some(1), None].map(|at| occasion("p", "html", 0, at));
        assert_eq!(
            pair_up(&[(id, late), (id, early)], &[(id, undated)]),
            [None, Some(0)]
        );
    }
}
