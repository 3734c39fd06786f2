//! A run's functions and loops from the two CSV files that each thread has in `shared/`.

use super::{Outcome, read_file};
use crate::input::facts::reader::{Reader, SHARED};
use crate::input::facts::shared::Shared;
use crate::input::files::Neighbour;
use crate::input::parse::decode_table;
use crate::input::parse::functions::{ProfileBuilder, csv};
use crate::input::parse::neighbours::Unusable;
use crate::model::profile::Origin;
use crate::model::{Profile, Run, ThreadKey};

/// How the files of a thread are named.
#[derive(Clone, Copy)]
struct Naming {
    functions: Neighbour,
    loops: Neighbour,
    thread: fn(ThreadKey<'_>) -> String,
}

const NAMING: Naming = Naming {
    functions: Neighbour::FUNCTIONS,
    loops: Neighbour::LOOPS,
    thread: |(node, pid, tid)| format!("{node}_{pid}_{tid}"),
};
const NAMING_2019: Naming = Naming {
    functions: Neighbour::FUNCTIONS_2019,
    loops: Neighbour::LOOPS_2019,
    thread: |(node, pid, tid)| format!("H_{node}_P_{pid}_T_{tid}"),
};

pub(super) struct FromCsv {
    pub profile: Profile,
    /// For each thread, the seconds of work that MAQAO counts as Pthread.
    pub pthread_work_s: Vec<f64>,
    pub why_no_loops: Option<Unusable>,
}

pub(super) struct CsvFiles<'a> {
    pub reader: &'a Reader<'a>,
    pub shared: &'a Shared,
    pub with_loops: bool,
}

impl CsvFiles<'_> {
    pub fn read(&self, run: &Run) -> Outcome<FromCsv> {
        let folders = &self.shared.lprof_folders;
        for folder in folders {
            if let Some(from_csv) = self.read_in(folder, NAMING, run)? {
                return Ok(Some(from_csv));
            }
        }
        // An experiment of 2019 has one run, no categorisation, and its files directly in `shared/`.
        let may_be_of_2019 = !folders.is_empty() && !self.shared.has_categorisation;
        if may_be_of_2019 && run.facts.run_index == 0 {
            return self.read_in(SHARED, NAMING_2019, run);
        }
        Ok(None)
    }

    fn read_in(&self, folder: &str, naming: Naming, run: &Run) -> Outcome<FromCsv> {
        if !self.reader.folder.may_have_any(folder, naming.functions) {
            return Ok(None);
        }
        let mut parser = self.new_parser(folder)?;
        let mut builder = ProfileBuilder::new(Origin::Csv);
        let mut function_files =
            ThreadFiles::new(self.reader, folder, naming.functions, "function file");
        let mut loop_files = ThreadFiles::new(self.reader, folder, naming.loops, "loop file");
        let mut why_no_loops = None;
        for (key, (.., thread)) in run.thread_keys().zip(run.threads()) {
            let name = (naming.thread)(key);
            let Some(bytes) = function_files.read(&name, thread.tid())? else {
                continue;
            };
            parser.functions(&decode_table(&bytes), thread, &mut builder)?;
            if self.with_loops && why_no_loops.is_none() {
                why_no_loops = match loop_files.read(&name, thread.tid()) {
                    Ok(Some(bytes)) => parser
                        .loops(&decode_table(&bytes), thread, &mut builder)
                        .err(),
                    Ok(None) => None,
                    Err(reason) => Some(reason),
                };
            }
            builder.end_thread(thread, false)?;
        }
        if !function_files.has_any {
            return Ok(None);
        }
        if why_no_loops.is_some() {
            builder.drop_loops();
        }
        let (profile, pthread_work_s) = builder.finish();
        Ok(Some(FromCsv {
            profile,
            pthread_work_s,
            why_no_loops,
        }))
    }

    /// A parser that knows the order of the categories in the files of `folder`.
    fn new_parser(&self, folder: &str) -> Result<csv::Reader, Unusable> {
        let categories = self.shared.categories.as_ref();
        let has_tbb = categories.is_some_and(|categories| categories.has_tbb_column);
        Ok(
            match read_file(self.reader, folder, Neighbour::CATEGORY_NAMES, "")? {
                Some(names) => csv::Reader::new(&decode_table(&names)),
                None if has_tbb => csv::Reader::new(csv::CATEGORIES_WITH_TBB),
                None => csv::Reader::new(csv::CATEGORIES),
            },
        )
    }
}

/// One kind of file, which either all threads have or none.
struct ThreadFiles<'a> {
    reader: &'a Reader<'a>,
    folder: &'a str,
    neighbour: Neighbour,
    noun: &'static str,
    has_any: bool,
    first_tid_without: Option<i32>,
}

impl<'a> ThreadFiles<'a> {
    fn new(
        reader: &'a Reader<'a>,
        folder: &'a str,
        neighbour: Neighbour,
        noun: &'static str,
    ) -> Self {
        Self {
            reader,
            folder,
            neighbour,
            noun,
            has_any: false,
            first_tid_without: None,
        }
    }

    /// Fails as soon as one thread has a file and another has none.
    fn read(&mut self, thread_name: &str, tid: i32) -> Outcome<Vec<u8>> {
        let file = read_file(self.reader, self.folder, self.neighbour, thread_name)?;
        if file.is_some() {
            self.has_any = true;
        } else if self.first_tid_without.is_none() {
            self.first_tid_without = Some(tid);
        }
        match self.first_tid_without {
            Some(tid) if self.has_any => Err(format!("thread {tid} has no {}", self.noun)),
            _ => Ok(file),
        }
    }
}
