//! Fills the columns that come from the files around a page. A missing file leaves nulls; a
//! damaged or mismatched one leaves nulls and a warning.

use super::functions::Sources;
use super::{app, compiler, loops};
use crate::base::error::Warning;
use crate::input::files::{Document, Folder, Neighbour};
use crate::input::parse::helpers::Shielded;
use crate::input::parse::neighbours::{
    Summary, Unusable, checks, config, index, lprof, quality, variables,
};
use crate::input::parse::{self, Page, pageless};
use crate::model::Run;
use crate::schema::{RunFacts, sets};

pub(super) const SHARED: &str = "../../shared/";

struct Neighbours<'a> {
    folder: &'a dyn Folder,
    warnings: &'a mut Vec<Warning>,
}

/// What `shared/` says of one run.
#[derive(Default)]
struct Shared {
    local: Summary,
    global: Summary,
    /// The folders that the function files may be in.
    lprof_folders: Vec<String>,
    most_pthread: f64,
    failed_checks: Option<String>,
    /// The run's own folder, unless that is of another run.
    folder: Option<String>,
}

/// The run with this `number`, from the text of its categorisation in `folder`.
pub(in crate::input) fn pageless_run(
    csv: &str,
    number: i32,
    folder: &dyn Folder,
) -> Result<Page, Unusable> {
    let mut warnings = Vec::new();
    let mut neighbours = Neighbours { folder, warnings: &mut warnings };
    let facts = neighbours.read(&format!("{SHARED}run_{number}/"), Neighbour::CONFIG, config::read);
    let facts = neighbours.accept(Neighbour::CONFIG, facts).unwrap_or_default();
    let labels = neighbours.read("", Neighbour::RANKS, pageless::labels);
    let labels = neighbours.accept(Neighbour::RANKS, labels).unwrap_or_default();
    let page = pageless::read(csv, &labels, RunFacts { run_index: number, ..facts })?;
    Ok(Page { warnings, ..page })
}

pub(super) fn read(
    page: &mut Page,
    document: &Document<'_>,
    folder: &dyn Folder,
    with_functions: bool,
) {
    let mut neighbours = Neighbours { folder, warnings: &mut page.warnings };
    let has_page = document.categorised_run.is_none();
    let columns = has_page.then(|| neighbours.read("", Neighbour::INDEX, index::read)).flatten();
    let columns = neighbours.accept(Neighbour::INDEX, columns);
    let has_shared = folder.may_have_folder(SHARED);
    let mut functions = Sources::new(folder, document.text, with_functions);
    for (run, shielded) in page.runs.iter_mut().zip(&page.shielded) {
        let column =
            columns.as_ref().map(|columns| match columns.get(run.facts.run_index as usize) {
                Some(column) => column.clone().check(run),
                None => Err("it describes fewer runs than the page has".into()),
            });
        let index = neighbours.accept(Neighbour::INDEX, column).unwrap_or_default();
        let shared =
            if has_shared { neighbours.shared(run, shielded, &index) } else { Shared::default() };
        functions.read(run, &shared.lprof_folders, shared.most_pthread, neighbours.warnings);
        if with_functions {
            neighbours.loop_quality(run, shared.folder.as_deref(), has_page);
        }
        fill(run, index, shared, has_page);
    }
}

/// Where lprof's files of the run with this number are, in the versions from newest to oldest.
fn lprof_folders(number: i32) -> Vec<String> {
    let mut names = vec![format!("lprof_npsu_run_{number}"), format!("lprof_run_{number}")];
    if number == 0 {
        names.extend(["lprof_npsu".to_owned(), "lprof".to_owned()]);
    }
    names.push(format!("run_{number}"));
    names.iter().map(|name| format!("{SHARED}{name}/")).collect()
}

