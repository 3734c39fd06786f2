//! What is to blame in each run. `advise`, `show` and `report` all go by this one analysis.
//!
//! A run's threads, functions and loops are each boiled down as they are read. With its row of
//! `runs` they make its *case*, by which each kind of finding is judged.

mod breakdown;
mod case;
mod functions;
mod kinds;
mod loops;
mod patterns;
mod workers;

pub(crate) use breakdown::Breakdown;
pub(crate) use case::Figures;
pub(crate) use functions::Culprit;
pub(crate) use kinds::imbalance::weakest_level;
pub(crate) use kinds::{Fault, Finding};

use super::run::{Run, RunRow};
use crate::base::error::Result;
use crate::model::RunId;
use crate::model::profile::Origin;
use crate::query::Chosen;
use crate::schema::{LakeTable, Record, ThreadArrays, ThreadFacts};
use crate::table::typed::TypedRow;
use case::Case;
use foldhash::HashMap;
use functions::{FunctionFigures, Functions};
use kinds::contention;
use loops::{LoopFigures, SlowLoops};
use rayon::prelude::*;
use std::ops::Range;
use workers::{ProcessRow, Team};

/// An imbalance below this share of the run has no cause worth naming.
const NEGLIGIBLE: f64 = 0.01;

/// What a run's files let ovq look at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sight {
    pub wall_time: bool,
    pub waiting: bool,
    pub categories: bool,
    pub functions: bool,
    pub functions_by_thread: bool,
    pub loops: bool,
    pub flags: bool,
    pub checks: bool,
}

#[derive(Clone)]
pub(crate) struct Diagnosis {
    pub breakdown: Breakdown,
    /// The largest first.
    pub culprits: Vec<Culprit>,
    /// The largest gain first.
    pub findings: Vec<Finding>,
    /// Those that are too small to list, but show that a fault is not gone.
    pub traces: Vec<Finding>,
    pub cores: f64,
    pub sight: Sight,
    /// The percentage of its time in the loops that MAQAO analysed, if that is little and no
    /// finding explains the rest.
    pub barely_analysed_pct: Option<f64>,
}

