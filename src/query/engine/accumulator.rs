//! Aggregates row by row, for what polars lacks or means otherwise: sliding window frames,
//! aggregates with their own ORDER BY or DISTINCT, and discrete quantiles.

use super::arrays::{self, Reader};
use super::frame::OrBug;
use super::functions::overflow;
use crate::base::error::{Error, Result};
use crate::query::plan::{Aggregate, Reduction, Scalar, SortKey, Ty, order};
use crate::schema::Value;
use crate::stats::quantile_of_unsorted;
use foldhash::HashSet;
use polars::prelude::{Column, IntoColumn};
use std::cmp::Ordering;

/// One aggregate of some rows, as far as they have come.
pub(super) struct Accumulator<'a> {
    aggregate: &'a Aggregate,
    /// For DISTINCT: the values so far.
    seen: HashSet<Scalar>,
    count: i64,
    state: State,
}

enum State {
    Count,
    Integers(i128),
    Floats(f64),
    /// The first argument at the best second one so far.
    Best {
        value: Scalar,
        key: Scalar,
        wanted: Ordering,
    },
    /// By Welford's updates: the means of x and y, and the sums of products about them.
    Moments {
        means: [f64; 2],
        products: [f64; 3],
    },
    /// The first or the last value, null too.
    One(Option<Scalar>),
    Values(Vec<Scalar>),
}

impl<'a> Accumulator<'a> {
    pub fn new(aggregate: &'a Aggregate) -> Self {
        use Reduction::*;
        let best = |wanted| State::Best { value: Scalar::Null, key: Scalar::Null, wanted };
        let state = match aggregate.reduction {
            Count => State::Count,
            Sum | Mean if aggregate.arguments[0].ty == Ty::Float => State::Floats(0.0),
            Sum | Mean => State::Integers(0),
            Min | ArgMin => best(Ordering::Less),
            Max | ArgMax => best(Ordering::Greater),
            Variance { .. } | Covariance { .. } | Correlation => {
                State::Moments { means: [0.0; 2], products: [0.0; 3] }
            }
            First | Last => State::One(None),
            Quantile(_) | DiscreteQuantile(_) | Join(_) => State::Values(Vec::new()),
        };
        Self { aggregate, seen: HashSet::default(), count: 0, state }
    }

    /// Takes a row's first and last argument, which for most aggregates are one.
    pub fn add(&mut self, first: Value<'_>, last: Value<'_>) {
        if self.aggregate.is_distinct && !self.seen.insert(first.into()) {
            return;
        }
        match (&mut self.state, first) {
            (State::One(Some(_)), _) if self.aggregate.reduction == Reduction::First => {}
            (State::One(value), _) => *value = Some(first.into()),
            _ if first.is_null() || last.is_null() => return,
            (State::Integers(sum), Value::Int(number)) => *sum += i128::from(number),
            (State::Floats(sum), Value::Float(number)) => *sum += number,
            (State::Best { value, key, wanted }, _) => {
                let by_key = if self.count == 0 { *wanted } else { order(last, key.value()) };
                if by_key == *wanted || by_key.is_eq() && order(first, value.value()).is_lt() {
                    (*value, *key) = (first.into(), last.into());
                }
            }
            (State::Moments { means, products }, Value::Float(x)) => {
                let (dx, dy) = (x - means[0], last.as_f64().unwrap_or(x) - means[1]);
                let share = 1.0 / (self.count + 1) as f64;
                for (sum, product) in products.iter_mut().zip([dx * dx, dy * dy, dx * dy]) {
                    *sum += product * (1.0 - share);
                }
                *means = [means[0] + dx * share, means[1] + dy * share];
            }
            (State::Values(values), _) => values.push(first.into()),
            _ => {}
        }
        self.count += 1;
    }

    /// More rows may follow.
    pub fn result(&self) -> Result<Scalar> {
        let (reduction, count) = (&self.aggregate.reduction, self.count as f64);
        Ok(match (&self.state, reduction) {
            _ if self.count == 0 => of_no_rows(reduction),
            (State::Count, _) => Scalar::Int(self.count),
            (State::Integers(sum), Reduction::Mean) => Scalar::Float(*sum as f64 / count),
            (State::Integers(sum), _) => Scalar::Int(i64::try_from(*sum).map_err(|_| overflow())?),
            (State::Floats(sum), Reduction::Mean) => Scalar::Float(sum / count),
            (State::Floats(sum), _) => Scalar::Float(*sum),
            (State::Best { value, .. }, _) => value.clone(),
            (State::Moments { products, .. }, _) => of_moments(count, *products, reduction)?,
            (State::One(value), _) => value.clone().unwrap_or_default(),
            (State::Values(values), _) => {
                of_values(values.iter().map(Scalar::value).collect(), reduction)
            }
        })
    }
}

pub(super) fn of_no_rows(reduction: &Reduction) -> Scalar {
    if *reduction == Reduction::Count { Scalar::Int(0) } else { Scalar::Null }
}

