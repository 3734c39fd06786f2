//! Seeded random runs, rendered in every dialect, whole and cut.

use crate::support::synthetic::{FORMS, Form, Run, page};
use crate::support::*;
use ovq::{Lake, Query, ReadOptions, Reports};
use serde_json::json;
use std::collections::BTreeMap;

fn read(sandbox: &Sandbox, files: impl Iterator<Item = impl AsRef<[u8]>>) -> Reports {
    let _ = std::fs::remove_dir_all(sandbox.path("in"));
    let write = |(at, bytes)| {
        sandbox.write(format!("in/{at}"), bytes);
        sandbox.path(format!("in/{at}"))
    };
    Reports::read(files.enumerate().map(write), &ReadOptions::default()).unwrap()
}

/// The `run_id` of each source.
fn ids(reports: &Reports) -> Vec<(String, String)> {
    let table = Lake::from_reports(reports)
        .unwrap()
        .query(&Query::parse("show source, run_id").unwrap())
        .unwrap();
    table
        .rows()
        .map(|row| {
            (
                row.get("source").unwrap().to_string(),
                row.get("run_id").unwrap().to_string(),
            )
        })
        .collect()
}

#[test]
fn every_dialect_gives_back_the_run() {
    let sandbox = Sandbox::new();
    let runs: Vec<_> = (0..300).map(Run::random).collect();
    for form in FORMS {
        let reports = read(&sandbox, runs.iter().map(|run| run.render(form)));
        for error in reports.refused() {
            assert!(
                form == Form::Glued && error.message().contains("ambiguous"),
                "{form:?}: {error}"
            );
        }
        assert!(
            reports.runs() + reports.refused().len() == 300 && reports.runs() > 270,
            "{form:?}"
        );
        for (source, id) in ids(&reports) {
            assert_eq!(
                id,
                runs[source.rsplit('/').next().unwrap().parse::<usize>().unwrap()].id(),
                "{form:?} {source}"
            );
        }
    }
}

#[test]
fn every_dialect_gives_the_same_columns() {
    let sandbox = Sandbox::new();
    let runs: Vec<_> = (0..60)
        .map(Run::random)
        .filter(|run| run.has_ranks)
        .collect();
    let rows = FORMS.map(|form| {
        read(&sandbox, runs.iter().map(|run| run.render(form)));
        let mut rows = sandbox.rows(["from threads", "in"]);
        for row in &mut rows {
            ["dialect", "params", "run_directory"]
                .iter()
                .for_each(|name| row[name] = json!(null));
        }
        rows
    });
    assert_eq!(
        rows[0].len(),
        runs.iter().map(|run| run.threads().len()).sum::<usize>()
    );
    for (form, own) in FORMS.iter().zip(&rows) {
        assert_eq!(
            own.iter().zip(&rows[0]).find(|(own, html)| own != html),
            None,
            "{form:?}"
        );
    }
}

#[test]
fn a_page_cut_at_any_byte_gives_all_of_its_runs_or_none() {
    let sandbox = Sandbox::new();
    let runs = [
        Run::of("a", 100, &[&[120, 80], &[99]]),
        Run::of("a", 300, &[&[7]]),
    ];
    let page = page(&runs);
    let reports = read(
        &sandbox,
        (0..=page.len()).map(|len| &page.as_bytes()[..len]),
    );
    let whole = page.len() + 1 - reports.refused().len();
    assert!(
        (1..=" </body> </html>".len()).contains(&whole),
        "{whole} cuts were taken"
    );
    assert_eq!((reports.runs(), reports.duplicates()), (2, 2 * whole - 2));
    assert!(
        ids(&reports)
            .iter()
            .all(|(_, id)| runs.iter().any(|run| run.id() == *id))
    );
}

#[test]
fn a_text_cut_after_any_line_inside_a_node_is_refused() {
    let sandbox = Sandbox::new();
    let mut cuts = Vec::new();
    for (form, seed) in FORMS[2..]
        .iter()
        .flat_map(|form| (0..20).map(move |seed| (*form, seed)))
    {
        let text = Run::random(seed).render(form);
        let inside = text
            .match_indices('\n')
            .map(|(at, _)| at + 1)
            .filter(|&end| {
                end < text.len()
                    && !text[end..]
                        .trim_start_matches(['|', ' ', '►'])
                        .starts_with("Node")
            });
        cuts.extend(inside.map(|end| text[..end].to_owned()));
    }
    let reports = read(&sandbox, cuts.iter());
    assert_eq!((reports.runs(), reports.refused().len()), (0, cuts.len()));
}

#[test]
fn the_three_balances_multiply_to_balance() {
    let sandbox = Sandbox::new();
    let runs: BTreeMap<_, _> = (0..200)
        .map(Run::random)
        .filter(|run| run.has_ranks)
        .map(|run| (run.id(), run))
        .collect();
    read(&sandbox, runs.values().map(Run::text));
    let rows = sandbox.rows(["where workers > 1 show run_id, balance, node_balance * process_balance * thread_balance as product", "in"]);
    assert!(rows.len() > 50);
    for row in rows {
        let times: Vec<_> = runs[row["run_id"].as_str().unwrap()]
            .threads()
            .iter()
            .map(|thread| f64::from(thread.3))
            .collect();
        let balance = times.iter().sum::<f64>()
            / times.len() as f64
            / times.iter().copied().fold(0.0, f64::max);
        assert_near(&row["balance"], balance, 1e-12);
        assert_near(&row["product"], balance, 1e-12);
    }
}
