//! The files that derive from the declaration of the columns. `OVQ_BLESS=1` writes them.

use crate::support::*;
use serde_json::json;

const INTRODUCTION: &str = r#"# Columns

This page shows every column of each table: TABLES.
`ovq columns "from TABLE"` prints the same, and [schemas/](../schemas) has it as JSON.

- A value that is unknown is always null.
- A *worker* is a thread that does the program's work. Metrics leave out the other threads, which are called
  *helpers*. [Metrics](metrics.md) explains both.
- The lake stores `runs`, `threads`, `functions`, `thread_functions` and `loops`. ovq computes `nodes` and
  `processes` from `threads`.
- `functions`, `thread_functions` and `loops` store only the `run_id` of their run. In a query, you can still
  name any column of `runs` there.
"#;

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
    let sandbox = Sandbox::new();
    let markdown = |name: &str| {
        sandbox
            .ovq(["columns", name, "--format", "markdown"])
            .succeeds()
            .out
    };
    let links = TABLES
        .map(|table| format!("[{table}](#{table})"))
        .join(", ");
    let mut page = INTRODUCTION.replace("TABLES", &links);
    for table in TABLES {
        page += &format!("\n## {table}\n\n{}", markdown(&format!("from {table}")));
    }
    page += &format!("\n## The members of summary\n\n{}", markdown("summary"));
    assert_current(&project("docs/columns.md"), &page);
}
