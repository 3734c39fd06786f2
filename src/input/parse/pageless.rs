//! A run from its lprof_categorization.csv, where MAQAO wrote no topology page.
//!
//! Its times, rounded as a page rounds them, give the `run_id` that the page would.

use super::cells::RowCells;
use super::neighbours::Unusable;
use super::neighbours::lprof::{ALL, Rows};
use super::{Page, number, with_line_feeds};
use crate::base::limits::MOST_SECONDS;
use crate::base::ratio;
use crate::model::{Node, Process, Run, helpers, identity};
use crate::schema::{NodeFacts, ProcessFacts, RunFacts, ThreadFacts, ThreadsBuilder};
use std::collections::BTreeMap;

/// A total may exceed its rows by this share of the longest thread's samples, without a doubt.
const ROUNDING_SHARE: f64 = 0.05;
/// Threads that MAQAO hides are in its totals too. Unless the experiment counts its threads, a
/// larger surplus than this is taken for a thread that was cut off.
const HIDDEN_SHARE: f64 = 0.5;

/// The figures of one row: a thread's, or the totals of several.
#[derive(Clone, Copy, Default)]
struct Figures {
    time_s: f64,
    samples: Option<f64>,
    /// Since 1970, as is `stop_s`.
    start_s: Option<f64>,
    stop_s: Option<f64>,
    elapsed_s: Option<f64>,
    same_cpu_s: Option<f64>,
    is_in_team: bool,
}

/// Rows by their key, and the row of their totals.
struct Branch<K, T> {
    total: Option<Figures>,
    members: BTreeMap<K, T>,
}

impl<K, T> Default for Branch<K, T> {
    fn default() -> Self {
        Self {
            total: None,
            members: BTreeMap::new(),
        }
    }
}

type ProcessRows = Branch<i32, Figures>;
type NodeRows = Branch<i32, ProcessRows>;
type RunRows = Branch<String, NodeRows>;

/// lprof_ranks_labels.csv: by `node_pid` or `node_pid_tid`.
#[derive(Default)]
pub(crate) struct Labels(foldhash::HashMap<String, Label>);

struct Label {
    rank: Option<i32>,
    thread_index: Option<i32>,
    is_omp: bool,
}

pub(crate) fn labels(csv: &str) -> Result<Labels, Unusable> {
    let mut cells = RowCells::default();
    let mut labels = Labels::default();
    let mut rest = cells.read_record(csv, b';');
    if !cells
        .iter()
        .take(4)
        .eq(["key", "label", "is_mpi", "is_omp"])
    {
        return Err("it has other columns than MAQAO's four".into());
    }
    while !rest.trim().is_empty() {
        rest = cells.read_record(rest, b';');
        let [Ok(is_mpi), Ok(is_omp)] =
            [2, 3].map(|column| cells.get(column).to_lowercase().parse::<bool>())
        else {
            return Err("a row is cut short".into());
        };
        let (rank, thread) = cells.get(1).split_once('.').unwrap_or((cells.get(1), ""));
        let label = Label {
            rank: number::id(rank).filter(|_| is_mpi),
            thread_index: number::id(thread).filter(|_| is_omp),
            is_omp,
        };
        labels.0.insert(cells.get(0).to_owned(), label);
    }
    Ok(labels)
}

/// As a page prints it.
fn in_hundredths(seconds: f64) -> f64 {
    format!("{seconds:.2}").parse().unwrap_or(seconds) + 0.0
}

/// Where a categorisation has the figures of a row. Their titles changed in 2025.
struct Columns {
    time: usize,
    samples: Option<usize>,
    elapsed: Option<usize>,
    start: MomentColumns,
    stop: MomentColumns,
    same_cpu: Option<usize>,
    openmp: Option<usize>,
}

struct MomentColumns {
    seconds: Option<usize>,
    micros: Option<usize>,
}

impl MomentColumns {
    fn read(&self, rows: &Rows<'_>) -> Result<Option<f64>, Unusable> {
        let seconds = rows.optional_amount(self.seconds)?;
        let micros = rows.optional_amount(self.micros)?;
        Ok(seconds
            .zip(micros)
            .map(|(seconds, micros)| seconds + micros / 1e6))
    }
}

