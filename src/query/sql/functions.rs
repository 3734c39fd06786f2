//! SQL's functions of single values.

use super::operators::arithmetic;
use super::refusal::unsupported;
use super::types::{
    as_argument, as_text, compared, constant_integer, constant_text, converted, misfit, unified,
};
use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{
    Arithmetic, Comparison, Expr, Function, Kind, Math, Pattern, Scalar, Text, Ty, Unit,
};
use sqlparser::ast::BinaryOperator;

const TEXT: Ty = Ty::Text;
const LONG: Ty = Ty::Long;

/// The function; its names; its arguments, of which so many are needed; its result.
type TextFunction = (Text, &'static [&'static str], &'static [Ty], usize, Ty);

const OF_TEXT: [TextFunction; 20] = [
    (Text::Length, &["length", "len", "char_length", "character_length"], &[TEXT], 1, LONG),
    (Text::Bytes, &["strlen", "octet_length"], &[TEXT], 1, LONG),
    (Text::Bits, &["bit_length"], &[TEXT], 1, LONG),
    (Text::Position, &["strpos", "instr"], &[TEXT, TEXT], 2, LONG),
    (Text::StartsWith, &["starts_with", "prefix"], &[TEXT, TEXT], 2, Ty::Bool),
    (Text::EndsWith, &["ends_with", "suffix"], &[TEXT, TEXT], 2, Ty::Bool),
    (Text::Contains, &["contains"], &[TEXT, TEXT], 2, Ty::Bool),
    (Text::Lower, &["lower", "lcase"], &[TEXT], 1, TEXT),
    (Text::Upper, &["upper", "ucase"], &[TEXT], 1, TEXT),
    (Text::Trim, &["trim"], &[TEXT, TEXT], 1, TEXT),
    (Text::TrimLeft, &["ltrim"], &[TEXT, TEXT], 1, TEXT),
    (Text::TrimRight, &["rtrim"], &[TEXT, TEXT], 1, TEXT),
    (Text::Reverse, &["reverse"], &[TEXT], 1, TEXT),
    (Text::Replace, &["replace"], &[TEXT, TEXT, TEXT], 3, TEXT),
    (Text::Left, &["left"], &[TEXT, LONG], 2, TEXT),
    (Text::Right, &["right"], &[TEXT, LONG], 2, TEXT),
    (Text::Substring, &["substr", "substring"], &[TEXT, LONG, LONG], 2, TEXT),
    (Text::SplitPart, &["split_part"], &[TEXT, TEXT, LONG], 3, TEXT),
    (Text::PadLeft, &["lpad"], &[TEXT, LONG, TEXT], 2, TEXT),
    (Text::PadRight, &["rpad"], &[TEXT, LONG, TEXT], 2, TEXT),
];

const OF_ONE_FLOAT: [(&str, Math); 15] = [
    ("sqrt", Math::Sqrt),
    ("cbrt", Math::Cbrt),
    ("exp", Math::Exp),
    ("ln", Math::Ln),
    ("log10", Math::Log10),
    ("log2", Math::Log2),
    ("sin", Math::Sin),
    ("cos", Math::Cos),
    ("tan", Math::Tan),
    ("cot", Math::Cot),
    ("asin", Math::Asin),
    ("acos", Math::Acos),
    ("atan", Math::Atan),
    ("degrees", Math::Degrees),
    ("radians", Math::Radians),
];

const UNITS: [(Unit, &[&str]); 13] = [
    (Unit::Year, &["year", "years"]),
    (Unit::Quarter, &["quarter", "quarters"]),
    (Unit::Month, &["month", "months"]),
    (Unit::Week, &["week", "weeks", "weekofyear"]),
    (Unit::Day, &["day", "days", "dayofmonth"]),
    (Unit::Hour, &["hour", "hours"]),
    (Unit::Minute, &["minute", "minutes"]),
    (Unit::Second, &["second", "seconds"]),
    (Unit::DayOfWeek, &["dow", "dayofweek", "weekday"]),
    (Unit::IsoDayOfWeek, &["isodow"]),
    (Unit::DayOfYear, &["doy", "dayofyear"]),
    (Unit::IsoYear, &["isoyear"]),
    (Unit::Decade, &["decade", "decades"]),
];

pub(super) fn unit_called(name: &str) -> Result<Unit> {
    let found =
        UNITS.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    found
        .map(|(unit, _)| *unit)
        .ok_or_else(|| unsupported(&format!("the date part {}", quoted(name))))
}

