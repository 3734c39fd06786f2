//! The runs that an analysis works on.

use super::{Along, Matcher, Order, directories, machines};
use crate::analysis::run::RunRow;
use crate::table::Table;
use foldhash::HashSet;
use std::ops::Deref;

/// The chosen runs in the order of their sources. Each also knows its `position` in `order`.
///
/// All that depends on which runs were chosen is worked out here. So an analysis of some of the
/// rows gives the same result as the command with that narrower selection.
#[derive(Clone)]
pub(crate) struct Runs<'t> {
    /// The table that the runs were read from.
    pub table: &'t Table,
    pub order: Order,
    rows: Vec<RunRow<'t>>,
}

/// Some of the runs, named without borrowing them. It holds until their order changes.
#[derive(Default)]
pub(crate) struct RunSet(HashSet<u32>);

impl RunSet {
    pub fn contains(&self, run: &RunRow<'_>) -> bool {
        self.0.contains(&run.position)
    }
}

impl<'a, 't> FromIterator<&'a RunRow<'t>> for RunSet {
    fn from_iter<I: IntoIterator<Item = &'a RunRow<'t>>>(runs: I) -> Self {
        Self(runs.into_iter().map(|run| run.position).collect())
    }
}

impl<'t> Runs<'t> {
    /// The runs are ordered by time. No key of the `rows` may have been inferred yet.
    pub fn new(table: &'t Table, rows: Vec<RunRow<'t>>) -> Self {
        let order = Order::by_time(&rows);
        let mut runs = Self { table, order, rows };
        runs.number_positions();
        runs
    }

    /// These runs and then the `later` ones, whose indices continue from these.
    pub fn followed_by(mut self, later: Self) -> Self {
        let offset = self.rows.len();
        for mut run in later.rows {
            run.index += offset;
            self.rows.push(run);
        }
        Self::new(self.table, self.rows)
    }

    /// Orders the runs along a column, if one is given. The table must have that column.
    pub fn order_along(&mut self, along: Option<&Along>) {
        self.order_series_along(along, &Matcher::new(None));
    }

    /// The same for the series of `matcher`. Their dates say whether 1.10 is a number or a version.
    pub fn order_series_along(&mut self, along: Option<&Along>, matcher: &Matcher) {
        let Some(along) = along else {
            return;
        };
        let matcher = if matcher.is_default() {
            matcher.on_any_machine()
        } else {
            matcher.clone()
        };
        self.order = Order::along(along, &self.rows, &matcher);
        self.number_positions();
    }

    fn number_positions(&mut self) {
        let sorted = self.order.sorted_indices(&self.rows);
        for (position, index) in (0..).zip(sorted) {
            self.rows[index].position = position;
        }
    }

    /// The runs in their order.
    pub fn in_order(&self) -> Vec<&RunRow<'t>> {
        let mut runs: Vec<_> = self.rows.iter().collect();
        runs.sort_by_cached_key(|run| run.position);
        runs
    }

    /// Completes the keys for following runs through time: the kinds of their machines, and the
    /// run directories that are problems of their own.
    pub fn infer_keys(&mut self) {
        self.infer_machine_kinds();
        let directories = directories::side_by_side(&self.rows, &self.order);
        self.set_directories(&directories);
    }

    /// Gives each run without a `cpu_model` the kind of machine that its hosts have in other runs.
    pub fn infer_machine_kinds(&mut self) {
        machines::infer_kinds(&mut self.rows);
    }

    /// Makes a problem of each run directory that both sides of a comparison use beside another.
    pub fn infer_directories_of_sides(&mut self, is_in_a: impl Fn(&RunRow<'_>) -> bool) {
        let directories = directories::on_both_sides(&self.rows, is_in_a);
        self.set_directories(&directories);
    }

    fn set_directories(&mut self, directories: &directories::ByPosition) {
        for run in &mut self.rows {
            run.problem_directory = directories.get(&run.position).copied();
        }
    }

    /// Lets some runs match on the kind of their machine, whatever their hosts.
    pub fn pool(&mut self, pooled: &RunSet) {
        for run in &mut self.rows {
            run.is_pooled = pooled.contains(run);
        }
    }

    /// Takes some runs out, and returns them.
    pub fn extract(&mut self, unwanted: &RunSet) -> Vec<RunRow<'t>> {
        self.rows
            .extract_if(.., |run| unwanted.contains(run))
            .collect()
    }
}

impl<'t> Deref for Runs<'t> {
    type Target = [RunRow<'t>];

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}

impl<'a, 't> IntoIterator for &'a Runs<'t> {
    type Item = &'a RunRow<'t>;
    type IntoIter = std::slice::Iter<'a, RunRow<'t>>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.iter()
    }
}
