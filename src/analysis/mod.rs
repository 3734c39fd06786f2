//! What takes more than a query: one run explained, A against B, and scaling. Nothing here pools
//! runs that are not alike.

mod compare;
mod differences;
mod groups;
mod portrait;
mod reading;
pub(crate) mod sample;
pub(crate) mod scaling;

pub use compare::{CompareOptions, Comparison};
pub use portrait::Portrait;
pub use scaling::ScalingOptions;
