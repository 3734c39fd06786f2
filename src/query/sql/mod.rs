//! SQL with DuckDB's meaning. A statement is bound construct by construct, and whatever has no
//! binding here is refused: so nothing runs that is not known to be right.

mod aggregates;
mod calls;
mod csv_file;
mod duckdb;
mod expressions;
mod files;
mod from;
mod functions;
mod items;
mod names;
mod operators;
mod order;
mod queries;
mod refusal;
mod select;
mod subqueries;
mod types;
mod windows;

pub(crate) use duckdb::{Tables, views};

use super::plan::{Aggregate, Expr, Plan, Ty, Window};
use super::{Session, check_length};
use crate::base::error::{Doing, Error, Result};
use crate::schema::{LakeTable, Meaning, Type};
use crate::table::{Heading, Table};
use refusal::unsupported;
use sqlparser::ast;
use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, Tokenizer};

/// sqlparser keeps a row of terms as a tree of that depth, and recurses to drop it.
const STACK_BYTES: usize = 128 << 20;
const MOST_TOKENS: usize = 300_000;
const DEEPEST: usize = 100;

/// A column of a [`Relation`].
#[derive(Clone)]
struct Field {
    table: Option<String>,
    name: String,
    meaning: Meaning,
    reach: Reach,
    /// For an item without AS, its expression. That is its name to DuckDB, while `name` is only
    /// its heading.
    spelled: Option<String>,
    /// Whether it is a newer column of the lake, whose name yields to any other.
    is_hidden: bool,
}

/// How a statement gets at a column.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Open,
    /// Only with its table's name, as the columns that `USING` has merged.
    Qualified,
    /// Only by name, and if no other has it, as a run's columns in `functions`.
    Implied,
    /// Not at all: it is of a type that ovq lacks.
    Unusable,
}

impl Field {
    fn named(name: impl Into<String>) -> Self {
        Self {
            table: None,
            name: name.into(),
            meaning: Meaning::PLAIN,
            reach: Reach::Open,
            spelled: None,
            is_hidden: false,
        }
    }

    fn true_name(&self) -> &str {
        self.spelled.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone)]
struct Relation {
    plan: Plan,
    fields: Vec<Field>,
}

/// What the expressions of one SELECT can see, and what they have asked for.
#[derive(Default)]
struct Scope<'a> {
    fields: Vec<(Field, Ty)>,
    aliases: Vec<(String, Expr)>,
    /// After GROUP BY, its keys: a name that is none of them means an alias first.
    keys: Option<Vec<Expr>>,
    named_windows: &'a [ast::NamedWindowDefinition],
    aggregates: Vec<Aggregate>,
    windows: Vec<Window>,
}

/// A query around the present one, and what the inner one takes from its rows.
struct Outer<'a> {
    scope: Scope<'a>,
    taken: Vec<Expr>,
}

struct Binder<'a> {
    text: &'a str,
    scope: Scope<'a>,
    outer: Vec<Outer<'a>>,
    /// Of `WITH`, the innermost last.
    named: Vec<(String, Relation)>,
    /// Of expressions and of queries.
    depth: usize,
    /// Whether newer columns are out of reach of names.
    hides_newer: bool,
    tables: Vec<LakeTable>,
}

/// A SELECT that has been parsed and bound.
pub(crate) struct Statement {
    plan: Plan,
    headings: Vec<Heading>,
    tables: Vec<LakeTable>,
}

