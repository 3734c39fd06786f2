//! The items of a SELECT, with their names and meanings.

use super::names::{self, is_called};
use super::refusal::unsupported;
use super::{Binder, Field, Reach, refuse_any};
use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Aggregate, Expr, Kind, Reduction, WindowFunction};
use crate::schema::Meaning;
use sqlparser::ast::{self, SelectItem};

pub(super) struct Item {
    pub field: Field,
    pub expr: Expr,
    /// Whether ORDER BY can call it by its name.
    pub is_named: bool,
}

impl<'a> Binder<'a> {
    pub fn items(&mut self, projection: &'a [SelectItem]) -> Result<Vec<Item>> {
        // `FROM runs` by itself.
        if projection.is_empty() {
            return self.star(None, None);
        }
        let mut items = Vec::new();
        for item in projection {
            let (written, alias) = match item {
                SelectItem::UnnamedExpr(expr) => (expr, None),
                SelectItem::ExprWithAlias { expr, alias } => (expr, Some(alias.value.clone())),
                SelectItem::Wildcard(options) => {
                    items.extend(self.star(None, Some(options))?);
                    continue;
                }
                SelectItem::QualifiedWildcard(
                    ast::SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    items.extend(self.star(Some(names::word(table)?), Some(options))?);
                    continue;
                }
                other => return Err(unsupported(&self.spelled(other, "one of the items"))),
            };
            let expr = self.expr(written)?;
            let mut field = Field {
                meaning: self.meaning_of(&expr),
                ..Field::named(names::of_unnamed(written))
            };
            let is_column =
                matches!(written, ast::Expr::Identifier(_) | ast::Expr::CompoundIdentifier(_));
            if let Some(alias) = &alias {
                field.name.clone_from(alias);
                self.scope.aliases.push((alias.clone(), expr.clone()));
            } else if is_column
                && let Kind::Column(at) = expr.kind
                && self.scope.fields[at].0.name.eq_ignore_ascii_case(&field.name)
            {
                field =
                    Field { reach: Reach::Open, spelled: None, ..self.scope.fields[at].0.clone() };
            } else {
                let is_short = self.text.len() < 4096;
                let spelled = if is_short {
                    written.to_string().replace(" ^ '", " ->> '")
                } else {
                    format!("#{}", items.len())
                };
                if is_short && items.iter().any(|item: &Item| item.field.name == field.name) {
                    field.name.clone_from(&spelled);
                }
                let is_name = is_column
                    || matches!(written, ast::Expr::Nested(inner) if matches!(**inner, ast::Expr::Identifier(_) | ast::Expr::CompoundIdentifier(_)));
                field.spelled = (!is_name).then_some(spelled);
            }
            items.push(Item { field, expr, is_named: alias.is_some() || is_column });
        }
        Ok(items)
    }

    /// A column's meaning lasts through what picks or averages its values.
    fn meaning_of(&self, expr: &Expr) -> Meaning {
        match expr.kind {
            Kind::Column(at) => self.scope.fields[at].0.meaning,
            Kind::Aggregate(at) => self.meaning_of_aggregate(&self.scope.aggregates[at]),
            Kind::Window(at) => match &self.scope.windows[at].function {
                WindowFunction::Shifted { value, .. } | WindowFunction::Nth(value, _) => {
                    self.meaning_of(value)
                }
                WindowFunction::Aggregate(aggregate) => self.meaning_of_aggregate(aggregate),
                _ => Meaning::PLAIN,
            },
            _ => Meaning::PLAIN,
        }
    }

    fn meaning_of_aggregate(&self, aggregate: &Aggregate) -> Meaning {
        let Some(argument) = aggregate.arguments.first() else { return Meaning::PLAIN };
        match aggregate.reduction {
            Reduction::Count => Meaning::PLAIN,
            Reduction::Sum | Reduction::Variance { root: true, .. } => {
                self.meaning_of(argument).unit_only()
            }
            Reduction::Mean | Reduction::Quantile(_) => self.meaning_of(argument),
            _ if aggregate.ty() == argument.ty => self.meaning_of(argument),
            _ => Meaning::PLAIN,
        }
    }

    fn star(
        &mut self,
        table: Option<&ast::Ident>,
        options: Option<&'a ast::WildcardAdditionalOptions>,
    ) -> Result<Vec<Item>> {
        let is_meant = |field: &Field| match table {
            Some(table) => {
                field.reach != Reach::Implied
                    && field.table.as_ref().is_some_and(|own| is_called(own, table))
            }
            None => matches!(field.reach, Reach::Open | Reach::Unusable),
        };
        let fields = self.scope.fields.iter().enumerate().filter(|(_, (field, _))| is_meant(field));
        let mut items: Vec<_> = fields
            .map(|(at, (field, ty))| Item {
                field: field.clone(),
                expr: Expr::column(at, *ty),
                is_named: field.spelled.is_none() && !field.is_hidden,
            })
            .collect();
        if let Some(options) = options {
            self.amend_star(&mut items, options)?;
        }
        if let Some(item) = items.iter().find(|item| item.field.reach == Reach::Unusable) {
            return Err(names::unusable(&item.field));
        }
        if items.is_empty() {
            return Err(Error::usage("* stands for no column here"));
        }
        items.iter_mut().for_each(|item| item.field.reach = Reach::Open);
        Ok(items)
    }

    /// EXCLUDE, REPLACE and RENAME.
    fn amend_star(
        &mut self,
        items: &mut Vec<Item>,
        options: &'a ast::WildcardAdditionalOptions,
    ) -> Result<()> {
        refuse_any(&[(
            options.opt_ilike.is_some()
                || options.opt_except.is_some()
                || options.opt_alias.is_some(),
            "this option of *",
        )])?;
        let place = |binder: &Self, items: &[Item], name: &ast::Ident| {
            let found = items.iter().position(|item| is_called(&item.field.name, name));
            found.ok_or_else(|| {
                binder.at(
                    name,
                    Error::usage(format!("there is no column {} here", quoted(&name.value))),
                )
            })
        };
        let excluded = match &options.opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in excluded {
            let name = names::word(name)?;
            place(self, items, name)?;
            items.retain(|item| !is_called(&item.field.name, name));
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let at = place(self, items, &replacement.column_name)?;
            items[at] = Item {
                field: Field::named(&items[at].field.name),
                expr: self.expr(&replacement.expr)?,
                is_named: true,
            };
        }
        let renamed = match &options.opt_rename {
            Some(ast::RenameSelectItem::Single(one)) => std::slice::from_ref(one),
            Some(ast::RenameSelectItem::Multiple(all)) => all,
            None => &[],
        };
        for rename in renamed {
            let at = place(self, items, &rename.ident)?;
            items[at].field.name.clone_from(&rename.alias.value);
            (items[at].field.spelled, items[at].field.is_hidden, items[at].is_named) =
                (None, false, true);
        }
        Ok(())
    }
}
