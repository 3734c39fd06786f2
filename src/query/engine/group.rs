//! Rows to groups in one pass. Each frame is summed up by itself, and the sums are merged in
//! order, so the digits of a result do not depend on the number of cores.

use super::accumulator::Accumulator;
use super::frame::Frame;
use super::numbering::{Numbering, Spans};
use super::sort::directed;
use super::vector::{Cells, Spread, Vector};
use super::{Execution, Stream};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Expr, Reduction, Scalar};
use crate::schema::Value;
use foldhash::{HashMap, HashSet};
use polars_arrow::array::Array;
use rayon::prelude::*;
use std::ops::Range;

/// The states of one aggregate, by group.
enum States {
    Running(Vec<Accumulator>),
    /// The distinct values.
    Distinct(Vec<HashSet<Scalar>>),
    /// Each row's arguments and then its sort keys, for an aggregate that needs them in order.
    Rows(Vec<Vec<Vec<Scalar>>>),
}

pub(super) fn blank(aggregate: &Aggregate) -> Accumulator {
    Accumulator::new(&aggregate.reduction, aggregate.arguments.first().map(|argument| argument.ty))
}

impl States {
    fn new(aggregate: &Aggregate) -> Self {
        if !aggregate.order.is_empty() {
            Self::Rows(Vec::new())
        } else if aggregate.is_distinct {
            Self::Distinct(Vec::new())
        } else {
            Self::Running(Vec::new())
        }
    }

    fn grow(&mut self, groups: usize, aggregate: &Aggregate) {
        match self {
            Self::Running(states) => states.resize(groups, blank(aggregate)),
            Self::Distinct(states) => states.resize_with(groups, Default::default),
            Self::Rows(states) => states.resize_with(groups, Default::default),
        }
    }

    /// `columns` are the arguments and then the sort keys.
    fn add(&mut self, spans: &[(usize, Range<usize>)], columns: &[Vector]) {
        let readers: Vec<_> = columns.iter().map(Vector::reader).collect();
        match self {
            Self::Running(states) => accumulate(states, spans, columns),
            Self::Distinct(states) => {
                for (group, rows) in spans {
                    let is_new = |&row: &usize| {
                        row == rows.start || columns[0].place(row) != columns[0].place(row - 1)
                    };
                    states[*group].extend(
                        rows.clone().filter(is_new).map(|row| Scalar::from(readers[0].get(row))),
                    );
                }
            }
            Self::Rows(states) => {
                for (group, rows) in spans {
                    states[*group].extend(
                        rows.clone().map(|row| {
                            readers.iter().map(|reader| reader.get(row).into()).collect()
                        }),
                    );
                }
            }
        }
    }

    /// `groups` says which group here each of `later` is.
    fn merge(&mut self, later: Self, groups: &[usize]) {
        match (self, later) {
            (Self::Running(all), Self::Running(later)) => {
                later.into_iter().zip(groups).for_each(|(state, &group)| all[group].merge(state))
            }
            (Self::Distinct(all), Self::Distinct(later)) => {
                later.into_iter().zip(groups).for_each(|(values, &group)| all[group].extend(values))
            }
            (Self::Rows(all), Self::Rows(later)) => {
                later.into_iter().zip(groups).for_each(|(rows, &group)| all[group].extend(rows))
            }
            _ => {}
        }
    }

    fn results(&mut self, aggregate: &Aggregate) -> Result<Vec<Scalar>> {
        let reduction = &aggregate.reduction;
        match self {
            Self::Running(states) => {
                states.par_iter_mut().map(|state| state.result(reduction)).collect()
            }
            Self::Distinct(states) => states
                .par_iter()
                .map(|values| {
                    let mut values: Vec<_> = values.iter().map(Scalar::value).collect();
                    if *reduction != Reduction::Count {
                        values.sort_by(|&a, &b| crate::query::plan::order(a, b));
                    }
                    reduce(aggregate, values.into_iter().map(|value| (value, value)))
                })
                .collect(),
            Self::Rows(states) => {
                states.par_iter_mut().map(|rows| in_order(aggregate, rows)).collect()
            }
        }
    }
}

fn reduce<'a>(
    aggregate: &Aggregate,
    rows: impl Iterator<Item = (Value<'a>, Value<'a>)>,
) -> Result<Scalar> {
    let mut state = blank(aggregate);
    rows.for_each(|(first, last)| state.add(first, last));
    state.result(&aggregate.reduction)
}

fn in_order(aggregate: &Aggregate, rows: &mut Vec<Vec<Scalar>>) -> Result<Scalar> {
    let count = aggregate.arguments.len();
    rows.sort_by(|a, b| {
        let mut keys = aggregate.order.iter().zip(a[count..].iter().zip(&b[count..]));
        keys.find_map(|(key, (a, b))| {
            Some(directed(key, a.value(), b.value())).filter(|order| order.is_ne())
        })
        .unwrap_or(std::cmp::Ordering::Equal)
    });
    if aggregate.is_distinct {
        let mut seen = HashSet::default();
        rows.retain(|row| seen.insert(row[0].clone()));
    }
    reduce(aggregate, rows.iter().map(|row| (row[0].value(), row[count - 1].value())))
}

