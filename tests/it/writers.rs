//! Many processes on one lake at once.

use crate::support::*;
use crate::synthetic::Run;
use std::collections::HashMap;
use std::thread;

#[test]
fn eight_writers_a_compactor_and_a_reader_lose_and_double_nothing() {
    let sandbox = Sandbox::new();
    let runs: Vec<_> = (0..120).map(Run::random).collect();
    runs.iter().enumerate().for_each(|(at, run)| sandbox.write(format!("in/{at}"), run.text()));
    let sizes: HashMap<_, _> = runs.iter().map(|run| (run.id(), run.threads().len())).collect();
    let write = |writer: usize| {
        let batch = |round: usize| {
            let inputs = (0..12).map(|at| format!("in/{}", (round * 24 + writer * 3 + at) % 120));
            sandbox
                .ovq(["ingest", "--format", "json"].map(String::from).into_iter().chain(inputs))
                .succeeds()
                .json()["added"]
                .as_u64()
                .unwrap()
        };
        (0..5).map(batch).sum::<u64>()
    };
    let added = thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || write(writer))).collect();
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
        writers.into_iter().map(|writer| writer.join().unwrap()).sum::<u64>()
    });
    assert_eq!(added, 120);
    assert_eq!(sandbox.ids([]), sandbox.ids(["in"]));
    sandbox.ovq(["verify"]).succeeds();
}
