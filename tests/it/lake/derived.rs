//! Any order of partial copies, and any way into a lake, gives the same rows of `runs`.

use crate::support::profiled::Experiment;
use crate::support::synthetic::{Run, page};
use crate::support::*;
use itertools::Itertools;
use ovq::{Format, Lake, Query, Reports};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The rows of `runs`, without where they were read from.
fn runs_in(lake: &Lake) -> Vec<Value> {
    let query = Query::parse("from runs sort run_id").unwrap();
    let mut json = Vec::new();
    let table = lake.query(&query).unwrap();
    table.write(Format::Json, &mut json).unwrap();
    let mut rows: Vec<Value> = serde_json::from_slice(&json).unwrap();
    for row in &mut rows {
        row["source"].take();
    }
    rows
}

fn read(inputs: &[&PathBuf]) -> Option<Reports> {
    Reports::read(inputs, &Default::default()).ok()
}

/// The rows after one ingest for each of `steps`.
fn after_ingests(steps: &[&Reports]) -> Vec<Value> {
    let lake = Lake::from_reports(steps[0]).unwrap();
    for reports in &steps[1..] {
        lake.ingest(reports, &Default::default()).unwrap();
    }
    runs_in(&lake)
}

fn differences(way: &str, found: &[Value], expected: &[Value]) -> Vec<String> {
    if found.len() != expected.len() {
        return vec![format!(
            "{way}: {} runs, not {}",
            found.len(),
            expected.len()
        )];
    }
    let mut differences = Vec::new();
    for (found, expected) in found.iter().zip(expected) {
        for (column, value) in expected.as_object().unwrap() {
            if found[column] != *value {
                differences.push(format!("{way}: {column} is {}, not {value}", found[column]));
            }
        }
    }
    differences.truncate(3);
    differences
}

/// Copies the files of `whole` whose paths pass `is_kept`.
fn partial_copy(sandbox: &Sandbox, whole: &Path, name: &str, is_kept: fn(&str) -> bool) -> PathBuf {
    let copy = sandbox.path(name).join(whole.file_name().unwrap());
    for file in files_below(whole) {
        let below = file.strip_prefix(whole).unwrap();
        if is_kept(below.to_str().unwrap()) {
            sandbox.write(copy.join(below), std::fs::read(&file).unwrap());
        }
    }
    copy
}

/// How the other ways into a lake differ from one ingest of the `whole` experiment.
fn faults_of(whole: &Path) -> Vec<String> {
    let sandbox = Sandbox::new();
    let whole_path = partial_copy(&sandbox, whole, "whole", |_| true);
    let Some(whole_reports) = read(&[&whole_path]).filter(|reports| reports.runs() > 0) else {
        return Vec::new();
    };
    let expected = after_ingests(&[&whole_reports]);
    let mut faults = Vec::new();
    let mut check = |way: &str, found: Vec<Value>| {
        let way = format!("{} {way}", whole.file_name().unwrap().display());
        faults.extend(differences(&way, &found, &expected));
    };

    let converted = sandbox.path("threads.parquet");
    let convert = ["convert".as_ref(), &*whole_path, "-o".as_ref(), &converted];
    sandbox.ovq(convert).succeeds();
    check("converted", after_ingests(&[&read(&[&converted]).unwrap()]));

    let paths = [
        partial_copy(&sandbox, whole, "pages", |path| !path.contains("shared/")),
        partial_copy(&sandbox, whole, "data", |path| path.contains("shared/")),
        partial_copy(&sandbox, whole, "unindexed", |path| {
            !path.ends_with("/index.html") && path != "index.html"
        }),
        partial_copy(&sandbox, whole, "bare", |path| {
            path.ends_with("topology.html")
        }),
    ];
    let together = read(
        &paths
            .iter()
            .chain([&whole_path])
            .filter(|path| path.exists())
            .collect_vec(),
    );
    check("all at once", after_ingests(&[&together.unwrap()]));
    let copies = paths.iter().enumerate();
    let copies = copies.filter_map(|(place, path)| Some((place, read(&[path])?)));
    for pair in copies.collect_vec().iter().permutations(2) {
        let [(first_place, first), (second_place, second)] = [pair[0], pair[1]];
        let way = format!("copies {first_place} and {second_place}");
        check(
            &format!("{way}, then the whole"),
            after_ingests(&[first, second, &whole_reports]),
        );
        // Between them, the pages and a copy with the data have every file.
        let have_all = matches!((first_place, second_place), (0, 1 | 2) | (1 | 2, 0));
        if have_all && first.refused().is_empty() && second.refused().is_empty() {
            check(&way, after_ingests(&[first, second]));
        }
    }
    faults
}

#[test]
fn every_way_in_gives_the_rows_of_the_whole_example() {
    for example in ["examples/heat3d", "examples/mirror"] {
        assert_eq!(faults_of(&project(example)), [""; 0]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_way_in_gives_the_rows_of_the_whole_real_experiment() {
    let experiments = entries(shared("corpus/reports"));
    let faults = experiments.iter().flat_map(|whole| faults_of(whole));
    assert_eq!(faults.collect_vec().join("\n"), "");
}

#[test]
fn categories_that_come_later_show_that_a_declared_team_never_ran() {
    let sandbox = Sandbox::new();
    let mut data = Experiment::even("a", 2, &[("f", "Exe", 8.0)]);
    data.threads[1] = vec![("poll", "IO", 0.02)];
    data.write(&sandbox, "data", 0);
    let mut listed = Run::of("a", 100, &[&[800, 2]]);
    listed.nodes[0].0 = "cn1".into();
    listed.has_ranks = false;
    let parameters = "MPI Command: mpirun -n 1Run Directory: .OMP_NUM_THREADS: 2";
    sandbox.write(
        "page.txt",
        listed.text().replace("Run Directory: .", parameters),
    );

    assert_eq!(
        sandbox.rows(["show workers", "page.txt"]),
        [json!({"workers": 2})]
    );
    for (lake, inputs) in [("a", ["page.txt", "data"]), ("b", ["data", "page.txt"])] {
        for input in inputs {
            sandbox.ovq(["ingest", input, "--lake", lake]).succeeds();
        }
        assert_eq!(
            sandbox.rows(["show workers", lake]),
            [json!({"workers": 1})]
        );
    }
}

#[test]
fn waiting_that_only_the_functions_show_survives_a_conversion() {
    let sandbox = Sandbox::new();
    let mut data = Experiment::even("a", 2, &[("f", "Exe", 6.0), ("barrier", "OMP", 2.0)]);
    data.has_ranks = false;
    data.write(&sandbox, "xp", 0);
    std::fs::remove_file(sandbox.path("xp/shared/lprof_run_0/lprof_categorization.csv")).unwrap();
    let mut listed = Run::of("a", 100, &[&[800, 800]]);
    listed.nodes[0].0 = "cn1".into();
    sandbox.write("xp/RESULTS/a_one_html/topology.html", page(&[listed]));

    sandbox.ovq(["convert", "xp", "-o", "t.parquet"]).succeeds();
    let runs = sandbox.rows(["from runs", "t.parquet"]);
    assert_near(&runs[0]["wait_core_h"], 4.0 / 3600.0, 1e-9);
    assert_eq!(runs, sandbox.rows(["from runs", "xp"]));
}
