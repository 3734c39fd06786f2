//! Secrets are never stored, and a removed run leaves nothing behind.

use crate::support::synthetic::{Form, Run};
use crate::support::*;
use serde_json::json;

fn with_command(pid: u32, command: &str) -> Run {
    Run {
        command: command.into(),
        ..Run::timed("h", pid, 2, 900)
    }
}

/// The files of the lake that hold `text`: as it is, or in a table that ovq can read.
fn holding(sandbox: &Sandbox, text: &str) -> Vec<std::path::PathBuf> {
    let holds = |file: &std::path::PathBuf| {
        let rows = sandbox
            .ovq([
                "from threads".as_ref(),
                file.as_os_str(),
                "--format=csv".as_ref(),
            ])
            .out;
        String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text) || rows.contains(text)
    };
    files_below(sandbox.path("ovq-lake"))
        .into_iter()
        .filter(holds)
        .collect()
}

#[test]
fn no_table_page_or_message_has_a_secret_and_runs_that_differ_in_one_are_alike() {
    let sandbox = Sandbox::new();
    for (pid, form) in [(100, Form::Html), (200, Form::Tabs)] {
        let command =
            format!("a --token=hunter{pid} --max-tokens=512 postgres://bob:hunter{pid}@db");
        sandbox.write(
            format!("in/{pid}.txt"),
            with_command(pid, &command).render(form),
        );
    }
    sandbox.ovq(["ingest", "in"]).succeeds();
    assert_eq!(
        sandbox.rows(["count by run_command"]),
        [
            json!({"run_command": "a --token=*** --max-tokens=512 postgres://bob:***@db", "count": 2})
        ]
    );
    assert_eq!(
        holding(&sandbox, "hunter"),
        [""; 0].map(std::path::PathBuf::from)
    );
    let told =
        sandbox.shell("ovq report -o - && ovq compare in/100.txt in/200.txt -f markdown 2>&1");
    assert!(!told.succeeds().out.contains("hunter"));
}

#[test]
fn after_remove_no_file_holds_the_run_or_its_path() {
    let sandbox = Sandbox::new();
    for (pid, name) in [(100, "kept"), (200, "classified")] {
        sandbox.write(format!("in/{name}.txt"), with_command(pid, name).text());
    }
    // A file that is as new as the clock's tick gets no place in the ledger.
    std::thread::sleep(std::time::Duration::from_millis(50));
    sandbox
        .shell("ovq ingest in && ovq label 'workers = 2' --tag a=b")
        .succeeds();
    assert!(holding(&sandbox, "classified").len() > 1);
    sandbox
        .ovq(["remove", "run_command = classified", "--yes"])
        .succeeds();
    assert_eq!(
        holding(&sandbox, "classified"),
        [""; 0].map(std::path::PathBuf::from)
    );
    sandbox.ovq(["verify"]).succeeds().prints("1 run");
}

#[test]
fn only_the_variables_that_are_asked_for_become_tags() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/mirror", "xp");
    let row = |name, value| format!("<tr><th>{name}</th><td>{value}</td></tr>");
    let rows = [
        row("", "run_0"),
        row("ACCOUNT", "ocean"),
        row("HF_TOKEN", "hunter"),
        row("HOME", "/hunter"),
    ];
    sandbox.write(
        "xp/env.html",
        format!(
            "<html><table id=\"envvars_table\">{}</table></html>",
            rows.concat()
        ),
    );
    assert_eq!(sandbox.rows(["show tags", "xp"]), [json!({"tags": null})]);
    sandbox
        .ovq(["ingest", "xp", "--env", "ACCOUNT,HF_TOKEN"])
        .succeeds();
    assert_eq!(
        sandbox.rows(["show tags"]),
        [json!({"tags": r#"{"ACCOUNT":"ocean","HF_TOKEN":"***"}"#})]
    );
    assert_eq!(
        sandbox.rows(["advise", "--by", "tag.ACCOUNT"])[0]["tag.ACCOUNT"],
        "ocean"
    );
}
