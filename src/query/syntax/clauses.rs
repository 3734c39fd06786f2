//! Parses the clauses of a query, which come in any order.

use super::cursor::{Cursor, mistake};
use super::expression::Parser;
use super::{Clauses, End, Form, Item, Node, Operator, Ranking, SortItem, Span};
use crate::base::error::{Error, Result};
use crate::base::suggest::did_you_mean;
use crate::query::check_length;
use crate::schema::LakeTable;

#[derive(Clone, Copy, PartialEq)]
enum Clause {
    From,
    Where,
    GroupBy,
    Show,
    Having,
    Sort,
    Top,
    Pivot,
}

const KEYWORDS: [Keyword; 12] = [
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

/// These begin a clause only where one can begin, and so remain usable as names.
const SHORTHANDS: [Keyword; 7] = [
    ("pivot", Clause::Pivot),
    ("head", Clause::Top),
    ("best", Clause::Top),
    ("worst", Clause::Top),
    ("distinct", Clause::GroupBy),
    ("by", Clause::GroupBy),
    ("count", Clause::Show),
];

const GRAMMAR: &str = "a query is [from TABLE] [where EXPR] [groupby COL, ...] [show \
    EXPR, ...] [having EXPR] [sort COL] [top N], as in `groupby app show mean(balance)`";

/// Words that people use in a question, and a query that asks such a question.
const EVERYDAY_QUESTIONS: [(&[&str], &str); 7] = [
    (&["slowest", "longest"], "top 5 by wall_time_s"),
    (&["fastest", "shortest"], "best 5 by wall_time_s"),
    (&["latest", "last", "newest", "recent"], "top 5 by run_date"),
    (&["oldest", "earliest"], "sort run_date top 5"),
    (&["bottom", "lowest", "least"], "top 5 by balance asc"),
    (&["per", "each"], "count by app"),
    (
        &["days", "week", "weeks", "month", "months"],
        "where run_date > today - 7",
    ),
];

/// Whether `word` begins a clause wherever it stands.
pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS
        .iter()
        .filter_map(|(keyword, _)| keyword.split(' ').next())
        .any(|first_word| first_word.eq_ignore_ascii_case(word))
}

pub(in crate::query) fn query(text: &str) -> Result<Clauses> {
    check_length(text)?;
    let mut parser = Parser::new(text);
    let mut clauses = Clauses::default();
    let mut seen = Vec::new();
    while seen.is_empty() || !parser.cursor.rest().is_empty() {
        let start = parser.cursor.position;
        let (keyword, clause) = next_clause(&mut parser, &seen)?;
        if seen.contains(&clause) {
            let span = start..parser.cursor.last_end.max(start);
            return Err(repeated_clause(text, span, keyword, clause));
        }
        seen.push(clause);
        match clause {
            Clause::From => clauses.table = Some(table(&mut parser.cursor)?),
            Clause::Where => clauses.filter = Some(parser.expression()?),
            Clause::GroupBy => {
                clauses.is_distinct = keyword == "distinct";
                clauses.keys = parser.list(item)?;
            }
            Clause::Show if keyword == "count" => clauses.has_bare_count = true,
            Clause::Show => clauses.show = shown_items(&mut parser)?,
            Clause::Pivot => clauses.pivot = Some(item(&mut parser)?),
            Clause::Having => clauses.having = Some(parser.expression()?),
            Clause::Sort => clauses.sort = parser.list(sort_item)?,
            Clause::Top => top(&mut parser, keyword, &mut clauses)?,
        }
    }
    // In `groupby app, sum(core_h)`, the aggregate is meant to be shown.
    let aggregates: Vec<_> = clauses
        .keys
        .extract_if(.., |key| key.node.has_aggregate())
        .collect();
    clauses.show.splice(..0, aggregates);
    Ok(clauses)
}

