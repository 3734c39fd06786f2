//! One aggregate of one group, as far as its rows have come.

use super::functions::overflow;
use crate::base::error::{Error, Result};
use crate::query::plan::{Reduction, Scalar, Ty, order};
use crate::schema::Value;
use crate::stats::quantile_of_unsorted;
use std::cmp::Ordering;

/// A sum of floats that keeps what rounding drops, so that it hardly depends on their order.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    sum: f64,
    dropped: f64,
}

impl Total {
    #[inline]
    fn add(&mut self, number: f64) {
        let sum = self.sum + number;
        let taken = sum - self.sum;
        self.dropped += (self.sum - (sum - taken)) + (number - taken);
        self.sum = sum;
    }

    fn value(self) -> f64 {
        if self.sum.is_finite() { self.sum + self.dropped } else { self.sum }
    }
}

/// Means and sums of products about them, of pairs (x, y), by Welford's and Chan's updates.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    means: [f64; 2],
    /// Of x with x, y with y, and x with y.
    products: [f64; 3],
}

impl Moments {
    fn merge(&mut self, other: &Self) {
        if other.count == 0.0 {
            return;
        }
        let count = self.count + other.count;
        let [dx, dy] = [other.means[0] - self.means[0], other.means[1] - self.means[1]];
        let (share, weight) = (other.count / count, self.count * other.count / count);
        for (at, product) in [dx * dx, dy * dy, dx * dy].into_iter().enumerate() {
            self.products[at] += other.products[at] + product * weight;
        }
        self.means = [self.means[0] + dx * share, self.means[1] + dy * share];
        self.count = count;
    }

    fn mean_product(&self, at: usize, of_sample: bool) -> Option<f64> {
        let divisor = self.count - f64::from(u8::from(of_sample));
        (divisor > 0.0).then(|| self.products[at] / divisor)
    }
}

#[derive(Clone)]
pub(super) enum Accumulator {
    Count(i64),
    Integers {
        sum: i128,
        count: i64,
    },
    Floats {
        total: Total,
        count: i64,
    },
    /// The best value so far, and which way is better.
    Extreme(Scalar, Ordering),
    /// The value at the best key so far.
    Argument {
        value: Scalar,
        key: Scalar,
        wanted: Ordering,
    },
    Moments(Box<Moments>),
    /// In pieces, so that merging copies nothing large. New numbers join the last.
    Sample(Vec<Vec<f64>>),
    /// Every value, nulls too, in order.
    All(Vec<Scalar>),
}

impl Accumulator {
    pub fn new(reduction: &Reduction, argument: Option<Ty>) -> Self {
        use Reduction::*;
        let argument_at =
            |wanted| Self::Argument { value: Scalar::Null, key: Scalar::Null, wanted };
        match reduction {
            Count => Self::Count(0),
            Sum | Mean if argument == Some(Ty::Float) => {
                Self::Floats { total: Total::default(), count: 0 }
            }
            Sum | Mean => Self::Integers { sum: 0, count: 0 },
            Min => Self::Extreme(Scalar::Null, Ordering::Less),
            Max => Self::Extreme(Scalar::Null, Ordering::Greater),
            ArgMin => argument_at(Ordering::Less),
            ArgMax => argument_at(Ordering::Greater),
            Variance { .. } | Covariance { .. } | Correlation => Self::Moments(Box::default()),
            Quantile(_) => Self::Sample(vec![Vec::new()]),
            DiscreteQuantile(_) | Join(_) | First | Last | List => Self::All(Vec::new()),
        }
    }

    /// Takes a row's first and last argument, which for most aggregates are one.
    #[inline]
    pub fn add(&mut self, first: Value<'_>, last: Value<'_>) {
        match (self, first) {
            (Self::All(values), _) => values.push(first.into()),
            (_, Value::Null) => {}
            (Self::Count(count), _) => *count += 1,
            (Self::Integers { sum, count }, Value::Int(number)) => {
                (*sum, *count) = (*sum + i128::from(number), *count + 1)
            }
            (Self::Floats { total, count }, Value::Float(number)) => {
                total.add(number);
                *count += 1;
            }
            (Self::Extreme(best, wanted), _)
                if matches!(best, Scalar::Null) || order(first, best.value()) == *wanted =>
            {
                *best = first.into()
            }
            (Self::Argument { value, key, wanted }, _) if !last.is_null() => {
                let by_key =
                    if matches!(key, Scalar::Null) { *wanted } else { order(last, key.value()) };
                if by_key == *wanted || by_key.is_eq() && order(first, value.value()).is_lt() {
                    (*value, *key) = (first.into(), last.into());
                }
            }
            (Self::Moments(moments), Value::Float(x)) => {
                if let Value::Float(y) = last {
                    moments.merge(&Moments { count: 1.0, means: [x, y], products: [0.0; 3] });
                }
            }
            (Self::Sample(pieces), Value::Float(number)) => append(pieces, &[number]),
            _ => {}
        }
    }

