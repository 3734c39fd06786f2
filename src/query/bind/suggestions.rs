//! The columns that an unknown name may have been meant for.

use crate::schema::{LakeTable, Spec};
use itertools::Itertools;

const MOST_SUGGESTIONS: usize = 3;

/// A shorter word is the start of too many names to mean any of them.
const SHORTEST_PREFIX: usize = 3;

/// What the names of columns end in, for their unit.
const UNIT_SUFFIXES: [&str; 4] = ["_pct", "_s", "_h", "_core_h"];

/// Everyday words, and the columns that they stand for, the likeliest first. Spelling alone leads
/// astray for these: the name nearest to `time` is `user_time`, which is a percentage.
const EVERYDAY_WORDS: [(&str, &str); 26] = [
    (
        "time times runtime run_time duration elapsed seconds total_time exec_time execution_time \
        time_s speed slowest fastest",
        "sum_s max_s time_s elapsed_s process_time_s node_time_s wall_time_s max_time_s",
    ),
    ("walltime wallclock wall_clock", "wall_time_s"),
    ("cpu_time cputime", "time_s sum_s core_h mean_time_s"),
    (
        "cpu processor processors",
        "cpu_model cpus_used microarchitecture",
    ),
    (
        "cores core cpus ncores",
        "billed_cores cores_used cpus_used",
    ),
    (
        "machine machines system cluster",
        "machine_kind cpu_model hosts",
    ),
    ("host hostname node", "node hosts"),
    (
        "application applications apps program code binary",
        "app executable",
    ),
    ("name", "function app run_name"),
    ("id run", "run_id run_name"),
    ("date when timestamp", "run_date started_at"),
    (
        "rank ranks tasks ntasks procs nprocs np",
        "mpi_rank processes",
    ),
    (
        "cost core_hours corehours cpu_hours hours",
        "core_h wasted_core_h",
    ),
    ("waste wasted", "wasted_core_h idle_core_h wait_core_h"),
    ("imbalance load_imbalance", "imbalance_pct balance"),
    ("load_balance", "balance useful_balance"),
    ("efficiency", "parallel_efficiency balance"),
    ("mpi mpi_time communication", "mpi_s mpi_pct"),
    ("omp openmp omp_time", "omp_s omp_pct omp_num_threads"),
    ("optimization optimisation", "opt_level compiler_flags"),
    // No column holds these, but a tag may.
    ("user owner", ""),
    ("flags cflags", "compiler_flags opt_level"),
    ("command cmd args", "run_command mpi_command"),
    ("file path report", "location source"),
    ("pct percent share coverage", "time_pct"),
    (
        "vectorization vectorisation vectorized vectorised",
        "vectorised_pct speedup_if_fully_vectorised",
    ),
];

/// A name that a query can use, and what it holds.
pub(super) struct Suggestion {
    pub name: String,
    pub meaning: String,
}

/// How much a name is like the word that was typed, the most alike first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The same, but for a unit or a prefix such as `tag.`.
    Same,
    /// The word stands for it, at this place of the word's list.
    Synonym(usize),
    /// So many characters are mistyped.
    Typo(usize),
    /// The name begins with the word.
    Start,
    /// A later part of the name begins with the word.
    Part,
}

impl Suggestion {
    pub fn of_column(spec: &Spec) -> Self {
        Self {
            name: spec.name.to_owned(),
            meaning: short_meaning(spec.description()),
        }
    }
}

/// The first clause of a description, made to stand inside a sentence.
fn short_meaning(description: &str) -> String {
    let ends = [". ", ": ", "; ", ", such as", ", in ", ", so ", ", which"];
    let end = ends.iter().filter_map(|end| description.find(end)).min();
    let clause = description[..end.unwrap_or(description.len())].trim_end_matches('.');
    let first_word = clause.split(' ').next().unwrap_or("");
    let is_abbreviation = first_word.chars().skip(1).any(char::is_uppercase);
    if is_abbreviation {
        clause.to_owned()
    } else {
        clause.replacen(first_word, &first_word.to_lowercase(), 1)
    }
}

