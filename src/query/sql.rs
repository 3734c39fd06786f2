//! polars SQL over the four tables.

use super::cursor::Cursor;
use super::functions::{long, members};
use super::tables::Tables;
use crate::base::error::{Error, Result, quoted};
use crate::schema::{Level, Type};
use crate::base::suggest::did_you_mean;
use crate::table::Table;
use polars::prelude::udf::UserDefinedFunction;
use polars::prelude::*;
use polars_sql::function_registry::{FunctionOptions, FunctionRegistry};
use polars_sql::{SQLContext, extract_table_identifiers};

/// polars would answer these with a changed copy of the table, as if it had changed the lake.
const CHANGES: [&str; 7] = ["insert", "update", "delete", "create", "drop", "truncate", "alter"];

/// polars SQL cannot read JSON, so `json_get(tags, 'branch')` is added.
const JSON_GET: &str = "json_get";

const ANY_COLUMN: &str = "`ovq columns` lists them; text goes in 'single quotes', \
    and a tag is json_get(tags, 'NAME')";

pub(super) fn run(statement: &str, tables: &Tables<'_>) -> Result<Table> {
    if CHANGES.iter().any(|verb| Cursor::new(statement).eat_words(verb)) {
        return Err(Error::usage("SQL only reads the lake")
            .with_hint("write a SELECT; `ovq remove` deletes runs"));
    }
    let named = tables.guard(|| extract_table_identifiers(statement, false, true))?;
    let mut context = SQLContext::new().with_function_registry(Arc::new(Functions));
    for name in &named {
        let Some(level) =
            Level::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name))
        else {
            continue;
        };
        // polars would let a sum of int32 wrap around.
        let narrow = level.columns().into_iter().filter(|spec| spec.ty == Type::Int);
        context.register(
            name,
            tables
                .get(level)?
                .with_columns(narrow.map(|spec| long(col(spec.name))).collect::<Vec<_>>()),
        );
    }
    let planned = tables.guard(|| {
        let mut plan = context.execute(statement)?;
        plan.collect_schema().map(|_| plan)
    });
    tables.table(planned.map_err(|error| clarify(error, statement))?)
}

/// Turns polars' message about an unknown name into one with a caret and a suggestion.
fn clarify(error: Error, statement: &str) -> Error {
    let message = error.message();
    let between = |start: &str, end: char| Some(message.split_once(start)?.1.split_once(end)?.0);
    let (name, noun, hint) = if let Some(name) = between("unable to find column \"", '"') {
        let home = Level::ALL.into_iter().find(|level| level.column(name).is_some());
        let all = Level::ALL.into_iter().flat_map(Level::columns).map(|spec| spec.name);
        let hint = home
            .map(|home| format!("`{name}` is in the table {}", home.name()))
            .or_else(|| did_you_mean(name, all));
        (name, "column", hint.unwrap_or(ANY_COLUMN.into()))
    } else if let Some(name) = between("relation '", '\'') {
        let hint = did_you_mean(name, Level::ALL.map(Level::name));
        (name, "table", hint.unwrap_or("the tables are runs, nodes, processes and threads".into()))
    } else {
        return error;
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |at: &usize| {
        !statement[..*at].ends_with(is_word) && !statement[at + name.len()..].starts_with(is_word)
    };
    let error = Error::usage(format!("there is no {noun} {} here", quoted(name))).with_hint(hint);
    let at = statement.match_indices(name).map(|(at, _)| at).find(stands_alone);
    at.into_iter().fold(error, |error, at| error.pointing_at(statement, at..at + name.len()))
}

struct Functions;

impl FunctionRegistry for Functions {
    fn register(&mut self, name: &str, _: UserDefinedFunction) -> PolarsResult<()> {
        polars_bail!(SQLInterface: "cannot register {name}")
    }

    fn get_udf(&self, name: &str) -> PolarsResult<Option<UserDefinedFunction>> {
        let function = BaseColumnUdf::new(
            |arguments: &mut [Column]| match arguments {
                [objects, key] if key.len() <= 1 || key.n_unique()? == 1 => {
                    members(objects, key.str()?.iter().flatten().next().unwrap_or(""))
                }
                _ => polars_bail!(SQLSyntax: "write it as {JSON_GET}(tags, 'NAME')"),
            },
            |_: &Schema, fields: &[Field]| {
                Ok(Field::new(
                    fields.first().map_or(JSON_GET.into(), |field| field.name().clone()),
                    DataType::String,
                ))
            },
        );
        let function = UserDefinedFunction {
            options: FunctionOptions::elementwise(),
            ..UserDefinedFunction::new(JSON_GET.into(), function)
        };
        Ok(self.contains(name).then_some(function))
    }

    fn contains(&self, name: &str) -> bool {
        name == JSON_GET
    }
}
