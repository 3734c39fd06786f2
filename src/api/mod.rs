//! The library's front. Each call takes one snapshot of the lake, and joins the layers below.

#[cfg(feature = "query")]
mod config;
#[cfg(feature = "query")]
pub(crate) mod convert;
#[cfg(feature = "query")]
mod gates;
#[cfg(feature = "query")]
mod info;
mod ingest;
#[cfg(feature = "query")]
mod labelling;
mod lake;
mod ledger;
#[cfg(feature = "query")]
pub(crate) mod outputs;
#[cfg(feature = "query")]
mod questions;
mod reports;
#[cfg(feature = "query")]
mod rules;
#[cfg(feature = "query")]
mod selection;
#[cfg(feature = "python")]
pub(crate) mod shares;

pub use ingest::{IngestOptions, Ingested};
pub use lake::Lake;
pub use reports::Reports;
pub(crate) use reports::is_lake;
#[cfg(feature = "query")]
pub use {
    config::Config,
    gates::{Comparison, Trend},
    selection::{ScalingOptions, Selection},
};
