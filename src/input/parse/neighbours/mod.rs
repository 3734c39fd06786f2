//! The files around a topology page. Each reader fails with the reason not to use its file.

pub(crate) mod campaign;
pub(crate) mod categories;
pub(crate) mod checks;
pub(crate) mod config;
mod extras;
pub(crate) mod index;
pub(crate) mod lprof;
pub(crate) mod quality;
pub(crate) mod variables;

use crate::base::limits::{JSON_BYTES, MIB, MOST_SECONDS};
use crate::model::Run;
use crate::schema::{Date, Timestamp};
use chrono::NaiveDate;
use std::cmp::Ordering;

/// Why a neighbour is not used.
pub(crate) type Unusable = String;

/// What a neighbour says of one run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub executable: Option<String>,
    pub experiment_name: Option<String>,
    /// Local time, with no zone.
    pub timestamp: Option<String>,
    pub epoch: Option<Timestamp>,
    pub cpu_model: Option<String>,
    pub architecture: Option<String>,
    pub microarchitecture: Option<String>,
    pub version: Option<String>,
    pub wall_time_s: Option<f64>,
    pub modules: Vec<Module>,
    pub hosts: Option<String>,
    pub processes: Option<i32>,
    pub threads: Option<i32>,
    pub hidden_threads: Option<i32>,
    /// The members of the column `summary`.
    pub extras: crate::schema::sets::Members,
}

/// The executable or a library, and how it was built.
#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub name: String,
    /// The compiler's name, version and flags.
    pub producer: String,
}

impl Summary {
    pub fn date(&self) -> Option<Date> {
        let (date, _) =
            NaiveDate::parse_and_remainder(self.timestamp.as_ref()?, "%Y-%m-%d").ok()?;
        Some(Date(date.to_epoch_days()))
    }

    /// Fails if this describes another run than `run`.
    pub fn check(self, run: &Run) -> Result<Self, Unusable> {
        let facts = &run.facts;
        let same_host = self.hosts.as_deref().map(|hosts| names_a_node(hosts, run));
        // MAQAO can hide idle threads from the page, and a launcher can start a run elsewhere.
        let fits = |stated: Option<i32>, seen| {
            stated.is_none_or(|n| n == seen || n > seen && same_host == Some(true))
        };
        if !fits(self.processes, facts.processes) || !fits(self.threads, facts.threads) {
            return Err("it counts other processes or threads than the page".into());
        }
        if same_host == Some(false) && facts.mpi_command.is_none() {
            return Err("it names another machine than the page".into());
        }
        Ok(self)
    }
}

/// Whether any of the `hosts` is a node of `run`. One file may have a host's domain and another not.
fn names_a_node(hosts: &str, run: &Run) -> bool {
    let short_name = |host: &str| host.split('.').next().unwrap_or(host).to_lowercase();
    hosts.split([',', ';', ' ']).map(short_name).any(|host| {
        run.nodes
            .iter()
            .any(|node| short_name(&node.facts.node) == host)
    })
}

/// `None` for an empty value, and for a word such as `NA`.
pub(super) fn text(value: &str) -> Option<String> {
    let value = value.trim();
    (!super::number::is_missing(value)).then(|| value.to_owned())
}

pub(super) fn seconds(value: &str) -> Option<f64> {
    // Large figures are printed as `1.66 E3`.
    let seconds = value.replace(' ', "").parse().ok();
    seconds.filter(|seconds| (0.0..MOST_SECONDS).contains(seconds))
}

fn json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Unusable> {
    if text.len() as u64 > JSON_BYTES {
        return Err(format!(
            "it is larger than the limit of {} MiB",
            JSON_BYTES / MIB
        ));
    }
    serde_json::from_str(text).map_err(|cause| {
        format!(
            "it is not JSON as MAQAO writes it, from line {}",
            cause.line()
        )
    })
}

/// Lines of `<module>: <producer string>`.
fn modules<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Module> {
    lines
        .filter_map(|line| {
            let (name, producer) = line.split_once(':')?;
            Some(Module {
                name: name.trim().to_owned(),
                producer: text(producer)?,
            })
        })
        .collect()
}

const TOO_MANY_CELLS: &str = "a row has more cells than the header";

/// Fails unless a row has as many `cells` as the header has `titles`.
pub(super) fn check_width(cells: usize, titles: usize) -> Result<(), Unusable> {
    match cells.cmp(&titles) {
        Ordering::Less => Err("a row is cut short".into()),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(TOO_MANY_CELLS.into()),
    }
}
