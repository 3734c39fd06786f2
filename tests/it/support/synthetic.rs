//! Made-up runs, and every form in which a page reaches ovq.

use fastrand::Rng;
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Html,
    /// As a browser saves it, which only the full HTML parser reads.
    SavedHtml,
    Tabs,
    Markdown,
    Aligned,
    Csv,
    Glued,
}

pub const FORMS: [Form; 7] = [
    Form::Html,
    Form::SavedHtml,
    Form::Tabs,
    Form::Markdown,
    Form::Aligned,
    Form::Csv,
    Form::Glued,
];

/// Each thread's id and time in hundredths. The first is the main thread.
pub type Process = Vec<(u32, u32)>;

#[derive(Clone)]
pub struct Run {
    pub app: String,
    pub command: String,
    pub nodes: Vec<(String, Vec<Process>)>,
    /// If set, the page has nine columns, and this is every thread's elapsed time.
    pub wall: Option<u32>,
    pub has_ranks: bool,
}

fn seconds(hundredths: u32) -> String {
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

impl Run {
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (scale, mut id) = (
            10_u32.pow(rng.u32(2..7)),
            10_u32.pow(rng.u32(3..7)) + rng.u32(..1000),
        );
        let mut process = |rng: &mut Rng| {
            let count = rng.usize(1..6);
            let thread = |_| {
                id += rng.u32(1..30);
                (id, rng.u32(..scale))
            };
            (0..count).map(thread).collect()
        };
        let node = |at| {
            (
                format!("n{at}{}", rng.digit(36)),
                (0..rng.usize(1..4)).map(|_| process(&mut rng)).collect(),
            )
        };
        let nodes = (0..=seed % 3).map(node).collect();
        Self {
            app: format!("app{}", seed % 4),
            command: "<executable> -n 4".into(),
            nodes,
            wall: rng.bool().then_some(scale),
            has_ranks: rng.bool(),
        }
    }

    /// One node with a process for each list of times. `pid` tells runs apart.
    pub fn of(app: &str, pid: u32, times: &[&[u32]]) -> Self {
        let process = |(at, times): (usize, &&[u32])| {
            (pid + 1000 * at as u32..)
                .zip(times.iter().copied())
                .collect()
        };
        let nodes = vec![(
            "host".to_owned(),
            times.iter().enumerate().map(process).collect(),
        )];
        Self {
            app: app.into(),
            command: "<executable>".into(),
            nodes,
            wall: None,
            has_ranks: true,
        }
    }

    /// A run of `workers` threads on `host` that took `wall` hundredths.
    pub fn timed(host: &str, pid: u32, workers: usize, wall: u32) -> Self {
        let mut run = Self::of("app", pid, &[&vec![wall - 1; workers]]);
        run.nodes[0].0 = host.into();
        Self {
            wall: Some(wall),
            ..run
        }
    }

    /// Node, pid, tid and time of each thread.
    pub fn threads(&self) -> Vec<(&str, u32, u32, u32)> {
        let processes = self
            .nodes
            .iter()
            .flat_map(|(host, processes)| processes.iter().map(move |process| (host, process)));
        processes
            .flat_map(|(host, process)| {
                process
                    .iter()
                    .map(|&(tid, time)| (host.as_str(), process[0].0, tid, time))
            })
            .collect()
    }

    /// The `run_id`, computed here from its definition.
    pub fn id(&self) -> String {
        let mut lines: Vec<_> = self
            .threads()
            .iter()
            .map(|(node, pid, tid, time)| format!("{node}\t{pid}\t{tid}\t{time}\n"))
            .collect();
        lines.sort();
        Sha256::digest(lines.concat())[..16]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    /// The header and the rows, as cells.
    fn table(&self) -> Vec<Vec<String>> {
        let titles = "ID|Observed Processes|Observed Threads|Time(s)|Elapsed Time (s)|Active Time (%)|Start (after process) (s)|End (before process) (s)|Maximum Time on the Same CPU (s)";
        let mut rows = vec![titles.to_owned()];
        let longest =
            |threads: &[(u32, u32)]| seconds(threads.iter().map(|(_, time)| *time).max().unwrap());
        let mut ranks = 0..;
        for (host, processes) in &self.nodes {
            rows.push(format!(
                "►Node {host}+|{}|{}|{}|||||",
                processes.len(),
                processes.concat().len(),
                longest(&processes.concat())
            ));
            for (process, rank) in processes.iter().zip(&mut ranks) {
                let pid = process[0].0;
                let label = if self.has_ranks {
                    format!("MPI # {rank} (PID {pid})")
                } else {
                    format!("Process {pid}")
                };
                rows.push(format!(
                    "►{label}+||{}|{}|||||",
                    process.len(),
                    longest(process)
                ));
                for (index, &(tid, time)) in process.iter().enumerate() {
                    let label = if self.has_ranks {
                        format!("MPI # {rank} - OMP # {rank}.{index} (TID {tid})")
                    } else {
                        format!("Thread {tid}")
                    };
                    let (time, wall) = (seconds(time), seconds(self.wall.unwrap_or(0)));
                    rows.push(format!("○{label}|||{time}|{wall}|99.50|0.02|-0.01|{time}"));
                }
            }
        }
        rows.iter()
            .map(|row| {
                row.split('|')
                    .take(if self.wall.is_some() { 9 } else { 4 })
                    .map(str::to_owned)
                    .collect()
            })
            .collect()
    }

    pub fn render(&self, form: Form) -> String {
        let join = |cells: &Vec<String>| match form {
            Form::Tabs => cells.join("\t"),
            Form::Markdown => format!("| {} |", cells.join(" | ")),
            Form::Aligned => cells
                .iter()
                .enumerate()
                .map(|(at, cell)| format!("{cell:0$}", if at == 0 { 44 } else { 34 }))
                .collect(),
            Form::Csv => cells.join(";").replace(['►', '○', '+'], ""),
            _ => cells.concat(),
        };
        let mut lines: Vec<_> = self.table().iter().map(join).collect();
        match form {
            Form::Html => return page(std::slice::from_ref(self)),
            Form::SavedHtml => {
                return self
                    .render(Form::Html)
                    .replace("<html>", "<!-- saved -->\n<html>")
                    .replace("&#x25CB;", "○");
            }
            Form::Markdown => lines.insert(1, "| --- |".into()),
            _ => {}
        }
        format!(
            "OV - {} - Topology\nRun Command: {}Run Directory: .\n{}\n",
            self.app,
            self.command,
            lines.join("\n")
        )
    }

    pub fn text(&self) -> String {
        self.render(Form::Tabs)
    }
}

/// A page in MAQAO's markup, with a table for each run.
pub fn page(runs: &[Run]) -> String {
    let escaped = |text: &str| {
        text.replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
    };
    let mut page = format!(
        "<!DOCTYPE html>\n<html><head><title>OV - {} - Topology</title></head><body>\n",
        escaped(&runs[0].app)
    );
    for (number, run) in runs.iter().enumerate() {
        if runs.len() > 1 {
            page += &format!("<h3><span>&#x25BC;</span>Scalability - run {number}</h3>\n");
        }
        page += &format!(
            "<span><b>Run Command:</b> {}</span>\n<table class=\"_tree_table\">",
            escaped(&run.command)
        );
        for (at, cells) in run.table().iter().enumerate() {
            let tag = if at == 0 { "th" } else { "td" };
            let marked = |cell: &str| {
                escaped(cell)
                    .replace('○', "<span>&#x25CB;</span>")
                    .replace('►', "<span>&#x25BA;</span>")
                    .replace('+', "<span>&#43;</span>")
            };
            let cell = |(j, cell): (usize, &String)| {
                format!(
                    "<{tag} id=\"_tr_{number}_{at}-{j}\" class=\" _centered\" >{}</{tag}>",
                    marked(cell)
                )
            };
            page += &format!(
                "<tr id=\"_tr_{number}_{at}\" >{}</tr>\n",
                cells.iter().enumerate().map(cell).collect::<String>()
            );
        }
        page += "</table>\n";
    }
    page + "</body>\n</html>\n"
}
