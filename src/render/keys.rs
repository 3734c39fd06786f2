//! The columns that tell one group of runs from another, in tables and in titles.

use crate::analysis::differences::extra_words;
use crate::analysis::groups::{self, key, text};
use crate::analysis::run::RunRow;
use crate::base::text::{fixed, shortened};
use crate::model::derived;
use crate::schema::RunFacts;
use crate::stats::Sample;
use crate::table::{Table, Tabulator};
use foldhash::HashMap;

/// Of a value that is longer than this, a title has only the words that set it apart.
const LONG_VALUE: usize = 44;
/// A series is set against this many others to find what tells it apart. That keeps the work linear.
const MOST_OTHERS: usize = 50;

impl<'a, T> Tabulator<'a, T> {
    /// Adds `columns` of the table `runs`, from the run that stands for each item.
    pub(super) fn keys<'r>(
        mut self,
        runs: &Table,
        columns: &[String],
        run_of: impl Fn(&'a T) -> &'r RunRow<'r>,
    ) -> Self {
        for heading in columns.iter().filter_map(|name| runs.heading(name)) {
            self = self.values(heading, |item| run_of(item).value(&heading.name));
        }
        self
    }

    /// Adds `run_directory`, which is null unless it tells one problem from another.
    pub(super) fn directory<'r>(self, run_of: impl Fn(&'a T) -> &'r RunRow<'r>) -> Self {
        self.column("run_directory", |item| {
            let run = run_of(item);
            run.problem_directory.and(run.directory())
        })
    }
}

/// Columns, divided by whether some runs differ in them.
pub(super) struct DividedKeys {
    pub varying: Vec<String>,
    pub shared: Vec<String>,
}

impl DividedKeys {
    pub fn new(runs: &[&RunRow<'_>], columns: &[String]) -> Self {
        let (shared, varying) = columns.iter().cloned().partition(|column| {
            runs.array_windows()
                .all(|[a, b]| key(a, &[column]) == key(b, &[column]))
        });
        Self { varying, shared }
    }

    /// Puts these columns first among the varying ones, even if all runs share them.
    pub fn always_showing(mut self, columns: &[&str]) -> Self {
        let is_named = |column: &mut String| columns.contains(&column.as_str());
        let mut first: Vec<_> = self.shared.extract_if(.., is_named).collect();
        first.append(&mut self.varying);
        self.varying = first;
        self
    }
}

/// A phrase such as `, with workers 8`. It is empty if the run has none of the `columns`.
pub(super) fn with_values(run: &RunRow<'_>, columns: &[String]) -> String {
    match groups::described(run, columns) {
        values if values.is_empty() => values,
        values => format!(", with {values}"),
    }
}

/// The title of each series, from the runs that stand for them. No two titles are equal.
pub(super) fn titles(firsts: &[&RunRow<'_>], columns: &[String]) -> Vec<String> {
    let mut by_app = HashMap::<_, Vec<_>>::default();
    for &run in firsts {
        by_app.entry(run.app).or_default().push(run);
    }
    let mut counts = HashMap::default();
    let mut titles = Vec::new();
    for run in firsts {
        let title = title(run, &by_app[run.app], columns);
        let count = counts.entry(title.clone()).or_insert(0);
        *count += 1;
        titles.push(match count {
            1 => title,
            _ => format!("{title} ({count})"),
        });
    }
    titles
}

/// The app of `run`, and what tells its series from the `others` of that app.
fn title(run: &RunRow<'_>, others: &[&RunRow<'_>], columns: &[String]) -> String {
    let mut parts = vec![run.app.to_owned()];
    for column in columns.iter().filter(|column| *column != "app") {
        let value = text(run, column);
        let rivals: Vec<_> = others
            .iter()
            .take(MOST_OTHERS)
            .map(|other| text(other, column))
            .filter(|other| *other != value)
            .map(Option::unwrap_or_default)
            .collect();
        if rivals.is_empty() {
            continue;
        }
        parts.push(match value {
            None => format!("no {column}"),
            Some(_) if column == "hosts" && run.is_pooled => "several hosts".to_owned(),
            // Names explain themselves, but numbers and tags do not.
            Some(value) if column.contains('.') || value.parse::<f64>().is_ok() => {
                format!("{column} {}", shortened(&value, LONG_VALUE))
            }
            Some(value) if column == "compiler_flags" => build_name(&value, &rivals),
            Some(value) if value.len() > LONG_VALUE => distinguishing_words(&value, &rivals),
            Some(value) => value,
        });
    }
    parts.join(", ")
}

/// The compiler, its version and its level of optimisation, as in `gcc 13.2.0 -O3`.
fn compiler_name(flags: &str) -> String {
    let mut facts = RunFacts {
        compiler_flags: Some(flags.to_owned()),
        ..RunFacts::default()
    };
    derived::fill(&mut facts);
    let level = facts.opt_level.map(|level| format!("-{level}"));
    let parts = [facts.compiler, facts.compiler_version, level];
    itertools::join(parts.into_iter().flatten(), " ")
}

/// The compiler's name, and the flags that tell this build from rivals with the same name.
fn build_name(flags: &str, rivals: &[String]) -> String {
    let name = compiler_name(flags);
    let mut namesakes = rivals.to_vec();
    namesakes.retain(|rival| name.is_empty() || compiler_name(rival) == name);
    if namesakes.is_empty() {
        return name;
    }
    let full_name = format!("{name} {}", distinguishing_words(flags, &namesakes));
    full_name.trim_start().to_owned()
}

/// The words of `value` that one of its `rivals` lacks, or else those that it lacks itself.
fn distinguishing_words(value: &str, rivals: &[String]) -> String {
    let is_in = |text: &str, word: &str| text.split_whitespace().any(|other| other == word);
    let words: Vec<_> = value
        .split_whitespace()
        .filter(|word| rivals.iter().any(|rival| !is_in(rival, word)))
        .collect();
    if words.is_empty() {
        let missing = extra_words(&rivals[0], value);
        return format!("without {}", first_words(missing.split(' ').collect()));
    }
    first_words(words)
}

/// Versions and levels of optimisation say most, so they come first.
fn first_words(mut words: Vec<&str>) -> String {
    const MOST_WORDS: usize = 3;
    const LONGEST_WORD: usize = 24;
    words.sort_by_key(|word| {
        !word.starts_with(|first: char| first.is_ascii_digit()) && !word.starts_with("-O")
    });
    let shown = words.iter().take(MOST_WORDS);
    let text = itertools::join(shown.map(|word| shortened(word, LONGEST_WORD)), " ");
    if words.len() > MOST_WORDS {
        text + " …"
    } else {
        text
    }
}

/// As in `8.50–8.61`. A single number has no range.
pub(super) fn range(sample: &Sample, decimals: usize) -> Option<String> {
    let [low, high] = [sample.min(), sample.max()].map(|end| fixed(end, decimals));
    (sample.count() > 1).then(|| format!("{low}–{high}"))
}

/// The values of `columns` in `run`, as the name of its group: `ocean, no tag.site`.
pub(super) fn group_name(run: &RunRow<'_>, columns: &[String]) -> String {
    let values = columns
        .iter()
        .map(|column| text(run, column).unwrap_or_else(|| format!("no {column}")));
    itertools::join(values, ", ")
}
