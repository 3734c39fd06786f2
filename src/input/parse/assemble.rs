//! Rows to nodes, processes and threads. Every dialect passes through these checks: a parent's
//! counts equal its rows, and its time is the longest of theirs.

use super::cells::RowCells;
use super::header::{Header, Slot};
use super::label::{self, Label};
use super::number::{self, BadNumber};
use crate::base::error::{Error, Result, Warning, counted, quoted};
use crate::model::{Node, Process, Run};
use crate::schema::{NodeFacts, ProcessFacts, ThreadFacts, ThreadsBuilder};

pub(super) const COPY_AGAIN: &str =
    "the report is cut short or was edited: save or copy it again, whole";
pub(super) const EXPAND: &str =
    "the tree was folded: expand it with + before copying, or give ovq topology.html";

/// A garbled table could otherwise cause a warning for each of its columns and rows.
const MOST_COLUMN_WARNINGS: usize = 20;
const MOST_WARNINGS: usize = 40;

/// Times are printed in hundredths, so a smaller difference comes only from the arithmetic.
const SAME_TIME_S: f64 = 0.001;

/// What a node's or process's own row says of the rows below it.
#[derive(Default)]
struct Claim {
    line: usize,
    processes: usize,
    threads: usize,
    time: f64,
    /// Rows of unknown kinds below it, which a later MAQAO may or may not count.
    unknown_rows: usize,
    unknown_time: f64,
}

pub(super) struct Assembler {
    pub header: Header,
    nodes: Vec<Node>,
    node: Option<(Node, Claim)>,
    process: Option<(ProcessFacts, Claim)>,
    /// The ids of the open process's threads.
    tids: Vec<i32>,
    threads: ThreadsBuilder,
    /// The open node's last thread.
    previous: Option<ThreadFacts>,
    warnings: Vec<Warning>,
}

impl Assembler {
    pub fn new(header: Header) -> Self {
        let warnings = header
            .unknown
            .iter()
            .take(MOST_COLUMN_WARNINGS)
            .map(|&column| unknown_column(&header.titles[column]))
            .collect();
        Self {
            header,
            nodes: Vec::new(),
            node: None,
            process: None,
            tids: Vec::new(),
            threads: ThreadsBuilder::default(),
            previous: None,
            warnings,
        }
    }

    /// Takes the row that is on `line`.
    pub fn row(&mut self, cells: &RowCells, line: usize) -> Result<()> {
        self.add(cells, line).map_err(|error| match error.line() {
            Some(_) => error,
            None => error.at_line(line),
        })
    }

    fn add(&mut self, cells: &RowCells, line: usize) -> Result<()> {
        if let Some(extra) =
            (self.header.titles.len()..cells.len()).find(|&column| !cells.get(column).is_empty())
        {
            let extra = quoted(cells.get(extra));
            return Err(
                Error::input(format!("the cell {extra} is beyond the last column")).with_hint(
                    "if numbers have decimal commas, save the table with semicolons or tabs",
                ),
            );
        }
        match label::parse(cells.raw(self.header.label)) {
            Label::Thread { tid, index, omp } => self.thread(cells, tid, index, omp)?,
            Label::Process { pid, rank } => {
                self.close_process()?;
                if self.node.is_none() {
                    return Err(damaged("a process row has no Node row above it"));
                }
                let claim = self.claim(cells, line)?;
                let facts = ProcessFacts {
                    pid,
                    mpi_rank: rank,
                    ..Default::default()
                };
                self.process = Some((facts, claim));
            }
            Label::Node(host) => {
                self.close_node()?;
                let processes = self.count(cells, self.header.processes)?;
                let claim = Claim {
                    processes,
                    ..self.claim(cells, line)?
                };
                let facts = NodeFacts {
                    node: host.to_owned(),
                    ..Default::default()
                };
                self.node = Some((
                    Node {
                        facts,
                        processes: Vec::new(),
                    },
                    claim,
                ));
            }
            Label::Average => {}
            Label::Unknown(kind) => self.unknown(cells, kind),
            Label::Garbled if cells.iter().all(str::is_empty) => {}
            Label::Garbled => {
                let label = quoted(cells.get(self.header.label));
                return Err(damaged(format!("{label} is no node, process or thread")));
            }
        }
        Ok(())
    }

