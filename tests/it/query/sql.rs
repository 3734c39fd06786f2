//! `ovq sql`, which hands its statement to DuckDB.

use crate::support::*;
use serde_json::{Value, json};

/// The golden reports in three parts, beside the user's files.
fn golden() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(project("tests/fixtures/sql"), "");
    sandbox
        .shell("ovq ingest part0 && ovq ingest part1 --tag size=4 && ovq ingest part2 --tag size=8")
        .succeeds();
    sandbox
}

fn are_equal(own: &Value, theirs: &Value) -> bool {
    match own.as_f64().zip(theirs.as_f64()) {
        Some((own, theirs)) => (own - theirs).abs() <= 1e-9 * own.abs().max(1.0),
        None => own == theirs,
    }
}

/// answers.jsonl has the rows that DuckDB itself gave, with no ovq in between.
#[test]
#[ignore = "needs DuckDB"]
fn values_of_every_type_arrive_unchanged() {
    let sandbox = golden();
    for line in sandbox.read("answers.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (statement, theirs) = (
            case["sql"].as_str().unwrap(),
            case["rows"].as_array().unwrap(),
        );
        let printed = sandbox
            .ovq(["sql", statement, "-f", "jsonl"])
            .succeeds()
            .out;
        let own: Vec<InOrder> = printed
            .lines()
            .map(|row| serde_json::from_str(row).unwrap())
            .collect();
        assert_eq!(own.len(), theirs.len(), "{statement}");
        for (InOrder(own), theirs) in own.iter().zip(theirs) {
            let mut cells = own.iter().zip(theirs.as_array().unwrap());
            assert!(
                cells.all(|(own, theirs)| are_equal(own, theirs)),
                "{statement}\n{own:?} is not {theirs}"
            );
        }
    }
}

/// The values of a JSON object, in their order.
#[derive(Default)]
struct InOrder(Vec<Value>);

impl<'de> serde::de::Visitor<'de> for InOrder {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((_, value)) = map.next_entry::<String, Value>()? {
            self.0.push(value);
        }
        Ok(self)
    }
}

