//! A bar for each process: its mean thread, useful and waiting, and how far its slowest reaches.

use crate::base::text::{printable, shortened};
use crate::model::{Node, Process, Run};
use crate::render::Screen;
use console::{Alignment, Style, measure_text_width, pad_str};

/// The three gaps between the four columns.
const GAPS: usize = 6;
const SHORTEST_BAR: usize = 5;
const LONGEST_BAR: usize = 60;
/// The lines that stand for the processes which have no bar of their own.
const SUMMARY_LINES: usize = 2;
const UPRIGHT_BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

struct Bar {
    name: String,
    useful_s: Option<f64>,
    mean_s: f64,
    max_s: f64,
}

pub(in crate::render) fn name(process: &Process) -> String {
    match process.facts.mpi_rank {
        Some(rank) => format!("rank {rank}"),
        None => format!("pid {}", process.facts.pid),
    }
}

/// The mean worker's time in `process`, and the useful part of it.
pub(in crate::render) fn means(run: &Run, process: &Process) -> (f64, Option<f64>) {
    let workers = || run.workers_of(process);
    let count = workers().count() as f64;
    let time_s: f64 = workers().map(|thread| thread.time_s()).sum();
    let useful_s: Option<f64> = workers().map(|thread| thread.useful_s()).sum();
    (time_s / count, useful_s.map(|sum_s| sum_s / count))
}

impl Bar {
    fn new(run: &Run, node: &Node, process: &Process) -> Self {
        let mut name = name(process);
        if run.nodes.len() > 1 {
            name = format!("{} {name}", shortened(&printable(&node.facts.node), 12));
        }
        let (mean_s, useful_s) = means(run, process);
        Self {
            name,
            useful_s,
            mean_s,
            max_s: process.facts.process_time_s,
        }
    }

    /// The solid part of the bar.
    fn load_s(&self) -> f64 {
        self.useful_s.unwrap_or(self.mean_s)
    }
}

/// The widths of the columns, and the time that a full bar stands for.
struct Layout<'a> {
    screen: &'a Screen,
    name_width: usize,
    bar_width: usize,
    figure_width: usize,
    longest_s: f64,
}

impl<'a> Layout<'a> {
    fn new(bars: &[Bar], screen: &'a Screen, width: usize) -> Self {
        let longest_s = bars.iter().map(|bar| bar.max_s).fold(0.0, f64::max);
        let of_titles = "process".len().max(outline_name(bars).len());
        let names = bars.iter().map(|bar| measure_text_width(&bar.name));
        let name_width = names.fold(of_titles, usize::max);
        let figure_width = format!("{longest_s:.2}").len().max("mean_s".len());
        let bar_width = width.saturating_sub(name_width + 2 * figure_width + GAPS);
        Self {
            screen,
            name_width,
            bar_width: bar_width.clamp(SHORTEST_BAR, LONGEST_BAR),
            figure_width,
            longest_s,
        }
    }

    fn line(&self, name: &str, middle: &str, mean: &str, max: &str) -> String {
        let name = pad_str(name, self.name_width, Alignment::Left, None);
        let middle = pad_str(middle, self.bar_width, Alignment::Left, Some(""));
        let width = self.figure_width;
        let line = format!("{name}  {middle}  {mean:>width$}  {max:>width$}");
        line.trim_end().to_owned()
    }

    fn title(&self, knows_waiting: bool) -> String {
        let legend = if knows_waiting {
            "█ useful  ░ waiting  ─ slowest thread"
        } else {
            "█ mean thread  ─ slowest thread"
        };
        let line = self.line("process", legend, "mean_s", "max_s");
        self.screen.paint(Style::new().bold(), &line)
    }

    fn draw(&self, bar: &Bar) -> String {
        let [useful, mean, max] = [bar.load_s(), bar.mean_s, bar.max_s]
            .map(|time_s| (time_s / self.longest_s * self.bar_width as f64).round() as usize);
        let pieces = [
            ("█", useful, Style::new().cyan()),
            ("░", mean.saturating_sub(useful), Style::new().yellow()),
            ("─", max.saturating_sub(mean), Style::new().dim()),
        ];
        let drawn =
            pieces.map(|(glyph, count, style)| self.screen.paint(style, &glyph.repeat(count)));
        let [mean, max] = [bar.mean_s, bar.max_s].map(|time_s| format!("{time_s:.2}"));
        self.line(&bar.name, &drawn.concat(), &mean, &max)
    }

    /// Every process in the page's order, as upright bars. Where several share one, the busiest shows.
    fn outline(&self, bars: &[Bar]) -> String {
        let top = (UPRIGHT_BARS.len() - 1) as f64;
        let busiest_s = highest_load_s(bars);
        let glyphs: String = bars
            .chunks(bars.len().div_ceil(self.bar_width))
            .map(|bars| UPRIGHT_BARS[(highest_load_s(bars) / busiest_s * top).round() as usize])
            .collect();
        let glyphs = self.screen.paint(Style::new().cyan(), &glyphs);
        self.line(&outline_name(bars), &glyphs, "", "")
    }
}

fn outline_name(bars: &[Bar]) -> String {
    format!("all {}", bars.len())
}

fn highest_load_s(bars: &[Bar]) -> f64 {
    bars.iter().map(Bar::load_s).fold(0.0, f64::max)
}

/// A title, and at most `room` more lines. If the processes do not fit, the busiest and the least
/// busy ones get a bar.
pub(super) fn lines(run: &Run, screen: &Screen, width: usize, room: usize) -> Vec<String> {
    let mut bars: Vec<_> = run
        .processes()
        .map(|(node, process)| Bar::new(run, node, process))
        .collect();
    let layout = Layout::new(&bars, screen, width);
    let mut lines = vec![layout.title(bars[0].useful_s.is_some())];
    if bars.len() <= room {
        lines.extend(bars.iter().map(|bar| layout.draw(bar)));
        return lines;
    }
    let outline = layout.outline(&bars);
    bars.sort_by(|a, b| b.load_s().total_cmp(&a.load_s()));
    let shown = room - SUMMARY_LINES;
    let (busiest, rest) = bars.split_at(shown.div_ceil(2));
    let (hidden, least_busy) = rest.split_at(rest.len() - shown / 2);
    let remark = format!("{} more processes", hidden.len());
    lines.extend(busiest.iter().map(|bar| layout.draw(bar)));
    lines.push(layout.line("…", &screen.paint(Style::new().dim(), &remark), "", ""));
    lines.extend(least_busy.iter().map(|bar| layout.draw(bar)));
    lines.push(outline);
    lines
}
