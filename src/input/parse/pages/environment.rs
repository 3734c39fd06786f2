//! env.html: the environment of each run. It can hold secrets, so only the variables that are
//! asked for are looked at, and no reason for refusing it quotes any.

use super::table::tables;
use crate::input::parse::neighbours::Unusable;
use crate::model::secrets;
use crate::schema::sets::Members;

/// The variables `names` of each run.
pub(crate) fn read(page: &str, names: &[String]) -> Result<Vec<Members>, Unusable> {
    let table = tables(page, &[""])?
        .pop()
        .ok_or("it has no table of variables")?;
    let mut runs = vec![Members::new(); table.titles.len() - 1];
    let mut cells = Vec::new();
    for row in table.rows() {
        let name = row.cells().next().map(|cell| cell.text());
        let Some(name) = name.filter(|name| names.contains(name)) else {
            continue;
        };
        table.read(&row, &mut cells)?;
        for (variables, cell) in runs.iter_mut().zip(&cells[1..]) {
            let value = secrets::in_variable(&name, &cell.text()).into_owned();
            if !value.is_empty() {
                variables.insert(name.clone(), value);
            }
        }
    }
    Ok(runs)
}
