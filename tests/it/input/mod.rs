//! Finding, reading and checking reports.

mod archives;
mod config;
mod corpus;
mod damage;
mod details;
mod experiments;
mod figures;
mod finding;
mod forms;
mod functions;
mod ingest;
mod ledger;
mod mirrors;
mod neighbours;
mod properties;
mod quirks;
