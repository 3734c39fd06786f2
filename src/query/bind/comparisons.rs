//! Tests of one value against others: where bare words, dates and ids get their meaning.

use super::conditions::Spelling;
use super::operators::{as_number, noun};
use super::scope::{Place, Scope, Typed};
use crate::base::error::{Result, quoted};
use crate::model::SHORT_ID;
use crate::query::engine::functions::time;
use crate::query::plan::{Comparison, Expr, Function, Kind as Bound, Pattern, Scalar, Text, Ty};
use crate::query::syntax::{Kind, Node, Operator};
use crate::schema::Role;
use foldhash::HashSet;
use std::sync::Arc;

/// The left side of a test.
struct Subject<'n> {
    node: &'n Node,
    typed: Typed,
}

fn literal_text(typed: &Typed) -> Option<&str> {
    match &typed.expr.kind {
        Bound::Literal(Scalar::Text(text)) => Some(text),
        _ => None,
    }
}

pub(in crate::query) fn text_test(function: Text, text: Expr, other: &str) -> Expr {
    Expr::call(Function::Text(function), [text, Expr::text(other)], Ty::Bool)
}

impl Scope<'_> {
    pub fn test(
        &mut self,
        operator: &Operator,
        left: &Node,
        others: &[Node],
        place: Place,
    ) -> Result<Expr> {
        let subject = Subject { node: left, typed: self.bind(left, place)? };
        match operator {
            Operator::Compare(comparison) => self.compare(&subject, *comparison, &others[0], place),
            Operator::Between => {
                let low = self.compare(&subject, Comparison::AtLeast, &others[0], place)?;
                Ok(Expr::test(
                    Bound::All,
                    [low, self.compare(&subject, Comparison::AtMost, &others[1], place)?],
                ))
            }
            Operator::In => self.among(&subject, others, place),
            Operator::Like | Operator::Contains => self.pattern(&subject, operator, &others[0]),
            _ => Ok(subject.typed.expr.null_test()),
        }
    }

    /// Binds what `subject` is compared with. Beside a text or a date, a bare word is text, and so
    /// is a name in double quotes that no column has.
    fn beside(&mut self, subject: &Subject<'_>, node: &Node, place: Place) -> Result<Typed> {
        if subject.typed.ty().is_time() {
            let reading =
                if let Kind::Word(_, reading) = &node.kind { reading.first() } else { Some(node) };
            if let Some(shifted) = reading
                .and_then(|reading| self.with_leading_date(reading))
                .filter(|_| !self.written(node).contains(':'))
            {
                return self.bind(&shifted, place);
            }
            if node.find(super::dates::is_today).is_some() {
                return self.bind(node, place);
            }
        }
        let takes_words = !subject.typed.ty().is_number()
            && subject.typed.ty() != Ty::Bool
            && literal_text(&subject.typed).is_none();
        let is_number = |reading: &[Node]| {
            matches!(reading, [Node { kind: Kind::Int(_) | Kind::Float(_), .. }])
        };
        let text = match &node.kind {
            Kind::Word(word, reading)
                if takes_words && !(subject.typed.is_open && is_number(reading)) =>
            {
                word
            }
            Kind::Name(name)
                if takes_words && self.written(node).starts_with('"') && !self.has_name(name) =>
            {
                name
            }
            Kind::Text(text) => text,
            _ => return self.bind(node, place),
        };
        Ok(Typed::plain(Expr::text(&in_own_case(&subject.typed, text))))
    }

    fn pattern(&mut self, subject: &Subject<'_>, operator: &Operator, node: &Node) -> Result<Expr> {
        if subject.typed.ty() != Ty::Text {
            return Err(self.misfit(subject.node, subject.typed.ty(), "text"));
        }
        let text = match &node.kind {
            Kind::Text(text) | Kind::Word(text, _) => Some(text),
            Kind::Name(name) if !self.has_name(name) => Some(name),
            _ => None,
        };
        let text = text.map(|text| in_own_case(&subject.typed, text));
        let expr = subject.typed.expr.clone();
        let test = match operator {
            Operator::Contains => text.map(|text| text_test(Text::Contains, expr, &text)),
            _ => text
                .and_then(|text| Pattern::like(&text, None))
                .map(|pattern| Expr::test(Bound::Matches(pattern), [expr])),
        };
        test.ok_or_else(|| match operator {
            Operator::Contains => self
                .mistake(node, "`contains` needs a text")
                .with_hint("write it as in contains mpi"),
            _ => {
                self.mistake(node, "`like` needs a pattern").with_hint("write it as in like 'lu%'")
            }
        })
    }

    fn compare(
        &mut self,
        subject: &Subject<'_>,
        comparison: Comparison,
        node: &Node,
        place: Place,
    ) -> Result<Expr> {
        let (mut a, b) = (subject.typed.clone(), self.beside(subject, node, place)?);
        if let Some(text) = literal_text(&a) {
            a = Typed::plain(Expr::text(&in_own_case(&b, text)));
        }
        if matches!(comparison, Comparison::Equal | Comparison::Unequal) {
            self.note_spelling(subject.node, &a, node, &b);
            self.note_spelling(node, &b, subject.node, &a);
            for (ids, id, node) in [(&a, &b, node), (&b, &a, subject.node)] {
                if ids.meaning.role == Role::RunId
                    && let Some(id) = literal_text(id)
                {
                    let matches =
                        text_test(Text::StartsWith, ids.expr.clone(), self.checked_id(id, node)?);
                    return Ok(if comparison == Comparison::Equal {
                        matches
                    } else {
                        matches.not()
                    });
                }
            }
        }
        if a.ty().is_time() || b.ty().is_time() {
            let is_period = matches!(subject.node.kind, Kind::Apply(Operator::Period(_), _));
            return Ok(self
                .moment(subject.node, &a, false)?
                .compare(comparison, self.moment(node, &b, is_period)?));
        }
        if a.ty() == b.ty() {
            return Ok(a.expr.compare(comparison, b.expr));
        }
        let (Some(a), Some(b)) = (as_number(&a), as_number(&b)) else {
            return Err(self.misfit(node, b.ty(), noun(a.ty())));
        };
        let ty = if a.ty() == b.ty() { a.ty() } else { Ty::Float };
        Ok(a.expr.cast(ty).compare(comparison, b.expr.cast(ty)))
    }

    /// `tag.v = 1.1` also holds for `1.10`, of which the user must be told.
    fn note_spelling(&mut self, member: &Node, texts: &Typed, number: &Node, value: &Typed) {
        if texts.is_open
            && let Bound::Literal(literal) = &value.expr.kind
            && let Some(figure) = literal.value().as_f64()
        {
            self.spellings.push(Spelling {
                name: member.default_name(self.text),
                texts: texts.expr.clone(),
                number: figure,
                written: self.written(number).to_owned(),
            });
        }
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
            .with_hint(format!("give {SHORT_ID} to 32 of its hex digits, as tables show them")))
    }

    /// A date or a time as a timestamp. Beside a period, a year or a month stands for its first day.
    fn moment(&self, node: &Node, typed: &Typed, may_be_period: bool) -> Result<Expr> {
        if typed.ty().is_time() {
            return Ok(typed.expr.clone().cast(Ty::Timestamp));
        }
        let text = literal_text(typed).unwrap_or("");
        let endings: &[&str] =
            if may_be_period && text.len() >= 4 { &["", "-01", "-01-01"] } else { &[""] };
        match endings.iter().find_map(|ending| time::parse(&format!("{text}{ending}"))) {
            Some(micros) => Ok(Expr::literal(Scalar::Int(micros), Ty::Timestamp)),
            None => Err(self
                .mistake(node, format!("{} is not a date", quoted(self.written(node))))
                .with_hint("write it as 2026-03-21, or with a time in UTC as 2026-03-21T14:30")),
        }
    }

    fn among(&mut self, subject: &Subject<'_>, options: &[Node], place: Place) -> Result<Expr> {
        let (typed, number) = (&subject.typed, as_number(&subject.typed));
        let (mut texts, mut numbers, mut tests) =
            (HashSet::default(), HashSet::default(), Vec::new());
        for option in options {
            let listed = self.beside(subject, option, place)?;
            self.note_spelling(subject.node, typed, option, &listed);
            match &listed.expr.kind {
                Bound::Literal(Scalar::Text(id))
                    if typed.meaning.role == Role::RunId
                        && self.checked_id(id, option)?.len() < 32 =>
                {
                    tests.push(text_test(Text::StartsWith, typed.expr.clone(), id));
                }
                Bound::Literal(text @ Scalar::Text(_)) if typed.ty() == Ty::Text => {
                    texts.extend([text.clone()])
                }
                Bound::Literal(value)
                    if number.is_some()
                        && let Some(value) = value.value().as_f64() =>
                {
                    numbers.extend([Scalar::Float(value)])
                }
                _ => tests.push(self.compare(subject, Comparison::Equal, option, place)?),
            }
        }
        if !texts.is_empty() {
            tests.push(Expr::test(Bound::Among(Arc::new(texts)), [typed.expr.clone()]));
        }
        if let Some(number) = number
            && !numbers.is_empty()
        {
            // A tag that is no number is none of the numbers, which is not the same as unknown.
            let listed = Expr::test(Bound::Among(Arc::new(numbers)), [number.expr.cast(Ty::Float)]);
            let never = typed.expr.clone().compare(Comparison::Unequal, typed.expr.clone());
            tests.push(if typed.is_open {
                Expr::test(Bound::Coalesce, [listed, never])
            } else {
                listed
            });
        }
        Ok(Expr::test(Bound::Any, tests))
    }
}

/// `text` as the column would hold it.
fn in_own_case(column: &Typed, text: &str) -> String {
    match column.meaning.role {
        Role::RunId | Role::LowerCase => text.to_lowercase(),
        _ => text.to_owned(),
    }
}
