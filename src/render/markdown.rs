//! A table for a pull request or a wiki, with its notes below it.

use super::cells::Rounded;
use crate::base::text::printable;
use crate::table::Table;
use std::fmt::Display;
use std::io::{self, Write};

pub(super) fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let shown = table.for_people();
    write_rows(shown, out)?;
    let notes = Vec::from_iter(shown.presentation.footnotes.iter().chain(&table.notes));
    if !notes.is_empty() {
        writeln!(out)?;
    }
    for note in notes {
        writeln!(out, "- {}", escaped(note))?;
    }
    Ok(())
}

/// Writes a Markdown table for each section, with its caption and its conclusions.
fn write_rows(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let columns = Rounded::useful_columns(table);
    let mut captions = table.presentation.captions.iter().peekable();
    let mut conclusions = table.presentation.conclusions.iter().peekable();
    // A table without rows still has its titles.
    for row in 0..table.len().max(1) {
        let caption = captions.next_if(|caption| caption.first_row == row);
        if let Some(caption) = caption {
            if row > 0 {
                writeln!(out)?;
            }
            writeln!(out, "**{}**\n", escaped(caption.text.trim()))?;
        }
        if row == 0 || caption.is_some() {
            write_line(columns.iter().map(|column| escaped(column.title)), out)?;
            write_line(columns.iter().map(alignment), out)?;
        }
        if row < table.len() {
            write_line(columns.iter().map(|column| escaped(&column.text(row))), out)?;
        }
        while let Some(conclusion) = conclusions.next_if(|conclusion| conclusion.last_row == row) {
            writeln!(out, "\n{}", escaped(&conclusion.text))?;
        }
    }
    Ok(())
}

fn write_line(cells: impl Iterator<Item: Display>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "| {} |", itertools::join(cells, " | "))
}

/// Numbers are aligned to the right.
fn alignment(column: &Rounded<'_>) -> &'static str {
    if column.ty.is_number() { "---:" } else { "---" }
}

/// `text` with a backslash before each character that Markdown would act on.
pub(super) fn escaped(text: &str) -> String {
    let text = printable(text);
    let mut out = String::new();
    for (position, character) in text.char_indices() {
        let is_markup = match character {
            // Inside a word, as in `wall_time_s`, an underscore is plain.
            '_' => {
                !text[..position].ends_with(char::is_alphanumeric)
                    || !text[position + 1..].starts_with(char::is_alphanumeric)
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
