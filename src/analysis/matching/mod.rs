//! Which runs match, in which order they ran, and which of them may have crashed.
//!
//! Every analysis starts from [`Runs`], and composes its keys from the parts in [`keys`], unless
//! the user names columns instead. docs/decisions.md has a table of what each command matches on.

mod directories;
pub(crate) mod keys;
pub(crate) mod machines;
mod matcher;
mod order;
mod runs;
pub(crate) mod suspects;

pub(crate) use matcher::{Matcher, distinguishing_keys};
pub(crate) use order::{Along, Order, as_number};
pub(crate) use runs::{RunSet, Runs};
