//! Uses every public item of release 0.1 as it was then. Only ever add to this file.

use crate::support::*;
use ovq::{
    Compaction, CompareOptions, Comparison, Error, ErrorKind, Format, IngestOptions, Ingested,
    Lake, Portrait, Query, ReadOptions, Reports, Result, Row, ScalingOptions, Screen, Selection,
    Table, Value, Verification, columns, printable, write_file,
};
use std::fmt::{Debug, Display};

fn shareable<T: Debug + Send + Sync + Unpin>() {}
fn cloneable<T: Clone + Debug + Send + Sync + Unpin>() {}
fn plain<T: Copy + Debug + Send + Sync>() {}
fn comparable<T: Copy + Debug + Eq>() {}
fn printed<T: Display>() {}

#[test]
fn types_keep_their_traits_and_errors_their_parts() {
    let _ =
        [shareable::<Error>, shareable::<Reports>, shareable::<ReadOptions>, shareable::<Ingested>];
    let _ = [
        shareable::<Portrait>,
        shareable::<Comparison>,
        shareable::<Compaction>,
        shareable::<Verification>,
    ];
    let _ = [cloneable::<Lake>, cloneable::<Query>, cloneable::<Selection>, cloneable::<Table>];
    let _ = [cloneable::<CompareOptions>, cloneable::<ScalingOptions>];
    let _ = [plain::<IngestOptions>, plain::<Screen>, plain::<Row<'_>>, plain::<Value<'_>>];
    let _ = [comparable::<Format>, comparable::<ErrorKind>];
    let _ = [printed::<Error>, printed::<Table>, printed::<Portrait>, printed::<Value<'_>>];
    let _ = [ErrorKind::Input, ErrorKind::NotFound, ErrorKind::Lake, ErrorKind::Io];
    let _ =
        [Value::Bool(true), Value::Float(0.5), Value::Date(0), Value::Timestamp(0), Value::Null];

    let error = Error::new(ErrorKind::Usage, "no").pointing_at("abc", 1..2).with_hint("yes");
    assert_eq!(
        (error.kind(), error.message(), error.hint()),
        (ErrorKind::Usage, "no".into(), Some("yes"))
    );
    assert_eq!((error.file(), error.line(), error.excerpt()), (None, None, Some("abc\n ^")));
    assert!(error.details().is_empty() && std::error::Error::source(&error).is_none());
    assert_eq!((printable("\n"), Verification::default().runs), ("\\n".into(), 0));
}

#[test]
fn reports_are_read_stored_and_written() -> Result<()> {
    let sandbox = Sandbox::new();
    let options = ReadOptions::default().app("A").tag("k", "v").path_pattern("(?<e>txt)$")?;
    let options = options.shard(0, 1)?.progress(|_: usize, _: usize| {});
    let reports = Reports::read([project("examples/reports")], &options)?;
    let counts = [reports.runs(), reports.threads(), reports.duplicates()];
    assert_eq!((counts, reports.refused().len(), reports.warnings().len()), ([5, 608, 0], 0, 0));
    write_file(sandbox.path("t.csv"), |out| reports.write(Format::Csv, out))?;
    assert_eq!(sandbox.read("t.csv").lines().count(), 609);

    let lake = Lake::open_or_new(sandbox.path("lake"))?;
    let done = lake.ingest(&reports, &IngestOptions::default().replace(false).dry_run(false))?;
    assert_eq!([done.added, done.replaced, done.duplicates, done.threads], [5, 0, 0, 608]);
    assert_eq!((done.warnings.len(), done.summary()?.len()), (0, 1));
    let lake = Lake::open(sandbox.path("lake"))?;
    let run = lake.select("c4f4")?.runs()?;
    assert_eq!(lake.remove(run.rows().filter_map(|row| row.get("run_id")?.as_str()))?, 1);
    let Compaction { parts_before, parts_after, duplicates, .. } = lake.compact()?;
    assert_eq!([parts_before, parts_after, duplicates, lake.repair()?], [1, 1, 0, 0]);
    let Verification { parts, runs, threads, problems, .. } = lake.verify()?;
    assert_eq!([parts, runs, threads, problems.len()], [1, 4, 512, 0]);
    Ok(())
}

#[test]
fn questions_are_answered() -> Result<()> {
    let lake =
        Lake::from_reports(&Reports::read([project("examples/heat3d")], &Default::default())?)?;
    let table = lake.query(&Query::parse("groupby app")?.brief())?;
    let row: Row<'_> = table.rows().clone().next().unwrap();
    assert_eq!(
        (row.get("app"), row.get("runs")),
        (Some(Value::Text("heat3d")), Some(Value::Int(6)))
    );
    assert!(!table.is_empty() && table.notes().is_empty() && table.columns().len() >= 14);
    assert_eq!(
        lake.sql("SELECT max(workers) AS n FROM runs")?
            .rows()
            .next()
            .unwrap()
            .get("n")
            .unwrap()
            .as_f64(),
        Some(32.0)
    );

    let screen = Screen::default().width(80).height(24).color(false);
    let formats = [
        Format::Table,
        Format::Csv,
        Format::Json,
        Format::Jsonl,
        Format::Markdown,
        Format::Parquet,
        Format::Arrow,
    ];
    for (format, name) in formats.into_iter().zip(Format::names()) {
        let mut bytes = Vec::new();
        table.write(format, &mut bytes)?;
        assert_eq!(
            (name.parse::<Format>()?, format.is_binary()),
            (format, str::from_utf8(&bytes).is_err())
        );
    }
    assert_eq!(Format::of_path("a.md"), Some(Format::Markdown));
    columns(Some("balance"))?.print(&screen, &mut Vec::new())?;

    let (serial, four) = (lake.select("workers = 1")?, lake.select("workers = 4")?);
    let portrait: Portrait = four.show()?;
    assert!(portrait.render(&screen).contains("heat3d") && !portrait.reading().is_empty());
    let comparison =
        four.compare(&serial, &CompareOptions::default().match_on("app")?.metric("wall_time_s")?)?;
    assert_eq!((comparison.table().len(), comparison.worse_by_more_than(5.0)), (1, 1));
    let scaling = ScalingOptions::default().by("app")?.weak(false).baseline(serial);
    assert_eq!(lake.all().scaling(&scaling)?.len(), 6);
    assert!(lake.all().report()?.ends_with("</html>"));
    Ok(())
}