impl Neighbours<'_> {
    /// `None` if the file does not exist.
    fn read<T>(
        &self,
        folder: &str,
        neighbour: Neighbour,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
    ) -> Option<Result<T, Unusable>> {
        Some(match self.folder.read(folder, neighbour, "").transpose()? {
            Ok(bytes) => parse(&parse::decode(&bytes)),
            Err(cause) => Err(cause.to_string()),
        })
    }

    /// What was read, or nothing with a warning if the file is unusable.
    fn accept<T>(
        &mut self,
        neighbour: Neighbour,
        outcome: Option<Result<T, Unusable>>,
    ) -> Option<T> {
        match outcome? {
            Ok(read) => Some(read),
            Err(reason) => {
                let name = neighbour.name("");
                self.warnings.push(Warning::new(&name, format!("{name} was not used: {reason}")));
                None
            }
        }
    }

    fn shared(&mut self, run: &mut Run, shielded: &Shielded, index: &Summary) -> Shared {
        let folders = lprof_folders(run.facts.run_index);
        let mut shared = Shared { lprof_folders: folders.clone(), ..Default::default() };
        let mut is_suspect = false;
        for folder in &folders {
            let Some(outcome) =
                self.read(folder, Neighbour::CATEGORIES, |csv| lprof::categorize(csv, run))
            else {
                continue;
            };
            shared.lprof_folders = vec![folder.clone()];
            match self.accept(Neighbour::CATEGORIES, Some(outcome)) {
                Some(categories) => {
                    if !categories.has_team {
                        shielded.expose(run);
                    }
                    shared.most_pthread = categories.most_pthread;
                }
                None => is_suspect = true,
            }
            break;
        }
        let cpus = folders.iter().find_map(|folder| {
            self.read(folder, Neighbour::CPUS, |csv| lprof::cpus_used(csv, run))
        });
        run.facts.cpus_used = self.accept(Neighbour::CPUS, cpus).flatten();

        let own = format!("{SHARED}run_{}/", run.facts.run_index);
        let local = self.read(&own, Neighbour::LOCAL_VARS, variables::local_vars);
        if let Some(summary) = self.accept(Neighbour::LOCAL_VARS, local) {
            // An experiment run again overwrites `shared/`, but can leave the old HTML folder.
            let times = summary.timestamp.as_ref().zip(index.timestamp.as_ref());
            let checked = if is_suspect && times.is_some_and(|(own, page)| own != page) {
                Err("it is from another time than the page".into())
            } else {
                summary.check(run)
            };
            // global_metrics.csv names no run, so it stands or falls with the file beside it.
            let Some(summary) = self.accept(Neighbour::LOCAL_VARS, Some(checked)) else {
                return shared;
            };
            shared.local = summary;
        }
        let global = self.read(&own, Neighbour::GLOBAL_METRICS, variables::global_metrics);
        shared.global = self.accept(Neighbour::GLOBAL_METRICS, global).unwrap_or_default();
        shared.failed_checks = self.failed_checks(&own);
        shared.folder = Some(own);
        shared
    }

    /// `None` if either file is unusable, since the list would then look whole.
    fn failed_checks(&mut self, folder: &str) -> Option<String> {
        let mut all = Vec::new();
        for file in [Neighbour::BUILD_CHECKS, Neighbour::RUN_CHECKS] {
            if let Some(outcome) = self.read(folder, file, checks::read) {
                all.extend(self.accept(file, Some(outcome))?);
            }
        }
        checks::failed(&all)
    }

    /// The page describes only the first run of an experiment.
    fn loop_quality(&mut self, run: &mut Run, own_folder: Option<&str>, has_page: bool) {
        let from_csv = own_folder
            .and_then(|folder| self.read(folder, Neighbour::LOOP_QUALITY, quality::from_csv));
        let mut analysed = self.accept(Neighbour::LOOP_QUALITY, from_csv);
        if analysed.is_none() && has_page && run.facts.run_index == 0 {
            let from_page = self.read("", Neighbour::LOOP_QUALITY_PAGE, quality::from_page);
            analysed = self.accept(Neighbour::LOOP_QUALITY_PAGE, from_page);
        }
        if let Some(Err(reason)) = analysed.map(|analysed| loops::add_quality(run, analysed)) {
            self.warnings.push(Warning::new(
                "loop files",
                format!("the loop files were not used: {reason}"),
            ));
        }
    }
}

fn fill(run: &mut Run, mut index: Summary, shared: Shared, has_page: bool) {
    let Shared { local, global, failed_checks, .. } = shared;
    // Beside a page, index.html has all of these but one.
    let variables = local
        .extras
        .iter()
        .chain(&global.extras)
        .filter(|(name, _)| !has_page || *name == "threads_per_core");
    index.extras.extend(variables.map(|(name, value)| (name.clone(), value.clone())));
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
    let program = facts.executable.as_deref().map(app::file_name);
    let modules = index.modules.into_iter().chain(global.modules);
    facts.compiler_flags = modules
        .min_by_key(|(name, _)| Some(name.as_str()) != program)
        .map(|(_, producer)| producer);
    facts.compiler =
        facts.compiler_flags.as_deref().and_then(compiler::of_producer).map(str::to_owned);
}
