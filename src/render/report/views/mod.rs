//! The views of the page: the whole, a group, an app and a run.

mod app;
mod group;
mod run;
mod whole;

pub(super) use app::app;
pub(super) use group::group;
pub(super) use run::run;
pub(super) use whole::whole;

use maud::{Markup, html};

pub(super) struct View {
    pub anchor: String,
    pub content: Markup,
}

impl View {
    /// `above` is the link to the view between this one and the whole, if there is one.
    fn new(anchor: String, title: &str, above: Option<Markup>, body: &Markup) -> Self {
        let content = html! {
            nav { a href="#top" { "All runs" } @if let Some(link) = above { " › " (link) } }
            h1 { (super::label(title, 200)) }
            (body)
        };
        Self { anchor, content }
    }
}

impl maud::Render for View {
    fn render(&self) -> Markup {
        html! { article.view id=(self.anchor) tabindex="-1" { (self.content) } }
    }
}
