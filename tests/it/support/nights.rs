//! Made-up nightly runs, with a date, a processor and a run directory.

use crate::support::synthetic::Run;
use crate::support::*;

#[derive(Clone)]
pub struct Night {
    pub day: u32,
    pub host: String,
    pub processor: &'static str,
    /// The threads that ran.
    pub threads: usize,
    /// The value of `OMP_NUM_THREADS`.
    pub declared_threads: Option<usize>,
    pub wall_s: f64,
    /// Whether the page states the wall time, or only the times of the threads.
    pub has_wall_time: bool,
    pub command: String,
    pub directory: String,
    /// The value of the tag `night`.
    pub tag: Option<u32>,
    pub app: &'static str,
}

/// Each level in seconds for so many nights, from day 1. A night is within 1% of its level.
pub fn history(levels: &[(f64, u32)]) -> Vec<Night> {
    let walls = levels
        .iter()
        .flat_map(|&(wall_s, count)| (0..count).map(move |_| wall_s));
    walls
        .zip(1..)
        .map(|(wall_s, day)| Night {
            day,
            host: "cn01".into(),
            processor: "EPYC",
            threads: 4,
            declared_threads: Some(4),
            wall_s: wall_s * (1.0 + f64::from(day * 7 % 5) / 500.0),
            has_wall_time: true,
            command: "<executable>".into(),
            directory: ".".into(),
            tag: Some(day),
            app: "app",
        })
        .collect()
}

/// The nights with a change to those from a day on.
pub fn changed(mut nights: Vec<Night>, from: u32, change: impl Fn(&mut Night)) -> Vec<Night> {
    nights
        .iter_mut()
        .filter(|night| night.day >= from)
        .for_each(change);
    nights
}

impl Night {
    fn page(&self, pid: u32) -> String {
        let mut run = Run::timed(&self.host, pid, self.threads, (100.0 * self.wall_s) as u32);
        run.app = self.app.into();
        run.command = self.command.clone();
        run.wall = run.wall.filter(|_| self.has_wall_time);
        let directory = format!("Run Directory: {}", self.directory);
        let page = run.text().replacen("Run Directory: .", &directory, 1);
        match self.declared_threads {
            Some(threads) => {
                let declared = format!("OMP_NUM_THREADS: {threads}\nRun Command");
                page.replacen("Run Command", &declared, 1)
            }
            None => page,
        }
    }
}

/// The runs of one day are in the order of `nights`.
pub fn lake_of(nights: &[Night]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (night, pid) in nights.iter().zip((100..).step_by(10)) {
        let folder = match night.tag {
            Some(tag) => format!("in/{pid}-{tag}"),
            None => format!("in/{pid}"),
        };
        sandbox.write(format!("{folder}/topology.txt"), night.page(pid));
        let epoch = 1_767_225_600 + 86_400 * night.day + pid;
        let facts = format!(
            "<tr><td>Model Name</td><td>{}</td><td>Universal Timestamp</td><td>{epoch}</td></tr>",
            night.processor
        );
        sandbox.write(
            format!("{folder}/index.html"),
            format!("<table id=\"_OV_exp_summary\">{facts}</table>"),
        );
    }
    sandbox
        .ovq(["ingest", "-q", "in", "--path-pattern", "-(?<night>[0-9]+)/"])
        .succeeds();
    sandbox
}

/// Runs the gate of `trend` with `more` options.
pub fn gate(nights: &[Night], more: &str) -> Outcome {
    lake_of(nights).shell(&format!("ovq trend --quiet --fail-slower 5 {more}"))
}

/// What follows `lead` on a line of `text`.
#[track_caller]
pub fn after<'a>(text: &'a str, lead: &str) -> &'a str {
    let found = text.lines().find_map(|line| line.split_once(lead));
    found.unwrap_or_else(|| panic!("no {lead:?} in {text}")).1
}
