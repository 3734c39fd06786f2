//! Runs what the manual and the help show. In a Markdown file, each `$ ` line of a `console` block
//! runs in that file's own folder and must print what follows it; `OVQ_BLESS=1` writes that.
//! In the manual a command must succeed, unless it ends in `# exits with N`.

use crate::support::*;
use std::path::Path;

/// Without DuckDB, what `ovq sql` is shown to print stays as it is.
fn replay(path: &Path, shows_codes: bool, has_duckdb: bool) {
    let sandbox = Sandbox::new();
    let (mut fresh, mut in_block, mut is_skipped) = (String::new(), false, false);
    for line in std::fs::read_to_string(path).unwrap().lines() {
        in_block &= line != "```";
        let command = line.strip_prefix("$ ").filter(|_| in_block);
        is_skipped = command.map_or(is_skipped, |command| {
            !has_duckdb && command.contains("ovq sql")
        });
        if !in_block || command.is_some() || is_skipped {
            fresh += &format!("{line}\n");
        }
        if let Some(command) = command.filter(|_| !is_skipped) {
            let outcome = sandbox.shell(&format!(
                "export COLUMNS=100; exec 2>&1; {}",
                command.replace("cargo run --release --", "ovq")
            ));
            fresh += &outcome.out;
            let code = outcome.code.unwrap();
            if shows_codes {
                fresh += &format!("[exit {code}]\n");
            } else {
                let stated = command
                    .split_once("# exits with ")
                    .map_or("0", |(_, code)| code);
                assert_eq!(code.to_string(), stated, "{command}\n{}", outcome.out);
            }
        }
        in_block |= line == "```console";
    }
    assert_current(path, &fresh);
}

#[test]
fn the_manual_shows_real_output() {
    let pages = entries(project("docs"))
        .into_iter()
        .chain([project("README.md")]);
    pages
        .filter(|path| {
            path.extension().is_some_and(|extension| extension == "md")
                && !path.ends_with("columns.md")
        })
        .for_each(|path| replay(&path, false, false));
}

#[test]
fn diagnostics_are_as_recorded() {
    replay(&project("tests/diagnostics.md"), true, false);
}

#[test]
#[ignore = "needs DuckDB"]
fn so_is_what_sql_prints() {
    replay(&project("docs/sql.md"), false, true);
}

/// An example may name a file or a run that the sandbox lacks, so a plain failure is fine.
/// A usage error, a panic and a signal are not.
fn is_understood(outcome: &Outcome) -> bool {
    match outcome.code {
        Some(0 | 3) => true,
        Some(1) => !outcome.err.contains("has hit a bug"),
        Some(2) => outcome.err.contains("--yes"),
        _ => false,
    }
}

#[test]
fn every_help_ends_with_examples_that_are_understood() {
    let sandbox = Sandbox::with_samples();
    sandbox.copy("examples/reports", "reports");
    let overview = sandbox.ovq([""; 0]).succeeds().out;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(commands.len(), 20);
    let man = sandbox.ovq(["man"]).succeeds().out;
    for command in commands.into_iter().chain([""]) {
        let help = sandbox
            .shell(&format!("ovq {command} --help"))
            .succeeds()
            .out;
        assert!(man.contains(&format!("ovq {command}")));
        for example in help.split_once("Examples:\n").unwrap().1.lines() {
            // What would reach outside the sandbox is pointed back into it.
            let line = example
                .trim()
                .split("   ")
                .next()
                .unwrap()
                .split(" > ")
                .next()
                .unwrap()
                .replace("s3://bucket/", "")
                .replace("/data/", "");
            assert!(line.starts_with("ovq "), "{example}");
            let outcome = sandbox.shell(&line);
            assert!(is_understood(&outcome), "{line}: {outcome:#?}");
        }
    }
    sandbox
        .ovq(["completions", "bash"])
        .succeeds()
        .prints("--fail-slower");
}
