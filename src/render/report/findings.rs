//! What `advise` says: what to fix, what is no longer seen, and what was fixed.

use super::commands::Scope;
use super::{Page, cap_remark, label, links, notes, section};
use crate::analysis::advice::{Advice, Findings, Fix};
use crate::base::text::for_shell;
use crate::query::Columns;
use crate::render::advice;
use crate::render::keys::group_name;
use crate::table::names;
use itertools::Itertools;
use maud::{Markup, html};

const TITLE: &str = "What to fix first";
const HEADING_WIDTH: usize = 400;
const SENTENCE_WIDTH: usize = 1000;

/// The two sections that `advise` and `advise --mended` give.
pub(super) struct Sections {
    pub to_fix: Markup,
    /// It is empty if nothing was fixed.
    pub fixed: Markup,
}

/// Advises on the runs of `scope`, summed for each app or for each group of `by`. `top` is the
/// number of findings to show, if that is not the command's usual one.
pub(super) fn sections<'a>(
    page: &Page<'_, 'a>,
    scope: &Scope<'_, 'a>,
    by: Option<&Columns>,
    top: Option<usize>,
) -> Sections {
    let mut flags = String::new();
    if let Some(top) = top {
        flags += &format!(" --top {top}");
    }
    if let Some(Columns(keys)) = by {
        let keys = keys.iter().map(|key| &key.text).join(",");
        flags += &format!(" --by {}", for_shell(&keys));
    }
    let all_flag = if page.overview.options.counts_all {
        " --all"
    } else {
        ""
    };
    let to_fix_command = page.advise_command(&format!("{all_flag}{flags}"), scope);
    let fixed_command = page.advise_command(&format!(" --mended{flags}"), scope);

    let keys = by.map_or_else(|| names(&["app"]), Columns::names);
    let most = top.unwrap_or(advice::USUAL_TOP);
    page.overview
        .analyses
        .advise(scope.runs, keys, |found| Sections {
            to_fix: to_fix(found, most, &to_fix_command),
            fixed: fixed(found, most, &fixed_command),
        })
}

fn to_fix(found: &Findings<'_>, most: usize, command: &Markup) -> Markup {
    let below = html! { (no_longer_seen(found)) (notes::paragraphs(&found.notes)) (command) };
    if found.advice.is_empty() {
        return html! { section.empty { h2 { (TITLE) } " " p { (advice::nothing(found)) } (below) } };
    }
    let remark = cap_remark(most, found.advice.len(), "findings");
    let content = html! {
        ol.advice { @for advice in found.advice.iter().take(most) { (item(found, advice)) } }
        p { (advice::CAVEAT) (remark) }
        (below)
    };
    section(TITLE, "", &content)
}

fn item(found: &Findings<'_>, advice: &Advice<'_>) -> Markup {
    let run = advice.worst_run;
    html! {
        li {
            b { (with_app_link(&advice::heading(found, advice), run.app)) "." }
            " " span.gain { (label(&advice::gain(advice), SENTENCE_WIDTH)) }
            p { "Run " (links::run(run.run_id)) ": " (label(&advice.finding.advice, SENTENCE_WIDTH)) }
        }
    }
}

/// Makes a link of the app's name, where `text` begins with it or has it in brackets.
pub(super) fn with_app_link(text: &str, app: &str) -> Markup {
    let starts_with_app = text
        .strip_prefix(app)
        .is_some_and(|rest| rest.starts_with([':', ',']));
    let start = if starts_with_app {
        Some(0)
    } else {
        text.find(&format!("{app})"))
    };
    let Some(start) = start else {
        return html! { (label(text, HEADING_WIDTH)) };
    };
    let before = label(&text[..start], HEADING_WIDTH);
    let after = label(&text[start + app.len()..], HEADING_WIDTH);
    html! { (before) (links::app(app)) (after) }
}

fn no_longer_seen(found: &Findings<'_>) -> Markup {
    let lines = advice::gone_lines(found);
    html! {
        @if let Some((heading, findings)) = lines.split_first() {
            h3 { (heading) }
            ul.gone { @for line in findings { li { (label(line, SENTENCE_WIDTH)) } } }
        }
    }
}

fn fixed(found: &Findings<'_>, most: usize, command: &Markup) -> Markup {
    if found.fixes.is_empty() {
        return html! {};
    }
    let remark = cap_remark(most, found.fixes.len(), "fixes, the newest ones");
    let content = html! {
        ul.fixes { @for fix in found.fixes.iter().take(most) { (fix_item(found, fix)) } }
        p { "The percentages are shares of the earlier wall time." (remark) }
        (command)
    };
    section("What was fixed", "", &content)
}

fn fix_item(found: &Findings<'_>, fix: &Fix<'_>) -> Markup {
    let app = fix.after_run.app;
    let mut owner = group_name(fix.after_run, &found.keys);
    if !found.keys.iter().any(|key| key == "app") {
        owner += &format!(" ({app})");
    }
    let heading = format!("{owner}: {}", advice::title(&fix.finding));
    html! {
        li {
            b { (with_app_link(&heading, app)) "." } " " (advice::fix_line(fix))
            " Compare run " (links::run(fix.before_run.run_id))
            " with run " (links::run(fix.after_run.run_id)) "."
        }
    }
}
