//! The heat map of a run: a cell for each worker thread, coloured by its time.

use super::chart::{Chart, NARROW, Size, css};
use super::label;
use crate::analysis::portrait::Portrait;
use crate::base::text::fixed;
use crate::model::{Node, Process, Run};
use crate::render::portrait::bars;
use crate::schema::Thread;
use maud::{Markup, html};
use plotters::prelude::*;

/// A map has at most this many lines, and this many cells in a line. In a larger run, a cell
/// stands for several threads.
const MOST_CELLS: usize = 32;
/// The lines of a small run are shorter, so that its cells are larger.
const SHORT_LINE: usize = 16;

const NAMES_WIDTH: u32 = 84;
const MAP_WIDTH: u32 = NARROW - NAMES_WIDTH - 4;
const MOST_MAP_HEIGHT: u32 = 320;
const MOST_LINE_HEIGHT: u32 = 22;
const TEXT_HEIGHT: u32 = 14;
const LEGEND_HEIGHT: u32 = 62;
const LEGEND_STEPS: u32 = 16;

/// The colours from the shortest time to the longest. They also get darker in greyscale.
const SHADES: [RGBColor; 4] = [
    RGBColor(255, 244, 190),
    RGBColor(254, 190, 90),
    RGBColor(235, 80, 35),
    RGBColor(120, 0, 38),
];

#[derive(Clone, Copy)]
struct Worker<'a> {
    node: &'a Node,
    process: &'a Process,
    thread: Thread<'a>,
    seconds: f64,
}

impl Worker<'_> {
    /// The same names as in the table of the slowest threads.
    fn name(&self) -> String {
        let main = if self.thread.is_main() { " (main)" } else { "" };
        let process = bars::name(self.process);
        let node = label(&self.node.facts.node, 40);
        format!("{}{main}, {process}, {node}", self.thread.tid())
    }
}

struct Cell<'a> {
    /// The slowest of the threads that the cell stands for. A mean would hide it.
    slowest: Worker<'a>,
    threads: usize,
}

impl<'a> Cell<'a> {
    fn merge<'w>(workers: impl Iterator<Item = &'w Worker<'a>> + Clone) -> Option<Self>
    where
        'a: 'w,
    {
        Some(Self {
            threads: workers.clone().count(),
            slowest: slowest(workers)?,
        })
    }

    fn tooltip(&self) -> String {
        let text = format!("{}: {:.2} s", self.slowest.name(), self.slowest.seconds);
        match self.threads {
            1 => text,
            threads => format!("{text}, the slowest of {threads}"),
        }
    }
}

/// Of equally slow workers this is the first, as in the table.
fn slowest<'w, 'a: 'w>(workers: impl Iterator<Item = &'w Worker<'a>>) -> Option<Worker<'a>> {
    workers
        .min_by(|a, b| b.seconds.total_cmp(&a.seconds))
        .copied()
}

struct Line<'a> {
    /// The process that begins on this line, unless the line continues the one above.
    process: Option<&'a Process>,
    cells: Vec<Cell<'a>>,
}

pub(super) fn section(Portrait { run, metrics, .. }: &Portrait) -> Markup {
    // Spinning evens out the threads' times, so useful time can show more of the imbalance.
    let shows_useful_time = metrics
        .useful_balance
        .is_some_and(|useful| Some(useful) < metrics.balance);
    let teams = teams(run, shows_useful_time);
    let Some(slowest) = slowest(teams.iter().flatten()) else {
        return html! {};
    };
    let times = teams.iter().flatten().map(|worker| worker.seconds);
    let scale = Scale {
        title: if shows_useful_time {
            "useful time"
        } else {
            "time"
        },
        shortest: times.fold(slowest.seconds, f64::min),
        longest: slowest.seconds,
    };
    let lines = arrange(&teams);
    let mut cells = lines.iter().flat_map(|line| &line.cells);
    let meaning = if cells.any(|cell| cell.threads > 1) {
        "Each cell shows the slowest of several worker threads."
    } else {
        "Each cell is a worker thread."
    };
    let extreme = if scale.shortest < scale.longest {
        format!(
            "The longest {} is that of thread {}.",
            scale.title,
            slowest.name()
        )
    } else {
        format!("All have the same {}.", scale.title)
    };
    let remark = if shows_useful_time {
        " Useful time leaves out waiting."
    } else {
        ""
    };
    let chart = draw(&lines, &scale, run.facts.threads_per_process > 1);
    super::section(
        "Heat map",
        &format!("{meaning} {extreme}{remark}"),
        &html! { (chart) },
    )
}

