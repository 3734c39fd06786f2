//! `convert -o DIR/`. tests/engines reads datasets with other engines, and writes them to S3.

use crate::support::synthetic::Run;
use crate::support::*;
use arrow_cast::display::array_value_to_string;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;

/// The cells of a row that are not null, as text.
type Row = BTreeMap<String, String>;

fn reader(file: &Path) -> ParquetRecordBatchReaderBuilder<File> {
    ParquetRecordBatchReaderBuilder::try_new(File::open(file).unwrap()).unwrap()
}

fn rows_in_file(file: &Path) -> Vec<Row> {
    let mut rows = Vec::new();
    for batch in reader(file).build().unwrap() {
        let batch = batch.unwrap();
        for index in 0..batch.num_rows() {
            let mut row = Row::new();
            for (field, array) in batch.schema().fields().iter().zip(batch.columns()) {
                // Without a database of zones, arrow cannot print a time in UTC.
                let array = match field.data_type().is_temporal() && field.name() != "run_date" {
                    true => arrow_cast::cast(array, &arrow_schema::DataType::Int64).unwrap(),
                    false => array.clone(),
                };
                if array.is_valid(index) {
                    let text = array_value_to_string(&array, index).unwrap();
                    row.insert(field.name().clone(), text);
                }
            }
            rows.push(row);
        }
    }
    rows
}

/// The sorted rows of a file or a dataset, with the keys that their folders give.
fn rows(sandbox: &Sandbox, output: &str) -> Vec<Row> {
    let root = sandbox.path(output);
    let files = match root.is_file() {
        true => vec![root],
        false => files_below(root),
    };
    let mut rows = Vec::new();
    for file in files {
        let folders = file.to_str().unwrap().split('/');
        let keys: Vec<_> = folders
            .filter_map(|folder| folder.split_once('='))
            .filter(|(_, value)| *value != "__HIVE_DEFAULT_PARTITION__")
            .collect();
        for mut row in rows_in_file(&file) {
            for (key, value) in &keys {
                let earlier = row.insert((*key).to_owned(), (*value).to_owned());
                assert_eq!(earlier, None, "{key} is in {file:?} too");
            }
            rows.push(row);
        }
    }
    rows.sort();
    rows
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let root = sandbox.path(folder);
    let files = files_below(&root).into_iter();
    files
        .map(|file| file.strip_prefix(&root).unwrap().display().to_string())
        .collect()
}

fn staging_folders(sandbox: &Sandbox) -> usize {
    let is_staging = |path: &&std::path::PathBuf| path.to_str().unwrap().contains(".ovq-staging");
    entries(sandbox.path("")).iter().filter(is_staging).count()
}

/// A lake with a run for each of these values of the tag `k`. `None` is a run without the tag.
fn lake_tagged(values: &[Option<&str>]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, value) in (0..).zip(values) {
        let report = format!("in/{seed}.txt");
        sandbox.write(&report, Run::random(seed).text());
        let tag = format!("k={}", value.unwrap_or(""));
        sandbox.ovq(["ingest", &report, "--tag", &tag]).succeeds();
    }
    sandbox
}

fn export(sandbox: &Sandbox, options: &str) -> Outcome {
    sandbox.shell(&format!("ovq convert ovq-lake -o out/ {options}"))
}

#[test]
fn every_table_has_the_rows_of_the_single_file_from_reports_and_from_a_lake() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .ovq(["ingest", "examples/heat3d", "--tag", "branch=main"])
        .succeeds();
    for table in TABLES {
        for inputs in [
            "ovq-lake",
            "examples/heat3d examples/reports --tag branch=fix",
        ] {
            let convert = format!("ovq convert {inputs} --table {table} --with tag.branch");
            let keys = match table {
                "functions" | "thread_functions" | "loops" => "run_id",
                _ => "app,run_date",
            };
            sandbox
                .shell(&format!(
                    "rm -rf out && {convert} -o one.parquet && {convert} -o out/ --partition-by {keys}"
                ))
                .succeeds();
            let expected = rows(&sandbox, "one.parquet");
            assert!(expected.iter().any(|row| row.contains_key("branch")));
            assert_eq!(rows(&sandbox, "out"), expected, "{table} of {inputs}");
        }
    }
    assert_eq!(staging_folders(&sandbox), 0);
}

