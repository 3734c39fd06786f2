//! A run from its lprof_categorization.csv, where MAQAO wrote no topology page.
//!
//! Its times, rounded as a page rounds them, give the `run_id` that the page would.

use super::cells::RowCells;
use super::neighbours::Unusable;
use super::neighbours::lprof::{ALL, Rows};
use super::{Page, number, with_line_feeds};
use crate::base::limits::MOST_SECONDS;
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
    /// Its start and its end, from any origin.
    life: Option<[f64; 2]>,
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
    let (mut cells, mut labels) = (RowCells::default(), Labels::default());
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
            [2, 3].map(|at| cells.get(at).to_lowercase().parse::<bool>())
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

fn rows_of(csv: &str) -> Result<RunRows, Unusable> {
    let mut rows = Rows::new(csv, ["Node", "Process", "Thread"])?;
    let time = rows.column("Time (s)")?;
    let either = |old: &str, new: &str| rows.column(old).or_else(|_| rows.column(new)).ok();
    let optional = [
        rows.samples_column(),
        either("#Elapsed Time", "#elapsed_time"),
        either("#Start Time S", "#start_time_s"),
        either("#Start Time US", "#start_time_us"),
        either("#Stop Time S", "#stop_time_s"),
        either("#Stop Time US", "#stop_time_us"),
        rows.column("#max_time_on_cpu_s").ok(),
    ];
    let openmp = either("OMP (%)", "OMP");
    let mut run = RunRows::default();
    while rows.next_row()? {
        let [
            samples,
            elapsed_s,
            start_s,
            start_us,
            stop_s,
            stop_us,
            same_cpu_s,
        ] = optional.map(|at| at.map(|at| rows.amount(at)).transpose());
        let moment = |seconds: Option<f64>, micros: Option<f64>| Some(seconds? + micros? / 1e6);
        let figures = Figures {
            time_s: rows.amount(time)?,
            samples: samples?,
            life: moment(start_s?, start_us?)
                .zip(moment(stop_s?, stop_us?))
                .map(Into::into),
            elapsed_s: elapsed_s?,
            same_cpu_s: same_cpu_s?,
            is_in_team: openmp.map_or(Ok(0.0), |column| rows.share(column))? > 0.0,
        };
        if figures.time_s.max(figures.elapsed_s.unwrap_or(0.0)) >= MOST_SECONDS {
            return Err("a time is past the limit".into());
        }
        if run.add(rows.key(), figures)?.is_some() {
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
fn check<'a>(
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

/// Adds its threads to `threads`.
fn process_of(
    host: &str,
    pid: i32,
    rows: &ProcessRows,
    labels: &Labels,
    threads: &mut ThreadsBuilder,
) -> Result<Process, Unusable> {
    let total = check(rows.total, rows.members.values(), f64::INFINITY)?;
    let thread = |(&tid, own): (&i32, &Figures)| {
        let label = labels.0.get(&format!("{host}_{pid}_{tid}"));
        let lives = own.life.zip(total.life);
        ThreadFacts {
            tid,
            thread_index: label.and_then(|label| label.thread_index),
            is_main: tid == pid,
            is_helper: tid != pid && !label.map_or(own.is_in_team, |label| label.is_omp),
            time_s: in_hundredths(own.time_s),
            elapsed_s: own.elapsed_s.map(in_hundredths),
            active_pct: own
                .elapsed_s
                .and_then(|elapsed| crate::base::ratio(100.0 * own.time_s, elapsed))
                .map(in_hundredths),
            start_delay_s: lives.map(|(own, all)| in_hundredths(own[0] - all[0])),
            end_gap_s: lives.map(|(own, all)| in_hundredths(all[1] - own[1])),
            same_cpu_s: own.same_cpu_s.map(in_hundredths),
            ..Default::default()
        }
    };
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
    for own in rows.members.iter().map(thread) {
        facts.process_time_s = facts.process_time_s.max(own.time_s);
        threads.push(&own);
    }
    Ok(Process {
        facts,
        rows: first..threads.rows(),
    })
}

fn node_of(
    host: &str,
    rows: &NodeRows,
    labels: &Labels,
    threads: &mut ThreadsBuilder,
) -> Result<Node, Unusable> {
    let of_threads = rows
        .members
        .values()
        .flat_map(|process| process.members.values());
    check(rows.total, of_threads, f64::INFINITY)?;
    let processes = rows
        .members
        .iter()
        .map(|(&pid, rows)| process_of(host, pid, rows, labels, threads));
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
    let rows = rows_of(&with_line_feeds(csv.into()))?;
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
    check(rows.total, threads, surplus)?;
    let mut threads = ThreadsBuilder::default();
    let nodes = rows
        .members
        .iter()
        .map(|(host, rows)| node_of(host, rows, labels, &mut threads));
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
