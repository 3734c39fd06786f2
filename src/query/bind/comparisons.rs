//! Tests of one value against others: where bare words, dates and ids get their meaning.

use super::operators::{joined, noun};
use super::scope::{Place, Scope};
use crate::base::error::{Result, quoted};
use crate::model::SHORT_ID;
use crate::query::kernels;
use crate::query::syntax::{Comparison, Form, Node, Operator};
use crate::query::typed::{Typed, data_type};
use crate::schema::{Role, Timestamp, Type, sets};
use polars::prelude::{Expr, NamedFrom, Scalar, Series, lit};
use std::ops::Range;

/// The left side of a test.
struct Subject<'n> {
    node: &'n Node,
    typed: Typed,
}

fn compared(left: Expr, comparison: Comparison, right: Expr) -> Expr {
    // Against a column of equal values, polars gives a constant on the left a single row.
    let is_constant = |expr: &Expr| !expr.into_iter().any(|part| matches!(part, Expr::Column(_)));
    if is_constant(&left) && !is_constant(&right) {
        return compared(right, comparison.mirrored(), left);
    }
    match comparison {
        Comparison::Equal => left.eq(right),
        Comparison::Unequal => left.neq(right),
        Comparison::Less => left.lt(right),
        Comparison::AtMost => left.lt_eq(right),
        Comparison::Greater => left.gt(right),
        Comparison::AtLeast => left.gt_eq(right),
    }
}

/// Compares a `time` with a whole year or month: `= 2026` is within it, and `> 2026` after its end.
fn compared_with_span(time: Expr, comparison: Comparison, span: Range<i64>) -> Expr {
    let start = Typed::long(span.start).expr;
    let end = Typed::long(span.end).expr;
    match comparison {
        Comparison::Equal => time.clone().gt_eq(start).and(time.lt(end)),
        Comparison::Unequal => time.clone().lt(start).or(time.gt_eq(end)),
        Comparison::Less => time.lt(start),
        Comparison::AtMost => time.lt(end),
        Comparison::Greater => time.gt_eq(end),
        Comparison::AtLeast => time.gt_eq(start),
    }
}

pub(super) fn is_among(value: Expr, list: Series) -> Expr {
    value.is_in(lit(Scalar::new_list(list)), false)
}

/// The regular expression of a pattern with `%` and `_`.
fn like(pattern: &str) -> String {
    let pieces = pattern.chars().map(|character| match character {
        '%' => ".*".to_owned(),
        '_' => ".".to_owned(),
        plain => regex::escape(&plain.to_string()),
    });
    format!("(?s)^{}$", pieces.collect::<String>())
}

/// `text` as the column would hold it.
fn in_own_case(column: &Typed, text: &str) -> String {
    match column.meaning.role {
        Role::RunId | Role::LowerCase => text.to_lowercase(),
        _ => text.to_owned(),
    }
}

