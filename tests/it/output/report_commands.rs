//! Each part of the report says what the command below it says.

use crate::support::synthetic::Run;
use crate::support::*;
use scraper::{ElementRef, Html, Selector};
use serde_json::Value;
use std::collections::BTreeSet;

fn select<'a>(within: ElementRef<'a>, selector: &str) -> Vec<ElementRef<'a>> {
    within.select(&Selector::parse(selector).unwrap()).collect()
}

/// Terminals wrap and align text, so only the words are compared.
fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn text(element: ElementRef<'_>) -> String {
    words(&element.text().collect::<String>())
}

fn texts(within: ElementRef<'_>, selector: &str) -> Vec<String> {
    select(within, selector).into_iter().map(text).collect()
}

/// A part of the page, and what its command gives.
struct Part<'a> {
    sandbox: &'a Sandbox,
    element: ElementRef<'a>,
    command: String,
    outcome: Outcome,
}

impl<'a> Part<'a> {
    fn new(sandbox: &'a Sandbox, command: ElementRef<'a>) -> Self {
        let line: String = command.text().collect();
        let container = if line.starts_with("ovq show") {
            "article"
        } else {
            "section"
        };
        let mut ancestors = command.ancestors().filter_map(ElementRef::wrap);
        Self {
            sandbox,
            element: ancestors
                .find(|parent| parent.value().name() == container)
                .unwrap(),
            outcome: sandbox.shell(&format!("COLUMNS=1000 {line}")),
            command: line,
        }
    }

