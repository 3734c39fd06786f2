//! Function and loop files, and what is made of them.

use crate::support::synthetic::{Run, page};
use crate::support::*;
use serde_json::json;
use std::collections::HashMap;

const LPROF: &str = "xp/shared/lprof_npsu_run_1";
const TOPO: &str = "xp/RESULTS/a_one_html/topo";
const SECRET: &str = "planted-9f3a";
const CPP: &str = "std::map<int, <img src=x>>::at(int const&)";

fn heat() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/heat3d", "xp");
    sandbox
}

fn file_in(sandbox: &Sandbox, start: &str) -> std::path::PathBuf {
    let files = entries(sandbox.path(LPROF)).into_iter();
    files
        .rev()
        .find(|path| {
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with(start)
        })
        .unwrap()
}

/// Two threads of 8 s and 2 s, with only their pages, to which the rows link as `link` says.
fn paged(link: impl Fn(u32) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut topology = page(&[Run::of("a", 100, &[&[800, 200]])]);
    for (row, tid, seconds) in [(3, 100, 8.0), (4, 101, 2.0)] {
        let tag = format!("<tr id=\"_tr_0_{row}\"");
        topology = topology.replace(
            &tag,
            &format!("{tag} ondblclick=\"_action(this, '{}');\"", link(tid)),
        );
        let cells = |id: &str, name: &str, module: &str, time: f64| {
            let texts = [
                name.to_owned(),
                module.to_owned(),
                format!("{:.2}", 100.0 * time / seconds),
                format!("{time:.2}"),
            ];
            let cells = (1..)
                .zip(texts)
                .map(|(at, text)| format!("<td id=\"_tr_{id}-{at}\" >{text}</td>"));
            format!("<tr>{}</tr>", cells.collect::<String>())
        };
        let rows = [
            cells("9_1", CPP, "a", seconds - 1.0),
            cells("9_1_1", "Loop 3", "", 0.5),
            cells("9_2", "spin", "libgomp.so.1", 1.0),
        ];
        let environment = format!(
            "<pre>TOKEN={SECRET}\nX=<table class=\"_treed_table\">{}</table></pre>",
            cells("9_1", SECRET, "a", seconds)
        );
        let table = format!(
            "<table class=\"_treed_table\"><tr><th>Name</th></tr>{}</table>",
            rows.concat()
        );
        sandbox.write(
            format!("{TOPO}/{tid}.html"),
            format!("<html>{environment}{table}</html>"),
        );
    }
    sandbox.write("xp/RESULTS/a_one_html/topology.html", topology);
    sandbox
}

fn own_page(tid: u32) -> String {
    format!("topo/{tid}.html")
}

#[test]
fn the_excesses_add_up_to_the_imbalance_in_folders_and_archives() {
    let sandbox = heat();
    sandbox.shell("tar czf xp.tgz xp").succeeds();
    let query = "from functions groupby run_id show sum(excess_s) as excess, sum(work_s) as work, max(useful_balance) as balance, count()";
    let rows = sandbox.rows([query, "xp"]);
    assert!(rows.len() == 6 && rows == sandbox.rows([query, "xp.tgz"]));
    for row in rows.iter().filter(|row| !row["balance"].is_null()) {
        let [work, excess] = ["work", "excess"].map(|name| row[name].as_f64().unwrap());
        assert_near(&row["balance"], work / (work + excess), 1e-9);
    }
}

#[test]
fn threads_and_runs_are_the_same_without_functions_and_families_need_no_thread_row() {
    let sandbox = heat();
    sandbox
        .shell("ovq ingest xp && ovq ingest xp --no-functions --lake bare")
        .succeeds();
    let bare = sandbox.contents(&["bare"]);
    assert!(bare[..2] == sandbox.contents(&[])[..2] && bare[2..].iter().all(Vec::is_empty));
    for table in ["threads", "thread_functions"] {
        std::fs::write(&sandbox.parts(table)[0], "gone").unwrap();
    }
    assert_eq!(
        sandbox.rows(["from functions where app = heat3d groupby family"])[0]["family"],
        "stencil"
    );
}

