//! Tables with no separators: `Thread 46859511.69` is thread 468595 with 11.69 s.
//!
//! A parent's counts are known from its rows and its time from theirs, which is what splits
//! `Node o401+211214.38` into 2 processes, 112 threads and 14.38 s.

mod tids;

use super::{Line, aligned};
use crate::base::error::{Error, Result, Warning, quoted};
use crate::input::parse::assemble::{EXPAND, damaged};
use crate::input::parse::cells::RowCells;
use crate::input::parse::label::{self, Label, after};
use crate::input::parse::page::PageBuilder;
use tids::{Choice, Readings};

const USE_TABS: &str = "copy the table with its tabs, or give ovq topology.html";

/// A row, cut where that is certain.
struct Row<'a> {
    line: usize,
    /// Through `+` or `)`; where neither ends the label, only its first word.
    label: &'a str,
    has_whole_label: bool,
    rest: &'a str,
}

/// A row with its cells apart.
struct Split<'a> {
    line: usize,
    label: String,
    figures: Vec<std::borrow::Cow<'a, str>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Node,
    Process,
    Thread,
    Other,
}

fn cut<'a>(&(line, text): &Line<'a>) -> (Kind, Row<'a>) {
    let text = label::bare(text);
    let word = [
        ("node", Kind::Node),
        ("process", Kind::Process),
        ("thread", Kind::Thread),
    ]
    .into_iter()
    .find_map(|(word, kind)| Some((kind, after(text, word)?)));
    if let Some(end) = text.rfind(['+', ')']) {
        let (label, rest) = text.split_at(end + 1);
        let kind = match label::parse(label) {
            Label::Node(_) => Kind::Node,
            Label::Process { .. } => Kind::Process,
            Label::Thread { .. } => Kind::Thread,
            _ => Kind::Other,
        };
        return (
            kind,
            Row {
                line,
                label,
                has_whole_label: true,
                rest,
            },
        );
    }
    match word {
        Some((kind, rest)) => (
            kind,
            Row {
                line,
                label: &text[..text.len() - rest.len()],
                has_whole_label: false,
                rest,
            },
        ),
        None => {
            let label = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
            (
                Kind::Other,
                Row {
                    line,
                    label,
                    has_whole_label: true,
                    rest: "",
                },
            )
        }
    }
}

