//! What `compare` and `trend` found, and what their gates make of it.

mod comparison;
mod trend;

pub use comparison::Comparison;
pub use trend::Trend;

use crate::analysis::obstacle::Obstacle;
use crate::base::error::Result;

fn fail_at_first(obstacles: &[Obstacle]) -> Result<()> {
    match obstacles.first() {
        Some(obstacle) => Err(obstacle.error("")),
        None => Ok(()),
    }
}
