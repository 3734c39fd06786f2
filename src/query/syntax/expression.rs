//! Parses expressions, from the loosest operator to the tightest.

use super::clauses::is_keyword;
use super::cursor::{Cursor, mistake};
use super::{Arithmetic, Comparison, Form, Node, Operator, Reduction, functions};
use crate::base::error::{Error, Result, quoted};
use crate::schema::sets::{SETS, Set};

/// Parsing and binding are recursive, so the depth of brackets is limited.
const MOST_LEVELS: usize = 50;

/// A longer symbol comes before one that it begins with.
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

const SUM_OPERATORS: [(&str, Arithmetic); 2] =
    [("+", Arithmetic::Add), ("-", Arithmetic::Subtract)];

const PRODUCT_OPERATORS: [(&str, Arithmetic); 3] = [
    ("*", Arithmetic::Multiply),
    ("/", Arithmetic::Divide),
    ("%", Arithmetic::Remainder),
];

const OPERATOR_WORDS: [&str; 8] = ["and", "or", "not", "as", "in", "like", "is", "null"];

#[derive(Clone)]
pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    depth: usize,
    /// The cursor at a keyword that was last read as a text, as in `app = top`. If what follows
    /// makes no sense, the real mistake is that a value is missing before the keyword.
    keyword_as_text: Option<Cursor<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            cursor: Cursor::new(text),
            depth: 0,
            keyword_as_text: None,
        }
    }

    /// One or more elements, with commas between them.
    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.cursor.eat_symbol(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    pub fn expression(&mut self) -> Result<Node> {
        self.joined("or", Operator::Or, Self::conjunction)
    }

    /// A word or a `"quoted name"`.
    pub fn name(&mut self) -> Result<String> {
        if let Some(name) = self.cursor.eat_quoted('"')? {
            return Ok(name);
        }
        let word = self.cursor.peek_word();
        if word.is_empty() || is_reserved(word) {
            return Err(self.cursor.expected("a name"));
        }
        Ok(self.cursor.take(word.len()).to_owned())
    }

    /// Whether a function's name and its bracket are ahead.
    pub fn is_at_call(&self) -> bool {
        let name = self.cursor.peek_word().to_lowercase();
        functions::named(&name).is_some() && self.after_word().trim_start().starts_with('(')
    }

    /// The mistake of a missing value, if the last token was a keyword that was read in its place.
    pub fn missing_value(&self) -> Option<Error> {
        let keyword = self.keyword_as_text.as_ref()?;
        let was_last = keyword.position + keyword.peek_bare().len() == self.cursor.last_end;
        was_last.then(|| keyword.expected("a column or a value"))
    }

    fn after_word(&self) -> &'a str {
        &self.cursor.rest()[self.cursor.peek_word().len()..]
    }

    /// The node that began at `start` and has just ended.
    fn node(&self, start: usize, form: Form) -> Node {
        Node {
            form,
            span: start..self.cursor.last_end,
        }
    }

    /// Calls `parse` one level deeper.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MOST_LEVELS {
            let here = self.cursor.position;
            let message =
                format!("the expression is nested past the limit of {MOST_LEVELS} levels");
            let error = mistake(self.cursor.text, here..here, message);
            return Err(error.with_hint("a row of `or` or `+` needs no brackets"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.cursor.eat_symbol("(") {
            return Err(self.cursor.expected("`(`"));
        }
        let inner = self.nested(inner)?;
        if !self.cursor.eat_symbol(")") {
            return Err(self.cursor.expected("`)`"));
        }
        Ok(inner)
    }

    /// One or more operands, with `word` between them.
    fn joined(
        &mut self,
        word: &str,
        operator: Operator,
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let start = self.cursor.position;
        let mut operands = vec![operand(self)?];
        while self.cursor.eat_words(word) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 {
            return Ok(operands.remove(0));
        }
        Ok(self.node(start, Form::Apply(operator, operands)))
    }

    fn conjunction(&mut self) -> Result<Node> {
        self.joined("and", Operator::And, Self::negation)
    }

    fn negation(&mut self) -> Result<Node> {
        let start = self.cursor.position;
        if !self.cursor.eat_words("not") {
            return self.test();
        }
        let operand = self.nested(Self::negation)?;
        Ok(self.node(start, Form::Apply(Operator::Not, vec![operand])))
    }

    /// A sum, and the comparison or other test that may follow it.
    fn test(&mut self) -> Result<Node> {
        let start = self.cursor.position;
        let mut operands = vec![self.sum()?];
        if let Some(comparison) = self.cursor.eat_symbol_of(&COMPARISONS) {
            operands.push(self.word_or_value()?);
            return Ok(self.node(start, Form::Apply(Operator::Compare(comparison), operands)));
        }
        let has_is = self.cursor.eat_words("is");
        let is_negated = self.cursor.eat_words("not");
        let operator = if has_is {
            self.expect_null()?;
            Operator::IsNull
        } else if self.cursor.eat_words("in") {
            operands.extend(self.bracketed(|parser| parser.list(Self::word_or_value))?);
            Operator::In
        } else if self.cursor.eat_words("like") {
            operands.push(self.word_or_value()?);
            Operator::Like
        } else if self.cursor.eat_words("contains") {
            operands.push(self.word_or_value()?);
            Operator::Contains
        } else if self.cursor.eat_words("between") {
            operands.extend(self.bounds()?);
            Operator::Between
        } else if is_negated {
            let wanted = "`in`, `like`, `contains` or `between`";
            return Err(self.cursor.expected(wanted));
        } else {
            return Ok(operands.remove(0));
        };
        let test = self.node(start, Form::Apply(operator, operands));
        if is_negated {
            return Ok(self.node(start, Form::Apply(Operator::Not, vec![test])));
        }
        Ok(test)
    }

    fn expect_null(&mut self) -> Result<()> {
        if self.cursor.eat_words("null") {
            return Ok(());
        }
        let error = self.cursor.expected("`null`");
        Err(error.with_hint("compare values with = or !="))
    }

    fn bounds(&mut self) -> Result<[Node; 2]> {
        let low = self.word_or_value()?;
        if !self.cursor.eat_words("and") {
            let hint = "write it as in balance between 0.2 and 0.5";
            return Err(self.cursor.expected("`and`").with_hint(hint));
        }
        Ok([low, self.word_or_value()?])
    }

    /// Whether `mg_g++` or `a-b` is a text depends on what it is compared with, which only binding
    /// knows. So both readings are kept.
    fn word_or_value(&mut self) -> Result<Node> {
        let at_word = self.cursor.clone();
        let word = at_word.peek_bare();
        let word_end = at_word.position + word.len();
        let is_call = at_word.text[word_end..].starts_with('(');
        if word.is_empty() || word.starts_with(['\'', '"']) || is_call {
            return self.sum();
        }
        let start = at_word.position;
        let reading = match self.sum() {
            Ok(expression) if expression.span.end > word_end => return Ok(expression),
            Ok(expression) if expression.span.end == word_end => vec![expression],
            _ => {
                self.cursor = at_word.clone();
                self.cursor.take(word.len());
                self.keyword_as_text = is_reserved(word).then_some(at_word);
                Vec::new()
            }
        };
        Ok(self.node(start, Form::Word(word.to_owned(), reading)))
    }

    fn sum(&mut self) -> Result<Node> {
        self.calculation(&SUM_OPERATORS, Self::product)
    }

    fn product(&mut self) -> Result<Node> {
        self.calculation(&PRODUCT_OPERATORS, Self::value)
    }

    /// One or more operands, with one of the `symbols` between each two.
    fn calculation(
        &mut self,
        symbols: &[(&str, Arithmetic)],
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let start = self.cursor.position;
        let mut operands = vec![operand(self)?];
        let mut operators = Vec::new();
        while let Some(operator) = self.cursor.eat_symbol_of(symbols) {
            operators.push(operator);
            operands.push(operand(self)?);
        }
        if operators.is_empty() {
            return Ok(operands.remove(0));
        }
        Ok(self.node(start, Form::Apply(Operator::Calculate(operators), operands)))
    }

    fn value(&mut self) -> Result<Node> {
        let start = self.cursor.position;
        let form = if self.cursor.eat_symbol("-") {
            negated(self.nested(Self::value)?)
        } else if self.cursor.rest().starts_with('(') {
            self.bracketed(Self::expression)?.form
        } else if let Some(text) = self.cursor.eat_quoted('\'')? {
            Form::Text(text)
        } else if let Some(name) = self.cursor.eat_quoted('"')? {
            Form::Name(name)
        } else if let Some(number) = self.eat_number() {
            number
        } else if self.cursor.eat_words("true") {
            Form::Bool(true)
        } else if self.cursor.eat_words("false") {
            Form::Bool(false)
        } else {
            self.named_value()?
        };
        Ok(self.node(start, form))
    }

    fn eat_number(&mut self) -> Option<Form> {
        let digits = number_like_prefix(self.cursor.rest());
        let float = digits
            .parse::<f64>()
            .ok()
            .filter(|float| float.is_finite())?;
        self.cursor.take(digits.len());
        Some(digits.parse().map_or(Form::Float(float), Form::Int))
    }

    /// A column, a member such as `tag.branch`, or the call of a function.
    fn named_value(&mut self) -> Result<Form> {
        let word = self.cursor.peek_word();
        if word.eq_ignore_ascii_case("null") {
            let hint = "test for it with `is null` or `is not null`";
            return Err(self.cursor.expected("a column or a value").with_hint(hint));
        }
        if word.is_empty() || is_reserved(word) {
            return Err(self.cursor.expected("a column or a value"));
        }
        if self.after_word().starts_with('.')
            && let Some(set) = set_named(word)
        {
            self.cursor.take(word.len() + ".".len());
            return Ok(Form::Member(set, self.key()?));
        }
        if self.after_word().trim_start().starts_with('(') {
            return self.call(word);
        }
        Ok(Form::Name(self.cursor.take(word.len()).to_owned()))
    }

    /// What follows the point in `tag.branch`.
    fn key(&mut self) -> Result<String> {
        if let Some(key) = self.cursor.eat_quoted('"')? {
            return Ok(key);
        }
        let word = self.cursor.peek_word();
        if word.is_empty() {
            let wanted = "a key, as in tag.branch or param.\"Run Command\"";
            return Err(self.cursor.expected(wanted));
        }
        Ok(self.cursor.take(word.len()).to_owned())
    }

    fn call(&mut self, word: &str) -> Result<Form> {
        let start = self.cursor.position;
        let name = word.to_lowercase();
        self.cursor.take(word.len());
        let Some(function) = functions::named(&name) else {
            let message = format!("there is no function {}", quoted(word));
            let error = mistake(self.cursor.text, start..self.cursor.last_end, message);
            return Err(error.with_hint(functions::hint_for_unknown(word)));
        };
        let (function, arguments) = self.bracketed(|parser| parser.arguments(function))?;
        if functions::argument_counts(&function).contains(&arguments.len()) {
            return Ok(Form::Apply(function, arguments));
        }
        let message = format!("`{name}` has the wrong number of arguments");
        let error = mistake(self.cursor.text, start..self.cursor.last_end, message);
        let example = functions::example_arguments(&function);
        Err(error.with_hint(format!("write it as in {name}({example})")))
    }

    /// Parses the arguments of `function`, and also returns the function that is meant: SQL's
    /// `count(distinct x)` calls `count_distinct`.
    fn arguments(&mut self, mut function: Operator) -> Result<(Operator, Vec<Node>)> {
        let is_count = function == Operator::Aggregate(Reduction::Count);
        if self.cursor.rest().starts_with(')') || is_count && self.cursor.eat_symbol("*") {
            return Ok((function, Vec::new()));
        }
        if is_count && self.cursor.eat_words("distinct") {
            function = Operator::Aggregate(Reduction::CountDistinct);
        }
        Ok((function, self.list(Self::expression)?))
    }
}

fn negated(operand: Node) -> Form {
    match operand.form {
        Form::Int(number) => Form::Int(-number),
        Form::Float(number) => Form::Float(-number),
        _ => Form::Apply(Operator::Negate, vec![operand]),
    }
}

/// Both `tag` and `tags` name a set.
fn set_named(word: &str) -> Option<Set> {
    SETS.into_iter()
        .find(|set| word.eq_ignore_ascii_case(set.prefix) || word.eq_ignore_ascii_case(set.column))
}

fn is_reserved(word: &str) -> bool {
    is_keyword(word)
        || OPERATOR_WORDS
            .iter()
            .any(|reserved| reserved.eq_ignore_ascii_case(word))
}

/// The start of `text` that must be a number if it begins with one. Letters are included, so that
/// `10min` is not read as `10`.
fn number_like_prefix(text: &str) -> &str {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_';
    let mut rest = text.trim_start_matches(is_part);
    let ends_in_exponent = text[..text.len() - rest.len()].ends_with(['e', 'E']);
    if ends_in_exponent && let Some(exponent) = rest.strip_prefix(['+', '-']) {
        rest = exponent.trim_start_matches(is_part);
    }
    &text[..text.len() - rest.len()]
}
