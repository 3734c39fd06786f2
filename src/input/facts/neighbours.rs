//! Fills the columns that come from the files around a page. A missing file leaves nulls; a
//! damaged or mismatched one leaves nulls and a warning.

use super::{app, compiler};
use crate::base::error::Warning;
use crate::model::Run;
use crate::input::parse::neighbours::{Summary, Unusable, index, lprof, variables};
use crate::input::parse::{self, Page};
use crate::input::files::Folder;

const SHARED: &str = "../../shared";
const INDEX: &str = "index.html";
const CATEGORIES: &str = "lprof_categorization.csv";
const LOCAL_VARS: &str = "local_vars.csv";

struct Neighbours<'a> {
    folder: &'a dyn Folder,
    warnings: &'a mut Vec<Warning>,
}

pub(super) fn from_neighbours(page: &mut Page, folder: Option<&dyn Folder>) {
    if let Some(folder) = folder {
        let mut neighbours = Neighbours { folder, warnings: &mut page.warnings };
        let columns =
            neighbours.read(INDEX, index::read).and_then(|read| neighbours.accept(INDEX, read));
        let has_shared = folder.may_have_folder(SHARED);
        for run in &mut page.runs {
            let column =
                columns.as_ref().map(|columns| match columns.get(run.facts.run_index as usize) {
                    Some(column) => column.clone().check(run),
                    None => Err("it describes fewer runs than the page has".into()),
                });
            let index =
                column.and_then(|column| neighbours.accept(INDEX, column)).unwrap_or_default();
            let shared =
                if has_shared { neighbours.shared(run, &index) } else { Default::default() };
            fill(run, index, shared);
        }
    }
    for run in page.runs.iter_mut().filter(|run| run.facts.wall_time_s.is_none()) {
        run.facts.wall_time_s =
            run.threads().filter_map(|(.., thread)| thread.elapsed_s).reduce(f64::max);
    }
}

impl Neighbours<'_> {
    /// `None` if the file does not exist.
    fn read<T>(
        &self,
        path: &str,
        parse: impl FnOnce(&str) -> Result<T, Unusable>,
    ) -> Option<Result<T, Unusable>> {
        let bytes = self.folder.read(path).transpose()?;
        Some(
            bytes
                .map_err(|cause| cause.to_string())
                .and_then(|bytes| parse(&parse::decode(&bytes))),
        )
    }

    fn accept<T>(&mut self, name: &str, outcome: Result<T, Unusable>) -> Option<T> {
        let warn = |reason| {
            self.warnings.push(Warning::new(name, format!("{name} was not used: {reason}")))
        };
        outcome.map_err(warn).ok()
    }

    /// Reads `shared/`, and returns what local_vars.csv and global_metrics.csv say.
    fn shared(&mut self, run: &mut Run, index: &Summary) -> (Summary, Summary) {
        let number = run.facts.run_index;
        let own = format!("{SHARED}/run_{number}");
        let unnumbered =
            ["lprof_npsu", "lprof"].into_iter().filter(|_| number == 0).map(str::to_owned);
        let names = [format!("lprof_npsu_run_{number}"), format!("lprof_run_{number}")]
            .into_iter()
            .chain(unnumbered);
        let folders: Vec<_> =
            names.map(|name| format!("{SHARED}/{name}")).chain([own.clone()]).collect();

        let categories = folders.iter().find_map(|folder| {
            self.read(&format!("{folder}/{CATEGORIES}"), |csv| lprof::categorize(csv, run))
        });
        let is_suspect =
            categories.is_some_and(|outcome| self.accept(CATEGORIES, outcome).is_none());
        let cpus = folders.iter().find_map(|folder| {
            self.read(&format!("{folder}/lprof_CPUs.csv"), |csv| lprof::cpus_used(csv, run))
        });
        run.facts.cpus_used =
            cpus.and_then(|outcome| self.accept("lprof_CPUs.csv", outcome)).flatten();

        let mut local = Summary::default();
        if let Some(read) = self.read(&format!("{own}/{LOCAL_VARS}"), variables::local_vars)
            && let Some(summary) = self.accept(LOCAL_VARS, read)
        {
            // An experiment run again overwrites `shared/`, but can leave the old HTML folder.
            let times = summary.timestamp.as_ref().zip(index.timestamp.as_ref());
            let checked = match times.is_some_and(|(own, page)| own != page) && is_suspect {
                true => Err("it is from another time than the page".into()),
                false => summary.check(run),
            };
            // global_metrics.csv names no run, so it stands or falls with the file beside it.
            let Some(summary) = self.accept(LOCAL_VARS, checked) else { return Default::default() };
            local = summary;
        }
        let global = self.read(&format!("{own}/global_metrics.csv"), variables::global_metrics);
        (local, global.and_then(|read| self.accept("global_metrics.csv", read)).unwrap_or_default())
    }
}

fn fill(run: &mut Run, index: Summary, (local, global): (Summary, Summary)) {
    let facts = &mut run.facts;
    facts.run_date = index.date().or(local.date());
    facts.started_at = index.epoch.or(local.epoch);
    facts.wall_time_s = global.wall_time_s.or(index.wall_time_s);
    facts.cpu_model = index.cpu_model.or(local.cpu_model);
    facts.architecture = local.architecture.or(index.architecture);
    facts.microarchitecture = local.microarchitecture.or(index.microarchitecture);
    facts.maqao_version = index.version.or(local.version);
    facts.experiment_name = index.experiment_name.or(facts.experiment_name.take());
    facts.executable = index.executable;

    // Libraries are listed too; the program's own line is the one to describe it.
    let program = facts.executable.as_deref().map(app::file_name);
    let modules = index.modules.into_iter().chain(global.modules);
    facts.compiler_flags = modules
        .min_by_key(|(name, _)| Some(name.as_str()) != program)
        .map(|(_, producer)| producer);
    facts.compiler =
        facts.compiler_flags.as_deref().and_then(compiler::of_producer).map(str::to_owned);
}