    /// As [`Accumulator::add`] for each of `numbers`, which is several times faster.
    #[inline]
    pub fn add_floats(&mut self, numbers: &[f64]) {
        match self {
            Self::Count(count) => *count += numbers.len() as i64,
            Self::Sample(pieces) => append(pieces, numbers),
            Self::Floats { total, count } => {
                numbers.iter().for_each(|&number| total.add(number));
                *count += numbers.len() as i64;
            }
            Self::Extreme(Scalar::Float(best), wanted)
                if !best.is_nan() && !numbers.iter().any(|number| number.is_nan()) =>
            {
                let sign = if *wanted == Ordering::Less { -1.0 } else { 1.0 };
                for &number in numbers {
                    if number * sign > *best * sign {
                        *best = number;
                    }
                }
            }
            _ => numbers
                .iter()
                .for_each(|&number| self.add(Value::Float(number), Value::Float(number))),
        }
    }

    /// Takes in the rows of `later`.
    pub fn merge(&mut self, later: Self) {
        match (self, later) {
            (Self::Count(count), Self::Count(more)) => *count += more,
            (Self::Integers { sum, count }, Self::Integers { sum: more, count: further }) => {
                (*sum, *count) = (*sum + more, *count + further)
            }
            (Self::Floats { total, count }, Self::Floats { total: more, count: further }) => {
                total.add(more.sum);
                total.dropped += more.dropped;
                *count += further;
            }
            (own, Self::Extreme(value, _)) => own.add(value.value(), value.value()),
            (own, Self::Argument { value, key, .. }) => own.add(value.value(), key.value()),
            (Self::Moments(moments), Self::Moments(more)) => moments.merge(&more),
            (Self::Sample(pieces), Self::Sample(more)) => {
                const SMALL: usize = 128;
                for mut piece in more {
                    if piece.len() < SMALL {
                        append(pieces, &piece);
                    } else {
                        piece.shrink_to_fit();
                        pieces.insert(pieces.len() - 1, piece);
                    }
                }
            }
            (Self::All(values), Self::All(more)) => values.extend(more),
            _ => {}
        }
    }

    /// More rows may follow, and quantiles may share one sample.
    pub fn result(&mut self, reduction: &Reduction) -> Result<Scalar> {
        let float = |number: Option<f64>| number.map_or(Scalar::Null, Scalar::Float);
        Ok(match (self, reduction) {
            (Self::Count(count), _) => Scalar::Int(*count),
            (Self::Integers { count: 0, .. } | Self::Floats { count: 0, .. }, _) => Scalar::Null,
            (Self::Integers { sum, count }, Reduction::Mean) => {
                Scalar::Float(*sum as f64 / *count as f64)
            }
            (Self::Integers { sum, .. }, _) => {
                Scalar::Int(i64::try_from(*sum).map_err(|_| overflow())?)
            }
            (Self::Floats { total, count }, Reduction::Mean) => {
                Scalar::Float(total.value() / *count as f64)
            }
            (Self::Floats { total, .. }, _) => Scalar::Float(total.value()),
            (Self::Extreme(value, _) | Self::Argument { value, .. }, _) => value.clone(),
            (Self::Moments(moments), _) => float(of_moments(moments, reduction)?),
            (Self::Sample(pieces), Reduction::Quantile(share)) => {
                if pieces.len() > 1 {
                    *pieces = vec![pieces.concat()];
                }
                let numbers = &mut pieces[0];
                for number in numbers.iter_mut().filter(|number| number.is_nan()) {
                    *number = f64::NAN;
                }
                float(quantile_of_unsorted(numbers, *share))
            }
            (Self::All(values), _) => of_all(values, reduction),
            _ => Scalar::Null,
        })
    }
}

#[inline]
fn append(pieces: &mut [Vec<f64>], numbers: &[f64]) {
    if let Some(last) = pieces.last_mut() {
        last.extend_from_slice(numbers);
    }
}

fn of_moments(moments: &Moments, reduction: &Reduction) -> Result<Option<f64>> {
    if moments.products.iter().any(|product| !product.is_finite()) {
        return Err(Error::usage("a variance is out of range: its values include infinity or NaN"));
    }
    Ok(match *reduction {
        Reduction::Variance { of_sample, root } => moments
            .mean_product(0, of_sample)
            .map(|variance| if root { variance.sqrt() } else { variance }),
        Reduction::Covariance { of_sample } => moments.mean_product(2, of_sample),
        _ => {
            let [xx, yy, xy] = moments.products;
            (moments.count > 0.0).then(|| xy / (xx.sqrt() * yy.sqrt()))
        }
    })
}

fn of_all(values: &[Scalar], reduction: &Reduction) -> Scalar {
    let mut known: Vec<_> =
        values.iter().map(Scalar::value).filter(|value| !value.is_null()).collect();
    match reduction {
        Reduction::First => values.first().cloned().unwrap_or_default(),
        Reduction::Last => values.last().cloned().unwrap_or_default(),
        Reduction::List if !values.is_empty() => {
            let texts: Vec<_> =
                values.iter().map(|value| value.value().as_str().unwrap_or("null")).collect();
            Scalar::text(format!("[{}]", texts.join(", ")))
        }
        _ if known.is_empty() => Scalar::Null,
        Reduction::Join(separator) => Scalar::text(
            known.iter().filter_map(|value| value.as_str()).collect::<Vec<_>>().join(separator),
        ),
        Reduction::DiscreteQuantile(share) => {
            // The share is a decimal, whose product with the count is exact.
            let rank = (known.len() as f64 * share - 1e-9).ceil().max(1.0) as usize - 1;
            (*known.select_nth_unstable_by(rank, |&a, &b| order(a, b)).1).into()
        }
        _ => Scalar::Null,
    }
}
