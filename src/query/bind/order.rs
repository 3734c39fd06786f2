//! The order that `sort`, `top N by`, `best` and `worst` ask for.

use super::scope::{Place, Typed};
use super::{Binder, as_number};
use crate::base::error::{Result, counted};
use crate::query::plan::SortKey;
use crate::query::syntax::{End, Kind, Node, Operator};
use crate::schema::{Better, LakeTable};

/// Tags that are numbers sort as numbers: 8 before 16.
pub(super) fn sort_keys(typed: &Typed, descends: bool) -> Vec<SortKey> {
    let number = as_number(typed).filter(|_| typed.is_open);
    number.iter().chain([typed]).map(|key| SortKey::new(key.expr.clone(), descends)).collect()
}

impl Binder<'_> {
    pub fn sort_by(&mut self, node: &Node, descends: bool, place: Place) -> Result<Vec<SortKey>> {
        if node.find(|kind| kind.is_column() || kind.is_aggregate()).is_none() {
            return Err(self
                .scope
                .mistake(node, "this is a value, not a column")
                .with_hint("sort by a column's name"));
        }
        // `sort -app`.
        if let Kind::Apply(Operator::Negate, operand) = &node.kind {
            let typed = self.scope.bind(&operand[0], place)?;
            if as_number(&typed).is_none() {
                return Ok(sort_keys(&typed, !descends));
            }
        }
        Ok(sort_keys(&self.scope.bind(node, place)?, descends))
    }

    /// The order that `top N by`, `best` or `worst` stand for, which a note spells out.
    pub fn ranking(&mut self, end: End, by: &Node, place: Place) -> Result<Vec<SortKey>> {
        let better = self.scope.bind(by, place)?.meaning.better;
        let of_each_group = self.bound.leaders.is_some();
        let takes_highest = match end {
            End::Top if of_each_group => better != Some(Better::Lower),
            End::Top | End::Highest => true,
            End::Lowest => false,
            End::Best => better == Some(Better::Higher),
            End::Worst => better != Some(Better::Higher),
        };
        let (which, name) =
            (if takes_highest { "highest" } else { "lowest" }, by.default_name(self.scope.text));
        if let Some(leaders) = &self.bound.leaders {
            let keys: Vec<_> = self.clauses.keys.iter().map(|key| self.scope.title(key)).collect();
            let rows = if self.bound.table == LakeTable::Runs { "run" } else { "row" };
            let quality = match better {
                Some(better) if takes_highest == (better == Better::Higher) => ", the best",
                Some(_) => ", the worst",
                None => "",
            };
            self.bound.note = Some(format!(
                "of each {}: the {} with the {which} {name}{quality}",
                keys.join(" and "),
                counted(leaders.count, rows)
            ));
        } else if matches!(end, End::Best | End::Worst) {
            self.bound.note =
                Some(format!("ranked by the {which} {name}; `by COLUMN` ranks by another"));
        }
        self.sort_by(by, takes_highest, place)
    }
}
