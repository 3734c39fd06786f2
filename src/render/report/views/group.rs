//! The groups of `--by`: their list, and the view of each.

use super::View;
use crate::analysis::overview::Group;
use crate::query::Columns;
use crate::render::keys::group_name;
use crate::render::report::commands::{Scope, equals, operand};
use crate::render::report::layout::cost_tiles;
use crate::render::report::links::{anchor, link};
use crate::render::report::{Page, cap_remark, findings, section, tables};
use itertools::Itertools;
use maud::{Markup, html};

const MOST_GROUPS: usize = 500;
const MOST_APPS: usize = 100;
/// The clauses that give the figures of a table of costs, in its order.
const SUMS: &str = "show count(), sum(core_h), sum(wasted_core_h) sort sum_wasted_core_h desc";

fn name(keys: &Columns, group: &Group<'_>) -> String {
    group_name(group.runs[0], &keys.names())
}

/// The test that tells a group's runs from all others. Two groups can have one name.
fn test(Columns(keys): &Columns, group: &Group<'_>) -> String {
    keys.iter()
        .zip(&group.values)
        .map(|(key, value)| equals(&operand(key), *value))
        .join(" and ")
}

pub(super) fn list(page: &Page<'_, '_>) -> Markup {
    let keys = page.overview.options.group_keys();
    let groups = &page.overview.groups;
    let costs: Vec<_> = groups
        .iter()
        .take(MOST_GROUPS)
        .map(|group| (name(keys, group), group.cost))
        .collect();
    let table = tables::costs("group", &costs);
    let table = tables::with_cells(&table, 0..table.len(), |column, row| match column.name {
        "group" => link(
            &anchor("group", &test(keys, &groups[row])),
            &column.text(row),
        ),
        _ => tables::plain_cell(column, row),
    });
    let keys = keys.0.iter().map(|key| &key.text).join(", ");
    let content = html! {
        #groups { (table) }
        (page.query(&format!("groupby {keys} {SUMS}"), None))
    };
    let remark = cap_remark(MOST_GROUPS, groups.len(), "groups, those that waste most");
    section(&format!("By {keys}"), &remark, &content)
}

pub(in crate::render::report) fn group<'a>(page: &Page<'_, 'a>, group: &Group<'a>) -> View {
    let keys = page.overview.options.group_keys();
    let test = test(keys, group);
    let scope = Scope {
        runs: &group.runs,
        test: Some(test.clone()),
    };
    let advice = findings::sections(page, &scope, Some(keys), None);
    let body = html! {
        (cost_tiles(&group.cost))
        (advice.to_fix)
        (advice.fixed)
        (applications(page, group, &test))
    };
    View::new(anchor("group", &test), &name(keys, group), None, &body)
}

fn applications(page: &Page<'_, '_>, group: &Group<'_>, test: &str) -> Markup {
    let mut apps = group.apps();
    let explanation = format!(
        "These figures count only this group's runs. An application's view has all its runs.{}",
        cap_remark(MOST_APPS, apps.len(), "applications, those that waste most")
    );
    apps.truncate(MOST_APPS);
    let content = html! {
        (tables::whole(&tables::costs("app", &apps)))
        (page.query(&format!("groupby app {SUMS}"), Some(test)))
    };
    section("Applications", &explanation, &content)
}