/// From the sums of products about the means: of x with x, y with y, and x with y.
pub(super) fn of_moments(count: f64, products: [f64; 3], reduction: &Reduction) -> Result<Scalar> {
    if products.iter().any(|product| !product.is_finite()) {
        return Err(Error::usage("a variance is out of range: its values include infinity or NaN"));
    }
    let [xx, yy, xy] = products;
    let mean = |product: f64, of_sample: bool| {
        let divisor = count - f64::from(u8::from(of_sample));
        (divisor > 0.0).then(|| product / divisor)
    };
    let result = match *reduction {
        Reduction::Variance { of_sample, root: true } => mean(xx, of_sample).map(f64::sqrt),
        Reduction::Variance { of_sample, root: false } => mean(xx, of_sample),
        Reduction::Covariance { of_sample } => mean(xy, of_sample),
        _ => (count > 0.0).then(|| xy / (xx.sqrt() * yy.sqrt())),
    };
    Ok(result.map_or(Scalar::Null, Scalar::Float))
}

/// There is at least one value, and none is null.
fn of_values(mut values: Vec<Value<'_>>, reduction: &Reduction) -> Scalar {
    match reduction {
        Reduction::Join(separator) => Scalar::text(
            values.iter().filter_map(|value| value.as_str()).collect::<Vec<_>>().join(separator),
        ),
        Reduction::DiscreteQuantile(share) => {
            // The share is a decimal, whose product with the count is exact.
            let rank = (values.len() as f64 * share - 1e-9).ceil().max(1.0) as usize - 1;
            (*values.select_nth_unstable_by(rank, |&a, &b| order(a, b)).1).into()
        }
        Reduction::Quantile(share) => {
            let with_one_nan = |number: f64| if number.is_nan() { f64::NAN } else { number };
            let mut numbers: Vec<_> =
                values.iter().filter_map(|value| value.as_f64()).map(with_one_nan).collect();
            quantile_of_unsorted(&mut numbers, *share).map_or(Scalar::Null, Scalar::Float)
        }
        _ => Scalar::Null,
    }
}

/// The aggregate of each group, from a list of each of its arguments and sort keys.
pub(super) fn of_lists(aggregate: &Aggregate, lists: &[Column]) -> Result<Column> {
    let mut results = Vec::new();
    for group in 0..lists[0].len() {
        let mut columns = Vec::new();
        for list in lists {
            columns.extend(list.list().or_bug()?.get_as_series(group).map(IntoColumn::into_column));
        }
        let readers: Vec<_> = columns.iter().map(Reader::of).collect();
        results.push(of_rows(aggregate, &readers, columns.first().map_or(0, Column::len))?);
    }
    Ok(arrays::column_of(aggregate.ty(), results.iter().map(Scalar::value)))
}

fn of_rows(aggregate: &Aggregate, columns: &[Reader], count: usize) -> Result<Scalar> {
    let Some((arguments, keys)) = columns.split_at_checked(aggregate.arguments.len()) else {
        return Ok(of_no_rows(&aggregate.reduction));
    };
    let mut rows: Vec<_> = (0..count).collect();
    if aggregate.is_distinct && keys.is_empty() {
        rows.sort_by(|&a, &b| order(arguments[0].get(a), arguments[0].get(b)));
    }
    for (key, values) in aggregate.order.iter().zip(keys).rev() {
        rows.sort_by(|&a, &b| directed(key, values.get(a), values.get(b)));
    }
    let mut accumulator = Accumulator::new(aggregate);
    for row in rows {
        accumulator.add(arguments[0].get(row), arguments[arguments.len() - 1].get(row));
    }
    accumulator.result()
}

fn directed(key: &SortKey, a: Value<'_>, b: Value<'_>) -> Ordering {
    let is_reversed = if a.is_null() || b.is_null() { key.nulls_first } else { key.descends };
    if is_reversed { order(b, a) } else { order(a, b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::plan::Expr;

    fn reduced(reduction: Reduction, ty: Ty, values: &[Value<'_>]) -> Result<Scalar> {
        let aggregate = Aggregate::new(reduction, [Expr::column(0, ty)]);
        let mut accumulator = Accumulator::new(&aggregate);
        values.iter().for_each(|&value| accumulator.add(value, value));
        accumulator.result()
    }

    #[test]
    fn a_sum_of_integers_fails_and_never_wraps() {
        let large = [Value::Int(i64::MAX), Value::Int(1)];
        assert!(reduced(Reduction::Sum, Ty::Long, &large).is_err());
        assert_eq!(reduced(Reduction::Sum, Ty::Long, &[Value::Null]).unwrap(), Scalar::Null);
    }

    #[test]
    fn equal_values_have_no_variance() {
        let variance = Reduction::Variance { of_sample: true, root: false };
        assert_eq!(
            reduced(variance, Ty::Float, &[Value::Float(0.1); 3]).unwrap(),
            Scalar::Float(0.0)
        );
    }

    #[test]
    fn only_first_and_last_see_nulls() {
        let values = [Value::Null, Value::Int(2)];
        assert_eq!(reduced(Reduction::First, Ty::Long, &values).unwrap(), Scalar::Null);
        assert_eq!(reduced(Reduction::Min, Ty::Long, &values).unwrap(), Scalar::Int(2));
    }
}
