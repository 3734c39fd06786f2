//! The groups of `--by`: their list, and the view of each.

use super::View;
use crate::analysis::groups::key;
use crate::analysis::overview::{FINDINGS_OF_GROUP, Group, Groups};
use crate::base::text::for_shell;
use crate::render::keys::group_name;
use crate::render::report::links::anchor;
use crate::render::report::{Page, cap_remark, optional_section, pieces, tables};
use maud::{Markup, html};

const MOST_GROUPS: usize = 500;
const MOST_APPS: usize = 100;
const SUMS: &str = "show count(), sum(core_h), sum(wasted_core_h)";

fn name(all: &Groups<'_>, group: &Group<'_>) -> String {
    group_name(group.first, &all.advice.keys)
}

/// What tells a group's runs from all others, which its name need not.
fn test(all: &Groups<'_>, group: &Group<'_>) -> String {
    let tests = all
        .advice
        .keys
        .iter()
        .map(|key| pieces::equals(key, group.first.value(key)));
    itertools::join(tests, " and ")
}

pub(super) fn list(page: &Page<'_, '_>, all: &Groups<'_>) -> Markup {
    let keys = all.advice.keys.join(", ");
    let costs: Vec<_> = all
        .groups
        .iter()
        .take(MOST_GROUPS)
        .map(|group| (name(all, group), group.cost))
        .collect();
    let link = |row: usize| {
        page.links.link(
            &anchor("group", &test(all, &all.groups[row])),
            &costs[row].0,
        )
    };
    let table = tables::of_costs("group", &costs);
    let content = html! {
        #groups { (tables::with_cells(&table, 0..costs.len(), |column, row| (column.name == "group").then(|| link(row)))) }
        (page.query(&format!("groupby {keys} {SUMS}"), None))
    };
    let remark = cap_remark(costs.len(), all.groups.len(), "groups that waste most");
    optional_section(&format!("By {keys}"), remark.trim(), Some(content), "")
}

pub(in crate::render::report) fn group(
    page: &Page<'_, '_>,
    all: &Groups<'_>,
    group: &Group<'_>,
) -> View {
    let (keys, test) = (&all.advice.keys, test(all, group));
    let own = key(group.first, keys);
    let flags = format!(" --by {}", for_shell(&keys.join(",")));
    let is_own = |run: crate::analysis::run::Run<'_>| key(run, keys) == own;
    let [advice, mended] = page.advice(
        (&all.advice, &is_own),
        FINDINGS_OF_GROUP,
        (&flags, Some(&test)),
    );
    let apps = tables::of_costs("app", &group.apps[..group.apps.len().min(MOST_APPS)]);
    let explanation = format!(
        "The figures are those of this group's runs. An application's own view has all its runs.{}",
        cap_remark(apps.len(), group.apps.len(), "applications that waste most")
    );
    let listed = html! { (tables::whole(&apps, &page.links)) (page.query(&format!("groupby app {SUMS}"), Some(&test))) };
    let body = html! {
        dl.tiles { (pieces::cost_tiles(&group.cost)) }
        (advice) (mended)
        (optional_section("Applications", &explanation, Some(listed), ""))
    };
    View::new(anchor("group", &test), &name(all, group), None, &body)
}
