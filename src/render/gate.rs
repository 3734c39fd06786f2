//! A gate's verdict: as the lines above its table, and as a JUnit file.

use crate::analysis::gate::{Case, CaseStatus, Gate, GateOutcome, Slowdown};
use crate::analysis::groups::MOST_LISTED;
use crate::analysis::obstacle::Obstacle;
use crate::base::error::{Doing, Result};
use crate::base::text::printable;
use crate::table::Table;
use crate::table::opening::{Line, Opening, Span};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// People are shown this many slowdowns. The JUnit file has all.
pub(crate) const MOST_SLOWDOWNS: usize = 20;

/// What names the lake in a command: nothing, or an option after a space. It is `None` if the runs
/// are in no lake, and so cannot be labelled.
pub(crate) type LakeOption<'a> = Option<&'a str>;

impl Table {
    /// Opens the table with the verdict of its gate, if it has one.
    pub(crate) fn with_verdict(mut self, gate: Option<&Gate>, lake: LakeOption<'_>) -> Self {
        if let Some(gate) = gate {
            gate.announce(&mut self.presentation.opening, lake);
        }
        self
    }
}

impl Gate {
    /// Puts the verdict into the lines above a table.
    pub(crate) fn announce(&self, opening: &mut Opening, lake: LakeOption<'_>) {
        let slowdowns = self.slowdowns();
        let mut details = Vec::new();
        for slowdown in slowdowns.iter().take(MOST_SLOWDOWNS) {
            details.push(match slowdown.command(lake) {
                Some(command) => vec![
                    Span::Text(format!("{}. To accept it: ", slowdown.description)),
                    Span::Code(command),
                ],
                None => vec![Span::Text(format!("{}.", slowdown.description))],
            });
        }
        if slowdowns.len() > MOST_SLOWDOWNS {
            let more = slowdowns.len() - MOST_SLOWDOWNS;
            details.push(vec![Span::Text(format!("{more} more got worse."))]);
        }
        if let Some(largest) = slowdowns.first()
            && largest.command(lake).is_none()
            && largest.percent.is_finite()
        {
            details.push(vec![
                Span::Text("To accept the slowdown, run the same command with ".to_owned()),
                Span::Code(format!("--fail-slower {}", largest.percent.ceil())),
            ]);
        }
        let obstacles = self.obstacles.iter().take(MOST_LISTED);
        details.extend(obstacles.map(|obstacle| obstacle_line(obstacle, lake)));
        if self.obstacles.len() > MOST_LISTED {
            let count = self.obstacles.len();
            let remark = format!("These are the first {MOST_LISTED} of {count} such reasons.");
            details.push(vec![Span::Text(remark)]);
        }
        if let Some(tally) = &self.tally {
            details.push(vec![Span::Text(tally.clone())]);
        }
        opening.headline = Some(self.headline());
        opening.details = details;
    }

    fn headline(&self) -> String {
        let requirement = &self.requirement;
        match self.outcome() {
            GateOutcome::Passed => {
                format!("Passed: {}.", self.excuse.as_ref().unwrap_or(requirement))
            }
            GateOutcome::NotJudged => format!("Not judged: ovq cannot confirm that {requirement}."),
            GateOutcome::Failed => format!("Failed: {}.", self.failures.join("; ")),
        }
    }

    /// The verdict as JUnit XML, with a test case for each pair or series.
    pub fn junit(&self) -> Result<String> {
        self.junit_naming(Some(""))
    }

    pub(crate) fn junit_naming(&self, lake: LakeOption<'_>) -> Result<String> {
        let mut statuses: Vec<_> = self.cases.iter().map(|case| status(case, lake)).collect();
        let mut general = Vec::new();
        for obstacle in self.obstacles.iter().rev() {
            let error = obstacle.error(lake.unwrap_or_default());
            let status = unsuccessful(NonSuccessKind::Error, &error.message(), error.hint());
            match obstacle.subject {
                Some(index) if self.cases[index].has_failed() => {}
                Some(index) => statuses[index] = status,
                None => general.push(TestCase::new(printable(&obstacle.reason).as_ref(), status)),
            }
        }

        let name = format!("ovq {}", self.command);
        let mut suite = TestSuite::new(name.as_str());
        suite.set_system_out(self.headline());
        for (case, status) in self.cases.iter().zip(statuses) {
            let mut test_case = TestCase::new(printable(&case.name).as_ref(), status);
            test_case.set_classname(printable(&case.app).as_ref());
            suite.add_test_case(test_case);
        }
        for mut test_case in general.into_iter().rev() {
            test_case.set_classname(name.as_str());
            suite.add_test_case(test_case);
        }
        let mut report = Report::new(name.as_str());
        report.add_test_suite(suite);
        report.to_string().doing("write the JUnit file")
    }
}

impl Slowdown {
    /// The command that accepts it, if there is one.
    pub(crate) fn command(&self, lake: LakeOption<'_>) -> Option<String> {
        Some(format!("{}{}", self.accepting_command.as_ref()?, lake?))
    }
}

impl Case {
    fn has_failed(&self) -> bool {
        matches!(self.status, CaseStatus::Refused(_) | CaseStatus::Slower(_))
    }
}

fn obstacle_line(obstacle: &Obstacle, lake: LakeOption<'_>) -> Line {
    let reason = capitalised(&obstacle.reason);
    let remedy = capitalised(&obstacle.remedy);
    match &obstacle.command {
        Some(command) => vec![
            Span::Text(format!("{reason}. {remedy} ")),
            Span::Code(format!("{command}{}", lake.unwrap_or_default())),
        ],
        None if remedy.is_empty() => vec![Span::Text(format!("{reason}."))],
        None => vec![Span::Text(format!("{reason}. {remedy}."))],
    }
}

/// Makes a sentence of a message, unless that begins with the name of the command.
fn capitalised(message: &str) -> String {
    let mut sentence = message.to_owned();
    if let Some(first) = sentence.get_mut(..1)
        && !message.starts_with("ovq ")
    {
        first.make_ascii_uppercase();
    }
    sentence
}

fn status(case: &Case, lake: LakeOption<'_>) -> TestCaseStatus {
    match &case.status {
        CaseStatus::Passed => TestCaseStatus::success(),
        CaseStatus::Skipped(reason) => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(reason.as_str());
            status
        }
        CaseStatus::Refused(reason) => unsuccessful(NonSuccessKind::Failure, reason, None),
        CaseStatus::Slower(slowdown) => {
            let command = slowdown.command(lake);
            let remedy = command.map(|command| format!("to accept it: {command}"));
            unsuccessful(
                NonSuccessKind::Failure,
                &slowdown.description,
                remedy.as_deref(),
            )
        }
    }
}

/// Some CI systems show only the message, and others only the description.
fn unsuccessful(kind: NonSuccessKind, message: &str, remedy: Option<&str>) -> TestCaseStatus {
    let lines = [Some(message), remedy].into_iter().flatten().map(printable);
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(printable(message).as_ref());
    status.set_description(itertools::join(lines, "\n"));
    status
}
