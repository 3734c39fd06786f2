//! The first cell of a row, which says what the row is.

use super::number;

#[derive(Debug, PartialEq)]
pub(super) enum Label<'a> {
    Node(&'a str),
    Process {
        pid: i32,
        rank: Option<i32>,
    },
    Thread {
        tid: i32,
        index: Option<i32>,
        omp: bool,
    },
    /// The last row of 2019's tables.
    Average,
    /// Nearly one of the above, so damaged and not new.
    Garbled,
    /// A kind of row that a later MAQAO may add; holds its first word.
    Unknown(&'a str),
}

/// A label without its tree glyph, whatever an encoding has made of that, its `+` button,
/// and Markdown's stars.
pub(super) fn bare(cell: &str) -> &str {
    let start = cell
        .bytes()
        .position(|byte| byte.is_ascii_alphanumeric())
        .unwrap_or(cell.len());
    let text = &cell[start..];
    if text
        .as_bytes()
        .last()
        .is_some_and(|&last| last == b')' || last.is_ascii_digit())
    {
        return text;
    }
    text.trim_end_matches(|c: char| matches!(c, '+' | '*') || c.is_whitespace())
}

pub(super) fn parse(cell: &str) -> Label<'_> {
    let text = bare(cell);
    hybrid_thread(text)
        .or_else(|| known(text))
        .unwrap_or_else(|| {
            let word = text
                .split(|c: char| !c.is_alphabetic())
                .next()
                .unwrap_or("");
            let lower = word.chars().take(16).collect::<String>().to_lowercase();
            let near = |name: &&str| strsim::levenshtein(name, &lower) <= name.len() / 3;
            let ours =
                ["node", "process", "thread"].iter().any(near) || lower == "mpi" || lower == "omp";
            // `Thread group 2` or `MPI # 0 - GPU # 1` is new; `Thread 46x` is not.
            let words = text
                .split(|c: char| !c.is_alphabetic())
                .filter(|word| word.len() >= 3);
            let mut others = words
                .skip(1)
                .filter(|word| !word.eq_ignore_ascii_case("omp"));
            let has_id = ["TID", "PID"].iter().any(|id| text.contains(id));
            match others.next() {
                _ if word.is_empty() => Label::Garbled,
                _ if !ours => Label::Unknown(word),
                Some(other) if !has_id => Label::Unknown(other),
                _ => Label::Garbled,
            }
        })
}

/// `MPI # 1 - OMP # 1.2 (TID 9)` to the letter. The largest pages have little else, and
/// [`numbered`] takes twice as long over it.
fn hybrid_thread(text: &str) -> Option<Label<'_>> {
    let (_, rest) = number::leading_id(text.strip_prefix("MPI # ")?)?;
    let (_, rest) = number::leading_id(rest.strip_prefix(" - OMP # ")?)?;
    let (index, rest) = number::leading_id(rest.strip_prefix('.')?)?;
    let (tid, rest) = number::leading_id(rest.strip_prefix(" (TID ")?)?;
    (rest == ")").then_some(Label::Thread {
        tid,
        index: Some(index),
        omp: true,
    })
}

fn known(text: &str) -> Option<Label<'_>> {
    if let Some(rest) = after(text, "thread") {
        return Some(Label::Thread {
            tid: number::id(rest)?,
            index: None,
            omp: false,
        });
    }
    if let Some(rest) = after(text, "process") {
        return Some(Label::Process {
            pid: number::id(rest)?,
            rank: None,
        });
    }
    if let Some(host) = after(text, "node") {
        let apart = host.len() < text.len() - "node".len();
        let clean = !host.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
        return (apart && clean).then_some(Label::Node(host));
    }
    if text.eq_ignore_ascii_case("average") {
        return Some(Label::Average);
    }
    numbered(text)
}

/// `MPI # 1 (PID 7)`, `MPI # 1.2 (TID 9)`, `OMP # 2 (TID 9)`, `MPI # 1 - OMP # 1.2 (TID 9)`.
fn numbered(mut text: &str) -> Option<Label<'_>> {
    let (mut rank, mut index, mut omp) = (None, None, false);
    if let Some(rest) = after(text, "mpi") {
        let (first, second, rest) = dotted(rest)?;
        (rank, index) = (Some(first), second);
        text = rest.strip_prefix(['-', '–']).map_or(rest, without_space);
    }
    if let Some(rest) = after(text, "omp") {
        let (first, second, rest) = dotted(rest)?;
        (index, omp, text) = (second.or(Some(first)), true, rest);
    }
    let inner = text
        .strip_prefix('(')?
        .strip_suffix(')')
        .filter(|_| rank.is_some() || omp)?;
    match after(inner, "tid") {
        Some(tid) => Some(Label::Thread {
            tid: number::id(tid)?,
            index,
            omp,
        }),
        None => Some(Label::Process {
            pid: number::id(after(inner, "pid")?)?,
            rank,
        }),
    }
}

/// `# 1` or `# 1.2`, and the rest.
#[inline(always)]
fn dotted(text: &str) -> Option<(i32, Option<i32>, &str)> {
    let (first, rest) = number::leading_id(without_space(text.strip_prefix('#')?))?;
    let Some(rest) = rest.strip_prefix('.') else {
        return Some((first, None, without_space(rest)));
    };
    let (second, rest) = number::leading_id(rest)?;
    Some((first, Some(second), without_space(rest)))
}

/// What follows `word`, in any letter case, and the space after it.
#[inline(always)]
pub(super) fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start
        .eq_ignore_ascii_case(word)
        .then(|| without_space(rest))
}

/// `trim_start`, which decodes characters, only where one plain space is not all.
#[inline(always)]
fn without_space(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', ..] => text,
        [b' ', b'!'..=b'~', ..] => &text[1..],
        _ => text.trim_start(),
    }
}
