//! A document's runs, with what its neighbours say of them and what can be inferred.

mod app;
mod cores;
mod essentials;
mod figures;
mod functions;
mod limits;
mod loops;
mod neighbours;
mod qaas;
mod reader;
mod shared;
mod variables;

pub(super) use essentials::trim;

use super::ReadOptions;
use super::files::{Document, NO_THREAD, Neighbour, no_run};
use super::parse::{self, Page};
use crate::base::error::{Error, Result, Warning};
use crate::model::{Run, labels, metrics, program};
use neighbours::OtherRuns;
use reader::{Reader, lprof_folders};

/// A categorisation in the experiment of a page, which may be of a run that the page lacks.
pub(super) struct Stray {
    pub number: i32,
    /// Relative to the page.
    pub folder: String,
    pub csv: String,
    /// Whether it has been tried for a run of the page, which has warned of it.
    pub is_told: bool,
}

/// The runs of `document`, complete but for their ids and labels. If it is a categorisation, it
/// lies in the folder `lprof` of its [`Document::folder`].
pub(super) fn read(
    document: &Document<'_>,
    lprof: &str,
    options: &ReadOptions,
) -> Result<(Page, Vec<Stray>)> {
    let reader = document.folder.map(Reader::new);
    let mut page = match document.categorised_run.zip(reader.as_ref()) {
        Some((run_index, reader)) => read_pageless(reader, document.text, run_index, lprof)?,
        None => parse::report(document.text)?,
    };
    let titles: Vec<_> = page
        .runs
        .iter()
        .map(|run| run.facts.experiment_name.clone())
        .collect();
    let mut strays = Vec::new();
    let mut campaign = None;
    if let Some(reader) = reader {
        let other_runs = neighbours::read(&mut page, document, &reader, options);
        if document.categorised_run.is_none() && !document.is_named {
            strays = find_strays(&reader, &other_runs);
        }
        campaign = qaas::Campaign::around(&reader);
        page.warnings.extend(reader.into_warnings());
    }
    for ((run, doubtful), title) in page.runs.iter_mut().zip(&page.doubtful).zip(titles) {
        if run.facts.wall_time_s.is_none() {
            run.facts.wall_time_s = longest_life(run);
        }
        document.source.clone_into(&mut run.facts.source);
        qaas::fill(&mut run.facts, campaign.as_ref());
        let campaign_app = campaign
            .as_ref()
            .and_then(|campaign| campaign.app.as_deref());
        app::guess(&mut run.facts, title.as_deref(), campaign_app);
        if document.folder.is_none() {
            doubtful.resolve(run);
            page.warnings
                .extend(figures::tag(&mut run.facts, &options.figures, None));
        }
        page.warnings.extend(warn_of_misleading_facts(run, options));
    }
    Ok((page, strays))
}

fn read_pageless(reader: &Reader<'_>, csv: &str, run_index: i32, lprof: &str) -> Result<Page> {
    match shared::read_pageless_run(reader, csv, run_index, lprof) {
        Ok(Some(page)) => Ok(page),
        Ok(None) => Ok(Page {
            warnings: vec![no_run(NO_THREAD)],
            ..Page::default()
        }),
        Err(reason) => Err(
            Error::input(format!("this categorisation is damaged: {reason}"))
                .with_hint("copy the experiment again, whole"),
        ),
    }
}

/// The categorisations that did not match, and those past the page for as long as there are any.
fn find_strays(reader: &Reader<'_>, other_runs: &OtherRuns) -> Vec<Stray> {
    let mut strays = Vec::new();
    for &number in &other_runs.mismatched {
        strays.extend(read_stray(reader, number, true));
    }
    if let Some(first) = other_runs.first_past_page {
        strays.extend((first..).map_while(|number| read_stray(reader, number, false)));
    }
    strays
}

fn read_stray(reader: &Reader<'_>, number: i32, is_told: bool) -> Option<Stray> {
    lprof_folders(number).into_iter().find_map(|folder| {
        let outcome = reader.read(&folder, Neighbour::CATEGORIES, |csv| Ok(csv.to_owned()))?;
        Some(Stray {
            number,
            folder,
            csv: outcome.ok()?,
            is_told,
        })
    })
}

fn longest_life(run: &Run) -> Option<f64> {
    run.threads()
        .filter_map(|(.., thread)| thread.elapsed_s())
        .reduce(f64::max)
}

/// Warnings about facts that are right, but do not mean what they seem to.
fn warn_of_misleading_facts(run: &Run, options: &ReadOptions) -> Vec<Warning> {
    let facts = &run.facts;
    let mut warnings = Vec::new();
    if program::is_of_launcher(facts) {
        let name = facts
            .executable
            .as_deref()
            .map_or(&facts.app[..], program::file_name);
        let message = format!(
            "the launcher {name} was profiled in place of the program, so its ranks look like \
             threads; give the launcher to MAQAO with --mpi-command"
        );
        warnings.push(Warning::new("launcher", message));
    }
    // Computing the metrics is costly, so it is done only for a run that looks crowded without them.
    let crowding = |cores| metrics::crowding(facts.workers, facts.cpus_used, cores);
    if let Some(crowding) =
        crowding(None).and_then(|_| crowding(metrics::compute(run).billed_cores))
    {
        let message =
            format!("{crowding}, so time_s is far below the wall time; check the CPU binding");
        warnings.push(Warning::new("cores", message));
    }
    let has_variable = |name: &String| labels::tags_of(facts).contains_key(name);
    if !options.variables.is_empty() && !options.variables.iter().any(has_variable) {
        let message = "--env gave no tags: there is no env.html, or it has none of those variables";
        warnings.push(Warning::new("env", message));
    }
    warnings
}
