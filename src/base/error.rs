//! The one error type: a kind, a place, a remedy and a cause.

use std::fmt;
use std::ops::Range;

/// An excerpt shows this much on each side of the start of a mistake.
const EXCERPT_BYTES: usize = 70;
/// A message quotes at most this much of an input.
const QUOTED_CHARACTERS: usize = 60;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input is no report, is damaged, or is past a limit.
    Input,
    /// A query, expression or option cannot be understood.
    Usage,
    /// What was asked for does not exist: a lake, a run, a pair to compare.
    NotFound,
    /// The lake is damaged, foreign or of a newer format.
    Lake,
    /// The operating system or the object store failed.
    Io,
}

/// A failure. `Display` gives the place, the message and the cause; [`Error::hint`] the remedy.
#[derive(Debug)]
pub struct Error(Box<Inner>);

#[derive(Debug)]
struct Inner {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    line: Option<usize>,
    excerpt: Option<String>,
    details: Vec<String>,
    hint: Option<String>,
    cause: Option<Cause>,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Error {
    /// An error with no place and no remedy.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            file: None,
            line: None,
            excerpt: None,
            details: Vec::new(),
            hint: None,
            cause: None,
        }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn lake(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Lake, message)
    }

    pub(crate) fn io(action: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self::new(ErrorKind::Io, action).because(cause)
    }

    pub(crate) fn because(mut self, cause: impl Into<Cause>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    /// Names the file, unless a step nearer to the fault already has.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Makes a failure of the machine or the store the fault of one input, which the caller names.
    pub(crate) fn of_one_input(mut self) -> Self {
        self.0.kind = ErrorKind::Input;
        self.0.file = None;
        self
    }

    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Adds an [`Error::excerpt`]: `text`, with carets under the bytes in `span`.
    #[must_use]
    pub(crate) fn pointing_at(mut self, text: &str, span: Range<usize>) -> Self {
        self.0.excerpt = Some(excerpt(text, span));
        self
    }

    pub(crate) fn with_details(mut self, details: Vec<String>) -> Self {
        self.0.details = details;
        self
    }

    /// Adds the remedy.
    #[must_use]
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The kind of the cause, if the operating system or the object store gave one.
    pub(crate) fn io_kind(&self) -> Option<std::io::ErrorKind> {
        let cause = self.0.cause.as_ref()?.downcast_ref::<std::io::Error>()?;
        Some(cause.kind())
    }

    /// The message and its cause, without the place.
    pub fn message(&self) -> String {
        match &self.0.cause {
            Some(cause) => format!("{}: {cause}", self.0.message),
            None => self.0.message.clone(),
        }
    }

    /// The file at fault, as the caller named it.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line at fault, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// For a mistake in a query: the query, and a second line with carets under the mistake.
    pub fn excerpt(&self) -> Option<&str> {
        self.0.excerpt.as_deref()
    }

    /// Further lines, such as the runs that found no match.
    pub fn details(&self) -> &[String] {
        &self.0.details
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

/// The part of `text` around `span` on one line, and carets under `span` on a second.
fn excerpt(text: &str, span: Range<usize>) -> String {
    let start = text.floor_char_boundary(span.start);
    let end = text.floor_char_boundary(span.end.max(span.start));
    let shown_start = text.ceil_char_boundary(start.saturating_sub(EXCERPT_BYTES));
    let shown_end = text.floor_char_boundary(start + EXCERPT_BYTES);
    let on_one_line = |range: Range<usize>| text[range].replace(char::is_control, " ");

    let opening = if shown_start > 0 { "…" } else { "" };
    let closing = if shown_end < text.len() { "…" } else { "" };
    let before = format!("{opening}{}", on_one_line(shown_start..start));
    let after = on_one_line(start..shown_end);
    let marked = on_one_line(start..end.min(shown_end));
    let indent = " ".repeat(console::measure_text_width(&before));
    let carets = "^".repeat(console::measure_text_width(&marked).max(1));
    format!("{before}{after}{closing}\n{indent}{carets}")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

/// Turns a failure of the machine into an [`Error`] that says what was being done.
pub(crate) trait Doing<T> {
    fn doing(self, action: &str) -> Result<T>;
}

impl<T, E: Into<Cause>> Doing<T> for Result<T, E> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|cause| Error::io(format!("cannot {action}"), cause))
    }
}

/// Something that was stored but may mislead. Warnings of one `kind` are reported once.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Warning {
    pub kind: String,
    pub message: String,
}

impl Warning {
    pub fn new(kind: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            message: message.into(),
        }
    }
}

/// Quotes a piece of input for a message, cut so that a huge cell cannot flood the screen.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// A count with its noun, as in `1 run`, `2 runs` and `2 processes`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match (count, noun.ends_with('s')) {
        (1, _) => format!("1 {noun}"),
        (_, true) => format!("{count} {noun}es"),
        (_, false) => format!("{count} {noun}s"),
    }
}
