//! The views of the page: the first one with all runs, and those of a group, an app and a run.

mod app;
mod first;
mod group;
mod run;

pub(super) use app::app;
pub(super) use first::{First, first};
pub(super) use group::group;
pub(super) use run::run;

use maud::{Markup, html};

pub(super) struct View {
    pub anchor: String,
    pub content: Markup,
}

impl View {
    /// `parent` is the link to the view between this one and the first, if there is one.
    fn new(anchor: String, title: &str, parent: Option<Markup>, body: &Markup) -> Self {
        let content = html! {
            nav { a href="#top" { "All runs" } @if let Some(link) = parent { " › " (link) } }
            h1 { (super::label(title, 200)) }
            (body)
        };
        Self { anchor, content }
    }

    pub fn bytes(&self) -> usize {
        self.content.0.len()
    }
}

impl maud::Render for View {
    fn render(&self) -> Markup {
        html! { article.view id=(self.anchor) tabindex="-1" { (self.content) } }
    }
}
