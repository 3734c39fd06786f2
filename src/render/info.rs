//! A lake at a glance, on one screen.

use super::{Format, Screen, WRITE, markdown};
use crate::analysis::info::{Info, TagInfo};
use crate::base::error::{Doing, Result, counted};
use crate::base::text::{printable, wrapped};
use crate::table::{Table, Tabulator};
use bytesize::ByteSize;
use std::fmt;
use std::io::Write;

// With the other lines, these fill a screen of 24.
const MOST_APPS: usize = 8;
const MOST_TAGS: usize = 6;

impl Info {
    /// One JSON object, with every app and every tag.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Writes it for people: as Markdown, or else as text that fits `screen`.
    pub(crate) fn write(
        &self,
        format: Format,
        screen: &Screen,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        for sentence in self.sentences() {
            let lines = match format {
                Format::Markdown => vec![markdown::escaped(&sentence)],
                _ => wrapped(&printable(&sentence), screen.width.unwrap_or(usize::MAX)),
            };
            writeln!(out, "{}", lines.join("\n")).doing(WRITE)?;
        }
        for table in [self.app_table(), self.tag_table()] {
            if table.is_empty() {
                continue;
            }
            writeln!(out).doing(WRITE)?;
            match format {
                Format::Markdown => table.write(format, out)?,
                _ => table.print(screen, out)?,
            }
        }
        Ok(())
    }

    fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if let (Some(lake), Some(format), Some(bytes)) = (&self.lake, self.format, self.size_bytes)
        {
            let size = ByteSize(bytes).display().si();
            sentences.push(format!("Lake {lake}: {size}, format {format}."));
        }
        if self.runs == 0 {
            sentences.push("It has no runs. `ovq ingest REPORTS` adds some.".to_owned());
            return sentences;
        }
        let dates = match (&self.first_date, &self.last_date) {
            (Some(first), Some(last)) if first == last => format!(", on {first}"),
            (Some(first), Some(last)) => format!(", from {first} to {last}"),
            _ => String::new(),
        };
        sentences.push(format!(
            "{} of {} with {}{dates}.",
            counted(self.runs, "run"),
            counted(self.apps.len(), "app"),
            counted(self.threads, "thread")
        ));
        sentences.push(format!(
            "Runs with waiting times: {}. With functions: {}. With loops: {}.",
            self.runs_with_waiting, self.runs_with_functions, self.runs_with_loops
        ));
        if self.tags.is_empty() {
            sentences.push("No run has a tag.".to_owned());
        }
        sentences
    }

    fn app_table(&self) -> Table {
        let shown = &self.apps[..self.apps.len().min(MOST_APPS)];
        Tabulator::new(shown)
            .column("app", |app| app.app.as_str())
            .column("runs", |app| app.runs)
            .column("threads", |app| app.threads)
            .column("first_date", |app| app.first_date.as_deref())
            .column("last_date", |app| app.last_date.as_deref())
            .finish()
            .with_footnotes(left_out(self.apps.len() - shown.len(), "more app"))
    }

    fn tag_table(&self) -> Table {
        let shown = &self.tags[..self.tags.len().min(MOST_TAGS)];
        Tabulator::new(shown)
            .column("tag", |tag| tag.tag.as_str())
            .column("runs", |tag| tag.runs)
            .column("values", |tag| tag.values)
            .column("most common", examples)
            .finish()
            .with_footnotes(left_out(self.tags.len() - shown.len(), "more tag"))
    }
}

fn examples(tag: &TagInfo) -> String {
    let more = match tag.values > tag.examples.len() {
        true => ", …",
        false => "",
    };
    tag.examples.join(", ") + more
}

fn left_out(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("And {}. --format json lists all.", counted(count, noun)))
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(Format::Table, &Screen::default(), &mut text)
            .map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
