//! Gives a run the functions of all its threads, or of none: from the CSV files, else from the
//! threads' pages.

use super::neighbours::SHARED;
use crate::base::error::Warning;
use crate::input::files::{Folder, Neighbour};
use crate::input::parse::decode;
use crate::input::parse::functions::{ProfileBuilder, csv, links, page};
use crate::input::parse::neighbours::Unusable;
use crate::model::{Profile, Run, ThreadKey};
use crate::schema::Thread;

const TOPO: &str = "topo/";

/// With this share of Pthread time in a worker, the function files are read to check it, whether
/// or not functions are wanted. Less is not worth two opens a thread.
const DOUBTFUL_PTHREAD: f64 = 0.02;

/// The names of a thread's CSV files.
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

/// What one source gave. `Ok(None)`: it has no file of this run, which is ordinary.
type Outcome<T> = Result<Option<T>, Unusable>;

struct FromCsv {
    profile: Profile,
    /// See [`ProfileBuilder::finish`].
    miscounted: Vec<f64>,
    why_no_loops: Option<Unusable>,
}

/// The function files of the runs of one page, which are read in order.
pub(super) struct Sources<'a> {
    folder: &'a dyn Folder,
    text: &'a str,
    are_wanted: bool,
    links: Option<Vec<(i32, &'a str)>>,
    /// The threads of the runs so far.
    threads_before: usize,
}

impl<'a> Sources<'a> {
    pub fn new(folder: &'a dyn Folder, text: &'a str, are_wanted: bool) -> Self {
        Self { folder, text, are_wanted, links: None, threads_before: 0 }
    }

    pub fn read(
        &mut self,
        run: &mut Run,
        lprof_folders: &[String],
        most_pthread: f64,
        warnings: &mut Vec<Warning>,
    ) {
        let first_thread = self.threads_before;
        self.threads_before += run.facts.threads as usize;
        let is_doubtful = most_pthread >= DOUBTFUL_PTHREAD;
        if !self.are_wanted && !is_doubtful {
            return;
        }
        let from_csv = self.csv_files(run, lprof_folders);
        if is_doubtful && let Ok(Some(read)) = &from_csv {
            count_as_useful(run, &read.miscounted);
        }
        if !self.are_wanted {
            return;
        }
        let mut warn = |kind, message: String| warnings.push(Warning::new(kind, message));
        let csv_fault = match from_csv {
            Ok(Some(read)) => {
                run.profile = read.profile;
                if let Some(reason) = read.why_no_loops {
                    warn("loops", format!("no loops were stored: {reason}"));
                }
                return;
            }
            outcome => outcome.err(),
        };
        match (self.pages(run, first_thread), csv_fault) {
            (Ok(Some(profile)), fault) => {
                run.profile = profile;
                if let Some(reason) = fault {
                    warn(
                        "function pages",
                        format!(
                            "functions come from the pages under topo/, and not from the CSV files: {reason}"
                        ),
                    );
                }
            }
            (_, Some(reason)) | (Err(reason), None) => {
                warn("functions", format!("no functions were stored: {reason}"))
            }
            (Ok(None), None) => {}
        }
    }

    fn bytes(&self, folder: &str, neighbour: Neighbour, thread: &str) -> Outcome<Vec<u8>> {
        self.folder
            .read(folder, neighbour, thread)
            .map_err(|cause| format!("a file cannot be read: {cause}"))
    }

    fn csv_files(&self, run: &Run, lprof_folders: &[String]) -> Outcome<FromCsv> {
        for folder in lprof_folders {
            if let Some(read) = self.csv_files_in(run, folder, NAMING)? {
                return Ok(Some(read));
            }
        }
        // Only 2019's experiments have several folders to try, for want of categories.
        if lprof_folders.len() > 1 && run.facts.run_index == 0 {
            return self.csv_files_in(run, SHARED, NAMING_2019);
        }
        Ok(None)
    }

