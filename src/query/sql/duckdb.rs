//! What DuckDB needs to answer in ovq's place: the views of a lake, and a command line.

use crate::base::text::for_shell;
use crate::schema::{FORMAT, LakeTable, NodeFacts, ProcessFacts, Record, RunFacts, Spec, Type};

/// A longer statement is not repeated in a hint.
const LONGEST_STATEMENT: usize = 2000;

/// Where a statement's tables come from.
pub(crate) enum Tables {
    InLake(String),
    /// The arguments that `ovq ingest` needs to read the same reports.
    InReports(Vec<String>),
}

/// The statements that make the seven tables of the lake at `location`, whose parts have this
/// `format`, if it has any.
pub(crate) fn views(location: &str, format: Option<u64>) -> String {
    let mut script = "SET TimeZone = 'UTC';\n".to_owned();
    script += "CREATE OR REPLACE MACRO json_get(object, key) AS \
        nullif(object ->> ('/' || replace(replace(key, '~', '~0'), '/', '~1')), '');\n";
    for table in [LakeTable::Runs, LakeTable::Threads, LakeTable::Nodes, LakeTable::Processes]
        .into_iter()
        .chain(LakeTable::of_profile())
    {
        let rows = match table {
            LakeTable::Nodes => summed_up(table, "node_time_s", format.unwrap_or(FORMAT)),
            LakeTable::Processes => summed_up(table, "process_time_s", format.unwrap_or(FORMAT)),
            _ if table.is_of_profile() => {
                format!("FROM ({}) JOIN runs USING (run_id)", stored(table, location, format))
            }
            _ => stored(table, location, format),
        };
        script += &format!("CREATE OR REPLACE VIEW {} AS {rows};\n", table.name());
    }
    script
}

fn stored(table: LakeTable, location: &str, format: Option<u64>) -> String {
    if format.is_some_and(|format| LakeTable::stored_in(format).any(|stored| stored == table)) {
        let mut folder = String::new();
        for character in location.trim_end_matches('/').chars() {
            match character {
                '*' | '?' | '[' => folder += &format!("[{character}]"),
                '\'' => folder += "''",
                _ => folder.push(character),
            }
        }
        // A folder such as `app=x` above the lake is no column.
        return format!(
            "FROM read_parquet('{folder}/{}/part-*.parquet', hive_partitioning = false)",
            table.name()
        );
    }
    let null = |spec: &&Spec| format!("NULL::{} AS \"{}\"", type_name(spec.ty), spec.name);
    format!(
        "SELECT {} WHERE false",
        table.columns().iter().map(null).collect::<Vec<_>>().join(", ")
    )
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "BOOLEAN",
        Type::Int => "INTEGER",
        Type::Long => "BIGINT",
        Type::Float => "DOUBLE",
        Type::Text => "VARCHAR",
        Type::Date => "DATE",
        Type::Timestamp => "TIMESTAMPTZ",
    }
}

/// `nodes` or `processes`, from `threads`.
fn summed_up(table: LakeTable, time: &str, format: u64) -> String {
    let of_workers =
        |function: &str, column: &str| format!("{function}({column}) FILTER (NOT is_helper)");
    let is_fact = |name| {
        RunFacts::specs()
            .chain(NodeFacts::specs())
            .chain(ProcessFacts::specs())
            .any(|spec| spec.name == name)
    };
    let mean = of_workers("avg", "time_s");
    let longest = format!("nullif(max({time}), 0)");
    let mut items = Vec::new();
    for spec in
        table.columns().into_iter().filter(|spec| spec.since <= format || !is_fact(spec.name))
    {
        let value = match spec.name {
            name if table.key().contains(&name) => name.to_owned(),
            name if is_fact(name) => format!("any_value({name})"),
            "mean_time_s" => mean.clone(),
            "balance" => format!(
                "CASE WHEN {} > 1 THEN least({mean}, max({time})) / {longest} END",
                of_workers("count", "*")
            ),
            "relative_time" => {
                format!("max({time}) / nullif(avg(max({time})) OVER (PARTITION BY run_id), 0)")
            }
            name => of_workers("sum", name),
        };
        items.push(format!("{value} AS {}", spec.name));
    }
    format!("SELECT {} FROM threads GROUP BY {}", items.join(", "), table.key().join(", "))
}

/// The shell command that runs `statement` in DuckDB.
pub(super) fn command(statement: &str, tables: &Tables) -> String {
    let (preparation, lake) = match tables {
        Tables::InLake(location) => (String::new(), for_shell(location)),
        Tables::InReports(arguments) => {
            let arguments: Vec<_> = arguments.iter().map(|argument| for_shell(argument)).collect();
            (
                format!(
                    "L=$(mktemp -d); ovq ingest -q --lake \"$L\" {} > /dev/null; ",
                    arguments.join(" ")
                ),
                "\"$L\"".to_owned(),
            )
        }
    };
    let views = format!("$(ovq sql --views --lake {lake})");
    if statement.len() > LONGEST_STATEMENT {
        return format!(
            "save the statement as query.sql, and run {preparation}duckdb -cmd \"{views}\" < query.sql"
        );
    }
    let script = own_columns_only(statement) + &on_one_line(statement);
    format!("{preparation}duckdb -c \"{views} {}\"", in_double_quotes(&script))
}

/// The views give `functions` and the like their run's columns. A statement that joins `runs`
/// itself would find those ambiguous.
fn own_columns_only(statement: &str) -> String {
    let lower = statement.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let reads = |table: &LakeTable| {
        words.windows(2).any(|pair| ["from", "join"].contains(&pair[0]) && pair[1] == table.name())
    };
    if !reads(&LakeTable::Runs) || !words.contains(&"join") {
        return String::new();
    }
    let narrowed = |table: LakeTable| {
        let own: Vec<_> = table.columns().iter().map(|spec| spec.name).collect();
        format!(
            "CREATE TEMP VIEW {0} AS SELECT COLUMNS('^({1})$') FROM memory.{0}; ",
            table.name(),
            own.join("|")
        )
    };
    LakeTable::of_profile().filter(reads).map(narrowed).collect()
}

/// SQL is full of single quotes. An interactive shell expands `!` in double ones.
fn in_double_quotes(text: &str) -> String {
    let mut quoted = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' | '$' | '`' | '\\' => quoted.extend(['\\', character]),
            '!' if characters.peek() != Some(&'=') => quoted += "\"'!'\"",
            _ => quoted.push(character),
        }
    }
    quoted
}

fn on_one_line(statement: &str) -> String {
    let lines: Vec<_> = statement.lines().map(|line| without_comment(line).trim()).collect();
    lines.join(" ").trim().to_owned()
}

fn without_comment(line: &str) -> &str {
    let is_outside_text = |at: &usize| line[..*at].matches('\'').count().is_multiple_of(2);
    &line[..line.match_indices("--").map(|(at, _)| at).find(is_outside_text).unwrap_or(line.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_stays_text_for_the_shell() {
        let line = command(
            "SELECT '$HOME `id` -- hi!' -- why\n FROM \"runs\"",
            &Tables::InLake("my lake".into()),
        );
        let expected = r#"duckdb -c "$(ovq sql --views --lake 'my lake') SELECT '\$HOME \`id\` -- hi"'!'"' FROM \"runs\"""#;
        assert_eq!(line, expected);
    }

    #[test]
    fn a_path_is_no_pattern() {
        assert!(
            stored(LakeTable::Runs, "/a*[b]/it's", Some(2))
                .contains("'/a[*][[]b]/it''s/runs/part-*.parquet'")
        );
    }
}
