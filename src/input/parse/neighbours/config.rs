//! config.json: how a run was launched. Only a run without a page needs it.

use super::{Unusable, json};
use crate::input::parse::launch::{self, Parameters};
use crate::schema::RunFacts;
use serde::Deserialize;
use serde_json::Value;

/// The keys of config.json, each with the name that a page gives it.
const PARAMETERS: [(&str, &str); 8] = [
    ("run_command", "Run Command"),
    ("mpi_command", "MPI Command"),
    ("dataset", "Dataset"),
    ("run_directory", "Run Directory"),
    ("number_processes", "Number processes"),
    ("number_nodes", "Number nodes"),
    ("number_processes_per_node", "Number processes per node"),
    ("number_threads_per_process", "Number threads per process"),
];

#[derive(Deserialize)]
struct File {
    config: serde_json::Map<String, Value>,
}

pub(crate) fn read(text: &str) -> Result<RunFacts, Unusable> {
    let config = json::<File>(text)?.config;
    let as_text = |value: &Value| match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let stated = |key: &str| as_text(config.get(key)?);
    let mut parameters: Parameters = PARAMETERS
        .iter()
        .filter_map(|(key, name)| Some(((*name).to_owned(), stated(key)?)))
        .collect();
    for variable in config
        .get("environment_variables")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
    {
        parameters.extend(as_text(&variable["name"]).zip(as_text(&variable["value"])));
    }
    let non_empty = |key| stated(key).filter(|name| !name.is_empty());
    Ok(RunFacts {
        executable: non_empty("executable"),
        experiment_name: non_empty("experiment_name"),
        ..launch::facts(&parameters)
    })
}
