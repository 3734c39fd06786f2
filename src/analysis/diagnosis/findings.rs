//! What could be mended in one run, the most that each would save, and the next step.

use super::{Breakdown, Diagnosis, Figures, SlowLoops, is_fair};
use crate::analysis::run::Run;
use crate::base::error::counted;
use crate::model::cores;
use crate::schema::sets;
use std::collections::BTreeMap;

/// A smaller share of the run's wall time is left out.
const LEAST_SHARE: f64 = 0.02;
const LIBRARY_PCT: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    Serial,
    Imbalance,
    Runtime,
    Binding,
    Idle,
    Library,
    Vectorise,
    Flags,
}

impl Fault {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub kind: Fault,
    pub subject: Option<String>,
    pub location: Option<String>,
    pub gain_s: Option<f64>,
    pub advice: String,
}

impl Finding {
    fn new(kind: Fault, subject: &str, gain_s: f64, advice: String) -> Self {
        let subject = (!subject.is_empty()).then(|| subject.to_owned());
        Self { kind, subject, location: None, gain_s: Some(gain_s), advice }
    }
}

pub(super) fn of(
    run: Run<'_>,
    figures: &Figures<'_>,
    diagnosis: &Diagnosis,
    loops: &[SlowLoops],
) -> Vec<Finding> {
    let breakdown = &diagnosis.breakdown;
    let mut findings = imbalance(run, figures, diagnosis);
    findings.extend(runtime(run, breakdown));
    findings.extend(off_cpu(run, figures, breakdown));
    findings.extend(libraries(run, figures));
    findings.extend(loops.iter().map(|loops| vectorise(loops, breakdown)));
    findings
        .retain(|finding| finding.gain_s.is_some_and(|gain| breakdown.share(gain) >= LEAST_SHARE));
    findings.sort_by(|a, b| b.gain_s.unwrap_or(0.0).total_cmp(&a.gain_s.unwrap_or(0.0)));
    findings.extend(flags(figures));
    findings
}

/// `3.20 s of 12.00 s`.
fn part(seconds: f64, breakdown: &Breakdown) -> String {
    format!("{seconds:.2} s of {:.2} s", breakdown.whole_s)
}

/// The level whose factor of the balance is lowest, and where that is in words.
pub(crate) fn weakest_level(factors: [Option<f64>; 3]) -> Option<(&'static str, &'static str)> {
    let levels = [
        (factors[0]?, ("node", "between nodes")),
        (factors[1]?, ("process", "between processes")),
        (factors[2]?, ("thread", "between the threads of a process")),
    ];
    levels.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, level)| level)
}

fn imbalance(run: Run<'_>, figures: &Figures<'_>, diagnosis: &Diagnosis) -> Vec<Finding> {
    let breakdown = &diagnosis.breakdown;
    if !diagnosis.has_functions {
        let finding = weakest_level(figures.factors()).filter(|_| is_fair(run, figures)).map(
            |(level, place)| {
                let excess = part(breakdown.imbalance_s, breakdown);
                let advice = format!(
                    "Uneven work, mostly {place}, cost {excess}: spread it more evenly there."
                );
                Finding::new(Fault::Imbalance, level, breakdown.imbalance_s, advice)
            },
        );
        return Vec::from_iter(finding);
    }
    let mut families = BTreeMap::new();
    for culprit in &diagnosis.culprits {
        families
            .entry((&culprit.family, culprit.is_serial))
            .or_insert((0.0, &culprit.location))
            .0 += culprit.excess_s;
    }
    let workers = f64::from(run.workers);
    let finding = |((family, is_serial), (excess_s, location)): (
        (&String, bool),
        (f64, &Option<String>),
    )| {
        let (kind, advice) = if is_serial {
            let alone = part(excess_s * workers / (workers - 1.0), breakdown);
            (
                Fault::Serial,
                format!(
                    "One of {workers} workers ran it alone for {alone}: run it in parallel, or take it off the critical path."
                ),
            )
        } else {
            let excess = part(excess_s, breakdown);
            (
                Fault::Imbalance,
                format!(
                    "Waiting for the busiest worker to finish it took {excess}: spread its work more evenly."
                ),
            )
        };
        Finding { location: location.clone(), ..Finding::new(kind, family, excess_s, advice) }
    };
    families.into_iter().map(finding).collect()
}

