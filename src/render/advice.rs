//! Advice as a table for programs, and as a ranked list for people.

use super::keys::group_name;
use super::symbols;
use crate::analysis::advice::{Advice, Findings, Mended};
use crate::analysis::diagnosis::{Fault, Finding};

use crate::analysis::run::Run;
use crate::base::error::counted;
use crate::base::text::fixed;
use crate::schema::{Date, Meaning};
use crate::table::{List, Table, Tabulator};

/// The findings that people are shown unless they ask for a number.
const USUAL_TOP: usize = 10;
pub(super) const CAVEAT: &str =
    "A gain is the most that the change could save, and gains of different kinds overlap.";
pub(super) const NOTHING: &str = "Nothing found: no finding is worth 2% of its run's time.";

const NOTHING_MENDED: &str =
    "No finding has gone away. That takes like runs with dates, from before and after a change.";
pub(super) const SHARED_GAIN: &str =
    "Both are shares of the wall time before. Findings that went together share what was realised.";

pub(crate) fn table(found: &Findings<'_>, top: Option<usize>) -> Table {
    let first = |count: usize| &found.advice[..found.advice.len().min(count)];
    let mut table = Tabulator::of(first(top.unwrap_or(usize::MAX)))
        .keys(found.runs, &found.keys, |advice| advice.worst_run)
        .finding(|advice| advice.finding)
        .column("runs", |advice| advice.runs)
        .figure("gain_core_h", Meaning::CORE_HOURS.unit_only(), |advice| {
            advice.gain_core_h
        })
        .figure("gain_pct", Meaning::PERCENT.unit_only(), |advice| {
            advice.gain_pct
        })
        .figure("worst_run", Meaning::RUN_ID, |advice| {
            advice.worst_run.run_id
        })
        .column("advice", |advice| advice.finding.advice.as_str())
        .finish();

    let shown = first(top.unwrap_or(USUAL_TOP));
    let item = |advice: &Advice<'_>| {
        let run = advice.worst_run.short_id();
        let title = format!(
            "{}: {}",
            group(advice.worst_run, &found.keys),
            title(advice.finding)
        );
        vec![
            title,
            gain(advice),
            format!("Run {run}: {}", advice.finding.advice),
        ]
    };
    let all = counted(found.advice.len(), "finding");
    let remark = (shown.len() < found.advice.len() && top.is_none())
        .then(|| format!("{} of {all} shown; --top N gives more.", shown.len()));
    table.presentation.list = Some(List {
        items: shown.iter().map(item).collect(),
        remark,
    });
    let table = table.noting(out_of_date(found)).noting(found.gaps.note());
    if found.advice.is_empty() {
        return table.with_footnotes([nothing(found)]);
    }
    table
        .with_footnotes([CAVEAT.to_owned()])
        .noting(found.gaps.barely_analysed.clone())
}

impl<'a, T> Tabulator<'a, T> {
    fn finding<'f>(self, of: impl Fn(&'a T) -> &'f Finding) -> Self {
        self.column("kind", |item| of(item).kind.name())
            .figure("subject", Meaning::SYMBOL, |item| {
                of(item).subject.as_deref()
            })
            .column("location", |item| of(item).location.as_deref())
    }
}

/// What stands in place of an empty list.
pub(super) fn nothing(found: &Findings<'_>) -> String {
    let sentence = found.gaps.barely_analysed.as_ref();
    sentence.map_or(NOTHING.to_owned(), |sentence| format!("{sentence}."))
}

pub(super) fn out_of_date(found: &Findings<'_>) -> Option<String> {
    let (old, all) = (found.out_of_date, counted(found.runs.len(), "run"));
    let remedy = "--all counts them, and --mended lists what went away";
    (old > 0).then(|| {
        format!(
            "left out {old} of {all} as out of date, since like runs were over 10% faster; {remedy}"
        )
    })
}

pub(crate) fn of_mended(found: &Findings<'_>, top: Option<usize>) -> Table {
    let shown = &found.mended[..found.mended.len().min(top.unwrap_or(usize::MAX))];
    let percent = Meaning {
        decimals: Some(1),
        ..Meaning::PERCENT.unit_only()
    };
    Tabulator::of(shown)
        .keys(found.runs, &found.keys, |mended| mended.run)
        .finding(|mended| mended.finding)
        .column("mended_at", mended_at)
        .figure("run_id", Meaning::RUN_ID, |mended| mended.run.run_id)
        .figure("predicted_pct", percent, |mended| mended.predicted_pct)
        .figure("realised_pct", percent, |mended| mended.realised_pct)
        .finish()
        .with_footnotes([if shown.is_empty() {
            NOTHING_MENDED
        } else {
            SHARED_GAIN
        }
        .to_owned()])
}

pub(super) fn mended_at(mended: &Mended<'_>) -> Option<Date> {
    mended.run.day().map(|day| Date(day as i32))
}

/// The values of the keys, and the app of `run` if that is none of them.
fn group(run: Run<'_>, keys: &[String]) -> String {
    let values = group_name(run, keys);
    if keys.iter().any(|key| key == "app") {
        values
    } else {
        format!("{values} ({})", run.app)
    }
}

/// `serial code in zran3, mg.cpp:1175-1184`.
pub(super) fn title(finding: &Finding) -> String {
    let subject = symbols::shortened(finding.subject.as_deref().unwrap_or(""), 60);
    let what = match finding.kind {
        Fault::Serial if subject == "main thread" => "serial code in the main threads".to_owned(),
        Fault::Serial => format!("serial code in {subject}"),
        Fault::Imbalance if ["node", "process", "thread"].contains(&subject.as_str()) => {
            format!("imbalance by {subject}")
        }
        Fault::Imbalance => format!("imbalance in {subject}"),
        Fault::Runtime => format!("waiting in the {subject} runtime"),
        Fault::Binding if !subject.is_empty() => "threads that move between CPUs".to_owned(),
        Fault::Binding => "CPU binding".to_owned(),
        Fault::Idle => "idle time".to_owned(),
        Fault::Unused => format!("unused {subject}"),
        Fault::Contention if subject.is_empty() => "work that grows with the workers".to_owned(),
        Fault::Contention => format!("work that grows with the workers in {subject}"),
        Fault::Library if subject == "system" => "time in the system".to_owned(),
        Fault::Library => format!("time in the {subject} library"),
        Fault::Vectorise if subject.is_empty() => "vectorise the loops".to_owned(),
        Fault::Vectorise => format!("vectorise the loop in {subject}"),
        Fault::Flags => format!("compiler flags ({subject})"),
    };
    finding
        .location
        .iter()
        .fold(what, |what, location| format!("{what}, {location}"))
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
        .map(|percent| format!(", {}% of its cost,", fixed(percent, 1)));
    format!(
        "Up to {} core hours{} in {runs}.",
        core_hours(hours),
        share.unwrap_or_default()
    )
}
