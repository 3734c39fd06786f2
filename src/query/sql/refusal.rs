//! Refuses what DuckDB may run and ovq does not, with the command line that runs it there.

use super::duckdb::{self, Tables};
use crate::base::error::Error;

/// Marks an error as a refusal, until the statement and the lake are at hand.
#[derive(Debug)]
struct Refusal(String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

pub(super) fn refused(reason: String) -> Error {
    Error::usage("ovq sql cannot run this").because(Refusal(reason))
}

pub(super) fn unsupported(construct: &str) -> Error {
    refused(format!("{construct} is not supported"))
}

pub(super) fn with_duckdb_line(error: Error, statement: &str, tables: &Tables) -> Error {
    if !std::error::Error::source(&error).is_some_and(|cause| cause.is::<Refusal>()) {
        return error;
    }
    let advice = error.hint().map(|hint| format!("{hint}; or ")).unwrap_or_default();
    error.with_hint(format!("{advice}in DuckDB: {}", duckdb::command(statement, tables)))
}
