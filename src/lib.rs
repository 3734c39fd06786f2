//! Turns MAQAO ONE View topology reports into a Parquet lake with one row per thread, and answers
//! questions across runs.
//!
//! ```
//! use ovq::{IngestOptions, Lake, Query, ReadOptions, Reports};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path();
//! let reports = Reports::read(["examples/reports"], &ReadOptions::default())?;
//! let lake = Lake::open_or_new(path)?;
//! lake.ingest(&reports, &IngestOptions::default())?;
//! let table = lake.query(&Query::parse("groupby app")?)?;
//! assert_eq!(table.len(), 4);
//! println!("{table}");
//!
//! let mut threads = 0;
//! for batch in lake.table("threads")? {
//!     threads += batch?.num_rows();
//! }
//! assert_eq!(threads, 608);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Reports`] reads files into runs, and a [`Lake`] keeps them. A [`Query`] on the lake, or an
//! analysis of a [`Selection`] of its runs, gives a [`Table`], to be written in any [`Format`].
//! All three give their rows as Arrow [`Batches`]. The library never prints and never exits.
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | none | reading reports into Arrow and Parquet, and keeping a local lake |
//! | `query` | [`Query`] and [`Selection`], with polars |
//! | `sql`, `report`, `s3` | [`Lake::sql`], which runs the `duckdb` program; [`Selection::report`]; lakes and files on S3 |
//! | `cli` | the `ovq` command |
//!
//! All are on by default.
//!
//! # Arrow versions
//!
//! [`arrow_array`] and [`arrow_schema`] follow Arrow's major versions. [`Batches`] cross to any
//! other version without a copy, through [`arrow_array::ffi_stream`].

#![deny(missing_docs, missing_debug_implementations)]
// Parts of the lower layers serve only the features above them.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each imports only from those above it: docs/architecture.md has the layers.
mod base;

mod schema;
#[cfg(feature = "query")]
mod stats;

mod model;

mod store;
mod table;

mod input;
mod lake;

#[cfg(feature = "query")]
mod query;

#[cfg(feature = "query")]
mod analysis;

mod render;

mod api;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "python")]
mod python;

pub use {arrow_array, arrow_schema};

#[cfg(feature = "report")]
pub use analysis::overview::ReportOptions;
pub use api::{IngestOptions, Ingested, Lake, Reports};
pub use base::error::{Error, ErrorKind, Result};
pub use input::ReadOptions;
pub use lake::compaction::Compaction;
pub use lake::verify::Verification;
pub use render::{Format, Screen};
pub use schema::Value;
pub use table::{Batches, Row, Table};

#[cfg(feature = "query")]
pub use {
    analysis::advice::AdviseOptions,
    analysis::compare::CompareOptions,
    analysis::gate::{Gate, GateOutcome},
    analysis::info::{AppInfo, Info, TagInfo},
    analysis::portrait::Portrait,
    analysis::rank::RankOptions,
    analysis::trend::TrendOptions,
    api::{Comparison, Config, ScalingOptions, Selection, Trend},
    lake::dataset::{Dataset, DatasetOptions},
    model::labels::Labels,
    query::Query,
    schema::Better,
};

/// What these hold is private, and can be gigabytes.
macro_rules! opaque_debug {
    ($($type:ty),+) => {$(
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($type)).finish_non_exhaustive()
            }
        }
    )+};
}
opaque_debug!(
    Batches,
    Ingested,
    Lake,
    ReadOptions,
    Reports,
    Row<'_>,
    Table
);
#[cfg(feature = "query")]
opaque_debug!(
    AdviseOptions,
    RankOptions,
    CompareOptions,
    Comparison,
    Gate,
    Portrait,
    Query,
    ScalingOptions,
    Selection,
    Trend,
    TrendOptions
);
#[cfg(feature = "report")]
opaque_debug!(ReportOptions);