impl Statement {
    /// `tables` are for the hint of a refusal.
    pub fn parse(text: &str, tables: &Tables) -> Result<Self> {
        check_length(text)?;
        let outcome = std::thread::scope(|threads| {
            let thread = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(threads, || Self::bind(text));
            thread
                .doing("start a thread")?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        outcome.map_err(|error| refusal::with_duckdb_line(error, text, tables))
    }

    fn bind(text: &str) -> Result<Self> {
        let statements = parsed(text)?;
        let query =
            match &statements[..] {
                [ast::Statement::Query(query)] => query,
                [_] if is_about_tables(text) => {
                    return Err(Error::usage("ovq sql has no DESCRIBE or SHOW")
                        .with_hint("`ovq columns` lists the tables and their columns"));
                }
                [_] => return Err(Error::usage("SQL only reads the lake").with_hint(
                    "write a SELECT; `ovq remove` deletes runs, and `ovq columns` lists the tables",
                )),
                _ => return Err(Error::usage("give one SELECT statement")),
            };
        // A statement that needs no newer column means what it did before there were any.
        Self::bind_query(text, query, true).or_else(|_| Self::bind_query(text, query, false))
    }

    fn bind_query(text: &str, query: &ast::Query, hides_newer: bool) -> Result<Self> {
        let mut binder = Binder {
            text,
            scope: Scope::default(),
            outer: Vec::new(),
            named: Vec::new(),
            depth: 0,
            hides_newer,
            tables: Vec::new(),
        };
        let Relation { plan, fields } = binder.query(query)?;
        let heading = |((field, name), ty): ((&Field, String), &Ty)| {
            let ty = if *ty == Ty::Int { Type::Long } else { ty.in_results() };
            Heading { name, ty, meaning: field.meaning }
        };
        let headings = fields
            .iter()
            .zip(names::made_distinct(&fields))
            .zip(&plan.types)
            .map(heading)
            .collect();
        Ok(Self { plan, headings, tables: binder.tables })
    }

    /// Whether the answer comes from the function files.
    pub fn needs_functions(&self) -> bool {
        self.tables.iter().any(|table| table.is_of_profile())
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Table> {
        session.table(&self.plan, self.headings.clone())
    }
}

fn is_about_tables(statement: &str) -> bool {
    let first = statement.split_whitespace().next().unwrap_or("");
    ["describe", "desc", "show"].iter().any(|word| word.eq_ignore_ascii_case(first))
}

fn parsed(text: &str) -> Result<Vec<ast::Statement>> {
    let dialect = DuckDbDialect {};
    let mut tokens = Tokenizer::new(&dialect, text)
        .tokenize_with_location()
        .map_err(|cause| syntax_error(text, &cause.to_string()))?;
    if tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_))).count()
        > MOST_TOKENS
    {
        return Err(Error::usage(format!(
            "the statement has more than the limit of {MOST_TOKENS} words and signs"
        ))
        .with_hint("put a long list in a file, and join it with read_csv"));
    }
    for token in &mut tokens {
        match token.token {
            Token::Caret => return Err(unsupported("the operator ^").with_hint("write pow(a, b)")),
            Token::LongArrow => token.token = Token::Caret,
            _ => {}
        }
    }
    let mut parser =
        Parser::new(&dialect).with_recursion_limit(DEEPEST).with_tokens_with_locations(tokens);
    parser.parse_statements().map_err(|cause| match cause {
        ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
            syntax_error(text, &message)
        }
        _ => too_deep(),
    })
}

fn too_deep() -> Error {
    Error::usage(format!("the statement is nested past the limit of {DEEPEST} levels"))
        .with_hint("a row of OR, + or UNION ALL needs no brackets, and may be long")
}

/// sqlparser gives the place only in its message, as ` at Line: 1, Column: 8`.
fn syntax_error(text: &str, message: &str) -> Error {
    let (reason, place) = message.rsplit_once(" at Line: ").unwrap_or((message, ""));
    let place = place
        .split_once(", Column: ")
        .and_then(|(line, column)| Some(Location::new(line.parse().ok()?, column.parse().ok()?)));
    let at = place.map_or(text.len(), |place| offset(text, place));
    let reason = crate::base::text::shortened(reason, 200)
        .replacen("Expected:", "expected", 1)
        .replace("found: EOF", "but it ends")
        .replace("found:", "found");
    refusal::refused(format!("the statement cannot be read: {reason}")).pointing_at(text, at..at)
}

/// The byte at a line and a character, both from 1.
fn offset(text: &str, place: Location) -> usize {
    let start: usize =
        text.split_inclusive('\n').take(place.line.saturating_sub(1) as usize).map(str::len).sum();
    text[start..]
        .char_indices()
        .nth(place.column.saturating_sub(1) as usize)
        .map_or(text.len(), |(at, _)| start + at)
}

impl Binder<'_> {
    /// Puts carets under a name.
    fn at(&self, name: &ast::Ident, error: Error) -> Error {
        error.pointing_at(
            self.text,
            offset(self.text, name.span.start)..offset(self.text, name.span.end),
        )
    }

    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > DEEPEST {
            return Err(too_deep());
        }
        self.depth += 1;
        let bound = bind(self);
        self.depth -= 1;
        bound
    }

    /// A construct as it was written, if the statement is short enough to spell it out.
    fn spelled(&self, construct: &impl std::fmt::Display, otherwise: &str) -> String {
        if self.text.len() > 4096 {
            otherwise.to_owned()
        } else {
            crate::base::error::quoted(&construct.to_string().replace(" ^ '", " ->> '"))
        }
    }
}

/// Refuses the first of these constructs that is there.
fn refuse_any(constructs: &[(bool, &str)]) -> Result<()> {
    match constructs.iter().find(|(is_there, _)| *is_there) {
        Some((_, name)) => Err(unsupported(name)),
        None => Ok(()),
    }
}