    fn thread(&mut self, cells: &RowCells, tid: i32, index: Option<i32>, omp: bool) -> Result<()> {
        let time_s = self.time(cells)?;
        let mut thread = ThreadFacts {
            tid,
            thread_index: index,
            time_s,
            ..Default::default()
        };
        for &(column, slot) in &self.header.optional {
            *slot(&mut thread) = match number::plain(cells.bytes(column)) {
                None => self.unusual_figure(cells, column, slot)?,
                plain => plain,
            };
        }
        let Some((process, _)) = &mut self.process else {
            return Err(damaged("a thread row has no process row above it"));
        };
        thread.is_main = tid == process.pid;
        // So far only a candidate: `helpers::settle` applies the rest of the rule.
        thread.is_helper = !thread.is_main && !omp;
        process.process_time_s = process.process_time_s.max(thread.time_s);
        self.tids.push(tid);
        self.threads.push(&thread);
        self.previous = Some(thread);
        Ok(())
    }

    /// A figure that is missing, or not as MAQAO prints it.
    #[cold]
    fn unusual_figure(&self, cells: &RowCells, column: usize, slot: Slot) -> Result<Option<f64>> {
        let cell = cells.get(column);
        match number::decimal(cell.strip_suffix('%').unwrap_or(cell)) {
            Ok(value) => Ok(Some(value)),
            Err(_) if column >= cells.len() && self.has_figures(slot) => Err(damaged(format!(
                "the row ends before {}",
                self.title(column)
            ))),
            Err(_) if number::is_missing(cell) => Ok(None),
            Err(fault) => Err(self.bad_number(cells, column, fault)),
        }
    }

    /// Whether the thread row before this one has a figure in `slot`. Editors drop empty cells
    /// from the end of a line, so a short row is a cut one only among full rows.
    fn has_figures(&self, slot: Slot) -> bool {
        self.previous
            .clone()
            .is_some_and(|mut thread| slot(&mut thread).is_some())
    }

    fn unknown(&mut self, cells: &RowCells, kind: &str) {
        let time = self.time(cells).unwrap_or(0.0);
        let node = self.node.as_mut().map(|(_, claim)| claim);
        let process = self.process.as_mut().map(|(_, claim)| claim);
        for claim in [node, process].into_iter().flatten() {
            claim.unknown_rows += 1;
            claim.unknown_time = claim.unknown_time.max(time);
        }
        let kind = quoted(kind);
        if self.warnings.len() < MOST_WARNINGS
            && self.warnings.iter().all(|warning| warning.kind != kind)
        {
            let message = format!("rows of the kind {kind} are unknown and were not stored");
            self.warnings.push(Warning::new(kind, message));
        }
    }

    fn claim(&self, cells: &RowCells, line: usize) -> Result<Claim> {
        let threads = self.count(cells, self.header.threads)?;
        Ok(Claim {
            line,
            threads,
            time: self.time(cells)?,
            ..Default::default()
        })
    }

    fn count(&self, cells: &RowCells, column: usize) -> Result<usize> {
        number::count(cells.get(column))
            .ok_or_else(|| self.bad_number(cells, column, BadNumber::Malformed))
    }

    #[inline(always)]
    fn time(&self, cells: &RowCells) -> Result<f64> {
        let column = self.header.time;
        if let Some(time) = number::plain(cells.bytes(column)) {
            return Ok(time);
        }
        match number::decimal(cells.get(column)) {
            Ok(time) if time < 0.0 => Err(self.bad_number(cells, column, BadNumber::Malformed)),
            Ok(time) => Ok(time),
            Err(fault) => Err(self.bad_number(cells, column, fault)),
        }
    }

    fn title(&self, column: usize) -> String {
        quoted(&self.header.titles[column])
    }

    fn bad_number(&self, cells: &RowCells, column: usize, fault: BadNumber) -> Error {
        let cell = quoted(cells.get(column));
        let title = self.title(column);
        match fault {
            _ if cells.get(column).is_empty() => damaged(format!("the row has no {title}")),
            BadNumber::Malformed => {
                Error::input(format!("{cell} under {title} is not a valid number"))
                    .with_hint("correct it from the original page, or give ovq topology.html")
            }
            BadNumber::Ambiguous => Error::input(format!(
                "{cell} under {title} is ambiguous: thousands or decimals?"
            ))
            .with_hint("save the table with two decimals and no thousands separator"),
        }
    }

