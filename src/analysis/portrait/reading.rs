//! A run's figures in plain words. Each sentence states figures, and no cause that they do not show.

use super::Portrait;
use crate::analysis::advice::{self, UNRECORDED_THREADS};
use crate::analysis::diagnosis::{Kind, Scope, weakest_level};
use crate::analysis::mismatch::{self, Count};
use crate::base::error::counted;
use crate::model::{Process, Run, cores, metrics};
use crate::schema::Metrics;

/// From here up, a balance is called even.
const EVEN: f64 = 0.95;
/// From this share of the wall time, being off the CPU is worth a sentence.
const NOTABLE_SHARE: f64 = 0.1;
/// From this share, waiting matters more than an even balance.
const LARGE_SHARE: f64 = 0.2;
/// Less waiting than this percentage is called none.
const LEAST_WAIT_PCT: f64 = 1.0;
/// The main threads dominate if the balance is this much better without them.
const LEAD_OF_MAINS: f64 = 0.05;
/// A function's shares of the imbalance and of the work are alike if they differ by this part.
const PROPORTION_TOLERANCE: f64 = 0.2;

pub(super) fn sentences(portrait: &Portrait) -> Vec<String> {
    let sentences = [
        in_turn(portrait),
        off_cpu(portrait),
        evenness(portrait),
        main_threads(portrait),
        waiting(portrait),
        overhead(portrait),
        causes(portrait),
        helpers(portrait),
        hidden_threads(portrait),
        not_as_declared(portrait),
        unrecorded_threads(portrait),
        barely_analysed(portrait),
    ];
    sentences.into_iter().flatten().collect()
}

/// Whether even the slowest thread was off its CPU for long. Equal times then prove little.
fn is_often_off_cpu(portrait: &Portrait) -> bool {
    let breakdown = &portrait.breakdown;
    breakdown.share(breakdown.whole_s - portrait.metrics.max_time_s) >= NOTABLE_SHARE
}

fn in_turn(Portrait { run, metrics, .. }: &Portrait) -> Option<String> {
    let cores = metrics.billed_cores?;
    (cores < run.facts.workers && cores::may_have_run_in_turn(run)).then(|| {
        format!(
            "No thread was on a CPU for half of the wall time, so the threads may have run in \
             turn. The cost is that of {}.",
            counted(cores as usize, "core")
        )
    })
}

fn off_cpu(portrait: &Portrait) -> Option<String> {
    let facts = &portrait.run.facts;
    let longest_s = portrait.metrics.max_time_s;
    let wall_s = facts.wall_time_s?;
    let billed_cores = portrait.metrics.billed_cores;
    if let Some(crowding) = metrics::crowding(facts.workers, facts.cpus_used, billed_cores) {
        return Some(format!(
            "{crowding}: none had more than {longest_s:.2} s of CPU in {wall_s:.2} s of wall time. \
             Check the CPU binding."
        ));
    }
    if !is_often_off_cpu(portrait) {
        return None;
    }
    Some(format!(
        "Every thread was off the CPU for at least {:.0}% of the wall time, and {:.2} CPUs were \
         busy on average.",
        100.0 * portrait.breakdown.share(wall_s - longest_s),
        portrait.metrics.busy_cpus?
    ))
}

/// Where the useful work is least even, in words.
fn weakest_useful_level(metrics: &Metrics) -> Option<&'static str> {
    let factors = [
        metrics.useful_node_balance,
        metrics.useful_process_balance,
        metrics.useful_thread_balance,
    ];
    Some(weakest_level(factors)?.place)
}

fn evenness(portrait: &Portrait) -> Option<String> {
    let metrics = &portrait.metrics;
    let balance = metrics.balance?;
    let percent = 100.0 * balance;
    if balance >= EVEN {
        let look = if is_often_off_cpu(portrait) {
            "on the CPU are alike"
        } else {
            "look balanced"
        };
        return Some(format!(
            "The threads' times {look}: the mean is {percent:.1}% of the longest."
        ));
    }
    let busy = format!("The mean thread was busy for {percent:.1}% of the slowest's time.");
    // These times include spinning. Where waiting is known, a later sentence places the loss.
    if portrait.breakdown.waiting_s.is_some() {
        return Some(busy);
    }
    let level = weakest_level([
        metrics.node_balance,
        metrics.process_balance,
        metrics.thread_balance,
    ])?;
    Some(format!("{busy} The largest loss is {}.", level.place))
}

