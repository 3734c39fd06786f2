//! What the user asks of `advise`.

use crate::analysis::matching::Along;
use crate::base::error::Result;
use crate::query::Columns;

/// Options of [`Selection::advise`](crate::Selection::advise).
#[derive(Clone, Default)]
pub struct AdviseOptions {
    pub(crate) keys: Option<Columns>,
    pub(crate) along: Option<Along>,
    pub(crate) top: Option<usize>,
    pub(crate) counts_all: bool,
    pub(crate) lists_fixes: bool,
}

impl AdviseOptions {
    /// Sums over the runs that agree in these comma-separated columns or tags. The default is `app`.
    pub fn by(self, columns: &str) -> Result<Self> {
        Ok(Self {
            keys: Some(Columns::parse(columns)?),
            ..self
        })
    }

    /// Orders the runs along this column or tag, such as `tag.build`. The default is their time.
    pub fn along(self, column: &str) -> Result<Self> {
        Ok(Self {
            along: Some(Along::parse(column)?),
            ..self
        })
    }

    /// Keeps only the first `count` findings.
    #[must_use]
    pub fn top(self, count: usize) -> Self {
        Self {
            top: Some(count),
            ..self
        }
    }

    /// Whether to sum every finding of every run, even those that newer runs no longer have.
    #[must_use]
    pub fn all(self, counts_all: bool) -> Self {
        Self { counts_all, ..self }
    }

    /// Whether the table lists the findings that were fixed, in place of those that are left.
    #[must_use]
    pub fn mended(self, lists_fixes: bool) -> Self {
        Self {
            lists_fixes,
            ..self
        }
    }
}
