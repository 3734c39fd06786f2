//! Gives a run the functions of all its threads, or of none: from the CSV files, else from the
//! threads' pages, else from the page that sums them up.

use super::reader::{LazyPage, Reader, SHARED};
use super::shared::Shared;
use crate::input::files::{Need, Neighbour};
use crate::input::parse::functions::{ProfileBuilder, csv, links, page};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::pages::functions as of_runs;
use crate::input::parse::{decode, decode_table};
use crate::model::profile::Origin;
use crate::model::{Profile, Run, ThreadKey};
use crate::schema::Thread;

const TOPO: &str = "topo/";

/// With this share of Pthread time in a worker, the function files are read to check it, whether
/// or not functions are wanted. Less is not worth two opens a thread.
const DOUBTFUL_PTHREAD: f64 = 0.02;

/// A thread's useful time may be uncertain by this share of the longest thread's time. No advice
/// turns on less.
const TOLERATED_DOUBT: f64 = 0.05;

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
pub(super) struct FunctionSources<'a> {
    reader: &'a Reader<'a>,
    /// The topology page, if there is one.
    text: Option<&'a str>,
    need: Need,
    links: Option<Vec<(i32, &'a str)>>,
    /// The threads of the runs so far.
    threads_before: usize,
    run_page: LazyPage<Vec<Vec<of_runs::Listed>>>,
}

impl<'a> FunctionSources<'a> {
    pub fn new(reader: &'a Reader<'a>, text: Option<&'a str>, need: Need) -> Self {
        Self {
            reader,
            text,
            need,
            links: None,
            threads_before: 0,
            run_page: LazyPage::new(Neighbour::FUNCTIONS_PAGE),
        }
    }

    /// Reads the functions if they are wanted, and says whether they are. They are also read to
    /// check Pthread time, and where they may show that a thread is a helper.
    pub fn read(&mut self, run: &mut Run, shared: &Shared, may_show_helpers: bool) -> bool {
        let first_thread = self.threads_before;
        self.threads_before += run.facts.threads as usize;
        let pthread = shared
            .categories
            .as_ref()
            .map(|categories| &categories.pthread);
        let are_wanted =
            self.need >= Need::Functions || self.need >= Need::Waiting && pthread.is_none();
        let doubtful = pthread.filter(|shares| {
            run.workers()
                .any(|(.., thread)| shares[thread.row] >= DOUBTFUL_PTHREAD)
        });
        if !are_wanted && doubtful.is_none() && !may_show_helpers {
            return false;
        }
        let mut fault = match self.csv_files(run, shared) {
            Ok(Some(FromCsv {
                profile,
                miscounted,
                why_no_loops,
            })) => {
                if doubtful.is_some() {
                    count_as_useful(run, &miscounted);
                }
                if let Some(reason) = why_no_loops {
                    let message = format!("no loops were stored from the loop files: {reason}");
                    self.reader.warn("loops", message);
                }
                run.profile = profile;
                return are_wanted;
            }
            outcome => outcome.err(),
        };
        if are_wanted {
            match self.pages(run, first_thread) {
                Ok(profile) => run.profile = profile.unwrap_or_default(),
                Err(reason) => fault = fault.or(Some(reason)),
            }
        }
        if are_wanted && run.profile.is_empty() || doubtful.is_some() {
            self.sums(run, doubtful);
        }
        if let Some(reason) = fault.filter(|_| are_wanted) {
            let (kind, outcome) = match run.profile.origin {
                Some(Origin::Page) => (
                    "function pages",
                    "functions come from the pages under topo/, and not from the CSV files",
                ),
                Some(_) => ("function sums", "no thread has its own functions"),
                None => ("functions", "no functions were stored"),
            };
            self.reader.warn(kind, format!("{outcome}: {reason}"));
        }
        // Where the useful times have become unknown, the functions still tell the waiting.
        let lacks_useful = run
            .threads()
            .any(|(.., thread)| thread.useful_s().is_none());
        are_wanted || lacks_useful && self.need >= Need::Waiting
    }

    /// Reads the page that sums up the functions of all threads. `pthread` has each thread's share
    /// of Pthread time, if that is to be checked.
    fn sums(&self, run: &mut Run, pthread: Option<&Vec<f64>>) {
        let read = || {
            self.run_page.take(self.reader, of_runs::read, |runs| {
                of_runs::profile(runs, run)
            })
        };
        let Some((profile, pthread_time)) = self.text.and_then(|_| read()) else {
            return;
        };
        if let Some(shares) = pthread {
            correct_by_sums(run, shares, pthread_time);
        }
        if run.profile.is_empty() {
            run.profile = profile;
        }
    }

    fn bytes(&self, folder: &str, neighbour: Neighbour, thread: &str) -> Outcome<Vec<u8>> {
        let bytes = self.reader.folder.read(folder, neighbour, thread);
        bytes.map_err(|cause| format!("a file cannot be read: {cause}"))
    }

