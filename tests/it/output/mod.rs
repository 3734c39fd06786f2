//! Results as text, as Arrow and as a page.

mod arrow;
mod formats;
mod report;
