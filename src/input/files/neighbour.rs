//! The files around a page, each declared once. Only these can be read from a folder, and only
//! these are kept from an archive.

use crate::base::limits::{FILE_BYTES, LOG_BYTES, MIB};
use std::io;

/// A file's name: `prefix`, then the thread or loop that it is about if there is a `suffix`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Neighbour {
    prefix: &'static str,
    suffix: Option<&'static str>,
    /// The folder that it must be in, where its name says too little.
    folder: Option<&'static str>,
    pub need: Need,
    /// A larger file is not used.
    pub(super) most_bytes: u64,
}

/// What a file may be needed for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Need {
    Threads,
    /// The waiting of a run without categories, which `runs` has.
    Waiting,
    /// The tables of functions and loops.
    Functions,
    /// Only with `--figure`.
    Figures,
}

macro_rules! neighbours {
    ($($name:ident = $neighbour:expr;)+) => {
        impl Neighbour {
            $(pub const $name: Self = $neighbour;)+
            const ALL: &[Self] = &[$(Self::$name),+];
        }
    };
}

neighbours! {
    INDEX = Self::of_run("index.html");
    LOCAL_VARS = Self::of_run("local_vars.csv");
    GLOBAL_METRICS = Self::of_run("global_metrics.csv");
    CATEGORIES = Self::of_run("lprof_categorization.csv");
    CPUS = Self::of_run("lprof_CPUs.csv");
    RANKS = Self::of_run("lprof_ranks_labels.csv");
    CONFIG = Self::of_run("config.json");
    BUILD_CHECKS = Self::of_run("summary_0.json");
    RUN_CHECKS = Self::of_run("summary_1.json");
    LOOP_QUALITY = Self::of_loops("expert_loops.csv");
    LOOP_QUALITY_PAGE = Self::of_loops("expert_summary.html");
    LOOPS_PAGE = Self::of_loops("loops_index.html");
    CAUSES_PAGE = Self::of_loops("summary.html");
    CATEGORIES_PAGE = Self::of_run("application.html");
    CPUS_PAGE = Self::of_run("lstopo_threads.html");
    CORES_PAGE = Self::of_run("lstopo_PU.html");
    VARIABLES_PAGE = Self::of_run("env.html");
    LOG = Self::of_output("lprof.log");
    OUTPUT_PAGE = Self::of_output("outputs.html");
    CATEGORY_NAMES = Self::of_run("lprof_functions_cats_headers.csv");
    // These can correct a thread's useful time.
    FUNCTIONS_PAGE = Self::of_run("fcts_and_loops.html");
    FUNCTIONS = Self { need: Need::Threads, ..Self::of_thread("lprof_functions_", ".csv") };
    LOOPS = Self::of_thread("lprof_loops_", ".csv");
    FUNCTIONS_2019 = Self::of_thread("lprof_fct_npsu.csv_lprof_functions_xp_lprof_npsu_", ".csv");
    LOOPS_2019 = Self::of_thread("lprof_npsu.csv_lprof_loops_xp_lprof_npsu_", ".csv");
    THREAD_PAGE = Self { folder: Some("topo"), need: Need::Waiting, ..Self::of_thread("", ".html") };
    LOOP_PAGE = Self { folder: Some("loops"), ..Self::of_thread("", ".html") };
}

impl Neighbour {
    pub const CAMPAIGN: Self = Self::of_run("input.txt");

    const fn of_loops(name: &'static str) -> Self {
        Self {
            need: Need::Functions,
            ..Self::of_run(name)
        }
    }

    const fn of_output(name: &'static str) -> Self {
        Self {
            need: Need::Figures,
            most_bytes: LOG_BYTES,
            ..Self::of_run(name)
        }
    }

    const fn of_run(name: &'static str) -> Self {
        Self {
            prefix: name,
            suffix: None,
            folder: None,
            need: Need::Threads,
            most_bytes: FILE_BYTES,
        }
    }

    const fn of_thread(prefix: &'static str, suffix: &'static str) -> Self {
        Self {
            suffix: Some(suffix),
            need: Need::Functions,
            ..Self::of_run(prefix)
        }
    }

    /// The file's name. `thread` is empty for a file about the whole run.
    pub fn name(self, thread: &str) -> String {
        [self.prefix, thread, self.suffix.unwrap_or("")].concat()
    }

    /// Whether a run has one such file, and not one for each thread or loop.
    pub(super) fn is_one_per_run(self) -> bool {
        self.suffix.is_none()
    }

    pub(super) fn check_size(self, bytes: u64) -> io::Result<()> {
        if bytes > self.most_bytes {
            let message = format!(
                "it is larger than the limit of {} MiB",
                self.most_bytes / MIB
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(())
    }

    /// The neighbour that a file of this `name` in a `folder` is.
    pub(super) fn called(folder: &[u8], name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|neighbour| {
            let Some(rest) = name.strip_prefix(neighbour.prefix.as_bytes()) else {
                return false;
            };
            let has_name = neighbour
                .suffix
                .map_or(rest.is_empty(), |suffix| rest.ends_with(suffix.as_bytes()));
            has_name
                && (*neighbour != Self::LOOP_PAGE || has_loop_id(name))
                && neighbour
                    .folder
                    .is_none_or(|wanted| wanted.as_bytes() == folder)
        })
    }
}

/// The page of a loop has a name such as `app_12.html`.
fn has_loop_id(name: &[u8]) -> bool {
    let stem = name.strip_suffix(b".html").unwrap_or(name);
    stem.contains(&b'_') && stem.last().is_some_and(u8::is_ascii_digit)
}
