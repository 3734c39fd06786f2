//! The view of one application.

use super::View;
use crate::analysis::overview::{App, RUN_COLUMNS};
use crate::analysis::portrait::CATEGORIES;
use crate::base::error::Result;
use crate::render::report::commands::{Scope, equals};
use crate::render::report::layout::cost_tiles;
use crate::render::report::links::anchor;
use crate::render::report::{
    Page, builds, cap_remark, curves, empty_section, findings, histories, section, tables,
};
use crate::render::symbols;
use crate::schema::Value;
use maud::{Markup, html};

const MOST_RUNS: usize = 40;
const NAME_WIDTH: usize = 80;

pub(in crate::render::report) fn app<'a>(page: &Page<'_, 'a>, app: &App<'a>) -> Result<View> {
    let test = equals("app", Value::Text(app.name));
    let scope = Scope {
        runs: &app.runs,
        test: Some(test.clone()),
    };
    let advice = findings::sections(page, &scope, None, None);
    let body = html! {
        (cost_tiles(&app.cost))
        (advice.to_fix)
        (advice.fixed)
        .grid { (categories(page, app, &test)) (profile(page, app, &test)) }
        (builds::section(page, &scope)?)
        (curves::section(page, &scope)?)
        (histories::section(page, &scope)?)
        (runs(page, app, &test))
    };
    Ok(View::new(anchor("app", app.name), app.name, None, &body))
}

fn categories(page: &Page<'_, '_>, app: &App<'_>, test: &str) -> Markup {
    const TITLE: &str = "Time by category";
    let Some(shares) = &app.categories else {
        return empty_section(TITLE, "No run has its time by category.");
    };
    let means = CATEGORIES.map(|(column, _)| format!("mean({column})"));
    let content = html! {
        (tables::shares("category", shares))
        (page.query(&format!("show {}", means.join(", ")), Some(test)))
    };
    section(TITLE, "Each figure is the mean over its runs.", &content)
}

fn profile(page: &Page<'_, '_>, app: &App<'_>, test: &str) -> Markup {
    const TITLE: &str = "Profile";
    if app.profile.is_empty() {
        return empty_section(TITLE, "No run has its functions.");
    }
    let mut shares = Vec::new();
    for (family, percent) in &app.profile {
        shares.push((symbols::shortened(family, NAME_WIDTH), *percent));
    }
    let query = format!(
        "from functions groupby family show share(sum_s) as time_pct top {} by time_pct",
        App::PROFILE_LENGTH
    );
    let content = html! { (tables::shares("function", &shares)) (page.query(&query, Some(test))) };
    section(
        TITLE,
        "These functions take the most time, over all its runs.",
        &content,
    )
}

fn runs(page: &Page<'_, '_>, app: &App<'_>, test: &str) -> Markup {
    let mut runs = app.runs_by_waste();
    let remark = cap_remark(MOST_RUNS, runs.len(), "runs, those that waste most");
    runs.truncate(MOST_RUNS);
    let mut columns = RUN_COLUMNS.to_vec();
    columns.retain(|column| *column != "app");
    let table = tables::runs(page.overview.table, &runs, &columns);
    let query = format!("show {} sort wasted_core_h desc", columns.join(", "));
    let content = html! { (tables::whole(&table)) (page.query(&query, Some(test))) };
    section("Runs", &format!("{}{remark}", tables::MARKS), &content)
}
