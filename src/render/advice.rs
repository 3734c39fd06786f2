//! Advice as a table for programs, and as a ranked list for people.

use super::keys::{group_name, with_keys};
use super::symbols;
use crate::analysis::advice::{Advice, Findings};
use crate::analysis::diagnosis::{Finding, Kind};

use crate::base::error::counted;
use crate::base::text::fixed;
use crate::model::short_id;
use crate::schema::Meaning;
use crate::table::{Table, Tabulator};

/// The findings that people are shown unless they ask for a number.
const USUAL_TOP: usize = 10;
pub(super) const CAVEAT: &str =
    "A gain is the most that the change could save, and gains of different kinds overlap.";
pub(super) const NOTHING: &str = "Nothing found: no finding is worth 2% of its run's time.";

pub(crate) fn table(found: &Findings<'_>, top: Option<usize>) -> Table {
    let first = |count: usize| &found.advice[..found.advice.len().min(count)];
    let mut table = with_keys(
        Tabulator::of(first(top.unwrap_or(usize::MAX))),
        found.runs,
        &found.keys,
        |advice| advice.worst_run,
    )
    .column("kind", |advice| advice.finding.kind.name())
    .figure("subject", Meaning::SYMBOL, |advice| advice.finding.subject.clone())
    .column("location", |advice| advice.finding.location.clone())
    .column("runs", |advice| advice.runs as i32)
    .figure("gain_core_h", Meaning::CORE_HOURS.unit_only(), |advice| advice.gain_core_h)
    .figure("gain_pct", Meaning::PERCENT.unit_only(), |advice| advice.gain_pct)
    .figure("worst_run", Meaning::RUN_ID, |advice| advice.worst_run.text("run_id").to_owned())
    .column("advice", |advice| advice.finding.advice.clone())
    .finish();

    let shown = first(top.unwrap_or(USUAL_TOP));
    let item = |advice: &Advice<'_>| {
        let run = short_id(advice.worst_run.text("run_id"));
        let title = format!("{}: {}", group(advice, &found.keys), title(advice.finding));
        vec![title, gain(advice), format!("Run {run}: {}", advice.finding.advice)]
    };
    table.presentation.list = Some(shown.iter().map(item).collect());
    table
        .presentation
        .footnotes
        .push(if found.advice.is_empty() { NOTHING } else { CAVEAT }.to_owned());
    if shown.len() < found.advice.len() && top.is_none() {
        table.presentation.list_remark = Some(format!(
            "{} of {} shown; --top N gives more.",
            shown.len(),
            counted(found.advice.len(), "finding")
        ));
    }
    let gaps = found.gaps.iter().map(|gap| gap.sentence(found.runs.len()));
    table.noting(found.runs.notes().iter().cloned().chain(gaps))
}

/// The values of the keys, and the app of the worst run if that is none of them.
fn group(advice: &Advice<'_>, keys: &[String]) -> String {
    let values = group_name(advice.worst_run, keys);
    if keys.iter().any(|key| key == "app") {
        values
    } else {
        format!("{values} ({})", advice.worst_run.text("app"))
    }
}

/// `serial code in zran3, mg.cpp:1175-1184`.
pub(super) fn title(finding: &Finding) -> String {
    let subject = symbols::shortened(finding.subject.as_deref().unwrap_or(""), 60);
    let what = match finding.kind {
        Kind::Serial => format!("serial code in {subject}"),
        Kind::Imbalance if ["node", "process", "thread"].contains(&subject.as_str()) => {
            format!("imbalance by {subject}")
        }
        Kind::Imbalance => format!("imbalance in {subject}"),
        Kind::Runtime => format!("waiting in the {subject} runtime"),
        Kind::Binding => "CPU binding".to_owned(),
        Kind::Idle => "idle time".to_owned(),
        Kind::Library => format!("time in the {subject} library"),
        Kind::Vectorise => format!("vectorise the loop in {subject}"),
        Kind::Flags => format!("compiler flags ({subject})"),
    };
    finding.location.iter().fold(what, |what, location| format!("{what}, {location}"))
}

pub(super) fn core_hours(hours: f64) -> String {
    fixed(hours, Meaning::CORE_HOURS.decimals_for([hours]))
}

pub(super) fn gain(advice: &Advice<'_>) -> String {
    let runs = counted(advice.runs, "run");
    let Some(hours) = advice.gain_core_h else {
        return format!("In {runs}; the gain cannot be told.");
    };
    let share = advice
        .gain_pct
        .map(|percent| format!(", {}% of its cost,", fixed(percent, 1)))
        .unwrap_or_default();
    format!("Up to {} core hours{share} in {runs}.", core_hours(hours))
}
