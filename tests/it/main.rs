//! Every integration test, in one binary, since each binary links polars again.
#![allow(clippy::unwrap_used)]

mod support;
mod synthetic;

mod archives;
mod compare;
mod corpus;
#[cfg(target_os = "linux")]
mod crashes;
mod damage;
mod forms;
mod generated;
mod ingest;
mod lake;
mod manual;
mod neighbours;
mod output;
mod properties;
mod queries;
mod report;
mod scaling;
mod show;
mod writers;
