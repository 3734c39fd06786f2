//! Every table and column, declared once. The structs that hold them, the Parquet schemas, the
//! names in queries, `ovq columns`, docs/columns.md and schemas/ all derive from here.

mod arrays;
mod function_columns;
mod meaning;
mod metric_columns;
mod run_columns;
pub(crate) mod sets;
mod tables;
mod thread_columns;
mod value;

pub(crate) use function_columns::{FunctionRow, LoopRow, ThreadFunctionRow};
pub use meaning::Better;
pub(crate) use meaning::{Meaning, Role};
pub(crate) use metric_columns::{Metrics, ViewMetrics, ViewSums};
pub(crate) use run_columns::RunFacts;
pub(crate) use tables::LakeTable;
pub(crate) use thread_columns::{
    NodeFacts, ProcessFacts, Thread, ThreadArrays, ThreadFacts, ThreadsBuilder,
};
pub use value::Value;
pub(crate) use value::{Date, Field, MICROS_A_DAY, Timestamp, Type};

use std::sync::LazyLock;

/// The lake format that this release writes, and the newest that it reads.
pub(crate) const FORMAT: u64 = 5;

/// What users know of a column.
#[derive(Debug)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub ty: Type,
    pub meaning: Meaning,
    /// The lake format that it came with.
    pub since: u64,
    pub formula: Option<&'static str>,
    doc: &'static str,
}

/// The members of `summary`, as `ovq columns` lists them.
pub(crate) static SUMMARY: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let spec = |name: &str, doc: String| Spec {
        name: format!("summary.{name}").leak(),
        ty: Type::Text,
        meaning: Meaning::PLAIN,
        since: 2,
        formula: None,
        doc: doc.leak(),
    };
    let of_system = sets::SYSTEM_FACTS
        .iter()
        .map(|fact| match fact.titles.first() {
            Some(title) => spec(
                fact.name,
                format!("The machine's \"{title}\" in index.html."),
            ),
            None => spec(
                fact.name,
                format!("The machine's {} in local_vars.csv.", fact.variable),
            ),
        });
    let figures = sets::FIGURES
        .iter()
        .map(|fact| spec(fact.name, format!("The text of the column {}.", fact.name)));
    let local_time = "When the experiment began, by the clock of its machine.".to_owned();
    let function_wait =
        "The workers' summed waiting time by their functions, in a run without useful_s."
            .to_owned();
    of_system
        .chain(figures)
        .chain([spec(sets::LOCAL_TIME.name, local_time)])
        .chain([spec(sets::FUNCTION_WAIT, function_wait)])
        .collect()
});

impl Spec {
    pub fn description(&self) -> &'static str {
        self.doc.trim()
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

    /// Takes from `other` what is null here.
    fn fill_from(&mut self, other: &Self) {
        for column in Self::COLUMNS {
            if (column.get)(self).is_null() {
                (column.set)(self, (column.get)(other));
            }
        }
    }
}

/// Declares a [`Record`], as in `name: f64 as SECONDS => 2 = "formula"`. A field's doc comment
/// describes the column, `as` names its [`Meaning`], and `=>` the format that it came with, if
/// later than its table.
macro_rules! record {
    (struct $record:ident {
        $($(#[doc = $doc:literal])+
        $name:ident: $type:ty $(as $meaning:ident)? $(=> $since:literal)? $(= $formula:literal)?,)+
    }) => {
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $record {
            $($(#[doc = $doc])+ pub $name: $type,)+
        }

        impl super::Record for $record {
            const COLUMNS: &'static [super::Column<Self>] = &[$(super::Column {
                spec: super::Spec {
                    name: stringify!($name),
                    ty: <$type as super::Field>::TYPE,
                    meaning: [$(super::Meaning::$meaning,)? super::Meaning::PLAIN][0],
                    since: [$($since,)? 1][0],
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
