//! What only the formats for people heed.

use super::Table;

#[derive(Clone, Default)]
pub(crate) struct Presentation {
    /// A terser table to show in this one's place.
    pub stand_in: Option<Box<Table>>,
    /// Columns that a terminal does without when they are empty or do not fit; the first goes
    /// first.
    pub spare: Vec<String>,
    /// Whether nobody asked for those, so that a terminal takes only a few, and says nothing of the others.
    pub are_spares_unasked: bool,
    /// Columns whose names can mislead, each with what a terminal says where it shows one.
    pub captions_of_columns: Vec<(&'static str, &'static str)>,
    /// Headings, each with the row that its section begins at.
    pub captions: Vec<(usize, String)>,
    /// Lines that end a section, each with its last row.
    pub conclusions: Vec<(usize, String)>,
    /// A numbered list that a terminal shows in place of the rows: each item's title and lines.
    pub list: Option<Vec<Vec<String>>>,
    /// What the list leaves out.
    pub list_remark: Option<String>,
    /// Lines below the table.
    pub footnotes: Vec<String>,
    /// Tables below those.
    pub appendices: Vec<Table>,
    /// Columns of text that must not be cut.
    pub whole: Vec<String>,
    /// Whether the last column is prose, to be wrapped and not cut.
    pub prose: bool,
}

/// Column names, as [`Presentation`] holds them.
pub(crate) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}
