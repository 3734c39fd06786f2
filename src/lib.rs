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
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Reports`] reads files into runs, and a [`Lake`] keeps them. A [`Query`] on the lake, or an
//! analysis of a [`Selection`] of its runs, gives a [`Table`], to be written in any [`Format`].
//! The library never prints and never exits.

#![deny(missing_docs, missing_debug_implementations)]

mod analysis;
mod batch;
mod columns;
mod convert;
mod error;
mod ingest;
mod lake;
mod limits;
mod metrics;
mod model;
mod output;
mod parse;
mod part;
mod query;
mod read;
mod report;
mod schema;
mod source;
mod spool;
mod store;
mod suggest;
mod table;

pub use analysis::{CompareOptions, Comparison, Portrait, ScalingOptions};
pub use columns::columns;
pub use error::{Error, ErrorKind, Result};
pub use ingest::{IngestOptions, Ingested};
pub use lake::{Compaction, Lake, Verification};
pub use output::{Format, Screen, printable};
pub use query::{Query, Selection};
pub use read::{ReadOptions, Reports};
pub use schema::Value;
pub use store::write_file;
pub use table::{Row, Table};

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

opaque_debug!(CompareOptions, Comparison, Ingested, Lake, Portrait, Query, ReadOptions, Reports);
opaque_debug!(Row<'_>, ScalingOptions, Selection, Table);
