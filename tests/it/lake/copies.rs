//! Partial copies of an experiment, in any order, end as one ingest of the whole would.

use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::{Run, page};
use crate::support::*;
use ovq::{Format, Lake, Query, Reports};
use std::path::Path;

/// What people leave out when they copy an experiment, by a part of its path.
const OMISSIONS: [&str; 10] = [
    "lprof_functions_",
    "lprof_loops_",
    "expert_loops",
    "summary_",
    "global_metrics",
    "local_vars",
    "lprof_CPUs",
    "config.json",
    "RESULTS",
    "shared",
];

/// Every table, without where its runs were read from.
fn contents(lake: &Lake) -> Vec<serde_json::Value> {
    let table = |name| {
        let mut json = Vec::new();
        lake.query(&Query::parse(&format!("from {name}")).unwrap())
            .unwrap()
            .write(Format::Json, &mut json)
            .unwrap();
        let mut rows: Vec<serde_json::Value> = serde_json::from_slice(&json).unwrap();
        rows.iter_mut()
            .for_each(|row| drop(row.as_object_mut().unwrap().remove("source")));
        rows.sort_by_key(|row| row["run_id"].to_string());
        rows
    };
    STORED.into_iter().flat_map(table).collect()
}

fn ingested(sandbox: &Sandbox, name: &str, copies: &[String]) -> Vec<serde_json::Value> {
    let lake = Lake::open_or_new(sandbox.path(name)).unwrap();
    for reports in copies
        .iter()
        .flat_map(|copy| Reports::read([sandbox.path(copy)], &Default::default()))
    {
        lake.ingest(&reports, &Default::default()).unwrap();
    }
    contents(&lake)
}

fn any_order_gives_the_whole(whole: &Path, rounds: usize) {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(27));
    sandbox.copy(whole, "whole/xp");
    let expected = ingested(&sandbox, "expected", &["whole/xp".into()]);
    for round in 0..rounds {
        let (mut copies, mut omitted) = (vec!["whole/xp".to_owned()], Vec::new());
        for at in 0..2 {
            let copy = format!("{round}-{at}/xp");
            sandbox.copy(whole, &copy);
            let gone = rng.choose_multiple(OMISSIONS, 1 + round % 3);
            let is_gone = |file: &&std::path::PathBuf| {
                gone.iter().any(|part| {
                    file.strip_prefix(sandbox.path(""))
                        .unwrap()
                        .to_str()
                        .unwrap()
                        .contains(part)
                })
            };
            files_below(sandbox.path(&copy))
                .iter()
                .filter(is_gone)
                .for_each(|file| std::fs::remove_file(file).unwrap());
            omitted.push(gone);
            copies.push(copy);
        }
        rng.shuffle(&mut copies);
        let found = ingested(&sandbox, &format!("lake-{round}"), &copies);
        assert_eq!(
            found.len(),
            expected.len(),
            "{whole:?}: {copies:?} without {omitted:?}"
        );
        for (found, expected) in found.iter().zip(&expected) {
            for (column, value) in expected.as_object().unwrap() {
                assert_eq!(
                    &found[column], value,
                    "{column} of {whole:?}: {copies:?} without {omitted:?}"
                );
            }
        }
    }
}

#[test]
fn made_up_experiments_end_whole() {
    let sandbox = Sandbox::new();
    let mut run = Experiment::even("a", 2, &[("solve", "Exe", 6.0), ("barrier", "OMP", 2.0)]);
    run.loops = vec![Loop {
        function: "solve",
        lines: "a.c:20-29",
        share: 0.5,
        vector_speedup: 4.0,
    }];
    Experiment {
        wall_s: Some(8.126),
        ..run
    }
    .write(&sandbox, "xp", 0);
    let mut listed = Run::of("a", 100, &[&[800, 800]]);
    listed.nodes[0].0 = "cn1".into();
    sandbox.write("xp/RESULTS/a_one_html/topology.html", page(&[listed]));
    any_order_gives_the_whole(&sandbox.path("xp"), 40);
    any_order_gives_the_whole(&project("examples/heat3d"), 12);
}

#[test]
#[ignore = "needs the corpus"]
fn real_experiments_end_whole() {
    for number in ["24", "28", "39", "47", "48"] {
        any_order_gives_the_whole(Path::new(&corpus_report(number)), 15);
    }
}

#[test]
fn every_neighbour_that_was_missing_or_cut_at_any_line_is_completed_by_the_whole_one() {
    let sandbox = Sandbox::new();
    let mut run = Experiment::even("a", 2, &[("solve", "Exe", 6.0), ("pack", "Exe", 2.0)]);
    let in_function = |function| Loop {
        function,
        lines: "a.c:20-29",
        share: 0.5,
        vector_speedup: 4.0,
    };
    run.loops = vec![in_function("solve"), in_function("pack")];
    Experiment {
        failed_check: Some("architecture_options"),
        ..run
    }
    .write(&sandbox, "xp", 0);
    let (input, mut lakes) = (["xp".to_owned()], 0..);
    let expected = ingested(&sandbox, "expected", &input);
    for file in files_below(sandbox.path("xp")) {
        let whole = sandbox.read(&file);
        let ends = whole
            .match_indices('\n')
            .map(|(at, _)| Some(at + 1))
            .filter(|&end| end != Some(whole.len()));
        for end in ends.chain([None]) {
            let lake = format!("lake-{}", lakes.next().unwrap());
            match end {
                Some(end) => sandbox.write(&file, &whole[..end]),
                None => std::fs::remove_file(&file).unwrap(),
            }
            sandbox.ovq(["ingest", "xp", "--lake", &lake]);
            sandbox.write(&file, &whole);
            assert_eq!(
                ingested(&sandbox, &lake, &input),
                expected,
                "{file:?} cut at {end:?}"
            );
        }
    }
}

#[test]
fn a_container_run_of_qaas_has_its_variant() {
    let sandbox = Sandbox::new();
    let text = Run::random(1).text();
    sandbox.write(
        "in/a.txt",
        text.replace(
            "Directory: .",
            "Directory: /app/oneview_runs/compilers/gcc_4/oneview_run_1712000000",
        ),
    );
    sandbox.write("in/oneview_runs/defaults/orig/b.txt", Run::random(2).text());
    assert_eq!(
        column(
            &sandbox.rows(["show variant sort variant", "in"]),
            "variant"
        ),
        serde_json::json!(["compilers/gcc_4", "defaults/orig"])
    );
}
