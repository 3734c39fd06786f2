//! The facts of a run that follow from its others. They are derived whenever a run is stored or
//! read, so that a lake of an older format has them too.

use crate::schema::RunFacts;
use std::collections::BTreeSet;

/// The columns that [`fill`] sets.
pub(super) const COLUMNS: [&str; 1] = ["machine_kind"];

pub(crate) fn fill(facts: &mut RunFacts) {
    facts.machine_kind =
        Some(facts.cpu_model.clone().unwrap_or_else(|| without_digits(&facts.hosts)));
}

/// `cn,gpu` for `cn01,cn02,gpu7`.
fn without_digits(hosts: &str) -> String {
    let names: BTreeSet<_> =
        hosts.split(',').map(|host| host.replace(|c: char| c.is_ascii_digit(), "")).collect();
    Vec::from_iter(names).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_of_one_kind_share_a_name() {
        assert_eq!(without_digits("cn01,cn02,r3gpu7.site"), "cn,rgpu.site");
    }
}
