//! Storing runs, changing them and keeping them safe.

mod checksums;
mod copies;
#[cfg(target_os = "linux")]
mod crashes;
mod derived;
mod formats;
mod labels;
mod leaks;
mod merging;
mod model;
mod removals;
mod secrets;
#[cfg(target_os = "linux")]
mod sharing;
#[cfg(target_os = "linux")]
mod takeovers;
mod twins;
mod typos;
mod upkeep;
mod writers;
