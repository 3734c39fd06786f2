//! What the tests share: a folder in which the real binary runs, and made-up reports.

mod command;
pub mod details;
pub mod nights;
pub mod profiled;
pub mod synthetic;

pub use command::*;
