//! ovq as a library: `cargo run --release --example library -- examples/reports`.

use ovq::{Lake, Query, ReadOptions, Reports};

fn main() -> Result<(), ovq::Error> {
    let reports = Reports::read(std::env::args_os().skip(1), &ReadOptions::default())?;
    for error in reports.refused() {
        eprintln!("refused {error}");
    }
    let lake = Lake::from_reports(&reports)?;
    let worst = lake.query(&Query::parse(
        "show run_id, app, balance sort balance top 3",
    )?)?;
    println!("{worst}");

    if let Some(id) = worst
        .rows()
        .next()
        .and_then(|row| row.get("run_id")?.as_str())
    {
        println!("{}", lake.select(id)?.show()?.reading().join("\n"));
    }
    Ok(())
}
