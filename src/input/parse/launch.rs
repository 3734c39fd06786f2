//! The parameter block above a table: how the run was launched, as declared.

use crate::schema::RunFacts;
use std::collections::BTreeMap;

pub(super) type Parameters = BTreeMap<String, String>;

const PROCESSES: [&str; 2] = ["Number processes", "NB processes"];
const NODES: [&str; 2] = ["Number nodes", "NB nodes"];
const PER_NODE: [&str; 2] = ["Number processes per node", "NB tasks per node"];
const TEAM: [&str; 3] = [
    "OMP_NUM_THREADS",
    "Number threads per process",
    "NB threads",
];
const RUN_COMMAND: &str = "Run Command";
const MPI_COMMAND: &str = "MPI Command";
const DATASET: &str = "Dataset";
pub(super) const RUN_DIRECTORY: &str = "Run Directory";

/// The keys that are MAQAO's own; the others are environment variables.
pub(super) fn maqao_keys() -> impl Iterator<Item = &'static str> {
    let counts = [PROCESSES, NODES, PER_NODE, [TEAM[1], TEAM[2]]]
        .into_iter()
        .flatten();
    counts.chain([RUN_COMMAND, MPI_COMMAND, DATASET, RUN_DIRECTORY])
}

pub(super) fn facts(parameters: &Parameters) -> RunFacts {
    let get = |key: &str| parameters.get(key).filter(|value| !value.is_empty());
    let count = |keys: &[&str]| keys.iter().find_map(|key| product(get(key)?));
    RunFacts {
        run_command: get(RUN_COMMAND).cloned(),
        mpi_command: get(MPI_COMMAND).cloned(),
        run_directory: get(RUN_DIRECTORY).cloned(),
        dataset: get(DATASET).cloned(),
        declared_nodes: count(&NODES),
        declared_processes: count(&PROCESSES),
        declared_processes_per_node: count(&PER_NODE),
        omp_num_threads: count(&TEAM),
        omp_places: get("OMP_PLACES").cloned(),
        omp_proc_bind: get("OMP_PROC_BIND").cloned(),
        gomp_cpu_affinity: get("GOMP_CPU_AFFINITY").cloned(),
        kmp_affinity: get("KMP_AFFINITY").cloned(),
        omp_wait_policy: get("OMP_WAIT_POLICY").cloned(),
        params: crate::schema::sets::to_cell(parameters),
        ..Default::default()
    }
}

/// Multiplies the counts in `list`. For example, `4,2` asks for nested teams with 8 threads in all.
fn product(list: &str) -> Option<i32> {
    let factor = |text: &str| text.trim().parse().ok().filter(|&factor: &i32| factor > 0);
    list.split(',')
        .try_fold(1, |product: i32, text| product.checked_mul(factor(text)?))
}
