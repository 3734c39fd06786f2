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
        .unwrap_or_else(|| unknown_or_garbled(text))
}

/// Tells a new kind of row, such as `Thread group 2` or `MPI # 0 - GPU # 1`, from a damaged row of
/// a known kind, such as `Thread 46x`.
fn unknown_or_garbled(text: &str) -> Label<'_> {
    let words = || text.split(|c: char| !c.is_alphabetic());
    let first_word = words().next().unwrap_or("");
    if first_word.is_empty() {
        return Label::Garbled;
    }
    if !resembles_known_word(first_word) {
        return Label::Unknown(first_word);
    }
    let has_id = ["TID", "PID"].iter().any(|id| text.contains(id));
    let new_word = words()
        .filter(|word| word.len() >= 3)
        .skip(1)
        .find(|word| !word.eq_ignore_ascii_case("omp"));
    match new_word {
        Some(word) if !has_id => Label::Unknown(word),
        _ => Label::Garbled,
    }
}

/// Whether `word` begins a known kind of row, with at most one wrong letter in three.
fn resembles_known_word(word: &str) -> bool {
    /// Comparing words takes time for each letter, and no known word is near this length.
    const MOST_LETTERS: usize = 16;
    let word = word
        .chars()
        .take(MOST_LETTERS)
        .collect::<String>()
        .to_lowercase();
    let is_near = |known: &&str| strsim::levenshtein(known, &word) <= known.len() / 3;
    ["node", "process", "thread"].iter().any(is_near) || word == "mpi" || word == "omp"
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
        let has_space = host.len() < text.len() - "node".len();
        let is_clean = !host.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
        return (has_space && is_clean).then_some(Label::Node(host));
    }
    if text.eq_ignore_ascii_case("average") {
        return Some(Label::Average);
    }
    numbered(text)
}

/// `MPI # 1 (PID 7)`, `MPI # 1.2 (TID 9)`, `OMP # 2 (TID 9)`, `MPI # 1 - OMP # 1.2 (TID 9)`.
fn numbered(mut text: &str) -> Option<Label<'_>> {
    let mut rank = None;
    let mut index = None;
    let mut omp = false;
    if let Some(rest) = after(text, "mpi") {
        let (first, second, rest) = dotted(rest)?;
        rank = Some(first);
        index = second;
        text = rest.strip_prefix(['-', '–']).map_or(rest, without_space);
    }
    if let Some(rest) = after(text, "omp") {
        let (first, second, rest) = dotted(rest)?;
        index = second.or(Some(first));
        omp = true;
        text = rest;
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
