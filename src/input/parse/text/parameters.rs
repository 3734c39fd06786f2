//! Splits parameters that a copy has run together: `Run Directory: .OMP_NUM_THREADS: 24OMP_…`.
//! A key ends at a colon; the hard part is where it begins.

use crate::input::parse::label::after;
use crate::input::parse::launch::{RUN_DIRECTORY, maqao_keys};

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
    maqao_keys().any(is_key) || FAMILIES.iter().any(|family| line.starts_with(family))
}

/// The text before the first key, and the pairs.
pub(super) fn split(line: &str, mut in_environment: bool) -> (&str, Vec<(String, &str)>) {
    let mut lead = line;
    let mut pairs: Vec<(String, &str)> = Vec::new();
    let mut value_start = 0;
    for (colon, _) in line.match_indices(':') {
        let before = &line[value_start..colon];
        let rest = &line[colon + 1..];
        let ends_key = rest.is_empty() || rest.starts_with(' ') || starts_with_key(rest);
        let Some(key) = key_ending(before, in_environment).filter(|_| ends_key) else {
            continue;
        };
        let value = before[..before.len() - key.len()].trim();
        match pairs.last_mut() {
            Some((_, previous_value)) => *previous_value = value,
            None => lead = value,
        }
        in_environment |= key == RUN_DIRECTORY;
        pairs.push((key, rest.trim_start()));
        value_start = colon + 1;
    }
    (lead, pairs)
}

/// The key that `text` ends with, in its usual letter case.
fn key_ending(text: &str, in_environment: bool) -> Option<String> {
    if let Some(key) = maqao_keys()
        .chain(STANDARD)
        .find(|key| ends_with_key(text, key))
    {
        return Some(key.to_owned());
    }
    let last_word = suffix_of(text, |c| c.is_ascii_alphanumeric() || c == '_');
    let variable = variable_of_family(text, last_word);
    if variable.is_some() || !in_environment {
        return variable;
    }
    variable_in_capitals(text, last_word)
}

/// `MY_OMP_PLACES` does not end with the key `OMP_PLACES`.
fn ends_with_key(text: &str, key: &str) -> bool {
    let start = text.len().checked_sub(key.len());
    let Some((before, end)) = start.and_then(|start| text.split_at_checked(start)) else {
        return false;
    };
    end.eq_ignore_ascii_case(key) && !(key.contains('_') && before.ends_with('_'))
}

/// The longest end of `text` whose characters all pass `is_allowed`.
fn suffix_of(text: &str, is_allowed: impl Fn(char) -> bool) -> &str {
    &text[text.trim_end_matches(is_allowed).len()..]
}

/// The end of `last_word` from the last of the [`FAMILIES`] in it.
fn variable_of_family(text: &str, last_word: &str) -> Option<String> {
    // A name can end in lower case, as `OMPI_MCA_btl` does, or all of the text can be in it.
    let name = if text.contains(|c: char| c.is_ascii_uppercase()) {
        last_word.to_owned()
    } else {
        last_word.to_ascii_uppercase()
    };
    let prefixes = FAMILIES.iter().filter_map(|family| {
        let start = name.rfind(family)?;
        // In lower case, a prefix as short as `ld_` is often the end of another word.
        let is_doubtful = family.len() <= 3 && name != last_word && start > 0;
        let is_inside_name = name[..start].ends_with('_');
        (!is_doubtful && !is_inside_name).then_some(start..start + family.len())
    });
    // The last family wins, and of `GOMP_` and `OMP_` the longer.
    let prefix = prefixes.max_by_key(|prefix| (prefix.end, prefix.len()))?;
    Some(name[prefix.start..].to_owned())
}

/// The capitals that `last_word` ends with, without a value such as `TRUE` before them.
fn variable_in_capitals(text: &str, last_word: &str) -> Option<String> {
    let capitals = suffix_of(last_word, |c| !c.is_ascii_lowercase());
    let mut name = capitals.trim_start_matches(|c: char| !c.is_ascii_uppercase());
    let follows_key_directly = name.len() < text.len() && name == text.trim_start();
    if follows_key_directly {
        let after_value = WORDS.iter().find_map(|value| name.strip_prefix(value));
        name = after_value
            .filter(|rest| !rest.starts_with('_'))
            .unwrap_or(name);
    }
    (name.len() >= 2).then(|| name.to_owned())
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
