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
use super::files::{Document, Neighbour, no_run};
use super::parse::{self, Page};
use crate::base::error::{Error, Result, Warning};
use crate::model::{Run, labels, metrics, program};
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
        Some((number, reader)) => pageless(reader, document, number, lprof)?,
        None => parse::report(document.text)?,
    };
    let titles: Vec<_> = page
        .runs
        .iter()
        .map(|run| run.facts.experiment_name.clone())
        .collect();
    let (mut strays, mut campaign) = (Vec::new(), None);
    if let Some(reader) = reader {
        let others = neighbours::read(&mut page, document, &reader, options);
        if document.categorised_run.is_none() && !document.is_named {
            strays = strays_from(&reader, &others);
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
        let of_campaign = campaign.as_ref().and_then(|own| own.app.as_deref());
        app::guess(&mut run.facts, title.as_deref(), of_campaign);
        if document.folder.is_none() {
            doubtful.resolve(run);
            page.warnings
                .extend(figures::tag(&mut run.facts, &options.figures, None));
        }
        page.warnings.extend(misleading(run, options));
    }
    Ok((page, strays))
}

fn pageless(reader: &Reader<'_>, file: &Document<'_>, number: i32, lprof: &str) -> Result<Page> {
    let page = shared::pageless_run(reader, file.text, number, lprof).map_err(|reason| {
        Error::input(format!("this categorisation is damaged: {reason}"))
            .with_hint("copy the experiment again, whole")
    })?;
    Ok(page.unwrap_or_else(|| Page {
        warnings: vec![no_run(
            "it has no thread, as when the experiment was aborted",
        )],
        ..Page::default()
    }))
}

/// The categorisations with these `numbers`, and from the last on for as long as there are any.
fn strays_from(reader: &Reader<'_>, numbers: &[i32]) -> Vec<Stray> {
    let Some((&past_page, mismatched)) = numbers.split_last() else {
        return Vec::new();
    };
    let stray = |number| {
        lprof_folders(number).into_iter().find_map(|folder| {
            let csv = reader
                .read(&folder, Neighbour::CATEGORIES, |csv| Ok(csv.to_owned()))?
                .ok()?;
            Some(Stray {
                number,
                folder,
                csv,
                is_told: number < past_page,
            })
        })
    };
    mismatched
        .iter()
        .copied()
        .filter_map(stray)
        .chain((past_page..).map_while(stray))
        .collect()
}

fn longest_life(run: &Run) -> Option<f64> {
    run.threads()
        .filter_map(|(.., thread)| thread.elapsed_s())
        .reduce(f64::max)
}

/// Of figures that are right, but do not mean what they seem to.
fn misleading(run: &Run, options: &ReadOptions) -> Vec<Warning> {
    let (facts, mut warnings) = (&run.facts, Vec::new());
    if program::is_of_launcher(facts) {
        let name = facts
            .executable
            .as_deref()
            .map_or(&facts.app[..], program::file_name);
        let message = format!(
            "the launcher {name} was profiled in place of the program, so its ranks pass for \
             threads; give it to MAQAO as --mpi-command"
        );
        warnings.push(Warning::new("launcher", message));
    }
    let crowding = |cores| metrics::crowding(facts.workers, facts.cpus_used, cores);
    if let Some(crowding) = crowding(None).and_then(|_| crowding(metrics::of(run).billed_cores)) {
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
