//! Advice as a table for programs, and as a ranked list for people.

use super::keys::group_name;
use super::symbols;
use crate::analysis::advice::{Advice, Findings, Fix, Gone};
use crate::analysis::diagnosis::{Finding, Kind, Scope};
use crate::base::error::counted;
use crate::base::text::fixed;
use crate::schema::{Date, Field, Meaning};
use crate::table::{List, Table, Tabulator};

/// People are shown so many findings unless they ask for a number.
pub(super) const USUAL_TOP: usize = 10;
/// People are shown so many of the findings that are no longer seen.
const MOST_GONE: usize = 3;
/// A smaller gain is given in core seconds.
const FEWEST_CORE_HOURS: f64 = 0.01;

pub(super) const CAVEAT: &str =
    "Each gain is the most that its change could save. Do not add these gains up.";
pub(super) const NOTHING: &str = "Nothing found: no finding is worth 2% of its run's time.";
const NOTHING_LEFT: &str = "The newest runs have no findings.";
pub(super) const FIX_CAVEAT: &str = "before_s and after_s are the times of the subject itself. The \
    percentages are shares of the earlier wall time.";
const NOTHING_FIXED: &str = "No finding was fixed. A fix needs matching runs from before and after \
    a change, and a shorter wall time after it.";

pub(crate) fn table(found: &Findings<'_>, top: Option<usize>) -> Table {
    let mut table = Tabulator::new(first(&found.advice, top))
        .keys(found.runs, &found.keys, |advice| advice.worst_run)
        .finding(|advice| &advice.finding)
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
        .column("other_subjects", |advice| {
            let others = &advice.finding.other_subjects;
            (!others.is_empty()).then(|| others.join("; "))
        })
        .finish();

    let shown = first(&found.advice, top.or(Some(USUAL_TOP)));
    table.presentation.list = Some(List {
        items: shown.iter().map(|advice| item(found, advice)).collect(),
        remark: cut_short(shown.len(), found.advice.len()),
    });
    let closing = if found.advice.is_empty() {
        nothing(found)
    } else {
        CAVEAT.to_owned()
    };
    table
        .with_footnotes([closing])
        .with_footnotes(gone_lines(found))
        .noting(found.notes.iter().cloned())
}

pub(crate) fn table_of_fixes(found: &Findings<'_>, top: Option<usize>) -> Table {
    let shown = first(&found.fixes, top);
    let percent = Meaning {
        decimals: Some(1),
        ..Meaning::PERCENT.unit_only()
    };
    let seconds = Meaning::SECONDS.unit_only();
    let closing = if found.fixes.is_empty() {
        NOTHING_FIXED
    } else {
        FIX_CAVEAT
    };
    Tabulator::new(shown)
        .keys(found.runs, &found.keys, |fix| fix.after_run)
        .finding(|fix| &fix.finding)
        .column("mended_at", fixed_at)
        .figure("run_id", Meaning::RUN_ID, |fix| fix.after_run.run_id)
        .figure("predicted_pct", percent, |fix| fix.predicted_pct)
        .figure("realised_pct", percent, |fix| fix.realised_pct)
        .figure("before_run_id", Meaning::RUN_ID, |fix| {
            fix.before_run.run_id
        })
        .figure("before_s", seconds, |fix| fix.before_s)
        .figure("after_s", seconds, |fix| fix.after_s)
        .figure("wall_change_pct", percent, |fix| fix.wall_change_pct)
        .finish()
        .fitted(
            &["before_run_id", "location", "run_id", "wall_change_pct"],
            &["kind"],
        )
        .with_footnotes(cut_short(shown.len(), found.fixes.len()))
        .with_footnotes([closing.to_owned()])
}

