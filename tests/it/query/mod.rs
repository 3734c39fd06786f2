//! The query language and SQL.

mod queries;
mod shorthands;
mod sql;