/// `select *` names no items, like a query without `show`. Neither does `select distinct app`,
/// where `distinct` begins the next clause.
fn shown_items(parser: &mut Parser<'_>) -> Result<Vec<Item>> {
    if parser.cursor.eat_symbol("*") || is_at_distinct(&parser.cursor) {
        return Ok(Vec::new());
    }
    parser.list(item)
}

fn is_at_distinct(cursor: &Cursor<'_>) -> bool {
    let mut ahead = cursor.clone();
    ahead.eat_words("distinct") && !ahead.peek_word().is_empty() && !is_keyword(ahead.peek_word())
}

/// A word that begins a clause, and that clause.
type Keyword = (&'static str, Clause);

fn eat_keyword(cursor: &mut Cursor<'_>, keywords: &[Keyword]) -> Option<Keyword> {
    let mut keywords = keywords.iter().copied();
    keywords.find(|(keyword, _)| cursor.eat_words(keyword))
}

/// Takes the keyword of the next clause. Where a query may leave it out, finds which one is meant.
fn next_clause(parser: &mut Parser<'_>, seen: &[Clause]) -> Result<Keyword> {
    if let Some(keyword) = eat_keyword(&mut parser.cursor, &KEYWORDS) {
        return Ok(keyword);
    }
    let expression_ahead = parser.clone().expression().ok();
    let is_at_start = seen.iter().all(|clause| *clause == Clause::From);
    if is_at_start && expression_ahead.as_ref().is_some_and(is_row_test) {
        return Ok(("where", Clause::Where));
    }
    if parser.is_at_call() && expression_ahead.as_ref().is_none_or(Node::has_aggregate) {
        return Ok(("show", Clause::Show));
    }
    if let Some(shorthand) = eat_keyword(&mut parser.cursor, &SHORTHANDS) {
        return Ok(shorthand);
    }
    if is_at_bare_table(&parser.cursor, seen) {
        return Ok(("from", Clause::From));
    }
    let mistake = parser.missing_value();
    Err(mistake.unwrap_or_else(|| stray(&parser.cursor, seen.last().copied())))
}

/// A table needs no `from` at the start, after `count`, or after `top 5`.
fn is_at_bare_table(cursor: &Cursor<'_>, seen: &[Clause]) -> bool {
    let before = cursor.text[..cursor.last_end].trim();
    let may_name_table = matches!(seen, [] | [Clause::Top]) || before.eq_ignore_ascii_case("count");
    may_name_table && LakeTable::named(cursor.peek_word()).is_ok()
}

fn is_row_test(node: &Node) -> bool {
    use Operator::{And, Between, Compare, Contains, In, IsNull, Like, Not, Or};
    let Form::Apply(operator, _) = &node.form else {
        return false;
    };
    let is_test = matches!(
        operator,
        Or | And | Not | Compare(_) | In | Between | Like | Contains | IsNull
    );
    is_test && !node.has_aggregate()
}

fn repeated_clause(text: &str, span: Span, keyword: &str, clause: Clause) -> Error {
    let hint = match clause {
        Clause::From | Clause::Top | Clause::Pivot => "keep only one of them",
        Clause::Where | Clause::Having => "join them with `and`",
        _ => "join them with commas",
    };
    mistake(text, span, format!("the query has `{keyword}` twice")).with_hint(hint)
}

/// A condition by itself, with or without its `where`.
pub(in crate::query) fn condition(text: &str) -> Result<Node> {
    whole(text, "`and`, `or` or the end of the condition", |parser| {
        parser.cursor.eat_words("where");
        parser.expression()
    })
}

/// Columns by themselves, as in `--match app, tag.size`.
pub(in crate::query) fn items(text: &str) -> Result<Vec<Item>> {
    whole(text, "a comma", |parser| parser.list(item))
}

/// Calls `parse`, which must take all of `text`. `continuation` names what could have followed.
fn whole<T>(
    text: &str,
    continuation: &str,
    parse: impl FnOnce(&mut Parser<'_>) -> Result<T>,
) -> Result<T> {
    check_length(text)?;
    let mut parser = Parser::new(text);
    let parsed = parse(&mut parser)?;
    if !parser.cursor.rest().is_empty() {
        return Err(parser.cursor.expected(continuation));
    }
    Ok(parsed)
}

/// The mistake of a word that begins no clause. `after` is the clause before it.
fn stray(cursor: &Cursor<'_>, after: Option<Clause>) -> Error {
    let error = cursor.expected("a clause such as `where` or `groupby`");
    if cursor.text[..cursor.position]
        .trim()
        .eq_ignore_ascii_case("count")
    {
        return error.with_hint(
            "count rows as in `count by app`, and different values as in `count_distinct(app)`",
        );
    }
    error.with_hint(hint_for_stray(&cursor.peek_word().to_lowercase(), after))
}

fn hint_for_stray(word: &str, after: Option<Clause>) -> String {
    let mut questions = EVERYDAY_QUESTIONS.iter();
    if let Some((_, query)) = questions.find(|(words, _)| words.contains(&word)) {
        return format!("write it as in `{query}`");
    }
    let keywords = KEYWORDS.iter().map(|(keyword, _)| *keyword);
    if let Some(hint) = did_you_mean(word, keywords.chain(["and", "desc"])) {
        return hint;
    }
    let hint = match after {
        Some(Clause::GroupBy | Clause::Show | Clause::Sort) => "put commas between columns",
        Some(Clause::Where | Clause::Having) => {
            "join conditions with `and` or `or`, and put text with spaces in 'single quotes'"
        }
        Some(Clause::Top) => {
            "rank runs as in `top 5 by core_h`, and groups as in `groupby app top 5 by sum(core_h)`"
        }
        _ => GRAMMAR,
    };
    hint.to_owned()
}

fn table(cursor: &mut Cursor<'_>) -> Result<LakeTable> {
    match LakeTable::named(cursor.peek_word()) {
        Ok(table) => {
            cursor.take(table.name().len());
            Ok(table)
        }
        Err(unknown) => Err(cursor
            .expected("a table")
            .with_hint(unknown.hint().unwrap_or(""))),
    }
}

fn item(parser: &mut Parser<'_>) -> Result<Item> {
    let node = parser.expression()?;
    let is_renamed = parser.cursor.eat_words("as");
    let name = if is_renamed {
        parser.name()?
    } else {
        node.default_name(parser.cursor.text)
    };
    Ok(Item {
        node,
        name,
        is_renamed,
    })
}

fn sort_item(parser: &mut Parser<'_>) -> Result<SortItem> {
    let node = parser.expression()?;
    let ascends = parser.cursor.eat_words("asc");
    let descends = !ascends && parser.cursor.eat_words("desc");
    Ok(SortItem { node, descends })
}

/// Parses the rest of `top 5`, `top 5 by x` or `worst 5 nodes by x`.
fn top(parser: &mut Parser<'_>, keyword: &str, clauses: &mut Clauses) -> Result<()> {
    let digits = parser.cursor.peek_bare();
    let Ok(count) = digits.parse::<u64>() else {
        let error = parser.cursor.expected("a number of rows");
        return Err(error.with_hint(format!("write it as in `{keyword} 5`")));
    };
    parser.cursor.take(digits.len());
    // polars counts rows in 32 bits.
    clauses.top = Some(count.min(i32::MAX as u64) as usize);
    if clauses.table.is_none() && LakeTable::named(parser.cursor.peek_word()).is_ok() {
        clauses.table = Some(table(&mut parser.cursor)?);
    }
    clauses.says_top = keyword == "top";
    let mut end = match keyword {
        "best" => End::Best,
        "worst" => End::Worst,
        _ => End::Top,
    };
    if parser.cursor.eat_words("by") {
        let by = Some(parser.expression()?);
        if parser.cursor.eat_words("asc") {
            end = End::Lowest;
        } else if parser.cursor.eat_words("desc") {
            end = End::Highest;
        }
        clauses.ranking = Some(Ranking { end, by });
    } else if end != End::Top {
        clauses.ranking = Some(Ranking { end, by: None });
    }
    Ok(())
}
