//! A result's way from DuckDB through Parquet, on which no value may change.

use crate::base::error::{Doing, Result};
use crate::lake::part::FileReader;
use crate::schema::{LakeTable, Meaning, Type};
use crate::table::cells::type_of;
use crate::table::{Heading, Table};
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;
use regex::{Captures, Regex};
use serde_json::Value as Json;
use std::path::Path;
use std::sync::LazyLock;

const READ: &str = "read DuckDB's result";

/// The type in which a column of DuckDB's type `ty` reaches ovq unchanged, and as one of ovq's own
/// types where it can. DuckDB would write a HUGEINT, such as any sum of integers, as a float.
fn exact_type(ty: &str) -> String {
    /// Names in quotes are matched so that they are passed over.
    static INEXACT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let types =
            "U?HUGEINT|TIME(STAMP)? WITH TIME ZONE|INTERVAL|UUID|BIT|BIGNUM|VARIANT|GEOMETRY";
        Regex::new(&format!(r#""[^"]*"|'[^']*'|\b({types})\b"#)).ok()
    });
    let replacement = |found: &Captures<'_>| match &found[0] {
        "HUGEINT" | "UHUGEINT" => "DECIMAL(38, 0)".to_owned(),
        "TIMESTAMP WITH TIME ZONE" => "TIMESTAMP".to_owned(),
        quoted if quoted.starts_with(['"', '\'']) && quoted != "\"NULL\"" => quoted.to_owned(),
        _ => "VARCHAR".to_owned(),
    };
    match ty {
        "TINYINT" | "SMALLINT" | "INTEGER" | "UTINYINT" | "USMALLINT" | "UINTEGER" => {
            "BIGINT".into()
        }
        "UBIGINT" => "DECIMAL(38, 0)".into(),
        "FLOAT" => "DOUBLE".into(),
        "TIMESTAMP" | "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP WITH TIME ZONE" => {
            "TIMESTAMPTZ".into()
        }
        _ => INEXACT
            .as_ref()
            .map_or(ty.into(), |types| types.replace_all(ty, replacement).into()),
    }
}

/// The items of a SELECT, for the columns that DESCRIBE has listed.
pub(super) fn exact_columns(described: &[Json]) -> String {
    let item = |(column, place): (&Json, usize)| {
        let [name, ty] =
            ["column_name", "column_type"].map(|key| column[key].as_str().unwrap_or(""));
        let (exact, name) = (exact_type(ty), name.replace('"', "\"\""));
        let cast = if exact == ty {
            String::new()
        } else {
            format!("::{exact}")
        };
        format!("#{place}{cast} AS \"{name}\"")
    };
    described
        .iter()
        .zip(1..)
        .map(item)
        .collect::<Vec<_>>()
        .join(", ")
}

/// int64 or float64, if that holds each of the decimals.
fn plain_type(decimals: &[ArrayRef], scale: i8) -> Option<DataType> {
    let (ty, most) = match scale {
        0 => (DataType::Int64, i64::MAX as u128),
        ..=22 => (DataType::Float64, 10_u128.pow(15)),
        _ => return None,
    };
    let mut digits = decimals
        .iter()
        .flat_map(|array| array.as_primitive::<Decimal128Type>())
        .flatten();
    digits
        .all(|digits| digits.unsigned_abs() <= most)
        .then_some(ty)
}

/// A column that is named and typed as one of the lake's is rounded and coloured as that is.
fn heading(name: &str, data_type: &DataType) -> Heading {
    let Some(ty) = type_of(data_type) else {
        return Heading {
            foreign_type: Some(data_type.clone()),
            ..Heading::new(name, Type::Text, Meaning::PLAIN)
        };
    };
    let spec = LakeTable::ALL
        .into_iter()
        .find_map(|table| table.column(name));
    let spec = spec.filter(|spec| spec.ty == ty);
    Heading::new(name, ty, spec.map_or(Meaning::PLAIN, |spec| spec.meaning))
}

pub(super) fn read(path: &Path) -> Result<Table> {
    let file = FileReader::at(path)?;
    let batches: Vec<_> = file
        .batches(file.all_groups(), None)
        .collect::<Result<_>>()?;
    let (mut headings, mut columns) = (Vec::new(), Vec::new());
    for (at, field) in file.schema().fields().iter().enumerate() {
        let mut arrays: Vec<_> = batches
            .iter()
            .map(|batch| batch.column(at).clone())
            .collect();
        let mut ty = field.data_type().clone();
        if let DataType::Decimal128(_, scale) = ty
            && let Some(plain) = plain_type(&arrays, scale)
        {
            let cast = arrays.iter().map(|array| arrow_cast::cast(array, &plain));
            (arrays, ty) = (cast.collect::<Result<_, _>>().doing(READ)?, plain);
        }
        headings.push(heading(field.name(), &ty));
        columns.push((field.name(), arrays));
    }
    let batch = |at: usize| {
        RecordBatch::try_from_iter(
            columns
                .iter()
                .map(|(name, arrays)| (name, arrays[at].clone())),
        )
    };
    Ok(Table::new(
        headings,
        (0..batches.len())
            .map(batch)
            .collect::<Result<_, _>>()
            .doing(READ)?,
    ))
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