/// The workers of each process that has any.
fn teams(run: &Run, by_useful_time: bool) -> Vec<Vec<Worker<'_>>> {
    let mut teams = Vec::new();
    for (node, process) in run.processes() {
        let workers = run.workers_of(process).map(|thread| {
            let useful_s = thread.useful_s().filter(|_| by_useful_time);
            Worker {
                node,
                process,
                thread,
                seconds: useful_s.unwrap_or(thread.time_s()),
            }
        });
        teams.push(Vec::from_iter(workers));
    }
    teams.retain(|team| !team.is_empty());
    teams
}

/// Lays the workers out in lines. Threads share a cell only if the map has no room for all.
fn arrange<'a>(teams: &[Vec<Worker<'a>>]) -> Vec<Line<'a>> {
    let has_teams = teams.iter().any(|team| team.len() > 1);
    let count_lines =
        |length| -> usize { teams.iter().map(|team| team.len().div_ceil(length)).sum() };
    if !has_teams {
        return side_by_side(&teams.concat());
    }
    if count_lines(SHORT_LINE) <= SHORT_LINE {
        wrap_teams(teams, SHORT_LINE)
    } else if count_lines(MOST_CELLS) <= MOST_CELLS {
        wrap_teams(teams, MOST_CELLS)
    } else {
        merge_teams(teams)
    }
}

/// Processes with one worker each follow each other in a line.
fn side_by_side<'a>(workers: &[Worker<'a>]) -> Vec<Line<'a>> {
    let length = if workers.len() <= SHORT_LINE * SHORT_LINE {
        SHORT_LINE
    } else {
        MOST_CELLS
    };
    let per_cell = workers.len().div_ceil(length * MOST_CELLS);
    let lines = workers.chunks(length * per_cell).map(|workers| Line {
        process: Some(workers[0].process),
        cells: cells(workers, per_cell),
    });
    lines.collect()
}

/// Each process begins a new line, and goes on in the next after `length` threads.
fn wrap_teams<'a>(teams: &[Vec<Worker<'a>>], length: usize) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for team in teams {
        for (number, workers) in team.chunks(length).enumerate() {
            lines.push(Line {
                process: (number == 0).then_some(team[0].process),
                cells: cells(workers, 1),
            });
        }
    }
    lines
}

/// Neighbouring processes share a line, and neighbouring threads a cell.
fn merge_teams<'a>(teams: &[Vec<Worker<'a>>]) -> Vec<Line<'a>> {
    let largest_team = teams.iter().map(Vec::len).max().unwrap_or(1);
    let per_cell = largest_team.div_ceil(MOST_CELLS);
    let mut lines = Vec::new();
    for neighbours in teams.chunks(teams.len().div_ceil(MOST_CELLS)) {
        let cells = (0..largest_team).step_by(per_cell).filter_map(|first| {
            let shares = neighbours
                .iter()
                .map(|team| team.iter().skip(first).take(per_cell));
            Cell::merge(shares.flatten())
        });
        lines.push(Line {
            process: Some(neighbours[0][0].process),
            cells: cells.collect(),
        });
    }
    lines
}

fn cells<'a>(workers: &[Worker<'a>], per_cell: usize) -> Vec<Cell<'a>> {
    let shares = workers.chunks(per_cell);
    shares
        .filter_map(|share| Cell::merge(share.iter()))
        .collect()
}

