//! One run on one screen, however many threads it has.

pub(super) mod bars;
pub(super) mod breakdown;

use super::Screen;
use super::cells::Tone;
use super::terminal::style_of;
use crate::analysis::portrait::Portrait;
use crate::base::error::counted;
use crate::base::text::{fixed, printable, shortened, wrapped};
use crate::model::labels::tags_of;
use crate::schema::{Field, Meaning, Role, Value};
use crate::table::{Tabulator, names};
use console::Style;
use std::fmt;

impl Portrait {
    /// The portrait as text that fits `screen`.
    pub fn render(&self, screen: &Screen) -> String {
        let width = screen.width.unwrap_or(100).min(120);
        let reading: Vec<_> =
            self.reading().iter().flat_map(|sentence| wrapped(sentence, width)).collect();
        let (facts, balance) = (self.facts(screen, width), self.balance(screen, width));
        let account = breakdown::lines(self, &screen.width(width), width);
        // The blank lines, two titles, and the shell's prompt.
        let taken = facts.len()
            + balance.len()
            + reading.len()
            + account.iter().map(|lines| lines.len() + 1).sum::<usize>()
            + 7;
        let room = screen.height.unwrap_or(56).min(60).saturating_sub(taken).max(5);
        let slowest = (room / 3).clamp(2, 5).min(self.run.facts.workers as usize);
        let mut sections = vec![[facts, balance].concat()];
        sections.extend(account);
        sections.push(bars::of(&self.run, screen, width, room - slowest));
        if slowest > 1 {
            sections.push(self.slowest(&screen.width(width), slowest));
        }
        sections.push(reading);
        sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
    }

    fn facts(&self, screen: &Screen, width: usize) -> Vec<String> {
        let facts = &self.run.facts;
        let count = |count: i32, noun| Some(counted(count as usize, noun));
        let tags = tags_of(facts).into_iter().map(|(key, value)| Some(format!("{key}={value}")));
        let date = facts.run_date.map(|date| date.to_value().to_string());
        let cores = facts
            .cpus_used
            .and_then(|cores| count(cores, "logical CPU"))
            .map(|cores| format!("on {cores}"));
        let wall = facts.wall_time_s.map(|wall| format!("wall time {wall:.2} s"));
        let lines = [
            ("source", vec![Some(facts.source.clone())]),
            ("command", vec![facts.mpi_command.clone(), facts.run_command.clone()]),
            (
                "build",
                vec![facts.executable.clone(), facts.compiler.clone(), facts.variant.clone()],
            ),
            ("machine", vec![Some(facts.hosts.clone()), facts.cpu_model.clone(), date]),
            ("tags", tags.collect()),
            (
                "shape",
                vec![
                    count(facts.nodes, "node"),
                    count(facts.processes, "process"),
                    count(facts.workers, "worker"),
                    cores,
                    wall,
                ],
            ),
        ];
        let name = facts.run_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        let title = format!("{}{name}  {}", facts.app, facts.run_id);
        let line = |(label, parts): (&str, Vec<Option<String>>)| {
            let text = parts
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(if label == "command" { " " } else { ", " });
            (!text.is_empty())
                .then(|| labelled(screen, label, &shortened(&printable(&text), width - LABEL)))
        };
        let title = screen.paint(Style::new().bold(), &shortened(&printable(&title), width));
        [title].into_iter().chain(lines.into_iter().filter_map(line)).collect()
    }

    fn balance(&self, screen: &Screen, width: usize) -> Vec<String> {
        let metrics = &self.metrics;
        let figure = |balance: Option<f64>| {
            Some(screen.paint(
                style_of(Tone::of(Role::Balance, Value::Float(balance?))),
                &fixed(balance?, 3),
            ))
        };
        let split = |whole, factors: [Option<f64>; 3]| {
            let [node, process, thread] = factors.map(figure);
            Some(format!(
                "{} = node {} × process {} × thread {}",
                figure(whole)?,
                node?,
                process?,
                thread?
            ))
        };
        let useful = metrics.wait_pct.map(|wait| {
            let factors = [
                metrics.useful_node_balance,
                metrics.useful_process_balance,
                metrics.useful_thread_balance,
            ];
            let balance = split(metrics.useful_balance, factors)
                .map(|split| format!("{split}, "))
                .unwrap_or_default();
            format!("{balance}waiting {wait:.1}% of the time")
        });
        let cost = metrics.core_h.zip(metrics.wasted_core_h).map(|(cost, wasted)| {
            let decimals = Meaning::CORE_HOURS.decimals_for([cost, 0.001]);
            let bound = if metrics.wait_core_h.is_some() { "" } else { "at least " };
            let efficiency = metrics
                .parallel_efficiency
                .map(|efficiency| format!("; parallel efficiency {efficiency:.3}"))
                .unwrap_or_default();
            format!(
                "{} core hours, {bound}{} of them wasted{efficiency}",
                fixed(cost, decimals),
                fixed(wasted, decimals)
            )
        });
        let balance = split(
            metrics.balance,
            [metrics.node_balance, metrics.process_balance, metrics.thread_balance],
        );
        let lines = [("balance", balance), ("useful", useful), ("cost", cost)]
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)));
        let wrap = |(label, text): (&str, String)| {
            let lines = wrapped(&text, width - LABEL).into_iter().enumerate();
            lines
                .map(|(at, line)| labelled(screen, if at == 0 { label } else { "" }, &line))
                .collect::<Vec<_>>()
        };
        lines.flat_map(wrap).collect()
    }

    fn slowest(&self, screen: &Screen, count: usize) -> Vec<String> {
        let mut threads: Vec<_> = self.run.workers().collect();
        threads.sort_by(|(.., a), (.., b)| b.time_s.total_cmp(&a.time_s));
        let mut table = Tabulator::of(&threads[..count])
            .column("slowest threads", |(.., thread)| {
                format!("{}{}", thread.tid, if thread.is_main { " (main)" } else { "" })
            })
            .column("process", |(_, process, _)| bars::name(process))
            .column("node", |(node, ..)| node.facts.node.clone())
            .figure("time_s", Meaning::SECONDS, |(.., thread)| thread.time_s);
        if self.metrics.wait_pct.is_some() {
            table = table.figure("useful_s", Meaning::SECONDS, |(.., thread)| thread.useful_s);
        }
        let mut table = table.finish();
        table.look.spare = names(&["node"]);
        table.rendered(screen).lines().map(str::to_owned).collect()
    }
}

/// The width of the labels on the left.
const LABEL: usize = 9;

fn labelled(screen: &Screen, label: &str, text: &str) -> String {
    format!("{}{text}", screen.paint(Style::new().dim(), &format!("{label:LABEL$}")))
}

impl fmt::Display for Portrait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Screen::default()))
    }
}
