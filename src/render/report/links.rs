//! The anchors of the page's views. They follow from names alone, so a link outlives its report.

use super::label;
use crate::model::short_id;
use foldhash::HashSet;
use maud::{Markup, html};
use sha2::{Digest, Sha256};

/// The views that can be linked to; all, if `None`.
pub(super) struct Links(Option<HashSet<String>>);

/// A name that is not plain keeps its plain characters, and gains a hash to tell it from others.
pub(super) fn anchor(kind: &str, name: &str) -> String {
    let plain: String = name
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c))
        .take(40)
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

impl Links {
    pub fn to_all() -> Self {
        Self(None)
    }

    pub fn to(anchors: impl Iterator<Item = String>) -> Self {
        Self(Some(anchors.collect()))
    }

    pub fn has(&self, anchor: &str) -> bool {
        self.0.as_ref().is_none_or(|known| known.contains(anchor))
    }

    /// `text`, as a link if the page has that view.
    pub fn link(&self, anchor: &str, text: &str) -> Markup {
        let text = label(text, 120);
        html! {
            @if self.has(anchor) { a href={ "#" (anchor) } { (text) } } @else { (text) }
        }
    }

    pub fn app(&self, name: &str) -> Markup {
        self.link(&anchor("app", name), name)
    }

    pub fn run(&self, id: &str) -> Markup {
        self.link(&anchor("run", id), short_id(id))
    }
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
}
