//! The result of `compare`.

use crate::analysis::compare::{CompareOptions, Findings, Pair};
use crate::analysis::gate::{Case, CaseStatus, Gate, Slowdown};
use crate::analysis::groups::described;
use crate::analysis::metric::{Verdict, exceeds};
use crate::analysis::obstacle::Obstacle;
use crate::base::error::{Result, counted};
use crate::render;
use crate::table::Table;

/// What [`Selection::compare`](crate::Selection::compare) found: at least one pair.
pub struct Comparison {
    table: Table,
    pairs: usize,
    unjudged: usize,
    unmatched: usize,
    /// The percentages by which B is worse, in the pairs where chance is ruled out.
    losses: Vec<f64>,
    obstacles: Vec<Obstacle>,
    gate: Option<Gate>,
}

impl Comparison {
    pub(in crate::api) fn new(found: Findings<'_>, table: Table, options: &CompareOptions) -> Self {
        let gate = gate(&found, options);
        let losses = found.pairs.iter().filter_map(|pair| pair.certain_loss_pct);
        Self {
            table: table.with_verdict(gate.as_ref(), Some("")),
            pairs: found.pairs.len(),
            unjudged: found.unjudged(),
            unmatched: found.unmatched,
            losses: losses.collect(),
            obstacles: found.obstacles,
            gate,
        }
    }

    /// A row for each pair. Its notes list the runs that were left out.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The verdict, if the options have a [`tolerance`](CompareOptions::tolerance) or
    /// [`fail_unmatched`](CompareOptions::fail_unmatched).
    pub fn gate(&self) -> Option<&Gate> {
        self.gate.as_ref()
    }

    /// The number of pairs in which B is worse by more than `percent`, and by more than chance
    /// among so many pairs. One run against one is judged by `percent` alone.
    pub fn worse_by_more_than(&self, percent: f64) -> usize {
        let too_large = self.losses.iter().filter(|&&loss| exceeds(loss, percent));
        too_large.count()
    }

    /// The number of runs of either side that have no partner.
    pub fn unmatched(&self) -> usize {
        self.unmatched
    }

    /// The number of pairs that a gate can judge.
    pub fn judged(&self) -> usize {
        self.pairs - self.unjudged
    }

    /// The number of pairs that are suspect, or that look worse by more than the tolerance with too
    /// few runs to tell.
    pub fn unjudged(&self) -> usize {
        self.unjudged
    }

    /// Fails if a gate must not pass: no pair was judged, the newest runs are suspect, or a pair is
    /// plainly worse than the tolerance but too noisy to confirm.
    pub fn check_sight(&self) -> Result<()> {
        super::fail_at_first(&self.obstacles)
    }
}

impl CompareOptions {
    /// What the gate requires, if there is a gate.
    pub(crate) fn requirement(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(percent) = self.tolerance {
            parts.push(format!("B is not worse than A by more than {percent}%"));
        }
        if self.fails_unmatched {
            parts.push("every run has a partner".to_owned());
        }
        (!parts.is_empty()).then(|| parts.join(", and "))
    }
}

fn gate(found: &Findings<'_>, options: &CompareOptions) -> Option<Gate> {
    let requirement = options.requirement()?;
    let keys = found.distinguishing_keys();
    let titles = render::comparison::titles(found);
    let cases = found.pairs.iter().zip(titles).map(|(pair, title)| Case {
        app: pair.first().app.to_owned(),
        name: described(pair.first(), &keys),
        status: status(found, pair, &title, options.tolerance),
    });
    let lone_runs = counted(found.unmatched, "run");
    let tally = format!(
        "The gate judged {}, and could not judge {}; no partner for {lone_runs}.",
        counted(found.pairs.len() - found.unjudged(), "pair"),
        found.unjudged()
    );
    let mut gate = Gate {
        command: "compare",
        requirement,
        failures: Vec::new(),
        cases: cases.collect(),
        obstacles: Vec::new(),
        excuse: None,
        tally: Some(tally),
    };

    if let Some(percent) = options.tolerance {
        gate.obstacles.clone_from(&found.obstacles);
        if let worse @ 1.. = gate.slowdowns().len() {
            let pairs = counted(found.pairs.len(), "pair");
            let failure = format!("B is worse by more than {percent}% in {worse} of {pairs}");
            gate.failures.push(failure);
        }
    }
    if options.fails_unmatched && found.unmatched > 0 {
        gate.refuse_unmatched(format!("there is no partner for {lone_runs}"));
    }
    Some(gate)
}

impl Gate {
    /// Fails the gate of `compare` for runs that have no partner.
    pub(crate) fn refuse_unmatched(&mut self, failure: String) {
        self.cases.push(Case {
            app: "ovq compare".to_owned(),
            name: "every run has a partner".to_owned(),
            status: CaseStatus::Refused(failure.clone()),
        });
        self.failures.push(failure);
    }
}

fn status(
    found: &Findings<'_>,
    pair: &Pair<'_>,
    title: &str,
    tolerance: Option<f64>,
) -> CaseStatus {
    match (pair.certain_loss_pct, tolerance) {
        (Some(loss), Some(limit)) if exceeds(loss, limit) => CaseStatus::Slower(Slowdown {
            percent: pair.loss_pct.unwrap_or(loss),
            description: format!("{title}: {}", render::comparison::loss(found, pair)),
            accepting_command: None,
        }),
        _ if pair.is_doubtful => {
            let loss = render::comparison::loss(found, pair);
            CaseStatus::Skipped(format!("{loss}, but that may be chance"))
        }
        _ if pair.verdict == Verdict::Suspect => {
            CaseStatus::Skipped("the runs of B may have crashed".to_owned())
        }
        _ => CaseStatus::Passed,
    }
}
