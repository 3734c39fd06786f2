//! The query language and SQL. tests/engines holds many more queries against DuckDB, and
//! tests/diagnostics.md the messages.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::json;

/// Four runs with the tags `size` 8, 16, 128 and none.
fn tagged() -> Sandbox {
    let sandbox = Sandbox::new();
    let runs = [
        ("mg_g++", "8", [400, 200]),
        ("mg_g++", "16", [400, 400]),
        ("top", "128", [400, 200]),
        ("007", "", [0, 0]),
    ];
    for (pid, (app, size, times)) in (100..).zip(runs) {
        sandbox.write("run.txt", Run::of(app, pid, &[&times]).text());
        sandbox
            .ovq(["ingest", "run.txt", "--tag", &format!("size={size}")])
            .succeeds();
    }
    sandbox
}

#[test]
fn the_queries_of_the_contract_run() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq([
            "ingest",
            "examples/heat3d",
            "--app",
            "lu-mz.a.x",
            "--tag",
            "branch=main",
        ])
        .succeeds();
    for (query, rows) in [
        ("groupby app", 5),
        (
            "where app = lu-mz.a.x and workers >= 16 groupby compiler, tag.branch",
            1,
        ),
        (
            "groupby app, processes show count() as n, median(balance), p90(imbalance_pct) having n >= 3",
            0,
        ),
        (
            "groupby app, workers show min(wall_time_s), arg_min(processes, wall_time_s) as best_processes",
            10,
        ),
        (
            "where balance < 0.9 show run_id, app, source, lost_core_h sort lost_core_h desc top 10",
            2,
        ),
        (
            "from nodes where nodes > 1 groupby node show count(), median(relative_time) as slow sort slow desc",
            4,
        ),
    ] {
        assert_eq!(sandbox.rows([query]).len(), rows, "{query}");
    }
}

#[test]
fn groupby_has_its_default_columns_in_order() {
    let header = "app,runs,parallel_runs,balance,imbalance_pct,process_balance,thread_balance,worker_balance,useful_balance,wait_pct,wall_time_s,worst_balance,lost_core_h,worst_run,core_h,wasted_core_h,parallel_efficiency\n";
    assert!(
        Sandbox::with_samples()
            .ovq(["groupby app", "--format", "csv"])
            .out
            .starts_with(header)
    );
}

#[test]
fn every_table_groups_by_every_column() {
    let reports = ovq::Reports::read([project("examples/heat3d")], &Default::default()).unwrap();
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    for table in TABLES {
        for column in Sandbox::new().rows(["columns", &format!("from {table}")]) {
            let query = format!("from {table} groupby {}", column["name"].as_str().unwrap());
            let answer = ovq::Query::parse(&query).and_then(|query| lake.query(&query));
            assert!(
                !answer
                    .unwrap_or_else(|error| panic!("{query}: {error}"))
                    .is_empty(),
                "{query}"
            );
        }
    }
}

#[test]
fn clauses_come_in_any_order_case_and_spelling() {
    let sandbox = Sandbox::with_samples();
    let plain = sandbox
        .rows(["where workers > 96 groupby app show count() as n having n > 0 sort n desc top 2"]);
    assert_eq!(
        plain,
        [
            json!({"app": "amg", "n": 2}),
            json!({"app": "kripke", "n": 1})
        ]
    );
    assert_eq!(sandbox.rows(["LIMIT 2 Order By n DESC having n > 0 select App, COUNT(*) AS n group by APP where Workers>96"]), plain);
    assert_eq!(
        sandbox.rows(["query", "groupby app"]),
        sandbox.rows(["groupby app", "examples/reports"])
    );
    assert_eq!(
        sandbox.rows(["--lake", "ovq-lake", "groupby app"]),
        sandbox.rows(["groupby app"])
    );
}

#[test]
fn a_bare_word_beside_text_is_text() {
    let sandbox = tagged();
    for (condition, count) in [
        ("app = mg_g++", 2),
        ("app = top", 1),
        ("app = 007", 1),
        ("app = 7", 0),
        ("app = app", 0),
        ("app = \"app\"", 4),
        ("(app=mg_g++) or app in (007, 'it''s')", 3),
        ("app not like mg_g+%", 2),
        ("param.\"Run Command\" = <executable>", 4),
    ] {
        assert_eq!(
            sandbox
                .rows([format!("where {condition} top 9").as_str()])
                .len(),
            count,
            "{condition}"
        );
    }
}

