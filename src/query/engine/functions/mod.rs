//! The functions of single values, each with DuckDB's meaning. Where DuckDB fails, so do they.

mod cast;
mod text;
pub(crate) mod time;

pub(crate) use cast::{cast, decimal_digits};

use crate::base::error::{Error, Result};
use crate::query::plan::{Arithmetic, Function, Math, Scalar, Text, order};
use crate::schema::Value;

pub(super) fn overflow() -> Error {
    Error::usage("a whole number has grown past 64 bits")
        .with_hint("compute it as a float, as by multiplying with 1e0 first")
}

pub(super) fn integer_arithmetic(
    operator: Arithmetic,
    a: Value<'_>,
    b: Value<'_>,
) -> Result<Scalar> {
    let (Value::Int(a), Value::Int(b)) = (a, b) else { return Ok(Scalar::Null) };
    let result = match operator {
        Arithmetic::Divide | Arithmetic::Remainder if b == 0 => return Ok(Scalar::Null),
        Arithmetic::Add => a.checked_add(b),
        Arithmetic::Subtract => a.checked_sub(b),
        Arithmetic::Multiply => a.checked_mul(b),
        Arithmetic::Divide => a.checked_div(b),
        Arithmetic::Remainder => a.checked_rem(b),
    };
    result.map(Scalar::Int).ok_or_else(overflow)
}

pub(super) fn call(function: &Function, values: &[Value<'_>]) -> Result<Scalar> {
    let known = || values.iter().copied().filter(|value| !value.is_null());
    match function {
        Function::Greatest => {
            return Ok(known().max_by(|&a, &b| order(a, b)).map_or(Scalar::Null, Scalar::from));
        }
        Function::Least => {
            return Ok(known().min_by(|&a, &b| order(a, b)).map_or(Scalar::Null, Scalar::from));
        }
        Function::Text(Text::Concat) => return Ok(text::joined(Some(""), values)),
        Function::Text(Text::ConcatWithSeparator) => {
            return Ok(text::joined(values[0].as_str(), &values[1..]));
        }
        _ if known().count() < values.len() => return Ok(Scalar::Null),
        _ => {}
    }
    Ok(match (function, values[0]) {
        (Function::Cast { from, to, or_null }, value) => cast::cast(value, *from, *to, *or_null)?,
        (Function::WithoutZone, Value::Text(text)) => Scalar::text(time::without_zone(text)),
        (Function::Finite, Value::Float(number)) => finite(number),
        (Function::Number, Value::Text(text)) => text.parse().map_or(Scalar::Null, finite),
        (Function::Member { is_empty_null }, Value::Text(object)) => {
            let member = member(object, values[1].as_str().unwrap_or(""));
            member
                .filter(|member| !(*is_empty_null && member.is_empty()))
                .map_or(Scalar::Null, Scalar::text)
        }
        (Function::Within(range, _), Value::Int(number)) if range.contains(&number) => {
            Scalar::Int(number)
        }
        (Function::Within(_, name), _) => {
            return Err(Error::usage(format!("a number is out of the range of {name}"))
                .with_hint("cast it to a wider type"));
        }
        (Function::Abs, Value::Int(number)) => {
            Scalar::Int(number.checked_abs().ok_or_else(overflow)?)
        }
        (Function::Abs, Value::Float(number)) => Scalar::Float(number.abs()),
        (Function::Sign, Value::Int(number)) => Scalar::Int(number.signum()),
        (Function::Sign, Value::Float(number)) => {
            Scalar::Int(i64::from(number > 0.0) - i64::from(number < 0.0))
        }
        (Function::Round(decimals), Value::Float(number)) => {
            Scalar::Float(round(number, *decimals))
        }
        (Function::Round(decimals), Value::Int(number)) => {
            Scalar::Int(round_integer(number, *decimals)?)
        }
        (Function::Math(name), Value::Float(first)) => Scalar::Float(math(
            *name,
            first,
            values[values.len() - 1].as_f64().unwrap_or(f64::NAN),
        )?),
        (Function::Text(name), Value::Text(first)) => text::call(*name, first, &values[1..])?,
        (Function::ExtractMatch(pattern, group), Value::Text(text)) => Scalar::text(
            pattern
                .0
                .captures(text)
                .and_then(|groups| groups.get(*group))
                .map_or("", |found| found.as_str()),
        ),
        (Function::Parse(format), Value::Text(text)) => Scalar::Int(time::parse_as(text, format)?),
        (function, Value::Int(micros)) => time::call(function, micros)?,
        _ => Scalar::Null,
    })
}

fn member(object: &str, key: &str) -> Option<String> {
    match serde_json::from_str::<serde_json::Value>(object).ok()?.as_object_mut()?.remove(key)? {
        serde_json::Value::Null => None,
        serde_json::Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn finite(number: f64) -> Scalar {
    if number.is_finite() { Scalar::Float(number) } else { Scalar::Null }
}

fn round(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powf(decimals.abs().into());
    let rounded = if decimals < 0 {
        (number / scale).round() * scale
    } else {
        (number * scale).round() / scale
    };
    if rounded.is_finite() { rounded } else { number }
}

fn round_integer(number: i64, decimals: i32) -> Result<i64> {
    if decimals >= 0 {
        return Ok(number);
    }
    let step = 10_i64.checked_pow(decimals.unsigned_abs()).ok_or_else(overflow)?;
    divide_rounding(number, step).checked_mul(step).ok_or_else(overflow)
}

/// Half away from zero.
fn divide_rounding(number: i64, divisor: i64) -> i64 {
    let (number, divisor) = (i128::from(number), i128::from(divisor));
    ((number + number.signum() * (divisor / 2)) / divisor) as i64
}

/// A function of one float, `x`, or of two.
fn math(function: Math, x: f64, y: f64) -> Result<f64> {
    let is_defined = match function {
        Math::Sqrt => x >= 0.0 || x.is_nan(),
        Math::Ln | Math::Log10 | Math::Log2 => x > 0.0 || x.is_nan(),
        Math::Log => x > 0.0 && y > 0.0 && x != 1.0,
        Math::Asin | Math::Acos => x.abs() <= 1.0 || x.is_nan(),
        Math::Sin | Math::Cos | Math::Tan => !x.is_infinite(),
        Math::Cot => !x.is_infinite() && x != 0.0,
        _ => true,
    };
    if !is_defined {
        let name = format!("{function:?}").to_lowercase();
        return Err(Error::usage(format!("{name} is not defined for {x}"))
            .with_hint("leave such rows out, with WHERE or CASE"));
    }
    Ok(match function {
        Math::Sqrt => x.sqrt(),
        Math::Cbrt => x.cbrt(),
        Math::Exp => x.exp(),
        Math::Ln => x.ln(),
        Math::Log10 => x.log10(),
        Math::Log2 => x.log2(),
        Math::Log => y.log10() / x.log10(),
        Math::Pow => x.powf(y),
        Math::Floor => x.floor(),
        Math::Ceil => x.ceil(),
        Math::Trunc => x.trunc(),
        Math::Sin => x.sin(),
        Math::Cos => x.cos(),
        Math::Tan => x.tan(),
        Math::Cot => 1.0 / x.tan(),
        Math::Asin => x.asin(),
        Math::Acos => x.acos(),
        Math::Atan => x.atan(),
        Math::Atan2 => x.atan2(y),
        Math::Degrees => x.to_degrees(),
        Math::Radians => x.to_radians(),
    })
}
