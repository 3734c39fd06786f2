//! ovq.toml.

use crate::support::synthetic::Run;
use crate::support::*;
use serde_json::{Value, json};

const RULES: &str = r#"
[[label]]
where = "app like 'mg_%'"
app = "MG"
tags = { suite = "npb", version = 1.10 }

[[label]]
where = "app = mg and threads > 2"
tags = { size = "large" }
"#;

/// Four reports below `in`: of mg_a with 2 threads, mg_b with 3, and twice of lu.
fn with_reports(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/x/1.txt", Run::of("mg_a", 10, &[&[5, 6]]).text());
    sandbox.write("in/x/2.txt", Run::of("mg_b", 20, &[&[5, 6, 7]]).text());
    sandbox.write("in/y/3.txt", Run::of("lu", 30, &[&[5, 6, 7]]).text());
    sandbox.write("in/z/4.txt", Run::of("lu", 40, &[&[5]]).text());
    sandbox.write("ovq.toml", config);
    sandbox
}

/// The values of `item` for the runs in the order of their paths. `arguments` choose the runs.
fn values(sandbox: &Sandbox, item: &str, arguments: &[&str]) -> Value {
    let query = format!("show {item} as value sort source");
    column(
        &sandbox.rows([&[query.as_str()], arguments].concat()),
        "value",
    )
}

fn assert_ruled(sandbox: &Sandbox, arguments: &[&str]) {
    let apps = values(sandbox, "app", arguments);
    assert_eq!(apps, json!(["mg", "mg", "lu", "lu"]));
    let sizes = values(sandbox, "tag.size", arguments);
    assert_eq!(sizes, json!([null, "large", null, null]));
    let versions = values(sandbox, "tag.version", arguments);
    assert_eq!(versions, json!(["1.10", "1.10", null, null]));
}

#[test]
fn rules_apply_in_order_wherever_reports_are_read() {
    let sandbox = with_reports(RULES);
    let commands = "ovq ingest in && ovq convert in -o t.parquet && \
        ovq convert in --where 'app = mg' --partition-by app,tag.suite -o out/";
    sandbox.shell(commands).succeeds();
    assert_ruled(&sandbox, &["in"]);
    assert!(sandbox.path("out/app=mg/suite=npb").is_dir());
    std::fs::remove_file(sandbox.path("ovq.toml")).unwrap();
    assert_ruled(&sandbox, &[]);
    assert_ruled(&sandbox, &["t.parquet"]);
    sandbox.ovq(["verify"]).succeeds();
}

#[test]
fn a_flag_wins_over_the_file() {
    let top = "exclude = ['**/z/**']\npath_pattern = 'in/(?<folder>\\w+)/'\n";
    let sandbox = with_reports(&format!("{top}{RULES}"));
    assert_eq!(
        values(&sandbox, "tag.folder", &["in"]),
        json!(["x", "x", "y"])
    );

    let flags = "--exclude '**/y/**' --path-pattern '(?<size>\\d).txt' --tag suite=mine";
    sandbox.shell(&format!("ovq ingest in {flags}")).succeeds();
    assert_eq!(values(&sandbox, "app", &[]), json!(["mg", "mg", "lu"]));
    assert_eq!(values(&sandbox, "tag.size", &[]), json!(["1", "2", "4"]));
    assert_eq!(sandbox.count("where tag.suite = mine"), 3);
    assert_eq!(sandbox.count("where tag.folder is not null"), 0);

    sandbox
        .shell("ovq ingest in --app mg_c --lake other")
        .succeeds();
    let apps = values(&sandbox, "app", &["other"]);
    assert_eq!(apps, json!(["mg_c", "mg_c", "mg_c"]));
}

#[test]
fn another_file_takes_the_place_of_the_default_one() {
    let sandbox = with_reports("not valid");
    sandbox.write("team.toml", RULES);
    assert_ruled(&sandbox, &["in", "--config", "team.toml"]);
    for command in [
        "ovq --config team.toml info in",
        "ovq --config team.toml 'groupby app' in",
        "ovq --config team.toml in",
    ] {
        sandbox.shell(command).succeeds().prints("mg ");
    }
    sandbox.shell("ovq in --config /dev/null").prints("mg_a");
    sandbox.shell("ovq man").succeeds();
    sandbox
        .shell("ovq in --config gone.toml")
        .exits(2)
        .says("gone.toml: there is no such configuration file");
}

