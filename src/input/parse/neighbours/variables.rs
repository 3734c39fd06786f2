//! local_vars.csv and global_metrics.csv: named values, one a row or all in one wide row.

use super::{Summary, Unusable, epoch, modules, seconds, text};
use crate::input::parse::cells::Cells;

pub(crate) fn local_vars(csv: &str) -> Result<Summary, Unusable> {
    let mut summary = Summary::default();
    each_value(csv, |name, value| match name {
        "timestamp" => summary.timestamp = text(value),
        "universal_timestamp" => summary.epoch = epoch(value),
        "cpui_model_name" => summary.cpu_model = text(value),
        "architecture" => summary.architecture = text(value),
        "uarchitecture" => summary.microarchitecture = text(value),
        "maqao_version" => summary.version = text(value),
        "hostnames" => summary.hosts = text(value).or(summary.hosts.take()),
        "hostname" if summary.hosts.is_none() => summary.hosts = text(value),
        _ => {}
    });
    let found =
        summary.timestamp.is_some() || summary.epoch.is_some() || summary.cpu_model.is_some();
    if found { Ok(summary) } else { Err("it has no timestamp and no machine".into()) }
}

pub(crate) fn global_metrics(csv: &str) -> Result<Summary, Unusable> {
    let mut summary = Summary::default();
    each_value(csv, |name, value| match name {
        "application_time" => summary.wall_time_s = seconds(value),
        "compilation_flags" => {
            let value = value.replace("\\n", "\n");
            summary.modules =
                modules(value.lines().map(|line| line.trim_start_matches(['+', ' '])));
        }
        _ => {}
    });
    if summary.wall_time_s.is_some() {
        Ok(summary)
    } else {
        Err("it has no whole application_time".into())
    }
}

fn each_value(csv: &str, mut take: impl FnMut(&str, &str)) {
    let (mut titles, mut cells) = (Cells::default(), Cells::default());
    let mut rest = titles.read_record(csv, b';');
    let position = |title| titles.iter().position(|found| found == title);
    let long_form = position("metric").zip(position("value"));
    while !rest.is_empty() {
        rest = cells.read_record(rest, b';');
        // A value that nothing follows may have been cut.
        let whole =
            cells.len() - usize::from(rest.is_empty() && !csv.ends_with('\n') && cells.len() > 0);
        match long_form {
            Some((name, value)) if value < whole => take(cells.get(name), cells.get(value)),
            Some(_) => {}
            None => titles
                .iter()
                .zip(cells.iter())
                .take(whole)
                .filter(|(_, value)| !value.is_empty())
                .for_each(|(name, value)| take(name, value)),
        }
    }
}