/// One for each of the `wanted` runs, by its place. `figures` has a row for every run.
pub(crate) fn diagnose<'a>(
    chosen: Chosen<'_>,
    wanted: &[Run<'a>],
    figures: &[Figures<'a>],
) -> Result<HashMap<usize, Diagnosis>> {
    let runs: HashMap<_, _> = wanted.iter().map(|&run| (run.index, run)).collect();
    let ids = |is_needed: &dyn Fn(&RunId, Run<'_>) -> bool| {
        let ids = wanted
            .iter()
            .filter_map(|&run| Some((RunId::parse(run.run_id)?, run)));
        HashMap::from_iter(
            ids.filter(|(id, run)| is_needed(id, run))
                .map(|(id, run)| (id, run.index)),
        )
    };
    let profiled = chosen.session.source.profiled_runs();
    let with_profile = ids(&|id, _| profiled.contains(id));
    let studies = contention::studies(wanted, figures);
    let is_in_study: foldhash::HashSet<_> = studies.iter().flatten().map(|run| run.index).collect();

    let asked = (LakeTable::Functions, FunctionFigures::NAMES);
    let mut functions = chosen.digests(asked, &with_profile, |table, places| {
        let rows = table.read()?;
        let digest = |(at, own): &(usize, Range<usize>)| {
            let (period_s, is_studied) = (figures[*at].period_s(), is_in_study.contains(at));
            (
                *at,
                Functions::of(&rows[own.clone()], runs[at], period_s, is_studied),
            )
        };
        Ok(places.iter().map(digest).collect())
    })?;
    let asked = (LakeTable::Loops, LoopFigures::NAMES);
    let mut loops = chosen.digests(asked, &with_profile, |table, places| {
        let rows = table.read()?;
        let digest = |(at, own): &(usize, Range<usize>)| {
            let least_s = kinds::LEAST_TRACE * runs[at].time_s();
            Some((
                *at,
                loops::slow(&rows[own.clone()], runs[at].workers, least_s)?,
            ))
        };
        Ok(places.iter().filter_map(digest).collect())
    })?;
    let by_modules = ids(&|_, run| {
        run.wait_pct.is_none()
            && functions
                .get(&run.index)
                .is_some_and(Functions::are_by_thread)
    });
    let mut teams = teams(
        chosen,
        &ids(&|_, run| needs_threads(run)),
        &by_modules,
        figures,
    )?;

    let mut growth = contention::findings(&studies, &functions);
    let mut cases = Vec::new();
    for &run in wanted {
        let at = &run.index;
        let case = case(
            run,
            &figures[*at],
            teams.remove(at),
            functions.remove(at),
            loops.remove(at),
        );
        cases.push((case, growth.remove(at).unwrap_or_default()));
    }
    let judged = cases
        .into_par_iter()
        .map(|(case, growth)| (case.run.index, Diagnosis::of(case, growth)));
    Ok(judged.collect::<Vec<_>>().into_iter().collect())
}

/// Whether its threads can say more than its row.
fn needs_threads(run: &RunRow<'_>) -> bool {
    run.workers > 1 || run.time_s() - run.max_time_s >= kinds::LEAST_TRACE * run.time_s()
}

/// The runs `by_modules` have no categories, so their functions tell each thread's waiting.
fn teams(
    chosen: Chosen<'_>,
    wanted: &HashMap<RunId, usize>,
    by_modules: &HashMap<RunId, usize>,
    figures: &[Figures<'_>],
) -> Result<HashMap<usize, Team>> {
    let mut waiting = HashMap::default();
    chosen
        .session
        .source
        .whole_runs(&|id| by_modules.contains_key(id), &mut |id, run| {
            waiting.insert(by_modules[&id], workers::waiting_by_thread(&run));
            Ok(())
        })?;
    let wanted = wanted
        .iter()
        .chain(by_modules)
        .map(|(&id, &at)| (id, at))
        .collect();
    let names = [ProcessRow::NAMES, workers::COLUMNS].concat();
    chosen.digests((LakeTable::Threads, &names), &wanted, |table, places| {
        let own = Vec::from_iter(ThreadFacts::specs().map(|spec| table.array(spec.name)));
        let (arrays, process_at) = (ThreadArrays::from_arrow(&own), table.reader()?);
        let team = |(at, rows): &(usize, Range<usize>)| {
            let processes = workers::processes(rows.clone(), &process_at);
            let workers = workers::of(&processes, &arrays, waiting.get(at));
            Some((*at, Team::of(&workers, &arrays, figures[*at].period_s())?))
        };
        Ok(places.iter().filter_map(team).collect())
    })
}

fn case<'c, 'a>(
    run: Run<'a>,
    figures: &'c Figures<'a>,
    team: Option<Team>,
    functions: Option<Functions>,
    loops: Option<Vec<SlowLoops>>,
) -> Case<'c, 'a> {
    let mut team = team.unwrap_or_else(|| Team::of_row(run, figures));
    // The CSV files list every function, so their excesses add up to the imbalance.
    if let Some(all) = functions
        .as_ref()
        .filter(|all| all.origin == Some(Origin::Csv))
    {
        (team.work_s, team.critical.useful_s) = (all.work_s, Some(all.work_s + all.excess_s));
    }
    Case {
        run,
        figures,
        breakdown: Breakdown::of(run, &team),
        team,
        functions,
        loops,
    }
}

impl Diagnosis {
    /// `growth` is what other runs show of this one.
    fn of(case: Case<'_, '_>, growth: Vec<Finding>) -> Self {
        /// Below this percentage in analysed loops, a run without findings is not known to be sound.
        const BARELY_PCT: f64 = 10.0;
        let (findings, traces) = kinds::judge(&case, growth);
        let Case {
            run,
            figures,
            breakdown,
            ..
        } = case;
        let explained_s: f64 = findings.iter().filter_map(|finding| finding.gain_s).sum();
        let sight = Sight {
            wall_time: run.wall_time_s.is_some(),
            waiting: breakdown.waiting_s.is_some(),
            categories: figures.io_pct.is_some(),
            functions: case.functions.is_some(),
            functions_by_thread: case
                .functions
                .as_ref()
                .is_some_and(Functions::are_by_thread),
            loops: case.loops.is_some(),
            flags: figures.has_flag(&["-"]),
            checks: figures.failed_checks.is_some(),
        };
        let is_uneven = breakdown.share(breakdown.imbalance_s) >= NEGLIGIBLE && !case.is_crowded();
        let cores = case.cores();
        let culprits = case
            .functions
            .filter(|_| is_uneven)
            .map_or(Vec::new(), |all| all.culprits);
        let is_unexplained = breakdown.share(explained_s) < 0.5;
        let barely_analysed_pct = figures
            .loops_time
            .filter(|&pct| pct < BARELY_PCT && is_unexplained);
        Self {
            breakdown,
            cores,
            culprits,
            findings,
            traces,
            sight,
            barely_analysed_pct,
        }
    }
}
