//! Open sets of text: a column holds a JSON object, and queries read its members as `tag.NAME`.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub(crate) type Members = BTreeMap<String, String>;

/// A column of JSON objects, and the prefix that reads its members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Set {
    pub prefix: &'static str,
    pub column: &'static str,
}

pub(crate) const SETS: [Set; 3] = [
    Set {
        prefix: "tag",
        column: "tags",
    },
    Set {
        prefix: "param",
        column: "params",
    },
    Set {
        prefix: "summary",
        column: "summary",
    },
];

/// Anything but an object of texts has no members.
pub(crate) fn parse(object: &str) -> Members {
    serde_json::from_str(object).unwrap_or_default()
}

/// One member of an object; `None` if it is missing or empty.
pub(crate) fn member(object: &str, key: &str) -> Option<String> {
    let may_be_there = object.contains(key) || object.contains('\\');
    if !may_be_there {
        return None;
    }
    parse(object).remove(key).filter(|value| !value.is_empty())
}

/// The spelling that a value shares with all that equal it. A number without a point is that
/// number, so `007` is `7`. With a point it may be a version, and is equal only as spelled.
pub(crate) fn canonical(value: &str) -> Cow<'_, str> {
    match (value.parse::<i128>(), value.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string().into(),
        (_, Ok(number)) if number.is_finite() && !value.contains('.') => match number.fract() {
            0.0 => number.to_string().into(),
            _ => format!("{number:e}").into(),
        },
        _ => value.into(),
    }
}

/// An empty set is null.
pub(crate) fn to_cell(members: &Members) -> Option<String> {
    if members.is_empty() {
        return None;
    }
    serde_json::to_string(members).ok()
}

/// A member of `summary`, and where MAQAO states it.
pub(crate) struct Fact {
    pub name: &'static str,
    /// The titles of its row in index.html, over all versions.
    pub titles: &'static [&'static str],
    /// Its name in local_vars.csv or global_metrics.csv.
    pub variable: &'static str,
}

const fn fact(name: &'static str, titles: &'static [&'static str], variable: &'static str) -> Fact {
    Fact {
        name,
        titles,
        variable,
    }
}

/// The members of `summary` that describe the machine, and not the run's outcome.
pub(crate) const SYSTEM_FACTS: [Fact; 11] = [
    fact("os_version", &["OS Version"], "os_version"),
    fact("cores", &["Number of Cores"], "cpui_cpu_cores"),
    fact("cache_size", &["Cache Size"], "cpui_cache_size"),
    fact(
        "frequency_governor",
        &["Frequency Governor"],
        "scaling_governor",
    ),
    fact(
        "frequency_driver",
        &["Frequency Driver"],
        "driver_frequency",
    ),
    fact("huge_pages", &["Huge Pages"], "huge_pages"),
    fact("sockets", &["Number of sockets"], "sockets"),
    fact(
        "cores_per_socket",
        &["Number of cores per socket"],
        "cores_per_socket",
    ),
    fact("threads_per_core", &[], "threads_per_core"),
    fact("hyperthreading", &["Hyperthreading"], ""),
    fact("maximal_frequency", &["Maximal Frequency"], ""),
];

/// The members of `summary` that are numbers. Each is also a column of `runs`.
pub(crate) const FIGURES: [Fact; 10] = [
    fact(
        "speedup_if_fully_vectorised",
        &["Fully Vectorised"],
        "speedup_if_fully_vectorised",
    ),
    fact(
        "speedup_if_fp_vectorised",
        &["FP Vectorised"],
        "speedup_if_fp_vect",
    ),
    fact(
        "speedup_if_perfect_runtime",
        &[
            "Perfect OpenMP + MPI + Pthread",
            "Perfect OpenMP/MPI/Pthread/TBB",
        ],
        "speedup_if_perfect_MPI_OMP_PTHREAD",
    ),
    fact(
        "speedup_if_perfect_runtime_and_balance",
        &[
            "Perfect OpenMP + MPI + Pthread + Perfect Load Distribution",
            "Perfect OpenMP/MPI/Pthread/TBB + Perfect Load Distribution",
        ],
        "speedup_if_perfect_MPI_OMP_PTHREAD_LOAD_DISTRIBUTION",
    ),
    fact(
        "array_access_efficiency",
        &["Array Access Efficiency (%)"],
        "array_access_efficiency",
    ),
    fact("user_time", &["Time in user code (%)"], "user_time"),
    fact(
        "loops_time",
        &["Time in analyzed loops (%)", "Time in loops (%)"],
        "loops_time",
    ),
    fact(
        "compilation_options",
        &["Compilation Options Score (%)"],
        "compilation_options",
    ),
    fact(
        "affinity_stability",
        &["Affinity Stability (%)"],
        "affinity_stability",
    ),
    fact("activity_ratio", &["Activity Ratio (%)"], "activity_ratio"),
];

pub(crate) const LOCAL_TIME: Fact = fact("local_time", &["Timestamp"], "timestamp");

/// The member of `summary` that ovq derives, for a run whose threads do not state their waiting.
pub(crate) const FUNCTION_WAIT: &str = "function_wait_s";

/// Every member of `summary` that MAQAO states.
pub(crate) fn summary_facts() -> impl Iterator<Item = &'static Fact> {
    SYSTEM_FACTS.iter().chain(&FIGURES).chain([&LOCAL_TIME])
}

impl Set {
    /// The name by which a query reads a member, such as `tag.branch`.
    pub fn member_name(self, key: &str) -> String {
        format!("{}.{key}", self.prefix)
    }

    /// The set and the key in such a name.
    pub fn of_member(name: &str) -> Option<(Self, &str)> {
        let (prefix, key) = name.split_once('.')?;
        Some((SETS.into_iter().find(|set| set.prefix == prefix)?, key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_without_a_point_are_equal_however_they_are_spelled() {
        for (a, b) in [
            ("007", "7"),
            ("1e3", "1000"),
            ("1e-06", "1E-6"),
            ("+0", "0"),
        ] {
            assert_eq!(canonical(a), canonical(b));
        }
        for (a, b) in [
            ("1.10", "1.1"),
            ("7.0", "7"),
            ("9007199254740993", "9007199254740992"),
        ] {
            assert_ne!(canonical(a), canonical(b));
        }
    }

    #[test]
    fn a_member_is_found_by_its_key_alone() {
        let object = r#"{"a":"b","c":"","d\"":"e"}"#;
        let found = ["a", "b", "c", "d\""].map(|key| member(object, key));
        assert_eq!(found, [Some("b".into()), None, None, Some("e".into())]);
    }
}