/// The columns that `word` stands for, if it is an everyday word.
fn columns_for(word: &str) -> Option<&'static str> {
    let (_, columns) = EVERYDAY_WORDS
        .iter()
        .find(|(words, _)| words.split(' ').contains(word))?;
    Some(columns)
}

/// `word` is in lower case.
fn likeness(word: &str, name: &str) -> Option<Likeness> {
    let name = name.to_lowercase();
    if let Some((_, key)) = name.split_once('.') {
        let key = key.trim_matches('"');
        if key == word {
            return Some(Likeness::Same);
        }
        return likeness_in_spelling(word, key);
    }
    match columns_for(word) {
        Some(columns) => {
            let place = columns.split(' ').position(|column| column == name)?;
            Some(Likeness::Synonym(place))
        }
        None => likeness_in_spelling(word, &name),
    }
}

fn likeness_in_spelling(word: &str, name: &str) -> Option<Likeness> {
    let ending = name.strip_prefix(word);
    if ending.is_some_and(|ending| UNIT_SUFFIXES.contains(&ending)) {
        return Some(Likeness::Same);
    }
    // One mistake in three characters still leaves a word recognisable.
    let most_edits = (word.len() / 3).max(1);
    if word.len().abs_diff(name.len()) <= most_edits {
        let edits = strsim::osa_distance(word, name);
        if edits <= most_edits && edits < word.len() {
            return Some(Likeness::Typo(edits));
        }
    }
    if word.len() < SHORTEST_PREFIX {
        None
    } else if ending.is_some() {
        Some(Likeness::Start)
    } else {
        name.contains(&format!("_{word}")).then_some(Likeness::Part)
    }
}

/// The few `candidates` that are most like `word`, the best first.
pub(super) fn likeliest(
    word: &str,
    candidates: impl IntoIterator<Item = Suggestion>,
) -> Vec<Suggestion> {
    let mut ranked: Vec<_> = candidates
        .into_iter()
        .filter_map(|candidate| Some((likeness(word, &candidate.name)?, candidate)))
        .collect();
    ranked.sort_by_key(|(likeness, candidate)| (*likeness, candidate.name.len()));
    // Beside a name that is clearly meant, those that are only spelled alike would distract.
    if let Some(&(best @ (Likeness::Same | Likeness::Synonym(_) | Likeness::Typo(_)), _)) =
        ranked.first()
    {
        ranked.retain(|(likeness, _)| *likeness <= best.max(Likeness::Synonym(usize::MAX)));
    }
    ranked
        .into_iter()
        .map(|(_, candidate)| candidate)
        .unique_by(|candidate| candidate.name.clone())
        .take(MOST_SUGGESTIONS)
        .collect()
}

/// The columns that a query about `table` can name.
pub(super) fn columns_of(table: LakeTable) -> impl Iterator<Item = Suggestion> {
    table.query_columns().into_iter().map(Suggestion::of_column)
}

/// `a`, `a or b`, `a, b or c`.
pub(super) fn alternatives(items: impl IntoIterator<Item = String>) -> String {
    let items = Vec::from_iter(items);
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The names, each with its meaning in brackets.
pub(super) fn offer(suggestions: &[Suggestion]) -> String {
    alternatives(
        suggestions
            .iter()
            .map(|Suggestion { name, meaning }| format!("`{name}` ({meaning})")),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_everyday_word_stands_for_columns_that_exist() {
        for (words, columns) in EVERYDAY_WORDS {
            for column in columns.split_whitespace() {
                let exists = |table: &LakeTable| table.column(column).is_some();
                assert!(LakeTable::ALL.iter().any(exists), "{column}, for {words}");
            }
        }
    }

    #[test]
    fn a_meaning_is_the_first_clause_of_its_description() {
        assert_eq!(short_meaning("Wall time: else this."), "wall time");
        assert_eq!(short_meaning("MAQAO's name, such as X."), "MAQAO's name");
        assert_eq!(short_meaning("Nodes observed."), "nodes observed");
    }
}
