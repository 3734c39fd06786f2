//! Brings a result from DuckDB to ovq through Parquet, without changing any value.

use super::duckdb::{DuckDb, path_literal};
use super::failure::Failure;
use crate::base::error::{Doing, Result};
use crate::lake::part::FileReader;
use crate::schema::{LakeTable, Meaning, Type};
use crate::table::cells::type_of;
use crate::table::{Heading, Table};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, TimestampMicrosecondType, TimestampNanosecondType,
};
use arrow_array::{Array, ArrayRef, RecordBatch, make_array};
use arrow_schema::{DataType, Field, TimeUnit};
use chrono::{DateTime, NaiveDate};
use regex::{Captures, Regex};
use serde_json::Value as Json;
use std::path::Path;
use std::sync::LazyLock;

const READ: &str = "read DuckDB's result";

/// A float64 holds every decimal number of 15 digits, and every power of ten up to the 22nd.
const FLOAT_DIGITS: u32 = 15;
const FLOAT_DECIMALS: i8 = 22;

/// The type in which a column of DuckDB's type `ty` reaches ovq unchanged, and as one of ovq's own
/// types where it can. DuckDB would write a HUGEINT, such as any sum of integers, as a float.
fn exact_type(ty: &str) -> String {
    match ty {
        "TINYINT" | "SMALLINT" | "INTEGER" | "UTINYINT" | "USMALLINT" | "UINTEGER" => {
            "BIGINT".into()
        }
        "UBIGINT" => "DECIMAL(38, 0)".into(),
        "FLOAT" => "DOUBLE".into(),
        "TIMESTAMP" | "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP WITH TIME ZONE" => {
            "TIMESTAMPTZ".into()
        }
        _ => with_exact_parts(ty),
    }
}

/// Replaces each type that Parquet would change, also inside a list or a struct.
fn with_exact_parts(ty: &str) -> String {
    /// It also matches names in quotes, so that no type is found inside them.
    static INEXACT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let types =
            "U?HUGEINT|TIME(STAMP)? WITH TIME ZONE|INTERVAL|UUID|BIT|BIGNUM|VARIANT|GEOMETRY";
        Regex::new(&format!(r#""[^"]*"|'[^']*'|\b({types})\b"#)).ok()
    });
    match INEXACT.as_ref() {
        Some(inexact) => inexact.replace_all(ty, exact_part).into(),
        None => ty.into(),
    }
}

fn exact_part(found: &Captures<'_>) -> String {
    match &found[0] {
        "HUGEINT" | "UHUGEINT" => "DECIMAL(38, 0)".to_owned(),
        "TIMESTAMP WITH TIME ZONE" => "TIMESTAMP".to_owned(),
        name if name.starts_with(['"', '\'']) && name != "\"NULL\"" => name.to_owned(),
        _ => "VARCHAR".to_owned(),
    }
}

/// An item of a SELECT for the column at `index`, which may be cast to a `new_type`.
fn select_item(index: usize, name: &str, new_type: Option<&str>) -> String {
    let position = index + 1;
    let name = name.replace('"', "\"\"");
    match new_type {
        Some(new_type) => format!("#{position}::{new_type} AS \"{name}\""),
        None => format!("#{position} AS \"{name}\""),
    }
}

/// The items of a SELECT, for the columns that DESCRIBE has listed.
pub(super) fn exact_columns(description: &[Json]) -> String {
    let mut items = Vec::new();
    for (index, column) in description.iter().enumerate() {
        let name = column["column_name"].as_str().unwrap_or("");
        let ty = column["column_type"].as_str().unwrap_or("");
        let new_type = Some(exact_type(ty)).filter(|exact| exact != ty);
        items.push(select_item(index, name, new_type.as_deref()));
    }
    items.join(", ")
}

/// One column of the result, with an array for each batch.
struct Column {
    name: String,
    data_type: DataType,
    arrays: Vec<ArrayRef>,
}

impl Column {
    fn new(field: &Field, arrays: Vec<ArrayRef>) -> Self {
        Self {
            name: field.name().clone(),
            data_type: field.data_type().clone(),
            arrays,
        }
    }

    /// Turns decimals into int64 or float64, if that type holds every one of them.
    fn simplify_decimals(&mut self) -> Result<()> {
        let (plain_type, largest) = match self.data_type {
            DataType::Decimal128(_, 0) => (DataType::Int64, i64::MAX as u128),
            DataType::Decimal128(_, ..=FLOAT_DECIMALS) => {
                (DataType::Float64, 10_u128.pow(FLOAT_DIGITS))
            }
            _ => return Ok(()),
        };
        let fits = self
            .arrays
            .iter()
            .flat_map(|array| array.as_primitive::<Decimal128Type>())
            .flatten()
            .all(|digits| digits.unsigned_abs() <= largest);
        if fits {
            for array in &mut self.arrays {
                *array = arrow_cast::cast(array, &plain_type).doing(READ)?;
            }
            self.data_type = plain_type;
        }
        Ok(())
    }

