//! The links from the rows of topology.html to the threads' pages.

use crate::input::parse::label::{self, Label};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::tables::rows_with;

/// Each thread row that has a link, with its tid, in the page's order.
pub(crate) fn of_threads(page: &str) -> Vec<(i32, &str)> {
    let mut links = Vec::new();
    for row in rows_with(page, "ondblclick=") {
        if let Some(link) = row.action().and_then(|script| script.split('\'').nth(1))
            && let Label::Thread { tid, .. } = label::parse(&row.label())
        {
            links.push((tid, link));
        }
    }
    links
}

/// The name, without `.html`, of the page that `link` leads to. A link comes from the input, so
/// only a plain name under `topo/` is followed.
pub(crate) fn page_name(link: &str) -> Result<&str, Unusable> {
    if link.contains("?origin=") {
        return Err("similar threads share one page, which would hide imbalance; keep shared/, or give MAQAO --reduce-threads-files=off".into());
    }
    let name = link
        .strip_prefix("topo/")
        .and_then(|name| name.strip_suffix(".html"));
    let is_plain = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_-.+".contains(c))
    };
    name.filter(is_plain)
        .ok_or_else(|| "a thread's link is not to a plain name under topo/".into())
}
