//! Which files are opened, and that neither a slow nor a forbidden one changes the others' result.

use crate::support::synthetic::{Run, page};
use crate::support::*;

/// A sandbox in which ovq's opens can be logged, delayed and forbidden.
fn watched_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = project("tests/it/support/opens.c");
    let build = format!("cc -shared -fPIC -o opens.so '{}' -ldl", source.display());
    sandbox.shell(&build).succeeds();
    sandbox
}

/// Runs a line of shell that begins with variables for opens.c, and goes on with `ovq`.
fn watch(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.shell(&format!("LD_PRELOAD=./opens.so OPENS_LOG=opens.log {line}"))
}

/// The lines of the last command's log that are about the folder `in`.
fn opens(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.read("opens.log");
    let lines = log.lines().filter(|line| line.contains(" in/"));
    lines.map(str::to_owned).collect()
}

/// A file that is as new as the clock's tick is not entered in the ledger.
fn let_files_age() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

fn write_page(sandbox: &Sandbox, folder: &str, seed: u64) {
    sandbox.write(
        format!("{folder}/topology.html"),
        page(&[Run::random(seed)]),
    );
}

#[test]
fn no_file_is_tried_that_a_listing_rules_out() {
    let sandbox = watched_sandbox();
    for seed in 0..5 {
        write_page(&sandbox, &format!("in/month/day/{seed}"), seed);
    }
    sandbox.copy("examples/heat3d/RESULTS", "in/xp/RESULTS");
    sandbox.write("in/xp/static_data/cqa/loop_1.txt", "no report");
    sandbox.write("in/plot.png", "no report");
    sandbox.write("in/mg.C", Run::random(9).text());
    let added = watch(&sandbox, "ovq ingest in -f json").succeeds().json();
    assert_eq!(added["added"], 12);
    let opens = opens(&sandbox);
    assert!(opens.contains(&"found in/month/day/3/topology.html".to_owned()));
    for word in ["missing", "static_data", "png"] {
        assert!(!opens.iter().any(|line| line.contains(word)), "{opens:#?}");
    }
}

#[test]
fn a_slow_file_system_gives_the_same_bytes_whatever_the_limits() {
    let sandbox = watched_sandbox();
    for seed in 0..60 {
        write_page(&sandbox, &format!("in/{}/{seed}", seed % 7), seed % 50);
    }
    for example in ["heat3d", "mirror", "qaas", "wave"] {
        sandbox.copy(format!("examples/{example}"), &format!("in/{example}"));
    }
    sandbox.write("in/cut/topology.html", "<html>");
    for table in ["threads", "thread_functions", "loops"] {
        let convert = format!("ovq convert in --table {table} -f csv -o -");
        let expected = sandbox.shell(&convert).exits(1);
        let slow = format!("LD_PRELOAD=./opens.so OPENS_SLOW=1 {convert}");
        for line in [
            format!("{slow} --jobs 1"),
            format!("ulimit -n 64 && {slow} --jobs 3"),
            format!("ulimit -n 20 && {slow} --jobs 2"),
        ] {
            let outcome = sandbox.shell(&line).exits(1);
            assert_eq!(outcome.err, expected.err, "{line}");
            assert!(outcome.out == expected.out, "{line}");
        }
    }
}

#[test]
fn a_slow_file_system_is_asked_no_more_than_a_quick_one() {
    let sandbox = watched_sandbox();
    sandbox.copy("examples/heat3d", "in/xp");
    let mut logs = Vec::new();
    for variables in ["", "OPENS_SLOW=1"] {
        watch(&sandbox, &format!("{variables} ovq 'from loops count' in")).succeeds();
        let mut log = opens(&sandbox);
        log.sort();
        logs.push(log);
    }
    assert_eq!(logs[0], logs[1]);
    assert!(!logs[1].iter().any(|line| line.ends_with("shared/run_0/")));
}

#[test]
fn a_forbidden_report_is_refused_and_any_other_file_is_a_warning() {
    let sandbox = watched_sandbox();
    write_page(&sandbox, "in/a", 1);
    write_page(&sandbox, "in/b", 2);
    sandbox.write("in/core.1234", "memory");
    let refusal = watch(&sandbox, "OPENS_FORBIDDEN=b/topology ovq ingest in -f json")
        .exits(1)
        .says("error: in/b/topology.html: cannot be read");
    assert_eq!(refusal.json()["added"], 1);
    let warning = watch(&sandbox, "OPENS_FORBIDDEN=core.1234 ovq ingest in -f json")
        .succeeds()
        .says("warning: in/core.1234");
    assert_eq!(warning.json()["added"], 1);

    let line = "OPENS_FORBIDDEN=ovq-lake/threads ovq ingest ovq-lake in/a --lake other -f json";
    let refusal = watch(&sandbox, line).exits(1).says("ovq-lake/threads");
    assert_eq!(refusal.json()["added"], 1);
}

#[test]
fn pages_that_hold_gzip_bytes_are_read_in_folders_and_archives() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/mirror", "in/mirror");
    sandbox.write("in/saved.html", page(&[Run::random(1)]));
    let expected = sandbox.contents(&["in"]);
    let compress =
        r#"for page in $(find in -name '*.html'); do gzip $page && mv $page.gz $page; done"#;
    sandbox.shell(compress).succeeds();
    assert_eq!(sandbox.contents(&["in"]), expected);
    sandbox.shell("tar cf in.tar in").succeeds();
    assert_eq!(sandbox.ids(["in.tar"]), sandbox.ids(["in"]));
}

