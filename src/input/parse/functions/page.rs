//! A thread's page under `topo/`. It embeds the user's environment, so only the table after that
//! is looked at, and no reason for refusing a page quotes any of it.

use super::{Entry, ProfileBuilder, amount, finer_time};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::pages::{last_tree, text_of};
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
    let table = table_of(page).ok_or(NO_TABLE)?;
    let mut rows = 0;
    let mut rest = table;
    while let Some((row, after)) = rest.split_once("</tr>") {
        rest = after;
        let Some(cells) = function_cells(row) else {
            continue;
        };
        let [name, module, coverage, time] = &cells[..] else {
            return Err("a page's table has other columns than MAQAO's four".into());
        };
        let time_s = time_of(coverage, time, thread)?;
        profile.add(&Entry {
            module,
            name,
            location: "",
            time_s,
            shares: None,
        });
        rows += 1;
    }
    if rows == 0 && thread.time_s() > 0.0 && !table.contains("<th") {
        return Err(NO_TABLE.into());
    }
    profile.allow_rounding(rows, 0.005);
    Ok(())
}

/// The coverage refines the time, unless it is a share of something else than the thread's.
fn time_of(coverage: &str, time: &str, thread: Thread<'_>) -> Result<f64, Unusable> {
    let (finer, stated) = (finer_time(coverage, time, thread)?, amount(time)?);
    Ok(if (finer - stated).abs() <= 0.02 + 0.005 * stated {
        finer
    } else {
        stated
    })
}

/// The last tree table, if it comes after the environment and the page is whole.
fn table_of(page: &str) -> Option<&str> {
    let bytes = page.as_bytes();
    let start = match find(bytes, b"<pre") {
        Some(_) => rfind(bytes, b"</pre>")?,
        None => 0,
    };
    let body = &page[start..];
    let (table, after) = body[last_tree(body)?..].split_once("</table>")?;
    rfind(after.as_bytes(), b"</html>").map(|_| table)
}

/// The texts of a row `_tr_N_i`. Deeper rows are loops, whose figures do not add up.
fn function_cells(row: &str) -> Option<Vec<String>> {
    const CELL: &str = "<td id=\"_tr_";
    let mut cells = row.split(CELL).skip(1).peekable();
    let (id, _) = cells.peek()?.split_once('-')?;
    if id.matches('_').count() != 1 {
        return None;
    }
    cells
        .map(|cell| Some(text_of(cell.split_once('>')?.1.rsplit_once("</td>")?.0)))
        .collect()
}
