//! The order that `sort`, `top N by`, `best` and `worst` ask for.

use super::scope::Place;
use super::{Binder, defaults};
use crate::base::error::{Result, counted};
use crate::query::plan::SortKey;
use crate::query::syntax::{End, Form, Node, Operator};
use crate::schema::{Better, LakeTable};

impl Binder<'_> {
    pub fn sort_by(&mut self, node: &Node, descends: bool, place: Place) -> Result<Vec<SortKey>> {
        if node
            .find(|form| form.is_column() || form.is_aggregate())
            .is_none()
        {
            let error = self.scope.mistake(node, "this is a value, not a column");
            return Err(error.with_hint("sort by a column's name"));
        }
        // `sort -app`.
        if let Form::Apply(Operator::Negate, operand) = &node.form {
            let typed = self.scope.bind(&operand[0], place)?;
            if typed.as_number().is_none() {
                return Ok(SortKey::by(&typed, !descends));
            }
        }
        let typed = self.scope.bind(node, place)?;
        self.scope.note_order(&typed, None);
        Ok(SortKey::by(&typed, descends))
    }

    /// The order that `top N by`, `best` or `worst` stand for, which a note spells out.
    pub fn ranking(&mut self, end: End, by: &Node, place: Place) -> Result<Vec<SortKey>> {
        let better = self.scope.bind(by, place)?.meaning.better;
        let of_each_group = self.query.plan.leaders.is_some();
        let takes_highest = match end {
            End::Top if of_each_group => better != Some(Better::Lower),
            End::Top | End::Highest => true,
            End::Lowest => false,
            End::Best => better == Some(Better::Higher),
            End::Worst => better != Some(Better::Higher),
        };
        let (which, name) = (
            if takes_highest { "highest" } else { "lowest" },
            by.default_name(self.scope.text),
        );
        if let Some(leaders) = &self.query.plan.leaders {
            let keys: Vec<_> = self
                .clauses
                .keys
                .iter()
                .map(|key| self.scope.title(key))
                .collect();
            let rows = if self.query.plan.table == LakeTable::Runs {
                "run"
            } else {
                "row"
            };
            let quality = match better {
                Some(better) if takes_highest == (better == Better::Higher) => ", the best",
                Some(_) => ", the worst",
                None => "",
            };
            let (keys, rows) = (keys.join(" and "), counted(leaders.count, rows));
            self.query.note = Some(format!(
                "of each {keys}: the {rows} with the {which} {name}{quality}"
            ));
        } else if matches!(end, End::Best | End::Worst) {
            self.query.note = Some(format!(
                "ranked by the {which} {name}; `by COLUMN` ranks by another"
            ));
        }
        let mut order = self.sort_by(by, takes_highest, place)?;
        let table = self.query.plan.table;
        if name == defaults::ranking(table)
            && let Some(second) = defaults::second_ranking(table)
        {
            let second = Node {
                form: Form::Name(second.to_owned()),
                span: by.span.clone(),
            };
            // A grouped query with its own `show` may lack that column.
            order.extend(
                self.sort_by(&second, takes_highest, place)
                    .unwrap_or_default(),
            );
        }
        Ok(order)
    }
}
