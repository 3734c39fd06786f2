//! What a QaaS run directory says:
//! `<root>/<start>/<account>/<app>/run/oneview_runs/<phase>/<build>/oneview_run_<epoch>`.
//! In a container it begins `/app/oneview_runs`, and so names no app.

use super::compiler;
use crate::model::copies::directory_epoch;
use crate::schema::{Date, MICROS_A_DAY, RunFacts};

const ANCHOR: &str = "/oneview_runs/";

pub(super) fn app(directory: &str) -> Option<&str> {
    directory.split_once(ANCHOR)?.0.strip_suffix("/run")?.rsplit('/').next()
}

fn phase_and_build(directory: &str) -> Option<(&str, &str)> {
    let mut folders = directory.split_once(ANCHOR)?.1.split('/');
    let is_name = |folder: &&str| !folder.is_empty() && !folder.starts_with("oneview_run_");
    Some((folders.next().filter(is_name)?, folders.next().filter(is_name)?))
}

/// Fills what the neighbours have left open.
pub(super) fn fill(facts: &mut RunFacts) {
    // With a slash before it, since a relative path can begin with the anchor.
    let folder = format!("/{}", facts.source.rsplit_once('/').map_or("", |(folder, _)| folder));
    if let Some((phase, build)) = facts
        .run_directory
        .as_deref()
        .and_then(phase_and_build)
        .or_else(|| phase_and_build(&folder))
    {
        facts.variant = Some(format!("{phase}/{build}"));
        facts.compiler =
            facts.compiler.take().or_else(|| compiler::of_build(build).map(str::to_owned));
    }
    facts.started_at = facts.started_at.or_else(|| directory_epoch(facts));
    let start_date = facts.started_at.map(|start| Date(start.0.div_euclid(MICROS_A_DAY) as i32));
    facts.run_date = facts.run_date.or(start_date);
}
