//! What to mend first: the findings of the current runs, summed over groups of runs and ranked.

mod currency;
mod faults;
mod gaps;
mod mended;

pub(crate) use gaps::{Gaps, barely_analysed};
pub(crate) use mended::Mended;

use super::diagnosis::{self, Diagnosis, Figures, Finding};
use super::groups;
use super::run::{self, Run, RunRow};
use crate::base::error::Result;
use crate::query::{Chosen, Columns};
use crate::stats::{largest_first, ratio};
use crate::table::Table;
use currency::History;
use faults::Instance;
use foldhash::{HashMap, HashSet};

/// Options of [`Selection::advise`](crate::Selection::advise).
#[derive(Clone, Default)]
pub struct AdviseOptions {
    pub(crate) keys: Option<Columns>,
    pub(crate) top: Option<usize>,
    pub(crate) counts_all: bool,
    pub(crate) lists_mended: bool,
}

impl AdviseOptions {
    /// Sums over the runs that agree in these comma-separated columns or tags, and not in `app`.
    pub fn by(self, columns: &str) -> Result<Self> {
        Ok(Self {
            keys: Some(Columns::parse(columns)?),
            ..self
        })
    }

    /// Keeps only the first `count` findings.
    #[must_use]
    pub fn top(self, count: usize) -> Self {
        Self {
            top: Some(count),
            ..self
        }
    }

    /// Whether to sum over every run, and not only over those that are current.
    #[must_use]
    pub fn all(self, counts_all: bool) -> Self {
        Self { counts_all, ..self }
    }

    /// Whether the table has the findings that went away, in place of those that are left.
    #[must_use]
    pub fn mended(self, lists_mended: bool) -> Self {
        Self {
            lists_mended,
            ..self
        }
    }
}

/// One fault, in all the runs of a group that have it.
pub(crate) struct Advice<'a> {
    /// As it is in `worst_run`.
    pub finding: &'a Finding,
    /// The run that would gain most.
    pub worst_run: Run<'a>,
    pub runs: usize,
    pub gain_core_h: Option<f64>,
    pub gain_pct: Option<f64>,
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    /// The largest gain first.
    pub advice: Vec<Advice<'a>>,
    /// The newest first.
    pub mended: Vec<Mended<'a>>,
    pub out_of_date: usize,
    pub gaps: Gaps<'a>,
}

/// Runs in their groups, with the histories of each unless all runs count.
pub(crate) struct Grouped<'a> {
    keys: Vec<String>,
    groups: Vec<(Vec<Run<'a>>, Vec<History<'a>>)>,
    out_of_date: HashSet<usize>,
}

/// What advice is drawn from.
struct Basis<'a> {
    figures: &'a [Figures<'a>],
    /// By the place of each run, and at least of every current one.
    diagnoses: &'a HashMap<usize, Diagnosis>,
    out_of_date: HashSet<usize>,
}

/// Calls `present` with the findings.
pub(crate) fn advise<T>(
    chosen: Chosen<'_>,
    options: &AdviseOptions,
    present: impl FnOnce(Findings<'_>) -> T,
) -> Result<T> {
    let keys = options
        .keys
        .clone()
        .map_or_else(|| Columns::parse("app"), Ok)?;
    let table = run::table(chosen, &[&keys, &Columns::of::<Figures<'_>>()?])?;
    let (runs, figures) = (run::read(chosen, &table)?, table.read()?);
    let grouped = Grouped::of(
        &runs,
        &figures,
        keys.names(),
        options.counts_all && !options.lists_mended,
    );
    let is_needed =
        |run: &Run<'_>| options.lists_mended || !grouped.out_of_date.contains(&run.index);
    let diagnoses = diagnosis::diagnose(
        chosen,
        &Vec::from_iter(runs.iter().filter(is_needed)),
        &figures,
    )?;
    Ok(present(grouped.findings(&table, &figures, &diagnoses)))
}

impl<'a> Grouped<'a> {
    pub fn of(
        runs: &'a [RunRow<'a>],
        figures: &[Figures<'a>],
        keys: Vec<String>,
        counts_all: bool,
    ) -> Self {
        let with_histories = |runs: Vec<Run<'a>>| {
            let histories = if counts_all {
                Vec::new()
            } else {
                currency::histories(&runs, figures)
            };
            (runs, histories)
        };
        let groups: Vec<_> = groups::group(runs, &keys)
            .into_iter()
            .map(with_histories)
            .collect();
        let histories = groups.iter().flat_map(|(_, histories)| histories);
        let out_of_date = histories
            .flat_map(|history| &history.out_of_date)
            .map(|run| run.index)
            .collect();
        Self {
            keys,
            groups,
            out_of_date,
        }
    }

    pub fn findings(
        self,
        table: &'a Table,
        figures: &'a [Figures<'a>],
        diagnoses: &'a HashMap<usize, Diagnosis>,
    ) -> Findings<'a> {
        let basis = Basis {
            figures,
            diagnoses,
            out_of_date: self.out_of_date,
        };
        let (mut advice, mut mended) = (Vec::new(), Vec::new());
        for (runs, histories) in &self.groups {
            let (own_advice, own_mended) = basis.of_group(runs, histories);
            advice.extend(own_advice);
            mended.extend(own_mended);
        }
        advice.sort_by(|a, b| largest_first(a.gain_core_h, b.gain_core_h));
        mended.sort_by(|a, b| largest_first(a.predicted_pct, b.predicted_pct));
        mended.sort_by_key(|own| std::cmp::Reverse(own.run.day()));
        let current = self
            .groups
            .iter()
            .flat_map(|(runs, _)| runs)
            .filter(|run| basis.is_current(run));
        let gaps = Gaps::of(&Vec::from_iter(current.map(|&run| (run, basis.of(run)))));
        let out_of_date = basis.out_of_date.len();
        Findings {
            runs: table,
            keys: self.keys,
            advice,
            mended,
            out_of_date,
            gaps,
        }
    }
}

