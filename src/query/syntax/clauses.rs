//! Parses the clauses of a query, which come in any order.

use super::cursor::{Cursor, mistake};
use super::expression::Parser;
use super::syntax::{Clauses, Item, Node};
use crate::base::error::{Error, Result};
use crate::schema::Level;
use crate::base::suggest::did_you_mean;

#[derive(Clone, Copy, PartialEq)]
enum Clause {
    From,
    Where,
    GroupBy,
    Show,
    Having,
    Sort,
    Top,
}

const KEYWORDS: [(&str, Clause); 12] = [
    ("from", Clause::From),
    ("where", Clause::Where),
    ("groupby", Clause::GroupBy),
    ("group by", Clause::GroupBy),
    ("show", Clause::Show),
    ("select", Clause::Show),
    ("having", Clause::Having),
    ("sort by", Clause::Sort),
    ("sort", Clause::Sort),
    ("order by", Clause::Sort),
    ("top", Clause::Top),
    ("limit", Clause::Top),
];

const GRAMMAR: &str = "a query is [from TABLE] [where EXPR] [groupby COL, ...] [show \
    EXPR, ...] [having EXPR] [sort COL] [top N]";

/// Whether a clause can begin with `word`.
pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|(keyword, _)| {
        keyword.split(' ').next().is_some_and(|first| first.eq_ignore_ascii_case(word))
    })
}

pub(super) fn query(text: &str) -> Result<Clauses> {
    let mut parser = Parser::new(text);
    let mut clauses = Clauses::default();
    let mut seen = Vec::new();
    while seen.is_empty() || !parser.cursor.rest().is_empty() {
        let start = parser.cursor.at;
        let Some(&(keyword, clause)) =
            KEYWORDS.iter().find(|(keyword, _)| parser.cursor.eat_words(keyword))
        else {
            return Err(stray(&parser.cursor, seen.last().copied()));
        };
        if seen.contains(&clause) {
            let joiner =
                if matches!(clause, Clause::Where | Clause::Having) { "`and`" } else { "commas" };
            let hint = if matches!(clause, Clause::From | Clause::Top) {
                "keep one".to_owned()
            } else {
                format!("join them with {joiner}")
            };
            return Err(mistake(
                text,
                start..parser.cursor.end,
                format!("the query has `{keyword}` twice"),
            )
            .with_hint(hint));
        }
        seen.push(clause);
        match clause {
            Clause::From => clauses.level = Some(level(&mut parser.cursor)?),
            Clause::Where => clauses.filter = Some(parser.expression()?),
            Clause::GroupBy => clauses.keys = parser.list(item)?,
            // `select *` is what a query without `show` does.
            Clause::Show if parser.cursor.eat_symbol("*") => {}
            Clause::Show => clauses.show = parser.list(item)?,
            Clause::Having => clauses.having = Some(parser.expression()?),
            Clause::Sort => clauses.sort = parser.list(order)?,
            Clause::Top => clauses.top = Some(count(&mut parser.cursor)?),
        }
    }
    Ok(clauses)
}

/// A condition by itself, with or without its `where`.
pub(super) fn condition(text: &str) -> Result<Node> {
    whole(text, "`and`, `or` or the end of the condition", |parser| {
        parser.cursor.eat_words("where");
        parser.expression()
    })
}

/// Columns by themselves, as in `--match app, tag.size`.
pub(super) fn items(text: &str) -> Result<Vec<Item>> {
    whole(text, "a comma", |parser| parser.list(item))
}

fn whole<T>(text: &str, next: &str, parse: impl FnOnce(&mut Parser<'_>) -> Result<T>) -> Result<T> {
    let mut parser = Parser::new(text);
    let parsed = parse(&mut parser)?;
    if parser.cursor.rest().is_empty() { Ok(parsed) } else { Err(parser.cursor.expected(next)) }
}

fn stray(cursor: &Cursor<'_>, after: Option<Clause>) -> Error {
    let near = did_you_mean(
        cursor.peek_word(),
        KEYWORDS.iter().map(|(keyword, _)| *keyword).chain(["and", "desc"]),
    );
    let hint = near.unwrap_or_else(|| {
        match after {
            Some(Clause::GroupBy | Clause::Show | Clause::Sort) => "put commas between columns",
            Some(Clause::Where | Clause::Having) => {
                "join conditions with `and` or `or`, and put text with spaces in 'single quotes'"
            }
            _ => GRAMMAR,
        }
        .to_owned()
    });
    cursor.expected("a clause such as `where` or `groupby`").with_hint(hint)
}

fn level(cursor: &mut Cursor<'_>) -> Result<Level> {
    Level::ALL.into_iter().find(|level| cursor.eat_words(level.name())).ok_or_else(|| {
        let error = cursor.expected("runs, nodes, processes or threads");
        did_you_mean(cursor.peek_word(), Level::ALL.map(Level::name))
            .into_iter()
            .fold(error, Error::with_hint)
    })
}

fn item(parser: &mut Parser<'_>) -> Result<Item> {
    let node = parser.expression()?;
    let name = if parser.cursor.eat_words("as") {
        parser.name()?
    } else {
        node.default_name(parser.cursor.text)
    };
    parser.note_alias(&name, &node);
    Ok(Item { node, name })
}

fn order(parser: &mut Parser<'_>) -> Result<(Node, bool)> {
    let node = parser.expression()?;
    Ok((node, !parser.cursor.eat_words("asc") && parser.cursor.eat_words("desc")))
}

fn count(cursor: &mut Cursor<'_>) -> Result<u32> {
    let digits = cursor.peek_bare();
    let count: u64 = digits.parse().map_err(|_| cursor.expected("a number of rows"))?;
    cursor.take(digits.len());
    Ok(count.min(i32::MAX as u64) as u32)
}
