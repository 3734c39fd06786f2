//! The order that `sort`, `top N by`, `best` and `worst` ask for.

use super::scope::Place;
use super::{Binder, defaults};
use crate::base::error::{Result, counted};
use crate::query::plan::SortKey;
use crate::query::syntax::{End, Form, Node, Operator, Ranking, SortItem};
use crate::schema::{Better, LakeTable};

impl Binder<'_> {
    pub fn sort(&mut self, items: &[SortItem], place: Place) -> Result<()> {
        for item in items {
            self.sort_by(&item.node, item.descends, place)?;
        }
        Ok(())
    }

    fn sort_by(&mut self, node: &Node, descends: bool, place: Place) -> Result<()> {
        let variable = node.find(|form| form.is_column() || form.is_aggregate());
        if variable.is_none() {
            let error = self.scope.mistake(node, "this is a value, not a column");
            return Err(error.with_hint("sort by a column's name"));
        }
        // Text cannot be negated, so `sort -app` only reverses the order.
        if let Form::Apply(Operator::Negate, operands) = &node.form {
            let typed = self.scope.bind(&operands[0], place)?;
            if typed.as_number().is_none() {
                self.query.plan.sort.extend(SortKey::by(&typed, !descends));
                return Ok(());
            }
        }
        let typed = self.scope.bind(node, place)?;
        self.scope.note_order(&typed, None);
        self.query.plan.sort.extend(SortKey::by(&typed, descends));
        Ok(())
    }

    /// Sorts as `top N by`, `best` or `worst` mean. Where that is not obvious, a note says how.
    pub fn rank(&mut self, ranking: &Ranking, place: Place) -> Result<()> {
        let Some(by) = &ranking.by else {
            return Ok(());
        };
        let name = by.default_name(self.scope.text);
        let better = self.scope.bind(by, place)?.meaning.better;
        let leader_count = self
            .query
            .plan
            .leaders
            .as_ref()
            .map(|leaders| leaders.count);
        let descends = match ranking.end {
            End::Top if leader_count.is_some() => better != Some(Better::Lower),
            End::Top | End::Highest => true,
            End::Lowest => false,
            End::Best => better == Some(Better::Higher),
            End::Worst => better != Some(Better::Higher),
        };

        let direction = if descends { "highest" } else { "lowest" };
        if let Some(count) = leader_count {
            let quality = match better {
                Some(better) if descends == (better == Better::Higher) => ", which is the best",
                Some(_) => ", which is the worst",
                None => "",
            };
            let criterion = format!("{direction} {name}{quality}");
            self.query.note = Some(self.describe_leaders(count, &criterion));
        } else if matches!(ranking.end, End::Best | End::Worst) {
            self.query.note = Some(format!(
                "the {direction} {name} comes first; add `by COLUMN` to rank by another column"
            ));
        }

        self.sort_by(by, descends, place)?;
        if name == defaults::ranking(self.scope.table)
            && let Some(second) = defaults::second_ranking(self.scope.table)
        {
            let second = by.with_form(Form::Name(second.to_owned()));
            // A grouped query with its own `show` may lack that column.
            if self.scope.bind(&second, place).is_ok() {
                self.sort_by(&second, descends, place)?;
            }
        }
        Ok(())
    }

    fn describe_leaders(&self, count: usize, criterion: &str) -> String {
        let keys = self.query.keys.join(" and ");
        let noun = match self.scope.table {
            LakeTable::Runs => "run",
            _ => "row",
        };
        let rows = counted(count, noun);
        format!("for each {keys}, this shows the {rows} with the {criterion}")
    }

    /// Sorts last by the keys of the groups or of the table, so that the order is always the same.
    pub fn break_ties(&mut self, is_grouped: bool) {
        let scope = &self.scope;
        let keys: Vec<_> = if is_grouped {
            let indexes = 0..scope.grouping.keys.len();
            indexes.map(|index| scope.grouping.key(index)).collect()
        } else {
            let names = scope.table.key().iter();
            names.filter_map(|name| scope.column(name)).collect()
        };
        for key in &keys {
            self.query.plan.sort.extend(SortKey::by(key, false));
        }
    }
}