fn runtime(run: Run<'_>, breakdown: &Breakdown) -> Vec<Finding> {
    let Some(waiting_s) = breakdown.waiting_s else { return Vec::new() };
    // Without categories, only a run with one kind of parallelism tells where it waited.
    let in_mpi_s = match breakdown.in_mpi_s {
        Some(seconds) => seconds,
        None if run.processes == 1 => 0.0,
        None if run.processes == run.workers => waiting_s,
        None => return Vec::new(),
    };
    let places = [
        (
            "MPI",
            "MPI",
            in_mpi_s,
            "send fewer or larger messages, overlap them with work, or use fewer ranks",
        ),
        (
            "threading",
            "the threading runtime",
            waiting_s - in_mpi_s,
            "use fewer threads, or give each parallel region more work",
        ),
    ];
    let finding = |(subject, place, seconds, step): (&str, &str, f64, &str)| {
        let advice = format!(
            "Even the busiest worker spent {} in {place}: {step}.",
            part(seconds, breakdown)
        );
        Finding::new(Fault::Runtime, subject, seconds, advice)
    };
    places.map(finding).into()
}

fn off_cpu(run: Run<'_>, figures: &Figures<'_>, breakdown: &Breakdown) -> Option<Finding> {
    let gain_s =
        breakdown.off_cpu_s.min(figures.idle_core_h? * 3600.0 / f64::from(figures.billed_cores?));
    let (workers, away) = (run.workers, part(breakdown.off_cpu_s, breakdown));
    let machine = || cores::logical_cpus(run.nodes, &sets::parse(figures.summary?));
    let shared =
        run.cpus_used.filter(|&cpus| cpus < workers && machine().is_none_or(|all| all > cpus));
    Some(match shared {
        Some(cpus) => {
            let cpus = counted(cpus as usize, "logical CPU");
            let advice = format!(
                "{workers} workers shared {cpus}, and the busiest was off its CPU for {away}: correct the CPU binding."
            );
            Finding::new(Fault::Binding, "", gain_s, advice)
        }
        None => {
            let advice = format!(
                "The busiest worker was off the CPU for {away}: look for I/O, sleeping, or a slow start or end."
            );
            Finding::new(Fault::Idle, "", gain_s, advice)
        }
    })
}

fn libraries(run: Run<'_>, figures: &Figures<'_>) -> impl Iterator<Item = Finding> {
    let libraries = [
        ("io", figures.io_pct, "input and output", "write less, or in larger pieces"),
        (
            "memory",
            figures.memory_pct,
            "allocating memory",
            "reuse buffers, or try another allocator",
        ),
        (
            "math",
            figures.math_pct,
            "the math library",
            "call it less often, or link a vector math library",
        ),
    ];
    libraries.into_iter().filter_map(move |(subject, percent, place, step)| {
        let percent = percent.filter(|percent| *percent >= LIBRARY_PCT)?;
        let seconds = run.mean_time_s * percent / 100.0;
        let advice =
            format!("{percent:.0}% of the time, {seconds:.2} s a worker, went to {place}: {step}.");
        Some(Finding::new(Fault::Library, subject, seconds, advice))
    })
}

fn vectorise(loops: &SlowLoops, breakdown: &Breakdown) -> Finding {
    let state = loops
        .vectorised_pct
        .1
        .map(|percent| format!(", is {percent:.0}% vectorised,"))
        .unwrap_or_default();
    let advice = format!(
        "The loop took {}{state} and could be up to {:.1} times as fast: see what keeps the compiler from using whole vectors.",
        part(loops.time_s, breakdown),
        loops.time_s / (loops.time_s - loops.gain_s)
    );
    Finding {
        location: loops.location.clone(),
        ..Finding::new(Fault::Vectorise, &loops.family, loops.gain_s, advice)
    }
}

/// Without recorded flags MAQAO fails its checks by default, which proves nothing.
fn flags(run: &Figures<'_>) -> impl Iterator<Item = Finding> {
    let checks = [
        ("optimization_level", "The build is not fully optimised", "compile with -O3"),
        (
            "architecture_options",
            "The build is not made for this processor",
            "compile with -march=native or its like",
        ),
        (
            "utilitary_options",
            "The build lacks what a profiler needs",
            "compile with -g and -fno-omit-frame-pointer",
        ),
    ];
    checks.into_iter().filter_map(move |(check, fault, step)| {
        let has_failed = run.failed_checks.unwrap_or("").split(',').any(|failed| failed == check)
            && run.compiler_flags.unwrap_or("").contains(" -");
        let level = Some(run.opt_level.unwrap_or(""))
            .filter(|level| check == "optimization_level" && !level.is_empty());
        (has_failed || level == Some("O0")).then(|| {
            let level = level.map(|level| format!(" (-{level})")).unwrap_or_default();
            Finding {
                gain_s: None,
                ..Finding::new(Fault::Flags, check, 0.0, format!("{fault}{level}: {step}."))
            }
        })
    })
}
