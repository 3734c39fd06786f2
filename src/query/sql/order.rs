//! ORDER BY, wherever it stands.

use super::items::Item;
use super::names::is_called;
use super::refusal::unsupported;
use super::types::constant;
use super::{Binder, Field, Relation, Scope, refuse_any};
use crate::base::error::{Error, Result};
use crate::query::plan::{Expr, Kind, Scalar, SortKey};
use sqlparser::ast::{self, OrderByKind, OrderBySort};

/// ORDER BY, OFFSET and LIMIT.
#[derive(Default)]
pub(super) struct Ordering<'a> {
    pub by: Option<&'a ast::OrderBy>,
    pub offset: usize,
    pub limit: Option<usize>,
}

fn sort_key(expr: Expr, options: &ast::OrderByOptions) -> Result<SortKey> {
    refuse_any(&[(matches!(options.sort, Some(OrderBySort::Using(_))), "ORDER BY with USING")])?;
    Ok(SortKey {
        expr,
        descends: options.sort == Some(OrderBySort::Desc),
        nulls_first: options.nulls_first == Some(true),
    })
}

/// The item that `GROUP BY 2` or `ORDER BY 2` means.
pub(super) fn by_position(
    written: &ast::Expr,
    bound: &Expr,
    items: &[Item],
) -> Result<Option<Expr>> {
    match (written, constant(bound)) {
        (ast::Expr::Value(_), Some(Scalar::Int(position))) if bound.ty.is_integer() => {
            let item = usize::try_from(position - 1).ok().and_then(|at| items.get(at));
            item.map(|item| Some(item.expr.clone())).ok_or_else(|| {
                Error::usage(format!("there is no item {position} to group or order by"))
            })
        }
        (ast::Expr::Identifier(_), _) | (_, None) => Ok(None),
        _ => Err(unsupported("grouping or ordering by a constant")),
    }
}

impl<'a> Binder<'a> {
    /// In ORDER BY and DISTINCT ON, a number or a bare name means an item first.
    pub fn output_or_expr(&mut self, written: &'a ast::Expr, items: &[Item]) -> Result<Expr> {
        let mut bare = written;
        while let ast::Expr::Nested(inner) = bare {
            bare = inner;
        }
        if let ast::Expr::Identifier(name) = bare {
            let mut named =
                items.iter().filter(|item| item.is_named && is_called(&item.field.name, name));
            if let Some(item) = named.next() {
                refuse_any(&[(
                    named.any(|other| other.expr != item.expr),
                    "ordering by a name that two columns have",
                )])?;
                return Ok(item.expr.clone());
            }
        }
        let expr = self.expr(written)?;
        Ok(by_position(bare, &expr, items)?.unwrap_or(expr))
    }

    pub fn order_by(
        &mut self,
        order: Option<&'a ast::OrderBy>,
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        let Some(order) = order else { return Ok(Vec::new()) };
        refuse_any(&[(order.interpolate.is_some(), "INTERPOLATE")])?;
        match &order.kind {
            OrderByKind::All(options) => {
                items.iter().map(|item| sort_key(item.expr.clone(), options)).collect()
            }
            OrderByKind::Expressions(keys) => keys
                .iter()
                .map(|key| sort_key(self.output_or_expr(&key.expr, items)?, &key.options))
                .collect(),
        }
    }

    /// The ORDER BY of a window or an aggregate.
    pub fn sort_keys(&mut self, keys: &'a [ast::OrderByExpr]) -> Result<Vec<SortKey>> {
        keys.iter().map(|key| sort_key(self.expr(&key.expr)?, &key.options)).collect()
    }

    /// Orders the rows of a set operation or of VALUES.
    pub fn ordered(&mut self, rows: Relation, ordering: &Ordering<'a>) -> Result<Relation> {
        self.scope = Scope { fields: rows.typed_fields(), ..Default::default() };
        let item =
            |(field, expr): (&Field, Expr)| Item { field: field.clone(), expr, is_named: true };
        let keys = self.order_by(
            ordering.by,
            &rows.fields.iter().zip(rows.plan.columns()).map(item).collect::<Vec<_>>(),
        )?;
        refuse_any(&[(
            keys.iter().any(|key| !matches!(key.expr.kind, Kind::Column(_))),
            "ordering a UNION or VALUES by an expression",
        )])?;
        Ok(Relation {
            plan: rows.plan.order(keys, ordering.offset, ordering.limit),
            fields: rows.fields,
        })
    }
}