impl<'de> serde::Deserialize<'de> for InOrder {
    fn deserialize<D: serde::Deserializer<'de>>(object: D) -> Result<Self, D::Error> {
        object.deserialize_map(Self::default())
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn large_sums_lists_and_decimals_stay_exact() {
    let sandbox = golden();
    let statement = "SELECT sum(n) AS small, sum(n * 2) AS large, list(n ORDER BY n) AS list, \
        12345678901234567.89 AS long, INTERVAL 1 MONTH AS span \
        FROM (VALUES (4611686018427387903), (2)) AS t(n); -- it's done";
    let row = r#"{"small":4611686018427387905,"large":9223372036854775810,"list":[2,4611686018427387903],"long":12345678901234567.89,"span":"1 month"}"#;
    sandbox
        .ovq(["sql", statement, "-f", "jsonl"])
        .succeeds()
        .prints(row);
    sandbox
        .ovq(["sql", statement, "-o", "result.parquet"])
        .succeeds();
    sandbox
        .ovq(["sql", "FROM 'result.parquet'", "-f", "jsonl"])
        .succeeds()
        .prints(row);
}

#[test]
#[ignore = "needs DuckDB"]
fn only_one_statement_runs_and_it_only_reads() {
    let sandbox = golden();
    sandbox.write(".duckdbrc", "CREATE MACRO of_my_own() AS 1;");
    for (statement, code, words) in [
        ("COPY runs TO 'out.csv'", 2, "only reads"),
        ("SELECT 1; COPY runs TO 'out.csv'", 2, "one statement"),
        ("SELECT 1) TO 'out.csv'; FROM (SELECT 1", 2, "syntax error"),
        ("SELECT 1;\n.shell touch out.csv", 2, "syntax error"),
        (
            "FROM enable_logging(storage = 'file', storage_path = 'out.csv')",
            2,
            "only reads",
        ),
        ("SELECT of_my_own()", 2, "does not exist"),
        ("SELECT ap FROM runs", 2, "^^"),
        ("FROM 'none.csv'", 1, "none.csv"),
    ] {
        let mut command = sandbox.command(OVQ);
        command
            .args(["sql", statement])
            .env("HOME", sandbox.path(""));
        Outcome::from(command.output().unwrap())
            .exits(code)
            .says(words);
    }
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
#[ignore = "needs DuckDB"]
fn every_table_has_its_declared_columns_in_a_lake_and_in_reports() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/heat3d", "--tag", "branch=main"])
        .succeeds();
    for table in TABLES {
        let names = column(&sandbox.rows(["columns", &format!("from {table}")]), "name");
        assert_eq!(
            column(
                &sandbox.rows(["sql", &format!("DESCRIBE {table}")]),
                "column_name"
            ),
            names
        );
        let (count, expected) = (
            format!("SELECT count(*) AS n FROM {table}"),
            sandbox.count(&format!("from {table}")),
        );
        assert_eq!(
            sandbox.rows(["sql", &count, "examples/heat3d"])[0]["n"],
            expected
        );
        let tagged = format!("{count} WHERE json_get(tags, 'branch') = 'main'");
        assert_eq!(sandbox.rows(["sql", &tagged])[0]["n"], expected);
    }
    let joined = "SELECT DISTINCT app FROM loops JOIN runs USING (run_id)";
    assert_eq!(sandbox.rows(["sql", joined]), [json!({"app": "heat3d"})]);
}

#[test]
#[ignore = "needs DuckDB"]
fn a_flipped_bit_stops_only_the_statements_that_name_its_table() {
    let sandbox = Sandbox::with_samples();
    let part = &sandbox.parts("threads")[0];
    let mut bytes = std::fs::read(part).unwrap();
    bytes[100] ^= 1;
    std::fs::write(part, bytes).unwrap();
    sandbox
        .ovq(["sql", "SELECT count(*) FROM nodes"])
        .exits(1)
        .says("checksum");
    assert_eq!(
        sandbox.rows(["sql", "SELECT sum(threads) AS n FROM runs"])[0]["n"],
        608
    );
}

#[test]
#[ignore = "needs DuckDB"]
fn older_formats_and_a_part_without_its_runs_file_are_read_as_ovq_reads_them() {
    let statement = "SELECT run_id, machine_kind, billed_cores, core_h FROM runs ORDER BY 1";
    for format in entries(project("tests/fixtures"))
        .iter()
        .filter(|path| path.join("threads").exists())
    {
        let sandbox = Sandbox::new();
        sandbox.copy(format, "ovq-lake");
        let expected = sandbox.rows(["show run_id, machine_kind, billed_cores, core_h"]);
        assert_eq!(sandbox.rows(["sql", statement]), expected);
        sandbox.ovq(["upgrade"]).succeeds();
        std::fs::remove_file(&sandbox.parts("runs")[0]).unwrap();
        assert_eq!(sandbox.rows(["sql", statement]), expected);
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn the_views_leave_out_a_part_that_another_replaces() {
    let sandbox = Sandbox::with_samples();
    let before = sandbox.stored_files();
    sandbox
        .ovq(["sql", "--views", "-o", "views.sql"])
        .succeeds();
    sandbox.ovq(["label", "true", "--tag", "a=b"]).succeeds();
    before
        .into_iter()
        .for_each(|(path, bytes)| sandbox.write(path, bytes));
    let counts = "SELECT count(*), count(tags), (SELECT count(tags) FROM threads) FROM runs";
    let duckdb = format!("${{OVQ_DUCKDB:-duckdb}} -csv -noheader -c \"$(cat views.sql) {counts}\"");
    sandbox.shell(&duckdb).succeeds().prints("5,5,608");
}

#[test]
#[ignore = "needs DuckDB"]
fn the_views_fail_while_a_committed_part_lacks_its_runs_file() {
    let sandbox = Sandbox::with_samples();
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    sandbox
        .ovq(["sql", "--views", "-o", "views.sql"])
        .succeeds();
    std::fs::remove_file(&sandbox.parts("runs")[1]).unwrap();
    let count = |rows: &str| {
        sandbox.shell(&format!(
            "${{OVQ_DUCKDB:-duckdb}} -csv -noheader -c \"$(cat views.sql) SELECT count(*) FROM {rows}\""
        ))
    };
    for rows in ["runs", "runs WHERE app = 'heat3d'", "functions"] {
        count(rows).exits(1).says("ovq verify --repair");
    }
    count("threads").succeeds().prints("677");
    sandbox.ovq(["verify", "--repair"]).succeeds();
    count("runs").succeeds().prints("11");
    count("functions").succeeds().prints("34");
}

#[test]
fn without_duckdb_the_error_says_how_to_install_it() {
    let outcome = Sandbox::with_samples().shell("OVQ_DUCKDB=./none ovq sql 'SELECT 1'");
    let outcome = outcome.exits(1).says("pip install duckdb-cli");
    assert!(!outcome.err.contains("ovq[sql]"));
}

/// Runs a statement with a shell `script` in DuckDB's place, and then prints ovq's exit code.
/// The script's descriptor 3 is the test's pipe, so this returns only when all its processes have ended.
fn with_script_as_duckdb(sandbox: &Sandbox, script: &str) -> Outcome {
    std::fs::create_dir_all(sandbox.path("tmp")).unwrap();
    sandbox.write("script", script);
    // A shell makes the executable. Had this process written it, a fork might still hold it open.
    sandbox.shell(
        "{ echo '#!/bin/sh'; cat script; } > duckdb && chmod +x duckdb
        TMPDIR=tmp OVQ_DUCKDB=./duckdb ovq sql 'SELECT 1' 3>&1; echo $?",
    )
}

#[test]
fn any_signal_ends_both_programs_and_leaves_no_files() {
    // Under nohup, ovq would inherit an ignored SIGHUP. A handler is not inherited.
    let has_hung_up = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGHUP, has_hung_up).unwrap();
    let sandbox = Sandbox::with_samples();
    for (signal, code) in [("TERM", 143), ("HUP", 129), ("USR1", 138), ("KILL", 137)] {
        // As in the package on PyPI, the real work is done by a child of the program.
        let script = format!("(sleep 20; echo survived) >&3 &\nkill -s {signal} $PPID\nwait\n");
        let outcome = with_script_as_duckdb(&sandbox, &script);
        assert_eq!(outcome.out, format!("{code}\n"), "SIG{signal}");
        assert!(entries(sandbox.path("tmp")).is_empty(), "SIG{signal}");
    }
}

#[test]
fn duckdbs_folder_is_private() {
    with_script_as_duckdb(&Sandbox::with_samples(), "ls -ld tmp/ovq-sql-* >&3\n")
        .prints("drwx------");
}

#[test]
fn a_program_that_fails_is_reported_with_its_own_cause() {
    let sandbox = Sandbox::with_samples();
    let full_disk = r#"{"exception_type":"IO","exception_message":"Could not write file \"x\": No space left on device"}"#;
    for (script, cause, hint) in [
        (
            "echo 'Unrecognized option' >&2; exit 1".to_owned(),
            "Unrecognized option",
            "DuckDB 1.5 or later",
        ),
        (
            "echo 'GLIBC_2.25 not found' >&2; exit 1".to_owned(),
            "GLIBC_2.25",
            "newer glibc",
        ),
        (
            format!("printf '%s' '{full_disk}' >&2; exit 1"),
            "No space left",
            "set TMPDIR",
        ),
        ("kill -s KILL $$".to_owned(), "SIGKILL", "memory"),
        ("exit 153".to_owned(), "153", "a signal ended"),
        ("exit 0".to_owned(), "no answer", "OVQ_DUCKDB"),
    ] {
        let outcome = with_script_as_duckdb(&sandbox, &script);
        assert_eq!(outcome.says(cause).says(hint).out, "1\n");
    }
    sandbox
        .shell("TMPDIR=missing ovq sql 'SELECT 1'")
        .exits(1)
        .says("set TMPDIR");
}

#[test]
#[ignore = "needs DuckDB"]
fn an_output_replaces_no_file_that_the_statement_reads() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("owners.csv", "app\namg\n");
    for statement in [
        "FROM read_csv('owners.csv')",
        "FROM read_csv(['own*.csv'], header = true)",
        "FROM read_csv(\"owners.csv\")",
        "FROM runs WHERE app IN (FROM '*.csv')",
        "FROM owners.csv",
        "PIVOT 'owners.csv' ON app USING count(*)",
    ] {
        sandbox
            .ovq(["sql", statement, "-o", "owners.csv"])
            .exits(2)
            .says("would replace");
    }
    assert_eq!(sandbox.read("owners.csv"), "app\namg\n");
}

#[test]
#[ignore = "needs DuckDB"]
fn a_star_that_is_no_file_pattern_lets_an_output_be_written_again() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("owners.csv", "app\namg\n");
    sandbox.write("out.csv", "old\n");
    for statement in [
        "SELECT 100 * balance AS p FROM runs",
        "SELECT count(*) AS n FROM runs WHERE app GLOB '*' AND source != 'out.csv'",
        "FROM read_csv('owners.csv', nullstr = '*'), range(2 * 3)",
        "PIVOT runs ON compiler USING max(100 * balance) GROUP BY app",
    ] {
        sandbox.ovq(["sql", statement, "-o", "out.csv"]).succeeds();
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn a_pipe_is_refused_and_never_read_as_empty() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("owners.csv", "app\namg\n");
    for line in [
        r#"cat owners.csv | ovq sql "SELECT count(*) FROM read_csv('/dev/stdin')""#,
        r#"ovq sql "FROM read_csv('/dev/fd/4')" 4< owners.csv"#,
        r#"mkfifo pipe.csv && ovq sql "FROM 'pipe.csv'""#,
    ] {
        sandbox.shell(line).exits(2).says("use that file");
    }
    let text_only = "SELECT count(*) AS n FROM runs WHERE source = '/dev/stdin'";
    assert_eq!(sandbox.rows(["sql", text_only]), [json!({"n": 0})]);
}

#[test]
#[ignore = "needs DuckDB"]
fn a_statement_that_duckdb_warns_of_keeps_all_its_columns() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("owners.csv", "app,owner\namg,solvers\n");
    assert_eq!(
        sandbox.rows(["sql", "FROM read_csv(\"owners.csv\")"]),
        [json!({"app": "amg", "owner": "solvers"})]
    );
}

