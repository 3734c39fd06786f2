//! What a run's page does not say itself: the facts from its neighbours, and those inferred.

mod app;
mod compiler;
mod functions;
mod loops;
mod neighbours;
mod qaas;

pub(super) use neighbours::pageless_run;

use super::files::Document;
use super::parse::Page;
use crate::base::error::Warning;
use crate::model::{Run, metrics};
use crate::schema::RunFacts;

/// Completes the runs of `page`, but for their ids and labels.
pub(super) fn complete(page: &mut Page, document: &Document<'_>, with_functions: bool) {
    let titles: Vec<_> = page.runs.iter().map(|run| run.facts.experiment_name.clone()).collect();
    if let Some(folder) = document.folder {
        neighbours::read(page, document, folder, with_functions);
    }
    for (run, title) in page.runs.iter_mut().zip(titles) {
        if run.facts.wall_time_s.is_none() {
            run.facts.wall_time_s = longest_life(run);
        }
        document.source.clone_into(&mut run.facts.source);
        qaas::fill(&mut run.facts);
        app::guess(&mut run.facts, title.as_deref());
        warn_if_misleading(&run.facts, title.as_deref(), &mut page.warnings);
    }
}

fn longest_life(run: &Run) -> Option<f64> {
    run.threads().filter_map(|(.., thread)| thread.elapsed_s()).reduce(f64::max)
}

/// Of figures that are right, but do not mean what they seem to.
fn warn_if_misleading(facts: &RunFacts, title: Option<&str>, warnings: &mut Vec<Warning>) {
    let program = facts.executable.as_deref().map(app::file_name).or(title);
    if let Some(name) = program
        && app::is_launcher(name)
    {
        let message = format!(
            "the launcher {name} was profiled in place of the program, so its ranks can \
             pass for threads; give it to MAQAO as --mpi-command"
        );
        warnings.push(Warning::new("launcher", message));
    }
    if let Some(crowding) = metrics::crowding(facts.workers, facts.cpus_used) {
        let message =
            format!("{crowding}, so time_s is far below the wall time; check the CPU binding");
        warnings.push(Warning::new("cores", message));
    }
}
