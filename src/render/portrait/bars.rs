//! A bar for each process: its mean thread, useful and waiting, and how far its slowest reaches.

use crate::base::text::printable;
use crate::base::text::shortened;
use crate::model::{Node, Process, Run};
use crate::render::Screen;
use console::{Alignment, Style, measure_text_width, pad_str};

struct Bar {
    name: String,
    useful: Option<f64>,
    mean: f64,
    max: f64,
}

pub(in crate::render) fn name(process: &Process) -> String {
    let facts = &process.facts;
    facts
        .mpi_rank
        .map_or(format!("pid {}", facts.pid), |rank| format!("rank {rank}"))
}

/// The mean worker's time in `process`, and the useful part of it.
pub(in crate::render) fn means(run: &Run, process: &Process) -> (f64, Option<f64>) {
    let count = run.workers_of(process).count() as f64;
    let time_s: f64 = run.workers_of(process).map(|thread| thread.time_s()).sum();
    let useful_s: Option<f64> = run
        .workers_of(process)
        .map(|thread| thread.useful_s())
        .sum();
    (time_s / count, useful_s.map(|sum| sum / count))
}

/// A title, and at most `room` more lines.
pub(super) fn of(run: &Run, screen: &Screen, width: usize, room: usize) -> Vec<String> {
    let bar = |(node, process): (&Node, &Process)| {
        let host = (run.nodes.len() > 1)
            .then(|| format!("{} ", shortened(&printable(&node.facts.node), 12)));
        let (name, (mean, useful)) = (
            host.unwrap_or_default() + &name(process),
            means(run, process),
        );
        Bar {
            name,
            useful,
            mean,
            max: process.facts.process_time_s,
        }
    };
    let mut bars: Vec<_> = run.processes().map(bar).collect();
    let longest = bars.iter().map(|bar| bar.max).fold(0.0, f64::max);
    let all = format!("all {}", bars.len());
    let widths = bars.iter().map(|bar| measure_text_width(&bar.name));
    let name_width = widths.fold("process".len().max(all.len()), usize::max);
    let figure_width = format!("{longest:.2}").len().max("mean_s".len());
    let length = width
        .saturating_sub(name_width + 2 * figure_width + 6)
        .clamp(5, 60);
    let line = |name: &str, middle: &str, mean: &str, max: &str| {
        let name = pad_str(name, name_width, Alignment::Left, None);
        let middle = pad_str(middle, length, Alignment::Left, Some(""));
        let line = format!("{name}  {middle}  {mean:>figure_width$}  {max:>figure_width$}");
        line.trim_end().to_owned()
    };
    let draw = |bar: &Bar| {
        let [useful, mean, max] = [bar.useful.unwrap_or(bar.mean), bar.mean, bar.max]
            .map(|time| (time / longest * length as f64).round() as usize);
        let pieces = [
            ("█", useful, Style::new().cyan()),
            ("░", mean.saturating_sub(useful), Style::new().yellow()),
            ("─", max.saturating_sub(mean), Style::new().dim()),
        ];
        let drawn = pieces.map(|(glyph, count, style)| screen.paint(style, &glyph.repeat(count)));
        line(
            &bar.name,
            &drawn.concat(),
            &format!("{:.2}", bar.mean),
            &format!("{:.2}", bar.max),
        )
    };

    let legend = if bars[0].useful.is_some() {
        "█ useful  ░ waiting  ─ slowest thread"
    } else {
        "█ mean thread  ─ slowest thread"
    };
    let mut lines = vec![screen.paint(
        Style::new().bold(),
        &line("process", legend, "mean_s", "max_s"),
    )];
    if bars.len() <= room {
        lines.extend(bars.iter().map(draw));
        return lines;
    }
    let outline = outline(&bars, length);
    bars.sort_by(|a, b| b.load().total_cmp(&a.load()));
    let (most, least) = ((room - 2).div_ceil(2), (room - 2) / 2);
    lines.extend(bars[..most].iter().map(draw));
    let others = format!("{} more processes", bars.len() - most - least);
    lines.push(line(
        "…",
        &screen.paint(Style::new().dim(), &others),
        "",
        "",
    ));
    lines.extend(bars[bars.len() - least..].iter().map(draw));
    lines.push(line(
        &all,
        &screen.paint(Style::new().cyan(), &outline),
        "",
        "",
    ));
    lines
}

impl Bar {
    /// The solid part of the bar.
    fn load(&self) -> f64 {
        self.useful.unwrap_or(self.mean)
    }
}

/// Every process in the page's order, as upright bars. Where several share one, the busiest shows.
fn outline(bars: &[Bar], length: usize) -> String {
    let highest = |bars: &[Bar]| bars.iter().map(Bar::load).fold(0.0, f64::max);
    let top = highest(bars);
    let glyph = |bars| {
        ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(highest(bars) / top * 7.0).round() as usize]
    };
    bars.chunks(bars.len().div_ceil(length))
        .map(glyph)
        .collect()
}
