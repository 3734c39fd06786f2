//! The further tables of a part, back to the profiles of its runs.

use super::{FileReader, corrupt, run_id};
use crate::base::error::Result;
use crate::model::profile::{Function, FunctionTime};
use crate::model::{Profile, Run, RunId, ThreadKey};
use crate::schema::{FunctionRow, Level, LoopRow, Record, Value};
use crate::table::cells::Cells;
use crate::table::rows::cells;
use arrow_array::RecordBatch;
use foldhash::HashMap;

/// Whether a run's rows are to be passed over.
type Skip<'a> = &'a dyn Fn(RunId) -> bool;

/// Walks a further table, whose runs are in the order of the part's.
struct Cursor<'a> {
    level: Level,
    file: &'a FileReader,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + 'a>,
    /// Of the present batch, in the order of the table's columns.
    columns: Vec<Cells>,
    rows: std::ops::Range<usize>,
}

impl Cursor<'_> {
    /// Whether there is a row left.
    fn has_row(&mut self) -> Result<bool> {
        while self.rows.is_empty() {
            let Some(batch) = self.batches.next().transpose()? else { return Ok(false) };
            let columns = self.level.columns().into_iter().map(|spec| cells(&batch, spec.name));
            self.columns = columns.collect::<Result<_, _>>().map_err(corrupt)?;
            self.rows = 0..batch.num_rows();
        }
        Ok(true)
    }

    /// Calls `take` with each row of the run `id`: its cells after `run_id`, and its place in them.
    fn each_row(
        &mut self,
        id: &str,
        skip: Skip<'_>,
        mut take: impl FnMut(&[Cells], usize) -> Option<()>,
    ) -> Result<()> {
        let file = self.file;
        let mut walk = || {
            while self.has_row()? {
                let own = self.columns[0].get(self.rows.start);
                if own == Value::Text(id) {
                    take(&self.columns[1..], self.rows.start)
                        .ok_or_else(|| corrupt(format!("a row does not fit run {id}")))?;
                } else if !skip(run_id(own)?) {
                    break;
                }
                self.rows.start += 1;
            }
            Ok(())
        };
        walk().map_err(|error| file.blame(error))
    }
}

fn record<T: Record>(columns: &[Cells], row: usize) -> Option<T> {
    let mut record = T::default();
    for (column, cells) in T::COLUMNS.iter().zip(columns) {
        (column.set)(&mut record, cells.get(row))?;
    }
    Some(record)
}

pub(crate) struct Profiles<'a> {
    cursors: Vec<Cursor<'a>>,
    skip: Skip<'a>,
}

impl<'a> Profiles<'a> {
    /// Each file comes with the row groups to read. A table that is left out gives no rows.
    pub fn new(files: Vec<(Level, &'a FileReader, Vec<usize>)>, skip: Skip<'a>) -> Self {
        let cursor = |(level, file, groups): (Level, &'a FileReader, _)| Cursor {
            level,
            file,
            batches: Box::new(file.batches(groups, None)),
            columns: Vec::new(),
            rows: 0..0,
        };
        Self { cursors: files.into_iter().map(cursor).collect(), skip }
    }

    fn each_row(
        &mut self,
        level: Level,
        run: &Run,
        take: impl FnMut(&[Cells], usize) -> Option<()>,
    ) -> Result<()> {
        match self.cursors.iter_mut().find(|cursor| cursor.level == level) {
            Some(cursor) => cursor.each_row(&run.facts.run_id, self.skip, take),
            None => Ok(()),
        }
    }

    /// The profile of the part's next run.
    pub fn of(&mut self, run: &Run) -> Result<Profile> {
        let mut profile = Profile::default();
        let mut locations = HashMap::default();
        self.each_row(Level::Functions, run, |columns, row| {
            let row: FunctionRow = record(columns, row)?;
            profile.origin = row.origin;
            locations.insert((row.module, row.function), row.location);
            Some(())
        })?;

        let mut threads: HashMap<ThreadKey<'_>, u32> = HashMap::default();
        let (mut places, mut key) = (HashMap::<String, u32>::default(), String::new());
        self.each_row(Level::ThreadFunctions, run, |columns, row| {
            let [node, pid, tid, module, name, time_s, wait_s] =
                std::array::from_fn(|at| columns[at].get(row));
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
                profile.functions.push(Function { module, name, location });
            }
            profile.times.push(FunctionTime {
                thread,
                function: places[&key],
                time_s: time_s.as_f64()?,
                wait_s: wait_s.as_f64()?,
            });
            Some(())
        })?;

        self.each_row(Level::Loops, run, |columns, row| {
            record::<LoopRow>(columns, row).map(|row| profile.loops.push(row))
        })?;
        Ok(profile)
    }

    /// Fails if rows are left over, which belong to no run of the part.
    pub fn finish(mut self) -> Result<()> {
        for cursor in &mut self.cursors {
            cursor.each_row("", self.skip, |_, _| Some(()))?;
            if cursor.has_row()? {
                return Err(cursor
                    .file
                    .blame(corrupt("it has rows of a run that its threads part lacks")));
            }
        }
        Ok(())
    }
}
