//! Every integration test, in one binary, since each binary links polars again.
#![allow(clippy::unwrap_used)]

mod profiled;
mod support;
mod synthetic;

mod advice;
mod archives;
mod arrow;
mod bounds;
mod checksums;
mod compare;
mod copies;
mod corpus;
#[cfg(target_os = "linux")]
mod crashes;
mod damage;
mod experiments;
mod formats;
mod forms;
mod functions;
mod gates;
mod generated;
mod histories;
mod ingest;
mod labels;
mod lake;
mod layers;
mod leaks;
mod ledger;
mod manual;
mod merging;
mod mirrors;
mod model;
mod neighbours;
mod output;
mod properties;
mod queries;
mod rates;
mod report;
mod scaling;
#[cfg(target_os = "linux")]
mod sharing;
mod shorthands;
mod show;
mod slips;
mod sql;
#[cfg(target_os = "linux")]
mod takeovers;
mod trend;
mod twins;
mod waste;
mod writers;