#[test]
fn a_run_gets_the_functions_of_all_its_threads_or_of_none() {
    type Damage = fn(&str) -> Option<String>;
    let cases: [(Damage, &str); 5] = [
        (|_| None, "has no function file"),
        (|text| Some(text[..text.len() - 60].to_owned()), "cut short"),
        (
            |text| Some(text.replacen("stencil", "sten;cil", 1)),
            "more cells",
        ),
        (
            |text| Some(text.lines().take(2).collect::<Vec<_>>().join("\n")),
            "do not add up",
        ),
        (
            |text| Some(text.replacen("\"100,0,", "\"0,100,", 1)),
            "waiting",
        ),
    ];
    for (damage, reason) in cases {
        let sandbox = heat();
        let file = file_in(&sandbox, "lprof_functions_cn");
        match damage(&sandbox.read(&file)) {
            Some(text) => sandbox.write(&file, text),
            None => std::fs::remove_file(&file).unwrap(),
        }
        let outcome = sandbox
            .ovq(["ingest", "xp"])
            .succeeds()
            .says("no functions were stored")
            .says(reason);
        assert_eq!(outcome.err.matches("warning").count(), 1);
        assert_eq!(
            [
                sandbox.count("from threads"),
                sandbox.count("from thread_functions where run_index = 1")
            ],
            [69, 0]
        );
        assert_eq!(sandbox.rows(["from functions distinct run_id"]).len(), 5);
    }
}

#[test]
fn a_damaged_loop_file_costs_only_the_loops() {
    let sandbox = heat();
    sandbox.write(file_in(&sandbox, "lprof_loops_cn"), "junk");
    sandbox
        .ovq(["ingest", "xp"])
        .succeeds()
        .says("no loops were stored");
    assert!(
        sandbox.count("from loops where run_index = 1") == 0
            && sandbox.count("from functions where run_index = 1") > 0
    );
}

#[test]
fn pages_give_functions_whose_names_stay_text() {
    let sandbox = paged(own_page);
    let rows = sandbox.rows([
        "from functions show function, origin, sum_s, wait_s, excess_s",
        "xp",
    ]);
    assert_eq!(
        rows,
        [
            json!({"function": CPP, "origin": "page", "sum_s": 8.0, "wait_s": 0.0, "excess_s": 3.0}),
            json!({"function": "spin", "origin": "page", "sum_s": 2.0, "wait_s": 2.0, "excess_s": 0.0}),
        ]
    );
    assert!(
        !sandbox
            .ovq(["show", "xp"])
            .prints("std::map<")
            .out
            .contains("spin  ")
    );
    assert!(
        !sandbox
            .ovq(["report", "xp", "-o", "-"])
            .prints("&lt;img src=x&gt;")
            .out
            .contains("<img")
    );
}

#[test]
fn only_a_threads_own_page_under_topo_is_followed() {
    type Link = fn(u32) -> String;
    let cases: [(Link, &str); 3] = [
        (
            |tid| format!("topo/100.html?origin=host_100_{tid}"),
            "share one page",
        ),
        (
            |tid| {
                format!(
                    "topo/{}{tid}.html",
                    if tid == 101 { "../topo/" } else { "" }
                )
            },
            "plain name",
        ),
        (|_| own_page(100), "one page"),
    ];
    for (link, reason) in cases {
        let sandbox = paged(|tid| if tid == 100 { own_page(tid) } else { link(tid) });
        sandbox.ovq(["ingest", "xp"]).succeeds().says(reason);
        assert_eq!(
            [
                sandbox.count("from threads"),
                sandbox.count("from functions")
            ],
            [2, 0]
        );
    }
}

#[test]
fn the_environment_in_a_page_is_never_stored_or_printed_wherever_the_page_is_cut() {
    let sandbox = paged(own_page);
    let (file, mut read) = (format!("{TOPO}/101.html"), 0);
    let whole = sandbox.read(&file);
    for len in 0..=whole.len() {
        sandbox.write(&file, &whole[..len]);
        let reports = ovq::Reports::read([sandbox.path("xp")], &Default::default()).unwrap();
        let batches = STORED.map(|table| {
            reports
                .table(table)
                .unwrap()
                .map(Result::unwrap)
                .collect::<Vec<_>>()
        });
        assert!(
            !format!(
                "{batches:?} {:?} {:?}",
                reports.warnings(),
                reports.refused()
            )
            .contains(SECRET),
            "{len}"
        );
        assert_eq!(
            (reports.threads(), reports.warnings().is_empty()),
            (2, !batches[2].is_empty())
        );
        read += batches[2].len();
    }
    assert_eq!(read, 1);
}

