//! Some of a lake's runs, and what can be found out about them or done to them.

use super::{Comparison, Lake, Trend};
use crate::analysis::advice::{self, AdviseOptions};
use crate::analysis::compare::{self, CompareOptions};
#[cfg(feature = "report")]
use crate::analysis::overview::{ReportOptions, overview};
use crate::analysis::portrait::Portrait;
use crate::analysis::rank::{self, RankOptions};
use crate::analysis::scaling::{self, Study};
use crate::analysis::trend::{self, TrendOptions};
use crate::base::error::{Error, Result, quoted};
use crate::model::SHORT_ID;
use crate::query::{Choice, Chosen, Columns};
use crate::render;
use crate::table::Table;

/// Runs to show, compare, chart, label or remove. They are looked up anew by each call.
#[derive(Clone)]
pub struct Selection {
    pub(super) lake: Lake,
    choice: Choice,
    is_forced: bool,
}

/// Options of [`Selection::scaling`].
#[derive(Clone, Default)]
pub struct ScalingOptions {
    pub(crate) study: Study,
    pub(crate) baseline: Option<Selection>,
}

impl ScalingOptions {
    /// Makes a series of the runs that agree in these comma-separated columns or tags, and not in
    /// `app, executable, compiler_flags, cpu_model, run_command, dataset`.
    pub fn by(mut self, columns: &str) -> Result<Self> {
        self.study.keys = Some(Columns::parse(columns)?);
        Ok(self)
    }

    /// Whether the problem grows with the workers. If so, command and dataset may differ within a
    /// series, and efficiency is T₀/T.
    #[must_use]
    pub fn weak(mut self, weak: bool) -> Self {
        self.study.is_weak = weak;
        self
    }

    /// Measures against this one run, in the series of the same app, machine and problem.
    #[must_use]
    pub fn baseline(self, run: Selection) -> Self {
        Self {
            baseline: Some(run),
            ..self
        }
    }
}

impl Selection {
    pub(super) fn new(lake: &Lake, choice: Choice) -> Self {
        Self {
            lake: lake.clone(),
            choice,
            is_forced: false,
        }
    }

    pub(super) fn of_id(lake: &Lake, prefix: &str) -> Result<Self> {
        let selection = Self::new(lake, Choice::of_id(prefix));
        let found = selection.query("show run_id")?;
        let start = quoted(prefix);
        if found.is_empty() {
            let error = Error::not_found(format!("no run's id starts with {start}"));
            return Err(error.with_hint("ovq \"show run_id, app, source\" lists the runs"));
        }
        if found.len() > 1 {
            const MOST_EXAMPLES: usize = 5;
            const ID_DIGITS: usize = 32;
            let digits = (prefix.len() + 2).clamp(SHORT_ID, ID_DIGITS);
            let ids = found
                .rows()
                .take(MOST_EXAMPLES)
                .filter_map(|row| row.cell(0).as_str()?.get(..digits));
            let message = format!(
                "{start} is ambiguous: {} runs' ids start with it",
                found.len()
            );
            let hint = format!("give more digits, as in {}", itertools::join(ids, ", "));
            return Err(Error::usage(message).with_hint(hint));
        }
        Ok(selection)
    }

