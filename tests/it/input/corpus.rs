//! Real reports against the figures of an independent reader.

use crate::support::*;
use serde_json::{Value, json};
use std::collections::HashMap;

pub type Record = HashMap<String, String>;

pub fn expected(name: &str) -> Vec<Record> {
    let mut file = csv::Reader::from_path(shared(&format!("expected/{name}"))).unwrap();
    file.deserialize().map(Result::unwrap).collect()
}

/// Every record must equal the row with the same `key`, in each column that both have.
fn assert_match(expected: &[Record], rows: &[Value], key: &[&str]) {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let rows: HashMap<Vec<_>, _> = rows
        .iter()
        .map(|row| (key.iter().map(|name| text(&row[name])).collect(), row))
        .collect();
    for record in expected {
        let row = rows[&key
            .iter()
            .map(|&name| record[name].clone())
            .collect::<Vec<_>>()];
        for (name, cell) in record.iter().filter(|(name, _)| {
            !["page", "table", "file", "folder", "origin", "coverage_pct"].contains(&name.as_str())
        }) {
            let agrees = match row.get(name).unwrap() {
                Value::Null => cell.is_empty(),
                Value::Number(number) => cell
                    .parse()
                    .is_ok_and(|cell: f64| (cell - number.as_f64().unwrap()).abs() < 1e-6),
                other => text(other) == *cell,
            };
            assert!(
                agrees,
                "{name} is {}, not {cell:?}, in {record:?}",
                row[name]
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_run_and_thread_is_as_expected() {
    let reports = shared("corpus/reports");
    let sandbox = Sandbox::new();
    let counts = sandbox
        .ovq(["ingest", &reports, "--format", "json"])
        .succeeds()
        .json();
    assert_eq!(
        counts,
        json!({"added": 150, "duplicates": 2, "refused": 0, "threads": 1619, "errors": [], "enriched": 0, "removed": 0})
    );
    // There is a record for each copy of a run, and the copy with useful times wins.
    let mut runs = expected("runs.csv");
    runs.sort_by_key(|run| (run["run_id"].clone(), run["wait_pct"].is_empty()));
    runs.dedup_by_key(|run| run["run_id"].clone());
    let mut threads = expected("threads.csv");
    // The files keep MAQAO's figures for these, and the next test states the right ones.
    let ids = |numbers: &[&str]| {
        String::from_iter(
            numbers
                .iter()
                .map(|number| sandbox.ids([corpus_report(number).as_str()]).to_string()),
        )
    };
    let corrected = ids(&["19", "28", "45", "46"]);
    runs.retain(|run| !corrected.contains(&run["run_id"]));
    threads.retain(|thread| !corrected.contains(&thread["run_id"]));
    // The files go by the CSV files alone, where ovq also reads application.html.
    let by_page = ids(&["02", "05", "14"]);
    for record in runs
        .iter_mut()
        .chain(&mut threads)
        .filter(|own| by_page.contains(&own["run_id"]))
    {
        record.retain(|_, cell| !cell.is_empty());
    }
    assert_match(&runs, &sandbox.rows(["from runs"]), &["run_id"]);
    assert_match(
        &threads,
        &sandbox.rows(["from threads"]),
        &["run_id", "node", "pid", "tid"],
    );
    assert_match(
        &expected("pageless_runs.csv"),
        &sandbox.rows(["from runs"]),
        &["run_id"],
    );
    assert_match(
        &expected("loop_quality.csv"),
        &sandbox.rows(["from loops"]),
        &["run_id", "module", "loop_id"],
    );
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
#[ignore = "needs the corpus"]
fn a_declared_team_that_never_ran_and_miscounted_pthread_time_are_corrected() {
    let sandbox = Sandbox::new();
    assert_eq!(
        column(
            &sandbox.rows(["show workers", &corpus_report("19")]),
            "workers"
        ),
        json!([4, 4, 4, 4, 4])
    );
    let run = &sandbox.rows(["show wait_pct, useful_balance", &corpus_report("28")])[0];
    assert_near(&run["wait_pct"], 0.0, 1e-9);
    assert_near(&run["useful_balance"], 0.25, 0.005);
    let launched = sandbox.rows(["show app, workers", &corpus_report("46")]);
    assert_eq!(launched, [json!({"app": "mg_mpi_f90_aocc", "workers": 8})]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_pages_give_the_expected_shares_and_loops() {
    let sandbox = Sandbox::new();
    let reports = shared("corpus/reports");
    let pages = format!(
        "(cd {reports} && find . -name '*.html' ! -path '*/topo/*' ! -name 'expert*' | tar cf - -T -) > pages.tar"
    );
    sandbox
        .shell(&(pages + " && ovq ingest pages.tar"))
        .succeeds();
    let mut threads = expected("page_threads.csv");
    threads.retain(|thread| thread["time_s"].parse::<f64>().unwrap() > 0.0);
    let kept = ["run_id", "node", "pid", "tid", "mpi_pct", "math_pct"];
    threads
        .iter_mut()
        .for_each(|thread| thread.retain(|name, _| kept.contains(&name.as_str())));
    let shares = "from threads show run_id, node, pid, tid, mpi_s / time_s * 100 as mpi_pct, math_s / time_s * 100 as math_pct";
    assert_match(&threads, &sandbox.rows([shares]), &kept[..4]);

    let mut loops = expected("page_loops.csv");
    let kept = [
        "run_id",
        "module",
        "loop_id",
        "function",
        "vectorised_pct",
        "vector_use_pct",
    ];
    loops
        .iter_mut()
        .for_each(|own| own.retain(|name, _| kept.contains(&name.as_str())));
    assert_match(&loops, &sandbox.rows(["from loops"]), &kept[..3]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_samples_are_as_expected() {
    let expected = expected("samples.csv");
    assert_match(
        &expected,
        &Sandbox::new().rows(["from runs", "examples/reports"]),
        &["run_id"],
    );
}

#[test]
#[ignore = "needs the corpus"]
fn useful_balance_agrees_with_maqaos_own_ratio() {
    let reports = shared("corpus/reports");
    let mut compared = 0;
    for run in Sandbox::new().rows([
        "where useful_balance is not null and workers = threads",
        &reports,
    ]) {
        let page = std::path::Path::new(run["source"].as_str().unwrap());
        if page.starts_with(corpus_report("28")) {
            continue;
        }
        let file = page.with_file_name(format!(
            "../../shared/run_{}/global_metrics.csv",
            run["run_index"]
        ));
        let Ok(reader) = csv::ReaderBuilder::new()
            .delimiter(b';')
            .flexible(true)
            .from_path(file)
        else {
            continue;
        };
        let records: Vec<Record> = reader.into_deserialize().flatten().collect();
        let figure = |name: &str| {
            let long = records
                .iter()
                .find(|record| record.get("metric").is_some_and(|metric| metric == name));
            long.map(|record| &record["value"])
                .or(records.first()?.get(name))?
                .parse::<f64>()
                .ok()
        };
        let name = "speedup_if_perfect_MPI_OMP_PTHREAD";
        if let Some((perfect, even)) =
            figure(name).zip(figure(&format!("{name}_LOAD_DISTRIBUTION")))
        {
            assert_near(&run["useful_balance"], perfect / even, 0.01);
            compared += 1;
        }
    }
    assert!(compared >= 15, "only {compared} runs were compared");
}

#[test]
#[ignore = "needs the corpus"]
fn saved_forms_have_the_ids_of_their_originals() {
    let saved = shared("corpus/saved");
    let sandbox = Sandbox::new();
    for file in entries(saved) {
        let original = corpus_report(&file.file_name().unwrap().to_str().unwrap()[..2]);
        assert_eq!(
            sandbox.ids([file.to_str().unwrap()]),
            sandbox.ids([original.as_str()]),
            "{file:?}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_damaged_file_is_refused_with_its_own_cause() {
    let folder = shared("corpus/refuse");
    let causes = [
        "`19.7x`",
        "cut short",
        "8 threads, but has 6",
        "is empty",
        "table is missing",
        "expand it",
    ];
    let files = entries(folder);
    assert_eq!(files.len(), causes.len());
    for (file, cause) in files.iter().zip(causes) {
        Sandbox::new()
            .ovq(["ingest", file.to_str().unwrap()])
            .exits(1)
            .says(file.to_str().unwrap())
            .says(cause)
            .says("hint: ");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn misleading_runs_are_warned_of_once_for_each_kind() {
    let reports = shared("corpus/reports");
    let outcome = Sandbox::new()
        .ovq(["ingest", &reports])
        .says("launcher mpirun was profiled")
        .says("32 workers shared 1 logical CPU")
        .says("similar threads share one page")
        .says("it only compares other experiments");
    assert_eq!(outcome.err.matches("warning:").count(), 4);
}

#[test]
#[ignore = "needs the corpus"]
fn references_between_the_columns_of_an_index_are_followed() {
    let report = corpus_report("18");
    let rows = Sandbox::new().rows(["groupby app, compiler, cpu_model show count()", &report]);
    assert_eq!(column(&rows, "count"), json!([30]));
    assert_eq!(rows[0]["compiler"], "gcc");
}