    fn close_process(&mut self) -> Result<()> {
        let (Some((mut facts, claim)), Some((node, _))) = (self.process.take(), &mut self.node)
        else {
            return Ok(());
        };
        let name = || format!("process {}", facts.pid);
        let threads = self.tids.len();
        claim.check_count(name, "thread", claim.threads, threads)?;
        claim.check_time(name, facts.process_time_s)?;
        claim.check_distinct("thread", self.tids.iter())?;
        self.tids.clear();
        facts.process_threads = threads as i32;
        let end = self.threads.rows();
        node.processes.push(Process {
            facts,
            rows: end - threads..end,
        });
        Ok(())
    }

    fn close_node(&mut self) -> Result<()> {
        self.close_process()?;
        self.previous = None;
        let Some((mut node, claim)) = self.node.take() else {
            return Ok(());
        };
        let name = || format!("node {}", quoted(&node.facts.node));
        let processes = || node.processes.iter().map(|process| &process.facts);
        let threads: i32 = processes().map(|process| process.process_threads).sum();
        let time = processes()
            .map(|process| process.process_time_s)
            .fold(0.0, f64::max);
        claim.check_count(name, "process", claim.processes, node.processes.len())?;
        claim.check_count(name, "thread", claim.threads, threads as usize)?;
        claim.check_time(name, time)?;
        claim.check_distinct("process", processes().map(|process| process.pid))?;
        node.facts.node_threads = threads;
        node.facts.node_time_s = time;
        self.nodes.push(node);
        Ok(())
    }

    /// Ends the table whose header is on `line`. The run has no facts yet.
    pub fn finish(mut self, line: usize) -> Result<(Run, Vec<Warning>)> {
        self.close_node()?;
        if self.nodes.is_empty() {
            return Err(damaged("the thread table has no rows").at_line(line));
        }
        let whole = Claim {
            line,
            ..Default::default()
        };
        whole.check_distinct("node", self.nodes.iter().map(|node| &node.facts.node))?;
        let run = Run {
            nodes: self.nodes,
            thread_arrays: self.threads.finish(),
            ..Default::default()
        };
        Ok((run, self.warnings))
    }
}

impl Claim {
    fn check_count(
        &self,
        name: impl Fn() -> String,
        noun: &str,
        stated: usize,
        rows: usize,
    ) -> Result<()> {
        if rows > 0 && (rows..=rows + self.unknown_rows).contains(&stated) {
            return Ok(());
        }
        Err(miscount(&name(), noun, stated, rows).at_line(self.line))
    }

    fn check_time(&self, name: impl Fn() -> String, longest: f64) -> Result<()> {
        let agrees = |time: f64| (time - self.time).abs() < SAME_TIME_S;
        if agrees(longest) || agrees(longest.max(self.unknown_time)) {
            return Ok(());
        }
        let name = name();
        let stated = self.time;
        Err(damaged(format!(
            "{name} states {stated} s, but its longest row has {longest} s"
        ))
        .at_line(self.line))
    }

    fn check_distinct<T: Ord + std::fmt::Display>(
        &self,
        noun: &str,
        ids: impl Iterator<Item = T> + Clone,
    ) -> Result<()> {
        if ids.clone().is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut ids: Vec<T> = ids.collect();
        ids.sort_unstable();
        match ids.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(
                damaged(format!("{noun} {} appears twice below this row", pair[0]))
                    .at_line(self.line),
            ),
            None => Ok(()),
        }
    }
}

fn unknown_column(title: &str) -> Warning {
    let title = quoted(title);
    let message = format!("the column {title} is unknown and was not stored");
    Warning::new(title, message)
}

pub(super) fn miscount(name: &str, noun: &str, stated: usize, rows: usize) -> Error {
    let stated = counted(stated, noun);
    let found = counted(rows, &format!("{noun} row"));
    let hint = if rows == 0 { EXPAND } else { COPY_AGAIN };
    Error::input(format!("{name} states {stated}, but has {found}")).with_hint(hint)
}

pub(super) fn damaged(message: impl Into<String>) -> Error {
    Error::input(message).with_hint(COPY_AGAIN)
}
