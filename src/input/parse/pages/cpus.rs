//! lstopo_threads.html: the logical CPUs that each thread ran on.

use super::OTHER_RUN;
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::number;
use crate::input::parse::tables::TitledTable;
use crate::model::Run;
use foldhash::HashSet;

/// The threads of one run, and how many CPUs they ran on.
pub(crate) struct Placement {
    tids: HashSet<i32>,
    cpus: usize,
}

pub(crate) fn read(page: &str) -> Result<Vec<Placement>, Unusable> {
    Ok(TitledTable::find_all(page, &["ID", "%(Time)"])?
        .iter()
        .map(placement)
        .collect())
}

/// Its rows are node, `PID 7`, `TID 8` or `MPI #0.0 (TID 8)`, and `Core L#2 - P#2`.
fn placement(table: &TitledTable<'_>) -> Placement {
    let (mut node, mut tids, mut cpus) = (0, HashSet::default(), HashSet::default());
    for row in table.rows() {
        let label = row.label();
        node += usize::from(row.depth() == 1);
        tids.extend(
            label
                .split_once("TID ")
                .and_then(|(_, tid)| number::id(tid.trim_end_matches(')'))),
        );
        cpus.extend(
            label
                .split_once("P#")
                .and_then(|(_, cpu)| Some((node, number::id(cpu)?))),
        );
    }
    Placement {
        tids,
        cpus: cpus.len(),
    }
}

/// `None` if the page has no CPUs, as when the machine lacks lstopo.
pub(crate) fn used(runs: &[Placement], run: &Run) -> Result<Option<i32>, Unusable> {
    let own = runs
        .get(run.facts.run_index as usize)
        .filter(|own| own.cpus > 0);
    let Some(Placement { tids, cpus }) = own else {
        return Ok(None);
    };
    let is_listed = run
        .threads()
        .all(|(.., thread)| thread.time_s() == 0.0 || tids.contains(&thread.tid()));
    if is_listed {
        Ok(Some(*cpus as i32))
    } else {
        Err(OTHER_RUN.into())
    }
}
