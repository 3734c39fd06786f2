//! Refuses what DuckDB may run and ovq does not, with the command line that runs it there.

use crate::base::error::Error;
use crate::schema::{Level, NodeFacts, ProcessFacts, Record, RunFacts};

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

pub(super) fn with_duckdb_line(error: Error, statement: &str, lake: &str) -> Error {
    if !std::error::Error::source(&error).is_some_and(|cause| cause.is::<Refusal>()) {
        return error;
    }
    let lower = statement.to_lowercase();
    let mentions = |name: &str| {
        lower.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
    };
    let mut script = String::new();
    for level in Level::ALL.into_iter().filter(|level| mentions(level.name())) {
        script += &format!(
            "CREATE VIEW {} AS {}; ",
            level.name(),
            view(level, &lake.replace('\'', "''"))
        );
    }
    if mentions("json_get") {
        script += "CREATE MACRO json_get(o, k) AS nullif(o ->> ('/' || k), ''); ";
    }
    script += &if statement.len() > 2000 { "STATEMENT".to_owned() } else { on_one_line(statement) };
    let advice = error.hint().map(|hint| format!("{hint}; or ")).unwrap_or_default();
    error.with_hint(format!("{advice}in DuckDB: duckdb -c {}", for_shell(&script)))
}

/// In double quotes, since SQL is full of single ones.
fn for_shell(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        if matches!(character, '"' | '$' | '`' | '\\') {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted + "\""
}

fn on_one_line(statement: &str) -> String {
    let lines: Vec<_> = statement.lines().map(|line| without_comment(line).trim()).collect();
    lines.join(" ").trim().to_owned()
}

fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices("--") {
        let is_in_text = line[..at].matches('\'').count() % 2 == 1;
        if !is_in_text {
            return &line[..at];
        }
    }
    line
}

/// The SQL that gives DuckDB this table of the lake.
fn view(level: Level, lake: &str) -> String {
    let files = |level: Level| format!("'{lake}/{}/*.parquet'", level.name());
    let time = match level {
        Level::Nodes => "node_time_s",
        Level::Processes => "process_time_s",
        _ if level.is_further() => {
            return format!("FROM {} JOIN {} USING (run_id)", files(level), files(Level::Runs));
        }
        _ => return format!("FROM {}", files(level)),
    };
    let facts: Vec<_> = RunFacts::specs()
        .chain(NodeFacts::specs())
        .chain(ProcessFacts::specs())
        .map(|spec| spec.name)
        .collect();
    let finer: Vec<_> = Level::Threads
        .columns()
        .iter()
        .map(|spec| spec.name)
        .filter(|name| !facts.contains(name) || level.column(name).is_none())
        .collect();
    let of_workers =
        |function: &str, column: &str| format!("{function}({column}) FILTER (NOT is_helper)");
    let sums = ["useful_s", "mpi_s", "omp_s"]
        .map(|name| format!("{} AS {name}", of_workers("sum", name)))
        .join(", ");
    format!(
        "SELECT *, {time} / avg({time}) OVER (PARTITION BY run_id) AS relative_time FROM (SELECT * EXCLUDE ({}), {mean} AS mean_time_s, \
         CASE WHEN {} > 1 THEN {mean} / max(time_s) END AS balance, {sums} FROM {} GROUP BY ALL)",
        finer.join(", "),
        of_workers("count", "*"),
        files(Level::Threads),
        mean = of_workers("avg", "time_s"),
    )
}
