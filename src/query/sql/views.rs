//! The statements that give DuckDB the seven tables, and `json_get`.

use super::duckdb::literal;
use crate::schema::{FORMAT, LakeTable, NodeFacts, ProcessFacts, Record, RunFacts, Spec, Type};
use std::path::PathBuf;

/// Over the `files` of one snapshot. `functions` and the like also get the columns `of_runs`.
pub(super) fn of_files(files: &[(LakeTable, Vec<PathBuf>)], of_runs: &[&Spec]) -> String {
    let stored = |table| match files.iter().find(|(own, _)| *own == table) {
        Some((_, paths)) if paths.is_empty() => no_rows(table, "false"),
        Some((_, paths)) => {
            let paths = paths
                .iter()
                .map(|path| literal(&no_pattern(&path.to_string_lossy())));
            format!(
                "FROM {}",
                parquet(&format!("[{}]", Vec::from_iter(paths).join(", ")), "")
            )
        }
        None => no_rows(
            table,
            &format!("error('name the table {} outright')", table.name()),
        ),
    };
    let of_runs: Vec<_> = of_runs.iter().map(|spec| spec.name).collect();
    let runs = format!("(SELECT run_id, {} FROM runs)", of_runs.join(", "));
    script(FORMAT, (!of_runs.is_empty()).then_some(&runs), stored)
}

/// Over whatever the lake at `location` holds when they are used. Its parts have this `format`, if
/// it has any.
///
/// A part counts if it is committed and no other replaces it, which that one's footer says. A
/// `runs` file comes a moment after its commit, so those files go by their own footers.
pub(crate) fn of_lake(location: &str, format: Option<u64>) -> String {
    let folder = no_pattern(location.trim_end_matches('/'));
    let pattern = |table: LakeTable| literal(&format!("{folder}/{}/part-*.parquet", table.name()));
    let stored = |table| {
        if !format.is_some_and(|format| LakeTable::stored_in(format).any(|own| own == table)) {
            return no_rows(table, "false");
        }
        format!(
            "SELECT * EXCLUDE (filename) FROM {} WHERE parse_filename(filename) IN (FROM ovq_parts({}))",
            parquet(&pattern(table), ", filename = true"),
            pattern(if table == LakeTable::Runs {
                table
            } else {
                LakeTable::Threads
            })
        )
    };
    let parts = "CREATE OR REPLACE MACRO ovq_parts(files) AS TABLE \
        WITH footers AS (FROM parquet_kv_metadata(files) WHERE key = 'ovq') \
        SELECT parse_filename(file_name) FROM footers \
        EXCEPT SELECT unnest(decode(value) ->> '$.replaces[*]') FROM footers;\n";
    parts.to_owned() + &script(format.unwrap_or(FORMAT), Some("runs"), stored)
}

/// `runs` is what the profile tables are joined with.
fn script(format: u64, runs: Option<&str>, stored: impl Fn(LakeTable) -> String) -> String {
    let mut script = "SET TimeZone = 'UTC';\n".to_owned();
    script += "CREATE OR REPLACE MACRO json_get(object, key) AS \
        nullif(object ->> ('/' || replace(replace(key, '~', '~0'), '/', '~1')), '');\n";
    for table in LakeTable::stored().chain([LakeTable::Nodes, LakeTable::Processes]) {
        let rows = match (table, runs) {
            (LakeTable::Nodes, _) => summed_up(table, "node_time_s", format),
            (LakeTable::Processes, _) => summed_up(table, "process_time_s", format),
            (_, Some(runs)) if table.is_of_profile() => {
                format!("FROM ({}) JOIN {runs} USING (run_id)", stored(table))
            }
            _ => stored(table),
        };
        script += &format!("CREATE OR REPLACE VIEW {} AS {rows};\n", table.name());
    }
    script
}

/// A folder such as `app=x` above the lake is no column.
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

/// `nodes` or `processes`, from `threads`.
fn summed_up(table: LakeTable, time: &str, format: u64) -> String {
    let of_workers =
        |function: &str, column: &str| format!("{function}({column}) FILTER (NOT is_helper)");
    let is_fact = |name| {
        let mut specs = RunFacts::specs()
            .chain(NodeFacts::specs())
            .chain(ProcessFacts::specs());
        specs.any(|spec| spec.name == name)
    };
    let mean = of_workers("avg", "time_s");
    let longest = format!("nullif(max({time}), 0)");
    let mut items = Vec::new();
    for spec in table
        .columns()
        .into_iter()
        .filter(|spec| spec.since <= format || !is_fact(spec.name))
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
