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
    /// From local_vars.csv.
    pub local: Summary,
    /// From global_metrics.csv.
    pub global: Summary,
    /// The folders that the function files may be in.
    pub lprof_folders: Vec<String>,
    /// Whether there is an lprof_categorization.csv, usable or not.
    pub has_categorisation: bool,
    pub categories: Option<Categories>,
    pub failed_checks: Option<String>,
    /// The run's folder, unless that describes another run.
    pub folder: Option<String>,
    /// Whether the experiment was run again, which overwrites `shared/` but can leave the old page.
    pub may_be_of_rerun: bool,
    /// Whether local_vars.csv describes another run than the page.
    is_of_other_run: bool,
}

fn run_folder(run_index: i32) -> String {
    format!("{SHARED}run_{run_index}/")
}

/// The run with this index, from the text of its categorisation in `lprof_folder`.
pub(super) fn read_pageless_run(
    reader: &Reader<'_>,
    csv: &str,
    run_index: i32,
    lprof_folder: &str,
) -> Result<Option<Page>, Unusable> {
    let folder = run_folder(run_index);
    let configured = reader.read_or_warn(&folder, Neighbour::CONFIG, config::read);
    let facts = RunFacts {
        run_index,
        ..configured.unwrap_or_default()
    };
    let labels = reader.read_or_warn(lprof_folder, Neighbour::RANKS, pageless::labels);
    // If this file is unusable, `read` warns of it later.
    let global = reader.read(
        &folder,
        Neighbour::GLOBAL_METRICS,
        variables::global_metrics,
    );
    let stated_threads = global.and_then(|global| global.ok()?.threads);
    pageless::read(csv, &labels.unwrap_or_default(), facts, stated_threads)
}

/// Also gives `run` its categories and `cpus_used`. `index` is what index.html says of the run.
pub(super) fn read(reader: &Reader<'_>, run: &mut Run, index: &Summary) -> Shared {
    let mut shared = Shared::default();
    shared.read_categorisation(reader, run);
    run.facts.cpus_used = read_cpus_used(reader, run);

    let folder = run_folder(run.facts.run_index);
    shared.read_local_vars(reader, &folder, run, index);
    // The other files in that folder name no run, so they are trusted only with local_vars.csv.
    if !shared.is_of_other_run {
        let global = reader.read_or_warn(
            &folder,
            Neighbour::GLOBAL_METRICS,
            variables::global_metrics,
        );
        shared.global = global.unwrap_or_default();
        shared.failed_checks = read_failed_checks(reader, &folder);
        shared.folder = Some(folder);
    }
    shared
}

impl Shared {
    /// Whether the files beside `RESULTS` can be taken to be of the page's run.
    pub fn fits_page(&self) -> bool {
        !self.may_be_of_rerun && !self.is_of_other_run
    }

    fn read_categorisation(&mut self, reader: &Reader<'_>, run: &mut Run) {
        self.lprof_folders = lprof_folders(run.facts.run_index);
        let found = self.lprof_folders.iter().find_map(|folder| {
            let outcome = reader.read(folder, Neighbour::CATEGORIES, |csv| {
                lprof::categorize(csv, run)
            })?;
            Some((folder.clone(), outcome))
        });
        let Some((folder, outcome)) = found else {
            return;
        };
        self.has_categorisation = true;
        self.categories = reader.ok_or_warn(Neighbour::CATEGORIES, outcome);
        self.may_be_of_rerun = self.categories.is_none();
        // QaaS moves the categorisation to the run's folder, and leaves the function files.
        if folder != run_folder(run.facts.run_index) {
            self.lprof_folders = vec![folder];
        }
    }

    fn read_local_vars(&mut self, reader: &Reader<'_>, folder: &str, run: &Run, index: &Summary) {
        let Some(local) = reader.read_or_warn(folder, Neighbour::LOCAL_VARS, variables::local_vars)
        else {
            return;
        };
        let has_both_times = local.timestamp.is_some() && index.timestamp.is_some();
        if has_both_times && local.timestamp == index.timestamp {
            self.may_be_of_rerun = false;
        }
        let checked = if self.may_be_of_rerun && has_both_times {
            Err("it is from another time than the page".into())
        } else {
            local.check(run)
        };
        match reader.ok_or_warn(Neighbour::LOCAL_VARS, checked) {
            Some(local) => self.local = local,
            None => self.is_of_other_run = true,
        }
    }
}

fn read_cpus_used(reader: &Reader<'_>, run: &Run) -> Option<i32> {
    let outcome = lprof_folders(run.facts.run_index)
        .iter()
        .find_map(|folder| {
            reader.read(folder, Neighbour::CPUS, |csv| lprof::cpus_used(csv, run))
        })?;
    reader.ok_or_warn(Neighbour::CPUS, outcome)?
}

/// `None` if either file is unusable, since the list would then look whole.
fn read_failed_checks(reader: &Reader<'_>, folder: &str) -> Option<String> {
    let mut entries = Vec::new();
    for file in [Neighbour::BUILD_CHECKS, Neighbour::RUN_CHECKS] {
        if let Some(outcome) = reader.read(folder, file, checks::read) {
            entries.extend(reader.ok_or_warn(file, outcome)?);
        }
    }
    checks::failed(&entries)
}