pub(super) fn scalar(name: &str, arguments: Vec<Expr>) -> Result<Expr> {
    let count = arguments.len();
    if let Some((function, _, types, needed, result)) =
        OF_TEXT.iter().find(|(_, names, ..)| names.contains(&name))
        && (*needed..=types.len()).contains(&count)
    {
        let arguments = arguments
            .into_iter()
            .zip(*types)
            .map(|(argument, &ty)| as_argument(argument, ty, name));
        return Ok(Expr::call(
            Function::Text(*function),
            arguments.collect::<Result<Vec<_>>>()?,
            *result,
        ));
    }
    for family in [of_any, of_numbers, of_texts, of_times] {
        if let Some(expr) = family(name, &arguments)? {
            return Ok(expr);
        }
    }
    Err(unsupported(&format!(
        "the function {} of {}",
        quoted(name),
        crate::base::error::counted(count, "argument")
    )))
}

fn of_any(name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
    let alike = |kind, exprs: &[Expr]| {
        unified(exprs.to_vec()).map(|(operands, ty)| Expr::new(kind, operands, ty))
    };
    Ok(Some(match (name, arguments) {
        ("coalesce", [_, ..]) | ("ifnull", [_, _]) => alike(Kind::Coalesce, arguments)?,
        ("greatest", [_, ..]) => alike(Kind::Call(Function::Greatest), arguments)?,
        ("least", [_, ..]) => alike(Kind::Call(Function::Least), arguments)?,
        ("nullif", [value, other]) => {
            let is_equal = compared(value.clone(), Comparison::Equal, other.clone())?;
            Expr::new(Kind::Case, [is_equal, Expr::null(value.ty), value.clone()], value.ty)
        }
        ("if", [test, results @ ..]) if results.len() == 2 => {
            let (results, ty) = unified(results.to_vec())?;
            Expr::new(
                Kind::Case,
                [vec![as_argument(test.clone(), Ty::Bool, name)?], results].concat(),
                ty,
            )
        }
        _ => return Ok(None),
    }))
}

fn of_numbers(name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
    let math = |own: Math| {
        let floats =
            arguments.iter().map(|argument| as_argument(argument.clone(), Ty::Float, name));
        Ok::<_, Error>(Expr::call(
            Function::Math(own),
            floats.collect::<Result<Vec<_>>>()?,
            Ty::Float,
        ))
    };
    let number = |expr: &Expr| match expr.ty {
        Ty::Null => Ok(Expr::null(Ty::Long)),
        ty if ty.is_number() => Ok(expr.clone()),
        ty => Err(misfit(name, ty)),
    };
    Ok(Some(match (name, arguments) {
        (_, [_])
            if let Some((_, own)) = OF_ONE_FLOAT.into_iter().find(|(known, _)| *known == name) =>
        {
            math(own)?
        }
        ("log", [_]) => math(Math::Log10)?,
        ("log", [_, _]) => math(Math::Log)?,
        ("pow" | "power", [_, _]) => math(Math::Pow)?,
        ("atan2", [_, _]) => math(Math::Atan2)?,
        ("pi", []) => Expr::float(std::f64::consts::PI),
        ("mod", [a, b]) => arithmetic(a.clone(), &BinaryOperator::Modulo, b.clone())?,
        ("abs", [x]) => Expr::call(Function::Abs, [number(x)?], number(x)?.ty),
        ("sign", [x]) => Expr::call(Function::Sign, [number(x)?], Ty::Long),
        ("trunc", [x]) if x.ty.is_integer() => x.clone(),
        ("floor" | "ceil" | "ceiling" | "trunc", [x]) => {
            let whole = math(match name {
                "floor" => Math::Floor,
                "trunc" => Math::Trunc,
                _ => Math::Ceil,
            })?;
            if matches!(x.ty, Ty::Decimal(_)) { whole.cast(Ty::Decimal(0)) } else { whole }
        }
        ("round", [x]) => rounded(number(x)?, 0),
        ("round", [x, decimals]) => match constant_integer(decimals, "a number of decimals")? {
            decimals @ -18..=18 => rounded(number(x)?, decimals as i32),
            _ => return Err(unsupported("rounding to more than 18 digits")),
        },
        _ => return Ok(None),
    }))
}

fn rounded(number: Expr, decimals: i32) -> Expr {
    match number.ty {
        // First on its digits, so that it is rounded only once.
        Ty::Decimal(scale) if decimals < scale as i32 => {
            Expr::call(Function::Round(decimals - scale as i32), [number], Ty::Decimal(scale))
                .cast(Ty::Decimal(decimals.max(0) as u32))
        }
        Ty::Decimal(_) => number,
        ty => Expr::call(Function::Round(decimals), [number], ty),
    }
}

