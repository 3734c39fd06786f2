//! What takes more than a query: advice, one run explained, A against B, rankings, scaling, histories, and an
//! overview. An analysis returns figures and findings, and draws nothing. None pools runs that do
//! not match.

pub(crate) mod advice;
pub(crate) mod compare;
pub(crate) mod criteria;
pub(crate) mod diagnosis;
pub(crate) mod differences;
pub(crate) mod gate;
pub(crate) mod groups;
pub(crate) mod info;
pub(crate) mod matching;
pub(crate) mod metric;
mod mismatch;
pub(crate) mod obstacle;
#[cfg(feature = "report")]
pub(crate) mod overview;
pub(crate) mod portrait;
pub(crate) mod rank;
pub(crate) mod run;
pub(crate) mod scaling;
pub(crate) mod trend;
