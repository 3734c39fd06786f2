//! The result of `trend`.

use crate::analysis::gate::{Case, CaseStatus, Gate, Slowdown};
use crate::analysis::groups::described;
use crate::analysis::metric::exceeds;
use crate::analysis::obstacle::{Obstacle, accepting_command};
use crate::analysis::trend::{FEWEST_RUNS, Findings, History, TrendOptions};
use crate::base::error::{Result, counted};
use crate::render;
use crate::table::Table;

/// What [`Selection::trend`](crate::Selection::trend) found.
pub struct Trend {
    table: Table,
    /// The percentages by which gated series are worse than at their best.
    losses: Vec<f64>,
    judged: usize,
    unjudged: usize,
    obstacles: Vec<Obstacle>,
    gate: Option<Gate>,
}

impl Trend {
    pub(in crate::api) fn new(found: &Findings<'_>, table: Table, options: &TrendOptions) -> Self {
        let unjudged = found.gated().filter(|history| history.is_short()).count();
        let losses = found.gated().filter_map(History::largest_loss);
        let mut trend = Self {
            table,
            losses: losses.map(|loss| loss.percent).collect(),
            judged: found.gated().count() - unjudged,
            unjudged,
            obstacles: found.obstacles.clone(),
            gate: None,
        };
        trend.gate = trend.decide(found, options);
        trend.table = trend.table.with_verdict(trend.gate.as_ref(), Some(""));
        trend
    }

    /// A row for each change. The formats for people show a line for each series instead.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The verdict, if the options have a [`tolerance`](TrendOptions::tolerance) or
    /// [`fail_unjudged`](TrendOptions::fail_unjudged).
    pub fn gate(&self) -> Option<&Gate> {
        self.gate.as_ref()
    }

    /// The number of series whose present level, or newest runs, are worse than their best level
    /// by more than `percent` and beyond noise. A run with the tag `baseline=yes` accepts what it
    /// shows, and nothing before it counts.
    pub fn worse_by_more_than(&self, percent: f64) -> usize {
        let too_large = self.losses.iter().filter(|&&loss| exceeds(loss, percent));
        too_large.count()
    }

    /// The number of series that a gate can judge.
    pub fn judged(&self) -> usize {
        self.judged
    }

    /// The number of series that a gate looks at, but that are too short to judge.
    pub fn unjudged(&self) -> usize {
        self.unjudged
    }

    /// Fails if a gate cannot judge the newest runs. docs/decisions.md says when that is.
    pub fn check_sight(&self) -> Result<()> {
        super::fail_at_first(&self.obstacles)
    }

    fn decide(&self, found: &Findings<'_>, options: &TrendOptions) -> Option<Gate> {
        let requirement = options.requirement()?;
        let keys = found.distinguishing_keys();
        let titles = render::trend::series_titles(found);
        let cases = found
            .histories
            .iter()
            .zip(titles)
            .map(|(history, title)| Case {
                app: history.newest().app.to_owned(),
                name: described(history.newest(), &keys),
                status: status(found, history, &title, options),
            });

        let gated = self.judged + self.unjudged;
        let mut failures = Vec::new();
        if let Some(percent) = options.tolerance
            && let worse @ 1.. = self.worse_by_more_than(percent)
        {
            failures.push(format!(
                "{worse} of {gated} series got worse by more than {percent}%"
            ));
        }
        if options.fails_unjudged && self.unjudged > 0 {
            let short = self.unjudged;
            failures.push(format!(
                "{short} of {gated} series had too few runs to be judged"
            ));
        }
        let excuse = (self.judged == 0).then(|| {
            format!("no series is long enough to judge yet. A series needs {FEWEST_RUNS} runs")
        });
        Some(Gate {
            command: "trend",
            requirement,
            failures,
            cases: cases.collect(),
            obstacles: self.obstacles.clone(),
            excuse,
            tally: Some(self.tally(found)),
        })
    }

    fn tally(&self, found: &Findings<'_>) -> String {
        let mut tally = format!(
            "The gate judged {} series, and could not judge {}",
            self.judged, self.unjudged
        );
        if let older @ 1.. = found.histories.len() - self.judged - self.unjudged {
            tally += &format!("; --since left out {older}");
        }
        if found.left_out > 0 {
            tally += &format!(
                "; no figure or no place for {}",
                counted(found.left_out, "run")
            );
        }
        tally + "."
    }
}

impl TrendOptions {
    /// What the gate requires, if there is a gate.
    pub(crate) fn requirement(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(percent) = self.tolerance {
            parts.push(format!("no series got worse by more than {percent}%"));
        }
        if self.fails_unjudged {
            parts.push("every series is long enough to be judged".to_owned());
        }
        (!parts.is_empty()).then(|| parts.join(", and "))
    }
}

fn status(
    found: &Findings<'_>,
    history: &History<'_>,
    title: &str,
    options: &TrendOptions,
) -> CaseStatus {
    if !history.is_gated {
        return CaseStatus::Skipped("it has no run as late as --since".to_owned());
    }
    if history.is_short() {
        let reason = format!("it has under {FEWEST_RUNS} runs, which is too few to judge");
        return if options.fails_unjudged {
            CaseStatus::Refused(reason)
        } else {
            CaseStatus::Skipped(reason)
        };
    }
    match (history.largest_loss(), options.tolerance) {
        (Some(loss), Some(limit)) if exceeds(loss.percent, limit) => CaseStatus::Slower(Slowdown {
            percent: loss.percent,
            description: format!("{title}: {}", render::trend::loss(found, loss)),
            accepting_command: Some(accepting_command(history.runs[loss.worsening.shown_by])),
        }),
        _ => CaseStatus::Passed,
    }
}
