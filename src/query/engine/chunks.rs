//! Rows that are yet to be read, in pieces that any thread can make. Only the pieces that are being
//! worked on are in memory.

use super::{OrBug, pool};
use crate::base::error::Result;
use polars::prelude::{DataFrame, LazyFrame};
use rayon::prelude::*;

type Reader<'a> = Box<dyn Fn(usize) -> Result<LazyFrame> + Send + Sync + 'a>;

/// At least one chunk.
pub(super) struct Chunks<'a> {
    pub len: usize,
    pub read: Reader<'a>,
}

impl Chunks<'_> {
    /// Calls `work` on the chunks in parallel, a few at a time, and `take` on what comes of them
    /// in order, for as long as it returns true.
    pub fn for_each(
        &self,
        work: impl Fn(LazyFrame) -> Result<DataFrame> + Sync,
        mut take: impl FnMut(DataFrame) -> Result<bool>,
    ) -> Result<()> {
        let at_once = 8 * pool::threads();
        for start in (0..self.len).step_by(at_once) {
            let window = (start..self.len.min(start + at_once))
                .into_par_iter()
                .with_max_len(1);
            let outcomes: Vec<_> =
                pool::in_parallel(|| window.map(|at| work((self.read)(at)?)).collect());
            for outcome in outcomes {
                if !take(outcome?)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Adds the rows of `more` to `all`, which has the same columns or none yet.
pub(super) fn append(all: &mut DataFrame, more: DataFrame) -> Result<()> {
    if all.height() == 0 {
        *all = more;
    } else if more.height() > 0 {
        all.vstack_mut_owned(more).or_bug()?;
    }
    Ok(())
}
