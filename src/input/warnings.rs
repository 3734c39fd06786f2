//! Warnings, told once for each kind however many reports earn them.

use super::app;
use crate::base::error::{Warning, counted};
use crate::schema::RunFacts;
use std::collections::BTreeMap;

const MOST_LINES: usize = 20;

/// For each kind: the first source and its message, and how many sources there are.
#[derive(Default)]
pub(crate) struct Warnings(BTreeMap<String, (String, String, usize)>);

impl Warnings {
    pub fn add(&mut self, source: &str, warnings: impl IntoIterator<Item = Warning>) {
        // Of one file's warnings of a kind the last stands, which in a scaling study is the largest
        // run's.
        let last: BTreeMap<_, _> =
            warnings.into_iter().map(|warning| (warning.kind, warning.message)).collect();
        for (kind, message) in last {
            let (first, told, count) = self.0.entry(kind).or_default();
            if *count == 0 || (source, &message) < (first, told) {
                (*first, *told) = (source.to_owned(), message);
            }
            *count += 1;
        }
    }

    pub fn lines(self) -> Vec<String> {
        let line = |(source, message, count): (String, String, usize)| match count {
            1 => format!("{source}: {message}"),
            _ => format!("{source}: {message} (likewise in {})", counted(count - 1, "more report")),
        };
        let untold = self.0.len().saturating_sub(MOST_LINES);
        let mut lines: Vec<_> = self.0.into_values().take(MOST_LINES).map(line).collect();
        lines.extend((untold > 0).then(|| format!("and {}", counted(untold, "more warning"))));
        lines
    }
}

/// Runs whose figures are right but do not mean what they seem to.
pub(super) fn misleading(facts: &RunFacts, title: Option<&str>) -> impl Iterator<Item = Warning> {
    let program = facts.executable.as_deref().map(app::file_name).or(title);
    let launcher = program.filter(|name| app::is_launcher(name)).map(|name| {
        let message = format!(
            "the launcher {name} was profiled in place of the program, so its ranks can \
             pass for threads; give it to MAQAO as --mpi-command"
        );
        Warning::new("launcher", message)
    });
    let crowded = facts
        .cpus_used
        .filter(|&cpus| facts.workers >= cpus.saturating_mul(2).max(4))
        .map(|cpus| {
            let (workers, cores) = (facts.workers, counted(cpus as usize, "core"));
            Warning::new(
                "cores",
                format!(
                    "{workers} workers shared {cores}, so time_s is far below the \
                     wall time; check the CPU binding"
                ),
            )
        });
    launcher.into_iter().chain(crowded)
}