impl<'a> Basis<'a> {
    fn of(&self, run: Run<'_>) -> &'a Diagnosis {
        &self.diagnoses[&run.index]
    }

    fn is_current(&self, run: Run<'_>) -> bool {
        !self.out_of_date.contains(&run.index)
    }

    fn instances(&self, run: Run<'a>) -> impl Iterator<Item = Instance<'a>> + use<'a> {
        let diagnosis = self.diagnoses.get(&run.index).into_iter();
        let kinds = diagnosis.flat_map(|own| [(&own.findings, false), (&own.traces, true)]);
        kinds.flat_map(move |(findings, is_trace)| {
            findings.iter().map(move |finding| Instance {
                run,
                finding,
                is_trace,
            })
        })
    }

    /// Each fault is listed, if a series still has it, or else it is mended.
    fn of_group(
        &self,
        runs: &[Run<'a>],
        histories: &[History<'a>],
    ) -> (Vec<Advice<'a>>, Vec<Mended<'a>>) {
        let mut history_of = HashMap::default();
        for (at, history) in histories.iter().enumerate() {
            history_of.extend(history.dated.iter().map(|run| (run.index, at)));
        }
        let is_open = |own: &Instance<'_>| !own.is_trace && self.is_current(own.run);
        let cost_h: f64 = runs
            .iter()
            .filter(|run| self.is_current(run))
            .filter_map(|run| run.core_h)
            .sum();
        let costliest_first =
            |a: &Mended<'_>, b: &Mended<'_>| largest_first(a.run.core_h, b.run.core_h);
        let (mut advice, mut mended) = (Vec::new(), Vec::new());
        for instances in faults::gather(runs.iter().flat_map(|run| self.instances(run)).collect()) {
            let (mut open, mut gone) = (Vec::new(), Vec::new());
            for of_series in groups::gather(instances, |own| history_of.get(&own.run.index)) {
                let history = history_of
                    .get(&of_series[0].run.index)
                    .map(|&at| &histories[at]);
                match history.and_then(|history| mended::in_history(self, history, &of_series)) {
                    Some(own) => gone.push(own),
                    None => open.extend(of_series.into_iter().filter(is_open)),
                }
            }
            match self.summed(&open, cost_h) {
                Some(own) => advice.push(own),
                None => mended.extend(gone.into_iter().min_by(costliest_first)),
            }
        }
        (advice, mended)
    }

    fn summed(&self, instances: &[Instance<'a>], cost_h: f64) -> Option<Advice<'a>> {
        let gain_h =
            |own: &Instance<'_>| Some(own.finding.gain_s? * self.of(own.run).cores / 3600.0);
        let weight = |own: &Instance<'_>| {
            (
                gain_h(own).is_some(),
                gain_h(own).or(own.run.core_h).unwrap_or(0.0).to_bits(),
            )
        };
        let &Instance {
            finding,
            run: worst_run,
            ..
        } = instances.iter().max_by_key(|own| weight(own))?;
        let gain_core_h = instances
            .iter()
            .filter_map(gain_h)
            .reduce(|all, own| all + own);
        let gain_pct = gain_core_h.and_then(|gain| ratio(100.0 * gain.min(cost_h), cost_h));
        let runs = instances
            .chunk_by(|a, b| a.run.index == b.run.index)
            .count();
        Some(Advice {
            finding,
            worst_run,
            runs,
            gain_core_h,
            gain_pct,
        })
    }
}
