//! application.html: each thread's time by category.

use super::OTHER_RUN;
use crate::input::parse::label::{self, Label};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::categories::{Categories, Gatherer, Shares};
use crate::input::parse::tables::TitledTable;
use crate::model::Run;

/// The threads of one run, node by node.
#[derive(Default)]
pub(crate) struct Listed(Vec<(String, Vec<ListedThread>)>);

struct ListedThread {
    pid: i32,
    tid: i32,
    time_s: f64,
    shares: Shares,
}

pub(crate) fn read(page: &str) -> Result<Vec<Listed>, Unusable> {
    let table = TitledTable::find(page, &["ID", "Time(s)"])?;
    let column = |name: &str| table.column(&[&format!("{name}(%)"), &format!("{name} (%)")]);
    let columns = Shares::CATEGORIES.map(column);
    if columns[..2].contains(&None) {
        return Err("it has no column for MPI or OpenMP".into());
    }
    // Up to 2.12 there is one run, and no row for it.
    let has_run_rows = table.rows().take(4).any(|row| row.depth() == 4);
    let mut runs = Vec::from_iter((!has_run_rows).then(Listed::default));
    let (mut pid, mut cells) = (0, Vec::new());
    for row in table.rows() {
        if has_run_rows && row.depth() == 1 {
            runs.push(Listed::default());
            continue;
        }
        let Listed(nodes) = runs.last_mut().ok_or(OTHER_RUN)?;
        match label::parse(&row.label()) {
            Label::Node(host) => nodes.push((host.to_owned(), Vec::new())),
            Label::Process { pid: own, .. } => pid = own,
            Label::Thread { tid, .. } => {
                table.read(row, &mut cells)?;
                let mut percents = [None; 8];
                for (percent, at) in percents.iter_mut().zip(columns) {
                    // 2019 leaves a cell empty for 0.
                    *percent = at
                        .map(|at| cells[at].figure())
                        .transpose()?
                        .map(|own| own.unwrap_or(0.0));
                }
                let time_s = cells[1].figure()?.ok_or("a thread has no time")?;
                let (_, threads) = nodes.last_mut().ok_or(OTHER_RUN)?;
                let shares = Shares::of(percents, 100.0)?;
                threads.push(ListedThread {
                    pid,
                    tid,
                    time_s,
                    shares,
                });
            }
            _ => {}
        }
    }
    Ok(runs)
}

/// Fills the times by category of every thread of `run`, or of none.
pub(crate) fn categorize(runs: &[Listed], run: &mut Run) -> Result<Categories, Unusable> {
    let Listed(nodes) = runs.get(run.facts.run_index as usize).ok_or(OTHER_RUN)?;
    let mut gatherer = Gatherer::of(run);
    for (host, threads) in nodes {
        for thread in threads {
            gatherer.add(
                host,
                (thread.pid, thread.tid),
                Some(thread.time_s),
                thread.shares,
            )?;
        }
    }
    Ok(Categories::fill(gatherer.finish()?, run))
}