#[test]
fn stored_runs_change_only_through_label_rules() {
    let sandbox = with_reports("");
    sandbox.ovq(["ingest", "in"]).succeeds();
    sandbox
        .shell("ovq label --rules")
        .exits(1)
        .says("no [[label]]");
    sandbox.write("ovq.toml", RULES);
    let before = sandbox.stored_files();
    sandbox
        .shell("ovq label --rules --dry-run")
        .succeeds()
        .prints("app: mg_b → mg; tag.size: none → large")
        .says("Would relabel 2 runs.");
    assert_eq!(sandbox.stored_files(), before);
    for output in ["-o out.csv", "-o out/ --partition-by app"] {
        let convert = format!("ovq convert ovq-lake {output} --where 'app = mg_a'");
        sandbox.shell(&convert).succeeds().says("of 1 run");
    }

    sandbox
        .shell("ovq label 'threads = 2' --rules")
        .says("Relabelled 1 run.");
    sandbox.shell("ovq label --rules").says("Relabelled 1 run.");
    assert_ruled(&sandbox, &[]);
    sandbox
        .shell("ovq label --rules")
        .says("Relabelled 0 runs.");
    sandbox.shell("ovq label --rules --app x").exits(2);
}

#[test]
fn an_ingest_notices_rules_that_have_changed_since_the_files_were_read() {
    let top = "path_pattern = 'in/(?<app>\\w+)/'\n";
    let sandbox = Sandbox::new();
    for number in 0..40 {
        let run = Run::of("a", 100 + number, &[&[5, 6]]);
        sandbox.write(format!("in/mg_a/{number}.txt"), run.text());
    }
    sandbox.write("ovq.toml", format!("{top}{RULES}"));
    for _ in 0..2 {
        let outcome = sandbox.ovq(["ingest", "in"]).succeeds();
        assert!(!outcome.err.contains("warning"), "{}", outcome.err);
    }
    let new_rule = "[[label]]\ntags = { site = 'lab' }";
    sandbox.write("ovq.toml", format!("{top}{RULES}{new_rule}"));
    sandbox
        .ovq(["ingest", "in"])
        .succeeds()
        .says("not applied to 40 runs that the lake had already; `ovq label --rules`");
    assert_eq!(sandbox.count("where tag.site = lab"), 0);
}

#[test]
fn every_mistake_is_named_with_its_line_before_anything_is_written() {
    for (text, line, message) in [
        ("exlude = []", 1, "unknown key `exlude`"),
        ("env = ['A']\nenv = ['B']", 2, "duplicate key"),
        ("exclude = 'a'", 1, "expected a list"),
        ("exclude = [\n'a',\n'b[',\n]", 3, "b["),
        ("\npath_pattern = '(?<a>'", 2, "path pattern is not valid"),
        ("path_pattern = 'a'", 1, "no named group"),
        ("path_pattern = \"(?<a>\\d)\"", 1, "single quotes"),
        ("env = ['A,B']", 1, "not one variable"),
        ("\n\nalong = 'biuld'", 3, "biuld"),
        ("along = 'app, nodes'", 1, "one column"),
        ("[figure]\na = '(\\d+)'\nb = '('", 3, "not valid"),
        ("[figure]\nenv = ['A']", 2, "to the top of the file"),
        ("[figure]\nalong = 'tag.build'", 2, "to the top of the file"),
        (
            "[[label]]\napp = 'a'\nenv = []",
            3,
            "to the top of the file",
        ),
        ("[[label]]\napp = 'a'\nwher = 'true'", 3, "unknown key"),
        ("[[label]]\napp = 'a'\nwhere = 'ap = 1'", 3, "`app`"),
        (
            "[[label]]\napp = 'a'\n[[label]]\nwhere = 'true'",
            3,
            "no label",
        ),
        ("[[label]]\napp = ' '", 2, "is empty"),
        ("[[label]]\n[label.tags]\na = [1]", 3, "one value"),
        ("[label]\napp = 'a'", 1, "[[label]]"),
    ] {
        let sandbox = with_reports(text);
        sandbox
            .ovq(["ingest", "in"])
            .exits(2)
            .says(&format!("ovq.toml:{line}: "))
            .says(message);
        assert!(!sandbox.path("ovq-lake").exists());
    }
}

