//! Guesses which application a run is of.

use super::qaas;
use crate::model::program::{file_name, is_launcher};
use crate::schema::RunFacts;

/// Whether many applications would go by this name.
fn is_generic(name: &str) -> bool {
    matches!(name, "exec" | "exe" | "a.out") || name.starts_with("python") || is_launcher(name)
}

/// The folder above `run` or `runs`.
fn project_folder(directory: &str) -> Option<&str> {
    let mut upwards = directory
        .rsplit('/')
        .skip_while(|folder| !matches!(*folder, "run" | "runs"));
    upwards
        .nth(1)
        .filter(|folder| !matches!(*folder, "." | ".." | "~"))
}

/// Fills `app` and `app_source` from the first source that has a name. A generic name counts only if
/// no source has another.
pub(super) fn guess(facts: &mut RunFacts, title: Option<&str>, campaign_app: Option<&str>) {
    let directory = facts.run_directory.as_deref();
    let candidates = [
        ("qaas", campaign_app.or(directory.and_then(qaas::app))),
        ("executable", facts.executable.as_deref().map(file_name)),
        ("title", title),
        ("directory", directory.and_then(project_folder)),
    ];
    let best = candidates
        .into_iter()
        .filter_map(|(source, name)| Some((source, name?.trim().to_lowercase())))
        .filter(|(_, name)| !name.is_empty())
        .min_by_key(|(_, name)| is_generic(name));
    let (source, name) = best.unwrap_or(("unknown", "unknown".into()));
    facts.app_source = source.to_owned();
    facts.app = name;
}
