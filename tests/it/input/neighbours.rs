//! The files around a page.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::{Value, json};

const CATEGORIES: &str = "xp/shared/lprof_npsu_run_5/lprof_categorization.csv";
const CPUS: &str = "xp/shared/lprof_npsu_run_5/lprof_CPUs.csv";
const INDEX: &str = "xp/RESULTS/heat3d_one_html/index.html";

fn experiment() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/heat3d", "xp");
    sandbox
}

fn last_run(sandbox: &Sandbox, input: &str) -> Value {
    let query = "where run_index = 5 show app_source, compiler, wall_time_s, cpus_used, run_date, started_at, maqao_version, useful_balance";
    sandbox.rows([query, input]).remove(0)
}

#[test]
fn neighbours_are_found_from_the_experiment_its_html_folder_or_the_page() {
    let sandbox = experiment();
    let mut run = last_run(&sandbox, "xp");
    assert_eq!(run, last_run(&sandbox, "xp/RESULTS/heat3d_one_html"));
    assert_eq!(run, last_run(&sandbox, &format!("xp/{HEAT_PAGE}")));
    sandbox
        .shell("cd xp/RESULTS/*html && ovq 'show count(useful_balance)' topology.html -f csv")
        .prints("\n5\n");
    assert!(run["useful_balance"].take().is_f64());
    let expected = json!({
        "app_source": "executable", "compiler": "gcc", "wall_time_s": 14.3, "cpus_used": 32, "run_date": "2026-01-05",
        "started_at": "2026-01-05T12:00:00Z", "maqao_version": "2026.0.0", "useful_balance": null,
    });
    assert_eq!(run, expected);
}

#[test]
fn a_missing_neighbour_gives_nulls_and_no_warning() {
    let sandbox = experiment();
    std::fs::remove_dir_all(sandbox.path("xp/shared")).unwrap();
    let run = last_run(&sandbox, "xp");
    assert_eq!(
        [
            &run["useful_balance"],
            &run["cpus_used"],
            &run["wall_time_s"]
        ],
        [&Value::Null, &Value::Null, &json!(14.3)]
    );
    assert!(
        !sandbox
            .ovq(["ingest", "xp"])
            .succeeds()
            .err
            .contains("warning")
    );
}

#[test]
fn a_damaged_or_foreign_neighbour_gives_nulls_and_a_warning() {
    let whole = experiment();
    let cut = |path| whole.read(path)[..whole.read(path).len() / 2].to_owned();
    for (path, content, lost) in [
        (CATEGORIES, cut(CATEGORIES), "useful_balance"),
        (
            CATEGORIES,
            whole.read(CATEGORIES.replace('5', "4")),
            "useful_balance",
        ),
        (
            CATEGORIES,
            whole.read(CATEGORIES).replacen(";0;0;0;", ";0;;0;0;", 1),
            "useful_balance",
        ),
        (
            CPUS,
            whole
                .read(CPUS)
                .lines()
                .take(20)
                .collect::<Vec<_>>()
                .join("\n"),
            "cpus_used",
        ),
        (INDEX, cut(INDEX), "compiler"),
        (
            INDEX,
            whole.read(INDEX).replace("<td>32</td>", "<td>3</td>"),
            "compiler",
        ),
    ] {
        let sandbox = experiment();
        sandbox.write(path, content);
        sandbox
            .ovq(["ingest", "xp"])
            .succeeds()
            .says("was not used")
            .says("Added 6 runs");
        assert_eq!(last_run(&sandbox, "xp")[lost], Value::Null);
    }
}

#[test]
fn the_copy_with_neighbours_wins() {
    let sandbox = experiment();
    sandbox.write("a-copy.html", sandbox.read(format!("xp/{HEAT_PAGE}")));
    sandbox
        .ovq(["ingest", "a-copy.html", "xp"])
        .succeeds()
        .says("6 duplicates");
    assert_eq!(sandbox.rows(["where source like 'xp/%'"]).len(), 6);
}

#[test]
fn copies_with_different_timestamps_are_other_runs() {
    let sandbox = experiment();
    sandbox.copy("xp", "later");
    sandbox.write(
        INDEX.replace("xp/", "later/"),
        sandbox.read(INDEX).replace("1767614400", "1767700000"),
    );
    assert_eq!(sandbox.ids(["xp", "later"]).as_array().unwrap().len(), 12);
    sandbox.ovq(["ingest", "later"]).succeeds();
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("Added 6 runs");
}

#[test]
fn repeats_that_a_page_lacks_are_stored_beside_it() {
    let sandbox = experiment();
    crate::support::profiled::Experiment::even("heat3d", 2, &[("f", "Exe", 6.0)])
        .write(&sandbox, "xp", 6);
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("Added 7 runs");
}

#[test]
fn a_broken_link_is_named() {
    let sandbox = experiment();
    sandbox
        .shell("mkdir in && mv xp in && ln -s gone.tar.gz in/may.tar.gz && ovq ingest in")
        .succeeds()
        .says("may.tar.gz");
}

#[test]
fn carriage_returns_end_lines_in_every_table() {
    let sandbox = experiment();
    let expected = sandbox.contents(&["xp"]);
    for file in files_below(sandbox.path("xp/shared")) {
        sandbox.write(&file, sandbox.read(&file).replace('\n', "\r"));
    }
    assert!(sandbox.contents(&["xp"]) == expected);
}

#[test]
fn the_bulk_of_an_experiment_and_its_private_files_stay_unread() {
    let sandbox = experiment();
    for (seed, path) in (0..).zip([
        "RESULTS/heat3d_one_html/topo/a.txt",
        "RESULTS/heat3d_one_html/env.html",
        "tools/a.txt",
        "env_0.txt",
    ]) {
        sandbox.write(format!("xp/{path}"), Run::random(seed).text());
    }
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("Added 6 runs");
}
