//! The view of one application.

use super::View;
use crate::analysis::groups::described;
use crate::analysis::overview::{App, BUILD, FINDINGS_OF_APP};
use crate::analysis::portrait::CATEGORIES;
use crate::base::error::Result;
use crate::render::report::links::anchor;
use crate::render::report::{
    Page, cap_remark, curves, histories, label, optional_section, pieces, tables,
};
use crate::render::{rank, symbols};
use crate::schema::Value;
use crate::table::WARNING;
use maud::{Markup, html};

const MOST_CONTESTS: usize = 4;
const MOST_BUILDS: usize = 20;
const MOST_NOTES: usize = 8;
const MOST_RUNS: usize = 40;

pub(in crate::render::report) fn app(page: &Page<'_, '_>, app: &App<'_>) -> Result<View> {
    let (overview, test) = (page.overview, pieces::equals("app", Value::Text(app.name)));
    let test = Some(test.as_str());
    let [advice, mended] = page.advice(
        (&overview.advice, &|run| run.app == app.name),
        FINDINGS_OF_APP,
        ("", test),
    );
    let body = html! {
        dl.tiles { (pieces::cost_tiles(&app.cost)) }
        (advice) (mended)
        .grid { (categories(page, app, test)) (profile(page, app, test)) }
        (builds(page, app, test))
        (curves::section(&overview.scaling, app.name, &page.command("scaling", test))?)
        (histories::section(&overview.histories, app.name, &page.command("trend", test))?)
        (runs(page, app, test))
    };
    Ok(View::new(anchor("app", app.name), app.name, None, &body))
}

fn categories(page: &Page<'_, '_>, app: &App<'_>, test: Option<&str>) -> Markup {
    let means = CATEGORIES
        .map(|(column, _)| format!("mean({column})"))
        .join(", ");
    let content = app.categories.as_ref().map(|shares| html! { (tables::shares("category", shares)) (page.query(&format!("show {means}"), test)) });
    let otherwise = "No run has its application.html.";
    optional_section(
        "Time by category",
        "The mean over its runs.",
        content,
        otherwise,
    )
}

fn profile(page: &Page<'_, '_>, app: &App<'_>, test: Option<&str>) -> Markup {
    let shorten = |(family, share): &(String, f64)| (symbols::shortened(family, 80), *share);
    let shares: Vec<_> = app.profile.iter().map(shorten).collect();
    let query = "from functions groupby family show share(sum_s) as time_pct top 8 by time_pct";
    let content = html! { (tables::shares("function", &shares)) (page.query(query, test)) };
    let explanation = "The functions with the most time, over all its runs.";
    let content = (!shares.is_empty()).then_some(content);
    optional_section("Profile", explanation, content, "No run has its functions.")
}

fn builds(page: &Page<'_, '_>, app: &App<'_>, test: Option<&str>) -> Markup {
    let found = &page.overview.builds;
    let own: Vec<_> = found
        .contests
        .chunks(1)
        .filter(|contest| contest[0][0].run.app == app.name)
        .collect();
    let series_keys: Vec<_> = found.keys.iter().filter(|key| *key != "app").collect();
    let own_series = format!("app {},", app.name);
    let notes = found
        .notes
        .iter()
        .filter(|note| !note.contains("app ") || note.contains(&own_series));
    let content = html! {
        @for contest in own.iter().take(MOST_CONTESTS) {
            @let table = rank::for_people(found, contest);
            h3 { (label(&described(contest[0][0].run, &series_keys), 200)) }
            (tables::table(&table, 0..table.len().min(MOST_BUILDS), &page.links))
            @if table.len() > MOST_BUILDS { p { (cap_remark(MOST_BUILDS, table.len(), "fastest builds")) } }
        }
        @for note in notes.take(MOST_NOTES) { p { "Note: " (label(note.trim_start_matches(WARNING), 400)) "." } }
        (page.command(&format!("rank {}", BUILD.join(",")), test))
    };
    let explanation = format!(
        "Median wall time in seconds, among runs that differ only in their build. A build that is tied cannot be told from the best.{}",
        cap_remark(
            own.len().min(MOST_CONTESTS),
            own.len(),
            "series that come first"
        )
    );
    let otherwise = "No two builds ran the same problem on the same machine.";
    optional_section(
        "Builds ranked",
        &explanation,
        (!own.is_empty()).then_some(content),
        otherwise,
    )
}

fn runs(page: &Page<'_, '_>, app: &App<'_>, test: Option<&str>) -> Markup {
    let shown = &app.runs[..app.runs.len().min(MOST_RUNS)];
    let table = tables::of_runs(page.overview.runs, shown, false);
    let query = format!(
        "show {} sort wasted_core_h desc",
        table.columns().collect::<Vec<_>>().join(", ")
    );
    let explanation = format!(
        "{}{}",
        tables::MARKS,
        cap_remark(shown.len(), app.runs.len(), "runs that waste most")
    );
    let content = html! { (tables::whole(&table, &page.links)) (page.query(&query, test)) };
    optional_section("Runs", &explanation, Some(content), "")
}
