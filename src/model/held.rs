//! A run that waits in a spool.

use super::copies::Knowledge;
use super::packed::{self, Layout, PackedColumn};
use super::{Run, RunId, metrics};
use crate::base::error::{Doing, Result};
use crate::base::spool::{Blob, Spool};
use crate::schema::{Metrics, Record, Thread};
use std::borrow::Cow;

const SET_ASIDE: &str = "set a run aside";
const TAKE_UP: &str = "take up a run again";

#[derive(Clone)]
pub(crate) struct HeldRun {
    pub id: RunId,
    pub threads: usize,
    /// Its rows in `thread_functions`.
    pub function_rows: usize,
    pub knowledge: Knowledge,
    run: Blob,
    profile: Option<Blob>,
}

/// A run whose threads are still packed.
pub(crate) struct Outline<'a> {
    /// Its processes are empty.
    pub run: Run,
    pub metrics: Metrics,
    /// The threads in each process.
    teams: Vec<usize>,
    layouts: Vec<Layout>,
    bytes: Cow<'a, [u8]>,
    threads_start: usize,
}

impl HeldRun {
    pub fn new(id: RunId, run: &Run, spool: &Spool) -> Result<Self> {
        let threads = run.facts.threads as usize;
        let teams: Vec<_> = run.processes().map(|(_, process)| process.threads.len()).collect();
        let (columns, layouts) = packed::pack(run);
        let outline = (run, metrics::of(run), teams, layouts);
        let room = Vec::with_capacity(columns.len() + 4096);
        let mut bytes = postcard::to_extend(&outline, room).doing(SET_ASIDE)?;
        bytes.extend(columns);
        let mut profile = None;
        if !run.profile.is_empty() {
            profile = Some(spool.put(&postcard::to_stdvec(&run.profile).doing(SET_ASIDE)?)?);
        }
        Ok(Self {
            id,
            threads,
            function_rows: run.profile.times.len(),
            knowledge: Knowledge::of(run),
            run: spool.put(&bytes)?,
            profile,
        })
    }

    pub fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    pub fn outline(&self) -> Result<Outline<'_>> {
        let bytes = self.run.read()?;
        let ((run, metrics, teams, layouts), rest) =
            postcard::take_from_bytes(&bytes).doing(TAKE_UP)?;
        Ok(Outline { run, metrics, teams, layouts, threads_start: bytes.len() - rest.len(), bytes })
    }

    /// The run without its functions and loops.
    pub fn load_threads(&self) -> Result<Run> {
        self.outline()?.into_run()
    }

    pub fn load(&self) -> Result<Run> {
        let mut run = self.load_threads()?;
        if let Some(profile) = &self.profile {
            run.profile = postcard::from_bytes(&profile.read()?).doing(TAKE_UP)?;
        }
        Ok(run)
    }

    /// The same run after `edit`.
    pub fn edited(&self, spool: &Spool, edit: impl FnOnce(Run) -> Result<Run>) -> Result<Self> {
        Self::new(self.id, &edit(self.load()?)?, spool)
    }
}

impl Outline<'_> {
    /// In the order of [`Thread::COLUMNS`].
    pub fn thread_columns(&self) -> Result<Vec<PackedColumn<'_>>> {
        let (bytes, rows) = (&self.bytes[self.threads_start..], self.teams.iter().sum());
        let columns = packed::columns(bytes, &self.layouts, rows);
        columns.ok_or(postcard::Error::DeserializeUnexpectedEnd).doing(TAKE_UP)
    }

    fn into_run(mut self) -> Result<Run> {
        let mut run = std::mem::take(&mut self.run);
        let processes = run.nodes.iter_mut().flat_map(|node| &mut node.processes);
        for (process, &team) in processes.zip(&self.teams) {
            process.threads = vec![Thread::default(); team];
        }
        for (packed, column) in self.thread_columns()?.into_iter().zip(Thread::COLUMNS) {
            if !packed.is_all_null() {
                let mut values = packed.values();
                run.threads_mut().for_each(|thread| {
                    values.next().and_then(|value| (column.set)(thread, value));
                });
            }
        }
        Ok(run)
    }
}
