//! Splits parameters that a copy has run together: `Run Directory: .OMP_NUM_THREADS: 24OMP_…`.
//! A key ends at a colon; the hard part is where it begins.

use crate::input::parse::label::after;
use crate::input::parse::launch::{RUN_DIRECTORY, own_keys};

/// OpenMP's own variables, which are certain even after a value in capitals.
const STANDARD: [&str; 12] = [
    "OMP_NUM_THREADS",
    "OMP_PLACES",
    "OMP_PROC_BIND",
    "OMP_WAIT_POLICY",
    "OMP_SCHEDULE",
    "OMP_DYNAMIC",
    "OMP_NESTED",
    "OMP_MAX_ACTIVE_LEVELS",
    "OMP_THREAD_LIMIT",
    "OMP_DISPLAY_ENV",
    "OMP_DISPLAY_AFFINITY",
    "OMP_AFFINITY_FORMAT",
];

const FAMILIES: [&str; 14] = [
    "GOMP_",
    "OMP_",
    "KMP_",
    "I_MPI_",
    "OMPI_",
    "MPICH_",
    "MV2_",
    "MKL_",
    "OPENBLAS_",
    "BLIS_",
    "UCX_",
    "SLURM_",
    "CUDA_",
    "LD_",
];

/// Values in capitals that an unknown variable's name may follow.
const WORDS: [&str; 6] = ["TRUE", "FALSE", "ACTIVE", "PASSIVE", "CLOSE", "SPREAD"];

pub(super) fn starts_with_key(line: &str) -> bool {
    let is_key = |key| after(line, key).is_some_and(|rest| rest.starts_with(':'));
    own_keys().any(is_key) || FAMILIES.iter().any(|family| line.starts_with(family))
}

/// The text before the first key, and the pairs.
pub(super) fn split(line: &str, mut in_environment: bool) -> (&str, Vec<(String, &str)>) {
    let mut lead = line;
    let mut pairs: Vec<(String, &str)> = Vec::new();
    let mut value_start = 0;
    for (colon, _) in line.match_indices(':') {
        let (before, rest) = (&line[value_start..colon], &line[colon + 1..]);
        let ends_key = rest.is_empty() || rest.starts_with(' ') || starts_with_key(rest);
        let Some(key) = key_ending(before, in_environment).filter(|_| ends_key) else {
            continue;
        };
        let value = before[..before.len() - key.len()].trim();
        *pairs.last_mut().map_or(&mut lead, |(_, value)| value) = value;
        in_environment |= key == RUN_DIRECTORY;
        pairs.push((key, rest.trim_start()));
        value_start = colon + 1;
    }
    (lead, pairs)
}

/// The key that `text` ends with, in its usual letter case.
fn key_ending(text: &str, in_environment: bool) -> Option<String> {
    let ends_with = |key: &&str| {
        let start = text
            .len()
            .checked_sub(key.len())
            .and_then(|start| text.split_at_checked(start));
        start.is_some_and(|(before, end)| {
            end.eq_ignore_ascii_case(key) && !(key.contains('_') && before.ends_with('_'))
        })
    };
    if let Some(key) = own_keys().chain(STANDARD).find(ends_with) {
        return Some(key.to_owned());
    }
    let word = &text[text
        .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_')
        .len()..];
    // A name can end in lower case, as `OMPI_MCA_btl` does, or all of the text can.
    let name = if text.contains(|c: char| c.is_ascii_uppercase()) {
        word.to_owned()
    } else {
        word.to_ascii_uppercase()
    };
    let families = FAMILIES.iter().filter_map(|family| {
        let is_short = family.len() <= 3 && name != word;
        name.rfind(family)
            .filter(|&at| !name[..at].ends_with('_') && (!is_short || at == 0))
            .map(|at| (at + family.len(), at))
    });
    // The last family wins, and of `GOMP_` and `OMP_` the longer.
    if let Some((_, at)) = families.max_by_key(|&(end, at)| (end, std::cmp::Reverse(at))) {
        return Some(name[at..].to_owned());
    }
    let capitals = &word[word
        .trim_end_matches(|c: char| !c.is_ascii_lowercase())
        .len()..];
    let mut name = capitals.trim_start_matches(|c: char| !c.is_ascii_uppercase());
    if name.len() < text.len() && name == text.trim_start() {
        let value = WORDS.iter().find_map(|value| name.strip_prefix(value));
        name = value.filter(|rest| !rest.starts_with('_')).unwrap_or(name);
    }
    (in_environment && name.len() >= 2).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    fn split(line: &str) -> Vec<String> {
        super::split(line, false)
            .1
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect()
    }

    #[test]
    fn keys_are_found_after_any_value() {
        assert_eq!(
            split(
                "Run Directory: /x/AMGOMP_NUM_THREADS: 24OMP_PROC_BIND: TRUEMY_VAR: aGOMP_SPINCOUNT: 4KMP_X:"
            ),
            [
                "Run Directory=/x/AMG",
                "OMP_NUM_THREADS=24",
                "OMP_PROC_BIND=TRUE",
                "MY_VAR=a",
                "GOMP_SPINCOUNT=4",
                "KMP_X="
            ]
        );
        assert_eq!(
            split("Run Directory: .MY_OMP_MODE: onOMPI_MCA_btl: self"),
            ["Run Directory=.", "MY_OMP_MODE=on", "OMPI_MCA_btl=self"]
        );
    }

    #[test]
    fn colons_in_commands_are_no_keys() {
        assert_eq!(
            split(
                "Run Command: a -t NOTE: xMPI Command:Dataset: Run Directory: node:PE=<OMP_NUM_THREADS>"
            ),
            [
                "Run Command=a -t NOTE: x",
                "MPI Command=",
                "Dataset=",
                "Run Directory=node:PE=<OMP_NUM_THREADS>"
            ]
        );
    }
}
