//! Tests of one value against others. Bare words, dates and run ids get their meaning here.

use super::operators::{joined, noun};
use super::scope::{Place, Scope};
use crate::base::error::{Result, quoted};
use crate::model::SHORT_ID;
use crate::query::kernels;
use crate::query::plan::Limit;
use crate::query::syntax::{Comparison, Form, Node, Operator};
use crate::query::typed::{Typed, data_type};
use crate::schema::{Role, Timestamp, Type, sets};
use polars::prelude::{Expr, NamedFrom, Scalar, Series, lit};
use std::ops::Range;

/// The number of hex digits in a whole run id.
const WHOLE_ID: usize = 32;

/// One side of a test, as it was written and as it is bound.
struct Side<'n> {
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
fn like_regex(pattern: &str) -> String {
    let pieces = pattern.chars().map(|character| match character {
        '%' => ".*".to_owned(),
        '_' => ".".to_owned(),
        plain => regex::escape(&plain.to_string()),
    });
    format!("(?s)^{}$", pieces.collect::<String>())
}

/// `text` in the letter case in which `column` would hold it.
fn in_case_of(column: &Typed, text: &str) -> String {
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
        let left = Side {
            node: left,
            typed: self.bind(left, place)?,
        };
        match operator {
            Operator::Compare(comparison) => self.compare(&left, *comparison, &others[0], place),
            Operator::Between => {
                let low = self.compare(&left, Comparison::AtLeast, &others[0], place)?;
                let high = self.compare(&left, Comparison::AtMost, &others[1], place)?;
                Ok(low.and(high))
            }
            Operator::In => self.among(&left, others, place),
            Operator::Like => self.like(&left, &others[0]),
            Operator::Contains => self.contains(&left, &others[0]),
            _ => Ok(left.typed.expr.is_null()),
        }
    }

    /// Binds the `node` that `left` is compared with. Beside a text or a date, a bare word is text.
    /// So is a name in double quotes that no column has.
    fn right_side(&mut self, left: &Typed, node: &Node, place: Place) -> Result<Typed> {
        if left.ty.is_time()
            && let Some(date) = self.as_date_calculation(node)
        {
            return self.bind(&date, place);
        }
        let takes_words =
            !left.ty.is_number() && left.ty != Type::Bool && left.literal_text().is_none();
        let is_number_for_member = left.member.is_some() && self.spelled_number(node).is_some();
        let is_in_quotes = self.written(node).starts_with('"');
        let text = match &node.form {
            Form::Word(word, _) if takes_words && !is_number_for_member => word,
            Form::Name(name) if takes_words && is_in_quotes && !self.has_name(name) => name,
            Form::Text(text) => text,
            _ => return self.bind(node, place),
        };
        Ok(Typed::text(&in_case_of(left, text)))
    }

    /// `node` as it was written, if it is a plain number.
    fn spelled_number(&self, node: &Node) -> Option<String> {
        match &node.form {
            Form::Int(_) | Form::Float(_) => Some(self.written(node).replace(['(', ')', ' '], "")),
            Form::Word(_, reading) => self.spelled_number(reading.first()?),
            _ => None,
        }
    }

    /// The number that `node` spells, in the form in which a tag's numbers are compared. `None`
    /// unless `column` is a tag or a parameter.
    fn canonical_number(&self, column: &Typed, node: &Node) -> Option<String> {
        column.member.as_ref()?;
        Some(sets::canonical(&self.spelled_number(node)?).into_owned())
    }

    /// The text in `node` that `left` is searched for, if it is one. Fails unless `left` is text.
    fn search_text(&self, left: &Side<'_>, node: &Node) -> Result<Option<String>> {
        if left.typed.ty != Type::Text {
            return Err(self.wrong_type(left.node, left.typed.ty, "text"));
        }
        let text = match &node.form {
            Form::Text(text) | Form::Word(text, _) => text,
            Form::Name(name) if !self.has_name(name) => name,
            _ => return Ok(None),
        };
        Ok(Some(in_case_of(&left.typed, text)))
    }

    fn contains(&self, left: &Side<'_>, node: &Node) -> Result<Expr> {
        let Some(text) = self.search_text(left, node)? else {
            let error = self.mistake(node, "`contains` needs a text");
            return Err(error.with_hint("write it as in contains mpi"));
        };
        Ok(left.typed.expr.clone().str().contains_literal(lit(text)))
    }

    fn like(&self, left: &Side<'_>, node: &Node) -> Result<Expr> {
        let regex = self.search_text(left, node)?.map(|text| like_regex(&text));
        let Some(regex) = regex.filter(|regex| regex::Regex::new(regex).is_ok()) else {
            let error = self.mistake(node, "`like` needs a pattern");
            return Err(error.with_hint("write it as in like 'lu%'"));
        };
        Ok(left.typed.expr.clone().str().contains(lit(regex), true))
    }

    fn compare(
        &mut self,
        left: &Side<'_>,
        comparison: Comparison,
        node: &Node,
        place: Place,
    ) -> Result<Expr> {
        let right = Side {
            node,
            typed: self.right_side(&left.typed, node, place)?,
        };
        let left = Side {
            node: left.node,
            typed: match left.typed.literal_text() {
                Some(text) => Typed::text(&in_case_of(&right.typed, text)),
                None => left.typed.clone(),
            },
        };
        if matches!(comparison, Comparison::Equal | Comparison::Unequal) {
            for (column, value) in [(&left, &right), (&right, &left)] {
                match self.special_equality(&column.typed, value)? {
                    Some(is_equal) if comparison == Comparison::Equal => return Ok(is_equal),
                    Some(is_equal) => return Ok(is_equal.not()),
                    None => {}
                }
            }
        } else {
            self.note_limit(&left.typed, comparison, &right);
            self.note_limit(&right.typed, comparison.mirrored(), &left);
        }

        if left.typed.ty.is_time() || right.typed.ty.is_time() {
            return self.compare_times(&left, comparison, &right);
        }
        let (left, right) = (left.typed, right.typed);
        if left.ty == right.ty {
            return Ok(compared(left.expr, comparison, right.expr));
        }
        let (Some(left), Some(right)) = (left.as_number(), right.as_number()) else {
            return Err(self.wrong_type(node, right.ty, noun(left.ty)));
        };
        let ty = if left.ty == right.ty {
            left.ty
        } else {
            Type::Float
        };
        Ok(compared(left.cast(ty), comparison, right.cast(ty)))
    }

    /// Notes that `column` is put in order, if the `value` that it is compared with is a number.
    fn note_limit(&mut self, column: &Typed, comparison: Comparison, value: &Side<'_>) {
        if value.typed.ty.is_number() {
            let number = self.spelled_number(value.node);
            self.note_order(column, number.map(|number| Limit { comparison, number }));
        }
    }

    /// The test that `column` equals `value`, in the two cases where that is not plain equality: the
    /// start of a run id, and a number that a tag may spell in another way.
    fn special_equality(&self, column: &Typed, value: &Side<'_>) -> Result<Option<Expr>> {
        let cells = column.expr.clone();
        if column.meaning.role == Role::RunId
            && let Some(id) = value.typed.literal_text()
        {
            self.check_id(id, value.node)?;
            return Ok(Some(cells.str().starts_with(lit(id))));
        }
        let number = self.canonical_number(column, value.node);
        Ok(number.map(|number| kernels::canonical(cells).eq(lit(number))))
    }

    /// Tables shorten run ids, and what they show can be pasted into a query. Anything shorter is
    /// likely a typo, which after `!=` would choose every run.
    fn check_id(&self, id: &str, node: &Node) -> Result<()> {
        let problem = if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "is not a run id"
        } else if id.len() < SHORT_ID {
            "is too short for a run id"
        } else if id.len() > WHOLE_ID {
            "is too long for a run id"
        } else {
            return Ok(());
        };
        let hint = format!("give {SHORT_ID} to {WHOLE_ID} of its hex digits, as tables show them");
        let error = self.mistake(node, format!("{} {problem}", quoted(id)));
        Err(error.with_hint(hint))
    }

    fn compare_times(
        &self,
        left: &Side<'_>,
        comparison: Comparison,
        right: &Side<'_>,
    ) -> Result<Expr> {
        if let Some(span) = self.year_or_month(right) {
            return Ok(compared_with_span(self.micros(left)?, comparison, span));
        }
        if let Some(span) = self.year_or_month(left) {
            let time = self.micros(right)?;
            return Ok(compared_with_span(time, comparison.mirrored(), span));
        }
        Ok(compared(
            self.micros(left)?,
            comparison,
            self.micros(right)?,
        ))
    }

    /// The microseconds of the year or the month that `side` spells, if it does.
    fn year_or_month(&self, side: &Side<'_>) -> Option<Range<i64>> {
        let text = side.typed.literal_text().unwrap_or(self.written(side.node));
        super::dates::year_or_month(text)
    }

    /// A date or a time, in microseconds since 1970.
    fn micros(&self, side: &Side<'_>) -> Result<Expr> {
        if side.typed.ty.is_time() {
            return Ok(side.typed.cast(Type::Timestamp).cast(data_type(Type::Long)));
        }
        if let Some(Timestamp(micros)) = side.typed.literal_text().and_then(Timestamp::parse) {
            return Ok(Typed::long(micros).expr);
        }
        let message = format!("{} is not a date", quoted(self.written(side.node)));
        Err(self.mistake(side.node, message).with_hint(
            "write a date as 2026, 2026-03, 2026-03-21, 2026-03-21T14:30 (in UTC) or today - 7",
        ))
    }

    /// Binds `in (...)`. Plain values are looked up in a list, so that there can be thousands.
    fn among(&mut self, left: &Side<'_>, options: &[Node], place: Place) -> Result<Expr> {
        let column = &left.typed;
        let mut texts = Vec::new();
        let mut canonical_numbers = Vec::new();
        let mut numbers = Vec::new();
        let mut tests = Vec::new();
        for option in options {
            let value = self.right_side(column, option, place)?;
            if column.ty == Type::Text
                && let Some(text) = value.literal_text()
                && (column.meaning.role != Role::RunId || text.len() == WHOLE_ID)
            {
                texts.push(text.to_owned());
            } else if let Some(number) = self.canonical_number(column, option) {
                canonical_numbers.push(number);
            } else if column.ty.is_number()
                && let Some(number) = value.literal_number()
            {
                numbers.push(number);
            } else {
                tests.push(self.compare(left, Comparison::Equal, option, place)?);
            }
        }
        if !texts.is_empty() {
            tests.push(is_among(column.expr.clone(), Series::new("".into(), texts)));
        }
        if !canonical_numbers.is_empty() {
            let cells = kernels::canonical(column.expr.clone());
            tests.push(is_among(cells, Series::new("".into(), canonical_numbers)));
        }
        if !numbers.is_empty() {
            let cells = column.cast(Type::Float);
            tests.push(is_among(cells, Series::new("".into(), numbers)));
        }
        Ok(joined(&tests, Expr::or))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_two_wildcards_are_special_in_a_pattern() {
        let pattern = regex::Regex::new(&like_regex("a.b_%")).unwrap();
        assert!(pattern.is_match("a.bc") && pattern.is_match("a.b\nmore"));
        assert!(!pattern.is_match("axbc") && !pattern.is_match("a.b"));
    }
}