    pub(super) fn ask<T>(&self, ask: impl Fn(Chosen<'_>) -> Result<T>) -> Result<T> {
        self.lake.ask(|session| {
            ask(Chosen {
                session,
                choice: &self.choice,
            })
        })
    }

    /// As [`Selection::ask`] for two. If they are of one lake, they see one snapshot of it.
    fn ask_with<T>(&self, other: &Self, ask: impl Fn([Chosen<'_>; 2]) -> Result<T>) -> Result<T> {
        self.ask(|first| {
            if !self.lake.is_same_as(&other.lake) {
                return other.ask(|second| ask([first, second]));
            }
            let second = Chosen {
                session: first.session,
                choice: &other.choice,
            };
            ask([first, second])
        })
    }

    pub(super) fn query(&self, text: &str) -> Result<Table> {
        self.ask(|chosen| chosen.query(text))
    }

    /// Their rows of `runs`. If there are none, [`Table::notes`] says why.
    pub fn runs(&self) -> Result<Table> {
        self.ask(|chosen| Ok(chosen.runs()?.noting(chosen.warning())))
    }

    /// Lets [`Selection::label`] go on where the condition looks like a typo: a negated test names
    /// what no run has, or tags that it puts in order may be versions.
    #[must_use]
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    /// As [`Selection::runs`], for a change that a typo must not set off.
    pub(crate) fn runs_to_change(&self) -> Result<Table> {
        self.ask(|chosen| {
            if !self.is_forced {
                chosen.check_for_typos()?;
            }
            chosen.runs()
        })
    }

    /// Explains the selection's one run. Fails if it has none, or several.
    pub fn show(&self) -> Result<Portrait> {
        self.ask(Portrait::read)
    }

    /// The runs, and the portrait if there is only one.
    pub(crate) fn runs_or_portrait(&self) -> Result<(Table, Option<Portrait>)> {
        self.ask(|chosen| {
            let runs = chosen.runs()?.noting(chosen.warning());
            let portrait = if runs.len() > 1 {
                None
            } else {
                Some(Portrait::read(chosen)?)
            };
            Ok((runs, portrait))
        })
    }

    /// What to fix first: a row for each group of runs and finding, by the core hours that it could
    /// save. The table's notes say what is no longer seen, and what the reports lack.
    pub fn advise(&self, options: &AdviseOptions) -> Result<Table> {
        let table = if options.lists_fixes {
            render::advice::table_of_fixes
        } else {
            render::advice::table
        };
        self.ask(|chosen| {
            advice::advise(chosen, options, |found| {
                table(&found, options.top).noting(chosen.warning())
            })
        })
    }

    /// Which of the values of these comma-separated columns or tags wins: a row for each series
    /// and candidate. Fails if no series has two candidates.
    pub fn rank(&self, candidates: &str, options: &RankOptions) -> Result<Table> {
        let candidates = Columns::parse(candidates)
            .or_else(|_| Columns::parse_knowing(candidates, &self.lake.member_names()))?;
        let table = if options.overall {
            render::rank::overall
        } else {
            render::rank::of_series
        };
        self.ask(|chosen| {
            rank::rank(chosen, &candidates, options, |found| {
                table(&found).noting(found.notes).noting(chosen.warning())
            })
        })
    }

    /// Compares these runs, A, with those of `b`. Fails if none can be paired.
    pub fn compare(&self, b: &Selection, options: &CompareOptions) -> Result<Comparison> {
        self.ask_with(b, |sides| {
            compare::compare(sides, options, |found| {
                let table = if options.by_loop {
                    render::comparison::by_loop(&found)
                } else if options.by_function {
                    render::comparison::by_function(&found)
                } else {
                    render::comparison::by_pair(&found)
                };
                let mut table = table
                    .noting(found.notes.clone())
                    .noting(sides[0].warning().or(sides[1].warning()));
                let names = options.side_names.clone().unwrap_or_else(|| {
                    sides.map(|side| side.condition().unwrap_or_else(|| "all".to_owned()))
                });
                table.presentation.opening.context = Some(render::comparison::sides(&found, names));
                Comparison::new(found, table, options)
            })
        })
    }

    /// A row for each layout of each series. The table's notes say what was left out, and why.
    /// Fails if no series has two layouts.
    pub fn scaling(&self, options: &ScalingOptions) -> Result<Table> {
        self.scaling_and(options, |_| Ok(()))
            .map(|(table, ())| table)
    }

    /// The same, and what `also` makes of the findings.
    pub(crate) fn scaling_and<T>(
        &self,
        options: &ScalingOptions,
        also: impl Fn(&scaling::Findings<'_>) -> Result<T>,
    ) -> Result<(Table, T)> {
        let baseline = options.baseline.as_ref().unwrap_or(self);
        self.ask_with(baseline, |[chosen, baseline]| {
            let baseline = options.baseline.is_some().then_some(baseline);
            scaling::scaling(chosen, &options.study, baseline, |found| {
                let table = render::scaling::table(&found).noting(found.notes.clone());
                Ok((table.noting(chosen.warning()), also(&found)?))
            })
        })
    }

    /// Finds when each series of matching runs changed its level.
    pub fn trend(&self, options: &TrendOptions) -> Result<Trend> {
        self.trend_and(options, |_| Ok(())).map(|(trend, ())| trend)
    }

    /// The same, and what `also` makes of the findings.
    pub(crate) fn trend_and<T>(
        &self,
        options: &TrendOptions,
        also: impl Fn(&trend::Findings<'_>) -> Result<T>,
    ) -> Result<(Trend, T)> {
        self.ask(|chosen| {
            trend::trend(chosen, options, |found| {
                let table = render::trend::table(&found)
                    .noting(found.notes.clone())
                    .noting(chosen.warning());
                Ok((Trend::new(&found, table, options), also(&found)?))
            })
        })
    }

    /// A self-contained HTML page about these runs.
    #[cfg(feature = "report")]
    pub fn report(&self) -> Result<String> {
        self.report_with(&ReportOptions::default())
    }

    /// The same with groups, another order of the runs, or every finding.
    #[cfg(feature = "report")]
    pub fn report_with(&self, options: &ReportOptions) -> Result<String> {
        self.report_from(options, &self.lake.as_source())
    }

    /// `source` is how the commands on the page name these runs.
    #[cfg(feature = "report")]
    pub(crate) fn report_from(
        &self,
        options: &ReportOptions,
        source: &render::report::Source,
    ) -> Result<String> {
        self.ask(|chosen| {
            overview(chosen, options, |overview| {
                render::report::page(&overview, source)
            })
        })
    }
}
