//! Turns DuckDB's failures into errors that name their cause.

use super::workspace::TMPDIR_HINT;
use crate::base::error::{Error, ErrorKind};
use serde_json::Value as Json;
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

const MOST_DETAIL_LINES: usize = 20;

pub(super) const VERSION_HINT: &str =
    "ovq needs DuckDB 1.5 or later; set OVQ_DUCKDB to the path of such a program";

/// An error that DuckDB reports for a statement.
pub(super) struct Failure {
    kind: String,
    message: String,
    /// The bytes of the statement that it is about.
    span: Option<Range<usize>>,
}

impl Failure {
    /// Reads an exception, or a syntax tree that stands for one. The two use different keys.
    pub fn from_json(error: &Json) -> Self {
        let text = |key: &str| error[key].as_str();
        let kind = text("exception_type").or(text("error_type"));
        let message = text("exception_message").or(text("error_message"));
        let location: Option<(usize, usize)> =
            text("location").and_then(|location| serde_json::from_str(location).ok());
        let position: Option<usize> = text("position").and_then(|position| position.parse().ok());
        let span = match location {
            Some((start, len)) => Some(start..start + len),
            None => position.map(|start| start..start + 1),
        };
        Self {
            kind: kind.unwrap_or_default().to_owned(),
            message: message.unwrap_or_default().to_owned(),
            span,
        }
    }

    /// Finds the failure in what the program wrote to standard error.
    pub fn find_in(errors: &str) -> Option<Self> {
        errors.lines().find_map(Self::from_line)
    }

    /// The errors of the parser are plain text, and all others are JSON.
    fn from_line(line: &str) -> Option<Self> {
        if let Some(message) = line.strip_prefix("Parser Error: ") {
            return Some(Self {
                kind: "Parser".into(),
                message: message.into(),
                span: None,
            });
        }
        let error: Json = serde_json::from_str(line).ok()?;
        error.is_object().then(|| Self::from_json(&error))
    }

    pub fn is_syntax_error(&self) -> bool {
        self.kind == "Parser"
    }

    /// Whether the statement tried to change a setting, as `enable_logging` does.
    pub fn is_locked_setting(&self) -> bool {
        self.message.contains("configuration has been locked")
    }

    pub fn is_ambiguity(&self) -> bool {
        self.kind == "Binder" && self.message.to_lowercase().contains("ambiguous")
    }

    /// The error, for a script that the user did not write.
    pub fn into_error(self) -> Error {
        let kind = match self.kind.as_str() {
            "IO" | "Out of Memory" | "INTERNAL" => ErrorKind::Io,
            _ if self.message.contains("file") && self.span.is_none() => ErrorKind::Input,
            _ => ErrorKind::Usage,
        };
        let mut lines = self.message.lines().filter(|line| !line.trim().is_empty());
        let first_line = lines.next().unwrap_or("DuckDB failed without a message");
        let details = lines.take(MOST_DETAIL_LINES).map(str::to_owned).collect();
        let error = Error::new(kind, first_line).with_details(details);
        // DuckDB writes only to its temporary folder.
        if self.kind == "IO" && self.message.contains("Could not write") {
            return error.with_hint(TMPDIR_HINT);
        }
        error
    }

    /// The error, with a caret in `statement`. That began `offset` bytes into what DuckDB ran.
    pub fn in_statement(self, statement: &str, offset: usize) -> Error {
        let Some(span) = self.span.clone() else {
            return self.into_error();
        };
        let error = self.into_error();
        match span.start.checked_sub(offset) {
            Some(start) if start <= statement.len() => {
                error.pointing_at(statement, start..start + span.len())
            }
            _ => error,
        }
    }
}

/// The error for a `program` that failed, and did not blame the statement.
pub(super) fn of_program(program: &Path, status: ExitStatus, errors: &str) -> Error {
    // A script that starts the real program reports a signal as 128 plus its number.
    let signal = status.signal().or(status
        .code()
        .filter(|code| *code > 128)
        .map(|code| code - 128));
    let hint = if signal == Some(rustix::process::Signal::KILL.as_raw()) {
        "DuckDB was killed, perhaps for using too much memory; try again with --jobs 1"
    } else if signal.is_some() {
        "a signal ended DuckDB; it may have crashed, or passed one of the limits in `ulimit -a`"
    } else if errors.contains("GLIBC") {
        "this DuckDB needs a newer glibc; set OVQ_DUCKDB to the path of another build"
    } else if errors.contains("Out of Memory") {
        "give the job more memory"
    } else {
        VERSION_HINT
    };
    let details = errors
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(MOST_DETAIL_LINES)
        .map(str::to_owned);
    let message = format!("`{}` failed with {status}", program.display());
    Error::new(ErrorKind::Io, message)
        .with_details(details.collect())
        .with_hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_points_into_the_users_statement() {
        let errors =
            r#"{"exception_type":"Binder","exception_message":"no b\nTry a","location":"[14,1]"}"#;
        let error = Failure::find_in(errors)
            .unwrap()
            .in_statement("SELECT b", 7);
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert_eq!(error.message(), "no b");
        assert_eq!(error.excerpt(), Some("SELECT b\n       ^"));
        assert_eq!(error.details(), ["Try a"]);
        assert!(Failure::find_in("libc.so.6: version not found").is_none());
    }
}