/// The colours reach from the run's shortest time to its longest.
struct Scale {
    title: &'static str,
    shortest: f64,
    longest: f64,
}

impl Scale {
    /// The place of a time on the scale, from 0 to 1.
    fn share(&self, seconds: f64) -> f64 {
        crate::stats::ratio(seconds - self.shortest, self.longest - self.shortest).unwrap_or(0.0)
    }

    fn legend(&self, top: u32, marks_main_threads: bool) -> Markup {
        let step_width = MAP_WIDTH / LEGEND_STEPS;
        let right = NAMES_WIDTH + step_width * LEGEND_STEPS;
        html! {
            text x=(NAMES_WIDTH - 6) y=(top + 10) text-anchor="end" { (self.title) }
            @for step in 0..LEGEND_STEPS {
                rect x=(NAMES_WIDTH + step * step_width) y=(top) width=(step_width) height="12"
                    fill=(shade(self.legend_share(step))) {}
            }
            text x=(NAMES_WIDTH) y=(top + 26) { (fixed(self.shortest, 2)) " s" }
            @if self.shortest < self.longest {
                text x=(right) y=(top + 26) text-anchor="end" { (fixed(self.longest, 2)) " s" }
            }
            @if marks_main_threads {
                (main_thread_mark(NAMES_WIDTH + 4, top + 40))
                text x=(NAMES_WIDTH + 12) y=(top + 44) { "main thread" }
            }
        }
    }

    fn legend_share(&self, step: u32) -> f64 {
        let fraction = f64::from(step) / f64::from(LEGEND_STEPS - 1);
        self.share(self.shortest + fraction * (self.longest - self.shortest))
    }
}

fn shade(share: f64) -> String {
    css(DerivedColorMap::new(&SHADES).get_color(share.clamp(0.0, 1.0)))
}

fn main_thread_mark(x: u32, y: u32) -> Markup {
    html! { circle cx=(x) cy=(y) r="2.5" stroke="white" pointer-events="none" {} }
}

fn draw(lines: &[Line<'_>], scale: &Scale, marks_main_threads: bool) -> Chart {
    let longest_line = lines.iter().map(|line| line.cells.len()).max().unwrap_or(1);
    let cell_width = MAP_WIDTH / longest_line as u32;
    let line_height = (MOST_MAP_HEIGHT / lines.len() as u32).min(MOST_LINE_HEIGHT);
    let map_height = line_height * lines.len() as u32;
    let elements = html! {
        (process_names(lines, line_height))
        g.cells { @for (row, line) in (0_u32..).zip(lines) {
            @for (column, cell) in (0_u32..).zip(&line.cells) {
                @let x = NAMES_WIDTH + column * cell_width;
                @let y = row * line_height;
                rect x=(x) y=(y) width=(cell_width - 1) height=(line_height - 1)
                    fill=(shade(scale.share(cell.slowest.seconds))) { title { (cell.tooltip()) } }
                @if marks_main_threads && cell.slowest.thread.is_main() {
                    (main_thread_mark(x + cell_width / 2, y + line_height / 2))
                }
            }
        } }
        (scale.legend(map_height + 12, marks_main_threads))
    };
    let description = format!("the {} of each thread", scale.title);
    Chart::from_elements(
        Size::narrow(map_height + LEGEND_HEIGHT),
        &description,
        &elements,
    )
}

/// Names the processes to the left of their lines, as far as the names do not overlap.
fn process_names(lines: &[Line<'_>], line_height: u32) -> Markup {
    let mut names = Vec::new();
    let mut free_from = 0;
    for (row, line) in (0_u32..).zip(lines) {
        let top = row * line_height;
        if let Some(process) = line.process
            && top >= free_from
        {
            names.push(html! {
                text x=(NAMES_WIDTH - 6) y=(top + line_height / 2 + 4) { (bars::name(process)) }
            });
            free_from = top + TEXT_HEIGHT;
        }
    }
    html! { g text-anchor="end" { @for name in &names { (name) } } }
}
