//! What the gate of `compare` makes of the pairs, taken together.

use super::{Findings, Pair};
use crate::analysis::groups;
use crate::analysis::metric::{Verdict, exceeds};
use crate::analysis::obstacle::Obstacle;
use crate::base::text::fixed;
use crate::stats::shift;

/// A pair is plainly slower if every run of B is worse than every run of A by more than this
/// percentage. Noise alone rarely does that: docs/decisions.md has the rate.
const PLAINLY_SLOWER_PCT: f64 = 15.0;

impl Findings<'_> {
    /// Finds the losses that a gate may count, and the pairs that it cannot settle.
    pub(super) fn judge(&mut self, tolerance: Option<f64>) {
        let tested = self.confirm_losses(tolerance);
        let mut doubtful: Vec<_> = self.pairs.iter().filter(|pair| pair.is_doubtful).collect();
        doubtful.sort_by(|a, b| crate::stats::largest_first(a.loss_pct, b.loss_pct));
        let doubts = doubtful.iter().map(|pair| self.doubt(pair, tested));
        let note = groups::first_with_count(doubts, ["pair", "pairs"]);
        self.notes.extend(note);

        let mut obstacles = Vec::new();
        for (index, pair) in self.pairs.iter().enumerate() {
            let suspects = pair.newest_suspects();
            if !suspects.is_empty() {
                let series = self.describe(pair.first());
                obstacles.push(Obstacle::suspects(&suspects, &series).about(index));
            }
            if let Some(obstacle) = tolerance.and_then(|limit| self.plainly_slower(pair, limit)) {
                obstacles.push(obstacle.about(index));
            }
        }
        if obstacles.is_empty() && self.unjudged() == self.pairs.len() {
            obstacles.push(Obstacle::noise(
                "no pair has enough runs to rule out chance",
                "run each side as often as the note says, and compare again",
            ));
        }
        self.obstacles = obstacles;
    }

    /// The number of pairs that are suspect, or that may be too slow but only by chance.
    pub fn unjudged(&self) -> usize {
        let doubtful = self.pairs.iter().filter(|pair| pair.is_doubtful);
        doubtful.count() + self.count(Verdict::Suspect)
    }

    /// Sets each pair's `certain_loss_pct` and `is_doubtful`, with Holm's correction for the number
    /// of pairs that have a test. Returns that number.
    fn confirm_losses(&mut self, tolerance: Option<f64>) -> usize {
        let p_values: Vec<_> = self
            .pairs
            .iter()
            .filter_map(|pair| Some(pair.shift?.least_p_value))
            .collect();
        let tested = self.pairs.iter_mut().filter(|pair| pair.shift.is_some());
        for (pair, is_beyond_chance) in tested.zip(shift::beyond_chance(&p_values)) {
            if is_beyond_chance && pair.verdict == Verdict::Worse {
                pair.certain_loss_pct = pair.loss_pct;
            }
        }
        let is_too_much = |loss: Option<f64>| {
            loss.zip(tolerance)
                .is_some_and(|(loss, limit)| exceeds(loss, limit))
        };
        for pair in &mut self.pairs {
            pair.is_doubtful = is_too_much(pair.loss_pct) && !is_too_much(pair.certain_loss_pct);
        }
        p_values.len()
    }

    /// Other pairs that pass must not hide one that is plainly slower, but too noisy to confirm.
    fn plainly_slower(&self, pair: &Pair<'_>, tolerance: f64) -> Option<Obstacle> {
        let [a, b] = pair.sides().map(|side| &side.sample);
        if !pair.is_doubtful || a.count() < 2 || b.count() < 2 {
            return None;
        }
        let least_loss = self.metric.least_loss_pct(a, b)?;
        if !exceeds(least_loss, tolerance.max(PLAINLY_SLOWER_PCT)) {
            return None;
        }
        let reason = format!(
            "every run of B is at least {}% worse than every run of A ({}), but the runs are too \
             few for their noise",
            fixed(least_loss, 1),
            self.describe(pair.first())
        );
        let runs = shift::runs_to_settle(a, b);
        let remedy = format!("run each side about {runs} times, and compare again");
        Some(Obstacle::noise(reason, remedy))
    }

    fn doubt(&self, pair: &Pair<'_>, tested: usize) -> String {
        let reason = match pair.verdict {
            Verdict::Worse => format!("among {tested} pairs that can be chance"),
            _ => "that is inconclusive".to_owned(),
        };
        format!(
            "B's median is {}% worse ({}), but {reason}; about {} runs a side would settle it",
            fixed(pair.loss_pct.unwrap_or_default(), 1),
            self.describe(pair.first()),
            shift::runs_to_settle(&pair.a.sample, &pair.b.sample)
        )
    }
}
