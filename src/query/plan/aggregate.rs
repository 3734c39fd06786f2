//! What is computed over many rows: aggregates and windows.

use super::{Expr, SortKey, Ty};

/// All but the last two skip nulls, and of no values give null; a count gives 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reduction {
    /// Without an argument, of rows.
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Variance {
        of_sample: bool,
        root: bool,
    },
    Covariance {
        of_sample: bool,
    },
    Correlation,
    /// Interpolated.
    Quantile(f64),
    DiscreteQuantile(f64),
    /// The first argument where the second is least or greatest; of tied rows, the smallest.
    ArgMin,
    ArgMax,
    Join(String),
    First,
    Last,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Aggregate {
    pub reduction: Reduction,
    pub arguments: Vec<Expr>,
    pub is_distinct: bool,
    pub filter: Option<Expr>,
    /// The order in which it takes its rows.
    pub order: Vec<SortKey>,
}

impl Aggregate {
    pub fn new(reduction: Reduction, arguments: impl Into<Vec<Expr>>) -> Self {
        Self {
            reduction,
            arguments: arguments.into(),
            is_distinct: false,
            filter: None,
            order: Vec::new(),
        }
    }

    pub fn ty(&self) -> Ty {
        use Reduction::*;
        match (&self.reduction, self.arguments.first().map(|argument| argument.ty)) {
            (Count, _) | (_, None) | (Sum, Some(Ty::Int)) => Ty::Long,
            (Sum | Min | Max | DiscreteQuantile(_) | ArgMin | ArgMax | First | Last, Some(ty)) => {
                ty
            }
            (Join(_), _) => Ty::Text,
            (Mean | Variance { .. } | Covariance { .. } | Correlation | Quantile(_), _) => {
                Ty::Float
            }
        }
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().chain(&self.filter).chain(self.order.iter().map(|key| &key.expr))
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.arguments
            .iter_mut()
            .chain(&mut self.filter)
            .chain(self.order.iter_mut().map(|key| &mut key.expr))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumulativeShare,
    Tile(usize),
    /// The value so many rows ahead in the partition, else the default.
    Shifted {
        value: Expr,
        rows: i64,
        default: Expr,
    },
    /// The value of the frame's row with this number from 0, or of its last.
    Nth(Expr, Option<usize>),
    Aggregate(Aggregate),
}

impl WindowFunction {
    pub fn arguments(&self) -> Vec<&Expr> {
        match self {
            Self::Shifted { value, default, .. } => vec![value, default],
            Self::Nth(value, _) => vec![value],
            Self::Aggregate(aggregate) => aggregate.exprs().collect(),
            _ => Vec::new(),
        }
    }
}

/// One end of a window's frame. Distances are negative for what precedes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    /// The partition's own end.
    Unbounded,
    Rows(i64),
    /// The rows that tie with the present one.
    Peers,
    /// A distance in the one sort key.
    Range(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Window {
    pub function: WindowFunction,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub frame: (Bound, Bound),
}

impl Window {
    /// With the whole partition as its frame.
    pub fn whole(function: WindowFunction, partition: Vec<Expr>, order: Vec<SortKey>) -> Self {
        Self { function, partition, order, frame: (Bound::Unbounded, Bound::Unbounded) }
    }

    pub fn ty(&self) -> Ty {
        use WindowFunction::*;
        match &self.function {
            RowNumber | Rank | DenseRank | Tile(_) => Ty::Long,
            PercentRank | CumulativeShare => Ty::Float,
            Shifted { value, .. } | Nth(value, _) => value.ty,
            Aggregate(aggregate) => aggregate.ty(),
        }
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let keys = self.partition.iter().chain(self.order.iter().map(|key| &key.expr));
        keys.chain(self.function.arguments())
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs: Vec<_> = self
            .partition
            .iter_mut()
            .chain(self.order.iter_mut().map(|key| &mut key.expr))
            .collect();
        match &mut self.function {
            WindowFunction::Shifted { value, default, .. } => exprs.extend([value, default]),
            WindowFunction::Nth(value, _) => exprs.push(value),
            WindowFunction::Aggregate(aggregate) => exprs.extend(aggregate.exprs_mut()),
            _ => {}
        }
        exprs
    }
}
