//! The files that derive from the declaration of the columns. `OVQ_BLESS=1` writes them.

use crate::support::*;
use serde_json::json;

#[test]
fn the_schemas_are_current() {
    let sandbox = Sandbox::with_samples();
    for table in TABLES {
        let mut columns = sandbox.rows(["columns", &format!("from {table}")]);
        columns
            .iter_mut()
            .for_each(|column| drop(column.as_object_mut().unwrap().remove("tables")));
        let schema = json!({"table": table, "format": 5, "columns": columns});
        assert_current(
            &project(&format!("schemas/{table}.json")),
            &format!("{schema:#}\n"),
        );
    }
}

#[test]
fn the_reference_page_is_current() {
    let introduction = "# Columns\n\nThis page is the output of `ovq columns --format markdown`; [schemas/](../schemas) has the same for\nprograms. Unknown is always null. Metrics are computed over workers: see [metrics](metrics.md).\n\n";
    let page = Sandbox::new()
        .ovq(["columns", "--format", "markdown"])
        .succeeds()
        .out;
    assert_current(
        &project("docs/columns.md"),
        &format!("{introduction}{page}"),
    );
}
