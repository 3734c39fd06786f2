//! A run's figures in plain words. Each sentence states figures, and no cause that they do not
//! show.

use super::Portrait;
use crate::base::error::counted;
use crate::model::{Process, metrics};

/// From here up, a balance is called even.
const EVEN: f64 = 0.95;
/// From this share of the wall time, being off the CPU or waiting is a finding.
const NOTABLE: f64 = 0.1;
const LARGE: f64 = 0.2;

pub(super) fn of(portrait: &Portrait) -> Vec<String> {
    let of_balance = [in_turn, off_cpu, evenness, main_threads, waiting];
    let others = [overhead, causes, left_out, not_as_declared, barely_analysed];
    of_balance
        .into_iter()
        .chain(others)
        .filter_map(|sentence| sentence(portrait))
        .collect()
}

/// Whether even the slowest thread was off its CPU for long. Equal times are then no all-clear.
fn is_often_off_cpu(
    Portrait {
        metrics, breakdown, ..
    }: &Portrait,
) -> bool {
    breakdown.share(breakdown.whole_s - metrics.max_time_s) >= NOTABLE
}

fn in_turn(Portrait { run, metrics, .. }: &Portrait) -> Option<String> {
    let cores = metrics.billed_cores.filter(|&cores| {
        cores < run.facts.workers && crate::model::cores::may_have_run_in_turn(run)
    })?;
    Some(format!(
        "No thread was on a CPU for half of the wall time, so the threads may have run in turn. The cost is that of {}.",
        counted(cores as usize, "core")
    ))
}

fn off_cpu(portrait: &Portrait) -> Option<String> {
    let Portrait {
        run,
        metrics,
        breakdown,
        ..
    } = portrait;
    let (longest, wall) = (metrics.max_time_s, run.facts.wall_time_s?);
    if let Some(crowding) =
        metrics::crowding(run.facts.workers, run.facts.cpus_used, metrics.billed_cores)
    {
        return Some(format!(
            "{crowding}: none had more than {longest:.2} s of CPU in {wall:.2} s of wall time. Check the CPU binding."
        ));
    }
    if !is_often_off_cpu(portrait) {
        return None;
    }
    let (share, busy) = (100.0 * breakdown.share(wall - longest), metrics.busy_cpus?);
    Some(format!(
        "Every thread was off the CPU for at least {share:.0}% of the wall time, and {busy:.2} CPUs were \
         busy on average."
    ))
}

/// The level whose factor is lowest.
fn weakest(factors: [Option<f64>; 3]) -> Option<&'static str> {
    crate::analysis::diagnosis::weakest_level(factors).map(|(_, place)| place)
}

fn weakest_of_useful(own: &crate::schema::Metrics) -> Option<&'static str> {
    weakest([
        own.useful_node_balance,
        own.useful_process_balance,
        own.useful_thread_balance,
    ])
}

