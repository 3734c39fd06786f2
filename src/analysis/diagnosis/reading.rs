//! The steps that add a stored table to the cases. Each reads a row group at a time, and keeps only
//! a summary of each run. `cases` is indexed by `run.index`.

use super::Detail;
use super::case::Case;
use super::functions::{FunctionFigures, Functions};
use super::kinds::{self, contention};
use super::loops::{LoopFigures, Loops};
use super::patterns::{Pattern, ProcessName};
use super::workers::{self, ThreadColumns};
use crate::base::error::{Error, Result};
use crate::model::RunId;
use crate::query::Chosen;
use crate::schema::LakeTable;
use crate::table::typed::TypedRow;
use foldhash::{HashMap, HashSet};

/// The places of the cases that are wanted, by the ids of their runs.
fn places(cases: &[Case<'_>], is_wanted: impl Fn(&Case<'_>) -> bool) -> HashMap<RunId, usize> {
    cases
        .iter()
        .filter(|case| is_wanted(case))
        .filter_map(|case| Some((RunId::parse(case.run.run_id)?, case.run.index)))
        .collect()
}

fn with_profile(chosen: Chosen<'_>, cases: &[Case<'_>]) -> HashMap<RunId, usize> {
    let profiled = chosen.session.source.profiled_runs();
    let mut places = places(cases, |_| !profiled.is_empty());
    places.retain(|id, _| profiled.contains(id));
    places
}

pub(super) fn add_functions(
    chosen: Chosen<'_>,
    cases: &mut [Case<'_>],
    detail: Detail,
) -> Result<()> {
    let wanted = with_profile(chosen, cases);
    if wanted.is_empty() {
        return Ok(());
    }
    let compared: HashSet<usize> = contention::comparable(cases.iter().map(|case| case.run));
    let columns = (LakeTable::Functions, FunctionFigures::NAMES);
    let summaries = chosen.digests(columns, &wanted, |table, runs| {
        let functions = table.read()?;
        let mut summaries = Vec::new();
        for (place, rows) in runs {
            let keeps_times = detail == Detail::ForFixes || compared.contains(place);
            let summary = Functions::new(&functions[rows.clone()], &cases[*place], keeps_times);
            summaries.push((*place, Box::new(summary)));
        }
        Ok(summaries)
    })?;
    for (place, functions) in summaries {
        cases[place].functions = Some(functions);
    }
    Ok(())
}

pub(super) fn add_loops(chosen: Chosen<'_>, cases: &mut [Case<'_>], detail: Detail) -> Result<()> {
    let columns = (LakeTable::Loops, LoopFigures::NAMES);
    let summaries = chosen.digests(columns, &with_profile(chosen, cases), |table, runs| {
        let loops = table.read()?;
        let mut summaries = Vec::new();
        for (place, rows) in runs {
            let summary = Loops::new(&loops[rows.clone()], cases[*place].run, detail);
            summaries.push((*place, Box::new(summary)));
        }
        Ok(summaries)
    })?;
    for (place, loops) in summaries {
        cases[place].loops = Some(loops);
    }
    Ok(())
}

/// This step comes after [`add_functions`], since the functions can tell each thread's waiting.
pub(super) fn add_threads(chosen: Chosen<'_>, cases: &mut [Case<'_>]) -> Result<()> {
    let by_functions = useful_times_by_functions(chosen, cases)?;
    let wanted = places(cases, |case| {
        threads_say_more(case) || by_functions.contains_key(&case.run.index)
    });
    let names = ThreadColumns::names(cases.iter().any(|case| case.run.wait_pct.is_some()));
    let mut teams = chosen.digests((LakeTable::Threads, &names), &wanted, |table, runs| {
        let columns = ThreadColumns::new(table)
            .ok_or_else(|| Error::lake("the part lacks the columns of its threads"))?;
        let mut teams = Vec::new();
        for (place, rows) in runs {
            let case = &cases[*place];
            let useful_times = match case.run.wait_pct {
                Some(_) => columns.useful_times(rows.clone()),
                None => by_functions.get(place).map(Vec::as_slice),
            };
            let period_s = case.figures.period_s();
            if let Some(team) = columns.team(rows.clone(), useful_times, period_s) {
                teams.push((*place, Box::new(team)));
            }
        }
        Ok(teams)
    })?;
    for case in cases {
        case.complete(teams.remove(&case.run.index));
    }
    Ok(())
}

/// Few runs have a node or a process that stands out, so only their names are read.
pub(super) fn name_patterns(chosen: Chosen<'_>, cases: &mut [Case<'_>]) -> Result<()> {
    let wanted = places(cases, |case| {
        case.team.pattern.as_ref().is_some_and(Pattern::needs_name)
    });
    let columns = (LakeTable::Threads, ProcessName::NAMES);
    let names = chosen.digests(columns, &wanted, |table, runs| {
        let name_at = table.reader()?;
        let names = runs.iter().filter_map(|(place, rows)| {
            let pattern = cases[*place].team.pattern.as_ref()?;
            Some((
                *place,
                pattern.find_name(|thread| name_at(rows.start + thread))?,
            ))
        });
        Ok(names.collect())
    })?;
    for (place, name) in names {
        if let Some(pattern) = &mut cases[place].team.pattern {
            pattern.name = name;
        }
    }
    Ok(())
}

/// The row of a lone worker says all, unless that worker was off its CPU for some time.
fn threads_say_more(case: &Case<'_>) -> bool {
    let run = case.run;
    run.workers > 1 || run.time_s() - run.max_time_s >= kinds::LEAST_TRACE * run.time_s()
}

/// The useful time of each thread, for the runs that have each thread's functions but no categories.
fn useful_times_by_functions(
    chosen: Chosen<'_>,
    cases: &[Case<'_>],
) -> Result<HashMap<usize, Vec<f64>>> {
    let wanted = places(cases, |case| {
        case.run.wait_pct.is_none() && case.has_functions_by_thread()
    });
    let mut times = HashMap::default();
    if !wanted.is_empty() {
        let source = chosen.session.source;
        source.whole_runs(&|id| wanted.contains_key(id), &mut |id, run| {
            times.insert(wanted[&id], workers::useful_times_by_functions(&run));
            Ok(())
        })?;
    }
    Ok(times)
}