impl<'a, T> Tabulator<'a, T> {
    fn finding(self, finding: impl Fn(&'a T) -> &'a Finding) -> Self {
        self.column("kind", |item| finding(item).kind.name())
            .figure("subject", Meaning::SYMBOL, |item| {
                finding(item).subject.as_deref()
            })
            .column("location", |item| finding(item).location.as_deref())
    }
}

fn first<T>(items: &[T], top: Option<usize>) -> &[T] {
    &items[..items.len().min(top.unwrap_or(usize::MAX))]
}

fn cut_short(shown: usize, total: usize) -> Option<String> {
    let findings = counted(total, "finding");
    (shown < total)
        .then(|| format!("{shown} of {findings} shown. Use --top {total} to see them all."))
}

/// The lines of one entry of the list.
fn item(found: &Findings<'_>, advice: &Advice<'_>) -> Vec<String> {
    let run = advice.worst_run.short_id();
    vec![
        heading(found, advice),
        gain(advice),
        format!("Run {run}: {}", advice.finding.advice),
    ]
}

/// What stands in place of an empty list.
pub(super) fn nothing(found: &Findings<'_>) -> String {
    if !found.gone.is_empty() {
        NOTHING_LEFT
    } else if found.gaps.barely_analysed.is_some() {
        "There is no finding, but MAQAO analysed too little to be sure."
    } else {
        NOTHING
    }
    .to_owned()
}

/// The group and the title, as in `ocean (wave): idle time`.
pub(super) fn heading(found: &Findings<'_>, advice: &Advice<'_>) -> String {
    let group = group_name(advice.worst_run, &found.keys);
    let app = advice.worst_run.app;
    let title = title(&advice.finding);
    if found.keys.iter().any(|key| key == "app") {
        format!("{group}: {title}")
    } else if advice.apps == 1 {
        format!("{group} ({app}): {title}")
    } else {
        format!("{group} ({} apps): {title} (worst in {app})", advice.apps)
    }
}

/// What a finding is and where, as in `serial code in zran3, mg.cpp:1175-1184`.
pub(super) fn title(finding: &Finding) -> String {
    let mut title = what(finding);
    if let Some(location) = &finding.location {
        title += &format!(", {location}");
    }
    if let others @ 1.. = finding.other_subjects.len() {
        title += &format!(", and in {}", counted(others, "more function"));
    }
    title
}

fn what(finding: &Finding) -> String {
    let subject = symbols::shortened(finding.subject.as_deref().unwrap_or(""), 60);
    let is_of_run = finding.scope == Scope::Run;
    let the_loop = match subject.as_str() {
        "" => "the loop".to_owned(),
        function => format!("the loop in {function}"),
    };
    match (finding.kind, subject.as_str()) {
        (Kind::Serial, _) if is_of_run => "serial code in the main threads".to_owned(),
        (Kind::Serial, _) => format!("serial code in {subject}"),
        (Kind::Imbalance, "node") if is_of_run => "imbalance between nodes".to_owned(),
        (Kind::Imbalance, "process") if is_of_run => "imbalance between processes".to_owned(),
        (Kind::Imbalance, "thread") if is_of_run => "imbalance between threads".to_owned(),
        (Kind::Imbalance, _) => format!("imbalance in {subject}"),
        (Kind::Runtime, _) => format!("waiting in the {subject} runtime"),
        (Kind::Binding, "cores") => "workers that share physical cores".to_owned(),
        (Kind::Binding, "migration") => "threads that move between CPUs".to_owned(),
        (Kind::Binding, _) => "CPU binding".to_owned(),
        (Kind::Idle, _) => "idle time".to_owned(),
        (Kind::Unused, _) => format!("unused {subject}"),
        (Kind::Contention, "") => "work that grows with the workers".to_owned(),
        (Kind::Contention, _) => format!("work that grows with the workers in {subject}"),
        (Kind::Library, "system") => "time in the operating system".to_owned(),
        (Kind::Library, "io") => "time in input and output".to_owned(),
        (Kind::Library, _) => format!("time in the {subject} library"),
        (Kind::Atomics, _) if finding.scope == Scope::Loop => {
            format!("atomic updates in {the_loop}")
        }
        (Kind::Atomics, _) => format!("atomic updates in {subject}"),
        (Kind::Divide, _) => format!("divisions in {the_loop}"),
        (Kind::Vectorise, _) if is_of_run => "vectorise the loops".to_owned(),
        (Kind::Vectorise, _) => format!("vectorise {the_loop}"),
        (Kind::Flags, _) => format!("compiler flags ({subject})"),
        (Kind::Hotspot, _) => format!("hot spot in {subject}"),
    }
}

pub(super) fn core_hours(hours: f64) -> String {
    fixed(hours, Meaning::CORE_HOURS.decimals_for([hours]))
}

/// These core hours in a unit that fits them.
fn core_time(hours: f64) -> String {
    if hours >= FEWEST_CORE_HOURS {
        return format!("{} core hours", core_hours(hours));
    }
    format!("{} core seconds", fixed(3600.0 * hours, 2))
}

/// What a fix could save, and which runs that is a share of.
pub(super) fn gain(advice: &Advice<'_>) -> String {
    let runs = counted(advice.runs, "run");
    if advice.finding.kind == Kind::Hotspot {
        return format!("Seen in {runs}.");
    }
    let Some(hours) = advice.gain_core_h else {
        return format!("Seen in {runs}. The gain is unknown.");
    };
    let gain = format!("Up to {} in {runs}", core_time(hours));
    let Some(percent) = advice.gain_pct.map(|percent| fixed(percent, 1)) else {
        return gain + ".";
    };
    let group = advice.group_app.unwrap_or("this group");
    let cost = match (advice.costed_runs, advice.older_runs) {
        (1, 0) => "that run's cost".to_owned(),
        (2, 0) => format!("the cost of both runs of {group}"),
        (costed, 0) => format!("the cost of all {costed} runs of {group}"),
        (costed, older) => format!(
            "the cost of {} of {group}, without {} where it was larger",
            counted(costed, "run"),
            counted(older, "older run")
        ),
    };
    format!("{gain}, which is {percent}% of {cost}.")
}

/// A heading and a line for each of the largest findings that are no longer seen, if there are any.
pub(super) fn gone_lines(found: &Findings<'_>) -> Vec<String> {
    let heading = match found.gone.len() {
        0 => return Vec::new(),
        1..=MOST_GONE => "No longer seen:".to_owned(),
        total => format!("No longer seen (the {MOST_GONE} largest of {total}):"),
    };
    let mut lines = vec![heading];
    lines.extend(
        found
            .gone
            .iter()
            .take(MOST_GONE)
            .map(|gone| gone_line(found, gone)),
    );
    lines
}

fn gone_line(found: &Findings<'_>, gone: &Gone<'_>) -> String {
    let run = gone.last_seen.run;
    let day = run
        .day()
        .map(|day| format!(" on {}", Date(day as i32).to_value()));
    format!(
        "{}. Last seen{} in run {}, and absent from {} since.",
        heading(found, &gone.advice),
        day.unwrap_or_default(),
        run.short_id(),
        counted(gone.last_seen.absent_runs, "run")
    )
}

fn fixed_at(fix: &Fix<'_>) -> Option<Date> {
    fix.after_run.day().map(|day| Date(day as i32))
}

/// When a finding was fixed, and what that gained.
#[cfg(feature = "report")]
pub(super) fn fix_line(fix: &Fix<'_>) -> String {
    let day = fixed_at(fix).map(|day| format!(" on {}", day.to_value()));
    let wall = format!(
        "Fixed{}. The wall time fell by {}%.",
        day.unwrap_or_default(),
        fixed(fix.wall_change_pct, 1)
    );
    match fix.realised_pct.zip(fix.predicted_pct) {
        Some((realised, predicted)) => format!(
            "{wall} This fix gained {}%, and ovq had predicted up to {}%.",
            fixed(realised, 1),
            fixed(predicted, 1)
        ),
        None => wall,
    }
}
