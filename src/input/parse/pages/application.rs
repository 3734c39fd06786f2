//! application.html: each thread's time by category.

use super::OTHER_RUN;
use crate::input::parse::label::{self, Label};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::categories::{Categories, Gatherer, Shares};
use crate::input::parse::tables::{Cell, TitledTable};
use crate::model::Run;

/// The threads of one run.
#[derive(Default)]
pub(crate) struct Listed {
    nodes: Vec<ListedNode>,
}

struct ListedNode {
    host: String,
    threads: Vec<ListedThread>,
}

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
    let mut runs = Vec::new();
    if !has_run_rows {
        runs.push(Listed::default());
    }
    let mut current_pid = 0;
    let mut cells = Vec::new();
    for row in table.rows() {
        if has_run_rows && row.depth() == 1 {
            runs.push(Listed::default());
            continue;
        }
        let nodes = &mut runs.last_mut().ok_or(OTHER_RUN)?.nodes;
        match label::parse(&row.label()) {
            Label::Node(host) => nodes.push(ListedNode {
                host: host.to_owned(),
                threads: Vec::new(),
            }),
            Label::Process { pid, .. } => current_pid = pid,
            Label::Thread { tid, .. } => {
                table.read(row, &mut cells)?;
                let thread = ListedThread {
                    pid: current_pid,
                    tid,
                    time_s: cells[1].figure()?.ok_or("a thread has no time")?,
                    shares: read_shares(&cells, columns)?,
                };
                nodes.last_mut().ok_or(OTHER_RUN)?.threads.push(thread);
            }
            _ => {}
        }
    }
    Ok(runs)
}

/// `columns` are those of [`Shares::CATEGORIES`].
fn read_shares(cells: &[Cell<'_>], columns: [Option<usize>; 8]) -> Result<Shares, Unusable> {
    let mut percents = [None; 8];
    for (percent, column) in percents.iter_mut().zip(columns) {
        if let Some(column) = column {
            // 2019 leaves a cell empty for 0.
            *percent = Some(cells[column].figure()?.unwrap_or(0.0));
        }
    }
    Shares::new(percents, 100.0)
}

/// Fills the times by category of every thread of `run`, or of none.
pub(crate) fn categorize(runs: &[Listed], run: &mut Run) -> Result<Categories, Unusable> {
    let listed = runs.get(run.facts.run_index as usize).ok_or(OTHER_RUN)?;
    let mut gatherer = Gatherer::new(run);
    for node in &listed.nodes {
        for thread in &node.threads {
            let key = (node.host.as_str(), thread.pid, thread.tid);
            gatherer.add(key, Some(thread.time_s), thread.shares)?;
        }
    }
    Ok(Categories::fill(gatherer.finish()?, run))
}
