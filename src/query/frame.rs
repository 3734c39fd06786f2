//! A polars result as a [`Table`].

use crate::schema::{Type, Value};
use crate::table::{Grid, Table};
use polars::prelude::*;

struct Frame {
    columns: Vec<Series>,
    rows: usize,
}

pub(super) fn table(frame: DataFrame) -> PolarsResult<Table> {
    let rows = frame.height();
    let plain =
        frame.into_columns().into_iter().map(|column| plain(column.take_materialized_series()));
    let (types, columns): (Vec<_>, Vec<_>) =
        plain.collect::<PolarsResult<Vec<_>>>()?.into_iter().unzip();
    let names = columns.iter().map(|column| column.name().to_string());
    Ok(Table::new(names.zip(types).collect(), Frame { columns, rows }))
}

/// The column in one of ovq's types. What SQL can make besides, such as a list, becomes text.
fn plain(column: Series) -> PolarsResult<(Type, Series)> {
    let (ty, target) = match column.dtype() {
        DataType::Boolean => (Type::Bool, DataType::Boolean),
        DataType::Int32 => (Type::Int, DataType::Int32),
        DataType::Date => (Type::Date, DataType::Date),
        DataType::Datetime(_, zone) => {
            (Type::Timestamp, DataType::Datetime(TimeUnit::Microseconds, zone.clone()))
        }
        DataType::String | DataType::Null => (Type::Text, DataType::String),
        other if other.is_integer() => (Type::Long, DataType::Int64),
        other if other.is_float() => (Type::Float, DataType::Float64),
        _ => {
            let column = column.rechunk();
            let texts: StringChunked =
                column.iter().map(|value| (!value.is_null()).then(|| spelled(&value))).collect();
            return Ok((Type::Text, texts.into_series().with_name(column.name().clone())));
        }
    };
    Ok((ty, column.strict_cast(&target)?.rechunk()))
}

fn spelled(value: &AnyValue<'_>) -> String {
    match value {
        AnyValue::List(items) => format!(
            "[{}]",
            items.rechunk().iter().map(|item| spelled(&item)).collect::<Vec<_>>().join(", ")
        ),
        AnyValue::Float64(number) => Value::Float(*number).to_string(),
        AnyValue::Duration(count, unit) => format!("{count} {unit}"),
        other => other.str_value().into_owned(),
    }
}

impl Grid for Frame {
    fn len(&self) -> usize {
        self.rows
    }

    fn cell(&self, row: usize, column: usize) -> Value<'_> {
        match self.columns[column].get(row) {
            Ok(AnyValue::Boolean(truth)) => Value::Bool(truth),
            Ok(AnyValue::Int32(number)) => Value::Int(number.into()),
            Ok(AnyValue::Int64(number)) => Value::Int(number),
            Ok(AnyValue::Float64(number)) if number.is_finite() => Value::Float(number),
            Ok(AnyValue::String(text)) => Value::Text(text),
            Ok(AnyValue::Date(days)) => Value::Date(days),
            Ok(AnyValue::Datetime(micros, ..) | AnyValue::DatetimeOwned(micros, ..)) => {
                Value::Timestamp(micros)
            }
            _ => Value::Null,
        }
    }
}
