//! What a new user types: it is answered, or its hint leads to the right answer.

use crate::support::*;
use serde_json::json;

/// The names that the hint for `query` offers, each of which must come with its meaning.
fn offered(sandbox: &Sandbox, query: &str) -> Vec<String> {
    let errors = sandbox.ovq([query]).exits(2).err;
    let hint = errors.split_once("hint: ").unwrap().1;
    let names = regex::Regex::new(r"`([^`]+)` \(\w").unwrap();
    names
        .captures_iter(hint)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn an_everyday_word_leads_to_the_column_that_it_stands_for() {
    let sandbox = Sandbox::new();
    for (query, first) in [
        ("top 5 by time", "wall_time_s"),
        ("top 5 by time_s", "wall_time_s"),
        ("from functions top 5 by time", "sum_s"),
        ("from loops sort runtime", "sum_s"),
        ("from threads top 5 by time", "time_s"),
        ("from nodes top 5 by time", "node_time_s"),
        ("from processes top 5 by time", "process_time_s"),
        ("groupby cpu", "cpu_model"),
        ("groupby application", "app"),
        ("sort date", "run_date"),
        ("top 5 by waste", "wasted_core_h"),
        ("show balanse", "balance"),
    ] {
        let names = offered(&sandbox, query);
        assert_eq!(names[0], first, "{query}");
        assert!(names.len() <= 3 && !names.contains(&"user_time".to_owned()));
    }
}

#[test]
fn a_question_in_plain_words_gets_a_query_that_works() {
    let sandbox = Sandbox::with_samples();
    for question in [
        "slowest 5 runs",
        "fastest run",
        "latest 3",
        "count apps",
        "count runs per app",
        "average balance by app",
    ] {
        let errors = sandbox.ovq([question]).exits(2).err;
        let example = errors.rsplit('`').nth(1).unwrap();
        assert!(!sandbox.rows([example]).is_empty(), "{errors}");
    }
}

#[test]
fn no_hint_offers_a_name_that_only_contains_the_word() {
    let sandbox = Sandbox::new();
    for query in ["groupby user", "groupby app show avg(gflops)"] {
        assert_eq!(offered(&sandbox, query), [""; 0], "{query}");
    }
}

#[test]
fn a_top_that_ranks_nothing_says_so() {
    let sandbox = Sandbox::with_samples();
    for query in ["top 2", "groupby app show sum(core_h) top 2"] {
        sandbox.ovq([query]).succeeds().says("`top 2 by COLUMN`");
    }
    for query in [
        "top 2 by core_h",
        "sort app top 2",
        "groupby app top 2",
        "limit 2",
        "top 9",
    ] {
        assert_eq!(sandbox.ovq([query]).succeeds().err, "", "{query}");
    }
}

#[test]
fn a_hint_knows_the_lakes_tags() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("ovq ingest examples/reports --tag project=x --tag cpu=a --tag 'my site=b'")
        .succeeds();
    assert_eq!(offered(&sandbox, "count by project"), ["tag.project"]);
    assert_eq!(offered(&sandbox, "where projet = x"), ["tag.project"]);
    assert_eq!(
        offered(&sandbox, "count by cpu")[..2],
        ["tag.cpu", "cpu_model"]
    );
    assert_eq!(
        offered(&sandbox, "count by \"my site\""),
        ["tag.\"my site\""]
    );
    sandbox
        .ovq(["advise", "--where", "project = x"])
        .exits(2)
        .says("`tag.project`");
    sandbox
        .ovq(["count by tag.projet"])
        .succeeds()
        .says("did you mean `project`?");
    assert_eq!(sandbox.ovq(["count by tag.project"]).err, "");
}

#[test]
fn a_year_or_a_month_stands_for_all_its_days() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", "examples/wave", "examples/reports"])
        .succeeds();
    for (short, long) in [
        ("run_date >= 2026", "run_date >= 2026-01-01"),
        ("run_date > 2025", "run_date >= 2026-01-01"),
        ("2025 < run_date", "run_date >= 2026-01-01"),
        ("run_date <= 2026", "run_date < 2027-01-01"),
        ("started_at < 2027", "started_at < 2027-01-01"),
        ("year = 2026", "run_date between 2026-01-01 and 2026-12-31"),
        ("run_date != 2025-12", "month(run_date) != 2025-12-01"),
        ("run_date = 2026-01", "month(run_date) = 2026-01-01"),
        (
            "run_date in (2024, '2026')",
            "year(run_date) in (2024-01-01, 2026-01-01)",
        ),
    ] {
        let count = sandbox.count(&format!("where {short}"));
        assert!(count > 0, "{short}");
        assert_eq!(count, sandbox.count(&format!("where {long}")), "{short}");
    }
    assert_eq!(sandbox.count("where run_date > 2026"), 0);
    sandbox.ovq(["where run_date = 2026-13"]).exits(2);
    assert_eq!(
        column(&sandbox.rows(["count by month sort month"]), "month"),
        column(
            &sandbox.rows(["distinct month(run_date)"]),
            "month_run_date"
        )
    );
}

#[test]
fn count_needs_no_brackets_after_grouping() {
    let sandbox = Sandbox::with_samples();
    for query in [
        "groupby app having count > 1",
        "groupby app show max(workers) having count > 1",
        "groupby app top 1 by count",
        "groupby app show count sort count desc top 1",
    ] {
        assert_eq!(column(&sandbox.rows([query]), "app"), json!(["amg"]));
    }
}

#[test]
fn functions_without_an_excess_are_ranked_by_their_time() {
    let sandbox = Sandbox::new();
    for query in ["from functions groupby family", "from functions worst 99"] {
        let rows = sandbox.rows([query, "examples/mirror"]);
        assert!(rows.len() > 2 && rows.iter().all(|row| row["excess_s"].is_null()));
        assert!(rows.is_sorted_by_key(|row| -row["sum_s"].as_f64().unwrap()));
    }
}

#[test]
fn a_metric_of_runs_among_threads_says_which_table_to_ask() {
    Sandbox::new()
        .ovq(["from threads groupby app show median(balance)"])
        .exits(2)
        .says("write `from runs` in place of `from threads`");
}

#[test]
fn people_are_shown_no_empty_column_that_they_did_not_ask_for() {
    let sandbox = Sandbox::with_samples();
    for format in ["table", "markdown"] {
        let header = |query| {
            let printed = sandbox.ovq([query, "-f", format]).succeeds().out;
            printed.lines().next().unwrap().to_owned()
        };
        assert!(!header("groupby app").contains("wait_pct"));
        assert!(!header("top 5").contains("wait_pct"));
        assert!(header("groupby app").contains("imbalance_pct"));
        for asking in [
            "groupby app sort wait_pct",
            "groupby WAIT_PCT",
            "show wait_pct",
        ] {
            assert!(header(asking).contains("wait_pct"), "{asking}");
        }
    }
    sandbox.ovq(["groupby app", "-f", "csv"]).prints("wait_pct");
}