impl Columns {
    fn new(rows: &Rows<'_>) -> Result<Self, Unusable> {
        let either = |old: &str, new: &str| rows.column(old).or_else(|_| rows.column(new)).ok();
        Ok(Self {
            time: rows.column("Time (s)")?,
            samples: rows.samples_column(),
            elapsed: either("#Elapsed Time", "#elapsed_time"),
            start: MomentColumns {
                seconds: either("#Start Time S", "#start_time_s"),
                micros: either("#Start Time US", "#start_time_us"),
            },
            stop: MomentColumns {
                seconds: either("#Stop Time S", "#stop_time_s"),
                micros: either("#Stop Time US", "#stop_time_us"),
            },
            same_cpu: rows.column("#max_time_on_cpu_s").ok(),
            openmp: either("OMP (%)", "OMP"),
        })
    }

    /// The figures of the present row.
    fn read(&self, rows: &Rows<'_>) -> Result<Figures, Unusable> {
        let figures = Figures {
            time_s: rows.amount(self.time)?,
            samples: rows.optional_amount(self.samples)?,
            start_s: self.start.read(rows)?,
            stop_s: self.stop.read(rows)?,
            elapsed_s: rows.optional_amount(self.elapsed)?,
            same_cpu_s: rows.optional_amount(self.same_cpu)?,
            is_in_team: self.openmp.map_or(Ok(0.0), |column| rows.share(column))? > 0.0,
        };
        if figures.time_s.max(figures.elapsed_s.unwrap_or(0.0)) >= MOST_SECONDS {
            return Err("a time is past the limit".into());
        }
        Ok(figures)
    }
}

fn read_rows(csv: &str) -> Result<RunRows, Unusable> {
    let mut rows = Rows::new(csv, ["Node", "Process", "Thread"])?;
    let columns = Columns::new(&rows)?;
    let mut run = RunRows::default();
    while rows.next_row()? {
        let earlier = run.add(rows.key(), columns.read(&rows)?)?;
        if earlier.is_some() {
            return Err("it has a row twice".into());
        }
    }
    run.drop_unsampled();
    Ok(run)
}

impl<K, T> Branch<K, T> {
    /// Whether MAQAO took no sample here. It then writes the totals, and no rows below them.
    fn is_unsampled(&self) -> bool {
        self.members.is_empty() && self.total.is_some_and(|total| total.time_s == 0.0)
    }
}

impl RunRows {
    fn drop_unsampled(&mut self) {
        for node in self.members.values_mut() {
            node.members.retain(|_, process| !process.is_unsampled());
        }
        self.members.retain(|_, node| !node.is_unsampled());
    }

    /// Returns the row that had this key before.
    fn add(
        &mut self,
        [node, pid, tid]: [&str; 3],
        figures: Figures,
    ) -> Result<Option<Figures>, Unusable> {
        let id = |text| number::id(text).ok_or("a row names no valid process or thread");
        if node == ALL {
            return Ok(self.total.replace(figures));
        }
        let node = self.members.entry(node.to_owned()).or_default();
        if pid == ALL {
            return Ok(node.total.replace(figures));
        }
        let process = node.members.entry(id(pid)?).or_default();
        Ok(if tid == ALL {
            process.total.replace(figures)
        } else {
            process.members.insert(id(tid)?, figures)
        })
    }
}

/// A row of totals has the longest time of its `threads`, and the sum of their samples, with at
/// most a `surplus` of the longest one's.
fn check_total<'a>(
    total: Option<Figures>,
    threads: impl Iterator<Item = &'a Figures> + Clone,
    surplus: f64,
) -> Result<Figures, Unusable> {
    let longest = threads.clone().max_by(|a, b| a.time_s.total_cmp(&b.time_s));
    let (Some(total), Some(longest)) = (total, longest) else {
        return Err("it is cut short: a total or its rows are missing".into());
    };
    let most = longest.samples.unwrap_or(0.0).max(1.0);
    let missing = total.samples.map_or(0.0, |samples| {
        samples - threads.filter_map(|thread| thread.samples).sum::<f64>()
    });
    if (total.time_s - longest.time_s).abs() > 0.005
        || !(-1.0 - ROUNDING_SHARE * most..=1.0 + surplus * most).contains(&missing)
    {
        return Err("its totals disagree with its rows".into());
    }
    Ok(total)
}

