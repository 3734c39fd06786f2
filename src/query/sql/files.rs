//! The user's own tables: `read_parquet` and `read_csv`.

use super::refusal::unsupported;
use super::{Field, Reach, Relation};
use crate::base::error::{Error, Result, quoted};
use crate::lake::part::FileReader;
use crate::query::engine::functions::cast;
use crate::query::engine::type_of;
use crate::query::plan::{Pattern, Plan, Scalar, Step, Ty};
use crate::schema::Value;
use arrow_schema::DataType;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};
use std::path::{Path, PathBuf};

/// A CSV file is held in memory, at several times its size.
const MOST_CSV_BYTES: u64 = 256 << 20;

#[derive(Default)]
struct CsvOptions {
    header: Option<bool>,
    delimiter: Option<u8>,
    all_text: bool,
}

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
    let file = FileReader::at(path).map_err(|error| {
        let reason = std::error::Error::source(&error)
            .map_or("there is no such file".to_owned(), ToString::to_string);
        Error::input(format!("cannot be read as Parquet: {reason}"))
    })?;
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

fn csv(path: &Path, options: &CsvOptions) -> Result<Relation> {
    let unreadable = |cause| Error::input("cannot be read").because(cause);
    if std::fs::metadata(path).map_err(unreadable)?.len() > MOST_CSV_BYTES {
        return Err(unsupported(&format!("a CSV file of more than {} MiB", MOST_CSV_BYTES >> 20))
            .with_hint("convert it to Parquet"));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        return Err(Error::input("the file is not UTF-8").with_hint("save it as CSV UTF-8"));
    }
    let mut rows = records(&text, options.delimiter)?;
    let width = rows
        .first()
        .map(csv::StringRecord::len)
        .ok_or_else(|| Error::input("the file is empty"))?;
    let type_in = |rows: &[csv::StringRecord], at: usize| {
        column_type(rows.iter().map(|row| &row[at]).filter(|cell| !cell.is_empty()))
    };
    // The first row is a header unless it reads as the figures below it do.
    let below: Vec<_> = (0..width).map(|at| type_in(&rows[1..], at)).collect();
    let is_data = below.iter().any(|ty| *ty != Some(Ty::Text))
        && (0..width).all(|at| type_in(&rows, at) == below[at]);
    let titles = options.header.unwrap_or(!is_data).then(|| rows.remove(0));

    let (mut fields, mut types, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for at in 0..width {
        let title =
            titles.as_ref().map(|titles| titles[at].trim()).filter(|title| !title.is_empty());
        let ty = if options.all_text { Some(Ty::Text) } else { type_in(&rows, at) };
        let name = title.map_or_else(
            || format!("column{at:0digits$}", digits = (width - 1).max(1).ilog10() as usize + 1),
            str::to_owned,
        );
        fields.push(Field {
            reach: if ty.is_some() { Reach::Open } else { Reach::Unusable },
            ..Field::named(name)
        });
        let ty = *types.push_mut(ty.unwrap_or(Ty::Text));
        columns.push(rows.iter().map(|row| cell(&row[at], ty).unwrap_or_default()).collect());
    }
    Ok(Relation { plan: Plan::source(Step::Cells(columns), types), fields })
}

/// Split by the delimiter that gives every row the same, and the most, cells.
fn records(text: &str, delimiter: Option<u8>) -> Result<Vec<csv::StringRecord>> {
    let reader = |delimiter| {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(delimiter)
            .from_reader(text.as_bytes())
    };
    let width = |delimiter: &u8| {
        let rows: Result<Vec<_>, _> = reader(*delimiter).records().take(1000).collect();
        rows.ok().and_then(|rows| Some(rows.first()?.len())).unwrap_or(0)
    };
    let in_first_line = |delimiter: &u8| {
        text.lines().next().is_some_and(|line| line.contains(char::from(*delimiter)))
    };
    let found =
        delimiter.or_else(|| b"\t;|,".iter().copied().filter(in_first_line).max_by_key(width));
    let rows = reader(found.unwrap_or(b',')).records().collect::<Result<_, _>>();
    rows.map_err(|cause| {
        Error::input("the rows of the file have different numbers of cells").because(cause)
    })
}

fn cell(text: &str, ty: Ty) -> Option<Scalar> {
    match ty {
        _ if text.is_empty() => None,
        Ty::Text => Some(Scalar::text(text)),
        _ => cast(Value::Text(text), Ty::Text, ty, false).ok(),
    }
}

/// The narrowest type of all `cells`; `None` for dates in a form of which DuckDB guesses the order.
fn column_type<'c>(cells: impl Iterator<Item = &'c str> + Clone) -> Option<Ty> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = |text: &'c str| text.trim().trim_start_matches('-');
    // `007` is an id, and no number.
    let is_padded =
        |text: &'c str| matches!(unsigned(text).as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
    let is_date_like = |text: &str| {
        let numbers: Vec<_> =
            text.split([' ', 'T']).next().unwrap_or("").split(['-', '/', '.']).collect();
        matches!(numbers[..], [a, b, c] if [a, b, c].into_iter().all(is_digits) && b.len() <= 2 && a.len() + c.len() >= 4)
    };
    let is_iso = |text: &str| text.trim().find('-') == Some(4);
    let looks_like = |ty: Ty, text: &'c str| match ty {
        Ty::Bool => {
            !is_digits(text.trim()) && !["y", "n"].contains(&text.trim().to_lowercase().as_str())
        }
        Ty::Long => is_digits(unsigned(text)) && !is_padded(text),
        Ty::Float => !is_padded(text),
        Ty::Date => is_iso(text) && !text.contains(':'),
        _ => is_iso(text),
    };
    if cells.clone().next().is_none() {
        return Some(Ty::Text);
    }
    let holds_all =
        |ty: &Ty| cells.clone().all(|text| looks_like(*ty, text) && cell(text, *ty).is_some());
    let found =
        [Ty::Bool, Ty::Long, Ty::Float, Ty::Date, Ty::Timestamp].into_iter().find(holds_all);
    found.or_else(|| (!cells.clone().all(is_date_like)).then_some(Ty::Text))
}
