//! Reports, stored tables and results as Arrow.

use crate::support::synthetic::Run;
use crate::support::*;
use ovq::arrow_array::{RecordBatch, RecordBatchReader};
use ovq::{Batches, Lake, Query, Reports};

fn all(batches: Batches) -> Vec<RecordBatch> {
    let schema = batches.schema();
    batches
        .map(Result::unwrap)
        .inspect(|batch| assert_eq!(batch.schema(), schema))
        .collect()
}

#[test]
fn reports_and_their_lake_give_the_same_tables() {
    let sandbox = Sandbox::new();
    let reports = Reports::read([project("examples/heat3d")], &Default::default()).unwrap();
    let lake = Lake::open_or_new(sandbox.path("ovq-lake")).unwrap();
    lake.ingest(&reports, &Default::default()).unwrap();
    for table in TABLES {
        let batches = all(lake.table(table).unwrap());
        assert_eq!(batches, all(reports.table(table).unwrap()), "{table}");
        assert_eq!(
            batches[0].num_rows() as u64,
            sandbox.count(&format!("from {table}"))
        );
    }
    assert_eq!(
        lake.table("thread").unwrap_err().hint(),
        Some("did you mean `threads`?")
    );
}

#[test]
fn a_large_run_comes_in_small_batches() {
    let sandbox = Sandbox::new();
    sandbox.write("run.txt", Run::of("a", 1, &[&[5; 500][..]; 100]).text());
    let reports = Reports::read([sandbox.path("run.txt")], &Default::default()).unwrap();
    for batches in [
        reports.table("threads"),
        Lake::from_reports(&reports).unwrap().table("threads"),
    ] {
        let sizes: Vec<_> = all(batches.unwrap())
            .iter()
            .map(RecordBatch::num_rows)
            .collect();
        assert!(sizes.iter().sum::<usize>() == 50_000 && sizes.iter().all(|rows| *rows <= 8192));
    }
}

#[test]
fn a_columns_meaning_travels_with_a_result() {
    let sandbox = Sandbox::with_samples();
    let query = Query::parse("show median(balance) as b, max(wall_time_s) as balance").unwrap();
    let schema = Lake::open(sandbox.path("ovq-lake"))
        .unwrap()
        .query(&query)
        .unwrap()
        .batches()
        .schema();
    assert_eq!(schema.field(0).metadata()["better"], "higher");
    assert_eq!(
        [
            &schema.field(1).metadata()["better"],
            &schema.field(1).metadata()["unit"]
        ],
        ["lower", "s"]
    );
}

/// The S3 settings come from the environment, so the test runs again in a process that has them.
#[test]
fn an_s3_lake_works_inside_a_tokio_runtime() {
    use std::io::{BufRead, Write};
    if std::env::var("AWS_ACCESS_KEY_ID").is_ok_and(|key| key == "dummy-in-tokio") {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        let error = runtime.block_on(async { Lake::open("s3://bucket/lake").unwrap_err() });
        return assert!(error.message().contains("AccessDenied"), "{error}");
    }
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        std::io::BufReader::new(&client)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        let body = "<Error><Code>AccessDenied</Code><Message>no</Message></Error>";
        write!(
            client,
            "HTTP/1.1 403 Forbidden\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    });
    let sandbox = Sandbox::new();
    let mut again = sandbox.command(std::env::current_exe().unwrap());
    again
        .arg("an_s3_lake_works_inside")
        .env_clear()
        .env("AWS_ENDPOINT_URL", endpoint);
    again
        .env("AWS_ACCESS_KEY_ID", "dummy-in-tokio")
        .env("AWS_SECRET_ACCESS_KEY", "dummy-secret");
    Outcome::from(again.output().unwrap())
        .succeeds()
        .prints("1 passed");
}
