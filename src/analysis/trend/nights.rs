//! Counts the nights on which an app ran. A night is a day, or one value of `--along`.

use crate::analysis::matching::Order;
use crate::analysis::run::RunRow;
use crate::schema::Type;

/// Gives each run of one app the number of its night.
pub(super) enum Nights<'a> {
    /// Nights are numbered by the calendar.
    Days(&'a Order),
    /// Values such as versions have no distance, so nights are numbered by the values that the app
    /// has. This holds the position of the first run of each.
    Values(Vec<u32>),
}

impl<'a> Nights<'a> {
    /// All `runs` have a place in the `order`.
    pub fn new(mut runs: Vec<&RunRow<'_>>, order: &'a Order) -> Self {
        if matches!(order.heading.ty, Type::Date | Type::Timestamp) {
            return Self::Days(order);
        }
        runs.sort_by_cached_key(|run| run.position);
        runs.dedup_by(|next, previous| order.place(next) == order.place(previous));
        Self::Values(runs.iter().map(|run| run.position).collect())
    }

    pub fn number(&self, run: &RunRow<'_>) -> i64 {
        match self {
            Self::Days(order) => order.day(run).unwrap_or_default(),
            Self::Values(starts) => starts.partition_point(|start| *start <= run.position) as i64,
        }
    }

    /// The numbers of the nights of `runs`, ascending and each once.
    pub fn numbers<'r>(&self, runs: impl Iterator<Item = &'r RunRow<'r>>) -> Vec<i64> {
        let mut numbers: Vec<_> = runs.map(|run| self.number(run)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}