#[test]
fn lakes_of_older_formats_give_the_rows_of_today() {
    let sandbox = Sandbox::new();
    let lakes = entries(project("tests/fixtures"));
    let lakes: Vec<_> = lakes
        .iter()
        .filter(|path| path.join("ovq.json").exists())
        .collect();
    assert!(lakes.len() >= 4);
    for lake in lakes {
        for table in ["threads", "runs", "functions", "loops"] {
            let convert = format!("ovq convert '{}' --table {table}", lake.display());
            let both = format!("rm -rf out && {convert} -o one.parquet && {convert} -o out/");
            sandbox.shell(&both).succeeds();
            let expected = rows(&sandbox, "one.parquet");
            assert_eq!(rows(&sandbox, "out"), expected, "{table} of {lake:?}");
        }
    }
}

#[test]
fn rows_are_gathered_from_many_row_groups_under_a_low_limit_on_open_files() {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        let times = vec![number + 1; 900];
        let run = Run::of("a", 10_000 * (number + 1), &[&times[..]; 3]);
        let path = format!("in/{number}/{}.txt", number % 70);
        sandbox.write(path, run.text());
    }
    let commands = "ovq ingest -q in --path-pattern '(?<k>[0-9]+).txt' && ulimit -n 40 && \
        ovq convert ovq-lake -o out/ --partition-by tag.k --jobs 2";
    sandbox
        .shell(commands)
        .succeeds()
        .says("Wrote 270000 threads of 100 runs as 70 files in 70 partitions.");
    for key in [0, 29, 30, 69] {
        let rows = rows(&sandbox, &format!("out/k={key}"));
        assert_eq!(rows.len(), if key < 30 { 5400 } else { 2700 });
        for row in rows {
            let number = row["tid"].parse::<u32>().unwrap() / 10_000 - 1;
            assert_eq!(row["source"], format!("in/{number}/{key}.txt"));
            assert_eq!(row["time_s"].parse(), Ok(f64::from(number + 1) / 100.0));
        }
    }
}

#[test]
fn folders_are_named_as_hive_names_them() {
    let sandbox = lake_tagged(&[Some("fix/a=b:100%"), Some("größe 2"), Some(".."), None]);
    export(&sandbox, "--partition-by tag.k").succeeds();
    assert_eq!(
        names(&sandbox, "out"),
        [
            "k=../ovq-00000.parquet",
            "k=__HIVE_DEFAULT_PARTITION__/ovq-00000.parquet",
            "k=fix%2Fa%3Db%3A100%25/ovq-00000.parquet",
            "k=größe 2/ovq-00000.parquet",
        ]
    );
}

#[test]
fn values_that_engines_would_misread_are_refused_by_name() {
    let long = "x".repeat(300);
    for (values, message) in [
        (
            [Some("7"), Some("007")],
            "tag.k has the values `007` and `7`",
        ),
        ([Some("NULL"), None], "the values null and `NULL`"),
        ([Some("__HIVE_DEFAULT_PARTITION__"), None], "read as null"),
        ([Some(&long), None], "too long"),
    ] {
        let sandbox = lake_tagged(&values);
        export(&sandbox, "--partition-by app,tag.k")
            .exits(2)
            .says(message);
        assert!(!sandbox.path("out").exists());
        assert_eq!(staging_folders(&sandbox), 0);
    }
}

#[test]
fn a_value_is_held_against_those_of_earlier_exports() {
    let sandbox = lake_tagged(&[Some("7"), Some("007")]);
    let options = "--partition-by tag.k --overwrite --where";
    export(&sandbox, &format!("{options} \"source = 'in/0.txt'\"")).succeeds();
    export(&sandbox, &format!("{options} \"source = 'in/1.txt'\""))
        .exits(2)
        .says("`7` and `007`, which engines would take for one; the first is in the folder");
}

