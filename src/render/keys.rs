//! The columns that tell one group of runs from another, in tables and in titles.

use crate::analysis::differences::extra_words;
use crate::analysis::groups::{self, key, text};
use crate::analysis::run::RunRow;
use crate::base::text::{fixed, shortened};
use crate::model::derived;
use crate::schema::RunFacts;
use crate::stats::Sample;
use crate::table::{Table, Tabulator};

impl<'a, T> Tabulator<'a, T> {
    /// Adds `columns` of `runs`, from the run that stands for each item.
    pub(super) fn keys<'r>(
        self,
        runs: &Table,
        columns: &[String],
        run_of: impl Fn(&'a T) -> &'r RunRow<'r>,
    ) -> Self {
        let headings = columns.iter().filter_map(|name| runs.heading(name));
        headings.fold(self, |table, key| {
            table.values(key, |item| run_of(item).value(&key.name))
        })
    }

    /// Adds `run_directory`, which is null unless it tells one problem from another.
    pub(super) fn directory<'r>(self, run_of: impl Fn(&'a T) -> &'r RunRow<'r>) -> Self {
        self.column("run_directory", |item| {
            let run = run_of(item);
            run.problem_directory.and(run.run_directory)
        })
    }
}

/// The `columns` in which `runs` differ, and those in which they agree.
pub(super) fn varying_and_shared(
    runs: &[&RunRow<'_>],
    columns: &[String],
) -> (Vec<String>, Vec<String>) {
    columns.iter().cloned().partition(|column| {
        let first = runs.first().map(|&run| key(run, &[column]));
        runs.iter().any(|&run| Some(key(run, &[column])) != first)
    })
}

/// The app of `run`, and what tells its series from the `others` of that app. Of a long value,
/// such as a compiler's flags, that is only the words that some other lacks.
pub(super) fn title(run: &RunRow<'_>, others: &[&RunRow<'_>], columns: &[String]) -> String {
    const LONG: usize = 44;
    /// Enough to find what tells a series apart, and keeps the work linear.
    const MOST_OTHERS: usize = 50;
    let mut parts = vec![run.app.to_owned()];
    for column in columns.iter().filter(|column| *column != "app") {
        let own = text(run, column);
        let values = others
            .iter()
            .take(MOST_OTHERS)
            .map(|&other| text(other, column));
        let rivals: Vec<_> = values
            .filter(|other| *other != own)
            .map(Option::unwrap_or_default)
            .collect();
        if rivals.is_empty() {
            continue;
        }
        parts.push(match own {
            None => format!("no {column}"),
            Some(_) if column == "hosts" && run.is_pooled => "several hosts".to_owned(),
            // Names explain themselves; numbers and tags do not.
            Some(own) if column.contains('.') || own.parse::<f64>().is_ok() => {
                format!("{column} {}", shortened(&own, LONG))
            }
            Some(own) if column == "compiler_flags" => build_name(&own, &rivals),
            Some(own) if own.len() > LONG => telling_words(&own, &rivals),
            Some(own) => own,
        });
    }
    parts.join(", ")
}

/// `gcc 13.2.0 -O3`, and the flags that tell it from rivals of the same name.
fn build_name(producer: &str, rivals: &[String]) -> String {
    let name = |producer: &str| {
        let mut facts = RunFacts {
            compiler_flags: Some(producer.to_owned()),
            ..RunFacts::default()
        };
        derived::fill(&mut facts);
        let level = facts.opt_level.map(|level| format!("-{level}"));
        itertools::join(
            [facts.compiler, facts.compiler_version, level]
                .into_iter()
                .flatten(),
            " ",
        )
    };
    let own = name(producer);
    let is_namesake = |rival: &&String| own.is_empty() || name(rival) == own;
    let namesakes: Vec<_> = rivals.iter().filter(is_namesake).cloned().collect();
    if namesakes.is_empty() {
        return own;
    }
    format!("{own} {}", telling_words(producer, &namesakes))
        .trim_start()
        .to_owned()
}

fn telling_words(own: &str, rivals: &[String]) -> String {
    let lacked: Vec<_> = rivals.iter().map(|rival| extra_words(own, rival)).collect();
    let is_telling = |word: &&str| {
        lacked
            .iter()
            .any(|words| words.split(' ').any(|lacked| lacked == *word))
    };
    let words: Vec<_> = own.split_whitespace().filter(is_telling).collect();
    if words.is_empty() {
        return format!(
            "without {}",
            first_words(extra_words(&rivals[0], own).split(' ').collect())
        );
    }
    first_words(words)
}

/// Versions and levels of optimisation say most, so they come first.
fn first_words(mut words: Vec<&str>) -> String {
    const MOST_WORDS: usize = 3;
    words.sort_by_key(|word| {
        !word.starts_with(|c: char| c.is_ascii_digit()) && !word.starts_with("-O")
    });
    let shown: Vec<_> = words
        .iter()
        .take(MOST_WORDS)
        .map(|word| shortened(word, 24))
        .collect();
    shown.join(" ") + if words.len() > MOST_WORDS { " …" } else { "" }
}

/// `8.50–8.61`; nothing for a single number.
pub(super) fn range(sample: &Sample, decimals: usize) -> Option<String> {
    (sample.count() > 1).then(|| {
        format!(
            "{}–{}",
            fixed(sample.min(), decimals),
            fixed(sample.max(), decimals)
        )
    })
}

/// The title of each series, from the runs that stand for them.
pub(super) fn titles(firsts: &[&RunRow<'_>], columns: &[String]) -> Vec<String> {
    let by_app = groups::gather(firsts.iter().copied(), |run| run.app);
    let by_app: foldhash::HashMap<_, _> = by_app.iter().map(|runs| (runs[0].app, runs)).collect();
    let mut titles: Vec<_> = firsts
        .iter()
        .map(|run| title(run, by_app[run.app], columns))
        .collect();
    let mut seen = foldhash::HashMap::default();
    for title in &mut titles {
        let count = seen.entry(title.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            *title += &format!(" ({count})");
        }
    }
    titles
}

/// The values of `columns` in `run`, as the name of its group: `ocean, no tag.site`.
pub(super) fn group_name(run: &RunRow<'_>, columns: &[String]) -> String {
    let value = |column: &String| text(run, column).unwrap_or_else(|| format!("no {column}"));
    columns.iter().map(value).collect::<Vec<_>>().join(", ")
}
