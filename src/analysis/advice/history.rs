//! The history of one fault in one series: whether it is still there, and where it shrank.
//!
//! This file knows only the gains, so that its rules can be read and tested alone.

use crate::stats::Sample;

/// So many runs must agree before they overturn as many, or more, earlier ones.
const CONVINCING_RUNS: usize = 3;
/// A finding has shrunk if its gain stays under this share of an earlier one. Noise does less.
const SHRUNK_SHARE: f64 = 0.75;
/// A finding that stays under this share of its gain can count as fixed.
const FIXED_SHARE: f64 = 0.25;

/// What one run says of the fault.
#[derive(Clone, Copy, Default)]
pub(super) struct Observation {
    pub is_listed: bool,
    /// It is 0 if the run has no trace of the fault, or if the fault has no price.
    pub gain_s: f64,
}

/// The observations of the valid runs that could show the fault. The oldest comes first.
pub(super) struct History(pub Vec<Observation>);

/// A place in a history after which the fault stayed away, or stayed small.
#[derive(Debug, PartialEq)]
pub(super) struct Fall {
    /// The last runs that had it. As many later runs must confirm the fall.
    pub before: Vec<usize>,
    pub first_after: usize,
}

impl History {
    /// The number of runs after the last one that had the fault.
    pub fn absent_runs(&self) -> usize {
        let newest_first = self.0.iter().rev();
        newest_first.take_while(|run| !run.is_listed).count()
    }

    /// Whether the three newest runs lack the fault, or as many as had it if that is fewer.
    pub fn is_gone(&self) -> bool {
        let had_it = self.0.iter().filter(|run| run.is_listed).count();
        self.absent_runs() >= had_it.clamp(1, CONVINCING_RUNS)
    }

    /// A gain above this is out of date, because the newest runs have much less.
    pub fn highest_current_gain_s(&self) -> f64 {
        let mut newest_s = 0.0_f64;
        for (count, run) in (1..=CONVINCING_RUNS).zip(self.0.iter().rev()) {
            newest_s = newest_s.max(run.gain_s);
            let limit_s = newest_s / SHRUNK_SHARE;
            let has_current = self.0[self.0.len() - count..]
                .iter()
                .any(|run| run.is_listed);
            let larger = self.0.iter().filter(|run| run.gain_s > limit_s).count();
            if has_current && larger > 0 && larger.min(CONVINCING_RUNS) <= count {
                return limit_s;
            }
        }
        f64::INFINITY
    }

    /// The places where the fault may have been fixed. The newest comes first.
    pub fn falls(&self) -> Vec<Fall> {
        let listed: Vec<usize> = (0..self.0.len())
            .filter(|&place| self.0[place].is_listed)
            .collect();
        let mut falls = Vec::new();
        let mut largest_after_s = 0.0_f64;
        let mut end = self.0.len();
        for (earlier, &last) in listed.iter().enumerate().rev() {
            let gains_after = self.0[last + 1..end].iter().map(|run| run.gain_s);
            largest_after_s = gains_after.fold(largest_after_s, f64::max);
            end = last + 1;

            let before = &listed[(earlier + 1).saturating_sub(CONVINCING_RUNS)..=earlier];
            let has_enough_runs = self.0.len() - end >= before.len();
            let is_last_listed = earlier + 1 == listed.len();
            if has_enough_runs && (is_last_listed || self.stays_small(before, largest_after_s)) {
                falls.push(Fall {
                    before: before.to_vec(),
                    first_after: end,
                });
            }
        }
        falls
    }

    /// Whether the runs after these, and not yet the last of these, are under a quarter of them.
    fn stays_small(&self, before: &[usize], largest_after_s: f64) -> bool {
        let gains = before.iter().map(|&place| self.0[place].gain_s);
        let last_s = gains.clone().next_back().unwrap_or(0.0);
        if last_s <= largest_after_s {
            return false;
        }
        let limit_s = FIXED_SHARE * Sample::new(gains).map_or(0.0, |gains| gains.median());
        largest_after_s < limit_s && last_s >= limit_s
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(gains: &[u32]) -> History {
        let observe = |&gain: &u32| Observation {
            is_listed: gain > 0,
            gain_s: gain.into(),
        };
        History(gains.iter().map(observe).collect())
    }

    #[test]
    fn a_fault_is_gone_after_three_runs_without_it_or_as_many_as_had_it() {
        for gains in [&[9, 0][..], &[9, 9, 0, 0], &[9, 9, 9, 9, 0, 0, 0], &[0]] {
            assert!(history(gains).is_gone(), "{gains:?}");
        }
        for gains in [&[9, 9, 0][..], &[9, 9, 9, 0, 0], &[9, 0, 0, 0, 9], &[]] {
            assert!(!history(gains).is_gone(), "{gains:?}");
        }
    }

    #[test]
    fn old_gains_are_out_of_date_only_once_enough_runs_have_less() {
        let limit_s = |gains: &[u32]| history(gains).highest_current_gain_s();
        assert_eq!(limit_s(&[90, 90, 90, 90, 30, 30, 30]), 40.0);
        assert_eq!(limit_s(&[90, 30]), 40.0);
        for gains in [&[90, 90, 90, 30, 30][..], &[90, 90, 0], &[90, 85, 80, 75]] {
            assert_eq!(limit_s(gains), f64::INFINITY, "{gains:?}");
        }
    }

    #[test]
    fn a_fall_is_where_the_fault_left_or_fell_under_a_quarter() {
        let places = |gains: &[u32]| -> Vec<usize> {
            let falls = history(gains).falls();
            falls.iter().map(|fall| fall.first_after).collect()
        };
        assert_eq!(places(&[90, 90, 90, 12, 11, 10, 10, 0, 0, 0]), [7, 3]);
        assert_eq!(places(&[90, 90, 90, 30, 30, 30]), [0; 0]);
        assert_eq!(places(&[90, 90, 90, 0, 0]), [0; 0]);
        assert_eq!(places(&[90, 0, 90]), [0; 0]);
    }
}