    /// A column with the name and the type of one of the lake's is rounded and coloured like it.
    fn heading(&self) -> Heading {
        let Some(ty) = type_of(&self.data_type) else {
            return Heading {
                foreign_type: Some(self.data_type.clone()),
                ..Heading::new(&self.name, Type::Text, Meaning::PLAIN)
            };
        };
        let meaning = LakeTable::ALL
            .into_iter()
            .find_map(|table| table.column(&self.name))
            .filter(|spec| spec.ty == ty)
            .map_or(Meaning::PLAIN, |spec| spec.meaning);
        Heading::new(&self.name, ty, meaning)
    }

    fn has_endless_date(&self) -> bool {
        self.arrays.iter().any(has_endless_date)
    }
}

/// Whether `array` holds, at any depth, a date or a time that only DuckDB can write, such as
/// `infinity`. In Parquet that is just a very large number.
fn has_endless_date(array: &ArrayRef) -> bool {
    match array.data_type() {
        DataType::Date32 => {
            let mut dates = array.as_primitive::<Date32Type>().iter().flatten();
            dates.any(|days| NaiveDate::from_epoch_days(days).is_none())
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            let times = array.as_primitive::<TimestampMicrosecondType>();
            let mut times = times.iter().flatten();
            times.any(|micros| DateTime::from_timestamp_micros(micros).is_none())
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            let times = array.as_primitive::<TimestampNanosecondType>();
            let mut times = times.iter().flatten();
            times.any(|nanos| nanos.saturating_abs() == i64::MAX)
        }
        _ => {
            let data = array.to_data();
            let mut children = data.child_data().iter().cloned().map(make_array);
            children.any(|child| has_endless_date(&child))
        }
    }
}

fn read_columns(path: &Path) -> Result<Vec<Column>> {
    let file = FileReader::from_location(path)?;
    let batches: Vec<_> = file
        .batches(file.all_groups(), None)
        .collect::<Result<_>>()?;
    let mut columns = Vec::new();
    for (index, field) in file.schema().fields().iter().enumerate() {
        let arrays = batches.iter().map(|batch| batch.column(index).clone());
        columns.push(Column::new(field, arrays.collect()));
    }
    Ok(columns)
}

/// The `columns` of the file at `path` again, with DuckDB's text for those with an endless date.
fn with_endless_dates_as_text(
    duckdb: &DuckDb<'_>,
    path: &Path,
    columns: &[Column],
) -> Result<Vec<Column>> {
    let items = columns.iter().enumerate().map(|(index, column)| {
        let new_type = column.has_endless_date().then_some("VARCHAR");
        select_item(index, &column.name, new_type)
    });
    let copy = duckdb.folder().join("result-with-texts.parquet");
    let script = format!(
        "SET TimeZone = 'UTC';\n\
        COPY (SELECT {} FROM read_parquet({}, hive_partitioning = false)) TO {};\n",
        itertools::join(items, ", "),
        path_literal(path),
        path_literal(&copy)
    );
    duckdb.run(&script)?.map_err(Failure::into_error)?;
    read_columns(&copy)
}

/// Reads the file that `duckdb` has written.
pub(super) fn read(duckdb: &DuckDb<'_>, path: &Path) -> Result<Table> {
    let mut columns = read_columns(path)?;
    if columns.iter().any(Column::has_endless_date) {
        columns = with_endless_dates_as_text(duckdb, path, &columns)?;
    }
    for column in &mut columns {
        column.simplify_decimals()?;
    }
    let batch_count = columns.first().map_or(0, |column| column.arrays.len());
    let mut batches = Vec::new();
    for index in 0..batch_count {
        let arrays = columns
            .iter()
            .map(|column| (&column.name, column.arrays[index].clone()));
        batches.push(RecordBatch::try_from_iter(arrays).doing(READ)?);
    }
    let headings = columns.iter().map(Column::heading).collect();
    Ok(Table::new(headings, batches))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inexact_types_are_replaced_inside_others_but_not_in_names() {
        assert_eq!(exact_type("HUGEINT"), "DECIMAL(38, 0)");
        assert_eq!(
            exact_type(r#"STRUCT("a HUGEINT" HUGEINT[], b INTERVAL, c INTEGER)"#),
            r#"STRUCT("a HUGEINT" DECIMAL(38, 0)[], b VARCHAR, c INTEGER)"#
        );
        assert_eq!(exact_type("ENUM('BIT')"), "ENUM('BIT')");
    }
}
