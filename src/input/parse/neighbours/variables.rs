//! local_vars.csv and global_metrics.csv: named values, one a row or all in one wide row.

use super::{Summary, Unusable, extras, modules, seconds, text};
use crate::input::parse::cells::RowCells;
use crate::schema::Timestamp;

pub(crate) fn local_vars(csv: &str) -> Result<Summary, Unusable> {
    let mut summary = Summary::default();
    for_each_value(csv, |name, value| match name {
        "timestamp" => summary.timestamp = text(value),
        "universal_timestamp" => summary.epoch = Timestamp::of_epoch(value),
        "cpui_model_name" => summary.cpu_model = text(value),
        "architecture" => summary.architecture = text(value),
        "uarchitecture" => summary.microarchitecture = text(value),
        "maqao_version" => summary.version = text(value),
        "hostnames" => summary.hosts = text(value).or(summary.hosts.take()),
        "hostname" if summary.hosts.is_none() => summary.hosts = text(value),
        _ => extras::note_variable(&mut summary, name, value),
    })?;
    let found =
        summary.timestamp.is_some() || summary.epoch.is_some() || summary.cpu_model.is_some();
    if found {
        Ok(summary)
    } else {
        Err("it has no timestamp and no machine".into())
    }
}

pub(crate) fn global_metrics(csv: &str) -> Result<Summary, Unusable> {
    let mut summary = Summary::default();
    for_each_value(csv, |name, value| match name {
        "application_time" => summary.wall_time_s = seconds(value),
        "nb_threads" => summary.threads = value.parse().ok(),
        "compilation_flags" => {
            let value = value.replace("\\n", "\n");
            summary.modules = modules(
                value
                    .lines()
                    .map(|line| line.trim_start_matches(['+', ' '])),
            );
        }
        _ => extras::note_variable(&mut summary, name, value),
    })?;
    if summary.wall_time_s.is_some() {
        Ok(summary)
    } else {
        Err("it has no whole application_time".into())
    }
}

/// The values that decide a figure. Such a row is damaged if it has more cells than the header.
/// Other rows hold free text, in which MAQAO does not escape `;`.
const FIGURES: [&str; 2] = ["application_time", "universal_timestamp"];

fn for_each_value(csv: &str, mut take: impl FnMut(&str, &str)) -> Result<(), Unusable> {
    let mut titles = RowCells::default();
    let mut cells = RowCells::default();
    let mut rest = titles.read_record(csv, b';');
    let position = |title| titles.iter().position(|found| found == title);
    let long_form = position("metric").zip(position("value"));
    while !rest.is_empty() {
        rest = cells.read_record(rest, b';');
        // A value that nothing follows may have been cut.
        let may_be_cut = rest.is_empty() && !csv.ends_with('\n');
        let whole_cells = cells.len().saturating_sub(may_be_cut.into());
        let has_figure = long_form.is_none_or(|(name, _)| FIGURES.contains(&cells.get(name)));
        if has_figure && cells.len() > titles.len() {
            return Err(super::TOO_MANY_CELLS.into());
        }
        match long_form {
            Some((name, value)) if value < whole_cells => take(cells.get(name), cells.get(value)),
            Some(_) => {}
            None => {
                for (name, value) in titles.iter().zip(cells.iter()).take(whole_cells) {
                    if !value.is_empty() {
                        take(name, value);
                    }
                }
            }
        }
    }
    Ok(())
}
