//! Text and paths as people really have them.

use crate::support::synthetic::{Form, Run};
use crate::support::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[test]
fn text_as_people_save_it_reads_the_same() {
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<_>>()
    };
    let sandbox = Sandbox::new();
    for path in entries(project("examples/reports")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let forms = [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into(),
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            text.replace('\n', "\n\n").into(),
            text.replace('\n', "\u{1b}[0m\n\u{1b}[32m").into(),
            format!("My results, week 12\n\n{text}").into(),
            text.replace(' ', "\u{a0}").into(),
            text.replace('\n', "  \n").into(),
            text.to_uppercase().replace("NODE ", "node ").into(),
            text.replace(['►', '▼', '○'], "").into(),
        ];
        let query = "from threads show pid, tid, time_s, elapsed_s, omp_num_threads";
        let clean = sandbox.rows([query, path.to_str().unwrap()]);
        for (at, form) in forms.iter().enumerate() {
            sandbox.write("saved", form);
            assert!(
                sandbox.rows([query, "saved"]) == clean,
                "form {at} of {path:?}"
            );
        }
    }
}

#[test]
fn several_reports_in_one_file_are_all_read() {
    let sandbox = Sandbox::new();
    let texts: Vec<_> = entries(project("examples/reports"))
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    sandbox.write("all.txt", texts.join("\n"));
    let query = "show run_id, app, params";
    assert_eq!(
        sandbox.rows([query, "all.txt"]),
        sandbox.rows([query, "examples/reports"])
    );
}

#[test]
fn a_table_saved_from_a_spreadsheet_reads_the_same() {
    let (sandbox, run) = (
        Sandbox::new(),
        Run {
            has_ranks: false,
            ..Run::random(4)
        },
    );
    let table: Vec<_> = run.text().lines().skip(2).map(str::to_owned).collect();
    let quoted = |row: &String| format!("\"{}\"", row.replace('.', ",").replace('\t', "\",\""));
    for saved in [
        table.join("\n").replace('\t', ","),
        table.join("\n").replace('\t', ";").replace('.', ","),
        table.iter().map(quoted).collect::<Vec<_>>().join("\r\n"),
    ] {
        sandbox.write("sheet.csv", saved + "\n");
        assert_eq!(sandbox.ids(["sheet.csv"])[0], run.id());
    }
}

#[test]
fn what_a_later_maqao_adds_is_named_and_the_rest_is_stored() {
    let (sandbox, run) = (Sandbox::new(), Run::of("a", 100, &[&[300, 200]]));
    sandbox.write(
        "new.txt",
        run.text()
            .replace("Time(s)", "Time(s)\tEnergy (J)")
            .replace("2.00", "2.00\t7.5")
            + "○GPU 0\t\t\t1.00\n",
    );
    sandbox
        .ovq(["ingest", "new.txt"])
        .succeeds()
        .says("`Energy (J)` is unknown")
        .says("`GPU` are unknown");
    assert_eq!(sandbox.ids([])[0], run.id());
}

#[test]
fn glued_text_with_two_readings_is_refused() {
    let sandbox = Sandbox::new();
    let run = Run {
        nodes: vec![("n".into(), vec![vec![(7, 2000), (8, 1250)]])],
        has_ranks: false,
        ..Run::of("a", 7, &[])
    };
    sandbox.write("glued.txt", run.render(Form::Glued));
    sandbox
        .ovq(["ingest", "glued.txt"])
        .exits(1)
        .says("ambiguous");
}

#[test]
#[cfg(target_os = "linux")]
fn odd_paths_and_loops_of_links_are_walked() {
    let sandbox = Sandbox::new();
    sandbox.write("in/résultats [1]*/日本.txt", Run::random(1).text());
    sandbox.write(
        OsStr::from_bytes(b"in/caf\xe9/a.txt"),
        Run::random(2).text(),
    );
    std::os::unix::fs::symlink("..", sandbox.path("in/résultats [1]*/loop")).unwrap();
    let counts = sandbox
        .ovq(["ingest", "in", "--lake", "lake [*]", "--format", "json"])
        .succeeds()
        .json();
    assert_eq!([&counts["added"], &counts["duplicates"]], [2, 0]);
    assert_eq!(sandbox.ids(["--lake", "lake [*]"]), sandbox.ids(["in"]));
}

#[test]
fn wrapped_parameters_are_joined_again() {
    let sandbox = Sandbox::new();
    let wrapped = "Run Command: <executable> MPI\nCommand: mpiexec -n 2 Dataset: Run\nDirectory: .";
    sandbox.write(
        "run.txt",
        Run::of("a", 7, &[&[100]])
            .text()
            .replace("Run Command: <executable>Run Directory: .", wrapped),
    );
    let run = &sandbox.rows(["from runs", "run.txt"])[0];
    assert_eq!(
        [
            &run["run_command"],
            &run["mpi_command"],
            &run["run_directory"]
        ],
        ["<executable>", "mpiexec -n 2", "."]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_conversions_are_read_or_refused_for_their_wrapping() {
    let sandbox = Sandbox::new();
    for file in entries(shared("faults/text-params-misread")) {
        let run = &sandbox.rows(["from runs", file.to_str().unwrap()])[0];
        assert_eq!(
            [&run["run_command"], &run["mpi_command"]],
            ["<executable>", "mpiexec -n 2"]
        );
    }
    for file in entries(shared("faults/text-wrapped-refused")) {
        let outcome = sandbox.ovq([
            "show workers, max_time_s",
            file.to_str().unwrap(),
            "-f",
            "csv",
        ]);
        assert!(
            outcome.out.ends_with("1,16.75\n") || outcome.err.contains("are wrapped"),
            "{outcome:?}"
        );
    }
}