    fn csv_files_in(&self, run: &Run, folder: &str, naming: Naming) -> Outcome<FromCsv> {
        if !self.folder.may_have_any(folder, naming.functions) {
            return Ok(None);
        }
        let category_names = self.bytes(folder, Neighbour::CATEGORY_NAMES, "")?;
        let mut reader = csv::Reader::new(category_names.as_deref().map(decode).as_deref());
        let mut profile = ProfileBuilder::new("csv");
        let (mut functions, mut loops) = (Presence::default(), Presence::default());
        let mut why_no_loops = None;
        for (key, (.., thread)) in run.thread_keys().zip(run.threads()) {
            let name = (naming.thread)(key);
            let Some(bytes) = functions.note(
                self.bytes(folder, naming.functions, &name)?,
                thread.tid(),
                "function file",
            )?
            else {
                continue;
            };
            reader.functions(&decode(&bytes), thread, &mut profile)?;
            if self.are_wanted && why_no_loops.is_none() {
                let mut read_loops = || match loops.note(
                    self.bytes(folder, naming.loops, &name)?,
                    thread.tid(),
                    "loop file",
                )? {
                    Some(bytes) => reader.loops(&decode(&bytes), thread, &mut profile),
                    None => Ok(()),
                };
                why_no_loops = read_loops().err();
            }
            profile.end_thread(thread, false)?;
        }
        if !functions.has_any {
            return Ok(None);
        }
        if why_no_loops.is_some() {
            profile.drop_loops();
        }
        let (profile, miscounted) = profile.finish();
        Ok(Some(FromCsv { profile, miscounted, why_no_loops }))
    }

    fn pages(&mut self, run: &Run, first_thread: usize) -> Outcome<Profile> {
        if !self.folder.may_have_folder(TOPO) {
            return Ok(None);
        }
        self.links.get_or_insert_with(|| links::of_threads(self.text));
        let all = self.links.as_deref().unwrap_or(&[]);
        let links = all.get(first_thread..self.threads_before).unwrap_or(&[]);
        let has_page = |(_, link): &(i32, &str)| {
            links::page_name(link).is_ok_and(|name| {
                !matches!(self.bytes(TOPO, Neighbour::THREAD_PAGE, name), Ok(None))
            })
        };
        if !links.iter().map(|(tid, _)| *tid).eq(run.threads().map(|(.., thread)| thread.tid())) {
            return if all.iter().any(has_page) {
                Err("not every thread has a link to its page".into())
            } else {
                Ok(None)
            };
        }
        if !links.iter().any(has_page) {
            return Ok(None);
        }
        let names =
            links.iter().map(|(_, link)| links::page_name(link)).collect::<Result<Vec<_>, _>>()?;
        if names.iter().collect::<foldhash::HashSet<_>>().len() < names.len() {
            return Err("several threads link to one page".into());
        }
        let mut profile = ProfileBuilder::new("page");
        for (name, (.., thread)) in names.into_iter().zip(run.threads()) {
            let bytes = self.bytes(TOPO, Neighbour::THREAD_PAGE, name)?;
            let bytes =
                bytes.ok_or_else(|| format!("thread {} has no page under topo/", thread.tid()))?;
            page::read(&decode(&bytes), thread, &mut profile)?;
            // The version that added the elapsed times also began to leave small functions out.
            profile.end_thread(thread, thread.elapsed_s().is_some())?;
        }
        Ok(Some(profile.finish().0))
    }
}

/// Follows whether the threads have a kind of file: all must, or none.
#[derive(Default)]
struct Presence {
    has_any: bool,
    first_without: Option<i32>,
}

impl Presence {
    fn note(&mut self, file: Option<Vec<u8>>, tid: i32, kind: &str) -> Outcome<Vec<u8>> {
        self.has_any |= file.is_some();
        if file.is_none() {
            self.first_without.get_or_insert(tid);
        }
        match self.first_without {
            Some(tid) if self.has_any => Err(format!("thread {tid} has no {kind}")),
            _ => Ok(file),
        }
    }
}

fn count_as_useful(run: &mut Run, miscounted: &[f64]) {
    /// The files' shares are rounded, so a rest below this share of the time is none.
    const NOISE: f64 = 1e-6;
    let corrected = |((.., thread), &seconds): ((_, _, Thread<'_>), &f64)| {
        let (Some(mpi), Some(omp), true) = (thread.mpi_s(), thread.omp_s(), seconds > 0.0) else {
            return (thread.omp_s(), thread.useful_s());
        };
        let rest = if omp - seconds > NOISE * thread.time_s() { omp - seconds } else { 0.0 };
        (Some(rest), Some((thread.time_s() - mpi - rest).max(0.0)))
    };
    let (omp_s, useful_s): (Vec<_>, Vec<_>) = run.threads().zip(miscounted).map(corrected).unzip();
    run.thread_arrays.omp_s = omp_s.into_iter().collect();
    run.thread_arrays.useful_s = useful_s.into_iter().collect();
}
