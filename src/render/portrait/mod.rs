//! One run on one screen, however many threads it has.

pub(super) mod bars;
pub(super) mod breakdown;
mod facts;
pub(super) mod profile;

use super::Screen;
use crate::analysis::portrait::Portrait;
use crate::base::text::wrapped;
use crate::schema::{Meaning, Thread};
use crate::table::{Table, Tabulator};
use std::fmt;

/// The size in characters without a terminal, and the largest size with one.
const USUAL_WIDTH: usize = 100;
const LARGEST_WIDTH: usize = 120;
const LARGEST_HEIGHT: usize = 72;
/// On a lower screen, the advice gives way to the figures.
const SMALL_HEIGHT: usize = 30;
/// The blank lines around the sentences, and the shell's prompt.
const SPARE_LINES: usize = 3;
/// The titles of the processes and of the slowest threads, and the blank line between them.
const TITLE_LINES: usize = 3;

/// Lines that a blank line sets apart from the next ones.
type Section = Vec<String>;

impl Portrait {
    /// The portrait as text that fits `screen`.
    pub fn render(&self, screen: &Screen) -> String {
        let width = screen.width.unwrap_or(USUAL_WIDTH).min(LARGEST_WIDTH);
        let height = screen.height.unwrap_or(LARGEST_HEIGHT).min(LARGEST_HEIGHT);
        let screen = &screen.width(width);
        let reading: Section = self
            .reading()
            .iter()
            .flat_map(|sentence| wrapped(sentence, width))
            .collect();
        let mut advice = profile::advice(self, screen);
        let room = height.saturating_sub(reading.len() + advice.len() + SPARE_LINES);
        let mut sections = self.figures(screen, width, room);
        if height < SMALL_HEIGHT && height_of(&sections) >= room + SPARE_LINES {
            advice = Vec::from_iter(profile::advice_in_a_line(self, width));
        }
        sections.extend([reading, advice]);
        sections.retain(|lines| !lines.is_empty());
        itertools::join(sections.iter().map(|lines| lines.join("\n") + "\n"), "\n")
    }

    /// The sections before the sentences. They shrink to fit into `room` lines, as far as they can.
    fn figures(&self, screen: &Screen, width: usize, room: usize) -> Vec<Section> {
        let workers = self.run.facts.workers as usize;
        let mut sections = vec![facts::lines(self, screen, width)];
        sections.extend(breakdown::sections(self, screen, width));

        // A parallel run keeps most of the room for its processes and threads.
        let left = room.saturating_sub(height_of(&sections));
        let profile_rows = match workers {
            1 => left.clamp(8, 24),
            _ => (left / 3).clamp(4, 10),
        };
        if let Some(table) = profile::table(self, name_width(width), profile_rows) {
            sections.push(lines_of(&table, screen));
        }
        if workers > 1 {
            let rows = room
                .saturating_sub(height_of(&sections) + TITLE_LINES)
                .max(5);
            let slowest = (rows / 3).clamp(2, 5).min(workers);
            sections.push(bars::lines(&self.run, screen, width, rows - slowest));
            sections.push(lines_of(&self.slowest(slowest), screen));
        }
        sections
    }

    /// A table of the `count` workers with the longest times.
    pub(super) fn slowest(&self, count: usize) -> Table {
        let mut threads: Vec<_> = self.run.workers().collect();
        threads.sort_by(|(.., a), (.., b)| b.time_s().total_cmp(&a.time_s()));
        let mut table = Tabulator::new(&threads[..count])
            .column("slowest threads", |(.., thread)| thread_name(*thread))
            .column("process", |(_, process, _)| bars::name(process))
            .column("node", |(node, ..)| node.facts.node.clone())
            .figure("time_s", Meaning::SECONDS, |(.., thread)| thread.time_s());
        if self.metrics.wait_pct.is_some() {
            table = table.figure("useful_s", Meaning::SECONDS, |(.., thread)| {
                thread.useful_s()
            });
        }
        table.finish().fitted(&["node"], &[])
    }
}

fn thread_name(thread: Thread<'_>) -> String {
    if thread.is_main() {
        format!("{} (main)", thread.tid())
    } else {
        thread.tid().to_string()
    }
}

/// The room for a function's name in a table of this `width`.
fn name_width(width: usize) -> usize {
    width * 2 / 5
}

/// Each section counts with the blank line after it.
fn height_of(sections: &[Section]) -> usize {
    sections.iter().map(|lines| lines.len() + 1).sum()
}

fn lines_of(table: &Table, screen: &Screen) -> Section {
    table.rendered(screen).lines().map(str::to_owned).collect()
}

impl fmt::Display for Portrait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Screen::default()))
    }
}
