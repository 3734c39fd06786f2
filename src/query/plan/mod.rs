//! What the query language and SQL are both bound to: relational steps over typed expressions, in
//! which every name has become a position.

mod aggregate;
mod decorrelate;
mod expr;
mod function;
mod scalar;

pub(crate) use aggregate::{Aggregate, Bound, Reduction, Window, WindowFunction};
pub(crate) use expr::{Comparison, Expr, Kind, MOST_HEIGHT, Pattern, Subquery, SubqueryUse};
pub(crate) use function::{Arithmetic, Function, Math, Text, Unit};
pub(crate) use scalar::{Scalar, Ty, order};

use crate::schema::LakeTable;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SortKey {
    pub expr: Expr,
    pub descends: bool,
    pub nulls_first: bool,
}

impl SortKey {
    pub fn new(expr: Expr, descends: bool) -> Self {
        Self { expr, descends, nulls_first: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a partner, and those that have none.
    Semi,
    Anti,
}

/// Rows, and the types of their columns.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub step: Arc<Step>,
    pub types: Vec<Ty>,
    /// The steps from here down to the deepest source. Running them recurses.
    pub height: usize,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// The [`LakeTable::query_columns`] of a table of the lake.
    Scan(LakeTable),
    /// Rows of constants.
    Values(Vec<Vec<Expr>>),
    /// A Parquet file of the user's.
    Parquet(std::path::PathBuf),
    /// Cells that are in memory, by column.
    Cells(Vec<Vec<Scalar>>),
    /// The rows of a plan that a subquery needs again for each batch of the outer rows.
    Shared(Plan),
    /// The rows that pass every test.
    Filter(Plan, Vec<Expr>),
    /// Further columns, each of which may read those before it.
    Extend(Plan, Vec<Expr>),
    Project(Plan, Vec<Expr>),
    /// The keys, then the aggregates. Without keys there is always one row.
    Group {
        input: Plan,
        keys: Vec<Expr>,
        aggregates: Vec<Aggregate>,
    },
    /// A further column for each window.
    Windows(Plan, Vec<Window>),
    /// The columns of both sides; the tests read them all.
    Join {
        left: Plan,
        right: Plan,
        kind: JoinKind,
        tests: Vec<Expr>,
    },
    /// The rows of each in turn.
    Append(Vec<Plan>),
    /// A stable sort, and then `limit` rows from `offset` on.
    Order {
        input: Plan,
        keys: Vec<SortKey>,
        offset: usize,
        limit: Option<usize>,
    },
}

fn types_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Ty> {
    exprs.into_iter().map(|expr| expr.ty).collect()
}

impl Plan {
    pub fn source(step: Step, types: Vec<Ty>) -> Self {
        Self { step: Arc::new(step), types, height: 1 }
    }

    pub fn scan(table: LakeTable) -> Self {
        Self::source(
            Step::Scan(table),
            table.query_columns().iter().map(|spec| spec.ty.into()).collect(),
        )
    }

    fn then(self, types: Vec<Ty>, step: impl FnOnce(Self) -> Step) -> Self {
        Self { height: self.height + 1, step: Arc::new(step(self)), types }
    }

    pub fn width(&self) -> usize {
        self.types.len()
    }

    pub fn column(&self, at: usize) -> Expr {
        Expr::column(at, self.types[at])
    }

    pub fn columns(&self) -> Vec<Expr> {
        (0..self.width()).map(|at| self.column(at)).collect()
    }

    /// Tests go as far down as they can, where they spare the most work.
    pub fn filter(self, tests: impl IntoIterator<Item = Expr>) -> Self {
        let tests: Vec<_> = tests.into_iter().flat_map(|test| test.conjuncts()).collect();
        if tests.is_empty() {
            return self;
        }
        match &*self.step {
            Step::Join { left, right, kind: JoinKind::Inner, tests: own } => {
                left.clone().join(right.clone(), JoinKind::Inner, [own.clone(), tests].concat())
            }
            Step::Extend(input, exprs)
                if tests.iter().all(|test| test.reads_only(0..input.width())) =>
            {
                input.clone().filter(tests).extend(exprs.clone())
            }
            _ => {
                let types = self.types.clone();
                self.then(types, |input| Step::Filter(input, tests))
            }
        }
    }

    pub fn extend(self, exprs: Vec<Expr>) -> Self {
        if exprs.is_empty() {
            return self;
        }
        let types = [self.types.clone(), types_of(&exprs)].concat();
        self.then(types, |input| Step::Extend(input, exprs))
    }

    pub fn project(self, exprs: Vec<Expr>) -> Self {
        self.then(types_of(&exprs), |input| Step::Project(input, exprs))
    }

    pub fn group(self, keys: Vec<Expr>, aggregates: Vec<Aggregate>) -> Self {
        let types =
            keys.iter().map(|key| key.ty).chain(aggregates.iter().map(Aggregate::ty)).collect();
        self.then(types, |input| Step::Group { input, keys, aggregates })
    }

    pub fn distinct(self) -> Self {
        let keys = self.columns();
        self.group(keys, Vec::new())
    }

    pub fn windows(self, windows: Vec<Window>) -> Self {
        if windows.is_empty() {
            return self;
        }
        let types = self.types.iter().copied().chain(windows.iter().map(Window::ty)).collect();
        self.then(types, |input| Step::Windows(input, windows))
    }