    fn csv_files(&self, run: &Run, shared: &Shared) -> Outcome<FromCsv> {
        for folder in &shared.lprof_folders {
            if let Some(read) = self.csv_files_in(run, shared, folder, NAMING)? {
                return Ok(Some(read));
            }
        }
        let may_be_of_2019 = !shared.lprof_folders.is_empty() && !shared.has_categorisation;
        if may_be_of_2019 && run.facts.run_index == 0 {
            return self.csv_files_in(run, shared, SHARED, NAMING_2019);
        }
        Ok(None)
    }

    fn csv_files_in(
        &self,
        run: &Run,
        shared: &Shared,
        folder: &str,
        naming: Naming,
    ) -> Outcome<FromCsv> {
        if !self.reader.folder.may_have_any(folder, naming.functions) {
            return Ok(None);
        }
        let category_names = self.bytes(folder, Neighbour::CATEGORY_NAMES, "")?;
        let has_tbb = shared
            .categories
            .as_ref()
            .is_some_and(|categories| categories.has_tbb_column);
        let mut reader = match category_names {
            Some(names) => csv::Reader::new(&decode_table(&names)),
            None if has_tbb => csv::Reader::new(csv::CATEGORIES_WITH_TBB),
            None => csv::Reader::new(csv::CATEGORIES),
        };
        let mut profile = ProfileBuilder::new(Origin::Csv);
        let (mut functions, mut loops) = (Presence::default(), Presence::default());
        let mut why_no_loops = None;
        for (key, (.., thread)) in run.thread_keys().zip(run.threads()) {
            let name = (naming.thread)(key);
            let file = self.bytes(folder, naming.functions, &name)?;
            let Some(bytes) = functions.note(file, thread.tid(), "function file")? else {
                continue;
            };
            reader.functions(&decode_table(&bytes), thread, &mut profile)?;
            if self.need >= Need::Functions && why_no_loops.is_none() {
                let mut read_loops = || {
                    let file = self.bytes(folder, naming.loops, &name)?;
                    let Some(bytes) = loops.note(file, thread.tid(), "loop file")? else {
                        return Ok(());
                    };
                    reader.loops(&decode_table(&bytes), thread, &mut profile)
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
        Ok(Some(FromCsv {
            profile,
            miscounted,
            why_no_loops,
        }))
    }

    fn pages(&mut self, run: &Run, first_thread: usize) -> Outcome<Profile> {
        let Some(text) = self
            .text
            .filter(|_| self.reader.folder.may_have_folder(TOPO))
        else {
            return Ok(None);
        };
        self.links.get_or_insert_with(|| links::of_threads(text));
        let all = self.links.as_deref().unwrap_or(&[]);
        let links = all.get(first_thread..self.threads_before).unwrap_or(&[]);
        let has_page = |(_, link): &(i32, &str)| {
            links::page_name(link).is_ok_and(|name| {
                !matches!(self.bytes(TOPO, Neighbour::THREAD_PAGE, name), Ok(None))
            })
        };
        if !links
            .iter()
            .map(|(tid, _)| *tid)
            .eq(run.threads().map(|(.., thread)| thread.tid()))
        {
            return if all.iter().any(has_page) {
                Err("not every thread has a link to its page".into())
            } else {
                Ok(None)
            };
        }
        if !links.iter().any(has_page) {
            return Ok(None);
        }
        let names = links
            .iter()
            .map(|(_, link)| links::page_name(link))
            .collect::<Result<Vec<_>, _>>()?;
        if names.iter().collect::<foldhash::HashSet<_>>().len() < names.len() {
            return Err("several threads link to one page".into());
        }
        let mut profile = ProfileBuilder::new(Origin::Page);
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

/// Leaves the useful times unknown if the sums cannot tell which thread waited.
fn correct_by_sums(run: &mut Run, pthread_shares: &[f64], pthread_time: of_runs::PthreadTime) {
    let times = || run.threads().map(|(.., thread)| thread.time_s());
    let pthread_s = times()
        .zip(pthread_shares)
        .map(|(time_s, share)| time_s * share);
    let tolerance_s = TOLERATED_DOUBT * times().fold(0.0, f64::max);
    match pthread_time.work_of_threads(&Vec::from_iter(pthread_s), tolerance_s) {
        Some(work_s) => count_as_useful(run, &work_s),
        None => {
            run.thread_arrays.omp_s = Default::default();
            run.thread_arrays.useful_s = Default::default();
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
        let rest = if omp - seconds > NOISE * thread.time_s() {
            omp - seconds
        } else {
            0.0
        };
        (Some(rest), Some((thread.time_s() - mpi - rest).max(0.0)))
    };
    let (omp_s, useful_s): (Vec<_>, Vec<_>) = run.threads().zip(miscounted).map(corrected).unzip();
    run.thread_arrays.omp_s = omp_s.into_iter().collect();
    run.thread_arrays.useful_s = useful_s.into_iter().collect();
}
