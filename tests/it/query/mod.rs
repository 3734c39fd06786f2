//! The query language and SQL.

mod first_questions;
mod gate;
mod queries;
mod shorthands;
mod sql;
