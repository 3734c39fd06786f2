//! Parses expressions, from the loosest operator to the tightest.

use super::clauses::is_keyword;
use super::cursor::{Cursor, mistake};
use super::{Arithmetic, Comparison, Form, Node, Operator, Period, Reduction};
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;
use crate::schema::sets::SETS;

/// Parsing and binding recurse, so brackets are limited.
const DEEPEST: usize = 50;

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

/// A function's name, what it does, and the fewest and most arguments that it takes. Besides
/// these, there is `p1` to `p99`.
const FUNCTIONS: [(&str, Operator, usize, usize); 21] = {
    use {Operator::Aggregate as Of, Reduction::*};
    [
        ("count", Of(Count), 0, 1),
        ("count_distinct", Of(CountDistinct), 1, 1),
        ("min", Of(Min), 1, 1),
        ("max", Of(Max), 1, 1),
        ("sum", Of(Sum), 1, 1),
        ("mean", Of(Mean), 1, 1),
        ("avg", Of(Mean), 1, 1),
        ("stddev", Of(Stddev), 1, 1),
        ("median", Of(Quantile(0.5)), 1, 1),
        ("arg_min", Of(ArgMin), 2, 2),
        ("arg_max", Of(ArgMax), 2, 2),
        ("argmin", Of(ArgMin), 2, 2),
        ("argmax", Of(ArgMax), 2, 2),
        ("share", Operator::Share, 1, 1),
        ("abs", Operator::Abs, 1, 1),
        ("round", Operator::Round, 1, 2),
        ("year", Operator::Period(Period::Year), 1, 1),
        ("quarter", Operator::Period(Period::Quarter), 1, 1),
        ("month", Operator::Period(Period::Month), 1, 1),
        ("week", Operator::Period(Period::Week), 1, 1),
        ("day", Operator::Period(Period::Day), 1, 1),
    ]
};