pub(super) fn read(lines: &[Line<'_>], page: &mut PageBuilder) -> Result<()> {
    let (rows, others): (Vec<_>, Vec<_>) = lines
        .iter()
        .map(cut)
        .partition(|(kind, _)| *kind != Kind::Other);
    let mut splitter = Splitter {
        is_wide: page.header().is_some_and(|header| header.titles.len() > 4),
        guessed: false,
    };
    let mut split = Vec::new();
    for node in rows.chunk_by(|_, (kind, _)| *kind != Kind::Node) {
        splitter.node(node, &mut split)?;
    }
    // Unknown rows go first, where they can excuse no count.
    let others = others.iter().map(|(_, row)| Split {
        line: row.line,
        label: row.label.into(),
        figures: vec![],
    });
    let mut cells = RowCells::default();
    for row in others.chain(split) {
        let Some(header) = page.header() else { break };
        let figures: Vec<&str> = row.figures.iter().map(AsRef::as_ref).collect();
        aligned::place(&row.label, &figures, header, &mut cells)
            .map_err(|error| error.at_line(row.line))?;
        page.row(&cells, row.line)?;
    }
    if splitter.guessed {
        let message = format!(
            "the text has no separators, and some thread ids were guessed as those \
             nearest their process's; to be sure, {USE_TABS}"
        );
        page.warn(Warning::new("glued", message));
    }
    Ok(())
}

struct Splitter {
    /// Whether threads have figures after their time. Those all have two decimals.
    is_wide: bool,
    guessed: bool,
}

impl Splitter {
    fn node<'a>(&mut self, rows: &[(Kind, Row<'a>)], out: &mut Vec<Split<'a>>) -> Result<()> {
        let (node, rows) = parent(rows, Kind::Node, "Node")?;
        let mut below = Vec::new();
        let mut times = Vec::new();
        for process in rows.chunk_by(|_, (kind, _)| *kind != Kind::Process) {
            times.push(self.process(process, &mut below)?);
        }
        let processes = times.len();
        let threads = rows.len() - processes;
        let time = times
            .into_iter()
            .max_by(|a, b| seconds(a).total_cmp(&seconds(b)))
            .unwrap_or("");
        let host = node
            .rest
            .strip_suffix(&format!("{processes}{threads}{time}"));
        let Some(host) = host.filter(|host| host.is_empty() == node.has_whole_label) else {
            let found = format!("{processes} processes, {threads} threads and {time} s");
            return Err(mismatch(node, &found));
        };
        let figures = vec![
            processes.to_string().into(),
            threads.to_string().into(),
            time.into(),
        ];
        out.push(Split {
            line: node.line,
            label: format!("{}{host}", node.label),
            figures,
        });
        out.append(&mut below);
        Ok(())
    }

    /// Splits a process and its threads, and returns its time.
    fn process<'a>(
        &mut self,
        rows: &[(Kind, Row<'a>)],
        out: &mut Vec<Split<'a>>,
    ) -> Result<&'a str> {
        let (process, threads) = parent(rows, Kind::Process, "process")?;
        let count = threads.len().to_string();
        let split = threads.iter().map(|(_, thread)| self.thread(thread));
        let (choices, extras): (Vec<_>, Vec<_>) = split.collect::<Result<_>>()?;

        // Without its `+`, a pid too can end anywhere.
        let mut found = Vec::new();
        let mut is_ambiguous = false;
        let pid_lengths = if process.has_whole_label {
            0..=0
        } else {
            1..=tids::MOST_ID_DIGITS
        };
        for pid_len in pid_lengths {
            let Some((pid, rest)) = process.rest.split_at_checked(pid_len) else {
                break;
            };
            let label = format!("{}{pid}", process.label);
            let time = rest.strip_prefix(&count).filter(|time| tids::is_time(time));
            if let (Some(time), Label::Process { pid, .. }) = (time, label::parse(&label)) {
                match tids::solve(&choices, pid, seconds(time)) {
                    Readings::None => {}
                    Readings::Several => is_ambiguous = true,
                    Readings::One { picks, guessed } => found.push((label, time, picks, guessed)),
                }
            }
        }
        if is_ambiguous || found.len() > 1 {
            return Err(Error::input(
                "the text has no separators, and this process's thread ids and times \
                 are ambiguous: they split in more than one way",
            )
            .with_hint(USE_TABS)
            .at_line(process.line));
        }
        let Some((label, time, picks, guessed)) = found.pop() else {
            return Err(mismatch(
                process,
                &format!("{count} threads and their times"),
            ));
        };
        self.guessed |= guessed;
        out.push(Split {
            line: process.line,
            label,
            figures: vec![count.into(), time.into()],
        });
        for (((_, thread), pick), extras) in threads.iter().zip(picks).zip(extras) {
            let figures = [pick.time_text]
                .into_iter()
                .chain(extras)
                .map(Into::into)
                .collect();
            out.push(Split {
                line: thread.line,
                label: format!("{}{}", thread.label, pick.tid_text),
                figures,
            });
        }
        Ok(time)
    }

    /// The ways to read a thread's id and time, and its further figures.
    fn thread<'a>(&self, row: &Row<'a>) -> Result<(Vec<Choice<'a>>, Vec<&'a str>)> {
        let mut figures = Vec::new();
        let mut rest = row.rest;
        // Each figure of a wide table ends two digits after its point.
        while self.is_wide
            && let Some(point) = rest.find('.')
            && let Some((figure, after)) = rest.split_at_checked(point + 3)
        {
            figures.push(figure);
            rest = after;
        }
        if !rest.is_empty() {
            figures.push(rest);
        }
        let first = if figures.is_empty() {
            ""
        } else {
            figures.remove(0)
        };
        let known_tid = match label::parse(row.label) {
            Label::Thread { tid, .. } => Some(tid),
            _ => None,
        };
        let choices = tids::choices(first, known_tid);
        if choices.is_empty() || self.is_wide && !rest.is_empty() {
            let message = format!(
                "{} does not split into a thread's figures",
                quoted(row.rest)
            );
            return Err(damaged(message).at_line(row.line));
        }
        Ok((choices, figures))
    }
}

type Rows<'r, 'a> = &'r [(Kind, Row<'a>)];

/// The first of `rows`, which must be of `kind` and have rows below it.
fn parent<'r, 'a>(
    rows: Rows<'r, 'a>,
    kind: Kind,
    name: &str,
) -> Result<(&'r Row<'a>, Rows<'r, 'a>)> {
    let ((found, row), below) = rows
        .split_first()
        .ok_or_else(|| damaged("the table has no rows"))?;
    if *found != kind {
        return Err(damaged(format!("this row has no {name} row above it")).at_line(row.line));
    }
    if below.is_empty() {
        return Err(
            Error::input(format!("this {name} row has no rows below it"))
                .with_hint(EXPAND)
                .at_line(row.line),
        );
    }
    Ok((row, below))
}

fn mismatch(row: &Row<'_>, found: &str) -> Error {
    let text = quoted(&format!("{}{}", row.label, row.rest));
    damaged(format!(
        "{text} does not fit the rows below it, which give {found}"
    ))
    .at_line(row.line)
}

fn seconds(time: &str) -> f64 {
    time.parse().unwrap_or(f64::NAN)
}
