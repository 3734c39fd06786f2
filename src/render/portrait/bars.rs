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
    process
        .facts
        .mpi_rank
        .map_or(format!("pid {}", process.facts.pid), |rank| format!("rank {rank}"))
}

/// A title, and at most `room` more lines.
pub(super) fn of(run: &Run, screen: &Screen, width: usize, room: usize) -> Vec<String> {
    let bar = |(node, process): (&Node, &Process)| {
        let workers = run.workers_of(process).count() as f64;
        let host = if run.nodes.len() > 1 {
            format!("{} ", shortened(&printable(&node.facts.node), 12))
        } else {
            String::new()
        };
        Bar {
            name: host + &name(process),
            useful: run
                .workers_of(process)
                .map(|thread| thread.useful_s())
                .sum::<Option<f64>>()
                .map(|sum| sum / workers),
            mean: run.workers_of(process).map(|thread| thread.time_s()).sum::<f64>() / workers,
            max: process.facts.process_time_s,
        }
    };
    let mut bars: Vec<_> = run.processes().map(bar).collect();
    let longest = bars.iter().map(|bar| bar.max).fold(0.0, f64::max);
    let all = format!("all {}", bars.len());
    let name_width = bars
        .iter()
        .map(|bar| measure_text_width(&bar.name))
        .max()
        .unwrap_or(0)
        .max("process".len())
        .max(all.len());
    let figure_width = format!("{longest:.2}").len().max("mean_s".len());
    let length = width.saturating_sub(name_width + 2 * figure_width + 6).clamp(5, 60);
    let line = |name: &str, middle: &str, mean: &str, max: &str| {
        let (name, middle) = (
            pad_str(name, name_width, Alignment::Left, None),
            pad_str(middle, length, Alignment::Left, Some("")),
        );
        format!("{name}  {middle}  {mean:>figure_width$}  {max:>figure_width$}")
            .trim_end()
            .to_owned()
    };
    let draw = |bar: &Bar| {
        let [useful, mean, max] = [bar.useful.unwrap_or(bar.mean), bar.mean, bar.max]
            .map(|time| (time / longest * length as f64).round() as usize);
        let pieces = [
            ("█", useful, Style::new().cyan()),
            ("░", mean.saturating_sub(useful), Style::new().yellow()),
            ("─", max.saturating_sub(mean), Style::new().dim()),
        ];
        let drawn: String = pieces
            .into_iter()
            .map(|(glyph, count, style)| screen.paint(style, &glyph.repeat(count)))
            .collect();
        line(&bar.name, &drawn, &format!("{:.2}", bar.mean), &format!("{:.2}", bar.max))
    };

    let legend = if bars[0].useful.is_some() {
        "█ useful  ░ waiting  ─ slowest thread"
    } else {
        "█ mean thread  ─ slowest thread"
    };
    let mut lines =
        vec![screen.paint(Style::new().bold(), &line("process", legend, "mean_s", "max_s"))];
    if bars.len() <= room {
        lines.extend(bars.iter().map(draw));
        return lines;
    }
    let outline = outline(&bars, length);
    bars.sort_by(|a, b| b.load().total_cmp(&a.load()));
    let (most, least) = ((room - 2).div_ceil(2), (room - 2) / 2);
    lines.extend(bars[..most].iter().map(draw));
    lines.push(line(
        "…",
        &screen.paint(Style::new().dim(), &format!("{} more processes", bars.len() - most - least)),
        "",
        "",
    ));
    lines.extend(bars[bars.len() - least..].iter().map(draw));
    lines.push(line(&all, &screen.paint(Style::new().cyan(), &outline), "", ""));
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
    bars.chunks(bars.len().div_ceil(length)).map(glyph).collect()
}
