//! The user's own tables: `read_parquet` and `read_csv`.

use super::csv_file::{CsvOptions, csv};
use super::refusal::unsupported;
use super::{Field, Reach, Relation};
use crate::base::error::{Error, Result, quoted};
use crate::lake::part::{FileReader, as_input_error};
use crate::query::engine::type_of;
use crate::query::plan::{Pattern, Plan, Step, Ty};
use arrow_schema::DataType;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};
use std::path::{Path, PathBuf};

/// `FROM 'jobs.csv'`.
pub(super) fn by_extension(path: &str) -> Option<Result<Relation>> {
    match Path::new(path).extension()?.to_str()?.to_lowercase().as_str() {
        "parquet" => Some(all_of(path, parquet)),
        "csv" | "tsv" => Some(all_of(path, |path| csv(path, &CsvOptions::default()))),
        _ => None,
    }
}

pub(super) fn call(function: &str, arguments: &[FunctionArg]) -> Result<Relation> {
    let Some((FunctionArg::Unnamed(FunctionArgExpr::Expr(ast::Expr::Value(path))), options)) =
        arguments.split_first()
    else {
        return Err(unsupported(&format!("{} of anything but one path", quoted(function))));
    };
    let path = path.value.clone().into_string().unwrap_or_default();
    match function.to_lowercase().as_str() {
        "read_parquet" | "parquet_scan" if options.is_empty() => all_of(&path, parquet),
        "read_csv" | "read_csv_auto" => {
            let options = csv_options(options)?;
            all_of(&path, |path| csv(path, &options))
        }
        _ => Err(unsupported(&format!(
            "the table function {} with these arguments",
            quoted(function)
        ))),
    }
}

fn csv_options(arguments: &[FunctionArg]) -> Result<CsvOptions> {
    let mut options = CsvOptions::default();
    for argument in arguments {
        let text = argument.to_string();
        let (name, value) = text.split_once('=').unwrap_or((&text, ""));
        let (name, value) = (
            name.trim_end_matches([' ', ':']).to_lowercase(),
            value.trim_start_matches(['>', ' ']),
        );
        match (name.as_str(), value.to_lowercase().parse::<bool>(), value.as_bytes()) {
            ("header", Ok(has_header), _) => options.header = Some(has_header),
            ("all_varchar", Ok(all_text), _) => options.all_text = all_text,
            ("delim" | "sep", _, [b'\'', delimiter, b'\'']) => options.delimiter = Some(*delimiter),
            ("delim" | "sep", _, br"'\t'") => options.delimiter = Some(b'\t'),
            _ => {
                return Err(unsupported(&format!("the option {} of read_csv", quoted(&text)))
                    .with_hint("ovq has header, delim and all_varchar"));
            }
        }
    }
    Ok(options)
}

/// The rows of the files that `pattern` names, with `*` in the last part of the path.
fn all_of(pattern: &str, read: impl Fn(&Path) -> Result<Relation>) -> Result<Relation> {
    let mut relations = Vec::new();
    for path in paths(pattern)? {
        relations.push(read(&path).map_err(|error| error.in_file(path.display()))?);
    }
    let layout = |relation: &Relation| {
        (
            relation.fields.iter().map(|field| field.name.clone()).collect::<Vec<_>>(),
            relation.plan.types.clone(),
        )
    };
    let Some(first) = relations.first() else {
        return Err(Error::input(format!("no file matches {}", quoted(pattern))));
    };
    if relations.iter().any(|relation| layout(relation) != layout(first)) {
        return Err(unsupported("reading files with different columns or types as one"));
    }
    let (fields, types) = (first.fields.clone(), first.plan.types.clone());
    Ok(Relation {
        plan: Plan::append(relations.into_iter().map(|relation| relation.plan).collect(), types),
        fields,
    })
}

fn paths(pattern: &str) -> Result<Vec<PathBuf>> {
    let (folder, name) = pattern.rsplit_once('/').map_or((".", pattern), |(folder, name)| {
        (if folder.is_empty() { "/" } else { folder }, name)
    });
    if folder.contains('*') {
        return Err(unsupported("a * in the name of a folder"));
    }
    if !name.contains('*') {
        return Ok(vec![pattern.into()]);
    }
    let like = name.replace('!', "!!").replace('%', "!%").replace('_', "!_").replace('*', "%");
    let fits =
        Pattern::like(&like, Some('!')).ok_or_else(|| unsupported("this pattern of files"))?;
    let names = crate::lake::store::open(Path::new(folder))?.list("")?;
    Ok(names
        .iter()
        .filter(|name| fits.0.is_match(name))
        .map(|name| Path::new(folder).join(name))
        .collect())
}

fn parquet(path: &Path) -> Result<Relation> {
    let file = FileReader::at(path).map_err(as_input_error)?;
    let (mut fields, mut types) = (Vec::new(), Vec::new());
    for field in file.schema().fields() {
        // DuckDB computes with a FLOAT in 32 bits.
        let ty = type_of(field.data_type()).filter(|_| *field.data_type() != DataType::Float32);
        fields.push(Field {
            reach: if ty.is_some() { Reach::Open } else { Reach::Unusable },
            ..Field::named(field.name())
        });
        types.push(ty.unwrap_or(Ty::Null));
    }
    Ok(Relation { plan: Plan::source(Step::Parquet(path.to_owned()), types), fields })
}
