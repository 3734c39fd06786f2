//! A table for a pull request or a wiki, with its notes below it.

use super::cells::Rounded;
use crate::base::text::printable;
use crate::table::Table;
use std::io::{self, Write};

pub(super) fn write(whole: &Table, out: &mut dyn Write) -> io::Result<()> {
    let table = whole.for_people();
    let columns = Rounded::useful_columns(table);
    let line = |out: &mut dyn Write, cell: &dyn Fn(&Rounded<'_>) -> String| {
        writeln!(
            out,
            "| {} |",
            columns.iter().map(cell).collect::<Vec<_>>().join(" | ")
        )
    };
    let mut captions = table.presentation.captions.iter().peekable();
    let mut conclusions = table.presentation.conclusions.iter().peekable();
    for row in 0..table.len().max(1) {
        let caption = captions.next_if(|(first, _)| *first == row);
        if let Some((_, caption)) = caption {
            writeln!(
                out,
                "{}**{}**\n",
                if row > 0 { "\n" } else { "" },
                escaped(caption.trim())
            )?;
        }
        if row == 0 || caption.is_some() {
            line(out, &|column| escaped(column.title))?;
            line(out, &|column| {
                if column.ty.is_number() { "---:" } else { "---" }.to_owned()
            })?;
        }
        if row < table.len() {
            line(out, &|column| escaped(&column.text(row)))?;
        }
        while let Some((_, conclusion)) = conclusions.next_if(|(last, _)| *last == row) {
            writeln!(out, "\n{}", escaped(conclusion))?;
        }
    }
    let notes: Vec<_> = table
        .presentation
        .footnotes
        .iter()
        .chain(&whole.notes)
        .collect();
    write!(out, "{}", if notes.is_empty() { "" } else { "\n" })?;
    notes
        .iter()
        .try_for_each(|note| writeln!(out, "- {}", escaped(note)))
}

pub(super) fn escaped(text: &str) -> String {
    let text = printable(text);
    let mut out = String::new();
    for (at, character) in text.char_indices() {
        let is_markup = match character {
            '_' => {
                !text[..at].ends_with(char::is_alphanumeric)
                    || !text[at + 1..].starts_with(char::is_alphanumeric)
            }
            other => "\\|`*[]<>&~$".contains(other),
        };
        if is_markup {
            out.push('\\');
        }
        out.push(character);
    }
    out
}
