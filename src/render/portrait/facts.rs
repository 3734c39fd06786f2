//! The labelled lines at the top of a portrait: what ran where, its balance and its cost.

use crate::analysis::portrait::{Portrait, categories};
use crate::base::error::counted;
use crate::base::text::{fixed, printable, shortened, wrapped};
use crate::model::labels::tags_of;
use crate::render::Screen;
use crate::render::cells::Tone;
use crate::render::terminal::style_of;
use crate::schema::{Field, Meaning, Role, RunFacts, Value};
use console::Style;
use itertools::join;

const LABEL_WIDTH: usize = 9;
/// A smaller percentage would be printed as 0.
const LEAST_CATEGORY_PCT: f64 = 0.5;

impl Portrait {
    /// What ran where, as labels and their texts.
    pub(in crate::render) fn fact_lines(&self) -> Vec<(&'static str, String)> {
        let facts = &self.run.facts;
        let command = facts.mpi_command.iter().chain(&facts.run_command);
        let tags = tags_of(facts)
            .into_iter()
            .map(|(key, value)| format!("{key}={value}"));
        let mut lines = vec![
            ("source", facts.source.clone()),
            ("command", join(command, " ")),
            ("build", build(facts)),
            ("machine", machine(facts)),
            ("tags", join(tags, ", ")),
            ("shape", shape(facts)),
        ];
        lines.retain(|(_, text)| !text.is_empty());
        lines
    }

    /// Its balances and its cost, as labels and their texts.
    pub(in crate::render) fn balance_lines(&self, screen: &Screen) -> Vec<(&'static str, String)> {
        let metrics = &self.metrics;
        let factors = [
            metrics.node_balance,
            metrics.process_balance,
            metrics.thread_balance,
        ];
        let lines = [
            ("balance", product(screen, metrics.balance, factors)),
            ("useful", self.useful_balance(screen)),
            ("time", self.categories()),
            ("cost", self.cost()),
        ];
        lines
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .collect()
    }

    fn useful_balance(&self, screen: &Screen) -> Option<String> {
        let metrics = &self.metrics;
        let wait_pct = metrics.wait_pct.filter(|_| self.run.facts.workers > 1)?;
        let factors = [
            metrics.useful_node_balance,
            metrics.useful_process_balance,
            metrics.useful_thread_balance,
        ];
        Some(with_commas([
            product(screen, metrics.useful_balance, factors),
            Some(format!("waiting {wait_pct:.1}% of the time")),
        ]))
    }

    /// The shares of the time, as in `MPI 12%, I/O 3%`.
    fn categories(&self) -> Option<String> {
        let shares = categories(&self.metrics)?
            .into_iter()
            .filter(|(_, percent)| *percent >= LEAST_CATEGORY_PCT)
            .map(|(name, percent)| format!("{name} {}%", fixed(percent, 0)));
        Some(join(shares, ", "))
    }

    fn cost(&self) -> Option<String> {
        let metrics = &self.metrics;
        let cost_h = metrics.core_h?;
        let decimals = Meaning::CORE_HOURS.decimals_for([cost_h, 0.001]);
        let has_wall_time = self.run.facts.wall_time_s.is_some();
        let knows_waste = has_wall_time && metrics.wait_pct.is_some();
        let mut text = format!(
            "{}{} core hours, {}{} of them wasted",
            if has_wall_time { "" } else { "at least " },
            fixed(cost_h, decimals),
            if knows_waste { "" } else { "at least " },
            fixed(metrics.wasted_core_h?, decimals)
        );
        if let Some(efficiency) = metrics.parallel_efficiency.filter(|_| has_wall_time) {
            text += &format!("; parallel efficiency {efficiency:.3}");
        }
        Some(text)
    }
}

/// The title and all labelled lines. A fact is cut to one line, and a figure is wrapped.
pub(super) fn lines(portrait: &Portrait, screen: &Screen, width: usize) -> Vec<String> {
    let title = printable(&title(&portrait.run.facts)).into_owned();
    let mut lines = vec![screen.paint(Style::new().bold(), &shortened(&title, width))];
    let text_width = width - LABEL_WIDTH;
    for (label, text) in portrait.fact_lines() {
        lines.push(labelled(
            screen,
            label,
            &shortened(&printable(&text), text_width),
        ));
    }
    for (label, text) in portrait.balance_lines(screen) {
        for (number, line) in wrapped(&text, text_width).iter().enumerate() {
            lines.push(labelled(screen, if number == 0 { label } else { "" }, line));
        }
    }
    lines
}

fn labelled(screen: &Screen, label: &str, text: &str) -> String {
    screen.paint(Style::new().dim(), &format!("{label:LABEL_WIDTH$}")) + text
}

fn title(facts: &RunFacts) -> String {
    match &facts.run_name {
        Some(name) => format!("{} ({name})  {}", facts.app, facts.run_id),
        None => format!("{}  {}", facts.app, facts.run_id),
    }
}

fn with_commas(parts: impl IntoIterator<Item = Option<String>>) -> String {
    join(parts.into_iter().flatten(), ", ")
}

fn build(facts: &RunFacts) -> String {
    with_commas([
        facts.executable.clone(),
        facts.compiler.clone(),
        facts.opt_level.as_ref().map(|level| format!("-{level}")),
        facts.variant.clone(),
    ])
}

fn machine(facts: &RunFacts) -> String {
    with_commas([
        Some(facts.hosts.clone()),
        facts.cpu_model.clone(),
        facts.run_date.map(|date| date.to_value().to_string()),
    ])
}

fn shape(facts: &RunFacts) -> String {
    let count = |number: i32, noun| counted(number as usize, noun);
    let cores = facts.cores_used.zip(facts.cores_available);
    with_commas([
        Some(count(facts.nodes, "node")),
        Some(count(facts.processes, "process")),
        Some(count(facts.workers, "worker")),
        facts
            .cpus_used
            .map(|cpus| format!("on {}", count(cpus, "logical CPU"))),
        cores.map(|(used, available)| format!("{used} of {}", count(available, "core"))),
        facts
            .wall_time_s
            .map(|wall_s| format!("wall time {wall_s:.2} s")),
    ])
}

/// A balance as the product of its three factors.
fn product(screen: &Screen, balance: Option<f64>, factors: [Option<f64>; 3]) -> Option<String> {
    let [node, process, thread] = factors;
    Some(format!(
        "{} = node {} × process {} × thread {}",
        coloured(screen, balance?),
        coloured(screen, node?),
        coloured(screen, process?),
        coloured(screen, thread?)
    ))
}

fn coloured(screen: &Screen, balance: f64) -> String {
    let tone = Tone::for_value(Role::Balance, Value::Float(balance));
    screen.paint(style_of(tone), &fixed(balance, 3))
}
