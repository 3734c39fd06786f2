//! The lines above a table, in the formats for people.

#[derive(Clone, Default)]
pub(crate) struct Opening {
    /// The verdict of a gate.
    pub headline: Option<String>,
    /// The reasons for that verdict, and what to do about it.
    pub details: Vec<Line>,
    /// What the reader of a terminal has just typed. Only Markdown has it.
    pub context: Option<Line>,
}

pub(crate) type Line = Vec<Span>;

#[derive(Clone)]
#[cfg_attr(not(feature = "query"), allow(dead_code))]
pub(crate) enum Span {
    Text(String),
    /// Something to type, which is never wrapped.
    Code(String),
}
