//! `today`, whole years and months, and a date plus or minus some days.

use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::syntax::{Arithmetic, Form, Node, Operator};
use crate::query::typed::Typed;
use crate::schema::{MICROS_A_DAY, Timestamp, Type};
use chrono::{Months, NaiveDate};
use polars::prelude::{Scalar, lit};
use std::ops::Range;

/// The day of a moment, as a constant.
fn date_at(Timestamp(micros): Timestamp) -> Typed {
    Typed::new(
        lit(Scalar::new_date(micros.div_euclid(MICROS_A_DAY) as i32)),
        Type::Date,
    )
}

/// Today's date in UTC.
pub(super) fn today() -> Typed {
    date_at(Timestamp(chrono::Utc::now().timestamp_micros()))
}

fn is_today(form: &Form) -> bool {
    matches!(form, Form::Name(name) if name.eq_ignore_ascii_case("today"))
}

/// The microseconds of a year such as `2026`, or of a month such as `2026-03`.
pub(super) fn year_or_month(text: &str) -> Option<Range<i64>> {
    let (year, month, months) = match text.split_once('-') {
        Some((year, month)) => (year, month.parse().ok()?, 1),
        None => (text, 1, 12),
    };
    if year.len() != 4 || !year.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let start = NaiveDate::from_ymd_opt(year.parse().ok()?, month, 1)?;
    let end = start.checked_add_months(Months::new(months))?;
    let [start, end] = [start, end].map(|day| i64::from(day.to_epoch_days()) * MICROS_A_DAY);
    Some(start..end)
}

/// `typed` as a date, if it is one or spells one.
pub(super) fn as_date(typed: &Typed) -> Option<Typed> {
    match typed.literal_text() {
        Some(text) => Timestamp::parse(text)
            .filter(|time| time.0 % MICROS_A_DAY == 0)
            .map(date_at),
        None => (typed.ty == Type::Date).then(|| typed.clone()),
    }
}

impl Scope<'_> {
    /// `date` plus or minus the days in `node`.
    pub(super) fn shifted(
        &mut self,
        date: Typed,
        operator: Arithmetic,
        node: &Node,
        place: Place,
    ) -> Result<Typed> {
        let days = self.bind(node, place)?;
        let is_whole = matches!(days.ty, Type::Int | Type::Long);
        if !is_whole || !matches!(operator, Arithmetic::Add | Arithmetic::Subtract) {
            let message = "only a whole number of days can be added to a date, or taken from it";
            return Err(self
                .mistake(node, message)
                .with_hint("write it as in run_date >= today - 7"));
        }
        let days =
            kernels::integer_arithmetic(operator, Typed::long(0).expr, days.cast(Type::Long));
        Ok(Typed::new(kernels::add_days(date.expr, days), Type::Date))
    }

    /// `node` as a calculation that begins with a date, such as `today - 7`, if it is one.
    pub(super) fn as_date_calculation(&self, node: &Node) -> Option<Node> {
        let expression = match &node.form {
            Form::Word(_, reading) => reading.first(),
            _ => Some(node),
        };
        let has_time_of_day = self.written(node).contains(':');
        if !has_time_of_day
            && let Some(calculation) = expression.and_then(|sum| self.with_leading_date(sum))
        {
            return Some(calculation);
        }
        node.find(is_today).map(|_| node.clone())
    }

    /// The parser reads `2026-01-05 + 7` as two subtractions and an addition. This joins the first
    /// three operands into a date.
    fn with_leading_date(&self, node: &Node) -> Option<Node> {
        let Form::Apply(Operator::Calculate(operators), operands) = &node.form else {
            return None;
        };
        let [year, _month, day, terms @ ..] = &operands[..] else {
            return None;
        };
        let span = year.span.start..day.span.end;
        let text = self.text.get(span.clone())?;
        if terms.is_empty() || Timestamp::parse(text).is_none() {
            return None;
        }
        let form = Form::Text(text.to_owned());
        let mut operands = vec![Node { form, span }];
        operands.extend_from_slice(terms);
        let operator = Operator::Calculate(operators[2..].to_vec());
        Some(node.with_form(Form::Apply(operator, operands)))
    }
}
