//! All that follows from a run's other facts. It is derived here whenever a run is read, merged or
//! stored, so that every way into a lake, and every older format, gives the same rows. That is also
//! where secrets are masked.

use super::{Run, compiler, helpers, labels, profile, program, secrets};
use crate::schema::{Metrics, RunFacts};
use std::collections::BTreeSet;

/// The columns of a run that [`fill`] sets.
pub(super) const COLUMNS: [&str; 3] = ["machine_kind", "opt_level", "compiler_version"];

/// The columns of functions and loops that a part of an older format can derive.
pub(crate) const PROFILE_COLUMNS: [&str; 1] = ["time_pct"];

/// Derives everything but the metrics, which follow from the result. It can be repeated.
pub(crate) fn complete(run: &mut Run) {
    fill(&mut run.facts);
    helpers::find_more(run);
    profile::price_loops(run);
    profile::note_waiting(run);
}

/// Whether [`complete`] could change more of a stored run than [`fill`] does. Reading the threads
/// of every run would make each question on a large lake of an older format take minutes.
pub(crate) fn needs_threads(facts: &RunFacts, stored: &Metrics) -> bool {
    helpers::may_have_more(facts, stored) || profile::lacks_note_of_waiting(facts, stored)
}

/// The columns of `runs` that [`needs_threads`] looks at.
pub(crate) const TELLTALE_COLUMNS: [&str; 9] = [
    "workers",
    "processes",
    "min_time_s",
    "max_time_s",
    "app",
    "executable",
    "experiment_name",
    "wait_pct",
    "wait_core_h",
];

/// The columns from which [`fill`] computes the column `name`.
pub(crate) fn inputs_of(name: &str) -> Vec<&str> {
    match name {
        "app" | "app_source" => vec!["app", "app_source", "run_command"],
        "compiler" | "compiler_version" | "opt_level" => vec!["compiler", "compiler_flags"],
        "machine_kind" => vec!["cpu_model", "hosts"],
        _ => vec![name],
    }
}

/// Derives what needs no threads.
pub(crate) fn fill(facts: &mut RunFacts) {
    secrets::mask(facts);
    labels::drop_references(facts);
    program::see_past_launcher(facts);
    let producer = facts.compiler_flags.as_deref();
    if let Some(family) = producer.and_then(compiler::of_producer) {
        facts.compiler = Some(family.to_owned());
    }
    facts.machine_kind = match &facts.cpu_model {
        Some(model) => Some(model.clone()),
        None => Some(without_digits(&facts.hosts)),
    };
    facts.opt_level = producer.and_then(opt_level);
    facts.compiler_version = producer
        .and_then(|producer| version(producer, facts.compiler.as_deref()))
        .map(str::to_owned);
}

/// The last `-O` flag of a producer string, without its dash.
fn opt_level(producer: &str) -> Option<String> {
    let words = producer.split_whitespace().rev();
    let mut levels = words.filter_map(|word| word.trim_matches(['\'', '"']).strip_prefix("-O"));
    let is_level = |level: &&str| {
        ["fast", "s", "g", "z"].contains(level) || level.bytes().all(|byte| byte.is_ascii_digit())
    };
    levels
        .find(is_level)
        .map(|level| format!("O{}", if level.is_empty() { "1" } else { level }))
}

/// The `13.2.0` that `text` starts with.
fn dotted_number(text: &str) -> Option<&str> {
    let number = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?
        .trim_end_matches('.');
    (number.contains('.') && !number.starts_with('.')).then_some(number)
}

/// The compiler's own version in its producer string.
fn version<'a>(producer: &'a str, compiler: Option<&str>) -> Option<&'a str> {
    if compiler == Some("aocc") {
        // Its Flang states the version only in its paths.
        let marks = ["AOCC_", "AOCC.LLVM.", "aocc-compiler-", "aocc-", "aocc/"];
        return marks
            .iter()
            .flat_map(|mark| producer.split(mark).skip(1))
            .find_map(dotted_number);
    }
    if let Some((_, release)) = producer
        .split_once("roc-")
        .filter(|_| compiler == Some("rocm"))
    {
        return dotted_number(release);
    }
    // icx first names the clang that it is based on.
    let past_base = producer
        .split_once("Compiler")
        .filter(|_| compiler == Some("icx"));
    let name = past_base.map_or(producer, |(_, rest)| rest);
    let is_flag = |word: &&str| word.len() > 1 && word.starts_with(['-', '/', '\'']);
    name.split_whitespace()
        .take_while(|word| !is_flag(word))
        .find_map(dotted_number)
}

/// `cn,gpu` for `cn01,cn02,gpu7`.
fn without_digits(hosts: &str) -> String {
    let names: BTreeSet<_> = hosts
        .split(',')
        .map(|host| host.replace(|c: char| c.is_ascii_digit(), ""))
        .collect();
    Vec::from_iter(names).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn producers_give_their_version_and_level() {
        for (compiler, producer, expected) in [
            (
                "gcc",
                "GNU C++11 14.2.1 20250207 -O3 -Wl,-O1 -Ofast -g",
                (Some("14.2.1"), Some("Ofast")),
            ),
            (
                "gcc",
                "GNU Fortran2008 9.4.0 -O",
                (Some("9.4.0"), Some("O1")),
            ),
            (
                "aocc",
                "AMD clang version 16.0.3 (CLANG: AOCC_4.2.0-Build#89)",
                (Some("4.2.0"), None),
            ),
            (
                "aocc",
                "F90 Flang - 1.5 2017-05-01 '+flang -O2 -I/sw/aocc-5.0.0/include'",
                (Some("5.0.0"), Some("O2")),
            ),
            (
                "icx",
                "clang 17.0 based Intel(R) oneAPI DPC++/C++ Compiler 2024.0.2 (2024.0.2.1) -O0",
                (Some("2024.0.2"), Some("O0")),
            ),
            ("icx", "Intel(R) Fortran 24.0-1238", (Some("24.0"), None)),
        ] {
            assert_eq!(
                (
                    version(producer, Some(compiler)),
                    opt_level(producer).as_deref()
                ),
                expected
            );
        }
    }

    #[test]
    fn each_column_follows_from_its_listed_inputs() {
        use crate::schema::Record;
        let stored = RunFacts {
            app: "mpirun".into(),
            app_source: "title".into(),
            run_command: Some("mpirun -n 4 ./mg --token=abc".into()),
            compiler_flags: Some("GNU C17 13.2.0 -O2".into()),
            hosts: "cn1,cn2".into(),
            ..Default::default()
        };
        let mut whole = stored.clone();
        fill(&mut whole);
        for column in RunFacts::COLUMNS {
            let inputs = inputs_of(column.spec.name);
            let mut partial = RunFacts::default();
            for input in RunFacts::COLUMNS {
                if inputs.contains(&input.spec.name) {
                    (input.set)(&mut partial, (input.get)(&stored));
                }
            }
            fill(&mut partial);
            assert_eq!(
                (column.get)(&partial),
                (column.get)(&whole),
                "{}",
                column.spec.name
            );
        }
    }

    #[test]
    fn hosts_of_one_kind_share_a_name() {
        assert_eq!(without_digits("cn01,cn02,r3gpu7.site"), "cn,rgpu.site");
    }
}
