//! The pages beside topology.html, which are all that a mirror of a report has. Each reader takes
//! a page of any number of runs, and fails with the reason not to use it.

pub(crate) mod application;
pub(crate) mod causes;
pub(crate) mod environment;
pub(crate) mod functions;
pub(crate) mod loop_limits;
pub(crate) mod loops;
pub(crate) mod placement;
mod shares;

const OTHER_RUN: &str = "it is of another run than the topology page";
