//! Parses expressions, from the loosest operator to the tightest.

use super::clauses::is_keyword;
use super::cursor::{Cursor, mistake};
use super::syntax::{Aggregate, Comparison, FUNCTIONS, Kind, Node, Operator, SETS};
use crate::base::error::{Error, Result, quoted};
use crate::schema::{Level, Type};
use crate::base::suggest::did_you_mean;

/// Parsing and planning recurse, so an expression's depth is limited.
const DEEPEST: usize = 100;

const COMPARISONS: [(&str, Comparison); 8] = [
    ("==", Comparison::Equal),
    ("=", Comparison::Equal),
    ("!=", Comparison::Unequal),
    ("<>", Comparison::Unequal),
    ("<=", Comparison::AtMost),
    ("<", Comparison::Less),
    (">=", Comparison::AtLeast),
    (">", Comparison::Greater),
];

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    depth: usize,
    /// The names given so far to columns of text.
    text_aliases: Vec<String>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { cursor: Cursor::new(text), depth: 0, text_aliases: vec!["worst_run".to_owned()] }
    }

    pub fn note_alias(&mut self, name: &str, node: &Node) {
        if self.takes_words(node) {
            self.text_aliases.push(name.to_owned());
        }
    }

    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.cursor.eat_symbol(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    pub fn expression(&mut self) -> Result<Node> {
        self.chain(&[("or", Operator::Or)], |parser| {
            parser.chain(&[("and", Operator::And)], Self::negation)
        })
    }

    /// A word or a `"quoted name"`.
    pub fn name(&mut self) -> Result<String> {
        match (self.cursor.eat_quoted('"')?, self.cursor.peek_word()) {
            (Some(name), _) => Ok(name),
            (None, word) if word.is_empty() || is_reserved(word) => {
                Err(self.cursor.expected("a name"))
            }
            (None, word) => Ok(self.cursor.take(word.len()).to_owned()),
        }
    }

    /// The node that began at `start` and has just ended.
    fn node(&self, start: usize, kind: Kind) -> Result<Node> {
        let mut node = Node { kind, span: start..self.cursor.end, height: 0 };
        node.height = 1 + node.operands().iter().map(|operand| operand.height).max().unwrap_or(0);
        if node.height > DEEPEST { Err(self.too_deep()) } else { Ok(node) }
    }

    fn too_deep(&self) -> Error {
        mistake(
            self.cursor.text,
            self.cursor.at..self.cursor.at,
            format!("the expression is nested past the limit of {DEEPEST} levels"),
        )
        .with_hint("write a long row of `or` as `in (a, b, ...)`")
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let parsed = if self.depth > DEEPEST { Err(self.too_deep()) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    /// Operands joined from the left by any of `operators`.
    fn chain(
        &mut self,
        operators: &[(&str, Operator)],
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let start = self.cursor.at;
        let mut left = operand(self)?;
        let eat = |cursor: &mut Cursor<'_>, token: &str| {
            if token.len() > 1 { cursor.eat_words(token) } else { cursor.eat_symbol(token) }
        };
        while let Some(&(_, operator)) =
            operators.iter().find(|(token, _)| eat(&mut self.cursor, token))
        {
            let right = operand(self)?;
            left = self.node(start, Kind::Apply(operator, vec![left, right]))?;
        }
        Ok(left)
    }

    fn negation(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        if !self.cursor.eat_words("not") {
            return self.test();
        }
        let operand = self.nested(Self::negation)?;
        self.node(start, Kind::Apply(Operator::Not, vec![operand]))
    }

    fn test(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        let left = self.sum()?;
        if let Some(&(_, comparison)) =
            COMPARISONS.iter().find(|(symbol, _)| self.cursor.eat_symbol(symbol))
        {
            let right = self.compared_with(&left)?;
            return self.node(start, Kind::Apply(Operator::Compare(comparison), vec![left, right]));
        }
        let is = self.cursor.eat_words("is");
        let negated = self.cursor.eat_words("not");
        let (operator, others) = if is && self.cursor.eat_words("null") {
            (Operator::IsNull, Vec::new())
        } else if is {
            return Err(self.cursor.expected("`null`").with_hint("compare values with = or !="));
        } else if self.cursor.eat_words("in") {
            (
                Operator::In,
                self.bracketed(|parser| parser.list(|parser| parser.compared_with(&left)))?,
            )
        } else if self.cursor.eat_words("like") {
            (Operator::Like, vec![self.word_or_value()?])
        } else if negated {
            return Err(self.cursor.expected("`in` or `like`"));
        } else {
            return Ok(left);
        };
        let test =
            self.node(start, Kind::Apply(operator, [left].into_iter().chain(others).collect()))?;
        if negated { self.node(start, Kind::Apply(Operator::Not, vec![test])) } else { Ok(test) }
    }

    /// Whether a bare word beside `node` is text, or a date, and not a name.
    fn takes_words(&self, node: &Node) -> bool {
        use Aggregate::{ArgMax, ArgMin, Max, Min};
        match &node.kind {
            Kind::Name(name) => {
                let column = Level::Threads.column(&name.to_lowercase());
                column.is_some_and(|spec| {
                    matches!(spec.ty, Type::Text | Type::Date | Type::Timestamp)
                }) || self.text_aliases.contains(name)
            }
            Kind::Member(..) => true,
            Kind::Apply(Operator::Aggregate(Min | Max | ArgMin | ArgMax), arguments) => {
                self.takes_words(&arguments[0])
            }
            _ => false,
        }
    }

    fn compared_with(&mut self, left: &Node) -> Result<Node> {
        let word = self.cursor.peek_bare();
        let is_number = number_len(word.strip_prefix('-').unwrap_or(word))
            == Some(word.trim_start_matches('-').len());
        let is_open = left.find(|kind| matches!(kind, Kind::Member(..))).is_some();
        if self.takes_words(left) && !(is_open && is_number) {
            self.word_or_value()
        } else {
            self.sum()
        }
    }

    fn word_or_value(&mut self) -> Result<Node> {
        let (start, word) = (self.cursor.at, self.cursor.peek_bare());
        if word.is_empty()
            || word.starts_with(['\'', '"'])
            || self.cursor.rest()[word.len()..].starts_with('(')
        {
            return self.sum();
        }
        self.cursor.take(word.len());
        self.node(start, Kind::Text(word.to_owned()))
    }

    fn sum(&mut self) -> Result<Node> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Subtract)], |parser| {
            parser.chain(
                &[("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)],
                Self::value,
            )
        })
    }

    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.cursor.eat_symbol("(") {
            return Err(self.cursor.expected("`(`"));
        }
        let inner = self.nested(inner)?;
        if self.cursor.eat_symbol(")") { Ok(inner) } else { Err(self.cursor.expected("`)`")) }
    }

    fn value(&mut self) -> Result<Node> {
        let (start, word) = (self.cursor.at, self.cursor.peek_word());
        let after_word = &self.cursor.rest()[word.len()..];
        let set = SETS.into_iter().find(|set| {
            [set.prefix, set.column].iter().any(|name| name.eq_ignore_ascii_case(word))
        });
        let kind = if self.cursor.eat_symbol("-") {
            match self.nested(Self::value)? {
                Node { kind: Kind::Int(number), .. } => Kind::Int(-number),
                Node { kind: Kind::Float(number), .. } => Kind::Float(-number),
                operand => Kind::Apply(Operator::Negate, vec![operand]),
            }
        } else if self.cursor.rest().starts_with('(') {
            self.bracketed(Self::expression)?.kind
        } else if let Some(text) = self.cursor.eat_quoted('\'')? {
            Kind::Text(text)
        } else if let Some(name) = self.cursor.eat_quoted('"')? {
            Kind::Name(name)
        } else if let Some(len) = number_len(self.cursor.rest()) {
            let digits = self.cursor.take(len);
            digits
                .parse()
                .map_or_else(|_| Kind::Float(digits.parse().unwrap_or(f64::NAN)), Kind::Int)
        } else if let Some(truth) =
            [true, false].into_iter().find(|truth| self.cursor.eat_words(&truth.to_string()))
        {
            Kind::Bool(truth)
        } else if word.is_empty() || is_reserved(word) {
            let hint = word
                .eq_ignore_ascii_case("null")
                .then_some("test for it with `is null` or `is not null`");
            return Err(hint
                .into_iter()
                .fold(self.cursor.expected("a column or a value"), Error::with_hint));
        } else if let Some(set) = set.filter(|_| after_word.starts_with('.')) {
            self.cursor.take(word.len() + 1);
            Kind::Member(set, self.key()?)
        } else if after_word.trim_start().starts_with('(') {
            self.call(word)?
        } else {
            Kind::Name(self.cursor.take(word.len()).to_owned())
        };
        self.node(start, kind)
    }

    fn key(&mut self) -> Result<String> {
        match (self.cursor.eat_quoted('"')?, self.cursor.peek_word()) {
            (Some(key), _) => Ok(key),
            (None, "") => {
                Err(self.cursor.expected("a key, as in tag.branch or param.\"Run Command\""))
            }
            (None, word) => Ok(self.cursor.take(word.len()).to_owned()),
        }
    }

    fn call(&mut self, word: &str) -> Result<Kind> {
        let (text, start) = (self.cursor.text, self.cursor.at);
        let Some(&(name, operator, fewest, most)) =
            FUNCTIONS.iter().find(|(name, ..)| self.cursor.eat_words(name))
        else {
            let names = FUNCTIONS.map(|(name, ..)| name);
            let hint = did_you_mean(word, names)
                .unwrap_or_else(|| format!("the functions are {}", names.join(", ")));
            return Err(mistake(
                text,
                start..start + word.len(),
                format!("there is no function {}", quoted(word)),
            )
            .with_hint(hint));
        };
        let arguments = self.bracketed(|parser| {
            let none = parser.cursor.rest().starts_with(')')
                || fewest == 0 && parser.cursor.eat_symbol("*");
            if none { Ok(Vec::new()) } else { parser.list(Self::expression) }
        })?;
        if (fewest..=most).contains(&arguments.len()) {
            return Ok(Kind::Apply(operator, arguments));
        }
        let example = if fewest == 2 { "run_id, balance" } else { "balance" };
        Err(mistake(
            text,
            start..self.cursor.end,
            format!("`{name}` has the wrong number of arguments"),
        )
        .with_hint(format!("write it as in {name}({example})")))
    }
}

fn is_reserved(word: &str) -> bool {
    is_keyword(word)
        || ["and", "or", "not", "as", "in", "like", "is", "null"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
}

/// The length of the finite number that `text` starts with.
fn number_len(text: &str) -> Option<usize> {
    let end_of = |start: usize| {
        start
            + text[start..]
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
                .count()
    };
    let mut len = end_of(0);
    if text[..len].ends_with(['e', 'E']) && text[len..].starts_with(['+', '-']) {
        len = end_of(len + 1);
    }
    text[..len].parse::<f64>().is_ok_and(f64::is_finite).then_some(len)
}
