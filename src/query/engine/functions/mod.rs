//! The functions of single values, each with DuckDB's meaning. Where DuckDB fails, so do they.

mod cast;
mod text;
pub(crate) mod time;

pub(crate) use cast::{cast, decimal_digits};

use crate::base::error::{Error, Result};
use crate::query::plan::{Arithmetic, Function, Scalar, order};
use crate::schema::{Value, sets};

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
        Function::Text(name @ ("concat" | "concat_ws")) => return Ok(text::concat(name, values)),
        _ if known().count() < values.len() => return Ok(Scalar::Null),
        _ => {}
    }
    Ok(match (function, values[0]) {
        (Function::Cast { from, to, or_null }, value) => cast::cast(value, *from, *to, *or_null)?,
        (Function::Finite, Value::Float(number)) => finite(number),
        (Function::Number, Value::Text(text)) => text.parse().map_or(Scalar::Null, finite),
        (Function::Member, Value::Text(object)) => {
            let member = sets::parse(object).remove(values[1].as_str().unwrap_or(""));
            member.filter(|member| !member.is_empty()).map_or(Scalar::Null, Scalar::text)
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
        (Function::Math(name), Value::Float(first)) => {
            Scalar::Float(math(name, first, values[values.len() - 1].as_f64().unwrap_or(f64::NAN))?)
        }
        (Function::Text(name), Value::Text(first)) => text::call(name, first, &values[1..])?,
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
fn math(name: &str, x: f64, y: f64) -> Result<f64> {
    let is_defined = match name {
        "sqrt" => x >= 0.0 || x.is_nan(),
        "ln" | "log10" | "log2" => x > 0.0 || x.is_nan(),
        "log" => x > 0.0 && y > 0.0 && x != 1.0,
        "asin" | "acos" => x.abs() <= 1.0 || x.is_nan(),
        "sin" | "cos" | "tan" => !x.is_infinite(),
        "cot" => !x.is_infinite() && x != 0.0,
        _ => true,
    };
    if !is_defined {
        return Err(Error::usage(format!("{name} is not defined for {x}"))
            .with_hint("leave such rows out, with WHERE or CASE"));
    }
    Ok(match name {
        "sqrt" => x.sqrt(),
        "cbrt" => x.cbrt(),
        "exp" => x.exp(),
        "ln" => x.ln(),
        "log10" => x.log10(),
        "log2" => x.log2(),
        "log" => y.log10() / x.log10(),
        "pow" => x.powf(y),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "trunc" => x.trunc(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.tan(),
        "cot" => 1.0 / x.tan(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(y),
        "degrees" => x.to_degrees(),
        "radians" => x.to_radians(),
        _ => return Err(Error::usage(format!("there is no function {name}"))),
    })
}
