//! What a QaaS run directory says:
//! `<root>/<start>/<account>/<app>/run/oneview_runs/<phase>/<build>/oneview_run_<epoch>`.

use super::compiler;
use crate::input::parse::neighbours::epoch;
use crate::schema::{Date, RunFacts, Timestamp};

const ANCHOR: &str = "/run/oneview_runs/";
const MICROS_A_DAY: i64 = 86_400_000_000;

pub(super) fn app(directory: &str) -> Option<&str> {
    directory.split_once(ANCHOR)?.0.rsplit('/').next()
}

fn phase_and_build(directory: &str) -> Option<(&str, &str)> {
    let mut folders = directory.split_once(ANCHOR)?.1.split('/');
    let is_name = |folder: &&str| !folder.is_empty() && !folder.starts_with("oneview_run_");
    Some((folders.next().filter(is_name)?, folders.next().filter(is_name)?))
}

fn directory_epoch(facts: &RunFacts) -> Option<Timestamp> {
    let mut folders = facts.run_directory.as_ref()?.rsplit('/');
    folders.find_map(|folder| epoch(folder.strip_prefix("oneview_run_")?))
}

/// The run's Universal Timestamp, if that and not the directory gave `started_at`.
pub(crate) fn stated_epoch(facts: &RunFacts) -> Option<Timestamp> {
    facts.started_at.filter(|&start| Some(start) != directory_epoch(facts))
}

/// Fills what the neighbours have left open.
pub(super) fn fill(facts: &mut RunFacts) {
    if let Some((phase, build)) = facts.run_directory.as_deref().and_then(phase_and_build) {
        facts.variant = Some(format!("{phase}/{build}"));
        facts.compiler =
            facts.compiler.take().or_else(|| compiler::of_build(build).map(str::to_owned));
    }
    facts.started_at = facts.started_at.or_else(|| directory_epoch(facts));
    let start_date = facts.started_at.map(|start| Date(start.0.div_euclid(MICROS_A_DAY) as i32));
    facts.run_date = facts.run_date.or(start_date);
}
