//! Fills the columns that come from the files around a page, each from the best file that has it.

use super::functions::FunctionSources;
use super::loops::LoopSources;
use super::reader::{LazyPage, Reader, SHARED};
use super::shared::{self, Shared};
use crate::input::ReadOptions;
use crate::input::files::{Document, Need, Neighbour};
use crate::input::parse::Page;
use crate::input::parse::neighbours::{Summary, index};
use crate::input::parse::pages::{application, cpus, environment};
use crate::model::{Run, program};
use crate::schema::sets;

/// Returns the numbers of the runs for which `shared/` may hold another run than the page's: those
/// that do not match, and the first one past the page.
pub(super) fn read(
    page: &mut Page,
    document: &Document<'_>,
    reader: &Reader<'_>,
    options: &ReadOptions,
) -> Vec<i32> {
    let has_page = document.categorised_run.is_none();
    let index_page = LazyPage::new(Neighbour::INDEX);
    let application_page = LazyPage::new(Neighbour::CATEGORIES_PAGE);
    let cpus_page = LazyPage::new(Neighbour::CPUS_PAGE);
    let variables_page = LazyPage::new(Neighbour::VARIABLES_PAGE);
    let mut functions =
        FunctionSources::new(reader, has_page.then_some(document.text), options.need);
    let loops = LoopSources::new(reader, has_page);
    let has_shared = reader.folder.may_have_folder(SHARED);
    let mut others = Vec::new();
    for (run, doubtful) in page.runs.iter_mut().zip(&page.doubtful) {
        let number = run.facts.run_index as usize;
        let own_summary = |runs: &Vec<Summary>| {
            runs.get(number)
                .ok_or("it describes fewer runs than the page has")?
                .clone()
                .check(run)
        };
        let index = has_page.then(|| index_page.take(reader, index::read, own_summary));
        let index = index.flatten().unwrap_or_default();
        let mut shared = if has_shared {
            shared::read(reader, run, &index)
        } else {
            Shared::default()
        };
        others.extend(shared.may_be_of_rerun.then_some(run.facts.run_index));

        if has_page && shared.categories.is_none() {
            shared.categories = application_page.take(reader, application::read, |runs| {
                application::categorize(runs, run)
            });
        }
        if has_page && run.facts.cpus_used.is_none() {
            run.facts.cpus_used = cpus_page
                .take(reader, cpus::read, |runs| cpus::used(runs, run))
                .flatten();
        }
        if has_page && !options.variables.is_empty() {
            let parse = |page: &str| environment::read(page, &options.variables);
            run.facts.tags = variables_page
                .take(reader, parse, |runs| {
                    Ok(runs.get(number).and_then(sets::to_cell))
                })
                .flatten();
        }
        if shared
            .categories
            .as_ref()
            .is_some_and(|categories| !categories.has_team)
        {
            doubtful.expose(run);
        }
        let is_kept = functions.read(run, &shared, doubtful.needs_functions(run));
        if options.need >= Need::Functions {
            loops.read(run, shared.folder.as_deref());
        }
        fill(run, index, shared, has_page);
        doubtful.resolve(run);
        if !is_kept {
            run.profile = Default::default();
        }
    }
    others.extend(
        page.runs
            .last()
            .filter(|_| has_shared)
            .map(|run| run.facts.run_index + 1),
    );
    others
}

fn fill(run: &mut Run, mut index: Summary, shared: Shared, has_page: bool) {
    let Shared {
        local,
        global,
        failed_checks,
        ..
    } = shared;
    // Beside a page, index.html has all of these but one.
    let extras = local.extras.iter().chain(&global.extras);
    let variables = extras.filter(|(name, _)| !has_page || *name == "threads_per_core");
    index
        .extras
        .extend(variables.map(|(name, value)| (name.clone(), value.clone())));
    let local_time = index.timestamp.clone().or(local.timestamp.clone());
    index
        .extras
        .extend(local_time.map(|time| (sets::LOCAL_TIME.name.to_owned(), time)));
    run.facts.failed_checks = failed_checks;
    let facts = &mut run.facts;
    facts.hidden_threads = index.hidden_threads;
    facts.summary = sets::to_cell(&index.extras);
    facts.run_date = index.date().or(local.date());
    facts.started_at = index.epoch.or(local.epoch);
    facts.wall_time_s = global.wall_time_s.or(index.wall_time_s);
    facts.cpu_model = index.cpu_model.or(local.cpu_model);
    facts.architecture = local.architecture.or(index.architecture);
    facts.microarchitecture = local.microarchitecture.or(index.microarchitecture);
    facts.maqao_version = index.version.or(local.version);
    facts.experiment_name = index.experiment_name.or(facts.experiment_name.take());
    facts.executable = index.executable.or(facts.executable.take());

    // Libraries are listed too; the program's own line is the one to describe it.
    let program = facts.executable.as_deref().map(program::file_name);
    let modules = index.modules.into_iter().chain(global.modules);
    facts.compiler_flags = modules
        .min_by_key(|(name, _)| Some(name.as_str()) != program)
        .map(|(_, producer)| producer);
}
