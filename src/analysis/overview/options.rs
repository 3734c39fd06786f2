//! What the user asks of `report`.

use crate::analysis::matching::Along;
use crate::base::error::Result;
use crate::query::Columns;

/// Options of [`Selection::report_with`](crate::Selection::report_with).
#[derive(Clone, Default)]
pub struct ReportOptions {
    group_keys: Columns,
    pub(crate) along: Option<Along>,
    pub(crate) counts_all: bool,
}

impl ReportOptions {
    /// Adds a view for each group of runs that agree in these comma-separated columns or tags.
    pub fn by(mut self, columns: &str) -> Result<Self> {
        self.group_keys = Columns::parse(columns)?;
        Ok(self)
    }

    /// Orders the runs along this column or tag, such as `tag.build`. The default is their time.
    pub fn along(mut self, column: &str) -> Result<Self> {
        self.along = Some(Along::parse(column)?);
        Ok(self)
    }

    /// Whether the advice sums every finding, even those that newer runs no longer have.
    #[must_use]
    pub fn all(mut self, counts_all: bool) -> Self {
        self.counts_all = counts_all;
        self
    }

    /// Takes the options as the command line and Python give them.
    #[cfg(feature = "cli")]
    pub(crate) fn parse(by: Option<&str>, along: Option<&str>, counts_all: bool) -> Result<Self> {
        Ok(Self {
            group_keys: Columns::parse_if_given(by)?.unwrap_or_default(),
            along: along.map(Along::parse).transpose()?,
            counts_all,
        })
    }

    /// There are none without `--by`.
    pub(crate) fn group_keys(&self) -> &Columns {
        &self.group_keys
    }
}
