//! Which type SQL gives to values that meet, and casts.

use super::refusal::{refused, unsupported};
use crate::base::error::{Error, Result};
use crate::query::engine::functions::{cast, time};
use crate::query::plan::{Comparison, Expr, Function, Kind, Scalar, Ty};
use sqlparser::ast::{DataType, ExactNumberInfo, TimezoneInfo};

/// The decimals that 64 bits have room for.
pub(super) const MOST_SCALE: u32 = 18;

pub(super) fn constant(expr: &Expr) -> Option<&Scalar> {
    match &expr.kind {
        Kind::Literal(value) => Some(value),
        _ => None,
    }
}

pub(super) fn constant_text<'e>(expr: &'e Expr, what: &str) -> Result<&'e str> {
    constant(expr)
        .and_then(|value| value.value().as_str())
        .ok_or_else(|| unsupported(&format!("{what} that is no constant text")))
}

pub(super) fn constant_integer(expr: &Expr, what: &str) -> Result<i64> {
    match constant(expr) {
        Some(Scalar::Int(number)) if expr.ty.is_integer() => Ok(*number),
        _ => Err(unsupported(&format!("{what} that is no constant integer"))),
    }
}

pub(super) fn constant_number(expr: &Expr, what: &str) -> Result<f64> {
    let number = constant(expr).and_then(|value| expr.ty.result_value(value.value()).as_f64());
    number.ok_or_else(|| unsupported(&format!("{what} that is no constant number")))
}

/// A quoted text takes the type of what it meets.
fn is_untyped(expr: &Expr) -> bool {
    expr.ty == Ty::Null || expr.ty == Ty::Text && matches!(constant(expr), Some(Scalar::Text(_)))
}

pub(super) fn wider(a: Ty, b: Ty) -> Result<Ty> {
    use Ty::*;
    Ok(match (a, b) {
        _ if a == b => a,
        (Null, other) | (other, Null) => other,
        (Int | Long | Bool, Int | Long | Bool) => Long,
        (Decimal(a), Decimal(b)) => Decimal(a.max(b)),
        (Decimal(scale), Int | Long) | (Int | Long, Decimal(scale)) => Decimal(scale),
        _ if a.is_number() && b.is_number() => Float,
        _ if a.is_time() && b.is_time() => Timestamp,
        _ => {
            return Err(refused(format!("{} and {} are mixed", a.sql_name(), b.sql_name()))
                .with_hint("make them alike with CAST"));
        }
    })
}

/// All as the one type that holds them.
pub(super) fn unified(exprs: Vec<Expr>) -> Result<(Vec<Expr>, Ty)> {
    let mut ty = Ty::Null;
    for expr in exprs.iter().filter(|expr| !is_untyped(expr)) {
        ty = wider(ty, expr.ty)?;
    }
    if ty == Ty::Null && exprs.iter().any(|expr| expr.ty == Ty::Text) {
        ty = Ty::Text;
    }
    if ty == Ty::Timestamp {
        refuse_doubtful_zone(&exprs)?;
    }
    Ok((exprs.into_iter().map(|expr| converted(expr, ty)).collect::<Result<_>>()?, ty))
}

/// DuckDB heeds the zone of a quoted time only against a timestamp that has a zone itself, as the
/// lake's do. One that is made from a date or a text may have none.
fn refuse_doubtful_zone(exprs: &[Expr]) -> Result<()> {
    let mut has_stored_time = false;
    for expr in exprs {
        expr.visit(&mut |part| {
            let is_stored = matches!(part.kind, Kind::Column(_) | Kind::Parameter(_));
            has_stored_time |= is_stored && part.ty == Ty::Timestamp;
        });
    }
    let mut texts = exprs.iter().filter_map(|expr| constant(expr)?.value().as_str());
    match texts.find(|text| time::has_offset(text)) {
        Some(text) if !has_stored_time => {
            Err(unsupported("a time with a zone, against one that may have none,")
                .with_hint(format!("write TIMESTAMPTZ '{text}' to have the zone count")))
        }
        _ => Ok(()),
    }
}

pub(super) fn compared(left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
    Ok(Expr::test(Kind::Compare(comparison), unified(vec![left, right])?.0))
}

/// A constant is converted at once, so that it stays one.
pub(super) fn converted(expr: Expr, to: Ty) -> Result<Expr> {
    match constant(&expr) {
        Some(value) if expr.ty != to => {
            Ok(Expr::literal(cast(value.value(), expr.ty, to, false)?, to))
        }
        _ => Ok(expr.cast(to)),
    }
}

pub(super) fn misfit(what: &str, ty: Ty) -> Error {
    refused(format!("{what} is not supported for {}", ty.sql_name()))
        .with_hint("give it another type with CAST")
}

/// `expr` as an argument of the type `to`, where SQL converts it unasked.
pub(super) fn as_argument(expr: Expr, to: Ty, what: &str) -> Result<Expr> {
    let fits = match to {
        Ty::Float => expr.ty.is_number(),
        Ty::Long => expr.ty.is_integer(),
        Ty::Timestamp => expr.ty.is_time(),
        Ty::Bool => expr.ty == Ty::Bool || expr.ty.is_number(),
        _ => expr.ty == to,
    };
    if fits || expr.ty == Ty::Null { converted(expr, to) } else { Err(misfit(what, expr.ty)) }
}

