//! Fills the columns that come from the files around a page, each from the best file that has it.

use super::cores::CoreSources;
use super::figures::{self, OutputSources};
use super::functions::FunctionSources;
use super::limits::LimitSources;
use super::loops::LoopSources;
use super::reader::{LazyPage, Reader, SHARED};
use super::shared::{self, Shared};
use super::variables::VariableSources;
use crate::input::ReadOptions;
use crate::input::files::{Document, Need, Neighbour};
use crate::input::parse::Page;
use crate::input::parse::neighbours::categories::Categories;
use crate::input::parse::neighbours::{Summary, index};
use crate::input::parse::pages::application;
use crate::model::helpers::Doubtful;
use crate::model::{Run, program};
use crate::schema::sets::{self, Members};

/// The runs for which `shared/` may hold a categorisation of another run than the page's.
pub(super) struct OtherRuns {
    /// The indices of the page's runs that did not match their categorisation.
    pub mismatched: Vec<i32>,
    /// The index that follows the page's last run. `None` without `shared/`.
    pub first_past_page: Option<i32>,
}

pub(super) fn read(
    page: &mut Page,
    document: &Document<'_>,
    reader: &Reader<'_>,
    options: &ReadOptions,
) -> OtherRuns {
    let mut sources = Sources::new(document, reader, options);
    for (run, doubtful) in page.runs.iter_mut().zip(&page.doubtful) {
        sources.complete(run, doubtful);
    }
    let last_run = page.runs.last().filter(|_| sources.has_shared);
    OtherRuns {
        mismatched: sources.mismatched_runs,
        first_past_page: last_run.map(|run| run.facts.run_index + 1),
    }
}

/// The files around one document. A page that describes several runs is read only once.
struct Sources<'a> {
    reader: &'a Reader<'a>,
    options: &'a ReadOptions,
    /// Whether the document is a topology page, and not a categorisation.
    has_page: bool,
    has_shared: bool,
    index_page: LazyPage<Vec<Summary>>,
    application_page: LazyPage<Vec<application::Listed>>,
    functions: FunctionSources<'a>,
    loops: LoopSources<'a>,
    limits: LimitSources<'a>,
    cores: CoreSources<'a>,
    variables: VariableSources<'a>,
    outputs: OutputSources<'a>,
    /// The runs so far whose files in `shared/` may be those of a later run.
    mismatched_runs: Vec<i32>,
}

impl<'a> Sources<'a> {
    fn new(document: &Document<'a>, reader: &'a Reader<'a>, options: &'a ReadOptions) -> Self {
        let has_page = document.categorised_run.is_none();
        let topology_page = has_page.then_some(document.text);
        Self {
            reader,
            options,
            has_page,
            has_shared: reader.folder.may_have_folder(SHARED),
            index_page: LazyPage::new(Neighbour::INDEX),
            application_page: LazyPage::new(Neighbour::CATEGORIES_PAGE),
            functions: FunctionSources::new(reader, topology_page, options.need),
            loops: LoopSources::new(reader, has_page),
            limits: LimitSources::new(reader),
            cores: CoreSources::new(reader),
            variables: VariableSources::new(reader, options),
            outputs: OutputSources::new(reader),
            mismatched_runs: Vec::new(),
        }
    }

    fn complete(&mut self, run: &mut Run, doubtful: &Doubtful) {
        let index = self.read_index(run).unwrap_or_default();
        let page_wall_time_s = index.wall_time_s;
        let shared = self.read_shared(run, &index);
        if let Some(Categories {
            has_team: false, ..
        }) = shared.categories
        {
            doubtful.expose(run);
        }
        let keeps_profile = self
            .functions
            .read(run, &shared, doubtful.needs_functions(run));
        if self.options.need >= Need::Functions {
            self.loops.read(run, shared.folder.as_deref());
            if self.has_page {
                self.limits.read(run);
            }
        }
        if self.has_page {
            self.variables.read(&mut run.facts);
        }
        self.read_figures(run, &shared);
        fill(run, index, shared, self.has_page);
        doubtful.resolve(run);
        if self.has_page {
            let wall_time_s = page_wall_time_s
                .or(run.facts.wall_time_s)
                .or_else(|| super::longest_life(run));
            self.cores.read(run, wall_time_s);
        }
        if !keeps_profile {
            run.profile = Default::default();
        }
    }