#[test]
fn bad_options_are_refused_before_anything_is_read() {
    let sandbox = Sandbox::with_samples();
    sandbox.write("file", "");
    for (options, message) in [
        ("-o out/ --partition-by time_s", "`time_s` is neither"),
        ("-o out/ --partition-by ap", "did you mean `app`?"),
        ("-o out/ --partition-by app,", "`` is neither"),
        ("-o out/ --partition-by app,app", "clash"),
        ("-o out/ --partition-by tag.App", "table's column `app`"),
        ("-o out/ --partition-by tag.a --with param.A", "clash"),
        ("-o out/ --partition-by balance --table nodes", "clashes"),
        ("-o out/ --partition-by tag._x", "engines skip folders"),
        ("-o out/ --partition-by tag.a/b", "has the character '/'"),
        ("-o out.csv --with tag.node", "table's column `node`"),
        ("-o out/ --max-file-size big", "not a file size"),
        ("-o out/ --max-file-size 0", "not a file size"),
        ("-o out/ --format csv", "always written as Parquet"),
        ("-o out.parquet --partition-by app", "is for a dataset"),
        ("-o file/", "is a file"),
        ("-o ovq-lake/out/", "in a lake"),
        ("-o examples/", "not empty"),
    ] {
        sandbox
            .shell(&format!("ovq convert missing {options}"))
            .exits(2)
            .says(message);
    }
    assert_eq!(entries(sandbox.path("")).len(), 3);
    sandbox
        .ovq(["groupby app", "-o", "out/", "-f", "parquet"])
        .exits(2)
        .says("only `ovq convert` writes a folder");
}

#[test]
fn a_tag_that_no_run_has_causes_a_warning() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("ovq convert examples/reports --tag branch=main --with tag.brnach -o t.csv")
        .succeeds()
        .says("no run has tag.brnach, so it is null; did you mean tag.branch?");
}

#[test]
fn no_file_is_larger_than_the_limit_unless_it_holds_one_run() {
    let sandbox = Sandbox::with_samples();
    for seed in 0..200 {
        sandbox.write(format!("in/{seed}.txt"), Run::random(seed).text());
    }
    sandbox.ovq(["ingest", "in"]).succeeds();
    export(&sandbox, "").succeeds();
    let expected = rows(&sandbox, "out");
    for limit in [22_000, 30_000, 45_000] {
        export(&sandbox, &format!("--overwrite --max-file-size {limit}B")).succeeds();
        assert_eq!(rows(&sandbox, "out"), expected);
        let files = files_below(sandbox.path("out"));
        assert!((2..100).contains(&files.len()), "{files:?}");
        let mut runs = 0;
        for file in files {
            let rows = rows_in_file(&file);
            let ids: BTreeSet<_> = rows.iter().map(|row| &row["run_id"]).collect();
            assert!(ids.len() == 1 || file.metadata().unwrap().len() <= limit);
            runs += ids.len();
        }
        assert_eq!(runs, 205, "a run is split");
    }
}

#[test]
fn a_dataset_without_rows_or_keys_still_has_its_columns() {
    let sandbox = Sandbox::with_samples();
    export(&sandbox, "--table loops").succeeds();
    let file = reader(&sandbox.path("out/ovq-00000.parquet"));
    assert!(file.schema().index_of("loop_id").is_ok());
}

#[test]
fn overwrite_replaces_only_ovqs_files_in_the_partitions_that_are_written() {
    let sandbox = Sandbox::with_samples();
    export(&sandbox, "--partition-by app --max-file-size 1").succeeds();
    let expected = rows(&sandbox, "out");
    export(&sandbox, "--partition-by app")
        .exits(2)
        .says("add --overwrite");

    // Another program writes one of ovq's files again, with the same name and footer entries.
    let rewritten = sandbox.path("out/app=amg/ovq-00000.parquet");
    let schema = reader(&rewritten).schema().clone();
    let writer = ArrowWriter::try_new(File::create(&rewritten).unwrap(), schema, None);
    writer.unwrap().close().unwrap();
    let theirs = fs::read(&rewritten).unwrap();
    sandbox.write("out/app=amg/notes.txt", "mine");
    let copy = sandbox.path("out/app=amg/copy.parquet");
    fs::copy(sandbox.path("out/app=amg/ovq-00001.parquet"), &copy).unwrap();
    fs::write(sandbox.path("out/app=kripke/ovq-00007.parquet"), &theirs).unwrap();

    export(
        &sandbox,
        "--partition-by app --overwrite --where 'app = amg'",
    )
    .succeeds()
    .says("kept 2 Parquet files that ovq did not write")
    .says("1 older file replaced");
    assert_eq!(fs::read(&rewritten).unwrap(), theirs);
    fs::remove_file(copy).unwrap();
    fs::remove_file(sandbox.path("out/app=amg/notes.txt")).unwrap();
    assert_eq!(rows(&sandbox, "out"), expected);
}