fn function_called(name: &str) -> Option<(Operator, usize, usize)> {
    if let Some(digits) = name.strip_prefix('p')
        && !digits.starts_with('0')
        && let Ok(percent @ 1..=99) = digits.parse::<u8>()
    {
        return Some((
            Operator::Aggregate(Reduction::Quantile(f64::from(percent) / 100.0)),
            1,
            1,
        ));
    }
    let found = FUNCTIONS.into_iter().find(|(known, ..)| *known == name);
    found.map(|(_, operator, fewest, most)| (operator, fewest, most))
}

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    depth: usize,
    /// A keyword that was last taken for a text, as in `app = top`. If what follows makes no
    /// sense, a value is missing before it.
    pub doubt: Option<(usize, Error)>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            cursor: Cursor::new(text),
            depth: 0,
            doubt: None,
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
        self.joined("or", Operator::Or, |parser| {
            parser.joined("and", Operator::And, Self::negation)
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
    fn node(&self, start: usize, form: Form) -> Node {
        Node {
            form,
            span: start..self.cursor.end,
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            let message = format!("the expression is nested past the limit of {DEEPEST} levels");
            return Err(
                mistake(self.cursor.text, self.cursor.at..self.cursor.at, message)
                    .with_hint("a row of `or` or `+` needs no brackets"),
            );
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn joined(
        &mut self,
        word: &str,
        operator: Operator,
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let start = self.cursor.at;
        let mut operands = vec![operand(self)?];
        while self.cursor.eat_words(word) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 {
            operands.remove(0)
        } else {
            self.node(start, Form::Apply(operator, operands))
        })
    }

    fn calculation(
        &mut self,
        symbols: &[(&str, Arithmetic)],
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let start = self.cursor.at;
        let (mut operands, mut operators) = (vec![operand(self)?], Vec::new());
        while let Some(&(_, operator)) = symbols
            .iter()
            .find(|(symbol, _)| self.cursor.eat_symbol(symbol))
        {
            operators.push(operator);
            operands.push(operand(self)?);
        }
        Ok(if operators.is_empty() {
            operands.remove(0)
        } else {
            self.node(start, Form::Apply(Operator::Calculate(operators), operands))
        })
    }

    fn negation(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        if !self.cursor.eat_words("not") {
            return self.test();
        }
        let operand = self.nested(Self::negation)?;
        Ok(self.node(start, Form::Apply(Operator::Not, vec![operand])))
    }

    fn test(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        let left = self.sum()?;
        if let Some(&(_, comparison)) = COMPARISONS
            .iter()
            .find(|(symbol, _)| self.cursor.eat_symbol(symbol))
        {
            let right = self.word_or_value()?;
            return Ok(self.node(
                start,
                Form::Apply(Operator::Compare(comparison), vec![left, right]),
            ));
        }
        let is = self.cursor.eat_words("is");
        let is_negated = self.cursor.eat_words("not");
        let (operator, others) = if is && self.cursor.eat_words("null") {
            (Operator::IsNull, Vec::new())
        } else if is {
            return Err(self
                .cursor
                .expected("`null`")
                .with_hint("compare values with = or !="));
        } else if self.cursor.eat_words("in") {
            (
                Operator::In,
                self.bracketed(|parser| parser.list(Self::word_or_value))?,
            )
        } else if self.cursor.eat_words("like") {
            (Operator::Like, vec![self.word_or_value()?])
        } else if self.cursor.eat_words("contains") {
            (Operator::Contains, vec![self.word_or_value()?])
        } else if self.cursor.eat_words("between") {
            (Operator::Between, self.bounds()?)
        } else if is_negated {
            return Err(self
                .cursor
                .expected("`in`, `like`, `contains` or `between`"));
        } else {
            return Ok(left);
        };
        let test = self.node(
            start,
            Form::Apply(operator, [left].into_iter().chain(others).collect()),
        );
        Ok(if is_negated {
            self.node(start, Form::Apply(Operator::Not, vec![test]))
        } else {
            test
        })
    }

    fn bounds(&mut self) -> Result<Vec<Node>> {
        let low = self.word_or_value()?;
        if !self.cursor.eat_words("and") {
            let hint = "write it as in balance between 0.2 and 0.5";
            return Err(self.cursor.expected("`and`").with_hint(hint));
        }
        Ok(vec![low, self.word_or_value()?])
    }

    /// Whether `mg_g++` or `a-b` is a text depends on what it is compared with, which only binding
    /// knows. So both readings are kept.
    fn word_or_value(&mut self) -> Result<Node> {
        let (start, word) = (self.cursor.at, self.cursor.peek_bare());
        let word_end = start + word.len();
        if word.is_empty()
            || word.starts_with(['\'', '"'])
            || self.cursor.text[word_end..].starts_with('(')
        {
            return self.sum();
        }
        let reading = match self.sum() {
            Ok(node) if node.span.end > word_end => return Ok(node),
            Ok(node) if node.span.end == word_end => vec![node],
            outcome => {
                self.cursor.at = start;
                self.cursor.take(word.len());
                let failure = outcome.err().filter(|_| is_reserved(word));
                self.doubt = failure.map(|error| (self.cursor.at, error));
                Vec::new()
            }
        };
        Ok(self.node(start, Form::Word(word.to_owned(), reading)))
    }

    fn sum(&mut self) -> Result<Node> {
        self.calculation(
            &[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)],
            |parser| {
                use Arithmetic::{Divide, Multiply, Remainder};
                parser.calculation(
                    &[("*", Multiply), ("/", Divide), ("%", Remainder)],
                    Self::value,
                )
            },
        )
    }

    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.cursor.eat_symbol("(") {
            return Err(self.cursor.expected("`(`"));
        }
        let inner = self.nested(inner)?;
        if self.cursor.eat_symbol(")") {
            Ok(inner)
        } else {
            Err(self.cursor.expected("`)`"))
        }
    }

    fn value(&mut self) -> Result<Node> {
        let (start, word) = (self.cursor.at, self.cursor.peek_word());
        let after_word = &self.cursor.rest()[word.len()..];
        let set = SETS.into_iter().find(|set| {
            [set.prefix, set.column]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(word))
        });
        let form = if self.cursor.eat_symbol("-") {
            match self.nested(Self::value)? {
                Node {
                    form: Form::Int(number),
                    ..
                } => Form::Int(-number),
                Node {
                    form: Form::Float(number),
                    ..
                } => Form::Float(-number),
                operand => Form::Apply(Operator::Negate, vec![operand]),
            }
        } else if self.cursor.rest().starts_with('(') {
            self.bracketed(Self::expression)?.form
        } else if let Some(text) = self.cursor.eat_quoted('\'')? {
            Form::Text(text)
        } else if let Some(name) = self.cursor.eat_quoted('"')? {
            Form::Name(name)
        } else if let Some(len) = number_len(self.cursor.rest()) {
            let digits = self.cursor.take(len);
            digits.parse().map_or_else(
                |_| Form::Float(digits.parse().unwrap_or(f64::NAN)),
                Form::Int,
            )
        } else if let Some(truth) = [true, false]
            .into_iter()
            .find(|truth| self.cursor.eat_words(&truth.to_string()))
        {
            Form::Bool(truth)
        } else if word.eq_ignore_ascii_case("null") {
            let hint = "test for it with `is null` or `is not null`";
            return Err(self.cursor.expected("a column or a value").with_hint(hint));
        } else if word.is_empty() || is_reserved(word) {
            return Err(self.cursor.expected("a column or a value"));
        } else if let Some(set) = set
            && after_word.starts_with('.')
        {
            self.cursor.take(word.len() + 1);
            Form::Member(set, self.key()?)
        } else if after_word.trim_start().starts_with('(') {
            self.call(word)?
        } else {
            Form::Name(self.cursor.take(word.len()).to_owned())
        };
        Ok(self.node(start, form))
    }

    fn key(&mut self) -> Result<String> {
        match (self.cursor.eat_quoted('"')?, self.cursor.peek_word()) {
            (Some(key), _) => Ok(key),
            (None, "") => Err(self
                .cursor
                .expected("a key, as in tag.branch or param.\"Run Command\"")),
            (None, word) => Ok(self.cursor.take(word.len()).to_owned()),
        }
    }

    /// Whether a function's name and its bracket are ahead.
    pub fn is_at_call(&self) -> bool {
        let word = self.cursor.peek_word();
        function_called(&word.to_lowercase()).is_some()
            && self.cursor.rest()[word.len()..]
                .trim_start()
                .starts_with('(')
    }

    fn call(&mut self, word: &str) -> Result<Form> {
        let (text, start, name) = (self.cursor.text, self.cursor.at, word.to_lowercase());
        let Some((mut operator, fewest, most)) = function_called(&name) else {
            let names = FUNCTIONS.map(|(name, ..)| name);
            let hint = did_you_mean(word, names).unwrap_or_else(|| {
                format!("the functions are {}, and p1 to p99", names.join(", "))
            });
            let message = format!("there is no function {}", quoted(word));
            return Err(mistake(text, start..start + word.len(), message).with_hint(hint));
        };
        self.cursor.take(word.len());
        let arguments = self.bracketed(|parser| {
            if parser.cursor.rest().starts_with(')') || fewest == 0 && parser.cursor.eat_symbol("*")
            {
                return Ok(Vec::new());
            }
            if name == "count" && parser.cursor.eat_words("distinct") {
                operator = Operator::Aggregate(Reduction::CountDistinct);
            }
            parser.list(Self::expression)
        })?;
        if (fewest..=most).contains(&arguments.len()) {
            return Ok(Form::Apply(operator, arguments));
        }
        let example = match operator {
            Operator::Period(_) => "run_date",
            _ if fewest == 2 => "run_id, balance",
            _ => "balance",
        };
        let message = format!("`{name}` has the wrong number of arguments");
        let hint = format!("write it as in {name}({example})");
        Err(mistake(text, start..self.cursor.end, message).with_hint(hint))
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
    text[..len]
        .parse::<f64>()
        .is_ok_and(f64::is_finite)
        .then_some(len)
}
