//! summary_0.json and summary_1.json: MAQAO's checks of a run.

use super::{Unusable, json};
use serde::Deserialize;

#[derive(Deserialize)]
struct File {
    report: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    status: String,
}

pub(crate) struct Check {
    /// The name has no prefix such as `lvl0_`.
    pub name: String,
    pub has_failed: bool,
}

pub(crate) fn read(text: &str) -> Result<Vec<Check>, Unusable> {
    let check = |Entry { name, status }| {
        let bare = name.strip_prefix("lvl").and_then(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
                .strip_prefix('_')
        });
        Check {
            name: bare.unwrap_or(&name).replace(',', " "),
            has_failed: status == "bad",
        }
    };
    Ok(json::<File>(text)?.report.into_iter().map(check).collect())
}

/// The column `failed_checks`.
pub(crate) fn failed(checks: &[Check]) -> Option<String> {
    let mut names: Vec<_> = checks
        .iter()
        .filter(|check| check.has_failed)
        .map(|check| check.name.as_str())
        .collect();
    names.sort_unstable();
    names.dedup();
    (!checks.is_empty()).then(|| names.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_checks_are_sorted_and_none_is_not_unknown() {
        let failed_in = |entries: &str| {
            failed(&read(&format!(r#"{{"report": [{entries}]}}"#)).expect("checks"))
        };
        let entry = |name, status| format!(r#"{{"name": "{name}", "status": "{status}"}}"#);
        let three = [
            entry("lvl0_z", "bad"),
            entry("lvl1_b", "warning"),
            entry("lvl12_a", "bad"),
        ];
        assert_eq!(failed_in(&three.join(",")).as_deref(), Some("a,z"));
        assert_eq!(
            (failed_in(&three[1]).as_deref(), failed_in("")),
            (Some(""), None)
        );
    }
}
