//! Gives a run the functions of all its threads, or of none. They come from the CSV files, or else
//! from the threads' pages, or else from the page that sums them up.

mod csv_files;
mod pthread;
mod thread_pages;

use super::reader::{LazyPage, Reader};
use super::shared::Shared;
use crate::input::files::{Need, Neighbour};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::pages::functions::{self as sums, Listed};
use crate::model::Run;
use crate::model::profile::Origin;
use csv_files::{CsvFiles, FromCsv};
use thread_pages::ThreadPages;

/// What one source gave. `Ok(None)` means that it has no file of this run, which is ordinary.
type Outcome<T> = Result<Option<T>, Unusable>;

/// The function files of the runs of one document. The runs must be read in their order.
pub(super) struct FunctionSources<'a> {
    reader: &'a Reader<'a>,
    need: Need,
    /// `None` without a topology page. There is then no page of sums either.
    thread_pages: Option<ThreadPages<'a>>,
    sums_page: LazyPage<Vec<Vec<Listed>>>,
    /// The number of threads in the runs so far.
    threads_before: usize,
}

impl<'a> FunctionSources<'a> {
    pub fn new(reader: &'a Reader<'a>, topology_page: Option<&'a str>, need: Need) -> Self {
        Self {
            reader,
            need,
            thread_pages: topology_page.map(|page| ThreadPages::new(reader, page)),
            sums_page: LazyPage::new(Neighbour::FUNCTIONS_PAGE),
            threads_before: 0,
        }
    }

    /// Reads the functions if they are wanted, and returns whether the run is to keep them. They are
    /// also read to check Pthread time, and where they may show that a thread is a helper.
    pub fn read(&mut self, run: &mut Run, shared: &Shared, may_show_helpers: bool) -> bool {
        let first_thread = self.threads_before;
        self.threads_before += run.facts.threads as usize;

        let categories = shared.categories.as_ref();
        let needs_waiting = self.need >= Need::Waiting;
        let are_wanted = self.need >= Need::Functions || needs_waiting && categories.is_none();
        let pthread_shares =
            categories.and_then(|categories| pthread::shares_to_check(run, categories));
        if !are_wanted && pthread_shares.is_none() && !may_show_helpers {
            return false;
        }

        let csv_files = CsvFiles {
            reader: self.reader,
            shared,
            with_loops: self.need >= Need::Functions,
        };
        let mut fault = match csv_files.read(run) {
            Ok(Some(from_csv)) => {
                self.take_from_csv(run, from_csv, pthread_shares.is_some());
                return are_wanted;
            }
            Ok(None) => None,
            Err(reason) => Some(reason),
        };
        if are_wanted && let Some(thread_pages) = &self.thread_pages {
            match thread_pages.read(run, first_thread) {
                Ok(profile) => run.profile = profile.unwrap_or_default(),
                Err(reason) => fault = fault.or(Some(reason)),
            }
        }
        if are_wanted && run.profile.is_empty() || pthread_shares.is_some() {
            self.read_sums(run, pthread_shares);
        }
        if are_wanted && let Some(reason) = fault {
            self.warn_of_lesser_source(run.profile.origin, &reason);
        }
        // Where the useful times have become unknown, the functions still tell the waiting.
        let lacks_useful = run
            .threads()
            .any(|(.., thread)| thread.useful_s().is_none());
        are_wanted || needs_waiting && lacks_useful
    }

    fn take_from_csv(&self, run: &mut Run, from_csv: FromCsv, corrects_pthread: bool) {
        if corrects_pthread {
            pthread::count_as_useful(run, &from_csv.pthread_work_s);
        }
        if let Some(reason) = from_csv.why_no_loops {
            let message = format!("no loops were stored from the loop files: {reason}");
            self.reader.warn("loops", message);
        }
        run.profile = from_csv.profile;
    }

    /// Reads the page that sums up the functions of all threads. `pthread_shares` has each thread's
    /// share of Pthread time, if that is to be checked.
    fn read_sums(&self, run: &mut Run, pthread_shares: Option<&[f64]>) {
        if self.thread_pages.is_none() {
            return;
        }
        let outcome = self
            .sums_page
            .take(self.reader, sums::read, |runs| sums::profile(runs, run));
        let Some((profile, pthread_time)) = outcome else {
            return;
        };
        if let Some(shares) = pthread_shares {
            pthread::correct_by_sums(run, shares, pthread_time);
        }
        if run.profile.is_empty() {
            run.profile = profile;
        }
    }

    /// Says why the functions come from `origin`, and not from a better source.
    fn warn_of_lesser_source(&self, origin: Option<Origin>, reason: &str) {
        let consequence = match origin {
            Some(Origin::Page) => {
                "functions come from the pages under topo/, and not from the CSV files"
            }
            Some(_) => "no thread has its own functions",
            None => "no functions were stored",
        };
        self.reader
            .warn(consequence, format!("{consequence}: {reason}"));
    }
}

/// The bytes of a file about one `thread`, or about all if that is empty.
fn read_file(
    reader: &Reader<'_>,
    folder: &str,
    neighbour: Neighbour,
    thread: &str,
) -> Outcome<Vec<u8>> {
    let bytes = reader.folder.read(folder, neighbour, thread);
    bytes.map_err(|cause| format!("a file cannot be read: {cause}"))
}