/// Whether the main thread of `process` has more time than each of its other workers.
fn main_thread_leads(run: &Run, process: &Process) -> bool {
    let others = run.workers_of(process).filter(|thread| !thread.is_main());
    let longest_s = others.map(|thread| thread.time_s()).reduce(f64::max);
    longest_s.is_some_and(|longest_s| longest_s < process.facts.process_time_s)
}

fn main_threads(Portrait { run, metrics, .. }: &Portrait) -> Option<String> {
    let without_mains = metrics.worker_balance?;
    let only_spin = metrics.useful_thread_balance >= Some(EVEN);
    if without_mains - metrics.balance? <= LEAD_OF_MAINS || only_spin {
        return None;
    }
    let led = run
        .processes()
        .filter(|(_, process)| main_thread_leads(run, process))
        .count();
    let place = match run.facts.processes as usize {
        _ if led == 0 => return None,
        1 => String::new(),
        processes if led == processes => " in every process".to_owned(),
        processes => format!(" in {led} of {processes} processes"),
    };
    Some(format!(
        "The main thread dominates{place}: without main threads, balance is {without_mains:.3}."
    ))
}

fn waiting(portrait: &Portrait) -> Option<String> {
    let is_parallel = portrait.run.facts.workers > 1;
    let Some(wait_pct) = portrait.metrics.wait_pct else {
        return is_parallel.then(|| waiting_without_categories(portrait));
    };
    if !is_parallel && wait_pct < LEAST_WAIT_PCT {
        return None;
    }
    let amount = amount_of_waiting(portrait, wait_pct);
    Some(match useful_balance(portrait) {
        Some(balance) => format!("{amount} {balance}"),
        None => amount,
    })
}

fn waiting_without_categories(Portrait { breakdown, .. }: &Portrait) -> String {
    if breakdown.waiting_s.is_none() {
        return "Spinning counts as busy, so it may hide imbalance. ovq has no data on the \
                waiting in this run."
            .to_owned();
    }
    let busiest_s = (breakdown.work_s + breakdown.imbalance_s).max(f64::MIN_POSITIVE);
    format!(
        "Without the time in the runtimes' libraries, the mean thread did {:.1}% of the busiest's work.",
        100.0 * breakdown.work_s / busiest_s
    )
}

/// The mean worker's time in a runtime's atomic functions, which MAQAO counts as waiting.
fn atomic_s(portrait: &Portrait) -> Option<f64> {
    let mut findings = portrait.findings.iter();
    findings
        .find(|finding| finding.kind == Kind::Atomics && finding.scope == Scope::Function)?
        .gain_s
}

fn amount_of_waiting(portrait: &Portrait, wait_pct: f64) -> String {
    let metrics = &portrait.metrics;
    if wait_pct < LEAST_WAIT_PCT {
        return "Under 1% of the time is spent waiting in MPI and the threading runtime.".into();
    }
    let place = if metrics.mpi_pct > metrics.omp_pct {
        "MPI"
    } else {
        "the threading runtime"
    };
    let atomics = match atomic_s(portrait) {
        Some(_) => " MAQAO counts atomic updates as waiting.",
        None => "",
    };
    if wait_pct >= 100.0 * LARGE_SHARE && metrics.balance >= Some(EVEN) {
        format!("But {wait_pct:.0}% of that time is spent waiting, mostly in {place}.{atomics}")
    } else {
        format!("{wait_pct:.0}% of the time is spent waiting, mostly in {place}.{atomics}")
    }
}

