//! The options that `compare`, `rank` and `trend` share: which runs match, and by which number they
//! are judged.

use super::matching::Matcher;
use super::metric::Metric;
use crate::base::error::{Error, Result};
use crate::query::{Column, Columns};
use crate::schema::Better;

#[derive(Clone, Default)]
pub(crate) struct Criteria {
    /// The columns of `--match` or `--by`.
    pub keys: Option<Columns>,
    metric: Option<Column>,
    pub better: Option<Better>,
}

impl Criteria {
    /// Takes the options as the command line and Python give them.
    #[cfg(feature = "cli")]
    pub fn parse(keys: Option<&str>, metric: Option<&str>, better: Option<Better>) -> Result<Self> {
        let mut criteria = Self {
            keys: Columns::parse_if_given(keys)?,
            metric: None,
            better,
        };
        if let Some(metric) = metric {
            criteria.set_metric(metric)?;
        }
        Ok(criteria)
    }

    pub fn set_metric(&mut self, text: &str) -> Result<()> {
        let Columns(mut columns) = Columns::parse_numbers(text)?;
        if columns.len() > 1 {
            return Err(Error::usage("runs are compared by one metric at a time")
                .with_hint("give --metric one column, tag or expression"));
        }
        self.metric = columns.pop();
        Ok(())
    }

    /// Fails if it is not known which way the metric is better.
    pub fn metric(&self) -> Result<Metric> {
        Metric::new(self.metric.as_ref(), self.better)
    }

    pub fn matcher(&self) -> Matcher {
        Matcher::new(self.keys.as_ref())
    }

    /// The columns that the table of the runs needs for these criteria. Fails as
    /// [`Criteria::metric`] does, so that a mistake is reported before the lake is read.
    pub fn columns(&self) -> Result<Columns> {
        self.metric()?;
        let mut columns = self.keys.clone().unwrap_or_default();
        columns.0.extend(self.metric.clone());
        Ok(columns)
    }
}

/// Gives a struct of options, which has a field `criteria`, the methods that set them. The argument
/// names the method that sets the keys.
macro_rules! criteria_setters {
    ($(#[$doc:meta])* $set_keys:ident) => {
        $(#[$doc])*
        pub fn $set_keys(mut self, columns: &str) -> $crate::base::error::Result<Self> {
            self.criteria.keys = Some($crate::query::Columns::parse(columns)?);
            Ok(self)
        }

        /// Judges runs by this column, tag or expression, and not by `wall_time_s`.
        pub fn metric(mut self, column: &str) -> $crate::base::error::Result<Self> {
            self.criteria.set_metric(column)?;
            Ok(self)
        }

        /// Says which way the metric is better. Most columns know that themselves.
        #[must_use]
        pub fn better(mut self, better: $crate::schema::Better) -> Self {
            self.criteria.better = Some(better);
            self
        }
    };
}
pub(super) use criteria_setters;
