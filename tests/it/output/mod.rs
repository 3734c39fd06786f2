//! Results as text, as Arrow and as a page.

mod arrow;
mod charts;
mod datasets;
mod formats;
mod info;
mod report;
mod report_commands;