fn useful_balance(portrait: &Portrait) -> Option<String> {
    let balance = portrait.metrics.useful_balance?;
    if balance < EVEN {
        let workers = portrait.run.workers();
        let amounts = workers.filter_map(|(.., thread)| Some((thread.useful_s()?, thread.tid())));
        let (most_s, tid) = amounts.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let level = weakest_useful_level(&portrait.metrics)?;
        Some(format!(
            "The useful work is uneven: POP load balance is {balance:.3}, and thread {tid} did the \
             most, {most_s:.2} s. The largest loss is {level}."
        ))
    } else if is_often_off_cpu(portrait) {
        Some(format!(
            "POP load balance is {balance:.3}, but it sees only the time on the CPU."
        ))
    } else {
        Some(format!(
            "The useful work is even: POP load balance is {balance:.3}."
        ))
    }
}

fn overhead(portrait: &Portrait) -> Option<String> {
    let breakdown = &portrait.breakdown;
    let share = breakdown.share(breakdown.waiting_s? - atomic_s(portrait).unwrap_or(0.0));
    if portrait.run.facts.workers < 2 || share < LARGE_SHARE {
        return None;
    }
    let cause = match breakdown.waits_in_mpi() {
        Some(true) => "communication, or imbalance that moves between processes",
        _ => "overhead of the runtime, or imbalance that moves between threads",
    };
    Some(format!(
        "The busiest thread itself waited for {:.0}% of the run. That is {cause}.",
        100.0 * share
    ))
}

fn causes(portrait: &Portrait) -> Option<String> {
    let Portrait {
        run,
        breakdown,
        culprits,
        ..
    } = portrait;
    if run.profile.times.is_empty() || run.facts.workers < 2 {
        return None;
    }
    let Some(first) = culprits.first() else {
        return Some("No function is to blame for an imbalance.".to_owned());
    };
    let percent = |excess_s: f64| (100.0 * excess_s / breakdown.imbalance_s).min(100.0);
    let serial = culprits.iter().filter(|culprit| culprit.is_serial);
    let serial_pct = percent(serial.map(|culprit| culprit.excess_s).sum());
    if serial_pct >= 50.0 {
        return Some(format!(
            "{serial_pct:.0}% of the imbalance is in serial functions, which one thread ran alone."
        ));
    }
    let excess_pct = percent(first.excess_s);
    let work_pct = 100.0 * first.work_s / breakdown.work_s;
    let is_in_proportion = (excess_pct - work_pct).abs() <= PROPORTION_TOLERANCE * work_pct;
    (culprits.len() > 2 && is_in_proportion).then(|| {
        format!(
            "The first function has {excess_pct:.0}% of the imbalance and {work_pct:.0}% of the \
             work. So look at how the work is distributed, and not at one function."
        )
    })
}

fn helpers(Portrait { run, .. }: &Portrait) -> Option<String> {
    let helpers = run.facts.threads - run.facts.workers;
    (helpers > 0).then(|| {
        let helpers = counted(helpers as usize, "helper thread");
        format!("The figures leave out {helpers} of MPI, a GPU or the launcher.")
    })
}

fn hidden_threads(Portrait { run, .. }: &Portrait) -> Option<String> {
    let hidden = run.facts.hidden_threads.filter(|&hidden| hidden > 0)?;
    Some(format!(
        "MAQAO discarded {} that ran for under 1% of the time. If such threads were meant to work, \
         the real balance is lower.",
        counted(hidden as usize, "thread")
    ))
}

fn not_as_declared(portrait: &Portrait) -> Option<String> {
    let facts = &portrait.run.facts;
    let processes = Count {
        declared: facts.declared_processes,
        observed: facts.processes,
    };
    let threads = Count {
        declared: facts
            .omp_num_threads
            .filter(|_| !portrait.has_unrecorded_threads),
        observed: facts.threads_per_process,
    };
    let difference = mismatch::describe(processes, threads)?;
    Some(format!(
        "The run {difference}. Check its launcher and its environment."
    ))
}

fn unrecorded_threads(portrait: &Portrait) -> Option<String> {
    portrait
        .has_unrecorded_threads
        .then(|| format!("{UNRECORDED_THREADS}."))
}

fn barely_analysed(portrait: &Portrait) -> Option<String> {
    Some(advice::barely_analysed(portrait.barely_analysed_pct?) + ".")
}
