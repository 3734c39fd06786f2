//! Many processes on one lake at once.

use crate::support::synthetic::Run;
use crate::support::*;
use std::collections::HashMap;
use std::thread;

#[test]
fn eight_writers_a_compactor_and_a_reader_lose_and_double_nothing() {
    let sandbox = Sandbox::new();
    let runs: Vec<_> = (0..120).map(Run::random).collect();
    runs.iter()
        .enumerate()
        .for_each(|(at, run)| sandbox.write(format!("in/{at}"), run.text()));
    let sizes: HashMap<_, _> = runs
        .iter()
        .map(|run| (run.id(), run.threads().len()))
        .collect();
    let write = |writer: usize| {
        let batch = |round: usize| {
            let inputs = (0..12).map(|at| format!("in/{}", (round * 24 + writer * 3 + at) % 120));
            sandbox
                .ovq(
                    ["ingest", "--format", "json"]
                        .map(String::from)
                        .into_iter()
                        .chain(inputs),
                )
                .succeeds()
                .json()["added"]
                .as_u64()
                .unwrap()
        };
        (0..5).map(batch).sum::<u64>()
    };
    let added = thread::scope(|scope| {
        let writers: Vec<_> = (0..8)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        let mut seen = 0;
        while writers.iter().any(|writer| !writer.is_finished()) {
            if !sandbox.path("ovq-lake/ovq.json").exists() {
                thread::yield_now();
                continue;
            }
            let compactor = scope.spawn(|| sandbox.ovq(["compact"]).succeeds());
            let rows = sandbox.rows(["from threads groupby run_id show count()"]);
            assert!(
                rows.len() >= seen
                    && rows
                        .iter()
                        .all(|row| row["count"] == sizes[row["run_id"].as_str().unwrap()])
            );
            seen = rows.len();
            compactor.join().unwrap();
        }
        writers
            .into_iter()
            .map(|writer| writer.join().unwrap())
            .sum::<u64>()
    });
    assert_eq!(added, 120);
    assert_eq!(sandbox.ids([]), sandbox.ids(["in"]));
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
fn every_kind_of_write_at_once_on_a_lake_of_format_1_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.copy(project("tests/fixtures/lake-format-1"), "ovq-lake");
    for seed in 0..4 {
        sandbox.write(format!("in/{seed}"), Run::random(seed).text());
    }
    sandbox
        .ovq(["ingest", "in/0", "in/1", "--lake", "theirs"])
        .succeeds();
    let commands = [
        "upgrade",
        "label 'app = heat3d' --tag a=1",
        "label 'app = heat3d' --tag b=2",
        "ingest examples/heat3d",
        "ingest theirs",
        "ingest in/2 --compact",
        "ingest in --compact",
        "remove 'app = haccmk' --yes",
        "compact",
    ];
    thread::scope(|scope| {
        for command in commands {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.shell(&format!("ovq {command}")).succeeds());
        }
    });
    let enriched =
        "from functions where tag.a = 1 and tag.b = 2 and tag.study is not null distinct run_id";
    assert_eq!(sandbox.rows([enriched]).len(), 6);
    sandbox.ovq(["verify"]).succeeds().prints("13 runs");
}