fn accumulate(states: &mut [Accumulator], spans: &[(usize, Range<usize>)], arguments: &[Vector]) {
    let (Some(first), Some(last)) = (arguments.first(), arguments.last()) else {
        return spans
            .iter()
            .for_each(|(group, rows)| states[*group].merge(Accumulator::Count(rows.len() as i64)));
    };
    if let ([_], Spread::Each, Cells::Float(array)) =
        (arguments, &first.spread, first.reader().cells)
    {
        if array.null_count() == 0 {
            return spans.iter().for_each(|(group, rows)| {
                states[*group].add_floats(&array.values()[rows.clone()])
            });
        }
        if array.null_count() == array.len() && !matches!(states.first(), Some(Accumulator::All(_)))
        {
            return;
        }
    }
    let (first, last) = (first.reader(), last.reader());
    for (group, rows) in spans {
        let state = &mut states[*group];
        rows.clone().for_each(|row| state.add(first.get(row), last.get(row)));
    }
}

/// `spans` as they are once only the `passing` rows are left.
fn among_passing(spans: &Spans, passing: &[u32]) -> Spans {
    let (mut kept, mut start) = (Spans::new(), 0);
    for (group, rows) in spans {
        let count = passing[start..].iter().take_while(|&&row| (row as usize) < rows.end).count();
        kept.push((*group, start..start + count));
        start += count;
    }
    kept
}

/// The groups of one frame.
struct Partial {
    keys: Vec<Vec<Scalar>>,
    states: Vec<States>,
}

/// Whether two aggregates can be had from one state: quantiles of the same values.
fn share_state(a: &Aggregate, b: &Aggregate) -> bool {
    let are_quantiles =
        matches!((&a.reduction, &b.reduction), (Reduction::Quantile(_), Reduction::Quantile(_)));
    are_quantiles && Aggregate { reduction: b.reduction.clone(), ..a.clone() } == *b
}

impl Execution<'_> {
    /// A column for each key, and for each aggregate that is there.
    pub(super) fn group(
        &self,
        input: &Stream<'_>,
        keys: &[Expr],
        aggregates: &[Option<&Aggregate>],
    ) -> Result<Frame> {
        let mut computed: Vec<&Aggregate> = Vec::new();
        let mut slots = Vec::new();
        for aggregate in aggregates {
            slots.push(aggregate.map(|aggregate| {
                let shared = computed.iter().position(|other| share_state(aggregate, other));
                if shared.is_none() {
                    computed.push(aggregate);
                }
                (aggregate, shared.unwrap_or(computed.len() - 1))
            }));
        }

        let mut numbers = HashMap::<Vec<Scalar>, usize>::default();
        if keys.is_empty() {
            numbers.insert(Vec::new(), 0);
        }
        let mut states: Vec<_> = computed.iter().map(|aggregate| States::new(aggregate)).collect();
        for (states, aggregate) in states.iter_mut().zip(&computed) {
            states.grow(numbers.len(), aggregate);
        }
        let merge = |partial: Partial| {
            let number = |key| {
                let count = numbers.len();
                *numbers.entry(key).or_insert(count)
            };
            let groups: Vec<_> = partial.keys.into_iter().map(number).collect();
            for ((all, later), aggregate) in states.iter_mut().zip(partial.states).zip(&computed) {
                all.grow(numbers.len(), aggregate);
                all.merge(later, &groups);
            }
            Ok(true)
        };

        input.for_each(|frame| self.sum_up(&frame, keys, &computed), merge)?;

        let mut groups: Vec<_> = numbers.into_iter().collect();
        groups.sort_unstable_by_key(|(_, number)| *number);
        let mut columns = Vec::new();
        for (at, key) in keys.iter().enumerate() {
            columns.push(Some(Vector::of(
                key.ty,
                groups.iter().map(|(values, _)| values[at].value()),
            )));
        }
        for slot in slots {
            let results = slot
                .map(|(aggregate, at)| {
                    states[at].results(aggregate).map(|results| (aggregate.ty(), results))
                })
                .transpose()?;
            columns.push(
                results.map(|(ty, results)| Vector::of(ty, results.iter().map(Scalar::value))),
            );
        }
        Ok(Frame { rows: groups.len(), columns })
    }

    fn sum_up(&self, frame: &Frame, keys: &[Expr], aggregates: &[&Aggregate]) -> Result<Partial> {
        let keys = self.evaluate_all(keys, frame)?;
        let (spans, first_rows) = Numbering::spans_by(&keys, frame.rows)?;
        let mut states = Vec::new();
        for aggregate in aggregates {
            let exprs =
                aggregate.arguments.iter().chain(aggregate.order.iter().map(|key| &key.expr));
            let own = states.push_mut(States::new(aggregate));
            own.grow(first_rows.len(), aggregate);
            match &aggregate.filter {
                None => own.add(&spans, &self.evaluate_all(exprs, frame)?),
                Some(test) => {
                    let rows = self.evaluate(test, frame)?.true_rows(frame.rows);
                    let columns = self.evaluate_all(exprs, &frame.take(&rows)?)?;
                    own.add(&among_passing(&spans, &rows), &columns);
                }
            }
        }
        let readers: Vec<_> = keys.iter().map(Vector::reader).collect();
        let key_of =
            |&row: &u32| readers.iter().map(|reader| reader.get(row as usize).into()).collect();
        Ok(Partial { keys: first_rows.iter().map(key_of).collect(), states })
    }
}
