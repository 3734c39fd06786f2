//! Sorts runs into series, by their configuration or by the columns that the user has named.

use super::keys::{Layout, Machine, Problem};
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::query::Columns;
use crate::table::names;

/// The columns that show a run's problem, layout and machine.
const DEFAULT_COLUMNS: [&str; 6] = [
    "app",
    "hosts",
    "processes",
    "workers",
    "run_command",
    "dataset",
];
/// The columns that show the kind of a machine.
const KIND_COLUMNS: [&str; 2] = ["machine_kind", "nodes"];
const DIRECTORY_COLUMN: &str = "run_directory";

/// Runs with equal keys are one series.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum SeriesKey<'a> {
    Configuration(Problem<'a>, Layout, Machine<'a>),
    Cells(groups::Key<'a>),
}

/// Says which runs match.
#[derive(Clone)]
pub(crate) enum Matcher {
    /// Runs match on their problem, layout and machine, except for the `ignored` columns of those.
    Configuration { ignored: Vec<String> },
    /// Runs match on the user's columns, and on nothing else.
    Columns(Vec<String>),
}

impl Matcher {
    pub fn new(columns: Option<&Columns>) -> Self {
        match columns {
            Some(columns) => Self::Columns(columns.names()),
            None => Self::Configuration {
                ignored: Vec::new(),
            },
        }
    }

    /// Whether ovq chose the keys. Only then may it pool hosts, or join one series to another.
    pub fn is_default(&self) -> bool {
        matches!(self, Self::Configuration { .. })
    }

    /// A matcher for which runs may also differ in `columns`.
    pub fn ignoring(&self, columns: &[impl AsRef<str>]) -> Self {
        let mut columns: Vec<_> = columns
            .iter()
            .map(|column| column.as_ref().to_owned())
            .collect();
        match self {
            Self::Configuration { ignored } => {
                columns.extend_from_slice(ignored);
                Self::Configuration { ignored: columns }
            }
            Self::Columns(named) => {
                let kept = named.iter().filter(|name| !columns.contains(name));
                Self::Columns(kept.cloned().collect())
            }
        }
    }

    /// A matcher for which runs may be on any machine, of any kind.
    pub fn on_any_machine(&self) -> Self {
        self.ignoring(&["hosts"]).ignoring(&KIND_COLUMNS)
    }

    pub fn key<'a>(&self, run: &'a RunRow<'a>) -> SeriesKey<'a> {
        let ignored = match self {
            Self::Columns(columns) => return SeriesKey::Cells(groups::key(run, columns)),
            Self::Configuration { ignored } => ignored,
        };
        let mut problem = run.problem();
        let mut layout = run.layout();
        let mut machine = run.machine();
        for column in ignored {
            match column.as_str() {
                "app" => problem.app = "",
                "run_command" => problem.command = None,
                "dataset" => problem.dataset = None,
                "processes" => layout.processes = 0,
                "workers" => layout.workers = 0,
                "hosts" => machine.hosts = None,
                "machine_kind" => machine.kind.name = None,
                "nodes" => machine.kind.nodes = 0,
                _ => {}
            }
        }
        SeriesKey::Configuration(problem, layout, machine)
    }

    /// The columns in which a result shows the key of a series.
    pub fn columns(&self) -> Vec<String> {
        match self {
            Self::Columns(columns) => columns.clone(),
            Self::Configuration { ignored } => {
                let mut columns = names(&DEFAULT_COLUMNS);
                columns.retain(|column| !ignored.contains(column));
                columns
            }
        }
    }

    /// The runs that match, in the order in which each series first appears.
    pub fn gather<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a RunRow<'a>>,
    ) -> Vec<Vec<&'a RunRow<'a>>> {
        groups::gather(runs, |run| self.key(run))
    }

    /// Puts series in the order of their keys.
    pub fn sort(&self, series: &mut [Vec<&RunRow<'_>>]) {
        let mut columns = self.columns();
        if self.is_default() {
            columns.extend(names(&KIND_COLUMNS));
            columns.push(DIRECTORY_COLUMN.to_owned());
        }
        groups::sort(series, &columns);
    }
}

/// The `columns`, with as many more as it takes to tell some series apart. Each of `runs` stands for
/// one series.
pub(crate) fn distinguishing_keys(runs: &[&RunRow<'_>], mut columns: Vec<String>) -> Vec<String> {
    if runs.iter().any(|run| run.problem_directory.is_some()) {
        columns.push(DIRECTORY_COLUMN.to_owned());
    }
    let distinct = groups::gather(runs.iter().copied(), |run| groups::key(run, &columns)).len();
    if distinct < runs.len() {
        columns.extend(names(&KIND_COLUMNS));
    }
    columns
}
