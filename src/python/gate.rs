//! The keywords that make a gate of `compare` or `trend`.

use crate::api::outputs::check_output;
use crate::base::error::Doing;
use crate::store::destination::write_file;
use crate::{Error, ErrorKind, Gate, Lake, Result, Table};
use pyo3::prelude::*;
use std::path::PathBuf;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(super) struct GateArguments {
    fail_slower: Option<f64>,
    junit: Option<PathBuf>,
}

/// The counts of `ovq.Verdicts`. Python gets them as a dict.
#[derive(IntoPyObject)]
pub(super) struct GateCounts {
    /// The pairs or series that fail the gate.
    pub worse: usize,
    /// The runs without a partner.
    pub unmatched: usize,
    pub judged: usize,
    pub unjudged: usize,
}

impl GateArguments {
    /// The percentage that the gate allows. Fails if the arguments do not make sense.
    pub fn tolerance(&self) -> Result<Option<f64>> {
        if let Some(path) = &self.junit {
            if self.fail_slower.is_none() {
                return Err(Error::usage("junit needs a gate").with_hint("add fail_slower=5"));
            }
            check_output(path, &[])?;
        }
        Ok(self.fail_slower)
    }

    /// Passes on the `outcome` of a command. If that is an error, the JUnit file says so first.
    pub fn reporting_errors<T>(
        &self,
        command: &'static str,
        requirement: Option<String>,
        outcome: Result<T>,
    ) -> Result<T> {
        if let (Err(error), Some(requirement)) = (&outcome, requirement)
            && error.kind() != ErrorKind::Usage
        {
            self.write_junit(&Gate::without_result(command, requirement, error), None)?;
        }
        outcome
    }

    /// Writes the JUnit file, and returns the table. Fails if the gate could not judge.
    pub fn conclude(&self, table: &Table, gate: Option<&Gate>, lake: &Lake) -> Result<Table> {
        let Some(gate) = gate else {
            return Ok(table.clone());
        };
        let lake_option = lake.as_source().runs;
        self.write_junit(gate, Some(&lake_option))?;
        match gate.obstacles.first() {
            Some(obstacle) if gate.failures.is_empty() => Err(obstacle.error(&lake_option)),
            _ => Ok(table.clone().with_verdict(Some(gate), Some(&lake_option))),
        }
    }

    fn write_junit(&self, gate: &Gate, lake_option: Option<&str>) -> Result<()> {
        let Some(path) = &self.junit else {
            return Ok(());
        };
        let xml = gate.junit_naming(lake_option)?;
        write_file(path, |out| {
            out.write_all(xml.as_bytes()).doing("write the JUnit file")
        })
    }
}
