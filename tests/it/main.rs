//! Every integration test, in one binary, since each binary links polars again.
#![allow(clippy::unwrap_used)]

mod support;

mod analysis;
mod input;
mod lake;
mod output;
mod project;
mod query;
