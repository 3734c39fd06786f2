//! The anchors of the page's views. They follow from names alone, so a link outlives its report.
//!
//! Every name is first written as a link. Only when all views are drawn is it known which of them
//! there was room for, and the other links then become text again.

use super::label;
use crate::model::short_id;
use foldhash::HashSet;
use maud::{Markup, html};
use regex::{Captures, Regex};
use sha2::{Digest, Sha256};
use std::sync::LazyLock;

const MOST_PLAIN_CHARACTERS: usize = 40;
const NAME_WIDTH: usize = 120;

/// A link's anchor and its content. Text from reports cannot match, since its `<` is escaped.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r##"<a href="#([^"]+)"[^>]*>(.*?)</a>"##).expect("the pattern is valid")
});

/// A name that is not plain keeps its plain characters, and gains a hash to tell it from others.
pub(super) fn anchor(kind: &str, name: &str) -> String {
    let plain: String = name
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c))
        .take(MOST_PLAIN_CHARACTERS)
        .collect();
    if plain == name {
        return format!("{kind}-{name}");
    }
    let hash: String = Sha256::digest(name)[..5]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("{kind}-{plain}-{hash}")
}

pub(super) fn link(anchor: &str, text: &str) -> Markup {
    html! { a href={ "#" (anchor) } { (label(text, NAME_WIDTH)) } }
}

pub(super) fn app(name: &str) -> Markup {
    link(&anchor("app", name), name)
}

pub(super) fn run(id: &str) -> Markup {
    link(&anchor("run", id), short_id(id))
}

/// The ids of the runs that `markup` links to, in its order.
pub(super) fn run_ids(markup: &Markup) -> Vec<&str> {
    LINK.captures_iter(&markup.0)
        .filter_map(|link| link.get(1)?.as_str().strip_prefix("run-"))
        .collect()
}

/// Replaces each link by its content, unless it leads to one of these `anchors`.
pub(super) fn keep_only(markup: &Markup, anchors: &HashSet<&str>) -> Markup {
    let html = LINK.replace_all(&markup.0, |link: &Captures<'_>| {
        let kept = if anchors.contains(&link[1]) {
            &link[0]
        } else {
            &link[2]
        };
        kept.to_owned()
    });
    maud::PreEscaped(html.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchors_are_plain_and_tell_names_apart() {
        assert_eq!(anchor("app", "lu-mz_2"), "app-lu-mz_2");
        let anchors = ["a<b>", "a\"b", "ab", "é", "è"].map(|name| anchor("app", name));
        assert_eq!(anchors.iter().collect::<HashSet<_>>().len(), anchors.len());
        assert!(
            anchors
                .concat()
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '-')
        );
    }

    #[test]
    fn a_link_without_a_view_becomes_text() {
        let markup = html! { (app("kept")) (app("</a>")) };
        assert_eq!(
            keep_only(&markup, &HashSet::from_iter(["app-kept"])).0,
            r##"<a href="#app-kept">kept</a>&lt;/a&gt;"##
        );
    }
}
