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
    pub started_at: Option<Timestamp>,
    pub(super) times: Times,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Pageless,
    Html,
    /// With the name of its run, which tells a second run from a table that was pasted twice.
    Text(Option<String>),
}

/// The start of a run by three clocks. A time can be compared only with one of the same clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Times {
    /// The report's Universal Timestamp.
    pub universal: Option<i64>,
    /// The digits of its Timestamp, which has no zone.
    pub local: Option<i64>,
    /// When QaaS made the run's directory, some time before the experiment began.
    pub directory: Option<i64>,
}

impl Times {
    /// Whether two runs began at the same time. `None` if no clock has a time for both.
    pub fn agree(self, other: Self) -> Option<bool> {
        let clocks = [
            self.universal.zip(other.universal),
            self.local.zip(other.local),
            self.directory.zip(other.directory),
        ];
        let (first, second) = clocks.into_iter().flatten().next()?;
        Some(first == second)
    }

    pub fn is_unknown(self) -> bool {
        self == Self::default()
    }

    /// Whether they agree, or both are unknown.
    pub fn are_same(self, other: Self) -> bool {
        self.agree(other) == Some(true) || self.is_unknown() && other.is_unknown()
    }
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

/// `summary.local_time` as one number, such as 20260226121936. Every ingest asks this of every
/// stored run that it meets again, so the rest of the summary is not parsed.
pub(super) fn local_time(facts: &RunFacts) -> Option<i64> {
    let (_, rest) = facts.summary.as_ref()?.split_once(r#""local_time":""#)?;
    let (text, _) = rest.split_once('"')?;
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    if digits.len() != "YYYYmmddHHMMSS".len() {
        return None;
    }
    digits.parse().ok()
}

impl Occasion {
    pub fn from_facts(facts: &RunFacts) -> Self {
        let form = match facts.dialect.as_str() {
            PAGELESS => Form::Pageless,
            "html" => Form::Html,
            _ => Form::Text(facts.run_name.clone()),
        };
        Self {
            source: facts.source.clone(),
            index: facts.run_index,
            started_at: facts.started_at,
            times: Times {
                universal: stated_epoch(facts).map(|time| time.0),
                local: local_time(facts),
                directory: directory_epoch(facts).map(|time| time.0),
            },
            form,
        }
    }

    pub(super) fn has_page(&self) -> bool {
        self.form != Form::Pageless
    }

    /// A key that puts the earliest run first, and a copy without a time last.
    pub fn order_in_time(&self) -> impl Ord + use<> {
        let start = self.started_at.map_or(i64::MAX, |start| start.0);
        (start, self.times.local.unwrap_or(i64::MAX), self.index)
    }

    /// Whether copies with the same threads and times are nevertheless of two runs.
    pub fn is_other_than(&self, other: &Self) -> bool {
        self.began_apart_from(other) || self.index != other.index && self.is_numbered_like(other)
    }

    fn began_apart_from(&self, other: &Self) -> bool {
        self.times.agree(other.times) == Some(false)
    }

    /// A comparison numbers the runs that it gathers anew, so an index alone proves nothing.
    fn is_numbered_like(&self, other: &Self) -> bool {
        match (&self.form, &other.form) {
            (Form::Pageless, Form::Pageless) => true,
            (Form::Pageless, _) | (_, Form::Pageless) => self.experiment() == other.experiment(),
            (Form::Text(name), Form::Text(other_name)) if name == other_name => false,
            _ => self.source == other.source,
        }
    }

    /// Both `RESULTS/x/page` and `shared/x/file` are this deep.
    fn experiment(&self) -> &str {
        self.source.rsplitn(4, ['/', '!']).nth(3).unwrap_or("")
    }

    /// Of several runs that it may be a copy of, a copy belongs to the nearest.
    pub fn distance(&self, other: &Self) -> Distance {
        Distance {
            is_time_unproven: self.times.agree(other.times) != Some(true),
            is_other_source: self.source != other.source,
            is_other_experiment: self.experiment() != other.experiment(),
            is_other_index: self.index != other.index,
        }
    }
}

/// How little two copies have in common. The first field weighs most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Distance {
    is_time_unproven: bool,
    is_other_source: bool,
    is_other_experiment: bool,
    is_other_index: bool,
}

/// A run that has arrived or is stored, among others with the same threads and times.
#[derive(Clone)]
pub(crate) struct Twin {
    pub id: RunId,
    pub occasion: Occasion,
}

impl Twin {
    /// Whether an arrival can be a copy of a `stored` run.
    pub(super) fn may_be_copy_of(&self, stored: &Self) -> bool {
        // A comparison that is written to one path each night gives its runs other numbers. Twins
        // on one page would have got different ids.
        if self.id == stored.id && self.occasion.has_page() && stored.occasion.has_page() {
            return !self.occasion.began_apart_from(&stored.occasion);
        }
        !self.occasion.is_other_than(&stored.occasion)
    }
}

/// For each of some distinct `arrivals`, the place of the `stored` run that it is a copy of. A
/// stored run that states no time takes the earliest arrival.
pub(crate) fn pair_up(arrivals: &[&Twin], stored: &[Twin]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (arrival_place, arrival) in arrivals.iter().enumerate() {
        for (stored_place, run) in stored.iter().enumerate() {
            if arrival.may_be_copy_of(run) {
                let distance = arrival.occasion.distance(&run.occasion);
                let priority = (
                    distance,
                    arrival.id != run.id,
                    arrival.occasion.order_in_time(),
                );
                pairs.push((priority, arrival_place, stored_place));
            }
        }
    }
    pairs.sort();
    let mut partners = vec![None; arrivals.len()];
    let mut is_taken = vec![false; stored.len()];
    for (_, arrival_place, stored_place) in pairs {
        if partners[arrival_place].is_none() && !is_taken[stored_place] {
            partners[arrival_place] = Some(stored_place);
            is_taken[stored_place] = true;
        }
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occasion(source: &str, dialect: &str, run_index: i32, epoch: Option<i64>) -> Occasion {
        Occasion::from_facts(&RunFacts {
            source: source.into(),
            dialect: dialect.into(),
            run_index,
            started_at: epoch.map(Timestamp),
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
        for (source, dialect, is_other) in [
            ("x/RESULTS/a/topology.html", "html", true),
            ("x/shared/lprof_run_1/c.csv", PAGELESS, true),
            ("cmp/RESULTS/a/topology.html", "html", false),
        ] {
            let other = occasion(source, dialect, 1, Some(1));
            assert_eq!(page.is_other_than(&other), is_other, "{other:?}");
        }
    }

    #[test]
    fn an_undated_run_takes_only_the_earliest_of_its_twins() {
        let [late, early, undated] = [Some(2), Some(1), None].map(|epoch| Twin {
            id: RunId::parse(&"0".repeat(32)).expect("an id"),
            occasion: occasion("p", "html", 0, epoch),
        });
        assert_eq!(pair_up(&[&late, &early], &[undated]), [None, Some(0)]);
    }
}
