//! What advice could not look at.

use crate::analysis::diagnosis::{Diagnosis, Sight};
use crate::analysis::groups;
use crate::analysis::run::Run;
use crate::base::error::counted;
use itertools::join;

/// Something that some runs lack the files for.
pub(crate) struct Gap {
    pub what: &'static str,
    pub runs: usize,
    pub file: &'static str,
}

pub(crate) struct Gaps<'a> {
    pub missing: Vec<Gap>,
    /// The runs that advice looked at.
    pub runs: usize,
    /// The runs of which MAQAO analysed little, and a sentence on them.
    pub barely_analysed_runs: Vec<Run<'a>>,
    pub barely_analysed: Option<String>,
}

impl<'a> Gaps<'a> {
    pub(super) fn of(runs: &[(Run<'a>, &Diagnosis)]) -> Self {
        let gap = |what, file, has: fn(Run<'_>, Sight) -> bool| Gap {
            what,
            file,
            runs: runs
                .iter()
                .filter(|(run, diagnosis)| !has(run, diagnosis.sight))
                .count(),
        };
        let all = [
            gap("idle time", "index.html", |_, sight| sight.wall_time),
            gap("waiting and libraries", "application.html", |_, sight| {
                sight.categories
            }),
            gap("loops", "loops_index.html", |_, sight| sight.loops),
            gap("each thread's functions", "shared/", |run, sight| {
                sight.functions_by_thread || run.workers == 1
            }),
        ];
        let percents = runs
            .iter()
            .filter_map(|(run, own)| Some((*run, own.barely_analysed_pct?)));
        let (barely, percents): (Vec<_>, Vec<f64>) = percents.unzip();
        let barely_analysed = percents.into_iter().reduce(f64::max).map(|most| {
            let (count, ids) = (counted(barely.len(), "run"), groups::ids(&barely));
            format!("{}, in {count} ({ids})", barely_analysed(most))
        });
        let missing = all.into_iter().filter(|gap| gap.runs > 0).collect();
        Self {
            missing,
            runs: runs.len(),
            barely_analysed_runs: barely,
            barely_analysed,
        }
    }

    /// One sentence for all that is missing.
    pub fn note(&self) -> Option<String> {
        let what = self.missing.iter().map(|gap| match gap.runs < self.runs {
            true => format!("{} in {} of {} runs", gap.what, gap.runs, self.runs),
            false => gap.what.to_owned(),
        });
        let (what, files) = (
            join(what, "; "),
            join(self.missing.iter().map(|gap| gap.file), ", "),
        );
        (!what.is_empty()).then(|| format!("could not look at {what}. Keep the report's {files}"))
    }
}

pub(crate) fn barely_analysed(percent: f64) -> String {
    format!(
        "MAQAO analysed loops for only {percent:.1}% of the time, and no finding explains the rest"
    )
}
