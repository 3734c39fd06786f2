//! What an experiment's folder `shared/` says of one run.

use super::reader::{Reader, SHARED, lprof_folders};
use crate::input::files::Neighbour;
use crate::input::parse::neighbours::categories::Categories;
use crate::input::parse::neighbours::{Summary, Unusable, checks, config, lprof, variables};
use crate::input::parse::{Page, pageless};
use crate::model::Run;
use crate::schema::RunFacts;

#[derive(Default)]
pub(super) struct Shared {
    pub local: Summary,
    pub global: Summary,
    /// The folders that the function files may be in.
    pub lprof_folders: Vec<String>,
    /// Whether there is an lprof_categorization.csv, usable or not.
    pub has_categorisation: bool,
    pub categories: Option<Categories>,
    pub failed_checks: Option<String>,
    /// The run's own folder, unless that is of another run.
    pub folder: Option<String>,
    /// Whether the experiment was run again, which overwrites `shared/` but can leave the old page.
    pub may_be_of_rerun: bool,
    /// Whether local_vars.csv describes another run than the page.
    is_of_other_run: bool,
}

impl Shared {
    /// Whether the files beside `RESULTS` can be taken to be of the page's run.
    pub fn fits_page(&self) -> bool {
        !self.may_be_of_rerun && !self.is_of_other_run
    }
}

fn own_folder(number: i32) -> String {
    format!("{SHARED}run_{number}/")
}

/// The run with this `number`, from the text of its categorisation in the folder `lprof`.
pub(super) fn pageless_run(
    reader: &Reader<'_>,
    csv: &str,
    number: i32,
    lprof: &str,
) -> Result<Option<Page>, Unusable> {
    let own = own_folder(number);
    let facts = reader
        .accepted(&own, Neighbour::CONFIG, config::read)
        .unwrap_or_default();
    let labels = reader
        .accepted(lprof, Neighbour::RANKS, pageless::labels)
        .unwrap_or_default();
    let global = reader.read(&own, Neighbour::GLOBAL_METRICS, variables::global_metrics);
    let stated_threads = global.and_then(|global| global.ok()?.threads);
    pageless::read(
        csv,
        &labels,
        RunFacts {
            run_index: number,
            ..facts
        },
        stated_threads,
    )
}

/// Also gives `run` its categories and `cpus_used`.
pub(super) fn read(reader: &Reader<'_>, run: &mut Run, index: &Summary) -> Shared {
    let folders = lprof_folders(run.facts.run_index);
    let mut shared = Shared {
        lprof_folders: folders.clone(),
        ..Default::default()
    };
    for folder in &folders {
        if let Some(outcome) = reader.read(folder, Neighbour::CATEGORIES, |csv| {
            lprof::categorize(csv, run)
        }) {
            shared.has_categorisation = true;
            // QaaS moves the categorisation to the run's folder, and leaves the function files.
            if *folder != own_folder(run.facts.run_index) {
                shared.lprof_folders = vec![folder.clone()];
            }
            shared.categories = reader.accept(Neighbour::CATEGORIES, outcome);
            shared.may_be_of_rerun = shared.categories.is_none();
            break;
        }
    }
    let cpus = folders
        .iter()
        .find_map(|folder| reader.read(folder, Neighbour::CPUS, |csv| lprof::cpus_used(csv, run)));
    run.facts.cpus_used = cpus.and_then(|cpus| reader.accept(Neighbour::CPUS, cpus)?);

    let own = own_folder(run.facts.run_index);
    if let Some(local) = reader.accepted(&own, Neighbour::LOCAL_VARS, variables::local_vars) {
        let times = local.timestamp.as_ref().zip(index.timestamp.as_ref());
        shared.may_be_of_rerun &= times.is_none_or(|(own, page)| own != page);
        let checked = match shared.may_be_of_rerun && times.is_some() {
            true => Err("it is from another time than the page".into()),
            false => local.check(run),
        };
        // global_metrics.csv names no run, so it stands or falls with the file beside it.
        let Some(local) = reader.accept(Neighbour::LOCAL_VARS, checked) else {
            shared.is_of_other_run = true;
            return shared;
        };
        shared.local = local;
    }
    shared.global = reader
        .accepted(&own, Neighbour::GLOBAL_METRICS, variables::global_metrics)
        .unwrap_or_default();
    shared.failed_checks = failed_checks(reader, &own);
    Shared {
        folder: Some(own),
        ..shared
    }
}

/// `None` if either file is unusable, since the list would then look whole.
fn failed_checks(reader: &Reader<'_>, folder: &str) -> Option<String> {
    let mut all = Vec::new();
    for file in [Neighbour::BUILD_CHECKS, Neighbour::RUN_CHECKS] {
        if let Some(outcome) = reader.read(folder, file, checks::read) {
            all.extend(reader.accept(file, outcome)?);
        }
    }
    checks::failed(&all)
}
