//! One run as a file of charts: where its time goes, the functions behind that, and its processes.

use super::chart::bars::{Bar, Bars, describe_pieces};
use super::chart::rows::Row;
use super::chart::{BLUE, Document, GREY, Key, NARROW, ORANGE, Panel, VERMILION};
use crate::analysis::portrait::Portrait;
use crate::base::error::Result;
use crate::model::short_id;
use crate::render::portrait::{bars, breakdown};
use crate::render::symbols;

const MOST_FUNCTIONS: usize = 8;
const MOST_PROCESSES: usize = 32;
const NAME_WIDTH: usize = 40;

const WORK: Key<'_> = Key::bar(BLUE, "work");
const IMBALANCE: Key<'_> = Key::bar(VERMILION, "imbalance");
const WAITING: Key<'_> = Key::bar(ORANGE, "waiting");
const OFF_CPU: Key<'_> = Key::bar(GREY, "off the CPU");
const LEGEND: [Key<'_>; 4] = [WORK, IMBALANCE, WAITING, OFF_CPU];

pub(crate) fn file(portrait: &Portrait) -> Result<String> {
    let facts = &portrait.run.facts;
    let mut panels = vec![parts(portrait)?];
    if !portrait.culprits.is_empty() {
        panels.push(culprits(portrait)?);
    }
    panels.push(processes(portrait)?);
    let document = Document {
        title: format!("{}, run {}", facts.app, short_id(&facts.run_id)),
        legend: &LEGEND,
        panels,
        footnotes: Vec::new(),
    };
    Ok(document.to_svg())
}

fn parts(portrait: &Portrait) -> Result<Panel> {
    let mut chart = Bars::default();
    for (name, seconds) in breakdown::parts(portrait) {
        let key = LEGEND.into_iter().find(|key| key.meaning == name);
        add_bar(&mut chart, name, &[seconds], &[key.unwrap_or(WORK)]);
    }
    panel("Where the time goes".to_owned(), &chart)
}

fn culprits(portrait: &Portrait) -> Result<Panel> {
    let mut chart = Bars::default();
    for culprit in portrait.culprits.iter().take(MOST_FUNCTIONS) {
        let name = symbols::shortened(&culprit.family, NAME_WIDTH);
        add_bar(&mut chart, &name, &[culprit.excess_s], &[IMBALANCE]);
    }
    let mut title = "Imbalance by function".to_owned();
    if portrait.culprits.len() > MOST_FUNCTIONS {
        title += &format!(": the largest {MOST_FUNCTIONS}");
    }
    panel(title, &chart)
}

/// The mean worker of a process.
struct ProcessTimes {
    name: String,
    time_s: f64,
    useful_s: f64,
}

fn processes(portrait: &Portrait) -> Result<Panel> {
    let mut processes = Vec::new();
    for (_, process) in portrait.run.processes() {
        let (time_s, useful_s) = bars::means(&portrait.run, process);
        processes.push(ProcessTimes {
            name: bars::name(process),
            time_s,
            useful_s: useful_s.unwrap_or(time_s),
        });
    }
    let mut title = "The mean thread of each process".to_owned();
    if processes.len() > MOST_PROCESSES {
        title += &format!(": the busiest and the least busy of {}", processes.len());
        processes.sort_by(|a, b| b.useful_s.total_cmp(&a.useful_s));
        processes.drain(MOST_PROCESSES / 2..processes.len() - MOST_PROCESSES / 2);
    }
    let mut chart = Bars::default();
    for process in &processes {
        let waiting_s = process.time_s - process.useful_s;
        let off_cpu_s = portrait.breakdown.whole_s - process.time_s;
        let seconds = [process.useful_s, waiting_s, off_cpu_s];
        add_bar(
            &mut chart,
            &process.name,
            &seconds,
            &[WORK, WAITING, OFF_CPU],
        );
    }
    panel(title, &chart)
}

fn add_bar(chart: &mut Bars, name: &str, seconds: &[f64], keys: &[Key<'_>]) {
    let row = Row {
        name: name.to_owned(),
        tooltip: describe_pieces(seconds, keys, " s"),
        ..Row::default()
    };
    chart.push(row, vec![Bar::stacked(seconds, keys)]);
}

fn panel(title: String, chart: &Bars) -> Result<Panel> {
    Ok(Panel {
        title,
        lines: Vec::new(),
        chart: chart.draw("seconds", NARROW)?,
    })
}
