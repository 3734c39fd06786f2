//! Rows that are yet to be read, in pieces that any thread can make. Only the pieces that are being
//! worked on are in memory.

use super::{OrBug, pool};
use crate::base::error::Result;
use polars::prelude::{DataFrame, LazyFrame};
use rayon::prelude::*;
use std::ops::ControlFlow;

type Reader<'a> = Box<dyn Fn(usize) -> Result<LazyFrame> + Send + Sync + 'a>;

/// So many chunks for each thread are worked on before their results are taken. With fewer, threads
/// would often wait for the slowest chunk.
const CHUNKS_A_THREAD: usize = 8;

pub(super) struct Chunks<'a> {
    /// There is always at least one chunk.
    pub len: usize,
    /// Reads the chunk with an index.
    pub read: Reader<'a>,
}

impl Chunks<'_> {
    /// Calls `work` on the chunks in parallel, a few at a time. Calls `take` on the results in their
    /// order, until it says to stop.
    pub fn for_each(
        &self,
        work: impl Fn(LazyFrame) -> Result<DataFrame> + Sync,
        mut take: impl FnMut(DataFrame) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let window_len = CHUNKS_A_THREAD * pool::threads();
        for start in (0..self.len).step_by(window_len) {
            let window = start..self.len.min(start + window_len);
            let outcomes: Vec<_> = pool::in_parallel(|| {
                let indexes = window.into_par_iter().with_max_len(1);
                indexes.map(|index| work((self.read)(index)?)).collect()
            });
            for outcome in outcomes {
                if take(outcome?)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Adds `more_rows` to `rows`, which has the same columns or none yet.
pub(super) fn append(rows: &mut DataFrame, more_rows: DataFrame) -> Result<()> {
    if rows.height() == 0 {
        *rows = more_rows;
    } else if more_rows.height() > 0 {
        rows.vstack_mut_owned(more_rows).or_bug()?;
    }
    Ok(())
}
