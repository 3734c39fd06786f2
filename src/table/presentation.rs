//! How a table is shown to people. The formats for programs ignore all of this.

use super::Table;

#[derive(Clone, Default)]
pub(crate) struct Presentation {
    pub opening: super::opening::Opening,
    /// A shorter table that people are shown in place of this one.
    pub stand_in: Option<Box<Table>>,
    /// What a terminal shows in place of the rows.
    pub list: Option<List>,
    pub fitting: Fitting,
    pub captions: Vec<Caption>,
    pub conclusions: Vec<Conclusion>,
    /// Lines below the table.
    pub footnotes: Vec<String>,
    pub plot: Plot,
}

/// The heading of a section of rows.
#[derive(Clone)]
pub(crate) struct Caption {
    pub first_row: usize,
    pub text: String,
}

/// A line that ends a section of rows.
#[derive(Clone)]
pub(crate) struct Conclusion {
    pub last_row: usize,
    pub text: String,
}

/// What kind of result a table is, which decides how it is drawn as a chart.
#[derive(Clone, Default)]
pub(crate) enum Plot {
    #[default]
    None,
    /// The answer to a query that does not group.
    Rows,
    /// The answer to a query that groups by its first `keys` columns.
    Groups { keys: usize },
    /// The same with `pivot`. Its other columns hold the `aggregate` for each value of `pivoted`.
    Pivot {
        keys: usize,
        pivoted: String,
        aggregate: String,
    },
    /// The pairs of `compare`, which these columns tell apart.
    Pairs { keys: Vec<String> },
    /// The functions or loops of `compare`.
    Changes,
    /// The series of `rank`.
    Ranking {
        candidates: Vec<String>,
        metric: String,
    },
    /// The result of `rank --overall`.
    Standings { candidates: Vec<String> },
}

/// How the columns give way on a narrow terminal.
#[derive(Clone, Default)]
pub(crate) struct Fitting {
    /// Columns that are left out when they are empty or do not fit. The first is left out first.
    pub spare: Vec<String>,
    /// Whether nobody asked for the spare columns. Then only a few are shown, with no remark on the rest.
    pub are_spares_unasked: bool,
    /// Default columns that nobody named. People are not shown those of them that are empty.
    pub unasked: Vec<String>,
    /// Columns of text that must not be cut.
    pub whole: Vec<String>,
    /// Whether the last column is prose, to be wrapped and not cut.
    pub prose: bool,
}

/// A numbered list.
#[derive(Clone)]
pub(crate) struct List {
    /// The lines of each item, beginning with its title.
    pub items: Vec<Vec<String>>,
    /// Says what the list leaves out.
    pub remark: Option<String>,
}

impl Table {
    pub(crate) fn with_stand_in(mut self, terse: Table) -> Self {
        self.presentation.stand_in = Some(Box::new(terse));
        self
    }

    pub(crate) fn with_plot(mut self, plot: Plot) -> Self {
        self.presentation.plot = plot;
        self
    }

    /// Makes a section of so many `rows` after the last section. It must have at least one.
    #[cfg(feature = "query")]
    pub(crate) fn add_section(&mut self, rows: usize, caption: String, conclusion: String) {
        let presentation = &mut self.presentation;
        let first_row = presentation
            .conclusions
            .last()
            .map_or(0, |previous| previous.last_row + 1);
        presentation.captions.push(Caption {
            first_row,
            text: caption,
        });
        presentation.conclusions.push(Conclusion {
            last_row: first_row + rows - 1,
            text: conclusion,
        });
    }

    pub(crate) fn with_footnotes(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.presentation.footnotes.extend(lines);
        self
    }

    /// See [`Fitting`].
    pub(crate) fn fitted(mut self, spare: &[&str], whole: &[&str]) -> Self {
        let fitting = &mut self.presentation.fitting;
        fitting.spare = names(spare);
        fitting.whole = names(whole);
        self
    }
}

/// Column names, as [`Fitting`] holds them.
pub(crate) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}