/// DuckDB spells a timestamp with or without its zone, which ovq does not tell apart.
pub(super) fn as_text(expr: Expr) -> Result<Expr> {
    if expr.ty == Ty::Timestamp {
        return Err(unsupported("a TIMESTAMP as text").with_hint("format it with strftime"));
    }
    converted(expr, Ty::Text)
}

/// A text as a TIMESTAMP, which has no zone and so drops the one that is written.
fn without_zone(text: Expr) -> Result<Expr> {
    match constant(&text).and_then(|value| value.value().as_str()) {
        Some(written) => converted(Expr::text(&time::without_zone(written)), Ty::Timestamp),
        None => Ok(Expr::call(Function::WithoutZone, [text], Ty::Text).cast(Ty::Timestamp)),
    }
}

/// `value`, or an error where a narrow `target` has no room for it.
fn within(value: Expr, target: &DataType, bits: Option<u32>) -> Expr {
    let range = match (target, bits) {
        (_, Some(bits)) => -1 << (bits - 1)..=(1 << (bits - 1)) - 1,
        (DataType::Decimal(digits) | DataType::Numeric(digits), _) => {
            let precision = match digits {
                ExactNumberInfo::Precision(precision)
                | ExactNumberInfo::PrecisionAndScale(precision, _) => *precision,
                ExactNumberInfo::None => 18,
            };
            let most =
                10_i64.checked_pow(precision.min(19) as u32).map_or(i64::MAX, |limit| limit - 1);
            -most..=most
        }
        _ => return value,
    };
    match constant(&value) {
        Some(Scalar::Int(number)) if range.contains(number) => value,
        Some(Scalar::Null) => value,
        _ => {
            let ty = value.ty;
            Expr::call(Function::Within(range, target.to_string()), [value], ty)
        }
    }
}

/// `CAST`, or with `or_null` `TRY_CAST`.
pub(super) fn explicit_cast(expr: Expr, target: &DataType, or_null: bool) -> Result<Expr> {
    use DataType as Sql;
    let (to, bits): (Ty, Option<u32>) = match target {
        Sql::Bool | Sql::Boolean => (Ty::Bool, None),
        Sql::TinyInt(None) => (Ty::Long, Some(8)),
        Sql::SmallInt(None) | Sql::Int2(None) => (Ty::Long, Some(16)),
        Sql::Int(None) | Sql::Integer(None) | Sql::Int4(None) => (Ty::Long, Some(32)),
        Sql::BigInt(None) | Sql::Int8(None) => (Ty::Long, None),
        Sql::Double(ExactNumberInfo::None) | Sql::DoublePrecision | Sql::Float8 => {
            (Ty::Float, None)
        }
        Sql::Decimal(digits) | Sql::Numeric(digits) if !or_null => match digits {
            ExactNumberInfo::None => (Ty::Decimal(3), None),
            ExactNumberInfo::Precision(_) => (Ty::Decimal(0), None),
            ExactNumberInfo::PrecisionAndScale(_, scale @ 0..=18) => {
                (Ty::Decimal(*scale as u32), None)
            }
            _ => return Err(unsupported(&format!("CAST to {target}"))),
        },
        Sql::Text
        | Sql::Varchar(_)
        | Sql::String(None)
        | Sql::Char(_)
        | Sql::CharacterVarying(_) => return as_text(expr),
        Sql::Date => (Ty::Date, None),
        Sql::Timestamp(None, _) | Sql::Datetime(None) => (Ty::Timestamp, None),
        Sql::Float(_) | Sql::Real | Sql::Float4 => {
            return Err(unsupported(&format!("CAST to {target}, which has 32 bits,"))
                .with_hint("write DOUBLE"));
        }
        _ => return Err(unsupported(&format!("CAST to {target}"))),
    };
    let from = expr.ty;
    if !matches!(from, Ty::Text | Ty::Null) && from.is_time() != to.is_time() {
        return Err(unsupported(&format!("CAST from {} to {}", from.sql_name(), to.sql_name())));
    }
    if !or_null {
        let is_zoneless = matches!(
            target,
            Sql::Timestamp(_, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone)
                | Sql::Datetime(_)
        );
        let value = if is_zoneless && from == Ty::Text {
            without_zone(expr)?
        } else {
            converted(expr, to)?
        };
        return Ok(within(value, target, bits));
    }
    if from == Ty::Text
        && to == Ty::Timestamp
        && !matches!(target, Sql::Timestamp(_, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone))
    {
        let text = Expr::call(Function::WithoutZone, [expr], Ty::Text);
        return Ok(Expr::call(Function::Cast { from, to, or_null }, [text], to));
    }
    let value = if from == to || from == Ty::Null || from.is_integer() && to.is_integer() {
        expr.cast(to)
    } else {
        Expr::call(Function::Cast { from, to, or_null }, [expr], to)
    };
    let Some(bits) = bits else { return Ok(value) };
    let limit = 1_i64 << (bits - 1);
    let within = [
        value.clone().compare(Comparison::AtLeast, Expr::long(-limit)),
        value.clone().compare(Comparison::Less, Expr::long(limit)),
    ];
    Ok(value.only_if(Expr::test(Kind::All, within)))
}
