//! Queries as people type them, and as scripts write them.

use crate::support::*;
use serde_json::json;

#[test]
fn each_shorthand_means_its_long_form() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["ingest", "examples/heat3d", "--tag", "branch=main"])
        .succeeds();
    for (short, long) in [
        ("top 5 by wasted_core_h", "sort wasted_core_h desc top 5"),
        ("worst 5", "sort balance top 5"),
        ("sort -wall_time_s head 3", "sort wall_time_s desc top 3"),
        ("count", "show count()"),
        (
            "count by compiler",
            "groupby compiler show count() sort count desc",
        ),
        ("app = AMG", "where app = 'amg'"),
        (
            "threads where app == \"amg\"",
            "from threads where app = amg",
        ),
        ("groupby app sum(core_h)", "groupby app show sum(core_h)"),
        (
            "where balance between 0.9 and 0.96",
            "where balance >= 0.9 and balance <= 0.96",
        ),
        ("where app contains ac", "where app like '%ac%'"),
        (
            "groupby BALANCE show count()",
            "groupby balance show count()",
        ),
        (
            "where b = main groupby tag.branch as b",
            "where tag.branch = main groupby tag.branch as b",
        ),
        (
            "RUN_ID != 714925a8",
            "where source != examples/reports/amg-glued.txt",
        ),
    ] {
        let rows = sandbox.rows([short]);
        assert!(!rows.is_empty() && rows == sandbox.rows([long]), "{short}");
    }
    assert_eq!(
        sandbox.rows(["distinct compiler"]),
        [
            json!({"compiler": "gcc"}),
            json!({"compiler": "icx"}),
            json!({"compiler": null})
        ]
    );
    let months = sandbox.rows(["where app = heat3d groupby month(run_date) show count()"]);
    assert_eq!(
        months,
        [json!({"month_run_date": "2026-01-01", "count": 6})]
    );
    let best = sandbox
        .ovq([
            "where app = heat3d groupby app top 1 by wall_time_s",
            "-f",
            "json",
        ])
        .says("the best");
    assert_eq!(
        column(best.json().as_array().unwrap(), "wall_time_s"),
        json!([14.3])
    );
    sandbox
        .ovq(["show imbalance"])
        .exits(2)
        .says("`imbalance_pct`");
    sandbox
        .ovq(["-qj", "2", "groupby app"])
        .succeeds()
        .prints("kripke");
}

#[test]
fn long_queries_work_and_those_past_a_limit_are_refused() {
    let reports = ovq::Reports::read([project("examples/heat3d")], &Default::default()).unwrap();
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    let first = |table: ovq::Result<ovq::Table>| {
        table
            .unwrap()
            .rows()
            .next()
            .unwrap()
            .get("n")
            .unwrap()
            .as_f64()
            .unwrap()
    };
    let query = |text: String| first(lake.query(&ovq::Query::parse(&text).unwrap()));
    let row = |terms: std::ops::Range<u32>, term: fn(u32) -> String, between| {
        Vec::from_iter(terms.map(term)).join(between)
    };
    let any = row(2..2002, |workers| format!("workers = {workers}"), " or ");
    assert_eq!(query(format!("where {any} show count() as n")), 5.0);
    let list = row(2..10_002, |workers| workers.to_string(), ",");
    assert_eq!(
        query(format!("where workers in ({list}) show count() as n")),
        5.0
    );
    assert_eq!(
        query(format!("show max({}) as n", ["nodes"; 195].join(" + "))),
        780.0
    );
    assert_eq!(
        query(format!(
            "from threads show max({}nodes{}) as n",
            "abs(".repeat(48),
            ")".repeat(48)
        )),
        4.0
    );

    let doubling = row(0..40, |at| format!("n{at} + n{at} as n{}", at + 1), ", ");
    for endless in [
        "1+".repeat(300),
        "(".repeat(5000),
        "1+".repeat(600_000),
        format!("nodes as n0, {doubling}, "),
    ] {
        assert!(
            ovq::Query::parse(&format!("show {endless}1"))
                .unwrap_err()
                .message()
                .contains("limit")
        );
    }
}

fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/wave", "examples/heat3d"])
        .succeeds();
    sandbox
}

#[test]
fn days_are_added_to_dates() {
    let sandbox = study();
    for test in [
        "run_date >= 2026-01-27 + 2",
        "run_date > '2026-01-30' - 2",
        "run_date - 2 >= 2026-01-27",
        "run_date >= 2026-01-27+2",
    ] {
        assert_eq!(sandbox.count(&format!("where {test}")), 3, "{test}");
    }
    assert_eq!(
        [
            "run_date <= today",
            "run_date > today-1",
            "started_at > today - 100000"
        ]
        .map(|test| sandbox.count(&format!("where {test}"))),
        [56, 0, 56]
    );
    assert_eq!(
        sandbox
            .rows(["show workers as today where today = 1"])
            .len(),
        1
    );
    sandbox
        .ovq(["where run_date > today - 1.5"])
        .exits(2)
        .says("whole number of days");
}

#[test]
fn shares_are_of_all_groups_whatever_is_shown() {
    let sandbox = study();
    let rows = sandbox.rows(["groupby app show share(core_h), sum(core_h) sort app"]);
    let [own, other] = [0, 1].map(|at| rows[at]["sum_core_h"].as_f64().unwrap());
    let kept = sandbox.rows(["groupby app show share(core_h) as part having part < 50"]);
    for share in [&rows[0]["share_core_h"], &kept[0]["part"]] {
        assert_near(share, 100.0 * own / (own + other), 1e-9);
    }
}

#[test]
fn a_pivot_has_a_column_for_each_value() {
    let sandbox = study();
    sandbox
        .ovq(["count by app pivot workers sort app", "-f", "csv"])
        .prints("app,1,4,8,16,32\nheat3d,1,1,2,1,1\nwave,0,0,50,0,0\n");
    sandbox
        .ovq([
            "groupby compiler pivot opt_level show max(workers) top 1",
            "-f",
            "csv",
        ])
        .prints("compiler,O2,O3\ngcc,8,32\n");
    sandbox
        .ovq(["groupby app pivot compiler"])
        .exits(2)
        .says("one aggregate");
    assert_eq!(
        sandbox.rows(["show argmax(app, workers) as a"]),
        sandbox.rows(["show arg_max(app, workers) as a"])
    );
}

#[test]
fn a_path_is_shown_or_summed_up_and_upkeep_can_be_quiet() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["examples/reports/haccmk-tabs.txt"])
        .succeeds()
        .prints("slowest threads");
    assert_eq!(
        sandbox.rows(["examples/reports"]),
        sandbox.rows(["groupby app"])
    );
    sandbox
        .ovq(["where wall_time_s > 10min"])
        .exits(2)
        .says("write 600 for 10min");
    for command in [
        "label 'app = amg' --tag a=b",
        "remove c4f4 --yes",
        "compact",
        "verify",
        "upgrade",
    ] {
        let outcome = sandbox.shell(&format!("ovq {command} -q -j 1")).succeeds();
        assert_eq!(outcome.out + &outcome.err, "", "{command}");
    }
}
