//! The tables. The commit, rewrites, `verify`, `ovq columns` and queries all go by this list.

use super::{
    FORMAT, FunctionRow, LoopRow, Metrics, NodeFacts, ProcessFacts, Record, RunFacts, Spec,
    ThreadFacts, ThreadFunctionRow, ViewMetrics, ViewSums,
};
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;

/// A table, by what one of its rows stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LakeTable {
    Runs,
    Nodes,
    Processes,
    Threads,
    Functions,
    ThreadFunctions,
    Loops,
}

struct Declaration {
    name: &'static str,
    /// What one row stands for.
    row_noun: &'static str,
    /// The columns that identify a row.
    key: &'static [&'static str],
    /// The lake format from which it is stored; `None` for a view of `threads`.
    stored_since: Option<u64>,
    /// Its columns besides those of the run.
    own_columns: fn() -> Vec<&'static Spec>,
}

impl LakeTable {
    pub const ALL: [Self; 7] = [
        Self::Runs,
        Self::Nodes,
        Self::Processes,
        Self::Threads,
        Self::Functions,
        Self::ThreadFunctions,
        Self::Loops,
    ];

    fn declaration(self) -> Declaration {
        match self {
            Self::Runs => Declaration {
                name: "runs",
                row_noun: "run",
                key: &["run_id"],
                stored_since: Some(1),
                own_columns: || Metrics::specs().collect(),
            },
            Self::Nodes => Declaration {
                name: "nodes",
                row_noun: "node of a run",
                key: &["run_id", "node"],
                stored_since: None,
                own_columns: || {
                    NodeFacts::specs()
                        .chain(ViewMetrics::specs())
                        .chain(ViewSums::specs())
                        .collect()
                },
            },
            Self::Processes => Declaration {
                name: "processes",
                row_noun: "process of a run",
                key: &["run_id", "node", "pid"],
                stored_since: None,
                own_columns: || {
                    let facts = NodeFacts::specs().chain(ProcessFacts::specs());
                    facts
                        .chain(ViewMetrics::specs())
                        .chain(ViewSums::specs())
                        .collect()
                },
            },
            Self::Threads => Declaration {
                name: "threads",
                row_noun: "thread of a run",
                key: &["run_id", "node", "pid", "tid"],
                stored_since: Some(1),
                own_columns: || {
                    NodeFacts::specs()
                        .chain(ProcessFacts::specs())
                        .chain(ThreadFacts::specs())
                        .collect()
                },
            },
            Self::Functions => Declaration {
                name: "functions",
                row_noun: "function of a run",
                key: &["run_id", "module", "function"],
                stored_since: Some(2),
                own_columns: || FunctionRow::specs().collect(),
            },
            Self::ThreadFunctions => Declaration {
                name: "thread_functions",
                row_noun: "function of a thread",
                key: &["run_id", "node", "pid", "tid", "module", "function"],
                stored_since: Some(2),
                own_columns: || ThreadFunctionRow::specs().collect(),
            },
            Self::Loops => Declaration {
                name: "loops",
                row_noun: "loop of a run",
                key: &["run_id", "module", "loop_id"],
                stored_since: Some(2),
                own_columns: || LoopRow::specs().collect(),
            },
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL
            .into_iter()
            .find(|table| table.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name);
            let hint = did_you_mean(name, names)
                .unwrap_or_else(|| format!("the tables are {}", names.join(", ")));
            Error::usage(format!("there is no table {}", quoted(name))).with_hint(hint)
        })
    }

    pub fn name(self) -> &'static str {
        self.declaration().name
    }

    pub fn row_noun(self) -> &'static str {
        self.declaration().row_noun
    }

    pub fn key(self) -> &'static [&'static str] {
        self.declaration().key
    }

    /// The tables that a part of this `format` has a file in.
    pub fn stored_in(format: u64) -> impl Iterator<Item = Self> {
        let is_stored = move |table: &Self| {
            table
                .declaration()
                .stored_since
                .is_some_and(|since| since <= format)
        };
        Self::ALL.into_iter().filter(is_stored)
    }

    pub fn stored() -> impl Iterator<Item = Self> {
        Self::stored_in(FORMAT)
    }

    pub fn is_stored(self) -> bool {
        Self::stored().any(|stored| stored == self)
    }

    /// The stored tables besides `threads` and `runs`.
    pub fn of_profile() -> impl Iterator<Item = Self> {
        Self::stored().filter(|table| table.is_of_profile())
    }

    /// Whether it stores only the id of its run, and its rows come from the function files.
    pub fn is_of_profile(self) -> bool {
        !matches!(
            self,
            Self::Runs | Self::Nodes | Self::Processes | Self::Threads
        )
    }

    /// Its columns as they are stored or written out. Those of a later format come last.
    pub fn columns(self) -> Vec<&'static Spec> {
        let run_columns = if self.is_of_profile() {
            1
        } else {
            RunFacts::COLUMNS.len()
        };
        let mut columns: Vec<_> = RunFacts::specs()
            .take(run_columns)
            .chain((self.declaration().own_columns)())
            .collect();
        columns.sort_by_key(|spec| spec.since);
        columns
    }

    /// The columns that a query can name: a profile table also has those of `runs`.
    pub fn query_columns(self) -> Vec<&'static Spec> {
        let mut columns = self.columns();
        if self.is_of_profile() {
            columns.extend(Self::Runs.columns().into_iter().skip(1));
        }
        columns
    }

    pub fn column(self, name: &str) -> Option<&'static Spec> {
        self.query_columns()
            .into_iter()
            .find(|spec| spec.name == name)
    }

    /// Whether the column has one value for a whole run, and so can be read from `runs`.
    pub fn takes_from_runs(self, name: &str) -> bool {
        self == Self::Runs
            || (self.declaration().own_columns)()
                .iter()
                .all(|spec| spec.name != name)
    }
}
