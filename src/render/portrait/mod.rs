//! One run on one screen, however many threads it has.

pub(super) mod bars;
pub(super) mod breakdown;
pub(super) mod profile;

use super::Screen;
use super::cells::Tone;
use super::terminal::style_of;
use crate::analysis::portrait::Portrait;
use crate::base::error::counted;
use crate::base::text::{fixed, printable, shortened, wrapped};
use crate::model::labels::tags_of;
use crate::schema::{Field, Meaning, Role, Value};
use crate::table::{Table, Tabulator};
use console::Style;
use std::fmt;

impl Portrait {
    /// The portrait as text that fits `screen`.
    pub fn render(&self, screen: &Screen) -> String {
        let width = screen.width.unwrap_or(100).min(120);
        let reading: Vec<_> = self
            .reading()
            .iter()
            .flat_map(|sentence| wrapped(sentence, width))
            .collect();
        let advice = profile::advice(self, &screen.width(width));
        // The blank lines, and the shell's prompt.
        let room = screen
            .height
            .unwrap_or(72)
            .min(72)
            .saturating_sub(reading.len() + advice.len() + 3);
        let mut sections = self.figures(screen, room);
        // On a very small screen the figures come before the advice.
        let is_cramped = sections.iter().map(|lines| lines.len() + 1).sum::<usize>() > room + 2
            && screen.height.is_some_and(|height| height < 30);
        let advice = if is_cramped {
            Vec::from_iter(profile::advice_in_a_line(self, width))
        } else {
            advice
        };
        sections.extend([reading, advice]);
        sections.retain(|lines| !lines.is_empty());
        sections
            .iter()
            .map(|lines| lines.join("\n") + "\n")
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The sections before the sentences. They shrink to fit into `room` lines, as far as they can.
    fn figures(&self, screen: &Screen, room: usize) -> Vec<Vec<String>> {
        let width = screen.width.unwrap_or(100).min(120);
        let mut sections = vec![[self.facts(screen, width), self.balance(screen, width)].concat()];
        sections.extend(breakdown::lines(self, &screen.width(width), width));
        let left = |sections: &[Vec<String>]| {
            room.saturating_sub(sections.iter().map(|lines| lines.len() + 1).sum())
        };
        let is_parallel = self.run.facts.workers > 1;
        let for_profile = if is_parallel {
            (left(&sections) / 3).clamp(4, 10)
        } else {
            left(&sections).clamp(8, 24)
        };
        let hotspots = profile::table(self, width * 2 / 5, for_profile);
        sections.extend(hotspots.map(|table| lines_of(&table, &screen.width(width))));
        if is_parallel {
            // Two titles, and a blank line.
            let room = left(&sections).saturating_sub(3).max(5);
            let slowest = (room / 3).clamp(2, 5).min(self.run.facts.workers as usize);
            sections.push(bars::of(&self.run, screen, width, room - slowest));
            sections.push(lines_of(&self.slowest(slowest), &screen.width(width)));
        }
        sections.retain(|lines| !lines.is_empty());
        sections
    }

    /// `MPI 12%, I/O 3%`, without those under half a percent.
    fn categories(&self) -> Option<String> {
        let shares = crate::analysis::portrait::categories(&self.metrics)?;
        let shown = shares.iter().filter(|(_, percent)| *percent >= 0.5);
        Some(itertools::join(
            shown.map(|(name, pct)| format!("{name} {}%", fixed(*pct, 0))),
            ", ",
        ))
    }

    /// What ran where, as labels and their texts.
    pub(super) fn fact_lines(&self) -> Vec<(&'static str, String)> {
        let facts = &self.run.facts;

        let tags = tags_of(facts)
            .into_iter()
            .map(|(key, value)| Some(format!("{key}={value}")));
        let date = facts.run_date.map(|date| date.to_value().to_string());
        let cpus = facts
            .cpus_used
            .map(|cpus| format!("on {}", counted(cpus as usize, "logical CPU")));
        let cores = facts.cores_used.zip(facts.cores_available);
        let cores = cores.map(|(used, all)| format!("{used} of {}", counted(all as usize, "core")));
        let wall = facts
            .wall_time_s
            .map(|wall| format!("wall time {wall:.2} s"));
        let level = facts.opt_level.as_ref().map(|level| format!("-{level}"));
        let build = vec![
            facts.executable.clone(),
            facts.compiler.clone(),
            level,
            facts.variant.clone(),
        ];
        let [nodes, processes, workers] = [
            (facts.nodes, "node"),
            (facts.processes, "process"),
            (facts.workers, "worker"),
        ]
        .map(|(count, noun)| Some(counted(count as usize, noun)));
        let lines = [
            ("source", vec![Some(facts.source.clone())]),
            (
                "command",
                vec![facts.mpi_command.clone(), facts.run_command.clone()],
            ),
            ("build", build),
            (
                "machine",
                vec![Some(facts.hosts.clone()), facts.cpu_model.clone(), date],
            ),
            ("tags", tags.collect()),
            ("shape", vec![nodes, processes, workers, cpus, cores, wall]),
        ];
        let line = |(label, parts): (&'static str, Vec<Option<String>>)| {
            let separator = if label == "command" { " " } else { ", " };
            let text = itertools::join(parts.into_iter().flatten(), separator);
            (!text.is_empty()).then_some((label, text))
        };
        lines.into_iter().filter_map(line).collect()
    }

    fn facts(&self, screen: &Screen, width: usize) -> Vec<String> {
        let facts = &self.run.facts;
        let name = facts
            .run_name
            .as_ref()
            .map(|name| format!(" ({name})"))
            .unwrap_or_default();
        let title = format!("{}{name}  {}", facts.app, facts.run_id);
        let title = screen.paint(Style::new().bold(), &shortened(&printable(&title), width));
        let line = |(label, text): (&str, String)| {
            labelled(screen, label, &shortened(&printable(&text), width - LABEL))
        };
        [title]
            .into_iter()
            .chain(self.fact_lines().into_iter().map(line))
            .collect()
    }

    /// Its balances and its cost, as labels and their texts.
    pub(super) fn balance_lines(&self, screen: &Screen) -> Vec<(&'static str, String)> {
        let metrics = &self.metrics;
        let figure = |balance: Option<f64>| {
            let tone = Tone::of(Role::Balance, Value::Float(balance?));
            Some(screen.paint(style_of(tone), &fixed(balance?, 3)))
        };
        let split = |factors: [Option<f64>; 4]| {
            let [whole, node, process, thread] = factors.map(figure);
            Some(format!(
                "{} = node {} × process {} × thread {}",
                whole?, node?, process?, thread?
            ))
        };
        let useful = metrics
            .wait_pct
            .filter(|_| self.run.facts.workers > 1)
            .map(|wait| {
                let balance = split([
                    metrics.useful_balance,
                    metrics.useful_node_balance,
                    metrics.useful_process_balance,
                    metrics.useful_thread_balance,
                ]);
                let balance = balance.map(|split| split + ", ").unwrap_or_default();
                format!("{balance}waiting {wait:.1}% of the time")
            });
        let cost = metrics
            .core_h
            .zip(metrics.wasted_core_h)
            .map(|(cost, wasted)| {
                let decimals = Meaning::CORE_HOURS.decimals_for([cost, 0.001]);
                let at_least = |is_exact| if is_exact { "" } else { "at least " };
                let has_wall_time = self.run.facts.wall_time_s.is_some();
                let (of_cost, bound) = (
                    at_least(has_wall_time),
                    at_least(has_wall_time && metrics.wait_pct.is_some()),
                );
                let efficiency = metrics.parallel_efficiency.filter(|_| has_wall_time);
                let efficiency = efficiency.map_or(String::new(), |ratio| {
                    format!("; parallel efficiency {ratio:.3}")
                });
                let [cost, wasted] = [cost, wasted].map(|hours| fixed(hours, decimals));
                format!("{of_cost}{cost} core hours, {bound}{wasted} of them wasted{efficiency}")
            });
        let balance = split([
            metrics.balance,
            metrics.node_balance,
            metrics.process_balance,
            metrics.thread_balance,
        ]);
        let lines = [
            ("balance", balance),
            ("useful", useful),
            ("time", self.categories()),
            ("cost", cost),
        ];
        lines
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .collect()
    }

    fn balance(&self, screen: &Screen, width: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (mut label, text) in self.balance_lines(screen) {
            for line in wrapped(&text, width - LABEL) {
                lines.push(labelled(screen, std::mem::take(&mut label), &line));
            }
        }
        lines
    }

    pub(super) fn slowest(&self, count: usize) -> Table {
        let mut threads: Vec<_> = self.run.workers().collect();
        threads.sort_by(|(.., a), (.., b)| b.time_s().total_cmp(&a.time_s()));
        let mut table = Tabulator::of(&threads[..count])
            .column("slowest threads", |(.., thread)| {
                format!(
                    "{}{}",
                    thread.tid(),
                    if thread.is_main() { " (main)" } else { "" }
                )
            })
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

fn lines_of(table: &Table, screen: &Screen) -> Vec<String> {
    table.rendered(screen).lines().map(str::to_owned).collect()
}

/// The width of the labels on the left.
const LABEL: usize = 9;

fn labelled(screen: &Screen, label: &str, text: &str) -> String {
    format!(
        "{}{text}",
        screen.paint(Style::new().dim(), &format!("{label:LABEL$}"))
    )
}

impl fmt::Display for Portrait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Screen::default()))
    }
}
