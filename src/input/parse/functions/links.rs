//! The links from the rows of topology.html to the threads' pages.

use crate::input::parse::label::{self, Label};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::tables::rows_with;

pub(crate) struct Link<'a> {
    pub tid: i32,
    target: &'a str,
}

/// The link of each thread row that has one, in the page's order.
pub(crate) fn of_threads(page: &str) -> Vec<Link<'_>> {
    let mut links = Vec::new();
    for row in rows_with(page, "ondblclick=") {
        if let Some(target) = row.action().and_then(|script| script.split('\'').nth(1))
            && let Label::Thread { tid, .. } = label::parse(&row.label())
        {
            links.push(Link { tid, target });
        }
    }
    links
}

impl<'a> Link<'a> {
    /// The name of the page that it leads to, without `.html`. A link comes from the input, so only
    /// a plain name under `topo/` is followed.
    pub fn page_name(&self) -> Result<&'a str, Unusable> {
        if self.target.contains("?origin=") {
            return Err("similar threads share one page, which would hide imbalance; keep shared/, or give MAQAO --reduce-threads-files=off".into());
        }
        let is_plain = |c: char| c.is_alphanumeric() || "_-.+".contains(c);
        self.target
            .strip_prefix("topo/")
            .and_then(|name| name.strip_suffix(".html"))
            .filter(|name| name.chars().all(is_plain))
            .ok_or_else(|| "a thread's link is not to a plain name under topo/".into())
    }
}