#[test]
fn tags_are_numbers_beside_numbers() {
    let sandbox = tagged();
    assert_eq!(
        column(&sandbox.rows(["groupby tag.size"]), "tag.size"),
        json!(["8", "128", "16", null])
    );
    assert_eq!(
        column(
            &sandbox.rows(["where tag.size > 9 show tag.size * 2 as n sort tag.size desc"]),
            "n"
        ),
        json!([256.0, 32.0])
    );
    assert_eq!(sandbox.rows(["where tag.size not in (8, 016)"]).len(), 1);
}

#[test]
fn nulls_sort_last_and_aggregates_skip_them() {
    let sandbox = tagged();
    assert_eq!(
        column(&sandbox.rows(["sort balance desc"]), "balance"),
        json!([1.0, 0.75, 0.75, null])
    );
    let totals = sandbox.rows(["show count(), count(balance) as known, sum(wait_pct) as none, count_distinct(balance) as distinct, sum(workers) / 0 as void"]);
    assert_eq!(
        totals,
        [json!({"count": 4, "known": 3, "none": null, "distinct": 2, "void": null})]
    );
}

#[test]
fn a_shortened_id_can_be_pasted_into_a_query() {
    assert_eq!(
        Sandbox::with_samples().rows(["where run_id = 714925a8 show app"]),
        [json!({"app": "amg"})]
    );
}

#[test]
fn questions_about_runs_read_no_threads() {
    let sandbox = Sandbox::with_samples();
    std::fs::write(&sandbox.parts("threads")[0], "gone").unwrap();
    assert_eq!(sandbox.rows(["groupby app"]).len(), 4);
}

#[test]
fn sums_are_exact_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "run.txt",
        Run::of("a", 4_000_000, &[&[100; 600], &[50]]).text(),
    );
    sandbox.ovq(["ingest", "run.txt"]).succeeds();
    assert_eq!(
        sandbox.rows(["from threads show sum(pid) as n"])[0]["n"],
        2_404_001_000_i64
    );
    for too_large in ["sum(pid * 1000000000000)", "max(pid * pid * pid)"] {
        sandbox
            .ovq([format!("from threads show {too_large}")])
            .exits(2)
            .says("past 64 bits");
    }
    assert_eq!(
        sandbox.rows(["show -7 % 3 as a, -7.5 % 2 as b, 7 % 0 as c"]),
        [json!({"a": -1, "b": -1.5, "c": null})]
    );
}

#[test]
fn a_name_means_the_same_whatever_else_is_asked() {
    let sandbox = Sandbox::new();
    sandbox.ovq(["ingest", "examples/heat3d"]).succeeds();
    assert_eq!(sandbox.count("where cpu_model = \"machine_kind\""), 6);
    sandbox
        .shell("POLARS_FORCE_STREAMING=1 ovq 'groupby app'")
        .succeeds()
        .prints("heat3d");
}

#[test]
fn no_query_panics() {
    let words = "from threads where groupby show having sort top as and or not in like is null ( ) , = < - / app balance tag.x tags. 'é ' \" 1 1e9 count( arg_min( run_date é";
    let words: Vec<_> = words.split(' ').collect();
    let reports = ovq::Reports::read(
        [project("examples/reports/haccmk-tabs.txt")],
        &Default::default(),
    )
    .unwrap();
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut answered = 0;
    for _ in 0..20_000 {
        let tail: Vec<_> = (0..rng.usize(1..6))
            .map(|_| *rng.choice(&words).unwrap())
            .collect();
        let text = format!(
            "{} {}",
            rng.choice(["where", "show", "groupby"]).unwrap(),
            tail.join(" ")
        );
        match ovq::Query::parse(&text) {
            Ok(query) if answered < 300 => {
                answered += lake
                    .query(&query)
                    .map(|_| 1)
                    .unwrap_or_else(|error| panic!("{text}: {error}"))
            }
            Ok(_) => {}
            Err(error) => assert!(error.excerpt().is_some(), "{text}: {error}"),
        }
    }
    assert!(answered > 100);
    for deep in [
        "(".repeat(50_000),
        "not ".repeat(50_000),
        "1 + ".repeat(500_000),
    ] {
        assert!(
            ovq::Query::parse(&format!("where {deep}"))
                .err()
                .unwrap()
                .message()
                .contains("limit")
        );
    }
}
