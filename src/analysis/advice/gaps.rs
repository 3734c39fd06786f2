//! What advice had no data for.

use crate::analysis::diagnosis::{Evidence, Figures, Sight};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::base::error::counted;
use itertools::join;

/// With a smaller percentage of the time in loops, MAQAO's page of loops can be empty.
const FEWEST_LOOPS_PCT: f64 = 1.0;

/// Something that ovq could not check in some runs.
pub(crate) struct Gap {
    pub what: &'static str,
    pub runs: usize,
    /// The file of a report that would tell. `None` if those runs have it, and it does not tell.
    pub file: Option<&'static str>,
}

pub(crate) struct Gaps {
    pub missing: Vec<Gap>,
    /// The number of runs that advice looked at.
    pub runs: usize,
    /// A sentence on the runs of which MAQAO analysed little.
    pub barely_analysed: Option<String>,
}

#[derive(Clone, Copy)]
enum Topic {
    IdleTime,
    Categories,
    Loops,
    ThreadFunctions,
}

impl Topic {
    const ALL: [Self; 4] = [
        Self::IdleTime,
        Self::Categories,
        Self::Loops,
        Self::ThreadFunctions,
    ];

    fn words(self) -> &'static str {
        match self {
            Self::IdleTime => "idle time",
            Self::Categories => "waiting and libraries",
            Self::Loops => "loops",
            Self::ThreadFunctions => "each thread's functions",
        }
    }

    fn file(self, figures: &Figures<'_>) -> &'static str {
        match self {
            Self::IdleTime => "index.html",
            Self::Categories => "application.html",
            Self::Loops => "loops_index.html",
            // Only a file of shared/ states the period, so some of that folder is there.
            Self::ThreadFunctions if figures.sample_period_s.is_some() => "lprof_functions_*.csv",
            Self::ThreadFunctions => "shared/",
        }
    }

    fn is_seen(self, run: &RunRow<'_>, sight: Sight) -> bool {
        match self {
            Self::IdleTime => sight.wall_time,
            Self::Categories => sight.categories,
            Self::Loops => sight.analysed_loops,
            Self::ThreadFunctions => sight.functions_by_thread || run.workers == 1,
        }
    }

    /// Whether other facts of a run show that its report has the file, or that it would not help.
    fn has_file(self, run: &RunRow<'_>, figures: &Figures<'_>, sight: Sight) -> bool {
        match self {
            Self::IdleTime => figures.summary.is_some(),
            Self::Categories | Self::ThreadFunctions => false,
            Self::Loops => {
                let has_no_loops = figures.loops_time.is_some_and(|pct| pct < FEWEST_LOOPS_PCT);
                // The page can cover only the first run of an experiment.
                sight.loops || has_no_loops || run.run_index > 0
            }
        }
    }

    fn find_gap(self, evidence: &Evidence<'_>, runs: &[RunRow<'_>]) -> Option<Gap> {
        let mut gap = Gap {
            what: self.words(),
            runs: 0,
            file: None,
        };
        for run in runs {
            let sight = evidence.diagnosis(run).sight;
            if self.is_seen(run, sight) {
                continue;
            }
            gap.runs += 1;
            let figures = &evidence.figures[run.index];
            if !self.has_file(run, figures, sight) {
                gap.file = Some(self.file(figures));
            }
        }
        (gap.runs > 0).then_some(gap)
    }
}

impl Gaps {
    pub(super) fn new(evidence: &Evidence<'_>, runs: &[RunRow<'_>]) -> Self {
        let topics = Topic::ALL.into_iter();
        let percent = |run: &RunRow<'_>| evidence.diagnosis(run).barely_analysed_pct;
        let barely: Vec<_> = runs.iter().filter(|run| percent(run).is_some()).collect();
        let highest_pct = runs.iter().filter_map(percent).reduce(f64::max);
        Self {
            missing: topics
                .filter_map(|topic| topic.find_gap(evidence, runs))
                .collect(),
            runs: runs.len(),
            barely_analysed: highest_pct.map(|percent| {
                format!(
                    "in {} ({}), {}",
                    counted(barely.len(), "run"),
                    groups::ids(&barely),
                    barely_analysed(percent)
                )
            }),
        }
    }

    /// One note for all that is missing.
    pub(super) fn note(&self) -> Option<String> {
        if self.missing.is_empty() {
            return None;
        }
        let topics = self.missing.iter().map(|gap| {
            if gap.runs < self.runs {
                format!("{} in {} of {} runs", gap.what, gap.runs, self.runs)
            } else {
                gap.what.to_owned()
            }
        });
        let note = format!("ovq has no data on {}", join(topics, "; "));
        let files = join(self.missing.iter().filter_map(|gap| gap.file), ", ");
        if files.is_empty() {
            return Some(note);
        }
        Some(format!("{note}. Keep the report's {files}"))
    }
}

pub(crate) fn barely_analysed(percent: f64) -> String {
    if percent == 0.0 {
        return "MAQAO analysed no loops, and no finding explains most of the time".to_owned();
    }
    format!(
        "MAQAO analysed loops for only {percent:.1}% of the time, and no finding explains the rest"
    )
}

/// What to say of a run in which more threads worked than MAQAO recorded.
pub(crate) const UNRECORDED_THREADS: &str = "MAQAO recorded only some threads. \
    It lists one for each process, but that one waited for others in OpenMP";

pub(super) fn unrecorded_threads_note(
    evidence: &Evidence<'_>,
    runs: &[RunRow<'_>],
) -> Option<String> {
    let runs: Vec<_> = runs
        .iter()
        .filter(|run| evidence.diagnosis(run).has_unrecorded_threads)
        .collect();
    (!runs.is_empty()).then(|| {
        let count = counted(runs.len(), "run");
        format!("in {count} ({}), {UNRECORDED_THREADS}", groups::ids(&runs))
    })
}
