//! A thread's page under `topo/`. It embeds the user's environment, so only the table after that
//! is looked at, and no reason for refusing a page quotes any of it.

use super::{Entry, ProfileBuilder, amount, finer_time};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::tables::{self, Table, TitledTable};
use crate::schema::Thread;
use memchr::memmem::{find, rfind};

const NO_TABLE: &str = "a page has no whole table of functions";

/// Takes the environment out of a page that is to be set aside.
pub(crate) fn drop_environment(page: &mut Vec<u8>) {
    if let Some(start) = find(page, b"<pre") {
        let end = rfind(page, b"</pre>")
            .filter(|&end| end > start)
            .unwrap_or(page.len());
        page.splice(start..end, *b"<pre>");
    }
}

pub(crate) fn read(
    page: &str,
    thread: Thread<'_>,
    profile: &mut ProfileBuilder,
) -> Result<(), Unusable> {
    let table = find_table(page).ok_or(NO_TABLE)?;
    if table.titles.is_empty() {
        return Err(NO_TABLE.into());
    }
    let mut functions = 0;
    // Deeper rows are loops, whose figures do not add up.
    for row in table.rows().filter(|row| row.depth() == 1) {
        let cells: Vec<_> = row.cells().map(|cell| cell.text()).collect();
        let [name, module, coverage, time] = &cells[..] else {
            return Err("a page's table has other columns than MAQAO's four".into());
        };
        profile.add(&Entry {
            module,
            name,
            location: "",
            time_s: time_of(coverage, time, thread)?,
            shares: None,
        });
        functions += 1;
    }
    profile.allow_rounding(functions, 0.005);
    Ok(())
}

/// The coverage refines the time, unless it is a share of something else than the thread's.
fn time_of(coverage: &str, time: &str, thread: Thread<'_>) -> Result<f64, Unusable> {
    let finer = finer_time(coverage, time, thread)?;
    let stated = amount(time)?;
    Ok(if (finer - stated).abs() <= 0.02 + 0.005 * stated {
        finer
    } else {
        stated
    })
}

/// The last tree table, if it comes after the environment and the page is whole.
fn find_table(page: &str) -> Option<TitledTable<'_>> {
    let bytes = page.as_bytes();
    let start = match find(bytes, b"<pre") {
        Some(_) => rfind(bytes, b"</pre>")?,
        None => 0,
    };
    let body = &page[start..];
    tables::check_whole(body).ok()?;
    Table::last_tree(body).ok()?.map(TitledTable::new)
}