/// DuckDB's RE2 and the regex crate agree on the common syntax. Their classes such as `\w` differ
/// outside ASCII, so those are spelled out.
pub(super) fn regex(pattern: &Expr, flags: &str) -> Result<Pattern> {
    let mut own = match flags {
        "" | "c" => String::new(),
        "i" => "(?i)".to_owned(),
        _ => return Err(unsupported(&format!("the regular expression option {}", quoted(flags)))),
    };
    let mut characters = constant_text(pattern, "a regular expression")?.chars();
    while let Some(character) = characters.next() {
        match (character, characters.clone().next()) {
            ('\\', Some(escaped)) => {
                characters.next();
                own += &match escaped {
                    'd' => "[[:digit:]]".to_owned(),
                    'w' => "[[:word:]]".to_owned(),
                    's' => "[[:space:]]".to_owned(),
                    '<' | '>' => escaped.to_string(),
                    _ => format!("\\{escaped}"),
                };
            }
            _ => own.push(character),
        }
    }
    regex::Regex::new(&own).map(Pattern).map_err(|_| unsupported("this regular expression"))
}

fn of_texts(name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
    let text = |expr: &Expr| as_argument(expr.clone(), Ty::Text, name);
    let all_as_text = || arguments.iter().cloned().map(as_text).collect::<Result<Vec<_>>>();
    Ok(Some(match (name, arguments) {
        ("concat", [_, ..]) => Expr::call(Function::Text(Text::Concat), all_as_text()?, Ty::Text),
        ("concat_ws", [_, _, ..]) => {
            Expr::call(Function::Text(Text::ConcatWithSeparator), all_as_text()?, Ty::Text)
        }
        ("json_get", [object, key]) => Expr::call(
            Function::Member { is_empty_null: true },
            [text(object)?, text(key)?],
            Ty::Text,
        ),
        ("regexp_matches" | "regexp_like", [subject, pattern, flags @ ..]) if flags.len() <= 1 => {
            let flags = flags.first().map_or(Ok(""), |flags| constant_text(flags, "an option"))?;
            Expr::test(Kind::Matches(regex(pattern, flags)?), [text(subject)?])
        }
        ("regexp_extract", [subject, pattern, group @ ..]) if group.len() <= 1 => {
            let group = group.first().map_or(Ok(0), |group| constant_integer(group, "a group"))?;
            Expr::call(
                Function::ExtractMatch(regex(pattern, "")?, group as usize),
                [text(subject)?],
                Ty::Text,
            )
        }
        _ => return Ok(None),
    }))
}

/// A format whose fields chrono and DuckDB treat alike.
fn time_format(format: &Expr) -> Result<String> {
    let format = constant_text(format, "a format")?;
    let mut characters = format.chars();
    while characters.any(|character| character == '%') {
        match characters.next() {
            Some(field) if "YymdHIMSjaAbBuwGVUWp%".contains(field) => {}
            other => {
                return Err(unsupported(&format!("the format field %{}", other.unwrap_or(' '))));
            }
        }
    }
    Ok(format.to_owned())
}

fn of_times(name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
    let time = |expr: &Expr| as_argument(expr.clone(), Ty::Timestamp, name);
    let part = |part: &str, expr: &Expr| {
        if !part.eq_ignore_ascii_case("epoch") {
            return Ok::<_, Error>(Expr::call(
                Function::Extract(unit_called(part)?),
                [time(expr)?],
                Ty::Long,
            ));
        }
        let micros = time(expr)?.arithmetic(Arithmetic::Add, Expr::long(0), Ty::Long);
        Ok(micros.cast(Ty::Float).arithmetic(Arithmetic::Divide, Expr::float(1e6), Ty::Float))
    };
    let now = || Expr::literal(Scalar::Int(chrono::Utc::now().timestamp_micros()), Ty::Timestamp);
    Ok(Some(match (name, arguments) {
        (_, [expr]) if name == "epoch" || unit_called(name).is_ok() => part(name, expr)?,
        ("date_part" | "datepart", [unit, expr]) => {
            part(constant_text(unit, "a date part")?, expr)?
        }
        ("date_trunc" | "datetrunc", [unit, expr]) => Expr::call(
            Function::Truncate(unit_called(constant_text(unit, "a date part")?)?),
            [time(expr)?],
            Ty::Timestamp,
        ),
        ("strftime", [format, expr]) | ("strftime", [expr, format]) if format.ty == Ty::Text => {
            Expr::call(Function::Format(time_format(format)?), [time(expr)?], Ty::Text)
        }
        ("strptime", [text, format]) => Expr::call(
            Function::Parse(time_format(format)?),
            [as_argument(text.clone(), Ty::Text, name)?],
            Ty::Timestamp,
        ),
        ("date", [expr]) if expr.ty.is_time() || expr.ty == Ty::Text => {
            converted(expr.clone(), Ty::Date)?
        }
        ("now" | "current_timestamp", []) => now(),
        ("today" | "current_date", []) => converted(now(), Ty::Date)?,
        _ => return Ok(None),
    }))
}