    /// The first `count` rows in `order` of each group of rows that agree in `keys`.
    pub fn first_of_each(self, keys: Vec<Expr>, order: Vec<SortKey>, count: usize) -> Self {
        let columns = self.columns();
        let numbered = self.windows(vec![Window::whole(WindowFunction::RowNumber, keys, order)]);
        let number = numbered.column(columns.len());
        numbered
            .filter([number.compare(Comparison::AtMost, Expr::long(count as i64))])
            .project(columns)
    }

    /// A test of one side alone is made before the join, unless that side's rows are all kept.
    pub fn join(self, right: Self, kind: JoinKind, tests: Vec<Expr>) -> Self {
        let (first_right, mut types) = (self.width(), self.types.clone());
        if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            types.extend(&right.types);
        }
        let mut tests: Vec<_> =
            tests.iter().flat_map(Expr::conjuncts).flat_map(Expr::with_common_tests).collect();
        let mut of_side = |columns: Range<usize>, may_lose_rows: bool| -> Vec<Expr> {
            // One that can fail may be protected by a test of the other side.
            let goes_first = |test: &mut Expr| {
                may_lose_rows && test.reads_only(columns.clone()) && !test.can_fail()
            };
            tests
                .extract_if(.., goes_first)
                .map(|test| test.with_columns_moved(|at| at - columns.start))
                .collect()
        };
        let left = self.filter(of_side(
            0..first_right,
            matches!(kind, JoinKind::Inner | JoinKind::Right | JoinKind::Semi),
        ));
        let right = right.filter(of_side(
            first_right..usize::MAX,
            !matches!(kind, JoinKind::Right | JoinKind::Full),
        ));
        let height = left.height.max(right.height) + 1;
        Self { step: Arc::new(Step::Join { left, right, kind, tests }), types, height }
    }

    /// The same rows, computed once however often they are used.
    pub fn shared(self) -> Self {
        if self.has_parameter() || matches!(*self.step, Step::Shared(_)) {
            return self;
        }
        let types = self.types.clone();
        self.then(types, Step::Shared)
    }

    /// All must have the `types`.
    pub fn append(inputs: Vec<Self>, types: Vec<Ty>) -> Self {
        let height = inputs.iter().map(|input| input.height).max().unwrap_or(0) + 1;
        Self { step: Arc::new(Step::Append(inputs)), types, height }
    }

    pub fn order(self, keys: Vec<SortKey>, offset: usize, limit: Option<usize>) -> Self {
        if keys.is_empty() && offset == 0 && limit.is_none() {
            return self;
        }
        let types = self.types.clone();
        self.then(types, |input| Step::Order { input, keys, offset, limit })
    }

    /// Whether `expr` has one value for all rows of a run, and the rows still know their run.
    pub fn is_of_run(&self, expr: &Expr) -> bool {
        let is_of_run = |at: usize| match &*self.step {
            Step::Scan(table) => table.takes_from_runs(table.query_columns()[at].name),
            Step::Extend(input, exprs) if at >= input.width() => {
                self.is_of_run(&exprs[at - input.width()])
            }
            Step::Filter(input, _) | Step::Extend(input, _) => input.is_of_run(&input.column(at)),
            _ => false,
        };
        let reads_any = expr.has(|kind| matches!(kind, Kind::Column(_)));
        reads_any && !expr.has(|kind| matches!(kind, Kind::Column(at) if !is_of_run(*at)))
    }

    /// The column of `runs` that `expr` is, if the rows still know their run.
    pub fn run_column(&self, expr: &Expr) -> Option<&'static crate::schema::Spec> {
        let Kind::Column(at) = expr.kind else { return None };
        match &*self.step {
            Step::Scan(table) => table
                .query_columns()
                .get(at)
                .copied()
                .filter(|spec| table.takes_from_runs(spec.name)),
            Step::Filter(input, _) | Step::Extend(input, _) => input.run_column(expr),
            _ => None,
        }
    }

    /// Whether it takes a value from an outer row.
    fn has_parameter(&self) -> bool {
        let (inputs, exprs): (Vec<&Plan>, Vec<&Expr>) = match &*self.step {
            Step::Scan(_) | Step::Parquet(_) | Step::Cells(_) | Step::Shared(_) => return false,
            Step::Values(rows) => (Vec::new(), rows.iter().flatten().collect()),
            Step::Filter(input, exprs)
            | Step::Extend(input, exprs)
            | Step::Project(input, exprs) => (vec![input], exprs.iter().collect()),
            Step::Group { input, keys, aggregates } => (
                vec![input],
                keys.iter().chain(aggregates.iter().flat_map(Aggregate::exprs)).collect(),
            ),
            Step::Windows(input, windows) => {
                (vec![input], windows.iter().flat_map(Window::exprs).collect())
            }
            Step::Join { left, right, tests, .. } => (vec![left, right], tests.iter().collect()),
            Step::Append(inputs) => (inputs.iter().collect(), Vec::new()),
            Step::Order { input, keys, .. } => {
                (vec![input], keys.iter().map(|key| &key.expr).collect())
            }
        };
        exprs.iter().any(|expr| expr.has(|kind| matches!(kind, Kind::Parameter(_))))
            || inputs.iter().any(|input| input.has_parameter())
    }

    /// Whether it may have as many rows as there are threads.
    pub fn is_large(&self) -> bool {
        match &*self.step {
            Step::Scan(table) => *table != LakeTable::Runs,
            Step::Shared(input)
            | Step::Filter(input, _)
            | Step::Extend(input, _)
            | Step::Project(input, _)
            | Step::Windows(input, _) => input.is_large(),
            Step::Join { left, right, .. } => left.is_large() || right.is_large(),
            _ => false,
        }
    }
}
