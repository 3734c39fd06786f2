//! One run as a file of charts: where its time goes, the functions behind that, and its processes.

use super::apps::stacked;
use super::chart::{self, BLUE, GREY, Key, ORANGE, Panel, VERMILION};
use crate::analysis::portrait::Portrait;
use crate::base::error::Result;
use crate::model::{Process, short_id};
use crate::render::portrait::{bars, breakdown};
use crate::render::symbols;

const MOST_BARS: usize = 32;
const LEGEND: [Key<'_>; 4] = [
    ("■", BLUE, "work"),
    ("■", VERMILION, "imbalance"),
    ("■", ORANGE, "waiting"),
    ("■", GREY, "off the CPU"),
];

pub(crate) fn file(portrait: &Portrait) -> Result<String> {
    let (run, whole) = (&portrait.run, &portrait.breakdown);
    let place_of = |name: &str| {
        LEGEND
            .iter()
            .position(|(.., known)| name.starts_with(known))
            .unwrap_or(0)
    };
    let piece = |at: usize, seconds: f64| [vec![0.0; at], vec![seconds]].concat();
    let parts = breakdown::parts(portrait)
        .into_iter()
        .map(|(name, seconds)| (name.to_owned(), piece(place_of(name), seconds)));
    let culprits = portrait.culprits.iter().take(8);
    let culprits =
        culprits.map(|own| (symbols::shortened(&own.family, 16), piece(1, own.excess_s)));

    let of_process = |process: &Process| {
        let (time, useful) = bars::means(run, process);
        let useful = useful.unwrap_or(time);
        (
            bars::name(process),
            vec![useful, 0.0, time - useful, whole.whole_s - time],
        )
    };
    let mut processes: Vec<_> = run
        .processes()
        .map(|(_, process)| of_process(process))
        .collect();
    let mut about_processes = "The mean thread of each process".to_owned();
    if processes.len() > MOST_BARS {
        about_processes += &format!(": the busiest and the idlest of {}", processes.len());
        processes.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
        processes.drain(MOST_BARS / 2..processes.len() - MOST_BARS / 2);
    }

    let mut panels = Vec::new();
    let charts: [(_, Vec<_>); 3] = [
        ("Where the time goes".to_owned(), parts.collect()),
        ("Imbalance by function".to_owned(), culprits.collect()),
        (about_processes, processes),
    ];
    for (title, bars) in charts {
        let chart = stacked(&bars, &LEGEND)?;
        panels.extend(chart.map(|chart| Panel {
            title,
            lines: Vec::new(),
            chart,
        }));
    }
    let title = format!("{}, run {}", run.facts.app, short_id(&run.facts.run_id));
    Ok(chart::document(&title, &LEGEND, &panels))
}
