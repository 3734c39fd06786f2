//! Open sets of text: a column holds a JSON object, and queries read its members as `tag.NAME`.

use std::collections::BTreeMap;

pub(crate) type Members = BTreeMap<String, String>;

/// A column of JSON objects, and the prefix that reads its members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Set {
    pub prefix: &'static str,
    pub column: &'static str,
}

pub(crate) const SETS: [Set; 3] = [
    Set { prefix: "tag", column: "tags" },
    Set { prefix: "param", column: "params" },
    Set { prefix: "summary", column: "summary" },
];

/// Anything but an object of texts has no members.
pub(crate) fn parse(object: &str) -> Members {
    serde_json::from_str(object).unwrap_or_default()
}

/// An empty set is null.
pub(crate) fn to_cell(members: &Members) -> Option<String> {
    if members.is_empty() {
        return None;
    }
    serde_json::to_string(members).ok()
}

/// The members of `summary` that describe the machine, and not the run's outcome, with their rows
/// in index.html.
pub(crate) const SYSTEM_FACTS: [(&str, &[&str]); 10] = [
    ("os_version", &["OS Version"]),
    ("cores", &["Number of Cores"]),
    ("cache_size", &["Cache Size"]),
    ("frequency_governor", &["Frequency Governor"]),
    ("frequency_driver", &["Frequency Driver"]),
    ("huge_pages", &["Huge Pages"]),
    ("sockets", &["Number of sockets"]),
    ("cores_per_socket", &["Number of cores per socket"]),
    ("hyperthreading", &["Hyperthreading"]),
    ("maximal_frequency", &["Maximal Frequency"]),
];
