//! Every column, declared once. The structs that hold them, the Parquet schema, the query
//! language's names, `ovq columns`, docs/columns.md and schemas/ all derive from here.

mod metric_columns;
mod run_columns;
mod thread_columns;
mod value;

pub(crate) use metric_columns::{Metrics, ViewMetrics};
pub(crate) use run_columns::RunFacts;
pub(crate) use thread_columns::{NodeFacts, ProcessFacts, Thread};
pub use value::Value;
pub(crate) use value::{Date, Field, Timestamp, Type};

/// What users know of a column.
#[derive(Debug)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub ty: Type,
    pub formula: Option<&'static str>,
    doc: &'static str,
}

impl Spec {
    pub fn meaning(&self) -> &'static str {
        self.doc.trim()
    }

    /// Names end in their unit.
    pub fn unit(&self) -> Option<&'static str> {
        let units = [("_s", "s"), ("_pct", "%"), ("_core_h", "core hours")];
        units.iter().find(|(suffix, _)| self.name.ends_with(suffix)).map(|(_, unit)| *unit)
    }
}

/// A column, and the way to its field in `T`.
pub(crate) struct Column<T> {
    pub spec: Spec,
    pub get: fn(&T) -> Value<'_>,
    /// `None` if the value does not fit the field.
    pub set: fn(&mut T, Value<'_>) -> Option<()>,
}

/// A struct whose fields are columns.
pub(crate) trait Record: Default + 'static {
    const COLUMNS: &'static [Column<Self>];

    fn specs() -> impl Iterator<Item = &'static Spec> {
        Self::COLUMNS.iter().map(|column| &column.spec)
    }
}

/// Declares a [`Record`]. A field's doc comment is the column's meaning; `= "..."` its formula.
macro_rules! record {
    ($(#[$meta:meta])* struct $record:ident {
        $($(#[doc = $doc:literal])+ $name:ident: $type:ty $(= $formula:literal)?,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $record {
            $($(#[doc = $doc])+ pub $name: $type,)+
        }

        impl super::Record for $record {
            const COLUMNS: &'static [super::Column<Self>] = &[$(super::Column {
                spec: super::Spec {
                    name: stringify!($name),
                    ty: <$type as super::Field>::TYPE,
                    formula: [$(Some($formula),)? None][0],
                    doc: concat!($($doc),+),
                },
                get: |record| super::Field::to_value(&record.$name),
                set: |record, value| super::Field::from_value(value).map(|v| record.$name = v),
            },)+];
        }
    };
}
use record;

/// The four tables, from coarse to fine. `Runs` and `Threads` are stored; the others are views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Runs,
    Nodes,
    Processes,
    Threads,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Runs, Self::Nodes, Self::Processes, Self::Threads];

    pub fn name(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Nodes => "nodes",
            Self::Processes => "processes",
            Self::Threads => "threads",
        }
    }

    /// The columns that identify a row.
    pub fn key(self) -> &'static [&'static str] {
        &["run_id", "node", "pid", "tid"][..=self as usize]
    }

    pub fn columns(self) -> Vec<&'static Spec> {
        let (run, node, process) = (RunFacts::specs(), NodeFacts::specs(), ProcessFacts::specs());
        match self {
            Self::Runs => run.chain(Metrics::specs()).collect(),
            Self::Nodes => run.chain(node).chain(ViewMetrics::specs()).collect(),
            Self::Processes => run.chain(node).chain(process).chain(ViewMetrics::specs()).collect(),
            Self::Threads => run.chain(node).chain(process).chain(Thread::specs()).collect(),
        }
    }

    pub fn column(self, name: &str) -> Option<&'static Spec> {
        self.columns().into_iter().find(|spec| spec.name == name)
    }
}
