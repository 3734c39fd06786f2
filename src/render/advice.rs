//! Advice as a table for programs, and as a ranked list for people.

use super::keys::{group_name, with_keys};
use super::symbols;
use crate::analysis::advice::{Advice, Findings};
use crate::analysis::diagnosis::{Fault, Finding};

use crate::base::error::counted;
use crate::base::text::fixed;
use crate::schema::Meaning;
use crate::table::{List, Table, Tabulator};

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
    .figure("worst_run", Meaning::RUN_ID, |advice| advice.worst_run.run_id.to_owned())
    .column("advice", |advice| advice.finding.advice.clone())
    .finish();

    let shown = first(top.unwrap_or(USUAL_TOP));
    let item = |advice: &Advice<'_>| {
        let run = advice.worst_run.short_id();
        let title = format!("{}: {}", group(advice, &found.keys), title(advice.finding));
        vec![title, gain(advice), format!("Run {run}: {}", advice.finding.advice)]
    };
    let remark = (shown.len() < found.advice.len() && top.is_none()).then(|| {
        format!(
            "{} of {} shown; --top N gives more.",
            shown.len(),
            counted(found.advice.len(), "finding")
        )
    });
    table.presentation.list = Some(List { items: shown.iter().map(item).collect(), remark });
    table
        .presentation
        .footnotes
        .push(if found.advice.is_empty() { NOTHING } else { CAVEAT }.to_owned());
    let gaps = found.gaps.iter().map(|gap| gap.sentence(found.runs.len()));
    table.noting(gaps)
}

/// The values of the keys, and the app of the worst run if that is none of them.
fn group(advice: &Advice<'_>, keys: &[String]) -> String {
    let values = group_name(advice.worst_run, keys);
    if keys.iter().any(|key| key == "app") {
        values
    } else {
        format!("{values} ({})", advice.worst_run.app)
    }
}

/// `serial code in zran3, mg.cpp:1175-1184`.
pub(super) fn title(finding: &Finding) -> String {
    let subject = symbols::shortened(finding.subject.as_deref().unwrap_or(""), 60);
    let what = match finding.kind {
        Fault::Serial => format!("serial code in {subject}"),
        Fault::Imbalance if ["node", "process", "thread"].contains(&subject.as_str()) => {
            format!("imbalance by {subject}")
        }
        Fault::Imbalance => format!("imbalance in {subject}"),
        Fault::Runtime => format!("waiting in the {subject} runtime"),
        Fault::Binding => "CPU binding".to_owned(),
        Fault::Idle => "idle time".to_owned(),
        Fault::Library => format!("time in the {subject} library"),
        Fault::Vectorise => format!("vectorise the loop in {subject}"),
        Fault::Flags => format!("compiler flags ({subject})"),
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
