//! Tables with a column for each run, in which a cell can say `same as r0`.

use std::borrow::Cow;

/// How one table numbers its runs.
pub(in crate::input::parse) struct References {
    /// The number by which cells refer to the first run.
    first_number: usize,
}

/// The number of the run that a cell refers to.
fn target(text: &str) -> Option<usize> {
    text.strip_prefix("same as r")?.parse().ok()
}

impl References {
    /// `rows` has the values of each row, without its title. `first_title` is the number in the
    /// title of the first run's column, or 0 if that has none.
    ///
    /// Some pages title that column `r0` but count from 1. This shows where a cell seems to refer to
    /// itself.
    pub fn new<'a, R>(rows: impl IntoIterator<Item = R>, first_title: usize) -> Self
    where
        R: AsRef<[Cow<'a, str>]>,
    {
        let refers_to_itself = |values: R| {
            let mut values = values.as_ref().iter().enumerate();
            values.any(|(run, value)| target(value) == Some(run))
        };
        let counts_from_one = first_title == 0 && rows.into_iter().any(refers_to_itself);
        Self {
            first_number: if counts_from_one { 1 } else { first_title },
        }
    }

    /// The value of `run` among the `values` of a row. `None` if a reference does not lead left.
    pub fn resolve<'a>(&self, values: &'a [Cow<'_, str>], mut run: usize) -> Option<&'a str> {
        while let Some(number) = target(values.get(run)?) {
            let earlier = number.checked_sub(self.first_number)?;
            if earlier >= run {
                return None;
            }
            run = earlier;
        }
        Some(&values[run])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(row: [&str; 4]) -> [Option<String>; 4] {
        let values = row.map(Cow::from);
        let references = References::new([&values], 0);
        [0, 1, 2, 3].map(|run| references.resolve(&values, run).map(str::to_owned))
    }

    #[test]
    fn references_are_followed_whether_runs_count_from_0_or_from_1() {
        let expected = ["a", "a", "b", "b"].map(|value| Some(value.to_owned()));
        assert_eq!(resolved(["a", "same as r0", "b", "same as r2"]), expected);
        assert_eq!(resolved(["a", "same as r1", "b", "same as r3"]), expected);
    }

    #[test]
    fn a_reference_to_a_later_run_gives_nothing() {
        assert_eq!(resolved(["same as r2", "a", "b", "c"])[0], None);
    }
}
