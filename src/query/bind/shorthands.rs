//! Spells out what `count`, `pivot`, `best` and `worst` stand for.

use super::defaults;
use super::scope::Scope;
use crate::base::error::{Error, Result};
use crate::query::syntax::{Clauses, Form, Item, Node, SortItem};

pub(super) fn expand(mut clauses: Clauses, scope: &Scope<'_>) -> Result<Clauses> {
    if clauses.has_bare_count {
        add_count(&mut clauses);
    }
    if let Some(pivot) = clauses.pivot.clone() {
        add_pivot_key(&mut clauses, pivot, scope)?;
    }
    if let Some(ranking) = &mut clauses.ranking {
        if !clauses.sort.is_empty() {
            let message = "the query orders its rows twice: \
                with `sort`, and with `top N by`, `best` or `worst`";
            return Err(Error::usage(message).with_hint("keep only one of them"));
        }
        let usual = defaults::ranking(scope.table).to_owned();
        ranking.by.get_or_insert(Node::implied(Form::Name(usual)));
    }
    Ok(clauses)
}

/// Shows the count, and by default puts the largest first.
fn add_count(clauses: &mut Clauses) {
    let count = Node::implied(Form::row_count());
    if !clauses.ask_for_order() {
        clauses.sort.push(SortItem {
            node: count.clone(),
            descends: true,
        });
    }
    clauses.show.push(Item {
        node: count,
        name: "count".to_owned(),
        is_renamed: true,
    });
}

/// Makes the `pivot` the last key. Its values become columns after the query has run.
fn add_pivot_key(clauses: &mut Clauses, pivot: Item, scope: &Scope<'_>) -> Result<()> {
    clauses.keys.retain(|key| key.node != pivot.node);
    for key in clauses.keys.iter().chain([&pivot]) {
        clauses.show.retain(|item| item.node != key.node);
    }
    if !matches!(&clauses.show[..], [cells] if cells.node.has_aggregate()) {
        let message = "`pivot` needs exactly one aggregate for its cells";
        let hint = "write it as in groupby app pivot compiler show median(wall_time_s)";
        return Err(scope.mistake(&pivot.node, message).with_hint(hint));
    }
    clauses.keys.push(pivot);
    Ok(())
}