fn evenness(portrait: &Portrait) -> Option<String> {
    let Portrait {
        metrics, breakdown, ..
    } = portrait;
    let percent = 100.0 * metrics.balance?;
    if percent >= 100.0 * EVEN {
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
    // These times count spinning, so where more is known they do not say where the loss is.
    if breakdown.waiting_s.is_some() {
        return Some(busy);
    }
    let level = weakest([
        metrics.node_balance,
        metrics.process_balance,
        metrics.thread_balance,
    ])?;
    Some(format!("{busy} The largest loss is {level}."))
}

fn main_threads(Portrait { run, metrics, .. }: &Portrait) -> Option<String> {
    let without = metrics.worker_balance?;
    let is_only_spinning =
        weakest_of_useful(metrics).is_some() && metrics.useful_thread_balance >= Some(EVEN);
    if without - metrics.balance? <= 0.05 || is_only_spinning {
        return None;
    }
    let leads = |process: &Process| {
        let others = run.workers_of(process).filter(|thread| !thread.is_main());
        let longest = others.map(|thread| thread.time_s()).reduce(f64::max);
        longest.is_some_and(|longest| longest < process.facts.process_time_s)
    };
    let led = run
        .processes()
        .filter(|(_, process)| leads(process))
        .count();
    let place = match (led, run.facts.processes as usize) {
        (0, _) => return None,
        (_, 1) => "The main thread dominates".to_owned(),
        (some, all) if some == all => "The main thread dominates in every process".to_owned(),
        (some, all) => format!("The main thread dominates in {some} of {all} processes"),
    };
    Some(format!(
        "{place}: without main threads, balance is {without:.3}."
    ))
}

fn waiting(portrait: &Portrait) -> Option<String> {
    let Portrait {
        run,
        metrics,
        breakdown,
        ..
    } = portrait;
    let Some(wait) = metrics.wait_pct else {
        return (run.facts.workers > 1).then(|| match breakdown.waiting_s {
            Some(_) => format!(
                "Without the time in the runtimes' libraries, the mean thread did {:.1}% of the busiest's work.",
                100.0 * breakdown.work_s / (breakdown.work_s + breakdown.imbalance_s).max(f64::MIN_POSITIVE)
            ),
            None => "Spinning counts as busy, so it may hide imbalance. The report's application.html would tell.".to_owned(),
        });
    };
    if run.facts.workers < 2 && wait < 1.0 {
        return None;
    }
    let in_mpi: f64 = run
        .workers()
        .filter_map(|(.., thread)| thread.mpi_s())
        .sum();
    let in_threading: f64 = run
        .workers()
        .filter_map(|(.., thread)| thread.omp_s())
        .sum();
    let place = if in_mpi > in_threading {
        "MPI"
    } else {
        "the threading runtime"
    };
    let waits = match wait {
        ..1.0 => {
            "Under 1% of the time is spent waiting in MPI and the threading runtime.".to_owned()
        }
        _ if wait >= 100.0 * LARGE && metrics.balance >= Some(EVEN) => {
            format!("But {wait:.0}% of that time is spent waiting, mostly in {place}.")
        }
        _ => format!("{wait:.0}% of the time is spent waiting, mostly in {place}."),
    };
    Some(match metrics.useful_balance {
        Some(useful @ ..EVEN) => {
            let amounts = run
                .workers()
                .filter_map(|(.., thread)| Some((thread.useful_s()?, thread.tid())));
            let (most, tid) = amounts.max_by(|a, b| a.0.total_cmp(&b.0))?;
            let level = weakest_of_useful(metrics)?;
            format!(
                "{waits} The useful work is uneven: POP load balance is {useful:.3}, and thread {tid} did \
                 the most, {most:.2} s. The largest loss is {level}."
            )
        }
        Some(useful) if is_often_off_cpu(portrait) => format!(
            "{waits} POP load balance is {useful:.3}, but it sees only the time on the CPU."
        ),
        Some(useful) => {
            format!("{waits} The useful work is even: POP load balance is {useful:.3}.")
        }
        None => waits,
    })
}

fn overhead(Portrait { run, breakdown, .. }: &Portrait) -> Option<String> {
    if run.facts.workers < 2 {
        return None;
    }
    let share = Some(breakdown.share(breakdown.waiting_s?)).filter(|share| *share >= LARGE)?;
    let cause = match breakdown.waits_in_mpi() {
        Some(true) => "communication, or imbalance that moves between processes",
        _ => {
            "overhead of the runtime, as with too little work to share, or imbalance that moves between threads"
        }
    };
    let percent = 100.0 * share;
    Some(format!(
        "The busiest thread itself waited for {percent:.0}% of the run. That is {cause}."
    ))
}

fn causes(
    Portrait {
        run,
        breakdown,
        culprits,
        ..
    }: &Portrait,
) -> Option<String> {
    if run.profile.times.is_empty() || run.facts.workers < 2 {
        return None;
    }
    let Some(first) = culprits.first() else {
        return Some("No function is to blame for an imbalance.".to_owned());
    };
    let percent = |excess: f64| (100.0 * excess / breakdown.imbalance_s).min(100.0);
    let serial = culprits.iter().filter(|culprit| culprit.is_serial);
    let serial = percent(serial.map(|culprit| culprit.excess_s).sum());
    if serial >= 50.0 {
        return Some(format!(
            "{serial:.0}% of the imbalance is in serial functions, which one thread ran alone."
        ));
    }
    let (of_excess, of_work) = (
        percent(first.excess_s),
        100.0 * first.work_s / breakdown.work_s,
    );
    let is_in_proportion = culprits.len() > 2 && (of_excess - of_work).abs() <= of_work / 5.0;
    is_in_proportion.then(|| {
        format!("The first function has {of_excess:.0}% of the imbalance and {of_work:.0}% of the work: so look at how the work is distributed, and not at one function.")
    })
}

fn not_as_declared(Portrait { run, .. }: &Portrait) -> Option<String> {
    let facts = &run.facts;
    let mismatch = crate::analysis::mismatch::described(
        (facts.declared_processes, facts.processes),
        (facts.omp_num_threads, facts.threads_per_process),
    )?;
    Some(format!(
        "The run {mismatch}: check its launcher and its environment."
    ))
}

fn barely_analysed(portrait: &Portrait) -> Option<String> {
    Some(crate::analysis::advice::barely_analysed(portrait.barely_analysed_pct?) + ".")
}

fn left_out(Portrait { run, .. }: &Portrait) -> Option<String> {
    let mut sentences = Vec::new();
    if let helpers @ 1.. = (run.facts.threads - run.facts.workers) as usize {
        let helpers = counted(helpers, "helper thread");
        sentences.push(format!(
            "The figures leave out {helpers} of MPI, a GPU or the launcher."
        ));
    }
    if let Some(hidden @ 1..) = run.facts.hidden_threads {
        let hidden = counted(hidden as usize, "thread");
        sentences.push(format!("MAQAO discarded {hidden} that ran for under 1% of the time; if meant to work, that flatters the balance."));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