#[test]
fn a_file_from_an_editor_on_windows_is_read() {
    let sandbox = with_reports("");
    let text = format!("\u{feff}{}", RULES.replace('\n', "\r\n"));
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        sandbox.write("ovq.toml", bytes);
        assert_ruled(&sandbox, &["in"]);
    }
    sandbox.write("ovq.toml", b"[[label]]\napp = 'gr\xf6\xdfe'");
    sandbox.ovq(["in"]).exits(2).says("ovq.toml:2: this line");
}

#[test]
fn the_library_reads_a_file_only_when_it_is_given_one() {
    let sandbox = with_reports(RULES);
    let config = ovq::Config::read(sandbox.path("ovq.toml")).unwrap();
    let options = ovq::ReadOptions::default().config(&config).unwrap();
    let reports = ovq::Reports::read([sandbox.path("in")], &options).unwrap();
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    assert_eq!(lake.select("app = mg").unwrap().runs().unwrap().len(), 2);
    assert!(lake.all().label_by_rules(&config, true).unwrap().is_empty());
}

#[test]
fn a_figure_of_the_file_gives_way_only_to_a_flag_with_its_name() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/heat3d", "xp");
    sandbox.write("xp/logs/run_0/lprof.log", "Time = 1.5\nSteps = 7\n");
    let figures = "[figure]\ntime = 'Time = (\\S+)'\nsteps = 'Steps = (\\d+)'";
    sandbox.write("ovq.toml", figures);
    let commands = "ovq ingest xp && ovq ingest xp --figure 'time=Time = (1)' --lake other";
    sandbox.shell(commands).succeeds();
    assert_eq!(sandbox.count("where tag.time = 1.5 and tag.steps = 7"), 1);
    let overridden = sandbox.rows(["where tag.steps = 7 show tag.time as time", "other"]);
    assert_eq!(overridden, [json!({"time": "1"})]);
}

#[test]
#[ignore = "needs the corpus"]
fn variables_of_the_file_become_tags() {
    let sandbox = with_reports("env = ['SHELL']");
    let report = corpus_report("40");
    let query = "where tag.SHELL is not null show run_id";
    assert!(!sandbox.rows([query, &report]).is_empty());
    sandbox.ovq(["ingest", &report, "--env", "LANG"]).succeeds();
    assert!(sandbox.rows([query]).is_empty());
}

#[test]
fn along_orders_the_runs_unless_the_flag_is_given() {
    let sandbox = Sandbox::new();
    for build in 0..12 {
        let wall = if build < 6 { 1000 } else { 2000 } + build;
        let run = Run::timed("host", 100 + 10 * build, 2, wall);
        sandbox.write(format!("in/{build}-{}.txt", 11 - build), run.text());
    }
    let pattern = r"path_pattern = '(?<build>\d+)-(?<backwards>\d+)'";
    sandbox.write("ovq.toml", format!("{pattern}\nalong = 'tag.build'"));
    sandbox.ovq(["ingest", "in"]).succeeds();
    sandbox.shell("ovq trend --fail-slower 5").exits(3);
    sandbox
        .shell("ovq trend --fail-slower 5 --along tag.backwards")
        .succeeds();

    let commands = ["trend", "advise", "report -o -"];
    let answer = |command: &str| {
        let outcome = sandbox.shell(&format!("ovq {command}"));
        (outcome.code, outcome.out, outcome.err)
    };
    sandbox.write("ovq.toml", "along = 'tag.unknown'");
    for command in commands {
        let with_flag = answer(&format!("{command} --config /dev/null --along tag.unknown"));
        assert_eq!(answer(command), with_flag);
        assert_ne!(answer(&format!("{command} --config /dev/null")), with_flag);
    }
}
