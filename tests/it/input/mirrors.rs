//! Reports that are only their pages, and delivered QaaS campaigns.

use crate::support::*;
use ovq::{ReadOptions, Reports};
use serde_json::{Value, json};

const PAGES: [&str; 4] = ["application", "fcts_and_loops", "loops_index", "summary"];

/// Whether the lake has what each of the pages gives.
fn known(sandbox: &Sandbox) -> [bool; 4] {
    [
        "where useful_balance is not null",
        "from functions",
        "from loops",
        "from loops where causes is not null",
    ]
    .map(|query| sandbox.count(query) > 0)
}

#[test]
fn a_mirror_has_waiting_functions_loops_and_causes() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("tar czf xp.tgz examples/mirror && ovq ingest xp.tgz")
        .succeeds();
    assert_near(
        &sandbox.rows(["show useful_balance"])[0]["useful_balance"],
        (3.0 * 0.7 / 0.97 + 1.0) / 4.0,
        0.001,
    );
    assert_eq!(
        sandbox.rows(["from functions show family, origin, excess_s top 1 by sum_s"]),
        [json!({"family": "stencil", "origin": "run", "excess_s": null})]
    );
    assert_eq!(
        sandbox.rows(["from loops show location, causes top 2 by sum_s"]),
        [
            json!({"location": "halo.c:52-59", "causes": "stride"}),
            json!({"location": "halo.c:92-99", "causes": null})
        ]
    );
    assert_eq!(sandbox.count("from thread_functions"), 0);
}

#[test]
fn a_damaged_page_costs_its_own_columns_until_a_whole_one_comes() {
    for (at, name) in PAGES.into_iter().enumerate() {
        let (sandbox, page) = (Sandbox::new(), format!("xp/{name}.html"));
        sandbox.copy("examples/mirror", "xp");
        let whole = sandbox.read(&page);
        sandbox.write(&page, &whole[..whole.len() * 2 / 3]);
        sandbox
            .ovq(["ingest", "xp"])
            .succeeds()
            .says(&page[3..])
            .says("cut short");
        let is_lost = |own| own == at || (own, name) == (3, "loops_index");
        assert_eq!(
            known(&sandbox),
            [0, 1, 2, 3].map(|own| !is_lost(own)),
            "{name}"
        );
        sandbox.write(&page, whole);
        sandbox
            .ovq(["ingest", "xp"])
            .succeeds()
            .says("1 stored run enriched");
        assert!(sandbox.contents(&[]) == sandbox.contents(&["xp"]), "{name}");
    }
}

#[test]
fn a_page_with_other_threads_is_not_used() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/mirror", "xp");
    sandbox.write(
        "xp/application.html",
        sandbox
            .read("xp/application.html")
            .replace("41202", "41209"),
    );
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("application.html");
    assert_eq!(known(&sandbox), [false, true, true, true]);
}

#[test]
fn whatever_befalls_a_page_the_run_is_read_and_its_figures_are_possible() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(34));
    sandbox.copy("examples/mirror", "xp");
    for _ in 0..200 {
        let page = format!("xp/{}.html", PAGES[rng.usize(..PAGES.len())]);
        let whole = sandbox.read(&page);
        let (mut damaged, at) = (whole.clone(), rng.usize(..whole.len() - 200));
        let junk = ["", "9", "-", "</tr>", "<td>", "1e999", "é"][rng.usize(..7)];
        damaged.replace_range(at..at + [0, 1, 200][rng.usize(..3)], junk);
        sandbox.write(&page, damaged);
        let reports = Reports::read([sandbox.path("xp")], &ReadOptions::default()).unwrap();
        let lake = ovq::Lake::from_reports(&reports).unwrap();
        let possible =
            "from threads where useful_s is null or (useful_s >= 0 and useful_s <= time_s)";
        assert_eq!(
            lake.query(&ovq::Query::parse(possible).unwrap())
                .unwrap()
                .len(),
            4
        );
        sandbox.write(&page, whole);
    }
}

#[test]
fn a_delivered_campaign_is_ranked_by_its_builds() {
    let sandbox = Sandbox::new();
    let ranked = sandbox.rows(["rank", "variant", "examples/qaas"]);
    assert_eq!(
        column(&ranked, "variant"),
        json!(["gcc_3", "icx_7", "orig_default"])
    );
    sandbox
        .shell("tar czf campaign.tgz examples/qaas")
        .succeeds();
    assert_eq!(
        sandbox.rows(["count by app, dataset", "campaign.tgz"]),
        [json!({"app": "ripple", "dataset": "small", "count": 3})]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_alone_give_the_balance_and_the_hottest_code_of_the_csv_files() {
    let sandbox = Sandbox::new();
    let reports = shared("corpus/reports");
    let pages = format!(
        "(cd {reports} && find . -name '*.html' ! -path '*/topo/*' ! -name 'expert*' | tar cf - -T -) > pages.tar"
    );
    sandbox.shell(&pages).succeeds();
    let by_run = |query: &str, input: &str| -> std::collections::HashMap<String, Value> {
        let rows = sandbox.rows([query, input]).into_iter();
        rows.map(|row| (row["run_id"].to_string(), row["x"].clone()))
            .collect()
    };
    let with_pthreads = sandbox.ids([corpus_report("28").as_str()]).to_string();
    for query in [
        "where useful_balance is not null show run_id, useful_balance as x",
        "from functions groupby run_id show arg_max(family, sum_s) as x",
        "from loops groupby run_id show arg_max(loop_id, sum_s) as x",
    ] {
        let (mut of_pages, of_all) = (by_run(query, "pages.tar"), by_run(query, &reports));
        of_pages.retain(|id, _| !with_pthreads.contains(id));
        assert!(of_pages.len() >= 10, "{query}");
        for (id, value) in of_pages {
            match value.as_f64() {
                Some(number) => assert_near(&of_all[&id], number, 0.001),
                None => assert_eq!(of_all[&id], value, "{id}"),
            }
        }
    }
}
