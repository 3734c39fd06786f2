//! The statements that give DuckDB the seven tables, and `json_get`.

use super::duckdb::literal;
use crate::schema::{FORMAT, LakeTable, NodeFacts, ProcessFacts, Record, RunFacts, Spec, Type};
use std::path::PathBuf;

const PRELUDE: &str = "SET TimeZone = 'UTC';\n\
    CREATE OR REPLACE MACRO json_get(object, key) AS \
    nullif(object ->> ('/' || replace(replace(key, '~', '~0'), '/', '~1')), '');\n";

/// Lists the names of some files, without those that the footer of another says it replaces.
const CURRENT_PARTS: &str = "CREATE OR REPLACE MACRO ovq_parts(files) AS TABLE \
    WITH footers AS (FROM parquet_kv_metadata(files) WHERE key = 'ovq') \
    SELECT parse_filename(file_name) FROM footers \
    EXCEPT SELECT unnest(decode(value) ->> '$.replaces[*]') FROM footers;\n";

const UNFINISHED_WRITE: &str = "a write to the lake is unfinished, so its runs table is \
    incomplete; try again, or run `ovq verify --repair` if the writer was killed";

/// The views of the `files` of one snapshot. `functions`, `thread_functions` and `loops` also get
/// the `run_columns`.
pub(super) fn of_files(files: &[(LakeTable, Vec<PathBuf>)], run_columns: &[&Spec]) -> String {
    let names = itertools::join(run_columns.iter().map(|spec| spec.name), ", ");
    let runs = format!("(SELECT run_id, {names} FROM runs)");
    let runs = (!run_columns.is_empty()).then_some(runs.as_str());
    script(FORMAT, runs, |table| rows_in_files(table, files))
}

fn rows_in_files(table: LakeTable, files: &[(LakeTable, Vec<PathBuf>)]) -> String {
    let Some((_, paths)) = files.iter().find(|(given, _)| *given == table) else {
        let message = format!(
            "write the name of the table {} in the statement, and do not compute it",
            table.name()
        );
        return no_rows(table, &format!("error({})", literal(&message)));
    };
    if paths.is_empty() {
        return no_rows(table, "false");
    }
    let paths = paths
        .iter()
        .map(|path| literal(&no_pattern(&path.to_string_lossy())));
    let list = format!("[{}]", itertools::join(paths, ", "));
    format!("FROM {}", parquet(&list, ""))
}

/// The views of whatever the lake at `location` holds when they are used. Its parts have this
/// `format`, if it has any.
pub(crate) fn of_lake(location: &str, format: Option<u64>) -> String {
    let folder = no_pattern(location.trim_end_matches('/'));
    let stored_tables = Vec::from_iter(format.into_iter().flat_map(LakeTable::stored_in));
    let views = script(
        format.unwrap_or(FORMAT),
        Some("runs"),
        |table| match table {
            _ if !stored_tables.contains(&table) => no_rows(table, "false"),
            LakeTable::Runs => runs_in_lake(&folder),
            _ => rows_in_lake(&folder, table, LakeTable::Threads),
        },
    );
    format!("{CURRENT_PARTS}{views}")
}

fn part_pattern(folder: &str, table: LakeTable) -> String {
    literal(&format!("{folder}/{}/part-*.parquet", table.name()))
}

/// The rows of `table` in the parts that are current by the footers of the table `committed_by`.
fn rows_in_lake(folder: &str, table: LakeTable, committed_by: LakeTable) -> String {
    let files = parquet(&part_pattern(folder, table), ", filename = true");
    let footers = part_pattern(folder, committed_by);
    format!(
        "SELECT * EXCLUDE (filename) FROM {files} \
        WHERE parse_filename(filename) IN (FROM ovq_parts({footers}))"
    )
}

