//! No advice promises more than a run has to give, whichever of its files are there.

use crate::support::profiled::{Experiment, Loop};
use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::Value;
use std::collections::HashMap;

/// Each is left out in turn, by a part of its path.
const KINDS_OF_FILE: [&str; 6] = [
    "nothing",
    "lprof_functions_",
    "lprof_CPUs",
    "global_metrics",
    "expert_",
    "shared/",
];

fn assert_bounded(sandbox: &Sandbox, input: &str) -> usize {
    let query = "show run_id, wasted_core_h, billed_cores, workers, lost_core_h, useful_balance, mean_time_s, wait_pct";
    let runs = sandbox.rows([query, input]);
    let runs: HashMap<_, _> = runs
        .iter()
        .map(|run| (run["run_id"].to_string(), run))
        .collect();
    let advice = sandbox.rows([
        "advise", input, "--all", "--by", "run_id", "--top", "100000",
    ]);
    for row in &advice {
        let run = runs[&row["run_id"].to_string()];
        let figure = |row: &Value, name: &str| row[name].as_f64();
        let (kind, gain) = (
            row["kind"].as_str().unwrap(),
            figure(row, "gain_core_h").unwrap_or(0.0),
        );
        assert!(
            figure(row, "gain_pct").is_none_or(|pct| pct > 0.0 && pct <= 100.0 + 1e-9),
            "{row}"
        );
        if ["serial", "imbalance", "runtime", "binding", "idle"].contains(&kind) {
            assert!(
                gain <= figure(run, "wasted_core_h").unwrap() + 1e-9,
                "{row} of {run}"
            );
        }
        if let ("serial" | "imbalance", Some(balance)) = (kind, figure(run, "useful_balance")) {
            let work_s = figure(run, "mean_time_s").unwrap()
                * (1.0 - figure(run, "wait_pct").unwrap() / 100.0);
            let imbalance_s = work_s / balance - work_s;
            let gain_s = gain * 3600.0 / figure(run, "billed_cores").unwrap();
            // The page rounds times to hundredths, and the function files do not.
            assert!(gain_s <= imbalance_s + 0.01, "{row} of {run}");
        }
    }
    advice.len()
}

fn assert_bounded_without_each_kind_of_file(sandbox: &Sandbox, folder: &str) {
    for (at, kind) in KINDS_OF_FILE.into_iter().enumerate() {
        let pack = format!(
            "(cd {folder} && find . -type f ! -path '*{kind}*' | tar cf - -T -) > {at}.tar"
        );
        sandbox.shell(&format!("{pack}; ovq ingest {at}.tar --lake lake-{at}"));
        assert!(
            assert_bounded(sandbox, &format!("lake-{at}")) >= 20,
            "without {kind}"
        );
    }
}

#[test]
fn generated_runs_keep_the_bounds() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(35));
    let calls = [
        ("solve", "Exe"),
        ("setup", "Exe"),
        ("barrier", "OMP"),
        ("write", "IO"),
    ];
    for seed in 0..60 {
        sandbox.write(format!("in/{seed}.txt"), Run::random(seed).text());
        let mut run = Experiment::even("a", rng.usize(1..9), &[("start", "Exe", 1.0)]);
        for (thread, (name, category)) in
            (0..run.threads.len()).flat_map(|thread| calls.map(|call| (thread, call)))
        {
            let seconds = f64::from(rng.u32(1..100));
            run.threads[thread].extend(rng.bool().then_some((name, category, seconds)));
        }
        run.loops = vec![Loop {
            function: "solve",
            lines: "a.c:1-9",
            share: rng.f64(),
            vector_speedup: 8.0,
        }];
        (run.wall_s, run.cpus) = (rng.bool().then_some(450.0), rng.usize(1..16));
        run.write(&sandbox, &format!("in/xp-{seed}"), 0);
    }
    assert_bounded_without_each_kind_of_file(&sandbox, "in");
}

#[test]
#[ignore = "needs the corpus"]
fn real_runs_keep_the_bounds() {
    assert_bounded_without_each_kind_of_file(&Sandbox::new(), &shared("corpus/reports"));
}