impl Scope<'_> {
    pub fn test(
        &mut self,
        operator: &Operator,
        left: &Node,
        others: &[Node],
        place: Place,
    ) -> Result<Expr> {
        let subject = Subject {
            node: left,
            typed: self.bind(left, place)?,
        };
        match operator {
            Operator::Compare(comparison) => self.compare(&subject, *comparison, &others[0], place),
            Operator::Between => {
                let low = self.compare(&subject, Comparison::AtLeast, &others[0], place)?;
                Ok(low.and(self.compare(&subject, Comparison::AtMost, &others[1], place)?))
            }
            Operator::In => self.among(&subject, others, place),
            Operator::Like | Operator::Contains => self.pattern(&subject, operator, &others[0]),
            _ => Ok(subject.typed.expr.is_null()),
        }
    }

    /// Binds what `subject` is compared with. Beside a text or a date, a bare word is text, and so
    /// is a name in double quotes that no column has.
    fn beside(&mut self, subject: &Typed, node: &Node, place: Place) -> Result<Typed> {
        if subject.ty.is_time() {
            let reading = if let Form::Word(_, reading) = &node.form {
                reading.first()
            } else {
                Some(node)
            };
            let shifted = reading.and_then(|reading| self.with_leading_date(reading));
            if let Some(shifted) = shifted.filter(|_| !self.written(node).contains(':')) {
                return self.bind(&shifted, place);
            }
            if node.find(super::dates::is_today).is_some() {
                return self.bind(node, place);
            }
        }
        let takes_words =
            !subject.ty.is_number() && subject.ty != Type::Bool && subject.literal_text().is_none();
        let is_number_for_member = subject.member.is_some() && self.spelled_number(node).is_some();
        let text = match &node.form {
            Form::Word(word, _) if takes_words && !is_number_for_member => word,
            Form::Name(name)
                if takes_words && self.written(node).starts_with('"') && !self.has_name(name) =>
            {
                name
            }
            Form::Text(text) => text,
            _ => return self.bind(node, place),
        };
        Ok(Typed::text(&in_own_case(subject, text)))
    }

    /// `node` as it was written, if it is a plain number.
    fn spelled_number(&self, node: &Node) -> Option<String> {
        match &node.form {
            Form::Int(_) | Form::Float(_) => Some(self.written(node).replace(['(', ')', ' '], "")),
            Form::Word(_, reading) => self.spelled_number(reading.first()?),
            _ => None,
        }
    }

    fn pattern(&mut self, subject: &Subject<'_>, operator: &Operator, node: &Node) -> Result<Expr> {
        if subject.typed.ty != Type::Text {
            return Err(self.misfit(subject.node, subject.typed.ty, "text"));
        }
        let text = match &node.form {
            Form::Text(text) | Form::Word(text, _) => Some(text),
            Form::Name(name) if !self.has_name(name) => Some(name),
            _ => None,
        };
        let text = text.map(|text| in_own_case(&subject.typed, text));
        let texts = subject.typed.expr.clone().str();
        if *operator == Operator::Contains {
            return text
                .map(|text| texts.contains_literal(lit(text)))
                .ok_or_else(|| {
                    self.mistake(node, "`contains` needs a text")
                        .with_hint("write it as in contains mpi")
                });
        }
        let regex = text
            .map(|text| like(&text))
            .filter(|regex| regex::Regex::new(regex).is_ok());
        regex
            .map(|regex| texts.contains(lit(regex), true))
            .ok_or_else(|| {
                self.mistake(node, "`like` needs a pattern")
                    .with_hint("write it as in like 'lu%'")
            })
    }

    fn compare(
        &mut self,
        subject: &Subject<'_>,
        comparison: Comparison,
        node: &Node,
        place: Place,
    ) -> Result<Expr> {
        let (mut a, b) = (
            subject.typed.clone(),
            self.beside(&subject.typed, node, place)?,
        );
        if let Some(text) = a.literal_text() {
            a = Typed::text(&in_own_case(&b, text));
        }
        let is_order = !matches!(comparison, Comparison::Equal | Comparison::Unequal);
        let both_ways = [
            (&a, comparison, &b, node),
            (&b, comparison.mirrored(), &a, subject.node),
        ];
        for (column, comparison, value, node) in both_ways {
            if is_order && value.ty.is_number() {
                self.note_order(
                    column,
                    self.spelled_number(node).map(|limit| (comparison, limit)),
                );
            } else if !is_order && let Some(is_it) = self.identity(column, value, node)? {
                return Ok(if comparison == Comparison::Equal {
                    is_it
                } else {
                    is_it.not()
                });
            }
        }
        if a.ty.is_time() || b.ty.is_time() {
            if let Some(span) = self.year_or_month(node, &b) {
                let time = self.moment(subject.node, &a)?;
                return Ok(compared_with_span(time, comparison, span));
            }
            if let Some(span) = self.year_or_month(subject.node, &a) {
                let time = self.moment(node, &b)?;
                return Ok(compared_with_span(time, comparison.mirrored(), span));
            }
            let (a, b) = (self.moment(subject.node, &a)?, self.moment(node, &b)?);
            return Ok(compared(a, comparison, b));
        }
        if a.ty == b.ty {
            return Ok(compared(a.expr, comparison, b.expr));
        }
        let (Some(a), Some(b)) = (a.as_number(), b.as_number()) else {
            return Err(self.misfit(node, b.ty, noun(a.ty)));
        };
        let ty = if a.ty == b.ty { a.ty } else { Type::Float };
        Ok(compared(a.cast(ty), comparison, b.cast(ty)))
    }

    /// The test that `column` is `value`, where that is more than equality: for the start of a
    /// run's id, and for a number that a tag spells.
    fn identity(&self, column: &Typed, value: &Typed, node: &Node) -> Result<Option<Expr>> {
        if column.meaning.role == Role::RunId
            && let Some(id) = value.literal_text()
        {
            return Ok(Some(
                column
                    .expr
                    .clone()
                    .str()
                    .starts_with(lit(self.checked_id(id, node)?)),
            ));
        }
        let number = self
            .spelled_number(node)
            .filter(|_| column.member.is_some());
        Ok(number.map(|number| {
            kernels::canonical(column.expr.clone()).eq(lit(&*sets::canonical(&number)))
        }))
    }

    /// Tables shorten run ids, and what they show can be pasted into a query. Anything shorter is a
    /// slip, which after `!=` would choose every run.
    fn checked_id<'i>(&self, id: &'i str, node: &Node) -> Result<&'i str> {
        let problem = match id.len() {
            _ if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) => "is no run id",
            ..SHORT_ID => "is too short for a run id",
            33.. => "is too long for a run id",
            _ => return Ok(id),
        };
        Err(self
            .mistake(node, format!("{} {problem}", quoted(id)))
            .with_hint(format!(
                "give {SHORT_ID} to 32 of its hex digits, as tables show them"
            )))
    }

    /// The microseconds of the year or the month that `node` spells, if it does.
    fn year_or_month(&self, node: &Node, typed: &Typed) -> Option<Range<i64>> {
        super::dates::year_or_month(typed.literal_text().unwrap_or(self.written(node)))
    }

    /// A date or a time in microseconds.
    fn moment(&self, node: &Node, typed: &Typed) -> Result<Expr> {
        if typed.ty.is_time() {
            return Ok(typed.cast(Type::Timestamp).cast(data_type(Type::Long)));
        }
        if let Some(Timestamp(micros)) = typed.literal_text().and_then(Timestamp::parse) {
            return Ok(Typed::long(micros).expr);
        }
        let message = format!("{} is not a date", quoted(self.written(node)));
        Err(self.mistake(node, message).with_hint(
            "write a date as 2026, 2026-03, 2026-03-21, 2026-03-21T14:30 (in UTC) or today - 7",
        ))
    }

    /// Plain values are looked up in a list, so that there can be thousands.
    fn among(&mut self, subject: &Subject<'_>, options: &[Node], place: Place) -> Result<Expr> {
        let column = &subject.typed;
        let (mut texts, mut spellings, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        let mut tests = Vec::new();
        for option in options {
            let value = self.beside(column, option, place)?;
            let is_short_id = |id: &&str| column.meaning.role == Role::RunId && id.len() != 32;
            let text = value
                .literal_text()
                .filter(|id| column.ty == Type::Text && !is_short_id(id));
            if let Some(text) = text {
                texts.push(text.to_owned());
            } else if let Some(number) = self
                .spelled_number(option)
                .filter(|_| column.member.is_some())
            {
                spellings.push(sets::canonical(&number).into_owned());
            } else if let Some(number) = value.literal_number().filter(|_| column.ty.is_number()) {
                numbers.push(number);
            } else {
                tests.push(self.compare(subject, Comparison::Equal, option, place)?);
            }
        }
        let lists = [
            (column.expr.clone(), Series::new("".into(), texts)),
            (
                kernels::canonical(column.expr.clone()),
                Series::new("".into(), spellings),
            ),
            (column.cast(Type::Float), Series::new("".into(), numbers)),
        ];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        tests.extend(lists.map(|(value, list)| is_among(value, list)));
        Ok(joined(&tests, Expr::or))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_two_wildcards_are_special_in_a_pattern() {
        let pattern = regex::Regex::new(&like("a.b_%")).unwrap();
        assert!(pattern.is_match("a.bc") && pattern.is_match("a.b\nmore"));
        assert!(!pattern.is_match("axbc") && !pattern.is_match("a.b"));
    }
}