/// A `runs` file comes a moment after its commit, so the files that it will replace serve until
/// then. If they do not account for every committed thread, runs are missing and the view fails.
fn runs_in_lake(folder: &str) -> String {
    let runs = rows_in_lake(folder, LakeTable::Runs, LakeTable::Runs);
    let thread_files = part_pattern(folder, LakeTable::Threads);
    let committed_threads = format!(
        "SELECT coalesce(sum(num_rows), 0) FROM parquet_file_metadata({thread_files}) \
        WHERE parse_filename(file_name) IN (FROM ovq_parts({thread_files}))"
    );
    let message = literal(UNFINISHED_WRITE);
    format!(
        "{runs} AND (SELECT CASE WHEN coalesce(sum(threads), 0) = ({committed_threads}) \
        THEN true ELSE error({message}) END FROM ({runs}))"
    )
}

/// `stored_rows` gives the query for a stored table. The tables of functions and loops are joined
/// with `runs`, if that is given.
fn script(format: u64, runs: Option<&str>, stored_rows: impl Fn(LakeTable) -> String) -> String {
    let mut script = PRELUDE.to_owned();
    for table in LakeTable::stored().chain([LakeTable::Nodes, LakeTable::Processes]) {
        let rows = match (table, runs) {
            (LakeTable::Nodes, _) => summed_up(table, "node_time_s", format),
            (LakeTable::Processes, _) => summed_up(table, "process_time_s", format),
            (_, Some(runs)) if table.is_of_profile() => {
                format!("FROM ({}) JOIN {runs} USING (run_id)", stored_rows(table))
            }
            _ => stored_rows(table),
        };
        script += &format!("CREATE OR REPLACE VIEW {} AS {rows};\n", table.name());
    }
    script
}

/// Without `hive_partitioning = false`, a folder such as `app=x` above the lake would be a column.
fn parquet(files: &str, options: &str) -> String {
    format!("read_parquet({files}, hive_partitioning = false{options})")
}

/// `path` as a pattern that matches only itself.
fn no_pattern(path: &str) -> String {
    path.replace('[', "[[]")
        .replace('*', "[*]")
        .replace('?', "[?]")
}

fn no_rows(table: LakeTable, condition: &str) -> String {
    let null = |spec: &Spec| format!("NULL::{} AS \"{}\"", type_name(spec.ty), spec.name);
    let nulls: Vec<_> = table.columns().into_iter().map(null).collect();
    format!("SELECT {} WHERE {condition}", nulls.join(", "))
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

/// Whether a column of `nodes` or `processes` is one that each of their threads repeats.
fn is_repeated(name: &str) -> bool {
    RunFacts::specs()
        .chain(NodeFacts::specs())
        .chain(ProcessFacts::specs())
        .any(|spec| spec.name == name)
}

fn over_workers(aggregate: &str, column: &str) -> String {
    format!("{aggregate}({column}) FILTER (NOT is_helper)")
}

/// The query for `nodes` or `processes`. The column `time` has the time of their busiest thread.
fn summed_up(table: LakeTable, time: &str, format: u64) -> String {
    let mean = over_workers("avg", "time_s");
    let workers = over_workers("count", "*");
    let longest = format!("max({time})");
    let mut items = Vec::new();
    for spec in table.columns() {
        let value = match spec.name {
            name if table.key().contains(&name) => name.to_owned(),
            name if is_repeated(name) && spec.since > format => continue,
            name if is_repeated(name) => format!("any_value({name})"),
            "mean_time_s" => mean.clone(),
            "balance" => format!(
                "CASE WHEN {workers} > 1 THEN least({mean}, {longest}) / nullif({longest}, 0) END"
            ),
            "relative_time" => {
                format!("{longest} / nullif(avg({longest}) OVER (PARTITION BY run_id), 0)")
            }
            name => over_workers("sum", name),
        };
        items.push(format!("{value} AS {}", spec.name));
    }
    format!(
        "SELECT {} FROM threads GROUP BY {}",
        items.join(", "),
        table.key().join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_no_pattern() {
        assert!(of_lake("/a*[b]/it's", Some(2)).contains("'/a[*][[]b]/it''s/runs/part-*.parquet'"));
    }
}