    /// Compares the part with its command, and returns the command's name.
    fn check(&self) -> &'static str {
        if self.command.contains("--fail-slower") {
            self.check_gate();
            return "gate";
        }
        assert_eq!(
            self.outcome.code,
            Some(0),
            "{}: {}",
            self.command,
            self.outcome.err
        );
        self.check_notes();
        type Check<Part> = fn(&Part);
        let checks: [(&str, Check<Self>); 6] = [
            ("advise --mended", Self::check_fixes),
            ("advise", Self::check_advice),
            ("rank", Self::check_ranking),
            ("scaling", Self::check_scaling),
            ("trend", Self::check_histories),
            ("show", Self::check_run),
        ];
        let (name, check) = checks
            .into_iter()
            .find(|(name, _)| self.command.starts_with(&format!("ovq {name}")))
            .unwrap_or(("query", Self::check_table));
        check(self);
        name
    }

    fn rows(&self) -> Vec<Value> {
        let outcome = self
            .sandbox
            .shell(&format!("{} --format json", self.command));
        serde_json::from_str(&outcome.out).unwrap()
    }

    #[track_caller]
    fn assert_printed(&self, wanted: &str) {
        let printed = words(&format!("{} {}", self.outcome.out, self.outcome.err));
        assert!(
            printed.contains(wanted.trim_end_matches('.')),
            "{} does not print {wanted:?}, but {printed}",
            self.command
        );
    }

    /// Checks that a list with `shown` entries is whole, or says how long the whole is.
    #[track_caller]
    fn assert_whole_or_marked(&self, shown: usize, total: usize) {
        let is_marked = text(self.element).contains(&format!("Showing {shown} of {total} "));
        assert!(
            shown == total || shown < total && is_marked,
            "{}",
            self.command
        );
    }

    fn check_notes(&self) {
        let plain = |note: &str| words(note).trim_end_matches('.').to_lowercase();
        let lines = self.outcome.err.lines();
        let notes =
            lines.filter(|line| line.starts_with("note: ") || line.starts_with("warning: "));
        let printed: BTreeSet<_> = notes.map(plain).collect();
        let shown = texts(self.element, ".note");
        let shown: BTreeSet<_> = shown.iter().map(|note| plain(note)).collect();
        assert_eq!(shown, printed, "{}", self.command);
    }

    fn check_advice(&self) {
        let findings = select(self.element, ".advice li");
        let rows = self.rows();
        self.assert_whole_or_marked(findings.len(), rows.len());
        for (finding, row) in findings.into_iter().zip(rows) {
            let run = &row["worst_run"].as_str().unwrap()[..8];
            let sentence = format!("Run {run}: {}", words(row["advice"].as_str().unwrap()));
            assert_eq!(texts(finding, "p"), [sentence], "{}", self.command);
            let heading = texts(finding, "b").concat();
            let gain = texts(finding, ".gain").concat();
            self.assert_printed(&format!("{} {gain}", heading.trim_end_matches('.')));
        }
        let gone = texts(self.element, ".gone li");
        assert_eq!(gone.len(), self.outcome.out.matches("Last seen").count());
        for line in gone.iter().chain(&texts(self.element, ".empty > h2 + p")) {
            self.assert_printed(line);
        }
    }

    fn check_fixes(&self) {
        let fixes = texts(self.element, ".fixes li");
        let rows = self.rows();
        self.assert_whole_or_marked(fixes.len(), rows.len());
        for (fix, row) in fixes.iter().zip(rows) {
            for run in ["run_id", "before_run_id"] {
                assert!(fix.contains(&row[run].as_str().unwrap()[..8]), "{fix}");
            }
            if let Some(percent) = row["realised_pct"].as_f64() {
                assert!(fix.contains(&format!("{percent:.1}%")), "{fix}");
            }
        }
    }

    fn check_gate(&self) {
        let slower = texts(self.element, ".slower li");
        let code = if slower.is_empty() { 1 } else { 3 };
        assert_eq!(self.outcome.code, Some(code), "{}", self.command);
        self.check_notes();
        for line in slower {
            self.assert_printed(line.split_once(" s. ").unwrap().0);
        }
        for warning in texts(self.element, ".warning:not(.note)") {
            self.assert_printed(warning.trim_start_matches("Warning: "));
        }
    }

    fn check_ranking(&self) {
        let printed: Vec<_> = self.outcome.out.lines().map(words).collect();
        let rows = select(self.element, "tbody tr");
        assert!(!rows.is_empty());
        for row in rows {
            let cells = texts(row, "td");
            let has_cells = |line: &String| cells.iter().all(|cell| line.contains(cell));
            assert!(printed.iter().any(has_cells), "{}: {cells:?}", self.command);
        }
    }

    fn check_scaling(&self) {
        let mut points = BTreeSet::new();
        for row in self.rows() {
            if let Some(speedup) = row["speedup"].as_f64() {
                points.insert(format!("{} workers: speed-up {speedup:.2}", row["workers"]));
            }
        }
        for point in texts(self.element, "svg title") {
            assert!(points.contains(&point), "{}: {point}", self.command);
        }
        for line in texts(self.element, "figcaption small") {
            if !line.starts_with("Machine: ") {
                self.assert_printed(line.trim_start_matches("Warning: "));
            }
        }
    }

    fn check_histories(&self) {
        for line in texts(self.element, "figcaption small") {
            if line != "no change" && !line.starts_with("Showing ") {
                // A long line is cut in the middle.
                line.split('…').for_each(|piece| self.assert_printed(piece));
            }
        }
    }

    fn check_run(&self) {
        let mut lines = texts(self.element, ".reading, .advice b, .advice p");
        let findings = select(self.element, ".advice li").len();
        let numbers = ["1. ", "2. ", "3. ", "4. "];
        let printed = self.outcome.out.lines();
        let printed = printed.filter(|line| numbers.iter().any(|number| line.starts_with(number)));
        assert_eq!(findings, printed.count(), "{}", self.command);
        lines.retain(|line| !line.contains('…'));
        lines.iter().for_each(|line| self.assert_printed(line));
    }

    /// Each figure of a table's row must be in the same row of the answer.
    fn check_table(&self) {
        let answer = self.rows();
        let headings = texts(self.element, "th");
        for (index, row) in select(self.element, "tbody tr").into_iter().enumerate() {
            let mut cells = texts(row, "td");
            let mut values = answer.get(index);
            if headings[0] == "category" {
                // The answer has the categories side by side, and lacks the rest that comes first.
                values = answer.first();
                cells.truncate(index.min(1) * cells.len());
            } else if headings.last().unwrap() == "wasted (%)" {
                cells.pop();
            }
            let values = values.unwrap().as_object().unwrap();
            for cell in cells {
                let is_there = values.values().any(|value| shows(&cell, value));
                let is_label = headings[0] == "category" || headings[0] == "group";
                assert!(
                    is_there || is_label && cell.parse::<f64>().is_err(),
                    "{}: {cell} is not in {values:?}",
                    self.command
                );
            }
        }
    }
}

