//! Rows that are yet to be computed, as frames that any thread can make.

use super::frame::Frame;
use crate::base::error::Result;
use crate::query::plan::Ty;
use rayon::prelude::*;

type Maker<'a> = Box<dyn Fn(usize) -> Result<Frame> + Send + Sync + 'a>;

pub(super) struct Stream<'a> {
    pub types: Vec<Ty>,
    len: usize,
    make: Maker<'a>,
}

impl<'a> Stream<'a> {
    pub fn new(
        types: &[Ty],
        len: usize,
        make: impl Fn(usize) -> Result<Frame> + Send + Sync + 'a,
    ) -> Self {
        Self { types: types.to_vec(), len, make: Box::new(make) }
    }

    pub fn of(frame: Frame, types: &[Ty]) -> Self {
        Self::new(types, 1, move |_| Ok(frame.clone()))
    }

    pub fn map(
        self,
        types: &[Ty],
        change: impl Fn(Frame) -> Result<Frame> + Send + Sync + 'a,
    ) -> Self {
        Self::new(types, self.len, move |at| change((self.make)(at)?))
    }

    pub fn append(streams: Vec<Self>, types: &[Ty]) -> Self {
        let frames: Vec<_> = streams
            .iter()
            .enumerate()
            .flat_map(|(stream, own)| (0..own.len).map(move |at| (stream, at)))
            .collect();
        Self::new(types, frames.len(), move |at| (streams[frames[at].0].make)(frames[at].1))
    }

    /// Calls `work` on the frames in parallel, a few at a time, and `take` on what comes of them in
    /// order, for as long as it returns true.
    pub fn for_each<T: Send>(
        &self,
        work: impl Fn(Frame) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        let at_once = 4 * rayon::current_num_threads();
        for start in (0..self.len).step_by(at_once) {
            let window = (start..self.len.min(start + at_once)).into_par_iter().with_max_len(1);
            for outcome in window.map(|at| work((self.make)(at)?)).collect::<Vec<_>>() {
                if !take(outcome?)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub fn frames(&self) -> Result<Vec<Frame>> {
        (0..self.len).into_par_iter().map(&self.make).collect()
    }

    pub fn collect(&self) -> Result<Frame> {
        Frame::concat(self.frames()?, &self.types)
    }
}
