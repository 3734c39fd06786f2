//! env.html: the environment of each run. It can hold secrets, so only the variables that are
//! asked for are kept, and no reason for refusing it quotes any.

use crate::input::parse::neighbours::Unusable;
use crate::input::parse::tables::{self, References, Row, Table, TitledTable};
use crate::model::secrets;
use crate::schema::sets::Members;
use std::borrow::Cow;

const TABLE_ID: &str = "envvars_table";

/// The variables `names` of each run, with their secrets masked.
pub(crate) fn read(page: &str, names: &[&str]) -> Result<Vec<Members>, Unusable> {
    tables::check_whole(page)?;
    let whole_table = Table::with_id(page, TABLE_ID)?.ok_or("it has no table of variables")?;
    let table = TitledTable::new(whole_table);
    let rows_with_references = tables::rows_with(whole_table.markup(), "same as");
    let references = References::new(rows_with_references.map(values_of), 0);

    let mut runs = vec![Members::new(); table.titles.len().saturating_sub(1)];
    for &name in names {
        let mut rows = tables::rows_with(whole_table.markup(), name);
        let Some(row) = rows.find(|row| row.label() == name) else {
            continue;
        };
        let values = values_of(row);
        if values.len() != runs.len() {
            return Err("a row has other cells than the header".into());
        }
        for (run, variables) in runs.iter_mut().enumerate() {
            let value = references.resolve(&values, run).unwrap_or("");
            if !value.is_empty() {
                let value = secrets::in_variable(name, value).into_owned();
                variables.insert(name.to_owned(), value);
            }
        }
    }
    Ok(runs)
}

/// A page of which [`read`] gives the same, and that has no other variable. Nothing is kept of the
/// table of a page that cannot be used.
pub(crate) fn essentials(page: &str, names: &[&str]) -> String {
    if tables::check_whole(page).is_err() {
        return String::new();
    }
    let Ok(runs) = read(page, names) else {
        return "<html></html>".to_owned();
    };
    let titles = "<th></th>".repeat(1 + runs.len());
    let mut kept = format!("<html><table id=\"{TABLE_ID}\"><tr>{titles}</tr>");
    for name in names {
        kept += &format!("<tr><th>{}</th>", escape(name));
        for variables in &runs {
            let value = variables.get(*name).map_or("", String::as_str);
            kept += &format!("<td>{}</td>", escape(value));
        }
        kept += "</tr>";
    }
    kept + "</table></html>"
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn values_of(row: Row<'_>) -> Vec<Cow<'_, str>> {
    row.cells().skip(1).map(|cell| cell.text()).collect()
}
