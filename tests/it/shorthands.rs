//! Queries as people type them, and as scripts write them.

use crate::support::*;
use serde_json::json;

#[test]
fn each_shorthand_means_its_long_form() {
    let sandbox = Sandbox::with_samples();
    sandbox.ovq(["ingest", "examples/heat3d", "--tag", "branch=main"]).succeeds();
    for (short, long) in [
        ("top 5 by wasted_core_h", "sort wasted_core_h desc top 5"),
        ("worst 5", "sort balance top 5"),
        ("sort -wall_time_s head 3", "sort wall_time_s desc top 3"),
        ("count", "show count()"),
        ("count by compiler", "groupby compiler show count() sort count desc"),
        ("app = AMG", "where app = 'amg'"),
        ("threads where app == \"amg\"", "from threads where app = amg"),
        ("groupby app sum(core_h)", "groupby app show sum(core_h)"),
        ("where balance between 0.9 and 0.96", "where balance >= 0.9 and balance <= 0.96"),
        ("where app contains ac", "where app like '%ac%'"),
        ("groupby BALANCE show count()", "groupby balance show count()"),
        (
            "where b = main groupby tag.branch as b",
            "where tag.branch = main groupby tag.branch as b",
        ),
        ("RUN_ID != 714925a8", "where source != examples/reports/amg-glued.txt"),
    ] {
        let rows = sandbox.rows([short]);
        assert!(!rows.is_empty() && rows == sandbox.rows([long]), "{short}");
    }
    assert_eq!(
        sandbox.rows(["distinct compiler"]),
        [json!({"compiler": "gcc"}), json!({"compiler": "icx"}), json!({"compiler": null})]
    );
    let months = sandbox.rows(["where app = heat3d groupby month(run_date) show count()"]);
    assert_eq!(months, [json!({"month_run_date": "2026-01-01", "count": 6})]);
    let best = sandbox
        .ovq(["where app = heat3d groupby app top 1 by wall_time_s", "-f", "json"])
        .says("the best");
    assert_eq!(column(best.json().as_array().unwrap(), "wall_time_s"), json!([14.3]));
    sandbox.ovq(["show imbalance"]).exits(2).says("`imbalance_pct`");
    sandbox.ovq(["-qj", "2", "groupby app"]).succeeds().prints("kripke");
}

#[test]
fn ten_thousand_terms_work_and_far_more_are_refused() {
    let reports = ovq::Reports::read([project("examples/heat3d")], &Default::default()).unwrap();
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    let first = |table: ovq::Result<ovq::Table>| {
        table.unwrap().rows().next().unwrap().get("n").unwrap().as_f64().unwrap()
    };
    let query = |text: String| first(lake.query(&ovq::Query::parse(&text).unwrap()));
    let any =
        (2..10_002).map(|workers| format!("workers = {workers}")).collect::<Vec<_>>().join(" or ");
    let (sum, union) = (["nodes"; 10_000].join(" + "), ["SELECT 1"; 10_000].join(" UNION ALL "));
    assert_eq!(query(format!("where {any} show count() as n")), 5.0);
    assert_eq!(query(format!("show max({sum}) as n")), 40_000.0);
    assert_eq!(first(lake.sql(&format!("SELECT count(*) AS n FROM runs WHERE {any}"))), 5.0);
    assert_eq!(first(lake.sql(&format!("SELECT max({sum}) AS n FROM runs"))), 40_000.0);
    assert_eq!(first(lake.sql(&format!("SELECT count(*) AS n FROM ({union})"))), 10_000.0);
    for endless in ["1+".repeat(200_000), "(".repeat(50_000), "1+".repeat(600_000)] {
        assert!(lake.sql(&format!("SELECT {endless}1")).unwrap_err().message().contains("limit"));
    }
}
