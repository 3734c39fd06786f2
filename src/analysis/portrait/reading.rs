//! A run's figures in plain words. Each sentence states figures, and no cause that they do not
//! show.

use crate::base::error::counted;
use crate::model::{Process, Run};
use crate::schema::Metrics;

/// From here up, a balance is called even.
const EVEN: f64 = 0.95;

pub(super) fn of(run: &Run, metrics: &Metrics) -> Vec<String> {
    let helpers = (run.facts.threads - run.facts.workers) as usize;
    let helpers = (helpers > 0).then(|| {
        format!(
            "The figures leave out {}, nearly idle beside MPI.",
            counted(helpers, "helper thread")
        )
    });
    let sentences = [
        cores(run, metrics),
        evenness(run, metrics),
        main_threads(run, metrics),
        waiting(run, metrics),
        helpers,
    ];
    sentences.into_iter().flatten().collect()
}

fn cores(run: &Run, metrics: &Metrics) -> Option<String> {
    let (workers, wall) = (run.facts.workers, run.facts.wall_time_s?);
    let longest = metrics.max_time_s;
    match (run.facts.cpus_used, metrics.busy_cpus) {
        (Some(cores), _) if workers >= 2 * cores => Some(format!(
            "{workers} workers shared {}: none had more than {longest:.2} s of CPU in \
             {wall:.2} s of wall time. Check the CPU binding.",
            counted(cores as usize, "core")
        )),
        (_, Some(busy)) if longest < wall / 2.0 => Some(format!(
            "No thread was on a CPU for even half of the wall time: {busy:.2} CPUs were \
             busy on average. The threads slept, or had too few cores."
        )),
        _ => None,
    }
}

fn evenness(run: &Run, metrics: &Metrics) -> Option<String> {
    if run.facts.workers < 2 {
        return Some("There is one worker, so no balance to judge.".to_owned());
    }
    let balance = metrics.balance?;
    if balance >= EVEN {
        return Some(format!(
            "The threads' times look balanced: the mean is {:.1}% of the longest.",
            balance * 100.0
        ));
    }
    let levels = [
        (metrics.node_balance?, "between nodes"),
        (metrics.process_balance?, "between processes"),
        (metrics.thread_balance?, "between the threads of a process"),
    ];
    let (_, level) = levels.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!(
        "The mean thread was busy for {:.1}% of the slowest's time. The largest loss is {level}.",
        balance * 100.0
    ))
}

fn main_threads(run: &Run, metrics: &Metrics) -> Option<String> {
    let without = metrics
        .worker_balance
        .filter(|without| metrics.balance.is_some_and(|with| without - with > 0.05))?;
    let leads = |process: &Process| {
        let others = process
            .workers()
            .filter(|thread| !thread.is_main)
            .map(|thread| thread.time_s)
            .reduce(f64::max);
        others.is_some_and(|longest| longest < process.facts.process_time_s)
    };
    let place = match (
        run.processes().filter(|(_, process)| leads(process)).count(),
        run.facts.processes as usize,
    ) {
        (0, _) => return None,
        (_, 1) => "The main thread dominates".to_owned(),
        (some, all) if some == all => "The main thread dominates in every process".to_owned(),
        (some, all) => format!("The main thread dominates in {some} of {all} processes"),
    };
    Some(format!("{place}: without main threads, balance is {without:.3}."))
}

fn waiting(run: &Run, metrics: &Metrics) -> Option<String> {
    let Some(wait) = metrics.wait_pct else {
        return (run.facts.workers > 1).then(|| {
            "Spinning counts as busy, so it may hide imbalance. The \
             experiment's lprof_categorization.csv would tell."
                .to_owned()
        });
    };
    let in_mpi: f64 = run.workers().filter_map(|(.., thread)| thread.mpi_s).sum();
    let in_threading: f64 = run.workers().filter_map(|(.., thread)| thread.omp_s).sum();
    let place = if in_mpi > in_threading { "MPI" } else { "the threading runtime" };
    let waits = match wait {
        ..1.0 => {
            "Under 1% of the time is spent waiting in MPI and the threading runtime.".to_owned()
        }
        _ if wait >= 20.0 && metrics.balance.is_some_and(|balance| balance >= EVEN) => {
            format!("But {wait:.0}% of that time is spent waiting, mostly in {place}.")
        }
        _ => format!("{wait:.0}% of the time is spent waiting, mostly in {place}."),
    };
    Some(match metrics.useful_balance {
        Some(useful @ ..EVEN) => {
            let amounts =
                run.workers().filter_map(|(.., thread)| Some((thread.useful_s?, thread.tid)));
            let (most, tid) = amounts.max_by(|a, b| a.0.total_cmp(&b.0))?;
            format!(
                "{waits} The useful work is uneven: POP load balance is {useful:.3}, \
                 and thread {tid} did the most, {most:.2} s."
            )
        }
        Some(useful) => {
            format!("{waits} The useful work is even: POP load balance is {useful:.3}.")
        }
        None => waits,
    })
}
