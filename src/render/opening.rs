//! Writes the lines above a table.

use super::Screen;
use super::markdown::escaped;
use crate::base::text::{printable, wrapped};
use crate::table::opening::{Line, Opening, Span};
use console::Style;
use std::io::{self, Write};

impl Opening {
    /// The formats for programs have no opening.
    #[cfg(feature = "cli")]
    pub(crate) fn write(
        &self,
        format: super::Format,
        screen: &Screen,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            super::Format::Table => self.write_text(screen, out),
            super::Format::Markdown => self.write_markdown(out),
            _ => Ok(()),
        }
    }

    pub(super) fn write_text(&self, screen: &Screen, out: &mut dyn Write) -> io::Result<()> {
        let Some(headline) = &self.headline else {
            return Ok(());
        };
        let width = screen.width.unwrap_or(usize::MAX);
        for line in wrapped(&printable(headline), width) {
            writeln!(out, "{}", screen.paint(Style::new().bold(), &line))?;
        }
        for span in self.details.iter().flatten() {
            match span {
                Span::Text(text) => {
                    for line in wrapped(&printable(text.trim()), width) {
                        writeln!(out, "{line}")?;
                    }
                }
                Span::Code(code) => writeln!(out, "  {}", printable(code))?,
            }
        }
        writeln!(out)
    }

    pub(super) fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(headline) = &self.headline {
            writeln!(out, "**{}**\n", escaped(headline))?;
        }
        for line in &self.details {
            writeln!(out, "- {}", as_markdown(line))?;
        }
        if !self.details.is_empty() {
            writeln!(out)?;
        }
        if let Some(context) = &self.context {
            writeln!(out, "{}\n", as_markdown(context))?;
        }
        Ok(())
    }
}

fn as_markdown(line: &Line) -> String {
    let spans = line.iter().map(|span| match span {
        Span::Text(text) => escaped(text),
        Span::Code(code) => code_span(&printable(code)),
    });
    spans.collect()
}

/// Nothing can be escaped within a code span, so its fence has more backticks than the code.
fn code_span(code: &str) -> String {
    match code.matches('`').count() {
        0 => format!("`{code}`"),
        count => {
            let fence = "`".repeat(count + 1);
            format!("{fence} {code} {fence}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backtick_does_not_end_a_code_span() {
        assert_eq!(code_span("a = 'x'"), "`a = 'x'`");
        assert_eq!(code_span("`tag.a b` = 1"), "``` `tag.a b` = 1 ```");
    }
}