#[test]
fn a_mutated_function_file_gives_rows_that_add_up_or_none() {
    let (sandbox, mut rng) = (heat(), fastrand::Rng::with_seed(1));
    let file = file_in(&sandbox, "lprof_functions_cn");
    let (whole, mut taken) = (sandbox.read(&file), 0);
    let query = "from thread_functions where run_index = 1 show sum(time_s) as time, sum(wait_s > time_s) as odd";
    let total = sandbox.rows([query, "xp"])[0]["time"].as_f64().unwrap();
    for _ in 0..300 {
        let (mut text, at) = (whole.clone(), rng.usize(..whole.len() - 4));
        text.replace_range(
            at..at + rng.usize(..4),
            rng.choice(["", ";", "\n", "\"", "9", "-", "nan", "e9", ","])
                .unwrap(),
        );
        sandbox.write(&file, text);
        let reports = ovq::Reports::read([sandbox.path("xp")], &Default::default()).unwrap();
        let table = ovq::Lake::from_reports(&reports)
            .unwrap()
            .query(&ovq::Query::parse(query).unwrap())
            .unwrap();
        let [time, odd] =
            ["time", "odd"].map(|name| table.rows().next().unwrap().get(name).unwrap().as_f64());
        assert!(reports.threads() == 69 && odd.unwrap_or(0.0) == 0.0);
        assert!(
            time.map_or(reports.warnings().len() == 1, |time| (time - total).abs()
                < 0.25)
        );
        taken += usize::from(time.is_some());
    }
    assert!((50..280).contains(&taken), "{taken}");
}

#[test]
fn the_changes_of_functions_add_up_to_that_of_the_wall_time() {
    let sandbox = Sandbox::new();
    let sides = [
        "compare",
        "run_name = 1x2x4",
        "run_name = 1x4x2",
        "examples/heat3d",
    ];
    let rows = sandbox.rows(sides.into_iter().chain(["--functions"]));
    let total: f64 = rows
        .iter()
        .map(|row| row["change_s"].as_f64().unwrap())
        .sum();
    assert_near(&json!(total), 33.9 - 36.1, 1e-9);
    assert!(
        ["(waiting)", "(off CPU)", "stencil"]
            .iter()
            .all(|name| rows.iter().any(|row| row["family"] == *name))
    );
    sandbox.ovq(sides).prints("Largest changes: ");
}

#[test]
#[ignore = "needs the corpus"]
fn every_real_function_is_as_expected() {
    let mut expected: HashMap<String, Vec<HashMap<String, String>>> = HashMap::new();
    for record in csv::Reader::from_path(shared("expected/functions.csv"))
        .unwrap()
        .deserialize()
    {
        let record: HashMap<String, String> = record.unwrap();
        expected
            .entry(record["folder"].clone())
            .or_default()
            .push(record);
    }
    for (folder, records) in expected {
        let query = "from functions show run_index, module, function, function_threads, sum_s, max_s, wait_s, origin";
        let rows = Sandbox::new().rows([query, &corpus_report(&folder)]);
        assert_eq!(rows.len(), records.len(), "{folder}");
        for record in records {
            let number = |name: &str| record[name].parse::<f64>().unwrap();
            let is_same = |row: &&serde_json::Value| {
                row["run_index"] == number("run_index")
                    && row["module"] == record["module"]
                    && row["function"] == record["function"]
            };
            let row = rows.iter().find(is_same).unwrap();
            assert!(
                row["function_threads"] == number("threads") && row["origin"] == record["source"]
            );
            assert_near(&row["sum_s"], number("sum_time_s"), 1e-5);
            assert_near(&row["max_s"], number("max_time_s"), 1e-5);
            // In 28 the file keeps MAQAO's wrong category.
            if !record["sum_wait_s"].is_empty() {
                assert_near(
                    &row["wait_s"],
                    if folder.starts_with("28") {
                        0.0
                    } else {
                        number("sum_wait_s")
                    },
                    1e-5,
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_imbalances_are_explained() {
    let sandbox = Sandbox::new();
    let words = |arguments: &[&str]| {
        sandbox
            .ovq(arguments)
            .succeeds()
            .out
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let serial = words(&["show", &corpus_report("47")]);
    for expected in [
        "imbalance 7.54 s",
        "zran3(",
        "4.42 serial",
        "vranlc(",
        "2.44 serial",
    ] {
        assert!(serial.contains(expected), "{expected}: {serial}");
    }
    let spinning = words(&["show", &corpus_report("39")]);
    assert!(
        spinning.contains("overhead of the runtime")
            && spinning.contains("kernel._omp_fn.0 0.15")
            && !spinning.contains("gomp_team")
    );
    assert!(
        words(&["show", "run_index = 5", &corpus_report("40")]).contains("No function is to blame")
    );
    assert!(
        words(&["compare", &corpus_report("25"), &corpus_report("24")]).contains("libm +12.19 s")
    );
}