#[test]
fn a_few_archives_are_not_read_again() {
    let sandbox = watched_sandbox();
    sandbox
        .shell("mkdir in && tar czf in/a.tgz examples/heat3d/")
        .succeeds();
    let_files_age();
    sandbox.ovq(["ingest", "in"]).succeeds();
    let again = watch(&sandbox, "ovq ingest in -f json").succeeds().json();
    assert_eq!(again["duplicates"], 6);
    assert!(!sandbox.read("opens.log").contains("a.tgz"));
}

#[test]
fn the_ledger_notices_a_neighbour_that_arrives_beside_a_page() {
    let sandbox = Sandbox::new();
    for seed in 0..40 {
        write_page(&sandbox, &format!("in/{seed}"), seed);
    }
    sandbox.write(
        format!("in/xp/{HEAT_PAGE}"),
        sandbox.read(format!("examples/heat3d/{HEAT_PAGE}")),
    );
    let_files_age();
    let ingest = || {
        sandbox
            .ovq(["ingest", "in", "-f", "json"])
            .succeeds()
            .json()
    };
    ingest();
    let index = HEAT_PAGE.replace("topology", "index");
    sandbox.write(
        format!("in/xp/{index}"),
        sandbox.read(format!("examples/heat3d/{index}")),
    );
    assert_eq!(ingest()["enriched"], 6);
}

#[test]
fn excluded_files_and_folders_are_not_opened() {
    let sandbox = watched_sandbox();
    write_page(&sandbox, "in/a", 1);
    write_page(&sandbox, "in/a/scratch/b", 2);
    sandbox.write("in/old.bak", Run::random(3).text());
    sandbox.copy("examples/heat3d", "in/xp");
    let excluded = "--exclude '**/scratch/**' --exclude '*.bak' --exclude 'lprof_loops_*'";
    let added = watch(&sandbox, &format!("ovq ingest in {excluded} -f json")).succeeds();
    assert_eq!(added.json()["added"], 7);
    let opens = opens(&sandbox);
    assert!(opens.iter().any(|line| line.contains("lprof_functions_")));
    for word in ["scratch", ".bak", "lprof_loops_"] {
        assert!(!opens.iter().any(|line| line.contains(word)), "{opens:#?}");
    }

    sandbox
        .shell("tar czf in.tgz in && mkdir outer && tar cf outer/all.tar in.tgz")
        .succeeds();
    for input in ["in", "in.tgz", "outer"] {
        let count = |options| {
            let line = format!("ovq count {input} {options} -f json");
            sandbox.shell(&line).succeeds().json()[0]["count"].clone()
        };
        assert_eq!(count(excluded), 7, "{input}");
        assert_eq!(count("--exclude 'xp/RESULTS'"), 3, "{input}");
    }
}

#[test]
fn a_pattern_ignores_the_folders_above_its_input() {
    let sandbox = Sandbox::new();
    write_page(&sandbox, "scratch/me/in/a", 1);
    write_page(&sandbox, "scratch/me/in/scratch", 2);
    let ids = sandbox.ids(["scratch/me/in", "--exclude", "**/scratch/**"]);
    assert_eq!(ids, serde_json::json!([Run::random(1).id()]));
    let ids = sandbox.ids(["scratch/me/in", "--exclude", "scratch/me/in/a"]);
    assert_eq!(ids, serde_json::json!([Run::random(2).id()]));
    sandbox
        .shell("ovq ingest scratch/me/in/* --exclude scratch")
        .succeeds()
        .says("scratch/me/in/scratch: this input is excluded");
    sandbox
        .ovq(["ingest", "scratch/me/in", "--exclude", "*.html"])
        .exits(1)
        .says("check the patterns that are excluded: *.html");
    sandbox
        .ovq(["ingest", "scratch/me/in", "--exclude", "a[b"])
        .exits(2)
        .says("`a[b` cannot be used");
}

#[test]
fn the_ledger_notices_other_exclusions() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("mkdir in && tar czf in/a.tgz examples/reports/")
        .succeeds();
    let_files_age();
    let added = |options| {
        let line = format!("ovq ingest in {options} -f json");
        sandbox.shell(&line).succeeds().json()["added"].clone()
    };
    assert_eq!(added("--exclude '*-tabs.txt'"), 2);
    assert_eq!(added(""), 3);
}

#[test]
fn an_output_replaces_neither_the_page_of_a_loop_nor_a_log() {
    let sandbox = Sandbox::new();
    write_page(&sandbox, "xp/RESULTS/a_html", 1);
    for file in [
        "xp/RESULTS/a_html/loops/a_7.html",
        "xp/logs/run_0/lprof.log",
    ] {
        sandbox.write(file, "MAQAO's");
        let command = if file.ends_with(".html") {
            "report"
        } else {
            "convert -f csv"
        };
        sandbox
            .shell(&format!("ovq {command} xp -o {file}"))
            .exits(2)
            .says("would replace a report");
        assert_eq!(sandbox.read(file), "MAQAO's");
    }
}
