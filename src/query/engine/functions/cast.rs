//! A value as another type.

use super::{divide_rounding, time};
use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Scalar, Ty};
use crate::schema::{MICROS_A_DAY, Value};

/// Why a value has no other form.
enum Failure {
    /// DuckDB fails too, so `TRY_CAST` gives null.
    Invalid,
    /// DuckDB may take it, so null would be a wrong answer.
    Unsure,
}

pub(crate) fn cast(value: Value<'_>, from: Ty, to: Ty, or_null: bool) -> Result<Scalar> {
    match converted(value, from, to) {
        Ok(scalar) => Ok(scalar),
        Err(Failure::Invalid) if or_null => Ok(Scalar::Null),
        Err(_) => {
            let shown = quoted(&from.result_value(value).to_string());
            let error = Error::usage(format!("{shown} cannot be read as {}", to.sql_name()));
            Err(if or_null {
                error
            } else {
                error.with_hint("TRY_CAST gives NULL for what is no such value")
            })
        }
    }
}

/// Integers are decimals with no decimals.
fn scale_of(ty: Ty) -> Option<u32> {
    match ty {
        Ty::Int | Ty::Long => Some(0),
        Ty::Decimal(scale) => Some(scale),
        _ => None,
    }
}

fn converted(value: Value<'_>, from: Ty, to: Ty) -> Result<Scalar, Failure> {
    let integer = |number: Option<i64>| number.map(Scalar::Int).ok_or(Failure::Invalid);
    match (value, to) {
        (Value::Null, _) => Ok(Scalar::Null),
        (Value::Text(text), _) => parsed(text.trim_ascii(), to),
        (_, Ty::Text) => Ok(Scalar::text(spelled(value, from))),
        (Value::Bool(truth), _) => converted(Value::Int(truth.into()), Ty::Long, to),
        (_, Ty::Bool) => Ok(Scalar::Bool(value.as_f64() != Some(0.0))),
        (Value::Int(_), Ty::Float) => {
            Ok(from.result_value(value).as_f64().map_or(Scalar::Null, Scalar::Float))
        }
        (Value::Int(days), Ty::Timestamp) => integer(days.checked_mul(MICROS_A_DAY)),
        (Value::Int(micros), Ty::Date) => integer(Some(micros.div_euclid(MICROS_A_DAY))),
        (Value::Int(digits), _) => {
            let (from, to) = scale_of(from).zip(scale_of(to)).ok_or(Failure::Unsure)?;
            let factor = 10_i64.checked_pow(from.abs_diff(to)).ok_or(Failure::Unsure)?;
            if to >= from {
                digits.checked_mul(factor).map(Scalar::Int).ok_or(Failure::Unsure)
            } else {
                integer(Some(divide_rounding(digits, factor)))
            }
        }
        (Value::Float(number), Ty::Decimal(scale)) => {
            integer(whole((number * 10_f64.powi(scale as i32)).round()))
        }
        (Value::Float(number), _) => integer(whole(number.round_ties_even())),
        _ => Err(Failure::Unsure),
    }
}

fn whole(number: f64) -> Option<i64> {
    (number >= i64::MIN as f64 && number < i64::MAX as f64).then_some(number as i64)
}

fn parsed(text: &str, to: Ty) -> Result<Scalar, Failure> {
    // DuckDB reads further spellings, such as `1_000`, `0x1F` and `2026/1/5`.
    let looks_like_one =
        text.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    let is_word =
        ["infinity", "-infinity", "epoch"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_other_number = text.contains('_')
        || text.starts_with("0x")
        || text.starts_with("0X")
        || text.starts_with("0b")
        || text.starts_with("0B")
        || text.ends_with(['e', 'E'])
        || text.parse::<f64>().is_ok();
    let failure =
        if to.is_time() && (looks_like_one || is_word) || looks_like_one && is_other_number {
            Failure::Unsure
        } else {
            Failure::Invalid
        };
    let scalar = match to {
        Ty::Float => text.parse().ok().map(Scalar::Float),
        Ty::Bool => match text.to_ascii_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" => Some(Scalar::Bool(true)),
            "false" | "f" | "no" | "n" | "0" => Some(Scalar::Bool(false)),
            _ => None,
        },
        Ty::Timestamp => time::parse(text).map(Scalar::Int),
        // The day as it is written, whatever time and zone follow.
        Ty::Date => time::parse(text)
            .and_then(|_| time::parse(text.split([' ', 'T']).next()?))
            .map(|micros| Scalar::Int(micros / MICROS_A_DAY)),
        _ => match decimal_digits(text) {
            Some((digits, scale)) => return converted(Value::Int(digits), Ty::Decimal(scale), to),
            None => None,
        },
    };
    scalar.ok_or(failure)
}

/// `(250, 2)` for `2.50`.
pub(crate) fn decimal_digits(text: &str) -> Option<(i64, u32)> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    if !decimals.bytes().all(|byte| byte.is_ascii_digit()) || decimals.len() > 18 {
        return None;
    }
    Some((format!("{whole}{decimals}").parse().ok()?, decimals.len() as u32))
}

fn spelled(value: Value<'_>, ty: Ty) -> String {
    match (value, ty) {
        (Value::Int(digits), Ty::Decimal(scale @ 1..)) => {
            let unsigned = format!("{:0width$}", digits.unsigned_abs(), width = scale as usize + 1);
            let (whole, decimals) = unsigned.split_at(unsigned.len() - scale as usize);
            format!("{}{whole}.{decimals}", if digits < 0 { "-" } else { "" })
        }
        (Value::Int(digits), Ty::Decimal(_)) => digits.to_string(),
        (Value::Float(number), _) if number.is_nan() => {
            if number.is_sign_negative() { "-nan" } else { "nan" }.to_owned()
        }
        (Value::Float(number), _) => {
            let text = format!("{number:?}");
            match text
                .split_once('e')
                .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
            {
                Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
                None => text,
            }
        }
        _ => ty.result_value(value).to_string(),
    }
}
