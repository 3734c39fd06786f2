//! The profile tables of a part, back to the profiles of its runs.

use super::{FileReader, corrupt, run_id};
use crate::base::error::Result;
use crate::lake::records::Reader;
use crate::model::profile::{Function, FunctionTime, FunctionTotal, Origin};
use crate::model::{Profile, Run, RunId, ThreadKey};
use crate::schema::{FunctionRow, LakeTable, LoopRow, Record, ThreadFunctionRow, Value};
use crate::table::cells::{Cells, cells_in};
use arrow_array::RecordBatch;
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// Whether a run's rows are to be passed over.
type Skip<'a> = &'a dyn Fn(RunId) -> bool;

/// Some row groups of one of a part's files.
pub(crate) struct TableGroups {
    pub table: LakeTable,
    pub file: Arc<FileReader>,
    pub groups: Vec<usize>,
}

impl TableGroups {
    pub fn all(table: LakeTable, file: FileReader) -> Self {
        Self {
            table,
            groups: file.all_groups(),
            file: Arc::new(file),
        }
    }
}

/// A batch of a profile table.
struct Batch<T> {
    run_ids: Cells,
    reader: Reader<T>,
    unread: Range<usize>,
}

/// Walks one table of a part, whose runs are in the order of the part's.
struct Cursor<'a, T> {
    file: &'a FileReader,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + 'a>,
    batch: Option<Batch<T>>,
    skip: Skip<'a>,
}

impl<'a, T: Record> Cursor<'a, T> {
    fn new(tables: &'a [TableGroups], table: LakeTable, skip: Skip<'a>) -> Option<Self> {
        let TableGroups { file, groups, .. } = tables.iter().find(|read| read.table == table)?;
        Some(Self {
            file,
            batches: Box::new(file.batches(groups.clone(), None)),
            batch: None,
            skip,
        })
    }

    /// The batch with the next row, if any row is left.
    fn unread_batch(&mut self) -> Result<Option<&mut Batch<T>>> {
        while self
            .batch
            .as_ref()
            .is_none_or(|batch| batch.unread.is_empty())
        {
            let Some(batch) = self.batches.next().transpose()? else {
                return Ok(None);
            };
            self.batch = Some(Batch {
                run_ids: cells_in(&batch, "run_id").map_err(corrupt)?,
                reader: Reader::from_batch(&batch).map_err(corrupt)?,
                unread: 0..batch.num_rows(),
            });
        }
        Ok(self.batch.as_mut())
    }

    /// Calls `take` with each row of the run `id`. It gives `None` for a row that does not fit.
    fn for_each_row(
        &mut self,
        id: &str,
        take: impl FnMut(&Reader<T>, usize) -> Option<()>,
    ) -> Result<()> {
        self.walk(id, take).map_err(|error| self.file.blame(error))
    }

    /// Stops at the first row of another run that is not to be skipped.
    fn walk(
        &mut self,
        id: &str,
        mut take: impl FnMut(&Reader<T>, usize) -> Option<()>,
    ) -> Result<()> {
        let skip = self.skip;
        while let Some(batch) = self.unread_batch()? {
            let row = batch.unread.start;
            let id_of_row = batch.run_ids.get(row);
            if id_of_row == Value::Text(id) {
                take(&batch.reader, row)
                    .ok_or_else(|| corrupt(format!("a row does not fit run {id}")))?;
            } else if !skip(run_id(id_of_row)?) {
                break;
            }
            batch.unread.start += 1;
        }
        Ok(())
    }

    /// Fails if rows are left over, which belong to no run of the part.
    fn finish(mut self) -> Result<()> {
        // No run has an empty id, so this only passes the skipped rows.
        self.for_each_row("", |_, _| Some(()))?;
        if self.unread_batch()?.is_some() {
            let error = corrupt("it has rows of a run that its threads part lacks");
            return Err(self.file.blame(error));
        }
        Ok(())
    }
}

/// Reads the profiles of a part's runs, one after the other.
pub(crate) struct Profiles<'a> {
    functions: Option<Cursor<'a, FunctionRow>>,
    times: Option<Cursor<'a, ThreadFunctionRow>>,
    loops: Option<Cursor<'a, LoopRow>>,
}

impl<'a> Profiles<'a> {
    /// A table that is left out gives no rows.
    pub fn new(tables: &'a [TableGroups], skip: Skip<'a>) -> Self {
        Self {
            functions: Cursor::new(tables, LakeTable::Functions, skip),
            times: Cursor::new(tables, LakeTable::ThreadFunctions, skip),
            loops: Cursor::new(tables, LakeTable::Loops, skip),
        }
    }