#[test]
fn overwrite_refuses_a_folder_with_other_keys_columns_or_shards() {
    let sandbox = Sandbox::with_samples();
    export(&sandbox, "--partition-by app,nodes --where 'app = amg'").succeeds();
    let before = rows(&sandbox, "out");
    for (options, message) in [
        ("", "other partition keys"),
        ("--partition-by app", "other partition keys"),
        ("--partition-by nodes,app", "other partition keys"),
        ("--partition-by app,nodes --table runs", "other columns"),
        (
            "--partition-by app,nodes --with tag.x --where 'app = kripke'",
            "this file lacks x",
        ),
        ("--partition-by app,nodes --shard 0/1", "another --shard"),
    ] {
        export(&sandbox, &format!("--overwrite {options}"))
            .exits(2)
            .says(message);
        assert_eq!(rows(&sandbox, "out"), before);
    }
}

#[test]
fn a_fault_leaves_only_finished_files_and_the_same_command_completes_the_dataset() {
    let sandbox = Sandbox::with_samples();
    let faults = sandbox.faults();
    export(
        &sandbox,
        "--table runs --partition-by app --max-file-size 1",
    )
    .succeeds();
    let expected = rows(&sandbox, "out");
    sandbox.copy("out", "before");
    let command = "ovq convert ovq-lake -o out/ --table runs --partition-by app --overwrite";
    for fault in ["kill", "interrupt", "full"] {
        for step in 1.. {
            fs::remove_dir_all(sandbox.path("out")).unwrap();
            sandbox.copy("before", "out");
            let library = faults.display();
            let outcome = sandbox.shell(&format!(
                "LD_PRELOAD={library} FAULT={fault} FAULT_STEP={step} {command}"
            ));
            assert!(rows(&sandbox, "out").len() >= 4, "{fault} at {step}");
            if outcome.code == Some(0) {
                assert!(step > 8);
                break;
            }
            sandbox.shell(command).succeeds();
            assert_eq!(rows(&sandbox, "out"), expected, "{fault} at {step}");
            assert_eq!(staging_folders(&sandbox), 0);
        }
    }
}

#[test]
fn the_library_writes_datasets_and_adds_columns() {
    let sandbox = Sandbox::new();
    let reading = ovq::ReadOptions::default().tag("site", "lab");
    let reports = ovq::Reports::read([project("examples/reports")], &reading).unwrap();
    let options = ovq::DatasetOptions::default().partition_by("tag.site, app");
    let lake = ovq::Lake::from_reports(&reports).unwrap();
    let amg = lake.select("app = amg").unwrap();
    let dataset = amg.write_dataset(sandbox.path("out"), &options).unwrap();
    assert_eq!((dataset.runs, dataset.files), (2, 1));
    assert_eq!(
        names(&sandbox, "out"),
        ["site=lab/app=amg/ovq-00000.parquet"]
    );

    let mut batches = reports.table_with("runs", "tag.site").unwrap();
    let batch = batches.next().unwrap().unwrap();
    assert_eq!(array_value_to_string(&batch["site"], 4).unwrap(), "lab");
}

#[test]
fn a_file_of_a_partitioned_dataset_is_refused_as_an_input() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .shell("ovq convert ovq-lake -o set/ --partition-by app")
        .succeeds();
    let file = files_below(sandbox.path("set")).remove(0);
    sandbox
        .ovq(["ingest", file.to_str().unwrap()])
        .exits(1)
        .says("the files of a dataset lack columns");
}
