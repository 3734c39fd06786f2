//! The profile tables of a part, back to the profiles of its runs.

use super::{FileReader, corrupt, run_id};
use crate::base::error::Result;
use crate::lake::records::Reader;
use crate::model::profile::{Function, FunctionTime, FunctionTotal, Origin};
use crate::model::{Profile, Run, RunId, ThreadKey};
use crate::schema::{FunctionRow, LakeTable, LoopRow, Record, ThreadFunctionRow, Value};
use crate::table::cells::Cells;
use crate::table::cells::cells_in;
use arrow_array::RecordBatch;
use foldhash::HashMap;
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

/// Walks one table of a part, whose runs are in the order of the part's.
struct Cursor<'a, T> {
    file: &'a FileReader,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + 'a>,
    /// The run ids and the other columns of the present batch.
    batch: Option<(Cells, Reader<T>)>,
    rows: std::ops::Range<usize>,
}

impl<'a, T: Record> Cursor<'a, T> {
    fn of(tables: &'a [TableGroups], table: LakeTable) -> Option<Self> {
        let TableGroups { file, groups, .. } = tables.iter().find(|read| read.table == table)?;
        Some(Self {
            file,
            batches: Box::new(file.batches(groups.clone(), None)),
            batch: None,
            rows: 0..0,
        })
    }

    /// Whether there is a row left.
    fn has_row(&mut self) -> Result<bool> {
        while self.rows.is_empty() {
            let Some(batch) = self.batches.next().transpose()? else {
                return Ok(false);
            };
            let ids = cells_in(&batch, "run_id").map_err(corrupt)?;
            self.batch = Some((ids, Reader::of(&batch).map_err(corrupt)?));
            self.rows = 0..batch.num_rows();
        }
        Ok(true)
    }
}

/// Calls `take` with each row of the run `id`. A table without a cursor has no rows.
fn each_row<T: Record>(
    cursor: &mut Option<Cursor<'_, T>>,
    id: &str,
    skip: Skip<'_>,
    mut take: impl FnMut(&Reader<T>, usize) -> Option<()>,
) -> Result<()> {
    let Some(cursor) = cursor else { return Ok(()) };
    let file = cursor.file;
    let mut walk = || {
        while cursor.has_row()?
            && let Some((ids, reader)) = &cursor.batch
        {
            let own = ids.get(cursor.rows.start);
            if own == Value::Text(id) {
                take(reader, cursor.rows.start)
                    .ok_or_else(|| corrupt(format!("a row does not fit run {id}")))?;
            } else if !skip(run_id(own)?) {
                break;
            }
            cursor.rows.start += 1;
        }
        Ok(())
    };
    walk().map_err(|error| file.blame(error))
}

/// Fails if rows are left over, which belong to no run of the part.
fn finish<T: Record>(mut cursor: Option<Cursor<'_, T>>, skip: Skip<'_>) -> Result<()> {
    each_row(&mut cursor, "", skip, |_, _| Some(()))?;
    if let Some(cursor) = &mut cursor
        && cursor.has_row()?
    {
        return Err(cursor
            .file
            .blame(corrupt("it has rows of a run that its threads part lacks")));
    }
    Ok(())
}

pub(crate) struct Profiles<'a> {
    functions: Option<Cursor<'a, FunctionRow>>,
    times: Option<Cursor<'a, ThreadFunctionRow>>,
    loops: Option<Cursor<'a, LoopRow>>,
    skip: Skip<'a>,
}

impl<'a> Profiles<'a> {
    /// A table that is left out gives no rows.
    pub fn new(tables: &'a [TableGroups], skip: Skip<'a>) -> Self {
        Self {
            functions: Cursor::of(tables, LakeTable::Functions),
            times: Cursor::of(tables, LakeTable::ThreadFunctions),
            loops: Cursor::of(tables, LakeTable::Loops),
            skip,
        }
    }

    /// The profile of the part's next run.
    pub fn next_of(&mut self, run: &Run) -> Result<Profile> {
        let mut profile = Profile::default();
        let mut locations = HashMap::default();
        let id = &run.facts.run_id;
        each_row(&mut self.functions, id, self.skip, |reader, row| {
            let row = reader.record(row).ok()?;
            let FunctionRow {
                module,
                function: name,
                location,
                sum_s,
                max_s,
                wait_s,
                ..
            } = row;
            profile.origin = row.origin.as_deref().and_then(Origin::named);
            if profile.origin == Some(Origin::Run) {
                profile.functions.push(Function {
                    module,
                    name,
                    location,
                });
                profile.totals.push(FunctionTotal {
                    threads: row.function_threads,
                    sum_s,
                    max_s,
                    wait_s,
                });
            } else {
                locations.insert((module, name), location);
            }
            Some(())
        })?;

        let mut threads: HashMap<ThreadKey<'_>, u32> = HashMap::default();
        let (mut places, mut key) = (HashMap::<String, u32>::default(), String::new());
        each_row(&mut self.times, id, self.skip, |reader, row| {
            let mut values = reader.values(row);
            let [node, pid, tid, module, name, time_s, wait_s] =
                std::array::from_fn(|_| values.next().unwrap_or(Value::Null));
            if threads.is_empty() {
                threads.extend(run.thread_keys().zip(0..));
            }
            let wanted = (node.as_str()?, pid.as_f64()? as i32, tid.as_f64()? as i32);
            let by_key: &HashMap<ThreadKey<'_>, u32> = &threads;
            let thread = *by_key.get(&wanted)?;
            let (module, name) = (module.as_str()?, name.as_str()?);
            key.clear();
            key.extend([module, "\n", name]);
            if !places.contains_key(&key) {
                places.insert(key.clone(), profile.functions.len() as u32);
                let (module, name) = (module.to_owned(), name.to_owned());
                let location = locations.remove(&(module.clone(), name.clone())).flatten();
                profile.functions.push(Function {
                    module,
                    name,
                    location,
                });
            }
            profile.times.push(FunctionTime {
                thread,
                function: places[&key],
                time_s: time_s.as_f64()?,
                wait_s: wait_s.as_f64()?,
            });
            Some(())
        })?;

        each_row(&mut self.loops, id, self.skip, |reader, row| {
            reader.record(row).ok().map(|row| profile.loops.push(row))
        })?;
        Ok(profile)
    }

    pub fn finish(self) -> Result<()> {
        finish(self.functions, self.skip)?;
        finish(self.times, self.skip)?;
        finish(self.loops, self.skip)
    }
}