#[test]
#[ignore = "needs DuckDB"]
fn a_slurm_limit_of_zero_is_no_limit() {
    let sandbox = Sandbox::with_samples();
    for variable in ["SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"] {
        sandbox
            .shell(&format!("{variable}=0 ovq sql 'SELECT 41 + 1 AS n'"))
            .succeeds()
            .prints("42");
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn last_comments_maps_and_endless_dates_give_duckdbs_answers() {
    let sandbox = Sandbox::with_samples();
    for (statement, value) in [
        ("SELECT 1 AS x; /* a * b */", json!(1)),
        ("SELECT '; --' AS x;", json!("; --")),
        (
            "SELECT histogram(n) AS x FROM (VALUES (1), (1), (4)) t(n)",
            json!({"1": 2, "4": 1}),
        ),
        (
            "SELECT [{'m': MAP {true: MAP {1.5: 'a'}}}] AS x",
            json!([{"m": {"true": {"1.5": "a"}}}]),
        ),
        ("SELECT 'infinity'::DATE AS x", json!("infinity")),
        ("SELECT '-infinity'::TIMESTAMP AS x", json!("-infinity")),
        ("SELECT ['infinity'::DATE] AS x", json!("[infinity]")),
    ] {
        assert_eq!(sandbox.rows(["sql", statement]), [json!({"x": value})]);
    }
}