/// `process` has the totals of the thread's process.
fn build_thread(
    pid: i32,
    tid: i32,
    figures: &Figures,
    process: &Figures,
    label: Option<&Label>,
) -> ThreadFacts {
    let gap_s = |later: Option<f64>, earlier: Option<f64>| Some(in_hundredths(later? - earlier?));
    let active_pct = figures
        .elapsed_s
        .and_then(|elapsed_s| ratio(100.0 * figures.time_s, elapsed_s));
    ThreadFacts {
        tid,
        thread_index: label.and_then(|label| label.thread_index),
        is_main: tid == pid,
        is_helper: tid != pid && !label.map_or(figures.is_in_team, |label| label.is_omp),
        time_s: in_hundredths(figures.time_s),
        elapsed_s: figures.elapsed_s.map(in_hundredths),
        active_pct: active_pct.map(in_hundredths),
        start_delay_s: gap_s(figures.start_s, process.start_s),
        end_gap_s: gap_s(process.stop_s, figures.stop_s),
        same_cpu_s: figures.same_cpu_s.map(in_hundredths),
        ..Default::default()
    }
}

/// Also adds the process's threads to `threads`.
fn build_process(
    host: &str,
    pid: i32,
    rows: &ProcessRows,
    labels: &Labels,
    threads: &mut ThreadsBuilder,
) -> Result<Process, Unusable> {
    let total = check_total(rows.total, rows.members.values(), f64::INFINITY)?;
    let mut facts = ProcessFacts {
        pid,
        mpi_rank: labels
            .0
            .get(&format!("{host}_{pid}"))
            .and_then(|label| label.rank),
        process_threads: rows.members.len() as i32,
        process_time_s: 0.0,
    };
    let first = threads.rows();
    for (&tid, figures) in &rows.members {
        let label = labels.0.get(&format!("{host}_{pid}_{tid}"));
        let thread = build_thread(pid, tid, figures, &total, label);
        facts.process_time_s = facts.process_time_s.max(thread.time_s);
        threads.push(&thread);
    }
    Ok(Process {
        facts,
        rows: first..threads.rows(),
    })
}

fn build_node(
    host: &str,
    rows: &NodeRows,
    labels: &Labels,
    threads: &mut ThreadsBuilder,
) -> Result<Node, Unusable> {
    let node_threads = rows
        .members
        .values()
        .flat_map(|process| process.members.values());
    check_total(rows.total, node_threads, f64::INFINITY)?;
    let processes = rows
        .members
        .iter()
        .map(|(&pid, rows)| build_process(host, pid, rows, labels, threads));
    let processes = processes.collect::<Result<Vec<_>, _>>()?;
    let facts = NodeFacts {
        node: host.to_owned(),
        node_threads: processes
            .iter()
            .map(|process| process.facts.process_threads)
            .sum(),
        node_time_s: processes
            .iter()
            .map(|process| process.facts.process_time_s)
            .fold(0.0, f64::max),
    };
    Ok(Node { facts, processes })
}

/// The one run of the file, with the `facts` of its configuration; `None` if it was aborted before
/// anything was measured. `stated_threads` is MAQAO's count of the threads that it shows.
pub(crate) fn read(
    csv: &str,
    labels: &Labels,
    facts: RunFacts,
    stated_threads: Option<i32>,
) -> Result<Option<Page>, Unusable> {
    let rows = read_rows(&with_line_feeds(csv.into()))?;
    let processes = rows.members.values().flat_map(|node| node.members.values());
    let threads = processes.flat_map(|process| process.members.values());
    let count = threads.clone().count();
    let has_only_titles = count == 0 && rows.total.is_none() && stated_threads.unwrap_or(0) == 0;
    if has_only_titles || rows.is_unsampled() {
        return Ok(None);
    }
    let surplus = match stated_threads {
        Some(stated) if count >= stated as usize => f64::INFINITY,
        Some(_) => ROUNDING_SHARE,
        None => HIDDEN_SHARE,
    };
    check_total(rows.total, threads, surplus)?;
    let mut threads = ThreadsBuilder::default();
    let nodes = rows
        .members
        .iter()
        .map(|(host, rows)| build_node(host, rows, labels, &mut threads));
    let nodes = nodes.collect::<Result<_, _>>()?;
    let mut run = Run {
        facts: RunFacts {
            dialect: identity::PAGELESS.to_owned(),
            ..facts
        },
        nodes,
        thread_arrays: threads.finish(),
        ..Default::default()
    };
    let doubtful = vec![helpers::settle(&mut run)];
    run.count_shape();
    Ok(Some(Page {
        runs: vec![run],
        doubtful,
        warnings: Vec::new(),
    }))
}