    /// The profile of `run`, which must be the part's next run that is not skipped.
    pub fn next_of(&mut self, run: &Run) -> Result<Profile> {
        let id = &run.facts.run_id;
        let mut builder = ProfileBuilder::new(run);
        if let Some(functions) = &mut self.functions {
            functions.for_each_row(id, |reader, row| {
                builder.add_function(reader.record(row).ok()?);
                Some(())
            })?;
        }
        if let Some(times) = &mut self.times {
            times.for_each_row(id, |reader, row| builder.add_time(reader.values(row)))?;
        }
        if let Some(loops) = &mut self.loops {
            loops.for_each_row(id, |reader, row| {
                builder.profile.loops.push(reader.record(row).ok()?);
                Some(())
            })?;
        }
        Ok(builder.profile)
    }

    pub fn finish(self) -> Result<()> {
        self.functions.map_or(Ok(()), Cursor::finish)?;
        self.times.map_or(Ok(()), Cursor::finish)?;
        self.loops.map_or(Ok(()), Cursor::finish)
    }
}

/// Gathers the profile of one run from its rows.
struct ProfileBuilder<'a> {
    run: &'a Run,
    profile: Profile,
    /// The source lines of each function, by its module and name.
    locations: HashMap<(String, String), Option<String>>,
    /// The place of each thread in the run. It is filled when the first row needs it.
    threads: HashMap<ThreadKey<'a>, u32>,
    /// The place of each function in the profile, by its module and name on two lines.
    functions: HashMap<String, u32>,
    /// The key of the last function, kept so that a row needs no new string.
    key: String,
}

impl<'a> ProfileBuilder<'a> {
    fn new(run: &'a Run) -> Self {
        Self {
            run,
            profile: Profile::default(),
            locations: HashMap::default(),
            threads: HashMap::default(),
            functions: HashMap::default(),
            key: String::new(),
        }
    }

    /// Adds a row of `functions`. Its times are needed only where no thread has its own.
    fn add_function(&mut self, row: FunctionRow) {
        self.profile.origin = row.origin.as_deref().and_then(Origin::named);
        if self.profile.origin != Some(Origin::Run) {
            self.locations
                .insert((row.module, row.function), row.location);
            return;
        }
        self.profile.totals.push(FunctionTotal {
            threads: row.function_threads,
            sum_s: row.sum_s,
            max_s: row.max_s,
            wait_s: row.wait_s,
        });
        self.profile.functions.push(Function {
            module: row.module,
            name: row.function,
            location: row.location,
        });
    }

    /// Adds the `cells` of a row of `thread_functions`; `None` if they do not fit the run.
    fn add_time<'v>(&mut self, mut cells: impl Iterator<Item = Value<'v>>) -> Option<()> {
        let [node, pid, tid, module, name, time_s, wait_s] =
            std::array::from_fn(|_| cells.next().unwrap_or(Value::Null));
        let thread_key = (node.as_str()?, pid.as_f64()? as i32, tid.as_f64()? as i32);
        let time = FunctionTime {
            thread: self.place_of_thread(thread_key)?,
            function: self.place_of_function(module.as_str()?, name.as_str()?),
            time_s: time_s.as_f64()?,
            wait_s: wait_s.as_f64()?,
        };
        self.profile.times.push(time);
        Some(())
    }

    fn place_of_thread(&mut self, key: ThreadKey<'_>) -> Option<u32> {
        if self.threads.is_empty() {
            self.threads.extend(self.run.thread_keys().zip(0..));
        }
        // This view of the map takes a key that lives for a shorter time than the run.
        let threads: &HashMap<ThreadKey<'_>, u32> = &self.threads;
        threads.get(&key).copied()
    }

    /// Adds the function to the profile if it is new.
    fn place_of_function(&mut self, module: &str, name: &str) -> u32 {
        self.key.clear();
        self.key.extend([module, "\n", name]);
        if let Some(&place) = self.functions.get(&self.key) {
            return place;
        }
        let place = self.profile.functions.len() as u32;
        self.functions.insert(self.key.clone(), place);
        let location = self.locations.remove(&(module.into(), name.into()));
        self.profile.functions.push(Function {
            module: module.to_owned(),
            name: name.to_owned(),
            location: location.flatten(),
        });
        place
    }
}
