//! A run that waits in a spool.

use super::buffers::{self, ALIGNMENT};
use super::{Node, Run, RunId, derived, metrics};
use crate::base::error::{Doing, Result};
use crate::base::spool::{Blob, Spool};
use crate::schema::{Metrics, RunFacts, ThreadArrays};
use arrow_array::ArrayRef;

const SET_ASIDE: &str = "set a run aside";
const TAKE_UP: &str = "take up a run again";
/// About how much room each thread needs, and a run besides.
const THREAD_BYTES: usize = 96;
const RUN_BYTES: usize = 4096;

#[derive(Clone)]
pub(crate) struct SpooledRun {
    pub id: RunId,
    pub threads: usize,
    /// Its rows in `thread_functions`.
    pub function_rows: usize,
    /// Its row of `runs`.
    row: Blob,
    /// The arrays' buffers, and from `outline_start` on the nodes and where each array is.
    topology: Blob,
    outline_start: usize,
    profile: Option<Blob>,
}

/// A run's nodes and processes, and its threads as [`ThreadArrays::to_arrow`] gives them.
pub(crate) struct Topology {
    pub nodes: Vec<Node>,
    pub threads: Vec<Option<ArrayRef>>,
}

impl SpooledRun {
    /// Completes `run` with all that can be derived, and sets it aside.
    pub fn new(id: RunId, run: &mut Run, spool: &Spool) -> Result<Self> {
        derived::complete(run);
        let threads = run.facts.threads as usize;
        let mut bytes = Vec::with_capacity(THREAD_BYTES * threads + RUN_BYTES);
        let layouts = buffers::write(&run.thread_arrays.to_arrow(), &mut bytes);
        let outline_start = bytes.len();
        bytes = postcard::to_extend(&(&run.nodes, layouts), bytes).doing(SET_ASIDE)?;
        let row_start = bytes.len().next_multiple_of(ALIGNMENT);
        bytes.resize(row_start, 0);
        bytes =
            postcard::to_extend(&(&run.facts, metrics::compute(run)), bytes).doing(SET_ASIDE)?;
        let (topology, row) = spool.put(&bytes)?.split_at(row_start);

        let mut profile = None;
        if !run.profile.is_empty() {
            profile = Some(spool.put(&postcard::to_stdvec(&run.profile).doing(SET_ASIDE)?)?);
        }
        let function_rows = run.profile.times.len();
        Ok(Self {
            id,
            threads,
            function_rows,
            row,
            topology,
            outline_start,
            profile,
        })
    }

    pub fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    /// Its row of `runs`.
    pub fn row(&self) -> Result<(RunFacts, Metrics)> {
        postcard::from_bytes(&self.row.read()?).doing(TAKE_UP)
    }

    pub fn topology(&self) -> Result<Topology> {
        let bytes = self.topology.read()?;
        let (nodes, layouts) = postcard::from_bytes(&bytes[self.outline_start..]).doing(TAKE_UP)?;
        Ok(Topology {
            nodes,
            threads: buffers::read(&bytes, layouts, self.threads),
        })
    }

    /// The run without its functions and loops.
    pub fn load_threads(&self) -> Result<Run> {
        let Topology { nodes, threads } = self.topology()?;
        let thread_arrays = ThreadArrays::from_arrow(&threads);
        Ok(Run {
            facts: self.row()?.0,
            nodes,
            thread_arrays,
            ..Default::default()
        })
    }

    pub fn load(&self) -> Result<Run> {
        let mut run = self.load_threads()?;
        if let Some(profile) = &self.profile {
            run.profile = postcard::from_bytes(&profile.read()?).doing(TAKE_UP)?;
        }
        Ok(run)
    }
}