/// Whether a cell is this value, rounded or cut short.
fn shows(cell: &str, value: &Value) -> bool {
    match value {
        Value::Null => cell == "-",
        Value::String(text) => text.starts_with(cell.split('…').next().unwrap()),
        number => {
            let decimals = cell.split_once('.').map_or(0, |(_, digits)| digits.len());
            let tolerance = 0.51 / 10_f64.powi(decimals as i32);
            let pair = cell.parse::<f64>().ok().zip(number.as_f64());
            pair.is_some_and(|(shown, exact)| (shown - exact).abs() <= tolerance)
        }
    }
}

fn report(sandbox: &Sandbox, flags: &[&str]) -> Html {
    let outcome = sandbox.ovq([&["report", "-o", "-"], flags].concat());
    Html::parse_document(&outcome.succeeds().out)
}

/// Checks every part of the report, and returns the kinds of command that it has.
fn check_report(sandbox: &Sandbox, flags: &[&str]) -> BTreeSet<&'static str> {
    let page = report(sandbox, flags);
    let commands = select(page.root_element(), ".command").into_iter();
    commands
        .map(|command| Part::new(sandbox, command).check())
        .collect()
}

/// A lake of several apps, with names that must be quoted for the shell and in a condition.
fn several_apps() -> Sandbox {
    let sandbox = Sandbox::with_samples();
    for arguments in [
        &[
            "examples/heat3d",
            "--app",
            "it's $HOME",
            "--tag",
            "team=a \"b\"",
        ][..],
        &["examples/wave", "--tag", "team=ocean"],
        &["examples/qaas", "--tag", "team=ocean"],
    ] {
        sandbox.ovq([&["ingest"], arguments].concat()).succeeds();
    }
    sandbox
}

#[test]
fn every_part_has_the_findings_figures_and_notes_of_its_command() {
    let kinds = check_report(&several_apps(), &["--by", "tag.team"]);
    assert_eq!(
        Vec::from_iter(kinds),
        [
            "advise",
            "advise --mended",
            "gate",
            "query",
            "rank",
            "scaling",
            "show",
            "trend"
        ]
    );
}

#[test]
fn the_commands_carry_the_options_of_the_report() {
    let flags = [
        "--where",
        "workers > 8 or compiler = icx",
        "--all",
        "--by",
        "month(run_date), nodes > 1",
    ];
    assert!(check_report(&several_apps(), &flags).contains("advise"));
}

#[test]
fn the_commands_read_the_same_inputs_without_a_lake() {
    let sandbox = Sandbox::new();
    for flags in [
        &["examples/heat3d", "examples/mirror"][..],
        &["examples/heat3d", "--no-functions"],
    ] {
        assert!(check_report(&sandbox, flags).contains("scaling"));
    }
}

#[test]
fn along_orders_the_history_of_runs_without_dates() {
    let sandbox = Sandbox::new();
    for build in 1..=16 {
        let wall = if build > 8 { 1300 } else { 1000 };
        let run = Run::timed("h", 100 * build, 2, wall + build % 2);
        sandbox.write(format!("in/{build}/run.txt"), run.text());
    }
    sandbox
        .ovq(["ingest", "in", "--path-pattern", r"in/(?<build>\d+)/"])
        .succeeds();
    assert!(!check_report(&sandbox, &[]).contains("gate"));
    let kinds = check_report(&sandbox, &["--along", "tag.build"]);
    assert!(kinds.contains("gate") && kinds.contains("trend"));
}

#[test]
fn a_section_without_data_has_the_notes_of_its_own_app() {
    let sandbox = several_apps();
    let page = report(&sandbox, &[]);
    let mut notes = 0;
    for section in select(page.root_element(), "#app-amg .empty") {
        let command = match texts(section, "h2").concat().as_str() {
            "Builds ranked" => "rank compiler,opt_level,variant",
            "Strong scaling" => "scaling",
            "History" => "trend",
            _ => continue,
        };
        let printed = sandbox
            .shell(&format!("ovq {command} --where 'app = amg'"))
            .err;
        for note in texts(section, ".note") {
            let (_, note) = note.trim_end_matches('.').split_once(": ").unwrap();
            assert!(words(&printed).contains(note), "{note} is not in {printed}");
            notes += 1;
        }
    }
    assert!(notes > 0);
}

#[test]
#[ignore = "needs the corpus"]
fn so_it_is_for_the_corpus() {
    let sandbox = Sandbox::new();
    sandbox
        .ovq(["ingest", &shared("corpus/reports")])
        .succeeds();
    assert!(check_report(&sandbox, &["--by", "compiler"]).contains("scaling"));
}
