//! Rows that are yet to be computed, as frames that any thread can make. Only the batches that
//! are being worked on are in memory.

use super::{frame, pool};
use crate::base::error::Result;
use crate::query::plan::Ty;
use polars::prelude::DataFrame;
use rayon::prelude::*;

type Maker<'a> = Box<dyn Fn(usize) -> Result<DataFrame> + Send + Sync + 'a>;

/// At least one batch.
pub(super) struct Batches<'a> {
    len: usize,
    make: Maker<'a>,
}

impl<'a> Batches<'a> {
    pub fn new(len: usize, make: impl Fn(usize) -> Result<DataFrame> + Send + Sync + 'a) -> Self {
        match len {
            0 => Self { len: 1, make: Box::new(|_| frame::blank(0)) },
            _ => Self { len, make: Box::new(make) },
        }
    }

    pub fn of(frame: DataFrame) -> Self {
        Self::new(1, move |_| Ok(frame.clone()))
    }

    pub fn is_single(&self) -> bool {
        self.len == 1
    }

    /// Changes the batches that have rows.
    pub fn map(self, change: impl Fn(DataFrame) -> Result<DataFrame> + Send + Sync + 'a) -> Self {
        Self::new(self.len, move |at| match (self.make)(at)? {
            empty if empty.height() == 0 => Ok(empty),
            frame => change(frame),
        })
    }

    pub fn keeping(self, types: &[Ty], needed: &[bool]) -> Self {
        let (types, needed) = (types.to_vec(), needed.to_vec());
        Self::new(self.len, move |at| frame::keeping(&(self.make)(at)?, &types, &needed))
    }

    /// Makes the first batch now, so that the others find what its subqueries have left for them.
    pub fn primed_if(self, has_subquery: bool) -> Result<Self> {
        if !has_subquery {
            return Ok(self);
        }
        let first = (self.make)(0)?;
        Ok(Self::new(self.len, move |at| if at == 0 { Ok(first.clone()) } else { (self.make)(at) }))
    }

    pub fn append(inputs: Vec<Self>) -> Self {
        let mut places = Vec::new();
        for (input, batches) in inputs.iter().enumerate() {
            places.extend((0..batches.len).map(|at| (input, at)));
        }
        Self::new(places.len(), move |at| {
            let (input, own) = places[at];
            (inputs[input].make)(own)
        })
    }

    /// Calls `work` on the batches in parallel, a few at a time, and `take` on what comes of them
    /// in order, for as long as it returns true.
    pub fn for_each<T: Send>(
        &self,
        work: impl Fn(DataFrame) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        if self.is_single() {
            return take(work((self.make)(0)?)?).map(drop);
        }
        let at_once = 8 * pool::threads();
        for start in (0..self.len).step_by(at_once) {
            let window = (start..self.len.min(start + at_once)).into_par_iter().with_max_len(1);
            let outcomes: Vec<_> =
                pool::in_parallel(|| window.map(|at| work((self.make)(at)?)).collect());
            for outcome in outcomes {
                if !take(outcome?)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// What `work` makes of each batch, in order.
    pub fn each<T: Send>(&self, work: impl Fn(DataFrame) -> Result<T> + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.for_each(work, |outcome| {
            all.push(outcome);
            Ok(true)
        })?;
        Ok(all)
    }

    pub fn collect(&self) -> Result<DataFrame> {
        frame::concat(self.each(Ok)?)
    }
}