    fn read_index(&self, run: &Run) -> Option<Summary> {
        if !self.has_page {
            return None;
        }
        self.index_page.take(self.reader, index::read, |summaries| {
            let summary = summaries.get(run.facts.run_index as usize);
            let summary = summary.ok_or("it describes fewer runs than the page has")?;
            summary.clone().check(run)
        })
    }

    /// Takes the categories from application.html if `shared/` has none.
    fn read_shared(&mut self, run: &mut Run, index: &Summary) -> Shared {
        let mut shared = if self.has_shared {
            shared::read(self.reader, run, index)
        } else {
            Shared::default()
        };
        if shared.may_be_of_rerun {
            self.mismatched_runs.push(run.facts.run_index);
        }
        if self.has_page && shared.categories.is_none() {
            shared.categories =
                self.application_page
                    .take(self.reader, application::read, |runs| {
                        application::categorize(runs, run)
                    });
        }
        shared
    }

    fn read_figures(&self, run: &mut Run, shared: &Shared) {
        if self.options.figures.is_empty() {
            return;
        }
        let run_index = run.facts.run_index;
        let mut output = None;
        // Running an experiment again overwrites its logs, but can leave the old pages.
        if shared.fits_page() || !self.has_page {
            output = self.outputs.read_log(run_index);
        }
        if output.is_none() && self.has_page {
            output = self.outputs.read_page(run_index);
        }
        for warning in figures::tag(&mut run.facts, &self.options.figures, output.as_ref()) {
            self.reader.warn(&warning.kind, warning.message);
        }
    }
}

/// Takes each column from index.html or from `shared/`, whichever is more exact.
fn fill(run: &mut Run, index: Summary, shared: Shared, has_page: bool) {
    let Shared {
        local,
        global,
        failed_checks,
        ..
    } = shared;
    let facts = &mut run.facts;
    facts.summary = sets::to_cell(&summary_members(&index, &local, &global, has_page));
    facts.failed_checks = failed_checks;
    facts.hidden_threads = index.hidden_threads;
    facts.run_date = index.date().or(local.date());
    facts.started_at = index.epoch.or(local.epoch);
    facts.wall_time_s = global.wall_time_s.or(index.wall_time_s);
    facts.cpu_model = index.cpu_model.or(local.cpu_model);
    facts.architecture = local.architecture.or(index.architecture);
    facts.microarchitecture = local.microarchitecture.or(index.microarchitecture);
    facts.maqao_version = index.version.or(local.version);
    facts.experiment_name = index.experiment_name.or(facts.experiment_name.take());
    facts.executable = index.executable.or(facts.executable.take());

    // Libraries are listed too, but the program's line describes the build best.
    let program = facts.executable.as_deref().map(program::file_name);
    let modules = index.modules.into_iter().chain(global.modules);
    facts.compiler_flags = modules
        .min_by_key(|module| Some(module.name.as_str()) != program)
        .map(|module| module.producer);
}

fn summary_members(index: &Summary, local: &Summary, global: &Summary, has_page: bool) -> Members {
    let mut members = index.extras.clone();
    for (name, value) in local.extras.iter().chain(&global.extras) {
        // A run with a page takes these from index.html, which lacks only the threads per core.
        if !has_page || name == "threads_per_core" {
            members.insert(name.clone(), value.clone());
        }
    }
    if let Some(time) = index.timestamp.as_ref().or(local.timestamp.as_ref()) {
        members.insert(sets::LOCAL_TIME.name.to_owned(), time.clone());
    }
    members
}
